//! What can go wrong when an expression is evaluated.

use std::fmt;

use surely_base::{Diagnostic, Failure, Span, Stop};

use crate::Value;

/// Why an operator has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// `/`, `div` or `%` by zero, or a negative power of zero.
    DivisionByZero,
    /// An index, and the length of the list that does not have it.
    BadIndex(Value, usize),
    /// The value is not of the kind described, such as "a natural number".
    Expected(&'static str, Value),
    /// The operation described has no value, such as "the minimum of an empty list".
    Undefined(&'static str),
    /// The result has a value, but the bounds on an operand are too wide to tell which.
    Undecided,
    /// The result has a value, but one past the limit described.
    TooLarge(&'static str),
    /// The budget ran out before there was a result.
    Stopped(Stop),
}

impl From<Stop> for FaultKind {
    fn from(stop: Stop) -> FaultKind {
        FaultKind::Stopped(stop)
    }
}

impl FaultKind {
    /// This fault, at the expression that raised it.
    pub fn at(self, span: Span) -> Fault {
        Fault { kind: self, span }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FaultKind::DivisionByZero => f.write_str("division by zero"),
            FaultKind::BadIndex(index, length) => write!(f, "index {index} is outside a list of length {length}"),
            FaultKind::Expected(wanted, found) => write!(f, "expected {wanted}, but the value is {found}"),
            FaultKind::Undefined(what) => write!(f, "{what} is undefined"),
            FaultKind::Undecided => f.write_str("the bounds on an irrational number are too wide to decide this"),
            FaultKind::TooLarge(limit) => write!(f, "the result is too large: {limit}"),
            FaultKind::Stopped(stop) => stop.fmt(f),
        }
    }
}

/// Something that has a result, but perhaps not the one that was meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// A difference of naturals stopped at 0.
    Truncated,
    /// Probabilities that miss 1 by rounding were rescaled.
    Rescaled,
}

impl Doubt {
    /// The warning about it.
    pub fn at(self, span: Span) -> Diagnostic {
        match self {
            Doubt::Truncated => {
                Diagnostic::warning(span, "this difference of naturals would be negative in some runs, and counts as 0")
                    .with_help("declare a variable in it as `int` to get the true difference")
            }
            Doubt::Rescaled => Diagnostic::warning(span, "these probabilities miss 1 by rounding, and were rescaled"),
        }
    }
}

/// A fault and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The expression at fault.
    pub span: Span,
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Diagnostic {
        Diagnostic::error(fault.span, fault.kind.to_string())
    }
}

/// A fault of the input becomes an error, and a limit of this tool a refusal.
impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        match fault.kind {
            FaultKind::Undecided | FaultKind::TooLarge(_) => Failure::Refused(fault.kind.to_string()),
            FaultKind::Stopped(stop) => stop.into(),
            _ => Failure::Input(fault.into()),
        }
    }
}
