//! Programs whose answers are known in closed form.

use std::time::Duration;

use surely_base::{Accuracy, Budget, Failure, Outcome, Quantity, Sources};
use surely_execution::{Options, Watch};
use surely_pgcl::Want;

use crate::Subject;

/// Checks answers that are owed exactly, or within bounds if the expected value has a decimal point.
#[track_caller]
fn check_with(subject: &mut Subject, expected: &[(&str, &str)]) {
    for (query, value) in expected {
        let found = match subject.ask(query).unwrap().remove(0).outcome {
            Outcome::Number(number) if value.contains('.') => {
                let (bounds, value) = (number.enclosure().unwrap(), value.parse::<f64>().unwrap());
                assert!(
                    bounds.lo.to_f64() - 1e-11 <= value && value <= bounds.hi.to_f64() + 1e-11,
                    "{query}: {bounds:?}"
                );
                continue;
            }
            Outcome::Number(Quantity::Exact(number)) => number.to_string(),
            other => format!("{other:?}"),
        };
        assert_eq!(
            found,
            value.replace("inf", "Number(Infinity)").replace("undefined", "Number(Undefined)"),
            "{query}"
        );
    }
}

#[track_caller]
fn check(program: &str, expected: &[(&str, &str)]) {
    check_with(&mut Subject::new(program), expected);
}

#[track_caller]
fn faulty(program: &str, query: &str, message: &str) {
    match Subject::new(program).ask(query) {
        Err(Failure::Input(error)) => assert!(error.to_string().contains(message), "{error}"),
        other => panic!("{other:?}"),
    }
}

#[test]
fn faults_are_reported_even_where_the_query_does_not_look() {
    faulty("d := unif(0, 2); unused := 6 / d; x := 1", "E[x]", "where d = 0");
    faulty("xs := [1, 2]; xs[unif(0, 2)] := 0", "Terminates", "index 2");
    faulty("nat n; n := unif(0, 1) / 2", "Evidence", "natural number");
    faulty("proc f() { if (flip(1/2)) { return 1 } } x := f()", "E[x]", "ends without a value");
    faulty("x := unif(0, 1); query { y := unif(0, 1); observe y < x }", "E[y]", "probability 0");
    check("d := unif(0, 2); x := 0; if (d > 0) { x := 6 / d }", &[("E[x]", "3"), ("E[1 / d | d > 0]", "3/4")]);
}

#[test]
fn faults_are_reported_in_variables_of_which_only_moments_are_kept() {
    let counting = "s := 0; while (flip(1/2)) { s := s + 1 }";
    faulty(&format!("s := 1; while (flip(1/2)) {{ s := s / unif(0, 1) + 1 }} {counting}"), "E[s]", "division by zero");
    faulty(&format!("t := 1; while (flip(1/2)) {{ t := t / 0 }} {counting}"), "E[s]", "division by zero");
    faulty(&format!("{counting} tick(1 / 0)"), "E[s]", "division by zero");
    check("s := 1; while (flip(1/2)) { s := s / pick([-2, 2]) + 1 }", &[("E[s]", "1")]);
}

#[test]
fn a_distribution_that_its_condition_makes_finite_is_exact() {
    check("n := geometric(1/2)", &[("Dist[n | n < 2]", "2/3"), ("MPE[n, 2 * n | n > 0, n <= 3]", "4/7")]);
    check("{ n := geometric(1/2) } [] { n := geometric(1/4) }", &[("Distmin[n | n < 2]", "4/7")]);
}

#[test]
fn a_difference_that_is_cut_off_earns_a_warning() {
    let mut subject = Subject::new("nat n; n := unif(0, 2); n := n - 1");
    check_with(&mut subject, &[("E[n]", "1/3")]);
    assert!(subject.engine.findings().warnings[0].message.contains("counts as 0"));
}

#[test]
fn long_deterministic_loops_end_or_are_seen_to_cycle() {
    check("x := 0; while (x < 50000) { x := x + 1 }", &[("E[x]", "50000")]);
    check("x := unif(0, 1); while (x > 0) { x := x % 20011 + 1 }", &[("Terminates", "1/2")]);
    check(
        "proc fib(n) { if (n < 2) { return n } return fib(n - 1) + fib(n - 2) } x := fib(100)",
        &[("E[x]", "354224848179261915075")],
    );
}

#[test]
fn recursion_is_a_polynomial_system() {
    let tree = |p| format!("proc grow() {{ tick(1); if (flip({p})) {{ grow(); grow() }} }} grow()");
    check(&tree("1/3"), &[("Terminates", "1"), ("Runtime", "3")]);
    check(&tree("1/2"), &[("Terminates", "1"), ("Runtime", "inf")]);
    check(&tree("3/4"), &[("Terminates", "1/3"), ("Runtime", "inf")]);
    let parity = "proc odd() { tick(1); if (flip(2/3)) { return true } return odd() != odd() } x := odd()";
    check(parity, &[("Pr[x]", "0.780776406404"), ("Runtime", "3.0")]);
    check("proc count() { if (flip(1/2)) { return 0 } return 1 + count() } n := count()", &[("Pr[n = 2]", "0.125")]);
}

#[test]
fn a_recursion_that_is_all_but_critical_has_bounds() {
    check("proc grow() { if (flip(1/2 + 1e-9)) { grow(); grow() } } grow()", &[("Terminates", "0.999999996")]);
    let pruned = "proc grow() { if (flip(1/2)) { grow(); grow() } else { observe flip(1 - 1e-12) } } grow()";
    check(pruned, &[("Evidence", "0.999999")]);
}

#[test]
fn infinite_gains_and_losses_do_not_cancel() {
    let wavering = Subject::new("while (true) { { tick(1) } [1/2] { tick(-1) } }").ask("Runtime");
    assert!(matches!(wavering, Err(Failure::Refused(_))), "{wavering:?}");
    check("while (flip(1/2)) { { tick(3) } [1/2] { tick(-1) } }", &[("Runtime", "1")]);
    check("x := 0; while (flip(1/2)) { x := x + poisson(2) - 3 }", &[("E[x]", "-1")]);
    let mut subject = Subject::new("x := 1; while (flip(1/2)) { x := x * (poisson(9) - 9) }");
    let (query, budget) = (subject.query("E[x]"), Budget::new(Some(Duration::from_millis(500)), None));
    let answers = subject.engine.answer(&query, Options::new(Accuracy::default(), &budget));
    assert!(!answers.is_ok_and(|answers| answers[0].outcome.is_decided()));
}

#[test]
fn a_procedure_with_a_choice_is_decided_in_its_context() {
    let risk = "proc risk() { { return 4 } [] { observe flip(1/2); return 5 } }";
    check(&format!("{risk} x := risk()"), &[("Emin[x]", "4")]);
    check(&format!("{risk} {{ x := risk() }} [1/2] {{ x := 0 }}"), &[("Emin[x]", "5/3"), ("Emax[x]", "2")]);
}

#[test]
fn moments_of_unbounded_variables_are_exact() {
    let walk = "x := 0; n := 0; while (flip(3/4)) { n := n + 1; { x := x + 2 } [1/2] { x := x - 1 } }";
    check(walk, &[("E[n]", "3"), ("Var[n]", "12"), ("E[x]", "3/2"), ("Var[x]", "39/4"), ("Pr[n % 2 = 0]", "4/7")]);
    check("x := 1; while (flip(1/3)) { x := 2 * x }", &[("E[x]", "2"), ("E[x * x]", "inf")]);
    check("n := poisson(3); k := binomial(n, 1/3)", &[("E[k]", "1"), ("Var[k]", "1"), ("Pr[k = 0]", "0.367879441171")]);
    check(
        "n := 0; repeat { n := n + 1; { c := flip(1/2) } [] { c := flip(1/4) } } until (c)",
        &[("Emin[n]", "2"), ("Emax[n]", "4")],
    );
}

#[test]
fn the_variables_of_procedures_and_wide_draws_have_moments_too() {
    let waiting = "proc wait(p) { if (p = 1) { return 0 } while (!flip(p)) { n := n + 1 } return n }";
    check(
        &format!("{waiting} x := wait(1/2) + wait(1/4) + wait(1)"),
        &[("E[x]", "4"), ("Var[x]", "14"), ("Pr[x = 1]", "5/32")],
    );
    let retry = "proc f(x) { if (x = 0) { return 1 } repeat { k := k + 1; tick(1) } until (flip(7/8));
                             { return k } [1/2] { skip }; return k + x }";
    check(&format!("{retry} observe f(unif(0, 1)) < 3"), &[("Evidence", "247/256"), ("Runtime", "126/247")]);
    check("x := unif(1, 10^9); y := 2 * x", &[("E[y]", "1000000001")]);
}

#[test]
fn tails_are_bounded_on_both_sides() {
    check("n := geometric(1/2); h := n div 2", &[("E[h]", "0.333333333333")]);
    check("n := poisson(2); s := 0; for i in 1..n { s := s + i }", &[("E[s]", "4.0")]);
    check(
        "n := geometric(1/2); { x := n } [] { x := n div 2 }; observe n > 0",
        &[("Emax[x]", "2.0"), ("Emin[x]", "0.666666666667")],
    );
}

#[test]
fn a_mean_without_an_upper_bound_is_partial() {
    let answers = Subject::new("n := geometric(3/4); x := 2 ^ n").ask("E[x]").unwrap();
    let Outcome::Partial { bounds, reason } = &answers[0].outcome else { panic!("{answers:?}") };
    assert!(
        (1.49..=1.5).contains(&bounds.lo.to_f64()) && bounds.hi.to_f64().is_infinite() && reason.contains("no bound")
    );
}

#[test]
fn one_counter_walks_are_exact() {
    let walk = |up| {
        format!("x := 5; steps := 0; while (x > 0) {{ {{ x := x + 2 }} [{up}] {{ x := x - 1 }}; steps := steps + 1 }}")
    };
    check(&walk("1/4"), &[("Terminates", "1"), ("E[steps]", "20"), ("Pr[steps = 5]", "243/1024")]);
    check(&walk("1/3"), &[("Terminates", "1"), ("E[steps]", "inf")]);
    check(&walk("1/2"), &[("Terminates", "0.090169943749")]);
}

#[test]
fn processes_interleave_statement_by_statement() {
    let adding = |body| format!("x := 0; par i in 1..3 {{ {body} }}");
    check(&adding("seen := x; x := seen + 1"), &[("Emin[x]", "1"), ("Emax[x]", "3")]);
    check(&adding("atomic { seen := x; x := seen + 1 }"), &[("Emin[x]", "3")]);
    check(&adding("x := x + unif(0, 2)"), &[("Emin[x]", "3"), ("Emax[x]", "3")]);
    check(&adding("await x = i - 1; x := i"), &[("Prmin[x = 3]", "1")]);
    check(&adding("await x = i; x := i + 1"), &[("Terminatesmax", "0")]);
    check(&adding("par j in 1..2 { x := x + j }; x := x + 1"), &[("Emin[x]", "12"), ("Emax[x]", "12")]);
}

#[test]
fn a_fair_scheduler_starves_no_process() {
    let mut subject =
        Subject::new("stop := false; par i in 0..1 { if (i = 0) { while (!stop) { skip } } else { stop := true } }");
    check_with(&mut subject, &[("Prmin[stop]", "0")]);
    subject.fair = true;
    check_with(&mut subject, &[("Prmin[stop]", "1")]);
}

#[test]
fn conditions_are_seen_only_between_statements() {
    let seen = |text: &str| {
        let (mut subject, budget, sources) = (Subject::new(text), Budget::unlimited(), Sources::default());
        let condition = subject.unit.expression(&sources.add("condition", "x = 1"), Want::Truth).unwrap();
        let watch = Watch::of_conditions(&subject.unit.program, vec![condition], false, &sources, &budget).unwrap();
        !watch.explore(None, &budget).unwrap().satisfying(&watch.condition(0), &budget).unwrap().is_clear()
    };
    assert!(seen("x := 0; x := 1; x := 2"));
    assert!(!seen("x := 0; atomic { x := 1; while (flip(1/2)) { skip }; x := 2 }"));
    assert!(seen("x := 0; par i in 1..2 { x := x + 1 }"));
}
