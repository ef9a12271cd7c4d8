//! Running expressions and statements on all outcomes at once, so that the run leaves a network behind (as in Dice:
//! Holtzen, Van den Broeck and Millstein, 2020, but with many-valued variables in place of bits).
//!
//! A draw is a variable, and so is an operator on several random operands. An operator on one only relabels that
//! operand's values. Both sides of a random branch run, and their results are merged. How a run ends is a value too,
//! its [`Status`], so a fault or an observation counts exactly where it is reached.

mod execution;
mod expressions;
mod operations;
mod term;

use rustc_hash::FxHashMap;
use surely_base::{Budget, Failure, Rational, Span, Stop};
use surely_circuits::{Network, Weight};
use surely_ir::{Doubt, Fault, FaultKind, Value, VarId};

pub(crate) use self::term::Term;

/// How a part of a run ended. As a value it is an integer, and greater ones stand for the incidents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    Returned,
    Violated,
    Diverged,
    FirstIncident,
}

impl Status {
    pub(crate) fn value(self) -> Value {
        Value::Int(self as i64)
    }

    pub(crate) fn term(self) -> Term {
        Term::Constant(self.value())
    }
}

/// Something that a run may come to, and that ends it.
#[derive(Clone, PartialEq)]
pub(crate) enum Incident {
    Fault(Fault),
    Doubt(Doubt, Span),
}

/// What a run looks for besides its result. That makes the network larger, so it is done in a second run, if at all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scrutiny {
    None,
    /// A doubt is an incident too.
    Doubts,
    /// Each fault is an incident of its own, and keeps the variables that its statement reads.
    States,
}

/// A network in the making, and the state of the run that makes it.
pub(crate) struct Symbolic {
    pub(crate) network: Network,
    weights: FxHashMap<Rational, Weight>,
    pub(crate) variables: Vec<Term>,
    /// The status since the innermost branch began.
    pub(crate) status: Term,
    incidents: Vec<(Incident, Vec<(VarId, Term)>)>,
    pub(crate) scrutiny: Scrutiny,
    /// Under [`Scrutiny::States`], the variables that the current statement reads.
    reading: Vec<VarId>,
    /// Whether some values that a run may or may not come to raise a doubt.
    pub(crate) has_doubts: bool,
    /// How many more rows and statements there may be.
    pub(crate) effort: usize,
    pub(crate) budget: Budget,
}

impl Symbolic {
    pub(crate) fn new(network: Network, variables: Vec<Term>, effort: usize, budget: &Budget) -> Symbolic {
        let (weights, status) = (FxHashMap::default(), Status::Running.term());
        Symbolic {
            network,
            weights,
            variables,
            status,
            incidents: Vec::new(),
            scrutiny: Scrutiny::None,
            reading: Vec::new(),
            has_doubts: false,
            effort,
            budget: budget.clone(),
        }
    }

    /// Accounts for some work. Beyond the effort, ends with [`Stop::Time`].
    fn spend(&mut self, work: usize) -> Result<(), Failure> {
        let left = self.effort.checked_sub(work).ok_or(Stop::Time)?;
        if std::mem::replace(&mut self.effort, left) >> 10 != left >> 10 {
            self.budget.check()?;
        }
        Ok(())
    }

    /// The status that stands for a fault.
    fn status_of(&mut self, fault: FaultKind, span: Span) -> Value {
        self.status_for(Incident::Fault(fault.at(span)))
    }

    fn status_for(&mut self, incident: Incident) -> Value {
        let read: Vec<_> = self.reading.iter().map(|&id| (id, self.variables[id.index()].clone())).collect();
        let is_same = |(known, terms): &(Incident, Vec<(VarId, Term)>)| {
            *known == incident && terms.iter().zip(&read).all(|(known, now)| known.1.is_same(&now.1))
        };
        let recent = if matches!(incident, Incident::Doubt(..)) { usize::MAX } else { 1 };
        let age = self.incidents.iter().rev().take(recent).position(is_same).unwrap_or_else(|| {
            self.incidents.push((incident.clone(), read.clone()));
            0
        });
        Value::Int(Status::FirstIncident as i64 + (self.incidents.len() - 1 - age) as i64)
    }

    /// The incident that a status stands for, with the variables that were kept for it.
    pub(crate) fn incident(&self, status: &Value) -> Option<&(Incident, Vec<(VarId, Term)>)> {
        self.incidents.get(usize::try_from(status.as_small()? - Status::FirstIncident as i64).ok()?)
    }

    /// Goes on to a part of the run that ends with `next`, which counts where nothing has ended the run before.
    fn follow(&mut self, next: Term) -> Result<(), Failure> {
        let running = Status::Running.value();
        if self.status.is(&running) {
            self.status = next;
        } else if !next.is(&running) {
            self.status =
                self.combine(&[&self.status.clone(), &next], |both| both[usize::from(*both[0] == running)].clone())?;
        }
        Ok(())
    }

    /// Does some work with a status of its own, and returns that beside the result.
    pub(crate) fn apart<T>(
        &mut self,
        work: impl FnOnce(&mut Symbolic) -> Result<T, Failure>,
    ) -> Result<(T, Term), Failure> {
        let outer = std::mem::replace(&mut self.status, Status::Running.term());
        let result = work(self);
        let own = std::mem::replace(&mut self.status, outer);
        Ok((result?, own))
    }
}
