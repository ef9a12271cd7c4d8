//! Where probabilities are 0 or 1, and where a scheduler can stay for ever.

use surely_base::Objective;

use super::{Components, Predecessors, Pruning, choices_where};
use crate::{Matrix, StateSet};

fn holds(set: Option<&StateSet>, state: usize) -> bool {
    set.is_none_or(|set| set.contains(state))
}

/// The states that are not in a set.
pub(crate) fn complement(mut set: StateSet) -> StateSet {
    set.toggle_range(..);
    set
}

/// The states in which the least or greatest probability of `stay U goal` is above 0.
pub fn positive(matrix: &Matrix, stay: Option<&StateSet>, goal: &StateSet, objective: Objective) -> StateSet {
    positive_by(&Predecessors::new(matrix), matrix, stay, goal, objective)
}

fn positive_by(
    predecessors: &Predecessors,
    matrix: &Matrix,
    stay: Option<&StateSet>,
    goal: &StateSet,
    objective: Objective,
) -> StateSet {
    if objective == Objective::Max || matrix.is_chain() {
        let mut set = goal.clone();
        predecessors.spread(&mut set, |state, _| holds(stay, state));
        return set;
    }
    let failed = stay.map(|stay| complement(stay | goal));
    let avoiding = choices_where(matrix, |state, _| !goal.contains(state));
    complement(Pruning::new(predecessors, avoiding, failed.as_ref()).kept())
}

/// The states in which the least or greatest probability of `stay U goal` is 1.
pub fn almost_sure(matrix: &Matrix, stay: Option<&StateSet>, goal: &StateSet, objective: Objective) -> StateSet {
    let predecessors = Predecessors::new(matrix);
    if objective == Objective::Min || matrix.is_chain() {
        let mut at_risk = complement(positive_by(&predecessors, matrix, stay, goal, objective));
        predecessors.spread(&mut at_risk, |state, _| !goal.contains(state));
        return complement(at_risk);
    }
    let moving = choices_where(matrix, |state, _| holds(stay, state) && !goal.contains(state));
    let mut pruning = Pruning::new(&predecessors, moving, Some(goal));
    pruning.keep_arriving(|_| goal.clone());
    pruning.kept()
}

/// The states that `roots` lead to. A state outside `stay` is reached but not left.
pub fn reachable(matrix: &Matrix, roots: &[u32], stay: Option<&StateSet>) -> StateSet {
    let mut seen = StateSet::with_capacity(matrix.states());
    let mut queue: Vec<u32> = roots.iter().copied().filter(|&root| !seen.put(root as usize)).collect();
    let mut next = 0;
    while let Some(&state) = queue.get(next) {
        next += 1;
        if holds(stay, state as usize) {
            queue.extend(matrix.neighbours(state as usize).iter().filter(|&&next| !seen.put(next as usize)));
        }
    }
    seen
}

/// The maximal end components inside `within` that use only `allowed` choices; in a chain, the bottom components.
pub fn end_components(matrix: &Matrix, within: Option<&StateSet>, allowed: impl Fn(usize) -> bool) -> Components {
    let alive = choices_where(matrix, |state, choice| holds(within, state) && allowed(choice));
    Pruning::new(&Predecessors::new(matrix), alive, None).keep_end_components()
}
