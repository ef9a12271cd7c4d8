//! Which variables still matter at each node of a control-flow graph.

use fixedbitset::FixedBitSet;
use surely_base::{Budget, Stop};

use super::Flow;
use crate::VarId;

impl Flow {
    /// For each node, the variables whose value on arrival may be read later, given those that are read at the end.
    ///
    /// Each procedure is taken by itself, as it touches no variables but its own. At a fork every process counts as a
    /// successor, but what a process's siblings read while it runs is not counted inside it.
    pub fn liveness(
        &self,
        read_at_end: impl IntoIterator<Item = VarId>,
        budget: &Budget,
    ) -> Result<Vec<FixedBitSet>, Stop> {
        let mut live = self.empty_sets(budget)?;
        let mut predecessors = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            let read = node.step.expressions().into_iter().flat_map(|expr| expr.variables());
            live[index].extend(read.map(VarId::index));
            node.step.successors().iter().for_each(|next| predecessors[next.index()].push(index));
        }
        live[Flow::HALT.index()].extend(read_at_end.into_iter().map(VarId::index));
        // Most edges lead to earlier nodes, so the least pending node is the best one to pass its set back.
        let mut pending: std::collections::BTreeSet<usize> = (0..self.nodes.len()).collect();
        while let Some(index) = pending.pop_first() {
            budget.check()?;
            for &before in &predecessors[index] {
                let mut passed = live[index].clone();
                let step = &self.nodes[before].step;
                step.target().into_iter().for_each(|written| passed.remove(written.index()));
                if !passed.is_subset(&live[before]) {
                    live[before].union_with(&passed);
                    pending.insert(before);
                }
            }
        }
        Ok(live)
    }

    /// An empty set of variables for each node. A long program can make these large.
    pub fn empty_sets(&self, budget: &Budget) -> Result<Vec<FixedBitSet>, Stop> {
        budget.reserve(self.nodes.len().saturating_mul(self.variables.len() / 8))?;
        self.nodes.iter().map(|_| budget.check().map(|()| FixedBitSet::with_capacity(self.variables.len()))).collect()
    }
}
