//! Answers about probabilistic programs, probabilistic logic programs and Markov models, each with its guarantee.
//!
//! Read a file as an [`Input`], load it as a [`Model`], and ask it questions. Each [`Answer`] has an [`Outcome`] that
//! says what it is worth: an exact fraction, proved bounds, a proof, or a confidence interval.
//!
//! ```
//! use surely::{Guarantee, Input, Language, Model, Outcome, Settings, number::rational::ratio};
//!
//! let settings = Settings::default();
//! let dice = Input::new(Language::Pgcl, "const sides := 4; a := unif(1, sides); b := unif(1, sides); observe a + b > 9");
//! let mut model = Model::load(&dice.with_constant("sides", 6), &settings)?;
//!
//! let report = model.check(&["E[a]"], &settings)?;
//! assert_eq!(report.answers[0].outcome, Outcome::exact(ratio(16, 3)));
//! assert_eq!(report.answers[0].outcome.guarantee(), Some(Guarantee::Exact));
//! # Ok::<(), surely::Error>(())
//! ```
//!
//! This crate opens the files and chooses the methods. It knows nothing of terminals or JSON.

mod error;
pub mod export;
mod input;
mod job;
mod learning;
mod logic;
mod markov;
mod model;
mod networks;
mod programs;
mod proofs;
mod report;
mod sampling;
mod settings;
mod sweep;

use job::Job;
use model::Subject;

pub use error::{Error, render};
pub use input::{Input, Language, Text};
pub use learning::{Fitted, Learning};
pub use logic::Bindings;
pub use markov::StateValues;
pub use model::Model;
pub use proofs::{Calculus, Claims, PreExpectation, Transformation};
pub use report::{Phase, Report, Seconds};
pub use sampling::{Draws, Sampling};
pub use settings::{Engine, Output, Settings, default_memory_limit};
pub use surely_base::number::{self, Float, Interval, Quantity, Rational, Wide};
pub use surely_base::{
    Accuracy, Answer, Budget, Datum, Definition, Diagnostic, Estimate, Failure, Guarantee, Location, Objective,
    Outcome, Progress, Severity, Sources, Span, Stop,
};
pub use surely_sampling::{Method, Options as SamplingOptions, Shard};
pub use surely_temporal::{Decision, Scheduler};
pub use sweep::Sweep;
