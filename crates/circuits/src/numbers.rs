//! From a circuit to numbers that can be trusted: fractions where they are cheap, and otherwise floats with bounds.
//!
//! The bounds need no interval arithmetic. A circuit only adds and multiplies non-negative numbers, so its computed
//! value is its true polynomial with each monomial scaled by at most `k` factors `1 ± 2^-53`, provided nothing
//! underflows. The same passes, run over [`Roundings`], find `k`.

use surely_base::number::rational::size_in_bits;
use surely_base::{Accuracy, Budget, Float, Interval, Quantity, Rational, Semiring, Stop, Wide};

use crate::circuit::{Circuit, Node, Watch};

/// Fractions are used unasked up to about this many operations on short ones.
pub(crate) const EXACT_EFFORT: usize = 6_000;

/// A product of two doubles in this range is a normal double.
const SAFE_RANGE: std::ops::Range<f64> = 1e-150..1e150;

/// A number to be read off a circuit.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reading {
    /// The value of a node.
    Value(Node),
    /// The part of the root's value that passes through these indicators.
    Through(Vec<Node>),
}

/// A circuit with its inputs.
#[derive(Clone, Copy)]
pub(crate) struct Evaluation<'a> {
    pub(crate) circuit: &'a Circuit,
    pub(crate) weights: &'a [Rational],
    pub(crate) root: Node,
}

impl Evaluation<'_> {
    /// The readings, exactly or so closely that a quotient of two still meets `accuracy`, if the budget allows.
    /// Fractions are preferred up to `effort` operations on short ones.
    pub(crate) fn read(
        &self,
        readings: &[Reading],
        effort: usize,
        accuracy: Accuracy,
        budget: &Budget,
    ) -> Result<Vec<Quantity>, Stop> {
        let exactly = |found: Vec<Rational>| found.into_iter().map(Quantity::Exact).collect();
        if self.circuit.size() <= effort
            && self.in_semiring(readings, short_estimates(2 * effort), budget)?.is_some()
            && let Some(found) = self.in_semiring(readings, short_fractions(effort), budget)?
        {
            return Ok(exactly(found));
        }
        let bounds = self.in_floats(readings, budget)?;
        let tighter = Accuracy { precision: accuracy.precision / 4.0, ..accuracy };
        if bounds.iter().all(|quantity| quantity.meets(tighter)) {
            return Ok(bounds);
        }
        // Single operations on long fractions are slow enough to deserve a look at the budget each.
        let watch = |value: &Rational, _| size_in_bits(value) < 1 << 12 || budget.check().is_ok();
        Ok(self.in_semiring(readings, watch, budget).ok().flatten().map_or(bounds, exactly))
    }

    /// Whether the values are likely to take no more than `effort` operations on short fractions.
    pub(crate) fn has_short_fractions(&self, effort: usize, budget: &Budget) -> Result<bool, Stop> {
        Ok(self.in_semiring(&[], short_estimates(2 * effort), budget)?.is_some())
    }

    fn in_floats(&self, readings: &[Reading], budget: &Budget) -> Result<Vec<Quantity>, Stop> {
        let representable = self.weights.iter().all(|weight| size_in_bits(weight) < 900);
        let plain = if representable { self.in_semiring(readings, is_safe, budget)? } else { None };
        let floats = match plain {
            Some(floats) => floats.into_iter().map(Wide::from).collect(),
            None => self.in_semiring::<Wide>(readings, |_: &_, _| true, budget)?.expect("nothing objects"),
        };
        let roundings = self.in_semiring::<Roundings>(readings, |_: &_, _| true, budget)?.expect("nothing objects");
        Ok(floats.into_iter().zip(roundings).map(|(float, roundings)| roundings.enclose(float)).collect())
    }

    fn in_semiring<S: Semiring>(
        &self,
        readings: &[Reading],
        mut watch: impl Watch<S>,
        budget: &Budget,
    ) -> Result<Option<Vec<S>>, Stop> {
        let parameters = self.weights.iter().map(S::from_rational);
        let Some(values) = self.circuit.values(parameters, &mut watch, budget)? else { return Ok(None) };
        let mut derivatives = Vec::new();
        if readings.iter().any(|reading| matches!(reading, Reading::Through(_))) {
            match self.circuit.derivatives(&values, [(self.root, S::one())], watch, budget)? {
                Some(found) => derivatives = found,
                None => return Ok(None),
            }
        }
        let read = |reading: &Reading| match reading {
            Reading::Value(node) => values[node.index()].clone(),
            Reading::Through(indicators) => indicators.iter().fold(S::zero(), |mut sum, node| {
                sum.add_product(&derivatives[node.index()], &values[node.index()]);
                sum
            }),
        };
        Ok(Some(readings.iter().map(read).collect()))
    }
}

/// Objects to a double whose products might underflow or overflow.
#[inline]
pub(crate) fn is_safe(value: &f64, _terms: usize) -> bool {
    SAFE_RANGE.contains(value) || *value == 0.0
}

/// Objects once the work on fractions passes `effort`.
fn short_fractions(mut effort: usize) -> impl Watch<Rational> {
    move |value: &Rational, terms| spend(&mut effort, size_in_bits(value), terms)
}

/// Foresees what [`short_fractions`] would do, at a small part of the cost.
fn short_estimates(mut effort: usize) -> impl Watch<Length> {
    move |length: &Length, terms| spend(&mut effort, 2 * length.0 as usize, terms)
}

/// Takes some operations on fractions from `effort`, if it suffices. Reducing one takes time quadratic in its length.
fn spend(effort: &mut usize, bits: usize, terms: usize) -> bool {
    let words = bits / 128;
    effort.checked_sub(terms.saturating_mul(1 + words + words * words / 16)).map(|left| *effort = left).is_some()
}

/// About the number of bits in a denominator, if nothing cancels.
#[derive(Clone, Copy)]
struct Length(u32);

impl Semiring for Length {
    fn zero() -> Self {
        Length(0)
    }

    fn one() -> Self {
        Length(0)
    }

    fn from_rational(value: &Rational) -> Self {
        Length(size_in_bits(value) as u32 / 2)
    }

    fn vanishes(&self) -> bool {
        false
    }

    fn plus(&self, other: &Self) -> Self {
        Length(self.0.max(other.0))
    }

    fn times(&self, other: &Self) -> Self {
        Length(self.0.saturating_add(other.0))
    }
}

/// At least the number of roundings that any monomial of a computed value has been through.
#[derive(Clone, Copy)]
pub(crate) struct Roundings(u32);

impl Roundings {
    /// The least float that may stand for as much as `float` does, if both were computed with this many roundings.
    pub(crate) fn least_rival(self, float: Wide) -> Wide {
        let share = if self.0 == u32::MAX { f64::MIN_POSITIVE } else { 1.0 - 4.0 * f64::from(self.0) * f64::EPSILON };
        float * Wide::from(share)
    }

    /// Bounds on the true value of a float that was computed with this many roundings.
    pub(crate) fn enclose(self, float: Wide) -> Quantity {
        if self.0 == u32::MAX && float != Wide::ZERO {
            return Quantity::Within(Interval::UNIT);
        }
        // For k u <= 1/2, both (1 + u)^-k and (1 - u)^-k lie within 2 k u of 1, and EPSILON is 2 u.
        let error = f64::from(self.0) * f64::EPSILON;
        Quantity::within(Interval::<Wide>::point(float) * Interval::new(1.0 - error, 1.0 + error))
    }
}

impl Semiring for Roundings {
    fn zero() -> Self {
        Roundings(0)
    }

    fn one() -> Self {
        Roundings(0)
    }

    /// Either neighbour of a fraction is within one unit in the last place, which counts as two roundings.
    fn from_rational(_: &Rational) -> Self {
        Roundings(2)
    }

    fn vanishes(&self) -> bool {
        false
    }

    #[inline]
    fn plus(&self, other: &Self) -> Self {
        Roundings(self.0.max(other.0).saturating_add(1))
    }

    #[inline]
    fn times(&self, other: &Self) -> Self {
        Roundings(self.0.saturating_add(other.0).saturating_add(1))
    }
}

/// The product of some fractions: exact if it is short, and otherwise enclosed.
pub(crate) fn product(factors: &[&Rational]) -> Quantity {
    if factors.iter().map(|factor| size_in_bits(factor)).sum::<usize>() <= 1 << 13 {
        return Quantity::Exact(factors.iter().fold(Rational::ONE, |product, &factor| product * factor));
    }
    Quantity::within(factors.iter().fold(Interval::<Wide>::ONE, |product, factor| product * Interval::around(factor)))
}
