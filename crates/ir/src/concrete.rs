//! The domain of concrete values: the reference meaning of an expression.

use std::sync::Arc;

use crate::operator::{items, position};
use crate::{BinaryOp, Comprehension, Domain, Expr, Fault, FaultKind, UnaryOp, Value, VarId};

/// `list` with `item` at the position `index`. A list that nothing else refers to is changed in place.
pub fn store(mut list: Value, index: &Value, item: Value) -> Result<Value, FaultKind> {
    let position = position(&list, index)?;
    if let Value::List(items) = &mut list {
        Arc::make_mut(items)[position] = item;
    }
    Ok(list)
}

impl Expr {
    /// The value in a state that holds each variable at its index.
    pub fn evaluate(&self, state: &[Value]) -> Result<Value, Fault> {
        self.evaluate_with(|id| state[id.index()].clone())
    }

    /// The value where `read` gives the free variables.
    pub fn evaluate_with(&self, read: impl FnMut(VarId) -> Value) -> Result<Value, Fault> {
        Concrete { read, bound: Vec::new(), items: 0 }.evaluate(self)
    }
}

struct Concrete<R> {
    read: R,
    /// The variables of the comprehensions that are being run through, innermost last.
    bound: Vec<(VarId, Value)>,
    /// How many items of lists have been made or run through.
    items: usize,
}

impl<R> Concrete<R> {
    /// Counts the items of a value. No budget is polled here, so nested comprehensions need a limit.
    fn count(&mut self, value: &Value, at: &Expr) -> Result<(), Fault> {
        self.items += value.as_list().map_or(0, <[Value]>::len);
        let too_many = FaultKind::TooLarge("an expression runs through at most 2^26 items");
        if self.items > 1 << 26 { Err(too_many.at(at.span())) } else { Ok(()) }
    }
}

const TRUE: Value = Value::Bool(true);

impl<R: FnMut(VarId) -> Value> Domain for Concrete<R> {
    type Value = Value;
    type Error = Fault;

    fn constant(&mut self, value: &Value, _: &Expr) -> Result<Value, Fault> {
        Ok(value.clone())
    }

    fn variable(&mut self, id: VarId, _: &Expr) -> Result<Value, Fault> {
        let bound = self.bound.iter().rfind(|(variable, _)| *variable == id);
        Ok(bound.map_or_else(|| (self.read)(id), |(_, value)| value.clone()))
    }

    fn unary(&mut self, op: UnaryOp, operand: Value, at: &Expr) -> Result<Value, Fault> {
        if op != UnaryOp::Len {
            self.count(&operand, at)?;
        }
        op.apply(&operand).map_err(|fault| fault.at(at.span()))
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value, at: &Expr) -> Result<Value, Fault> {
        let result = op.apply(&left, &right).map_err(|fault| fault.at(at.span()))?;
        if op != BinaryOp::Index {
            self.count(if op.is_predicate() { &right } else { &result }, at)?;
        }
        Ok(result)
    }

    fn select(&mut self, condition: Value, then: &Expr, otherwise: &Expr, _: &Expr) -> Result<Value, Fault> {
        self.evaluate(if condition == TRUE { then } else { otherwise })
    }

    fn connective(&mut self, op: BinaryOp, left: Value, right: &Expr, _: &Expr) -> Result<Value, Fault> {
        if (left == TRUE) == (op == BinaryOp::And) { self.evaluate(right) } else { Ok(left) }
    }

    fn list(&mut self, items: Vec<Value>, _: &Expr) -> Result<Value, Fault> {
        Ok(Value::List(Arc::new(items)))
    }

    fn store(&mut self, list: Value, index: Value, item: Value, at: &Expr) -> Result<Value, Fault> {
        store(list, &index, item).map_err(|fault| fault.at(at.span()))
    }

    fn comprehension(&mut self, source: Value, each: &Comprehension, at: &Expr) -> Result<Value, Fault> {
        let mut kept = Vec::new();
        self.count(&source, at)?;
        for element in items(&source).map_err(|fault| fault.at(at.span()))? {
            self.bound.push((each.variable, element.clone()));
            if self.evaluate(&each.filter)? == TRUE {
                kept.push(self.evaluate(&each.item)?);
            }
            self.bound.pop();
        }
        self.list(kept, at)
    }
}
