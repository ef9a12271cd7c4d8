//! Pre-expectations as text. A loop stands for its invariant, or else for an iterate of its equation.

use std::collections::HashSet;

use surely_base::{Budget, Diagnostic, Failure, Objective, Span};
use surely_calculus::print::Printer;
use surely_calculus::terms::{Term, Terms};
use surely_calculus::{Origin, Rules, System, Transformer, Unfolding};
use surely_ir::program::{Calculus, Program, Statement, StatementKind, walk};

use super::{PROGRAMS, name};
use crate::programs::Loaded;
use crate::{Error, Job, Model, Report, Settings};

/// The nodes that one iterate may take.
const ALLOWANCE: usize = 300_000;

/// Which pre-expectation to print.
#[derive(Clone, Debug)]
pub struct PreExpectation {
    /// The post-expectation.
    pub post: String,
    /// The transformer.
    pub calculus: Calculus,
    /// What the scheduler aims for: by default the most for ert, and else the least.
    pub scheduler: Option<Objective>,
    /// Which iterate stands for a loop that has no invariant.
    pub iterate: usize,
    /// Whether to print the program, with the pre-expectation before each statement.
    pub steps: bool,
}

impl PreExpectation {
    /// The iterate that is shown unless another is asked for.
    pub const DEFAULT_ITERATE: usize = 3;

    /// wp of a post-expectation.
    pub fn new(post: impl Into<String>) -> PreExpectation {
        PreExpectation {
            post: post.into(),
            calculus: Calculus::Wp,
            scheduler: None,
            iterate: Self::DEFAULT_ITERATE,
            steps: false,
        }
    }
}

impl Model {
    /// The pre-expectation of a program, simplified, in the syntax of its claims.
    ///
    /// The report has a warning for each loop that makes the result an approximation.
    pub fn pre_expectation(
        &mut self,
        request: &PreExpectation,
        settings: &Settings,
    ) -> Result<(String, Report), Error> {
        self.run_on(("wp", PROGRAMS), settings, |loaded: &mut Loaded, job| {
            let post = loaded.option("--post", &request.post, job)?;
            let program = loaded.with_inputs_fixed();
            let mut terms = Terms::new(&program, &settings.budget);
            let post = terms.lower_expectation(&post)?.0;
            Writer { program: &program, terms, request, printer: Printer::new(&program, []) }.write(post, job)
        })
    }
}

struct Writer<'a> {
    program: &'a Program,
    terms: Terms,
    request: &'a PreExpectation,
    printer: Printer<'a>,
}

/// One pass over the program: the pre-expectation of the whole, and before each statement of `walk`.
struct Pass {
    whole: Term,
    steps: Vec<Option<Term>>,
}

fn too_large() -> Failure {
    Failure::Refused("the pre-expectation is too large to write down".to_owned())
}

impl Writer<'_> {
    fn write(&mut self, post: Term, job: &mut Job) -> Result<String, Failure> {
        let calculus = self.request.calculus;
        let scheduler =
            self.request.scheduler.unwrap_or(if calculus == Calculus::Ert { Objective::Max } else { Objective::Min });
        if let Some(choice) = self.program.nondeterminism().filter(|_| calculus == Calculus::Cwp) {
            let error = Diagnostic::error(
                choice.span,
                "cwp has no rule for a scheduler's choice, whose best option depends on its context",
            );
            return Err(error.with_help("ask `check` for `Emin` or `Emax`").into());
        }
        let rules = match calculus {
            Calculus::Wp | Calculus::Cwp => Rules::wp(scheduler),
            Calculus::Wlp => Rules::wlp(scheduler),
            Calculus::Ert => Rules::ert(scheduler),
        };
        let pass = self.pass(rules, post, true, job)?;
        let divisor =
            (calculus == Calculus::Cwp).then(|| self.pass(Rules::wlp(scheduler), Term::ONE, false, job)).transpose()?;
        let whole = divisor.as_ref().map_or(pass.whole, |divisor| self.terms.quotient(pass.whole, divisor.whole));
        let result = match divisor.as_ref().map(|divisor| divisor.whole) {
            Some(Term::ZERO) => "undefined".to_owned(),
            Some(evidence) => {
                let apart = self
                    .text(pass.whole)
                    .zip(self.text(evidence))
                    .map(|(above, below)| format!("({above}) / ({below})"));
                self.text(whole).into_iter().chain(apart).min_by_key(String::len).ok_or_else(too_large)?
            }
            None => self.text(whole).ok_or_else(too_large)?,
        };
        if let Some(evidence) = divisor.as_ref().map(|divisor| divisor.whole).filter(|&evidence| evidence != Term::ZERO)
        {
            let evidence = self.terms.merged(evidence);
            let impossible = self.terms.at_most(evidence, Term::ZERO);
            let place = self.text(impossible).filter(|place| place != "false");
            job.warn(place.map(|place| {
                Diagnostic::warning(Span::NONE, format!("cwp is undefined, and this is not its value, where {place}"))
            }));
        }
        if !self.request.steps {
            return Ok(result);
        }
        let body = &self.program.body;
        let mut pair = |first: Option<Term>, second: Option<Option<Term>>| match second {
            None => self.text(first?),
            Some(second) => Some(format!("wp: {}, wlp: {}", self.text(first?)?, self.text(second?)?)),
        };
        let remarks = walk(body).enumerate().map(|(position, statement)| {
            (
                std::ptr::from_ref(statement),
                pair(pass.steps[position], divisor.as_ref().map(|divisor| divisor.steps[position])),
            )
        });
        let mut remarks: std::collections::HashMap<*const Statement, Option<String>> = remarks.collect();
        let last = pair(Some(post), divisor.as_ref().map(|_| Some(Term::ONE))).unwrap_or_default();
        let listing = self.printer.listing(&mut |statement| remarks.remove(&std::ptr::from_ref(statement))?);
        Ok(format!("{listing}// {last}\n\n// {}[{}] = {result}\n", name(calculus), self.request.post))
    }

    /// The shorter way to write a term: as it is, or case by case.
    fn text(&mut self, term: Term) -> Option<String> {
        let forms = [self.terms.merged(term), self.terms.assuming(Term::TRUE, term), term];
        forms.into_iter().filter_map(|form| self.printer.term(&mut self.terms, form)).min_by_key(String::len)
    }

    fn pass(&mut self, rules: Rules, post: Term, trusting: bool, job: &mut Job) -> Result<Pass, Failure> {
        let budget = &job.settings.budget;
        let mut transformer = Transformer::new(self.program, &mut self.terms, rules, budget);
        let mut system = transformer.program(post)?;
        let steps: Vec<_> = walk(&self.program.body)
            .map(|statement| transformer.before(statement).filter(|_| self.request.steps))
            .collect();
        if system.loose {
            return Err(Failure::Refused(
                "the pre-expectation of a recursive procedure has no closed form here".to_owned(),
            ));
        }
        system.equations.iter_mut().filter(|_| !trusting).for_each(|equation| equation.invariant = None);
        let (k, start) = (self.request.iterate, rules.aborted);
        let whole = self.iterate(&system, system.root, k, start, budget)?;
        // An iterate that does not depend on where the iteration starts is the solution.
        let from_elsewhere = self.iterate(&system, system.root, k, Term::INFINITY, budget)?;
        let from_elsewhere = self.terms.merged(from_elsewhere);
        let is_exact = !self.terms.has_infinity(from_elsewhere);
        let side = if start == Term::ZERO { "below" } else { "above" };
        job.warn(system.equations.iter().filter_map(|equation| {
            let what = if equation.origin == Origin::Loop { "loop" } else { "run through many values" };
            let message = match equation.invariant {
                Some(_) => "this loop stands for its invariant, which only `verify` checks".to_owned(),
                None if is_exact => return None,
                None => format!("this {what} stands for its iterate number {k}, which approaches it from {side}"),
            };
            Some(Diagnostic::warning(equation.span, message))
        }));
        let body = &self.program.body;
        let loops = walk(body).filter(|statement| matches!(statement.kind, StatementKind::Loop(_)));
        let repeated: HashSet<_> =
            loops.flat_map(|outer| walk(std::slice::from_ref(outer)).skip(1)).map(std::ptr::from_ref).collect();
        let step = |(statement, term): (&Statement, Option<Term>)| {
            let k = k.saturating_sub(repeated.contains(&std::ptr::from_ref(statement)).into());
            term.map(|term| self.iterate(&system, term, k, start, budget)).transpose()
        };
        Ok(Pass { whole, steps: walk(body).zip(steps).map(step).collect::<Result<_, _>>()? })
    }

    fn iterate(
        &mut self,
        system: &System,
        term: Term,
        k: usize,
        start: Term,
        budget: &Budget,
    ) -> Result<Term, Failure> {
        budget.check()?;
        let iterate = |terms: &mut Terms, index: usize, arguments: &[Term], inner: Option<Term>| {
            let equation = &system.equations[index];
            equation.invariant.map_or(inner.unwrap_or(start), |invariant| equation.apply(terms, invariant, arguments))
        };
        Unfolding::new(system, ALLOWANCE, iterate).unfold(&mut self.terms, term, k).ok_or_else(too_large)
    }
}
