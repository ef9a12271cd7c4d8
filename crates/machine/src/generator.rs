//! What the explorer needs to know of a model or a program.

use std::sync::Arc;

use surely_base::{Budget, Failure, Quantity};
use surely_equations::Kind;

use crate::interner::Interner;
use crate::{Layout, States};

/// A description of a state space: where it starts, and what can happen in each state.
pub trait Generator: Sync {
    /// Whether its weights are probabilities or rates.
    fn kind(&self) -> Kind;

    /// How its states are packed.
    fn layout(&self) -> &Arc<Layout>;

    /// The table that its [`WeightId`]s refer to.
    fn weights(&self) -> &Weights;

    /// The states in which a run may start.
    fn initial_states(&self, budget: &Budget) -> Result<States, Failure>;

    /// An expander for one thread. It polls `budget` if one state can take long.
    fn expander(&self, budget: &Budget) -> Box<dyn Expander + Send + '_>;
}

/// The part of a [`Generator`] that belongs to one thread, with whatever caches it likes.
pub trait Expander {
    /// Adds the choices of `state` to `rows`, always in the same order. Adding none makes the state a deadlock.
    fn expand(&mut self, state: &[u64], rows: &mut Rows) -> Result<(), Failure>;
}

/// A weight and a tag, as a number in a table of [`Weights`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WeightId(pub(crate) u32);

impl WeightId {
    /// The weight 1 with the tag 0, in every table.
    pub const ONE: WeightId = WeightId(0);
}

/// The distinct pairs of a weight and a tag. A tag means what the generator likes, such as an action or a cost.
///
/// Few pairs are distinct, so an entry of the matrix carries both in one byte. The table takes a lock: cache its ids.
#[derive(Debug)]
pub struct Weights(Interner<(Quantity, u32)>);

impl Default for Weights {
    fn default() -> Weights {
        Weights(Interner::starting_with((Quantity::ONE, 0)))
    }
}

impl Weights {
    /// The id of a positive weight with a tag.
    pub fn intern(&self, weight: &Quantity, tag: u32) -> WeightId {
        WeightId(self.0.intern((weight.clone(), tag)))
    }

    /// The weight and the tag of an id.
    pub fn get(&self, id: WeightId) -> (Quantity, u32) {
        self.0.get(id.0)
    }
}

/// The choices of some states, whose successors have not been numbered yet.
#[derive(Debug, Default)]
pub struct Rows {
    /// The successors, end to end.
    pub(crate) words: Vec<u64>,
    pub(crate) weights: Vec<WeightId>,
    /// For each choice, the number of entries up to its end.
    pub(crate) choice_ends: Vec<u32>,
    /// For each state, the number of choices up to its end.
    pub(crate) state_ends: Vec<u32>,
}

impl Rows {
    /// Adds an entry to the open choice.
    #[inline(always)]
    pub fn push(&mut self, successor: &[u64], weight: WeightId) {
        self.words.extend_from_slice(successor);
        self.weights.push(weight);
    }

    /// Adds an entry to the open choice, and gives its successor to be changed further.
    #[inline(always)]
    pub fn push_words(&mut self, successor: impl Iterator<Item = u64>, weight: WeightId) -> &mut [u64] {
        let start = self.words.len();
        successor.for_each(|word| self.words.push(word));
        self.weights.push(weight);
        &mut self.words[start..]
    }

    /// Takes back what has been added for the state at hand, which has `width` words.
    pub fn abandon_state(&mut self, width: usize) {
        self.choice_ends.truncate(self.state_ends.last().map_or(0, |&end| end as usize));
        self.weights.truncate(self.choice_ends.last().map_or(0, |&end| end as usize));
        self.words.truncate(self.weights.len() * width);
    }

    /// Ends the open choice, if it has entries.
    #[inline(always)]
    pub fn end_choice(&mut self) {
        let end = self.weights.len() as u32;
        if self.choice_ends.last().copied().unwrap_or(0) != end {
            self.choice_ends.push(end);
        }
    }

    /// The successor of each entry, for states of `width` words.
    pub fn successors(&self, width: usize) -> impl Iterator<Item = &[u64]> {
        self.words.chunks(width)
    }

    /// Removes every entry.
    pub fn clear(&mut self) {
        self.words.clear();
        self.weights.clear();
        self.choice_ends.clear();
        self.state_ends.clear();
    }
}
