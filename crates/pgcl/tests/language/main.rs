//! The front end on small texts: how they are read, and what is said about bad ones.

use surely_base::{Budget, Failure, Sources, Stop};
use surely_ir::program::{StatementKind, walk};
use surely_ir::query::QueryKind;
use surely_ir::{Type, Value};
use surely_pgcl::{Symbol, Unit, Want};

fn load(text: &str) -> Result<Unit, Failure> {
    surely_pgcl::load(&Sources::default().add("test", text), &[], &Budget::unlimited())
}

/// The value of an expression in the initial state of a program.
fn value(program: &str, expression: &str) -> String {
    let mut unit = load(program).unwrap();
    let expr = unit.expression(&Sources::default().add("expression", expression), Want::Any).unwrap();
    expr.evaluate_with(|id| unit.program.variable(id).initial.clone()).unwrap().to_string()
}

#[track_caller]
fn rejected(text: &str, reason: &str) {
    let error = load(text).unwrap_err().to_string();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn operators_bind_as_documented() {
    for (expression, expected) in [
        ("9 - 4 + 3", "8"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2^-1 + 0.25", "3/4"),
        ("7 div 2 * 2 + 7 % 2", "7"),
        ("[1 < 2] + [!true]", "1"),
        ("[true] ++ [false,]", "[true, false]"),
        ("[x * x for x in 1..2 + 2 if x != 2]", "[1, 9, 16]"),
        ("2 in 1..3 & false || true", "true"),
        ("0 * \\infty", "0"),
    ] {
        assert_eq!(value("", expression), expected, "{expression}");
    }
}

#[test]
fn differences_of_naturals_stop_at_zero() {
    assert_eq!(value("nat a", "a - 1"), "0");
    assert_eq!(value("nat a; int b", "a - 1 - b"), "0");
    assert_eq!(value("nat a; int b", "b + a - 1"), "-1");
    assert_eq!(value("nat a; const less := a - later; const later := 2", "less"), "0");
    assert_eq!(value("a := 0", "a - 1"), "-1");
    let unit = load("nat a; int b; b := a - 1").unwrap();
    assert_eq!(unit.program.body[0].kind.expressions()[0].evaluate(&[0.into(), 0.into()]), Ok(Value::Int(-1)));
}

#[test]
fn types_grow_until_they_hold_every_assignment() {
    let unit = load("while (x < 3) { y := ys; x := x + 1/2; ys := ys ++ [x] } ys := []").unwrap();
    let types: Vec<_> = unit.program.globals().map(|(_, variable)| variable.ty.to_string()).collect();
    assert_eq!(types, ["list of real", "real", "list of real"]);
    let unit = load("proc same(v) { return v } a := same(true); b := same([1, 2])").unwrap();
    let results: Vec<_> = unit.program.procedures.iter().map(|procedure| procedure.result.clone()).collect();
    assert_eq!(results, [Some(Type::Bool), Some(Type::list_of(Type::Int))]);
}

#[test]
fn a_second_block_is_the_other_branch_unless_it_starts_a_choice() {
    let shape = |text| load(text).unwrap().program.body.len();
    assert_eq!(shape("nat x if (x = 0) { x := 1 } { x := 2 }"), 1);
    assert_eq!(shape("nat x if (x = 0) { x := 1 } { x := 2 } [1/2] { x := 3 }"), 2);
    assert_eq!(shape("nat x if (x = 0) { skip } else if (x = 1) { skip } { x := 2 } [] { x := 3 }"), 2);
}

#[test]
fn no_function_name_is_reserved() {
    let unit = load("nat sum nat max nat tick sum := max(sum, 1) tick := sum([max]) tick(tick) ?Ex[sum] !Plot[sum]");
    assert_eq!(unit.unwrap().program.queries[0].text, "Ex[sum]");
}

#[test]
fn draws_leave_expressions_from_left_to_right() {
    let unit = load("x := unif(1, 2) + [flip(1/2) & flip(1/3)]").unwrap();
    let drawn = walk(&unit.program.body).filter_map(|statement| match &statement.kind {
        StatementKind::Draw(_, law) => Some(law.name()),
        StatementKind::If(..) => Some("if"),
        _ => None,
    });
    assert_eq!(drawn.collect::<Vec<_>>(), ["unif", "flip", "if", "flip"]);
}

#[test]
fn bad_programs_are_told_why() {
    rejected("count := 1; x := conut", "did you mean `count`?");
    rejected("x := 1; if (x) { skip }", "expected a truth value");
    rejected("x := 1; x := [1, 2]", "`x` is a number elsewhere");
    rejected("x := [x, x]", "lists nest more than");
    rejected("const a := b; const b := a;", "by way of itself");
    rejected("const a := flip(1/2); x := a", "is random");
    rejected("g := 1; proc f() { return g }", "pass this one as an argument");
    rejected("proc f(a) { skip } x := f(1)", "returns no value");
    rejected("whle (true) { skip }", "did you mean `while`?");
    rejected("x = 1", "`x := e`");
    rejected("while (true) { skip", "never closed");
    rejected("x := 1 < 2 < 3", "cannot be chained");
    rejected("if (flip(1/2)) { return 1 }", "others may end without one");
    rejected("par i in 1..2 { own := i } x := own", "belongs to a process");
    rejected(&format!("x := {}1", "(".repeat(100_000)), "nested more than");
}

#[test]
fn values_of_networks_may_have_any_name() {
    let symbol = |name: &str, values: &[&str]| Symbol {
        name: name.into(),
        ty: Type::Int,
        values: values.iter().map(|&value| value.into()).collect(),
    };
    let symbols = [symbol("Age", &["0-3_days", "<5"]), symbol("X.ray", &["Asy/Patch", "Asy"])];
    let query = |text| surely_pgcl::query(&Sources::default().add("query", text), &symbols);
    let QueryKind::Probability(event, Some(given)) = query("Pr[Age = <5 | X.ray != Asy/Patch]").unwrap().kind else {
        panic!("not a conditional probability")
    };
    assert_eq!([event, given].map(|e| e.evaluate(&[1.into(), 0.into()]).unwrap()), [true.into(), false.into()]);
    assert!(matches!(query("Pr[Age]").unwrap().kind, QueryKind::Distribution(..)));
    assert!(query("Pr[Age = 1]").unwrap_err().message.contains("no value `1`"));
    assert!(query("E[Age]").unwrap_err().message.contains("names, not numbers"));
}

#[test]
fn the_first_line_may_hold_arguments() {
    assert_eq!(
        surely_pgcl::arguments("// ARGS: --pre \"[x=1]*\\\\infty\" --k 2\nnat x"),
        ["--pre", "[x=1]*\\infty", "--k", "2"]
    );
}

#[test]
fn loading_ends_with_its_budget() {
    let budget = Budget::unlimited();
    budget.interrupt();
    let loaded = surely_pgcl::load(&Sources::default().add("test", "x := 1"), &[], &budget);
    assert!(matches!(loaded, Err(Failure::Stopped(Stop::Interrupted))));
}

#[test]
fn the_habits_of_other_languages_get_a_hint() {
    for (text, hint) in [
        ("x := 0; x += 1", "`x := e`"),
        ("x ~ unif(1, 2)", "a draw is written"),
        ("x := 0; if x = 0 then { skip }", "follows its condition"),
        ("/* first */ x := 0", "`//`"),
        ("x := 0 /* first */", "`//`"),
        ("x := 7 mod 2", "`%`"),
    ] {
        let Err(Failure::Input(error)) = load(text) else { panic!("{text}") };
        assert!(format!("{error:?}").contains(hint), "{error:?}");
    }
}
