//! Interval analysis of a whole program (Cousot and Cousot, 1977).
//!
//! Each pass sweeps the graph once and keeps ranges only at loop heads and the entries of procedures. A bound that keeps
//! moving jumps to the farthest constant that its variable is compared with, and later to infinity. A variable that
//! processes share has, between steps, any value that it ever has.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use surely_base::{Budget, Interval, Rational, Stop};
use surely_ir::program::{Flow, NodeId, Program, Step};
use surely_ir::{BinaryOp, Expr, ExprKind, Type, VarId};

use super::Threads;
use super::range::{Estimator, Range, assuming};

/// The passes from which bounds jump to landmarks, to infinity for variables that feed themselves, and for all.
const TO_LANDMARKS: usize = 2;
const TO_INFINITY: [usize; 2] = [7, 16];

type Known = Vec<Range>;

/// The values that the variables may have.
#[derive(Debug)]
pub(crate) struct Ranges {
    /// At any time.
    ever: Known,
    /// When the program terminates, if it can.
    at_end: Option<Known>,
    /// The nodes that may fault.
    risky: FixedBitSet,
    /// Whether some cost may be negative.
    pub(crate) refunds: bool,
}

impl Ranges {
    pub(super) fn new(program: &Program, flow: &Flow, threads: &Threads, budget: &Budget) -> Result<Ranges, Stop> {
        let initial: Known = flow.variables.iter().map(|variable| Range::of(&variable.initial)).collect();
        let ranges = Ranges {
            ever: initial.clone(),
            at_end: None,
            risky: FixedBitSet::with_capacity(flow.nodes.len()),
            refunds: false,
        };
        let (heads, pending, results) = Default::default();
        let widening = Widening::new(flow);
        let mut sweep =
            Sweep { program, flow, threads, initial, ranges, widening, heads, pending, results, at: 0, moved: true };
        while std::mem::take(&mut sweep.moved) {
            sweep.pass(budget)?;
            sweep.widening.pass += 1;
        }
        Ok(sweep.ranges)
    }

    pub(crate) fn of(&self, variable: VarId) -> Range {
        self.ever[variable.index()]
    }

    /// Holds the value of an expression, wherever it is evaluated.
    pub(crate) fn anywhere(&self, expr: &Expr) -> Interval {
        Estimator::new(&self.ever).range(expr).value
    }

    /// Holds the value of an expression in every final state.
    pub(crate) fn at_end(&self, expr: &Expr) -> Interval {
        self.at_end.as_ref().map_or(Interval::ZERO, |known| Estimator::new(known).range(expr).value)
    }

    /// An expression that equals `expr` in the final states where `given` holds. An unbounded integer that `given`
    /// bounds is cut off there, so that the other final states need not tell its values apart.
    pub(crate) fn capped(&self, expr: &Expr, given: &Expr) -> Expr {
        let Some(within) = self.at_end.clone().and_then(|known| assuming(given, true, known)) else {
            return expr.clone();
        };
        expr.rewrite(|part| {
            let open = part.as_variable().filter(|&id| *part.ty() == Type::Int && self.of(id).value.hi.is_infinite());
            match open.and_then(|id| Rational::try_from(within[id.index()].value.hi).ok()) {
                Some(most) => part.with(BinaryOp::Min, Expr::literal(most)),
                None => part,
            }
        })
    }

    pub(crate) fn may_fault(&self, node: NodeId) -> bool {
        self.risky.contains(node.index())
    }
}

/// Makes growing bounds settle.
struct Widening {
    pass: usize,
    /// For each variable, the hull of the numbers that it is compared with, or that limit what it is assigned.
    landmarks: Vec<Option<Interval>>,
    self_feeding: FixedBitSet,
}

impl Widening {
    fn new(flow: &Flow) -> Widening {
        let count = flow.variables.len();
        let (unknown, mut landmarks) = (vec![Range::anything(); count], vec![None; count]);
        let mut self_feeding = FixedBitSet::with_capacity(count);
        let mut mark = |variable: VarId, expr: &Expr| {
            let range = Estimator::new(&unknown).range(expr).value;
            for end in [range.lo, range.hi].into_iter().filter(|end| end.is_finite()).map(Interval::point) {
                let known: &mut Option<Interval> = &mut landmarks[variable.index()];
                *known = Some(known.map_or(end, |known| known.hull(end)));
            }
        };
        for node in &flow.nodes {
            for expr in node.step.expressions() {
                let free = expr.variables();
                for test in expr.subexpressions() {
                    let ExprKind::Binary(op, left, right) = test.kind() else { continue };
                    for (side, limit) in [(left, right), (right, left)] {
                        if op.is_comparison() && limit.as_constant().is_some() {
                            side.variables().intersection(&free).for_each(|&variable| mark(variable, limit));
                        }
                    }
                }
                if let Step::Assign(target, ..) = node.step {
                    mark(target, expr);
                    self_feeding.extend(free.contains(&target).then_some(target.index()));
                }
            }
        }
        Widening { pass: 0, landmarks, self_feeding }
    }

    /// Makes `old` hold `new` too, and tells whether it had to grow.
    fn grow(&self, variable: Option<usize>, old: &mut Range, new: Range) -> bool {
        let joined = old.join(new);
        if joined == *old {
            return false;
        }
        let feeds = variable.is_none_or(|variable| self.self_feeding.contains(variable));
        let target = match variable.and_then(|variable| self.landmarks[variable]) {
            _ if self.pass >= TO_INFINITY[usize::from(!feeds)] => Some(Interval::everything()),
            landmarks => landmarks.filter(|_| self.pass >= TO_LANDMARKS),
        };
        let widen = |old: Interval, joined: Interval| {
            let far = target.map_or(joined, |target| target.hull(joined));
            let lo = if joined.lo >= 0.0 { far.lo.max(0.0) } else { far.lo };
            Interval::new(
                if joined.lo < old.lo { lo } else { joined.lo },
                if joined.hi > old.hi { far.hi } else { joined.hi },
            )
        };
        *old = Range { value: widen(old.value, joined.value), length: widen(old.length, joined.length) };
        true
    }
}

struct Sweep<'a> {
    program: &'a Program,
    flow: &'a Flow,
    threads: &'a Threads,
    initial: Known,
    ranges: Ranges,
    widening: Widening,
    /// The ranges that outlive a pass: those of loop heads and entries.
    heads: FxHashMap<NodeId, Known>,
    /// The ranges at the nodes that this pass has yet to visit.
    pending: FxHashMap<NodeId, Known>,
    /// What each procedure returns, by its entry.
    results: FxHashMap<NodeId, Range>,
    at: usize,
    moved: bool,
}

impl Sweep<'_> {
    fn pass(&mut self, budget: &Budget) -> Result<(), Stop> {
        self.at = self.flow.nodes.len();
        self.heads.clone().into_iter().for_each(|(head, known)| self.start(head, known));
        self.send(self.flow.start, self.initial.clone());
        for node in (0..self.flow.nodes.len()).rev().map(NodeId::new) {
            self.at = node.index();
            if self.at.is_multiple_of(256) {
                budget.check()?;
            }
            if let Some(known) = self.pending.remove(&node) {
                self.visit(node, known);
            }
        }
        Ok(())
    }

    fn send(&mut self, to: NodeId, known: Known) {
        if matches!(self.flow.node(to).step, Step::LoopHead(_)) {
            self.remember(to, known)
        } else {
            self.queue(to, known)
        }
    }

    /// Adds to the ranges of a head.
    fn remember(&mut self, head: NodeId, known: Known) {
        let mut grew = !self.heads.contains_key(&head);
        let kept = self.heads.entry(head).or_insert_with(|| known.clone());
        for (variable, (old, new)) in kept.iter_mut().zip(known).enumerate() {
            grew |= self.widening.grow(Some(variable), old, new);
        }
        if grew {
            let known = kept.clone();
            self.start(head, known);
        }
    }

    fn start(&mut self, head: NodeId, known: Known) {
        match self.flow.node(head).step {
            Step::LoopHead(first) => stacker::maybe_grow(64 << 10, 1 << 20, || self.send(first, known)),
            _ => self.queue(head, known),
        }
    }

    fn queue(&mut self, to: NodeId, known: Known) {
        if to.index() >= self.at {
            self.moved = true;
        } else if let Some(waiting) = self.pending.get_mut(&to) {
            waiting.iter_mut().zip(known).for_each(|(old, new)| *old = old.join(new));
        } else {
            self.pending.insert(to, known);
        }
    }

    fn assign(&mut self, target: VarId, range: Range, known: &mut Known) {
        let (index, variable) = (target.index(), &self.flow.variables[target.index()]);
        known[index] = range.typed(&variable.ty);
        if variable.natural {
            known[index].value = known[index].value.max(Interval::ZERO);
        }
        let ever = &mut self.ranges.ever[index];
        if self.threads.shared.contains(index) {
            self.moved |= self.widening.grow(Some(index), ever, known[index]);
        } else {
            *ever = ever.join(known[index]);
        }
    }

    fn visit(&mut self, id: NodeId, mut known: Known) {
        let node = self.flow.node(id);
        if (self.threads.of(id) != 0 && !node.joined) || matches!(node.step, Step::EndProcess(_)) {
            self.threads.shared.ones().for_each(|shared| known[shared] = self.ranges.ever[shared]);
        }
        let mut estimator = Estimator::new(&known);
        let mut values: Vec<Range> = match &node.step {
            Step::Draw(_, law, _) => vec![estimator.drawn(law)],
            step => step.expressions().into_iter().map(|expr| estimator.range(expr)).collect(),
        };
        let valid = match node.step {
            Step::Choice(..) => values[0].value.lo >= 0.0 && values[0].value.hi <= 1.0,
            Step::Any(..) => values[0].length.lo >= 1.0,
            _ => true,
        };
        self.ranges.risky.extend((!estimator.safe || !valid).then_some(id.index()));
        match &node.step {
            Step::Tick(..) => self.ranges.refunds |= values[0].value.lo < 0.0,
            Step::Halt => self.ranges.at_end = Some(known.clone()),
            Step::Assign(target, ..) | Step::Draw(target, ..) => self.assign(*target, values[0], &mut known),
            Step::Any(target, ..) => self.assign(*target, values[0].item(), &mut known),
            Step::Call(target, procedure, ..) => {
                let (entry, mut inner) = (self.flow.entries[procedure.index()], self.initial.clone());
                for (&parameter, value) in self.program.procedure(*procedure).parameters.iter().zip(values) {
                    self.assign(parameter, value, &mut inner);
                }
                self.remember(entry, inner);
                match (target, self.results.get(&entry)) {
                    (Some(target), Some(&result)) => self.assign(*target, result, &mut known),
                    (Some(_), None) => return,
                    (None, _) => {}
                }
            }
            Step::Return(_) => {
                if let Some((owner, value)) = node.owner.zip(values.pop()) {
                    let entry = self.flow.entries[owner.index()];
                    self.moved |= !self.results.contains_key(&entry);
                    self.moved |= self.widening.grow(None, self.results.entry(entry).or_insert(value), value);
                }
            }
            Step::Observe(test, next) | Step::Await(test, next) => {
                return assuming(test, true, known).into_iter().for_each(|known| self.send(*next, known));
            }
            Step::Branch(test, then, otherwise) => {
                let sides = [(*then, assuming(test, true, known.clone())), (*otherwise, assuming(test, false, known))];
                return sides
                    .into_iter()
                    .for_each(|(next, known)| known.into_iter().for_each(|known| self.send(next, known)));
            }
            Step::Fork(starts, _) if !starts.is_empty() => {
                return starts.iter().for_each(|&start| self.send(start, known.clone()));
            }
            _ => {}
        }
        let mut successors = node.step.successors();
        let last = successors.pop();
        successors.into_iter().for_each(|next| self.send(next, known.clone()));
        if let Some(next) = last {
            self.send(next, known);
        }
    }
}
