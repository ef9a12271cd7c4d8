//! `surely sample` on programs whose answers are known.

use crate::{Ran, folder_with, root, surely};

fn sample(program: &str, arguments: &[&str]) -> Ran {
    let folder = folder_with("p.pgcl", program);
    surely(
        folder.path(),
        &[&["sample", "p.pgcl", "--json", "--seed", "1", "--confidence", "0.9999"], arguments].concat(),
    )
}

#[track_caller]
fn assert_covers(program: &str, query: &str, truth: f64, arguments: &[&str]) {
    let ran = sample(program, &[&["-q", query, "-n", "20000"], arguments].concat());
    let [lower, upper] = ["lower", "upper"].map(|end| ran.results()[0][end].as_f64().expect(&ran.out));
    assert!(lower <= truth && truth <= upper && upper - lower < 0.3 * truth.abs().max(0.01), "{truth} and {}", ran.out);
}

#[test]
fn integers_stay_exact_beyond_doubles() {
    let doubling = "x := 1; for i in 1..70 { x := 2 * x; } x := x + unif(0, 1); odd := x % 2;";
    assert_covers(doubling, "E[odd]", 0.5, &[]);
    assert_covers("x := unif(0, 2^80 - 1); r := (x * x + 1) % 4;", "Pr[r = 2]", 0.5, &[]);
    let rows = sample(doubling, &["-q", "Dist[x]", "-n", "100"]).results();
    assert_eq!(rows[1]["assignment"]["x"].to_string(), "1180591620717411303425");
    assert!(sample(doubling, &["-q", "Var[x]", "-n", "1000"]).results()[0]["upper"].as_f64().unwrap() >= 0.25);
}

#[test]
fn fractions_keep_their_ties() {
    let rounds = |start, test, step| format!("x := {start}; n := 0; while (x {test}) {{ x := {step}; n := n + 1 }}");
    assert_covers(&rounds(0, "< 1", "x + 0.1"), "E[n]", 10.0, &[]);
    assert_covers(&rounds(1, "> 0", "x - 0.1"), "E[n]", 10.0, &[]);
    assert_covers(&rounds(0, "< 5/7", "x + 1/21"), "E[n]", 15.0, &[]);
    assert_covers(&format!("proc step(x) {{ return x + 0.1 }} {}", rounds(0, "< 0.8", "step(x)")), "E[n]", 8.0, &[]);
    let prices = "price := 100; for day in 1..6 { { price := price * 1.1 } [1/2] { price := price / 1.1 } }";
    assert_covers(prices, "Pr[price = 100]", 20.0 / 64.0, &[]);
    assert_covers(prices, "Pr[price > 100]", 22.0 / 64.0, &[]);
    assert_covers("x := unif(3, 3) / 10; xs := [x, 0.6]", "E[x div 0.1 + floor(10 * sum(xs))]", 12.0, &[]);
    assert_covers("x := unif(1, 1) - 1e-15; y := 1 - 1e-15", "Pr[x < 1 & y < 1]", 1.0, &[]);
    let rows = sample("x := unif(0, 1) / 3 + unif(0, 2) / 6", &["-q", "Dist[x]", "-n", "1000"]).results();
    assert_eq!(rows.len(), 5);
}

#[test]
fn a_cost_may_be_negative() {
    assert_covers("tick(unif(-3, 1))", "Runtime", -1.0, &[]);
    assert_covers("tick(unif(-3, 1))", "Runtime", -1.0, &["--method", "smc"]);
}

#[test]
fn procedures_and_lists_agree_with_closed_forms() {
    let quicksort = "
        proc cost(xs) {
          if (len(xs) < 2) { return 0; }
          p := pick(xs);
          return len(xs) - 1 + cost([x for x in xs if x < p]) + cost([x for x in xs if x > p]);
        }
        c := cost(1..4);";
    assert_covers(quicksort, "E[c]", 29.0 / 6.0, &[]);
    let swaps = "xs := [0, 1, 2]; for k in 1..2 { i := unif(0, 2); t := xs[i]; xs[i] := xs[0]; xs[0] := t; }";
    assert_covers(swaps, "Pr[xs[0] = 0]", 1.0 / 3.0, &[]);
}

#[test]
fn every_method_finds_the_posterior() {
    let coin = "bias := beta(1, 1); for toss in [1, 1, 0, 1] { observe toss ~ bernoulli(bias); }";
    for method in ["auto", "weighted", "smc", "mh", "adaptive"] {
        assert_covers(coin, "E[bias]", 2.0 / 3.0, &["--method", method]);
    }
    assert_covers(coin, "Evidence", 1.0 / 20.0, &["--method", "smc"]);
    assert_eq!(sample(coin, &["--method", "forward"]).status, Some(2));
}

#[test]
fn particles_cover_the_truth_at_about_their_level() {
    let folder =
        folder_with("p.pgcl", "const k := 0; x := 0; for i in 1..6 { x := x + unif(0, 1); observe 2 * x >= i; }");
    let covers = |seed: u32| {
        let arguments = [
            "sample",
            "p.pgcl",
            "-q",
            "Pr[x = 3]",
            "-n",
            "2000",
            "--method",
            "smc",
            "--json",
            "--seed",
            &seed.to_string(),
        ];
        let row = surely(folder.path(), &arguments).results().remove(0);
        row["lower"].as_f64().unwrap() <= 0.25 && 0.25 <= row["upper"].as_f64().unwrap()
    };
    assert!((0..60).filter(|&seed| covers(seed)).count() >= 53);
}

#[test]
fn rare_evidence_is_reached_and_tiny_evidence_is_not_zero() {
    let rows = sample("for i in 1..30 { observe flip(0.5); }", &["-q", "Evidence", "-n", "30000"]).results();
    let covers = rows[0]["lower"].as_f64() < Some(0.5f64.powi(30)) && Some(0.5f64.powi(30)) < rows[0]["upper"].as_f64();
    assert!(rows[0]["method"] == "smc" && covers, "{rows:?}");
    let value =
        sample("observe 50 ~ gaussian(0, 1)", &["-q", "Evidence", "-n", "100"]).results()[0]["value"].to_string();
    assert!(value.starts_with("5.405") && value.ends_with("e-544"), "{value}");
}

#[test]
fn divergence_counts_and_cut_runs_widen() {
    assert_covers("x := 1; {abort} [1/4] {skip}", "E[x]", 0.75, &[]);
    let rows = sample("x := flip(0.5); while (x) { skip }", &["-q", "Terminates", "-n", "2000"]).results();
    assert!(rows[0]["lower"].as_f64().unwrap() < 0.5 && rows[0]["upper"].as_f64() == Some(1.0), "{rows:?}");
}

#[test]
fn faults_show_their_place_and_spare_other_queries() {
    let ran = sample("x := unif(0, 5);\ny := 6 / x;", &[]);
    assert!(ran.status == Some(2) && ran.errors.contains("p.pgcl:2") && ran.errors.contains("x = 0"), "{}", ran.errors);
    let rows =
        sample("x := unif(0, 5); y := 0.0; if (x > 0) { y := 6 / x; }", &["-q", "E[1 / x]", "-q", "E[y]"]).results();
    assert!(rows[0]["value"] == "unknown" && rows[1]["guarantee"] == "statistical");
}

#[test]
fn impossible_evidence_is_named_and_choices_are_not_made_silently() {
    let ran = sample("x := unif(1, 6);\nobserve x > 2;\nobserve x > 6;", &["-n", "1000"]);
    assert!(ran.status == Some(3) && ran.out.contains("`observe x > 6` on line 3"), "{}", ran.out);
    let open = "{x := 1} [] {x := 3}";
    assert!(sample(open, &[]).errors.contains("--uniform"));
    assert_covers(open, "E[x]", 2.0, &["--uniform"]);
}

#[test]
fn a_saved_scheduler_makes_the_choices() {
    let program =
        "x := unif(1, 4); {tick(3); x := x + 2} [] {tick(1); x := 2 * x}; observe x != 4; {abort} [1/5] {skip}";
    let folder = folder_with("p.pgcl", program);
    let best = surely(folder.path(), &["scheduler", "p.pgcl", "-q", "Emax[x]", "--format", "json"]);
    std::fs::write(folder.path().join("best.json"), best.out).unwrap();
    let asked = [
        "p.pgcl",
        "--scheduler",
        "best.json",
        "--json",
        "-q",
        "E[x]",
        "-q",
        "Evidence",
        "-q",
        "Runtime",
        "-q",
        "Dist[x]",
    ];
    let run = |verb: &[&str]| surely(folder.path(), &[verb, &asked].concat()).results();
    let (proved, sampled) = (run(&["check"]), run(&["sample", "-n", "20000", "--seed", "1", "--confidence", "0.9999"]));
    assert_eq!(proved.len(), sampled.len());
    for (proved, sampled) in proved.iter().zip(sampled) {
        let covers = sampled["lower"].as_f64() <= proved["value"].as_f64()
            && proved["value"].as_f64() <= sampled["upper"].as_f64();
        assert!(covers && proved["assignment"] == sampled["assignment"], "{proved} {sampled}");
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    for file in ["skill", "drift"] {
        let file = format!("examples/sampling/{file}.pgcl");
        let run = |threads| {
            surely(&root(), &["sample", &file, "--seed", "5", "-n", "20000", "--threads", threads, "--json"]).results()
        };
        assert_eq!(run("1"), run("3"));
    }
}

#[test]
fn draws_are_the_accepted_runs() {
    let folder = folder_with("p.pgcl", "x := unif(1, 4); observe x > 2; y := x / 2;");
    let ran = surely(folder.path(), &["sample", "p.pgcl", "-n", "500", "--draws", "d.csv", "--json"]);
    let whole: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
    let table = std::fs::read_to_string(folder.path().join("d.csv")).unwrap();
    assert_eq!(table.lines().count() as u64, 1 + 500 - whole["rejected"].as_u64().unwrap());
    assert!(table.lines().all(|line| ["x,y", "3.0,1.5", "4.0,2.0"].contains(&line)), "{table}");
}
