//! Prepares a program to be run in one world at a time. No instance is abstracted and no control construct is rewritten;
//! each choice is put to the oracle of the run.

use surely_base::Failure;
use surely_prolog::{Engine, Error, Reply};

use super::rules;
use crate::Explainer;

impl Explainer {
    /// Takes the place of [`Explainer::prepare`], for an engine that is to answer no exact question.
    pub(crate) fn prepare_concretely(&self, engine: &mut Engine) -> Result<(), Error> {
        let (mut analysis, denied, ends) = {
            let state = &mut *self.state();
            if state.model.is_some() {
                return Err(refusal(
                    "a program that loads a model takes no `--trace`, `msw/2` or cycle through negation",
                ));
            }
            state.analysis.has_scopes = state.reading.has_scopes;
            let ends = engine.flags.problog || state.reading.is_lpad;
            (std::mem::take(&mut state.analysis), std::mem::take(&mut state.reading.denied), ends)
        };
        let mut rules = rules(engine);
        analysis.resolve_dialect(engine, &mut rules, &denied)?;
        analysis.dependencies.extend(engine, &rules, false, ends);
        analysis.survey(engine, &rules, false);
        // A table would share the unnamed trials of two calls.
        if analysis.draws {
            engine
                .predicates()
                .into_iter()
                .filter(|&known| engine.is_tabled(known))
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|known| engine.untable(known));
        } else {
            analysis.dependencies.tabled.iter().for_each(|&predicate| engine.table(predicate, true));
        }
        for (name, arity) in [("$choice", 5), ("msw", 2), ("msw", 3)] {
            engine.define(name, arity, |engine, given| {
                let request = engine.terms.new_compound(surely_prolog::Atom::CURLY, given);
                let ask = engine.terms.atom("$ask");
                Ok(Reply::Call(engine.terms.new_compound(ask, &[request])))
            });
        }
        engine.define("nd", 3, |_, _| Err(refusal("nd/3 leaves a choice to a scheduler")));
        engine.define("set_sw", 2, |_, _| Err(refusal("a run changes a switch")));
        engine.flags.uncertain = false;
        analysis.generation = Some(engine.generation());
        self.state().analysis = analysis;
        self.check_settings(engine)
    }
}

fn refusal(why: &str) -> Error {
    Failure::Refused(format!("this cannot be sampled: {why}")).into()
}
