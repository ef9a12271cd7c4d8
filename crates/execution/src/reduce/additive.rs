//! A variable that only accumulates is a cost.
//!
//! If `f` is linear in some variables that are only added to, and that nothing else reads, then its final value is that
//! of `f` with their initial values, plus what was added. This holds run by run, so under any scheduler.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use surely_ir::program::{Program, Statement, StatementKind, walk};
use surely_ir::{BinaryOp, Expr, ExprKind, UnaryOp, Value, VarId};

use super::rewrite;
use crate::polynomial::{Polynomial, mentions, numeric_parts, obstinate};

/// The program in which ticks stand for the additions to `variables`, and what is left of `f`. The variables must
/// be passive, so that no check on them can fail.
pub(crate) fn as_ticks(program: &Program, f: &Expr, variables: &BTreeSet<VarId>) -> Option<(Program, Expr)> {
    let rates = rates(f, variables)?;
    let mut start: FxHashMap<_, _> =
        variables.iter().map(|&id| (id, Expr::literal(program.variable(id).initial.clone()))).collect();
    let (mut body, mut touched, mut may_have_ended) = (Vec::new(), BTreeSet::new(), false);
    for statement in &program.body {
        match &statement.kind {
            StatementKind::Assign(target, value)
                if variables.contains(target)
                    && value.as_constant().is_some()
                    && !touched.contains(target)
                    && !may_have_ended =>
            {
                start.insert(*target, value.clone());
            }
            _ => {
                let inner = || walk(std::slice::from_ref(statement));
                touched.extend(inner().filter_map(|statement| statement.kind.target()));
                may_have_ended |= inner().any(|statement| matches!(statement.kind, StatementKind::Return(_)));
                body.push(statement.clone());
            }
        }
    }
    let mut fits = true;
    let mut rule = |Statement { kind, span }, into: &mut Vec<Statement>| {
        let kind = match kind {
            StatementKind::Tick(cost) if is_total(&cost) => return,
            StatementKind::Tick(cost) => StatementKind::Tick(Expr::literal(0).with(BinaryOp::Mul, cost)),
            StatementKind::Assign(target, ref value)
                if let Some(added) = variables.get(&target).and_then(|_| increment(value, target)) =>
            {
                StatementKind::Tick(rates[&target].clone().with(BinaryOp::Mul, added))
            }
            other => other,
        };
        fits &= kind.target().is_none_or(|target| !variables.contains(&target));
        fits &= kind.expressions().into_iter().all(|expr| !mentions(expr, variables));
        into.push(Statement { kind, span });
    };
    let mut program = Program { body: rewrite(body, &mut rule), ..program.clone() };
    program
        .procedures
        .iter_mut()
        .for_each(|procedure| procedure.body = rewrite(std::mem::take(&mut procedure.body), &mut rule));
    fits.then(|| (program, f.substitute(|variable| start.get(&variable).cloned())))
}

/// Whether an expression is a polynomial with constant coefficients, which has a value in every state.
fn is_total(expr: &Expr) -> bool {
    let symbols = expr.variables();
    obstinate(expr, false).is_empty()
        && Polynomial::of(expr, &symbols, &mut |part| part.as_constant().map(Value::to_quantity)).is_some()
}

/// The constant factor of each variable, if `f` is linear in them.
fn rates(f: &Expr, variables: &BTreeSet<VarId>) -> Option<FxHashMap<VarId, Expr>> {
    let terms = f.operands(BinaryOp::Add).into_iter().filter(|term| mentions(term, variables));
    let linear = Expr::chain(BinaryOp::Add, terms.cloned())?;
    if numeric_parts(&linear, variables).iter().any(|part| part.as_constant().is_none()) {
        return None;
    }
    let polynomial = Polynomial::of(&linear, variables, &mut |part| part.as_constant().map(Value::to_quantity))?;
    let mut rates: FxHashMap<_, _> = variables.iter().map(|&variable| (variable, Expr::literal(0))).collect();
    for (monomial, coefficient) in polynomial.terms() {
        match monomial[..] {
            [] => {}
            [variable] => drop(rates.insert(variable, Expr::literal(coefficient.as_exact()?.clone()))),
            _ => return None,
        }
    }
    obstinate(&linear, false).is_empty().then_some(rates)
}

/// What an expression adds to a variable, if it is a sum with that variable as one of its terms.
fn increment(sum: &Expr, variable: VarId) -> Option<Expr> {
    let inner = |part| sum.descend(|| increment(part, variable));
    match sum.kind() {
        ExprKind::Variable(own) if *own == variable => Some(Expr::literal(0)),
        ExprKind::Unary(UnaryOp::AsNat, operand) => inner(operand),
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => match inner(left) {
            Some(added) => Some(added.with(*op, right.clone())),
            None => inner(right).filter(|_| *op == BinaryOp::Add).map(|added| left.clone().with(*op, added)),
        },
        _ => None,
    }
}
