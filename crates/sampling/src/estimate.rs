//! From a tally to estimates, their intervals, and the judgement whether they can be trusted.
//!
//! Probabilities of unweighted runs get exact binomial intervals. Other probabilities get the same interval at their
//! effective sample size (Korn and Graubard, 1998). Means get Student's interval by the delta method, stretched towards
//! the longer tail. A run that was cut off counts once as the least value and once as the greatest.

use surely_base::{Datum, Estimate, Interval, Outcome, Wide};

use crate::intervals::{binomial, critical_value, rules_out};
use crate::tally::{Gauge, MAX_ROWS, Moments, Part, Tally};
use crate::{Experiment, Method, Statistic};

/// The fewest units, counted by weight, whose spread is taken as that of the estimate.
const FEWEST_UNITS: f64 = 10.0;
/// The same for weighted runs, whose effective number is overestimated where it is small.
const FEWEST_WEIGHTED: f64 = 30.0;
/// The greatest R-hat of chains that have mixed.
const MAX_R_HAT: f64 = 1.05;

/// One result for a target: its value, or one row of its table.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The values of the keys, for a row of a table.
    pub key: Vec<Datum>,
    /// What was found.
    pub outcome: Outcome,
    /// What a reader should see beside it.
    pub notes: Vec<String>,
}

impl From<Outcome> for Finding {
    fn from(outcome: Outcome) -> Finding {
        Finding { key: Vec::new(), outcome, notes: Vec::new() }
    }
}

/// A value with the ends of its interval.
type Range = (f64, (f64, f64));

/// Reads results off a tally.
pub(crate) struct Reader<'a> {
    pub(crate) experiment: &'a dyn Experiment,
    pub(crate) tally: &'a Tally<Datum>,
    pub(crate) method: Method,
    pub(crate) level: f64,
    /// How many of the parts are targets; the others monitor a chain.
    pub(crate) targets: usize,
    /// Whether to account for the runs that were cut off. More samples narrow only what is left without them.
    pub(crate) widen: bool,
}

impl Reader<'_> {
    pub(crate) fn findings(&self, gauge: &Gauge, part: &Part<Datum>) -> Vec<Finding> {
        let mut findings = self.read(gauge, part).unwrap_or_else(|reason| vec![Outcome::unknown(reason).into()]);
        if let Some(last) = findings.last_mut().filter(|last| last.outcome.guarantee().is_some()) {
            last.notes.extend(self.remarks(&gauge.target.statistic, &part.moments));
        }
        findings
    }

    fn read(&self, gauge: &Gauge, part: &Part<Datum>) -> Result<Vec<Finding>, String> {
        let moments = &part.moments;
        self.diagnose(&gauge.target.statistic, moments)?;
        let one = |range: Range, scale: f64| Ok(vec![Outcome::Statistical(self.estimate(range, scale)).into()]);
        match gauge.target.statistic {
            Statistic::Probability(_) => one(self.probability(moments), 0.0),
            Statistic::Test { threshold, above, .. } => Ok(vec![self.test(moments, threshold, above)?.into()]),
            Statistic::Mean(_, range) => one(self.mean(moments, gauge.centre, range)?, 0.0),
            Statistic::Variance(_) => {
                // Values were rounded to doubles, which may have hidden or added this much spread.
                let (blur, (value, (lower, upper))) = (gauge.centre.abs() * f64::EPSILON, self.variance(moments)?);
                one((value, ((lower.sqrt() - blur).max(0.0).powi(2), (upper.sqrt() + blur).powi(2))), 0.0)
            }
            Statistic::Evidence if self.is_exact() => {
                one(self.counted(moments.sum[0], self.tally.attempts as f64 - self.cut()), 0.0)
            }
            Statistic::Evidence => one(self.integral(moments, (0.0, 1.0)), self.tally.scale),
            Statistic::Integral(_, range) => one(self.integral(moments, range), self.tally.scale),
            Statistic::Table(_) => {
                let rows = part.rows.as_ref().ok_or(format!("the runs gave more than {MAX_ROWS} different values"))?;
                let mut rows: Vec<_> = rows.iter().collect();
                rows.sort_by_key(|(key, _)| *key);
                let finding = |(key, row): (&Vec<Datum>, &crate::tally::Row)| {
                    let shown = key.iter().zip(&gauge.bins).map(|pair| match pair {
                        (Datum::Number(bin), Some(bins)) => Datum::Text(bins.label(bin.to_f64().value())),
                        (value, _) => value.clone(),
                    });
                    let outcome = Outcome::Statistical(self.estimate(self.probability(&row.among(moments)), 0.0));
                    Finding { key: shown.collect(), ..outcome.into() }
                };
                if rows.is_empty() {
                    Err("no run terminated".to_owned())
                } else {
                    Ok(rows.into_iter().map(finding).collect())
                }
            }
        }
    }

    /// Why nothing can be said, if so.
    fn diagnose(&self, statistic: &Statistic, moments: &Moments) -> Result<(), String> {
        let (tally, attempts) = (self.tally, self.tally.attempts);
        if self.method.is_chain() && statistic.is_unnormalised() {
            return Err("a Markov chain does not learn the weight of the evidence; `weighted` and `smc` do".to_owned());
        }
        if tally.cut > 0 && (moments.count == 0 || self.method.is_chain() || self.experiment.is_weighted()) {
            return Err(format!("{} of {attempts} runs were cut off; raise the step limit", tally.cut));
        }
        if moments.count == 0 && !(*statistic == Statistic::Evidence && self.is_exact() && attempts > 0) {
            let violated: u64 = tally.violations.iter().sum();
            let last = tally.violations.iter().rposition(|&count| count > 0).filter(|_| violated >= attempts);
            return Err(match last.map(|index| self.experiment.observation(index as u32)) {
                Some(observation) => format!("no run was accepted: none got past {observation}"),
                None => format!("none of {attempts} runs met the condition"),
            });
        }
        if !moments.sum.iter().chain(&moments.cross).all(|sum| sum.is_finite()) {
            return Err("some run gave a value that is infinite, or too large to take the variance of".to_owned());
        }
        let r_hat = self.r_hat(statistic, moments);
        if self.method.is_chain() && r_hat > MAX_R_HAT {
            return Err(format!("the chains have not mixed (R-hat {:.2}); draw more samples", r_hat.min(99.0)));
        }
        let is_share = matches!(statistic, Statistic::Probability(_) | Statistic::Test { .. } | Statistic::Table(_));
        let fewest = match self.method {
            _ if self.is_exact() && (is_share || *statistic == Statistic::Evidence) => 0.0,
            Method::Weighted if !self.is_exact() => FEWEST_WEIGHTED,
            _ => FEWEST_UNITS,
        };
        if units(moments) < fewest {
            return Err(format!("the runs are worth only {:.0} independent ones; draw more samples", units(moments)));
        }
        Ok(())
    }

    fn remarks(&self, statistic: &Statistic, moments: &Moments) -> Option<String> {
        let size = self.effective_size(moments);
        let diagnostics = match self.method {
            _ if self.is_exact() || statistic.is_unnormalised() => None,
            Method::Smc if statistic.column().is_none() => None,
            Method::Mh | Method::Adaptive => {
                Some(format!("effective sample size {size:.0}, R-hat {:.3}", self.r_hat(statistic, moments)))
            }
            _ => Some(format!("effective sample size {size:.0}")),
        };
        let cut =
            (self.tally.cut > 0).then(|| format!("{} runs were cut off, which widens the interval", self.tally.cut));
        [diagnostics, cut].into_iter().flatten().reduce(|first, second| format!("{first}; {second}"))
    }

    /// Whether the runs are independent and weigh the same.
    fn is_exact(&self) -> bool {
        matches!(self.method, Method::Forward | Method::Weighted) && !self.experiment.is_weighted()
    }

    fn cut(&self) -> f64 {
        if self.widen { self.tally.cut_weight } else { 0.0 }
    }

    fn estimate(&self, (value, (lower, upper)): Range, scale: f64) -> Estimate {
        let bits = scale.max(-1e15) / std::f64::consts::LN_2;
        let scaled = |number: f64| Wide::from(number + 0.0) * Wide::new(bits.fract().exp2(), bits.trunc() as i64);
        let interval = Interval { lo: scaled(lower.min(value)), hi: scaled(upper.max(value)) };
        let (level, method, samples) = (self.level, self.method.to_string(), self.tally.attempts);
        Estimate { value: scaled(value), interval, level, method, samples }
    }

    /// The variance of `f` over that of its estimated mean; none if `f` never varied.
    fn variance_ratio(&self, moments: &Moments) -> Option<f64> {
        let (mean, variance) = mean_and_variance(moments);
        (variance > 1e-13 * mean * mean).then(|| variance / squared_error(moments, [-mean, 1.0, 0.0]))
    }

    /// How many independent runs would tell as much about the mean.
    fn effective_size(&self, moments: &Moments) -> f64 {
        let most = moments.count as f64;
        match self.method {
            Method::Forward | Method::Weighted => self.variance_ratio(moments).unwrap_or(most).min(units(moments)),
            Method::Smc => self.variance_ratio(moments).unwrap_or(units(moments)).min(most),
            Method::Mh | Method::Adaptive => {
                let monitored =
                    || self.monitors().reduce(f64::min).map(|size| size * most / self.tally.attempts as f64);
                self.variance_ratio(moments).or_else(monitored).unwrap_or(units(moments)).min(most)
            }
        }
    }

    fn monitors(&self) -> impl Iterator<Item = f64> {
        self.tally.parts[self.targets..].iter().filter_map(|part| self.variance_ratio(&part.moments))
    }

    /// The worst ratio of the overall standard deviation to that within a chain (Gelman and Rubin, 1992).
    fn r_hat(&self, statistic: &Statistic, moments: &Moments) -> f64 {
        let own = statistic.column().and_then(|_| self.variance_ratio(moments));
        let size = self.monitors().chain(own).fold(f64::INFINITY, f64::min);
        (1.0 - (self.tally.units as f64 - 1.0) / size).max(0.0).sqrt().recip()
    }

    /// The exact interval for `hits` among `decided` unweighted runs and those that were cut off.
    fn counted(&self, hits: f64, decided: f64) -> Range {
        let trials = decided + self.cut();
        let ends = (binomial(hits, trials, self.level).0, binomial(hits + self.cut(), trials, self.level).1);
        (hits / decided, ends)
    }

    fn probability(&self, moments: &Moments) -> Range {
        if self.is_exact() {
            return self.counted(moments.sum[1], moments.sum[0]);
        }
        let share = (moments.sum[1] / moments.sum[0]).clamp(0.0, 1.0);
        let shortage = critical_value(self.level, f64::MAX) / self.critical(moments);
        let size = self.effective_size(moments) * shortage * shortage;
        self.widened(moments, (share, binomial(share * size, size, self.level)), (0.0, 1.0))
    }

    fn test(&self, moments: &Moments, threshold: f64, above: bool) -> Result<Outcome, String> {
        let range = self.probability(moments);
        let scale = if self.is_exact() { 1.0 } else { self.effective_size(moments) / moments.sum[0] };
        let (hits, cut) = (moments.sum[1] * scale, self.cut() * scale);
        let trials = moments.sum[0] * scale + cut;
        let is_out = |hits: f64| rules_out(threshold, hits.min(trials), trials, 1.0 - self.level);
        let is_above = hits > threshold * trials && is_out(hits);
        if is_above || (hits + cut < threshold * trials && is_out(hits + cut)) {
            return Ok(Outcome::Tested { holds: is_above == above, estimate: self.estimate(range, 0.0) });
        }
        let (samples, (lower, upper)) = (self.tally.attempts, range.1);
        Err(format!("{samples} samples do not tell the probability, in [{lower:.6}, {upper:.6}], from the threshold"))
    }

    fn critical(&self, moments: &Moments) -> f64 {
        critical_value(self.level, units(moments) - 1.0)
    }

    fn mean(&self, moments: &Moments, centre: f64, range: (f64, f64)) -> Result<Range, String> {
        let (mean, variance) = mean_and_variance(moments);
        let (mut below, mut above) = (mean - moments.least, moments.greatest - mean);
        if moments.least == moments.greatest {
            // No spread was seen. A value too rare to have shown is taken to be about as far off as this one is from 0.
            let far =
                |end: f64| if end.is_finite() { (end - centre - mean).abs() } else { (centre + mean).abs().max(1.0) };
            let missed = binomial(0.0, self.effective_size(moments), self.level).1;
            let ends = (centre + mean - missed * far(range.0), centre + mean + missed * far(range.1));
            return Ok(self.widened(moments, (centre + mean, ends), range));
        }
        let size = self.effective_size(moments);
        if !self.is_exact() {
            // The extremes may belong to runs of no weight; stay within what this many runs would show.
            [below, above] = [below, above].map(|reach| reach.min((variance * size).sqrt()));
        } else if size > 100.0 && below.max(above).powi(2) > 0.5 * variance * size && !(range.1 - range.0).is_finite() {
            return Err("a single run accounts for most of the variance, so the mean may not even exist".to_owned());
        }
        let critical = self.critical(moments);
        let reach = critical * squared_error(moments, [-mean, 1.0, 0.0]).sqrt();
        let stretch = |long: f64, short: f64| critical * critical / size * (long - short).max(0.0);
        let value = centre + mean;
        let ends = (
            (value - reach - stretch(below, above)).max(range.0),
            (value + reach + stretch(above, below)).min(range.1),
        );
        Ok(self.widened(moments, (value, ends), range))
    }

    fn variance(&self, moments: &Moments) -> Result<Range, String> {
        let (mean, variance) = mean_and_variance(moments);
        if moments.least == moments.greatest {
            return Ok((0.0, (0.0, binomial(0.0, self.effective_size(moments), self.level).1)));
        }
        let error = squared_error(moments, [mean * mean - variance, -2.0 * mean, 1.0]).sqrt();
        // On the scale of logarithms a variance is closer to normal. The second term is the error of the mean.
        let critical = self.critical(moments);
        let factor = (critical * error / variance + critical * critical / self.effective_size(moments)).exp();
        if !factor.is_finite() {
            return Err("the runs that carry the weight all gave the same value; draw more samples".to_owned());
        }
        Ok(self.widened(moments, (variance, (variance / factor, variance * factor)), (0.0, f64::INFINITY)))
    }

    fn integral(&self, moments: &Moments, range: (f64, f64)) -> Range {
        let (count, attempts) = (self.tally.units as f64, self.tally.attempts as f64);
        let (total, squares) = (moments.sum[1], moments.cross[3]);
        let critical = self.critical(moments);
        let error = ((squares - total * total / count).max(0.0) * count / (count - 1.0)).sqrt();
        let typical = if total == 0.0 {
            1.0
        } else {
            (squares / total.abs()).min(moments.greatest.abs().max(moments.least.abs()) * attempts / count)
        };
        let reach = (critical * error
            + critical * critical * typical * (1.0 - units(moments) / count).max(1.0 / count))
            / attempts;
        let value = total / attempts;
        let missing = if self.cut() > 0.0 { binomial(self.cut(), attempts, self.level).1 } else { 0.0 };
        let extra = |end: f64| if missing > 0.0 { missing * end } else { 0.0 };
        let lower = value - reach + extra(range.0.min(0.0));
        (value, (if range.0 >= 0.0 { lower.max(0.0) } else { lower }, value + reach + extra(range.1.max(0.0))))
    }

    /// The interval for all runs, given that for the runs that were not cut off.
    fn widened(&self, moments: &Moments, (value, (lower, upper)): Range, range: (f64, f64)) -> Range {
        if self.cut() == 0.0 {
            return (value, (lower, upper));
        }
        let size = units(moments) * (1.0 + self.cut() / moments.sum[0]);
        let share = binomial(size * self.cut() / (self.cut() + moments.sum[0]), size, self.level).1;
        (value, (lower + share * (range.0 - lower), upper + share * (range.1 - upper)))
    }
}

/// Kish's effective number of units.
fn units(moments: &Moments) -> f64 {
    if moments.cross[0] > 0.0 { moments.sum[0] * (moments.sum[0] / moments.cross[0]) } else { 0.0 }
}

fn mean_and_variance(moments: &Moments) -> (f64, f64) {
    let mean = moments.sum[1] / moments.sum[0];
    (mean, (moments.sum[2] / moments.sum[0] - mean * mean).max(0.0))
}

/// The variance of an estimate whose gradient in the sums is `direction` over the total weight.
fn squared_error(moments: &Moments, direction: [f64; 3]) -> f64 {
    let count = units(moments);
    moments.squares_along(direction).max(0.0) / moments.sum[0].powi(2) * count / (count - 1.0).max(f64::MIN_POSITIVE)
}
