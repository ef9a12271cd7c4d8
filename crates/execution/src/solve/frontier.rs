//! What the runs from the unexplored states may yield, and the bounds on a mean or a cost that follow.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_base::{Budget, Failure, Float, Interval, Objective, Quantity, Span, Wide};
use surely_equations::graph::end_components;
use surely_equations::{Request, Until, Vector};
use surely_ir::program::{Flow, Step};
use surely_ir::{Expr, UnaryOp, Value};
use surely_machine::{Generator, WeightId};

use super::explored::{Explored, Solved};
use super::majorant::Majorants;
use super::race::{Finding, Verdict};
use crate::step::{Place, Runner, Sink};

/// How many states are looked at on the way from an open state to the heads of loops.
const LOOKAHEAD: u32 = 200;

/// For each `while`, an upper bound on the size of what is asked.
pub(super) type LoopBounds = FxHashMap<Span, Expr>;

/// What is summed over the runs.
#[derive(Clone, Copy)]
pub(super) struct Yield<'a> {
    /// Paid in the final state.
    pub(super) f: &'a Expr,
    pub(super) ticks: bool,
    pub(super) loops: Option<&'a LoopBounds>,
}

#[derive(Default)]
struct Choices(Vec<Vec<(Vec<u64>, WeightId)>>, bool);

impl Sink for Choices {
    fn push(&mut self, successor: &[u64], weight: WeightId) {
        if !std::mem::replace(&mut self.1, true) {
            self.0.push(Vec::new());
        }
        self.0.last_mut().into_iter().for_each(|choice| choice.push((successor.to_vec(), weight)));
    }

    fn end_choice(&mut self) {
        self.1 = false;
    }
}

/// The number that a float stands for.
fn exactly(number: Wide) -> Quantity {
    Quantity::within(Interval::<Wide>::point(number))
}

fn ceiling(number: &Quantity) -> Wide {
    number.enclosure().map_or(Wide::INFINITY, |bounds| bounds.hi)
}

/// A value that lies between two others.
pub(super) fn between(low: Solved, high: Solved) -> Solved {
    let value = match (low.value.enclosure(), high.value.enclosure()) {
        _ if low.value == high.value || low.value == Quantity::Infinity => low.value,
        (Some(low), Some(high)) => Quantity::within(Interval { lo: low.lo, hi: high.hi }),
        _ => Quantity::Within(Interval::everything()),
    };
    Solved { value, shortfall: low.shortfall.or(high.shortfall), scheduler: None }
}

impl Explored {
    /// For each open state, bounds on what its runs yield; 0 for the other states.
    pub(super) fn prospects(&self, what: Yield, budget: &Budget) -> impl Fn(usize) -> Interval<Wide> {
        let analysis = &self.plan().analysis;
        let mut range = analysis.ranges.at_end(what.f).hull(Interval::ZERO).widened();
        if what.ticks && analysis.has(|step| matches!(step, Step::Tick(..))) {
            range = range + if analysis.ranges.refunds { Interval::everything() } else { Interval::NON_NEGATIVE };
        }
        let mut sizes = FxHashMap::default();
        if !range.width().is_bounded() && !self.open.is_clear() {
            let majorants = Majorants::new(analysis, what.f, what.ticks, self.stepper.tail(), budget);
            let mut runner = Runner::new(&self.stepper, budget, false);
            for state in self.open.ones() {
                let (words, value) = (self.space.states.get(state), self.value_in(state));
                let size = match self.stepper.place(words) {
                    _ if budget.check().is_err() => None,
                    Place::Node(node) => (majorants.get(node, |variable| value(variable).to_quantity()))
                        .or_else(|| self.look_ahead(words, what, &mut runner, &mut { LOOKAHEAD })),
                    _ => None,
                };
                let Some(size) = size else { break };
                sizes.insert(state, ceiling(&size));
            }
        }
        move |state| sizes.get(&state).map_or(range, |&size| range.intersect(Interval { lo: -size, hi: size }))
    }

    /// The bound of a state, from those of the heads of the loops that it comes to next.
    fn look_ahead(&self, state: &[u64], what: Yield, runner: &mut Runner, fuel: &mut u32) -> Option<Quantity> {
        let (stepper, loops) = (&self.stepper, what.loops?);
        let size = |expr: &Expr| {
            let value = expr.evaluate_with(|variable| self.space.layout.get(state, variable)).ok()?;
            Some(UnaryOp::Abs.apply(&value).ok()?.to_quantity())
        };
        match stepper.place(state) {
            Place::Node(Flow::HALT) => return size(what.f),
            Place::Violated | Place::Diverged => return Some(Quantity::ZERO),
            Place::Node(node) => {
                let (analysis, head) = (&self.plan().analysis, self.plan().analysis.flow.node(node));
                if matches!(head.step, Step::LoopHead(_))
                    && head.owner.is_none()
                    && analysis.rounds_left(node).is_none()
                {
                    return size(loops.get(&head.span)?);
                }
            }
            _ => return None,
        }
        *fuel = fuel.checked_sub(1)?;
        let mut choices = Choices::default();
        runner.successors(state, &mut choices).ok()?;
        choices.0.iter().try_fold(Quantity::ZERO, |most, choice| {
            let sum = choice.iter().try_fold(Quantity::ZERO, |sum, (successor, weight)| {
                let (probability, tag) = stepper.weights().get(*weight);
                let cost = UnaryOp::Abs.apply(&stepper.label(tag).ticks).ok()?.to_quantity();
                Some(&sum + &(&probability * &(&cost + &self.look_ahead(successor, what, runner, fuel)?)))
            })?;
            Some(most.max(&sum))
        })
    }

    /// The bounds that `solve` gives when the open states are worth the least and the most that they can be.
    fn bracket(
        &self,
        values: &Vector,
        prospects: impl Fn(usize) -> Interval<Wide>,
        mut solve: impl FnMut(&Vector, Objective) -> Result<Solved, Failure>,
    ) -> Result<Solved, Failure> {
        let mut side = |end: Objective, infinity: Quantity| {
            let bound = |state| exactly(if end == Objective::Min { prospects(state).lo } else { prospects(state).hi });
            let values = self.with_open(values, bound);
            if self.open.ones().any(|state| *values.get(state) == infinity) {
                Ok(infinity.into())
            } else {
                solve(&values, end)
            }
        };
        Ok(between(side(Objective::Min, Quantity::NegativeInfinity)?, side(Objective::Max, Quantity::Infinity)?))
    }

    /// wp(f), or its optimum.
    pub(super) fn mean(&self, f: &Expr, loops: Option<&LoopBounds>, request: &Request) -> Result<Solved, Failure> {
        let values = self.final_values(f)?;
        if self.open.is_clear() {
            return self.paid(&values, request);
        }
        self.bracket(&values, self.prospects(Yield { f, ticks: false, loops }, request.budget), |values, _| {
            self.paid(values, request)
        })
    }

    /// At least the expected size of what the runs through the open states yield, under any scheduler.
    pub(super) fn at_stake(&self, what: Yield, request: &Request) -> Result<Quantity, Failure> {
        let (prospects, zero) = (self.prospects(what, request.budget), Vector::constant(Quantity::ZERO));
        let request = Request { objective: Objective::Max, ..*request };
        let size = |state| Interval { lo: Wide::ZERO, hi: prospects(state).abs().hi };
        Ok(self.bracket(&zero, size, |values, _| self.paid(values, &request))?.value)
    }

    /// Whether a run can repeat for ever a step whose outcomes have costs of both signs, which its mean would cancel.
    fn may_waver(&self) -> bool {
        let matrix = &self.space.matrix;
        let sign = |entry| self.stepper.label(self.space.tag(entry)).ticks.cmp(&Value::Int(0));
        let is_mixed = |choice| {
            [Ordering::Less, Ordering::Greater]
                .iter()
                .all(|&order| matrix.entries_of(choice).any(|it| sign(it) == order))
        };
        end_components(matrix, None, |_| true).iter().any(|members| {
            let inside: FxHashSet<u32> = members.iter().copied().collect();
            let choices = members.iter().flat_map(|&state| matrix.choices_of(state as usize));
            choices.filter(|&choice| matrix.successors(choice).iter().all(|to| inside.contains(to))).any(is_mixed)
        })
    }

    /// The costs, summed over the runs that violate nothing. With a scheduler, no run may violate.
    pub(super) fn costs(&self, loops: Option<&LoopBounds>, request: &Request) -> Result<Solved, Failure> {
        let spared = |bad: &surely_equations::StateSet| {
            (!bad.is_clear())
                .then(|| surely_equations::until(&self.space.matrix, Until::eventually(bad).negated(), request))
                .transpose()
        };
        if self.plan().analysis.ranges.refunds && self.may_waver() {
            let reason = "a run can gain and lose costs for ever, so their total may not exist";
            return Err(Failure::Refused(reason.into()));
        }
        if self.open.is_clear() {
            return self.total(None, spared(&self.violated)?.as_ref(), request);
        }
        let analysis = &self.plan().analysis;
        if analysis.observes() && analysis.ranges.refunds {
            return Ok(Quantity::Within(Interval::everything()).into());
        }
        let zero = Expr::literal(0);
        let prospects = self.prospects(Yield { f: &zero, ticks: true, loops }, request.budget);
        self.bracket(&Vector::constant(Quantity::ZERO), prospects, |bonus, end| {
            let doubted = end == Objective::Min && analysis.observes();
            let share = spared(&if doubted { &self.violated | &self.open } else { self.violated.clone() })?;
            self.total(Some(bonus), share.as_ref(), request)
        })
    }

    /// At least the probability of coming to an open state.
    pub(super) fn unexplored(&self, request: &Request) -> Result<Wide, Failure> {
        let accuracy = surely_base::Accuracy { exact: false, precision: 0.01 };
        Ok(ceiling(&self.reach(&self.open, &Request { objective: Objective::Max, accuracy, ..*request })?.value))
    }

    /// Judges a number. Bounds that are nowhere above `negligible` are good enough too.
    pub(super) fn grade(
        &self,
        solved: Solved,
        precision: f64,
        negligible: f64,
        request: &Request,
    ) -> Result<Verdict<Quantity>, Failure> {
        let slack = match solved.value {
            Quantity::Within(bounds) if bounds.meets(precision) || bounds.abs().hi <= Wide::from(negligible) => 1.0,
            Quantity::Within(bounds) if bounds.width().is_bounded() => {
                let relative = (Interval::<Wide>::point(bounds.width()) / Interval::point(bounds.abs().hi)).hi.to_f64();
                (relative / precision).max(2.0)
            }
            Quantity::Within(_) => f64::INFINITY,
            _ => 0.0,
        };
        let unlikely = Wide::from(if slack.is_finite() { 1e-30 } else { 1e-3 });
        let stuck = slack > 1.0 && !self.complete && self.unexplored(request)? < unlikely;
        let truncated =
            || (request.accuracy.exact && !self.complete).then(|| "the state space may be infinite".to_owned());
        Ok(Verdict::Found(Finding {
            value: solved.value,
            slack,
            stuck,
            shortfall: solved.shortfall.or_else(truncated),
        }))
    }
}
