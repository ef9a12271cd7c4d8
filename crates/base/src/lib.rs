//! What every part of `surely` shares: places in source text, diagnostics, budgets, numbers and answers.
//!
//! This crate knows no language and no engine.

mod answer;
mod budget;
mod diagnostic;
mod ids;
pub mod number;
mod source;

pub use answer::{Accuracy, Answer, Datum, Estimate, Guarantee, Objective, Outcome};
pub use budget::{Budget, Progress, Stop};
pub use diagnostic::{Diagnostic, Failure, Severity, closest_name};
pub use number::{Field, Float, Integer, Interval, Natural, Quantity, Rational, Semiring, Wide};
pub use source::{Definition, Location, Source, SourceId, Sources, Span};
