//! The one kind of answer that every engine gives.

use std::fmt;

use crate::{Float, Interval, Quantity, Rational, Wide};

/// What a scheduler optimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Objective {
    /// The least value over all schedulers.
    Min,
    /// The greatest value over all schedulers.
    Max,
}

impl Objective {
    /// The other objective.
    #[must_use]
    pub fn opposite(self) -> Objective {
        match self {
            Objective::Min => Objective::Max,
            Objective::Max => Objective::Min,
        }
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Objective::Min => "min",
            Objective::Max => "max",
        })
    }
}

/// How good an answer has to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accuracy {
    /// Whether a fraction is owed, whatever it costs. Small problems get one anyway.
    pub exact: bool,
    /// Otherwise, how far the middle of the bounds may be from the true value, relative to that value.
    pub precision: f64,
}

impl Default for Accuracy {
    fn default() -> Accuracy {
        Accuracy { exact: false, precision: 1e-6 }
    }
}

/// The value of a variable, as an answer shows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Datum {
    /// A truth value.
    Bool(bool),
    /// An integer or a fraction.
    Number(Rational),
    /// A name or a term.
    Text(String),
    /// A list.
    List(Vec<Datum>),
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Datum::Bool(truth) => truth.fmt(f),
            Datum::Number(number) => number.fmt(f),
            Datum::Text(text) => text.fmt(f),
            Datum::List(items) => write!(f, "[{}]", items.iter().map(Datum::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// A value estimated from samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// The point estimate.
    pub value: Wide,
    /// The confidence interval.
    pub interval: Interval<Wide>,
    /// The confidence level, such as 0.95.
    pub level: f64,
    /// How the samples were drawn.
    pub method: String,
    /// How many runs were drawn.
    pub samples: u64,
}

/// What was found out, in a form that says how much is known.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// A number: exact, or within bounds that meet the precision.
    Number(Quantity),
    /// A truth value that was decided or proved.
    Truth(bool),
    /// Bounds that are true but wider than asked.
    Partial {
        /// The true value lies in here.
        bounds: Interval<Wide>,
        /// What kept them from closing.
        reason: String,
    },
    /// A confidence interval.
    Statistical(Estimate),
    /// The verdict of a statistical test.
    Tested {
        /// Whether the hypothesis was accepted.
        holds: bool,
        /// The estimate at the moment of the verdict, with the test's level.
        estimate: Estimate,
    },
    /// Nothing.
    Unknown {
        /// Why.
        reason: String,
    },
}

/// What an outcome is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guarantee {
    /// The true value.
    Exact,
    /// Bounds that contain the true value and meet the precision.
    Bounds,
    /// Bounds that contain the true value and are wider than asked.
    Partial,
    /// A confidence interval.
    Statistical,
}

impl fmt::Display for Guarantee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Guarantee::Exact => "exact",
            Guarantee::Bounds => "bounds",
            Guarantee::Partial => "partial",
            Guarantee::Statistical => "statistical",
        })
    }
}

impl Outcome {
    /// An exact fraction.
    pub fn exact(value: Rational) -> Outcome {
        Outcome::Number(Quantity::Exact(value))
    }

    /// No answer, for the reason given.
    pub fn unknown(reason: impl ToString) -> Outcome {
        Outcome::Unknown { reason: reason.to_string() }
    }

    /// Grades a computed number: it is partial, for the reason `why`, unless it is as good as `accuracy` asks.
    pub fn graded(quantity: Quantity, accuracy: Accuracy, why: impl FnOnce() -> String) -> Outcome {
        match quantity {
            Quantity::Within(bounds) if !quantity.meets(accuracy) => Outcome::Partial { bounds, reason: why() },
            _ => Outcome::Number(quantity),
        }
    }

    /// What this outcome is worth; nothing if it is unknown.
    pub fn guarantee(&self) -> Option<Guarantee> {
        match self {
            Outcome::Number(Quantity::Within(_)) => Some(Guarantee::Bounds),
            Outcome::Number(_) | Outcome::Truth(_) => Some(Guarantee::Exact),
            Outcome::Partial { .. } => Some(Guarantee::Partial),
            Outcome::Statistical(_) | Outcome::Tested { .. } => Some(Guarantee::Statistical),
            Outcome::Unknown { .. } => None,
        }
    }

    /// The bounds or the confidence interval of a numeric outcome.
    pub fn bounds(&self) -> Option<Interval<Wide>> {
        match self {
            Outcome::Number(quantity) => quantity.enclosure(),
            Outcome::Partial { bounds, .. } => Some(*bounds),
            Outcome::Statistical(estimate) => Some(estimate.interval),
            Outcome::Truth(_) | Outcome::Tested { .. } | Outcome::Unknown { .. } => None,
        }
    }

    /// Whether the question was answered as well as it was asked.
    pub fn is_decided(&self) -> bool {
        match self {
            Outcome::Statistical(estimate) => estimate.interval.width() < Wide::INFINITY,
            _ => !matches!(self, Outcome::Partial { .. } | Outcome::Unknown { .. }),
        }
    }
}

/// One result of one query.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The query as it was written; for a goal with variables, the instance that this result is about.
    pub query: String,
    /// The name of the property or claim, if it has one.
    pub name: Option<String>,
    /// Under nondeterminism, which end of the range this is.
    pub objective: Option<Objective>,
    /// The values that this result is about: a row of a distribution, an MPE, or a counterexample.
    pub assignment: Vec<(String, Datum)>,
    /// What was found.
    pub outcome: Outcome,
    /// What a reader should see beside it: a witness, a certificate, the mass of divergence. A note may have lines.
    pub notes: Vec<String>,
}

impl Answer {
    /// An answer with nothing but its query and outcome.
    pub fn new(query: impl Into<String>, outcome: Outcome) -> Answer {
        Answer { query: query.into(), name: None, objective: None, assignment: Vec::new(), outcome, notes: Vec::new() }
    }
}
