//! Prepares a loaded program for grounding: tables what is uncertain, abstracts instances, and rewrites the control
//! constructs that look at uncertain goals. Each step leaves alone what it has done before, so that a program can be
//! prepared again when it has changed.

mod concrete;
mod control;
mod dependencies;
mod flows;
mod goals;
mod instances;
mod walks;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_prolog::{Atom, Clause, Engine, Error, Indicator, Term};

use control::Control;
use dependencies::{Dependencies, Rules};
pub(crate) use goals::{arguments, indicator, with_argument};
pub(crate) use instances::ABSTRACTED;
use instances::Instances;
pub(crate) use walks::Walker;

use crate::Explainer;
use crate::explainer::State;
use crate::reading::DENIED;

/// What is known of the program as it was last prepared.
#[derive(Default)]
pub(crate) struct Analysis {
    dependencies: Dependencies,
    instances: Instances,
    /// The temporal predicates that may walk through the model.
    pub(crate) walkers: FxHashMap<Indicator, Walker>,
    /// Whether the program calls `msw/2`.
    pub(crate) draws: bool,
    measures: bool,
    has_scopes: bool,
    /// The generation of the engine's clauses that all this is about; none if something else has changed.
    pub(crate) generation: Option<u64>,
}

impl Explainer {
    /// Brings the analysis up to date with the program, and forgets what was derived from an earlier one.
    pub fn prepare(&self, engine: &mut Engine) -> Result<(), Error> {
        if self.state().analysis.generation == Some(engine.generation()) {
            return Ok(());
        }
        let (mut analysis, mut timeline, denied, has_model, ends) = {
            let state = &mut *self.state();
            state.analysis.has_scopes = state.reading.has_scopes;
            let ends = engine.flags.problog || state.reading.is_lpad;
            let denied = std::mem::take(&mut state.reading.denied);
            (
                std::mem::take(&mut state.analysis),
                std::mem::take(&mut state.timeline),
                denied,
                state.model.is_some(),
                ends,
            )
        };
        let mut rules = rules(engine);
        let analysed = analysis
            .resolve_dialect(engine, &mut rules, &denied)
            .and_then(|()| analysis.transform(engine, rules, &mut timeline, (has_model, ends)));
        {
            let state = &mut *self.state();
            state.reading.is_probabilistic |= *analysed.as_ref().unwrap_or(&true);
            (state.analysis, state.timeline) = (analysis, timeline);
            analysed?;
            if state.reading.is_probabilistic {
                engine.flags.uncertain = true;
                engine.abolish_tables();
                state.forget();
                state.allow_tables(engine);
            }
            state.analysis.generation = Some(engine.generation());
        }
        self.check_settings(engine)
    }

    /// Whether a stored goal may depend on a choice.
    pub fn is_uncertain(&self, engine: &mut Engine, goal: Term) -> Result<bool, Error> {
        self.prepare(engine)?;
        let state = &mut *self.state();
        let is_uncertain = state.analysis.dependencies.chooses(&mut engine.terms, goal);
        if is_uncertain {
            state.make_probabilistic();
        }
        Ok(is_uncertain)
    }
}

impl State {
    /// Notes that a program which looked like plain Prolog is asked for a probability.
    pub(crate) fn make_probabilistic(&mut self) {
        if !std::mem::replace(&mut self.reading.is_probabilistic, true) {
            self.analysis.generation = None;
        }
    }
}

impl Analysis {
    /// Gives negative heads and scopes their meaning.
    fn resolve_dialect(
        &self,
        engine: &mut Engine,
        rules: &mut Rules,
        denied: &FxHashSet<Indicator>,
    ) -> Result<(), Error> {
        rules.extend(denied.iter().map(|&predicate| (predicate, engine.clauses(predicate))));
        for (&predicate, clauses) in
            rules.iter_mut().filter(|(predicate, _)| self.has_scopes || denied.contains(predicate))
        {
            let terms = &mut engine.terms;
            for clause in clauses.iter_mut() {
                if self.has_scopes {
                    clause.body = control::with_scopes(terms, clause.body);
                }
                if denied.contains(&predicate) {
                    let is_denied = terms.named(DENIED, &[clause.head]);
                    let stands = terms.compound(Atom::NOT, &[is_denied]);
                    clause.body = terms.compound(Atom::COMMA, &[clause.body, stands]);
                }
            }
            replace(engine, predicate, clauses)?;
        }
        Ok(())
    }

    /// Rewrites and tables the predicates. Returns whether the program has anything to do with probabilities.
    fn transform(
        &mut self,
        engine: &mut Engine,
        mut rules: Rules,
        timeline: &mut crate::grounding::Timeline,
        (has_model, ends): (bool, bool),
    ) -> Result<bool, Error> {
        self.dependencies.extend(engine, &rules, has_model, ends);
        let names_trials = self.survey(engine, &rules, has_model);
        if !(ends || self.measures || rules.keys().any(|&predicate| self.dependencies.is_uncertain(predicate))) {
            return Ok(false);
        }
        let temporal = self.instances.infer(engine, &rules, &self.dependencies, (timeline, names_trials))?;
        let has_instances = names_trials || !self.instances.abstracted.is_empty();
        let control =
            Control { dependencies: &self.dependencies, measures: self.measures, is_problog: engine.flags.problog };
        for (&predicate, clauses) in &mut rules {
            let is_tabled = engine.is_tabled(predicate) || self.dependencies.tabled.contains(&predicate);
            let terms = &mut engine.terms;
            let before: Vec<Term> = clauses.iter().map(|clause| clause.body).collect();
            if self.dependencies.is_uncertain(predicate) {
                control.fold_cuts(terms, clauses);
            }
            for clause in clauses.iter_mut().filter(|clause| clause.body != Term::TRUE) {
                let body = if has_instances { self.instances.bind(terms, clause) } else { clause.body };
                clause.body = control.rewrite(terms, body);
            }
            if self.draws && is_tabled && self.dependencies.is_uncertain(predicate) {
                clauses.iter_mut().for_each(|clause| clause.body = control::keep_derivations(terms, clause.body));
            }
            if let Some(&place) = temporal.iter().find(|place| place.0 == predicate) {
                let walker = abstract_instance(engine, place, clauses, has_model)?;
                self.walkers.extend(walker.map(|walker| (predicate, walker)));
            } else if !clauses.iter().map(|clause| clause.body).eq(before) {
                replace(engine, predicate, clauses)?;
            }
        }
        for &predicate in
            self.dependencies.tabled.iter().filter(|&predicate| !self.instances.abstracted.contains_key(predicate))
        {
            engine.table(predicate, true);
        }
        for (&predicate, walker) in &mut self.walkers {
            walker.sees_only_labels = walks::sees_only_labels(engine, predicate, *walker);
        }
        Ok(true)
    }

    /// Notes whether the program draws and whether it measures. Returns whether it names trials.
    fn survey(&mut self, engine: &mut Engine, rules: &Rules, has_model: bool) -> bool {
        let (own, terms) = (engine.predicates(), &mut engine.terms);
        let mut names_trials = has_model;
        for clause in rules.values().flatten().filter(|clause| clause.body != Term::TRUE) {
            goals::rewrite(terms, clause.body, &mut |terms, goal| {
                self.measures |= goals::is_measuring(terms, goal)
                    && indicator(terms, goal).is_some_and(|called| !own.contains(&called));
                match crate::reading::parts(terms, goal) {
                    Some(("msw", [_, _])) => self.draws = true,
                    Some(("msw" | "nd", [_, _, _])) => names_trials = true,
                    _ => {}
                }
                goal
            });
        }
        names_trials
    }

    /// What to solve for a stored goal: a conjunction that starts with `'$answer'(Goal)`. An instance that the goal leaves
    /// unbound stays so in its answers; the second result says whether there is one.
    pub(crate) fn question(&self, engine: &mut Engine, goal: Term) -> (Term, bool) {
        let (is_problog, terms) = (engine.flags.problog, &mut engine.terms);
        let mut body = if self.has_scopes { control::with_scopes(terms, goal) } else { goal };
        let unbound = if goal.is_ground() { Vec::new() } else { self.instances.unbound(terms, Term::NIL, body) };
        if !unbound.is_empty() {
            let count = terms.variables(goal).into_iter().max().map_or(0, |last| last + 1);
            body = terms
                .substitute(body, &|number| Term::var(if unbound.contains(&number) { number + count } else { number }));
            body = instances::with_fresh(terms, &unbound.iter().map(|number| number + count).collect::<Vec<_>>(), body);
        }
        let body = Control { dependencies: &self.dependencies, measures: true, is_problog }.rewrite(terms, body);
        let body = if terms.callable(body).is_some() { body } else { terms.named("call", &[body]) };
        let answer = terms.named("$answer", &[goal]);
        (terms.compound(Atom::COMMA, &[answer, body]), !unbound.is_empty())
    }
}

/// Moves the clauses of a temporal predicate to its table, and leaves the clause that calls that.
fn abstract_instance(
    engine: &mut Engine,
    place: flows::Place,
    clauses: &[Clause],
    has_model: bool,
) -> Result<Option<Walker>, Error> {
    let table = instances::table_of(&mut engine.terms, place.0);
    for clause in clauses {
        let arguments = arguments(&engine.terms, clause.head);
        let head = engine.terms.compound(table.name, &arguments);
        add(engine, &Clause { head, ..*clause })?;
    }
    engine.table(table, !engine.is_tabled(place.0));
    engine.untable(place.0);
    let walker = if has_model { walks::define_probe(engine, place, clauses)? } else { None };
    let terms = &mut engine.terms;
    let (head, mut body) = instances::wrapper(terms, place);
    if walker.is_some() {
        let mut goals = terms.operands(body, Atom::COMMA);
        goals[1] = terms.named("$walk", &[Term::atom(place.0.name), goals[1]]);
        body = terms.nest(Atom::COMMA, &goals[..2], goals[2]);
    }
    replace(engine, place.0, &[Clause { head, body, span: clauses[0].span }])?;
    Ok(walker)
}

fn rules(engine: &mut Engine) -> Rules {
    let mut with_rules = engine.predicates();
    with_rules.retain(|&predicate| engine.has_rules(predicate));
    with_rules.into_iter().map(|predicate| (predicate, engine.clauses(predicate))).collect()
}

fn replace(engine: &mut Engine, predicate: Indicator, clauses: &[Clause]) -> Result<(), Error> {
    engine.remove_clauses(predicate);
    clauses.iter().try_for_each(|clause| add(engine, clause))
}

fn add(engine: &mut Engine, clause: &Clause) -> Result<(), Error> {
    let term = engine.terms.compound(Atom::NECK, &[clause.head, clause.body]);
    engine.add_clause(term, clause.span)
}
