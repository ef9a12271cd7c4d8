//! Queries about a program with a scheduler: the least and the greatest value over all schedulers.
//!
//! A conditional expectation is optimised as a whole, since the best choice for a quotient need not be the best for
//! either half. A scheduler under which no run counts makes it undefined, which ranks below every number.

use std::cell::Cell;

use surely_base::number::decimal;
use surely_base::{Accuracy, Answer, Diagnostic, Failure, Float, Interval, Objective, Outcome, Quantity, Span, Wide};
use surely_equations::{Condition, Request, StateSet, Vector, conditional};
use surely_ir::query::{Named, Query, QueryKind, restricted};
use surely_ir::{BinaryOp, Expr, UnaryOp, Value};

use super::Inquiry;
use super::chain::{classes, mean};
use super::explored::{Explored, START, Solved};
use super::frontier::{LoopBounds, Yield, between};
use super::race::{Finding, Verdict};
use super::routes::{Method, Reads, Route};

/// The most values of a distribution, each of which needs a scheduler of its own.
const MAX_ROWS: usize = 10_000;

fn refused<T>(reason: &str) -> Result<T, Failure> {
    Err(Failure::Refused(reason.into()))
}

impl Inquiry<'_> {
    /// The results of a query. `choice` is where the program first leaves something to the scheduler.
    pub(super) fn extremes(&mut self, query: &Query, choice: Span) -> Result<Vec<Answer>, Failure> {
        let objectives = query.objective.map_or(vec![Objective::Min, Objective::Max], |objective| vec![objective]);
        match &query.kind {
            QueryKind::Cwp(_) | QueryKind::Cwlp(_) => {
                let error = Diagnostic::error(
                    choice,
                    format!("`{}` has no meaning for a nondeterministic program", query.text),
                );
                let note = "the best choice here depends on its context, so no compositional rule exists";
                Err(error
                    .with_note(note)
                    .with_help("ask `Emin[..]` or `Emax[..]`, which optimise the quotient as a whole")
                    .into())
            }
            QueryKind::Distribution(of, given) => self.ranges_of_values(query, of, given.as_ref(), &objectives),
            kind => objectives.into_iter().map(|objective| self.extreme(&query.text, kind, objective)).collect(),
        }
    }

    /// Differences lose precision, so the value is computed again in fractions if it has to be.
    fn extreme(&mut self, text: &str, kind: &QueryKind, objective: Objective) -> Result<Answer, Failure> {
        let (owed, avoidable) = (self.options.accuracy, Cell::new(false));
        let mut value = self.optimum(kind, objective, owed, &avoidable)?;
        if !value.meets(owed) && self.shortfall.is_none() && !owed.exact {
            value =
                self.optimum(kind, objective, Accuracy { exact: true, precision: 1e-12 }, &avoidable).unwrap_or(value);
        }
        let shortfall = self.shortfall.take().unwrap_or_else(|| "rounding keeps the bounds apart".into());
        let mut notes = Vec::new();
        if value == Quantity::Undefined {
            notes.push("the condition has probability 0 under every scheduler, or the value does not exist".to_owned());
        } else if avoidable.get() && objective == Objective::Min {
            let bounds = |bounds: Interval<Wide>| {
                format!("between {} and {}", decimal::below(bounds.lo), decimal::above(bounds.hi))
            };
            let others =
                value.as_exact().map(ToString::to_string).or(value.enclosure().map(bounds)).unwrap_or_default();
            notes.push(format!(
                "under some scheduler the condition has probability 0; over the others, the minimum is {others}"
            ));
            value = Quantity::Undefined;
        }
        Ok(Answer {
            objective: Some(objective),
            notes,
            ..Answer::new(text, Outcome::graded(value, owed, || shortfall))
        })
    }

    /// The optimum over the schedulers that give it a value. `avoidable` is set if some scheduler gives it none.
    fn optimum(
        &mut self,
        kind: &QueryKind,
        objective: Objective,
        accuracy: Accuracy,
        avoidable: &Cell<bool>,
    ) -> Result<Quantity, Failure> {
        let (goal, one) = ((objective, accuracy), Expr::literal(1));
        let mut quotient = |f: &Expr, given: Option<&Expr>| {
            let observed: Vec<_> = [restricted(f, given)].into_iter().chain(given.cloned()).collect();
            let reads = if given.is_none() { Reads::Mean } else { Reads::Values };
            self.number(&observed, reads, goal, 0.0, &|route, explored, loops, request| {
                quotient(route, explored, loops, request, avoidable)
            })
        };
        Ok(match kind {
            QueryKind::Expectation(f, given) => quotient(f, given.as_ref())?,
            QueryKind::Probability(event, given) => {
                quotient(&event.clone().under(UnaryOp::Indicator), given.as_ref())?.confined(Interval::UNIT)
            }
            QueryKind::Terminates => quotient(&one, None)?.confined(Interval::UNIT),
            QueryKind::Nori(f) => quotient(f, Some(&Expr::literal(true)))?,
            QueryKind::Wp(f) => self.number(std::slice::from_ref(f), Reads::Mean, goal, 0.0, &mean)?,
            QueryKind::Evidence => self.survival(objective, accuracy)?,
            QueryKind::Wlp(g) => self.number(std::slice::from_ref(g), Reads::Values, goal, 0.0, &liberal)?,
            QueryKind::Runtime => self.number(&[], Reads::Ticks, goal, 0.0, &|_, explored, loops, request| {
                if !explored.violated.is_clear() {
                    return refused(
                        "the optimal runtime given observations is a PSPACE-hard problem, and no method here solves it",
                    );
                }
                (explored.complete || !explored.plan().analysis.observes())
                    .then(|| explored.costs(loops, request))
                    .transpose()
            })?,
            _ => {
                return refused(
                    "this query is not linear in the distribution, so no scheduler is best for it; ask `Emin`, `Emax`, `Prmin` or `Prmax`",
                );
            }
        })
    }

    /// The least and the greatest probability of each value. Different values may need different schedulers.
    fn ranges_of_values(
        &mut self,
        query: &Query,
        of: &[Named],
        given: Option<&Expr>,
        objectives: &[Objective],
    ) -> Result<Vec<Answer>, Failure> {
        let event = given.cloned().unwrap_or_else(|| Expr::literal(true));
        let routes = self.routes_to_values(of.iter().map(|part| &part.expr), &event)?;
        let rows = self.race(&routes, self.options.accuracy, &mut |route, explored, _| {
            let value = classes(&route.observed, explored)?.0;
            let done = explored.complete || value.len() > MAX_ROWS;
            Ok(if done {
                Verdict::Found(Finding { value, slack: 0.0, stuck: false, shortfall: None })
            } else {
                Verdict::Wait
            })
        })?;
        if rows.len() > MAX_ROWS {
            return refused(
                "with a scheduler, each value has a range of probabilities, and these are too many to list",
            );
        }
        let (mut rows, mut answers): (Vec<_>, _) = (rows.into_iter().collect(), Vec::new());
        rows.sort();
        for row in &rows {
            let equal =
                |(part, value): (&Named, &Value)| part.expr.clone().with(BinaryOp::Eq, Expr::literal(value.clone()));
            let kind = QueryKind::Probability(Expr::all(of.iter().zip(row).map(equal)), given.cloned());
            for &objective in objectives {
                let assignment =
                    of.iter().zip(row).map(|(part, value)| (part.name.clone(), value.to_datum())).collect();
                answers.push(Answer { assignment, ..self.extreme(&query.text, &kind, objective)? });
            }
        }
        let never = QueryKind::Probability(Expr::literal(false), given.cloned());
        for &objective in objectives.iter().filter(|_| rows.is_empty()) {
            answers.push(self.extreme(&query.text, &never, objective)?);
        }
        Ok(answers)
    }
}

/// wlp(g) is 1 less the mean of what a run misses of 1, and a diverging run misses nothing.
fn liberal(
    route: &Route,
    explored: &Explored,
    _: Option<&LoopBounds>,
    request: &Request,
) -> Result<Option<Solved>, Failure> {
    let (g, opposite) = (&route.observed[0], Request { objective: request.objective.opposite(), ..*request });
    let (missed, range) = (
        explored.final_values(g)?.map(|g| &Quantity::ONE - g),
        explored.plan().analysis.ranges.at_end(g).hull(Interval::UNIT),
    );
    if !explored.open.is_clear() && !range.width().is_finite() {
        return Ok(None);
    }
    let solve = |open: f64| {
        let solved = explored.paid(
            &explored.with_open(&missed, |_| &Quantity::ONE - &Quantity::within(Interval::<f64>::point(open))),
            &opposite,
        )?;
        Ok::<_, Failure>(Solved { value: &Quantity::ONE - &solved.value, ..solved })
    };
    Ok(Some(if explored.open.is_clear() { solve(0.0)? } else { between(solve(range.lo)?, solve(range.hi)?) }))
}

/// The optimum of the mean of the first expression, given the second if there is one, and else given no violation.
fn quotient(
    route: &Route,
    explored: &Explored,
    loops: Option<&LoopBounds>,
    request: &Request,
    avoidable: &Cell<bool>,
) -> Result<Option<Solved>, Failure> {
    let (f, given, analysis) = (&route.observed[0], route.observed.get(1), &explored.plan().analysis);
    let certain = explored.violated.is_clear() && (explored.open.is_clear() || !analysis.observes());
    if given.is_none() && certain {
        return mean(route, explored, loops, request);
    }
    if route.method != Method::Direct {
        return Ok(explored.complete.then(|| Quantity::Undefined.into()));
    }
    let mut accepted = explored.halted.clone();
    if let Some(given) = given {
        explored.each_final(std::slice::from_ref(given), |state, value| {
            value(0).map(|holds| accepted.set(state, holds == Value::Bool(true)))
        })?;
    }
    let (rejected, values) = (&(&explored.halted ^ &accepted) | &explored.violated, explored.final_values(f)?);
    let solve = |accepted: &StateSet, values: &Vector, rejected: &StateSet| {
        let condition = Condition { accepted, values, rejected, divergence_counts: given.is_none() };
        let found = conditional(&explored.space.matrix, condition, 0, &request.at(START))?;
        Ok::<_, Failure>((
            Solved { value: found.value, shortfall: found.shortfall, scheduler: found.scheduler },
            found.may_be_undefined,
        ))
    };
    let (known, at_risk) = solve(&accepted, &values, &(&rejected | &explored.open))?;
    if explored.open.is_clear() {
        avoidable.set(at_risk);
        return Ok(Some(known));
    }
    if !at_risk {
        // The open states add at most `stake` to the dividend and `mass` to a divisor that is at least `least`.
        let worst = Request { objective: Objective::Min, ..*request };
        let least = if given.is_some() {
            explored.reach(&accepted, &worst)
        } else {
            explored.avoid(&(&rejected | &explored.open), &worst)
        }?;
        let stake = explored.at_stake(Yield { f, ticks: false, loops }, request)?;
        let (Some(value), Some(least), Some(stake)) =
            (known.value.enclosure(), least.value.enclosure(), stake.enclosure())
        else {
            return Ok(None);
        };
        let least = Interval::<Wide>::point(least.lo);
        let diluted = (least / (least + Interval::point(explored.unexplored(request)?))).hull(Interval::ONE);
        let bounds = value * diluted + Interval { lo: -stake.hi, hi: stake.hi } / least;
        let bounds = bounds.intersect(analysis.ranges.at_end(f).hull(Interval::ZERO).widened());
        return Ok((least.lo > Wide::ZERO).then(|| Solved { value: Quantity::within(bounds), ..known }));
    }
    // A run that counts with an extreme value moves the quotient further than anything else that an open state can do.
    let range = analysis.ranges.at_end(f).hull(Interval::ZERO);
    if !range.width().is_finite() || known.value == Quantity::Undefined {
        return Ok(None);
    }
    let extreme = |end: f64| {
        solve(
            &(&accepted | &explored.open),
            &explored.with_open(&values, |_| Quantity::within(Interval::<f64>::point(end))),
            &rejected,
        )
    };
    let ((low, surely_at_risk), (high, _)) = (extreme(range.lo)?, extreme(range.hi)?);
    if request.objective == Objective::Min {
        avoidable.set(surely_at_risk);
        return Ok(surely_at_risk.then(|| Quantity::within(range).into()));
    }
    Ok(Some(between(low, high)))
}
