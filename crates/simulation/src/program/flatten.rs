//! Turning short branches into conditional assignments, which are cheaper than sorting the lanes and joining them again.

use surely_base::Span;
use surely_ir::program::{Block, Law, ProcId, Program, Role, Statement, StatementKind, Variable};
use surely_ir::{Expr, Type, VarId};

/// The most assignments in both branches together.
const SHORT: usize = 12;

pub(super) fn flatten(program: &mut Program) {
    block(&mut program.body, &mut program.variables, None);
    for (procedure, id) in program.procedures.iter_mut().zip(0..) {
        block(&mut procedure.body, &mut program.variables, Some(ProcId(id)));
    }
}

fn temporary(variables: &mut Vec<Variable>, owner: Option<ProcId>, span: Span) -> VarId {
    variables.push(Variable { owner, ..Variable::new("", Type::Bool, Role::Temporary, span) });
    VarId::new(variables.len() - 1)
}

fn block(statements: &mut Block, variables: &mut Vec<Variable>, owner: Option<ProcId>) {
    for mut statement in std::mem::take(statements) {
        let span = statement.span;
        let is_choice = matches!(statement.kind, StatementKind::Choice(..));
        match &mut statement.kind {
            StatementKind::Loop(inner) => {
                [&mut inner.head, &mut inner.body].into_iter().for_each(|body| block(body, variables, owner))
            }
            StatementKind::For(_, _, body) => block(body, variables, owner),
            StatementKind::If(test, first, second) | StatementKind::Choice(test, first, second) => {
                stacker::maybe_grow(128 << 10, 2 << 20, || {
                    [&mut *first, second].map(|branch| block(branch, variables, owner))
                });
                if first.len() + second.len() <= SHORT && first.iter().chain(&*second).all(is_plain) {
                    let (flag, test) = (temporary(variables, owner, span), test.clone());
                    let kind = if is_choice {
                        StatementKind::Draw(flag, Law::Flip(test))
                    } else {
                        StatementKind::Assign(flag, test)
                    };
                    statements.push(Statement { kind, span });
                    statements.extend(first.iter().filter_map(|statement| guarded(statement, variables, flag, true)));
                    statements.extend(second.iter().filter_map(|statement| guarded(statement, variables, flag, false)));
                    continue;
                }
            }
            _ => {}
        }
        statements.push(statement);
    }
}

/// Whether a statement is an assignment that stays in the registers.
fn is_plain(statement: &Statement) -> bool {
    let has_no_list = |value: &Expr| value.subexpressions().all(|part| part.ty().element().is_none());
    matches!(&statement.kind, StatementKind::Assign(_, value) if has_no_list(value))
}

/// An assignment that has its effect only where `flag` is `wanted`.
fn guarded(statement: &Statement, variables: &[Variable], flag: VarId, wanted: bool) -> Option<Statement> {
    let (StatementKind::Assign(target, new), span) = (&statement.kind, statement.span) else { return None };
    let (new, old) = (new.clone(), Expr::variable(*target, variables[target.index()].ty.clone(), span));
    let (then, otherwise) = if wanted { (new, old) } else { (old, new) };
    let value = Expr::conditional(Expr::variable(flag, Type::Bool, span), then, otherwise, span);
    Some(Statement { kind: StatementKind::Assign(*target, value), span })
}
