//! Loads a state, runs deterministic code, and packs the state at which it stops.
//!
//! A deterministic loop that goes on for long stops at the states whose hash is distinguished. They are the same on
//! every lap, so the explorer sees the cycle close.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxBuildHasher;
use surely_base::number::rational::size_in_bits;
use surely_base::{Budget, Failure, Span};
use surely_ir::program::{Flow, NodeId, Role};
use surely_ir::{BinaryOp, Doubt, Fault, FaultKind, Value, VarId};
use surely_machine::{Rows, WeightId};

use super::calls::Stack;
use super::instruction::Op;
use super::registers::Registers;
use super::shortcut::Shortcut;
use super::tables::Tables;
use super::{Code, Label, Place, Stepper, locked};

/// After this many rounds of loops a transition ends at the next distinguished state, and after 16 times as many at once.
const PATIENCE: u64 = 512;

/// Receives transitions.
pub(crate) trait Sink {
    fn push(&mut self, successor: &[u64], weight: WeightId);
    fn end_choice(&mut self) {}
    /// The choices from now on rest on this decision too, until it is retracted.
    fn decide(&mut self, _: Decision) {}
    fn retract(&mut self) {}
}

/// What a scheduler decides.
pub(crate) enum Decision<'a> {
    Process(usize),
    /// At a node, the first way or not.
    Branch(NodeId, bool),
    Pick(VarId, &'a Value),
}

impl Sink for Rows {
    #[inline(always)]
    fn push(&mut self, successor: &[u64], weight: WeightId) {
        Rows::push(self, successor, weight);
    }

    #[inline(always)]
    fn end_choice(&mut self) {
        Rows::end_choice(self);
    }
}

/// The part that a state plays in a summary.
pub(crate) enum Class {
    /// The summarised code ends here.
    Exit,
    /// It goes on once the summarised code that starts at this other state has ended.
    Call(Box<[u64]>),
    Plain,
}

/// Why deterministic code stopped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    At(Place),
    /// Before a draw, or a call that is summarised.
    Random(NodeId),
    /// Before a choice of the scheduler.
    Choice(NodeId),
}

impl Stop {
    #[inline]
    pub(super) fn place(self) -> Place {
        match self {
            Stop::At(place) => place,
            Stop::Random(node) | Stop::Choice(node) => Place::Node(node),
        }
    }
}

/// The memory of a runner, which the next one takes over.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) registers: Registers,
    pub(super) tables: Tables,
    /// One for each node, or none if the plan admits none.
    pub(super) shortcuts: Vec<Shortcut>,
    pub(super) stack: Stack,
    pub(super) label: Label,
    /// The state that is being expanded, and the successor that is being packed.
    pub(super) source: Vec<u64>,
    pub(super) packed: Vec<u64>,
    pub(super) mask: Vec<u64>,
    warned: Vec<Span>,
}

/// Lists the successors of states, on one thread.
pub(crate) struct Runner<'a> {
    pub(super) stepper: &'a Stepper,
    pub(super) budget: Budget,
    /// Whether it works for a summary, and so stops at calls instead of asking for their tables.
    pub(super) summarising: bool,
    pub(super) own: Scratch,
    pub(crate) work: u64,
    pub(super) polls: u64,
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        self.stepper.work.fetch_add(self.work, Relaxed);
        locked(&self.stepper.idle).push(std::mem::take(&mut self.own));
    }
}

/// The effort of handling a value, beyond that of a small number.
pub(super) fn bulk(value: &Value) -> u64 {
    match value {
        Value::Fraction(number) => size_in_bits(number) as u64 / 128,
        Value::List(items) => items.len() as u64 / 2,
        _ => 0,
    }
}

impl<'a> Runner<'a> {
    pub(crate) fn new(stepper: &'a Stepper, budget: &Budget, summarising: bool) -> Runner<'a> {
        let own = locked(&stepper.idle).pop().unwrap_or_else(|| {
            let mut own =
                Scratch { registers: Registers::new(stepper.packing.layout.variables().len()), ..Scratch::default() };
            own.tables.fixed.resize(stepper.instructions.len(), None);
            if stepper.plan.is_plain() {
                own.shortcuts.resize_with(stepper.instructions.len(), Shortcut::default);
            }
            own
        });
        Runner { stepper, budget: budget.clone(), summarising, own, work: 0, polls: 0 }
    }

    pub(super) fn initial(&mut self) -> Result<Vec<u64>, Failure> {
        let plan = &self.stepper.plan;
        let start = self.settled(plan.liveness.skip(plan.analysis.flow.start));
        self.load(&vec![0; self.stepper.packing.layout.width()]);
        for variable in plan.liveness.at(start).ones() {
            self.own.registers.set(VarId::new(variable), plan.analysis.flow.variables[variable].initial.clone());
        }
        self.watch(start)?;
        self.pack(Place::Node(start));
        Ok(self.own.packed.clone())
    }

    /// Unpacks a state, and returns its place.
    pub(super) fn load(&mut self, state: &[u64]) -> Place {
        let (stepper, packing) = (self.stepper, &self.stepper.packing);
        self.own.registers.undo(0);
        self.own.stack.clear();
        self.own.label.ticks = Value::Int(0);
        self.own.label.nodes.clear();
        self.own.label.values.clear();
        self.own.source.clear();
        self.own.source.extend_from_slice(state);
        let registers = &mut self.own.registers;
        packing.control.iter().for_each(|&register| registers.load(register, packing.layout.get(state, register)));
        let place = packing.place(state);
        if let Place::Node(node) = place {
            let variables = &packing.contents(&stepper.plan, node).variables;
            variables.iter().for_each(|&variable| registers.load(variable, packing.layout.get(state, variable)));
        }
        if stepper.plan.analysis.threads.count > 0 {
            self.load_processes();
        }
        place
    }

    /// Packs the registers into the state at a place.
    pub(super) fn pack(&mut self, place: Place) {
        let (stepper, packing) = (self.stepper, &self.stepper.packing);
        self.own.packed.clear();
        self.own.packed.extend_from_slice(&self.own.source);
        match place {
            Place::Node(_) | Place::Scheduling if stepper.plan.analysis.threads.count > 0 => self.pack_processes(place),
            Place::Node(node) => {
                self.flush_stack();
                let (contents, Scratch { registers, packed, .. }) =
                    (packing.contents(&stepper.plan, node), &mut self.own);
                for variable in registers.written().filter(|variable| contents.set.contains(variable.index())) {
                    self.work += bulk(registers.get(variable));
                    packing.set(packed, variable, registers.get(variable));
                }
                packed.iter_mut().zip(&contents.mask).for_each(|(word, mask)| *word &= mask);
            }
            _ => {
                self.own.packed.fill(0);
                let atoms = (0..stepper.atoms.len()).map(|atom| packing.atom(atom));
                for register in atoms.chain((place == Place::Returned(true)).then_some(packing.result)) {
                    packing.set(&mut self.own.packed, register, self.own.registers.get(register));
                }
            }
        }
        packing.set_place(&mut self.own.packed, place);
        if let Some(span) = self.own.registers.truncated.take().filter(|span| !self.own.warned.contains(span)) {
            self.own.warned.push(span);
            stepper.warn(Doubt::Truncated.at(span));
        }
    }

    #[inline(always)]
    pub(super) fn value(&self, code: &Code, at: NodeId) -> Result<Value, Failure> {
        code.value(&self.own.registers.reading(&self.budget)).map_err(|fault| self.failure(fault, at))
    }

    #[inline(always)]
    pub(super) fn holds(&self, code: &Code, at: NodeId) -> Result<bool, Failure> {
        code.holds(&self.own.registers.reading(&self.budget)).map_err(|fault| self.failure(fault, at))
    }

    /// The failure for a fault of the statement at a node as a whole.
    pub(super) fn blame(&self, fault: FaultKind, at: NodeId) -> Failure {
        self.failure(fault.at(self.stepper.plan.analysis.flow.node(at).span), at)
    }

    /// The failure for a fault, with the variables that matter where it arose.
    #[cold]
    pub(super) fn failure(&self, fault: Fault, at: NodeId) -> Failure {
        let plan = &self.stepper.plan;
        let Failure::Input(error) = fault.clone().into() else { return fault.into() };
        let show = |&id: &VarId| match &plan.analysis.flow.variables[id.index()] {
            variable if matches!(variable.role, Role::Temporary) && variable.name.starts_with('_') => None,
            variable => Some(format!("{} = {}", variable.name, self.own.registers.get(id))),
        };
        let variables = self
            .stepper
            .packing
            .contents(plan, at)
            .variables
            .iter()
            .filter(|id| id.index() < plan.analysis.program.variables.len());
        let state: Vec<_> = variables.filter_map(show).collect();
        let place = if state.is_empty() { String::new() } else { format!(", where {}", state.join(", ")) };
        error.with_note(format!("this happens with positive probability{place}")).into()
    }

    pub(super) fn tick(&mut self, cost: &Value, at: NodeId) -> Result<(), Failure> {
        if self.stepper.plan.demand.ticks {
            self.own.label.ticks =
                BinaryOp::Add.apply(&self.own.label.ticks, cost).map_err(|fault| self.blame(fault, at))?;
        }
        Ok(())
    }

    /// Whether a run that has gone round loops `rounds` times should stop at a node.
    fn tires(&mut self, rounds: u64, at: NodeId) -> Result<bool, Failure> {
        if rounds < 32 {
            return Ok(false);
        }
        let variables = &self.stepper.packing.contents(&self.stepper.plan, at).variables;
        if rounds.is_multiple_of(32) {
            self.budget.check()?;
            self.work += 8 + variables.iter().map(|&variable| bulk(self.own.registers.get(variable))).sum::<u64>();
        }
        let distinguished = || {
            let mut hasher = FxBuildHasher.build_hasher();
            let values = variables.iter().map(|&variable| self.own.registers.get(variable));
            values.for_each(
                |value| if bulk(value) > 8 { bulk(value).hash(&mut hasher) } else { value.hash(&mut hasher) },
            );
            hasher.finish().wrapping_mul(0x9e37_79b9_7f4a_7c15) < u64::MAX / PATIENCE
        };
        Ok(rounds >= 16 * PATIENCE || (rounds >= PATIENCE && distinguished()))
    }

    /// Runs from a node until something other than computing has to happen. A `fresh` run has just left a state here.
    pub(super) fn advance(&mut self, mut at: NodeId, mut fresh: bool) -> Result<Stop, Failure> {
        let (stepper, mut rounds) = (self.stepper, 0);
        loop {
            let instruction = stepper.instruction(at);
            if !std::mem::take(&mut fresh) && (instruction.boundary || instruction.pause) {
                match stepper.plan.analysis.threads.of(at) {
                    _ if !instruction.boundary => return Ok(Stop::At(Place::Node(at))),
                    0 if self.watch(at)? || stepper.plan.count_steps => return Ok(Stop::At(Place::Node(at))),
                    0 => {}
                    thread => return self.yield_turn(thread, at),
                }
            }
            let mut next = instruction.next;
            match &instruction.op {
                Op::Skip => {}
                Op::Halt => return self.watch(at).map(|_| Stop::At(Place::Node(Flow::HALT))),
                Op::Abort => return Ok(Stop::At(Place::Diverged)),
                Op::LoopHead => {
                    rounds += 1;
                    if self.tires(rounds, at)? {
                        return Ok(Stop::At(Place::Node(at)));
                    }
                }
                Op::Assign(target, code) => {
                    let value = self.value(code, at)?;
                    self.own.registers.set(*target, value);
                }
                Op::Store(target, codes) => self.store(*target, codes, at)?,
                Op::Append(target, code) => {
                    let (more, mut list) = (self.value(code, at)?, self.own.registers.take(*target));
                    if let Value::List(items) = &mut list {
                        Arc::make_mut(items).extend_from_slice(more.as_list().unwrap_or_default());
                    }
                    self.own.registers.set(*target, list);
                }
                Op::Record(parts) => {
                    self.own.label.nodes.push(at);
                    for part in parts {
                        let value = self.value(part, at)?;
                        self.own.label.values.push(value);
                    }
                }
                Op::Tick(code) => self.tick(&self.value(code, at)?, at)?,
                Op::Branch(test, otherwise) if !self.holds(test, at)? => next = *otherwise,
                Op::Observe(test) if !self.holds(test, at)? => return Ok(self.violate()),
                Op::Await(test) if !self.holds(test, at)? => return Ok(Stop::At(Place::Diverged)),
                Op::Branch(..) | Op::Observe(_) | Op::Await(_) => {}
                Op::Draw(..) | Op::Choice(..) | Op::Weigh(..) => return Ok(Stop::Random(at)),
                Op::Any(..) | Op::Demonic(_) => return Ok(Stop::Choice(at)),
                Op::Call(call) if call.summarised => return Ok(Stop::Random(at)),
                Op::Call(call) => {
                    rounds += 1;
                    if self.tires(rounds, at)? {
                        return Ok(Stop::At(Place::Node(at)));
                    }
                    next = self.enter(call, at)?;
                }
                Op::Return(code) => {
                    let value = code.as_ref().map(|code| self.value(code, at)).transpose()?;
                    match self.leave() {
                        Some(call) => next = self.deliver(call, value)?,
                        None => {
                            let place = Place::Returned(value.is_some());
                            value.into_iter().for_each(|value| self.own.registers.set(stepper.packing.result, value));
                            return Ok(Stop::At(place));
                        }
                    }
                }
                Op::Normalise => self.push_frame(at, &stepper.packing.contents(&stepper.plan, at).variables),
                Op::EndNormalise => self.drop_frame(),
                Op::Fork(starts) => return self.fork(starts, at),
                Op::EndProcess if self.is_last_to_end(at) => {}
                Op::EndProcess => return self.watch(at).map(|_| Stop::At(Place::Scheduling)),
            }
            at = next;
        }
    }

    fn store(&mut self, target: VarId, [index, item, whole]: &[Code; 3], at: NodeId) -> Result<(), Failure> {
        let (index, item) = (self.value(index, at)?, self.value(item, at)?);
        let list = match BinaryOp::Index.apply(self.own.registers.get(target), &index) {
            Ok(old) if old == item => return Ok(()),
            Ok(_) => surely_ir::store(self.own.registers.take(target), &index, item),
            Err(fault) => Err(fault),
        };
        let list = list.map_err(|fault| self.failure(fault.at(whole.span()), at))?;
        self.own.registers.set(target, list);
        Ok(())
    }

    /// Brings the recorded truth of the atoms up to date, and tells whether one changed.
    pub(super) fn watch(&mut self, at: NodeId) -> Result<bool, Failure> {
        let mut changed = false;
        for (index, atom) in self.stepper.atoms.iter().enumerate() {
            let (truth, register) = (Value::Bool(self.holds(atom, at)?), self.stepper.packing.atom(index));
            if *self.own.registers.get(register) != truth {
                self.own.registers.set(register, truth);
                changed = true;
            }
        }
        Ok(changed)
    }
}
