//! The engine, through its public interface.

mod client;
mod diagnostics;
mod incremental;
mod modules;
mod negation;
mod scale;

use surely_prolog::Engine;

#[track_caller]
fn engine(program: &str) -> Engine {
    let mut engine = Engine::default();
    if let Err(error) = engine.consult_text("test.pl", program) {
        panic!("{} in\n{program}", engine.failure(error));
    }
    engine
}

/// The instances of a goal in their order, each with a question mark if it is conditional.
#[track_caller]
fn answers(engine: &mut Engine, goal: &str) -> Vec<String> {
    let goal = engine.parse_text(goal).unwrap().term;
    match engine.solve(goal) {
        Ok(found) => found
            .iter()
            .map(|found| engine.text(found.term) + if found.literals.is_empty() { "" } else { "?" })
            .collect(),
        Err(error) => panic!("{}", engine.failure(error)),
    }
}

#[track_caller]
fn sorted(engine: &mut Engine, goal: &str) -> Vec<String> {
    let mut answers = answers(engine, goal);
    answers.sort();
    answers
}

#[test]
fn goals_have_the_solutions_that_they_have_in_swi_prolog() {
    let mut engine = engine(include_str!("cases.pl"));
    assert_eq!(answers(&mut engine, "wrong(_, _)"), [""; 0]);
    assert!(answers(&mut engine, "gives(_, _, _)").len() > 80);
}

#[test]
fn problog_computes_as_python_does() {
    assert!(surely_prolog::is_problog("0.3::a.") && surely_prolog::is_problog("p. query(p(a, [b, c]))."));
    assert!(!surely_prolog::is_problog("% a::b\np('::'). query(a, b). q :- query(a)."));
    assert!(!surely_prolog::is_problog("query(a). :- begin_lpad. 0.3::a."));
    let mut engine = Engine::default();
    engine.follow_problog();
    engine
        .consult_text("p", "v(X) :- member(E, [-7 // 2, 4 / 2, round(2.5), integer(2.7), 0.1 + 0.2]), X is E.")
        .unwrap();
    assert_eq!(answers(&mut engine, "v(_)"), ["v(-4)", "v(2.0)", "v(2)", "v(2)", "v(0.3)"]);
    engine.consult_text("u", "u(X) :- member(E, [-2 ** 2, - 3, .5, 1 + 2 xor 3]), X is E.").unwrap();
    assert_eq!(answers(&mut engine, "u(_)"), ["u(-4)", "u(-3)", "u(0.5)", "u(0)"]);
    engine.consult_text("q", "r(2, b). r(1, a) :- fail. r(3, c). w(X, T) :- cut(r(X)), concat([X, f(1)], T).").unwrap();
    assert_eq!(answers(&mut engine, "w(_, _)"), ["w(b,'bf(1)')"]);
}

#[test]
fn xsb_declares_its_imports() {
    let mut engine = Engine::default();
    engine.follow_xsb();
    engine.consult_text("x", ":- import length/2, member/2 from basics. p(N) :- length(\"ab\", N).").unwrap();
    assert_eq!(answers(&mut engine, "p(_)"), ["p(2)"]);
}

#[test]
fn auto_table_ends_recursions_and_leaves_the_rest_alone() {
    let mut engine = Engine::default();
    engine.follow_xsb();
    let text = ":- auto_table. :- tfindall(X, odd(X), L), assertz(found(L)).
        odd(Y) :- ( even(X) ; fail ), next(X, Y). even(Y) :- odd(X), next(X, Y). even(0).
        next(0, 1). next(1, 0). twice :- next(_, _).";
    engine.consult_text("x", text).unwrap();
    assert_eq!(answers(&mut engine, "found(_), twice"), ["found([1]),twice"; 2]);
}

#[test]
fn a_program_overrides_libraries_without_breaking_them() {
    let mut engine = engine("p(L) :- msort([b, a], L). :- p(_). msort(_, mine). append(_, _, mine).");
    assert_eq!(answers(&mut engine, "p(_)"), ["p(mine)"]);
    assert_eq!(answers(&mut engine, "union([a], [b], _)"), ["union([a],[b],[a,b])"]);
}

#[test]
fn texts_are_read_under_their_own_directives() {
    let mut engine = engine(
        ":- op(700, xfx, likes). :- initialization(assertz(seen(last))). :- assertz(seen(first)).
         :- if(fail). a likes ( . :- elif(true). a likes b. :- else. a likes c. :- endif.
         term_expansion(twice(X), [X, X]). twice(c likes d).",
    );
    assert_eq!(answers(&mut engine, "_ likes _"), ["a likes b", "c likes d", "c likes d"]);
    assert_eq!(answers(&mut engine, "seen(_)"), ["seen(first)", "seen(last)"]);
}

#[test]
fn a_late_exception_undoes_the_bindings_made_before_its_call_was_suspended() {
    let mut engine = engine(
        ":- table p/1, q/1.
         p(X) :- catch((X = inside, p(Y), Y == 0, throw(ball)), ball, X = recovered).
         p(0).
         q(A-B-C) :- catch((A = a, catch((B = f(C), q(Y), Y = 0, C = c, throw(one)), one, (var(B), q(Z), Z = 1, throw(two)))),
                           two, (var(A), B = b)).
         q(0). q(1).",
    );
    assert_eq!(sorted(&mut engine, "p(_)"), ["p(0)", "p(recovered)"]);
    assert_eq!(sorted(&mut engine, "q(_)"), ["q(0)", "q(1)", "q(_A-b-_B)"]);
}

#[test]
fn an_incremental_table_follows_the_cause_of_a_caught_exception() {
    let mut engine = engine(
        ":- table p/1 as incremental. :- dynamic e/1 as incremental.
         p(X) :- catch((e(Y), throw(Y)), Y, X = Y). e(1). e(2).",
    );
    assert_eq!(answers(&mut engine, "p(_)"), ["p(1)"]);
    answers(&mut engine, "retract(e(1))");
    assert_eq!(answers(&mut engine, "p(_)"), ["p(2)"]);
}

#[test]
fn a_solution_after_the_cleanup_is_refused() {
    let mut engine = Engine::default();
    let goal = engine.parse_text("call_cleanup(member(_, [1, 2]), true)").unwrap().term;
    let error = engine.solve(goal).unwrap_err();
    assert!(engine.failure(error).to_string().contains("second solution"));
}
