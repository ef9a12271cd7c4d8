//! Expressions: immutable trees whose clones share their nodes.
//!
//! The constructors work out each node's type and fold constants. A constant operation that faults is left standing,
//! so that it is an error only if it is reached. Front ends check types first; nothing here rejects an expression.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use surely_base::Span;

use crate::{BinaryOp, Type, UnaryOp, Value};

surely_base::id! {
    /// A variable, as a position in the table of its program or model.
    pub VarId
}

/// The most nodes that are remembered of how an irrational constant was written.
const MAX_ORIGIN: usize = 64;

/// A typed expression. Equality and hashing go by structure and ignore spans.
#[derive(Clone)]
pub struct Expr(Arc<Node>);

struct Node {
    kind: ExprKind,
    ty: Type,
    span: Span,
    depth: u32,
    hash: u64,
    /// For a constant that is known only within bounds, the operation that it was folded from.
    origin: Option<Expr>,
}

/// The outermost form of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// A value.
    Constant(Value),
    /// A variable.
    Variable(VarId),
    /// An operator on one operand.
    Unary(UnaryOp, Expr),
    /// An operator on two.
    Binary(BinaryOp, Expr, Expr),
    /// `condition ? then : otherwise`; only the branch taken is evaluated.
    If(Expr, Expr, Expr),
    /// `[a, b, c]`
    List(Vec<Expr>),
    /// A list, a position and an item: that list with the item at the position.
    Store(Expr, Expr, Expr),
    /// `[item for variable in source if filter]`
    Comprehension(Comprehension),
}

/// `[item for variable in source if filter]`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comprehension {
    /// What each element that passes becomes.
    pub item: Expr,
    /// Stands for the element in `item` and `filter`, and is used for nothing else.
    pub variable: VarId,
    /// The list that is run through.
    pub source: Expr,
    /// Which elements pass.
    pub filter: Expr,
}

impl ExprKind {
    /// The direct subexpressions, in the order of evaluation.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Expr> {
        let (fixed, items): (_, &[Expr]) = match self {
            ExprKind::Constant(_) | ExprKind::Variable(_) => ([None; 3], &[]),
            ExprKind::Unary(_, a) => ([Some(a), None, None], &[]),
            ExprKind::Binary(_, a, b) => ([Some(a), Some(b), None], &[]),
            ExprKind::If(a, b, c) | ExprKind::Store(a, b, c) => ([a, b, c].map(Some), &[]),
            ExprKind::Comprehension(each) => ([&each.source, &each.filter, &each.item].map(Some), &[]),
            ExprKind::List(items) => ([None; 3], items),
        };
        fixed.into_iter().flatten().chain(items)
    }
}

impl Expr {
    fn node(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr::derived(kind, ty, span, None)
    }

    fn derived(kind: ExprKind, ty: Type, span: Span, origin: Option<Expr>) -> Expr {
        let depth = kind.children().map(Expr::depth).max().map_or(0, |deepest| deepest + 1);
        let hash = FxBuildHasher.hash_one(&kind);
        Expr(Arc::new(Node { kind, ty, span, depth, hash, origin }))
    }

    /// The node, or its value if its operands are constants and it has one.
    fn folded(kind: ExprKind, ty: Type, span: Span) -> Expr {
        let closed = kind.children().all(|child| child.as_constant().is_some());
        let expr = Expr::node(kind, ty, span);
        match closed.then(|| expr.evaluate(&[])) {
            Some(Ok(value)) => {
                let is_rough = matches!(value, Value::Enclosed(_))
                    || (value.as_list().is_some() && expr.kind().children().any(|child| child.0.origin.is_some()));
                let origin = (is_rough && expr.written_size() <= MAX_ORIGIN).then(|| expr.clone());
                Expr::derived(ExprKind::Constant(value), expr.ty().clone(), span, origin)
            }
            _ => expr,
        }
    }

    fn written_size(&self) -> usize {
        1 + self.written().kind().children().map(Expr::written_size).sum::<usize>()
    }

    /// A constant, of the least type that holds it.
    pub fn constant(value: impl Into<Value>, span: Span) -> Expr {
        let value = value.into();
        let ty = value.ty();
        Expr::node(ExprKind::Constant(value), ty, span)
    }

    /// A constant that stands in no source text.
    pub fn literal(value: impl Into<Value>) -> Expr {
        Expr::constant(value, Span::NONE)
    }

    /// A variable.
    pub fn variable(id: VarId, ty: Type, span: Span) -> Expr {
        Expr::node(ExprKind::Variable(id), ty, span)
    }

    /// An operator on one operand.
    pub fn unary(op: UnaryOp, operand: Expr, span: Span) -> Expr {
        let ty = op.result_type(operand.ty());
        Expr::folded(ExprKind::Unary(op, operand), ty, span)
    }

    /// An operator on two operands.
    pub fn binary(op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            let neutral = op == BinaryOp::And;
            match (left.as_bool(), right.as_bool()) {
                (Some(truth), _) => return if truth == neutral { right } else { left },
                (_, Some(truth)) if truth == neutral => return left,
                _ => {}
            }
        }
        let ty = op.result_type(left.ty(), right.ty());
        Expr::folded(ExprKind::Binary(op, left, right), ty, span)
    }

    /// `first..last`, not folded even if both are constants, for a loop that need not hold the list.
    pub fn range(first: Expr, last: Expr, span: Span) -> Expr {
        Expr::node(ExprKind::Binary(BinaryOp::Range, first, last), Type::list_of(Type::Int), span)
    }

    /// `condition ? then : otherwise`
    pub fn conditional(condition: Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
        let ty = then.ty().join(otherwise.ty()).unwrap_or_else(|| then.ty().clone());
        match condition.as_bool() {
            Some(truth) => if truth { then } else { otherwise }.with_type(ty),
            None => Expr::node(ExprKind::If(condition, then, otherwise), ty, span),
        }
    }

    /// `[a, b, c]`
    pub fn list(items: Vec<Expr>, span: Span) -> Expr {
        let element = items.iter().fold(Type::Never, |ty, item| ty.join(item.ty()).unwrap_or(ty));
        Expr::folded(ExprKind::List(items), Type::list_of(element), span)
    }

    /// `list` with `item` at the position `index`.
    pub fn store(list: Expr, index: Expr, item: Expr, span: Span) -> Expr {
        let ty = list.ty().join(&Type::list_of(item.ty().clone())).unwrap_or_else(|| list.ty().clone());
        Expr::folded(ExprKind::Store(list, index, item), ty, span)
    }

    /// A comprehension. One that has no free variables is folded.
    pub fn comprehension(each: Comprehension, span: Span) -> Expr {
        let ty = Type::list_of(each.item.ty().clone());
        let expr = Expr::node(ExprKind::Comprehension(each), ty.clone(), span);
        match expr.variables().is_empty().then(|| expr.evaluate(&[])) {
            Some(Ok(value)) => Expr::node(ExprKind::Constant(value), ty, span),
            _ => expr,
        }
    }

    /// Joins operands by an associative operator, in order, in a tree of logarithmic depth. None if there are none.
    pub fn chain(op: BinaryOp, operands: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        let mut layer: Vec<Expr> = operands.into_iter().collect();
        while layer.len() > 1 {
            let join = |pair: &[Expr]| pair.iter().cloned().reduce(|left, right| left.with(op, right));
            layer = layer.chunks(2).filter_map(join).collect();
        }
        layer.pop()
    }

    /// The conjunction; true of none.
    pub fn all(conjuncts: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::chain(BinaryOp::And, conjuncts).unwrap_or_else(|| Expr::literal(true))
    }

    /// The disjunction; false of none.
    pub fn any(disjuncts: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::chain(BinaryOp::Or, disjuncts).unwrap_or_else(|| Expr::literal(false))
    }

    /// `self op right`, spanning both.
    #[must_use]
    pub fn with(self, op: BinaryOp, right: Expr) -> Expr {
        let span = if self.span() == Span::NONE { right.span() } else { self.span().to(right.span()) };
        Expr::binary(op, self, right, span)
    }

    /// `op self`, at the same place.
    #[must_use]
    pub fn under(self, op: UnaryOp) -> Expr {
        let span = self.span();
        Expr::unary(op, self, span)
    }

    /// The same expression under a type that the caller knows its values to have, as `1.0` is a `Real`.
    #[must_use]
    pub fn with_type(self, ty: Type) -> Expr {
        if *self.ty() == ty { self } else { Expr::derived(self.kind().clone(), ty, self.span(), self.0.origin.clone()) }
    }

    /// The same expression at another place.
    #[must_use]
    pub fn with_span(self, span: Span) -> Expr {
        Expr::derived(self.kind().clone(), self.ty().clone(), span, self.0.origin.clone())
    }

    /// The outermost form.
    #[inline]
    pub fn kind(&self) -> &ExprKind {
        &self.0.kind
    }

    /// The expression itself, or for a constant such as `exp(1)` the operation that says exactly which number it is.
    pub fn written(&self) -> &Expr {
        self.0.origin.as_ref().unwrap_or(self)
    }

    /// The type.
    #[inline]
    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    /// The place in the source.
    #[inline]
    pub fn span(&self) -> Span {
        self.0.span
    }

    /// The longest chain of operators in it.
    #[inline]
    pub fn depth(&self) -> u32 {
        self.0.depth
    }

    /// The value, if this is a constant.
    #[inline]
    pub fn as_constant(&self) -> Option<&Value> {
        if let ExprKind::Constant(value) = self.kind() { Some(value) } else { None }
    }

    /// The truth value, if this is a constant one.
    pub fn as_bool(&self) -> Option<bool> {
        self.as_constant()?.as_bool()
    }

    /// The variable, if this is just that.
    pub fn as_variable(&self) -> Option<VarId> {
        if let ExprKind::Variable(id) = *self.kind() { Some(id) } else { None }
    }

    /// Identifies this very node while it lives, for walks that visit a shared node once.
    #[inline]
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// Runs `recurse`, which descends into this expression, on a stack that is sure to hold it.
    #[inline]
    pub fn descend<R>(&self, recurse: impl FnOnce() -> R) -> R {
        with_stack_for(self.depth(), recurse)
    }
}

#[inline]
fn with_stack_for<R>(depth: u32, recurse: impl FnOnce() -> R) -> R {
    if depth < 16 { recurse() } else { stacker::maybe_grow(256 << 10, 4 << 20, recurse) }
}

impl Drop for Node {
    fn drop(&mut self) {
        with_stack_for(self.depth, || self.kind = ExprKind::Variable(VarId(0)));
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.0.hash == other.0.hash && self.descend(|| self.kind() == other.kind()))
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.descend(|| self.kind().fmt(f))
    }
}
