//! The meaning of each query, as arithmetic on the weights of a [`Measure`].
//!
//! Quotients and differences lose precision, so a query is computed again from better weights until its result is as
//! good as asked, or the engine says that it can do no better.

use surely_base::number::decimal;
use surely_base::{Accuracy, Answer, Failure, Float, Interval, Outcome, Quantity, Wide};

use super::joint::independence;
use super::{Measure, Named, Query, QueryKind, restricted};
use crate::{BinaryOp, Expr, UnaryOp, Value};

/// The results of a query: one, or for a distribution one for each value in ascending order.
pub fn answer(measure: &mut dyn Measure, query: &Query, accuracy: Accuracy) -> Result<Vec<Answer>, Failure> {
    if let QueryKind::Independent(left, right, rest) = &query.kind {
        return Ok(vec![Answer::new(&query.text, independence(measure, left, right, rest, accuracy)?)]);
    }
    let within = |precision: f64| Accuracy { precision, ..accuracy };
    let ladder = [within(accuracy.precision / 4.0), within(1e-11), Accuracy { exact: true, ..within(1e-11) }];
    let ladder = ladder.into_iter().enumerate().filter(|&(rung, asked)| {
        rung == 0 || (!accuracy.exact && (asked.exact || asked.precision < accuracy.precision / 4.0))
    });
    let mut best = None;
    for (_, asked) in ladder {
        let answers = match (Attempt { measure, query, asked, owed: accuracy, shortfall: None }).run() {
            Ok(answers) => answers,
            Err(failure @ Failure::Input(_)) => return Err(failure),
            Err(failure) => return best.ok_or(failure),
        };
        let (answers, improvable) = answers;
        if !improvable || answers.iter().all(|answer| answer.outcome.is_decided()) {
            return Ok(answers);
        }
        best = Some(answers);
    }
    Ok(best.unwrap_or_default())
}

/// One computation of a query, from weights of one accuracy.
struct Attempt<'a> {
    measure: &'a mut dyn Measure,
    query: &'a Query,
    asked: Accuracy,
    owed: Accuracy,
    shortfall: Option<String>,
}

impl Attempt<'_> {
    /// The results, and whether the engine might still do better.
    fn run(mut self) -> Result<(Vec<Answer>, bool), Failure> {
        let answers = match &self.query.kind {
            QueryKind::Distribution(of, given) => self.distribution(of, given.as_ref())?,
            QueryKind::MostProbable(of, given) => vec![self.most_probable(of, given.as_ref())?],
            kind => {
                let number = self.number(kind)?;
                vec![self.graded(number)]
            }
        };
        Ok((answers, self.shortfall.is_none()))
    }

    fn number(&mut self, kind: &QueryKind) -> Result<Quantity, Failure> {
        let (one, asked) = (Expr::literal(1), self.asked);
        Ok(match kind {
            QueryKind::Expectation(f, given) => self.mean(f, given.as_ref())?,
            QueryKind::Cwp(f) => self.mean(f, None)?,
            QueryKind::Nori(f) => self.mean(f, Some(&Expr::literal(true)))?,
            QueryKind::Probability(event, given) => {
                self.mean(&event.clone().under(UnaryOp::Indicator), given.as_ref())?.confined(Interval::UNIT)
            }
            QueryKind::Variance(f, given) => {
                let mean = self.mean(f, given.as_ref())?;
                let square = self.mean(&f.clone().with(BinaryOp::Mul, f.clone()), given.as_ref())?;
                (&square - &(&mean * &mean)).confined(Interval::NON_NEGATIVE)
            }
            QueryKind::Evidence => self.measure.evidence(asked)?.confined(Interval::UNIT),
            QueryKind::Terminates if self.measure.divergence(asked)? == Quantity::ZERO => {
                self.normalised(None, |_| Ok(None))?
            }
            QueryKind::Terminates => self.mean(&one, None)?.confined(Interval::UNIT),
            QueryKind::Runtime => self.normalised(None, |measure| measure.ticks(asked).map(Some))?,
            QueryKind::Wp(f) => self.measure.wp(f, asked)?,
            QueryKind::Wlp(g) => liberal(self.measure, g, asked)?,
            QueryKind::Cwlp(g) => self.normalised(None, |measure| liberal(measure, g, asked).map(Some))?,
            _ => return Err(Failure::Refused("temporal properties are asked of programs and Markov models".into())),
        })
    }

    fn mean(&mut self, f: &Expr, given: Option<&Expr>) -> Result<Quantity, Failure> {
        let asked = self.asked;
        self.normalised(given, |measure| measure.wp(&restricted(f, given), asked).map(Some))
    }

    /// A weight over that of the condition. A `weight` of none stands for the condition's own.
    fn normalised(
        &mut self,
        given: Option<&Expr>,
        weight: impl FnOnce(&mut dyn Measure) -> Result<Option<Quantity>, Failure>,
    ) -> Result<Quantity, Failure> {
        let Some(divisor) = self.divisor(given)? else { return Ok(Quantity::Undefined) };
        Ok(weight(self.measure)?.map_or(Quantity::ONE, |weight| &weight / &divisor))
    }

    /// The weight of the condition, or none if it is 0.
    fn divisor(&mut self, given: Option<&Expr>) -> Result<Option<Quantity>, Failure> {
        let weight = match given {
            Some(event) => self.measure.wp(&event.clone().under(UnaryOp::Indicator), self.asked)?,
            None => self.measure.evidence(self.asked)?,
        };
        if weight == Quantity::ZERO {
            return Ok(None);
        }
        if weight.enclosure().is_some_and(|bounds| bounds.lo > Wide::ZERO) {
            return Ok(Some(weight));
        }
        let why = self.measure.shortfall().map(|reason| format!(": {reason}")).unwrap_or_default();
        Err(Failure::Refused(format!("no run that meets the condition was found, so the value may be undefined{why}")))
    }

    fn graded(&mut self, number: Quantity) -> Answer {
        self.shortfall = self.shortfall.take().or_else(|| self.measure.shortfall());
        let undefined = number == Quantity::Undefined;
        let fallback = if self.owed.exact { "no fraction was found" } else { "rounding keeps the bounds apart" };
        let outcome = Outcome::graded(number, self.owed, || self.shortfall.as_deref().unwrap_or(fallback).to_owned());
        let mut answer = Answer::new(&self.query.text, outcome);
        answer.notes.extend(undefined.then(|| "the condition has probability 0, or the value does not exist".into()));
        answer
    }

    fn row(&mut self, of: &[Named], values: &[Value], probability: Quantity) -> Answer {
        let shown =
            of.iter().zip(values).map(|(part, value)| (part.name.clone(), self.measure.datum(&part.expr, value)));
        Answer { assignment: shown.collect(), ..self.graded(probability.confined(Interval::UNIT)) }
    }

    fn most_probable(&mut self, of: &[Named], given: Option<&Expr>) -> Result<Answer, Failure> {
        let Some(divisor) = self.divisor(given)? else { return Ok(self.graded(Quantity::Undefined)) };
        let (parts, event) = operands(of, given);
        let (values, weight) = self.measure.mode(&parts, &event, self.asked)?.unwrap_or((Vec::new(), Quantity::ZERO));
        Ok(self.row(of, &values, &weight / &divisor))
    }

    /// Of infinitely many values, those are listed whose probability is known well enough, provided that the others
    /// together are within the precision of nothing.
    fn distribution(&mut self, of: &[Named], given: Option<&Expr>) -> Result<Vec<Answer>, Failure> {
        let Some(divisor) = self.divisor(given)? else { return Ok(vec![self.graded(Quantity::Undefined)]) };
        let (parts, event) = operands(of, given);
        let mut joint = self.measure.joint(&parts, &event, self.asked)?.merged();
        joint.rows.sort_by(|a, b| a.0.cmp(&b.0));
        let mut rows: Vec<_> =
            joint.rows.iter().map(|(values, found)| (values, found, &joint.completed(found) / &divisor)).collect();
        let mut unlisted = joint.missing.clone();
        let rough = Accuracy { exact: false, ..self.owed };
        let tail = rows.iter().filter(|row| !row.2.meets(rough)).fold(unlisted.clone(), |sum, row| &sum + row.1);
        if joint.missing != Quantity::ZERO && upper(&(&tail / &divisor)) <= Wide::from(rough.precision) {
            rows.retain(|row| row.2.meets(rough));
            unlisted = tail;
        }
        let mut answers: Vec<_> = rows.into_iter().map(|(values, _, p)| self.row(of, values, p)).collect();
        if answers.is_empty() {
            answers.push(self.graded((&joint.completed(&Quantity::ZERO) / &divisor).confined(Interval::UNIT)));
        }
        let mut notes = Vec::new();
        if unlisted != Quantity::ZERO {
            let most = decimal::above(upper(&(&unlisted / &divisor)));
            notes.push(format!("the values that are not listed have probability at most {most} together"));
        }
        if given.is_none() {
            notes.extend(divergence_note(&(&self.measure.divergence(self.asked)? / &divisor)));
        }
        answers.last_mut().into_iter().for_each(|last| last.notes.append(&mut notes));
        Ok(answers)
    }
}

fn liberal(measure: &mut dyn Measure, g: &Expr, accuracy: Accuracy) -> Result<Quantity, Failure> {
    if g.as_constant() == Some(&Value::Int(1)) {
        return measure.evidence(accuracy);
    }
    Ok(&measure.wp(g, accuracy)? + &measure.divergence(accuracy)?)
}

fn operands(of: &[Named], given: Option<&Expr>) -> (Vec<Expr>, Expr) {
    (of.iter().map(|part| part.expr.clone()).collect(), given.cloned().unwrap_or_else(|| Expr::literal(true)))
}

fn upper(number: &Quantity) -> Wide {
    number.enclosure().unwrap_or(Interval::UNIT).hi
}

fn divergence_note(probability: &Quantity) -> Option<String> {
    let bounds = probability.enclosure().filter(|bounds| bounds.lo > Wide::ZERO)?;
    let range = || format!("between {} and {}", decimal::below(bounds.lo), decimal::above(bounds.hi));
    let text =
        probability.as_exact().map(ToString::to_string).or_else(|| decimal::certain(bounds, 7)).unwrap_or_else(range);
    Some(format!("diverges with probability {text}"))
}
