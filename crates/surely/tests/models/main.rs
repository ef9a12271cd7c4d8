//! Markov models through the library: each route to an answer against the others, and sweeps.

mod generate;
mod routes;
mod sweeps;

use surely::{Accuracy, Engine, Input, Language, Model, Outcome, Quantity, Settings};

#[track_caller]
fn load(language: Language, text: &str) -> Model {
    Model::load(&Input::new(language, text), &Settings::default()).unwrap()
}

fn exactly() -> Settings {
    let accuracy = Accuracy { exact: true, ..Accuracy::default() };
    Settings { accuracy, engine: Engine::Explicit, ..Settings::default() }
}

#[track_caller]
fn outcomes(model: &mut Model, query: &str, settings: &Settings) -> Vec<Outcome> {
    let report = model.check(&[query], settings).unwrap();
    assert!(report.errors.is_empty(), "{query}: {}", report.errors[0]);
    report.answers.into_iter().map(|answer| answer.outcome).collect()
}

/// Asserts that no answer rules out the truth, and counts those that say something. Over several initial states there
/// are two answers, or one if the two are known to be equal.
#[track_caller]
fn agree(found: &[Outcome], truths: &[Outcome], context: &str) -> usize {
    let mut decided = 0;
    for (found, truth) in
        [(found.first(), truths.first()), (found.last(), truths.last())].into_iter().take(truths.len())
    {
        let (found, truth) = found.zip(truth).expect("each query has an answer");
        let is_possible = match (found, truth, found.bounds().zip(truth.bounds())) {
            (Outcome::Unknown { .. }, ..) | (_, Outcome::Unknown { .. }, _) => continue,
            (Outcome::Number(found), Outcome::Number(Quantity::Exact(truth)), _) => found.admits(truth),
            (.., Some((found, truth))) => found.lo <= truth.hi && truth.lo <= found.hi,
            _ => found == truth,
        };
        assert!(is_possible, "found {found:?} for {truth:?}: {context}");
        decided += 1;
    }
    decided
}
