//! The operators on whole registers. Each result is right, up to rounding in reals, or NaN; NaN operands give NaN.

use surely_ir::{BinaryOp, UnaryOp};

/// Every integer of smaller magnitude is a double, and so is its successor.
pub(super) const EXACT: f64 = (1u64 << 53) as f64;

/// How far a long chain of roundings may move a number, relative to its size.
pub(super) const DRIFT: f64 = 1e-13;

#[inline(always)]
fn only_if(is_right: bool, result: f64) -> f64 {
    if is_right { result } else { f64::NAN }
}

#[inline(always)]
fn exact(result: f64) -> f64 {
    only_if(result.abs() < EXACT, result)
}

#[inline(always)]
fn floor(a: f64) -> f64 {
    exact(a.floor())
}

#[inline(always)]
fn truth(holds: bool, a: f64, b: f64) -> f64 {
    only_if(!a.is_nan() & !b.is_nan(), if holds { 1.0 } else { 0.0 })
}

#[inline(always)]
pub(super) fn unary(op: UnaryOp, to: &mut [f64], from: &[f64]) {
    #[inline(always)]
    fn each(to: &mut [f64], from: &[f64], apply: impl Fn(f64) -> f64) {
        for (to, &a) in to.iter_mut().zip(from) {
            *to = apply(a);
        }
    }
    match op {
        UnaryOp::Not => each(to, from, |a| 1.0 - a),
        UnaryOp::Neg => each(to, from, |a| -a),
        UnaryOp::Abs => each(to, from, f64::abs),
        UnaryOp::Floor => each(to, from, floor),
        UnaryOp::Ceil => each(to, from, |a| -floor(-a)),
        UnaryOp::Round => each(to, from, |a| floor(a) + if a - floor(a) >= 0.5 { 1.0 } else { 0.0 }),
        UnaryOp::Exp => each(to, from, f64::exp),
        UnaryOp::Log => each(to, from, |a| only_if(a > 0.0, a.ln())),
        UnaryOp::Sqrt => each(to, from, f64::sqrt),
        UnaryOp::AsBool => each(to, from, |a| only_if((a == 0.0) | (a == 1.0), a)),
        UnaryOp::AsInt => each(to, from, |a| only_if(floor(a) == a, a)),
        UnaryOp::AsNat => each(to, from, |a| only_if((floor(a) == a) & (a >= 0.0), a)),
        _ => to.fill(f64::NAN),
    }
}

/// If `whole`, both operands are integers.
#[inline(always)]
pub(super) fn binary(op: BinaryOp, whole: bool, to: &mut [f64], left: &[f64], right: &[f64]) {
    #[inline(always)]
    fn each(to: &mut [f64], (left, right): (&[f64], &[f64]), apply: impl Fn(f64, f64) -> f64) {
        for (to, (&a, &b)) in to.iter_mut().zip(left.iter().zip(right)) {
            *to = apply(a, b);
        }
    }
    let from = (left, right);
    match op {
        BinaryOp::Eq => each(to, from, |a, b| truth(a == b, a, b)),
        BinaryOp::Ne => each(to, from, |a, b| truth(a != b, a, b)),
        BinaryOp::Lt => each(to, from, |a, b| truth(a < b, a, b)),
        BinaryOp::Le => each(to, from, |a, b| truth(a <= b, a, b)),
        BinaryOp::Gt => each(to, from, |a, b| truth(a > b, a, b)),
        BinaryOp::Ge => each(to, from, |a, b| truth(a >= b, a, b)),
        BinaryOp::Add if whole => each(to, from, |a, b| exact(a + b)),
        BinaryOp::Sub if whole => each(to, from, |a, b| exact(a - b)),
        BinaryOp::Mul if whole => each(to, from, |a, b| exact(a * b)),
        BinaryOp::Add => each(to, from, |a, b| a + b),
        BinaryOp::Sub => each(to, from, |a, b| a - b),
        BinaryOp::Mul => each(to, from, |a, b| a * b),
        BinaryOp::Monus => each(to, from, |a, b| if a < b { 0.0 } else { exact(a - b) }),
        BinaryOp::Div => each(to, from, |a, b| only_if(b != 0.0, a / b)),
        BinaryOp::Min => each(to, from, |a, b| if a < b { a } else { only_if(a >= b, b) }),
        BinaryOp::Max => each(to, from, |a, b| if a > b { a } else { only_if(a <= b, b) }),
        BinaryOp::FloorDiv => each(to, from, |a, b| floor(a / b)),
        BinaryOp::Mod => each(to, from, |a, b| a - exact(b * floor(a / b))),
        BinaryOp::Pow | BinaryOp::IntPow => each(to, from, |a, b| {
            let is_defined = !a.is_nan() && (b >= 0.0 || (b < 0.0 && a != 0.0 && op == BinaryOp::Pow));
            only_if(is_defined, if whole { exact(a.powf(b)) } else { a.powf(b) })
        }),
        _ => to.fill(f64::NAN),
    }
}

#[inline(always)]
pub(super) fn select(to: &mut [f64], condition: &[f64], then: &[f64], otherwise: &[f64]) {
    for ((to, &condition), (&then, &otherwise)) in to.iter_mut().zip(condition).zip(then.iter().zip(otherwise)) {
        *to = only_if(!condition.is_nan(), if condition != 0.0 { then } else { otherwise });
    }
}

/// Moves each number onto a multiple of a millionth that is within the drift of something as large as `scale`.
#[inline(always)]
pub(super) fn snap(to: &mut [f64], from: &[f64], scale: &[f64]) {
    for (to, (&number, &scale)) in to.iter_mut().zip(from.iter().zip(scale)) {
        let near = (number * 1e6).round_ties_even() / 1e6;
        let is_close = (near - number).abs() <= DRIFT * (scale.abs() + number.abs());
        *to = if is_close & (number.abs() < 1e6) { near } else { number };
    }
}

/// The position that a number stands for in a list of this length.
#[inline(always)]
pub(super) fn position(index: f64, length: usize) -> Option<usize> {
    let position = index as i64;
    (position as f64 == index && (position as usize) < length).then_some(position as usize)
}

/// Copies a register, and says whether it has a NaN.
#[inline(always)]
pub(super) fn copy(to: &mut [f64], from: &[f64]) -> bool {
    // A mask as wide as the numbers needs no packing.
    let mut found = 0u64;
    for (to, &from) in to.iter_mut().zip(from) {
        *to = from;
        found |= if from.is_nan() { u64::MAX } else { 0 };
    }
    found != 0
}

#[cfg(test)]
mod tests {
    use surely_ir::{Type, Value};

    use super::*;
    use crate::program::exact::value_of;

    const NUMBERS: [f64; 14] =
        [0.0, 1.0, -1.0, 2.0, -7.0, 3.0, 60.0, 0.5, -2.5, 9.25, EXACT - 1.0, 2.0 - EXACT, 1e8, f64::NAN];

    /// A result is NaN, or what the reference semantics gives.
    #[track_caller]
    fn assert_right(result: f64, reference: Option<Value>, whole: bool) {
        let close = |truth: f64| result == truth || (!whole && (result - truth).abs() <= 1e-12 * truth.abs());
        assert!(
            result.is_nan() || reference.as_ref().is_some_and(|truth| close(truth.approximate())),
            "{result} for {reference:?}"
        );
    }

    #[test]
    fn every_kernel_agrees_with_the_reference_or_gives_up() {
        use {BinaryOp::*, UnaryOp::*};
        let value = |number: f64| (!number.is_nan()).then(|| value_of(number, &Type::Real));
        for a in NUMBERS {
            let mut to = [0.0];
            for op in [Neg, Abs, Floor, Ceil, Round, Log, Sqrt, AsBool, AsInt, AsNat] {
                unary(op, &mut to, &[a]);
                assert_right(to[0], value(a).and_then(|a| op.apply(&a).ok()), false);
            }
            for b in NUMBERS {
                let whole = a.fract() == 0.0 && b.fract() == 0.0;
                let is_tame = whole || a.abs().max(b.abs()) < 100.0;
                let powers =
                    [Pow, IntPow].into_iter().filter(|&op| b.abs() < 100.0 && (whole || op == Pow) && a.abs() < 100.0);
                for op in [Eq, Ne, Lt, Le, Gt, Ge, Add, Sub, Mul, Monus, Div, Min, Max, FloorDiv, Mod]
                    .into_iter()
                    .chain(powers)
                {
                    binary(op, whole, &mut to, &[a], &[b]);
                    let reference = value(a).zip(value(b)).and_then(|(a, b)| op.apply(&a, &b).ok());
                    if is_tame {
                        assert_right(to[0], reference, whole && !matches!(op, Div | Pow));
                    }
                }
            }
        }
    }
}
