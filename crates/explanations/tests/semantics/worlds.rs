//! Generated programs against an enumeration of their worlds.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_base::number::rational::ratio;
use surely_base::{Outcome, Rational};

use crate::{Program, assert_near};

const FACTS: usize = 5;
/// The atoms after the facts come in strata of three, and deny only those of lower strata.
const ATOMS: usize = FACTS + 6;

struct Rule {
    head: usize,
    body: Vec<(usize, bool)>,
}

fn stratum(atom: usize) -> usize {
    atom.checked_sub(FACTS).map_or(0, |derived| 1 + derived / 3)
}

fn model(rules: &[Rule], world: usize) -> usize {
    let mut holding = world;
    for level in (1..=2).flat_map(|level| [level; 3]) {
        for rule in rules.iter().filter(|rule| stratum(rule.head) == level) {
            holding |=
                usize::from(rule.body.iter().all(|&(atom, sign)| (holding >> atom & 1 == 1) == sign)) << rule.head;
        }
    }
    holding
}

#[test]
fn cycles_and_negation_have_the_meaning_of_their_worlds() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..40 {
        let mut rule = |number: usize| {
            let head = FACTS + number % (ATOMS - FACTS);
            let literal = |_| {
                let atom = random.random_range(0..FACTS + 3 * stratum(head));
                (atom, stratum(atom) == stratum(head) || random.random_bool(0.6))
            };
            Rule { head, body: (0..1 + number % 3).map(literal).collect() }
        };
        let rules: Vec<Rule> = (0..14).map(&mut rule).collect();
        let mut text: String = (0..FACTS).map(|fact| format!("{}/7::a({fact}).\n", fact + 1)).collect();
        for Rule { head, body } in &rules {
            let goals: Vec<String> =
                body.iter().map(|&(atom, sign)| format!("{}a({atom})", if sign { "" } else { "\\+ " })).collect();
            text += &format!("a({head}) :- {}.\n", goals.join(", "));
        }
        let weight = |world: usize| {
            (0..FACTS as i64).fold(Rational::ONE, |all, fact| {
                all * ratio(if world >> fact & 1 == 1 { fact + 1 } else { 6 - fact }, 7)
            })
        };
        let mut program = Program::load(&text).unwrap();
        // The same, but for a scheduler that decides the first two facts.
        let rest = text.splitn(3, '\n').last().unwrap();
        let mut scheduled =
            Program::load(&format!("values(d, [no, yes]). a(N) :- member(N, [0, 1]), nd(d, N, yes).\n{rest}")).unwrap();
        for atom in FACTS..ATOMS {
            let worlds = (0..1 << FACTS).filter(|&world| model(&rules, world) >> atom & 1 == 1);
            let truth = worlds.fold(Rational::ZERO, |sum, world| sum + weight(world));
            assert_eq!(program.outcome(&format!("a({atom})")), Outcome::exact(truth), "a({atom}) in\n{text}");

            let committed = |choices: usize| {
                let worlds = (0..1 << FACTS).filter(|&world| model(&rules, world & !3 | choices) >> atom & 1 == 1);
                worlds.fold(Rational::ZERO, |sum, world| sum + weight(world))
            };
            let ends =
                [(0..4).map(committed).min(), (0..4).map(committed).max()].map(|end| Outcome::exact(end.unwrap()));
            let answers = scheduled.ask(&format!("a({atom})")).unwrap();
            assert_eq!(
                [answers[0].outcome.clone(), answers[answers.len() - 1].outcome.clone()],
                ends,
                "a({atom}) in\n{text}"
            );
        }
    }
}

/// In each world, plain Prolog says what the cuts, conditions and lists of a program come to.
#[test]
fn control_constructs_agree_with_plain_prolog_in_each_world() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    for _ in 0..30 {
        let mut rules = "p0(X) :- f(X). p0(1) :- f(2). p0(3). p0(1).\n".to_owned();
        for level in [1, 1, 1, 2, 2, 2] {
            let [a, b] = [(); 2].map(|()| format!("p{}", random.random_range(0..level)));
            let n = random.random_range(0..4);
            let bodies = [
                format!("{a}(X), !"),
                format!("{a}(Y), Y > {n}, !, {b}(X)"),
                format!("( {a}(Y) -> X = Y ; {b}(X) )"),
                format!("( {a}({n}) -> {b}(X) ; X = {n} )"),
                format!("{a}(X), \\+ {b}(X)"),
                format!("findall(Y, {a}(Y), L), length(L, N), X is N mod 4"),
                format!("once({a}(Y)), X = Y ; X = {n}, f(X)"),
                format!("f({n}), X = {n}"),
                format!("aggregate_all(count, {a}(_), N), X is N mod 4"),
                format!("G = {a}({n}), findall(x, G, L), length(L, N), X is N mod 4"),
                format!("findall(Y, maplist({a}, [Y]), L), last(L, X)"),
                format!("bagof(Y, call({a}, Y), [_, X|_])"),
                format!("setof(Y, {a}(Y), [X|_])"),
                format!("( member(X, [{n}, 3]), !, {a}(X) *-> true ; X = 0 )"),
            ];
            rules += &format!("p{level}(X) :- {}.\n", bodies[random.random_range(0..bodies.len())]);
        }
        rules += "first(Y) :- once(p2(X)), Y = X. any(Y) :- p2(X), Y = X.";
        let mut program = Program::load(&format!("0.5::f(0). 0.5::f(1). 0.5::f(2). {rules}")).unwrap();
        let mut plain = surely_prolog::Engine::default();
        plain.consult_text("plain", &format!("f(X) :- world(W), member(X, W). :- dynamic world/1. {rules}")).unwrap();
        for query in (0..4).flat_map(|value| [format!("first({value})"), format!("any({value})")]) {
            let mut holds = |world: &usize| {
                let facts: Vec<usize> = (0..3).filter(|fact| world >> fact & 1 == 1).collect();
                let goal =
                    plain.parse_text(&format!("retractall(world(_)), assertz(world({facts:?})), {query}")).unwrap();
                plain.solve_once(goal.term).unwrap().is_some()
            };
            let truth = ratio((0..8).filter(&mut holds).count() as i64, 8);
            assert_eq!(program.outcome(&query), Outcome::exact(truth), "{query} in\n{rules}");
        }
    }
}

/// Two walks through one chain share their trials while they are in the same state, and so make a chain of pairs.
#[test]
fn two_walks_with_shared_trials_agree_with_the_chain_of_their_pairs() {
    const STATES: usize = 4;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    for _ in 0..15 {
        let next: Vec<[usize; 2]> =
            (0..STATES).map(|_| [random.random_range(0..STATES), random.random_range(0..STATES + 2)]).collect();
        let mut text =
            "visits(S, _, S). visits(S, I, T) :- msw(t(S), I, K), edge(S, K, U), visits(U, next(I), T).".to_owned();
        for (state, [left, right]) in next.iter().enumerate() {
            text += &format!(" values(t({state}), [0, 1]). edge({state}, 0, {left}). edge({state}, 1, {right}).");
        }
        let step = |state: usize, coin: usize| next.get(state).map_or(state, |own| own[coin]);
        let mut mass = [[0.0; STATES + 2]; STATES + 2];
        mass[0][1] = 1.0;
        for _ in 0..1500 {
            let before = std::mem::take(&mut mass);
            for (a, b, coins) in
                (0..(STATES + 2).pow(2) * 4).map(|n| (n / 4 / (STATES + 2), n / 4 % (STATES + 2), n % 4))
            {
                mass[step(a, coins % 2)][step(b, if a == b { coins % 2 } else { coins / 2 })] += before[a][b] / 4.0;
            }
        }
        let mut program = Program::load(&text).unwrap();
        let (first, second) = (mass[STATES].iter().sum::<f64>(), mass.iter().map(|row| row[STATES + 1]).sum::<f64>());
        let both = mass[STATES][STATES + 1];
        assert_near(&program.outcome("visits(0, 0, 4), visits(1, 0, 5)"), both);
        assert_near(&program.outcome("visits(0, 0, 4) ; visits(1, 0, 5)"), first + second - both);
        assert_near(&program.outcome("visits(0, 0, 4), \\+ visits(1, 0, 5)"), first - both);
    }
}
