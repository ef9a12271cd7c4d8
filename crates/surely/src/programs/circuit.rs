//! Answering a query about a program from its circuit, and when to try that.
//!
//! Exploring states wins where few variables are live at a time, and a circuit where many are but few interact. Which
//! is the case shows only by trying, so the circuit gets a turn whenever the exploration has grown.

use std::cell::{Cell, OnceCell, RefCell};

use surely_base::{Answer, Diagnostic, Failure};
use surely_execution::Standing;
use surely_ir::program::Program;
use surely_ir::query::{Query, answer};
use surely_networks::Compiled;

use crate::{Engine, Settings};

type Answers = Result<Vec<Answer>, Failure>;

/// The effort of the circuit, in rows and products: at its first turn, and where the explorer has failed.
const FIRST_EFFORT: usize = 1 << 20;
const LAST_EFFORT: usize = 1 << 29;

/// The effort of a turn. A circuit unrolls loops, so one with no known number of rounds seldom suits it.
fn turn(Standing { effort, repeats }: Standing) -> usize {
    let effort = usize::try_from(effort).unwrap_or(usize::MAX);
    match repeats {
        true => (effort / 16).clamp(FIRST_EFFORT / 8, LAST_EFFORT),
        false => effort.saturating_mul(32).min(1 << 25).max(effort.saturating_mul(2)).clamp(FIRST_EFFORT, LAST_EFFORT),
    }
}

/// How far the circuit of a program has got.
#[derive(Default)]
pub(super) enum Circuit {
    #[default]
    Untried,
    /// It takes more than this effort.
    Beyond(usize),
    /// There is none.
    Refused(Failure),
    Ready(Box<Compiled>),
}

/// Whether a result leaves nothing for another engine to do.
fn settles(result: &Answers) -> bool {
    match result {
        Ok(answers) => answers.iter().all(|answer| answer.outcome.is_decided()),
        Err(failure) => matches!(failure, Failure::Input(_)),
    }
}

impl Circuit {
    /// Answers by the circuit or by `explore`, which gives its rival turns.
    pub(super) fn answer_or(
        &mut self,
        (program, query): (&Program, &Query),
        settings: &Settings,
        explore: impl FnOnce(Option<&dyn Fn(Standing) -> bool>) -> Answers,
    ) -> Answers {
        match settings.engine {
            Engine::Symbolic => return self.answer(program, query, usize::MAX, settings),
            Engine::Auto if program.nondeterminism().is_none() && !matches!(self, Circuit::Refused(_)) => {}
            _ => return explore(None),
        }
        let is_ready = matches!(self, Circuit::Ready(_));
        let (circuit, tried, found) = (RefCell::new(self), Cell::new(0), OnceCell::new());
        let attempt = |effort: usize| {
            let result = (effort > tried.get()).then(|| circuit.borrow_mut().answer(program, query, effort, settings));
            tried.set(tried.get().max(effort));
            result.filter(settles).is_some_and(|result| found.set(result).is_ok())
        };
        let explored =
            (!is_ready || !attempt(FIRST_EFFORT)).then(|| explore(Some(&|standing| attempt(turn(standing)))));
        if found.get().is_none() && !explored.as_ref().is_some_and(settles) && settings.budget.check().is_ok() {
            attempt(LAST_EFFORT);
        }
        found.into_inner().or(explored).expect("one of the two has run")
    }

    /// What the circuit has found suspect.
    pub(super) fn warnings(&self) -> &[Diagnostic] {
        if let Circuit::Ready(compiled) = self { compiled.warnings() } else { &[] }
    }

    fn answer(&mut self, program: &Program, query: &Query, effort: usize, settings: &Settings) -> Answers {
        let (budget, accuracy) = (&settings.budget, settings.accuracy);
        match self {
            Circuit::Ready(compiled) => return answer(&mut compiled.asking(effort, budget), query, accuracy),
            Circuit::Refused(failure) => return Err(failure.clone()),
            Circuit::Beyond(tried) if effort <= *tried => return Err(surely_base::Stop::Time.into()),
            _ => {}
        }
        *self = match Compiled::of_program(program, effort, budget) {
            Ok(compiled) => Circuit::Ready(Box::new(compiled)),
            Err(Failure::Stopped(_)) if effort < usize::MAX && budget.check().is_ok() => Circuit::Beyond(effort),
            Err(Failure::Refused(reason)) => Circuit::Refused(Failure::Refused(reason)),
            Err(failure) => return Err(failure),
        };
        self.answer(program, query, effort, settings)
    }
}
