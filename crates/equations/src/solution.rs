//! What is known about the value of each state.

use std::cmp::Ordering;

use surely_base::{Accuracy, Failure, Float, Interval, Outcome, Quantity, Rational, Wide};

use crate::{Request, Vector};

/// A solution, or why there is none.
pub type Solved = Result<Solution, Failure>;

/// What kind of value a state has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// It was not computed.
    Open,
    /// The stored number says it.
    Finite,
    Top,
    Bottom,
    Undefined,
}

impl Extent {
    pub(crate) fn of(number: &Quantity) -> Extent {
        match number {
            Quantity::Exact(_) | Quantity::Within(_) => Extent::Finite,
            Quantity::Infinity => Extent::Top,
            Quantity::NegativeInfinity => Extent::Bottom,
            Quantity::Undefined => Extent::Undefined,
        }
    }

    /// The extent of a sum, in which open values count as finite.
    pub(crate) fn plus(self, other: Extent) -> Extent {
        match (self, other) {
            (extent, Extent::Finite | Extent::Open) | (Extent::Finite | Extent::Open, extent) => extent,
            _ if self == other => self,
            _ => Extent::Undefined,
        }
    }
}

/// A number for each state, in the form in which it was computed.
#[derive(Clone, Debug)]
pub(crate) enum Numbers {
    Doubles(Vec<Interval>),
    Wides(Vec<Interval<Wide>>),
    Fractions(Vec<Rational>),
    Mixed(Vector),
}

/// The values of the states. Those that the request did not name have true bounds that may say little.
#[derive(Clone, Debug)]
pub struct Solution {
    numbers: Numbers,
    states: usize,
    /// Empty if all values are finite.
    extents: Vec<Extent>,
    /// Where all values lie.
    range: Interval<Wide>,
    /// Whether the value is 1 minus the stored one.
    complemented: bool,
    /// If it was asked for, a choice for each state. Its value lies within the bounds of each state that was named.
    pub scheduler: Option<Vec<u32>>,
    /// Why the request was not met, if it was not.
    pub shortfall: Option<String>,
}

impl Solution {
    pub(crate) fn new(numbers: Numbers, states: usize) -> Solution {
        let (extents, complemented, scheduler, shortfall) = Default::default();
        Solution { numbers, states, extents, range: Interval::everything(), complemented, scheduler, shortfall }
    }

    /// The solution with these values.
    pub(crate) fn of(values: impl ExactSizeIterator<Item = Quantity>) -> Solution {
        let states = values.len();
        Solution::new(Numbers::Mixed(values.collect()), states)
    }

    pub(crate) fn with_extents(self, extents: Vec<Extent>) -> Solution {
        Solution { extents, ..self }
    }

    /// Adds the knowledge that all stored values lie in `range`.
    pub(crate) fn confined(self, range: Interval<Wide>) -> Solution {
        Solution { range: self.range.intersect(range), ..self }
    }

    /// The solution whose values are 1 minus these. No precision is lost for comparisons.
    pub(crate) fn complemented(self) -> Solution {
        Solution { complemented: !self.complemented, ..self }
    }

    /// Negates the stored values, if so told.
    pub(crate) fn negated_if(mut self, negate: bool) -> Solution {
        if !negate {
            return self;
        }
        match &mut self.numbers {
            Numbers::Doubles(list) => list.iter_mut().for_each(|bounds| *bounds = -*bounds),
            Numbers::Wides(list) => list.iter_mut().for_each(|bounds| *bounds = -*bounds),
            Numbers::Fractions(list) => list.iter_mut().for_each(|fraction| *fraction = -std::mem::take(fraction)),
            Numbers::Mixed(vector) => *vector = vector.map(|number| -number),
        }
        for extent in &mut self.extents {
            *extent = match *extent {
                Extent::Top => Extent::Bottom,
                Extent::Bottom => Extent::Top,
                other => other,
            };
        }
        Solution { range: -self.range, ..self }
    }

    /// Blames an earlier step for whatever is wanting, if that step fell short.
    pub(crate) fn after(self, earlier: &Solution) -> Solution {
        Solution { shortfall: earlier.shortfall.clone().or(self.shortfall), ..self }
    }

    fn stored(&self, state: usize) -> Quantity {
        match (self.extents.get(state), &self.numbers) {
            (Some(Extent::Open), _) => Quantity::within(self.range),
            (Some(Extent::Top), _) => Quantity::Infinity,
            (Some(Extent::Bottom), _) => Quantity::NegativeInfinity,
            (Some(Extent::Undefined), _) => Quantity::Undefined,
            (_, Numbers::Doubles(list)) => Quantity::within(list[state].widened().intersect(self.range)),
            (_, Numbers::Wides(list)) => Quantity::within(list[state].intersect(self.range)),
            (_, Numbers::Fractions(list)) => Quantity::Exact(list[state].clone()),
            (_, Numbers::Mixed(vector)) => vector.get(state).clone().confined(self.range),
        }
    }

    /// The value of a state.
    pub fn get(&self, state: usize) -> Quantity {
        if self.complemented { &Quantity::ONE - &self.stored(state) } else { self.stored(state) }
    }

    /// How the value of a state compares with a number, if that is known. This may know more than [`Solution::get`].
    pub fn compare(&self, state: usize, with: &Rational) -> Option<Ordering> {
        match self.complemented {
            true => Quantity::Exact(Rational::ONE - with).compare(&self.stored(state)),
            false => self.stored(state).compare(&Quantity::Exact(with.clone())),
        }
    }

    /// [`Solution::compare`] for many states, with the number rounded only once.
    pub fn comparer<'a>(&'a self, with: &'a Rational) -> impl Fn(usize) -> Option<Ordering> + 'a {
        let stored = if self.complemented { Rational::ONE - with } else { with.clone() };
        let around = Interval::<f64>::around(&stored);
        move |state| {
            let (Numbers::Doubles(list), None | Some(Extent::Finite)) = (&self.numbers, self.extents.get(state)) else {
                return self.compare(state, with);
            };
            let order = match list[state] {
                bounds if bounds.hi < around.lo => Ordering::Less,
                bounds if bounds.lo > around.hi => Ordering::Greater,
                bounds if bounds.lo == bounds.hi && bounds == around => Ordering::Equal,
                _ => return self.compare(state, with),
            };
            Some(if self.complemented { order.reverse() } else { order })
        }
    }

    /// The value of a state, graded by the accuracy that is owed.
    pub fn outcome(&self, state: usize, accuracy: Accuracy) -> Outcome {
        let why = || self.shortfall.clone().unwrap_or_else(|| "rounding keeps the bounds apart".into());
        Outcome::graded(self.get(state), accuracy, why)
    }

    /// The values of all states.
    pub(crate) fn to_vector(&self) -> Vector {
        (0..self.states).map(|state| self.get(state)).collect()
    }

    /// The states whose values are not known as well as `request` asks.
    pub(crate) fn wanting<'a>(&'a self, request: &'a Request) -> impl Iterator<Item = usize> + 'a {
        let (accuracy, comparer) = (request.accuracy, request.threshold.map(|threshold| self.comparer(threshold)));
        let plainly_meets = move |state: usize| match (&self.numbers, self.extents.get(state)) {
            (Numbers::Doubles(list), None | Some(Extent::Finite)) if !self.complemented && !accuracy.exact => {
                let Interval { lo, hi } = list[state];
                (hi - lo).is_finite() && hi - lo <= lo.abs().min(hi.abs()) * accuracy.precision.min(0.5)
            }
            _ => false,
        };
        request.wanted(self.states).map(|state| state as usize).filter(move |&state| match &comparer {
            Some(compare) => compare(state).is_none() && self.stored(state) != Quantity::Undefined,
            None => !plainly_meets(state) && !self.get(state).meets(accuracy),
        })
    }

    /// Whether the bounds of a state are wider here than in `other`.
    pub(crate) fn is_wider(&self, other: &Solution, state: usize) -> bool {
        let width = |solution: &Solution| solution.stored(state).enclosure().map(Interval::width);
        width(self) > width(other)
    }

    /// Whether the bounds of a state come so near to the ends of the doubles that wider floats may do better.
    pub(crate) fn strains_doubles(&self, state: usize) -> bool {
        let size = self.stored(state).enclosure().map_or(Wide::ONE, |bounds| bounds.abs().hi);
        size < Wide::from(1e-200) || size > Wide::from(1e200)
    }
}
