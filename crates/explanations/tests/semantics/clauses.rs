//! Probabilistic facts, annotated disjunctions, and the control constructs around them.

use surely_base::{Outcome, Quantity};

use crate::{Program, check, check_fails};

#[test]
fn facts_with_one_head_are_independent_and_so_are_the_instances_of_one_fact() {
    check("0.5::a. 0.5::a. 0.5::f(_).", &[("a", "3/4"), ("f(1), f(2)", "1/4"), ("f(1), f(1)", "1/2")]);
}

#[test]
fn a_clause_chooses_once_for_each_grounding_and_not_for_each_proof() {
    let text = "0.5::once :- b. 0.5::twice :- c(_). b :- c(1). b :- c(2). c(1). c(2).";
    check(text, &[("once", "1/2"), ("twice", "3/4")]);
}

#[test]
fn both_spellings_of_a_disjunction_exclude_their_heads() {
    for text in ["1/3::a ; 1-0.9::b <- c. c.", "a:1/3 ; b:1-0.9 :- c. c."] {
        check(text, &[("a", "1/3"), ("b", "1/10"), ("a, b", "0"), ("Pr[a | \\+ b]", "10/27")]);
    }
}

#[test]
fn lists_of_values_are_drawn_from() {
    let text = "die(_, V):uniform(V, [1, 2, 3]). coin(V):discrete(V, [h:1/4, t:3/4]).";
    check(text, &[("die(a, X), die(b, X)", "1/9 1/9 1/9"), ("coin(_)", "1/4 3/4")]);
    check("0.5::x.", &[("select_weighted(i, [1, 2, 1], [a, b, c], _, _)", "1/4 1/2 1/4")]);
}

#[test]
fn a_positive_cycle_takes_its_least_fixed_point_and_plain_recursion_ends() {
    let text = "0.5::seed. a :- b. b :- a. b :- seed. near(X, Y) :- near(Y, X). near(1, 2).";
    check(text, &[("a", "1/2"), ("near(2, 1), a", "1/2"), ("near(2, 2)", "0")]);
}

#[test]
fn a_cycle_through_negation_is_refused_only_if_some_world_has_it() {
    check_fails("0.5::c. a :- c, \\+ b. b :- \\+ a.", "a", "cycle through negation");
    check("0.4::c. a :- c, \\+ b. b :- \\+ c, \\+ a.", &[("a", "2/5")]);
}

#[test]
fn findall_keeps_the_order_and_the_repetitions_of_each_world() {
    let text = "0.5::x. 0.1::y. p(1) :- x. p(2). p(1) :- y.";
    check(text, &[("findall(N, p(N), [1, 2, 1])", "1/20"), ("findall(N, p(N), [2, 1])", "1/20")]);
    check(text, &[("all(N, p(N), [1, 2])", "11/20"), ("aggregate_all(count, p(_), 2)", "1/2")]);
}

#[test]
fn findall_tries_only_the_lists_that_some_world_has() {
    let text = "die(V):uniform(V, Faces) :- numlist(1, 60, Faces). size(N) :- findall(K, (die(V), between(1, 3, K), K =< V mod 4), L), length(L, N).";
    check(text, &[("size(2)", "1/4")]);
}

#[test]
fn conditions_and_cuts_are_decided_in_each_world() {
    let text = "0.5::p(1). 0.2::p(2).
        first(X) :- ( p(Y) -> X = Y ; X = none ).
        cut(X) :- p(X), !.
        cut(none).";
    check(text, &[("first(_)", "1/2 1/10 2/5"), ("cut(_)", "1/2 1/10 2/5"), ("cut(2)", "1/5"), ("cut(none)", "1")]);
    check(text, &[("forall(member(X, [1, 2]), p(X))", "1/10"), ("maplist(p, [1, 2])", "1/10")]);
}

#[test]
fn a_negative_head_overrules_the_others() {
    check("0.5::a. 0.2::\\+a :- b. b.", &[("a", "2/5")]);
}

#[test]
fn problog_sees_its_clauses_as_they_were_written() {
    check("0.3::a :- b. b. seen :- clause(a, b), clause(a, b, 0.3), is_list([x|_]).", &[("seen", "1")]);
}

#[test]
fn impossible_evidence_names_the_observations() {
    let answers = Program::load("0.5::a. 0.5::b. c :- a. evidence(c). evidence(a, false).").unwrap().ask("b").unwrap();
    assert_eq!(answers[0].outcome, Outcome::Number(Quantity::Undefined));
    assert_eq!(answers[0].notes, ["the evidence is impossible: c, \\+a"]);
}

#[test]
fn probabilities_within_rules_follow_changes_of_the_program() {
    let text = ":- dynamic on/1. 0.5::f(X) :- on(X). some :- f(_).
        grows :- prob(some, P), assertz(on(1)), prob(some, Q), subquery(some, R, [\\+ f(1)]), P =:= 0, Q =:= 0.5, R =:= 0.";
    check(text, &[("grows", "1")]);
}

#[test]
fn a_threshold_is_decided_by_the_true_value() {
    let text = "1/10**30::rare. usual :- \\+ rare. above(P, B) :- P >= B.";
    check(text, &[("prob(usual, _P), _P < 1", "1"), ("\\+ (prob(usual, P), above(P, 1.0))", "1")]);
}

#[test]
fn bad_weights_are_errors() {
    check_fails("0.7::a ; 0.4::b.", "a", "add up to 1.1");
    check_fails("P::a :- P = -0.1.", "a", "negative");
    check_fails("P::a.", "a", "variable without a value");
    check_fails("0.5::a ; b.", "a", "has no probability");
    check_fails("0.5::f(_).", "f(_)", "neither the call nor the body binds");
}

#[test]
fn implicit_tables_do_not_show() {
    let text = "0.5::f. p(1) :- f. p(2). p(1). first(G) :- G, !.
        fib(0, 1). fib(1, 1). fib(N, F) :- N > 1, A is N - 1, B is N - 2, fib(A, X), fib(B, Y), F is X + Y.
        down(0). down(N) :- N > 0, member(_, [left, right]), M is N - 1, down(M).
        ends(N) :- down(N), !.";
    check(text, &[("findall(F, fib(60, F), [2504730781961])", "1"), ("aggregate_all(count, down(4), 16)", "1")]);
    check(text, &[("findall(x, ends(60), [x])", "1"), ("setof(x, down(60), [x])", "1")]);
    check_fails(text, "first(p(X)), X = 2", "would drop worlds");

    let ring = "0.5::e(a, b). e(b, a). e(s, a). e(s, b). r(X, X). r(X, Z) :- e(X, Y), r(Y, Z).";
    check(
        ring,
        &[("aggregate_all(count, (member(X, [s, b, s]), r(X, a)), 3)", "1"), ("bagof(Y, r(a, Y), [a, b])", "1/2")],
    );
}

#[test]
fn cplint_has_its_own_words() {
    let lpad = |clauses: &str| format!(":- pita. :- begin_lpad. {clauses} :- end_lpad. person(ann).");
    check(&lpad("map_query a:0.2 ; b:0.3. ill(X):1/4 :- db(person(X))."), &[("b", "3/10"), ("ill(_)", "1/4")]);
    check_fails(&lpad("height(X):gaussian(X, 0, 1)."), "true", "`gaussian` is not supported");
    check_fails(&lpad(":- set_pita(single_var, true)."), "true", "changes what the program means");
}

#[test]
fn a_scoped_head_may_be_negative_or_aggregate() {
    check(
        "0.5::farm:wet. 0.5::town:wet. 0.2:: \\+ farm:wet. dry :- \\+ farm:wet.",
        &[("farm:wet", "2/5"), ("town:wet", "1/2"), ("dry", "3/5")],
    );
    let text = ":- use_module(library(aggregate)). 0.25::bid(9). bid(4). sale:best(max<B>) :- bid(B).";
    check(text, &[("sale:best(9)", "1/4"), ("sale:best(4)", "3/4")]);
}

#[test]
fn a_computed_list_to_draw_from_may_be_long() {
    let text = ":- begin_lpad. ticket(X):uniform(X, L) :- numlist(1, 8000, L). wins :- ticket(X), X mod 4000 =:= 0.";
    check(text, &[("wins", "1/4000")]);
}
