//! One way to turn a program into a state space for one query.

use std::collections::BTreeSet;
use std::sync::Arc;

use surely_base::{Budget, Stop};
use surely_ir::program::Step;
use surely_ir::{Expr, VarId};

use crate::analysis::{Analysis, Demand, Liveness};
use crate::reduce::Counter;

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) analysis: Arc<Analysis>,
    pub(crate) demand: Demand,
    pub(crate) liveness: Arc<Liveness>,
    /// The variables that are no part of the state. Each transition carries what it does to them.
    pub(crate) passive: BTreeSet<VarId>,
    /// Whether calls are replaced by tables of their results, or keep a stack in the state.
    pub(crate) summarise: bool,
    /// The variable whose excursions to high values are replaced by tables.
    pub(crate) counter: Option<Counter>,
    /// Whether every visit to the head of a `while` is a state.
    pub(crate) loop_states: bool,
    /// Conditions whose truth, between statements, each state records.
    pub(crate) atoms: Vec<Expr>,
    /// With atoms, whether each statement is a transition even if it changes none of them.
    pub(crate) count_steps: bool,
}

impl Plan {
    /// The plan that keeps in the state all that matters.
    pub(crate) fn plain(analysis: &Arc<Analysis>, demand: Demand, budget: &Budget) -> Result<Plan, Stop> {
        Ok(Plan {
            analysis: Arc::clone(analysis),
            liveness: Arc::new(Liveness::new(analysis, &demand, budget)?),
            demand,
            passive: BTreeSet::new(),
            summarise: false,
            counter: None,
            loop_states: false,
            atoms: Vec::new(),
            count_steps: false,
        })
    }

    /// The steps that are run and that write no passive variable.
    pub(crate) fn active_steps(&self) -> impl Iterator<Item = &Step> {
        let passive = |step: &Step| step.target().is_some_and(|target| self.passive.contains(&target));
        self.analysis
            .steps()
            .filter(move |&(id, step)| !self.liveness.is_idle(id) && !passive(step))
            .map(|(_, step)| step)
    }

    /// The variables of the state that are not known to have finitely many values.
    pub(crate) fn unbounded(&self) -> BTreeSet<VarId> {
        let live = self.liveness.anywhere().into_ones().map(VarId::new);
        live.filter(|variable| !self.analysis.is_bounded(*variable) && !self.passive.contains(variable)).collect()
    }

    pub(crate) fn has_summaries(&self) -> bool {
        self.counter.is_some() || (self.summarise && self.analysis.habits.iter().any(|habits| habits.is_summarised()))
    }

    /// Whether a transition depends on the variables alone: not on a counter, conditions, processes or `query` blocks.
    pub(crate) fn is_plain(&self) -> bool {
        let normalises = self.analysis.has(|step| matches!(step, Step::Normalise(_)));
        self.counter.is_none() && self.atoms.is_empty() && self.analysis.threads.count == 0 && !normalises
    }

    /// Whether some draw or stack has no limit.
    pub(crate) fn branches_without_end(&self) -> bool {
        let stacks =
            self.analysis.habits.iter().any(|habits| habits.recurses && !(self.summarise && habits.is_summarised()));
        stacks || self.active_steps().any(|step| matches!(step, Step::Draw(_, law, _) if !law.is_finite()))
    }

    /// Whether some loop or recursion has no known number of rounds.
    pub(crate) fn repeats(&self) -> bool {
        let analysis = &self.analysis;
        let open = |(id, step): (_, &Step)| matches!(step, Step::LoopHead(_)) && analysis.rounds_left(id).is_none();
        analysis.steps().any(open) || analysis.habits.iter().any(|habits| habits.recurses)
    }

    /// Whether there are certainly only finitely many states.
    pub(crate) fn is_finite(&self) -> bool {
        let counted = |variable: &VarId| self.counter.is_some_and(|counter| counter.variable == *variable);
        !self.branches_without_end() && (!self.repeats() || self.unbounded().iter().all(counted))
    }

    /// Whether the whole space of this plan answers all that the space of `other` would.
    pub(crate) fn covers(&self, other: &Plan) -> bool {
        Arc::ptr_eq(&self.analysis, &other.analysis)
            && self.demand.kept.is_superset(&other.demand.kept)
            && self.demand.pinned.is_superset(&other.demand.pinned)
            && self.loop_states >= other.loop_states
            && self.demand.ticks >= other.demand.ticks
            && self.passive.is_disjoint(&other.demand.kept) == other.passive.is_disjoint(&other.demand.kept)
            && (other.passive.is_empty() || self.passive == other.passive)
    }
}
