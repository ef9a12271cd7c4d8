//! Goals of programs without probabilities. An answer is true, false or, in the well-founded model, undefined.

use indexmap::IndexMap;
use surely_base::{Answer, Failure, Outcome, Quantity};
use surely_prolog::{Engine, Sentence, Solution, Style, Term};

use super::Logic;
use crate::{Error, Job, Model, Report, Settings};

/// One solution of a goal, as a Prolog top level shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bindings {
    /// The goal's variables that have a value, each with its text. Those that start with `_` are left out.
    pub values: Vec<(String, String)>,
    /// Whether the solution is undefined in the well-founded model.
    pub undefined: bool,
    /// Whether no other solution can follow.
    pub last: bool,
}

/// Records one answer for each distinct instance of a goal that holds, or one of value 0 if there is none.
pub(super) fn answer(engine: &mut Engine, query: &str, job: &mut Job) {
    let goal = match engine.parse(&job.query_source(query)) {
        Ok(goal) => goal,
        Err(error) => return job.record(query, None, Err(error.into())),
    };
    let mut instances: IndexMap<Term, bool> = IndexMap::new();
    let result = engine.solve_each(goal.term, &mut |_, solution| {
        let is_true = solution.literals.is_empty();
        *instances.entry(solution.term).or_default() |= is_true;
        !(is_true && goal.term.is_ground())
    });
    // Only a search that has ended shows that an instance is no more than undefined.
    instances.retain(|_, is_true| *is_true || result.is_ok());
    let none = (instances.is_empty() && result.is_ok()).then_some((goal.term, Quantity::ZERO));
    let value = |(term, is_true)| (term, if is_true { Quantity::ONE } else { Quantity::Undefined });
    let mut answers = Vec::new();
    let written = instances.into_iter().map(value).chain(none).try_for_each(|(term, value)| {
        let text =
            engine.styled(term, Style { names: if term == goal.term { &goal.names } else { &[] }, ..Style::quoted() });
        engine.check_fault().map(|()| answers.push(Answer::new(text, Outcome::Number(value))))
    });
    job.record(query, None, Ok(answers));
    if let Err(error) = result.and(written) {
        job.record(query, None, Err(failure(engine, error, &goal)));
    }
}

fn failure(engine: &mut Engine, error: surely_prolog::Error, goal: &Sentence) -> Failure {
    engine.failure(error.at(goal.span))
}

fn bindings(engine: &mut Engine, goal: &Sentence, solution: &Solution) -> Bindings {
    let mut values = vec![Term::NIL; goal.names.len()];
    let mut pending = vec![(goal.term, solution.term)];
    while let Some((general, instance)) = pending.pop() {
        match (general.as_var(), engine.terms.callable(general), engine.terms.callable(instance)) {
            (Some(number), ..) => values[number as usize] = instance,
            (_, Some((_, left)), Some((_, right))) if !general.is_ground() => {
                pending.extend(left.iter().copied().zip(right.iter().copied()));
            }
            _ => {}
        }
    }
    // A variable that stays unbound goes by the first name that the goal has for it.
    let mut names: Vec<String> =
        (0..engine.terms.variables(solution.term).len()).map(|number| format!("_{number}")).collect();
    for (name, value) in goal.names.iter().zip(&values).rev().filter(|(name, _)| *name != "_") {
        value.as_var().into_iter().for_each(|number| names[number as usize].clone_from(name));
    }
    let style = Style { names: &names, spaced: true, priority: Some(699), ..Style::quoted() };
    let shown = goal.names.iter().zip(values).map(|(name, value)| (name.clone(), engine.styled(value, style)));
    Bindings {
        values: shown.filter(|(name, value)| !name.starts_with('_') && name != value).collect(),
        undefined: !solution.literals.is_empty(),
        last: !engine.may_have_more_solutions(),
    }
}

impl Model {
    /// Solves a goal of a logic program, and shows each solution to `visit` as it is found, until that returns false.
    /// The result tells whether the goal was solved so; if not, it is one for [`Model::check`].
    pub fn solve(
        &mut self,
        query: &str,
        settings: &Settings,
        visit: &mut (dyn FnMut(&Bindings) -> bool + Send),
    ) -> Result<(bool, Report), Error> {
        self.run(settings, |subject, job| {
            let Some(logic) = (subject as &mut dyn std::any::Any).downcast_mut::<Logic>() else { return Ok(false) };
            logic.during(job, |logic, job| {
                if logic.asks_probability(query)? {
                    return Ok(false);
                }
                let engine = &mut logic.engine;
                let goal = engine.parse(&job.query_source(query))?;
                let result = engine.solve_each(goal.term, &mut |engine, solution| {
                    engine.finish_output();
                    visit(&bindings(engine, &goal, &solution))
                });
                result.map(|()| true).map_err(|error| failure(engine, error, &goal))
            })
        })
    }
}
