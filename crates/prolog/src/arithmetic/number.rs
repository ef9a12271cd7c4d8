//! The value of an arithmetic expression.

use std::cmp::Ordering;
use std::fmt;

use dashu_int::IBig;
use dashu_ratio::RBig;

/// A number, in the first of these forms that holds it.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    /// An integer of 64 bits.
    Int(i64),
    /// A larger integer.
    Big(IBig),
    /// A fraction that is no integer.
    Ratio(RBig),
    /// A float.
    Float(f64),
}

impl From<IBig> for Number {
    fn from(value: IBig) -> Number {
        i64::try_from(&value).map_or(Number::Big(value), Number::Int)
    }
}

impl From<RBig> for Number {
    fn from(value: RBig) -> Number {
        if value.denominator().is_one() { value.into_parts().0.into() } else { Number::Ratio(value) }
    }
}

impl Number {
    /// The value, if it is an integer.
    pub(crate) fn to_integer(&self) -> Option<IBig> {
        match self {
            Number::Int(value) => Some(IBig::from(*value)),
            Number::Big(value) => Some(value.clone()),
            _ => None,
        }
    }

    /// The exact value, which an infinite or undefined float lacks.
    pub(crate) fn to_fraction(&self) -> Option<RBig> {
        match self {
            Number::Ratio(value) => Some(value.clone()),
            Number::Float(value) => RBig::try_from(*value).ok(),
            _ => self.to_integer().map(RBig::from),
        }
    }

    /// The nearest float.
    #[inline]
    pub(crate) fn to_float(&self) -> f64 {
        match self {
            Number::Int(value) => *value as f64,
            Number::Big(value) => value.to_f64().value(),
            Number::Ratio(value) => value.to_f64().value(),
            Number::Float(value) => *value,
        }
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self, Number::Float(_))
    }

    pub(crate) fn is_integer(&self) -> bool {
        matches!(self, Number::Int(_) | Number::Big(_))
    }

    pub(crate) fn is_zero(&self) -> bool {
        matches!(self, Number::Int(0) | Number::Float(0.0))
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.order(&Number::Int(0)) == Some(Ordering::Less)
    }

    pub(crate) fn negated(&self) -> Number {
        match self {
            Number::Int(value) => value.checked_neg().map_or_else(|| Number::Big(-IBig::from(*value)), Number::Int),
            Number::Big(value) => (-value).into(),
            Number::Ratio(value) => Number::Ratio(-value),
            Number::Float(value) => Number::Float(-value),
        }
    }

    /// ProbLog keeps fifteen decimals, so there `0.1 + 0.2` is `0.3`. A small float keeps all its digits here.
    pub(crate) fn rounded_as_by_problog(self) -> Number {
        match self {
            Number::Float(value) if (1e-4..10.0).contains(&value.abs()) => {
                Number::Float(format!("{value:.15}").parse().unwrap_or(value))
            }
            other => other,
        }
    }

    /// Compares by value, without rounding. None if either is not a number.
    #[inline]
    pub(crate) fn order(&self, other: &Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Int(left), Number::Int(right)) => Some(left.cmp(right)),
            (Number::Float(left), Number::Float(right)) => left.partial_cmp(right),
            (Number::Float(left), _) if !left.is_finite() => left.partial_cmp(&0.0),
            (_, Number::Float(right)) if !right.is_finite() => 0.0.partial_cmp(right),
            _ => match self.to_float().partial_cmp(&other.to_float()) {
                Some(Ordering::Equal) => self.to_fraction().partial_cmp(&other.to_fraction()),
                // Rounding is monotone, so numbers whose floats differ are ordered as those are.
                order => order,
            },
        }
    }

    /// Compares by value, and puts a float before an equal integer.
    pub(crate) fn standard_order(&self, other: &Number) -> Ordering {
        let by_value = self.order(other).unwrap_or_else(|| other.to_float().is_nan().cmp(&self.to_float().is_nan()));
        by_value.then(other.is_float().cmp(&self.is_float())).then(self.to_float().total_cmp(&other.to_float()))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Int(value) => write!(f, "{value}"),
            Number::Big(value) => write!(f, "{value}"),
            Number::Ratio(value) => write!(f, "{}r{}", value.numerator(), value.denominator()),
            Number::Float(value) if value.is_nan() => f.write_str("1.5NaN"),
            Number::Float(value) if value.is_infinite() => f.write_str(if *value > 0.0 { "1.0Inf" } else { "-1.0Inf" }),
            Number::Float(value) => {
                let (text, exponent) = if *value == 0.0 || (1e-4..1e15).contains(&value.abs()) {
                    (value.to_string(), None)
                } else {
                    let text = format!("{value:e}");
                    let (digits, exponent) = text.split_once('e').unwrap_or_default();
                    (digits.to_owned(), exponent.parse::<i32>().ok())
                };
                write!(f, "{text}{}", if text.contains('.') { "" } else { ".0" })?;
                exponent.map_or(Ok(()), |exponent| write!(f, "e{exponent:+}"))
            }
        }
    }
}
