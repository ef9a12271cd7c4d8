//! A sweep keeps the states of a model where it can, and that changes no report.

use surely::{Input, Language, Model, Report, Settings, Sweep};

#[test]
fn each_point_is_answered_as_on_its_own() {
    let body = "const N; const T; module m x : [0..N]; [] x<N -> 0.25 : (x'=x+1) + 0.75 : (x'=max(x-1, 0)); endmodule";
    let (sweep, settings) =
        (Sweep::parse(["N=3:4,T=1:6"]).unwrap(), Settings { threads: Some(1), ..Settings::default() });
    let seen = |report: Report| (report.answers, report.states, report.warnings.len());
    for kind in ["dtmc", "ctmc"] {
        for query in ["P=? [ F<=T x=N ]", "P=? [ F x=T ]", "S=? [ x<T ]", "P=? [ F<=7-T x=2 ]"] {
            let input = Input::new(Language::Prism, format!("{kind} {body}"));
            let ask = |model: &mut Model, settings: &Settings| model.check(&[query], settings);
            let compare = |index, swept: Result<Report, _>| {
                let alone = ask(&mut Model::load(&sweep.input(&input, index), &settings)?, &settings)?;
                assert_eq!(seen(swept?), seen(alone), "{kind}: {query} at {:?}", sweep.point(index));
                Ok(())
            };
            sweep.run(&input, &settings, ask, compare).unwrap();
        }
    }
}
