//! Loads a file and asks it questions. Any answer or error will do; a panic, or work far past the limits, is a fault.
//!
//! An input is texts with a form feed between them. `SURELY_FUZZ` says what they are: with the ending of a file, such a
//! file and then queries; with `props`, the properties of a fixed model; with `data`, a file to learn from. Built without
//! the fuzzer, this runs the inputs that its arguments name.

#![cfg_attr(fuzzing, no_main)]

use std::time::Duration;

use surely::{Budget, Error, Input, Language, Learning, Model, Report, Sampling, SamplingOptions, Settings, Text};

const MODEL: &str = include_str!("../examples/models/rover.nm");
const UNFITTED: &str = include_str!("../examples/logic/outage.pl");

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| exercise(bytes));

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    std::env::args_os().skip(1).try_for_each(|path| std::fs::read(path).map(|bytes| exercise(&bytes)))
}

fn settings() -> Settings {
    Settings::within(Budget::new(Some(Duration::from_millis(15)), None))
}

fn exercise(bytes: &[u8]) {
    let (kind, text) = (std::env::var("SURELY_FUZZ").unwrap_or_default(), String::from_utf8_lossy(bytes));
    let (first, rest) = text.split_once('\x0c').unwrap_or((&text, ""));
    let input = match kind.as_str() {
        "props" => Input::new(Language::Prism, MODEL).with_properties(Text::new("fuzz.props", first)),
        "data" => Input::new(Language::Logic, UNFITTED),
        ending => Input::new(Language::of_ending(ending).expect("SURELY_FUZZ names a kind of input"), first),
    };
    let mut model = match Model::load(&input, &settings()) {
        Ok(model) => model,
        Err(error) => return show(Err(error)),
    };
    if kind == "data" {
        let data = Text::new(format!("fuzz.{}", if rest.is_empty() { "csv" } else { "pl" }), first);
        return show(model.learn(&data, Learning::default(), &settings()).map(|(_, report)| report));
    }
    let queries: Vec<&str> = rest.split('\x0c').filter(|query| !query.is_empty()).collect();
    show(model.check(&queries, &settings()));
    show(model.info(&settings()));
    let sampling = Sampling::new(SamplingOptions { samples: Some(20), max_steps: Some(100), ..Default::default() });
    show(model.sample(&queries, &sampling, &settings()));
}

/// Draws every diagnostic, which reads the text at its place.
fn show(result: Result<Report, Error>) {
    match result {
        Ok(report) => {
            report.warnings.iter().for_each(|warning| drop(surely::render(warning, &report.sources, false)));
            report.errors.iter().for_each(|error| drop(error.render(false)));
        }
        Err(error) => drop(error.render(false)),
    }
}
