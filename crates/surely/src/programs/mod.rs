//! Imperative programs: loading one, and reading the queries about it.

mod circuit;
mod route;
mod runs;
mod sampled;

use surely_base::Failure;
use surely_execution::Operational;
use surely_ir::program::{Program, walk};
use surely_ir::query::{Query, QueryKind};
use surely_pgcl::Unit;
use surely_temporal::Scheduler;

use crate::export::Exporter;
use crate::sampling::Study;
use crate::{Definition, Input, Job, Phase, Sampling, Settings, Subject};

/// One part in this many of a time limit is kept back for the later queries, in equal shares. The first may well need
/// the rest, for states that serve them all.
const RESERVES: u32 = 4;

/// A checked program.
pub(crate) struct Loaded {
    pub(crate) unit: Unit,
    /// What it was loaded from.
    pub(crate) input: Input,
    operational: Option<Operational>,
    circuit: circuit::Circuit,
}

impl Loaded {
    pub(crate) fn load(input: &Input, job: &mut Job) -> Result<Loaded, Failure> {
        let source = input.text.register(job.sources());
        let given = |(name, value): &(String, String)| (name.clone(), job.sources().add(format!("<{name}>"), value));
        let constants: Vec<_> = input.constants.iter().map(given).collect();
        let unit = surely_pgcl::load(&source, &constants, &job.settings.budget)?;
        Ok(Loaded { unit, input: input.clone(), operational: None, circuit: Default::default() })
    }

    /// The same file with another program, about which nothing has been worked out yet.
    pub(crate) fn with_program(&self, program: Program) -> Loaded {
        let mut unit = self.unit.clone();
        unit.program = program;
        Loaded { unit, input: self.input.clone(), operational: None, circuit: Default::default() }
    }

    /// Each query with its text: those given, else those of the file, else the distribution of what the program shows.
    pub(crate) fn queries(&mut self, texts: &[String], job: &Job) -> Vec<(String, Result<Query, Failure>)> {
        if !texts.is_empty() {
            let read = |text: &String| (text.clone(), self.unit.query(&job.query_source(text)).map_err(Failure::from));
            return texts.iter().map(read).collect();
        }
        let (shown, mut queries) = (&self.unit.program.shown, self.unit.program.queries.clone());
        if queries.is_empty() {
            let names: Vec<_> = shown.iter().map(|part| part.name.as_str()).collect();
            let (kind, text) = match names.len() {
                0 => (QueryKind::Terminates, "Terminates".to_owned()),
                _ => (QueryKind::Distribution(shown.clone(), None), format!("Dist[{}]", names.join(", "))),
            };
            queries.push(Query { kind, objective: None, text, span: surely_base::Span::NONE });
        }
        queries.into_iter().map(|query| (query.text.clone(), Ok(query))).collect()
    }
}

impl Subject for Loaded {
    fn check(&mut self, queries: &[String], job: &mut Job) -> Result<(), Failure> {
        let queries = self.queries(queries, job);
        let all: Vec<Query> = queries.iter().filter_map(|(_, query)| query.clone().ok()).collect();
        let (whole, count) = (job.settings, queries.len() as u32);
        let reserve = whole.budget.remaining().unwrap_or_default() / (RESERVES * count.max(1));
        job.enter(Phase::Solve);
        for ((text, query), later) in queries.into_iter().zip((0..count).rev()) {
            let time =
                whole.budget.remaining().map(|time| time.saturating_sub(reserve * later).max(time / (later + 1)));
            let budget = time.map_or_else(|| whole.budget.clone(), |time| whole.budget.within(time));
            let settings = Settings { budget, ..whole.clone() };
            let mut part = Job::new(&settings, std::mem::take(&mut job.report), Phase::Solve);
            let answers = query.and_then(|query| self.answer(&query, &all, &mut part));
            part.record(&text, None, answers);
            *job = Job::new(whole, part.finish(), Phase::Solve);
        }
        Ok(())
    }

    fn studies(&mut self, queries: &[String], sampling: &Sampling, job: &mut Job) -> Result<Vec<Study<'_>>, Failure> {
        Ok(vec![sampled::study(self, queries, sampling, job)?])
    }

    fn definitions(&self) -> Vec<Definition> {
        self.unit.definitions()
    }

    fn scheduler(&mut self, query: &str, job: &mut Job) -> Result<Scheduler, Failure> {
        let query = self.unit.query(&job.query_source(query))?;
        let (answer, scheduler) = self.optimal(&query, job)?;
        job.record(&query.text, None, Ok(vec![answer]));
        Ok(scheduler)
    }

    fn export(&mut self, exporter: &mut Exporter<'_>, job: &mut Job) -> Result<(), Failure> {
        self.write(exporter, job)
    }

    fn info(&mut self, job: &mut Job) -> Result<(), Failure> {
        job.count("variables", self.unit.program.globals().count());
        job.count("statements", walk(&self.unit.program.body).count());
        self.measure(job)
    }
}
