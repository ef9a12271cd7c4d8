//! Expressions. Each draw, call and `any` inside one is emitted as a statement, from left to right.

use surely_base::{Diagnostic, Span};
use surely_ir::program::{Role, Statement, StatementKind, Variable};
use surely_ir::{BinaryOp, Comprehension, Expr, Type, UnaryOp};

use super::scope::{Meaning, Scope};
use super::types::{a, as_list, as_number, as_truth, check_depth, common, element, widened};
use super::{Lowered, Lowerer};
use crate::syntax::{Name, Term, TermKind};

impl Lowerer<'_> {
    pub(super) fn term(&mut self, term: &Term) -> Lowered<Expr> {
        crate::poll(self.budget)?;
        stacker::maybe_grow(256 << 10, 4 << 20, || self.outermost(term))
    }

    pub(super) fn number(&mut self, term: &Term) -> Lowered<Expr> {
        as_number(self.term(term)?, term.span)
    }

    pub(super) fn truth(&mut self, term: &Term) -> Lowered<Expr> {
        as_truth(self.term(term)?, term.span)
    }

    /// Where a list is wanted, `[G]` is one.
    pub(super) fn list(&mut self, term: &Term) -> Lowered<Expr> {
        match &term.kind {
            TermKind::Bracket(item) => Ok(Expr::list(vec![self.term(item)?], term.span)),
            _ => as_list(self.term(term)?, term.span),
        }
    }

    pub(super) fn numbers(&mut self, term: &Term) -> Lowered<Expr> {
        let list = self.list(term)?;
        match element(&list) {
            Type::List(_) => Err(super::types::mismatch("a list of numbers", &list, term.span)),
            _ => Ok(widened(list, &Type::list_of(Type::Real))),
        }
    }

    /// A list that is run through. A range is left unfolded, as it may be too long to hold.
    pub(super) fn traversed(&mut self, term: &Term) -> Lowered<Expr> {
        match &term.kind {
            TermKind::Chain(first, rest) if rest[0].0 == BinaryOp::Range => {
                Ok(Expr::range(self.number(first)?, self.number(&rest[0].1)?, term.span))
            }
            _ => self.list(term),
        }
    }

    /// An expression in a `place` that runs no statements.
    pub(super) fn pure(
        &mut self,
        term: &Term,
        place: &str,
        lower: fn(&mut Self, &Term) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        let (statements, expr) = self.aside(|lowerer| lower(lowerer, term))?;
        if statements.is_empty() {
            return Ok(expr);
        }
        let error = Diagnostic::error(term.span, format!("{place} cannot draw, choose or call a procedure"));
        Err(error.with_help("store the result in a variable first"))
    }

    fn outermost(&mut self, term: &Term) -> Lowered<Expr> {
        let span = term.span;
        Ok(match &term.kind {
            TermKind::Literal(literal) => literal.clone(),
            TermKind::Name(name) => self.name(name, span)?,
            TermKind::Copy(name, side) => self.copy(name, *side, span)?,
            TermKind::Is(name, index) => {
                let variable = self.read(self.variable(name)?, name.span);
                let value = if *variable.ty() == Type::Bool {
                    Expr::literal(*index == 1)
                } else {
                    Expr::literal(*index as i64)
                };
                Expr::binary(BinaryOp::Eq, variable, value, span)
            }
            TermKind::Not(operand) => {
                let help = "`!` binds tightest: write `!(x = 1)` to negate a comparison";
                let operand = as_truth(self.term(operand)?, operand.span).map_err(|error| error.with_help(help))?;
                Expr::unary(UnaryOp::Not, operand, span)
            }
            TermKind::Negative(operand) => Expr::unary(UnaryOp::Neg, self.number(operand)?, span),
            TermKind::Chain(first, rest) => match self.measure(first, rest, span)? {
                Some(measure) => measure,
                None => self.chain(first, rest)?,
            },
            TermKind::Bracket(item) => {
                let item = self.term(item)?;
                match item.ty() {
                    Type::Bool => Expr::unary(UnaryOp::Indicator, item, span),
                    Type::Never => Expr::list(vec![item], span).with_type(Type::Never),
                    _ => Expr::list(vec![item], span),
                }
            }
            TermKind::List(items) => Expr::list(self.alike(items.iter())?, span),
            TermKind::Tuple(_) => {
                let error = Diagnostic::error(span, "only the main program returns a tuple");
                return Err(error.with_help("use a list, as in `[a, b]`"));
            }
            TermKind::Comprehension { item, variable, source, filter } => {
                self.comprehension(item, variable, source, filter.as_deref(), span)?
            }
            TermKind::Weighted(_) | TermKind::Call(..) => {
                let effect = self.effect(term)?;
                self.result(effect, span)
            }
        })
    }

    /// Some expressions, converted to one type.
    pub(super) fn alike<'t>(&mut self, terms: impl Iterator<Item = &'t Term>) -> Lowered<Vec<Expr>> {
        let (mut items, mut ty) = (Vec::new(), Type::Never);
        for term in terms {
            let item = self.term(term)?;
            let odd = || Diagnostic::error(term.span, format!("this is {}, after {}", a(item.ty()), a(&ty)));
            ty = common(&ty, item.ty()).ok_or_else(odd)?;
            check_depth(&ty, term.span)?;
            items.push(item);
        }
        Ok(items.into_iter().map(|item| widened(item, &ty)).collect())
    }

    fn chain(&mut self, first: &Term, rest: &[(BinaryOp, Term)]) -> Lowered<Expr> {
        use BinaryOp::*;
        let (before, mut span) = (self.mentions, first.span);
        let mut left = if matches!(rest[0].0, Concat | Index) { self.list(first)? } else { self.term(first)? };
        for (op, term) in rest {
            let left_span = std::mem::replace(&mut span, first.span.to(term.span));
            left = match *op {
                And | Or => self.connective(*op, as_truth(left, left_span)?, term, span)?,
                Eq | Ne => unified(*op, left, self.term(term)?, span)?,
                Concat => unified(Concat, as_list(left, left_span)?, self.list(term)?, span)?,
                In => self.membership(left, term, span)?,
                Index => {
                    span.end += 1;
                    Expr::binary(Index, as_list(left, left_span)?, self.number(term)?, span)
                }
                op => {
                    let (left, right) = (as_number(left, left_span)?, self.number(term)?);
                    let natural = self.mentions.natural > before.natural && self.mentions.other == before.other;
                    let op = match op {
                        Sub if natural && !self.frame.signed => Monus,
                        Pow if *left.ty() == Type::Int && self.is_natural(&right) => IntPow,
                        _ => op,
                    };
                    Expr::binary(op, left, right, span)
                }
            };
        }
        Ok(left)
    }

    fn membership(&mut self, item: Expr, list: &Term, span: Span) -> Lowered<Expr> {
        let list = self.list(list)?;
        let odd = || Diagnostic::error(span, format!("{} cannot be in {}", a(item.ty()), a(list.ty())));
        let ty = common(item.ty(), &element(&list)).ok_or_else(odd)?;
        Ok(Expr::binary(BinaryOp::In, widened(item, &ty), widened(list, &Type::list_of(ty)), span))
    }

    /// The draws and calls on the right happen only if the left does not decide.
    fn connective(&mut self, op: BinaryOp, left: Expr, right: &Term, span: Span) -> Lowered<Expr> {
        let (mut statements, right) = self.aside(|lowerer| lowerer.truth(right))?;
        if statements.is_empty() {
            return Ok(Expr::binary(op, left, right, span));
        }
        let result = self.temporary(Type::Bool, span);
        self.emit(StatementKind::Assign(result, left), span);
        statements.push(Statement { kind: StatementKind::Assign(result, right), span });
        let known = self.read(result, span);
        let open = if op == BinaryOp::And { known.clone() } else { known.clone().under(UnaryOp::Not) };
        self.emit(StatementKind::If(open, statements, Vec::new()), span);
        Ok(known)
    }

    /// A comprehension that draws or calls becomes a loop that appends to a temporary.
    fn comprehension(
        &mut self,
        item: &Term,
        name: &Name,
        source: &Term,
        filter: Option<&Term>,
        span: Span,
    ) -> Lowered<Expr> {
        let source = self.list(source)?;
        let variable = self.add_variable(Variable::new(&name.text, element(&source), Role::Bound, name.span));
        self.frame.scopes.push(Scope::from_iter([(name.text.clone(), Meaning::Variable(variable))]));
        let (mut body, filter) = self.aside(|lowerer| filter.map_or(Ok(Expr::literal(true)), |f| lowerer.truth(f)))?;
        let (mut kept, item) = self.aside(|lowerer| lowerer.term(item))?;
        self.frame.scopes.pop();
        if body.is_empty() && kept.is_empty() {
            return Ok(Expr::comprehension(Comprehension { item, variable, source, filter }, span));
        }
        let result = self.temporary(Type::list_of(item.ty().clone()), span);
        let longer = self.read(result, span).with(BinaryOp::Concat, Expr::list(vec![item], span));
        kept.push(Statement { kind: StatementKind::Assign(result, longer), span });
        if filter.as_bool() == Some(true) {
            body.append(&mut kept);
        } else {
            body.push(Statement { kind: StatementKind::If(filter, kept, Vec::new()), span });
        }
        self.emit(StatementKind::Assign(result, Expr::list(Vec::new(), span)), span);
        self.emit(StatementKind::For(variable, source, body), span);
        Ok(self.read(result, span))
    }
}

/// An operator on two operands of one type.
fn unified(op: BinaryOp, left: Expr, right: Expr, span: Span) -> Lowered<Expr> {
    let verb = if op == BinaryOp::Concat { "joined" } else { "compared" };
    let odd = || Diagnostic::error(span, format!("{} cannot be {verb} with {}", a(left.ty()), a(right.ty())));
    let ty = common(left.ty(), right.ty()).ok_or_else(odd)?;
    Ok(Expr::binary(op, widened(left, &ty), widened(right, &ty), span))
}
