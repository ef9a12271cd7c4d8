//! Making and reading fractions.

use dashu_base::{Abs, BitTest};

use super::{Integer, Natural, Rational};

/// The largest power of ten that a literal may carry. Beyond it the fraction alone would fill the memory.
const MAX_DECIMAL_EXPONENT: u32 = 100_000;

/// The fraction `numerator / denominator`, for a denominator that is not zero.
pub fn ratio(numerator: i64, denominator: u64) -> Rational {
    Rational::from_parts(numerator.into(), denominator.into())
}

/// The exact value of a literal such as `12`, `-0.1`, `.5` or `2.5e-3`.
///
/// None if the text is no such literal, or its exponent is beyond 100,000.
pub fn parse_decimal(text: &str) -> Option<Rational> {
    let (digits, exponent) = match text.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, exponent.parse::<i32>().ok()?),
        None => (text, 0),
    };
    let unsigned = digits.strip_prefix(['+', '-']).unwrap_or(digits);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let all_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    if !all_digits || exponent.unsigned_abs() > MAX_DECIMAL_EXPONENT {
        return None;
    }
    let magnitude = Integer::from([whole, fraction].concat().parse::<Natural>().ok()?);
    let mantissa = if digits.starts_with('-') { -magnitude } else { magnitude };
    let shift = i64::from(exponent) - fraction.len() as i64;
    let power = Natural::from(10u8).pow(shift.unsigned_abs() as usize);
    Some(if shift < 0 { Rational::from_parts(mantissa, power) } else { Rational::from(mantissa * power) })
}

/// The value of a decimal literal, or of a quotient of two such as `1/3`.
pub fn parse_fraction(text: &str) -> Option<Rational> {
    let Some((numerator, denominator)) = text.split_once('/') else { return parse_decimal(text) };
    let denominator = parse_decimal(denominator.trim()).filter(|denominator| !denominator.is_zero())?;
    Some(parse_decimal(numerator.trim())? / denominator)
}

/// The shortest decimal that reads back as `float`, which is what a person who typed it meant. None if not finite.
pub fn from_shortest_decimal(float: f64) -> Option<Rational> {
    parse_decimal(&format!("{float:e}"))
}

/// The bits in numerator and denominator together: the measure of what a fraction costs to work with.
pub fn size_in_bits(value: &Rational) -> usize {
    value.numerator().bit_len() + value.denominator().bit_len()
}

/// How the total of a distribution's weights relates to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Total {
    /// It is 1.
    One,
    /// It misses 1 by at most 1e-5. That is rounding in the file: divide the weights by it, and warn once.
    Rounded,
    /// It misses 1 by more, which is an error.
    Wrong,
}

impl Total {
    /// Judges the sum of some weights.
    pub fn of(sum: &Rational) -> Total {
        if sum.is_one() {
            Total::One
        } else if (sum - Rational::ONE).abs() <= ratio(1, 100_000) {
            Total::Rounded
        } else {
            Total::Wrong
        }
    }
}
