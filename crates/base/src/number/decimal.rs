//! Printing floats of any exponent in decimal, without claiming a digit that is not known.

use std::cmp::Ordering;

use super::rational::from_shortest_decimal;
use super::{Float, Interval, Rational, Wide};

/// An interval as `mantissas * 10^power`, with the power 0 wherever doubles can hold it.
fn scaled(interval: Interval<Wide>) -> (Interval, i64) {
    let (_, twos) = interval.abs().hi.parts();
    if twos.unsigned_abs() < 1000 {
        return (interval.convert(), 0);
    }
    let power = (twos as f64 * std::f64::consts::LOG10_2) as i64;
    let factor = Interval::<Wide>::point(10.0).powi(power.unsigned_abs());
    ((if power < 0 { interval * factor } else { interval / factor }).convert(), power)
}

/// Lays out Rust's scientific notation, times `10^power`, positionally where that is easier to read.
fn layout(scientific: &str, power: i64) -> String {
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific.to_owned() };
    let exponent = exponent.parse::<i64>().expect("Rust prints a decimal exponent") + power;
    let (sign, digits) = mantissa.split_at(usize::from(mantissa.starts_with('-')));
    let digits = digits.replace('.', "");
    match exponent {
        _ if digits.bytes().all(|digit| digit == b'0') => "0".to_owned(),
        -5..0 => format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        0..16 if digits.len() <= exponent as usize + 1 => {
            format!("{sign}{digits:0<width$}", width = exponent as usize + 1)
        }
        0..16 => format!("{sign}{}.{}", &digits[..=exponent as usize], &digits[exponent as usize + 1..]),
        _ => format!("{mantissa}e{exponent}"),
    }
}

/// The shortest decimal that identifies `value`, or `inf` or `-inf`.
pub fn nearest(value: Wide) -> String {
    let (mantissas, power) = scaled(Interval::point(value));
    layout(&format!("{:e}", mantissas.midpoint()), power)
}

/// The shortest decimal that identifies the float nearest to a fraction.
pub fn of_fraction(value: &Rational) -> String {
    let double = value.to_f64().value();
    nearest(if double.is_normal() { double.into() } else { Interval::<Wide>::around(value).midpoint() })
}

/// `value` rounded to `digits` significant digits.
pub fn rounded(value: Wide, digits: usize) -> String {
    let (mantissas, power) = scaled(Interval::point(value));
    layout(&format!("{:.*e}", digits.saturating_sub(1), mantissas.midpoint()), power)
}

/// A decimal that is at most `value`, whether it is read exactly or as a double.
pub fn below(value: Wide) -> String {
    let (mantissas, power) = scaled(Interval::point(value));
    let overshoots = from_shortest_decimal(mantissas.lo).cmp(&mantissas.lo.to_rational()) == Ordering::Greater;
    layout(&format!("{:e}", if overshoots { mantissas.lo.next_down() } else { mantissas.lo }), power)
}

/// A decimal that is at least `value`, whether it is read exactly or as a double.
pub fn above(value: Wide) -> String {
    negated(&below(-value))
}

fn negated(decimal: &str) -> String {
    match decimal.strip_prefix('-') {
        Some(magnitude) => magnitude.to_owned(),
        None if decimal == "0" => decimal.to_owned(),
        None => format!("-{decimal}"),
    }
}

/// The longest rounding, of at most `most` significant digits, that every member of the interval shares.
pub fn certain(interval: Interval<Wide>, most: usize) -> Option<String> {
    let (mantissas, power) = scaled(interval);
    (0..most).rev().find_map(|places| {
        let rounded = format!("{:.places$e}", mantissas.lo);
        let text = (rounded == format!("{:.places$e}", mantissas.hi)).then(|| layout(&rounded, power))?;
        // Zeros that only hold the place of unknown digits would pass for known ones.
        let padded = !text.contains(['.', 'e']) && text.trim_start_matches('-').len() > places + 1;
        Some(if padded && (mantissas.lo != mantissas.hi || rounded.parse() != Ok(mantissas.lo)) {
            rounded
        } else {
            text
        })
    })
}

/// The ends of an interval, rounded outwards to `digits` significant digits.
pub fn outwards(interval: Interval<Wide>, digits: usize) -> (String, String) {
    (rounded_down(interval.lo, digits), negated(&rounded_down(-interval.hi, digits)))
}

fn rounded_down(value: Wide, digits: usize) -> String {
    let (mantissas, power) = scaled(Interval::point(value));
    let (lo, places) = (mantissas.lo, digits.clamp(1, 15) - 1);
    let round = |float: f64| format!("{float:.places$e}").parse::<f64>().expect("Rust reads what it prints");
    let mut rounded = round(lo);
    if from_shortest_decimal(rounded) > lo.to_rational() {
        let last_place = 10f64.powi(lo.abs().log10().floor() as i32 - places as i32);
        rounded = round(rounded - last_place);
    }
    layout(&format!("{rounded:e}"), power)
}
