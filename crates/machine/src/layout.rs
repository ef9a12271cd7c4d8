//! Where each variable lies in the words of a state.
//!
//! A bounded variable is a bit field that holds its distance from the lower bound. Any other is 32 bits that hold a
//! small integer or the number of an interned value. No field straddles two words.

use surely_base::{Diagnostic, Failure};
use surely_ir::model::Range;
use surely_ir::{Fault, Value, VarId};

use crate::interner::Interner;

/// Some adjacent bits of one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub(crate) word: u32,
    pub(crate) shift: u32,
    /// The bits, shifted down.
    pub(crate) mask: u64,
}

impl Field {
    pub(crate) fn new(word: u32, shift: u32, bits: u32) -> Field {
        Field { word, shift: if bits == 0 { 0 } else { shift }, mask: u64::MAX.unbounded_shr(64 - bits) }
    }

    pub(crate) fn bits(self) -> u32 {
        self.mask.count_ones()
    }

    #[inline(always)]
    pub(crate) fn read(self, state: &[u64]) -> u64 {
        state[self.word as usize] >> self.shift & self.mask
    }

    /// The bits of several fields, side by side.
    #[inline(always)]
    pub(crate) fn case(fields: &[Field], state: &[u64]) -> usize {
        fields.iter().fold(0, |case, field| case * (field.mask + 1) + field.read(state)) as usize
    }

    #[inline(always)]
    pub(crate) fn write(self, state: &mut [u64], code: u64) {
        let word = &mut state[self.word as usize];
        *word = *word & !(self.mask << self.shift) | code << self.shift;
    }
}

/// A variable's place in the state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) field: Field,
    pub(crate) range: Range,
}

impl Slot {
    /// The least and the greatest value, with truth values as 0 and 1, unless the slot may hold anything.
    #[inline(always)]
    pub(crate) fn bounds(self) -> Option<(i64, i64)> {
        match self.range {
            Range::Bool => Some((0, 1)),
            Range::Bounded(low, high) => Some((low, high)),
            Range::Integer | Range::Real => None,
        }
    }

    /// The bits that stand for an integer, if it is in range and needs no interning.
    #[inline(always)]
    pub(crate) fn encode(self, integer: i64) -> Option<u64> {
        match self.bounds() {
            Some((low, high)) => (low <= integer && integer <= high).then(|| integer.abs_diff(low)),
            None => (-1 << 30..1 << 30).contains(&integer).then_some(u64::from((integer as u32) << 1)),
        }
    }
}

/// The integer that the bits of an unbounded slot stand for, unless they number an interned value.
#[inline(always)]
pub(crate) fn inline_integer(code: u64) -> Option<i64> {
    (code & 1 == 0).then_some(i64::from(code as i32 >> 1))
}

/// The packing of some variables into the words of a state. Zero bits stand for false, 0 or the lower bound.
#[derive(Debug)]
pub struct Layout {
    names: Vec<String>,
    slots: Vec<Slot>,
    width: usize,
    interned: Interner<Value>,
}

impl Layout {
    /// Packs variables, which [`VarId`]s then index. An unbounded range admits every value, lists included.
    pub fn new(variables: impl IntoIterator<Item = (String, Range)>) -> Layout {
        /// How many of the last words are tried for a gap.
        const OPEN_WORDS: usize = 4;
        let (mut names, mut slots, mut used) = (Vec::new(), Vec::new(), vec![0]);
        for (name, range) in variables {
            let bits = match range {
                Range::Bool => 1,
                Range::Bounded(low, high) => u64::BITS - high.abs_diff(low).leading_zeros(),
                Range::Integer | Range::Real => 32,
            };
            let gap = (used.len().saturating_sub(OPEN_WORDS)..used.len()).find(|&word| used[word] + bits <= 64);
            let word = gap.unwrap_or_else(|| {
                used.push(0);
                used.len() - 1
            });
            names.push(name);
            slots.push(Slot { field: Field::new(word as u32, used[word], bits), range });
            used[word] += bits;
        }
        Layout { names, slots, width: used.len(), interned: Interner::starting_with(Value::Bool(false)) }
    }

    /// The number of words in a state.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All variables, in order.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = VarId> + Clone + use<> {
        (0..self.slots.len()).map(VarId::new)
    }

    /// The name of a variable.
    pub fn name(&self, variable: VarId) -> &str {
        &self.names[variable.index()]
    }

    /// The values that a variable may take.
    pub fn range(&self, variable: VarId) -> Range {
        self.slot(variable).range
    }

    #[inline]
    pub(crate) fn slot(&self, variable: VarId) -> Slot {
        self.slots[variable.index()]
    }

    /// The value of a variable.
    #[inline]
    pub fn get(&self, state: &[u64], variable: VarId) -> Value {
        let Slot { field, range } = self.slot(variable);
        let code = field.read(state);
        match range {
            Range::Bool => Value::Bool(code != 0),
            Range::Bounded(low, _) => Value::Int(low.wrapping_add_unsigned(code)),
            Range::Integer | Range::Real => {
                inline_integer(code).map_or_else(|| self.interned.get((code >> 1) as u32), Value::Int)
            }
        }
    }

    /// Gives a variable a value. Returns false, and changes nothing, if the value is outside its range.
    #[inline]
    #[must_use]
    pub fn set(&self, state: &mut [u64], variable: VarId, value: &Value) -> bool {
        let slot = self.slot(variable);
        let code = match (slot.bounds(), value) {
            (Some(_), _) => value.as_small().and_then(|small| slot.encode(small)),
            (None, &Value::Int(small)) if slot.encode(small).is_some() => slot.encode(small),
            (None, _) => Some(u64::from(self.interned.intern(value.clone())) << 1 | 1),
        };
        code.map(|code| slot.field.write(state, code)).is_some()
    }

    /// Gives a variable an integer, or a truth value as 0 or 1, if its bits can hold that by themselves.
    #[inline(always)]
    pub fn set_small(&self, state: &mut [u64], variable: VarId, value: i64) -> Option<()> {
        let slot = self.slot(variable);
        slot.encode(value).map(|code| slot.field.write(state, code))
    }

    /// Resets a variable to its zero bits.
    #[inline]
    pub fn clear(&self, state: &mut [u64], variable: VarId) {
        self.slot(variable).field.write(state, 0);
    }

    /// The values of all variables.
    pub fn values(&self, state: &[u64]) -> Vec<Value> {
        self.variables().map(|variable| self.get(state, variable)).collect()
    }

    /// The state as `x=1, done=false`.
    pub fn describe(&self, state: &[u64]) -> String {
        let pairs = self.variables().map(|variable| format!("{}={}", self.name(variable), self.get(state, variable)));
        pairs.collect::<Vec<_>>().join(", ")
    }

    /// Adds to an error the state in which it arose.
    pub(crate) fn blame(&self, error: Diagnostic, state: &[u64]) -> Failure {
        error.with_note(format!("in the state ({})", self.describe(state))).into()
    }

    /// The failure for a fault in a state.
    pub fn failure(&self, fault: Fault, state: &[u64]) -> Failure {
        match fault.into() {
            Failure::Input(error) => self.blame(error, state),
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use surely_base::number::rational::ratio;

    use super::*;

    #[test]
    fn every_kind_of_value_comes_back_and_leaves_its_neighbours_alone() {
        let cases = [
            (Range::Bool, Value::Bool(true)),
            (Range::Bounded(7, 7), Value::Int(7)),
            (Range::Bounded(-5, 9), Value::Int(-1)),
            (Range::Bounded(i64::MIN, i64::MAX), Value::Int(i64::MAX)),
            (Range::Integer, Value::Int(-1 << 30)),
            (Range::Integer, Value::Int(1 << 30)),
            (Range::Real, ratio(1, 3).into()),
            (Range::Real, Value::list([Value::Bool(true)])),
        ];
        let layout = Layout::new(cases.iter().map(|(range, _)| (String::new(), *range)));
        let mut state = vec![0; layout.width()];
        assert!(layout.variables().zip(&cases).all(|(variable, (_, value))| layout.set(&mut state, variable, value)));
        assert!(!layout.set(&mut state, VarId(2), &Value::Int(10)));
        assert_eq!(layout.values(&state), cases.map(|(_, value)| value));
    }
}
