//! Logic programs through the command line: files and libraries, and sampling against the exact answers.

use super::{folder_with, surely};

#[test]
fn files_consult_each_other_once() {
    let folder = folder_with("a.pl", ":- consult('sub/b'). p(a). :- write(loaded).");
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    std::fs::write(folder.path().join("sub/b.pl"), ":- ensure_loaded('../a.pl'). p(b).").unwrap();
    let ran = surely(folder.path(), &["check", "a.pl", "-q", "findall(X, p(X), _)", "-q", "p(c)"]);
    assert_eq!(ran.out, "loaded\nfindall(_A,p(_A),[b,a]) = 1  (exact)\np(c) = 0  (exact)\n");
}

#[test]
fn modules_load_their_siblings_and_libraries() {
    let folder =
        folder_with("a.pl", r#":- module(a, [p/1]). :- use_module(b). p(L) :- b:by_cost([3-"c", 1-a, 2-b], L)."#);
    let sorting = ":- module(b, [by_cost/2]). :- use_module(library(heaps)). :- set_prolog_flag(double_quotes, codes).
        by_cost(Pairs, Sorted) :- list_to_heap(Pairs, Heap), heap_to_list(Heap, Sorted).";
    std::fs::write(folder.path().join("b.pl"), sorting).unwrap();
    assert_eq!(surely(folder.path(), &["check", "a.pl", "-q", "p(L)"]).out, "p([1-a,2-b,3-\"c\"]) = 1  (exact)\n");
}

#[test]
fn ctl_tells_the_operators_apart() {
    let system =
        ":- use_module(library(ctl)). trans(0, 0). trans(0, 1). trans(1, 2). holds(0, p). holds(1, p). holds(2, q).
        where(F, L) :- findall(S, (between(0, 2, S), ctl(S, F)), L).";
    let cases = [
        ("ex(prop(q))", "[1,2]"),
        ("ax(prop(p))", "[0]"),
        ("ef(prop(q))", "[0,1,2]"),
        ("af(prop(q))", "[1,2]"),
        ("eg(prop(p))", "[0]"),
        ("ag(prop(q))", "[2]"),
        ("eu(prop(p),prop(q))", "[0,1,2]"),
        ("au(prop(p),prop(q))", "[1,2]"),
        ("er(false,prop(p))", "[0]"),
        ("ar(ex(prop(q)),prop(p))", "[0,1]"),
    ];
    let folder = folder_with("s.pl", system);
    for (formula, states) in cases {
        let ran = surely(folder.path(), &["check", "s.pl", "-q", &format!("where({formula},_)"), "--json"]);
        assert_eq!(ran.results()[0]["query"], format!("where({formula},{states})"));
    }
}

/// Programs with a query and its probability. The first three have a grammar; the others are proved run by run.
const PROGRAMS: [(&str, &str, f64); 6] = [
    (
        "0.5::e(a,b). 0.5::e(b,a). 0.5::e(a,c). 0.5::e(b,c). r(c). r(X) :- e(X,Y), r(Y). only :- r(a), \\+ r(b).",
        "only",
        0.125,
    ),
    ("0.1::a. 0.2::b. c :- a. c :- b. evidence(c).", "a", 0.1 / 0.28),
    (
        "values(s, [on, win, lose]). set_sw(s, [0.5, 0.125, 0.375]).
         w(I) :- msw(s, I, win). w(I) :- msw(s, I, on), w(next(I)).",
        "w(0)",
        0.25,
    ),
    (
        "0.5::h(_). n(K, K) :- \\+ h(K). n(K, N) :- h(K), L is K + 1, n(L, N). odd :- n(0, N), N mod 2 =:= 1.",
        "Pr[odd | h(0)]",
        2.0 / 3.0,
    ),
    ("values(c, [h, t]). p :- msw(c, h). p :- msw(c, t), q, q. q :- msw(c, h). :- table q/0.", "p", 0.625),
    ("0.3::a. p :- a, \\+ q. q :- \\+ a, \\+ p.", "q", 0.7),
];

#[test]
fn every_method_estimates_the_exact_probability() {
    for (program, query, truth) in PROGRAMS {
        let folder = folder_with("p.pl", program);
        for method in ["forward", "mh", "adaptive"] {
            let ran = surely(
                folder.path(),
                &["sample", "p.pl", "-q", query, "--method", method, "--samples", "6000", "--seed", "1", "--json"],
            );
            let value = ran.results()[0]["value"].as_f64().expect(&ran.out);
            assert!((value - truth).abs() < 0.05, "{method} on {program}: {value}");
        }
    }
}

#[test]
fn a_chain_starts_from_evidence_that_no_forward_run_meets() {
    let program = "0.5::cause. 0.1::sign(_). 0.1::noise. 0.3::clue :- cause. clue :- noise.
        seen(0). seen(N) :- N > 0, sign(N), M is N - 1, seen(M). evidence(seen(12)). evidence(clue). query(cause).";
    let ran =
        surely(folder_with("p.pl", program).path(), &["sample", "p.pl", "--samples", "40000", "--seed", "1", "--json"]);
    assert!((ran.results()[0]["value"].as_f64().expect(&ran.out) - 0.37 / 0.47).abs() < 0.08, "{}", ran.out);
}

#[test]
fn a_trace_lists_the_trials_of_a_run() {
    let folder = folder_with("p.pl", "1.0::a(_). 0.0::b. values(s, [v]). q :- a(7), \\+ b, msw(s, 1, v). query(q).");
    let ran = surely(folder.path(), &["sample", "p.pl", "--trace", "--seed", "1"]);
    assert!(ran.out.starts_with("a(7)\n\\+ b\nmsw(s,1) = v\n"), "{}", ran.out);
}
