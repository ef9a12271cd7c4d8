//! What is read off a joint distribution: its mode, and independence.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use surely_base::{Accuracy, Failure, Outcome, Quantity};

use super::{Joint, Measure};
use crate::{Expr, Value};

/// The heaviest joint value; of several, the least. A race that bounds leave open is run again in fractions.
pub fn heaviest<M: Measure + ?Sized>(
    measure: &mut M,
    of: &[Expr],
    given: &Expr,
    accuracy: Accuracy,
) -> Result<Option<(Vec<Value>, Quantity)>, Failure> {
    let joint = measure.joint(of, given, accuracy)?.merged();
    let key = |weight: &Quantity| weight.enclosure().map(|bounds| bounds.lo);
    let order = |a: &Quantity, b: &Quantity| a.compare(b).or(key(a).partial_cmp(&key(b))).unwrap_or(Ordering::Equal);
    let Some((values, weight)) = joint.rows.iter().max_by(|a, b| order(&a.1, &b.1).then_with(|| b.0.cmp(&a.0))) else {
        let nothing = Failure::Refused(measure.shortfall().unwrap_or_else(|| "no run that ends was found".into()));
        return if joint.missing == Quantity::ZERO { Ok(None) } else { Err(nothing) };
    };
    let open = joint.rows.iter().any(|(other, rival)| other != values && rival.compare(weight).is_none());
    if open && !accuracy.exact && joint.missing == Quantity::ZERO {
        return heaviest(measure, of, given, Accuracy { exact: true, ..accuracy });
    }
    let greatest = joint.rows.iter().fold(weight.clone(), |greatest, (_, rival)| greatest.max(rival));
    Ok(Some((values.clone(), joint.completed(&greatest))))
}

/// Whether `left` and `right` are independent given `rest`. Bounds can refute that; only fractions can confirm it.
pub(super) fn independence(
    measure: &mut dyn Measure,
    left: &Expr,
    right: &Expr,
    rest: &[Expr],
    accuracy: Accuracy,
) -> Result<Outcome, Failure> {
    let of: Vec<Expr> = [left, right].into_iter().chain(rest).cloned().collect();
    for exact in [false, true] {
        let joint = measure.joint(&of, &Expr::literal(true), Accuracy { exact, ..accuracy })?.merged();
        if joint.rows.is_empty() && joint.missing == Quantity::ZERO {
            return Ok(Outcome::Number(Quantity::Undefined));
        }
        if let Some(verdict) = factorises(&joint) {
            return Ok(Outcome::Truth(verdict));
        }
    }
    Ok(Outcome::unknown("no dependence was found, but only exact probabilities can prove independence"))
}

/// Whether P(x, y, z) P(z) = P(x, z) P(y, z) throughout, if that can be told.
fn factorises(joint: &Joint) -> Option<bool> {
    let marginal = |key: fn(&[Value]) -> Option<&Value>| {
        let mut sums = BTreeMap::new();
        for (values, weight) in &joint.rows {
            let sum = sums.entry((key(values), &values[2..])).or_insert(Quantity::ZERO);
            *sum = &*sum + weight;
        }
        sums
    };
    let (lefts, rights, contexts) = (marginal(|row| row.first()), marginal(|row| row.get(1)), marginal(|_| None));
    // Equality on the listed rows is enough: both sides have the same total, so nothing is left for the others.
    let mut certain = joint.missing == Quantity::ZERO;
    for (values, weight) in &joint.rows {
        let context = &values[2..];
        let together = &joint.completed(weight) * &joint.completed(&contexts[&(None, context)]);
        let apart =
            &joint.completed(&lefts[&(values.first(), context)]) * &joint.completed(&rights[&(values.get(1), context)]);
        match together.compare(&apart) {
            Some(Ordering::Equal) => {}
            Some(_) => return Some(false),
            None => certain = false,
        }
    }
    certain.then_some(true)
}
