//! Time-bounded values among rates, by uniformisation.
//!
//! With a rate `q` above every exit rate, the chain takes a Poisson number `N` of steps of the matrix `P = I + Q / q`.
//! Every value is made of expectations of `z(N)`, or of `z(0) + ... + z(N - 1)`, where `z(k) = P^k z(0)` and `z(0)` has
//! one sign. Nothing is subtracted, so each step adds a known relative error, and tiny results are as precise as any.
//!
//! The steps that are not taken are bounded in two ways. `P` keeps `z` below its greatest entry, and above its least if
//! no mass leaves. And once `a z(k) <= z(k + 1) <= b z(k)` in every state, the same holds at all later steps, since
//! `P` is monotone. The second bound ends the work as soon as the chain has settled, long before the time is up.

use surely_base::{Failure, Float, Interval, Quantity, Rational, Wide};

use super::poisson::Jumps;
use super::slices::{LANES, Slices};
use super::{Horizon, nearby, squaring};
use crate::arithmetic::ladder::{Task, at_both_ends, climb};
use crate::arithmetic::{Arithmetic, Floats, Lookup, Stored};
use crate::block::OUTSIDE;
use crate::effort::{Effort, ROUNDING, double};
use crate::graph::{Predecessors, complement, reachable};
use crate::solution::Extent;
use crate::unbounded::hull_of;
use crate::{Request, Solution, Solved, StateSet, Vector};

type Bounds = Interval<Wide>;

/// The most steps that the mean of `N` may have.
const LARGEST_MEAN: f64 = 1e14;

pub(super) fn solve(horizon: Horizon, time: &Rational, request: &Request) -> Solved {
    if !horizon.matrix.is_chain() {
        return Err(Failure::Refused("time bounds are not supported where rates and nondeterminism meet".into()));
    }
    let numbers = horizon.values.table().iter().chain(horizon.rewards.iter().flat_map(|rewards| rewards.table()));
    if numbers.into_iter().any(|number| Extent::of(number) != Extent::Finite) {
        return Err(Failure::Refused("a time-bounded reward needs finite rewards".into()));
    }
    at_both_ends(horizon.values, horizon.matrix.states(), request, |values| {
        let horizon = Horizon { values, ..horizon };
        let mut rough = *request;
        rough.accuracy.exact = false;
        let found = nearby::solve(horizon, time, &rough).or_else(|| squaring::solve(horizon, time, &rough));
        let Some(mut solution) = found else {
            return climb(&Transient::new(horizon, time, request), horizon.matrix, request);
        };
        if solution.shortfall.is_none() && solution.wanting(request).next().is_some() {
            let is_narrow = solution.wanting(&rough).next().is_none();
            solution.shortfall =
                Some(if is_narrow { Transient::INEXACT } else { "rounding keeps the bounds apart" }.into());
        }
        Ok(solution)
    })
}

pub(super) struct Transient<'a> {
    horizon: Horizon<'a>,
    time: Bounds,
    request: &'a Request<'a>,
    /// Once a value is known to be above this, no more need be known.
    ceiling: Wide,
}

impl<'a> Transient<'a> {
    pub(super) fn new(horizon: Horizon<'a>, time: &Rational, request: &'a Request<'a>) -> Transient<'a> {
        Transient { horizon, time: Interval::around(time), request, ceiling: Wide::INFINITY }
    }

    pub(super) fn below(self, ceiling: Wide) -> Transient<'a> {
        Transient { ceiling, ..self }
    }

    /// Where all values lie.
    pub(super) fn range(&self) -> Bounds {
        hull_of(self.horizon.values) + self.horizon.rewards.map_or(Bounds::ZERO, hull_of).hull(Bounds::ZERO) * self.time
    }

    /// The bounds that one kind of float gives after at most so much work, if it can hold the numbers.
    pub(super) fn attempt<F: Stored>(&self, work: u64) -> Option<Solution> {
        let (precision, effort) = (self.request.accuracy.precision, Effort::new(self.request.budget, work));
        self.run_in_floats(&Floats::<F>::new(self.horizon.matrix, precision, effort)?).ok()
    }
}

impl Task for Transient<'_> {
    const INEXACT: &'static str = "a time-bounded value in continuous time is not a fraction";

    fn is_exact(&self) -> bool {
        false
    }

    fn run<A: Arithmetic>(&self, _arithmetic: &A) -> Solved {
        Err(Failure::Refused(Self::INEXACT.into()))
    }

    fn run_in_floats<F: Stored>(&self, floats: &Floats<F>) -> Solved {
        let Horizon { matrix, stopping, values, rewards } = self.horizon;
        let (states, none) = (matrix.states(), Vector::constant(Quantity::ZERO));
        let wanted: Vec<u32> =
            self.request.wanted(states).filter(|&state| !stopping.contains(state as usize)).collect();
        let moving = complement(stopping.clone());
        let moving = &reachable(matrix, &wanted, Some(&moving)) & &moving;
        let range = self.range();
        let (mut bounds, mut extents) = (vec![Interval::<F>::ZERO; states], vec![Extent::Open; states]);
        let mut shortfall = None;
        let has_losses = hull_of(values).hull(rewards.map_or(Bounds::ZERO, hull_of)).lo < Wide::ZERO;
        for negate in [false, true].into_iter().filter(|&negate| !negate || has_losses) {
            let [values, rewards] = [values, rewards.unwrap_or(&none)].map(|v| Lookup::new::<Floats<F>>(v, negate));
            let part = |lookup: &Lookup<Interval<F>>, state| lookup.at(state).value.max(Interval::ZERO);
            // Stopping pays at the rate at which it happens.
            let income = |state| {
                let stops = matrix.indexed_row(state).filter(|&(successor, _)| stopping.contains(successor));
                stops
                    .fold(part(&rewards, state), |sum, (next, index)| sum + *floats.weight(index) * part(&values, next))
            };
            for summed in [false, true] {
                let mut start = vec![Interval::ZERO; states];
                moving.ones().for_each(|at| start[at] = if summed { income(at) } else { part(&values, at) });
                let Some(walk) = Walk::new(floats, self, &moving, start, summed)? else { continue };
                let (found, reason) = walk.finish(&wanted, self.ceiling);
                shortfall = shortfall.or(reason);
                for (&state, found) in wanted.iter().zip(found) {
                    let sum = &mut bounds[state as usize];
                    if extents[state as usize] == Extent::Open {
                        extents[state as usize] = Extent::Finite;
                        *sum = *sum + if negate { -found } else { found };
                    }
                }
                // A state may be named twice, and must be counted once.
                wanted.iter().for_each(|&state| extents[state as usize] = Extent::Open);
            }
        }
        let values = Lookup::new::<Floats<F>>(values, false);
        stopping.ones().for_each(|state| (extents[state], bounds[state]) = (Extent::Finite, values.at(state).value));
        wanted.iter().for_each(|&state| extents[state as usize] = Extent::Finite);
        let mut solution = Solution::new(F::store(bounds), states).with_extents(extents).confined(range);
        solution.shortfall = shortfall;
        Ok(solution)
    }
}

/// The computation of one expectation.
struct Walk<'a, F> {
    floats: &'a Floats<'a, F>,
    /// The row of each state from which `z(0)` can be met. The others have the value 0.
    row_of: Vec<u32>,
    rows: usize,
    matrix: Slices<F>,
    /// Whether no mass leaves the rows.
    closed: bool,
    /// The relative error of `z(0)`, and that which each step adds.
    first_error: f64,
    step_error: f64,
    /// The most terms in a row.
    terms: usize,
    /// At least 1, and at least the greatest entry of `z(0)`.
    largest: F,
    jumps: Jumps,
    /// If the sum of the steps is wanted, one over the rate.
    summed: Option<Bounds>,
    z: Vec<F>,
}

/// What is known of the steps from the current one on, as multiples of `z` and as plain numbers.
struct Remainder {
    of_z: Bounds,
    plain: Bounds,
    /// The probability of getting that far.
    rest: Bounds,
    /// The factors for the rounding of the Poisson probabilities so far, and for all other rounding.
    poisson: Bounds,
    rounding: Bounds,
    underflow: Bounds,
}

impl<'a, F: Stored> Walk<'a, F> {
    /// None if `start` is 0 in all the states that matter.
    fn new(
        floats: &'a Floats<F>,
        transient: &Transient,
        moving: &StateSet,
        start: Vec<Interval<F>>,
        summed: bool,
    ) -> Result<Option<Walk<'a, F>>, Failure> {
        let chain = transient.horizon.matrix;
        let mut active = StateSet::with_capacity(chain.states());
        active.extend(moving.ones().filter(|&state| start[state] != Interval::ZERO));
        if active.is_clear() {
            return Ok(None);
        }
        if active != *moving {
            Predecessors::new(chain).spread(&mut active, |state, _| moving.contains(state));
        }
        let states: Vec<usize> = match chain.layout() {
            Some(layout) => {
                layout.iter().map(|&state| state as usize).filter(|&state| active.contains(state)).collect()
            }
            None => active.ones().collect(),
        };
        let mut row_of = vec![OUTSIDE; chain.states()];
        states.iter().zip(0..).for_each(|(&state, row)| row_of[state] = row);
        let moves = |state: usize| chain.indexed_row(state).filter(move |&(successor, _)| successor != state);
        let exit = |state: usize| {
            let (sum, terms) =
                moves(state).fold((F::ZERO, 0), |(sum, terms), it| (sum + floats.weights[it.1], terms + 1));
            let error = sum * F::from(floats.error(terms + 1));
            Interval { lo: sum - error, hi: sum + error }
        };

        // The room above the greatest exit rate keeps the diagonal clear of cancellation.
        let fastest = active.ones().fold(F::ZERO, |fastest, state| fastest.greatest(exit(state).hi));
        let short = double(fastest) * transient.time.hi.to_f64() < 1e13 * floats.precision;
        let room = F::from(if short { 1.02 } else { 1.3 });
        let rate = if fastest > F::ZERO { fastest * room } else { F::ONE / F::from_wide_up(transient.time.hi) };
        let mean = Bounds::point(rate) * transient.time;
        if mean.hi > Wide::from(LARGEST_MEAN) || !rate.is_bounded() {
            return Err(Failure::Refused("the time bound is over 10^14 times the shortest time in a state".into()));
        }
        let (mut diagonal_error, mut terms, mut closed) = (F::ZERO, 0, true);
        let matrix = Slices::new(states.len(), |row, choice, entries| {
            if choice > 0 {
                return None;
            }
            let exit = exit(states[row]);
            diagonal_error = diagonal_error.greatest((exit.hi - exit.lo) / (rate - exit.hi));
            entries.push((row, (rate - exit.lo) / rate));
            for (successor, index) in moves(states[row]) {
                match row_of[successor] {
                    OUTSIDE => closed = false,
                    column => entries.push((column as usize, floats.weights[index] / rate)),
                }
            }
            terms = terms.max(entries.len());
            Some(F::ZERO)
        });
        let (mut z, mut first_error) = (matrix.vector(), 0f64);
        for (z, bounds) in z[LANES..].iter_mut().zip(states.iter().map(|&state| start[state])) {
            *z = bounds.hi;
            if bounds.width() > F::from(F::UNDERFLOW) {
                first_error = first_error.max(double(bounds.width().div_up(bounds.hi)));
            }
        }
        let step_error = floats.error(terms + 3) + 1.01 * double(diagonal_error);
        let (jumps, summed) = (Jumps::new(mean), summed.then(|| Bounds::ONE / Bounds::point(rate)));
        let (rows, largest) = (states.len(), z.iter().fold(F::ONE, |largest, &z| largest.greatest(z)));
        Ok(Some(Walk {
            floats,
            row_of,
            rows,
            matrix,
            closed,
            first_error,
            step_error,
            terms,
            largest,
            jumps,
            summed,
            z,
        }))
    }

    /// Bounds for each of the `wanted` states, and why they are wider than asked if the budget ended.
    fn finish(mut self, wanted: &[u32], ceiling: Wide) -> (Vec<Interval<F>>, Option<String>) {
        let rows = wanted.iter().map(|&state| self.row_of[state as usize]).filter(|&row| row != OUTSIDE);
        let positions: Vec<usize> = rows.map(|row| row as usize + LANES).collect();
        // For each wanted state: the sum of `z` so far, and the expectation over the counts so far.
        let (mut sums, mut totals) = (vec![F::ZERO; positions.len()], vec![F::ZERO; positions.len()]);
        let (mut next, mut next_look, mut hardest) = (self.matrix.vector(), 0, 0);
        let aim = (0.9 * self.floats.precision).max(1e-14);
        self.floats.stopped_early.set(true);
        loop {
            let work = self.matrix.apply(&self.z, &mut next, self.rows);
            let stop = self.floats.effort.spend(work + positions.len() + 16).err();
            let count = self.jumps.count;
            if count >= next_look || stop.is_some() {
                self.floats.effort.budget.report("uniformisation", count, "steps");
                let remainder = self.remainder(&next);
                let bounds = |at: usize| self.bounds(&remainder, self.z[positions[at]], sums[at], totals[at]);
                let rounding = remainder.rounding * if self.jumps.is_late() { remainder.poisson } else { Bounds::ONE };
                let (aim, is_blurred) = (aim.max(double(rounding.width())), double(rounding.width()) > 1e-3);
                let negligible = (remainder.underflow * self.summed.unwrap_or(Bounds::ONE)).hi * Wide::from(1e9);
                let settled = |at: usize| bounds(at).meets(aim) || bounds(at).hi <= negligible;
                let wanting = (hardest..positions.len()).chain(0..hardest).find(|&at| !settled(at));
                if wanting.is_none_or(|at| bounds(at).lo > ceiling) || stop.is_some() || is_blurred {
                    let mut found = (0..positions.len()).map(|at| bounds(at).convert());
                    let each = |&state: &u32| (self.row_of[state as usize] != OUTSIDE).then(|| found.next()).flatten();
                    let found = wanted.iter().map(each).map(|bounds| bounds.unwrap_or(Interval::ZERO)).collect();
                    return (found, stop.map(|stop| stop.to_string()));
                }
                hardest = wanting.unwrap_or(0);
                let stride = if self.jumps.is_late() { count.isqrt() / 4 } else { (count / 16).min(count.isqrt() * 3) };
                next_look = count + 4 + stride;
            }
            let probability = F::from_wide_up(self.jumps.probability);
            let probability = if probability < F::from(F::UNDERFLOW) { F::ZERO } else { probability };
            for ((sum, total), &position) in sums.iter_mut().zip(&mut totals).zip(&positions) {
                *total = *total + probability * if self.summed.is_some() { *sum } else { self.z[position] };
                *sum = *sum + self.z[position];
            }
            self.jumps.advance();
            std::mem::swap(&mut self.z, &mut next);
        }
    }

    /// Bounds what is still to come, given the next vector.
    fn remainder(&self, next: &[F]) -> Remainder {
        let empty = Interval { lo: F::INFINITY, hi: F::ZERO };
        let (mut entries, mut ratios) = (empty, empty);
        for (&now, &then) in self.z.iter().zip(next).skip(LANES).take(self.rows) {
            entries = entries.hull(Interval::<F>::point(now));
            if now > F::ZERO || then > F::ZERO {
                ratios = ratios.hull(Interval::<F>::point(then / now));
            }
        }
        let step = self.step_error + 4.0 * ROUNDING;
        let ratios =
            Interval { lo: ratios.lo.least(ratios.hi), ..ratios }.widened() * Bounds::new(1.0 - step, 1.0 + step);
        let mut entries = Interval { lo: if self.closed { entries.lo } else { F::ZERO }, ..entries }.widened();
        let weight = |ratio| if self.summed.is_some() { self.jumps.series(ratio) } else { self.jumps.power(ratio) };
        let of_z = Interval { lo: weight(ratios.lo).lo, hi: weight(ratios.hi).hi };

        let steps = self.jumps.count as f64 + 2.0;
        let drift = Bounds::point(1.01 * steps * step);
        let rounding = drift.hull(-drift).exp() * Bounds::new((1.0 - 1.01 * self.first_error).max(0.0), 1.0);
        // Each step, taken or bounded, may lose a little to underflow in each term, and a sum adds up those losses.
        let extent = Bounds::point(self.jumps.extent());
        let lost =
            Bounds::point(4.0 * F::UNDERFLOW * self.terms as f64) * extent * extent * Bounds::point(self.largest);
        let mut underflow = lost.hull(-lost);
        if !entries.hi.is_bounded() {
            (underflow, entries) = (Bounds::everything(), Bounds::NON_NEGATIVE);
        }
        let of_z = if (ratios - Bounds::ONE).hi * extent.hi > Wide::ONE {
            of_z.hull(Bounds::point(Wide::INFINITY))
        } else {
            of_z
        };
        let (rest, poisson) = (self.jumps.rest(), self.jumps.rounding());
        Remainder { of_z, plain: entries * weight(Wide::ONE), rest, poisson, rounding, underflow }
    }

    fn bounds(&self, remainder: &Remainder, z: F, sum: F, total: F) -> Bounds {
        let mut later = remainder.plain;
        let by_ratio = Bounds::point(z) * remainder.of_z;
        later.lo = later.lo.greatest(by_ratio.lo);
        if remainder.of_z.hi.is_bounded() {
            later.hi = later.hi.least(by_ratio.hi);
        }
        let earlier = if self.summed.is_some() { Bounds::point(sum) * remainder.rest } else { Bounds::ZERO };
        let all =
            (Bounds::point(total) * remainder.poisson + earlier + later) * remainder.rounding + remainder.underflow;
        all.intersect(Bounds::NON_NEGATIVE) * self.summed.unwrap_or(Bounds::ONE)
    }
}

#[cfg(test)]
mod tests {
    use surely_base::number::rational::ratio;
    use surely_base::{Accuracy, Budget, Objective};

    use super::*;
    use crate::{Kind, MatrixBuilder};

    #[test]
    fn the_rounding_of_many_steps_is_allowed_for() {
        // Three states in a row, with the same rates both ways, are equally likely once the slow link has mixed them.
        let (budget, time, mut matrix) = (Budget::unlimited(), ratio(1 << 40, 1), MatrixBuilder::new(Kind::Continuous));
        for row in [&[(1, 1)][..], &[(0, 1), (2, 700)], &[(1, 700)]] {
            row.iter().for_each(|&(to, wait)| matrix.push(to, &ratio(1, wait).into()));
            matrix.end_state();
        }
        let (matrix, values) = (&matrix.finish(), &Vector::indicator(&StateSet::from_iter([2])));
        let horizon = Horizon { matrix, stopping: &StateSet::with_capacity(3), values, rewards: None };
        let request = Request::new(Objective::Max, Accuracy { exact: false, precision: 1e-15 }, &budget);
        let found = Transient::new(horizon, &time, &request).attempt::<f64>(u64::MAX).unwrap().get(0);
        assert!(found.admits(&ratio(1, 3)) && found.meets(Accuracy::default()), "{found:?}");
    }
}
