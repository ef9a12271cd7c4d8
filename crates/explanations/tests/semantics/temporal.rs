//! Infinitely many explanations, committed choice and rewards.

use crate::{Program, assert_near, check, check_fails};

/// From `a` the walk ends in `x`, or goes by `b` to `x` or `y`.
const WALK: &str = "values(t(a), [a, b, x], [1/2, 1/4, 1/4]). values(t(b), [x, y], [1/3, 2/3]).
    visits(S, _, S).
    visits(S, I, T) :- msw(t(S), I, U), visits(U, next(I), T). ";

#[test]
fn goals_that_share_trials_are_factored() {
    check(
        WALK,
        &[
            ("visits(a, 0, x)", "2/3"),
            ("visits(a, 0, x) ; visits(a, 0, b)", "1"),
            ("visits(a, 0, x), visits(a, 0, b)", "1/6"),
        ],
    );
    check(WALK, &[("visits(a, 0, x), \\+ visits(a, 0, b)", "1/2"), ("Pr[visits(a, 0, b) | visits(a, 0, x)]", "1/4")]);
    // The second walk is the first one's from the instant after, if that stays in `a`.
    check(WALK, &[("visits(a, 0, x), visits(a, next(0), x)", "5/9"), ("visits(a, 0, x), visits(a, 1, x)", "4/9")]);
}

#[test]
fn an_unbound_instance_is_one_fresh_instant() {
    check(WALK, &[("visits(a, _, x), visits(a, _, x)", "4/9"), ("visits(a, I, x) ; visits(a, I, y)", "1")]);
}

#[test]
fn branches_give_polynomial_equations() {
    let text = "values(c, [leaf, node], [0.4, 0.6]).
        all(I) :- msw(c, I, leaf).    all(I) :- msw(c, I, node), all(l(I)), all(r(I)).
        values(d, [yes, no, node], [0.1, 0.3, 0.6]).
        some(I) :- msw(d, I, yes).    some(I) :- msw(d, I, node), ( some(l(I)) ; J = r(I), some(J) ).";
    check(text, &[("all(0)", "2/3"), ("\\+ all(0)", "1/3")]);
    assert_near(&Program::load(text).unwrap().outcome("some(0)"), (1.0 + 7f64.sqrt()) / 6.0);
}

#[test]
fn a_finite_program_may_mix_moving_and_fixed_choices() {
    let text = "0.5::lucky. values(c, [h, t]). run(0, _). run(N, I) :- N > 0, ( lucky ; msw(c, I, h) ), M is N - 1, run(M, s(I)).";
    check(text, &[("run(3, 0)", "9/16")]);
}

#[test]
fn probabilistic_clauses_may_recur_with_an_instance_or_without() {
    let text = "0.5::fair. 0.5::win(I) ; 0.25::lose(I) :- fair. 0.25::win(I) ; 0.5::lose(I) :- \\+ fair.
        wins(I) :- win(I).    wins(I) :- \\+ win(I), \\+ lose(I), wins(next(I)).";
    check(text, &[("wins(0)", "1/2"), ("Pr[fair | wins(0)]", "2/3"), ("Pr[win(0) | wins(0)]", "3/4")]);
}

#[test]
fn findall_over_a_temporal_goal_keeps_its_instants() {
    let text = "values(c, [h, t]). heads(N, I, h) :- N > 0, msw(c, I, h). heads(N, I, X) :- N > 0, M is N - 1, heads(M, s(I), X).";
    check(
        text,
        &[("findall(X, heads(3, 0, X), [h, h])", "3/8"), ("findall(X, heads(2, 0, X), [h]), msw(c, s(0), h)", "1/4")],
    );
    check(WALK, &[("findall(S, visits(a, 0, S), _L), msort(_L, [a, b, x])", "1/6")]);
}

#[test]
fn a_reward_needs_the_trials_in_their_order() {
    let text = "values(c, [h, t]). reward(c, 1). up :- msw(c, 0, h), msw(c, 1, h). down :- msw(c, 1, h), msw(c, 0, h).";
    check(text, &[("expected_reward(up, 1.5)", "1")]);
    check_fails(text, "prob(up, _), expected_reward(down, _)", "order of the instants");
}

#[test]
fn programs_outside_the_class_are_refused() {
    let coin = "values(c, [h, t]). ";
    check_fails(
        &format!("{coin} temporal(p/1-1). p(I) :- msw(c, I, h), J is I + 1, p(J)."),
        "p(0)",
        "used as data by `is/2`",
    );
    check_fails(&format!("{coin} p(I) :- msw(c, I, h). p(I) :- msw(c, 0, t), p(next(I))."), "p(0)", "does not move");
    check_fails(&format!("{coin} p(I) :- msw(c, I, h), \\+ p(next(I))."), "p(0)", "cycle through negation");
    check_fails(&format!("{coin} p :- msw(c, 0, h), prob(p, P), P > 0."), "p", "depends on itself");
}

#[test]
fn a_scheduler_knows_only_what_its_process_names() {
    let text = "values(c, [h, t], [0.3, 0.7]). values(blind, [h, t]). values(seeing(_), [h, t]).
        guesses :- msw(c, 0, X), nd(blind, 1, X).    knows :- msw(c, 0, X), nd(seeing(X), 1, X).";
    check(text, &[("guesses", "3/10 7/10"), ("knows", "0 1"), ("findall(P, prob(guesses, P), [0.3, 0.7])", "1")]);
    check(text, &[("Pr[msw(c, 0, h) | guesses]", "0 1")]);
}

#[test]
fn decision_processes_have_optimal_probabilities_and_rewards() {
    let text =
        "values(act, [slow, fast]). values(go(slow), [on, won], [3/4, 1/4]). values(go(fast), [won, lost], [2/3, 1/3]).
        wins(I) :- nd(act, I, A), msw(go(A), I, R), ( R = won ; R = on, wins(next(I)) ).
        reward(go(slow), 1). reward(go(fast), lost, 6).";
    check(text, &[("wins(0)", "2/3 1"), ("prob_min(wins(0), _P), _P =:= 2/3", "1")]);
    check(text, &[("expected_reward(wins(0), min, 2.0), expected_reward(wins(0), max, 4.0)", "1")]);
    assert_eq!(Program::load(text).unwrap().ask("wins(0)").unwrap()[1].notes, ["scheduler: act = slow"]);
}

#[test]
fn the_grammar_and_the_equations_are_shown() {
    let Program { mut engine, explainer } = Program::load(WALK).unwrap();
    let goal = engine.parse_text("visits(a, 0, x)").unwrap().term;
    let listing = explainer.grammar_and_equations(&mut engine, goal).unwrap();
    assert!(listing.contains("visits(a,H,x) --> [msw(t(a),H,b)], visits(b,next(H),x)."), "{listing}");
    assert!(listing.contains("x1 = 1/4 * x2 + 1/4 + 1/2 * x1"), "{listing}");
    assert!(explainer.diagrams(&mut engine, goal).unwrap().contains("label=\"msw(t(b),H)\""));
}

#[test]
fn grounding_that_does_not_end_is_given_up() {
    let coin = "values(c, [h, t]). ";
    let counting = format!("{coin} p(I) :- msw(c, I, h). p(I) :- msw(c, I, t), J is I + 1, p(J).");
    let unbounded = format!("{coin} p(_, I) :- msw(c, I, h). p(N, I) :- msw(c, I, t), p(s(N), next(I)).");
    for (text, query, words) in [(counting, "p(0)", "is not temporal"), (unbounded, "p(0, 0)", "may be infinite")] {
        let mut program = Program::load(&text).unwrap();
        program.explainer.limit_grounding(1000);
        let failure = program.ask(query).expect_err(query);
        assert!(failure.to_string().contains(words), "{failure}");
    }
}
