use surely_base::{Budget, Failure, Objective, Sources};
use surely_ir::property::{FilterOp, Formula, FormulaKind, Gpl, Meter, Path};
use surely_prism::{Constants, Properties, model_of};

const MODEL: &str = "const T = 4; module m x : [0..9]; [a] x<9 -> (x'=x+1); endmodule
    label \"end\" = x=9; rewards \"cost\" true : 1; endrewards";

fn properties(file: &str) -> Properties {
    let mut properties = Properties::new(model_of(MODEL, &[]).unwrap().scope);
    properties.read(&Sources::default().add("props", file), &mut Constants::default(), &Budget::unlimited()).unwrap();
    properties
}

fn formula(query: &str) -> Result<Formula, Failure> {
    properties("").query(&Sources::default().add("query", query)).formula
}

#[test]
fn a_threshold_is_decided_by_the_worst_scheduler() {
    for (query, worst) in
        [("P>=1/6 [ F x=1 ]", Objective::Min), ("P<0.5[X x=1]", Objective::Max), ("Pmax>0 [G true]", Objective::Max)]
    {
        let formula = formula(query).unwrap();
        let FormulaKind::Binary(_, value, _) = &*formula.kind else { panic!("{formula:?}") };
        assert!(matches!(*value.kind, FormulaKind::Probability { objective, .. } if objective == Some(worst)));
    }
}

#[test]
fn bounds_are_read_in_the_syntax_of_both_tools() {
    let meters = |query: &str| match &*formula(query).unwrap().kind {
        FormulaKind::Probability { path: Path::Until { bounds, .. }, .. } => {
            bounds.iter().map(|bound| (bound.meter, bound.lower.is_some(), bound.upper.is_some())).collect::<Vec<_>>()
        }
        other => panic!("{other:?}"),
    };
    assert_eq!(meters("P=? [ F<=T (x=1) ]"), [(Meter::Time, false, true)]);
    assert_eq!(meters("P=? [ T<5 U[1,T] \"end\" ]"), [(Meter::Time, true, true)]);
    let both = [(Meter::Reward(0), false, true), (Meter::Steps, true, false)];
    assert_eq!(meters("P=? [ F^{rew{\"cost\"}<=T, steps>2} x=1 ]"), both);
    assert_eq!(meters("P=? [ F{\"cost\"}<3 x=1 ]"), both[..1]);
}

#[test]
fn filters_and_modal_formulas_are_read() {
    let old = formula("R=? [ I=2 {x<3}{min}{max} ]").unwrap();
    assert!(matches!(*old.kind, FormulaKind::Filter { op: FilterOp::Range, states: Some(_), .. }));
    let modal = formula("GPL=? [ mu Z . \"end\" | (<a>Z & [-]Z & <->x=1) ]").unwrap();
    assert!(matches!(&*modal.kind, FormulaKind::Gpl(Gpl::Least(_, body)) if matches!(**body, Gpl::Or(..))));
}

#[test]
fn a_bad_property_spoils_no_other() {
    let mut file = properties(
        "const k; \"broken\": P=? [ F x= \n\"good\": P=? [ F // why\n x=1 ]\n P=? [ F $ ]; \"open\": k; \"sum\": \"good\" + 1; \"broken\" + 1",
    );
    let all = file.all(&Budget::unlimited()).unwrap();
    assert_eq!(
        all.iter().map(|query| query.formula.is_ok()).collect::<Vec<_>>(),
        [false, true, false, false, true, false]
    );
    assert_eq!((all[1].name.as_deref(), &*all[1].text), (Some("good"), "P=? [ F x=1 ]"));
    let unknown = file.query(&Sources::default().add("query", "godo")).formula.unwrap_err();
    assert!(unknown.to_string().contains("did you mean `good`"), "{unknown}");
}

#[test]
fn mistakes_are_errors_and_other_logics_are_refused() {
    let mistakes = [
        ("P=? [ F \"edn\" ]", "did you mean `\"end\"`"),
        ("P=? [ F<0 x=1 ]", "empty"),
        ("P=? [ G[-1,1] x=1 ]", "negative"),
        ("P>2 [ F x=1 ]", "between 0 and 1"),
        ("R{2}=? [ C ]", "between 1 and 1"),
        ("P=? [ F x ]", "expected a truth value"),
        ("P=? [ F x=1 || x=2 ]", "must be a path formula"),
        ("Pmn=? [ F x=1 ]", "did you mean `Pmin`"),
        ("F x=1", "inside an operator"),
    ];
    for (query, message) in mistakes {
        assert!(matches!(formula(query), Err(Failure::Input(error)) if error.to_string().contains(message)), "{query}");
    }
    for query in ["multi(Pmax=? [ F x=1 ], P>0 [ G x<5 ])", "<<1>> Pmax=? [ F x=1 ]"] {
        assert!(matches!(formula(query), Err(Failure::Refused(_))), "{query}");
    }
}

#[test]
fn binary_temporal_operators_group_to_the_right() {
    let formula = formula("P=? [ x=0 U x=1 U x=2 ]").unwrap();
    let FormulaKind::Probability { path: Path::Until { stay, goal, .. }, .. } = &*formula.kind else {
        panic!("{formula:?}")
    };
    assert!(matches!((stay.as_deref(), &**goal), (Some(Path::State(_)), Path::Until { .. })));
}
