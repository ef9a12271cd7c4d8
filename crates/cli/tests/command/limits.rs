//! The stated limits from both sides, and what is written where.

use crate::{folder_with, root, surely};

/// The status of `check` on a text, with all that it printed.
fn check(name: &str, text: &str, more: &[&str]) -> (Option<i32>, String) {
    let ran = surely(folder_with(name, text).path(), &[&["check", name], more].concat());
    (ran.status, ran.out + &ran.errors)
}

#[test]
fn brackets_nest_as_deep_as_is_stated() {
    let nested = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    let model = |depth| format!("dtmc module m x : [0..1]; [] true -> (x'={}); endmodule", nested(depth));
    let run = |depth| {
        [
            check("a.pgcl", &format!("x := {}", nested(depth)), &[]),
            check("a.pm", &model(depth), &["-q", "P=? [ F x=1 ]"]),
        ]
    };
    run(990).iter().for_each(|(status, said)| assert_eq!(*status, Some(0), "{said}"));
    for (status, said) in run(1001).iter().chain(&run(200_000)) {
        assert!(*status == Some(2) && said.contains("1000"), "{said}");
    }
}

#[test]
fn numbers_and_lists_are_as_large_as_is_stated() {
    for (below, above, cause) in [
        ("1e100000 > 0", "1e100001 > 0", "exponent"),
        ("2^16000000 > 0", "2^17000000 > 0", "2^24 bits"),
        ("len(1..100000) > 0", "len(1..16777217) > 0", "2^24 items"),
    ] {
        assert_eq!(check("a.pgcl", &format!("x := {below}"), &["-q", "Pr[x]"]).1, "Pr[x] = 1  (exact)\n");
        let (status, said) = check("a.pgcl", &format!("x := {above}"), &["-q", "Pr[x]"]);
        assert!(status != Some(0) && said.contains(cause), "{said}");
    }
}

#[test]
fn very_long_values_and_conditions_are_printed() {
    let (status, said) = check("a.pgcl", "x := 10^70000", &[]);
    assert!(status == Some(0) && said.contains(&"0".repeat(70_000)));
    let query = format!("P=? [ F x = {}1 ]", " ".repeat(70_000));
    let (status, said) = check("a.pgcl", "nparam n; x := n", &["-q", &query, "-c", "n=1:2", "--csv"]);
    assert!(status == Some(0) && said.contains(",exact,1,") && said.contains(",exact,0,"));
    assert_eq!(check("a.pgcl", "nparam n; x := n", &["-q", &query, "-c", "n=1:2"]).0, Some(0));
}

#[test]
fn a_huge_number_of_threads_changes_nothing() {
    let said = |threads| check("a.pgcl", "x := unif(1, 6)", &["-q", "E[x]", "--threads", threads]).1;
    assert_eq!(said("1000000"), said("1"));
}

#[cfg(unix)]
#[test]
fn an_output_goes_through_a_link_or_into_a_pipe() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, model) = (folder_with("kept.drn", "old"), root().join("examples/models/rover.nm"));
    let export = |to| surely(folder.path(), &["export", model.to_str().unwrap(), "--format", "drn", "-o", to]).out;
    let kept = folder.path().join("kept.drn");
    std::fs::set_permissions(&kept, PermissionsExt::from_mode(0o600)).unwrap();
    symlink("kept.drn", folder.path().join("link.drn")).unwrap();
    symlink("/dev/stdout", folder.path().join("out")).unwrap();
    export("link.drn");
    assert_eq!(std::fs::read_to_string(&kept).unwrap(), export("out"));
    assert_eq!(kept.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
