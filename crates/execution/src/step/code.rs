//! Expressions, ready to be evaluated on registers.
//!
//! The fast path computes with machine integers and gives up on anything else, a fault included. The evaluation of `ir`
//! then has the last word.

use std::cell::Cell;

use surely_base::{Budget, Span};
use surely_ir::{BinaryOp, Expr, ExprKind, Fault, FaultKind, Type, UnaryOp, Value};

/// The fast path is run and dropped recursively, so what lies deeper than this is left to `ir`.
const MAX_NESTING: u32 = 200;

/// The values of the variables, and the last difference that was cut off at 0.
pub(crate) struct Reading<'a> {
    pub(crate) values: &'a [Value],
    pub(crate) truncated: &'a Cell<Option<Span>>,
    pub(crate) budget: &'a Budget,
}

impl Reading<'_> {
    /// The evaluation of `ir`. On long lists and fractions one of these is slow, so each polls the budget.
    fn evaluate(&self, expr: &Expr) -> Result<Value, Fault> {
        self.budget.check().map_err(|stop| FaultKind::from(stop).at(expr.span()))?;
        expr.evaluate(self.values)
    }
}

#[derive(Debug)]
pub(crate) struct Code {
    expr: Expr,
    fast: Fast,
}

#[derive(Debug)]
enum Fast {
    Constant(i64),
    Variable(usize),
    /// A variable and a constant: most tests and updates.
    Simple(BinaryOp, usize, i64),
    Unary(UnaryOp, Box<Fast>),
    Binary(BinaryOp, Box<[Fast; 2]>),
    Monus(Span, Box<[Fast; 2]>),
    /// The operands of a chain of `Or` (true) or `And` (false).
    Junction(bool, Vec<Fast>),
    Select(Box<[Fast; 3]>),
    /// A constant that is no machine integer.
    Datum(Value),
    Item(Box<[Fast; 2]>),
    Length(Box<Fast>),
    Other(Expr),
}

impl Code {
    pub(crate) fn new(expr: &Expr) -> Code {
        Code { expr: expr.clone(), fast: Fast::new(expr, 0) }
    }

    pub(crate) fn expr(&self) -> &Expr {
        &self.expr
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.expr.as_constant().is_some()
    }

    pub(crate) fn span(&self) -> Span {
        self.expr.span()
    }

    #[inline(always)]
    pub(crate) fn value(&self, reading: &Reading) -> Result<Value, Fault> {
        if let Fast::Other(_) = self.fast {
            return reading.evaluate(&self.expr);
        }
        match self.fast.small(reading) {
            Some(small) if matches!(self.expr.ty(), Type::Bool) => Ok(Value::Bool(small != 0)),
            Some(small) => Ok(Value::Int(small)),
            None => self.fast.stored(reading).cloned().map_or_else(|| reading.evaluate(&self.expr), Ok),
        }
    }

    #[inline(always)]
    pub(crate) fn holds(&self, reading: &Reading) -> Result<bool, Fault> {
        match self.fast.small(reading) {
            Some(small) => Ok(small != 0),
            None => Ok(reading.evaluate(&self.expr)? == Value::Bool(true)),
        }
    }
}

impl Fast {
    fn new(expr: &Expr, nesting: u32) -> Fast {
        let inner = |operand| Fast::new(operand, nesting + 1);
        let scalar = |operand: &Expr| operand.ty().element().is_none();
        match expr.kind() {
            _ if nesting > MAX_NESTING => Fast::Other(expr.clone()),
            ExprKind::Constant(value) => value.as_small().map_or_else(|| Fast::Datum(value.clone()), Fast::Constant),
            ExprKind::Variable(id) => Fast::Variable(id.index()),
            ExprKind::Unary(UnaryOp::Len, list) if inner(list).is_stored() => Fast::Length(Box::new(inner(list))),
            ExprKind::Unary(op, operand) if scalar(operand) => Fast::Unary(*op, Box::new(inner(operand))),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), ..) => {
                Fast::Junction(*op == BinaryOp::Or, expr.operands(*op).into_iter().map(inner).collect())
            }
            ExprKind::Binary(op, left, right) => match (op, inner(left), inner(right)) {
                (BinaryOp::Index, list, index) if list.is_stored() => Fast::Item(Box::new([list, index])),
                _ if ![expr, left, right].into_iter().all(scalar) => Fast::Other(expr.clone()),
                (BinaryOp::Monus, left, right) => Fast::Monus(expr.span(), Box::new([left, right])),
                (_, Fast::Variable(variable), Fast::Constant(constant)) => Fast::Simple(*op, variable, constant),
                (_, left, right) => Fast::Binary(*op, Box::new([left, right])),
            },
            ExprKind::If(test, then, otherwise) if scalar(expr) => {
                Fast::Select(Box::new([test, then, otherwise].map(inner)))
            }
            _ => Fast::Other(expr.clone()),
        }
    }

    fn is_stored(&self) -> bool {
        matches!(self, Fast::Variable(_) | Fast::Datum(_) | Fast::Item(_))
    }

    /// The value, if it lies in a register or in the code.
    #[inline]
    fn stored<'a>(&'a self, reading: &Reading<'a>) -> Option<&'a Value> {
        match self {
            Fast::Variable(variable) => Some(&reading.values[*variable]),
            Fast::Datum(value) => Some(value),
            Fast::Item(parts) => {
                parts[0].stored(reading)?.as_list()?.get(usize::try_from(parts[1].small(reading)?).ok()?)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn small(&self, reading: &Reading) -> Option<i64> {
        match *self {
            Fast::Constant(constant) => Some(constant),
            Fast::Variable(variable) => reading.values[variable].as_small(),
            _ => self.composite(reading),
        }
    }

    fn composite(&self, reading: &Reading) -> Option<i64> {
        match self {
            Fast::Simple(op, variable, constant) => op.apply_small(reading.values[*variable].as_small()?, *constant),
            Fast::Unary(op, operand) => op.apply_small(operand.small(reading)?),
            Fast::Binary(op, operands) => {
                let (left, right) = (operands[0].small(reading), operands[1].small(reading));
                op.apply_small(left?, right?)
            }
            Fast::Monus(span, operands) => {
                let (left, right) = (operands[0].small(reading)?, operands[1].small(reading)?);
                if left < right {
                    reading.truncated.set(Some(*span));
                }
                BinaryOp::Monus.apply_small(left, right)
            }
            Fast::Junction(decisive, operands) => {
                for operand in operands {
                    if (operand.small(reading)? != 0) == *decisive {
                        return Some((*decisive).into());
                    }
                }
                Some((!decisive).into())
            }
            Fast::Select(parts) => parts[if parts[0].small(reading)? != 0 { 1 } else { 2 }].small(reading),
            Fast::Length(list) => Some(list.stored(reading)?.as_list()?.len() as i64),
            Fast::Other(expr) => reading.evaluate(expr).ok()?.as_small(),
            _ => self.stored(reading)?.as_small(),
        }
    }
}
