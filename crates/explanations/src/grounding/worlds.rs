//! Built-in predicates that look at all solutions of an uncertain goal, and so have another result in each world.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use surely_base::Budget;
use surely_prolog::{Atom, Engine, Error, Literal, LiteralKind, Reply, Term};

use super::misuse;
use crate::analysis::arguments;
use crate::explainer::{Builtin, State};
use crate::factoring::{Diagram, Factoring};
use crate::grammar::{Instant, Nonterminal, Symbol, Traits};
use crate::{Explainer, deep};

pub(super) const BUILTINS: &[(&str, usize, Builtin)] = &[
    ("$uncertain_findall", 3, |explainer, engine, given| explainer.find_all(engine, given, false)),
    ("$distinct_findall", 3, |explainer, engine, given| explainer.find_all(engine, given, true)),
    ("$first", 1, first),
    ("$assume", 3, assume),
];

/// The most trials over which `findall/3` keeps track of the worlds that are left.
const MOST_TRIALS: usize = 32;

/// An instance of a template, and the symbols under which it is one.
type Found = (Term, Vec<Symbol>);

impl Explainer {
    /// The solutions of a live goal. They are in Prolog's order, with its repetitions, if `ordered`; but a call with
    /// infinitely many proofs has each answer once.
    fn solutions(&self, engine: &mut Engine, template: Term, goal: Term, ordered: bool) -> Result<Vec<Found>, Error> {
        let [answer, proofs] = ["$answer", "$proofs"].map(|name| engine.terms.atom(name));
        let goals = [(answer, template), (if ordered { proofs } else { Atom::CALL }, goal)]
            .map(|(name, argument)| engine.terms.new_compound(name, &[argument]));
        let whole = engine.terms.new_compound(Atom::COMMA, &goals);
        let solutions = deep(|| engine.solve(whole))?;
        let state = &mut *self.state();
        let instance = |term| arguments(&engine.terms, arguments(&engine.terms, term)[0])[0];
        let found = solutions
            .iter()
            .filter_map(|solution| Some((instance(solution.term), state.symbols(engine, &solution.literals)?)));
        Ok(found.collect())
    }

    fn find_all(&self, engine: &mut Engine, given: &[Term], distinct: bool) -> Result<Reply, Error> {
        let &[template, goal, list] = given else { return Ok(Reply::Fail) };
        let mut tail = engine.terms.store(list);
        while let Some([_, rest]) = engine.terms.arguments(tail, Atom::CONS) {
            tail = rest;
        }
        if tail != Term::NIL && tail.as_var().is_none() {
            return Err(misuse(
                engine,
                format!("the last argument of `findall/3` is not a list: `{}`", engine.text(list)),
            ));
        }
        let found = self.solutions(engine, template, goal, !distinct)?;
        let mut grouped: IndexMap<(Term, usize), Vec<Vec<Symbol>>, FxBuildHasher> = IndexMap::default();
        for (position, (instance, body)) in found.into_iter().enumerate() {
            grouped.entry((instance, if distinct { 0 } else { position })).or_default().push(body);
        }
        let state = &mut *self.state();
        let [certain, maybe, sublist] = ["certain", "maybe", "$sublist"].map(|name| engine.terms.atom(name));
        let mut uncertain = Vec::new();
        let item = |((instance, _), bodies): ((Term, usize), Vec<Vec<Symbol>>)| {
            let instance = engine.terms.instantiate(instance);
            if bodies.iter().any(Vec::is_empty) {
                return engine.terms.new_compound(certain, &[instance]);
            }
            let holds = state.any(bodies);
            uncertain.push(holds);
            let [holds, fails] = [state.observed(holds), Symbol::Not(holds, Instant::NOW)]
                .map(|symbol| number_of(state.derivations.mark(symbol)));
            engine.terms.new_compound(maybe, &[instance, holds, fails])
        };
        let items: Vec<Term> = grouped.into_iter().map(item).collect();
        let items = engine.terms.new_list(&items, Term::NIL);
        state.import(engine)?;
        let worlds = if state.are_correlated(&uncertain) { Term::int(Diagram::TRUE.0.into()) } else { Term::NIL };
        Ok(Reply::Call(engine.terms.new_compound(sublist, &[items, worlds, list])))
    }
}

impl State {
    /// Whether some goals depend on so few choices that it pays to find out which combinations of them are possible.
    fn are_correlated(&self, goals: &[Nonterminal]) -> bool {
        let grammar = &self.grammar;
        if goals.len() < 2 || grammar.traits_of(goals).has(Traits::DRAWS | Traits::SHIFTS | Traits::UNSTRATIFIED) {
            return false;
        }
        let mut trials = FxHashSet::default();
        grammar.reachable(goals).flat_map(|goal| grammar.symbols(goal)).all(|symbol| {
            if let Symbol::Trial(outcome, at) = *symbol {
                trials.insert((grammar.switches.locate(outcome).0, at));
            }
            trials.len() <= MOST_TRIALS
        })
    }

    /// The symbol for a goal that holds, and whose unnamed trials are left for the goals after it to draw again.
    fn observed(&mut self, goal: Nonterminal) -> Symbol {
        if self.analysis.draws {
            Symbol::Not(self.grammar.define([[Symbol::Not(goal, Instant::NOW)]]), Instant::NOW)
        } else {
            Symbol::Goal(goal, Instant::NOW)
        }
    }
}

fn number_of(mark: Literal) -> Term {
    if let LiteralKind::Mark(number) = mark.kind() { Term::int(number.into()) } else { Term::NIL }
}

/// `'$assume'(Mark, Worlds, Fewer)`. If the worlds are the number of a diagram, it fails where none is left.
fn assume(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let number = |term| engine.terms.resolve(term).as_int().and_then(|number| u32::try_from(number).ok());
    let (Some(mark), worlds) = (number(given[0]), number(given[1])) else { return Ok(Reply::Fail) };
    let State { derivations, grammar, .. } = &mut *explainer.state();
    let mut fewer = Term::NIL;
    if let Some((worlds, symbol)) = worlds.zip(derivations.symbol(mark)) {
        let factoring = derivations.worlds.get_or_insert_with(|| Factoring::new(&Budget::unlimited()));
        match factoring.restricted(grammar, Diagram(worlds), symbol) {
            Some(Diagram::FALSE) => return Ok(Reply::Fail),
            Some(left) => fewer = Term::int(left.0.into()),
            None => {}
        }
    }
    engine.assume(Literal::mark(mark));
    Ok(engine.terms.unify(given[2], fewer).into())
}

/// `'$first'(Goal)`: each solution, in the worlds that have no earlier one.
fn first(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let (goal, is_ground) = (given[0], engine.terms.store(given[0]).is_ground());
    let mut found = explainer.solutions(engine, goal, goal, !is_ground)?;
    found.truncate(found.iter().position(|(_, body)| body.is_empty()).map_or(found.len(), |certain| certain + 1));
    let state = &mut *explainer.state();
    let (mut cases, mut earlier) = (Vec::new(), None);
    for run in found.chunk_by(|a, b| a.0 == b.0) {
        let (instance, bodies) = (engine.terms.instantiate(run[0].0), run.iter().map(|(_, body)| body.clone()));
        if earlier.is_none() && bodies.clone().any(|body| body.is_empty()) {
            cases.push((instance, None));
            break;
        }
        let own = Symbol::Goal(state.any(bodies.collect()), Instant::NOW);
        let only = earlier.map_or(own, |earlier| {
            Symbol::Goal(state.grammar.define([[Symbol::Not(earlier, Instant::NOW), own]]), Instant::NOW)
        });
        cases.push((instance, Some(state.derivations.mark(only))));
        earlier = Some(
            state.any(
                earlier
                    .map(|earlier| Symbol::Goal(earlier, Instant::NOW))
                    .into_iter()
                    .chain([own])
                    .map(|symbol| vec![symbol])
                    .collect(),
            ),
        );
    }
    state.import(engine)?;
    Ok(Reply::Each(goal, cases))
}
