//! Sizes at which the collector runs, answers go in batches, and a recursive walk would overflow the native stack.

use super::{answers, engine};

#[test]
fn deep_terms_and_deep_tables_need_no_native_stack() {
    let mut engine = engine(
        "nest(0, 1). nest(N, T + 1) :- N > 0, M is N - 1, nest(M, T).
         :- table depth/2. depth(1, 0). depth(T + _, D) :- depth(T, E), D is E + 1.
         walk(V, D) :- nest(30000, T), copy_term(T, C), T == C, assertz(kept(C)), kept(T), V is T, depth(T, D),
             term_to_atom(T, A), term_to_atom(U, A), U = T.",
    );
    assert_eq!(answers(&mut engine, "walk(_, _)"), ["walk(30001,30000)"]);
}

#[test]
fn the_collector_keeps_what_choice_points_and_callers_need() {
    let mut engine = engine(
        "churn(0, S, S) :- !.
         churn(N, s(_, A), S) :- functor(Junk, f, 500), M is N - 1, B is A + 0.5, churn(M, s(Junk, B), S).
         go(R, Late) :- T = t(X, Y, [1.5|Z]), member(X, [a, b]), Z = [X], churn(1500, s(_, 0), s(_, Y)), Late = f(T),
             catch((churn(1500, s(_, 0), _), throw(Y)), Ball, true), findall(W, churn(1500, s(_, Ball), s(_, W)), R).",
    );
    let expected = ["go([1500.0],f(t(a,750.0,[1.5,a])))", "go([1500.0],f(t(b,750.0,[1.5,b])))"];
    assert_eq!(answers(&mut engine, "go(_, _)"), expected);
}

#[test]
fn a_large_table_has_each_answer_once() {
    let mut engine = engine(
        ":- table p/2, q/1. e(X, Y) :- between(0, 99, X), member(D, [1, 7]), Y is (X + D) mod 100.
         p(X, Y) :- e(X, Y), undefined.
         p(X, Y) :- p(X, Z), e(Z, Y), q(Y).
         p(X, Y) :- between(0, 49, X), between(0, 99, Y), ( true ; true ).
         q(_).",
    );
    let found = answers(&mut engine, "p(_, _)");
    assert_eq!((found.len(), found.iter().filter(|answer| answer.ends_with('?')).count()), (10_000, 5000));
}

#[test]
fn shared_parts_of_a_term_are_not_unfolded() {
    let mut engine = engine(
        "tower(0, a). tower(N, f(T, T)) :- N > 0, M is N - 1, tower(M, T). :- table kept/1. kept(_).
         go :- tower(80, T), tower(80, U), T = U, T == U, ground(T), copy_term(T, C), findall(C, true, [U]), kept(T).",
    );
    assert_eq!(answers(&mut engine, "go"), ["go"]);
}

#[test]
fn a_clause_may_have_very_many_branches() {
    let chain = |link: fn(u32) -> String| (0..20_000).map(link).collect::<String>();
    let mut engine = engine(&format!(
        "any(X) :- {} fail. name(X, Y) :- {} Y = none. all(X, Y) :- {} Y = X {}.",
        chain(|n| format!("X = {n} ; ")),
        chain(|n| format!("X = {n} -> Y = n{n} ; ")),
        chain(|n| format!("( X > {n} -> ")),
        chain(|n| format!("; Y = {} )", 19_999 - n)),
    ));
    let found = answers(&mut engine, "any(19999), name(19998, _), all(15000, _)");
    assert_eq!(found, ["any(19999),name(19998,n19998),all(15000,15000)"]);
}
