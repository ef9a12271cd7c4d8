//! `catch/3`, and its way through a suspended call.
//!
//! A catch is a choice point, to which an exception goes back, and a frame, by which its goal leaves. A suspended call
//! keeps its frames and loses its choice points. So it is copied as the terms were when its outermost catch began, with
//! a *history*: for each catch, its conditions and the bindings made inside it. Resuming plays that history again.

use super::{Alternative, Choice, Step};
use crate::compiler::{LEAVE_CATCH, Pc};
use crate::term::{Address, Tag};
use crate::{Atom, Engine, Term};

impl Engine {
    pub(super) fn catch(&mut self, arguments: &[Term]) -> Step {
        let exit = self.terms.new_var();
        self.machine.registers[3] = exit;
        self.push_choice(Alternative::Catch, 4);
        self.push_frame(LEAVE_CATCH, &[exit, arguments[1], arguments[2]]);
        self.call_goal(arguments[0])
    }

    /// A goal that leaves choice points keeps its catch, which is active again when backtracking unbinds `exit`.
    pub(super) fn leave_catch(&mut self) -> Pc {
        let exit = self.machine.registers[0];
        let newest = self.machine.choices.last().map(|choice| choice.alternative);
        if matches!(newest, Some(Alternative::Catch)) && self.machine.saved.last() == Some(&exit) {
            self.pop_choice();
        } else {
            self.terms.unify(exit, Term::NIL);
        }
        self.proceed()
    }

    /// Whether a choice point is that of a catch whose goal is running.
    #[inline]
    pub(super) fn is_catching(&self, choice: &Choice) -> bool {
        matches!(choice.alternative, Alternative::Catch)
            && self.terms.resolve(self.machine.saved[choice.saved as usize + 3]).is_ref()
    }

    /// Calls `copy` with the history of the catches from position `height` on, while their bindings are undone.
    #[inline]
    pub(crate) fn before_catches(&mut self, height: usize, copy: impl FnOnce(&mut Engine, Term)) {
        let (mut history, mut undone, mut end) = (Term::NIL, Vec::new(), self.terms.trail.len());
        for position in (height..self.machine.height()).rev() {
            let choice = self.machine.choices[position];
            if self.is_catching(&choice) {
                let (first, start) = (undone.len(), choice.trail as usize);
                let bound = self.terms.trail[start..end].iter().filter(|&&address| address < choice.top);
                let binding = |&at: &u32| [Term::pointer(Tag::Ref, at as Address), self.terms.cell(at as Address)];
                undone.extend(bound.map(binding));
                let bindings = self.terms.new_list(undone[first..].as_flattened(), Term::NIL);
                (history, end) = (self.terms.new_compound(Atom::COMMA, &[choice.conditions, bindings, history]), start);
            }
        }
        undone.iter().for_each(|&[variable, _]| self.terms.set(variable.address(), variable));
        copy(self, history);
        undone.iter().for_each(|&[variable, value]| self.terms.set(variable.address(), value));
    }

    /// Pushes a choice point for each catch that a resumed continuation is inside of, and makes its bindings again.
    #[cold]
    pub(crate) fn replay_catches(&mut self, mut history: Term) {
        let catches = self.frames().filter(|frame| frame[0] == Term::int(LEAVE_CATCH.into()));
        let mut catches: Vec<_> = catches.map(|frame| (frame[1], [Term::NIL, frame[3], frame[4], frame[2]])).collect();
        let resumed = (self.machine.continuation, self.machine.conditions);
        while let Some(((after, registers), [conditions, bindings, later])) =
            catches.pop().zip(self.terms.arguments(history, Atom::COMMA))
        {
            (self.machine.continuation, self.machine.conditions, history) = (after, conditions, later);
            self.push_choice_with(Alternative::Catch, &registers);
            let (bindings, _) = self.terms.list_prefix(bindings);
            bindings.chunks_exact(2).for_each(|binding| self.terms.bind(binding[0], binding[1]));
        }
        (self.machine.continuation, self.machine.conditions) = resumed;
    }
}
