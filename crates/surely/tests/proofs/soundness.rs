//! Nothing false is proved and nothing true is refuted, on generated programs.

use surely::number::rational::ratio;
use surely::{Answer, Datum, Outcome, Quantity, Rational};

use crate::generate::{Features, Generator};
use crate::{values, verdict, verify};

const SEEDS: std::ops::Range<u64> = 0..12;

/// A program with a loop, the left side of a claim about it, and the queries for that side's least and greatest value.
fn subject(seed: u64) -> (Generator, String, String, [String; 2]) {
    let (observations, scheduler) = (seed % 4 != 3, seed.is_multiple_of(3) && seed % 4 != 2);
    let mut generator =
        Generator::new(seed, Features { loops: true, observations: observations && !scheduler, scheduler });
    let text = std::iter::repeat_with(|| generator.program()).find(|text| text.contains("while")).unwrap();
    let (f, g) = (generator.number(), generator.condition());
    let (side, queries) = match seed % 4 {
        1 if !scheduler => (format!("wlp[[{g}]]"), [0; 2].map(|_| format!("wlp[[{g}]]"))),
        2 => (format!("cwp[{f}]"), [0; 2].map(|_| format!("cwp[{f}]"))),
        3 => ("ert".to_owned(), ["Runtimemin".to_owned(), "Runtimemax".to_owned()]),
        _ if scheduler => (format!("wp[{f}]"), [format!("Emin[{f}]"), format!("Emax[{f}]")]),
        _ => (format!("wp[{f}]"), [0; 2].map(|_| format!("wp[{f}]"))),
    };
    (generator, text, side, queries)
}

#[track_caller]
fn assert_not_contradicted(answer: &Answer, text: &str) {
    assert!(
        !matches!(&answer.outcome, Outcome::Unknown { reason } if reason.contains("does not confirm")),
        "{answer:?} of\n{text}"
    );
}

#[test]
fn claims_at_and_next_to_the_true_value_get_the_right_verdict() {
    let (mut decided, mut asked) = (0, 0);
    for seed in SEEDS {
        let (mut generator, text, side, queries) = subject(seed);
        let [x, y] = generator.input();
        let [Quantity::Exact(least), Quantity::Exact(most)] = &values(&text, [x, y], &queries)[..] else { continue };
        let (mut claims, mut truths) = (String::new(), Vec::new());
        for nudge in [-1, 0, 1] {
            let [least, most] = [least, most].map(|value| value + ratio(nudge, 1_000_000_000));
            claims += &format!("claim {side} <= {most}; claim {side} >= {least};\n");
            truths.extend([nudge >= 0, nudge <= 0]);
        }
        let text = text.replacen('\n', &format!(" x := {x}; y := {y};\n"), 1) + &claims;
        for (answer, truth) in verify(&text).iter().zip(truths) {
            assert_not_contradicted(answer, &text);
            assert_ne!(verdict(answer), Some(!truth), "{answer:?} of\n{text}");
            (decided, asked) = (decided + usize::from(verdict(answer).is_some()), asked + 1);
        }
    }
    assert!(asked > 30 && decided * 10 >= asked * 9, "{decided} of {asked}");
}

#[test]
fn a_proof_holds_at_every_input_and_a_refutation_at_its_own() {
    let mut seen = [0, 0];
    for seed in SEEDS {
        let (mut generator, text, side, queries) = subject(seed + 1000);
        let bounds = [format!("{} + 3", generator.number()), format!("[{}] / 4", generator.condition())];
        let claimed = format!("{text}claim {side} <= {}; claim {side} >= {};", bounds[0], bounds[1]);
        for (position, answer) in verify(&claimed).iter().enumerate() {
            assert_not_contradicted(answer, &claimed);
            let holds_at = |start| {
                let value = &values(&text, start, &queries)[1 - position];
                let order = value.compare(&values("nat x; nat y;", start, &[format!("E[{}]", bounds[position])])[0]);
                order.is_some_and(|order| if position == 0 { order.is_le() } else { order.is_ge() })
            };
            let witness = |name: &str| match answer.assignment.iter().find(|pair| pair.0 == name) {
                Some((_, Datum::Number(value))) => u32::try_from(Rational::floor(value)).unwrap(),
                _ => 0,
            };
            let Some(holds) = verdict(answer) else { continue };
            let is_right =
                if holds { (0..25).all(|n| holds_at([n / 5, n % 5])) } else { !holds_at(["x", "y"].map(witness)) };
            assert!(is_right, "{answer:?} of\n{claimed}");
            seen[usize::from(holds)] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count >= 3), "{seen:?}");
}
