//! The transitions from a busy node, worked out once as straight code on the packed state.
//!
//! The runner unpacks a state, interprets statements and packs each successor. Here the statements are run on
//! expressions instead, which leaves a few tests and, for each successor, its fields in terms of the state before. That
//! takes a quarter of the time. Anything unusual gives the state back to the runner, whose rows are the same.

use std::collections::BTreeMap;

use surely_ir::program::{Flow, NodeId};
use surely_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, Value, VarId};
use surely_machine::{Compiled, Layout, Rows, WeightId};

use super::branching::joins_choice;
use super::fusion::MAX_OUTCOMES;
use super::instruction::Op;
use super::runner::Stop;
use super::tables::Tables;
use super::{Code, Label, Place, Stepper};

/// The most statements that are looked at for one node, and the most nodes of an expression, written out as a tree.
const MAX_STATEMENTS: u32 = 2000;
const MAX_SIZE: usize = 200;
/// The most heads of loops, and the most tests, on the way to one successor.
const MAX_ROUNDS: u32 = 4;
const MAX_TESTS: u32 = 32;

#[derive(Debug, Default)]
pub(super) struct Shortcut {
    moves: Vec<Move>,
    /// How many states it has given back.
    misses: u64,
}

#[derive(Debug)]
enum Move {
    /// Goes on at a position unless the test holds.
    Unless(Compiled, usize),
    Jump(usize),
    /// Gives up unless this is true.
    Require(Compiled),
    /// Gives up unless this has a small value.
    Evaluate(Compiled),
    Arrive(Arrival),
    /// Counts effort.
    Spend(u64),
    EndChoice,
    GiveUp,
}

/// One successor.
#[derive(Debug)]
struct Arrival {
    /// For each word, the bits that are kept and those that are set.
    words: Vec<(u64, u64)>,
    updates: Vec<(VarId, Compiled)>,
    weight: WeightId,
    effort: u64,
}

impl Shortcut {
    /// Adds the choices of a state, and gives the effort that they count for; or adds nothing.
    #[inline]
    pub(super) fn take(&self, layout: &Layout, state: &[u64], rows: &mut Rows) -> Option<u64> {
        let effort = (!self.moves.is_empty()).then(|| self.run(layout, state, rows))?;
        if effort.is_none() {
            rows.abandon_state(state.len());
        }
        effort
    }

    #[inline(always)]
    fn run(&self, layout: &Layout, state: &[u64], rows: &mut Rows) -> Option<u64> {
        let (mut next, mut effort) = (0, 0);
        while let Some(step) = self.moves.get(next) {
            next += 1;
            match step {
                Move::Unless(test, otherwise) if test.small(state)? == 0 => next = *otherwise,
                Move::Require(test) if test.small(state)? == 0 => return None,
                Move::Unless(..) | Move::Require(_) => {}
                Move::Jump(target) => next = *target,
                Move::Evaluate(value) => _ = value.small(state)?,
                Move::Arrive(arrival) => {
                    let words = state.iter().zip(&arrival.words).map(|(word, (keep, bits))| word & keep | bits);
                    let successor = rows.push_words(words, arrival.weight);
                    for (variable, value) in &arrival.updates {
                        layout.set_small(successor, *variable, value.small(state)?)?;
                    }
                    effort += arrival.effort;
                }
                Move::Spend(more) => effort += more,
                Move::EndChoice => rows.end_choice(),
                Move::GiveUp => return None,
            }
        }
        Some(effort)
    }

    /// Notes that the runner had to expand a state at `node`. Ever more rarely, the shortcut is worked out anew from
    /// the laws that the runner has met by then.
    pub(super) fn miss(&mut self, node: NodeId, stepper: &Stepper, tables: &mut Tables) {
        self.misses += 1;
        if self.misses.is_power_of_two() && self.misses.ilog2() % 3 == 1 {
            let mut tracer = Tracer { stepper, tables, moves: Vec::new(), statements: 0 };
            tracer.follow(Path::default(), node, Stage::Start);
            self.moves = tracer.moves;
        }
    }
}

/// What has happened since the state was left.
#[derive(Clone, Default)]
struct Path {
    values: BTreeMap<VarId, Expr>,
    label: Label,
    rounds: u32,
    tests: u32,
}

/// How far a transition has got.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// It is at the node of its state.
    Start,
    /// It has come from this node, after so many choices of the scheduler.
    Chosen(NodeId, u32),
    /// It is one outcome of its draws, with this weight.
    Drawn(WeightId),
}

struct Tracer<'a> {
    stepper: &'a Stepper,
    tables: &'a mut Tables,
    moves: Vec<Move>,
    statements: u32,
}

impl Tracer<'_> {
    fn follow(&mut self, path: Path, from: NodeId, stage: Stage) {
        if self.try_to_follow(path, from, stage).is_none() {
            self.moves.push(Move::GiveUp);
        }
    }

    fn try_to_follow(&mut self, mut path: Path, mut at: NodeId, mut stage: Stage) -> Option<()> {
        let stepper = self.stepper;
        loop {
            let instruction = stepper.instruction(at);
            self.statements += 1;
            if instruction.boundary || self.statements > MAX_STATEMENTS || path.tests > MAX_TESTS {
                return None;
            }
            if stage == Stage::Start {
                stage = Stage::Chosen(at, 0);
            } else if instruction.pause {
                return self.stop(path, Stop::At(Place::Node(at)), stage);
            }
            match &instruction.op {
                Op::Skip => {}
                Op::Halt => return self.stop(path, Stop::At(Place::Node(Flow::HALT)), stage),
                Op::Abort => return self.stop(path, Stop::At(Place::Diverged), stage),
                Op::LoopHead if path.rounds < MAX_ROUNDS => path.rounds += 1,
                Op::Assign(target, code) => {
                    let value = self.read(code, &path).filter(is_small)?;
                    if value.subexpressions().any(may_fault) {
                        self.moves.push(Move::Evaluate(self.compile(&value)));
                    }
                    path.values.insert(*target, value);
                }
                Op::Record(parts) => {
                    path.label.nodes.push(at);
                    for part in parts {
                        path.label.values.push(self.read(part, &path)?.as_constant()?.clone());
                    }
                }
                Op::Tick(code) => {
                    let total = BinaryOp::Add.apply(&path.label.ticks, self.read(code, &path)?.as_constant()?).ok()?;
                    path.label.ticks = if stepper.plan.demand.ticks { total } else { path.label.ticks };
                }
                Op::Branch(test, otherwise) => {
                    let test = self.read(test, &path)?;
                    if let Some(holds) = test.as_bool() {
                        at = if holds { instruction.next } else { *otherwise };
                        continue;
                    }
                    self.fork(&test, &path, |tracer, path, holds| {
                        tracer.try_to_follow(path, if holds { instruction.next } else { *otherwise }, stage)
                    });
                    return Some(());
                }
                Op::Observe(test) => {
                    let test = self.read(test, &path)?;
                    self.fork(&test, &path, |tracer, path, holds| match holds {
                        true => tracer.try_to_follow(path, instruction.next, stage),
                        false => tracer.stop(path, Stop::At(Place::Violated), stage),
                    });
                    return Some(());
                }
                Op::Draw(..) | Op::Choice(..) | Op::Weigh(..) => return self.stop(path, Stop::Random(at), stage),
                Op::Any(..) | Op::Demonic(_) => return self.stop(path, Stop::Choice(at), stage),
                _ => return None,
            }
            at = instruction.next;
        }
    }

    /// Writes a test, and what `way` writes for each of its results.
    fn fork(&mut self, test: &Expr, path: &Path, mut way: impl FnMut(&mut Self, Path, bool) -> Option<()>) {
        let mut way = |tracer: &mut Self, holds| {
            if way(tracer, Path { tests: path.tests + 1, ..path.clone() }, holds).is_none() {
                tracer.moves.push(Move::GiveUp);
            }
            tracer.moves.len()
        };
        let start = self.moves.len();
        self.moves.push(Move::GiveUp);
        let middle = way(self, true);
        self.moves.push(Move::GiveUp);
        let end = way(self, false);
        (self.moves[start], self.moves[middle]) = (Move::Unless(self.compile(test), middle + 1), Move::Jump(end));
    }

    /// Goes on where deterministic code has stopped.
    fn stop(&mut self, path: Path, stop: Stop, stage: Stage) -> Option<()> {
        let (Stop::Random(at) | Stop::Choice(at)) = stop else { return self.arrive(&path, stop.place(), stage) };
        let instruction = self.stepper.instruction(at);
        match (&instruction.op, stage) {
            (_, Stage::Drawn(_)) if !instruction.fused => return self.arrive(&path, stop.place(), stage),
            (Op::Draw(..) | Op::Choice(..), _) => self.draw(&path, at, stage)?,
            (Op::Demonic(otherwise), Stage::Chosen(from, depth)) if joins_choice(at, from, depth) => {
                for way in [instruction.next, *otherwise] {
                    self.follow(path.clone(), way, Stage::Chosen(way, depth + 1));
                }
            }
            (Op::Demonic(_), _) => return self.arrive(&path, stop.place(), stage),
            _ => return None,
        }
        self.end(stage);
        Some(())
    }

    fn draw(&mut self, path: &Path, at: NodeId, stage: Stage) -> Option<()> {
        let (instruction, block) = (self.stepper.instruction(at), self.tables.fixed[at.index()].clone()?);
        if block.outcomes.len() > MAX_OUTCOMES || block.rest.is_some() {
            return None;
        }
        self.moves.extend((block.burden > 0).then_some(Move::Spend(block.burden)));
        for (value, weight) in &block.outcomes {
            let (mut path, mut next) = (path.clone(), instruction.next);
            match instruction.op {
                Op::Draw(target, _) => {
                    drop(path.values.insert(target, Some(Expr::literal(value.clone())).filter(is_small)?))
                }
                Op::Choice(_, otherwise) if matches!(value, Value::Bool(false)) => next = otherwise,
                _ => {}
            }
            let weight = self.tables.product(self.stepper, stage.weight(), *weight);
            self.follow(path, next, Stage::Drawn(weight));
        }
        Some(())
    }

    fn arrive(&mut self, path: &Path, place: Place, stage: Stage) -> Option<()> {
        let (stepper, packing) = (self.stepper, &self.stepper.packing);
        let [mut keep, mut bits] = [0, 0].map(|word| vec![word; packing.layout.width()]);
        let mut updates = Vec::new();
        if let Place::Node(node) = place {
            let contents = packing.contents(&stepper.plan, node);
            keep.clone_from(&contents.mask);
            for (&variable, value) in path.values.iter().filter(|(variable, _)| contents.set.contains(variable.index()))
            {
                packing.layout.clear(&mut keep, variable);
                match value.as_constant() {
                    Some(constant) => packing.layout.set_small(&mut bits, variable, constant.as_small()?)?,
                    None => updates.push((variable, self.compile(value))),
                }
            }
        }
        packing.set_place(&mut bits, place);
        let tag = self.tables.tag(stepper, &path.label);
        let weight = self.tables.weight(stepper, stage.weight(), 1, tag);
        let words = keep.into_iter().zip(bits).collect();
        self.moves.push(Move::Arrive(Arrival { words, updates, weight, effort: path.label.effort() }));
        self.end(stage);
        Some(())
    }

    fn end(&mut self, stage: Stage) {
        if !matches!(stage, Stage::Drawn(_)) {
            self.moves.push(Move::EndChoice);
        }
    }

    /// An expression in terms of the state that was left. A difference that is cut off is for the runner to report.
    fn read(&mut self, code: &Code, path: &Path) -> Option<Expr> {
        let at_start = |expr: &Expr| expr.substitute(|variable| path.values.get(&variable).cloned());
        let expr = Some(code.expr()).filter(|expr| is_plain(expr)).map(at_start).filter(is_plain)?;
        for part in code.expr().subexpressions() {
            if let ExprKind::Binary(BinaryOp::Monus, left, right) = part.kind() {
                let is_whole = at_start(left).with(BinaryOp::Ge, at_start(right));
                self.moves.push(Move::Require(self.compile(&is_whole)));
            }
        }
        Some(expr)
    }

    fn compile(&self, expr: &Expr) -> Compiled {
        Compiled::new(&self.stepper.packing.layout, expr)
    }
}

impl Stage {
    fn weight(self) -> WeightId {
        if let Stage::Drawn(weight) = self { weight } else { WeightId::ONE }
    }
}

fn is_small(expr: &Expr) -> bool {
    matches!(expr.ty(), Type::Bool | Type::Int) && expr.as_constant().is_none_or(|value| value.as_small().is_some())
}

/// Whether an expression is short, and reads only integers and truth values.
fn is_plain(expr: &Expr) -> bool {
    let mut pending = vec![expr];
    for _ in 0..MAX_SIZE {
        let Some(part) = pending.pop() else { return true };
        match part.kind() {
            ExprKind::Variable(_) if !is_small(part) => return false,
            ExprKind::Comprehension(_) => return false,
            kind => pending.extend(kind.children()),
        }
    }
    false
}

/// Whether the outermost operator is undefined for some integers.
fn may_fault(expr: &Expr) -> bool {
    use BinaryOp::*;
    match expr.kind() {
        ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::If(..) => false,
        ExprKind::Unary(op, _) => !matches!(op, UnaryOp::Not | UnaryOp::Neg | UnaryOp::Abs | UnaryOp::Indicator),
        ExprKind::Binary(op, left, right) => {
            !(op.is_comparison() || matches!(op, And | Or | Add | Sub | Monus | Mul | Min | Max))
                || !(is_small(left) && is_small(right))
        }
        _ => true,
    }
}
