//! Logic programs: a Prolog engine with a file consulted, and the host that it reaches the outside through.

mod examples;
mod explaining;
mod goals;
mod host;
mod learning;
pub(crate) mod probabilistic;
mod sampled;

use std::sync::Arc;

use surely_base::{Failure, Source, Span};
use surely_explanations::Explainer;
use surely_prolog::{Engine, Indicator, is_problog};

pub use goals::Bindings;
use host::Files;

use crate::export::Exporter;
use crate::sampling::Study;
use crate::{Definition, Input, Job, Sampling, Subject};

/// A consulted logic program. Its tables and its dynamic clauses last from one query to the next.
pub(crate) struct Logic {
    pub(crate) engine: Engine,
    pub(crate) explainer: Explainer,
    source: Arc<Source>,
}

impl Logic {
    pub(crate) fn load(input: &Input, job: &mut Job) -> Result<Logic, Failure> {
        let source = input.text.register(job.sources());
        let mut logic = Logic::new(Engine::new(Box::new(Files::new(job)), job.sources().clone()), &source);
        logic.during(job, |logic, _| logic.consult())?;
        Ok(logic)
    }

    /// Sets an engine up for the dialect of a text.
    fn new(mut engine: Engine, source: &Arc<Source>) -> Logic {
        if is_problog(&source.text) {
            engine.follow_problog();
        } else if source.name.ends_with(".P") {
            engine.follow_xsb();
        } else if source.name.ends_with(".psm") {
            Explainer::follow_prism(&mut engine);
        }
        Logic { explainer: probabilistic::install(&mut engine), engine, source: Arc::clone(source) }
    }

    fn consult(&mut self) -> Result<(), Failure> {
        match self.engine.consult(&self.source) {
            Err(error) if !error.is_halt() => Err(self.engine.failure(error)),
            _ => Ok(()),
        }
    }

    /// Does some work under the limits of a job, and passes on what the program wrote and what the engine warned of.
    pub(crate) fn during<R>(&mut self, job: &mut Job, work: impl FnOnce(&mut Logic, &mut Job) -> R) -> R {
        self.engine.set_host(Box::new(Files::new(job)));
        self.engine.set_budget(job.settings.budget.clone());
        self.explainer.set_accuracy(job.settings.accuracy);
        let result = work(self, job);
        self.engine.finish_output();
        job.warn(self.engine.take_warnings());
        job.warn(self.explainer.take_warnings());
        result
    }
}

impl Subject for Logic {
    fn check(&mut self, queries: &[String], job: &mut Job) -> Result<(), Failure> {
        self.during(job, |logic, job| {
            if logic.is_probabilistic(queries)? {
                logic.check_probabilities(queries, job)?;
            } else {
                queries.iter().for_each(|query| goals::answer(&mut logic.engine, query, job));
            }
            let statistics = logic.engine.statistics();
            job.count("tables", statistics.tables);
            job.count("answers in tables", statistics.answers);
            if logic.explainer.compilations() > 0 {
                job.count("circuits compiled", logic.explainer.compilations());
            }
            if statistics.removed > 0 {
                job.count("answers removed by updates", statistics.removed);
            }
            Ok(())
        })
    }

    fn studies(&mut self, queries: &[String], sampling: &Sampling, job: &mut Job) -> Result<Vec<Study<'_>>, Failure> {
        self.during(job, |logic, job| Ok(vec![logic.study(queries, sampling, job)?]))
    }

    fn definitions(&self) -> Vec<Definition> {
        let (engine, source) = (&self.engine, &self.source);
        let definition = |(predicate, span): (Indicator, Span)| {
            let kinds = [("tabled ", engine.is_tabled(predicate)), ("dynamic ", engine.is_dynamic(predicate))];
            let kind: String = kinds.into_iter().filter_map(|(kind, applies)| applies.then_some(kind)).collect();
            let (name, detail) = (engine.terms.name(predicate.name).to_owned(), engine.indicator_text(predicate));
            let is_named_first = source.text[span.range()].starts_with(&name);
            let span = if is_named_first { Span { end: span.start + name.len() as u32, ..span } } else { span };
            Definition { name, detail: format!("{kind}predicate {detail}"), span }
        };
        let is_own = |(predicate, span): &(Indicator, Span)| {
            span.source == source.id && !engine.terms.name(predicate.name).starts_with('$')
        };
        engine.first_clauses().into_iter().filter(is_own).map(definition).collect()
    }

    fn export(&mut self, exporter: &mut Exporter<'_>, job: &mut Job) -> Result<(), Failure> {
        self.during(job, |logic, job| logic.draw(exporter, job))
    }

    fn info(&mut self, job: &mut Job) -> Result<(), Failure> {
        let engine = &mut self.engine;
        let predicates = engine.predicates();
        job.count("predicates", predicates.len());
        job.count("tabled predicates", predicates.iter().filter(|&&predicate| engine.is_tabled(predicate)).count());
        job.count("clauses", predicates.iter().map(|&predicate| engine.clauses(predicate).len()).sum::<usize>());
        Ok(())
    }
}
