//! The choice of the engine for a query about a program.

use surely_base::{Answer, Failure};
use surely_execution::{Findings, Operational, Options};
use surely_ir::query::{Query, QueryKind};

use super::Loaded;
use crate::{Job, Phase};

impl Loaded {
    /// Answers one query. `all` are those of this call, which may share the work.
    pub(super) fn answer(&mut self, query: &Query, all: &[Query], job: &mut Job) -> Result<Vec<Answer>, Failure> {
        job.enter(Phase::Solve);
        match (&query.kind, &job.settings.scheduler) {
            (QueryKind::Temporal, _) => self.temporal(query, job),
            (_, Some(scheduler)) => self.scheduled(query, scheduler, job),
            _ => self.on_final_states(query, all, job),
        }
    }

    /// Answers by exploring states, unless the circuit is faster.
    fn on_final_states(&mut self, query: &Query, all: &[Query], job: &mut Job) -> Result<Vec<Answer>, Failure> {
        let (settings, program) = (job.settings, &self.unit.program);
        let answers = self.circuit.answer_or((program, query), settings, |rival| {
            let operational = match &mut self.operational {
                Some(operational) => operational,
                empty => empty.insert(Operational::new(program.clone(), &settings.budget)?),
            };
            operational.expect(all);
            let invariants = |f: &_, ticks| crate::proofs::majorants(program, f, ticks, &settings.budget);
            let options = Options::new(settings.accuracy, &settings.budget);
            let answers = operational
                .answer(query, Options { fair: settings.fair, rival, invariants: Some(&invariants), ..options });
            let Findings { states, warnings, exploring } = operational.findings();
            job.enter(Phase::Solve);
            job.report.seconds.solve -= exploring.as_secs_f64();
            job.report.seconds.build += exploring.as_secs_f64();
            job.report.states = job.report.states.max(states.map(|states| states as u128));
            job.warn(warnings);
            answers
        });
        job.warn(self.circuit.warnings().iter().cloned());
        answers
    }
}
