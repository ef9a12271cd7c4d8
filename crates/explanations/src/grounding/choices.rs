//! The choice that an annotated clause makes for each of its groundings.

use rustc_hash::FxHashMap;
use surely_base::{Diagnostic, Rational, Span};
use surely_prolog::{Engine, Error, Reply, Term};

use super::switches::{Declared, Settings};
use super::{NOW, check_asked};
use crate::Explainer;
use crate::explainer::{Builtin, State};
use crate::grammar::{Distribution, Instant, Switch, Symbol};
use crate::reading::with_remainder;

pub(super) const BUILTINS: &[(&str, usize, Builtin)] = &[
    ("$choice", 5, choice),
    ("$stored", 2, |_, engine, given| {
        let stored = engine.terms.store(given[0]);
        Ok(engine.terms.unify(given[1], if stored.is_ground() { stored } else { given[0] }).into())
    }),
];

/// What a switch of the grammar is in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// An annotated clause, by its number, with the values of the variables of its heads and of its body.
    Clause(usize, Term, Term),
    /// A switch or a process, and the list of its values.
    Named(Term, Term),
    /// A choice of the loaded model, by its number.
    Row(u32),
    /// The scheduler of the loaded model, in a state.
    Scheduler(u32),
}

/// The switches that grounding has met.
#[derive(Default)]
pub(crate) struct Choices {
    /// By the number of the switch. One that a transformation made has none.
    sources: Vec<Option<Source>>,
    pub(super) groundings: FxHashMap<Source, Switch>,
    /// For each clause and list of weights.
    distributions: FxHashMap<(usize, Term), Distribution>,
    /// For the name of a switch, and whether a scheduler chooses: nothing if it has no values.
    pub(super) declared: FxHashMap<(Term, bool), Option<Declared>>,
    pub(crate) settings: Settings,
}

impl Choices {
    pub(crate) fn source(&self, switch: Switch) -> Option<Source> {
        *self.sources.get(switch.index())?
    }

    /// Records what the newest switch is.
    pub(super) fn introduce(&mut self, switch: Switch, source: Source) {
        self.sources.resize(switch.index(), None);
        self.sources.push(Some(source));
    }
}

impl State {
    /// The distribution of a clause with a stored list of weights.
    pub(crate) fn distribution_of_clause(
        &mut self,
        engine: &mut Engine,
        clause: usize,
        weights: Term,
    ) -> Result<Distribution, Error> {
        if let Some(&known) = self.choices.distributions.get(&(clause, weights)) {
            return Ok(known);
        }
        let (written, span) = (engine.terms.list_items(weights).unwrap_or_default(), self.span_of_clause(clause));
        let fractions = with_remainder(engine, &written, span, &mut self.warnings)?;
        let distribution = self.distribution(fractions);
        self.choices.distributions.insert((clause, weights), distribution);
        Ok(distribution)
    }

    pub(super) fn distribution(&mut self, fractions: Vec<Rational>) -> Distribution {
        let switches = &mut self.grammar.switches;
        let weights: Vec<_> = fractions.into_iter().map(|fraction| switches.weight(fraction)).collect();
        switches.distribution(&weights)
    }

    fn span_of_clause(&self, clause: usize) -> Span {
        self.reading.annotated.get(clause.wrapping_sub(1)).map_or(Span::NONE, |annotated| annotated.span)
    }
}

/// `'$choice'(Clause, Position, HeadVariables, BodyVariables, Weights)`.
fn choice(explainer: &Explainer, engine: &mut Engine, arguments: &[Term]) -> Result<Reply, Error> {
    check_asked(engine)?;
    let [clause, position, own, others, weights] =
        [0, 1, 2, 3, 4].map(|position| engine.terms.store(arguments[position]));
    let [clause, position] =
        [clause, position].map(|number| number.as_int().map_or(usize::MAX, |number| number as usize));
    let state = &mut *explainer.state();
    if !own.is_ground() {
        let message = "a head of this probabilistic clause has a variable that neither the call nor the body binds";
        let help = "each ground instance is a choice of its own, so name the instances in the body";
        return Err(Diagnostic::error(state.span_of_clause(clause), message).with_help(help).into());
    }
    let (mut own, mut at) = (own, Instant::TIMELESS);
    if let Some(&position) = state.timeline.choices.get(&clause) {
        let mut values = engine.terms.list_items(own).unwrap_or_default();
        let instance = std::mem::replace(&mut values[position], engine.terms.named(NOW, &[]));
        (own, at) = (engine.terms.list(&values), state.instant(engine, instance)?);
    }
    let source = Source::Clause(clause, own, others);
    let switch = match state.choices.groundings.get(&source) {
        Some(&known) => known,
        None => {
            let distribution = state.distribution_of_clause(engine, clause, weights)?;
            let switch = state.grammar.switches.random(distribution);
            state.choices.introduce(switch, source);
            *state.choices.groundings.entry(source).or_insert(switch)
        }
    };
    if position >= state.grammar.switches.arity(switch) {
        return Ok(Reply::Fail);
    }
    engine.assume(state.derivations.mark(Symbol::Trial(state.grammar.switches.outcome(switch, position), at)));
    Ok(Reply::True)
}
