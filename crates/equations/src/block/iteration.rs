//! Proposing the optimal values of a block in floats.
//!
//! Gauss-Seidel sweeps come first, and are often enough. When they are slow, the policy that they favour is evaluated,
//! and sweeps improve on it again. A policy is evaluated by elimination and by BiCGSTAB in turns of growing length,
//! as each is quick where the other is hopeless.

use surely_base::Failure;

use super::incomplete::{FULLY, Split};
use super::system::{Plan, System};
use crate::effort::{ROUNDING, Real, double};
use crate::graph::Predecessors;

/// From this many nodes on, evaluating a policy is dear.
const LARGE: usize = 4096;
/// The policies that may be evaluated roughly, since later ones will replace them.
const ROUGH_ROUNDS: usize = 100;
/// Elimination is not given more steps than this, since each may fill in an entry.
const MOST_STEPS: usize = 1 << 32;

/// How much one more sweep may change a value.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance<'a, F> {
    pub(crate) relative: F,
    /// What it is relative to, if not to the value itself.
    pub(crate) sizes: Option<&'a [F]>,
    pub(crate) floor: F,
}

impl<F: Real> Tolerance<'_, F> {
    pub(crate) fn relative(relative: f64) -> Self {
        Tolerance { relative: F::from(relative), sizes: None, floor: F::from(F::UNDERFLOW * 1e10) }
    }

    #[inline(always)]
    pub(crate) fn at(&self, node: usize, value: F) -> F {
        self.relative * self.sizes.map_or(value, |sizes| sizes[node]).magnitude() + self.floor
    }
}

/// The search for the optimum of one system, which remembers its work from one right side to the next.
pub(crate) struct Search<'a, F> {
    system: &'a System<'a, F>,
    looping: bool,
    predecessors: Option<Predecessors<'a>>,
    plan: Option<Plan<F>>,
    /// Whether the preconditioner makes up for what it drops.
    compensating: bool,
    /// Whether a part has proved too dense for elimination, and whether one has proved too stiff for iteration.
    dense: bool,
    stiff: bool,
}

impl<'a, F: Real> Search<'a, F> {
    pub(crate) fn new(system: &'a System<F>, looping: bool) -> Search<'a, F> {
        Search { system, looping, predecessors: None, plan: None, compensating: false, dense: false, stiff: false }
    }

    /// Improves `x` and `policy` until a sweep leaves them within the tolerance, or nothing more can be done.
    pub(crate) fn optimise(
        &mut self,
        gains: &[F],
        x: &mut [F],
        policy: &mut [u32],
        tolerance: &Tolerance<F>,
    ) -> Result<(), Failure> {
        let shape = &self.system.region.shape;
        let (mut evaluated, mut idle_rounds) = (false, 0);
        let mut sweeps_first = !(shape.is_chain() && (self.plan.is_some() || shape.states() <= 16));
        // How many sweeps improve on a policy, and how many more are worth waiting for if they look like being enough.
        let (improving, patience) = if shape.states() < LARGE || shape.is_chain() { (4, 16.0) } else { (12, 60.0) };
        for round in 0..100 + 2 * shape.states() {
            if shape.states() >= LARGE {
                self.system.effort.budget.report("solving", round as u64, "policies");
            }
            let mut previous = f64::INFINITY;
            for sweeps in (1..).take_while(|_| sweeps_first) {
                let (excess, switched) = self.sweep(gains, x, policy, tolerance)?;
                if evaluated && sweeps == 1 {
                    idle_rounds += usize::from(excess < 64.0);
                }
                if excess <= 1.0 || (evaluated && !switched) || idle_rounds > 4 {
                    return Ok(());
                }
                evaluated &= !switched;
                let promising = excess.ln() < patience * (previous / excess).ln();
                if sweeps >= improving && !promising {
                    break;
                }
                previous = excess;
            }
            if self.looping {
                let predecessors = self.predecessors.get_or_insert_with(|| Predecessors::new(shape));
                if self.plan.is_none() && shape.states() >= LARGE {
                    self.system.head_out(predecessors, policy);
                }
                self.system.region.make_leave(predecessors, policy);
            }
            let new = self.plan.as_ref().is_none_or(|plan| plan.policy != policy);
            let rough = self.evaluate(gains, x, policy, tolerance, new && !shape.is_chain() && round < ROUGH_ROUNDS)?;
            if shape.is_chain() || !x.iter().all(|value| value.is_bounded()) {
                break;
            }
            (evaluated, sweeps_first) = (!rough, true);
        }
        Ok(())
    }

    /// Whether the system is a chain that was solved by elimination, so that a smaller tolerance would change nothing.
    pub(crate) fn is_direct(&self) -> bool {
        self.system.region.shape.is_chain() && self.plan.as_ref().is_some_and(Plan::is_eliminated)
    }

    /// One sweep. Returns the greatest change as a multiple of the tolerance, and whether the policy changed.
    fn sweep(
        &self,
        gains: &[F],
        x: &mut [F],
        policy: &mut [u32],
        tolerance: &Tolerance<F>,
    ) -> Result<(f64, bool), Failure> {
        let (system, shape) = (self.system, &self.system.region.shape);
        let (mut excess, mut switched) = (F::ZERO, false);
        for node in 0..x.len() {
            let current = policy[node] as usize;
            let mut value = system.value(current, &gains[current], x);
            let allowed = tolerance.at(node, value);
            let mut to_beat = value + allowed * F::from(0.5) + value.magnitude() * F::from(4.0 * ROUNDING);
            for choice in shape.choices_of(node).filter(|&choice| choice != current) {
                let other = system.value(choice, &gains[choice], x);
                if other > to_beat {
                    (value, to_beat, policy[node], switched) = (other, other, choice as u32, true);
                }
            }
            let change = (value - std::mem::replace(&mut x[node], value)).magnitude();
            if change > excess * allowed {
                excess = change / allowed;
            }
        }
        system.effort.spend(shape.entries() + x.len())?;
        Ok((double(excess), switched))
    }

    /// Sets `x` to the values of a policy, as far as that can be done. If `rough`, iteration may end early; the result
    /// says whether it did.
    pub(crate) fn evaluate(
        &mut self,
        gains: &[F],
        x: &mut [F],
        policy: &[u32],
        tolerance: &Tolerance<F>,
        rough: bool,
    ) -> Result<bool, Failure> {
        let (system, mut iterated, mut broken) = (self.system, false, false);
        let plan = self.plan.take().filter(|plan| plan.policy == policy);
        let mut plan = plan.unwrap_or_else(|| Plan::new(system.region, policy));
        plan.evaluate(system, gains, x, |part, x| {
            let (nodes, entries) = (part.nodes.len(), part.entries(system));
            let sparse = entries <= 3 * nodes && !self.dense;
            let mut eliminating = part.factors.is_some() || self.stiff || nodes < 1000 || sparse;
            let (mut iterations, mut steps) = (if self.compensating { 300 } else { 60 }, 16 * entries + 500_000);
            while !broken {
                let limit = if self.stiff { MOST_STEPS } else { steps };
                if eliminating && steps <= MOST_STEPS && part.eliminate(system, gains, x, limit)? {
                    self.stiff |= iterations > 300;
                    broken = !x[part.nodes[0] as usize].is_bounded();
                    return Ok(());
                }
                (self.dense, self.stiff, iterated) = (self.dense || eliminating, false, true);
                let choice = |node: usize| policy[node] as usize;
                let row = |row: usize| choice(part.nodes[row] as usize);
                let compensation = if self.compensating { FULLY } else { 0.0 };
                let split = Split::new(system, nodes, row, |node| part.place(node), compensation);
                let value = |node: usize, x: &[F]| system.value(choice(node), &gains[choice(node)], x);
                if split.iterate(part.nodes, value, x, tolerance, rough, iterations)? || steps > MOST_STEPS {
                    return Ok(());
                }
                steps = steps.max(iterations * entries).saturating_add(steps);
                (eliminating, iterations, self.compensating) =
                    (true, (5 * iterations).min(1 << 17), !self.compensating);
            }
            Ok(())
        })?;
        self.plan = Some(plan);
        Ok(rough && iterated)
    }
}
