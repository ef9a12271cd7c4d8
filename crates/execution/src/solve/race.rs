//! Explores several plans in stages of growing effort, until one gives a result that is good enough.
//!
//! Effort is counted in transitions and not in seconds, so that a run repeats. A plan that is certainly finite is
//! explored alone, to its end.

use std::sync::Arc;

use surely_base::{Accuracy, Budget, Failure};
use surely_machine::Explorer;

use super::Inquiry;
use super::explored::Explored;
use super::routes::Route;
use crate::Standing;
use crate::step::{Stepper, locked};

/// The effort of the first stage, and the factor from each to the next.
const FIRST_STAGE: u64 = 1 << 14;
const GROWTH: u64 = 8;
/// Where the search ends if more of it is unlikely to help, and where it ends in any case. A time limit raises both.
const LAST_STAGES: [u64; 3] = [1 << 20, 1 << 26, u64::MAX];
/// How many spaces are remembered, and the states of one that is dropped before another is explored.
const REMEMBERED: usize = 4;
const LARGE: usize = 1 << 20;

/// What a space says about a query.
pub(super) enum Verdict<T> {
    /// This plan cannot answer it.
    Unfit,
    /// A larger part of the space might.
    Wait,
    Found(Finding<T>),
}

pub(super) struct Finding<T> {
    pub(super) value: T,
    /// How far it is from good enough; at most 1 if it is, and 0 if it is exact.
    pub(super) slack: f64,
    /// Whether exploring further is unlikely to help.
    pub(super) stuck: bool,
    /// What else than the unexplored states keeps it from being better.
    pub(super) shortfall: Option<String>,
}

impl<T> Finding<T> {
    fn is_enough(&self, accuracy: Accuracy) -> bool {
        self.slack <= if accuracy.exact { 0.0 } else { 1.0 }
    }
}

pub(super) type Judge<'j, T> = dyn FnMut(&Route, &Explored, &Budget) -> Result<Verdict<T>, Failure> + 'j;

struct Runner<'a> {
    route: &'a Route,
    stepper: &'a Arc<Stepper>,
    /// None once it has dropped out.
    explorer: Option<Explorer<'a>>,
    finite: bool,
    /// Whether the probable states matter more than the early ones.
    best_first: bool,
}

/// The order in which summaries are solved shows in their last digits, so it must not depend on threads.
fn on_one_thread<R: Send>(needed: bool, work: impl FnOnce() -> R + Send) -> R {
    let pool = (needed && rayon::current_num_threads() > 1)
        .then(|| rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(8 << 20).build());
    match pool {
        Some(Ok(pool)) => pool.install(work),
        _ => work(),
    }
}

impl Runner<'_> {
    /// Explores until the space is complete or the effort is spent.
    fn explore(&mut self, effort: u64, budget: &Budget) -> Result<(), Failure> {
        let (stepper, best_first) = (self.stepper, self.best_first);
        let Some(explorer) = &mut self.explorer else { return Ok(()) };
        locked(&stepper.summaries).allowance = effort;
        let result = on_one_thread(stepper.plan.has_summaries(), || {
            while !explorer.is_complete() && stepper.work() < effort {
                let done = explorer.expanded() as u64;
                let affordable = (effort - stepper.work()) / (stepper.work() / (done + 1) + 1);
                let target =
                    if effort == u64::MAX { usize::MAX } else { (done + affordable.min(done / 2) + 8) as usize };
                if best_first { explorer.best_first(target, budget) } else { explorer.breadth_first(target, budget) }?;
            }
            Ok(())
        });
        match result {
            Err(Failure::Stopped(_)) if budget.check().is_ok() && stepper.work() >= effort => Ok(()),
            other => other,
        }
    }
}

/// The best result so far.
struct Lead<T> {
    finding: Finding<T>,
    explored: Arc<Explored>,
}

impl Inquiry<'_> {
    pub(super) fn race<T>(&mut self, routes: &[Route], accuracy: Accuracy, judge: &mut Judge<T>) -> Result<T, Failure> {
        let budget = self.options.budget;
        if let Some(fixed) = &self.fixed
            && let Verdict::Found(finding) = judge(&routes[0], fixed, budget)?
        {
            self.shortfall = finding.shortfall;
            return Ok(finding.value);
        }
        for explored in
            self.memory.spaces.clone().into_iter().rev().filter(|explored| explored.serves(accuracy, self.options.fair))
        {
            let certain = routes.iter().any(|route| route.plan.is_finite());
            let Some(route) = routes.iter().find(|route| explored.plan().covers(&route.plan)) else { continue };
            if (explored.complete || !certain)
                && let Verdict::Found(finding) = judge(route, &explored, budget)?
                && (explored.complete || finding.is_enough(accuracy))
            {
                return Ok(self.conclude(Lead { finding, explored }, None));
            }
        }
        self.memory.spaces.retain(|explored| explored.space.states.len() < LARGE);
        let steppers: Vec<_> =
            routes.iter().map(|route| Arc::new(Stepper::new(route.plan.clone(), accuracy.exact))).collect();
        let mut runners = Vec::new();
        for (route, stepper) in routes.iter().zip(&steppers) {
            let (explorer, plan) = (Some(Explorer::new(&**stepper, budget)?), &route.plan);
            runners.push(Runner {
                route,
                stepper,
                explorer,
                finite: plan.is_finite(),
                best_first: plan.branches_without_end(),
            });
        }
        runners.sort_by_key(|runner| !runner.finite);
        self.stages(&mut runners, accuracy, judge)
    }

    fn stages<T>(&mut self, runners: &mut [Runner], accuracy: Accuracy, judge: &mut Judge<T>) -> Result<T, Failure> {
        let (options, exploring) = (self.options, self.options.budget.share(0.75));
        let (mut lead, mut failure, mut effort) = (None::<Lead<T>>, None, FIRST_STAGE);
        let mut stopped = None;
        while stopped.is_none() && runners.iter().any(|runner| runner.explorer.is_some()) {
            for position in 0..runners.len() {
                let certain = runners.iter().any(|runner| runner.finite && runner.explorer.is_some());
                let alone = runners[..position].iter().all(|runner| runner.explorer.is_none());
                let runner = &mut runners[position];
                let unlimited = runner.finite && alone && !runner.route.plan.has_summaries();
                let started = std::time::Instant::now();
                let at_once = unlimited && options.rival.is_none();
                let explored = runner.explore(if at_once { u64::MAX } else { effort }, &exploring);
                self.memory.findings.exploring += started.elapsed();
                match explored {
                    Ok(()) => {}
                    Err(Failure::Stopped(stop)) => stopped = Some(stop),
                    Err(Failure::Input(error)) => return Err(error.into()),
                    Err(refusal) => (failure, runner.explorer) = (Some(refusal), None),
                }
                let last = stopped.is_some() || runner.explorer.as_ref().is_some_and(Explorer::is_complete);
                let space = match runner.explorer.take_if(|_| last) {
                    Some(explorer) => explorer.finish(),
                    None if unlimited && runner.explorer.is_some() => break,
                    None if certain => continue,
                    None => match &runner.explorer {
                        Some(explorer) => explorer.snapshot(),
                        None => continue,
                    },
                };
                let budget =
                    if options.budget.check().is_ok() { options.budget.clone() } else { options.budget.grace() };
                let explored = Arc::new(Explored::new(runner.stepper, space, accuracy.exact, options.fair)?);
                match judge(runner.route, &explored, &budget) {
                    Ok(Verdict::Found(finding)) if explored.complete || finding.is_enough(accuracy) => {
                        return Ok(self.conclude(Lead { finding, explored }, None));
                    }
                    Ok(Verdict::Found(finding)) => {
                        runner.best_first |= finding.slack * accuracy.precision < 0.1;
                        let rank =
                            |finding: &Finding<T>, explored: &Explored| (-finding.slack, explored.space.states.len());
                        if lead
                            .as_ref()
                            .is_none_or(|lead| rank(&finding, &explored) >= rank(&lead.finding, &lead.explored))
                        {
                            lead = Some(Lead { finding, explored });
                        }
                    }
                    Ok(Verdict::Wait) => {}
                    Ok(Verdict::Unfit) => runner.explorer = None,
                    Err(Failure::Stopped(stop)) => (stopped, runner.explorer) = (Some(stop), None),
                    Err(error) => return Err(error),
                }
                if stopped.is_some() {
                    break;
                }
            }
            let standing = Standing { effort, repeats: runners[0].route.plan.repeats() };
            if stopped.is_none() && options.rival.is_some_and(|rival| rival(standing)) {
                return Err(Failure::Refused("another method was faster".into()));
            }
            let patience =
                usize::from(!lead.as_ref().is_some_and(|lead| lead.finding.stuck || lead.finding.slack <= 1.0))
                    + usize::from(options.budget.remaining().is_some());
            if effort >= LAST_STAGES[patience]
                && !runners.iter().any(|runner| runner.finite && runner.explorer.is_some())
            {
                break;
            }
            effort = effort.saturating_mul(GROWTH);
        }
        let why = stopped.map_or_else(|| "the state space may be infinite".to_owned(), |stop| stop.to_string());
        match (lead, stopped) {
            (Some(lead), _) => Ok(self.conclude(lead, Some(why))),
            // A plan that says nothing until it is complete has used up its share. The others may still give bounds.
            (None, Some(stop)) if options.budget.check().is_ok() && runners.iter().any(|it| it.explorer.is_some()) => {
                self.stages(runners, accuracy, judge).map_err(|failure| match failure {
                    Failure::Refused(_) => stop.into(),
                    other => other,
                })
            }
            (None, Some(stop)) => Err(stop.into()),
            (None, None) => {
                Err(failure.unwrap_or_else(|| Failure::Refused(format!("{why}, and the part explored bounds nothing"))))
            }
        }
    }

    fn conclude<T>(&mut self, Lead { finding, explored }: Lead<T>, unfinished: Option<String>) -> T {
        let (memory, states) =
            (&mut *self.memory, explored.space.states.len() + locked(&explored.stepper.summaries).len());
        let unfinished = unfinished.map(|why| {
            let missing =
                if finding.slack.is_finite() { "" } else { ", and no bound on what the others yield was found" };
            format!("{why}; {states} states were explored{missing}")
        });
        self.shortfall = unfinished.or(finding.shortfall).or(self.shortfall.take());
        memory.findings.states = memory.findings.states.max(Some(states));
        memory.findings.warnings.extend(explored.stepper.warnings());
        memory.spaces.retain(|known| !Arc::ptr_eq(known, &explored));
        memory.spaces.push(explored);
        memory.spaces.drain(..memory.spaces.len().saturating_sub(REMEMBERED));
        finding.value
    }
}
