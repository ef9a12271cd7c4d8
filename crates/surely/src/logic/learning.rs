//! Learning the weights of a logic program: what is free, and how the result is written back.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::ops::Range;

use surely_base::number::decimal;
use surely_base::{Diagnostic, Failure, Rational, Source, Span};
use surely_circuits::{Distribution, Literal, Unanswered, Unlearnable};
use surely_explanations::Origin;
use surely_prolog::{Engine, Style, Term};

use super::Logic;
use super::examples::{self, Example};
use crate::{Fitted, Job, Learning};

impl Logic {
    pub(crate) fn learn(&mut self, data: &Source, learning: Learning, job: &mut Job) -> Result<Fitted, Failure> {
        let Logic { engine, explainer, source } = self;
        let mut examples = examples::read(engine, data, &job.settings.budget)?;
        let given = explainer.evidence(engine).map_err(|error| engine.failure(error))?;
        examples.iter_mut().for_each(|example| example.observed.extend(given.iter().map(|&(goal, _)| (goal, true))));

        let (mut goals, mut positions) = (Vec::new(), HashMap::<Term, usize>::new());
        for &(goal, _) in examples.iter().flat_map(|example| &example.observed) {
            positions.entry(goal).or_insert_with(|| {
                goals.push(goal);
                goals.len() - 1
            });
        }
        if goals.is_empty() {
            return Err(Diagnostic::error(data.span(0..0), "the data has no observations").into());
        }
        let apart = examples.iter().all(|example| matches!(example.observed[..], [(_, true)]));
        let ground = explainer.ground(engine, &goals, apart).map_err(|error| engine.failure(error))?;
        let literals = |example: &Example| {
            let answers = |&(goal, holds): &(Term, bool)| {
                ground.answers[positions[&goal]].iter().map(move |&(_, at)| at.is(holds))
            };
            (example.observed.iter().flat_map(answers).collect::<Vec<Literal>>(), example.count)
        };
        let (free, origins): (Vec<_>, Vec<&Origin>) = ground
            .origins
            .iter()
            .filter_map(|(distribution, origin)| Some((free_weights(*distribution, origin)?, origin)))
            .unzip();
        check_writable(&origins, source)?;
        let likelihood =
            ground.program().likelihood(&free, &Vec::from_iter(examples.iter().map(literals)), &job.settings.budget);
        let likelihood = likelihood.map_err(|reason| match reason {
            Unlearnable::Impossible(at) => Failure::from(
                Diagnostic::error(examples[at].span, "this example has probability 0 in the program").with_help(
                    "learning never changes a 0, so give everything that can happen a proof and a positive weight",
                ),
            ),
            Unlearnable::Unanswered(Unanswered::Stopped(stop)) => stop.into(),
            Unlearnable::Unanswered(reason) => Failure::Refused(reason.to_string()),
        })?;
        learning.fit(likelihood, job, |rows| {
            let (mut clauses, mut switches) = (BTreeMap::<_, Vec<String>>::new(), String::new());
            for (origin, weights) in origins.iter().zip(rows) {
                let numbers: Vec<String> = weights.iter().map(number).collect();
                match origin {
                    Origin::Clause { span, instance, .. } => {
                        let fitted = fitted_clause(engine, &source.text[span.range()], instance, numbers);
                        clauses.entry((span.start as usize, span.end as usize)).or_default().push(fitted);
                    }
                    Origin::Switch(name, _) => {
                        _ = writeln!(switches, ":- set_sw({}, [{}]).", engine.text(*name), numbers.join(", "));
                    }
                }
            }
            let edits = clauses.into_iter().map(|((start, end), instances)| (start..end, instances.join(".\n")));
            let text = edited(&source.text, edits.collect());
            if switches.is_empty() {
                text
            } else {
                format!("{}\n\n% The fitted switches.\n{switches}", text.trim_end())
            }
        })
    }
}

/// A distribution with the positions of the weights that are to be learnt, if there are any.
fn free_weights(distribution: Distribution, origin: &Origin) -> Option<(Distribution, Vec<usize>)> {
    match origin {
        Origin::Switch(_, values) => Some((distribution, (0..values.len()).collect())),
        Origin::Clause { learnable, .. } => {
            let heads = (0..learnable.len()).filter(|&head| learnable[head]);
            learnable.contains(&true).then(|| (distribution, heads.chain([learnable.len()]).collect()))
        }
    }
}

/// Makes sure that there is something to learn, and one place in the file for each result.
fn check_writable(origins: &[&Origin], source: &Source) -> Result<(), Diagnostic> {
    if origins.is_empty() {
        let error = Diagnostic::error(Span::NONE, "no example depends on a weight that can be learnt");
        return Err(error.with_help("write `t(_)::fact` for a probability that is to be learnt, or use switches"));
    }
    let mut seen = std::collections::HashSet::new();
    for origin in origins {
        let Origin::Clause { span, learnable, instance } = origin else { continue };
        let why = match () {
            () if span.source != source.id => "it is not in the file that is printed",
            () if !seen.insert((span.start, instance)) => {
                "a variable that tells its weights apart is only partly bound"
            }
            () if marks(&source.text[span.range()]).len() != learnable.iter().filter(|&&head| head).count() => {
                "its weights do not stand as `t(..)` directly beside `::` or `:`"
            }
            () => continue,
        };
        return Err(Diagnostic::error(*span, format!("the weights of this clause cannot be written back: {why}")));
    }
    Ok(())
}

/// The text of a clause with numbers for its weights `t(..)`, and with values for the variables that those depend on.
fn fitted_clause(engine: &mut Engine, clause: &str, instance: &[(u32, Term)], numbers: Vec<String>) -> String {
    let mut edits: Vec<_> = marks(clause).into_iter().zip(numbers).collect();
    let weights = edits.len();
    for sentence in engine.parse_text(clause).iter() {
        for &(variable, value) in instance {
            let value = engine.styled(value, Style { priority: Some(0), ..Style::quoted() });
            let value = if value.starts_with(|c: char| c.is_alphanumeric() || "'\"[(".contains(c)) {
                value
            } else {
                format!("({value})")
            };
            for place in sentence.spans_of(Term::var(variable)).map(Span::range) {
                if !edits[..weights].iter().any(|(weight, _)| weight.contains(&place.start)) {
                    edits.push((place, value.clone()));
                }
            }
        }
    }
    edited(clause, edits)
}

/// The places of the weights `t(..)` in a clause.
fn marks(clause: &str) -> Vec<Range<usize>> {
    let mark = |(offset, _)| {
        let (before, rest) = clause.split_at(offset);
        let mut depth = 0;
        let closes = |byte: u8| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            byte == b')' && depth == 0
        };
        let length = rest.bytes().position(closes)? + 1;
        let is_own_word = !before.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_');
        let follows_head = before.trim_end().ends_with(':') && !before.trim_end().ends_with("::");
        let is_weight = follows_head || rest[length..].trim_start().starts_with("::");
        (is_own_word && is_weight).then_some(before.len()..before.len() + length)
    };
    clause.match_indices("t(").filter_map(mark).collect()
}

/// A decimal in a form that Prolog reads, which `1e-7` is not in every dialect.
fn number(weight: &Rational) -> String {
    match decimal::of_fraction(weight).split_once('e') {
        Some((digits, exponent)) if !digits.contains('.') => format!("{digits}.0e{exponent}"),
        _ => decimal::of_fraction(weight),
    }
}

fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(place, _)| place.start);
    let (mut result, mut copied) = (String::new(), 0);
    for (place, replacement) in edits {
        result.extend([&text[copied..place.start], &replacement]);
        copied = place.end;
    }
    result + &text[copied..]
}
