//! Finding the enabled commands of a state without evaluating most guards.
//!
//! A guard is split into conjuncts. For a block of 64 commands and a window of a few adjacent variables, a table says
//! whose conjuncts on single variables of the window hold for each value. A state ANDs one word from each window, and
//! only the commands that survive run the rest of their guard. Where there are very many commands, a variable that
//! they compare with constants first picks the few that are worth looking at.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use surely_ir::{BinaryOp, Expr, ExprKind, Fault, UnaryOp, VarId};

use super::enabled::{Enabled, ones};
use crate::compiled::is_tangled;
use crate::layout::Field;
use crate::{Compiled, Layout};

/// With more commands than this, a switch on one variable is tried first.
const MAX_UNSWITCHED: usize = 256;
/// The most switches within each other.
const MAX_NESTING: u32 = 16;
/// The most bits of a window of several variables, and of a single one.
const WINDOW_BITS: u32 = 8;
const VARIABLE_BITS: u32 = 11;
/// A variable that is tested so often in one block is worth a larger table.
const BUSY_TESTS: usize = 16;
const BUSY_VARIABLE_BITS: u32 = 14;

#[derive(Debug)]
pub(super) struct Guards {
    switches: Vec<Switch>,
    blocks: Vec<Block>,
}

/// The commands that need a variable to have a certain value, by the bits of that value in ascending order.
#[derive(Debug)]
struct Switch {
    field: Field,
    cases: Vec<(u64, Case)>,
}

#[derive(Debug)]
enum Case {
    /// One command, whose guard says nothing else.
    Only(u32),
    Among(Box<Guards>),
}

#[derive(Debug)]
struct Block {
    windows: Vec<(Field, Box<[u64]>)>,
    /// A bit for each command that can be enabled at all.
    possible: u64,
    /// A bit for each command that has conjuncts left.
    unfinished: u64,
    /// Each command, with the conjuncts that no window covers.
    commands: Vec<(u32, Option<Box<Compiled>>)>,
}

/// A command and the conjuncts of its guard that are still to be tested.
type Guard = (u32, Conjuncts);
type Conjuncts = SmallVec<[Expr; 2]>;

impl Guards {
    pub(super) fn new<'a>(layout: &Arc<Layout>, guards: impl Iterator<Item = &'a Expr>) -> Guards {
        let guards: Vec<Guard> = (0..).zip(guards.map(conjuncts)).collect();
        // Tables cost time to fill, which only a model with few commands can spend freely.
        let entries_per_conjunct = if guards.len() <= 4096 { 1 << VARIABLE_BITS } else { 4 };
        Guards::build(layout, guards, entries_per_conjunct, 0)
    }

    fn build(layout: &Arc<Layout>, mut guards: Vec<Guard>, effort: usize, nesting: u32) -> Guards {
        let mut switches = Vec::new();
        while guards.len() > MAX_UNSWITCHED
            && nesting < MAX_NESTING
            && let Some(variable) = switch_variable(layout, &guards)
        {
            let mut pinned = Vec::new();
            for (command, mut conjuncts) in std::mem::take(&mut guards) {
                let test =
                    |(at, conjunct)| equality(layout, conjunct).filter(|it| it.0 == variable).map(|it| (at, it.1));
                match conjuncts.iter().enumerate().find_map(test) {
                    Some((at, code)) => {
                        conjuncts.remove(at);
                        pinned.push((code, (command, conjuncts)));
                    }
                    None => guards.push((command, conjuncts)),
                }
            }
            pinned.sort_by_key(|&(code, _)| code);
            let case = |alike: &mut [(u64, Guard)]| match alike {
                [(code, (command, rest))] if rest.is_empty() => (*code, Case::Only(*command)),
                _ => {
                    let guards = alike.iter_mut().map(|(_, guard)| std::mem::take(guard)).collect();
                    (alike[0].0, Case::Among(Box::new(Guards::build(layout, guards, effort, nesting + 1))))
                }
            };
            let cases = pinned.chunk_by_mut(|a, b| a.0 == b.0).map(case).collect();
            switches.push(Switch { field: layout.slot(variable).field, cases });
        }
        Guards { switches, blocks: guards.chunks(64).map(|guards| Block::new(layout, guards, effort)).collect() }
    }

    /// Replaces `enabled` by the commands that are enabled in a state.
    #[inline(always)]
    pub(super) fn find(&self, state: &[u64], enabled: &mut Enabled) -> Result<(), Fault> {
        enabled.clear();
        if self.switches.is_empty() {
            for (word, block) in (0..).zip(&self.blocks) {
                enabled.add(word, block.passing(state)?);
            }
        } else {
            self.collect(state, enabled)?;
            enabled.sort();
        }
        Ok(())
    }

    fn collect(&self, state: &[u64], enabled: &mut Enabled) -> Result<(), Fault> {
        for case in self.switches.iter().filter_map(|switch| switch.case(state)) {
            match case {
                Case::Only(command) => enabled.add(command / 64, 1 << (command % 64)),
                Case::Among(guards) => guards.collect(state, enabled)?,
            }
        }
        for block in &self.blocks {
            for position in ones(block.passing(state)?) {
                let command = block.commands[position as usize].0;
                enabled.add(command / 64, 1 << (command % 64));
            }
        }
        Ok(())
    }
}

impl Switch {
    /// The values mostly have no gaps, and then need no search.
    #[inline(always)]
    fn case(&self, state: &[u64]) -> Option<&Case> {
        let code = self.field.read(state);
        let guess = self.cases.get(usize::try_from(code.checked_sub(self.cases.first()?.0)?).unwrap_or(usize::MAX));
        let search = || Some(&self.cases[self.cases.binary_search_by_key(&code, |case| case.0).ok()?]);
        Some(&guess.filter(|case| case.0 == code).or_else(search)?.1)
    }
}

impl Block {
    /// A bit for each command of the block that is enabled.
    #[inline(always)]
    fn passing(&self, state: &[u64]) -> Result<u64, Fault> {
        let allowed = |(field, table): &(Field, Box<[u64]>)| table[field.read(state) as usize];
        let mut passing = self.windows.iter().fold(self.possible, |left, window| left & allowed(window));
        for position in ones(passing & self.unfinished) {
            if let (_, Some(rest)) = &self.commands[position as usize] {
                passing ^= u64::from(!rest.holds(state)?) << position;
            }
        }
        Ok(passing)
    }

    fn new(layout: &Arc<Layout>, guards: &[Guard], effort: usize) -> Block {
        // The conjuncts on one variable, as a command's position in the block and the conjunct's in its guard.
        let mut tests: BTreeMap<VarId, Vec<(usize, usize)>> = BTreeMap::new();
        let mut rest: Vec<Vec<Option<&Expr>>> = guards.iter().map(|it| it.1.iter().map(Some).collect()).collect();
        for (position, (_, conjuncts)) in guards.iter().enumerate() {
            for (at, conjunct) in conjuncts.iter().enumerate() {
                let variables = conjunct.variables();
                if let (Some(&variable), 1) = (variables.first(), variables.len()) {
                    tests.entry(variable).or_default().push((position, at));
                }
            }
        }
        let (mut windows, mut state) = (Vec::new(), vec![0; layout.width()]);
        for (variable, tests) in tests {
            let field = layout.slot(variable).field;
            let Some((low, high)) = layout.slot(variable).bounds() else { continue };
            let is_narrow = field.bits() <= VARIABLE_BITS;
            let is_busy = tests.len() >= BUSY_TESTS && field.bits() <= BUSY_VARIABLE_BITS;
            if !(is_narrow || is_busy) || field.mask as usize >= effort * tests.len() {
                continue;
            }
            let mut table = vec![u64::MAX; field.mask as usize + 1];
            for (position, at) in tests {
                let conjunct = Compiled::new(layout, &guards[position].1[at]);
                let truth = |code| {
                    field.write(&mut state, code);
                    conjunct.holds(&state).ok()
                };
                // A conjunct that faults for some value stays in its place, behind those that protect it.
                if let Some(truths) = (0..=high.abs_diff(low)).map(truth).collect::<Option<Vec<bool>>>() {
                    table.iter_mut().zip(truths).for_each(|(word, holds)| *word &= !(u64::from(!holds) << position));
                    rest[position][at] = None;
                }
            }
            add_window(&mut windows, field, table, effort);
        }
        let (mut possible, mut unfinished, mut commands) = (0, 0, Vec::with_capacity(guards.len()));
        for (position, ((command, _), rest)) in guards.iter().zip(rest).enumerate() {
            let rest = Expr::all(rest.into_iter().flatten().cloned());
            possible |= u64::from(rest.as_bool() != Some(false)) << position;
            unfinished |= u64::from(rest.as_bool().is_none()) << position;
            commands.push((*command, rest.as_bool().is_none().then(|| Box::new(Compiled::new(layout, &rest)))));
        }
        Block { windows, possible, unfinished, commands }
    }
}

/// Adds a variable's table, widening the last window if the variable lies just above it.
fn add_window(windows: &mut Vec<(Field, Box<[u64]>)>, field: Field, table: Vec<u64>, effort: usize) {
    if let Some((last, joint)) = windows.last_mut()
        && let Some(offset) = field.shift.checked_sub(last.shift).filter(|&offset| offset >= last.bits())
        && last.word == field.word
        && offset + field.bits() <= WINDOW_BITS.min(effort.ilog2())
    {
        let wider = Field::new(last.word, last.shift, offset + field.bits());
        let both = |code: u64| joint[(code & last.mask) as usize] & table[(code >> offset) as usize];
        (*joint, *last) = ((0..=wider.mask).map(both).collect(), wider);
    } else {
        windows.push((field, table.into()));
    }
}

/// The conjuncts of a guard, in order, with negations pushed through disjunctions.
fn conjuncts(guard: &Expr) -> Conjuncts {
    if is_tangled(guard) {
        return smallvec![guard.clone()];
    }
    let (mut pending, mut conjuncts) = (vec![(guard, true)], Conjuncts::new());
    while let Some((expr, positive)) = pending.pop() {
        match (expr.kind(), positive) {
            (ExprKind::Binary(BinaryOp::And, left, right), true)
            | (ExprKind::Binary(BinaryOp::Or, left, right), false) => {
                pending.extend([(right, positive), (left, positive)]);
            }
            (ExprKind::Unary(UnaryOp::Not, operand), _) => pending.push((operand, !positive)),
            (_, true) => conjuncts.push(expr.clone()),
            (_, false) => conjuncts.push(expr.clone().under(UnaryOp::Not)),
        }
    }
    conjuncts
}

/// The variable that a conjunct pins to one value, and the bits of that value.
fn equality(layout: &Layout, conjunct: &Expr) -> Option<(VarId, u64)> {
    let (variable, value) = match conjunct.kind() {
        ExprKind::Binary(BinaryOp::Eq, left, right) => {
            let (variable, constant) = if left.as_constant().is_some() { (right, left) } else { (left, right) };
            (variable.as_variable()?, constant.as_constant()?.as_small()?)
        }
        ExprKind::Unary(UnaryOp::Not, operand) => (operand.as_variable()?, 0),
        _ => (conjunct.as_variable()?, 1),
    };
    Some((variable, layout.slot(variable).encode(value)?))
}

/// The variable whose value rules out the most commands in the worst case, if that is worth a look-up.
fn switch_variable(layout: &Layout, guards: &[Guard]) -> Option<VarId> {
    let conjuncts = guards.iter().flat_map(|guard| &guard.1);
    let mut cases: Vec<_> = conjuncts.filter_map(|conjunct| equality(layout, conjunct)).collect();
    cases.sort_unstable();
    let mut variables: BTreeMap<VarId, (usize, usize)> = BTreeMap::new();
    for (variable, count) in cases.chunk_by(PartialEq::eq).map(|alike| (alike[0].0, alike.len())) {
        let (total, largest) = variables.entry(variable).or_default();
        (*total, *largest) = (*total + count, count.max(*largest));
    }
    let saving = |(variable, (total, largest))| (total - largest, variable);
    variables.into_iter().map(saving).max().filter(|&(saved, _)| saved >= 64.max(guards.len() / 64)).map(|best| best.1)
}
