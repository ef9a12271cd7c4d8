//! The choices of a state and the outcomes of each.

use std::sync::Arc;

use surely_base::{Failure, Quantity};
use surely_ir::program::{Flow, Law, NodeId};
use surely_ir::{Doubt, FaultKind, Value};
use surely_machine::WeightId;

use super::fusion::MAX_OUTCOMES;
use super::instruction::{Instruction, Op};
use super::runner::Stop;
use super::tables::Block;
use super::{Code, Decision, Place, Runner, Sink};

/// How many directly nested choices of the scheduler make one state.
const MAX_FUSED: u32 = 64;

/// Whether the scheduler's choice at a node belongs to a transition that has had `depth` of them, the last to `from`.
pub(super) fn joins_choice(at: NodeId, from: NodeId, depth: u32) -> bool {
    depth == 0 || (at == from && depth < MAX_FUSED)
}

/// The point to which each branch returns.
pub(super) struct Mark {
    trail: usize,
    ticks: Value,
    nodes: usize,
    values: usize,
}

/// Counts equal transitions.
#[derive(Default)]
struct Merger(indexmap::IndexMap<Box<[u64]>, Vec<Tally>, rustc_hash::FxBuildHasher>);

/// A weight, how often it occurs, and its tag.
type Tally = (WeightId, u32, u32);

impl Merger {
    fn add(&mut self, successor: &[u64], weight: WeightId, tag: u32) {
        let Some(known) = self.0.get_mut(successor) else {
            self.0.insert(successor.into(), vec![(weight, 1, tag)]);
            return;
        };
        match known.iter_mut().rev().take(16).find(|entry| (entry.0, entry.2) == (weight, tag)) {
            Some(entry) => entry.1 += 1,
            None => known.push((weight, 1, tag)),
        }
    }
}

impl Runner<'_> {
    pub(crate) fn successors<S: Sink>(&mut self, state: &[u64], sink: &mut S) -> Result<(), Failure> {
        match self.load(state) {
            Place::Scheduling => self.schedule(sink),
            Place::Node(node) if node != Flow::HALT => match self.height(node) {
                Some(0..) if !self.summarising => self.descend(state, sink),
                _ => self.choose(node, 0, sink),
            },
            _ => {
                sink.push(state, WeightId::ONE);
                Ok(())
            }
        }
    }

    pub(super) fn mark(&mut self) -> Mark {
        self.flush_stack();
        let label = &self.own.label;
        Mark {
            ticks: label.ticks.clone(),
            nodes: label.nodes.len(),
            values: label.values.len(),
            trail: self.own.registers.mark(),
        }
    }

    #[inline]
    pub(super) fn undo(&mut self, mark: &Mark) {
        self.own.registers.undo(mark.trail);
        self.own.stack.clear();
        self.own.label.ticks = mark.ticks.clone();
        self.own.label.nodes.truncate(mark.nodes);
        self.own.label.values.truncate(mark.values);
    }

    /// Packs the state at which a run has stopped, and returns the tag of the way there.
    #[inline]
    fn arrive(&mut self, stop: Stop) -> u32 {
        self.work += self.own.label.effort();
        self.pack(stop.place());
        self.own.tables.tag(self.stepper, &self.own.label)
    }

    #[inline]
    pub(super) fn emit<S: Sink>(&mut self, stop: Stop, weight: WeightId, sink: &mut S) {
        let tag = self.arrive(stop);
        sink.push(&self.own.packed, self.own.tables.weight(self.stepper, weight, 1, tag));
    }

    /// Adds the choices from a node on, `depth` choices of the scheduler into the transition.
    pub(super) fn choose<S: Sink>(&mut self, from: NodeId, depth: u32, sink: &mut S) -> Result<(), Failure> {
        let stop = self.advance(from, depth == 0)?;
        let (Stop::Choice(at) | Stop::Random(at)) = stop else {
            self.emit(stop, WeightId::ONE, sink);
            sink.end_choice();
            return Ok(());
        };
        let instruction = self.stepper.instruction(at);
        match &instruction.op {
            Op::Demonic(otherwise) if joins_choice(at, from, depth) => {
                let mark = self.mark();
                for (way, first) in [(instruction.next, true), (*otherwise, false)] {
                    sink.decide(Decision::Branch(at, first));
                    self.choose(way, depth + 1, sink)?;
                    sink.retract();
                    self.undo(&mark);
                }
            }
            Op::Any(target, list) if depth == 0 => {
                let (list, mark) = (self.value(list, at)?, self.mark());
                let options = list.as_list().filter(|options| !options.is_empty());
                for option in
                    options.ok_or_else(|| self.blame(FaultKind::Undefined("a choice from an empty list"), at))?
                {
                    self.own.registers.set(*target, option.clone());
                    sink.decide(Decision::Pick(*target, option));
                    self.choose(instruction.next, MAX_FUSED, sink)?;
                    sink.retract();
                    self.undo(&mark);
                    self.poll()?;
                }
            }
            Op::Draw(_, law) | Op::Choice(law, _) => self.draw(law, at, WeightId::ONE, sink)?,
            Op::Weigh(value, law) => self.weigh(value, law, at, sink)?,
            Op::Call(call) if !self.summarising => self.look_up(call, at, sink)?,
            _ => self.emit(stop, WeightId::ONE, sink),
        }
        sink.end_choice();
        Ok(())
    }

    /// Polls the budget now and then.
    #[inline]
    fn poll(&mut self) -> Result<(), Failure> {
        self.polls += 1;
        if self.polls.is_multiple_of(256) { Ok(self.budget.check()?) } else { Ok(()) }
    }

    fn block(&mut self, law: &Law<Code>, at: NodeId) -> Result<Arc<Block>, Failure> {
        let stepper = self.stepper;
        let from = self.own.registers.number(stepper.packing.tail) as u64;
        if let (0, Some(block)) = (from, &self.own.tables.fixed[at.index()]) {
            return Ok(Arc::clone(block));
        }
        let constant = law.try_map(|parameter| parameter.is_constant().then_some(()).ok_or(())).is_ok();
        let law = law.try_map(|parameter| self.value(parameter, at))?;
        let block = self.own.tables.block(stepper, law, from, &self.budget).map_err(|fault| self.blame(fault, at))?;
        let node = stepper.plan.analysis.flow.node(at);
        if block.rescaled {
            stepper.warn(Doubt::Rescaled.at(node.span));
        }
        if from != 0 {
            self.own.registers.set_number(stepper.packing.tail, 0);
        } else if constant {
            self.own.tables.fixed[at.index()] = Some(Arc::clone(&block));
        }
        Ok(block)
    }

    /// Adds the outcomes of a draw that is reached with some weight. Those of a wide one are merged where they agree.
    fn draw<S: Sink>(&mut self, law: &Law<Code>, at: NodeId, reached: WeightId, sink: &mut S) -> Result<(), Failure> {
        let (instruction, block) = (self.stepper.instruction(at), self.block(law, at)?);
        let (mark, mut merger) = (self.mark(), (block.outcomes.len() > MAX_OUTCOMES).then(Merger::default));
        self.work += block.burden;
        for (value, weight) in &block.outcomes {
            let mut next = instruction.next;
            match instruction.op {
                Op::Draw(target, _) => self.own.registers.set(target, value.clone()),
                Op::Choice(_, otherwise) if matches!(value, Value::Bool(false)) => next = otherwise,
                _ => {}
            }
            let (stop, weight) = (self.advance(next, false)?, self.own.tables.product(self.stepper, reached, *weight));
            if let Stop::Random(further) = stop
                && let Instruction { op: Op::Draw(_, law) | Op::Choice(law, _), fused: true, .. } =
                    self.stepper.instruction(further)
            {
                self.draw(law, further, weight, sink)?;
            } else if let Some(merger) = &mut merger {
                let tag = self.arrive(stop);
                merger.add(&self.own.packed, weight, tag);
                self.poll()?;
            } else {
                self.emit(stop, weight, sink);
            }
            self.undo(&mark);
        }
        for (successor, entries) in merger.into_iter().flat_map(|merger| merger.0) {
            self.poll()?;
            for (weight, times, tag) in entries {
                sink.push(&successor, self.own.tables.weight(self.stepper, weight, times, tag));
            }
        }
        if let Some((next, weight)) = block.rest {
            self.own.registers.set_number(self.stepper.packing.tail, next as usize);
            self.emit(Stop::Random(at), weight, sink);
        }
        Ok(())
    }

    /// Soft evidence from a discrete law is an observation of a coin.
    fn weigh<S: Sink>(&mut self, value: &Code, law: &Law<Code>, at: NodeId, sink: &mut S) -> Result<(), Failure> {
        let (value, law) = (self.value(value, at)?, law.try_map(|parameter| self.value(parameter, at))?);
        let (mass, mark) = (law.mass(&value, &self.budget).map_err(|fault| self.blame(fault, at))?, self.mark());
        let rest = (&Quantity::ONE - &mass).confined(surely_base::Interval::UNIT);
        for (passes, weight) in [(true, mass), (false, rest)].into_iter().filter(|way| way.1 != Quantity::ZERO) {
            let stop = if passes { self.advance(self.stepper.instruction(at).next, false)? } else { self.violate() };
            self.emit(stop, self.stepper.weights.intern(&weight, 0), sink);
            self.undo(&mark);
        }
        Ok(())
    }
}
