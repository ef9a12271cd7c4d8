//! A run: one goal, solved above a barrier on the choice stack. Runs nest, and exceptions unwind within them.

use surely_base::{Failure, Span};

use super::{Alternative, Step};
use crate::compiler::{FAIL, Pc, YIELD};
use crate::database::PredicateId;
use crate::error::Cause;
use crate::syntax::deeper;
use crate::term::Fault;
use crate::{Engine, Error, Literal, Reply, Term};

/// The deepest nesting of runs. Each takes native stack, which is allocated as needed.
const MAX_RUNS: usize = 100_000;

/// What answers `'$ask'/1`, given its live argument.
pub type Oracle<'a> = &'a mut dyn FnMut(&mut Engine, Term) -> Result<Reply, Error>;

/// One way in which a goal succeeds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The instance of the goal, stored.
    pub term: Term,
    /// What its derivation depends on, in order. With none it is simply true.
    pub literals: Vec<Literal>,
}

impl Engine {
    /// All solutions of a stored or live goal, in Prolog's order and with its repetitions. The goal stays unbound.
    pub fn solve(&mut self, goal: Term) -> Result<Vec<Solution>, Error> {
        let mut solutions = Vec::new();
        self.solve_each(goal, &mut |_, solution| {
            solutions.push(solution);
            true
        })?;
        Ok(solutions)
    }

    /// The first solution of a goal, which stays unbound.
    pub fn solve_once(&mut self, goal: Term) -> Result<Option<Solution>, Error> {
        let mut first = None;
        self.solve_each(goal, &mut |_, solution| first.replace(solution).is_some())?;
        Ok(first)
    }

    /// Shows each solution of a goal to `visit` as it is found, until that returns false.
    pub fn solve_each(
        &mut self,
        goal: Term,
        visit: &mut dyn FnMut(&mut Engine, Solution) -> bool,
    ) -> Result<(), Error> {
        self.solve_with(goal, None, visit)
    }

    /// As [`Engine::solve_each`], where `oracle` answers each `'$ask'(Request)` as a built-in would. Unlike a built-in
    /// it may borrow what the caller holds.
    pub fn solve_with(
        &mut self,
        goal: Term,
        mut oracle: Option<Oracle>,
        visit: &mut dyn FnMut(&mut Engine, Solution) -> bool,
    ) -> Result<(), Error> {
        let asked = if oracle.is_some() { self.machine.runs + 1 } else { 0 };
        let (top, outer) = (self.terms.top(), std::mem::replace(&mut self.machine.asking, (asked, None)));
        let goal = self.terms.instantiate(goal);
        let result = self.run(&mut |engine| engine.call_goal(goal), &mut |engine| {
            if let (Some(request), Some(oracle)) = (engine.machine.asking.1.take(), &mut oracle) {
                return Some(oracle(engine, request).and_then(|reply| engine.obey(reply)));
            }
            let solution = Solution { term: engine.terms.store(goal), literals: engine.literals() };
            (engine.terms.fault.get().is_none() && visit(engine, solution)).then_some(Ok(FAIL))
        });
        self.terms.truncate(top);
        self.machine.asking = outer;
        result
    }

    pub(super) fn ask(&mut self, arguments: &[Term]) -> Step {
        if self.machine.asking.0 != self.machine.runs {
            return Err(
                Failure::Refused(format!("a nested query{} makes a random choice", self.describe_site())).into()
            );
        }
        self.machine.asking.1 = Some(arguments[0]);
        Ok(YIELD)
    }

    /// Whether the solution that is being visited may be followed by another.
    pub fn may_have_more_solutions(&self) -> bool {
        self.machine.height() > self.machine.barrier + 1
    }

    /// Runs from the step that `start` gives, and at each solution from the step that `visit` gives, if any. It leaves the heap, the bindings and
    /// the continuation as they were, but not the registers.
    pub(crate) fn run(
        &mut self,
        start: &mut dyn FnMut(&mut Engine) -> Step,
        visit: &mut dyn FnMut(&mut Engine) -> Option<Step>,
    ) -> Result<(), Error> {
        if self.machine.runs >= MAX_RUNS {
            return Err(Failure::Refused(format!("queries within queries nest more than {MAX_RUNS} deep")).into());
        }
        let (height, site, entry_level) = (self.machine.height(), self.machine.site, self.machine.entry_level);
        let outer = std::mem::replace(&mut self.machine.barrier, height);
        let lists_proofs = std::mem::take(&mut self.machine.lists_proofs);
        self.push_choice(Alternative::Barrier, 0);
        (self.machine.runs, self.machine.site) = (self.machine.runs + 1, FAIL);
        (self.machine.continuation, self.machine.conditions) = (Term::NIL, Term::NIL);
        self.push_frame(YIELD, &[]);
        let result = deeper(|| {
            let mut step = start(self);
            loop {
                step = match step.and_then(|pc| self.execute(pc)).and_then(|found| self.check_fault().map(|()| found)) {
                    Ok(true) if let Some(step) = visit(self) => step,
                    Ok(_) => return self.check_fault(),
                    Err(error) => self.recover(error)?,
                };
            }
        });
        self.unwind(height + 1);
        self.restore();
        self.pop_choice();
        (self.machine.runs, self.machine.lists_proofs) = (self.machine.runs - 1, lists_proofs);
        if self.machine.runs == 0 {
            self.reset_output();
        }
        (self.machine.barrier, self.machine.site, self.machine.entry_level) = (outer, site, entry_level);
        result
    }

    /// The error for a walk over a term that was given up since this was last asked, such as the writing of a huge one.
    pub fn check_fault(&mut self) -> Result<(), Error> {
        match self.terms.fault.take() {
            None => Ok(()),
            Some(Fault::Stopped(stop)) => Err(stop.into()),
            Some(Fault::Cyclic) => {
                let place = self.describe_site();
                Err(Failure::Refused(format!("a term that contains itself is compared, copied or written{place}"))
                    .into())
            }
        }
    }

    /// Refuses a change of state that would be meant for some worlds only, and would be seen in all.
    pub(crate) fn check_effect(&self) -> Result<(), Error> {
        if self.flags.uncertain && self.machine.conditions != Term::NIL {
            let place = self.describe_site();
            return Err(Failure::Refused(format!("a change to the database{place} depends on a random choice")).into());
        }
        Ok(())
    }

    /// Drops the choice points from `height` on, with the work in progress that they stand for.
    pub(crate) fn unwind(&mut self, height: usize) {
        self.abandon_tables(height);
        while let Some(bag) = self.machine.bags.pop_if(|bag| bag.height >= height) {
            self.machine.bagged.truncate(bag.base);
        }
        self.drop_choices(height);
    }

    /// Goes back to the newest active catch of this run that takes an exception, and starts its recovery.
    #[cold]
    fn recover(&mut self, error: Error) -> Result<Step, Error> {
        self.check_fault()?;
        let mut error = error.at(self.call_site());
        if let (Cause::Exception(exception), Some((called, _))) = (&mut *error.0, self.running_library()) {
            exception.thrower = Some(self.database[called].indicator);
        }
        let Cause::Exception(exception) = &*error.0 else { return Err(self.naming_table(error)) };
        // The conditions of the derivation that has led to the throw, and whether one that it called had any.
        let (mut conditions, mut is_conditional) = (self.machine.conditions, false);
        for height in (self.machine.barrier..self.machine.height()).rev() {
            let choice = self.machine.choices[height];
            if matches!(choice.alternative, Alternative::Generator) {
                is_conditional |= std::mem::replace(&mut conditions, choice.conditions) != Term::NIL;
            }
            if !self.is_catching(&choice) {
                continue;
            }
            // The heap that holds them is about to go.
            let has_assumed = self.flags.uncertain && !self.terms.identical(conditions, choice.conditions);
            (conditions, is_conditional) = (choice.conditions, is_conditional || has_assumed);
            self.unwind(height + 1);
            self.restore();
            let (catcher, recovery) = (self.machine.registers[1], self.machine.registers[2]);
            let ball = self.terms.instantiate(exception.ball);
            if self.terms.unify(catcher, ball) {
                if self.flags.uncertain && is_conditional {
                    let place = self.describe_place(exception.site);
                    return Err(Failure::Refused(format!(
                        "an exception{place} depends on a random choice, and is caught"
                    ))
                    .into());
                }
                self.pop_choice();
                self.tables.note_untracked_use();
                return Ok(self.call_goal(recovery));
            }
        }
        Err(error)
    }

    /// If library code is running, the call that led there.
    fn running_library(&self) -> Option<(PredicateId, Pc)> {
        self.machine.library_call.filter(|_| self.code.is_library(self.machine.site))
    }

    /// The place of the innermost clause of the user's that is known to be running.
    pub fn call_site(&self) -> Span {
        let pcs = self.frames().take(1000).map(|cells| cells[0].payload() as u32);
        let mut spans = [self.running_library().map_or(self.machine.site, |call| call.1)]
            .into_iter()
            .chain(pcs)
            .map(|pc| self.code.span(pc));
        spans.find(|&span| span != Span::NONE).unwrap_or(self.machine.directive)
    }

    /// The place of the running clause as the end of a sentence, with a space in front; empty if it is not known.
    pub(crate) fn describe_site(&self) -> String {
        self.describe_place(self.call_site())
    }
}
