//! Markov models: loading one with its properties, and answering them.

mod exploration;
mod export;
mod jani;
mod legacy;
mod rival;
mod sampled;
mod symmetry;
mod values;

use std::sync::Arc;

use surely_base::{Diagnostic, Failure, Span, Stop};
use surely_machine::{Generator, Machine, Observed};
use surely_prism::{Constants, Properties, Query};
use surely_temporal::{Reach, Scheduler};

use self::exploration::Built;
pub(crate) use self::legacy::Legacy;
use self::rival::Finding;
pub use self::values::StateValues;
use crate::export::Exporter;
use crate::sampling::Study;
use crate::{Definition, Input, Job, Language, Phase, Sampling, Subject};

/// A checked model with its properties, in whichever language it was written.
pub(crate) struct Markov {
    pub(crate) machine: Arc<Machine>,
    pub(crate) properties: Properties,
    /// The states that were explored last.
    built: Option<Built>,
    /// States that serve no question as they are, but may save an exploration.
    spare: Option<Built>,
    /// The whole model is known to have more states than this.
    exceeds: usize,
    /// What the symbolic engine found last, until that has been reported.
    finding: Option<Finding>,
    /// During a call that may use a symmetry, what its properties look at.
    observed: Option<Observed>,
    /// Whether an exploration has used a symmetry. That serves one call, so later ones do without.
    has_reduced: bool,
}

impl Markov {
    pub(crate) fn load(input: &Input, job: &mut Job) -> Result<Markov, Failure> {
        let source = input.text.register(job.sources());
        let given = input.constants.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut constants = Constants::read(given, job.sources())?;
        let (model, mut properties) = if input.language == Language::Jani {
            jani::read(&source, &mut constants, job)?
        } else {
            let file = surely_prism::read_model(&source, &mut constants, &job.settings.budget)?;
            job.warn(file.warnings);
            (file.model, Properties::new(file.scope))
        };
        if let Some(text) = &input.properties {
            properties.read(&text.register(job.sources()), &mut constants, &job.settings.budget)?;
        }
        constants.all_taken()?;
        Ok(Markov {
            machine: Arc::new(Machine::new(Arc::new(model))?),
            properties,
            built: None,
            spare: None,
            exceeds: 0,
            finding: None,
            observed: None,
            has_reduced: false,
        })
    }

    /// The properties that `texts` name or spell out; with none, those of the files.
    pub(crate) fn queries(&mut self, texts: &[String], job: &Job) -> Result<Vec<Query>, Failure> {
        match texts {
            [] if self.properties.count() == 0 => Err(Diagnostic::error(Span::NONE, "there is no property to check")
                .with_help("name a file of properties after the model, or ask as in `-q 'P=? [ F \"done\" ]'`")
                .into()),
            [] => Ok(self.properties.all(&job.settings.budget)?),
            _ => Ok(texts.iter().map(|text| self.properties.query(&job.query_source(text))).collect()),
        }
    }
}

impl Subject for Markov {
    fn check(&mut self, queries: &[String], job: &mut Job) -> Result<(), Failure> {
        let (queries, kind) = (self.queries(queries, job)?, self.machine.kind());
        let reaches = queries.iter().flat_map(|query| &query.formula).map(|formula| Reach::of(formula, kind));
        let mut joint = Some(reaches.fold(Reach::INITIAL, |joint, reach| joint.union(&reach)));
        if !self.has_reduced && !job.settings.fair && job.settings.scheduler.is_none() {
            self.observed = symmetry::observed(queries.iter().flat_map(|query| &query.formula), self.machine.model());
        }
        // After a stop, the properties that are left share one moment, which is enough for easy ones.
        let mut grace = None;
        for Query { name, text, formula } in queries {
            let answers = formula.and_then(|formula| match job.settings.budget.check() {
                Err(stop @ (Stop::Time | Stop::Interrupted))
                    if grace.get_or_insert_with(|| job.settings.budget.grace()).check().is_err() =>
                {
                    Err(stop.into())
                }
                _ => self.answer(&formula, &text, &mut joint, job),
            });
            job.record(&text, name.as_deref(), answers);
        }
        self.report_size(job);
        if self.observed.take().is_some() && self.has_reduced {
            self.spare = self.built.take();
        }
        Ok(())
    }

    fn scheduler(&mut self, query: &str, job: &mut Job) -> Result<Scheduler, Failure> {
        let Query { name, text, formula } = self.properties.query(&job.query_source(query));
        let (formula, budget) = (formula?, &job.settings.budget);
        let built = self.built_for(&Reach::of(&formula, self.machine.kind()), job)?;
        let (answer, scheduler) = built.checking(budget, job, |_, mut checker| checker.scheduler(&formula, &text))?;
        job.record(&text, name.as_deref(), Ok(vec![answer]));
        self.report_size(job);
        Ok(scheduler)
    }

    fn studies(&mut self, queries: &[String], sampling: &Sampling, job: &mut Job) -> Result<Vec<Study<'_>>, Failure> {
        sampled::studies(self, queries, sampling, job)
    }

    fn definitions(&self) -> Vec<Definition> {
        self.properties.scope().definitions().to_vec()
    }

    fn export(&mut self, exporter: &mut Exporter<'_>, job: &mut Job) -> Result<(), Failure> {
        self.write(exporter, job)
    }

    fn info(&mut self, job: &mut Job) -> Result<(), Failure> {
        self.measure(job)?;
        job.enter(Phase::Solve);
        self.report_size(job);
        let model = self.machine.model();
        job.count("variables", model.variables.len());
        job.count("properties", self.properties.count());
        Ok(())
    }
}
