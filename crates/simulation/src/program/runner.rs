//! Taking a batch of lanes through the blocks.

use std::collections::BinaryHeap;

use surely_base::{Diagnostic, Failure};
use surely_ir::Value;
use surely_ir::program::Role;
use surely_sampling::{Chance, Ending, Limits, Population, Random, Run, Runs, Simulator};

use super::Compiled;
use super::code::{Block, BlockId, Exit, Operation, Purpose, Settle};
use super::draws::Drawer;
use super::exact::{Lane, number_of};
use super::kernels;
use super::lanes::{Lanes, TILE, Tile};

/// The lanes that wait for each block.
struct Queues {
    waiting: Vec<Vec<u32>>,
    /// The blocks that have some, by rank.
    ready: BinaryHeap<(usize, BlockId)>,
}

impl Queues {
    #[inline]
    fn send(&mut self, blocks: &[Block], block: BlockId, lanes: &[u32]) {
        if self.waiting[block].is_empty() && !lanes.is_empty() {
            self.ready.push((blocks[block].rank, block));
        }
        self.waiting[block].extend_from_slice(lanes);
    }
}

pub(super) struct Runner<'a> {
    compiled: &'a Compiled,
    lanes: Lanes,
    tile: Tile,
    queues: Queues,
    /// The lanes that have just passed an observation, if they are to wait there, with the block that comes next.
    paused: Option<Vec<(BlockId, u32)>>,
    accepted: Vec<u32>,
    cut: Vec<u32>,
    /// Each observation that was violated, and by how many.
    violations: Vec<(u32, u64)>,
    passed: u32,
    visits: Vec<u32>,
    journal: Vec<String>,
    parameters: Vec<f64>,
    sides: Box<[[u32; TILE]; 2]>,
    /// Work since the budget was last polled.
    effort: usize,
}

impl<'a> Runner<'a> {
    pub(super) fn new(compiled: &'a Compiled) -> Runner<'a> {
        let code = &compiled.code;
        Runner {
            compiled,
            lanes: Lanes::new(code.slots, code.variables.len()),
            tile: Tile::new(code.registers),
            queues: Queues { waiting: vec![Vec::new(); code.blocks.len()], ready: BinaryHeap::new() },
            paused: None,
            accepted: Vec::new(),
            cut: Vec::new(),
            violations: Vec::new(),
            passed: 0,
            visits: vec![0; code.draws],
            journal: Vec::new(),
            parameters: Vec::new(),
            sides: Box::new([[0; TILE]; 2]),
            effort: 0,
        }
    }

    fn begin(&mut self, count: usize, pauses: bool) {
        self.lanes.reset(count);
        (self.paused, self.passed) = (pauses.then(Vec::new), 0);
        [&mut self.accepted, &mut self.cut].into_iter().for_each(Vec::clear);
        self.violations.clear();
        self.queues.waiting[0].extend(0..count as u32);
        self.queues.ready.push((0, 0));
    }

    /// Runs blocks until no lane waits for any.
    fn drain(&mut self, chance: &mut Chance, limits: Limits) -> Result<(), Failure> {
        let (compiled, mut current) = (self.compiled, Vec::new());
        while let Some((_, id)) = self.queues.ready.pop() {
            let block = &compiled.code.blocks[id];
            current = std::mem::replace(&mut self.queues.waiting[id], current);
            if block.is_step {
                self.count_step(&mut current, limits.steps);
            }
            for ids in current.chunks(TILE) {
                self.poll(ids.len() + 16, limits)?;
                run_block(self, block, ids, chance, limits)?;
            }
            current.clear();
            if self.queues.waiting[id].is_empty() {
                current = std::mem::replace(&mut self.queues.waiting[id], current);
            }
        }
        Ok(())
    }

    #[inline]
    fn poll(&mut self, effort: usize, limits: Limits) -> Result<(), Failure> {
        self.effort += effort;
        if self.effort > 1 << 13 {
            self.effort = 0;
            limits.budget.check()?;
        }
        Ok(())
    }

    fn count_step(&mut self, ids: &mut Vec<u32>, limit: u64) {
        let steps = &mut self.lanes.steps[..];
        let is_past = ids.iter().fold(false, |is_past, &id| {
            steps[id as usize] += 1;
            is_past | (steps[id as usize] > limit)
        });
        if is_past {
            self.cut.extend(ids.extract_if(.., |&mut id| steps[id as usize] > limit));
        }
    }

    #[inline(always)]
    fn operate(
        &mut self,
        operation: &Operation,
        ids: &[u32],
        chance: &mut Chance,
        limits: Limits,
    ) -> Result<(), Failure> {
        let (tile, lanes, variables) = (&mut self.tile, &mut self.lanes, &self.compiled.code.variables[..]);
        match *operation {
            Operation::Constant(to, number) => tile.split(to).0.fill(number),
            Operation::Load(to, slot) => lanes.load(slot, ids, tile, to),
            Operation::Store(slot, from) => lanes.store(slot, ids, tile, from),
            Operation::Unary(to, op, from) => {
                let (to, earlier) = tile.split(to);
                kernels::unary(op, to, earlier.get(from));
            }
            Operation::Binary(to, op, left, right, whole) => {
                let (to, earlier) = tile.split(to);
                kernels::binary(op, whole, to, earlier.get(left), earlier.get(right));
            }
            Operation::Snap(to, from, scale) => {
                let (to, earlier) = tile.split(to);
                kernels::snap(to, earlier.get(from), earlier.get(scale));
            }
            Operation::Select(to, condition, then, otherwise) => {
                let (to, earlier) = tile.split(to);
                kernels::select(to, earlier.get(condition), earlier.get(then), earlier.get(otherwise));
            }
            Operation::Pick(to, index, ref items) => {
                let (to, earlier) = tile.split(to);
                for (lane, (to, &index)) in to.iter_mut().zip(earlier.get(index)).enumerate() {
                    *to = kernels::position(index, items.len()).map_or(f64::NAN, |item| earlier.get(items[item])[lane]);
                }
            }
            Operation::Look(to, index, ref items) => {
                let (to, earlier) = tile.split(to);
                for (to, &index) in to.iter_mut().zip(earlier.get(index)) {
                    *to = kernels::position(index, items.len()).map_or(f64::NAN, |item| items[item]);
                }
            }
            Operation::Attempt(to, ref expr, ref inputs) => {
                for (position, &id) in ids.iter().enumerate() {
                    let lane = Lane { variables, inputs, tile: &self.tile, position, lane: id as usize };
                    let number = lane.evaluate(&self.lanes, expr).map_or(f64::NAN, |value| number_of(&value));
                    self.tile.split(to).0[position] = number;
                    limits.budget.check()?;
                }
            }
            Operation::Settle(ref settle) => {
                let mut has_gaps = settle.from.is_none();
                for (to, &from) in settle.to.clone().zip(settle.from.iter().flatten()) {
                    let (to, earlier) = tile.split(to);
                    has_gaps |= kernels::copy(to, earlier.get(from));
                }
                if has_gaps {
                    self.settle(settle, ids, limits)?;
                }
            }
            Operation::Draw(ref draw) => {
                let (visits, parameters) = (&mut self.visits[..], &mut self.parameters);
                Drawer { variables, chance, visits, parameters }.run(draw, tile, lanes, ids)?;
            }
            Operation::Note(span, target, ref inputs) => {
                let (variable, sources) = (&variables[target.index()], &self.compiled.sources);
                let value = Lane { variables, inputs, tile, position: 0, lane: 0 }.shown(lanes, target);
                let name = if matches!(variable.role, Role::Temporary) { sources.excerpt(variable.span) } else { None };
                let line = sources.locate(span).map_or(0, |place| place.line);
                self.journal.push(format!("line {line}: {} = {value}", name.as_ref().unwrap_or(&variable.name)));
            }
            Operation::Save(ref saved) => ids.iter().for_each(|&id| lanes.save(saved, id as usize)),
            Operation::Restore(ref saved) => ids.iter().for_each(|&id| lanes.restore(saved, id as usize)),
        }
        Ok(())
    }

    #[cold]
    fn settle(&mut self, settle: &Settle, ids: &[u32], limits: Limits) -> Result<(), Failure> {
        for (position, &id) in ids.iter().enumerate() {
            if settle.from.is_some() && settle.to.clone().all(|to| !self.tile.register(to)[position].is_nan()) {
                continue;
            }
            let variables = &self.compiled.code.variables;
            let lane = Lane { variables, inputs: &settle.inputs, tile: &self.tile, position, lane: id as usize };
            let value = match settle.purpose {
                Purpose::Variable(target) => lane.assigned(&mut self.lanes, target, &settle.expr),
                _ => lane.evaluate(&self.lanes, &settle.expr),
            };
            let value = match (value.map_err(|fault| lane.failure(&self.lanes, fault)), settle.purpose) {
                (Err(failure), Purpose::Reading(column)) => {
                    self.compiled.flaws[column].get_or_init(|| failure);
                    Value::Int(0)
                }
                (value, _) => value?,
            };
            let items = value.as_list().filter(|_| matches!(settle.purpose, Purpose::Variable(_)));
            for (to, item) in settle.to.clone().zip(items.unwrap_or(std::slice::from_ref(&value))) {
                self.tile.split(to).0[position] = match (number_of(item), settle.purpose) {
                    (number, Purpose::Number) if number.is_nan() => item.approximate(),
                    (number, Purpose::Reading(column)) if number.is_nan() => self.compiled.encode(column, item),
                    (number, _) => number,
                };
            }
            if let Purpose::Variable(target) = settle.purpose {
                self.lanes.set_boxed(target, id as usize, value);
            }
            limits.budget.check()?;
        }
        Ok(())
    }

    /// Sorts the lanes by a test on a register, without a branch, and says how many passed.
    #[inline(always)]
    fn partition(&mut self, register: usize, ids: &[u32], passes: impl Fn(f64) -> bool) -> usize {
        let ([first, second], mut passed) = (&mut *self.sides, 0);
        if self.tile.register(register).iter().fold(true, |all, &number| all & passes(number)) {
            first[..ids.len()].copy_from_slice(ids);
            return ids.len();
        }
        for (position, (&id, &number)) in ids.iter().zip(self.tile.register(register)).enumerate() {
            (first[passed % TILE], second[(position - passed) % TILE]) = (id, id);
            passed += usize::from(passes(number));
        }
        passed
    }

    #[inline(always)]
    fn leave(&mut self, exit: &Exit, ids: &[u32]) -> Result<(), Failure> {
        let blocks = &self.compiled.code.blocks;
        match *exit {
            Exit::Jump(next) => self.queues.send(blocks, next, ids),
            Exit::Branch(condition, then, otherwise) => {
                let passed = self.partition(condition, ids, |truth| truth != 0.0);
                self.queues.send(blocks, then, &self.sides[0][..passed]);
                self.queues.send(blocks, otherwise, &self.sides[1][..ids.len() - passed]);
            }
            Exit::Observe(condition, observation, next) => {
                let passed = self.partition(condition, ids, |truth| truth != 0.0);
                self.observed(observation, passed, ids.len() - passed, next);
            }
            Exit::Weigh(likelihood, observation, next) => {
                let weights = &mut self.lanes.log_weights;
                ids.iter().zip(self.tile.register(likelihood)).for_each(|(&id, term)| weights[id as usize] += term);
                let passed = self.partition(likelihood, ids, |term| term > f64::NEG_INFINITY);
                self.observed(observation, passed, ids.len() - passed, next);
            }
            Exit::Call(entry, back) => {
                ids.iter().for_each(|&id| self.lanes.stack(id as usize).numbers.push(back as f64));
                self.queues.send(blocks, entry, ids);
            }
            Exit::Return(empty_handed) => {
                for &id in ids {
                    let back = self.lanes.stack(id as usize).numbers.pop().unwrap_or_default() as BlockId;
                    if let Some(span) = empty_handed.filter(|_| blocks[back].needs_result) {
                        return Err(Diagnostic::error(
                            span,
                            "this procedure ends without a value, but its caller needs one",
                        )
                        .into());
                    }
                    self.queues.send(blocks, back, &[id]);
                }
            }
            Exit::Finish => self.accepted.extend_from_slice(ids),
        }
        Ok(())
    }

    fn observed(&mut self, observation: u32, passed: usize, failed: usize, next: BlockId) {
        let [passing, failing] = &*self.sides;
        self.passed += u32::from(passed > 0);
        self.violations.extend((failed > 0).then_some((observation, failed as u64)));
        match &mut self.paused {
            None => self.queues.send(&self.compiled.code.blocks, next, &passing[..passed]),
            Some(paused) => {
                paused.extend(passing[..passed].iter().map(|&id| (next, id)));
                failing[..failed].iter().for_each(|&id| self.lanes.log_weights[id as usize] = f64::NEG_INFINITY);
            }
        }
    }
}

/// Takes some lanes through a block. The loops are inlined here, and so compiled for each width of vector.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn run_block(
    runner: &mut Runner,
    block: &Block,
    ids: &[u32],
    chance: &mut Chance,
    limits: Limits,
) -> Result<(), Failure> {
    runner.tile.admit(ids);
    for operation in &block.operations {
        runner.operate(operation, ids, chance, limits)?;
    }
    runner.leave(&block.exit, ids)
}

impl Simulator for Runner<'_> {
    fn run(&mut self, chance: &mut Chance, limits: Limits, row: &mut [f64]) -> Result<Run, Failure> {
        self.begin(1, false);
        self.visits.fill(0);
        self.journal.clear();
        self.drain(chance, limits)?;
        row.iter_mut().enumerate().for_each(|(column, number)| *number = self.lanes.slot(column)[0]);
        let ending = match self.violations.first() {
            Some(&(observation, _)) => Ending::Violated(observation),
            None if self.cut.is_empty() => Ending::Accepted,
            None => Ending::Cut,
        };
        Ok(Run { ending, log_weight: self.lanes.log_weights[0], passed: self.passed, steps: self.lanes.steps[0] })
    }

    fn run_many(&mut self, count: usize, random: &mut Random, limits: Limits, runs: &mut Runs) -> Result<(), Failure> {
        self.begin(count, false);
        self.drain(&mut Chance::new(random), limits)?;
        self.finish(runs)
    }

    fn journal(&mut self) -> Vec<String> {
        std::mem::take(&mut self.journal)
    }

    fn population(&mut self) -> Option<&mut dyn Population> {
        Some(self)
    }
}

impl Population for Runner<'_> {
    fn start(&mut self, count: usize) {
        self.begin(count, true);
    }

    fn advance(&mut self, random: &mut Random, limits: Limits) -> Result<bool, Failure> {
        for (block, id) in self.paused.iter_mut().flat_map(|paused| paused.drain(..)) {
            self.queues.send(&self.compiled.code.blocks, block, &[id]);
        }
        self.drain(&mut Chance::new(random), limits)?;
        Ok(self.paused.as_ref().is_some_and(|paused| !paused.is_empty()))
    }

    fn log_weights(&mut self) -> &mut [f64] {
        &mut self.lanes.log_weights
    }

    fn resample(&mut self, ancestors: &[u32]) {
        let paused = self.paused.get_or_insert_default();
        let mut places = vec![Err(Ending::Accepted); ancestors.len()];
        paused.drain(..).for_each(|(block, id)| places[id as usize] = Ok(block));
        self.cut.drain(..).for_each(|id| places[id as usize] = Err(Ending::Cut));
        self.accepted.clear();
        for (&ancestor, id) in ancestors.iter().zip(0..) {
            match places[ancestor as usize] {
                Ok(block) => paused.push((block, id)),
                Err(Ending::Cut) => self.cut.push(id),
                Err(_) => self.accepted.push(id),
            }
        }
        self.lanes.copy_from(ancestors);
    }

    fn finish(&mut self, runs: &mut Runs) -> Result<(), Failure> {
        let pick =
            |column: &[f64], ids: &[u32], into: &mut Vec<f64>| into.extend(ids.iter().map(|&id| column[id as usize]));
        runs.attempts += self.lanes.steps.len() as u64;
        runs.steps += self.lanes.steps.iter().sum::<u64>();
        runs.columns
            .iter_mut()
            .enumerate()
            .for_each(|(slot, column)| pick(self.lanes.slot(slot), &self.accepted, column));
        pick(&self.lanes.log_weights, &self.accepted, &mut runs.log_weights);
        pick(&self.lanes.log_weights, &self.cut, &mut runs.cut);
        self.violations.iter().for_each(|&(observation, count)| runs.violate(observation, count));
        Ok(())
    }
}
