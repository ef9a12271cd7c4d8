//! Probabilities and rewards within a limit on steps, time or cost.
//!
//! Limits on steps and time are all one [`Horizon`] problem, which is solved by [`steps`] among probabilities and by
//! [`uniformisation`] among rates.

mod costs;
mod nearby;
mod poisson;
mod slices;
mod squaring;
mod staircase;
mod steps;
mod uniformisation;

pub use costs::{CostBound, CostLimit, cost_bounded_until};
use surely_base::{Failure, Quantity, Rational};

use crate::arithmetic::ladder::solved_from_parts;
use crate::graph::complement;
use crate::{Kind, Matrix, Request, Solution, Solved, StateSet, Until, Vector};

/// The times at which a goal counts, both ends included: whole steps among probabilities, and time among rates.
#[derive(Clone, Debug)]
pub struct Window {
    /// The first time.
    pub from: Rational,
    /// The last time, if there is one.
    pub to: Option<Rational>,
}

/// The expected payoff of a run that is cut off at a fixed time.
#[derive(Clone, Copy)]
struct Horizon<'a> {
    matrix: &'a Matrix,
    /// The states in which a run ends early.
    stopping: &'a StateSet,
    /// What a run gains for the state in which it ends.
    values: &'a Vector,
    /// What it gains for each choice, or for each unit of time among rates.
    rewards: Option<&'a Vector>,
}

impl Horizon<'_> {
    fn solve(self, time: &Rational, request: &Request) -> Solved {
        if self.matrix.kind() == Kind::Continuous && !time.is_zero() {
            return uniformisation::solve(self, time, request);
        }
        let too_many = |_| Failure::Refused(format!("{time} is not a number of steps that can be counted"));
        steps::solve(self, u64::try_from(time.floor()).map_err(too_many)?, request)
    }
}

/// The probability that the next state is in `goal`.
pub fn next(matrix: &Matrix, goal: &StateSet, request: &Request) -> Solved {
    let stopping = &StateSet::with_capacity(matrix.states());
    Until::eventually(goal).at_nearer_end(request, |until, request| {
        steps::solve(Horizon { matrix, stopping, values: &until.payoffs(), rewards: None }, 1, request)
    })
}

/// The probability of `stay U goal` with the goal reached inside a window, or of its negation.
pub fn bounded_until(matrix: &Matrix, until: Until, window: &Window, request: &Request) -> Solved {
    let from = if matrix.kind() == Kind::Discrete { window.from.ceil().into() } else { window.from.clone() };
    if window.to.as_ref().is_some_and(|to| *to < from) {
        return Ok(Solution::of((0..matrix.states()).map(|_| until.missed())));
    }
    until.at_nearer_end(request, |until, request| {
        let inside = |request: &Request| match &window.to {
            None => crate::until(matrix, until, request),
            Some(to) => {
                let horizon = Horizon { matrix, stopping: &until.settled(), values: &until.payoffs(), rewards: None };
                horizon.solve(&(to - &from), request)
            }
        };
        if from.is_zero() {
            return inside(request);
        }
        let failed =
            until.stay.map_or_else(|| StateSet::with_capacity(matrix.states()), |stay| complement(stay.clone()));
        solved_from_parts(request, |parts| {
            let later = inside(parts)?;
            let solution = if matrix.kind() == Kind::Continuous || failed.is_disjoint(until.goal) {
                let values = &later.to_vector().masked(&complement(failed.clone()), until.missed());
                Horizon { matrix, stopping: &failed, values, rewards: None }.solve(&from, request)?
            } else {
                // A goal outside `stay` counts at the very step at which the window opens, and fails a run before it.
                let (stopping, values) = (&StateSet::with_capacity(matrix.states()), &later.to_vector());
                let last = steps::solve(Horizon { matrix, stopping, values, rewards: None }, 1, parts)?;
                let values = &last.to_vector().masked(&complement(failed.clone()), until.missed());
                Horizon { matrix, stopping: &failed, values, rewards: None }.solve(&(&from - Rational::ONE), request)?
            };
            Ok(solution.after(&later))
        })
    })
}

/// The expected sum of the rewards of the choices up to a time.
pub fn cumulative_reward(matrix: &Matrix, rewards: &Vector, horizon: &Rational, request: &Request) -> Solved {
    let (stopping, values) = (&StateSet::with_capacity(matrix.states()), &Vector::constant(Quantity::ZERO));
    Horizon { matrix, stopping, values, rewards: Some(rewards) }.solve(horizon, request)
}

/// The expected value of the state at a time.
pub fn instant_reward(matrix: &Matrix, values: &Vector, time: &Rational, request: &Request) -> Solved {
    Horizon { matrix, stopping: &StateSet::with_capacity(matrix.states()), values, rewards: None }.solve(time, request)
}
