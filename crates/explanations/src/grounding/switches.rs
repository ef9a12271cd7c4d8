//! The switches of `msw/2` and `msw/3` and the processes of `nd/3`, as `values/2,3` and `set_sw/2` declare them.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use surely_base::{Diagnostic, Failure, Rational, Span};
use surely_prolog::{Atom, Engine, Error, Indicator, Number, Reply, Term};

use super::{Source, check_asked, misuse};
use crate::Explainer;
use crate::analysis::{arguments, indicator};
use crate::explainer::{Builtin, State};
use crate::grammar::{Instant, Switch, Symbol};
use crate::reading::{SETTING, of_switch, parts};

pub(super) const BUILTINS: &[(&str, usize, Builtin)] = &[
    ("msw", 2, |explainer, engine, given| explainer.try_switch(engine, given[0], None, given[1], false)),
    ("msw", 3, |explainer, engine, given| explainer.try_switch(engine, given[0], Some(given[1]), given[2], false)),
    ("nd", 3, |explainer, engine, given| explainer.try_switch(engine, given[0], Some(given[1]), given[2], true)),
    ("set_sw", 2, set_switch),
    ("fix_sw", 1, |explainer, engine, given| fix_switch(explainer, engine, given[0], true)),
    ("unfix_sw", 1, |explainer, engine, given| fix_switch(explainer, engine, given[0], false)),
    ("get_sw", 4, get_switch),
    ("get_values", 2, get_values),
    ("$kept", 0, |explainer, engine, _| {
        engine.assume(explainer.state().derivations.keep());
        Ok(Reply::True)
    }),
];

/// The most values that the ranges of one switch may stand for.
const MOST_VALUES: i64 = 10_000_000;

/// The values of a switch, and their probabilities.
type Outcomes = (Vec<Term>, Vec<Rational>);

/// A switch with its values.
#[derive(Clone)]
pub(super) struct Declared {
    pub(super) switch: Switch,
    pub(super) values: Arc<[Term]>,
}

/// The calls of `set_sw/2` so far: for each name, which may have variables, the weights and the place. Later calls come
/// later.
#[derive(Default)]
pub(crate) struct Settings {
    ground: IndexMap<Term, (Term, Span), FxBuildHasher>,
    patterns: Vec<(Term, (Term, Span))>,
    /// The calls of `fix_sw/1` and `unfix_sw/1`: a name, perhaps with variables, and which of the two it was given to.
    fixings: Vec<(Term, bool)>,
    /// The switches that `values/3` declares fixed.
    fixed: FxHashSet<Term>,
}

impl Settings {
    /// Whether learning leaves a switch alone.
    pub(crate) fn is_fixed(&self, engine: &mut Engine, name: Term) -> bool {
        let latest = self.fixings.iter().rfind(|fixing| matches(engine, fixing.0, name));
        latest.map_or(self.fixed.contains(&name), |fixing| fixing.1)
    }
}

fn fix_switch(explainer: &Explainer, engine: &mut Engine, name: Term, is_fixed: bool) -> Result<Reply, Error> {
    explainer.state().choices.settings.fixings.push((engine.terms.store(name), is_fixed));
    Ok(Reply::True)
}

/// `get_sw(Switch, Status, Values, Probabilities)`.
fn get_switch(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let name = engine.terms.store(given[0]);
    let Some((values, weights)) = explainer.switch(engine, name)? else { return Ok(Reply::Fail) };
    let is_fixed = explainer.state().choices.settings.is_fixed(engine, name);
    let terms = &mut engine.terms;
    let floats: Vec<Term> =
        weights.iter().map(|weight| terms.new_number(&Number::Float(weight.to_f64().value()))).collect();
    let status = terms.named(if is_fixed { "fixed" } else { "unfixed" }, &[]);
    let found = [status, terms.list(&values), terms.new_list(&floats, Term::NIL)];
    Ok(given[1..].iter().zip(found).all(|(&wanted, found)| terms.unify(wanted, found)).into())
}

fn set_switch(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let [name, weights] = [given[0], given[1]].map(|term| engine.terms.store(term));
    let (state, setting) = (&mut *explainer.state(), (weights, engine.call_site()));
    let settings = &mut state.choices.settings;
    if name.is_ground() {
        settings.ground.insert(name, setting);
        state.choices.declared.remove(&(name, false));
    } else {
        settings.ground.retain(|&known, _| !matches(engine, name, known));
        settings.patterns.push((name, setting));
        state.choices.declared.retain(|&(known, _), _| !matches(engine, name, known));
    }
    state.reading.is_probabilistic = true;
    state.analysis.generation = None;
    Ok(Reply::True)
}

fn get_values(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let name = engine.terms.store(given[0]);
    let Some(declared) = explainer.declared(engine, name, false)? else { return Ok(Reply::Fail) };
    let values = engine.terms.list(&declared.values);
    Ok(engine.terms.unify(given[1], values).into())
}

/// Whether two stored terms unify.
pub(crate) fn matches(engine: &mut Engine, pattern: Term, term: Term) -> bool {
    let [pattern, term] = [pattern, term].map(|stored| engine.terms.instantiate(stored));
    engine.terms.unify(pattern, term)
}

impl State {
    /// The switch with these weights; a process, if there are none. It stays the same for as long as they do.
    fn switch_with(&mut self, source: Source, arity: usize, weights: Vec<Rational>) -> Switch {
        let switches = &self.grammar.switches;
        let is_current = |&switch: &Switch| {
            let own = switches.distribution_of(switch).map_or(&[][..], |own| switches.weights(own));
            own.iter().map(|&weight| switches.fraction(weight)).eq(&weights)
        };
        if let Some(known) = self.choices.groundings.get(&source).copied().filter(is_current) {
            return known;
        }
        let distribution = (!weights.is_empty()).then(|| self.distribution(weights));
        let switches = &mut self.grammar.switches;
        let switch = if let Some(distribution) = distribution {
            switches.random(distribution)
        } else {
            switches.committed(arity)
        };
        self.choices.introduce(switch, source);
        self.choices.groundings.insert(source, switch);
        switch
    }

    /// Succeeds once for each value of a switch that unifies with `value`.
    pub(super) fn outcomes(
        &mut self,
        engine: &mut Engine,
        declared: &Declared,
        at: Option<Instant>,
        value: Term,
    ) -> Reply {
        let wanted = engine.terms.store(value);
        let mut case = |(position, &each): (usize, &Term)| {
            let outcome = self.grammar.switches.outcome(declared.switch, position);
            (each, Some(self.derivations.mark(at.map_or(Symbol::Draw(outcome), |at| Symbol::Trial(outcome, at)))))
        };
        let fitting = declared.values.iter().enumerate().filter(|&(_, &each)| !wanted.is_ground() || each == wanted);
        Reply::Each(value, fitting.map(&mut case).collect())
    }
}

impl Explainer {
    fn try_switch(
        &self,
        engine: &mut Engine,
        name: Term,
        instance: Option<Term>,
        value: Term,
        commits: bool,
    ) -> Result<Reply, Error> {
        check_asked(engine)?;
        let name = engine.terms.store(name);
        let Some(declared) = self.declared(engine, name, commits)? else { return Ok(Reply::Fail) };
        if declared.values.len() > 1 << 10 {
            engine.budget().check()?;
        }
        let state = &mut *self.state();
        let at = instance.map(|instance| state.instant(engine, instance)).transpose()?;
        Ok(state.outcomes(engine, &declared, at, value))
    }

    fn declared(&self, engine: &mut Engine, name: Term, commits: bool) -> Result<Option<Declared>, Error> {
        {
            let state = &mut *self.state();
            if let Some(known) = state.choices.declared.get(&(name, commits)) {
                return Ok(known.clone());
            }
            if let Some(own) = state.switch_of_model(engine, name, commits) {
                return Ok(Some(own));
            }
        }
        let declared = self.outcomes_of(engine, name, commits)?.map(|(values, weights)| {
            let state = &mut *self.state();
            let source = Source::Named(name, engine.terms.list(&values));
            Declared { switch: state.switch_with(source, values.len(), weights), values: values.into() }
        });
        self.state().choices.declared.insert((name, commits), declared.clone());
        Ok(declared)
    }

    /// The values of the switch with a stored name, and their probabilities. Nothing, if only other switches of its name
    /// and arity have values.
    pub fn switch(&self, engine: &mut Engine, name: Term) -> Result<Option<Outcomes>, Error> {
        self.outcomes_of(engine, name, false)
    }

    fn outcomes_of(&self, engine: &mut Engine, name: Term, commits: bool) -> Result<Option<Outcomes>, Error> {
        if !name.is_ground() {
            return Err(misuse(
                engine,
                format!("the name of the switch `{}` has a variable without a value", engine.text(name)),
            ));
        }
        let Some((written, span)) = look_up(engine, "values", name, 2)?.or(look_up(engine, "values", name, 3)?) else {
            return check_family(engine, name, engine.call_site()).map(|()| None);
        };
        let owner = format!("the switch `{}`", engine.text(name));
        let values = expand_ranges(engine, written[1]).filter(|values| !values.is_empty()).ok_or_else(|| {
            Diagnostic::error(span, format!("the values of {owner} are not a list of one to ten million ground terms"))
        })?;
        if commits {
            return Ok(Some((values, Vec::new())));
        }
        let (declared, is_fixed) = written.get(2).map_or((None, false), |&directives| directed(engine, directives));
        let (called, patterns) = {
            let settings = &mut self.state().choices.settings;
            settings.fixed.extend(is_fixed.then_some(name));
            (settings.ground.get(&name).copied(), settings.patterns.clone())
        };
        let called = called.or_else(|| {
            patterns.into_iter().rfind(|&(pattern, _)| matches(engine, pattern, name)).map(|found| found.1)
        });
        let setting = match called {
            Some(called) => Some(called),
            None => look_up(engine, SETTING, name, 2)?
                .map(|(found, span)| (found[1], span))
                .or(declared.map(|own| (own, span))),
        };
        let setting = setting.unwrap_or_else(|| (engine.terms.named("uniform", &[]), span));
        let weights = of_switch(engine, setting, values.len(), &owner, &mut self.state().warnings)?;
        Ok(Some((values, weights)))
    }

    /// Checks that `set_sw/2` names only switches that have values, so that a misspelt one is not silently uniform.
    pub(crate) fn check_settings(&self, engine: &mut Engine) -> Result<(), Error> {
        let settings = Indicator { name: engine.terms.atom(SETTING), arity: 2 };
        let stated =
            engine.clauses(settings).into_iter().map(|clause| (arguments(&engine.terms, clause.head)[0], clause.span));
        let mut named: Vec<(Term, Span)> = stated.collect();
        named.extend(self.state().choices.settings.ground.iter().map(|(&name, &(_, span))| (name, span)));
        let mut families = FxHashSet::default();
        named.retain(|&(name, _)| indicator(&engine.terms, name).is_some_and(|family| families.insert(family)));
        named.into_iter().try_for_each(|(name, span)| check_family(engine, name, span))
    }
}

/// The arguments of the first solution of `predicate(name, ..)`, and the place of the first clause that may give it.
fn look_up(engine: &mut Engine, predicate: &str, name: Term, arity: usize) -> Result<Option<(Vec<Term>, Span)>, Error> {
    let predicate = Indicator { name: engine.terms.atom(predicate), arity };
    if !engine.is_defined(predicate) {
        return Ok(None);
    }
    let goal = engine.terms.compound(predicate.name, &[name, Term::var(0), Term::var(1)][..arity]);
    let Some(solution) = engine.solve_once(goal)? else { return Ok(None) };
    if !solution.literals.is_empty() {
        return Err(Failure::Refused(format!(
            "the declaration of the switch `{}` depends on a choice",
            engine.text(name)
        ))
        .into());
    }
    let found = arguments(&engine.terms, solution.term);
    Ok(Some((found, engine.first_clause(goal).map_or(Span::NONE, |clause| clause.span))))
}

/// The probabilities in the third argument of `values/3`, and whether they are fixed. Its priors do not matter here.
fn directed(engine: &Engine, directives: Term) -> (Option<Term>, bool) {
    let (mut weights, mut is_fixed) = (None, false);
    for directive in engine.terms.operands(directives, Atom::COMMA) {
        match parts(&engine.terms, directive) {
            Some(("@", &[kind, given])) => match parts(&engine.terms, kind) {
                Some((kind @ ("set" | "fix"), [])) => (weights, is_fixed) = (Some(given), kind == "fix"),
                Some(("a" | "d" | "h" | "set_a" | "set_d" | "set_h" | "fix_a" | "fix_d" | "fix_h", [])) => {}
                _ => weights = Some(directive),
            },
            _ => weights = Some(directive),
        }
    }
    (weights, is_fixed)
}

/// Checks that some switch of this name and arity has values.
fn check_family(engine: &mut Engine, name: Term, span: Span) -> Result<(), Error> {
    let values = engine.terms.atom("values");
    let family = indicator(&engine.terms, name).map_or(name, |own| {
        engine.terms.compound(own.name, &(2..own.arity as u32 + 2).map(Term::var).collect::<Vec<_>>())
    });
    let mut has_clause = |arity| {
        let head = engine.terms.compound(values, &[family, Term::var(0), Term::var(1)][..arity]);
        engine.first_clause(head).is_some()
    };
    if has_clause(2) || has_clause(3) {
        return Ok(());
    }
    let clauses = [2, 3].map(|arity| engine.clauses(Indicator { name: values, arity })).concat();
    let functor = |term| parts(&engine.terms, term).map(|(functor, _)| functor.to_owned());
    let known: Vec<String> =
        clauses.iter().filter_map(|clause| functor(arguments(&engine.terms, clause.head)[0])).collect();
    let error = Diagnostic::error(span, format!("no `values/2` declares the switch `{}`", engine.text(name)));
    Err(error.suggesting(&functor(name).unwrap_or_default(), known).into())
}

/// The items of a ground list, in which `1-6` stands for the integers from 1 to 6, and `1-6@2` for every second one.
fn expand_ranges(engine: &Engine, list: Term) -> Option<Vec<Term>> {
    let mut values = Vec::new();
    for item in engine.terms.list_items(list).filter(|_| list.is_ground())? {
        let (range, step) = match parts(&engine.terms, item) {
            Some(("@", &[range, step])) if let Some(step @ 1..) = step.as_int() => (range, step),
            _ => (item, 1),
        };
        match engine.terms.arguments(range, Atom::MINUS).map(|ends: [Term; 2]| ends.map(Term::as_int)) {
            Some([Some(low), Some(high)]) if low <= high => {
                ((high - low) / step + (values.len() as i64) < MOST_VALUES)
                    .then(|| values.extend((low..=high).step_by(step as usize).map(Term::int)))?;
            }
            _ => values.push(item),
        }
    }
    Some(values)
}
