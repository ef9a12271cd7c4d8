//! The outcomes of the discrete laws and their probabilities.
//!
//! A law with many or infinitely many outcomes is listed a block at a time, each conditioned on the blocks before it
//! not having been drawn. Irrational masses are enclosed from the ratios of neighbouring masses alone: the sum of a
//! tail is a series whose remainder is below a geometric one.

use std::ops::Range;

use surely_base::number::rational::{ratio, size_in_bits};
use surely_base::{Budget, Interval, Quantity, Rational, Stop, Wide};

use super::Law;
use super::law::total;
use crate::operator::items;
use crate::{BinaryOp, FaultKind, Value};

/// The outcomes of a uniform law in one block.
const UNIFORM_BLOCK: u64 = 1 << 16;
/// The outcomes in one block of a tail.
const TAIL_BLOCK: u64 = 16;
/// The most outcomes that have to be listed at once.
const MAX_LISTED: u64 = 1 << 24;
const TOO_MANY: FaultKind = FaultKind::TooLarge("a draw has at most 2^24 likely outcomes");
/// Masses that would take more bits than this each are enclosed instead.
const MAX_EXACT_BITS: u64 = 1 << 15;

/// Some outcomes of a law, given that none of the earlier ones was drawn.
#[derive(Clone, Debug, Default)]
pub struct Outcomes {
    /// Values and their probabilities, none of them 0. A value may appear more than once.
    pub masses: Vec<(Value, Quantity)>,
    /// If there are more outcomes, the position of the next and the probability of all that are left.
    pub rest: Option<(u64, Quantity)>,
    /// Whether the weights missed 1 by rounding, and were rescaled.
    pub rescaled: bool,
}

impl Law<Value> {
    /// The block of outcomes that starts at the position `from`, which is 0 or was named by an earlier block.
    pub fn outcomes(&self, from: u64, budget: &Budget) -> Result<Outcomes, FaultKind> {
        self.check()?;
        let coin = |no: Value, yes: Value, p: &Value| {
            let p = p.to_quantity();
            listed([(no, &Quantity::ONE - &p), (yes, p)])
        };
        Ok(match self {
            Self::Flip(p) => coin(false.into(), true.into(), p),
            Self::Bernoulli(p) => coin(0.into(), 1.into(), p),
            Self::Uniform(low, high) => uniform(low, high, from)?,
            Self::Pick(list) => {
                let each = Quantity::Exact(ratio(1, items(list)?.len() as u64));
                listed(items(list)?.iter().map(|item| (item.clone(), each.clone())))
            }
            Self::Categorical(list) => weighted((0..).map(Value::Int).zip(items(list)?).collect())?,
            Self::Weighted(terms) => weighted(terms.iter().map(|(value, p)| (value.clone(), p)).collect())?,
            Self::Binomial(trials, p) => binomial(trials, &p.to_quantity(), budget)?,
            Self::Geometric(p) => geometric(&p.to_quantity(), from),
            Self::Poisson(Value::Int(0)) => listed([(0.into(), Quantity::ONE)]),
            Self::Poisson(mean) => {
                let bulk = (mean.approximate() + 4.0 * mean.approximate().sqrt()) as u64;
                let (mean, end) = (enclosure(mean), bulk.max(from).saturating_add(TAIL_BLOCK));
                let step = |k: u64| mean / Interval::point(k as f64 + 1.0);
                by_ratios(from, end, step, |k| step(k).hi, budget)?
            }
            Self::Logarithmic(p) => {
                let (p, from) = (enclosure(p), from.max(1));
                let step = |k: u64| p * Interval::point(k as f64) / Interval::point(k as f64 + 1.0);
                by_ratios(from, from + TAIL_BLOCK, step, |_| p.hi, budget)?
            }
            _ => return Err(FaultKind::Undefined("the list of outcomes of a continuous law")),
        })
    }

    /// The probability that a discrete law yields `value`.
    pub fn mass(&self, value: &Value, budget: &Budget) -> Result<Quantity, FaultKind> {
        self.check()?;
        let holds = |op: BinaryOp, other: &Value| Ok::<_, FaultKind>(op.apply(value, other)? == Value::Bool(true));
        if let Self::Uniform(low, high) = self {
            let inside = value.is_integer() && holds(BinaryOp::Ge, low)? && holds(BinaryOp::Le, high)?;
            let count = &(&high.to_quantity() - &low.to_quantity()) + &Quantity::ONE;
            return Ok(if inside { &Quantity::ONE / &count } else { Quantity::ZERO });
        }
        if let (Self::Geometric(p), Some(failures @ 0..)) = (self, value.as_small()) {
            return Ok(&p.to_quantity() * &power(&Quantity::ONE - &p.to_quantity(), failures as u64));
        }
        if !self.is_finite() && holds(BinaryOp::Gt, &Value::Int(MAX_LISTED as i64))? {
            return Err(TOO_MANY);
        }
        let (mut from, mut reached, mut mass) = (0, Quantity::ONE, Quantity::ZERO);
        loop {
            budget.check()?;
            let block = self.outcomes(from, budget)?;
            for (outcome, p) in &block.masses {
                if holds(BinaryOp::Eq, outcome)? {
                    mass = &mass + &(&reached * p);
                }
            }
            match block.rest {
                Some((next, p)) if holds(BinaryOp::Ge, &Value::Int(next as i64))? => {
                    (from, reached) = (next, &reached * &p);
                }
                _ => return Ok(mass),
            }
        }
    }
}

fn listed(masses: impl IntoIterator<Item = (Value, Quantity)>) -> Outcomes {
    Outcomes { masses: masses.into_iter().filter(|(_, p)| *p != Quantity::ZERO).collect(), ..Outcomes::default() }
}

fn poll(k: u64, budget: &Budget) -> Result<(), Stop> {
    if k % 1024 == 1023 { budget.check() } else { Ok(()) }
}

/// Something for each of many outcomes.
fn polled<T>(outcomes: Range<u64>, budget: &Budget, mut each: impl FnMut(u64) -> T) -> Result<Vec<T>, Stop> {
    outcomes.map(|k| poll(k, budget).map(|()| each(k))).collect()
}

fn enclosure(number: &Value) -> Interval<Wide> {
    number.to_quantity().enclosure().unwrap_or_else(Interval::everything)
}

/// A power of a probability, or its enclosure if it is a very long fraction.
fn power(p: Quantity, n: u64) -> Quantity {
    match p.as_exact() {
        Some(exact) if n.saturating_mul(size_in_bits(exact) as u64) <= MAX_EXACT_BITS => exact.pow(n as isize).into(),
        Some(exact) if exact.is_zero() => Quantity::ZERO,
        _ => Quantity::Within(p.enclosure().unwrap_or(Interval::UNIT).powi(n)),
    }
}

fn uniform(low: &Value, high: &Value, from: u64) -> Result<Outcomes, FaultKind> {
    let first = BinaryOp::Add.apply(low, &Value::Int(from as i64))?;
    let left = BinaryOp::Add.apply(&BinaryOp::Sub.apply(high, &first)?, &Value::Int(1))?;
    let count = left.as_small().map_or(UNIFORM_BLOCK, |left| UNIFORM_BLOCK.min(left as u64));
    let each = &Quantity::ONE / &left.to_quantity();
    let rest = &Quantity::ONE - &(&each * &Rational::from(count).into());
    let outcome = |offset: u64| Ok((BinaryOp::Add.apply(&first, &Value::Int(offset as i64))?, each.clone()));
    let masses = (0..count).map(outcome).collect::<Result<_, FaultKind>>()?;
    Ok(Outcomes { masses, rest: (rest != Quantity::ZERO).then_some((from + count, rest)), rescaled: false })
}

fn weighted(terms: Vec<(Value, &Value)>) -> Result<Outcomes, FaultKind> {
    let sum = total(terms.iter().map(|&(_, p)| p))?;
    let outcomes = listed(terms.into_iter().map(|(value, p)| (value, &p.to_quantity() / &sum)));
    Ok(Outcomes { rescaled: !sum.admits(&Rational::ONE), ..outcomes })
}

fn binomial(trials: &Value, p: &Quantity, budget: &Budget) -> Result<Outcomes, FaultKind> {
    let q = &Quantity::ONE - p;
    if *p == Quantity::ZERO || q == Quantity::ZERO {
        return Ok(listed([(if q == Quantity::ZERO { trials.clone() } else { 0.into() }, Quantity::ONE)]));
    }
    let n = trials.as_small().map(|n| n as u64).filter(|&n| n < MAX_LISTED).ok_or(TOO_MANY)?;
    let (odds, mut mass) = (p / &q, power(q, n));
    let masses = polled(0..n + 1, budget, |k| {
        let next = &mass * &(&odds * &ratio((n - k) as i64, k + 1).into());
        (Value::Int(k as i64), std::mem::replace(&mut mass, next))
    })?;
    Ok(listed(masses))
}

fn geometric(p: &Quantity, from: u64) -> Outcomes {
    let (q, mut left) = (&Quantity::ONE - p, Quantity::ONE);
    let outcomes = listed((from..from + TAIL_BLOCK).map(|k| {
        let mass = &left * p;
        left = &left * &q;
        (Value::Int(k as i64), mass)
    }));
    Outcomes { rest: (left != Quantity::ZERO).then_some((from + TAIL_BLOCK, left)), ..outcomes }
}

/// The outcomes from `from` to just before `end` of a law in which k + 1 is `step(k)` times as likely as k. From `end`
/// on, `ceiling(k)` is below 1 and at least every step from k on.
fn by_ratios(
    from: u64,
    end: u64,
    step: impl Fn(u64) -> Interval<Wide>,
    ceiling: impl Fn(u64) -> Wide,
    budget: &Budget,
) -> Result<Outcomes, FaultKind> {
    if end - from > MAX_LISTED {
        return Err(TOO_MANY);
    }
    let mut weight = Interval::ONE;
    let mut advance = |k| {
        let next = weight * step(k);
        std::mem::replace(&mut weight, next)
    };
    let weights = polled(from..end, budget, &mut advance)?;
    let mut tail = Interval::ZERO;
    for k in end.. {
        poll(k, budget)?;
        let term = advance(k);
        let remainder = (term / (Interval::ONE - Interval::point(ceiling(k)))).hi;
        if remainder <= tail.lo * Wide::from(1e-17) || k - end == MAX_LISTED {
            tail = tail + Interval::new(term.lo, remainder);
            break;
        }
        tail = tail + term;
    }
    let sum = weights.iter().fold(tail, |sum, &weight| sum + weight);
    let share = |weight: Interval<Wide>| Quantity::Within((weight / sum).intersect(Interval::UNIT));
    let masses = polled(from..end, budget, |k| (Value::Int(k as i64), share(weights[(k - from) as usize])))?;
    Ok(Outcomes { masses, rest: Some((end, share(tail))), rescaled: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn near(law: Law<Value>, value: i64, expected: f64) {
        let bounds = law.mass(&value.into(), &Budget::unlimited()).unwrap().enclosure().unwrap();
        assert!(bounds.meets(1e-10) && (bounds.midpoint().to_f64() / expected - 1.0).abs() < 1e-9, "{bounds:?}");
    }

    #[test]
    fn masses_match_their_closed_forms_across_blocks() {
        near(Law::Poisson(3.into()), 2, 4.5 * (-3f64).exp());
        near(Law::Poisson(1.into()), 40, (1..=40).fold((-1f64).exp(), |mass, k| mass / f64::from(k)));
        near(Law::Geometric(ratio(1, 4).into()), 35, 0.25 * 0.75f64.powi(35));
        near(
            Law::Geometric(ratio(1, 1 << 30).into()),
            1 << 10,
            0.5f64.powi(30) * (1.0 - 0.5f64.powi(30)).powi(1 << 10),
        );
        near(Law::Logarithmic(ratio(1, 2).into()), 20, 0.5f64.powi(20) / (20.0 * 2f64.ln()));
        near(Law::Binomial(4.into(), ratio(1, 3).into()), 3, 8.0 / 81.0);
    }

    #[test]
    fn parameters_are_checked() {
        assert!(Law::Flip(ratio(3, 2).into()).check().is_err());
        assert!(Law::Uniform(Value::Int(2), Value::Int(1)).check().is_err());
        let weights = |last| Law::Categorical(Value::list([ratio(1, 2).into(), ratio(last, 1_000_000).into()]));
        assert!(weights(499_999).outcomes(0, &Budget::unlimited()).unwrap().rescaled);
        assert!(weights(499_000).outcomes(0, &Budget::unlimited()).is_err());
    }
}
