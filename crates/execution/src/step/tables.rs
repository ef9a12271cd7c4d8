//! The outcomes of draws and the labels of transitions, numbered once and then found without a lock.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use surely_base::number::rational::size_in_bits;
use surely_base::{Budget, Quantity, Rational};
use surely_ir::program::{Law, NodeId};
use surely_ir::{FaultKind, Value};
use surely_machine::WeightId;

use super::runner::bulk;
use super::{Stepper, locked};

/// How many outcomes one runner remembers.
const MAX_CACHED: usize = 1 << 18;

/// What a transition does besides changing the state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    /// Its cost.
    pub(crate) ticks: Value,
    /// The nodes that wrote passive variables, in order.
    pub(crate) nodes: Vec<NodeId>,
    /// The values of the numeric parts of their expressions, end to end.
    pub(crate) values: Vec<Value>,
}

impl Default for Label {
    fn default() -> Label {
        Label { ticks: Value::Int(0), nodes: Vec::new(), values: Vec::new() }
    }
}

impl Label {
    /// The effort that a transition with this label counts for.
    #[inline]
    pub(super) fn effort(&self) -> u64 {
        1 + self.values.iter().chain([&self.ticks]).map(bulk).sum::<u64>() + self.nodes.len() as u64 / 4
    }
}

/// One block of the outcomes of a law.
#[derive(Debug)]
pub(super) struct Block {
    pub(super) outcomes: Vec<(Value, WeightId)>,
    /// The position of the next block, and the weight of all that follow.
    pub(super) rest: Option<(u64, WeightId)>,
    pub(super) rescaled: bool,
    /// The effort that its weights cause, beyond that of short fractions.
    pub(super) burden: u64,
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    /// For the nodes whose law is constant, its first block.
    pub(super) fixed: Vec<Option<Arc<Block>>>,
    blocks: FxHashMap<(Law<Value>, u64), Arc<Block>>,
    cached: usize,
    tags: FxHashMap<Label, u32>,
    variants: FxHashMap<(WeightId, u32, u32), WeightId>,
    products: FxHashMap<(WeightId, WeightId), WeightId>,
}

impl Tables {
    pub(super) fn block(
        &mut self,
        stepper: &Stepper,
        law: Law<Value>,
        from: u64,
        budget: &Budget,
    ) -> Result<Arc<Block>, FaultKind> {
        let key = (law, from);
        if let Some(known) = self.blocks.get(&key) {
            return Ok(Arc::clone(known));
        }
        let found = key.0.outcomes(from, budget)?;
        let mut last: Option<(&Quantity, WeightId)> = None;
        let mut outcomes = Vec::with_capacity(found.masses.len());
        for (value, mass) in &found.masses {
            if outcomes.len() % 1024 == 1023 {
                budget.check()?;
            }
            let id = last.filter(|last| last.0 == mass).map_or_else(|| stepper.weights.intern(mass, 0), |last| last.1);
            last = Some((mass, id));
            outcomes.push((value.clone(), id));
        }
        let rest = found.rest.map(|(next, mass)| (next, stepper.weights.intern(&mass, 0)));
        let burden =
            found.masses.iter().filter_map(|(_, mass)| mass.as_exact()).map(|p| size_in_bits(p) as u64 / 32).sum();
        self.cached += outcomes.len();
        if self.cached > MAX_CACHED {
            (self.blocks, self.cached) = (FxHashMap::default(), outcomes.len());
        }
        let block = Arc::new(Block { outcomes, rest, rescaled: found.rescaled, burden });
        self.blocks.insert(key, Arc::clone(&block));
        Ok(block)
    }

    #[inline]
    pub(super) fn tag(&mut self, stepper: &Stepper, label: &Label) -> u32 {
        if matches!(label.ticks, Value::Int(0)) && label.nodes.is_empty() {
            return 0;
        }
        self.tags.get(label).copied().unwrap_or_else(|| {
            let tag = locked(&stepper.labels).insert_full(Arc::new(label.clone())).0 as u32;
            self.tags.insert(label.clone(), tag);
            tag
        })
    }

    /// The product of two untagged weights.
    #[inline]
    pub(super) fn product(&mut self, stepper: &Stepper, a: WeightId, b: WeightId) -> WeightId {
        if a == WeightId::ONE {
            return b;
        }
        let product = || stepper.weights.intern(&(&stepper.weights.get(a).0 * &stepper.weights.get(b).0), 0);
        *self.products.entry((a, b)).or_insert_with(product)
    }

    /// A multiple of an untagged weight, with a tag.
    #[inline]
    pub(super) fn weight(&mut self, stepper: &Stepper, weight: WeightId, times: u32, tag: u32) -> WeightId {
        if (times, tag) == (1, 0) {
            return weight;
        }
        *self.variants.entry((weight, times, tag)).or_insert_with(|| {
            stepper.weights.intern(&(&stepper.weights.get(weight).0 * &Rational::from(times).into()), tag)
        })
    }
}
