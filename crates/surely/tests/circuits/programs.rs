//! Programs as circuits and as samples, against the exploration of their states.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use surely::{Accuracy, Engine, Language::Pgcl, Method, Sampling, SamplingOptions, Settings};

use crate::{check, fractions, load};

struct Writer {
    rng: Rng,
    loops: usize,
}

impl Writer {
    /// Picks a template, and fills in `N` with a number, `G` with a guard, `V` with a variable and `S` with statements.
    fn fill(&mut self, templates: &[&str], depth: usize) -> String {
        let template = templates[self.rng.random_range(0..if depth == 0 { 3 } else { templates.len() })];
        self.loops += 1;
        let (counter, deeper) = (format!("i{}", self.loops), depth.saturating_sub(1));
        let part = |letter| match letter {
            'N' => self.fill(&NUMBERS, deeper.min(1)),
            'G' => self.fill(&GUARDS, deeper.min(1)),
            'V' => self.fill(&["x", "y", "z"], 0),
            'S' => self.fill(&STATEMENTS, deeper) + &self.fill(&STATEMENTS, deeper),
            'I' => counter.clone(),
            other => other.to_string(),
        };
        template.chars().map(part).collect()
    }
}

const NUMBERS: [&str; 16] = [
    "V",
    "unif(0, 2)",
    "bernoulli(1/3)",
    "((N + N) % 4)",
    "abs(N - N)",
    "xs[N % 3]",
    "(sum(xs) % 3)",
    "len([e for e in xs if e > V])",
    "twice(N)",
    "binomial(V, 1/2)",
    "max(N, 1)",
    "[G]",
    "(3 div (V + [V < 3]))",
    "pick(xs)",
    "(floor(10 * (V * 0.1 + 0.7)) % 4)",
    "(-V div 2 % 3)",
];

const GUARDS: [&str; 7] =
    ["V < V", "flip(1/4)", "V != 1", "(G || G)", "(V > 0 & 2 div max(V, 1) = 1)", "V in xs", "flip(V / 4)"];

const STATEMENTS: [&str; 13] = [
    "V := min(3, N);",
    "xs[V % 3] := min(3, N);",
    "observe V < 2 || G;",
    "V := min(3, N);",
    "if (G) { S } else { S }",
    "{ S } [2/5] { S }",
    "for I in 1..V { S }",
    "I := 0; while (I < 2 & G) { S I := I + 1; }",
    "if (G & G) { abort; }",
    "if (G) { return V; }",
    "observe V ~ binomial(3, 1/3);",
    "if (G) { S }",
    "V := xs[V];",
];

fn program(seed: u64) -> String {
    let body = Writer { rng: Rng::seed_from_u64(seed), loops: 0 }.fill(&["S S"; 3], 3);
    format!(
        "proc twice(n) {{ if (n = 0) {{ return 1; }} observe n < 3 || flip(1/2); return (2 * n) % 3; }}\n\
         x := unif(0, 2); y := 1; z := 0; xs := [0, 1, 2];\n{body} return x;"
    )
}

#[test]
fn samples_cover_what_the_states_give() {
    let (queries, settings) =
        (["E[x + 2 * y]", "Pr[z = xs[1] | x > 0]", "Terminates", "Evidence"], Settings::default());
    let mut compared = 0;
    for (seed, method) in (0..80).zip([Method::Weighted, Method::Smc].iter().cycle()) {
        let mut model = load(Pgcl, &program(seed)).unwrap();
        let proved = model.check(&queries, &settings).unwrap();
        let options =
            SamplingOptions { method: Some(*method), samples: Some(4000), level: 0.99999, seed, ..Default::default() };
        if proved.errors.is_empty() && proved.answers[3].outcome.bounds().unwrap().lo > 0.01.into() {
            let sampled = model.sample(&queries, &Sampling::new(options), &settings).unwrap();
            for (proved, sampled) in proved.answers.iter().zip(&sampled.answers) {
                let Some((truth, interval)) = proved.outcome.bounds().zip(sampled.outcome.bounds()) else { continue };
                assert!(
                    truth.lo <= interval.hi && interval.lo <= truth.hi,
                    "{proved:?} {sampled:?}: {}",
                    program(seed)
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 100, "{compared}");
}

#[test]
fn a_circuit_gives_what_the_states_give() {
    let queries = ["Dist[x, y]", "Evidence", "Terminates", "E[z + xs[1] | x > 0]", "Dist[xs]"];
    for seed in 0..60 {
        let text = program(seed);
        let [explored, compiled] = [Engine::Explicit, Engine::Symbolic].map(|engine| {
            let settings =
                Settings { engine, accuracy: Accuracy { exact: true, precision: 1e-6 }, ..Settings::default() };
            let report = load(Pgcl, &text).unwrap().check(&queries, &settings).unwrap();
            report.errors.is_empty().then(|| fractions(&report))
        });
        assert_eq!(compiled, explored, "{seed}: {text}");
    }
}

#[test]
fn a_circuit_warns_and_blames_as_the_states_do() {
    for (text, query, expected) in [
        ("nat n; n := unif(0, 2); n := n - 1", "E[n]", "counts as 0"),
        ("nat n; n := unif(0, 2)", "E[n - 1]", "counts as 0"),
        ("nat n; n := unif(0, 2); if (n > 0) { n := n - 1 }", "E[n - 1 | n > 0]", ""),
        ("n := categorical([0.333333, 0.333333, 0.333333])", "E[n]", "rescaled"),
        ("n := 1; if (n = 0) { n := categorical([0.333333, 0.666666]) }", "E[n]", ""),
        ("a := unif(0, 3); b := 5 - a; if (a > 0) { c := b / (a * a - 2 * a) }", "E[c]", "where a = 2, b = 3"),
        ("a := unif(1, 3); for i in 1..3 { a := a + 1 } xs := [a, 0]; y := xs[a - 4]", "E[y]", "a = 6, xs = [6, 0]"),
        ("a := unif(0, 3)", "E[1 / (a - 2)]", "where a = 2"),
    ] {
        for engine in [Engine::Explicit, Engine::Symbolic] {
            let report =
                load(Pgcl, text).unwrap().check(&[query], &Settings { engine, ..Settings::default() }).unwrap();
            let warnings = report.warnings.iter().map(|warning| warning.message.clone());
            let said: String = warnings.chain(report.errors.iter().map(|error| error.render(false))).collect();
            assert!(said.contains(expected) && said.is_empty() == expected.is_empty(), "{engine:?}: {said}\n{text}");
        }
    }
}

#[test]
fn many_live_variables_get_a_circuit_unasked() {
    let text = "coins := [bernoulli(1/2) for i in 1..50]; observe sum(coins) = 10;";
    assert_eq!(
        fractions(&check(Pgcl, text, &["Pr[coins[7] = 1]", "Pr[coins[0] = 1 | coins[1] = 1]"])),
        ["1/5", "9/49"]
    );
}
