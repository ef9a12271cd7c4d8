//! Networks and tables: their spellings, their errors, and their answers against the table of all worlds.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use surely::Language::{Bif, Csv};
use surely::Outcome;
use surely_base::number::rational::ratio;

use crate::{check, fractions, load};

/// A random network of `count` variables with three values, and the same distribution as a table.
fn network_and_table(rng: &mut Rng, count: usize) -> (String, String) {
    const VALUES: [&str; 3] = ["lo", "mid", "hi"];
    let (mut network, mut worlds) = (String::new(), vec![(Vec::<usize>::new(), 1u64)]);
    for variable in 0..count {
        let parents: Vec<usize> = (0..variable).filter(|_| rng.random_bool(0.35)).take(3).collect();
        let names: Vec<_> = parents.iter().map(|parent| format!("x{parent}")).collect();
        _ = writeln!(network, "variable x{variable} {{ type discrete [3] {{ lo, mid, hi }}; }}");
        _ = writeln!(network, "probability (x{variable} | {}) {{", names.join(", "));
        let mut row = |_| {
            let first = rng.random_range(0..=10u64);
            let second = rng.random_range(0..=10 - first);
            [first, second, 10 - first - second]
        };
        let rows: Vec<[u64; 3]> = (0..3usize.pow(parents.len() as u32)).map(&mut row).collect();
        for (at, [a, b, c]) in rows.iter().enumerate() {
            let given: Vec<_> = (0..parents.len() as u32).map(|digit| VALUES[at / 3usize.pow(digit) % 3]).collect();
            _ = writeln!(network, "({}) {a}e-1, {b}e-1, {c}e-1;", given.join(", "));
        }
        network += "}\n";
        let extend = |(values, weight): (Vec<usize>, u64)| {
            let row = rows[parents.iter().rev().fold(0, |row, &parent| 3 * row + values[parent])];
            (0..3).map(move |value| ([&values[..], &[value]].concat(), weight * row[value]))
        };
        worlds = worlds.into_iter().flat_map(extend).collect();
    }
    let mut table = (0..count).map(|variable| format!("x{variable},")).collect::<String>() + "probability\n";
    for (values, weight) in worlds {
        _ = writeln!(table, "{},{weight}e-{count}", Vec::from_iter(values.iter().map(|&at| VALUES[at])).join(","));
    }
    (network, table)
}

#[test]
fn a_network_agrees_with_the_table_of_its_worlds() {
    let queries = [
        "Pr[x0 = lo | x6 = hi, x5 != mid]",
        "Pr[x1 = lo || x6 = mid & !(x3 = hi) | x2 = lo || x4 = hi]",
        "Dist[x2, x6 | x4 != lo]",
        "E[[x1 = lo] + 2 * [x5 = hi] | x6 != hi]",
        "Indep[x0, x6 | x3]",
        "MPE[x0, x1, x2, x3, x4, x5, x6 | x6 = hi || x3 = mid]",
        "MPE[x1, x4]",
    ];
    for seed in 0..6 {
        let (network, table) = network_and_table(&mut Rng::seed_from_u64(seed), 7);
        assert_eq!(fractions(&check(Bif, &network, &queries)), fractions(&check(Csv, &table, &queries)), "{seed}");
    }
}

#[test]
fn queries_that_share_their_evidence_get_what_each_gets_alone() {
    let mut text = String::new();
    for at in 0..400 {
        let table = if at == 0 {
            ") { table 0.3, 0.7;".into()
        } else {
            format!("| x{}) {{ (a) 0.99, 0.01; (b) 0.02, 0.98;", at - 1)
        };
        _ = writeln!(text, "variable x{at} {{ type discrete [2] {{ a, b }}; }} probability (x{at} {table} }}");
    }
    let mut queries: Vec<String> = (340..400).map(|at| format!("Pr[x{at} = a | x399 = b, x350 = a]")).collect();
    queries.push("Dist[x360 | x399 = b, x350 = a]".into());
    let together = check(Bif, &text, &Vec::from_iter(queries.iter().map(String::as_str))).answers;
    for at in [0, 10, 30, 59, 60] {
        let [shared, alone] =
            [&together[at], &check(Bif, &text, &[&queries[at]]).answers[0]].map(|it| it.outcome.bounds().unwrap());
        assert!(together[at].outcome.is_decided() && shared.lo <= alone.hi && alone.lo <= shared.hi, "{}", queries[at]);
    }
}

#[test]
fn a_network_beyond_the_limits_gets_true_bounds() {
    // Each cell leans to the value that its two neighbours agree on, so by symmetry each value has probability 1/5.
    // No order of elimination fits this grid into 64 bits.
    let row = |own| Vec::from_iter((0..5).map(|value| if value == own { "0.4" } else { "0.15" })).join(" ");
    let leaning: String = (0..5).map(|own| format!("({own}, {own}) {}; ", row(own))).collect();
    let mut text = String::new();
    for (y, x) in (0..24).flat_map(|y| (0..24).map(move |x| (y, x))) {
        let table =
            if y == 0 || x == 0 { ") {".into() } else { format!("| c{}_{x}, c{y}_{}) {{ {leaning}", y - 1, x - 1) };
        _ = writeln!(text, "variable c{y}_{x} {{ type discrete [5] {{ 0, 1, 2, 3, 4 }}; }}");
        _ = writeln!(text, "probability (c{y}_{x} {table} default 0.2 0.2 0.2 0.2 0.2; }}");
    }
    text += "variable seen { type discrete [2] { true, false }; } probability (seen | c23_23) { (0) 0.8 0.2; default 0.2 0.8; }";
    let answers = check(Bif, &text, &["Pr[c23_23 = 0 | seen]", "Dist[c23_23]"]).answers;
    assert_eq!(answers.len(), 6);
    for (answer, one_in) in answers.iter().zip([2, 5, 5, 5, 5, 5]) {
        let Outcome::Partial { bounds, .. } = answer.outcome else { panic!("{answer:?}") };
        assert!(bounds.admits(&ratio(1, one_in)) && bounds.width().to_f64() < 0.2, "{answer:?}");
    }
}

const RAIN: &str = "variable rain { type discrete [ 2 ] { TRUE, FALSE }; }\n\
                    variable wet { type discrete [ 2 ] { <5, 5-12 }; }\n\
                    probability ( rain ) { table 0.2, 0.8; }\n";

#[test]
fn values_may_contain_blanks() {
    let text = "variable risk { type discrete [2] { very low, rather high }; }
        variable loss { type discrete [2] { true false }; }
        probability (risk) { table 0.75, 0.25; }
        probability (loss | risk) { (rather high) 0.6, 0.4; (very low) 0.2, 0.8; }";
    let plain = text.replace("very low", "low").replace("rather high", "high");
    let [spaced, plain] = [text, &plain].map(|text| check(Bif, text, &["Dist[risk | loss]", "Pr[loss]"]));
    assert_eq!(fractions(&spaced), fractions(&plain));
}

#[test]
fn each_spelling_of_a_table_means_the_same() {
    for table in [
        "probability (wet | rain) { (TRUE) 0.1, 0.9; (FALSE) 0.7, 0.3; }",
        "probability (wet | rain) {\r\n default .7 .3; // dry\r\n (TRUE) 1e-1 9e-1; }",
        "probability (\"wet\" \"rain\") { property \"a; b\"; /* by value */ table 0.1 0.7 0.9 0.3; }",
    ] {
        let report = check(Bif, &format!("{RAIN}{table}"), &["Pr[rain | wet = 5-12]", "Pr[rain = FALSE]"]);
        assert_eq!(fractions(&report), ["3/7", "4/5"]);
    }
    for table in
        ["a,n,p\ntrue,1,0.25\nfalse,3,3/4\n", "\r\n a ;n;Probability;\r\nTRUE;1.0;0,25;\r\n;;;\r\nFalse;3;75%;"]
    {
        assert_eq!(fractions(&check(Csv, table, &["Pr[a]", "E[n]"])), ["1/4", "5/2"]);
    }
}

#[test]
fn bad_files_are_errors_with_a_place_and_a_cause() {
    let cyclic = RAIN.replace("( rain ) { table", "( rain | wet ) { default");
    for (language, text, line, cause) in [
        (Bif, RAIN.to_owned(), 2, "no `probability` block"),
        (Bif, format!("{RAIN}probability (wet | rain) {{ (TRUE) 0.1, 0.9; }}"), 4, "lacks the row (FALSE)"),
        (Bif, format!("{RAIN}probability (wet | rian) {{ default 1, 0; }}"), 4, "`rian` is not declared"),
        (Bif, format!("{RAIN}probability (wet) {{ table 0.5, 0.6; }}"), 4, "sum to 1.1"),
        (Bif, format!("{RAIN}probability (wet) {{ table 1.5, -0.5; }}"), 4, "negative"),
        (Bif, format!("{RAIN}probability (wet) {{ table 1, 0; table 1, 0; }}"), 4, "given twice"),
        (Bif, format!("{RAIN}probability (wet) {{ table 1"), 4, "the end of the file"),
        (Bif, format!("{cyclic}probability (wet | rain) {{ default 1, 0; }}"), 1, "rain <- wet <- rain"),
        (Csv, "a,b\n1,1\n".to_owned(), 1, "no column holds"),
        (Csv, "a,p\n1,0.5\n2\n".to_owned(), 3, "has 1 cells"),
        (Csv, "a,p\n1,0.5\n2,half\n".to_owned(), 3, "found `half`"),
    ] {
        let error = load(language, &text).err().expect(&text);
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(error.location().map(|place| place.line), Some(line), "{error}");
    }
}

#[test]
fn a_default_row_too_large_to_write_out_meets_the_memory_limit() {
    let variable = |name: &str| format!("variable {name} {{ type discrete [2] {{ a, b }}; }}\n");
    let parents: Vec<String> = (0..22).map(|at| format!("x{at}")).collect();
    let roots = parents.iter().map(|name| format!("{}probability ({name}) {{ table 0.5, 0.5; }}\n", variable(name)));
    let text = format!(
        "{}{}probability (y | {}) {{ default 0.5, 0.5; }}",
        String::from_iter(roots),
        variable("y"),
        parents.join(", ")
    );
    let settings = surely::Settings { budget: surely_base::Budget::new(None, Some(1 << 30)), ..Default::default() };
    let error = surely::Model::load(&surely::Input::new(Bif, &text), &settings).err().expect("it does not fit");
    assert!(error.to_string().contains("memory limit"), "{error}");
}

#[test]
fn impossible_evidence_is_named() {
    let text = include_str!("../../../../examples/networks/commute.bif");
    let report = check(Bif, text, &["Pr[Late | Roadworks, Weather = dry, Traffic = heavy, Umbrellas]"]);
    assert_eq!(fractions(&report), ["Undefined"]);
    assert!(report.answers[0].notes[0].ends_with(": Weather = dry, Umbrellas"));
}

/// A chain in which `x0 = a` is followed by `a` for ever and `x0 = b` by `b`, but for a small chance of leaving.
fn chain(length: usize, start: &str) -> String {
    let variable = |at: usize| format!("variable x{at} {{ type discrete [2] {{ a, b }}; }}\n");
    let link = |at| format!("{}probability (x{at} | x{}) {{ (a) 0.9, 0.1; (b) 0.1, 0.9; }}\n", variable(at), at - 1);
    format!("{}probability (x0) {{ table {start}; }}\n{}", variable(0), String::from_iter((1..length).map(link)))
}

#[test]
fn a_lead_below_the_rounding_error_decides_the_most_probable_value() {
    let (more, less) = ("0.50000000000000000001", "0.49999999999999999999");
    let query = format!("MPE[{}]", Vec::from_iter((0..12).map(|at| format!("x{at}"))).join(", "));
    for (start, winner) in [(format!("{more}, {less}"), "a"), (format!("{less}, {more}"), "b")] {
        // The evidence says nothing, but keeps the whole chain in the circuit.
        let text = chain(3000, &start)
            + "variable seen { type discrete [2] { true, false }; } probability (seen | x2999) { default 0.3, 0.7; }";
        let answer = check(Bif, &text, &[&query.replace(']', " | seen]")]).answers.remove(0);
        assert!(answer.assignment.iter().all(|(_, value)| value.to_string() == winner), "{answer:?}");
    }
}

#[test]
fn all_marginals_of_a_long_chain_come_from_one_circuit() {
    let answers = check(Bif, &chain(3000, "1, 0"), &[]).answers;
    assert_eq!(answers.len(), 2 * 3000 - 1);
    for at in [1, 2, 10, 2999] {
        let (bounds, truth) = (answers[2 * at - 1].outcome.bounds().unwrap(), 0.5 + 0.8f64.powi(at as i32) / 2.0);
        assert!((bounds.lo.to_f64() - truth).abs() < 1e-9 && (bounds.hi.to_f64() - truth).abs() < 1e-9, "x{at}");
    }
}
