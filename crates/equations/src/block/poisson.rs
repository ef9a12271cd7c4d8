//! Proposing the bias of a large recurrent chain.
//!
//! The bias `h` and the average `g` solve `gain(s) + sum of weight * (h(t) - h(s)) = g`. The bias is only fixed up to a
//! constant, and that freedom is used to make `g` a multiple of the mean of the unknowns. This turns the singular
//! system into a regular one by a change of rank one, on which BiCGSTAB runs as on any other.
//!
//! A shallow chain is first swept as it is numbered, which suits the cache. But a chain drifts towards the states that
//! it visits often, and only a sweep in the order of the distance to one of those follows the drift all the way. Where
//! even that is slow, elimination gets its turns.

use surely_base::{Failure, Interval};

use super::elimination::Factors;
use super::incomplete::{FULLY, PARTLY, Split};
use super::krylov;
use super::system::System;
use crate::StateSet;
use crate::effort::{ROUNDING, Real};
use crate::graph::Predecessors;

/// The iterations in the given order. Each carries values about two steps.
const FIRST_TURN: usize = 60;
/// The iterations of each further turn, and the compensation of its preconditioner. After them the chain counts as too stiff.
const TURNS: [(usize, f64); 3] = [(100, PARTLY), (400, FULLY), (1000, 0.0)];
/// The most steps of the run that looks for a hub.
const LONGEST_RUN: usize = 1 << 15;

struct Balance<'a, F, Check> {
    system: &'a System<'a, F>,
    gains: &'a [F],
    aim: f64,
    check: Check,
    bias: Vec<F>,
    average: F,
    best: Interval<F>,
}

/// The narrowest bounds on the average that `check` makes of a bias, aiming at the relative radius `aim`.
pub(super) fn balance<F: Real>(
    system: &System<F>,
    gains: &[F],
    aim: f64,
    check: impl Fn(&[F]) -> Interval<F>,
) -> Result<Interval<F>, Failure> {
    let (nodes, shape) = (system.nodes(), &system.region.shape);
    let average = gains.iter().fold(F::ZERO, |sum, gain| sum + gain.magnitude()) / F::from(nodes as f64);
    let (bias, best) = (vec![F::ZERO; nodes], Interval::everything());
    let mut balance = Balance { system, gains, aim, check, bias, average, best };
    // The nodes come deepest first.
    let deeper = |&node: &u32| shape.successors(node as usize).iter().copied().min().filter(|&next| next < node);
    let is_shallow = std::iter::successors(Some(nodes as u32 - 1), deeper).nth(2 * FIRST_TURN).is_none();
    if is_shallow && balance.iterate(&Vec::from_iter(0..nodes as u32), FIRST_TURN, 0.0)? {
        return Ok(balance.best);
    }
    let (hub, entries) = (hub(system), shape.entries());
    let order = farthest_first(system, hub);
    for (iterations, compensation) in TURNS {
        if balance.iterate(&order, iterations, compensation)? || balance.eliminate(hub, iterations * entries)? {
            break;
        }
    }
    Ok(balance.best)
}

/// The node that one run visits most often. The run is the same every time.
fn hub<F: Real>(system: &System<F>) -> usize {
    let (mut visits, mut node, mut seed) = (vec![0u16; system.nodes()], system.nodes() - 1, 1u64);
    let mut hub = node;
    for _ in 0..LONGEST_RUN.min(4 * system.nodes()) {
        seed = seed.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        let mut left = F::from((seed >> 32) as f64 / 2f64.powi(32)) / system.inverses[node];
        system.region.for_entries(node, |successor, index| {
            node = if left >= F::ZERO { successor } else { node };
            left = left - system.weights[index];
        });
        visits[node] += 1;
        hub = if visits[node] >= visits[hub] { node } else { hub };
    }
    hub
}

/// All nodes, by the fewest steps that take them to `hub`.
fn farthest_first<F: Real>(system: &System<F>, hub: usize) -> Vec<u32> {
    let (mut order, mut near) = (vec![hub as u32], StateSet::with_capacity(system.nodes()));
    near.insert(hub);
    Predecessors::new(&system.region.shape).spread(&mut near, |node, _| {
        order.push(node as u32);
        true
    });
    order.reverse();
    order
}

impl<F: Real, Check: Fn(&[F]) -> Interval<F>> Balance<'_, F, Check> {
    /// Improves the bias by at most so many iterations, and says whether it is of no use to go on.
    fn iterate(&mut self, order: &[u32], mut iterations: usize, compensation: f64) -> Result<bool, Failure> {
        let (system, nodes, sum) = (self.system, order.len(), |x: &[F]| x.iter().fold(F::ZERO, |sum, &x| sum + x));
        let (ordered, mut row_of) = (|| order.iter().map(|&node| node as usize), vec![0; nodes]);
        ordered().zip(0..).for_each(|(node, row)| row_of[node] = row);
        let split = Split::new(system, nodes, |row| order[row] as usize, |node| Some(row_of[node]), compensation);
        let mut shift: Vec<F> = ordered().map(|node| system.inverses[node]).collect();
        split.precondition(&mut shift);
        let (scale, mut setbacks) = (F::ONE / sum(&shift), 0);
        while iterations > 0 && setbacks < 3 {
            let Balance { gains, average, ref bias, .. } = *self;
            let share = F::from(self.aim / f64::from(2 << (2 * setbacks)));
            let allowed = average.magnitude().least(self.best.abs().hi) * share;
            // An average that is tiny beside the bias is lost in its rounding.
            let lost = |(bias, &inverse): (&F, &F)| bias.magnitude() * F::from(ROUNDING) >= allowed * inverse;
            if bias.iter().zip(&system.inverses).any(lost) {
                return Ok(true);
            }
            let change = |node: usize| system.value(node, &(gains[node] - average), bias) - bias[node];
            let mut residual: Vec<F> = ordered().map(change).collect();
            split.precondition(&mut residual);
            let importance: Vec<F> = ordered().map(|node| F::ONE / (allowed * system.inverses[node])).collect();
            let (mut correction, mut step) = (vec![F::ZERO; nodes], vec![F::ZERO; nodes]);
            let mut operator = |y: &[F], image: &mut [F]| {
                let average = scale * sum(y);
                split.apply(y, image, &mut step)?;
                image.iter_mut().zip(&shift).for_each(|(image, &shift)| *image = *image + average * shift);
                Ok(())
            };
            krylov::improve(&mut operator, &mut correction, residual, &importance, &mut iterations)?;
            split.recover(&correction, &mut step);
            let next: Vec<F> = bias.iter().zip(&row_of).map(|(&bias, &row)| bias + step[row as usize]).collect();
            let (bounds, before) = ((self.check)(&next), self.best.width());
            if bounds.width() < before {
                (self.bias, self.average) = (next, average + scale * sum(&correction));
            }
            self.best = self.best.intersect(bounds);
            if self.best.meets(self.aim) {
                return Ok(true);
            }
            setbacks += i32::from(self.best.width() >= before * F::from(0.5));
        }
        Ok(false)
    }

    /// Finds the bias from the gains and the times until `hub`, unless that takes more than `limit` steps. Says
    /// whether it did.
    fn eliminate(&mut self, hub: usize, limit: usize) -> Result<bool, Failure> {
        let (system, nodes) = (self.system, self.system.nodes());
        let (mut rows, mut exits) = (system.region.rows(|index| system.weights[index]), vec![F::ZERO; nodes]);
        let departures = std::mem::take(&mut rows[hub]);
        exits[hub] = F::ONE;
        let Some(factors) = Factors::new(rows, exits, limit, system.effort)? else { return Ok(false) };
        let until_hub = |mut values: Vec<F>| {
            let own = std::mem::replace(&mut values[hub], F::ZERO);
            factors.solve(&mut values, system.effort)?;
            let trip = departures.iter().fold(own, |trip, &(next, weight)| trip + weight * values[next as usize]);
            Ok::<_, Failure>((values, trip))
        };
        let ((gained, gain), (lasted, time)) = (until_hub(self.gains.to_vec())?, until_hub(vec![F::ONE; nodes])?);
        let bias: Vec<F> = gained.iter().zip(&lasted).map(|(&gained, &lasted)| gained - gain / time * lasted).collect();
        self.best = self.best.intersect((self.check)(&bias));
        Ok(true)
    }
}
