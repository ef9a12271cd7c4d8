//! A loaded file, and the questions that every language answers.

use std::any::Any;

use surely_base::{Diagnostic, Failure, Sources, Span};

use crate::export::Exporter;
use crate::sampling::Study;
use crate::{Definition, Error, Input, Job, Language, Phase, Report, Sampling, Scheduler, Settings};

/// A loaded file of one language. It keeps what it has built, so that further queries are cheap.
pub(crate) trait Subject: Any + Send {
    /// Answers each query by [`Job::record`]; with none, those that the file itself asks.
    fn check(&mut self, queries: &[String], job: &mut Job) -> Result<(), Failure>;

    /// Reports the size of the whole thing.
    fn info(&mut self, job: &mut Job) -> Result<(), Failure>;

    /// The names that it declares.
    fn definitions(&self) -> Vec<Definition> {
        Vec::new()
    }

    /// The experiments that estimate the queries; with none, those that the file itself asks.
    fn studies(&mut self, _queries: &[String], _: &Sampling, _: &mut Job) -> Result<Vec<Study<'_>>, Failure> {
        Err(Diagnostic::error(Span::NONE, "this kind of file is answered exactly by `check`, not by sampling").into())
    }

    /// Writes itself in another format.
    fn export(&mut self, _exporter: &mut Exporter<'_>, _job: &mut Job) -> Result<(), Failure> {
        Err(Diagnostic::error(Span::NONE, "this kind of file has no state space to export").into())
    }

    /// Answers one minimum or maximum by [`Job::record`], and gives a scheduler that attains it.
    fn scheduler(&mut self, _query: &str, _job: &mut Job) -> Result<Scheduler, Failure> {
        Err(Diagnostic::error(Span::NONE, "only Markov models and imperative programs have schedulers").into())
    }
}

/// A program, model or network that has been read and checked, ready for questions.
pub struct Model {
    language: Language,
    subject: Box<dyn Subject>,
    /// What loading had to report, which the next call passes on.
    pending: Report,
}

impl Model {
    /// Parses and checks an input. The directives of a logic program run now, under `settings`.
    pub fn load(input: &Input, settings: &Settings) -> Result<Model, Error> {
        let mut job = Job::new(settings, Report::default(), Phase::Parse);
        let subject = settings
            .on_threads(|| load_subject(input, &mut job))
            .map_err(|failure| Error::new(failure, job.sources()))?;
        Ok(Model { language: input.language, subject, pending: job.finish() })
    }

    /// The language that it is written in.
    pub fn language(&self) -> Language {
        self.language
    }

    /// The names that it declares, with their places in [`Model::sources`].
    pub fn definitions(&self) -> Vec<Definition> {
        self.subject.definitions()
    }

    /// What loading found suspect, until the next report takes it over.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.pending.warnings
    }

    /// Every text that has been read for it.
    pub fn sources(&self) -> &Sources {
        &self.pending.sources
    }

    /// Answers queries with a guarantee; with none, those that the file itself asks.
    pub fn check(&mut self, queries: &[impl AsRef<str>], settings: &Settings) -> Result<Report, Error> {
        let queries: Vec<String> = queries.iter().map(|query| query.as_ref().to_owned()).collect();
        Ok(self.run(settings, |subject, job| subject.check(&queries, job))?.1)
    }

    /// Reports the size of the whole reachable state space, or of the program or network.
    pub fn info(&mut self, settings: &Settings) -> Result<Report, Error> {
        Ok(self.run(settings, |subject, job| subject.info(job))?.1)
    }

    /// Answers one minimum or maximum, and gives a scheduler that attains it. [`Settings::scheduler`] applies one.
    pub fn scheduler(&mut self, query: &str, settings: &Settings) -> Result<(Scheduler, Report), Error> {
        self.run(settings, |subject, job| subject.scheduler(query, job))
    }

    /// What loading had to report, which the next call would otherwise pass on.
    pub fn take_report(&mut self) -> Report {
        let fresh = Report { sources: self.pending.sources.clone(), ..Report::default() };
        std::mem::replace(&mut self.pending, fresh)
    }

    /// What was loaded, if it is of this kind.
    pub(crate) fn subject_mut<S: Subject>(&mut self) -> Option<&mut S> {
        (&mut *self.subject as &mut dyn Any).downcast_mut()
    }

    /// Does the work of one call, and gathers its report.
    pub(crate) fn run<R: Send>(
        &mut self,
        settings: &Settings,
        work: impl FnOnce(&mut dyn Subject, &mut Job) -> Result<R, Failure> + Send,
    ) -> Result<(R, Report), Error> {
        let mut job = Job::new(settings, self.take_report(), Phase::Solve);
        match settings.on_threads(|| work(&mut *self.subject, &mut job)) {
            Ok(result) => Ok((result, job.finish())),
            Err(failure) => Err(Error::new(failure, job.sources())),
        }
    }

    /// Does the work of a call that only one kind of subject takes, such as `verify` on "pGCL programs".
    pub(crate) fn run_on<S: Subject, R: Send>(
        &mut self,
        (verb, kinds): (&str, &str),
        settings: &Settings,
        work: impl FnOnce(&mut S, &mut Job) -> Result<R, Failure> + Send,
    ) -> Result<(R, Report), Error> {
        let language = self.language;
        self.run(settings, |subject, job| match (subject as &mut dyn Any).downcast_mut() {
            Some(subject) => work(subject, job),
            None => {
                Err(Diagnostic::error(Span::NONE, format!("`{verb}` is for {kinds}, and this is {language}")).into())
            }
        })
    }
}

fn load_subject(input: &Input, job: &mut Job) -> Result<Box<dyn Subject>, Failure> {
    match input.language {
        Language::Logic => Ok(Box::new(crate::logic::Logic::load(input, job)?)),
        Language::Pgcl => Ok(Box::new(crate::programs::Loaded::load(input, job)?)),
        Language::Prism | Language::Jani => Ok(Box::new(crate::markov::Markov::load(input, job)?)),
        Language::Bif | Language::Csv => Ok(Box::new(crate::networks::Loaded::load(input, job)?)),
    }
}
