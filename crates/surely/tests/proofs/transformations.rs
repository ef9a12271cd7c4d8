//! Each transformation keeps cwp, and refuses where it would not.

use surely::{Quantity, Settings, Transformation};

use crate::generate::{Features, Generator};
use crate::{input, load, values};

const EVERYTHING: Features = Features { loops: true, observations: true, scheduler: false };

fn transformed(text: &str, [x, y]: [u32; 2], transformation: Transformation) -> Result<String, String> {
    let mut model = load(&input(text).with_constant("x", x).with_constant("y", y));
    model.transform(transformation, &Settings::default()).map(|(text, _)| text).map_err(|error| error.to_string())
}

/// The transformed program, once it is seen to agree with the original. None if cwp is undefined, or it is refused.
fn compared(generator: &mut Generator, text: &str, transformation: Transformation) -> Option<String> {
    let queries = [format!("cwp[{}]", generator.number()), format!("cwlp[[{}]]", generator.condition())];
    let start = generator.input();
    let (truth, result) = (values(text, start, &queries), transformed(text, start, transformation));
    if truth[0] == Quantity::Undefined {
        return None;
    }
    assert!(result.is_ok() || transformation == Transformation::ToObserve, "{result:?} for\n{text}");
    let result = result.ok()?;
    let found = values(&result, start, &queries);

    assert!(found == truth, "{queries:?} at {start:?}: {found:?}, not {truth:?}, of\n{text}\nas\n{result}");
    Some(result)
}

#[test]
fn observations_are_removed_and_cwp_is_kept() {
    for transformation in [Transformation::Hoist, Transformation::ToLoop] {
        let check = |seed| {
            let mut generator = Generator::new(seed, EVERYTHING);
            let text = format!(
                "{}{{ observe {}; }} [1/2] {{ {} }}",
                generator.program(),
                generator.condition(),
                generator.block(1)
            );
            compared(&mut generator, &text, transformation)
        };
        let results: Vec<String> = (0..80).filter_map(check).collect();
        assert!(results.len() > 50 && results.iter().all(|result| !result.contains("observe ")));
    }
}

#[test]
fn alike_rounds_become_an_observation_and_cwp_is_kept() {
    let check = |seed| {
        let (mut generator, mut plain) = (Generator::new(seed, EVERYTHING), Generator::new(seed, Features::default()));
        let (round, done) = (format!("y := unif(0, 3); {}", plain.block(1)), generator.condition());
        let repeated = if seed % 2 == 0 {
            format!("repeat {{ {round} }} until ({done});")
        } else {
            format!("while (!({done})) {{ {round} }}")
        };
        let text = format!("nat x; nat y; {} {repeated} {}", generator.block(1), generator.block(1));
        compared(&mut generator, &text, Transformation::ToObserve)
    };
    let results: Vec<String> = (0..150).filter_map(check).collect();
    assert!(results.len() > 20 && results.iter().all(|result| result.contains("observe ")));
    assert!(
        results.iter().any(|result| result.contains("query {"))
            && !results.iter().all(|result| result.contains("query {"))
    );
}

#[test]
fn a_rejected_run_costs_nothing_and_goes_no_further() {
    let text = "nat x; nat y; for i in 1..2 { x := unif(0, 2); tick(x + 1); observe x > 0; y := y + 2 div x }";
    let queries = ["Runtime", "E[y]"];
    assert_eq!(
        values(&transformed(text, [0, 0], Transformation::ToLoop).unwrap(), [0, 0], &queries),
        values(text, [0, 0], &queries)
    );
    assert_eq!(
        values(&transformed(text, [0, 0], Transformation::Hoist).unwrap(), [0, 0], &queries),
        values(text, [0, 0], &queries)
    );
}

#[test]
fn an_atomic_block_is_transformed_like_any_other() {
    let text = "nat x; nat y; atomic { y := x; x := 1; observe flip(1/2) }";
    let result = transformed(text, [0, 0], Transformation::ToLoop).unwrap();
    assert!(!result.contains("observe "), "{result}");
    assert_eq!(values(&result, [0, 0], &["E[y]"]), [Quantity::ZERO]);
    let blocking = "nat x; nat y; x := unif(0, 1); await x = 1; repeat { y := unif(0, 1) } until (y = 1)";
    let result = transformed(blocking, [0, 0], Transformation::ToObserve).unwrap();
    assert_eq!(values(&result, [0, 0], &["E[y]"]), values(blocking, [0, 0], &["E[y]"]));
}

#[test]
fn irrational_constants_are_written_as_they_were_read() {
    let text = "nat x; nat y; x := bernoulli(1 - exp(-1)); observe x = 1 || flip(1/2); r := x * (sqrt(5) % 2) + (x + (1 - log(9)))";
    for transformation in [Transformation::Hoist, Transformation::ToLoop] {
        let result = transformed(text, [0, 0], transformation).unwrap();
        let [truth, found] = [text, &result].map(|text| values(text, [0, 0], &["E[r]"])[0].enclosure().unwrap());
        assert!(found.meets(1e-5) && truth.lo <= found.hi && found.lo <= truth.hi, "{result}");
    }
}

#[test]
fn a_side_condition_that_fails_is_named() {
    for (body, transformation, reason) in [
        ("{ x := 1 } [] { x := 2 }; observe x > y", Transformation::Hoist, "scheduler"),
        ("x := any(1..3); observe x > 1", Transformation::ToLoop, "scheduler"),
        ("x := unif(1, 2); observe x > 2", Transformation::Hoist, "undefined"),
        ("x := geometric(1/2); observe x % 2 = 0", Transformation::Hoist, "states"),
        ("repeat { x := x + bernoulli(1/2) } until (x > 2)", Transformation::ToObserve, "`x` carries a value"),
        (
            "repeat { x := unif(0, 1); if (x = 0) { y := 1 } } until (x = 1)",
            Transformation::ToObserve,
            "`y` carries a value",
        ),
        ("repeat { x := unif(0, 1) } until (x = 2)", Transformation::ToObserve, "no round"),
    ] {
        let refusal = transformed(&format!("nat x; nat y; {body}"), [0, 0], transformation).unwrap_err();
        assert!(refusal.contains(reason), "{body}: {refusal}");
    }
}
