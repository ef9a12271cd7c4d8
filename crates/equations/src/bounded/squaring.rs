//! Time-bounded values of a small chain over a long time, by squaring its matrix.
//!
//! The probabilities for a short time come from uniformisation, and each squaring doubles that time. All of them are in
//! fixed point with 128 bits and are only ever rounded down. So the expectation of a number between 0 and 1 gets a lower
//! bound, and that of its complement gives the upper one.

use rustc_hash::FxHashMap;
use surely_base::{Failure, Float, Interval, Natural, Quantity, Rational, Wide};

use super::Horizon;
use super::uniformisation::Transient;
use crate::effort::Effort;
use crate::graph::{complement, reachable};
use crate::{Request, Solution, Solved, Vector};

/// Rows of numbers below 1, in units of 2^-128.
type Dense = Vec<Vec<u128>>;

/// The most states, and the most squarings: each doubles what has been rounded away.
const MOST_STATES: usize = 1000;
const MOST_SQUARINGS: usize = 100;
/// More jumps than this in the time of one on average are too rare for 128 bits.
const JUMPS: usize = 36;
/// After so many squarings' worth of steps, uniformisation would be no more precise.
const HOPELESS: usize = 28;

/// The solution, if the chain is small and the time is long, unless uniformisation may yet do better.
pub(super) fn solve(horizon: Horizon, time: &Rational, request: &Request) -> Option<Solution> {
    let (squaring, transient) = (Squaring::new(horizon, time, request)?, Transient::new(horizon, time, request));
    let meets = |solution: &Solution| solution.wanting(request).next().is_none();
    // The chain may well settle before uniformisation has done as much work.
    if let Some(settled) = transient.attempt::<f64>(squaring.work()).filter(meets) {
        return Some(settled);
    }
    let squared = squaring.solve(time, request).ok()?;
    if meets(&squared) {
        return Some(squared);
    }
    // What is left is too small for fixed point.
    (squaring.squarings >= HOPELESS)
        .then(|| transient.attempt::<Wide>(squaring.work()).filter(meets).unwrap_or(squared))
}

struct Squaring<'a> {
    horizon: Horizon<'a>,
    /// The state of each row. The states that stop a run share a row if they have one value.
    states: Vec<usize>,
    row_of: FxHashMap<usize, usize>,
    squarings: usize,
}

impl<'a> Squaring<'a> {
    /// None if the chain is too large, or uniformisation is sure to be quicker.
    fn new(horizon: Horizon<'a>, time: &Rational, request: &Request) -> Option<Squaring<'a>> {
        let Horizon { matrix, stopping, values, .. } = horizon;
        let wanted: Vec<u32> = request.wanted(matrix.states()).collect();
        let (mut states, mut row_of, mut ends) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for state in reachable(matrix, &wanted, Some(&complement(stopping.clone()))).ones() {
            let fresh = states.len();
            let row = if stopping.contains(state) { *ends.entry(values.index(state)).or_insert(fresh) } else { fresh };
            row_of.insert(state, row);
            states.extend((row == fresh).then_some(state));
            if states.len() > MOST_STATES {
                return None;
            }
        }
        let mut squaring = Squaring { horizon, states, row_of, squarings: 0 };
        let exit =
            |&state: &usize| squaring.moves(state).try_fold(Interval::ZERO, |sum, it| Some(sum + it.1.enclosure()?));
        let fastest = squaring.states.iter().map(exit).try_fold(Interval::ZERO, |most, exit| Some(most.max(exit?)))?;
        let steps = (fastest * Interval::<Wide>::around(time)).hi.to_f64();
        squaring.squarings = (0..=MOST_SQUARINGS).find(|&count| steps < 2f64.powi(count as i32))?;
        (steps * (squaring.states.len() + 100) as f64 > squaring.work() as f64).then_some(squaring)
    }

    /// About the work that [`Squaring::solve`] takes.
    fn work(&self) -> u64 {
        (self.states.len().pow(3) * (self.squarings + 1) + 200_000) as u64
    }

    fn moves(&self, state: usize) -> impl Iterator<Item = (usize, &Quantity)> {
        self.horizon.matrix.row(state).filter(move |&(next, _)| next != state && !self.horizon.stopping.contains(state))
    }

    /// The probabilities of one jump, if jumps come once in the time `short`.
    fn jump(&self, short: &Rational) -> Result<Dense, Failure> {
        let mut rows = vec![vec![0; self.states.len()]; self.states.len()];
        for (own, (row, &state)) in rows.iter_mut().zip(&self.states).enumerate() {
            let mut staying = Rational::ONE;
            for (successor, rate) in self.moves(state) {
                let [least, greatest] = ends(rate)?;
                row[self.row_of[&successor]] += fixed(&(least * short));
                staying -= greatest * short;
            }
            row[own] = fixed(&staying);
        }
        Ok(rows)
    }

    fn solve(&self, time: &Rational, request: &Request) -> Solved {
        let (Horizon { matrix, stopping, values, rewards }, rows) = (self.horizon, self.states.len());
        let effort = &Effort::unlimited(request.budget);
        request.budget.reserve(3 * rows * rows * size_of::<u128>())?;
        let none = Vector::constant(Quantity::ZERO);
        let earned = |&state: &usize| rewards.filter(|_| !stopping.contains(state)).unwrap_or(&none).get(state);
        let ending = Scaled::new(self.states.iter().map(|&state| values.get(state)))?;
        let earning = Scaled::new(self.states.iter().map(earned))?;

        // The probabilities at the end of the time so far, and the mean of the rewards during it.
        let jump = self.jump(&(time / Rational::from(Natural::ONE << self.squarings)))?;
        let (mut later, mut mean, mut more) = (vec![vec![0; rows]; rows], vec![vec![0; 2]; rows], 0);
        for probability in jump_counts().into_iter().rev() {
            (later, mean) = (product(&jump, &later, effort)?, product(&jump, &mean, effort)?);
            later.iter_mut().enumerate().for_each(|(own, row)| row[own] += probability);
            mean.iter_mut().flatten().zip(earning.rows.iter().flatten()).for_each(|(sum, &x)| *sum += times(more, x));
            more += probability;
        }
        for done in 0..self.squarings {
            request.budget.report_share("squaring", done as u64, self.squarings as u64, "times");
            let second_half = product(&later, &mean, effort)?;
            mean.iter_mut().flatten().zip(second_half.iter().flatten()).for_each(|(a, &b)| *a = a.midpoint(b));
            later = product(&later, &later, effort)?;
        }

        let ended = product(&later, &ending.rows, effort)?;
        let value = |row: usize| {
            let ([least, greatest], gains) = (ending.bounds(&ended[row]), earning.bounds(&mean[row]));
            let [least, greatest] = [least + &gains[0] * time, greatest + &gains[1] * time];
            Interval::<Wide>::around(&least).hull(Interval::around(&greatest))
        };
        let bounds = |state| self.row_of.get(&state).map_or_else(Interval::everything, |&row| value(row));
        Ok(Solution::of((0..matrix.states()).map(|state| Quantity::within(bounds(state)))))
    }
}

/// Numbers as their places between the least and the greatest of them, each measured from both ends.
struct Scaled {
    least: Rational,
    span: Rational,
    rows: Dense,
}

impl Scaled {
    fn new<'a>(numbers: impl Iterator<Item = &'a Quantity>) -> Result<Scaled, Failure> {
        let numbers = numbers.map(ends).collect::<Result<Vec<_>, _>>()?;
        let least = numbers.iter().flatten().min().cloned().unwrap_or_default();
        let span = numbers.iter().flatten().max().map_or(Rational::ZERO, |greatest| greatest - &least);
        let place = |end: &Rational| if span.is_zero() { Rational::ZERO } else { (end - &least) / &span };
        let row = |[low, high]: &[Rational; 2]| vec![fixed(&place(low)), fixed(&(Rational::ONE - place(high)))];
        Ok(Scaled { rows: numbers.iter().map(row).collect(), least, span })
    }

    /// The least and the greatest number that a mean of the rows can stand for.
    fn bounds(&self, mean: &[u128]) -> [Rational; 2] {
        let [low, high] = [mean[0], mean[1]].map(|units| Rational::from_parts(units.into(), Natural::ONE << 128));
        [low, Rational::ONE - high].map(|place| place * &self.span + &self.least)
    }
}

/// The least and the greatest fraction that a number may be.
fn ends(number: &Quantity) -> Result<[Rational; 2], Failure> {
    let enclosed = || number.enclosure().and_then(|bounds| Some([bounds.lo.to_rational()?, bounds.hi.to_rational()?]));
    let ends = number.as_exact().map(|exact| [exact.clone(), exact.clone()]).or_else(enclosed);
    ends.ok_or_else(|| Failure::Refused("a time-bounded reward needs finite rewards".into()))
}

/// A number from 0 to 1, rounded down to below 1.
fn fixed(number: &Rational) -> u128 {
    let units = (number * Rational::from(Natural::ONE << 128)).floor().max(0.into());
    u128::try_from(units).unwrap_or(u128::MAX)
}

/// The probability of each number of jumps in the time of one on average, which is `1 / (e k!)`.
fn jump_counts() -> Vec<u128> {
    let next = |term: &mut Rational, count: usize| Some(std::mem::replace(term, &*term / Rational::from(count)));
    let terms: Vec<Rational> = (1..=JUMPS).scan(Rational::ONE, next).collect();
    // All further terms together are less than the last.
    let above_e = terms.iter().fold(terms[JUMPS - 1].clone(), |sum, term| sum + term);
    terms.iter().map(|term| fixed(&(term / &above_e))).collect()
}

#[inline]
fn times(a: u128, b: u128) -> u128 {
    let halves = |number: u128| (number >> 64, number & u128::from(u64::MAX));
    let ((a, a_low), (b, b_low)) = (halves(a), halves(b));
    a * b + ((a * b_low) >> 64) + ((a_low * b) >> 64)
}

/// No sum overflows, as each row on the left sums to at most 1.
fn product(left: &Dense, right: &Dense, effort: &Effort) -> Result<Dense, Failure> {
    let row = |weights: &Vec<u128>| {
        let mut sums = vec![0; right[0].len()];
        for (&weight, numbers) in weights.iter().zip(right).filter(|(weight, _)| **weight != 0) {
            sums.iter_mut().zip(numbers).for_each(|(sum, &number)| *sum += times(weight, number));
            effort.spend(numbers.len())?;
        }
        Ok(sums)
    };
    left.iter().map(row).collect()
}
