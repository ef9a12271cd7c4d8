//! Gives negation, conditions, cuts and `findall/3` their meaning in each world, where a goal is uncertain.
//!
//! `(If -> Then ; Else)` becomes `('$first'(If), Then ; tnot(If), Else)`, where `'$first'` gives each solution in the
//! worlds in which it is the first. A cut after an uncertain goal is such a condition, with the later clauses for its
//! `Else`. Whatever is not rewritten here, the engine refuses rather than lose a world.

use surely_prolog::{Atom, Clause, Term, Terms};

use super::dependencies::Dependencies;
use super::goals::{arguments, rewrite};
use crate::reading::{SCOPED, parts};

/// What the program as a whole requires of each body.
#[derive(Clone, Copy)]
pub(super) struct Control<'a> {
    pub(super) dependencies: &'a Dependencies,
    /// Whether a float may stand for a probability.
    pub(super) measures: bool,
    pub(super) is_problog: bool,
}

impl Control<'_> {
    pub(super) fn rewrite(self, terms: &mut Terms, body: Term) -> Term {
        rewrite(terms, body, &mut |terms, goal| self.replace(terms, goal).unwrap_or(goal))
    }

    fn replace(self, terms: &mut Terms, goal: Term) -> Option<Term> {
        let (dependencies, fail) = (self.dependencies, Term::atom(Atom::FAIL));
        match parts(terms, goal)? {
            ("\\+" | "not", &[denied]) => dependencies.chooses_or_tables(terms, denied).then(|| tnot(terms, denied)),
            ("forall", &[each, holds]) => dependencies.chooses_or_tables(terms, goal).then(|| {
                let fails = tnot(terms, holds);
                let counterexample = terms.compound(Atom::COMMA, &[each, fails]);
                tnot(terms, counterexample)
            }),
            ("findall", &[template, each, list]) => dependencies
                .chooses_or_tables(terms, each)
                .then(|| terms.named("$uncertain_findall", &[template, each, list])),
            (";" | "|", &[left, otherwise]) => match parts(terms, left)? {
                ("->", &[condition, then]) => self.branch(terms, condition, true, then, otherwise),
                ("*->", &[condition, then]) => self.branch(terms, condition, false, then, otherwise),
                _ => None,
            },
            ("->", &[condition, then]) => self.branch(terms, condition, true, then, fail),
            ("is_list", &[list]) if self.is_problog => Some(terms.named("$open_list", &[list])),
            ("clause", &[head, body]) if self.is_problog => Some(terms.named("$written_clause", &[head, body])),
            ("once", &[condition]) => self.branch(terms, condition, true, Term::TRUE, fail),
            ("ignore", &[condition]) => self.branch(terms, condition, true, Term::TRUE, Term::TRUE),
            ("<" | ">" | "=<" | ">=" | "=:=" | "=\\=", &[left, right]) if self.measures => {
                let operator = Term::atom(terms.callable(goal)?.0);
                left.as_var().or(right.as_var()).map(|_| terms.named("$compare", &[operator, left, right]))
            }
            _ => None,
        }
    }

    fn branch(self, terms: &mut Terms, condition: Term, commits: bool, then: Term, otherwise: Term) -> Option<Term> {
        self.dependencies.chooses(terms, condition).then(|| branch(terms, condition, commits, then, otherwise))
    }

    /// Folds each clause with a cut after an uncertain goal, and all that follow it, into one.
    pub(super) fn fold_cuts(self, terms: &mut Terms, clauses: &mut Vec<Clause>) {
        let is_uncertain = |terms: &mut Terms, clause: &Clause| {
            split_at_cut(terms, clause.body).is_some_and(|(before, _)| self.dependencies.chooses(terms, before))
        };
        let Some(first) = clauses.iter().position(|clause| is_uncertain(terms, clause)) else { return };
        let folded = clauses.split_off(first);
        let span = folded[0].span;
        let Some((name, arity)) = terms.callable(folded[0].head).map(|(name, arguments)| (name, arguments.len()))
        else {
            return;
        };
        let parameters: Vec<Term> = (0..arity as u32).map(Term::var).collect();
        let all = terms.list(&parameters);
        let (mut rest, mut fresh) = (Term::atom(Atom::FAIL), arity as u32);
        for clause in folded.iter().rev() {
            let patterns = arguments(terms, clause.head);
            let patterns = terms.list(&patterns);
            let [patterns, body] =
                [patterns, clause.body].map(|term| terms.substitute(term, &|number| Term::var(number + fresh)));
            fresh = [patterns, body]
                .iter()
                .flat_map(|&term| terms.variables(term))
                .fold(fresh, |next, used| next.max(used + 1));
            let matches = terms.compound(Atom::EQUALS, &[all, patterns]);
            rest = match split_at_cut(terms, body) {
                Some((before, after)) => {
                    let condition = terms.compound(Atom::COMMA, &[matches, before]);
                    branch(terms, condition, true, after, rest)
                }
                None => {
                    let own = terms.compound(Atom::COMMA, &[matches, body]);
                    terms.compound(Atom::SEMICOLON, &[own, rest])
                }
            };
        }
        clauses.push(Clause { head: terms.compound(name, &parameters), body: rest, span });
    }
}

fn tnot(terms: &mut Terms, goal: Term) -> Term {
    terms.compound(Atom::TNOT, &[goal])
}

fn branch(terms: &mut Terms, condition: Term, commits: bool, then: Term, otherwise: Term) -> Term {
    // A cut within a condition is local to it.
    let holds = terms.named(if commits { "$first" } else { "call" }, &[condition]);
    let taken = terms.compound(Atom::COMMA, &[holds, then]);
    if otherwise == Term::atom(Atom::FAIL) {
        return taken;
    }
    let fails = tnot(terms, condition);
    let passed = terms.compound(Atom::COMMA, &[fails, otherwise]);
    terms.compound(Atom::SEMICOLON, &[taken, passed])
}

/// The goals before and after the first cut of a conjunction.
fn split_at_cut(terms: &mut Terms, body: Term) -> Option<(Term, Term)> {
    let goals = terms.operands(body, Atom::COMMA);
    let cut = goals.iter().position(|&goal| goal == Term::atom(Atom::CUT))?;
    Some((terms.nest(Atom::COMMA, &goals[..cut], Term::TRUE), terms.nest(Atom::COMMA, &goals[cut + 1..], Term::TRUE)))
}

/// A body that is never taken for certain. With `msw/2`, an answer that needs no draw may have other derivations that do
/// draw, and so change which trials come after it.
pub(super) fn keep_derivations(terms: &mut Terms, body: Term) -> Term {
    let goals = terms.operands(body, Atom::COMMA);
    if goals.iter().any(|&goal| matches!(parts(terms, goal), Some(("msw" | "$choice" | "$kept", _)))) {
        return body;
    }
    let kept = terms.named("$kept", &[]);
    terms.compound(Atom::COMMA, &[body, kept])
}

/// Makes `Scope:Goal` a call of the predicate that holds the scoped clauses.
pub(super) fn with_scopes(terms: &mut Terms, body: Term) -> Term {
    rewrite(terms, body, &mut |terms, goal| match terms.arguments::<2>(goal, Atom::COLON) {
        Some(arguments) => terms.named(SCOPED, &arguments),
        None => goal,
    })
}
