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

#[test]
fn switches_are_set_in_each_of_prisms_ways() {
    let mut program = Program::empty(false);
    surely_explanations::Explainer::follow_prism(&mut program.engine);
    let text = "values(a, [h, t], set@[0.2, 0.8]). values(b, [1-9@4], (fix@(1:1:2), a@0.5)). values(c(_), [h, t]).
        :- set_sw_all(c(_), 1:3), set_sw(c(1)), fix_sw(c(2), 0.1+0.9). :- p_not_table p/0.
        p :- msw(a, h), msw(b, 9), msw(c(0), h), msw(c(1), h), msw(c(2), h).";
    program.consult(text).unwrap();
    assert_eq!(program.outcome("p"), surely_base::Outcome::exact(crate::fraction("1/800")));
    check_fails(":- set_prism_flag(default_sw, f_geometric).", "true", "changes what the program means");
}
