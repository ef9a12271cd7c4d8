//! The weights of a command's branches: worked out in fractions, checked and rescaled once for each case.
//!
//! A case is the values of the variables that the weights read, if those have few bits. Otherwise it is the weights
//! themselves as unreduced machine fractions, which tend to repeat, with a small table of recent values in front.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use surely_base::number::rational::Total;
use surely_base::{Diagnostic, Failure, Quantity, Rational};
use surely_ir::Value;
use surely_ir::model::{self, ModelKind};

use super::Machine;
use super::command::Command;
use crate::layout::Field;
use crate::{Compiled, Layout};

/// The most bits by which one command's cases are looked up directly, and the most such cases of all commands.
const DIRECT_BITS: u32 = 14;
const DIRECT_CASES: usize = 1 << 21;
/// The table of recent cases has a place for each value of so many bits.
const RECENT_BITS: u32 = 13;
/// A cache that holds more outcomes than this starts afresh.
const MAX_OUTCOMES: usize = 1 << 22;

/// How to tell the cases of one command apart.
#[derive(Debug)]
pub(super) struct Reads {
    fields: Vec<Field>,
    /// Where its cases start in the direct table, if they are in it.
    direct: Option<usize>,
    /// Whether the fields fit in half a word.
    is_short: bool,
    /// The weights, unless all are constant.
    weights: Vec<Compiled>,
}

impl Reads {
    /// `cases` counts the places of the direct table that are taken.
    pub(super) fn new(layout: &Arc<Layout>, command: &model::Command, cases: &mut usize) -> Reads {
        let weights = command.branches.iter().map(|branch| &branch.weight);
        let varying = weights.clone().filter(|weight| weight.as_constant().is_none());
        let variables: std::collections::BTreeSet<_> = varying.flat_map(|weight| weight.variables()).collect();
        let fields: Vec<Field> = variables.into_iter().map(|variable| layout.slot(variable).field).collect();
        let bits: u32 = fields.iter().map(|field| field.bits()).sum();
        let direct = (bits == 0 || bits <= DIRECT_BITS && *cases < DIRECT_CASES).then_some(*cases);
        *cases += direct.map_or(0, |_| 1 << bits);
        let weights = weights.filter(|_| bits > 0).map(|weight| Compiled::new(layout, weight)).collect();
        Reads { fields, direct, is_short: bits <= 32, weights }
    }
}

/// One thread's memory of the cases that it has met, with each weight in the form `W` that it needs.
pub(super) struct Distributions<W> {
    /// Each case is the end of its outcomes plus 1, with 0 for none yet, and their number.
    direct: Vec<(u32, u32)>,
    /// Cases by the address of their command and the bits of its fields.
    recent: Vec<([usize; 2], (u32, u32))>,
    hashed: FxHashMap<SmallVec<[u64; 3]>, (u32, u32)>,
    key: Vec<u64>,
    /// A branch and its weight, which is not 0.
    outcomes: Vec<(u32, W)>,
}

impl<W> Distributions<W> {
    pub(super) fn new() -> Self {
        let (direct, recent, hashed, key, outcomes) = Default::default();
        Distributions { direct, recent, hashed, key, outcomes }
    }

    /// The branches that a command can take in a state, each with what `convert` made of its position and weight.
    #[inline(always)]
    pub(super) fn outcomes(
        &mut self,
        machine: &Machine,
        command: &Command,
        state: &[u64],
        convert: impl Fn(usize, Quantity) -> W,
    ) -> Result<&[(u32, W)], Box<Failure>> {
        let place = command.reads.direct.map(|start| start + Field::case(&command.reads.fields, state));
        let (end, count) = match place.and_then(|place| self.direct.get(place)) {
            Some(&known) if known.0 != 0 => known,
            _ => self.look_further(machine, command, state, place, &convert)?,
        };
        Ok(&self.outcomes[(end - 1 - count) as usize..end as usize - 1])
    }

    #[inline(never)]
    fn look_further(
        &mut self,
        machine: &Machine,
        command: &Command,
        state: &[u64],
        place: Option<usize>,
        convert: &dyn Fn(usize, Quantity) -> W,
    ) -> Result<(u32, u32), Box<Failure>> {
        if self.outcomes.len() > MAX_OUTCOMES {
            *self = Distributions::new();
        }
        if let Some(place) = place {
            self.direct.resize(self.direct.len().max(place + 1), (0, 0));
            self.direct[place] = self.work_out(machine, command, state, convert)?;
            return Ok(self.direct[place]);
        }
        let Reads { fields, is_short, .. } = &command.reads;
        let recent = is_short.then(|| [std::ptr::from_ref(command).addr(), Field::case(fields, state)]).map(|key| {
            self.recent.resize(1 << RECENT_BITS, Default::default());
            (key, FxBuildHasher.hash_one(key) as usize % (1 << RECENT_BITS))
        });
        if let Some((_, place)) = recent.filter(|&(key, place)| self.recent[place].0 == key) {
            return Ok(self.recent[place].1);
        }
        self.set_key(command, state);
        let case = match self.hashed.get(self.key.as_slice()) {
            Some(&known) => known,
            None => {
                let case = self.work_out(machine, command, state, convert)?;
                *self.hashed.entry(self.key.as_slice().into()).or_insert(case)
            }
        };
        recent.into_iter().for_each(|(key, place)| self.recent[place] = (key, case));
        Ok(case)
    }

    fn work_out(
        &mut self,
        machine: &Machine,
        command: &Command,
        state: &[u64],
        convert: &dyn Fn(usize, Quantity) -> W,
    ) -> Result<(u32, u32), Box<Failure>> {
        let start = self.outcomes.len();
        let weights = machine.weigh(command, state)?.into_iter().enumerate();
        let possible = weights.filter(|(_, weight)| *weight != Quantity::ZERO);
        self.outcomes.extend(possible.map(|(branch, weight)| (branch as u32, convert(branch, weight))));
        Ok((self.outcomes.len() as u32 + 1, (self.outcomes.len() - start) as u32))
    }

    fn set_key(&mut self, command: &Command, state: &[u64]) {
        let identity = (command.origin.module as u64) << 33 | (command.origin.command as u64) << 1;
        self.key.clear();
        self.key.push(identity);
        for weight in &command.reads.weights {
            let Some((numerator, denominator)) = weight.fraction(state) else {
                self.key.clear();
                self.key.push(identity | 1);
                return self.key.extend(command.reads.fields.iter().map(|field| field.read(state)));
            };
            self.key.extend([numerator as u64, denominator as u64]);
        }
    }
}

impl Machine {
    /// The weight of each branch of a command that fires in a state.
    pub(super) fn weigh(&self, command: &Command, state: &[u64]) -> Result<Vec<Quantity>, Failure> {
        let (source, layout) = (command.origin.of(&self.model), &self.layout);
        let noun = if self.model.kind == ModelKind::Ctmc { "rate" } else { "probability" };
        let mut weights = Vec::with_capacity(source.branches.len());
        for (index, branch) in source.branches.iter().enumerate() {
            let value = match (command.reads.weights.get(index), branch.weight.as_constant()) {
                (_, Some(constant)) => Ok(constant.clone()),
                (Some(compiled), _) => compiled.value(state),
                _ => branch.weight.evaluate_with(|variable| layout.get(state, variable)),
            };
            let value = value.map_err(|fault| layout.failure(fault, state))?;
            let weight = value.to_quantity();
            let Some(sign) = weight.compare(&Quantity::ZERO) else {
                return Err(Failure::Refused(format!("cannot tell whether the {noun} {value} is zero")));
            };
            if sign.is_lt() || value == Value::Infinity {
                let message = format!("the {noun} {value} is {}", if sign.is_lt() { "negative" } else { "not finite" });
                return Err(layout.blame(Diagnostic::error(source.span, message), state));
            }
            weights.push(weight);
        }
        if self.model.kind == ModelKind::Ctmc {
            return Ok(weights);
        }
        let sum = weights.iter().fold(Quantity::ZERO, |sum, weight| &sum + weight);
        if !sum.admits(&Rational::ONE) {
            let middle = || surely_base::Float::to_rational(sum.enclosure()?.midpoint());
            if sum.as_exact().cloned().or_else(middle).is_none_or(|sum| Total::of(&sum) == Total::Wrong) {
                let sum = Value::from_quantity(sum).unwrap_or(Value::Infinity);
                let message = format!("the probabilities of this command sum to {sum}, not to 1");
                return Err(layout.blame(Diagnostic::error(source.span, message), state));
            }
            command.rescaled.store(true, Relaxed);
        }
        Ok(if sum == Quantity::ONE { weights } else { weights.iter().map(|weight| weight / &sum).collect() })
    }
}
