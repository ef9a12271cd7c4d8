//! Bayesian networks and tables of worlds.

use std::collections::HashMap;

use surely_base::{Accuracy, Answer, Diagnostic, Failure, Interval, Outcome, Quantity, Span, Stop};
use surely_ir::query::{Measure, Named, Query, QueryKind, answer};
use surely_ir::{Expr, Value, VarId};
use surely_networks::{Asking, Bayesian, Column, Compiled, read_worlds};
use surely_pgcl::Symbol;

use crate::{Definition, Input, Job, Language, Phase, Subject};

/// A checked network or table.
pub(crate) struct Loaded {
    /// The tables as they were written, if it is a network.
    pub(crate) bayesian: Option<Bayesian>,
    compiled: Compiled,
    sizes: Vec<(&'static str, usize)>,
}

impl Loaded {
    pub(crate) fn load(input: &Input, job: &mut Job) -> Result<Loaded, Failure> {
        let (source, budget) = (input.text.register(job.sources()), &job.settings.budget);
        if let Some((name, _)) = input.constants.first() {
            return Err(Diagnostic::error(Span::NONE, format!("{} has no constant `{name}`", input.language)).into());
        }
        if input.language == Language::Csv {
            let (compiled, worlds, warnings) = read_worlds(&source, budget)?;
            job.warn(warnings);
            return Ok(Loaded { bayesian: None, compiled, sizes: vec![("worlds", worlds)] });
        }
        let (bayesian, warnings) = Bayesian::read(&source, budget)?;
        job.warn(warnings);
        let sizes = vec![("arcs", bayesian.arcs()), ("parameters", bayesian.parameters())];
        Ok(Loaded { compiled: bayesian.compile(), bayesian: Some(bayesian), sizes })
    }

    fn columns(&self) -> &[Column] {
        self.compiled.columns()
    }

    /// What is asked when nothing is: the distribution of each variable.
    fn marginals(&self) -> Vec<Query> {
        let marginal = |(at, column): (usize, &Column)| {
            let of =
                Named { name: column.name.clone(), expr: Expr::variable(VarId::new(at), column.ty(), column.span) };
            let text = format!("Dist[{}]", column.name);
            Query { kind: QueryKind::Distribution(vec![of], None), objective: None, text, span: column.span }
        };
        self.columns().iter().enumerate().map(marginal).collect()
    }
}

impl Subject for Loaded {
    fn check(&mut self, texts: &[String], job: &mut Job) -> Result<(), Failure> {
        job.enter(Phase::Solve);
        let symbol = |column: &Column| Symbol { name: column.name.clone(), ty: column.ty(), values: column.names() };
        let symbols: Vec<Symbol> = self.columns().iter().map(symbol).collect();
        let queries: Vec<(String, Result<Query, Diagnostic>)> = match texts {
            [] => self.marginals().into_iter().map(|query| (query.text.clone(), Ok(query))).collect(),
            _ => {
                texts.iter().map(|text| (text.clone(), surely_pgcl::query(&job.query_source(text), &symbols))).collect()
            }
        };
        let settings = job.settings;
        let mut sharing = HashMap::<Option<&Expr>, Vec<&Expr>>::new();
        for (of, given) in queries.iter().filter_map(|(_, query)| conditioned(query.as_ref().ok()?)) {
            sharing.entry(given).or_default().extend(of);
        }
        let mut grace = None;
        for (at, (text, query)) in queries.iter().enumerate() {
            // No query may use up the time of those after it.
            let share = if at + 1 == queries.len() { 1.0 } else { 0.75 };
            let of_the_time = |share: f64| {
                let whole = &settings.budget;
                whole.remaining().map_or_else(|| whole.clone(), |time| whole.within(time.mul_f64(share)))
            };
            let budget = of_the_time(share);
            let mut asking = self.compiled.asking(usize::MAX, &budget);
            if let Some((given, of)) =
                query.as_ref().ok().and_then(|query| sharing.remove_entry(&conditioned(query)?.1))
            {
                // Whatever goes wrong here will go wrong again for the query that it belongs to.
                _ = asking.expect(
                    &of,
                    given.unwrap_or(&Expr::literal(true)),
                    Accuracy { precision: settings.accuracy.precision / 4.0, ..settings.accuracy },
                );
            }
            let answers = query.clone().map_err(Failure::from).and_then(|query| {
                let mut answers = answer(&mut asking, &query, settings.accuracy)?;
                name_conflict(&mut asking, &query, &mut answers, job);
                Ok(answers)
            });
            let answers = answers.or_else(|failure| {
                let (Failure::Stopped(stop), Ok(query)) = (&failure, query) else { return Err(failure) };
                let rest = if at + 1 < queries.len() && settings.budget.check().is_ok() {
                    of_the_time(0.25)
                } else {
                    grace.get_or_insert_with(|| settings.budget.grace()).clone()
                };
                bounded(&mut self.compiled.asking(usize::MAX, &rest), query, *stop, settings.accuracy).ok_or(failure)
            });
            job.record(text, None, answers);
        }
        Ok(())
    }

    fn definitions(&self) -> Vec<Definition> {
        let detail = |column: &Column| format!("one of {}", column.labels.join(", "));
        self.columns()
            .iter()
            .map(|it| Definition { name: it.name.clone(), detail: detail(it), span: it.span })
            .collect()
    }

    fn info(&mut self, job: &mut Job) -> Result<(), Failure> {
        job.count("variables", self.columns().len());
        self.sizes.iter().for_each(|&(name, size)| job.count(name, size));
        Ok(())
    }
}

/// The one expression that a query asks about, if there is just one, and the event that it is conditioned on, if any.
fn conditioned(query: &Query) -> Option<(Option<&Expr>, Option<&Expr>)> {
    use QueryKind::{Distribution, Expectation, MostProbable, Probability, Variance};
    match &query.kind {
        Expectation(of, given) | Probability(of, given) | Variance(of, given) => Some((Some(of), given.as_ref())),
        Distribution(of, given) | MostProbable(of, given) => {
            Some(((of.len() == 1).then(|| &of[0].expr), given.as_ref()))
        }
        _ => None,
    }
}

/// True bounds for a probability, or for the distribution of one expression, whose computation ended with `stop`.
fn bounded(asking: &mut Asking, query: &Query, stop: Stop, accuracy: Accuracy) -> Option<Vec<Answer>> {
    let event = |given: &Option<Expr>| given.clone().unwrap_or_else(|| Expr::literal(true));
    let graded =
        |bounds| Answer::new(&query.text, Outcome::graded(Quantity::within(bounds), accuracy, || stop.to_string()));
    match &query.kind {
        QueryKind::Probability(of, given) => {
            let holds = asking.bounds(of, &event(given))?.into_iter().find(|row| row.0 == Value::Bool(true));
            Some(vec![graded(holds.map_or(Interval::ZERO, |row| row.1))])
        }
        QueryKind::Distribution(of, given) if of.len() == 1 => {
            let rows = asking.bounds(&of[0].expr, &event(given))?;
            let row = |(value, bounds)| Answer {
                assignment: [(of[0].name.clone(), asking.datum(&of[0].expr, &value))].into_iter().collect(),
                ..graded(bounds)
            };
            Some(rows.into_iter().map(row).collect())
        }
        _ => None,
    }
}

/// Says which observations contradict each other, where that is why an answer is undefined.
fn name_conflict(asking: &mut Asking, query: &Query, answers: &mut [Answer], job: &Job) {
    let Some((_, Some(given))) = conditioned(query) else { return };
    if let [Answer { outcome: Outcome::Number(Quantity::Undefined), notes, .. }] = answers {
        let texts: Option<Vec<_>> =
            asking.conflict(given).iter().map(|part| job.sources().excerpt(part.span())).collect();
        if let Some(texts) = texts.filter(|texts| !texts.is_empty()) {
            *notes = vec![format!("this evidence is impossible: {}", texts.join(", "))];
        }
    }
}
