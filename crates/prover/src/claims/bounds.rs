//! Bounds on wp, wlp, cwp and ert.
//!
//! `cwp(f) <= g` says that `wp(f) + g * v <= g`, where `v` is the probability of a violation and `g` keeps its initial
//! value. That is a plain bound on a program whose violating runs are worth `g`, for each scheduler separately.

use std::time::Duration;

use surely_base::{Diagnostic, Failure, Objective, Rational, Span};
use surely_calculus::terms::{Range, Substitution, Term};
use surely_calculus::{Equation, Hazard, Origin, Rules, System};
use surely_ir::program::{Calculus, Direction, Flow, StatementKind, walk};
use surely_ir::query::QueryKind;
use surely_ir::{Expr, VarId};

use super::query;
use crate::goal::{Decision, Goal, Solution};
use crate::schedule::{BRIEF, Step, THOROUGH};
use crate::search::Inputs;
use crate::session::{Attempt, Session};
use crate::termination::Effort;
use crate::{Remark, Verdict};

/// How many inputs are drawn for the model checker when the calculus has no rule for a program.
const DRAWS: usize = 24;

/// A claim about a pre-expectation.
#[derive(Clone)]
pub(super) struct Bound {
    pub(super) calculus: Calculus,
    pub(super) post: Term,
    /// The post-expectation as the model checker is to read it.
    pub(super) written: Option<Expr>,
    /// The ways in which it can be undefined.
    pub(super) hazards: Vec<Hazard>,
    pub(super) side: Direction,
    pub(super) strict: bool,
    pub(super) bound: Term,
    /// The inputs that the claim speaks of.
    pub(super) pre: Term,
}

impl Bound {
    /// The claim that a pre-expectation is 0 wherever `pre` holds.
    pub(super) fn vanishing(calculus: Calculus, (post, written): (Term, Option<Expr>), pre: Term) -> Bound {
        Bound {
            calculus,
            post,
            written,
            hazards: Vec::new(),
            side: Direction::AtMost,
            strict: false,
            bound: Term::ZERO,
            pre,
        }
    }

    fn scheduler(&self) -> Objective {
        if self.side == Direction::AtMost { Objective::Max } else { Objective::Min }
    }
}

impl Session<'_> {
    /// Decides a bound. One that says nothing of any input gets a warning at `place`.
    pub(super) fn bound(&mut self, mut claim: Bound, place: Option<Span>) -> Attempt<Verdict> {
        if claim.calculus == Calculus::Cwp && !self.observes() {
            claim.calculus = Calculus::Wp;
        }
        let mut goal = self.outline(&claim);
        let is_idle = self.terms.at(&[].into()).holds(goal.domain) != Some(true) && self.never(goal.domain)?;
        if let Some(place) = place.filter(|_| is_idle && self.terms.as_value(claim.bound).is_none()) {
            self.warnings.push(Diagnostic::warning(place, "no input is bounded more tightly than every program is"));
        }
        let infinite = if goal.is_upper() { self.terms.split_infinity(claim.bound).0 } else { Term::FALSE };
        let spoken_of = self.terms.select(infinite, Term::FALSE, claim.pre);
        let defined = if is_idle { spoken_of } else { goal.domain };
        let decision = match self.calculate(&claim, &mut goal, defined) {
            Ok(Ok(decision)) => decision,
            Ok(Err(verdict)) => return Ok(verdict),
            Err(Failure::Refused(reason)) => return self.delegate(&claim, reason, "the value"),
            Err(failure) => return Err(failure),
        };
        if matches!(decision, Decision::Proved) && claim.calculus == Calculus::Cwp {
            return self.feasible(spoken_of);
        }
        // Where cwp is undefined, the two sides of its goal are equal, which is no counterexample to a strict bound.
        if let Decision::Refuted(witness) = &decision
            && claim.calculus == Calculus::Cwp
            && claim.strict
            && !witness.checked
        {
            let input = self.terms.exactly(&witness.state);
            if self.feasible(input)? != Verdict::Proved {
                let place = self.describe(&witness.state);
                return Ok(Verdict::Unknown(format!(
                    "the bound fails {place}, unless no run passes the observations there"
                )));
            }
        }
        self.conclude(&goal, decision, "the value")
    }

    /// Leaves a claim to the model checker, since the calculus refused it for the reason given.
    pub(super) fn delegate(&mut self, claim: &Bound, reason: String, what: &str) -> Attempt<Verdict> {
        let mut goal = self.outline(claim);
        // No fault has been ruled out, so the program has to run even for a trivial bound, and a cost may be negative.
        if self.never(goal.domain)? || (claim.calculus == Calculus::Ert && self.may_refund()) {
            (goal.domain, goal.range) = (claim.pre, Range::default());
        }
        match self.by_checker(&mut goal)? {
            Decision::Open => Ok(Verdict::Unknown(reason)),
            decision => self.conclude(&goal, decision, what),
        }
    }

    fn may_refund(&mut self) -> bool {
        let bodies = self.program.procedures.iter().map(|procedure| &procedure.body).chain([&self.program.body]);
        bodies.flat_map(|body| walk(body)).any(|statement| {
            let StatementKind::Tick(cost) = &statement.kind else { return false };
            !self.terms.lower(cost).is_ok_and(|cost| self.terms.range(cost).is_non_negative())
        })
    }

    /// The goal of a claim as far as it can be stated without the program's equations.
    fn outline(&mut self, claim: &Bound) -> Goal {
        let own = self.terms.range(claim.post).clone();
        let reach = Rational::from(u8::from(claim.calculus == Calculus::Wlp));
        let high = own.high.map(|high| high.max(reach)).filter(|_| claim.calculus != Calculus::Ert);
        let range = Range { low: own.low.map(|low| low.min(Rational::ZERO)), high };
        let kind = claim.written.clone().and_then(|post| match claim.calculus {
            Calculus::Wp => Some(QueryKind::Wp(post)),
            Calculus::Wlp => Some(QueryKind::Wlp(post)),
            Calculus::Cwp => Some(QueryKind::Expectation(post, None)),
            Calculus::Ert => (claim.post == Term::ZERO && !self.observes()).then_some(QueryKind::Runtime),
        });
        let system = System { root: Term::ZERO, equations: Vec::new(), outcomes: [].into(), loose: true };
        let query = kind.map(|kind| (query(kind, claim.scheduler()), false));
        let mut goal = Goal {
            side: claim.side,
            strict: claim.strict,
            range,
            query,
            ..Goal::at_most(system, claim.pre, claim.bound)
        };
        if goal.is_upper() || goal.range.low.is_some() {
            let top = goal.top(&mut self.terms);
            let says_something = goal.fails(&mut self.terms, top, claim.bound);
            let domain = self.terms.all([claim.pre, says_something]);
            goal.domain = self.terms.assuming(Term::TRUE, domain);
        }
        goal
    }

    /// Completes the goal and decides it, unless the program is not shown to be well defined on `defined`.
    fn calculate(&mut self, claim: &Bound, goal: &mut Goal, defined: Term) -> Attempt<Result<Decision, Verdict>> {
        if let Some(verdict) = self.faults(defined, claim.hazards.clone(), claim.calculus == Calculus::Ert)? {
            return Ok(Err(verdict));
        }
        let (mut post, mut rules) = (
            claim.post,
            match claim.calculus {
                Calculus::Wp | Calculus::Cwp => Rules::wp(claim.scheduler()),
                Calculus::Wlp => Rules::wlp(claim.scheduler()),
                Calculus::Ert => Rules::ert(claim.scheduler()),
            },
        );
        let mut thaw = Substitution::default();
        if claim.calculus == Calculus::Cwp {
            let finite = self.terms.split_infinity(claim.bound).1;
            (rules.violated, thaw) = self.frozen(finite);
        }
        let mut build = |session: &mut Self, goal: &mut Goal, rules, post| {
            goal.system = session.system(rules, post, &[goal.bound, goal.domain])?;
            goal.system.root = thaw.apply(&mut session.terms, goal.system.root);
            Ok::<_, Failure>(session.terms.has_unknown(goal.system.root))
        };
        if !build(self, goal, rules, post)? && !goal.system.loose {
            return self.compare(goal).map(Ok);
        }
        if goal.system.loose && claim.calculus != Calculus::Wlp {
            post = self.terms.max(post, Term::ZERO);
        }
        let is_natural = self.terms.at_most(Term::ZERO, claim.bound);
        let natural = self.kept_within(&mut post, Term::ZERO, Direction::AtLeast, goal.domain)?
            && (claim.calculus != Calculus::Cwp || self.entails(goal.domain, is_natural)?);
        match claim.calculus {
            Calculus::Wlp
                if natural
                    && !goal.system.loose
                    && self.kept_within(&mut post, Term::ONE, Direction::AtMost, goal.domain)? =>
            {
                (goal.solution, goal.range) =
                    (Solution::Greatest, Range { low: Some(Rational::ZERO), high: Some(Rational::ONE) });
            }
            Calculus::Wlp => {
                return Err(refusal("wlp of a loop needs a post-expectation between 0 and 1, and no recursion"));
            }
            _ if natural => {
                (goal.range.low, rules.violated) = (Some(Rational::ZERO), self.terms.max(rules.violated, Term::ZERO))
            }
            _ if rules.ticks
                || goal.system.loose
                || self.terms.has_infinity(post)
                || (!goal.is_upper() && self.terms.has_infinity(goal.bound)) =>
            {
                return Err(refusal("this claim needs a post-expectation that is never negative"));
            }
            _ => {
                goal.solution = Solution::Limit;
                if !goal.is_upper() {
                    [post, rules.violated, goal.bound] =
                        [post, rules.violated, goal.bound].map(|term| self.terms.scale(term, -1));
                    let Range { low, high } = std::mem::take(&mut goal.range);
                    goal.range = Range { low: high.map(|high| -high), high: low.map(|low| -low) };
                    (goal.side, rules.scheduler) = (Direction::AtMost, Objective::Max);
                    goal.query.iter_mut().for_each(|query| query.1 = true);
                }
            }
        }
        let violated = self.terms.range(rules.violated);
        goal.range.low = goal.range.low.take().zip(violated.low.clone()).map(|(a, b)| a.min(b));
        goal.range.high = goal.range.high.take().zip(violated.high.clone()).map(|(a, b)| a.max(b));
        build(self, goal, rules, post)?;
        if goal.side != claim.side {
            for invariant in goal.system.equations.iter_mut().map(|equation| &mut equation.invariant) {
                *invariant =
                    invariant.filter(|&term| !self.terms.has_infinity(term)).map(|term| self.terms.scale(term, -1));
            }
        }
        if !goal.is_inductive() && goal.range.low.is_some() && goal.range.high.is_some() && !goal.system.loose {
            goal.unique = self.quietly(|session| session.stops(goal.domain, Effort::Quick))?;
            if !goal.unique {
                match self.decide(goal, &[Step::Search(2000), Step::Induct(1, 6, 1200), Step::Suspect])? {
                    Decision::Open => goal.unique = self.quietly(|session| session.stops(goal.domain, Effort::Full))?,
                    decision => return Ok(Ok(decision)),
                }
            }
        }
        let decision = self.decide(goal, THOROUGH)?;
        if goal.unique {
            self.remarks.push(Remark::general("and the loops end, so that their equations have one bounded solution"));
            self.stops(goal.domain, Effort::Quick)?;
        }
        if matches!(decision, Decision::Open) {
            let loops = goal.system.equations.iter().filter(|equation| equation.origin != Origin::Enumeration);
            self.obstacles.extend(loops.map(|equation| Remark::at(equation.span, "no invariant was found")));
        }
        Ok(Ok(decision))
    }

    /// A term over copies of its variables that no statement assigns, and the way back.
    fn frozen(&mut self, term: Term) -> (Term, Substitution) {
        let written: Vec<VarId> = walk(&self.program.body).filter_map(|statement| statement.kind.target()).collect();
        let (mut freeze, mut thaw) = (Vec::new(), Vec::new());
        for id in self.terms.variables([term]).into_iter().filter(|id| written.contains(id)) {
            let twin = self.terms.twin(id);
            freeze.push((id, self.terms.variable(twin)));
            thaw.push((twin, self.terms.variable(id)));
        }
        (Substitution::new(freeze).apply(&mut self.terms, term), Substitution::new(thaw))
    }

    /// Whether a post-expectation is on one side of a limit when a run ends. If so, it is made to be everywhere.
    fn kept_within(&mut self, post: &mut Term, limit: Term, side: Direction, domain: Term) -> Attempt<bool> {
        let (beyond, confined) = match side {
            Direction::AtLeast => (self.terms.below(*post, limit), self.terms.max(*post, limit)),
            Direction::AtMost => (self.terms.below(limit, *post), self.terms.min(*post, limit)),
        };
        if self.never(beyond)? {
            return Ok(true);
        }
        let beyond = self.terms.indicator(beyond);
        let mut goal = self.impossibility(Rules::possibility(), beyond, domain)?;
        let is_kept = matches!(self.quietly(|session| session.decide(&mut goal, BRIEF))?, Decision::Proved);
        *post = if is_kept { confined } else { *post };
        Ok(is_kept)
    }

    /// The verdict on a claim about cwp that holds wherever cwp is defined.
    fn feasible(&mut self, domain: Term) -> Attempt<Verdict> {
        let system = self.system(Rules { violated: Term::ONE, ..Rules::wp(Objective::Max) }, Term::ZERO, &[domain])?;
        let mut goal = Goal { strict: true, ..Goal::at_most(system, domain, Term::ONE) };
        goal.range.high = Some(Rational::ONE);
        self.invariants_as_hints(&mut goal);
        Ok(match self.quietly(|session| session.decide(&mut goal, THOROUGH))? {
            Decision::Proved => Verdict::Proved,
            Decision::Refuted(witness) => Verdict::Unknown(format!(
                "the bound holds where cwp is defined, but it is undefined {}",
                self.describe(&witness.state)
            )),
            Decision::Open => Verdict::Unknown(
                "the bound holds where cwp is defined, but that was not shown to be everywhere".to_owned(),
            ),
        })
    }

    /// Puts an outlined goal to the model checker: every input if they are few, and else some small ones.
    fn by_checker(&mut self, goal: &mut Goal) -> Attempt<Decision> {
        let Some((query, _)) = &goal.query else { return Ok(Decision::Open) };
        let flow = Flow::new(self.program);
        let live = flow.liveness(query.kind.expressions().into_iter().flat_map(Expr::variables), &self.budget)?;
        let is_input = |id: &VarId| {
            self.program
                .variables
                .get(id.index())
                .is_some_and(|v| v.declared || matches!(v.role, surely_ir::program::Role::Logical))
        };
        let parameters: Vec<VarId> = live[flow.start.index()].ones().map(VarId::new).filter(is_input).collect();
        let arguments = parameters.iter().map(|&id| self.terms.variable(id)).collect();
        let itself = self.terms.unknown(0, arguments);
        let (guard, exit, span) = (Term::TRUE, Term::ZERO, Span::NONE);
        let origin = Origin::Enumeration;
        goal.system.equations = vec![Equation {
            origin,
            span,
            parameters,
            guard,
            step: itself,
            exit,
            nest_end: 1,
            invariant: None,
            variant: None,
        }];
        goal.system.root = itself;
        if let decision @ (Decision::Proved | Decision::Refuted(_)) = self.enumerate(goal, Duration::MAX)? {
            return Ok(decision);
        }
        let mut inputs = Inputs::new(&mut self.terms, goal.domain, &goal.inputs(), &[goal.bound], 0);
        let drawn: std::collections::BTreeSet<_> =
            (0..DRAWS).filter_map(|_| inputs.draw(&self.terms, None, 5)).collect();
        for input in drawn {
            goal.suspects = vec![input];
            if let decision @ Decision::Refuted(_) = self.suspect(goal)? {
                return Ok(decision);
            }
        }
        Ok(Decision::Open)
    }
}

fn refusal(reason: &str) -> Failure {
    Failure::Refused(reason.to_owned())
}
