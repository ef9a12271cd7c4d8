//! Arithmetic beyond 64-bit integers: exact on fractions, by enclosures where a result is irrational.

use dashu_base::{BitTest, NthRoot, UnsignedAbs};
use surely_base::number::rational::{ratio, size_in_bits};
use surely_base::{Float, Integer, Interval, Natural, Quantity, Rational, Wide};

use crate::{BinaryOp, FaultKind, Value};

/// The most bits in one fraction. Repeated squaring passes any memory in a few dozen steps, so there has to be a limit.
const MAX_BITS: usize = 1 << 24;
/// Reducing a fraction takes quadratic time, and beyond this many bits more than a second.
const MAX_REDUCED_BITS: usize = 1 << 20;
const TOO_LARGE: FaultKind = FaultKind::TooLarge("a number has at most 2^24 bits");

pub(crate) fn half() -> Value {
    ratio(1, 2).into()
}

fn number(value: &Value) -> Result<Quantity, FaultKind> {
    match value.to_quantity() {
        Quantity::Undefined => Err(FaultKind::Expected("a number", value.clone())),
        quantity => Ok(quantity),
    }
}

fn bounds(value: &Value) -> Result<Interval<Wide>, FaultKind> {
    value.to_quantity().enclosure().ok_or_else(|| FaultKind::Expected("a number", value.clone()))
}

fn result(quantity: Quantity) -> Result<Value, FaultKind> {
    if quantity.as_exact().is_some_and(|exact| size_in_bits(exact) > MAX_BITS) {
        return Err(TOO_LARGE);
    }
    Value::from_quantity(quantity).ok_or(FaultKind::Undefined("the difference or quotient of two infinities"))
}

/// Whether a comparison holds of the true values.
pub(crate) fn holds(comparison: BinaryOp, a: &Value, b: &Value) -> Result<bool, FaultKind> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    if let Some(order) = number(a)?.compare(&number(b)?) {
        return Ok(comparison.accepts(order));
    }
    // Bounds that only touch still rule one order out, which may be enough.
    let (a, b) = (bounds(a)?, bounds(b)?);
    let possible = [(Less, a.lo < b.hi), (Greater, a.hi > b.lo)];
    let verdict = comparison.accepts(Equal);
    let agreed = possible.iter().all(|&(order, possible)| !possible || comparison.accepts(order) == verdict);
    if agreed { Ok(verdict) } else { Err(FaultKind::Undecided) }
}

/// One of `+ - * / min max`.
pub(crate) fn combine(op: BinaryOp, a: &Value, b: &Value) -> Result<Value, FaultKind> {
    let (mut x, y) = (number(a)?, number(b)?);
    if x.as_exact().zip(y.as_exact()).is_some_and(|(x, y)| is_slow_to_reduce(op, x, y)) {
        x = Quantity::Within(bounds(a)?);
    }
    result(match op {
        BinaryOp::Add => &x + &y,
        BinaryOp::Sub => &x - &y,
        BinaryOp::Mul => &x * &y,
        BinaryOp::Min => x.min(&y),
        BinaryOp::Max => x.max(&y),
        _ if holds(BinaryOp::Eq, b, &Value::Int(0))? => return Err(FaultKind::DivisionByZero),
        _ => &x / &y,
    })
}

/// Whether the exact result needs the common divisor of two very long numbers.
fn is_slow_to_reduce(op: BinaryOp, x: &Rational, y: &Rational) -> bool {
    let long =
        |it: &Rational| [it.numerator().bit_len(), it.denominator().bit_len()].map(|bits| bits > MAX_REDUCED_BITS);
    let ([above, below], [other_above, other_below]) = (long(x), long(y));
    match op {
        BinaryOp::Add | BinaryOp::Sub => below && other_below,
        BinaryOp::Mul => (above && other_below) || (below && other_above),
        BinaryOp::Div => (above && other_above) || (below && other_below),
        _ => false,
    }
}

pub(crate) fn floor(value: &Value) -> Result<Value, FaultKind> {
    match number(value)? {
        Quantity::Exact(exact) => Ok(exact.floor().into()),
        Quantity::Within(bounds) => {
            let whole = |end: Wide| match end.parts().1 {
                64.. => None,
                ..0 => Some(Integer::from(-i64::from(end < Wide::ZERO))),
                _ => end.to_rational().map(|exact| exact.floor()),
            };
            whole(bounds.lo)
                .filter(|lo| Some(lo) == whole(bounds.hi).as_ref())
                .map(Value::from)
                .ok_or(FaultKind::Undecided)
        }
        _ => Err(FaultKind::Expected("a finite number", value.clone())),
    }
}

pub(crate) fn exp(value: &Value) -> Result<Value, FaultKind> {
    match value {
        Value::Infinity => Ok(Value::Infinity),
        Value::NegativeInfinity => Ok(Value::Int(0)),
        _ => result(bounds(value)?.exp().into()),
    }
}

pub(crate) fn log(value: &Value) -> Result<Value, FaultKind> {
    if !holds(BinaryOp::Gt, value, &Value::Int(0))? {
        return Err(FaultKind::Expected("a positive number under the logarithm", value.clone()));
    }
    result(bounds(value)?.ln().into())
}

pub(crate) fn log_base(value: &Value, base: &Value) -> Result<Value, FaultKind> {
    let rough = combine(BinaryOp::Div, &log(value)?, &log(base)?)?;
    let guess = |float: f64| Value::Int(float.round() as i64);
    let gives = |base: &Value, exponent: &Value, goal: &Value| {
        goal.to_rational().is_some() && power(base, exponent).is_ok_and(|power| power == *goal)
    };
    let (whole, inverse) = (guess(rough.approximate()), guess(rough.approximate().recip()));
    if gives(base, &whole, value) {
        Ok(whole)
    } else if gives(value, &inverse, base) {
        combine(BinaryOp::Div, &Value::Int(1), &inverse)
    } else {
        Ok(rough)
    }
}

pub(crate) fn power(base: &Value, exponent: &Value) -> Result<Value, FaultKind> {
    let zero = Value::Int(0);
    if let Some(whole) = exponent.to_rational().filter(Rational::is_int) {
        let magnitude = natural_power(base, &whole.numerator().unsigned_abs())?;
        return if *exponent < zero { combine(BinaryOp::Div, &Value::Int(1), &magnitude) } else { Ok(magnitude) };
    }
    if holds(BinaryOp::Lt, base, &zero)? {
        return Err(FaultKind::Undefined("a root or fractional power of a negative number"));
    }
    if *base == zero {
        return if holds(BinaryOp::Gt, exponent, &zero)? { Ok(zero) } else { Err(FaultKind::DivisionByZero) };
    }
    if let Some((base, exponent)) = base.to_rational().zip(exponent.to_rational())
        && let Some(root) = exact_root(&base, exponent.denominator())
    {
        return power(&root.into(), &exponent.numerator().clone().into());
    }
    let base = bounds(base)?;
    result(if *exponent == half() { base.sqrt() } else { (base.ln() * bounds(exponent)?).exp() }.into())
}

fn natural_power(base: &Value, exponent: &Natural) -> Result<Value, FaultKind> {
    match base.as_small() {
        _ if exponent.is_zero() => return Ok(Value::Int(1)),
        Some(-1) if !exponent.bit(0) => return Ok(Value::Int(1)),
        Some(unit @ -1..=1) => return Ok(Value::Int(unit)),
        _ => {}
    }
    let exponent = u32::try_from(exponent).map_err(|_| TOO_LARGE)?;
    match base.to_rational() {
        Some(exact) if (size_in_bits(&exact) - 2).saturating_mul(exponent as usize) > MAX_BITS => Err(TOO_LARGE),
        Some(exact) => Ok(exact.pow(exponent as isize).into()),
        None => result(bounds(base)?.powi(exponent.into()).into()),
    }
}

/// The root of a positive fraction, if that is a fraction too.
fn exact_root(value: &Rational, degree: &Natural) -> Option<Rational> {
    if value.is_one() {
        return Some(Rational::ONE);
    }
    let degree = usize::try_from(degree).ok().filter(|&degree| degree <= size_in_bits(value))?;
    let root = |natural: &Natural| Some(NthRoot::nth_root(natural, degree)).filter(|root| root.pow(degree) == *natural);
    Some(Rational::from_parts(root(&value.numerator().unsigned_abs())?.into(), root(value.denominator())?))
}
