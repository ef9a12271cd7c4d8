//! Named and unnamed trials of switches.

use crate::{Program, assert_near, check, check_fails};

const COIN: &str = "values(c, [h, t]). :- set_sw(c, [0.25, 0.75]). ";

#[test]
fn a_subgoal_that_is_called_twice_draws_twice_and_alternatives_share_a_draw() {
    let text = format!("{COIN} head :- msw(c, h). either :- head. either :- msw(c, t).");
    check(&text, &[("head, head", "1/16"), ("either", "1"), ("\\+ head", "3/4")]);
}

#[test]
fn overlapping_explanations_are_not_added() {
    let text =
        format!("{COIN} values(d, [1-4]). p :- msw(c, h). p :- msw(d, 1). q :- msw(c, h). q :- msw(c, _), msw(c, h).");
    check(&text, &[("p", "7/16"), ("q", "7/16"), ("Pr[msw(c, h) | p]", "4/7")]);
}

#[test]
fn an_optional_draw_shifts_the_trials_after_it() {
    let text = format!("{COIN} maybe. maybe :- msw(c, h). gets(S, S). gets(_, T) :- msw(c, S), gets(S, T).");
    check(&text, &[("maybe, msw(c, t)", "15/16"), ("msw(c, t), maybe", "3/4"), ("gets(t, h)", "1")]);
}

#[test]
fn a_named_trial_has_one_outcome() {
    check(COIN, &[("msw(c, 0, h), msw(c, 0, h)", "1/4"), ("msw(c, 0, h), msw(c, 1, h)", "1/16")]);
}

#[test]
fn cyclic_draws_give_equations() {
    let text = format!(
        "{COIN} ends :- msw(c, h). ends :- msw(c, t), ends, ends. three :- msw(c, h). three :- msw(c, t), three, three, three."
    );
    check(&text, &[("ends", "1/3"), ("\\+ ends", "2/3")]);
    assert_near(&Program::load(&text).unwrap().outcome("three"), (21f64.sqrt() - 3.0) / 6.0);
    check_fails(&format!("{COIN} values(d, [1, 2]). p :- msw(d, 1). p :- msw(c, h), p."), "p", "msw/3");
}

#[test]
fn settings_may_be_facts_rules_patterns_and_calls() {
    let text = "values(s(_), [a, b]). set_sw(s(N), [P, Q]) :- integer(N), P is 1 / N, Q is 1 - P. :- set_sw(s(x(_)), [0.1, 0.9]).
        changes :- prob(msw(s(u), a), P), set_sw(s(u), [1, 0]), prob(msw(s(u), a), Q), P =:= 0.5, Q =:= 1.";
    check(text, &[("msw(s(4), a)", "1/4"), ("msw(s(x(1)), a)", "1/10"), ("changes", "1")]);
}

#[test]
fn a_switch_without_values_fails_within_its_family_and_is_an_error_outside() {
    check("values(t(1), [a]).", &[("msw(t(2), 0, _)", "0")]);
    check_fails("values(coin, [a]).", "msw(cion, _)", "did you mean `coin`");
    check_fails("values(coin, [a, b]). set_sw(cion, [0.1, 0.9]).", "msw(coin, a)", "did you mean `coin`");
    check_fails("values(c, [a, b]). set_sw(c, [1]).", "msw(c, a)", "2 values, but 1");
}

#[test]
fn a_long_hidden_markov_model_does_not_underflow() {
    let text = format!("{COIN} run(0, _). run(N, _) :- N > 0, msw(c, h), msw(c, S), M is N - 1, run(M, S).");
    let bounds = Program::load(&text).unwrap().outcome("run(2000, h)").bounds().unwrap();
    assert!((bounds.lo.approximate_ln() / 0.25f64.ln() - 2000.0).abs() < 1e-6);
}

#[track_caller]
fn check_prism(text: &str, query: &str, value: &str) {
    let mut program = Program::empty(false);
    surely_explanations::Explainer::follow_prism(&mut program.engine);
    program.consult(text).unwrap();
    assert_eq!(program.outcome(query), surely_base::Outcome::exact(crate::fraction(value)));
}

#[test]
fn switches_are_set_in_each_of_prisms_ways() {
    let text = "values(a, [h, t], set@[0.2, 0.8]). values(b, [1-9@4], (fix@(1:1:2), a@0.5)). values(c(_), [h, t]).
        :- set_sw_all(c(_), 1:3), set_sw(c(1)), fix_sw(c(2), 0.1+0.9). :- p_not_table p/0.
        p :- msw(a, h), msw(b, 9), msw(c(0), h), msw(c(1), h), msw(c(2), h).";
    check_prism(text, "p", "1/800");
    check_fails(":- set_prism_flag(default_sw, f_geometric).", "true", "changes what the program means");
}

#[test]
fn geometric_settings_rise_or_fall() {
    let text = "values(s(_), [a, b, c]). :- set_sw(s(1), f_geometric), set_sw(s(2), f_geometric(3, asc)).
        :- fix_sw(s(_)), unfix_sw(s(2)).";
    check_prism(text, "msw(s(1), a), msw(s(2), c)", "36/91");
    check_prism(text, "get_sw(s(1), [fixed, [a, b, c], _]), get_sw(s(2), unfixed, _, [P|_]), P =:= 1 / 13", "1");
    check_fails("values(s, [a, b]). :- set_sw(s, random).", "msw(s, a)", "cannot have the distribution `random`");
}

#[test]
fn prisms_directives_see_the_whole_file() {
    let text = ":- initialization(( lin_prob(msw(die(red), 1), P), assertz(seen(P)) )).
        :- forall(loaded(D), load(D)). :- op(200, xfx, over).
        load(D) :- set_sw(die(D), 3:1). loaded(red). values(die(_), [1, 2]). red over blue.";
    check_prism(text, "seen(0.75), msw(die(red), 1), msw(die(blue), 1)", "3/8");
}

#[test]
fn logarithms_do_not_underflow() {
    let text = format!(
        "{COIN} run(0). run(N) :- N > 0, msw(c, h), M is N - 1, run(M). heads(L, N) :- abs(L / log(0.25) - N) < 1.0e-6."
    );
    check(&text, &[("log_prob(run(1), L), heads(L, 1), log_prob(run(900), M), heads(M, 900)", "1")]);
    check(
        &text,
        &[(
            "set_prism_flag(log_scale, on), prob(run(900), L), viterbi(run(900), M), heads(L, 900), heads(M, 900)",
            "1",
        )],
    );
}
