//! Interval arithmetic on fractions: the bounds of a term, from those of its operands.

use std::borrow::Borrow;

use surely_base::{Float, Rational};
use surely_ir::{BinaryOp, UnaryOp, Value};

use super::{Node, Operation, Term, Terms};

/// Inclusive bounds on a number. A missing end bounds nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Range {
    /// The lower end.
    pub low: Option<Rational>,
    /// The upper end.
    pub high: Option<Rational>,
}

impl Range {
    const NON_NEGATIVE: Range = Range { low: Some(Rational::ZERO), high: None };

    /// The range of one number.
    pub fn point(value: &Rational) -> Range {
        Range { low: Some(value.clone()), high: Some(value.clone()) }
    }

    /// The only number in it, if there is just one.
    pub(crate) fn as_point(&self) -> Option<&Rational> {
        self.low.as_ref().filter(|_| self.low == self.high)
    }

    /// Whether it holds no negative number.
    pub fn is_non_negative(&self) -> bool {
        self.low.as_ref().is_some_and(|low| *low >= Rational::ZERO)
    }

    /// Whether all of it is at most all of `other`.
    pub(crate) fn is_at_most(&self, other: &Range) -> bool {
        self.high.as_ref().zip(other.low.as_ref()).is_some_and(|(high, low)| high <= low)
    }

    /// Whether all of it is below all of `other`.
    pub fn is_below(&self, other: &Range) -> bool {
        self.high.as_ref().zip(other.low.as_ref()).is_some_and(|(high, low)| high < low)
    }

    /// The numbers in both.
    #[must_use]
    pub fn intersect(&self, other: &Range) -> Range {
        Range { low: either(&self.low, &other.low, Ord::max), high: either(&self.high, &other.high, Ord::min) }
    }

    /// Adds `factor` times a number of the range `other`.
    pub(super) fn add_multiple(&mut self, other: &Range, factor: &Rational) {
        let (low, high) = if *factor < Rational::ZERO { (&other.high, &other.low) } else { (&other.low, &other.high) };
        let shift =
            |end: Option<Rational>, by: &Option<Rational>| end.zip(by.as_ref()).map(|(end, by)| end + by * factor);
        *self = Range { low: shift(self.low.take(), low), high: shift(self.high.take(), high) };
    }

    fn of_value(value: &Value) -> Range {
        let bounds = value.to_quantity().enclosure();
        bounds
            .map_or_else(Range::default, |bounds| Range { low: bounds.lo.to_rational(), high: bounds.hi.to_rational() })
    }
}

fn both(a: &Option<Rational>, b: &Option<Rational>, join: fn(Rational, Rational) -> Rational) -> Option<Rational> {
    Some(join(a.clone()?, b.clone()?))
}

fn either(a: &Option<Rational>, b: &Option<Rational>, join: fn(Rational, Rational) -> Rational) -> Option<Rational> {
    both(a, b, join).or_else(|| a.clone()).or_else(|| b.clone())
}

impl Terms {
    /// The range of a node whose children have the ranges that `of` gives.
    pub(super) fn range_of<R: Borrow<Range>>(&self, node: &Node, of: impl Fn(Term) -> R) -> Range {
        let two = |a: &Term, b: &Term, join: fn(&Range, &Range) -> Range| join(of(*a).borrow(), of(*b).borrow());
        match node {
            Node::Number(value) => Range::point(value),
            Node::Infinity => Range::NON_NEGATIVE,
            Node::Variable(id) if self.variables[id.index()].1 => Range::NON_NEGATIVE,
            Node::Sum(constant, parts) => {
                let mut range = Range::point(constant);
                parts.iter().for_each(|(term, factor)| range.add_multiple(of(*term).borrow(), factor));
                range
            }
            Node::Product(factors) if factors.iter().all(|&factor| of(factor).borrow().is_non_negative()) => {
                let high =
                    factors.iter().try_fold(Rational::ONE, |high, &f| Some(high * of(f).borrow().high.as_ref()?));
                Range { high, ..Range::NON_NEGATIVE }
            }
            Node::Product(factors) if factors.chunks(2).all(|pair| pair.first() == pair.get(1)) => Range::NON_NEGATIVE,
            Node::If(_, a, b) => {
                two(a, b, |a, b| Range { low: both(&a.low, &b.low, Ord::min), high: both(&a.high, &b.high, Ord::max) })
            }
            Node::Min(a, b) => two(a, b, |a, b| Range {
                low: both(&a.low, &b.low, Ord::min),
                high: either(&a.high, &b.high, Ord::min),
            }),
            Node::Max(a, b) => two(a, b, |a, b| Range {
                low: either(&a.low, &b.low, Ord::max),
                high: both(&a.high, &b.high, Ord::max),
            }),
            Node::Inverse(a) if of(*a).borrow().is_non_negative() => {
                let low = of(*a).borrow().low.clone().filter(|low| !low.is_zero());
                Range { high: low.map(|low| Rational::ONE / low), ..Range::NON_NEGATIVE }
            }
            Node::Floor(a) => {
                let floor = |end: &Option<Rational>| end.as_ref().map(|end| Rational::from(end.floor()));
                Range { low: floor(&of(*a).borrow().low), high: floor(&of(*a).borrow().high) }
            }
            Node::Mod(_, modulus) => {
                let high = of(*modulus).borrow().high.as_ref().map(|high| (high - Rational::ONE).max(Rational::ZERO));
                Range { high, ..Range::NON_NEGATIVE }
            }
            Node::Power(base, exponent) if of(*base).borrow().is_non_negative() => {
                let small = of(*base).borrow().is_at_most(&Range::point(&Rational::ONE));
                let shrinks = small && of(*exponent).borrow().is_non_negative();
                let range = Range { high: shrinks.then_some(Rational::ONE), ..Range::NON_NEGATIVE };
                self.enclosure(&Operation::Binary(BinaryOp::Pow), &[*base, *exponent]).unwrap_or(range)
            }
            Node::Opaque(operation, _, operands) => self.enclosure(operation, operands).unwrap_or(match operation {
                Operation::Unary(UnaryOp::Exp | UnaryOp::Sqrt | UnaryOp::Len) => Range::NON_NEGATIVE,
                _ => Range::default(),
            }),
            _ => Range::default(),
        }
    }

    /// Bounds on the irrational result of an operation on values.
    fn enclosure(&self, operation: &Operation, operands: &[Term]) -> Option<Range> {
        self.apply_to_values(operation, operands).map(|value| Range::of_value(&value))
    }
}
