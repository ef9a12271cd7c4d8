//! What an engine has to know about the final states, for every query to be answered.

use std::collections::BTreeMap;

use surely_base::{Accuracy, Datum, Failure, Quantity};

use super::joint::heaviest;
use crate::{Expr, Value};

/// The weights of the ways in which something without a scheduler can end. Nothing here is normalised.
///
/// Each result must be true, and should be as good as `accuracy` asks. An engine that cannot make it so gives the
/// bounds that it has, and says why in [`Measure::shortfall`].
pub trait Measure {
    /// wp(f): the number `f` summed over the runs that terminate and violate nothing.
    fn wp(&mut self, f: &Expr, accuracy: Accuracy) -> Result<Quantity, Failure>;

    /// wlp(1): the probability of violating nothing.
    fn evidence(&mut self, accuracy: Accuracy) -> Result<Quantity, Failure>;

    /// wp(\[given & of = v\]) for the joint values `v` of the expressions `of`.
    fn joint(&mut self, of: &[Expr], given: &Expr, accuracy: Accuracy) -> Result<Joint, Failure>;

    /// wlp(0): the probability of running for ever without a violation.
    fn divergence(&mut self, _accuracy: Accuracy) -> Result<Quantity, Failure> {
        Ok(Quantity::ZERO)
    }

    /// The total of `tick`, summed over the runs that violate nothing.
    fn ticks(&mut self, _accuracy: Accuracy) -> Result<Quantity, Failure> {
        Ok(Quantity::ZERO)
    }

    /// The heaviest row of [`Measure::joint`], if it has any.
    fn mode(
        &mut self,
        of: &[Expr],
        given: &Expr,
        accuracy: Accuracy,
    ) -> Result<Option<(Vec<Value>, Quantity)>, Failure> {
        heaviest(self, of, given, accuracy)
    }

    /// Why some result since the last call of this method was worse than asked, if one was.
    fn shortfall(&mut self) -> Option<String> {
        None
    }

    /// How answers show a value of the expression `of`.
    fn datum(&self, _of: &Expr, value: &Value) -> Datum {
        value.to_datum()
    }
}

/// The weights of the joint values of some expressions.
#[derive(Clone, Debug)]
pub struct Joint {
    /// Distinct values that have a positive weight, in any order, with the weight found for each.
    pub rows: Vec<(Vec<Value>, Quantity)>,
    /// At least the weight that was not found. It may belong to any value, listed or not.
    pub missing: Quantity,
}

impl Joint {
    /// A table from which nothing is missing.
    pub fn complete(rows: Vec<(Vec<Value>, Quantity)>) -> Joint {
        Joint { rows, missing: Quantity::ZERO }
    }

    /// Joins the numbers of each column whose bounds overlap, as those of `log(6)` and `log(2) + log(3)` do.
    pub(super) fn merged(mut self) -> Joint {
        let is_enclosed = |value: &Value| matches!(value, Value::Enclosed(_));
        if !self.rows.iter().any(|(values, _)| values.iter().any(is_enclosed)) {
            return self;
        }
        for column in 0..self.rows[0].0.len() {
            self.rows.sort_by(|a, b| a.0[column].cmp(&b.0[column]));
            let mut rest = &mut self.rows[..];
            while let Some((first, _)) = rest.first() {
                let (mut joined, mut count) = (first[column].clone(), 1);
                while let Some(wider) = rest.get(count).and_then(|(next, _)| overlap(&joined, &next[column])) {
                    (joined, count) = (wider, count + 1);
                }
                let alike = rest.split_off_mut(..count).into_iter().flatten();
                alike.for_each(|(values, _)| values[column] = joined.clone());
            }
        }
        let mut sums = BTreeMap::new();
        for (values, weight) in self.rows {
            let sum = sums.entry(values).or_insert(Quantity::ZERO);
            *sum = &*sum + &weight;
        }
        Joint { rows: sums.into_iter().collect(), missing: self.missing }
    }

    /// The true weight of some rows, given the weight found for them.
    pub(super) fn completed(&self, found: &Quantity) -> Quantity {
        match self.missing.enclosure() {
            Some(missing) if self.missing != Quantity::ZERO => {
                found + &Quantity::Within(missing.hull(surely_base::Interval::ZERO))
            }
            _ => found.clone(),
        }
    }
}

/// A value that covers two, unless they certainly differ.
fn overlap(a: &Value, b: &Value) -> Option<Value> {
    let (x, y) = (a.to_quantity(), b.to_quantity());
    match x.compare(&y) {
        _ if a == b => Some(a.clone()),
        Some(_) => None,
        None => Value::from_quantity(Quantity::Within(x.enclosure()?.hull(y.enclosure()?))),
    }
}
