//! What can be read off a system without looking at its numbers.

mod backward;
mod components;
mod ordered;
mod qualitative;

pub(crate) use backward::{Predecessors, Pruning, choices_where};
pub use components::{Components, components};
pub(crate) use ordered::for_each_reached;
pub(crate) use qualitative::complement;
pub use qualitative::{almost_sure, end_components, positive, reachable};

/// A set of choices, as long as the matrix has choices.
pub(crate) type ChoiceSet = fixedbitset::FixedBitSet;
