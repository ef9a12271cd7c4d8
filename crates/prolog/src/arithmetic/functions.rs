//! The evaluable functions. They follow SWI-Prolog, and ProbLog (which computes as Python does) where a second table
//! says so.

use std::cmp::Ordering;
use std::f64::consts;

use dashu_base::{BitTest, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Number::{self, Float, Int};

/// The size of the largest integer that is computed. One multiplication of this size takes about a second.
const MAX_BITS: usize = 1 << 26;

/// Why a function has no value.
#[derive(Debug)]
pub(super) enum Undefined {
    /// An argument is not of the named type.
    Type(&'static str, Number),
    /// An evaluation error of ISO Prolog.
    Evaluation(&'static str),
    TooLarge,
}

type Value = Result<Number, Undefined>;

const ZERO_DIVISOR: Undefined = Undefined::Evaluation("zero_divisor");
const UNDEFINED: Undefined = Undefined::Evaluation("undefined");

#[derive(Clone, Copy)]
pub(super) enum Rule {
    Constant(f64),
    Whole(i64),
    /// A function of one float.
    Real(fn(f64) -> f64),
    Unary(fn(&Number) -> Value),
    Binary(fn(&Number, &Number) -> Value),
    /// A function of the engine's state, with this many arguments.
    Impure(usize),
}

use Rule::{Binary, Constant, Impure, Real, Unary, Whole};

impl Rule {
    pub(super) fn arity(self) -> usize {
        match self {
            Constant(_) | Whole(_) => 0,
            Real(_) | Unary(_) => 1,
            Binary(_) => 2,
            Impure(arity) => arity,
        }
    }
}

/// The first three are those that the machine has instructions for.
pub(super) const FUNCTIONS: &[(&str, Rule)] = &[
    ("+", Binary(|a, b| field(a, b, i64::checked_add, |a, b| a + b, |a, b| a + b, |a, b| a + b))),
    ("-", Binary(|a, b| field(a, b, i64::checked_sub, |a, b| a - b, |a, b| a - b, |a, b| a - b))),
    ("*", Binary(|a, b| field(a, b, i64::checked_mul, |a, b| a * b, |a, b| a * b, |a, b| a * b))),
    ("/", Binary(divide)),
    ("//", Binary(|a, b| division(a, b, i64::checked_div, |a, b| a / b))),
    ("rem", Binary(|a, b| division(a, b, i64::checked_rem, |a, b| a % b))),
    ("mod", Binary(modulo)),
    ("div", Binary(floor_divide)),
    ("rdiv", Binary(|a, b| Ok((fraction(a)? / fraction(nonzero(b)?)?).into()))),
    ("min", Binary(|a, b| Ok(extreme(a, b, Ordering::Less, b.is_float())))),
    ("max", Binary(|a, b| Ok(extreme(a, b, Ordering::Greater, b.is_float())))),
    ("**", Binary(power)),
    ("^", Binary(power)),
    ("exp", Binary(power)),
    (">>", Binary(|a, b| shift(a, &b.negated()))),
    ("<<", Binary(shift)),
    ("/\\", Binary(|a, b| integers(a, b, |a, b| Some(a & b), |a, b| a & b))),
    ("\\/", Binary(|a, b| integers(a, b, |a, b| Some(a | b), |a, b| a | b))),
    ("xor", Binary(exclusive_or)),
    ("#", Binary(exclusive_or)),
    ("><", Binary(exclusive_or)),
    ("gcd", Binary(|a, b| integers(a, b, |_, _| None, common_divisor))),
    ("lcm", Binary(|a, b| integers(a, b, |a, b| (a == 0 || b == 0).then_some(0), common_multiple))),
    ("atan2", Binary(|a, b| real(a.to_float().atan2(b.to_float()), &[a, b]))),
    ("atan", Binary(|a, b| real(a.to_float().atan2(b.to_float()), &[a, b]))),
    ("copysign", Binary(|a, b| Ok(Float(a.to_float().copysign(b.to_float()))))),
    ("log", Binary(|a, b| divide(&logarithm(b, f64::ln)?, &logarithm(a, f64::ln)?))),
    ("-", Unary(|a| Ok(a.negated()))),
    ("+", Unary(|a| Ok(a.clone()))),
    ("eval", Unary(|a| Ok(a.clone()))),
    ("abs", Unary(|a| Ok(if a.to_float().is_sign_negative() { a.negated() } else { a.clone() }))),
    ("sign", Unary(sign)),
    ("succ", Unary(|a| Ok((integer(a)? + IBig::ONE).into()))),
    ("\\", Unary(|a| Ok((!integer(a)?).into()))),
    ("msb", Unary(|a| Ok(Int(integer(positive(a)?)?.bit_len() as i64 - 1)))),
    ("lsb", Unary(|a| Ok(Int(integer(positive(a)?)?.trailing_zeros().unwrap_or(0) as i64)))),
    ("getbit", Binary(|a, b| modulo(&shift(a, &b.negated())?, &Int(2)))),
    ("nexttoward", Binary(|a, b| real(libm::nextafter(a.to_float(), b.to_float()), &[a, b]))),
    ("trunc", Unary(truncate)),
    ("popcount", Unary(|a| Ok(Int(integer(a)?.unsigned_abs().count_ones() as i64)))),
    ("numerator", Unary(|a| Ok(fraction(a)?.into_parts().0.into()))),
    ("denominator", Unary(|a| Ok(IBig::from(fraction(a)?.into_parts().1).into()))),
    ("rational", Unary(|a| Ok(a.to_fraction().ok_or(UNDEFINED)?.into()))),
    ("rationalize", Unary(rationalize)),
    ("integer", Unary(|a| rounded(a, f64::round, RBig::round))),
    ("round", Unary(|a| rounded(a, f64::round, RBig::round))),
    ("truncate", Unary(truncate)),
    ("floor", Unary(|a| rounded(a, f64::floor, RBig::floor))),
    ("ceiling", Unary(|a| rounded(a, f64::ceil, RBig::ceil))),
    ("log", Unary(|a| logarithm(a, f64::ln))),
    ("log2", Unary(|a| logarithm(a, f64::log2))),
    ("log10", Unary(|a| logarithm(a, f64::log10))),
    ("float", Real(|x| x)),
    ("float_integer_part", Unary(|a| if let Float(x) = a { Ok(Float(x.trunc())) } else { truncate(a) })),
    ("float_fractional_part", Real(f64::fract)),
    ("sqrt", Real(f64::sqrt)),
    ("exp", Real(f64::exp)),
    ("sin", Real(f64::sin)),
    ("cos", Real(f64::cos)),
    ("tan", Real(f64::tan)),
    ("cot", Real(|x| 1.0 / x.tan())),
    ("asin", Real(f64::asin)),
    ("acos", Real(f64::acos)),
    ("atan", Real(f64::atan)),
    ("sinh", Real(f64::sinh)),
    ("cosh", Real(f64::cosh)),
    ("tanh", Real(f64::tanh)),
    ("asinh", Real(libm::asinh)),
    ("acosh", Real(libm::acosh)),
    ("atanh", Real(libm::atanh)),
    ("erf", Real(libm::erf)),
    ("erfc", Real(libm::erfc)),
    ("gamma", Real(libm::tgamma)),
    ("lgamma", Real(libm::lgamma)),
    ("pi", Constant(consts::PI)),
    ("e", Constant(consts::E)),
    ("inf", Constant(f64::INFINITY)),
    ("infinite", Constant(f64::INFINITY)),
    ("nan", Constant(f64::NAN)),
    ("epsilon", Constant(f64::EPSILON)),
    ("max_integer", Whole(i64::MAX)),
    ("min_integer", Whole(i64::MIN)),
    ("max_tagged_integer", Whole((1 << 60) - 1)),
    ("min_tagged_integer", Whole(-(1 << 60))),
    ("random", Impure(1)),
    ("random_float", Impure(0)),
    ("cputime", Impure(0)),
];

/// Where ProbLog differs.
pub(super) const PROBLOG: &[(&str, Rule)] = &[
    ("/", Binary(|a, b| divide(a, b).and_then(|quotient| real(quotient.to_float(), &[a, b])))),
    ("//", Binary(|a, b| floats_too(a, b, floor_divide, |a, b| (a / b).floor()))),
    ("div", Binary(|a, b| floats_too(a, b, floor_divide, |a, b| (a / b).floor()))),
    ("mod", Binary(|a, b| floats_too(a, b, modulo, float_modulo))),
    ("rem", Binary(|a, b| floats_too(a, b, modulo, float_modulo))),
    ("min", Binary(|a, b| Ok(extreme(a, b, Ordering::Less, false)))),
    ("max", Binary(|a, b| Ok(extreme(a, b, Ordering::Greater, false)))),
    ("integer", Unary(truncate)),
    ("round", Unary(|a| rounded(a, f64::round_ties_even, RBig::round))),
    ("sign", Unary(|a| truncate(&sign(a)?))),
    ("float_integer_part", Unary(truncate)),
];

/// A float, unless it is undefined or infinite although `arguments` were not.
#[inline]
pub(super) fn real(value: f64, arguments: &[&Number]) -> Value {
    let explains =
        |argument: &&Number| matches!(argument, Float(x) if x.is_nan() || (x.is_infinite() && !value.is_nan()));
    if value.is_finite() || arguments.iter().any(explains) {
        return Ok(Float(value));
    }
    Err(if value.is_nan() { UNDEFINED } else { Undefined::Evaluation("float_overflow") })
}

fn integer(number: &Number) -> Result<IBig, Undefined> {
    number.to_integer().ok_or_else(|| Undefined::Type("integer", number.clone()))
}

fn fraction(number: &Number) -> Result<RBig, Undefined> {
    number.to_fraction().filter(|_| !number.is_float()).ok_or_else(|| Undefined::Type("rational", number.clone()))
}

fn nonzero(number: &Number) -> Result<&Number, Undefined> {
    if number.is_zero() { Err(ZERO_DIVISOR) } else { Ok(number) }
}

fn positive(number: &Number) -> Result<&Number, Undefined> {
    if number.is_zero() || number.is_negative() { Err(UNDEFINED) } else { Ok(number) }
}

fn within_limit(bits: usize) -> Result<(), Undefined> {
    if bits > MAX_BITS { Err(Undefined::TooLarge) } else { Ok(()) }
}

/// An operation on integers, by `small` where that gives a result.
#[inline]
fn integers(a: &Number, b: &Number, small: fn(i64, i64) -> Option<i64>, large: fn(IBig, IBig) -> IBig) -> Value {
    if let (Int(a), Int(b)) = (a, b)
        && let Some(result) = small(*a, *b)
    {
        return Ok(Int(result));
    }
    let result = large(integer(a)?, integer(b)?);
    within_limit(result.bit_len())?;
    Ok(result.into())
}

/// An operation on all numbers, in the wider form of its operands.
#[inline]
fn field(
    a: &Number,
    b: &Number,
    small: fn(i64, i64) -> Option<i64>,
    large: fn(IBig, IBig) -> IBig,
    exact: fn(RBig, RBig) -> RBig,
    float: fn(f64, f64) -> f64,
) -> Value {
    if a.is_float() || b.is_float() {
        real(float(a.to_float(), b.to_float()), &[a, b])
    } else if a.is_integer() && b.is_integer() {
        integers(a, b, small, large)
    } else {
        Ok(exact(fraction(a)?, fraction(b)?).into())
    }
}

#[inline]
fn division(a: &Number, b: &Number, small: fn(i64, i64) -> Option<i64>, large: fn(IBig, IBig) -> IBig) -> Value {
    integers(a, if b.is_float() { b } else { nonzero(b)? }, small, large)
}

fn divide(a: &Number, b: &Number) -> Value {
    match (a, b) {
        _ if a.is_zero() && b.is_zero() && (a.is_float() || b.is_float()) => Err(UNDEFINED),
        _ if b.is_zero() => Err(ZERO_DIVISOR),
        (&Int(x), &Int(y)) if x.unsigned_abs().max(y.unsigned_abs()) < 1 << 53 => {
            Ok(if x % y == 0 { Int(x / y) } else { Float(x as f64 / y as f64) })
        }
        (Float(_), _) | (_, Float(_)) => real(a.to_float() / b.to_float(), &[a, b]),
        _ => match Number::from(fraction(a)? / fraction(b)?) {
            quotient @ Number::Ratio(_) if a.is_integer() && b.is_integer() => real(quotient.to_float(), &[]),
            quotient => Ok(quotient),
        },
    }
}

fn modulo(a: &Number, b: &Number) -> Value {
    let small = |a: i64, b: i64| a.checked_rem(b).map(|rest| if rest != 0 && (rest ^ b) < 0 { rest + b } else { rest });
    division(a, b, small, |a, b| (a % &b + &b) % b)
}

fn floor_divide(a: &Number, b: &Number) -> Value {
    let small = |a: i64, b: i64| a.checked_div(b).map(|quotient| quotient - i64::from(a % b != 0 && (a ^ b) < 0));
    division(a, b, small, |a, b| (RBig::from(a) / RBig::from(b)).floor())
}

fn float_modulo(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }
}

fn floats_too(a: &Number, b: &Number, whole: fn(&Number, &Number) -> Value, float: fn(f64, f64) -> f64) -> Value {
    if a.is_float() || b.is_float() { real(float(a.to_float(), nonzero(b)?.to_float()), &[a, b]) } else { whole(a, b) }
}

fn exclusive_or(a: &Number, b: &Number) -> Value {
    integers(a, b, |a, b| Some(a ^ b), |a, b| a ^ b)
}

fn common_divisor(a: IBig, b: IBig) -> IBig {
    if a.is_zero() && b.is_zero() { a } else { a.gcd(b).into() }
}

fn common_multiple(a: IBig, b: IBig) -> IBig {
    (&a / common_divisor(a.clone(), b.clone()) * b).unsigned_abs().into()
}

fn shift(a: &Number, b: &Number) -> Value {
    match (a, b) {
        (&Int(value), &Int(by @ ..=0)) => Ok(Int(value >> by.unsigned_abs().min(63))),
        (&Int(value), &Int(by @ ..63)) if value << by >> by == value => Ok(Int(value << by)),
        _ => {
            let (value, by) = (integer(a)?, usize::try_from(integer(b)?.unsigned_abs()).unwrap_or(usize::MAX));
            if b.is_negative() || value.is_zero() {
                return Ok((&value >> by.min(value.bit_len() + 1)).into());
            }
            within_limit(value.bit_len().saturating_add(by))?;
            Ok((value << by).into())
        }
    }
}

fn power(a: &Number, b: &Number) -> Value {
    if a.is_zero() && b.is_negative() {
        return Err(ZERO_DIVISOR);
    }
    let is_unit = matches!(a, Int(-1..=1));
    if a.is_float() || !b.is_integer() || (a.is_integer() && b.is_negative() && !is_unit) {
        return real(a.to_float().powf(b.to_float()), &[a, b]);
    }
    let times: UBig = integer(b)?.unsigned_abs();
    let times = if is_unit && !times.is_zero() { Ok(2 - usize::from(times.bit(0))) } else { usize::try_from(times) };
    let (times, base) = (times.map_err(|_| Undefined::TooLarge)?, fraction(a)?);
    within_limit(base.numerator().bit_len().max(base.denominator().bit_len()).saturating_sub(1).saturating_mul(times))?;
    let result = RBig::from_parts(base.numerator().pow(times), base.denominator().pow(times));
    Ok(if b.is_negative() { RBig::ONE / result } else { result }.into())
}

/// `b` if it stands in the wanted order to `a`, or is equal and wins ties; otherwise `a`.
fn extreme(a: &Number, b: &Number, wanted: Ordering, wins_ties: bool) -> Number {
    if b.order(a).is_some_and(|order| order == wanted || (order.is_eq() && wins_ties)) { b } else { a }.clone()
}

fn sign(a: &Number) -> Value {
    Ok(match (a, a.order(&Int(0))) {
        (_, None | Some(Ordering::Equal)) => a.clone(),
        (Float(value), _) => Float(value.signum()),
        (_, Some(order)) => Int(order as i64),
    })
}

fn rounded(a: &Number, float: fn(f64) -> f64, exact: fn(&RBig) -> IBig) -> Value {
    match a {
        Float(value) if value.abs() < 1e18 => Ok(Int(float(*value) as i64)),
        Int(_) | Number::Big(_) => Ok(a.clone()),
        _ => Ok(exact(&a.to_fraction().ok_or(UNDEFINED)?).into()),
    }
}

fn truncate(a: &Number) -> Value {
    rounded(a, f64::trunc, RBig::trunc)
}

fn rationalize(a: &Number) -> Value {
    if let Float(value) = a { Ok(RBig::simplest_from_f64(*value).ok_or(UNDEFINED)?.into()) } else { Ok(a.clone()) }
}

fn logarithm(a: &Number, log: fn(f64) -> f64) -> Value {
    match positive(a)? {
        // An integer beyond the floats has a logarithm all the same.
        Number::Big(value) if value.bit_len() > 1000 => {
            let dropped = value.bit_len() - 64;
            Ok(Float(log((value >> dropped).to_f64().value()) + dropped as f64 * log(2.0)))
        }
        _ => real(log(a.to_float()), &[a]),
    }
}
