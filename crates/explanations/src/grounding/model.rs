//! A Markov model as the predicates `initial/1`, `holds/2`, `trans/2,3` and `action/3`.
//!
//! A state is its number. The switch `step(C)` picks a successor for the choice with number `C`, and where a state `S`
//! has several choices, the process `act(S)` commits to one of them.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use surely_base::{Budget, Failure, Rational};
use surely_equations::{Matrix, StateSet};
use surely_prolog::{Atom, Engine, Error, Reply, Term};

use super::switches::Declared;
use super::walks::{self, Walks};
use super::{Source, misuse};
use crate::Explainer;
use crate::explainer::{Builtin, State};
use crate::grammar::Distribution;
use crate::reading::parts;

const BUILTINS: &[(&str, usize, Builtin)] = &[
    ("initial", 1, initial),
    ("holds", 2, holds),
    ("trans", 2, successors),
    ("trans", 3, trans),
    ("action", 3, action),
    ("$walk", 2, walks::walk),
];

/// A Markov chain or a decision process whose states have been explored.
pub trait Model: Send {
    /// The transitions. Rates are read as the probabilities of the next jump.
    fn matrix(&self) -> &Matrix;
    /// The initial states.
    fn initial(&self) -> &[u32];
    /// The states in which a label or a state expression holds.
    fn satisfying(&mut self, proposition: &str, budget: &Budget) -> Result<StateSet, Failure>;
    /// The name of the action of a choice; nothing if the choice is only the loop of a state without a transition.
    fn action(&self, state: usize, choice: usize) -> Option<&str>;
}

/// A model, with what has been asked about it.
pub(crate) struct Presented {
    pub(crate) model: Box<dyn Model>,
    pub(super) propositions: IndexMap<Term, StateSet, FxBuildHasher>,
    switches: FxHashMap<Source, Declared>,
    /// For each row of indexes into the weights of the matrix.
    distributions: FxHashMap<Vec<usize>, Distribution>,
    pub(crate) walks: Walks,
}

impl Explainer {
    /// Presents a model to the program.
    pub fn present(&self, engine: &mut Engine, model: Box<dyn Model>) -> Result<(), Error> {
        if self.state().model.is_some() {
            return Err(misuse(engine, "a program can load only one model".to_owned()));
        }
        if model.matrix().weights().table().iter().any(|weight| weight.as_exact().is_none()) {
            return Err(
                Failure::Refused("a logic program needs a model whose probabilities are fractions".to_owned()).into()
            );
        }
        self.define(engine, BUILTINS);
        let (propositions, switches, distributions, walks) = Default::default();
        let state = &mut *self.state();
        state.model = Some(Presented { model, propositions, switches, distributions, walks });
        (state.reading.is_probabilistic, state.analysis.generation) = (true, None);
        Ok(())
    }
}

impl State {
    pub(crate) fn presented(&mut self) -> &mut Presented {
        self.model.as_mut().expect("these predicates exist only once a model is loaded")
    }

    /// The switch `step(C)` or the process `act(S)`, if a model is loaded and has it.
    pub(super) fn switch_of_model(&mut self, engine: &Engine, name: Term, commits: bool) -> Option<Declared> {
        let matrix = self.model.as_ref()?.model.matrix();
        let below = |number: Term, end: usize| {
            number.as_int().and_then(|number| u32::try_from(number).ok()).filter(|&number| (number as usize) < end)
        };
        let source = match (parts(&engine.terms, name)?, commits) {
            (("step", &[choice]), false) => Source::Row(below(choice, matrix.choices())?),
            (("act", &[state]), true) => Source::Scheduler(below(state, matrix.states())?),
            _ => return None,
        };
        Some(self.switch_for(source))
    }

    fn switch_for(&mut self, source: Source) -> Declared {
        let presented = self.presented();
        if let Some(known) = presented.switches.get(&source) {
            return known.clone();
        }
        let matrix = presented.model.matrix();
        let (switch, values): (_, Vec<usize>) = match source {
            Source::Row(choice) => {
                let (successors, row): (Vec<usize>, Vec<usize>) = matrix.indexed_row(choice as usize).unzip();
                let distribution = self.distribution_of_row(row);
                (self.grammar.switches.random(distribution), successors)
            }
            Source::Scheduler(state) => {
                let choices = matrix.choices_of(state as usize);
                (self.grammar.switches.committed(choices.len()), choices.collect())
            }
            Source::Clause(..) | Source::Named(..) => unreachable!("a model has only rows and schedulers"),
        };
        self.choices.introduce(switch, source);
        let declared = Declared { switch, values: values.into_iter().map(|value| Term::int(value as i64)).collect() };
        self.presented().switches.insert(source, declared.clone());
        declared
    }

    fn distribution_of_row(&mut self, row: Vec<usize>) -> Distribution {
        let presented = self.presented();
        if let Some(&known) = presented.distributions.get(&row) {
            return known;
        }
        let table = presented.model.matrix().weights().table();
        let weights: Vec<&Rational> = row.iter().filter_map(|&index| table[index].as_exact()).collect();
        let total = weights.iter().fold(Rational::ZERO, |sum, &weight| sum + weight);
        let fractions = weights.into_iter().map(|weight| weight / &total).collect();
        let distribution = self.distribution(fractions);
        *self.presented().distributions.entry(row).or_insert(distribution)
    }
}

impl Presented {
    /// The state that a term names, if it names one.
    pub(super) fn state(&self, engine: &Engine, term: Term) -> Option<usize> {
        usize::try_from(engine.terms.resolve(term).as_int()?).ok().filter(|&state| state < self.model.matrix().states())
    }

    /// The reply for a call whose first argument is no state: to try every state if it is a variable.
    fn for_each_state(&mut self, engine: &mut Engine, name: &str, given: &[Term]) -> Reply {
        self.walks.note_other_use();
        if engine.terms.store(given[0]).as_var().is_none() {
            return Reply::Fail;
        }
        let [between, name] = ["between", name].map(|name| engine.terms.atom(name));
        let last = Term::int(self.model.matrix().states() as i64 - 1);
        let goals = [
            engine.terms.new_compound(between, &[Term::int(0), last, given[0]]),
            engine.terms.new_compound(name, given),
        ];
        Reply::Call(engine.terms.new_compound(Atom::COMMA, &goals))
    }
}

fn numbers(template: Term, numbers: impl Iterator<Item = usize>) -> Reply {
    Reply::Each(template, numbers.map(|number| (Term::int(number as i64), None)).collect())
}

fn initial(explainer: &Explainer, _: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    Ok(numbers(given[0], explainer.state().presented().model.initial().iter().map(|&state| state as usize)))
}

fn holds(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let mut shared = explainer.state();
    let (presented, proposition) = (shared.presented(), engine.terms.store(given[1]));
    let number = match presented.propositions.get_index_of(&proposition) {
        Some(known) => known,
        None => {
            let text = proposition
                .as_atom()
                .map(|atom| engine.terms.name(atom).to_owned())
                .or_else(|| engine.terms.as_string(proposition));
            let text = text.ok_or_else(|| {
                misuse(
                    engine,
                    format!("`holds/2` needs a label or a quoted state expression, not `{}`", engine.text(proposition)),
                )
            })?;
            let states = presented.model.satisfying(&text, engine.budget())?;
            presented.propositions.insert_full(proposition, states).0
        }
    };
    let Some(state) = presented.state(engine, given[0]) else {
        presented.walks.note_other_use();
        let is_open = engine.terms.store(given[0]).as_var().is_some();
        return Ok(if is_open { numbers(given[0], presented.propositions[number].ones()) } else { Reply::Fail });
    };
    presented.walks.note_label(state, number);
    Ok(presented.propositions[number].contains(state).into())
}

fn successors(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let mut shared = explainer.state();
    let presented = shared.presented();
    let Some(state) = presented.state(engine, given[0]) else {
        return Ok(presented.for_each_state(engine, "trans", given));
    };
    Ok(numbers(given[1], presented.model.matrix().neighbours(state).iter().map(|&next| next as usize)))
}

fn trans(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let shared = &mut *explainer.state();
    let presented = shared.presented();
    let Some(state) = presented.state(engine, given[0]) else {
        return Ok(presented.for_each_state(engine, "trans", given));
    };
    presented.walks.note_other_use();
    let choices = presented.model.matrix().choices_of(state);
    let at = shared.instant(engine, given[1])?;
    if choices.len() == 1 {
        let declared = shared.switch_for(Source::Row(choices.start as u32));
        return Ok(shared.outcomes(engine, &declared, Some(at), given[2]));
    }
    let [act, step, nd, msw] = ["act", "step", "nd", "msw"].map(|name| engine.terms.atom(name));
    let terms = &mut engine.terms;
    let choice = terms.new_var();
    let (process, switch) = (terms.new_compound(act, &given[..1]), terms.new_compound(step, &[choice]));
    let goals =
        [terms.new_compound(nd, &[process, given[1], choice]), terms.new_compound(msw, &[switch, given[1], given[2]])];
    Ok(Reply::Call(terms.new_compound(Atom::COMMA, &goals)))
}

fn action(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let mut shared = explainer.state();
    let presented = shared.presented();
    let Some(state) = presented.state(engine, given[0]) else {
        return Ok(presented.for_each_state(engine, "action", given));
    };
    let (model, terms) = (&presented.model, &mut engine.terms);
    let offer = |choice: usize| {
        let parts = [terms.named(model.action(state, choice)?, &[]), terms.named("step", &[Term::int(choice as i64)])];
        Some((terms.compound(Atom::MINUS, &parts), None))
    };
    let offers = model.matrix().choices_of(state).filter_map(offer).collect();
    Ok(Reply::Each(engine.terms.new_compound(Atom::MINUS, &given[1..]), offers))
}
