//! Each proof rule on a claim that needs it, beside a claim that a careless version of the rule would get wrong.

use std::time::Duration;

use surely::{Budget, Calculus, Claims, Settings};

use crate::{input, load, verdict, verify};

/// Each claim is followed by `+` if it is to be proved, and by `-` if it is to be refuted.
#[track_caller]
fn judge(program: &str, claims: &[&str]) {
    let text: String = claims.iter().map(|claim| format!("\nclaim {};", &claim[..claim.len() - 1])).collect();
    for (answer, claim) in verify(&format!("{program}{text}")).iter().zip(claims) {
        assert_eq!(verdict(answer), Some(claim.ends_with('+')), "{answer:?} of\n{program}");
    }
}

/// A false claim that a careless rule would prove at once, and that no rule here may be able to refute.
#[track_caller]
fn doubt(program: &str, claim: &str) {
    let settings = Settings::within(Budget::new(Some(Duration::from_secs(1)), None));
    let report = load(&input(&format!("{program} claim {claim};"))).verify(&Claims::default(), &settings).unwrap();
    assert_ne!(verdict(&report.answers[0]), Some(true), "{:?}", report.answers);
}

const RETRY: &str = "nat tries; bool open; while (open) { tries := tries + 1; open := flip(1/3); tick(2) }";

#[test]
fn upper_bounds_need_no_annotation() {
    judge(RETRY, &["wp[tries] <= tries + 3/2 +", "wp[tries] <= tries + 1.499999 -", "ert <= 3 +", "ert <= 2.9 -"]);
    judge(
        "nat n; i := 0; s := 0; while (i < n) { i := i + 1; s := s + unif(0, 4) }",
        &["wp[s] <= 2 * n +", "wp[s] <= 2 * n - 1 -"],
    );
    judge(
        "nat x; nat y; while (x > 0) { x := x - 1; y := y + 2 } while (y > 0) { y := y - bernoulli(1/2); tick(1) }",
        &["ert <= 4 * x + 2 * y +"],
    );
    judge(
        "nat n; while (n > 0) { m := n; while (m > 0) { m := m - 1; tick(1) } n := n - 1 }",
        &["ert <= n * n +", "ert <= 20 * n -"],
    );
    judge("nat n; s := 0; for i in 1..n { s := s + bernoulli(1/4) }", &["wp[s] <= n / 4 +", "wp[s] <= n / 5 -"]);
}

#[test]
fn huge_constants_cost_nothing() {
    let program = "nat hit; nat age; while (hit = 0 & age < 10^9) { { hit := 1 } [1/10^9] { age := age + 1 } }";
    judge(program, &["wp[hit] <= [hit = 0 & age = 0] * 0.66 + [hit > 0 || age > 0] * \\infty +"]);
    judge("nat x; if (x = 987654321) { while (x > 987654319) { x := x - 1; tick(1) } }", &["ert <= 1 -", "ert <= 2 +"]);
}

#[test]
fn a_fixed_point_alone_is_no_lower_bound() {
    judge(
        RETRY,
        &["wp[tries] >= tries + [open] * 3/2 +", "wp[tries] >= tries + [open] * 1.51 -", "ert >= [open] * 3 +"],
    );
    judge(
        "nat x; while (x > 0) invariant 1 { x := x + 1 }",
        &["wp[1] >= 1 -", "wlp[0] >= [x > 0] +", "wlp[0] <= 1/2 -"],
    );
    let ruin = "nat x; nat n; while (0 < x & x < n) { x := x + pick([-1, 1]); tick(1) }";
    judge(ruin, &["ert >= x * (n - x) +", "wp[[x = n]] >= [x <= n & n > 0] * x / n +"]);
    // Both are martingales: one without bounded steps, and one that takes an infinite mean time.
    judge("nat x; while (x > 0) invariant x { { x := 2 * x } [1/2] { x := 0 } }", &["wp[x] >= x -"]);
    judge(
        "nat x; while (x > 0) invariant x { { x := x + 1 } [1/2] { x := x - 1 } }",
        &["wp[x] >= x -", "wp[1] >= 1 +"],
    );
}

#[test]
fn negative_values_need_optional_stopping_on_both_sides() {
    judge(
        "int x; nat n; while (n > 0) { x := x + unif(-1, 2); n := n - 1 }",
        &["wp[x] <= x + n / 2 +", "wp[x] >= x + n / 2 +", "wp[x] >= x + n -"],
    );
    doubt("int x; while (x < 0) invariant x { { x := 2 * x } [1/2] { x := 0 } }", "wp[x] <= x");
    judge("nat x; while (true) invariant -1 { skip }", &["wp[x] <= -1 -"]);
}

#[test]
fn conditioning_divides_by_the_evidence() {
    let program = "nat base; go := true; n := base; while (go) { go := flip(1/2); n := n + 1; observe flip(1/2) }";
    judge(program, &["cwp[n - base] <= 4/3 +", "cwp[n - base] <= 1.3 -", "cwp[[n = base + 1]] >= 3/4 +"]);
    judge(
        "nat x; { abort } [1/2] { observe flip(1/2) }; x := x + 3",
        &["cwp[x] <= x / 3 + 1 +", "cwp[x] >= x / 3 + 1 +", "cwp[x] >= x / 2 -"],
    );
    let undefined = verify("nat x; observe x > 0; claim cwp[1] <= 1;");
    assert!(verdict(&undefined[0]).is_none() && format!("{undefined:?}").contains("undefined where x = 0"));
}

#[test]
fn claims_hold_for_every_scheduler() {
    let program = "nat x; while (x > 0) { { x := x - 1 } [] { { x := x - 1 } [1/2] { skip } } tick(1) }";
    judge(program, &["ert <= 2 * x +", "ert <= 1.9 * x -", "ert >= x +", "ert >= 1.1 * x -", "terminates +"]);
    judge("nat x; while (x > 0) { { x := x - 1 } [] { skip } }", &["terminates -"]);
    judge("nat n; x := any(0..n)", &["wp[x] <= n +", "wp[x] <= n - 1 -"]);
}

#[test]
fn termination_is_proved_or_refuted() {
    judge("int x; while (x != 0) { x := x + pick([-1, 1]) }", &["terminates +"]);
    judge("nat x; nat n; while (0 < x & x < n) { { x := x + 1 } [2/3] { x := x - 1 } }", &["terminates +"]);
    judge(
        "nat n; while (n > 0) { m := n * n; while (m > 0) { m := m - bernoulli(1/2) } n := n - 1 }",
        &["terminates +"],
    );
    judge("nat x; while (x > 0) { { x := x + 2 } [2/5] { x := x - 1 } }", &["terminates -"]);
    judge("int x; while (x != 0) { x := x - 2 }", &["terminates -"]);
    judge("nat n; real x; while (n > 0) { x := x + gaussian(0, 1); n := n - 1 }", &["terminates +"]);
    judge("c := 0; par i in 1..2 { await c = i - 1; c := i }", &["terminates +", "hoare { true } { c = 1 } -"]);
    judge("nat x; nat y; while (x != y) { x := y % 3; y := (y + bernoulli(1/2)) % 3 }", &["terminates +"]);
    judge("nat x; if (x = 77) { abort }", &["terminates -"]);
    judge("real x; while (x > 0) variant x { x := x / 2 }", &["terminates -"]);
    // The chance of stopping shrinks too fast: the product of 1 - 1/n^2 is positive.
    doubt("n := 2; while (flip(1 - 1 / n^2)) variant 1 { n := n + 1 }", "terminates");
}

#[test]
fn a_claim_that_is_left_to_check_is_never_proved_unseen() {
    judge("par i in 1..2 { tick(-1) }", &["ert >= 0 -", "ert >= -2 +"]);
    judge("x := 0; par i in 1..2 { x := i }", &["wp[[x = 0]] <= 1 +"]);
    doubt("x := 0; par i in 1..2 { x := i / x }", "wp[[x = 0]] <= 1");
}

#[test]
fn an_undefined_probability_refutes_nothing() {
    let program = "nat x; y := flip(1/2); observe x > 0 || (y & !y)";
    assert_eq!(verdict(&verify(&format!("{program} claim hoare {{ true }} {{ Pr[y] > 1/4 }}"))[0]), None);
    judge(program, &["hoare { x > 0 } { Pr[y] > 1/4 } +", "hoare { x > 0 } { Pr[y] > 1/2 } -"]);
}

#[test]
fn an_irrational_constant_equals_itself() {
    judge("x := flip(exp(-1))", &["wp[x] <= exp(-1) +", "wp[x] >= exp(-1) +", "wp[x] <= 0.3678 -", "wp[x] <= 0.368 +"]);
    judge("const P := 1 / sqrt(2); x := flip(P); y := flip(P)", &["wp[x & y] <= P * P +", "wp[x] <= 0.7 -"]);
}

#[test]
fn procedures_are_inlined_or_summarised() {
    judge("proc die() { return unif(1, 6) } nat x; x := x + die() + die()", &["wp[x] <= x + 7 +", "wp[x] >= x + 7 +"]);
    let branching = |p| format!("proc tree() {{ tick(1); {{ tree(); tree() }} [{p}] {{ skip }} }} tree()");
    judge(&branching("1/3"), &["ert <= 3 +", "ert <= 2.9 -", "terminates +"]);
    judge(&branching("2/3"), &["terminates -"]);
    let heads = "proc heads(n) { if (n <= 0) { return 0 } return bernoulli(1/2) + heads(n - 1) } nat n; k := heads(n)";
    judge(heads, &["wp[k] <= n / 2 +", "wp[k] <= n / 3 -", "terminates +"]);
}

#[test]
fn hoare_triples_find_their_invariants() {
    let program = "nat n; a := 0; b := 0; while (a + b < n) { { a := a + 1 } [1/2] { b := b + 1 } }";
    judge(
        program,
        &["hoare { true } { a + b = n } +", "hoare { n > 2 } { a > 0 } -", "hoare { true } { E[a] = n / 2 } +"],
    );
    let squares =
        "nat n; i := 0; s := 0; while (i < n) invariant [s = i * i & i <= n] { s := s + 2 * i + 1; i := i + 1 }";
    judge(squares, &["hoare { true } { s = n * n } +"]);
    judge(
        "x := unif(1, 3)",
        &["hoare { true } { Pr[x = 1] * Pr[x = 2] = 1/9 } +", "hoare { true } { Pr[x = 1] > 1/3 } -"],
    );
    let tosses = "k := 0; go := true; while (go) { k := k + 1; go := flip(3/4) }";
    judge(tosses, &["hoare { true } { forall nat j . j = 0 || Pr[k = j] = (3/4)^j / 3 } +"]);
    // Two rounds of a draw need not agree.
    doubt("a := 0; b := 0; for i in 1..20 { a := b; b := unif(0, 99) }", "hoare { true } { a = b }");
    let law = "nat k; k := 0; go := true; while (go) invariant [!go & k = j] + [go & k < j] * (2/3)^(j - k) / 2 { k := k + 1; go := flip(2/3) }";
    judge(
        law,
        &[
            "hoare { true } { forall nat j . j = 0 || Pr[k = j] = (2/3)^j / 2 } +",
            "hoare { true } { forall nat j . j = 0 || Pr[k = j] <= (1/2)^j } -",
        ],
    );
}

#[test]
fn couplings_relate_two_runs() {
    judge("nat m; c := (m + unif(0, 99)) % 100", &["noninterference(c) +"]);
    judge("nat m; c := (m + unif(0, 98)) % 100", &["noninterference(c) -"]);
    judge("bool m; c := m != flip(1/2)", &["noninterference(c) +"]);
    judge("bool m; c := m != flip(1/3)", &["noninterference(c) -"]);
    judge(
        "real p; x := bernoulli(min(max(p, 0), 1))",
        &["relate { p@1 <= p@2 } { x@1 <= x@2 } +", "relate { p@1 <= p@2 } { x@1 = x@2 } -"],
    );
    let walk = "int x; nat n; while (n > 0) { x := x + pick([-1, 1]); n := n - 1 }";
    judge(walk, &["relate { n@1 = n@2 & x@1 = -x@2 } { x@1 = -x@2 } +", "relate { x@1 = x@2 } { x@1 = x@2 } -"]);
    judge("nat h; nat l; while (h > 0) { h := h - 1; l := l + bernoulli(1/2) }", &["noninterference(l) -"]);
}

#[test]
fn a_program_that_can_go_wrong_is_an_error() {
    let errors = |text: &str| load(&input(text)).verify(&Claims::default(), &Settings::default()).unwrap().errors;
    for (text, what) in [
        ("nat x; y := 1 / (x + -3); claim wp[1] <= 1;", "division by zero"),
        ("nat x; while (x < 9) { { x := x + 1 } [x / 4] { x := x + 2 } } claim terminates;", "probability outside"),
        ("nat x; int y; x := y; claim hoare { true } { x >= 0 };", "negative"),
    ] {
        assert!(errors(text)[0].to_string().contains(what), "{text}");
    }
    assert!(errors("nat x; y := 1 / x; claim hoare { x > 0 } { y <= 1 };").is_empty());
    assert!(errors("i := 1; while (flip(1 / (i + 1))) { i := i + 1 } claim wp[1] <= 1;").is_empty());
}

#[test]
fn evidence_is_given_for_each_verdict() {
    let given = verify("nat x; while (x > 0) invariant x / 2 { x := x - 1; tick(1) }\nclaim ert <= x;");
    assert!(
        verdict(&given[0]) == Some(true)
            && given[0].notes[0].starts_with("line 1: the invariant is not inductive where x =")
    );
    let refuted = verify(&format!("{RETRY} claim ert <= 2;"));
    assert!(
        refuted[0].notes[0].contains("is 3,") && refuted[0].notes[0].contains("confirmed by `check`"),
        "{refuted:?}"
    );
    let idle = load(&input("nat x; claim hoare { x < 0 } { false };")).verify(&Claims::default(), &Settings::default());
    assert!(idle.unwrap().warnings[0].message.contains("no input meets"));
}

#[test]
fn a_found_invariant_can_be_pasted_back() {
    let program = |annotation| {
        format!("nat n; s := 0; while (n > 0) {annotation} {{ n := n - 1; s := s + unif(1, 3) }} claim wp[s] <= 2 * n;")
    };
    let found = verify(&program("")).remove(0).notes;
    let pasted = verify(&program(found[1].trim_start_matches("line 1: "))).remove(0);
    assert_eq!((verdict(&pasted), pasted.notes[0].as_str()), (Some(true), "by induction"));
}

#[test]
fn invariants_close_the_bounds_of_check() {
    let walks = "nat x; nat y; while (x > 0 & y > 0) { x := x + (-1 : 7/8 + 1 : 1/8); y := y + pick([-1, 1]) }";
    let mean = crate::values(walks, [2, 3], &["E[y]"]).remove(0);
    assert!(mean.admits(&3.into()), "{mean:?}");
}

#[test]
fn options_win_over_the_first_line() {
    let mut model = load(&input(&format!("// ARGS: --ert --post 0 --pre \"[open] * 3\"\n{RETRY}")));
    let mut holds = |claims: Claims| verdict(&model.verify(&claims, &Settings::default()).unwrap().answers[0]);
    assert_eq!(holds(Claims::default()), Some(true));
    assert_eq!(holds(Claims { pre: Some("2".into()), ..Claims::default() }), Some(false));
    assert_eq!(holds(Claims { pre: Some("2".into()), calculus: Some(Calculus::Wp), ..Claims::default() }), Some(true));
}
