//! Lowers a term of any kind.

use surely_ir::property::{Formula, Path};
use surely_ir::{BinaryOp, Expr, Type};

use super::item::{Form, Item};
use super::{Lowered, Scope, error, function};
use crate::syntax::{Infix, Modality, Temporal, Term, TermKind};

/// The longest run of one associative operator that stays a comb rather than becoming a balanced tree.
const LONGEST_COMB: usize = 32;

impl Scope {
    pub(crate) fn property(&mut self, term: &Term) -> Lowered<Formula> {
        self.item(term)?.into_formula()
    }

    pub(super) fn expression(&mut self, term: &Term, ty: &Type) -> Lowered<Expr> {
        self.item(term)?.of_type(ty)?.into_expr()
    }

    /// A term whose value does not depend on the state.
    pub(crate) fn constant(&mut self, term: &Term) -> Lowered<Expr> {
        let expr = self.item(term)?.into_expr()?;
        if let Some(variable) = expr.subexpressions().find(|part| part.as_variable().is_some()) {
            return error(variable.span(), "a variable cannot stand where a constant is needed");
        }
        Ok(Expr::constant(expr.evaluate(&[])?, term.span).with_type(expr.ty().clone()))
    }

    pub(super) fn item(&mut self, term: &Term) -> Lowered<Item> {
        Ok(Item { span: term.span, ..crate::descend(|| self.lower(term))? })
    }

    fn lower(&mut self, term: &Term) -> Lowered<Item> {
        let span = term.span;
        match &*term.kind {
            TermKind::Integer(integer) => Ok(Expr::constant(*integer, span).into()),
            TermKind::Literal(expr) => Ok(expr.clone().into()),
            TermKind::Name(name) => self.named(name),
            TermKind::Quoted(name) => self.labelled(name),
            TermKind::Prefix(op, operand) => self.item(operand)?.unary(*op, span),
            TermKind::Chain(first, rest) => self.chain(first, rest),
            TermKind::Cases(cases, last) => {
                let cases = cases.iter().map(|(condition, then)| Ok((self.item(condition)?, self.item(then)?)));
                let mut cases = cases.collect::<Lowered<Vec<_>>>()?.into_iter().rev();
                cases.try_fold(self.item(last)?, |otherwise, (condition, then)| condition.choose(then, otherwise))
            }
            TermKind::Call(name, arguments) => {
                let arguments = arguments.iter().map(|argument| self.item(argument)).collect::<Lowered<_>>()?;
                function::call(name, arguments, span)
            }
            TermKind::Temporal(modality) => {
                let Modality { op, left, right, bounds } = &**modality;
                let bounds = bounds.iter().map(|bound| self.bound(bound)).collect::<Lowered<_>>()?;
                let (left, right) = (left.as_ref().map(|left| self.item(left)).transpose()?, self.item(right)?);
                let below = right.height.max(left.as_ref().map_or(0, |left| left.height + 2));
                let path = match (op, left.map(Item::into_path).transpose()?, right.into_path()?) {
                    (Temporal::Until, Some(left), right) => Path::until(left, right, bounds),
                    (Temporal::WeakUntil, Some(left), right) => Path::weak_until(left, right, bounds),
                    (_, Some(left), right) => Path::release(left, right, bounds),
                    (Temporal::Next, None, right) => right.next(),
                    (Temporal::Always, None, right) => Path::always(right, bounds),
                    (_, None, right) => Path::eventually(right, bounds),
                };
                Item::new(Form::Path(path), span, below)
            }
            TermKind::Operator(operator) => self.operator(operator, span),
            TermKind::Quantified { every, path } => self.quantified(*every, path, span),
            TermKind::Filter { op, values, states } => self.filter(*op, values, states.as_ref(), span),
            TermKind::Modal { .. } | TermKind::FixedPoint { .. } => {
                error(span, "modalities and fixed points can only be joined by `&` and `|`")
            }
            TermKind::Refused(reason) => Err(surely_base::Failure::Refused((*reason).to_owned())),
        }
    }

    fn chain(&mut self, first: &Term, rest: &[(Infix, Term)]) -> Lowered<Item> {
        let first = self.item(first)?;
        let op = rest[0].0;
        let is_associative = matches!(op, Infix::Plain(BinaryOp::And | BinaryOp::Or | BinaryOp::Add | BinaryOp::Mul));
        let is_uniform = rest.iter().all(|(other, _)| *other == op);
        let is_long = is_associative && is_uniform && rest.len() > LONGEST_COMB;
        let groups_right = matches!(op, Infix::Implies | Infix::Plain(BinaryOp::Pow)) && is_uniform;
        if !is_long && !groups_right {
            return rest.iter().try_fold(first, |left, (op, right)| left.infix(*op, self.item(right)?));
        }
        let mut items = vec![first];
        for (_, term) in rest {
            items.push(self.item(term)?);
        }
        match items.pop_if(|_| groups_right) {
            Some(last) => items.into_iter().rev().try_fold(last, |right, left| left.infix(op, right)),
            None => balanced(op, &items),
        }
    }
}

/// Joins one item or more by an associative operator, in order.
pub(super) fn balanced(op: Infix, items: &[Item]) -> Lowered<Item> {
    match items.split_at(items.len().div_ceil(2)) {
        ([only], []) => Ok(only.clone()),
        (front, back) => balanced(op, front)?.infix(op, balanced(op, back)?),
    }
}
