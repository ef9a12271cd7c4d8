//! The way out to the reference semantics: one lane's variables as values, and values as doubles again.

use std::sync::Arc;

use surely_base::number::rational::{ratio, size_in_bits};
use surely_base::{Failure, Rational};
use surely_ir::program::{Role, Variable};
use surely_ir::{Expr, ExprKind, Fault, Type, Value, VarId};

use super::code::{Held, Inputs};
use super::kernels::{DRIFT, EXACT};
use super::lanes::{Lanes, Tile};

/// The most bits of a fraction that a double is unlikely to be near by chance.
const SHORT_BITS: usize = 34;

/// The value that a double stands for: a short decimal if it is the rounding of one.
pub(super) fn value_of(number: f64, ty: &Type) -> Value {
    let millionths = (number * 1e6).round();
    match ty {
        Type::Bool => Value::Bool(number != 0.0),
        _ if number.abs() < EXACT && number == number as i64 as f64 => Value::Int(number as i64),
        _ if number.abs() < 1e6 && millionths / 1e6 == number => ratio(millionths as i64, 1_000_000).into(),
        _ => match Rational::try_from(number) {
            Ok(exact) => exact.into(),
            Err(_) if number < 0.0 => Value::NegativeInfinity,
            Err(_) => Value::Infinity,
        },
    }
}

/// The value by which a table names a real number: a short fraction if it is within rounding of one.
pub(super) fn fraction_near(number: f64) -> Value {
    let [low, high] = [-DRIFT, DRIFT].map(|drift| Rational::try_from(number + number.abs() * drift).ok());
    let simplest = low.zip(high).map(|(low, high)| Rational::simplest_in(low, high));
    let short = simplest.filter(|simplest| size_in_bits(simplest) <= SHORT_BITS);
    short.map_or_else(|| value_of(number, &Type::Real), Value::from)
}

/// The double for a value; NaN for a list, and for an integer that no double tells from its neighbours.
pub(super) fn number_of(value: &Value) -> f64 {
    let number = value.as_small().map_or_else(|| value.approximate(), |small| small as f64);
    if number.abs() >= EXACT && value.is_integer() { f64::NAN } else { number }
}

/// Rounds the reals in a value to doubles, so that fractions do not grow from step to step.
fn round(value: &mut Value) {
    match value {
        Value::List(items) if items.iter().any(is_long) => Arc::make_mut(items).iter_mut().for_each(round),
        Value::Fraction(_) | Value::Enclosed(_) if is_long(value) => {
            *value = value_of(value.approximate(), &Type::Real)
        }
        _ => {}
    }
}

fn is_long(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(is_long),
        Value::Fraction(number) => !number.is_int() && size_in_bits(number) > 160,
        other => matches!(other, Value::Enclosed(_)),
    }
}

/// One lane in the middle of a block.
pub(super) struct Lane<'a> {
    pub(super) variables: &'a [Variable],
    pub(super) inputs: &'a Inputs,
    pub(super) tile: &'a Tile,
    /// Its position in the tile, and its number.
    pub(super) position: usize,
    pub(super) lane: usize,
}

impl Lane<'_> {
    fn read(&self, lanes: &Lanes, variable: VarId) -> Value {
        let ty = &self.variables[variable.index()].ty;
        let number = |&register: &usize| self.tile.register(register)[self.position];
        let held = self.inputs.iter().find(|(known, _)| *known == variable).map_or(&Held::Boxed, |(_, held)| held);
        match held {
            _ if held.registers().iter().any(|register| number(register).is_nan()) => lanes.boxed(variable, self.lane),
            Held::Scalar(register) => value_of(number(register), ty),
            Held::Spread(items) => {
                Value::list(items.iter().map(|item| value_of(number(item), ty.element().unwrap_or(ty))))
            }
            Held::Table(table) => table.value.clone(),
            Held::Boxed => lanes.boxed(variable, self.lane),
        }
    }

    pub(super) fn evaluate(&self, lanes: &Lanes, expr: &Expr) -> Result<Value, Fault> {
        expr.evaluate_with(|variable| self.read(lanes, variable))
    }

    /// The new value of a variable. A list that is only changed at one position is not copied.
    pub(super) fn assigned(&self, lanes: &mut Lanes, target: VarId, expr: &Expr) -> Result<Value, Fault> {
        let rounded = |lanes: &Lanes, expr: &Expr| {
            let mut value = self.evaluate(lanes, expr)?;
            round(&mut value);
            Ok(value)
        };
        match expr.kind() {
            ExprKind::Store(list, index, item) if list.as_variable() == Some(target) => {
                let (list, index, item) =
                    (self.read(lanes, target), self.evaluate(lanes, index)?, rounded(lanes, item)?);
                lanes.set_boxed(target, self.lane, Value::Int(0));
                surely_ir::store(list, &index, item).map_err(|fault| fault.at(expr.span()))
            }
            ExprKind::Variable(source) => Ok(self.read(lanes, *source)),
            _ => rounded(lanes, expr),
        }
    }

    /// A variable's value as people would write it.
    pub(super) fn shown(&self, lanes: &Lanes, variable: VarId) -> String {
        fn text(value: &Value) -> String {
            match value {
                Value::List(items) => format!("[{}]", items.iter().map(text).collect::<Vec<_>>().join(", ")),
                Value::Fraction(_) if !value.is_integer() => format!("{:?}", value.approximate()),
                _ => value.to_string(),
            }
        }
        text(&self.read(lanes, variable))
    }

    /// A fault, with the values that led to it.
    pub(super) fn failure(&self, lanes: &Lanes, fault: Fault) -> Failure {
        let named = self.inputs.iter().filter_map(|&(id, _)| {
            let variable = &self.variables[id.index()];
            let is_intact = self.read(lanes, id).as_list().is_some() == variable.ty.element().is_some();
            let is_named = !variable.name.is_empty() && !matches!(variable.role, Role::Temporary);
            (is_named && is_intact).then(|| format!("{} = {}", variable.name, self.shown(lanes, id)))
        });
        match (Failure::from(fault), named.collect::<Vec<_>>().join(", ")) {
            (Failure::Input(error), state) if !state.is_empty() => {
                error.with_note(format!("in a run where {state}")).into()
            }
            (failure, _) => failure,
        }
    }
}
