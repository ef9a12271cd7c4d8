//! From instance terms to instants.
//!
//! The program wraps an instance in functors such as `next(_)` or `[_|_]`, each of which has its hole in one position.
//! Peeling these off a term leaves its root: the instance of the running table, a fresh instant, or any other constant.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use surely_base::Diagnostic;
use surely_prolog::{Engine, Error, Indicator, Reply, Term};

use super::{check_asked, misuse};
use crate::Explainer;
use crate::analysis::{arguments, indicator, with_argument};
use crate::explainer::{Builtin, State};
use crate::grammar::{Instant, StepKind};
use crate::reading::parts;

pub(super) const BUILTINS: &[(&str, usize, Builtin)] = &[
    ("$fresh", 1, |explainer, engine, given| Ok(explainer.state().timeline.freshen(engine, given[0]).into())),
    ("$assumed", 1, assumed),
    ("$moved", 2, moved),
];

/// The instance with which every temporal table is called.
pub(crate) const NOW: &str = "$now";
/// A program that gets to more instances than this is taken to have infinitely many, and so is a goal with temporal
/// predicates that gets to more tables.
const PATIENCE: usize = 2_000_000;
/// How many more tables each state of a model may have.
const TABLES_PER_STATE: usize = 16;

#[derive(Default)]
pub(crate) struct Timeline {
    pub(crate) holes: FxHashMap<Indicator, usize>,
    /// For an annotated clause with an instance, the position of that among the variables of its heads.
    pub(crate) choices: FxHashMap<usize, usize>,
    instants: FxHashMap<Term, Instant>,
    /// The terms of the steps: roots, and functors with `'$now'` in their hole.
    pub(crate) steps: IndexSet<Term, FxBuildHasher>,
    fresh: i64,
    /// The count of the engine's tables at which the running goal is given up.
    last_table: usize,
    patience: Option<usize>,
}

impl Explainer {
    /// Takes a grounding for infinite at this many instances or temporal tables, in place of two million.
    pub fn limit_grounding(&self, patience: usize) {
        self.state().timeline.patience = Some(patience);
    }
}

impl Timeline {
    fn patience(&self) -> usize {
        self.patience.unwrap_or(PATIENCE)
    }

    /// Binds a live variable to an instant that has no trial in common with any other.
    fn freshen(&mut self, engine: &mut Engine, variable: Term) -> bool {
        self.fresh += 1;
        let fresh = engine.terms.named("$fresh", &[Term::int(self.fresh)]);
        engine.terms.unify(variable, fresh)
    }
}

impl State {
    /// Starts counting the tables of a goal.
    pub(crate) fn allow_tables(&mut self, engine: &Engine) {
        let states = self.model.as_ref().map_or(0, |presented| presented.model.matrix().states());
        self.timeline.last_table =
            engine.statistics().tables as usize + self.timeline.patience() + TABLES_PER_STATE * states;
    }

    /// The instant of a live instance, counted from that of the running table unless it has a root of its own.
    pub(super) fn instant(&mut self, engine: &mut Engine, instance: Term) -> Result<Instant, Error> {
        let timeline = &mut self.timeline;
        if engine.terms.store(instance).as_var().is_some() {
            timeline.freshen(engine, instance);
        }
        let whole = engine.terms.store(instance);
        if let Some(&known) = timeline.instants.get(&whole) {
            return Ok(known);
        }
        if !whole.is_ground() {
            return Err(misuse(
                engine,
                format!("the instance `{}` has a variable without a value", engine.text(whole)),
            ));
        }
        if timeline.instants.len() >= timeline.patience() + timeline.fresh as usize {
            let message = format!(
                "this trial is made at more than {} instances, and its predicate is not temporal",
                timeline.patience()
            );
            let help = "for infinitely many explanations, hand the instance on as `next(I)` and use it in no other way";
            return Err(Diagnostic::error(engine.call_site(), message).with_help(help).into());
        }
        let (now, mut rest, mut instant) = (engine.terms.named(NOW, &[]), whole, Instant::NOW);
        while rest != now {
            let hole = indicator(&engine.terms, rest).and_then(|functor| timeline.holes.get(&functor).copied());
            let step = hole.map_or(rest, |hole| with_argument(&mut engine.terms, rest, hole, now));
            let is_shift = hole.is_some() || matches!(parts(&engine.terms, rest), Some(("$fresh", [_])));
            let number = timeline.steps.insert_full(step).0 as u32;
            instant = self
                .grammar
                .instants
                .prepend(if is_shift { StepKind::Shift(number) } else { StepKind::Constant(number) }, instant);
            rest = hole.map_or(now, |hole| arguments(&engine.terms, rest)[hole]);
        }
        timeline.instants.insert(whole, instant);
        Ok(instant)
    }
}

/// `'$assumed'(Count)`: the length of the derivation, before a temporal table is called.
fn assumed(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    check_asked(engine)?;
    if engine.statistics().tables as usize > explainer.state().timeline.last_table {
        let message =
            "this temporal predicate is called with millions of different arguments, so its grammar may be infinite";
        let help = "apart from its instance, a temporal predicate has to range over finitely many arguments";
        return Err(Diagnostic::error(engine.call_site(), message).with_help(help).into());
    }
    Ok(engine.terms.unify(given[0], Term::int(engine.literals().len() as i64)).into())
}

/// `'$moved'(Before, Instance)`: if the derivation has grown by a goal, that goal is meant at the instance.
fn moved(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    if engine.terms.resolve(given[0]).as_int() != Some(engine.literals().len() as i64) {
        let state = &mut *explainer.state();
        let at = state.instant(engine, given[1])?;
        if at != Instant::NOW {
            engine.assume(state.derivations.move_to(at));
        }
    }
    Ok(Reply::True)
}
