//! The work on one claim: its terms, its solvers, and what there is to report.

use rustc_hash::FxHashMap;
use surely_base::{Budget, Datum, Diagnostic, Failure, Span};
use surely_calculus::print::Printer;
use surely_calculus::terms::{State, Term, Terms};
use surely_calculus::{Rules, System, Transformer};
use surely_ir::program::Program;

use crate::solver::{Reply, Solver};
use crate::{Checker, Finding, Prover, Remark, Verdict};

/// The longest certificate that is shown.
const MAX_SHOWN: usize = 20_000;

pub(crate) type Attempt<T> = Result<T, Failure>;

pub(crate) struct Session<'a> {
    pub(crate) program: &'a Program,
    pub(crate) terms: Terms,
    pub(crate) solver: &'a mut Solver,
    pub(crate) optimiser: &'a mut Solver,
    pub(crate) checker: Option<&'a mut dyn Checker>,
    pub(crate) budget: Budget,
    /// The evidence for the verdict.
    pub(crate) remarks: Vec<Remark>,
    /// Obligations that failed, which are shown if nothing is decided.
    pub(crate) obstacles: Vec<Remark>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// What has been shown of how the loops end, by the inputs and by whether the mean time is finite.
    pub(crate) endings: FxHashMap<(Term, bool), Option<Vec<Remark>>>,
    printer: Printer<'a>,
}

impl Remark {
    pub(crate) fn at(span: Span, text: impl Into<String>) -> Remark {
        Remark { span, text: text.into() }
    }

    pub(crate) fn general(text: impl Into<String>) -> Remark {
        Remark::at(Span::NONE, text)
    }
}

impl<'a> Session<'a> {
    pub(crate) fn new(
        prover: &'a mut Prover,
        program: &'a Program,
        checker: Option<&'a mut dyn Checker>,
        budget: &Budget,
    ) -> Session<'a> {
        prover.solver.reset();
        Session {
            program,
            terms: Terms::new(program, budget),
            solver: &mut prover.solver,
            optimiser: &mut prover.optimiser,
            checker,
            budget: budget.clone(),
            remarks: Vec::new(),
            obstacles: Vec::new(),
            warnings: Vec::new(),
            endings: FxHashMap::default(),
            printer: Printer::new(program, []),
        }
    }

    pub(crate) fn finish(self, verdict: Verdict) -> Finding {
        let mut remarks = Vec::new();
        for remark in if matches!(verdict, Verdict::Unknown(_)) { self.obstacles } else { self.remarks } {
            if !remarks.contains(&remark) {
                remarks.push(remark);
            }
        }
        Finding { verdict, remarks, warnings: self.warnings }
    }

    /// Looks for a state that meets a condition.
    pub(crate) fn find(&mut self, condition: Term) -> Attempt<Reply> {
        self.solver.find(&mut self.terms, condition, &self.budget)
    }

    /// Whether a condition is shown to hold in no state.
    pub(crate) fn never(&mut self, condition: Term) -> Attempt<bool> {
        Ok(matches!(self.find(condition)?, Reply::Impossible))
    }

    /// Whether `conclusion` is shown to hold wherever `premise` does.
    pub(crate) fn entails(&mut self, premise: Term, conclusion: Term) -> Attempt<bool> {
        let failure = self.terms.not(conclusion);
        let failure = self.terms.all([premise, failure]);
        self.never(failure)
    }

    pub(crate) fn transformer(&mut self, rules: Rules) -> Transformer<'_> {
        Transformer::new(self.program, &mut self.terms, rules, &self.budget)
    }

    /// The pre-expectation of the program, over no more variables than it and the terms in `kept` need.
    pub(crate) fn system(&mut self, rules: Rules, post: Term, kept: &[Term]) -> Attempt<System> {
        let kept = self.terms.variables(kept.iter().copied());
        let mut transformer = self.transformer(rules);
        transformer.kept.clone_from(&kept);
        let mut system = transformer.program(post)?;
        system.prune(&mut self.terms, &kept);
        Ok(system)
    }

    /// A term in the syntax of programs, if it has a form there of reasonable length.
    pub(crate) fn show(&mut self, term: Term) -> Option<String> {
        self.printer.term(&mut self.terms, term).filter(|text| text.len() <= MAX_SHOWN)
    }

    /// An annotation that can be pasted at a loop.
    pub(crate) fn annotation(&mut self, span: Span, word: &str, term: Term) -> Remark {
        let text = self
            .show(term)
            .map_or_else(|| format!("({word} found, but not one to write down)"), |text| format!("{word} {text}"));
        Remark::at(span, text)
    }

    /// The values that a state gives to the program's variables, by name.
    pub(crate) fn named(&self, state: &State) -> Vec<(String, Datum)> {
        let known = state.iter().filter_map(|(id, value)| Some((self.program.variables.get(id.index())?, value)));
        known.map(|(variable, value)| (variable.name.clone(), value.to_datum())).collect()
    }

    /// A state as a phrase, such as "where x = 1, y = 0".
    pub(crate) fn describe(&self, state: &State) -> String {
        let values: Vec<String> = self.named(state).iter().map(|(name, value)| format!("{name} = {value}")).collect();
        if values.is_empty() { "in every state".to_owned() } else { format!("where {}", values.join(", ")) }
    }

    /// Notes that an obligation is false in a state, or that it could not be decided.
    pub(crate) fn obstacle(&mut self, span: Span, what: &str, reply: &Reply) -> Remark {
        let remark = match reply {
            Reply::Found(state) => Remark::at(span, format!("{what} {}", self.describe(state))),
            _ => Remark::at(span, format!("Z3 could not rule out that {what}")),
        };
        if self.obstacles.iter().all(|known| known.span != span) {
            self.obstacles.push(remark.clone());
        }
        remark
    }

    /// Runs `work`, and forgets what it had to report.
    pub(crate) fn quietly<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let (remarks, obstacles) = (self.remarks.len(), self.obstacles.len());
        let result = work(self);
        self.remarks.truncate(remarks);
        self.obstacles.truncate(obstacles);
        result
    }
}
