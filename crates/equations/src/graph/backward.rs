//! Searches against the direction of the transitions, from which every qualitative question is answered.
//!
//! There are two. [`Predecessors::spread`] finds the states that *can* move towards a set. A [`Pruning`] withdraws the
//! choices that risk entering a set, and so finds the states that *must*.

use super::{ChoiceSet, Components, components};
use crate::{Shape, StateSet};

/// The choices that pass a test, which is given the state and the choice.
pub(crate) fn choices_where(shape: &Shape, mut test: impl FnMut(usize, usize) -> bool) -> ChoiceSet {
    let mut set = ChoiceSet::with_capacity(shape.choices());
    for state in 0..shape.states() {
        set.extend(shape.choices_of(state).filter(|&choice| test(state, choice)));
    }
    set
}

/// For each state, the choices that lead to it.
pub(crate) struct Predecessors<'a> {
    shape: &'a Shape,
    first: Vec<u32>,
    choices: Vec<u32>,
    /// The state of each choice; empty in a chain.
    owners: Vec<u32>,
}

impl<'a> Predecessors<'a> {
    pub(crate) fn new(shape: &'a Shape) -> Predecessors<'a> {
        let mut first = vec![0u32; shape.states() + 1];
        shape.columns().iter().for_each(|&successor| first[successor as usize] += 1);
        let mut total = 0;
        for end in &mut first {
            total += *end;
            *end = total;
        }
        let mut choices = vec![0; shape.entries()];
        for choice in (0..shape.choices()).rev() {
            for &successor in shape.successors(choice) {
                first[successor as usize] -= 1;
                choices[first[successor as usize] as usize] = choice as u32;
            }
        }
        let mut owners = Vec::new();
        if !shape.is_chain() {
            owners.reserve_exact(shape.choices());
            (0..shape.states()).for_each(|state| owners.resize(shape.choices_of(state).end, state as u32));
        }
        Predecessors { shape, first, choices, owners }
    }

    #[inline]
    pub(crate) fn of(&self, state: usize) -> impl Iterator<Item = usize> {
        self.choices[self.first[state] as usize..self.first[state + 1] as usize].iter().map(|&choice| choice as usize)
    }

    #[inline]
    pub(crate) fn owner(&self, choice: usize) -> usize {
        self.owners.get(choice).map_or(choice, |&state| state as usize)
    }

    /// Grows `set`, breadth first, by each state that has a choice into it which `admit(state, choice)` accepts.
    pub(crate) fn spread(&self, set: &mut StateSet, mut admit: impl FnMut(usize, usize) -> bool) {
        let mut queue: Vec<u32> = set.ones().map(|state| state as u32).collect();
        let mut next = 0;
        while let Some(&reached) = queue.get(next) {
            next += 1;
            for choice in self.of(reached as usize) {
                let state = self.owner(choice);
                if !set.contains(state) && admit(state, choice) {
                    set.insert(state);
                    queue.push(state as u32);
                }
            }
        }
    }

    /// Grows `set` through the `usable` choices, and has each new state take a choice that moves it closer.
    pub(crate) fn attract(&self, set: &mut StateSet, usable: impl Fn(usize) -> bool, scheduler: &mut [u32]) {
        self.spread(set, |state, choice| {
            if usable(choice) {
                scheduler[state] = choice as u32;
            }
            usable(choice)
        });
    }

    /// The states that own one of the choices.
    pub(crate) fn owners_of(&self, choices: impl Iterator<Item = usize>) -> StateSet {
        let mut states = StateSet::with_capacity(self.shape.states());
        states.extend(choices.map(|choice| self.owner(choice)));
        states
    }
}

/// A set of choices from which some are withdrawn, until none leads to a state that has no choice left.
pub(crate) struct Pruning<'a> {
    predecessors: &'a Predecessors<'a>,
    pub(crate) alive: ChoiceSet,
    /// How many choices each state has left; one more if it needs none.
    left: Vec<u32>,
    lost: Vec<u32>,
    /// The states that have lost a choice, once a search has gone on for long enough to look for traps around them.
    shaken: Option<Vec<u32>>,
}

/// The rounds of a search before it looks for traps.
const PLAIN_ROUNDS: usize = 2;

impl<'a> Pruning<'a> {
    /// The largest closed part of `alive`. The `resting` states need no choice.
    pub(crate) fn new(predecessors: &'a Predecessors, alive: ChoiceSet, resting: Option<&StateSet>) -> Pruning<'a> {
        let mut left = vec![0; predecessors.shape.states()];
        alive.ones().for_each(|choice| left[predecessors.owner(choice)] += 1);
        resting.into_iter().flat_map(StateSet::ones).for_each(|state| left[state] += 1);
        let lost = (0..left.len() as u32).filter(|&state| left[state as usize] == 0).collect();
        let mut pruning = Pruning { predecessors, alive, left, lost, shaken: None };
        pruning.close();
        pruning
    }

    /// Whether a state rests or has a choice left.
    pub(crate) fn keeps(&self, state: usize) -> bool {
        self.left[state] > 0
    }

    /// The states that rest or have a choice left.
    pub(crate) fn kept(&self) -> StateSet {
        let mut states = StateSet::with_capacity(self.left.len());
        states.extend((0..self.left.len()).filter(|&state| self.keeps(state)));
        states
    }

    /// The choices that a state has left.
    pub(crate) fn choices_of(&self, state: usize) -> impl Iterator<Item = usize> {
        self.predecessors.shape.choices_of(state).filter(|&choice| self.alive.contains(choice))
    }

    #[inline]
    fn withdraw(&mut self, choice: usize) {
        if self.alive.contains(choice) {
            self.alive.remove(choice);
            let state = self.predecessors.owner(choice);
            self.left[state] -= 1;
            if self.left[state] == 0 {
                self.lost.push(state as u32);
            } else if let Some(shaken) = &mut self.shaken {
                shaken.push(state as u32);
            }
        }
    }

    fn close(&mut self) {
        let predecessors = self.predecessors;
        while let Some(state) = self.lost.pop() {
            predecessors.of(state as usize).for_each(|choice| self.withdraw(choice));
        }
    }

    /// Ends a round of a search. Calls `spring` on small sets of states that have just become impossible to leave, as
    /// a list and as a set, for about the work of a round. Otherwise a row of such traps would take a round for each.
    /// With traps up to the root of the number of entries, the rounds are at most about as many (Chatterjee and
    /// Henzinger, 2011).
    fn spring_traps(&mut self, round: usize, mut spring: impl FnMut(&mut Self, &[u32], &StateSet)) {
        self.close();
        if round < PLAIN_ROUNDS {
            return;
        }
        let shape = self.predecessors.shape;
        let largest = shape.entries().isqrt().min(16 << round.min(16));
        let (mut inside, mut trap, mut work) = (StateSet::with_capacity(shape.states()), Vec::new(), 0);
        while let Some(start) = self.shaken.get_or_insert_default().pop().filter(|_| work < 4 * shape.entries()) {
            let (mut done, most) = (0, work + largest);
            trap.push(start);
            inside.insert(start as usize);
            while let Some(&state) = trap.get(done).filter(|_| work < most) {
                let successors = self.choices_of(state as usize).flat_map(|choice| shape.successors(choice));
                trap.extend(successors.filter(|&&successor| !inside.put(successor as usize)));
                (done, work) = (done + 1, work + 1 + shape.neighbours(state as usize).len());
            }
            if done == trap.len() {
                spring(self, &trap, &inside);
                self.close();
            }
            trap.drain(..).for_each(|state| inside.remove(state as usize));
        }
        self.shaken = Some(Vec::new());
    }

    /// Keeps only the states from which some scheduler arrives in `targets` almost surely. The targets are given the
    /// choices that are left, and may shrink with them.
    pub(crate) fn keep_arriving(&mut self, targets: impl Fn(&ChoiceSet) -> StateSet) {
        let shape = self.predecessors.shape;
        for round in 0.. {
            let targets = targets(&self.alive);
            let mut arriving = targets.clone();
            self.predecessors.spread(&mut arriving, |_, choice| self.alive.contains(choice));
            arriving.zeroes().flat_map(|state| shape.choices_of(state)).for_each(|choice| self.withdraw(choice));
            if self.lost.is_empty() {
                return;
            }
            self.spring_traps(round, |this, trap, _| {
                if trap.iter().all(|&state| !targets.contains(state as usize)) {
                    let choices = trap.iter().flat_map(|&state| shape.choices_of(state as usize));
                    choices.for_each(|choice| this.withdraw(choice));
                }
            });
        }
    }

    /// Keeps only the choices inside maximal end components, and returns those components.
    pub(crate) fn keep_end_components(&mut self) -> Components {
        let (predecessors, shape) = (self.predecessors, self.predecessors.shape);
        let (mut found, mut round) = (Components::default(), 0);
        let mut open: Vec<u32> = (0..shape.states() as u32).filter(|&state| self.keeps(state as usize)).collect();
        let mut part_of = vec![0; if open.is_empty() { 0 } else { shape.states() }];
        while !open.is_empty() {
            let parts = components(shape.states(), open.drain(..), |state| {
                self.choices_of(state).flat_map(|choice| shape.successors(choice)).copied()
            });
            for (index, part) in parts.iter().enumerate() {
                part.iter().for_each(|&state| part_of[state as usize] = index as u32);
                let mut whole = true;
                for choice in part.iter().flat_map(|&state| shape.choices_of(state as usize)) {
                    let crosses = |&successor: &u32| part_of[successor as usize] != index as u32;
                    if self.alive.contains(choice) && shape.successors(choice).iter().any(crosses) {
                        self.withdraw(choice);
                        whole = false;
                    }
                }
                if whole { found.push(part.iter().copied()) } else { open.extend(part) }
            }
            self.spring_traps(round, |this, trap, inside| {
                let entering = trap.iter().flat_map(|&state| predecessors.of(state as usize));
                entering
                    .filter(|&choice| !inside.contains(predecessors.owner(choice)))
                    .for_each(|it| this.withdraw(it));
            });
            round += 1;
            open.retain(|&state| self.keeps(state as usize));
        }
        found
    }
}
