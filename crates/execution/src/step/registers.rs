//! The variables of one run, unpacked, with a trail by which the next branch starts from the same values.

use std::cell::Cell;

use surely_base::{Budget, Span};
use surely_ir::{Value, VarId};

use super::Reading;

#[derive(Debug, Default)]
pub(super) struct Registers {
    values: Vec<Value>,
    /// The variables written since the state was loaded, each with the value that it had at the last mark.
    trail: Vec<(VarId, Value)>,
    /// For each variable, the epoch in which it last entered the trail.
    stamps: Vec<u64>,
    epoch: u64,
    pub(super) truncated: Cell<Option<Span>>,
}

impl Registers {
    pub(super) fn new(count: usize) -> Registers {
        Registers { values: vec![Value::Int(0); count], stamps: vec![0; count], epoch: 1, ..Registers::default() }
    }

    #[inline(always)]
    pub(super) fn reading<'a>(&'a self, budget: &'a Budget) -> Reading<'a> {
        Reading { values: &self.values, truncated: &self.truncated, budget }
    }

    #[inline(always)]
    pub(super) fn get(&self, variable: VarId) -> &Value {
        &self.values[variable.index()]
    }

    /// A register of control.
    #[inline(always)]
    pub(super) fn number(&self, variable: VarId) -> usize {
        self.get(variable).as_small().unwrap_or(0) as usize
    }

    /// Gives a variable the value that the packed state has.
    #[inline(always)]
    pub(super) fn load(&mut self, variable: VarId, value: Value) {
        self.values[variable.index()] = value;
    }

    #[inline(always)]
    pub(super) fn set(&mut self, variable: VarId, value: Value) {
        let old = std::mem::replace(&mut self.values[variable.index()], value);
        if std::mem::replace(&mut self.stamps[variable.index()], self.epoch) != self.epoch {
            self.trail.push((variable, old));
        }
    }

    pub(super) fn set_number(&mut self, variable: VarId, number: usize) {
        self.set(variable, Value::Int(number as i64));
    }

    /// Takes a value out, to be changed and set again. After the first time, nothing else refers to it.
    pub(super) fn take(&mut self, variable: VarId) -> Value {
        let value = self.get(variable).clone();
        self.set(variable, Value::Int(0));
        value
    }

    /// The variables that may differ from the packed state.
    #[inline(always)]
    pub(super) fn written(&self) -> impl Iterator<Item = VarId> {
        self.trail.iter().map(|(variable, _)| *variable)
    }

    #[inline(always)]
    pub(super) fn mark(&mut self) -> usize {
        self.epoch += 1;
        self.trail.len()
    }

    #[inline(always)]
    pub(super) fn undo(&mut self, mark: usize) {
        self.epoch += 1;
        while self.trail.len() > mark
            && let Some((variable, old)) = self.trail.pop()
        {
            self.values[variable.index()] = old;
        }
    }
}
