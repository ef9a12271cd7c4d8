//! Every way to an answer against the fractions of the explicit engine.

use std::sync::Arc;

use surely::export::{Export, Format};
use surely::{Engine, Language, Outcome, Quantity, Sampling, Settings};

use crate::generate::Network;
use crate::{agree, exactly, load, outcomes};

/// The number 1, known only as an interval, so that fractions cannot help the solvers out.
const BLURRED: &str = "(sqrt(2)*sqrt(2)/2)";

#[test]
fn engines_languages_and_numbers_agree() {
    let (mut compared, usual) = (0, Settings::default());
    for seed in 0..60 {
        let mut network = Network::draw(seed, seed % 2 == 0);
        let (text, queries) = (network.prism("1", 1), network.queries());
        let (mut model, mut exported) = (load(Language::Prism, &text), Vec::new());
        model.export(&Export { format: Format::Prism, query: None, rewards: None }, &mut exported, &usual).unwrap();
        let exported = String::from_utf8(exported).unwrap();
        let routes = [
            (Language::Prism, text.clone(), Settings { engine: Engine::Symbolic, ..Settings::default() }),
            (Language::Prism, network.prism(BLURRED, 1), Settings::default()),
            (Language::Prism, exported, exactly()),
            (Language::Jani, network.jani(), exactly()),
        ];
        let truths = queries.iter().map(|query| outcomes(&mut model, query, &exactly())).collect::<Vec<_>>();
        for (language, text, settings) in routes {
            let mut other = load(language, &text);
            for (query, truths) in queries.iter().zip(&truths) {
                compared += agree(&outcomes(&mut other, query, &settings), truths, &format!("{query}\n{text}"));
            }
        }
    }
    assert!(compared > 3300, "only {compared} answers were decided");
}

#[test]
fn a_counter_that_nothing_reads_changes_no_value() {
    for seed in [0, 1, 2, 4, 5, 8] {
        let mut network = Network::draw(seed, true);
        let (text, queries) = (network.prism(BLURRED, 400), network.queries());
        let (mut small, mut large) = (load(Language::Prism, &network.prism("1", 1)), load(Language::Prism, &text));
        for query in queries {
            let (found, truths) =
                (outcomes(&mut large, &query, &Settings::default()), outcomes(&mut small, &query, &exactly()));
            assert_eq!(agree(&found, &truths, &format!("{query}\n{text}")), truths.len(), "{query}\n{text}");
        }
    }
}

#[test]
fn a_threshold_at_the_value_is_met_and_not_passed() {
    for seed in (100..130).filter(|seed| seed % 7 != 6) {
        let mut network = Network::draw(seed, false);
        let (text, queries) = (network.prism("1", 1), network.queries());
        let mut model = load(Language::Prism, &text);
        for query in queries {
            let [Outcome::Number(Quantity::Exact(value))] = &outcomes(&mut model, &query, &exactly())[..] else {
                continue;
            };
            for (relation, truth) in [(">=", true), (">", false), ("<=", true), ("<", false)] {
                let found = outcomes(&mut model, &format!("{query} {relation} {value}"), &Settings::default());
                assert_eq!(found, [Outcome::Truth(truth)], "{query} {relation} {value}\n{text}");
            }
        }
    }
}

#[test]
fn schedulers_attain_their_values() {
    for seed in (0..120).step_by(3).filter(|seed| seed % 7 != 6) {
        let mut network = Network::draw(seed, true);
        let (text, queries) = (network.prism("1", 1), network.queries());
        let mut model = load(Language::Prism, &text);
        for query in &queries[..3] {
            let (scheduler, report) = model.scheduler(query, &exactly()).unwrap();
            let scheduled = Settings { scheduler: Some(Arc::new(scheduler)), ..exactly() };
            let opposite =
                if query.contains("min") { query.replace("min", "max") } else { query.replace("max", "min") };
            assert_eq!(
                outcomes(&mut model, &opposite, &scheduled),
                [report.answers[0].outcome.clone()],
                "{query}\n{text}"
            );
        }
    }
}

#[test]
fn samples_cover_the_values() {
    let (mut misses, mut sampling) = (Vec::new(), Sampling::default());
    (sampling.options.seed, sampling.options.samples) = (1, Some(1000));
    for seed in (0..30).filter(|seed| seed % 3 != 0 && seed % 7 != 6) {
        let mut network = Network::draw(seed, true);
        let (mut model, queries) = (load(Language::Prism, &network.prism("1", 1)), network.queries());
        for answer in model.sample(&queries[3..6], &sampling, &Settings::default()).unwrap().answers {
            let truth = outcomes(&mut model, &answer.query, &Settings::default())[0].bounds().unwrap();
            let found = answer.outcome.bounds().unwrap();
            let slack = found.width() + 0.01.into();
            misses.extend((truth.lo > found.hi + slack || truth.hi < found.lo - slack).then_some((seed, answer)));
        }
    }
    assert_eq!(misses, []);
}

#[test]
fn symmetry_changes_no_value() {
    let copy = |at: usize| format!("module m{at} = m0 [x0=x{at}, x{at}=x0] endmodule\n");
    let total = (0..6).map(|at| format!("x{at}")).collect::<Vec<_>>().join("+");
    for (kind, objective) in [("dtmc", ""), ("mdp", "min"), ("ctmc", "")] {
        let text = format!(
            "{kind} formula total = {total};
             module m0 x0 : [0..4]; [] x0<4 -> total/25 : (x0'=min(x0+2, 4)) + 1-total/25 : (x0'=x0+1); endmodule
             {} rewards x0+x1+x2+x3+x4+x5<9 : total; endrewards",
            (1..6).map(copy).collect::<String>()
        );
        let queries = [format!("P{objective}=? [ F total=20 ]"), format!("R{objective}=? [ F total=24 ]")];
        let settings = Settings { engine: Engine::Explicit, ..Settings::default() };
        let reduced = load(Language::Prism, &text).check(&queries, &settings).unwrap();
        // A count of states rules the reduction out.
        let whole =
            load(Language::Prism, &text).check(&[&queries[0], &queries[1], "filter(count, true)"], &settings).unwrap();
        assert_eq!((reduced.states, whole.states), (Some(210), Some(15625)));
        for (reduced, whole) in reduced.answers.into_iter().zip(whole.answers) {
            assert_eq!(agree(&[whole.outcome], &[reduced.outcome], &text), 1);
        }
    }
}
