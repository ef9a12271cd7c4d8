//! One call of the library, timed from reading the file: `timed VERB FILE [SECOND] [--OPTION VALUE]..`.

use std::time::Instant;

use surely::export::{Export, Format};
use surely::{
    Claims, Error, Input, Learning, Model, PreExpectation, Sampling, SamplingOptions, Settings, Text, Transformation,
};

fn main() -> Result<(), Error> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let values = |option: &str| Vec::from_iter(words.windows(2).filter(|it| it[0] == option).map(|it| it[1].clone()));
    let (start, settings, queries) = (Instant::now(), Settings::default(), values("-q"));
    let [verb, file, rest @ ..] = &words[..] else { return Err(Error::usage("name a verb and a file")) };
    let second = rest.first().filter(|word| !word.starts_with('-')).map(Text::read).transpose()?;
    let properties = second.clone().filter(|_| verb != "learn");
    let mut model = Model::load(&Input { properties, ..Input::read(file)? }, &settings)?;
    let report = match (verb.as_str(), second) {
        ("check", _) => model.check(&queries, &settings)?,
        ("info", _) => model.info(&settings)?,
        ("sample", _) => {
            let samples = values("-n").first().and_then(|count| count.parse().ok());
            model.sample(&queries, &Sampling::new(SamplingOptions { samples, ..Default::default() }), &settings)?
        }
        ("verify", _) => model.verify(&Claims::default(), &settings)?,
        ("wp", _) => model.pre_expectation(&PreExpectation::new(values("--post").concat()), &settings)?.1,
        ("transform", _) => model.transform(Transformation::Hoist, &settings)?.1,
        ("explain", _) => model.explain(&queries, 3, &settings)?.1,
        ("scheduler", _) => model.scheduler(&queries.concat(), &settings)?.1,
        ("learn", Some(data)) => model.learn(&data, Learning::default(), &settings)?.1,
        ("export", _) => {
            let export = Export { format: Format::Drn, query: None, rewards: None };
            model.export(&export, &mut std::io::sink(), &settings)?
        }
        _ => return Err(Error::usage(format!("`{verb}` is no verb, or lacks its file"))),
    };
    println!(r#"{{"seconds": {{"total": {}}}}}"#, start.elapsed().as_secs_f64());
    if report.is_decided() { Ok(()) } else { Err(Error::usage("something was left undecided")) }
}
