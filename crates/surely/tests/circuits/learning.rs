//! Learning recovers the parameters that the data was drawn with, and proofs come out as trees.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use surely::Language::{self, Bif, Logic};
use surely::{Learning, Settings, Text};

use crate::{check, load};

/// Learns, loads the result, and compares its answers with the truth.
#[track_caller]
fn assert_learns(language: Language, text: &str, data: &Text, truths: &[(&str, f64)]) {
    let (fitted, _) = load(language, text).unwrap().learn(data, Learning::default(), &Settings::default()).unwrap();
    assert!(fitted.unfinished.is_none() && fitted.log_likelihoods.is_sorted_by(|a, b| *a <= b + 1e-7));
    for (query, truth) in truths {
        let found = check(language, &fitted.text, &[query]).answers[0].outcome.bounds().unwrap().lo.to_f64();
        assert!((found - truth).abs() < 0.04, "{query} is {found} in\n{}", fitted.text);
    }
}

/// Days on which it rains with the chance 0.3, and the lawn is then wet with the chance 0.8. A third is not observed.
fn days() -> Vec<[Option<bool>; 2]> {
    let mut rng = Rng::seed_from_u64(0);
    let mut day = |_| {
        let rain = rng.random_bool(0.3);
        [rain, rain && rng.random_bool(0.8)].map(|truth| rng.random_bool(0.67).then_some(truth))
    };
    (0..3000).map(&mut day).collect()
}

#[test]
fn sheets_and_blocks_of_evidence_teach_networks_and_programs() {
    let (mut sheet, mut blocks) = (String::from("rain,wet\n"), String::new());
    for day in days() {
        _ = writeln!(sheet, "{}", day.map(|seen| seen.map(|truth| truth.to_string()).unwrap_or_default()).join(","));
        for (name, truth) in ["rain", "wet"].into_iter().zip(day).filter_map(|(name, seen)| Some((name, seen?))) {
            _ = writeln!(blocks, "evidence({name}, {truth}).");
        }
        blocks += "-----\n";
    }
    let network = "variable rain { type discrete [2] { true, false }; } variable wet { type discrete [2] { true, false }; }\n\
                   probability (rain) { table 0.5, 0.5; } probability (wet | rain) { default 0.6, 0.4; }";
    let (sheet, blocks) = (Text::new("days.csv", sheet), Text::new("days.pl", blocks));
    let truths = [("Pr[rain]", 0.3), ("Pr[wet | rain]", 0.8)];
    assert_learns(Bif, network, &sheet, &truths);
    for data in [&sheet, &blocks] {
        assert_learns(Logic, "t(_)::rain.\nt(0.5)::wet :- rain.\n", data, &truths);
    }
}

#[test]
fn observed_goals_teach_switches() {
    // Only the number of heads is seen. The counts are those that the chance 0.2 gives.
    let program = "values(coin, [heads, tails]).\nset_sw(coin, [0.6, 0.4]).\n\
                   heads(0, 0).\n\
                   heads(N, K) :- N > 0, M is N - 1, msw(coin, Side), heads(M, J), (Side = heads -> K is J + 1 ; K = J).\n";
    let data = Text::new("tosses.pl", "count(heads(2, 0), 16).\ncount(heads(2, 1), 8).\nheads(2, 2).\n");
    assert_learns(Logic, program, &data, &[("heads(1, 1)", 0.2)]);

    let program =
        "values(a, [h, t]). values(b, [h, t]). :- fix_sw(b, [0.9, 0.1]).\nboth(X, Y) :- msw(a, X), msw(b, Y).\n";
    assert_learns(Logic, program, &Text::new("tosses.pl", "both(h, t).\n"), &[("both(h, t)", 0.1)]);
}

#[test]
fn a_fixed_head_keeps_its_weight() {
    let data = Text::new("seen.pl", "count(a, 3).\nb.\ncount(c, 20).\n");
    assert_learns(Logic, "t(_)::a; t(_)::b; 0.2::c.\n", &data, &[("a", 0.6), ("b", 0.2), ("c", 0.2)]);
}

#[test]
fn each_instance_that_a_weight_names_gets_its_own() {
    let program = "side(-1). side(a+b).\nt(_, X)::up(X, Y) :- side(X), Y = 1-X.\n";
    let data = "count(up(-1, 1-(-1)), 3).\n\\+ up(-1, 1-(-1)).\nup(a+b, 1-(a+b)).\n\\+ up(a+b, 1-(a+b)).\n";
    assert_learns(Logic, program, &Text::new("seen.pl", data), &[("up(-1, _)", 0.75), ("up(a+b, _)", 0.5)]);
}

#[test]
fn an_impossible_example_is_an_error_at_its_line() {
    let data = Text::new("days.csv", "rain,wet\ntrue,true\nfalse,true\n");
    let mut model = load(Logic, "t(_)::rain.\nwet :- rain.\n").unwrap();
    let error = model.learn(&data, Learning::default(), &Settings::default()).unwrap_err();
    assert_eq!(error.location().map(|place| (place.file, place.line)), Some(("days.csv".into(), 3)));
}

#[test]
fn proofs_are_trees_in_the_order_of_their_probability() {
    let program = "0.5::a. 0.9::b. 0.2::c.\ng :- c.\ng :- a, h.\nh :- b, \\+ c.\n";
    let (text, _) = load(Logic, program).unwrap().explain(&["g".into()], 5, &Settings::default()).unwrap();
    let trees = "proof 1 of g: probability 0.36\n  g\n  ├─ a  (0.5)\n  └─ h\n     ├─ b  (0.9)\n     └─ \\+ c\n\n\
                 proof 2 of g: probability 0.2\n  g\n  └─ c  (0.2)\n";
    assert_eq!(text, trees);
}
