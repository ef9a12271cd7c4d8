//! How much of a model is explored, and when.
//!
//! The first call explores no further than its properties need. A later call that needs more explores everything, unless
//! that turns out to be far more, so a loaded model is mostly built at most twice. A model with a variable that has no
//! range may be infinite: there each property gets just what it needs, and a probability is bounded on ever larger parts
//! until the bounds meet.

use surely_base::{Answer, Budget, Datum, Failure, Outcome, Stop};
use surely_ir::model::{ModelKind, Range};
use surely_ir::property::Formula;
use surely_machine::{Explorer, Generator, Observed, Space};
use surely_temporal::{Cache, Checker, Explored, Options, Reach, Scheduled, System, named_objective};

use super::rival::{Finding, Rival};
use super::{Markov, symmetry};
use crate::logic::probabilistic::gpl;
use crate::{Job, Phase};

/// How many states of a model that may be infinite are explored at first, and by what factor that grows.
const FIRST_PART: usize = 1 << 14;
const GROWTH: usize = 8;

/// So many states are explored for the sake of later calls, even if the earlier ones needed far fewer.
const AFFORDABLE: usize = 1 << 22;

/// An explored state space, and what has been worked out about it.
pub(super) struct Built {
    explored: Explored,
    /// What it is good for; nothing if the exploration was cut short.
    reach: Option<Reach>,
    /// How it came about, if by one whole exploration.
    recipe: Option<Recipe>,
    cache: Cache,
}

/// All that decides the result of exploring a given model.
struct Recipe {
    reach: Reach,
    observed: Option<Observed>,
    is_reduced: bool,
}

impl Built {
    /// Whether exploring anew would give just these states. Only then is it left out, so that no answer depends on what
    /// was asked before.
    fn is_result_of(&self, reach: &Reach, observed: Option<&Observed>) -> bool {
        self.recipe.as_ref().is_some_and(|recipe| {
            let (mut as_deep, has_ended) = (reach.clone(), self.explored.space.frontier.is_clear());
            if has_ended && reach.depth >= recipe.reach.depth && recipe.reach.depth.is_some() {
                as_deep.depth = recipe.reach.depth;
            }
            as_deep == recipe.reach && observed == recipe.observed.as_ref()
        })
    }

    fn answers(
        &mut self,
        formula: &Formula,
        text: &str,
        cut: Option<String>,
        budget: &Budget,
        job: &mut Job,
    ) -> Result<Vec<Answer>, Failure> {
        self.checking(budget, job, |_, checker| checker.cut_short(cut).answers(formula, text))
    }

    /// Works with a checker of the model, under the scheduler of the settings if they have one.
    pub(super) fn checking<R>(
        &mut self,
        budget: &Budget,
        job: &mut Job,
        work: impl FnOnce(&dyn System, Checker) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        job.enter(Phase::Solve);
        let options = Options { accuracy: job.settings.accuracy, fair: job.settings.fair, budget };
        let scheduler = job.settings.scheduler.as_ref();
        let scheduled = scheduler.map(|scheduler| Scheduled::new(&self.explored, scheduler, budget)).transpose()?;
        let (system, cache): (&dyn System, _) = match &scheduled {
            Some(scheduled) => (scheduled, &mut Cache::default()),
            None => (&self.explored, &mut self.cache),
        };
        work(system, Checker::new(system, cache, options).with_gpl(gpl::solve))
    }
}

impl Markov {
    /// Answers one property of a call. `joint` is what all of them need, until that has been tried.
    pub(super) fn answer(
        &mut self,
        formula: &Formula,
        text: &str,
        joint: &mut Option<Reach>,
        job: &mut Job,
    ) -> Result<Vec<Answer>, Failure> {
        let (mut rival, untried) = (Rival::new(Some(formula), &self.machine, job.settings), joint.clone());
        let answers = self.answer_explicitly(formula, text, joint, &mut rival, job);
        let Some(finding) = rival.finding else { return answers };
        *joint = untried;
        let answers = match (finding.answer(text), &finding.formula) {
            (None, Some(narrowed)) => self.answer_explicitly(narrowed, text, &mut None, &mut Rival::none(), job)?,
            (answer, _) => {
                job.warn(finding.warnings.clone());
                Vec::from_iter(answer)
            }
        };
        self.finding = Some(finding);
        let named = named_objective(formula).filter(|_| self.machine.model().kind == ModelKind::Mdp);
        Ok(answers.into_iter().map(|answer| Answer { objective: answer.objective.or(named), ..answer }).collect())
    }

    /// The same on explored states. If `rival` wins the race there are no answers.
    fn answer_explicitly(
        &mut self,
        formula: &Formula,
        text: &str,
        joint: &mut Option<Reach>,
        rival: &mut Rival<'_>,
        job: &mut Job,
    ) -> Result<Vec<Answer>, Failure> {
        let (own, budget) = (Reach::of(formula, self.machine.kind()), &job.settings.budget);
        let allows_cutting = Reach::allows_cutting(formula, self.machine.kind());
        if !self.serves(&own)
            && self.may_be_infinite()
            && allows_cutting
            && own.depth.is_none()
            && !job.settings.accuracy.exact
        {
            return self.answer_on_growing_parts(formula, text, &own, job);
        }
        let mut result = Ok(());
        if joint.is_some() && !self.serves(&own) {
            self.try_whole(job);
        }
        if let Some(reach) = joint.take_if(|_| !self.serves(&own) && !self.may_be_infinite()) {
            result = self.explore(&reach, rival, job);
            // What the other properties need may be too much, or may hold an error that this one never meets.
            if reach != own
                && budget.remaining().is_none_or(|time| !time.is_zero())
                && result != Err(Stop::Interrupted.into())
            {
                result = Ok(());
            }
        }
        if result.is_ok() && !self.serves(&own) && rival.finding.is_none() {
            result = self.explore(&own, rival, job);
        }
        match (result, &mut self.built) {
            (Ok(()), Some(built)) => built.answers(formula, text, None, budget, job),
            (Err(Failure::Stopped(stop)), Some(built)) if allows_cutting => {
                built.answers(formula, text, Some(stop.to_string()), &budget.grace(), job).map_err(|_| stop.into())
            }
            (result, _) => result.map(|()| Vec::new()),
        }
    }

    /// The model, explored at least as far as `reach`.
    pub(crate) fn explored(&mut self, reach: &Reach, job: &mut Job) -> Result<&Explored, Failure> {
        Ok(&self.built_for(reach, job)?.explored)
    }

    pub(super) fn built_for(&mut self, reach: &Reach, job: &mut Job) -> Result<&mut Built, Failure> {
        if !self.serves(reach) {
            self.explore(reach, &mut Rival::none(), job)?;
        }
        Ok(self.built.as_mut().expect("an exploration that succeeds is kept"))
    }

    /// Finds the size of the whole model, by whichever engine is first.
    pub(super) fn measure(&mut self, job: &mut Job) -> Result<(), Failure> {
        let mut rival = Rival::new(None, &self.machine, job.settings);
        if !self.serves(&Reach::ALL) {
            self.explore(&Reach::ALL, &mut rival, job)?;
        }
        job.warn(rival.finding.iter().flat_map(|finding| finding.warnings.clone()));
        self.finding = rival.finding;
        Ok(())
    }

    fn serves(&self, reach: &Reach) -> bool {
        self.built.as_ref().and_then(|built| built.reach.as_ref()).is_some_and(|built| built.covers(reach))
    }

    fn may_be_infinite(&self) -> bool {
        self.machine.model().variables.iter().any(|variable| matches!(variable.range, Range::Integer | Range::Real))
    }

    /// Explores anew. What was found is kept even if the budget runs out, but not if `rival` wins.
    fn explore(&mut self, reach: &Reach, rival: &mut Rival<'_>, job: &mut Job) -> Result<(), Failure> {
        job.enter(Phase::Build);
        self.built = None;
        let (machine, budget) = (self.machine.clone(), &job.settings.budget);
        budget.check()?;
        let spare = self.spare.take().filter(|spare| spare.is_result_of(reach, self.observed.as_ref()));
        rival.start(&machine, job)?;
        if rival.finding.is_some() {
            return Ok(());
        }
        if let Some(Built { explored, recipe: Some(recipe), .. }) = spare {
            self.has_reduced |= recipe.is_reduced;
            self.keep(explored.space, Some(reach), job).recipe = Some(recipe);
            return Ok(());
        }
        let quotient = self.observed.as_ref().and_then(|observed| symmetry::quotient(&machine, observed, budget));
        self.has_reduced |= quotient.is_some();
        let mut explorer = Explorer::new(quotient.as_ref().map_or(&*machine as &dyn Generator, |it| it), budget)?;
        reach.stop().inspect(|stop| explorer.stop_at(stop));
        let result = match reach.depth {
            Some(steps) => explorer.to_depth(steps, budget),
            None => rival.race(&machine, &mut explorer, job),
        };
        if matches!(result, Ok(()) | Err(Failure::Stopped(_))) && rival.finding.is_none() {
            let recipe =
                Recipe { reach: reach.clone(), observed: self.observed.clone(), is_reduced: quotient.is_some() };
            self.keep(explorer.finish(), result.is_ok().then_some(reach), job).recipe =
                result.is_ok().then_some(recipe);
        }
        result
    }

    /// Explores everything, if a part has been explored before and the whole is not far larger.
    fn try_whole(&mut self, job: &mut Job) {
        let earlier = self.built.take().filter(|built| built.reach != Some(Reach::INITIAL));
        let most = earlier.map_or(0, |built| AFFORDABLE.max(4 * built.explored.space.states.len()));
        if most <= 2 * self.exceeds || self.may_be_infinite() {
            return;
        }
        job.enter(Phase::Build);
        let (machine, budget) = (self.machine.clone(), job.settings.budget.share(0.5));
        let Ok(mut explorer) = Explorer::new(&*machine, &budget) else { return };
        if explorer.breadth_first(most, &budget).is_ok() && explorer.is_complete() {
            self.keep(explorer.finish(), Some(&Reach::ALL), job);
        } else {
            self.exceeds = most;
        }
    }

    fn keep(&mut self, space: Space, reach: Option<&Reach>, job: &mut Job) -> &mut Built {
        if reach.is_some() {
            let is_reduced = self.observed.is_some() && self.has_reduced;
            let mut warnings = self.machine.warnings(&space);
            if let Some(deadlocks) = warnings.first_mut().filter(|_| is_reduced && !space.deadlocks.is_clear()) {
                deadlocks.notes.push("states that a symmetry relates count as one".to_owned());
            }
            job.warn(warnings);
        }
        let is_whole = space.stopped.is_clear() && space.frontier.is_clear();
        let reach = if is_whole { Some(Reach::ALL) } else { reach.cloned() };
        self.built.insert(Built {
            explored: Explored { machine: self.machine.clone(), space },
            reach,
            recipe: None,
            cache: Cache::default(),
        })
    }

    fn answer_on_growing_parts(
        &mut self,
        formula: &Formula,
        text: &str,
        reach: &Reach,
        job: &mut Job,
    ) -> Result<Vec<Answer>, Failure> {
        let (machine, budget) = (self.machine.clone(), &job.settings.budget);
        let mut explorer = Explorer::new(&*machine, budget)?;
        reach.stop().inspect(|stop| explorer.stop_at(stop));
        let (mut size, mut best) = (FIRST_PART, None);
        let stop = loop {
            job.enter(Phase::Build);
            self.built = None;
            match explorer.breadth_first(size, budget) {
                Err(Failure::Stopped(stop)) => break stop,
                result => result?,
            }
            if explorer.is_complete() {
                return self.keep(explorer.finish(), Some(reach), job).answers(formula, text, None, budget, job);
            }
            let cut = Some(format!("only {size} states were explored"));
            match self.keep(explorer.snapshot(), None, job).answers(formula, text, cut, budget, job) {
                Ok(answers) if answers.iter().all(|answer| answer.outcome.is_decided()) => return Ok(answers),
                Ok(answers) if best.is_none() || budget.check().is_ok() => best = Some(answers),
                Err(error @ Failure::Input(_)) => return Err(error),
                Ok(_) | Err(_) => {}
            }
            size = size.saturating_mul(GROWTH);
        };
        let mut answers = best.ok_or(stop)?;
        for answer in &mut answers {
            if let Outcome::Partial { reason, .. } | Outcome::Unknown { reason } = &mut answer.outcome {
                *reason = format!("{reason}, and then {stop}");
            }
        }
        Ok(answers)
    }

    pub(super) fn report_size(&mut self, job: &mut Job) {
        if let Some(Finding { states, initial_states, .. }) = self.finding.take() {
            job.report.states = u128::try_from(&states).ok();
            job.report.statistics.push(("kind".to_owned(), Datum::Text(self.machine.model().kind.to_string())));
            job.report.statistics.push(("engine".to_owned(), Datum::Text("symbolic".to_owned())));
            if job.report.states.is_none() {
                job.count("states", states);
            }
            return job.count("initial states", initial_states);
        }
        let Some(Built { explored: Explored { space, .. }, .. }) = &self.built else { return };
        job.report.states = Some(space.matrix.states() as u128);
        job.report.statistics.push(("kind".to_owned(), Datum::Text(self.machine.model().kind.to_string())));
        job.count("initial states", space.initial.len());
        job.count("choices", space.matrix.choices());
        job.count("transitions", if job.settings.statistics { space.transitions() } else { space.matrix.entries() });
        if self.observed.is_some() && self.has_reduced {
            job.report.statistics.push(("counted".to_owned(), Datum::Text("up to symmetry".to_owned())));
        }
    }
}
