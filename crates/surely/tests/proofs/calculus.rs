//! The pre-expectations that are printed.

use surely::{Calculus, Objective, PreExpectation, Quantity, Settings};

use crate::generate::{Features, Generator};
use crate::{input, load, values};

fn printed(text: &str, request: &PreExpectation) -> String {
    load(&input(text)).pre_expectation(request, &Settings::default()).unwrap().0
}

#[test]
fn the_text_reads_back_with_the_value_that_check_finds() {
    for seed in 0..30 {
        let mut generator = Generator::new(seed, Features { observations: true, ..Features::default() });
        let (text, f, g) = (generator.program(), generator.number(), format!("[{}]", generator.condition()));
        for (calculus, name, post) in [(Calculus::Wp, "wp", &f), (Calculus::Wlp, "wlp", &g), (Calculus::Cwp, "cwp", &f)]
        {
            let (pre, start) =
                (printed(&text, &PreExpectation { calculus, ..PreExpectation::new(post) }), generator.input());
            let truth = values(&text, start, &[format!("{name}[{post}]")]);
            if let Quantity::Exact(truth) = &truth[0] {
                let mut inputs =
                    load(&input("nat x; nat y;").with_constant("x", start[0]).with_constant("y", start[1]));
                let read = inputs.pre_expectation(&PreExpectation::new(&pre), &Settings::default()).unwrap().0;
                assert_eq!(read, truth.to_string(), "{name}[{post}] = {pre} at {start:?} of\n{text}");
            }
        }
    }
}

#[test]
fn results_are_simplified() {
    for (text, post, expected) in [
        ("nat x; { x := x + 2 } [1/2] { skip }", "x", "x + 1"),
        ("nat x; if (x > 0) { x := x - 1 }", "2 * x", "[x > 0] * (2 * x - 2)"),
        ("nat x; nat y; x := x - y", "x", "x - y"),
        ("nat x; int d; d := x - 3", "d", "x + -3"),
        ("nat n; k := unif(0, n)", "k", "1/2 * n"),
        ("real m; y := gaussian(m, 2)", "y^2", "m^2 + 4"),
        ("k := geometric(1/4); j := poisson(k)", "j", "3"),
        ("proc twice(a) { return 2 * a } int x; x := twice(twice(x))", "x", "4 * x"),
        ("nat n; x := flip(exp(-1))", "x * n", "n * exp(-1)"),
        ("s := 0; for i in 1..4 { s := s + i * bernoulli(1/2) }", "s", "5"),
    ] {
        assert_eq!(printed(text, &PreExpectation::new(post)), expected, "{text}");
    }
}

#[test]
fn the_scheduler_minimises_unless_told_otherwise() {
    let (text, least) = ("int x; { x := x + 1 } [] { x := x + 3 }", PreExpectation::new("x"));
    assert_eq!(printed(text, &least), "x + 1");
    assert_eq!(printed(text, &PreExpectation { scheduler: Some(Objective::Max), ..least }), "x + 3");
}

#[test]
fn an_iterate_comes_with_a_warning_unless_it_is_the_solution() {
    let warnings =
        |text| load(&input(text)).pre_expectation(&PreExpectation::new("1"), &Settings::default()).unwrap().1.warnings;
    assert_eq!(printed("go := true; while (go) { go := flip(1/2) }", &PreExpectation::new("1")), "3/4");
    assert!(warnings("go := true; while (go) { go := flip(1/2) }")[0].message.contains("from below"));
    assert_eq!(warnings("i := 0; while (i < 2) { i := i + 1 }"), []);
}
