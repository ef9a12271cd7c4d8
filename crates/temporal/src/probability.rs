//! The `P` operator. One temporal operator over state formulas goes straight to a solver; anything else is LTL.

use std::sync::Arc;

use surely_base::{Accuracy, Failure, Interval, Objective, Quantity, Rational};
use surely_equations::{
    self as equations, CostBound, CostLimit, Kind, Matrix, Quotient, StateSet, Until, Vector, Window, graph,
};
use surely_ir::property::{Bound, Formula, Limit, Path};

use crate::checker::{Checked, Checker, Trouble, Wanted, refuse};
use crate::layout::lay_out;
use crate::limits::{Times, times};
use crate::ltl::{Evidence, Fairness, Tableau, jointly, winning};
use crate::numbers::{Numbers, complement};

/// `stay U goal` over state formulas, or its negation.
#[derive(Clone, Copy)]
pub(crate) struct SimpleUntil<'a> {
    pub stay: Option<&'a Formula>,
    pub goal: &'a Formula,
    pub bounds: &'a [Bound],
    pub negated: bool,
}

/// A path formula without the negations around it, and whether there is an odd number of them.
pub(crate) fn unnegated(mut path: &Path) -> (&Path, bool) {
    let mut negated = false;
    while let Path::Not(inner) = path {
        (path, negated) = (inner, !negated);
    }
    (path, negated)
}

pub(crate) fn as_state(path: &Path) -> Option<&Formula> {
    if let Path::State(formula) = path { Some(formula) } else { None }
}

impl<'a> SimpleUntil<'a> {
    pub(crate) fn of(path: &'a Path) -> Option<SimpleUntil<'a>> {
        let (Path::Until { stay, goal, bounds }, negated) = unnegated(path) else { return None };
        let stay = match stay {
            Some(stay) => Some(as_state(stay)?),
            None => None,
        };
        Some(SimpleUntil { stay, goal: as_state(goal)?, bounds, negated })
    }

    /// The goal, if the path formula is just `F goal`.
    pub(crate) fn goal_of(path: &'a Path) -> Option<&'a Formula> {
        let is_true = |stay: &Formula| matches!(&*stay.kind, surely_ir::property::FormulaKind::Holds(e) if e.as_bool() == Some(true));
        let until = SimpleUntil::of(path)?;
        (!until.negated && until.bounds.is_empty() && until.stay.is_none_or(is_true)).then_some(until.goal)
    }
}

impl Checker<'_> {
    pub(crate) fn probability(&mut self, path: &Path, wanted: Wanted) -> Checked<Numbers> {
        if let Some(until) = SimpleUntil::of(path) {
            return self.until(until, path, wanted);
        }
        let (inner, negated) = unnegated(path);
        let signed = |set: Arc<StateSet>| if negated { Arc::new(complement(&set)) } else { set };
        match inner {
            Path::State(formula) => {
                Ok(Numbers::Table(Vector::indicator(&signed(self.truths(formula, wanted.demand)?))))
            }
            Path::Next(next) if let Some(goal) = as_state(next) => {
                let goal = signed(self.everywhere(goal)?);
                Ok(Numbers::Solved(equations::next(self.matrix, &goal, &self.request(wanted))?))
            }
            _ => self.linear(path, wanted),
        }
    }

    /// The sets of an `until`.
    pub(crate) fn sets(&mut self, until: SimpleUntil) -> Checked<(Option<Arc<StateSet>>, Arc<StateSet>)> {
        Ok((until.stay.map(|stay| self.everywhere(stay)).transpose()?, self.everywhere(until.goal)?))
    }

    fn until(&mut self, simple: SimpleUntil, path: &Path, wanted: Wanted) -> Checked<Numbers> {
        let (stay, goal) = self.sets(simple)?;
        let until = Until { stay: stay.as_deref(), goal: &goal, negated: simple.negated };
        let Some(reason) = self.cut.clone() else { return self.solve_until(until, simple.bounds, path, wanted) };
        let mut hoped = self.system.space().frontier.clone();
        stay.iter().for_each(|stay| hoped.intersect_with(stay));
        hoped.union_with(&goal);
        // Half of the width that is allowed is left for the frontier. It is no use to decide a threshold for each end.
        let asked = self.accuracy;
        let precision = asked.precision.min(if wanted.threshold.is_some() { 1e-10 } else { 1.0 }) / 4.0;
        let wanted = Wanted { threshold: None, ..wanted };
        self.accuracy = Accuracy { exact: false, precision };
        let ends = [&*goal, &hoped].map(|goal| self.solve_until(Until { goal, ..until }, simple.bounds, path, wanted));
        self.accuracy = asked;
        self.shortfall = Some(reason);
        let [first, second] = ends;
        let (first, second) = (first?, second?);
        let between = |state| match (first.get(state), second.get(state)) {
            (first @ Quantity::Exact(_), second) if first == second => Ok(first),
            (first, second) => Ok(Quantity::within(
                first.enclosure().zip(second.enclosure()).map_or(Interval::UNIT, |(a, b)| a.hull(b)),
            )),
        };
        Ok(Numbers::Listed(wanted.demand.clone(), self.each(wanted.demand, between)?))
    }

    fn solve_until(&mut self, until: Until, bounds: &[Bound], path: &Path, wanted: Wanted) -> Checked<Numbers> {
        let failed = if until.negated { Quantity::ONE } else { Quantity::ZERO };
        // Fairness constrains only what goes on for ever, so only a scheduler that keeps away from the goal.
        let must_be_fair = self.fair && (wanted.objective == Objective::Min) != until.negated;
        let timeless = Wanted { scheduler: false, ..wanted };
        let (window, after_start) = match times(bounds, self.matrix.kind()) {
            None if must_be_fair => return refuse("reward bounds are not answered under fairness"),
            None => return self.cost_bounded(until, bounds, timeless),
            Some(Times::Never) => return Ok(Numbers::constant(failed)),
            Some(Times::Within { window, after_start }) => (window, after_start),
        };
        let solution = match &window {
            Window { from, to: None } if must_be_fair => {
                return if *from == Rational::ZERO {
                    self.fair_until(until, timeless)
                } else {
                    self.linear(path, wanted)
                };
            }
            Window { from, to: None } if *from == Rational::ZERO => {
                equations::until(self.matrix, until, &self.request(wanted))?
            }
            _ => equations::bounded_until(self.timed_matrix(), until, &window, &self.request(timeless))?,
        };
        let Some(stay) = until.stay.filter(|_| after_start) else { return Ok(Numbers::Solved(solution)) };
        self.shortfall = self.shortfall.take().or(solution.shortfall.clone());
        let value = |state| Ok(if stay.contains(state) { solution.get(state) } else { failed.clone() });
        Ok(Numbers::Listed(wanted.demand.clone(), self.each(wanted.demand, value)?))
    }

    /// A run that neglects no choice misses the goal only by getting to where it cannot be reached (Baier and
    /// Kwiatkowska, 1998).
    fn fair_until(&mut self, until: Until, wanted: Wanted) -> Checked<Numbers> {
        let hopeless = complement(&graph::positive(self.matrix, until.stay, until.goal, Objective::Max));
        let escape = Until { stay: Some(&complement(until.goal)), goal: &hopeless, negated: !until.negated };
        Ok(Numbers::Solved(equations::until(self.matrix, escape, &self.request(wanted))?))
    }

    fn cost_bounded(&mut self, until: Until, bounds: &[Bound], wanted: Wanted) -> Checked<Numbers> {
        let costs = bounds.iter().map(|bound| self.costs(bound.meter)).collect::<Checked<Vec<_>>>()?;
        let limit = |limit: &Option<Limit>| {
            limit.as_ref().map(|limit| CostLimit { value: limit.value.clone(), strict: limit.strict })
        };
        let bound =
            |(bound, costs): (&Bound, _)| CostBound { costs, lower: limit(&bound.lower), upper: limit(&bound.upper) };
        let bounds: Vec<_> = bounds.iter().zip(&costs).map(bound).collect();
        Ok(Numbers::Solved(equations::cost_bounded_until(self.matrix, until, &bounds, &self.request(wanted))?))
    }

    /// The least probability of a formula is one minus the greatest of its negation.
    fn linear(&mut self, path: &Path, wanted: Wanted) -> Checked<Numbers> {
        let negated = wanted.objective == Objective::Min && !self.matrix.is_chain();
        let mut tableau = Tableau::new(self, path, negated)?;
        let fairness = self.fair.then(|| Fairness::of(self.matrix));
        let won = winning(
            self.matrix,
            &mut tableau,
            wanted.demand,
            fairness.as_ref().map_or(Evidence::Any, Evidence::Fair),
            &self.budget,
        )?;
        let request = self.request(Wanted { scheduler: false, ..wanted });
        let until = Until { stay: None, goal: &won.states, negated };
        let solution = equations::until(&won.product.matrix, until, &request.at(&won.product.roots))?;
        Ok(Numbers::Mapped(solution, wanted.demand.clone(), won.product.roots))
    }

    pub(crate) fn conditional(&mut self, path: &Path, given: &Path, wanted: Wanted) -> Checked<Numbers> {
        let wanted = Wanted { threshold: None, scheduler: false, ..wanted };
        let goals = SimpleUntil::goal_of(path).zip(SimpleUntil::goal_of(given));
        match goals {
            _ if self.fair => refuse("conditional probabilities are not answered under fairness"),
            Some((goal, given)) if !self.matrix.is_chain() || wanted.demand.len() == 1 => {
                let (goal, given, matrix) = (self.everywhere(goal)?, self.everywhere(given)?, self.matrix);
                self.quotients(wanted, |start, request| {
                    equations::conditional_reachability(matrix, &goal, &given, start, request)
                })
            }
            _ if self.matrix.is_chain() => self.ratio(path, given, wanted),
            _ => {
                let mut tableaux = [Tableau::new(self, path, false)?, Tableau::new(self, given, false)?];
                if !tableaux.iter().all(Tableau::is_co_safe) {
                    return refuse("under nondeterminism both sides of `||` must be co-safe: made of `X`, `F` and `U`");
                }
                let (product, [goal, given]) = jointly(self.matrix, &mut tableaux, wanted.demand, &self.budget)?;
                self.quotients(wanted, |start, request| {
                    let root = [product.roots[wanted.demand.position(start)]];
                    equations::conditional_reachability(
                        &product.matrix,
                        &goal,
                        &given,
                        root[0] as usize,
                        &request.at(&root),
                    )
                })
            }
        }
    }

    /// Solves a conditional question from each state that is wanted.
    pub(crate) fn quotients(
        &mut self,
        wanted: Wanted,
        solve: impl Fn(usize, &equations::Request) -> Result<Quotient, Failure>,
    ) -> Checked<Numbers> {
        let request = self.request(wanted);
        let quotients = self.each(wanted.demand, |start| {
            if wanted.demand.position(start) > 0 {
                self.budget.check()?;
            }
            Ok(solve(start, &request.at(&[start as u32]))?)
        })?;
        if quotients.iter().any(|quotient| quotient.may_be_undefined && quotient.value != Quantity::Undefined) {
            self.notes.push("schedulers under which the condition has probability 0 do not count".to_owned());
        }
        self.shortfall =
            self.shortfall.take().or_else(|| quotients.iter().find_map(|quotient| quotient.shortfall.clone()));
        Ok(Numbers::Listed(wanted.demand.clone(), quotients.into_iter().map(|quotient| quotient.value).collect()))
    }

    /// A conditional probability in a chain, by its definition.
    fn ratio(&mut self, path: &Path, given: &Path, wanted: Wanted) -> Checked<Numbers> {
        let (joint, whole) =
            (self.probability(&path.clone().and(given.clone()), wanted)?, self.probability(given, wanted)?);
        let shortfall = [&joint, &whole].iter().find_map(|numbers| numbers.solution()?.shortfall.clone());
        self.shortfall = self.shortfall.take().or(shortfall);
        let zero = Rational::ZERO;
        let sign = whole.comparer(&zero);
        let ratio = |state| match sign(state) {
            None => Err(Trouble::Undecided("the condition may have probability 0".to_owned())),
            Some(_) => Ok((&joint.get(state) / &whole.get(state)).confined(Interval::UNIT)),
        };
        Ok(Numbers::Listed(wanted.demand.clone(), self.each(wanted.demand, ratio)?))
    }

    /// The matrix, ready for a question about a given time.
    pub(crate) fn timed_matrix(&self) -> &Matrix {
        if !self.is_discrete() {
            lay_out(self.system.space());
        }
        self.matrix
    }

    pub(crate) fn is_discrete(&self) -> bool {
        self.matrix.kind() == Kind::Discrete
    }
}
