//! The three transformations of Olmedo et al. (TOPLAS 2018) that trade observations for other constructs and keep cwp.
//!
//! Each checks its side conditions, and refuses with the place and the reason where one fails.

mod hoist;
mod rejection;
mod rounds;
mod table;

use std::collections::BTreeSet;

use surely_base::{Diagnostic, Failure, Span};
use surely_ir::program::{Block, Program, Role, Statement, StatementKind, Variable, walk};
use surely_ir::{Type, VarId};

pub use hoist::hoist;
pub use rejection::to_loop;
pub use rounds::to_observe;
pub use table::{Row, Solve};

use crate::terms::descend;

/// A rewritten program.
#[derive(Clone, Debug)]
pub struct Transformed {
    /// The program. Its variables are those of the original, then any new ones.
    pub program: Program,
    /// The side conditions that were not settled, and what else a reader should know.
    pub remarks: Vec<String>,
}

fn refusal(span: Span, reason: &str) -> Failure {
    Diagnostic::error(span, reason).into()
}

fn require_determinism(program: &Program) -> Result<(), Failure> {
    let reason = "the transformation does not keep the meaning of a scheduler's choice, whose best option depends on the \
                  observations around it";
    program.nondeterminism().map_or(Ok(()), |choice| Err(refusal(choice.span, reason)))
}

/// What `remove` makes of a program, if that has observations to remove.
fn without_observations(
    program: &Program,
    remove: impl FnOnce() -> Result<Transformed, Failure>,
) -> Result<Transformed, Failure> {
    require_determinism(program)?;
    if contains(program, &program.body, is_observation) {
        return remove();
    }
    let remark = "The program observes nothing, so it is unchanged.";
    Ok(Transformed { program: program.clone(), remarks: vec![remark.to_owned()] })
}

/// Whether a statement passes `test`, or one inside it or in a procedure that it calls does.
fn contains(program: &Program, block: &[Statement], test: impl Fn(&StatementKind) -> bool) -> bool {
    let (mut pending, mut called) = (vec![block], BTreeSet::new());
    while let Some(block) = pending.pop() {
        for statement in walk(block) {
            match statement.kind {
                _ if test(&statement.kind) => return true,
                StatementKind::Call { procedure, .. } if called.insert(procedure) => {
                    pending.push(&program.procedure(procedure).body);
                }
                _ => {}
            }
        }
    }
    false
}

fn is_observation(kind: &StatementKind) -> bool {
    matches!(kind, StatementKind::Observe(_) | StatementKind::Weigh(..))
}

fn written(block: &[Statement]) -> BTreeSet<VarId> {
    walk(block).filter_map(|statement| statement.kind.target()).collect()
}

fn add_variable(program: &mut Program, name: &str, ty: Type) -> VarId {
    program.variables.push(Variable::new(name, ty, Role::Temporary, Span::NONE));
    VarId::new(program.variables.len() - 1)
}

fn made(kind: StatementKind) -> Statement {
    Statement { kind, span: Span::NONE }
}

/// A statement with each of its blocks rewritten, and without annotations, which spoke of the old program.
fn map_blocks(
    statement: &Statement,
    mut rewrite: impl FnMut(&Block) -> Result<Block, Failure>,
) -> Result<Statement, Failure> {
    use StatementKind::*;
    let mut map = |block| descend(|| rewrite(block));
    let kind = match &statement.kind {
        If(condition, first, second) => If(condition.clone(), map(first)?, map(second)?),
        Choice(p, first, second) => Choice(p.clone(), map(first)?, map(second)?),
        For(variable, list, body) => For(*variable, list.clone(), map(body)?),
        Loop(inner) => repetition(map(&inner.head)?, inner.guard.clone(), map(&inner.body)?),
        Atomic(body) => Atomic(map(body)?),
        other => other.clone(),
    };
    Ok(Statement { kind, span: statement.span })
}

fn repetition(head: Block, guard: surely_ir::Expr, body: Block) -> StatementKind {
    let inner = surely_ir::program::Loop { head, guard, body, invariant: None, variant: None, relating: None };
    StatementKind::Loop(Box::new(inner))
}
