//! Schedulers as a table, as JSON and as a drawing, and back from JSON.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use surely::number::rational::parse_fraction;
use surely::{Datum, Decision, Error, Quantity, Report, Scheduler, Settings, Text};

use super::{json, text};

/// The states in which there is something to choose, in the order of their variables.
fn choices(scheduler: &Scheduler) -> Vec<(&[Datum], &str)> {
    let chosen = scheduler.decisions.iter().filter_map(|it| Some((&it.state[..], it.choice.as_deref()?)));
    let mut rows: Vec<_> = chosen.collect();
    rows.sort_unstable();
    rows
}

pub(crate) fn table(
    out: &mut dyn Write,
    scheduler: &Scheduler,
    report: &Report,
    settings: &Settings,
) -> io::Result<()> {
    text::report(out, report, settings)?;
    let rows = choices(scheduler);
    if rows.is_empty() {
        return writeln!(out, "  there is nothing to choose");
    }
    let width = |column: usize| {
        let cells = rows.iter().map(|(state, _)| state[column].to_string().chars().count());
        cells.fold(scheduler.variables[column].chars().count(), usize::max).min(super::WIDEST_COLUMN)
    };
    let widths: Vec<_> = (0..scheduler.variables.len()).map(width).collect();
    let mut line = |cells: Vec<String>, choice: &str| {
        cells.iter().zip(&widths).try_for_each(|(cell, &width)| write!(out, "  {cell:>width$}"))?;
        writeln!(out, "  {choice}")
    };
    line(scheduler.variables.clone(), "choice")?;
    rows.iter().try_for_each(|(state, choice)| line(state.iter().map(Datum::to_string).collect(), choice))
}

pub(crate) fn json(out: &mut dyn Write, scheduler: &Scheduler, report: &Report) -> io::Result<()> {
    let row = |(state, choice): (&[Datum], &str)| json!({ "state": state.iter().map(json::datum).collect::<Value>(), "choice": choice });
    let decisions: Value = choices(scheduler).into_iter().map(row).collect();
    json::report_with(out, report, "scheduler", json!({ "variables": scheduler.variables, "decisions": decisions }))
}

/// The chain that the scheduler induces.
pub(crate) fn dot(out: &mut dyn Write, scheduler: &Scheduler) -> io::Result<()> {
    let escaped =
        |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n");
    writeln!(out, "digraph scheduler {{\n  node [shape=box, style=rounded];")?;
    for (number, Decision { state, choice, successors }) in scheduler.decisions.iter().enumerate() {
        let values: Vec<_> =
            scheduler.variables.iter().zip(state).map(|(name, value)| format!("{name}={value}")).collect();
        let label = choice.iter().fold(values.join(", "), |label, choice| format!("{label}\n{choice}"));
        writeln!(
            out,
            "  {number} [label=\"{}\"{}];",
            escaped(&label),
            if number == 0 { ", peripheries=2" } else { "" }
        )?;
        for (successor, weight) in successors {
            let weight = match weight {
                Quantity::Exact(fraction) => fraction.to_string(),
                other => other
                    .enclosure()
                    .map_or_else(String::new, |bounds| surely::number::decimal::rounded(bounds.midpoint(), 6)),
            };
            writeln!(out, "  {number} -> {successor} [label=\"{weight}\"];")?;
        }
    }
    writeln!(out, "}}")
}

#[derive(Deserialize)]
struct Saved {
    scheduler: SavedScheduler,
}

#[derive(Deserialize)]
struct SavedScheduler {
    variables: Vec<String>,
    decisions: Vec<SavedDecision>,
}

#[derive(Deserialize)]
struct SavedDecision {
    state: Vec<Value>,
    choice: String,
}

/// Reads what [`json`] wrote.
pub(crate) fn read(path: &Path) -> Result<Scheduler, Error> {
    let bad = |why: &dyn std::fmt::Display| Error::usage(format!("`{}` is not a scheduler: {why}", path.display()));
    let saved: Saved = serde_json::from_str(&Text::read(path)?.content).map_err(|error| bad(&error))?;
    let SavedScheduler { variables, decisions } = saved.scheduler;
    let decision = |(position, saved): (usize, SavedDecision)| {
        let state =
            saved.state.iter().map(datum).collect::<Option<Vec<_>>>().filter(|state| state.len() == variables.len());
        let state = state
            .ok_or_else(|| bad(&format!("decision {} does not have one value for each variable", position + 1)))?;
        Ok(Decision { state, choice: Some(saved.choice), successors: Vec::new() })
    };
    let decisions = decisions.into_iter().enumerate().map(decision).collect::<Result<_, Error>>()?;
    Ok(Scheduler { variables, decisions })
}

fn datum(value: &Value) -> Option<Datum> {
    Some(match value {
        Value::Bool(truth) => Datum::Bool(*truth),
        Value::Number(number) => Datum::Number(parse_fraction(number.as_str())?),
        Value::String(text) => parse_fraction(text).map_or_else(|| Datum::Text(text.clone()), Datum::Number),
        Value::Array(items) => Datum::List(items.iter().map(datum).collect::<Option<_>>()?),
        Value::Null | Value::Object(_) => return None,
    })
}
