//! Which variables and which nodes matter to a query.
//!
//! A node is idle if it cannot fault and only writes a variable that nothing needs, or if all its ways lead to the same
//! place. An idle node needs nothing itself, so a counter that only feeds itself is dropped too.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use surely_base::{Budget, Stop};
use surely_ir::VarId;
use surely_ir::program::{NodeId, Step};

use super::Analysis;

/// What a query needs of a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Demand {
    /// The variables that are read in the final state.
    pub(crate) kept: BTreeSet<VarId>,
    /// The variables that are read in every state.
    pub(crate) pinned: BTreeSet<VarId>,
    /// Whether the costs count.
    pub(crate) ticks: bool,
    /// Whether the start of each statement of the main program must be seen.
    pub(crate) stepwise: bool,
}

#[derive(Debug)]
pub(crate) struct Liveness {
    /// For each node, the variables whose values matter when it is reached.
    live: Vec<FixedBitSet>,
    /// For each node, the first from there on that does something or starts a step.
    shortcut: Vec<NodeId>,
    idle: FixedBitSet,
    boundaries: FixedBitSet,
}

impl Liveness {
    pub(crate) fn new(analysis: &Analysis, demand: &Demand, budget: &Budget) -> Result<Liveness, Stop> {
        let Analysis { flow, threads, .. } = analysis;
        let (nodes, empty) = (flow.nodes.len(), FixedBitSet::with_capacity(flow.variables.len()));
        let starts_step =
            |&node: &usize| !flow.nodes[node].joined && (demand.stepwise || threads.of(NodeId::new(node)) != 0);
        let mut boundaries = FixedBitSet::with_capacity(nodes);
        boundaries.extend((1..nodes).filter(starts_step));
        let (shortcut, idle) = ((0..nodes).map(NodeId::new).collect(), FixedBitSet::with_capacity(nodes));
        let mut this = Liveness { live: flow.empty_sets(budget)?, shortcut, idle, boundaries };
        let reads = |step: &Step| step.expressions().into_iter().flat_map(|expr| expr.variables()).collect();
        let reads: Vec<Vec<VarId>> = analysis.steps().map(|(_, step)| reads(step)).collect();
        let (mut contended, mut moved) = (empty.clone(), true);
        while std::mem::take(&mut moved) {
            for (id, step) in analysis.steps() {
                if id.index().is_multiple_of(1024) {
                    budget.check()?;
                }
                let (successors, mut live) = (step.successors(), this.after(step, &empty));
                let idle = !analysis.ranges.may_fault(id)
                    && match *step {
                        Step::Assign(target, ..) | Step::Draw(target, ..) | Step::Any(target, ..) => {
                            !live.contains(target.index())
                        }
                        Step::Tick(..) => !demand.ticks,
                        Step::Branch(_, a, b) | Step::Choice(_, a, b) | Step::Demonic(a, b) => {
                            this.skip(a) == this.skip(b)
                        }
                        _ => false,
                    };
                if !idle {
                    step.target().into_iter().for_each(|target| live.remove(target.index()));
                    live.extend(reads[id.index()].iter().map(|variable| variable.index()));
                }
                live.extend(demand.kept.iter().filter(|_| matches!(step, Step::Halt)).map(|kept| kept.index()));
                live.extend(demand.pinned.iter().filter(|_| flow.node(id).owner.is_none()).map(|pin| pin.index()));
                if threads.of(id) != 0 || matches!(step, Step::EndProcess(_)) {
                    contended.extend(live.intersection(&threads.shared));
                    live.union_with(&contended);
                }
                let shortcut = if idle && !this.is_boundary(id) { this.skip(successors[0]) } else { id };
                moved |= live != this.live[id.index()] || shortcut != this.skip(id);
                (this.live[id.index()], this.shortcut[id.index()]) = (live, shortcut);
                this.idle.set(id.index(), idle);
            }
        }
        Ok(this)
    }

    fn after(&self, step: &Step, empty: &FixedBitSet) -> FixedBitSet {
        step.successors().into_iter().fold(empty.clone(), |mut live, next| {
            live.union_with(self.at(next));
            live
        })
    }

    #[inline]
    pub(crate) fn at(&self, node: NodeId) -> &FixedBitSet {
        &self.live[node.index()]
    }

    /// Where a run that reaches a node might as well be.
    pub(crate) fn skip(&self, node: NodeId) -> NodeId {
        self.shortcut[node.index()]
    }

    pub(crate) fn is_idle(&self, node: NodeId) -> bool {
        self.idle.contains(node.index())
    }

    /// Whether a step of a process, or of a program that is watched step by step, starts at a node.
    pub(crate) fn is_boundary(&self, node: NodeId) -> bool {
        self.boundaries.contains(node.index())
    }

    /// The variables that matter anywhere.
    pub(crate) fn anywhere(&self) -> FixedBitSet {
        self.live.iter().fold(FixedBitSet::new(), |mut all, live| {
            all.union_with(live);
            all
        })
    }
}
