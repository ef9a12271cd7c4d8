//! Generated programs with recursion and negation, against the alternating fixed point.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{answers, engine, sorted};

const CONSTANTS: usize = 3;
const PREDICATES: usize = 4;

/// A predicate, and its argument: `X`, `Y` or a constant.
type Atom = (usize, usize);

struct Rule {
    head: Atom,
    body: Vec<(bool, Atom)>,
}

fn text(rules: &[Rule], negation: &str) -> String {
    let atom = |(predicate, argument): Atom| format!("p{predicate}({})", ["X", "Y", "0", "1", "2"][argument]);
    let mut text = "d(0). d(1). d(2).\n".to_owned();
    text.extend((0..PREDICATES).map(|predicate| format!(":- table p{predicate}/1.\n")));
    for rule in rules {
        let goal = |&(sign, goal): &(bool, Atom)| match sign {
            true => format!("{}, ", atom(goal)),
            false => format!("d(X), d(Y), {negation}({}), ", atom(goal)),
        };
        text += &format!("{} :- {}d(X), d(Y).\n", atom(rule.head), rule.body.iter().map(goal).collect::<String>());
    }
    text
}

/// The least model in which exactly the atoms outside `assumed` count as negated.
fn consequences(rules: &[Rule], assumed: &BTreeSet<Atom>) -> BTreeSet<Atom> {
    let mut model = BTreeSet::new();
    loop {
        let before = model.len();
        for (rule, values) in rules.iter().flat_map(|rule| (0..CONSTANTS * CONSTANTS).map(move |values| (rule, values)))
        {
            let ground =
                |(predicate, argument): Atom| (predicate, [values % CONSTANTS, values / CONSTANTS, 0, 1, 2][argument]);
            if rule.body.iter().all(
                |&(sign, atom)| if sign { model.contains(&ground(atom)) } else { !assumed.contains(&ground(atom)) },
            ) {
                model.insert(ground(rule.head));
            }
        }
        if model.len() == before {
            return model;
        }
    }
}

#[test]
fn generated_programs_have_their_well_founded_model() {
    let mut undefined = 0;
    for seed in 0..400 {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let atom = |random: &mut Xoshiro256PlusPlus| {
            (random.random_range(0..PREDICATES), random.random_range(0..2 + CONSTANTS))
        };
        let rules: Vec<Rule> = (0..random.random_range(3..14))
            .map(|_| Rule {
                head: atom(random),
                body: (0..random.random_range(0..4)).map(|_| (random.random_bool(0.55), atom(random))).collect(),
            })
            .collect();
        let sure = (0..PREDICATES * CONSTANTS)
            .fold(BTreeSet::new(), |sure, _| consequences(&rules, &consequences(&rules, &sure)));
        let possible = consequences(&rules, &sure);
        undefined += possible.len() - sure.len();
        let written = |atom: &Atom| format!("p{}({}){}", atom.0, atom.1, if sure.contains(atom) { "" } else { "?" });
        let program = text(&rules, "tnot");
        let mut engine = engine(&program);
        for _ in 0..6 {
            let (predicate, argument) = atom(random);
            let is_asked = |atom: &&Atom| atom.0 == predicate && (argument < 2 || atom.1 == argument - 2);
            let expected: Vec<String> = possible.iter().filter(is_asked).map(written).collect();
            let goal = format!("p{predicate}({})", ["_", "_", "0", "1", "2"][argument]);
            assert_eq!(sorted(&mut engine, &goal), expected, "{goal} in\n{program}");
        }
    }
    assert!(undefined > 200);
}

#[test]
fn plain_negation_in_a_loop_is_well_founded_too() {
    let mut engine = engine(":- table p/0, q/0, r/0. p :- \\+ q. q :- \\+ p. r :- \\+ (r, fail), tnot(member(_, [])).");
    assert_eq!([answers(&mut engine, "p"), answers(&mut engine, "r")], [["p?"], ["r"]]);
    assert_eq!(answers(&mut engine, "call_delays(tnot(q), _)"), ["call_delays(tnot(q),tnot(q))"]);
}

#[test]
fn a_cut_after_a_suspended_call_prunes_only_what_follows_it() {
    let mut engine = engine(
        ":- table n/1. n(Y) :- n(X), X < 3, step(X, Y). n(0). step(X, Y) :- n(X), between(1, 9, D), !, Y is X + D.",
    );
    assert_eq!(sorted(&mut engine, "n(_)"), ["n(0)", "n(1)", "n(2)", "n(3)"]);
}
