//! Sums from which every estimate and its variance follow, in memory that does not grow with the number of runs.
//!
//! The runs fall into independent *units*: single runs, islands of particles, or whole chains. For a quantity `f` each
//! unit gives the vector `u` of the weighted sums of 1, `f` and `f²` over its runs. An estimate is a function of the sum
//! of these vectors, and its variance follows from the sum of their outer products, whatever happens inside a unit.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::histogram::Bins;
use crate::{Runs, Statistic, Target};

/// The most rows in one table.
pub(crate) const MAX_ROWS: usize = 1 << 16;

/// A target, and what the pilot run found out about how to tally it.
#[derive(Clone, Debug)]
pub(crate) struct Gauge {
    pub(crate) target: Target,
    /// A typical value. Sums are of the distance from it, which keeps a small variance from being rounded away.
    pub(crate) centre: f64,
    /// For each key of a table, its bins if it has any.
    pub(crate) bins: Vec<Option<Bins>>,
}

/// The sums for one quantity.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub(crate) sum: [f64; 3],
    /// The upper triangle of the sum of outer products, row by row.
    pub(crate) cross: [f64; 6],
    /// The extremes of `f`.
    pub(crate) least: f64,
    pub(crate) greatest: f64,
    /// How many runs counted.
    pub(crate) count: u64,
}

impl Default for Moments {
    fn default() -> Moments {
        Moments { sum: [0.0; 3], cross: [0.0; 6], least: f64::INFINITY, greatest: f64::NEG_INFINITY, count: 0 }
    }
}

fn outer([b, a, c]: [f64; 3]) -> [f64; 6] {
    [b * b, b * a, b * c, a * a, a * c, c * c]
}

impl Moments {
    /// Adds a run that is a unit by itself.
    #[inline(always)]
    fn record(&mut self, weight: f64, value: f64) {
        let sum = [weight, weight * value, weight * value * value];
        self.add(&Moments { sum, cross: outer(sum), least: value, greatest: value, count: 1 }, 1.0);
    }

    #[inline(always)]
    fn add(&mut self, other: &Moments, factor: f64) {
        self.sum.iter_mut().zip(other.sum).for_each(|(sum, term)| *sum += factor * term);
        self.cross.iter_mut().zip(other.cross).for_each(|(sum, term)| *sum += factor * factor * term);
        self.least = if other.least < self.least { other.least } else { self.least };
        self.greatest = if other.greatest > self.greatest { other.greatest } else { self.greatest };
        self.count += other.count;
    }

    fn scale(&mut self, factor: f64) {
        let unscaled = std::mem::take(self);
        self.add(&unscaled, factor);
    }

    /// The sum over units of the squared product of `u` with a vector.
    pub(crate) fn squares_along(&self, direction: [f64; 3]) -> f64 {
        let terms = outer(direction).into_iter().zip(self.cross).zip([1.0, 2.0, 2.0, 1.0, 2.0, 1.0]);
        terms.filter(|((factor, _), _)| *factor != 0.0).map(|((factor, sum), times)| factor * sum * times).sum()
    }
}

/// The sums for one row of a table: of its weight `a` in each unit, of `a²`, and of `a` times the unit's weight.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Row([f64; 3]);

impl Row {
    fn add(&mut self, other: Row, factor: f64) {
        let factors = [factor, factor * factor, factor * factor];
        self.0 = std::array::from_fn(|i| self.0[i] + factors[i] * other.0[i]);
    }

    /// The sums for the indicator of this row, among the runs of `total`.
    pub(crate) fn among(self, total: &Moments) -> Moments {
        let Row([a, aa, ab]) = self;
        Moments { sum: [total.sum[0], a, a], cross: [total.cross[0], ab, ab, aa, aa, aa], ..*total }
    }
}

/// The sums for one target. `K` names the rows of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part<K: Hash + Eq> {
    pub(crate) moments: Moments,
    /// None once there have been too many.
    pub(crate) rows: Option<FxHashMap<Vec<K>, Row>>,
}

/// The sums for all targets. Weights are stored divided by the exponential of `scale`, so that none underflows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally<K: Hash + Eq = u64> {
    pub(crate) scale: f64,
    pub(crate) units: u64,
    pub(crate) attempts: u64,
    pub(crate) cut: u64,
    pub(crate) cut_weight: f64,
    pub(crate) violations: Vec<u64>,
    pub(crate) parts: Vec<Part<K>>,
}

impl<K: Hash + Eq + Clone> Tally<K> {
    pub(crate) fn new(targets: usize) -> Tally<K> {
        let parts = vec![Part { moments: Moments::default(), rows: Some(FxHashMap::default()) }; targets];
        Tally { scale: f64::MIN, units: 0, attempts: 0, cut: 0, cut_weight: 0.0, violations: Vec::new(), parts }
    }

    /// Raises the scale to at least `scale`.
    fn admit(&mut self, scale: f64) {
        if scale > self.scale {
            let factor = (std::mem::replace(&mut self.scale, scale) - scale).exp();
            self.cut_weight *= factor;
            for part in &mut self.parts {
                part.moments.scale(factor);
                for row in part.rows.iter_mut().flat_map(|rows| rows.values_mut()) {
                    let unscaled = std::mem::take(row);
                    row.add(unscaled, factor);
                }
            }
        }
    }

    fn count(&mut self, attempts: u64, units: u64, cut: u64, violations: &[u64]) {
        (self.attempts, self.units, self.cut) = (self.attempts + attempts, self.units + units, self.cut + cut);
        self.violations.resize(self.violations.len().max(violations.len()), 0);
        self.violations.iter_mut().zip(violations).for_each(|(total, count)| *total += count);
    }

    /// Adds the units of another tally.
    pub(crate) fn merge(&mut self, other: &Tally<K>) {
        self.admit(other.scale);
        let factor = (other.scale - self.scale).exp();
        self.count(other.attempts, other.units, other.cut, &other.violations);
        self.cut_weight += factor * other.cut_weight;
        for (part, addend) in self.parts.iter_mut().zip(&other.parts) {
            part.moments.add(&addend.moments, factor);
            part.rows = part.rows.take().zip(addend.rows.as_ref()).and_then(|(mut rows, more)| {
                more.iter().for_each(|(key, &row)| rows.entry(key.clone()).or_default().add(row, factor));
                (rows.len() <= MAX_ROWS).then_some(rows)
            });
        }
    }

    /// The same runs, taken together as one unit.
    pub(crate) fn into_unit(mut self) -> Tally<K> {
        self.units = self.units.min(1);
        for Part { moments, rows } in &mut self.parts {
            moments.cross = outer(moments.sum);
            for Row(sums) in rows.iter_mut().flat_map(|rows| rows.values_mut()) {
                *sums = [sums[0], sums[0] * sums[0], sums[0] * moments.sum[0]];
            }
        }
        self
    }
}

impl Tally {
    /// Adds runs, each as a unit by itself.
    pub(crate) fn record(&mut self, runs: &Runs, gauges: &[Gauge]) {
        self.admit(runs.heaviest());
        self.count(runs.attempts, runs.attempts, runs.cut.len() as u64, &runs.violations);
        let weight = |&log_weight: &f64| if log_weight == self.scale { 1.0 } else { (log_weight - self.scale).exp() };
        self.cut_weight += runs.cut.iter().map(weight).sum::<f64>();
        let weights: Vec<f64> = runs.log_weights.iter().map(weight).collect();
        for (part, gauge) in self.parts.iter_mut().zip(gauges) {
            let given = gauge.target.given.map(|column| &runs.columns[column]);
            let counted = (0..weights.len()).filter(|&run| given.is_none_or(|given| given[run] != 0.0));
            let values = gauge.target.statistic.column().map(|column| &runs.columns[column]);
            let mut moments = part.moments;
            for run in counted.clone() {
                moments.record(weights[run], values.map_or(1.0, |values| values[run] - gauge.centre));
            }
            part.moments = moments;
            let (Statistic::Table(keys), Some(rows)) = (&gauge.target.statistic, &mut part.rows) else { continue };
            let mut key = Vec::with_capacity(keys.len());
            for run in counted.filter(|&run| keys.iter().all(|key| !runs.columns[key.column][run].is_nan())) {
                key.clear();
                key.extend(keys.iter().zip(&gauge.bins).map(|(key, bins)| {
                    let value = runs.columns[key.column][run];
                    (bins.map_or(value, |bins| bins.of(value)) + 0.0).to_bits()
                }));
                let row = Row([weights[run], weights[run].powi(2), weights[run].powi(2)]);
                match rows.get_mut(&key) {
                    Some(sums) => sums.add(row, 1.0),
                    None => drop(rows.insert(key.clone(), row)),
                }
            }
            part.rows.take_if(|rows| rows.len() > MAX_ROWS);
        }
    }

    /// The same tally with other names for its rows, given the target, the position in the key and the number there.
    /// Rows that get one name become one row.
    pub(crate) fn renamed<K: Hash + Eq>(&self, name: impl Fn(usize, usize, f64) -> K) -> Tally<K> {
        let parts = self.parts.iter().enumerate().map(|(target, part)| {
            let key =
                |key: &[u64]| key.iter().enumerate().map(|(i, &bits)| name(target, i, f64::from_bits(bits))).collect();
            let rows = part.rows.as_ref().map(|rows| {
                let mut named = FxHashMap::<Vec<K>, Row>::default();
                rows.iter().for_each(|(bits, &row)| named.entry(key(bits)).or_default().add(row, 1.0));
                named
            });
            Part { moments: part.moments, rows }
        });
        let Tally { scale, units, attempts, cut, cut_weight, .. } = *self;
        Tally { scale, units, attempts, cut, cut_weight, violations: self.violations.clone(), parts: parts.collect() }
    }
}
