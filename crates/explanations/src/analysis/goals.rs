//! The structure of a clause body: which of its parts are goals.

use smallvec::SmallVec;
use surely_prolog::{Indicator, Term, Terms};

use crate::deep;
use crate::reading::parts;

/// What a predicate does with one of its arguments.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Data,
    Goal,
    /// A goal whose probability is taken, so that its choices are not those of the caller.
    Measured,
    /// A goal that lacks so many arguments.
    Closure(usize),
}

/// A leaf of a body.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// A goal that is no control construct, and whether it lies within a measured one.
    Goal(Term, bool),
    /// An argument of a control construct that is not called.
    Data(Term),
}

/// The predicate of a goal.
pub(crate) fn indicator(terms: &Terms, goal: Term) -> Option<Indicator> {
    terms.callable(goal).map(|(name, arguments)| Indicator { name, arity: arguments.len() })
}

/// The roles of the first arguments of a control construct. Any further ones are data.
fn roles(name: &str, arity: usize) -> Option<SmallVec<[Role; 3]>> {
    use Role::{Closure, Data, Goal, Measured};
    let roles: &[Role] = match (name, arity) {
        ("," | ";" | "|" | "->" | "*->" | "forall", 2) => &[Goal, Goal],
        ("\\+" | "not" | "tnot" | "once" | "ignore" | "call" | "$first", 1) => &[Goal],
        ("findall", 3 | 4)
        | ("bagof" | "setof" | "aggregate_all" | "all" | "all_or_none" | "$uncertain_findall", 3) => &[Data, Goal],
        ("^", 2) => &[Data, Goal],
        ("catch", 3) => &[Goal, Data, Goal],
        ("aggregate", 5) => &[Data, Data, Data, Goal],
        ("prob", 3) => &[Measured, Measured],
        ("prob" | "log_prob" | "lin_prob" | "nonlin_prob", 1 | 2)
        | ("subquery", 2 | 3 | 5)
        | ("expected_reward", 2 | 3)
        | ("prob_min" | "prob_max" | "viterbi", 2) => &[Measured],
        ("call" | "maplist" | "foldl", 2..) | ("convlist", 3) => &[Closure(arity - 1)],
        ("include" | "exclude", 3) | ("partition", 4) => &[Closure(1)],
        ("phrase", 2 | 3) => &[Closure(2)],
        _ => return None,
    };
    Some(roles.into())
}

/// The leaves of a body, from left to right.
pub(super) fn leaves(terms: &mut Terms, body: Term) -> Vec<Part> {
    let (mut found, mut pending) = (Vec::new(), vec![(body, false)]);
    while let Some((goal, measured)) = pending.pop() {
        let Some((name, arguments)) = parts(terms, goal) else {
            found.push(Part::Data(goal));
            continue;
        };
        let Some(roles) = roles(name, arguments.len()) else {
            found.push(Part::Goal(goal, measured));
            continue;
        };
        let (is_call, arguments) = (name == "call", arguments.to_vec());
        for (position, &argument) in arguments.iter().enumerate().rev() {
            match (roles.get(position), terms.callable(argument)) {
                (Some(Role::Goal), _) => pending.push((argument, measured)),
                (Some(Role::Measured), _) => pending.push((argument, true)),
                (Some(&Role::Closure(missing)), Some((name, given))) => {
                    let more = if is_call { arguments[1..].to_vec() } else { vec![Term::NIL; missing] };
                    let all = [given, &more].concat();
                    pending.push((terms.compound(name, &all), measured));
                }
                (None, _) if is_call && terms.callable(arguments[0]).is_some() => {}
                _ => found.push(Part::Data(argument)),
            }
        }
    }
    found
}

/// The goals that a body calls itself, and not for their probability.
pub(super) fn calls(terms: &mut Terms, body: Term) -> Vec<Term> {
    let own = |part| if let Part::Goal(goal, false) = part { Some(goal) } else { None };
    leaves(terms, body).into_iter().filter_map(own).collect()
}

/// Whether a goal takes the probability of another, or an expectation.
pub(super) fn is_measuring(terms: &Terms, goal: Term) -> bool {
    parts(terms, goal)
        .and_then(|(name, arguments)| roles(name, arguments.len()))
        .is_some_and(|roles| roles[0] == Role::Measured)
}

/// Replaces each goal of a body, control constructs included, from the outside in.
pub(super) fn rewrite(terms: &mut Terms, goal: Term, replace: &mut dyn FnMut(&mut Terms, Term) -> Term) -> Term {
    let goal = replace(terms, goal);
    let Some((name, arguments)) = terms.callable(goal) else { return goal };
    let Some(roles) = roles(terms.name(name), arguments.len()) else { return goal };
    let mut arguments = arguments.to_vec();
    for (argument, role) in arguments.iter_mut().zip(roles) {
        if matches!(role, Role::Goal | Role::Measured) {
            *argument = deep(|| rewrite(terms, *argument, replace));
        }
    }
    terms.compound(name, &arguments)
}

/// How often any of some variables occurs in a stored term.
pub(super) fn occurrences(terms: &Terms, term: Term, variables: &[u32]) -> usize {
    let (mut count, mut pending) = (0, vec![term]);
    while let Some(next) = pending.pop() {
        match (next.as_var(), terms.callable(next)) {
            (Some(variable), _) => count += usize::from(variables.contains(&variable)),
            (_, Some((_, arguments))) if !next.is_ground() => pending.extend(arguments),
            _ => {}
        }
    }
    count
}

/// The arguments of a goal; none for anything else.
pub(crate) fn arguments(terms: &Terms, goal: Term) -> Vec<Term> {
    terms.callable(goal).map_or(Vec::new(), |(_, arguments)| arguments.to_vec())
}

/// A stored compound with one argument replaced.
pub(crate) fn with_argument(terms: &mut Terms, compound: Term, position: usize, argument: Term) -> Term {
    let Some((name, arguments)) = terms.callable(compound) else { return compound };
    let mut arguments = SmallVec::<[Term; 8]>::from_slice(arguments);
    arguments[position] = argument;
    terms.compound(name, &arguments)
}
