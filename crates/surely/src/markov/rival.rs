//! The choice between the explicit and the symbolic engine: a race, in which the explorer sets the pace.
//!
//! Whenever the explorer's work has grown fourfold, the diagrams get a share of the work that it looks like
//! needing. A model that suits them is noticed early, and any other pays about a tenth more. Work is counted in steps and
//! not in time, so that the same engine wins on every run.

use surely_base::{Answer, Diagnostic, Failure, Natural, Outcome, Span, Stop};
use surely_ir::model::{ModelKind, Range};
use surely_ir::property::{Formula, FormulaKind};
use surely_machine::{Explorer, Generator, Machine};
use surely_symbolic::{Graph, can_narrow};
use surely_temporal::Reach;

use crate::{Engine, Job, Settings};

/// The explorer's work before the first trial, in transitions; a state counts as four.
const FIRST_TRIAL: usize = 1 << 18;
/// The explorer's work for each step on diagrams, where the graph is likely to decide everything and where it is not.
const PACE_IF_QUALITATIVE: usize = 4;
const PACE: usize = 32;
/// After so much work a model may well be too large for the explorer, and the pace changes.
const LONG_RACE: usize = 1 << 25;
const PACE_IF_LONG: usize = 12;
/// With more possible initial states than this the diagrams go first, and get as many steps.
const MANY_INITIAL: u64 = 1 << 21;
/// Up to so many states, what only the explorer can show (a run, the number of transitions) is worth waiting for.
const EXPLORABLE: u64 = 1 << 24;

/// The symbolic engine, at work on one question.
pub(super) struct Rival<'a> {
    /// Without one, the question is the size of the model.
    formula: Option<&'a Formula>,
    is_running: bool,
    pub(super) finding: Option<Finding>,
}

/// What the diagrams have found.
pub(super) struct Finding {
    /// What is left of the question.
    pub(super) formula: Option<Formula>,
    pub(super) states: Natural,
    pub(super) initial_states: Natural,
    pub(super) warnings: Vec<Diagnostic>,
}

impl<'a> Rival<'a> {
    /// One that takes no part.
    pub(super) fn none() -> Rival<'a> {
        Rival { formula: None, is_running: false, finding: None }
    }

    pub(super) fn new(formula: Option<&'a Formula>, machine: &Machine, settings: &Settings) -> Rival<'a> {
        let knows_schedulers =
            settings.scheduler.is_none() && !(settings.fair && machine.model().kind == ModelKind::Mdp);
        let is_running = settings.engine != Engine::Explicit && knows_schedulers && formula.is_none_or(can_narrow);
        Rival { formula, is_running, finding: None }
    }

    /// Goes first where that was asked for, or where even listing the initial states may take long.
    pub(super) fn start(&mut self, machine: &Machine, job: &mut Job) -> Result<(), Failure> {
        let free = machine.model().variables.iter().filter(|variable| variable.initial.is_none());
        let sizes = free
            .map(|it| if let Range::Bounded(low, high) = it.range { high.abs_diff(low).saturating_add(1) } else { 2 });
        match job.settings.engine {
            Engine::Symbolic => self.attempt(machine, u64::MAX, job),
            _ if sizes.fold(1, u64::saturating_mul) > MANY_INITIAL => self.attempt(machine, MANY_INITIAL, job),
            _ => Ok(()),
        }
    }

    /// Explores to the end, unless the diagrams get there first.
    pub(super) fn race(
        &mut self,
        machine: &Machine,
        explorer: &mut Explorer<'_>,
        job: &mut Job,
    ) -> Result<(), Failure> {
        let (budget, mut due) = (&job.settings.budget, FIRST_TRIAL);
        let pace = if self.formula.is_some_and(is_qualitative) { PACE_IF_QUALITATIVE } else { PACE };
        while self.is_running && !explorer.is_complete() {
            let (work, expanded) = (explorer.transitions() + 4 * explorer.expanded(), explorer.expanded());
            if work >= due {
                // The states that are waiting will be expanded, and are likely to meet as many times more again.
                let foreseen = work as f64 * (explorer.states() as f64 / expanded as f64).powi(2);
                let pace = if work >= LONG_RACE { pace.min(PACE_IF_LONG) } else { pace };
                self.attempt(machine, (foreseen / pace as f64) as u64, job)?;
                due = 4 * work;
            } else {
                let enough = (expanded as f64 * due as f64 / work.max(1) as f64) as usize;
                explorer.breadth_first(enough.min(8 * expanded) + 64, budget)?;
            }
        }
        if self.finding.is_some() { Ok(()) } else { explorer.breadth_first(usize::MAX, budget) }
    }

    /// Gives the diagrams so many steps. Unless they run out of those, the race is over for them.
    fn attempt(&mut self, machine: &Machine, effort: u64, job: &mut Job) -> Result<(), Failure> {
        if !std::mem::take(&mut self.is_running) {
            return Ok(());
        }
        let is_forced = job.settings.engine == Engine::Symbolic;
        match self.analyse(machine, effort, job.settings) {
            Ok(finding) => self.finding = finding,
            Err(Failure::Refused(why)) if is_forced => {
                job.warn([Diagnostic::warning(Span::NONE, "the explicit engine is used instead").with_note(why)]);
            }
            Err(failure) if is_forced => return Err(failure),
            Err(Failure::Stopped(Stop::Time)) => self.is_running = true,
            Err(error @ Failure::Input(_)) => return Err(error),
            Err(_) => {}
        }
        Ok(())
    }

    /// What the diagrams find, if it saves enough.
    fn analyse(&self, machine: &Machine, effort: u64, settings: &Settings) -> Result<Option<Finding>, Failure> {
        let reach = self.formula.map_or(Reach::ALL, |formula| Reach::of(formula, machine.kind()));
        let mut graph = Graph::new(machine, reach.stop().as_ref(), effort, &settings.budget)?;
        let states = graph.states();
        let is_last_try = states > EXPLORABLE.into() && settings.engine != Engine::Symbolic;
        if is_last_try {
            // Now the explorer is known to need several steps for each of these.
            graph.allow(u64::try_from(&states / 4u8).unwrap_or(u64::MAX).max(effort));
        }
        let narrowed = match self.formula.map(|formula| graph.narrow(formula)).transpose() {
            Err(Failure::Stopped(Stop::Time)) if is_last_try => return Ok(None),
            narrowed => narrowed?,
        };
        let shows_run = |formula: &Formula| matches!(*formula.kind, FormulaKind::Exists(_) | FormulaKind::ForAll(_));
        let loses_detail = self.formula.is_none_or(shows_run) && states <= EXPLORABLE.into();
        let saves = narrowed.as_ref().is_none_or(|narrowed| {
            &narrowed.undecided * 2u8 < states && Reach::of(&narrowed.formula, machine.kind()) != reach
        });
        let (formula, initial_states) = (narrowed.map(|narrowed| narrowed.formula), graph.initial_states());
        let finding = Finding { formula, states, initial_states, warnings: graph.warnings() };
        Ok((settings.engine == Engine::Symbolic || (saves && !loses_detail)).then_some(finding))
    }
}

/// Whether a formula has a truth value and compares with no number but 0 and 1.
fn is_qualitative(formula: &Formula) -> bool {
    match &*formula.kind {
        FormulaKind::Binary(_, _, bound) if let FormulaKind::Number(bound) = &*bound.kind => {
            formula.is_boolean() && matches!(bound.as_constant().and_then(|bound| bound.as_small()), Some(0 | 1))
        }
        _ => formula.is_boolean(),
    }
}

impl Finding {
    /// The answer, if nothing is left to do.
    pub(super) fn answer(&self, text: &str) -> Option<Answer> {
        let (FormulaKind::Holds(expr) | FormulaKind::Number(expr)) = &*self.formula.as_ref()?.kind else { return None };
        let value = expr.as_constant()?;
        Some(Answer::new(text, value.as_bool().map_or_else(|| Outcome::Number(value.to_quantity()), Outcome::Truth)))
    }
}
