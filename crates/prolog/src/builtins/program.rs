//! Built-ins that read or change the state of the engine: clauses, tables, global variables.

use rand::SeedableRng;
use surely_base::{Failure, Span};

use super::Definitions;
use crate::database::{Placement, PredicateId, Space};
use crate::{Atom, Engine, Error, Literal, LiteralKind, Number, Term};

pub(super) const PROGRAM: Definitions = &[
    ("assert", 1, |e, a| e.assert(a[0], Placement::Last)),
    ("assertz", 1, |e, a| e.assert(a[0], Placement::Last)),
    ("asserta", 1, |e, a| e.assert(a[0], Placement::First)),
    ("$make_dynamic", 1, |e, a| e.dynamic_predicate(e.qualified(a[0])).map(|_| true)),
    ("$predicates", 1, |e, a| {
        let predicates: Vec<Term> =
            e.predicates().iter().map(|known| e.terms.new_indicator(known.name, known.arity)).collect();
        Ok(e.unify_list(a[0], &predicates))
    }),
    ("$properties", 2, properties),
    ("$expand_grammar", 2, |e, a| {
        let rule = e.terms.store(a[0]);
        let (clause, mut variables) = (e.expand_grammar(rule)?, e.terms.live_variables(a[0], usize::MAX));
        let clause = e.terms.instantiate_with(clause, &mut variables);
        Ok(e.terms.unify(a[1], clause))
    }),
    ("nb_setval", 2, |e, a| {
        let key = e.check_effect().and_then(|()| e.atom_argument(a[0]))?;
        e.builtins.globals.insert(key, e.terms.export_one(a[1]));
        Ok(true)
    }),
    ("nb_current", 2, |e, a| Ok(e.global(a[0])?.is_some_and(|value| e.terms.unify(a[1], value)))),
    ("nb_getval", 2, |e, a| match e.global(a[0])? {
        Some(value) => Ok(e.terms.unify(a[1], value)),
        None => Err(e.terms.error("existence_error", &["variable"], Some(a[0]))),
    }),
    ("abolish_all_tables", 0, |e, _| {
        e.abolish_tables();
        Ok(true)
    }),
    ("$swap_conditions", 2, |e, a| {
        e.tables.note_untracked_use();
        let old = std::mem::replace(&mut e.machine.conditions, a[1]);
        Ok(e.terms.unify(a[0], old))
    }),
    ("$delayed_goals", 1, |e, a| {
        let goals: Vec<Term> = e.literals().into_iter().map(|literal| e.literal_goal(literal)).collect();
        let goals: Vec<Term> = goals.into_iter().map(|goal| e.terms.instantiate(goal)).collect();
        Ok(e.unify_list(a[0], &goals))
    }),
    ("$seed", 1, |e, a| {
        e.arithmetic.random = SeedableRng::seed_from_u64(e.integer(a[0])? as u64);
        Ok(true)
    }),
    ("get_time", 1, |e, a| {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let now = e.terms.new_number(&Number::Float(now));
        Ok(e.terms.unify(a[0], now))
    }),
    ("$steps", 1, |e, a| Ok(e.terms.unify(a[0], Term::count(e.steps() as usize)))),
    // A counter is a cell that backtracking does not reset.
    ("$new_counter", 1, |e, a| {
        let counter = e.terms.new_compound(Atom::COUNTER, &[Term::int(0), e.machine.conditions]);
        Ok(e.terms.unify(a[0], counter))
    }),
    ("$count", 2, count),
    ("$second_solution", 0, |e, _| {
        let place = e.describe_site();
        Err(Failure::Refused(format!("the goal of setup_call_cleanup/3{place} has a second solution")).into())
    }),
    ("halt", 0, |_, _| Err(Error::halt())),
    ("halt", 1, |e, a| match e.integer(a[0])? {
        0 => Err(Error::halt()),
        status => {
            Err(surely_base::Diagnostic::error(Span::NONE, format!("the program halted with status {status}")).into())
        }
    }),
];

impl Engine {
    /// Whether a running program may change a predicate. In ProbLog it may change any of its own.
    pub(crate) fn may_change(&self, id: PredicateId) -> bool {
        self.database[id].dynamic || (self.flags.problog && self.database[id].space == Space::User)
    }

    /// The predicate of a head, which is made dynamic if it is new.
    fn dynamic_predicate(&mut self, (module, head): (Option<Atom>, Term)) -> Result<PredicateId, Error> {
        let indicator = self.indicator_of(head)?;
        let own = self.database.find_defined(Space::User, indicator);
        let shared = || self.database.find_defined(Space::System, indicator).filter(|&id| self.database[id].dynamic);
        let id = own.or_else(shared).map_or_else(|| self.definable(Space::User, indicator), Ok)?;
        self.claim(id, module)?;
        let is_used = !self.database[id].clauses.is_empty();
        if is_used && !self.may_change(id) {
            return Err(self.terms.permission_error("modify", "static_procedure", indicator));
        }
        if !self.database[id].dynamic {
            self.declare_dynamic(indicator);
        }
        Ok(id)
    }

    fn assert(&mut self, clause: Term, placement: Placement) -> Result<bool, Error> {
        self.check_effect()?;
        let (head, body, module) = self.split_clause(clause);
        let id = self.dynamic_predicate((module, head))?;
        // The head itself is not stored, so a fact of small integers and atoms takes no room once it is erased.
        let (mut row, parts) = (Vec::new(), self.terms.callable(head).map_or(&[][..], |(_, parts)| parts));
        self.terms.store_row(&[parts, &[body]].concat(), &mut row, &mut Vec::new());
        self.check_fault()?;
        let body = row.pop().unwrap_or(Term::TRUE);
        self.insert(id, &row, body, Span::NONE, placement).map(|()| true)
    }

    fn global(&mut self, key: Term) -> Result<Option<Term>, Error> {
        let key = self.atom_argument(key)?;
        Ok(self.builtins.globals.get(&key).map(|block| self.terms.import_one(block)))
    }

    /// The stored goal that a literal stands for: an answer, `tnot` of one, or `'$mark'(N)`.
    pub fn literal_goal(&mut self, literal: Literal) -> Term {
        match literal.kind() {
            LiteralKind::Mark(number) => self.terms.named("$mark", &[Term::int(i64::from(number))]),
            LiteralKind::Positive(node) => self.goal_of(node),
            LiteralKind::Negative(node) => {
                let goal = self.goal_of(node);
                self.terms.compound(Atom::TNOT, &[goal])
            }
        }
    }
}

/// `'$count'(Counter, Count)`: adds one.
fn count(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let counter = engine.terms.arguments(arguments[0], Atom::COUNTER).filter(|_| arguments[0].is_live());
    let Some((Some(before), conditions)) = counter.map(|[count, conditions]| (count.as_int(), conditions)) else {
        return Ok(false);
    };
    if engine.flags.uncertain && !engine.terms.identical(conditions, engine.machine.conditions) {
        let place = engine.describe_site();
        return Err(Failure::Refused(format!("the count of solutions{place} depends on a random choice")).into());
    }
    engine.terms.set(arguments[0].address() + 1, Term::int(before + 1));
    Ok(engine.terms.unify(arguments[1], Term::int(before + 1)))
}

/// `'$properties'(Head, List)`, which fails if the predicate has no definition.
fn properties(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let indicator = engine.indicator_of(engine.unqualified(arguments[0]))?;
    let Some(id) = engine.resolve(Space::User, indicator) else { return Ok(false) };
    let predicate = &engine.database[id];
    let flags = [
        ("defined", true),
        ("visible", true),
        (if predicate.dynamic { "dynamic" } else { "static" }, true),
        ("built_in", predicate.space == Space::System),
        ("tabled", predicate.tabled),
        ("incremental", predicate.incremental),
    ];
    let mut list: Vec<Term> = flags.iter().filter(|flag| flag.1).map(|flag| engine.terms.atom(flag.0).into()).collect();
    if predicate.native.is_none() {
        let count = Term::count(predicate.clauses.len() - predicate.erasures as usize);
        list.push(engine.terms.new_named("number_of_clauses", &[count]));
    }
    Ok(engine.unify_list(arguments[1], &list))
}
