//! Imperative programs as Markov decision processes: their operational semantics, and the answers that follow from it.
//!
//! `analysis` finds the ranges of the variables and what a query needs of them, `step` generates the states, `summary`
//! replaces calls by tables, `reduce` makes infinite spaces finite where it can, and `solve` explores and hands the
//! equations to their solvers. Where a space stays infinite, its unexplored part is bounded and never ignored.
//!
//! This crate knows no concrete syntax.

mod analysis;
mod polynomial;
mod reduce;
mod solve;
mod step;
mod summary;
mod watch;

use std::collections::BTreeSet;
use std::sync::Arc;

use surely_base::{Accuracy, Answer, Budget, Diagnostic, Failure, Span};
use surely_ir::program::{Program, Role, StatementKind, walk};
use surely_ir::query::Query;
use surely_ir::{Expr, VarId};

use analysis::Analysis;
use solve::{Inquiry, Memory};
pub use watch::Watch;

/// For each `while`, by its span, an upper bound on wp(|f|) from its head, plus the expected cost if that is asked for.
pub type Invariants<'a> = dyn Fn(&Expr, bool) -> Option<Vec<(Span, Expr)>> + Sync + 'a;

/// How a query is to be answered.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// How good the answer has to be.
    pub accuracy: Accuracy,
    /// The time and memory that may be used.
    pub budget: &'a Budget,
    /// Whether only fair schedulers count: those that take every choice of a state that they visit for ever.
    pub fair: bool,
    /// Given a turn whenever an exploration has grown eightfold. If it says that it has the result, the query is given up.
    pub rival: Option<&'a dyn Fn(Standing) -> bool>,
    /// Asked when nothing else bounds what the unexplored states yield.
    pub invariants: Option<&'a Invariants<'a>>,
}

impl<'a> Options<'a> {
    /// All schedulers, no rival, and no source of invariants.
    pub fn new(accuracy: Accuracy, budget: &'a Budget) -> Options<'a> {
        Options { accuracy, budget, fair: false, rival: None, invariants: None }
    }
}

/// How far an exploration has got.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// About how many transitions have been written.
    pub effort: u64,
    /// Whether the program has a loop or a recursion with no known number of rounds.
    pub repeats: bool,
}

/// What was found besides the answers.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The number of states of the largest space.
    pub states: Option<usize>,
    /// What was suspect in the runs.
    pub warnings: Vec<Diagnostic>,
    /// The time spent on exploring, as opposed to solving.
    pub exploring: std::time::Duration,
}

/// A program that is ready for queries. It keeps the last few spaces that it has explored.
#[derive(Clone)]
pub struct Operational {
    analysis: Arc<Analysis>,
    memory: Memory,
}

impl Operational {
    /// Analyses a program, or says why it has no countable state space.
    pub fn new(program: Program, budget: &Budget) -> Result<Operational, Failure> {
        Ok(Operational { analysis: analysed(program, budget)?, memory: Memory::default() })
    }

    /// Announces the queries to come, so that they share one exploration where that costs nothing.
    pub fn expect<'q>(&mut self, queries: impl IntoIterator<Item = &'q Query>) {
        self.memory.expected = queries.into_iter().map(|query| variables(query.kind.expressions())).collect();
    }

    /// The results of a query about the final state.
    pub fn answer(&mut self, query: &Query, options: Options) -> Result<Vec<Answer>, Failure> {
        let choice = self.analysis.program.nondeterminism().map(|statement| statement.span);
        Inquiry::new(&self.analysis, &mut self.memory, options, variables(query.kind.expressions()))
            .answer(query, choice)
    }

    /// What there is to say about the work since this was last asked.
    pub fn findings(&mut self) -> Findings {
        std::mem::take(&mut self.memory.findings)
    }
}

fn analysed(program: Program, budget: &Budget) -> Result<Arc<Analysis>, Failure> {
    check_executable(&program)?;
    Ok(Arc::new(Analysis::new(program, budget)?))
}

fn variables<'a>(expressions: impl IntoIterator<Item = &'a Expr>) -> BTreeSet<VarId> {
    expressions.into_iter().flat_map(Expr::variables).collect()
}

fn in_procedure(program: &Program, test: impl Fn(&StatementKind) -> bool) -> bool {
    program.procedures.iter().flat_map(|procedure| walk(&procedure.body)).any(|statement| test(&statement.kind))
}

/// Whether a `query` block, or a procedure that it may call, has a statement of some kind.
fn in_query_block(program: &Program, test: impl Fn(&StatementKind) -> bool + Copy) -> bool {
    let called = in_procedure(program, test);
    let has = |kind: &StatementKind| test(kind) || (called && matches!(kind, StatementKind::Call { .. }));
    program
        .find(|kind| matches!(kind, StatementKind::Normalise(body) if walk(body).any(|inner| has(&inner.kind))))
        .is_some()
}

fn check_executable(program: &Program) -> Result<(), Failure> {
    use StatementKind::*;
    if let Some(open) = program.variables.iter().find(|variable| matches!(variable.role, Role::Parameter)) {
        let error = Diagnostic::error(open.span, format!("the parameter `{}` has no value", open.name));
        return Err(error.with_help(format!("give it one, or a range, with `-c {}=..`", open.name)).into());
    }
    let continuous = program.find(|kind| matches!(kind, Draw(_, law) | Weigh(_, law) if law.is_continuous()));
    let reason = match continuous.map(|statement| &statement.kind) {
        Some(Draw(_, law) | Weigh(_, law)) => {
            format!("`{}` is continuous, so the states cannot be listed; `surely sample` estimates this", law.name())
        }
        _ if in_query_block(program, StatementKind::is_nondeterministic) => {
            "a `query` block with a scheduler inside has no meaning of its own: the best choice depends on its context"
                .into()
        }
        _ if program.find(|kind| matches!(kind, Par(_))).is_some()
            && in_procedure(program, |kind| matches!(kind, Par(_) | Await(_) | Atomic(_))) =>
        {
            "a call is one step of its process, so `par`, `await` and `atomic` belong in the main program".into()
        }
        _ => return Ok(()),
    };
    Err(Failure::Refused(reason))
}
