//! Observations as a rejection loop: a run that violates one sets a flag, skips the rest, and starts again.

use surely_base::{Budget, Failure};
use surely_ir::program::{Block, Program, Statement, StatementKind, walk};
use surely_ir::{BinaryOp, Expr, Type, UnaryOp, VarId};

use super::rounds::stale_read;
use super::{
    Transformed, add_variable, contains, is_observation, made, map_blocks, refusal, repetition, without_observations,
    written,
};

/// Replaces the observations of a program by a loop that runs it until none is violated.
pub fn to_loop(original: &Program, budget: &Budget) -> Result<Transformed, Failure> {
    without_observations(original, || repeated(original, budget))
}

fn repeated(original: &Program, budget: &Budget) -> Result<Transformed, Failure> {
    let mut program = original.clone();
    let (mut saving, mut round) = (Vec::new(), Vec::new());
    let returns = walk(&original.body).any(|statement| matches!(statement.kind, StatementKind::Return(_)));
    for id in written(&original.body) {
        budget.check()?;
        let mut stale = [id].into();
        if !returns && stale_read(&original.body, &mut stale).is_none() && stale.is_empty() {
            continue;
        }
        let variable = original.variable(id);
        let mut start = Expr::literal(variable.initial.clone());
        if variable.declared {
            let saved = add_variable(&mut program, &format!("{}_before", variable.name), variable.ty.clone());
            saving.push(made(StatementKind::Assign(saved, program.read(id))));
            start = program.read(saved);
        }
        if matches!(variable.role, surely_ir::program::Role::Ordinary) {
            round.push(made(StatementKind::Assign(id, start)));
        }
    }
    let rejected = add_variable(&mut program, "rejected", Type::Bool);
    let costs = contains(original, &original.body, |kind| matches!(kind, StatementKind::Tick(_)));
    let cost = costs.then(|| add_variable(&mut program, "cost", Type::Real));
    round.push(made(StatementKind::Assign(rejected, Expr::literal(false))));
    round.extend(cost.map(|cost| made(StatementKind::Assign(cost, Expr::literal(0)))));
    let rewriter = Rewriter { program: &program, rejected, cost };
    round.extend(rewriter.block(&original.body)?);
    saving.push(made(repetition(round, program.read(rejected), Vec::new())));
    saving.extend(rewriter.payment());
    program.body = saving;
    let remark = "Where almost every run violates an observation, cwp was undefined, and this program diverges.";
    Ok(Transformed { program, remarks: vec![remark.to_owned()] })
}

struct Rewriter<'a> {
    program: &'a Program,
    rejected: VarId,
    /// Collects the ticks of the current round, which count only if it is accepted.
    cost: Option<VarId>,
}

impl Rewriter<'_> {
    fn accepted(&self) -> Expr {
        self.program.read(self.rejected).under(UnaryOp::Not)
    }

    fn payment(&self) -> Option<Statement> {
        self.cost.map(|cost| made(StatementKind::Tick(self.program.read(cost))))
    }

    fn may_reject(&self, block: &[Statement]) -> bool {
        walk(block).any(|statement| statement.kind.target() == Some(self.rejected))
    }

    fn unless_rejected(&self, block: Block) -> Block {
        if block.is_empty() { block } else { vec![made(StatementKind::If(self.accepted(), block, Vec::new()))] }
    }

    /// A block that is entered with the flag clear, and does nothing more once it is set.
    fn block(&self, block: &[Statement]) -> Result<Block, Failure> {
        let mut statements = Vec::new();
        for statement in block {
            statements.extend(matches!(statement.kind, StatementKind::Return(_)).then(|| self.payment()).flatten());
            statements.push(self.statement(statement)?);
        }
        let runs = statements.split_inclusive(|statement| self.may_reject(std::slice::from_ref(statement)));
        let guarded = |(position, run): (usize, &[Statement])| match position {
            0 => run.to_vec(),
            _ => self.unless_rejected(run.to_vec()),
        };
        Ok(runs.enumerate().flat_map(guarded).collect())
    }

    fn statement(&self, statement: &Statement) -> Result<Statement, Failure> {
        use StatementKind::*;
        let holds = |test: fn(&StatementKind) -> bool| contains(self.program, std::slice::from_ref(statement), test);
        let kind = match (&statement.kind, self.cost) {
            (Observe(condition), _) => Assign(self.rejected, condition.clone().under(UnaryOp::Not)),
            (Tick(amount), Some(cost)) => Assign(cost, self.program.read(cost).with(BinaryOp::Add, amount.clone())),
            (Weigh(..), _) => return Err(refusal(statement.span, "soft evidence weighs a run, and cannot reject it")),
            (Call { .. }, _) if holds(is_observation) => {
                return Err(refusal(
                    statement.span,
                    "this procedure observes, and cannot reach the flag of a rejection loop",
                ));
            }
            (Call { .. } | Normalise(_), _) if holds(|kind| matches!(kind, Tick(_))) => {
                return Err(refusal(
                    statement.span,
                    "the ticks in here could not be taken back when a run is rejected",
                ));
            }
            _ => match map_blocks(statement, |block| self.block(block))?.kind {
                For(variable, list, body) if self.may_reject(&body) => For(variable, list, self.unless_rejected(body)),
                Loop(inner) if self.may_reject(&inner.head) || self.may_reject(&inner.body) => {
                    let head = if self.may_reject(&inner.body) { self.unless_rejected(inner.head) } else { inner.head };
                    repetition(head, self.accepted().with(BinaryOp::And, inner.guard), inner.body)
                }
                other => other,
            },
        };
        Ok(Statement { kind, span: statement.span })
    }
}
