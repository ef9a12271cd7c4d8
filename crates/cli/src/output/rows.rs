//! The results of a sweep as they come in, one row for each answer: as a table, CSV or JSON.

use std::io::{self, Write};

use rustc_hash::FxHashSet;
use serde_json::Value;
use surely::{Answer, Error, Failure, Outcome, Report, Settings, Sweep, render};

use super::text::{self, Voice};
use super::{Printer, Status, as_text_cell, json};

const CSV_COLUMNS: [&str; 10] =
    ["query", "name", "objective", "assignment", "guarantee", "value", "lower", "upper", "exact", "reason"];
/// The room for a value in a table. A longer one pushes its guarantee aside.
const VALUE_WIDTH: usize = 28;

pub(crate) struct Rows<'a> {
    printer: &'a Printer,
    sweep: &'a Sweep,
    csv: bool,
    voice: Voice,
    /// The width of each column of a table but the last two, once the header has been written.
    widths: Option<Vec<usize>>,
    /// What has been said on standard error, so that it is not said again for each point.
    said: FxHashSet<String>,
    points: usize,
    status: Status,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(printer: &'a Printer, sweep: &'a Sweep, csv: bool, settings: &Settings) -> Rows<'a> {
        let (voice, said) = (Voice::new(settings), FxHashSet::default());
        Rows { printer, sweep, csv, voice, widths: None, said, points: 0, status: Status::Answered }
    }

    /// Writes the rows of one point. One that failed as a whole gets an unknown answer with the reason.
    pub(crate) fn add(&mut self, index: usize, result: Result<&Report, &Error>) -> Result<(), Error> {
        let (failed, remarks): (_, Vec<String>) = match result {
            Ok(report) => {
                let warnings = report.warnings.iter().map(|warning| render(warning, &report.sources, true));
                (None, warnings.chain(report.errors.iter().map(|error| error.render(true))).collect())
            }
            Err(error) => (Some(Answer::new("", Outcome::unknown(error))), vec![error.render(true)]),
        };
        remarks
            .into_iter()
            .filter(|remark| self.said.insert(remark.clone()))
            .for_each(|remark| self.printer.remark(&remark));
        let status = match result {
            Ok(report) => Status::of(report),
            Err(error) if matches!(error.failure(), Failure::Input(_)) => Status::BadInput,
            Err(_) => Status::Undecided,
        };
        if self.status != Status::BadInput && status != Status::Answered {
            self.status = status;
        }
        self.points += 1;
        let answers = result.map_or(failed.as_slice(), |report| &report.answers);
        let (sweep, printer) = (self.sweep, self.printer);
        let mut point = sweep.point(index);
        point.retain(|(name, _)| sweep.ranges().any(|(ranged, _)| ranged == *name));
        printer.print(|out| match () {
            () if printer.json => self.json(out, &point, answers),
            () if self.csv => self.csv(out, &point, answers),
            () => self.table(out, &point, answers),
        })
    }

    pub(crate) fn finish(self) -> Result<Status, Error> {
        if self.printer.json {
            self.printer
                .print(|out| writeln!(out, "{}]}}", if self.widths.is_none() { "{\"results\":[" } else { "\n" }))?;
        }
        let is_cut_short = self.points < self.sweep.points() && self.status == Status::Answered;
        Ok(if is_cut_short { Status::Undecided } else { self.status })
    }

    fn json(&mut self, out: &mut dyn Write, point: &[(&str, &str)], answers: &[Answer]) -> io::Result<()> {
        for answer in answers {
            let mut row = json::row(answer);
            row["constants"] = point.iter().map(|&(name, value)| (name, json::number(value.to_owned()))).collect();
            let opening = if self.widths.replace(Vec::new()).is_none() { "{\"results\":[" } else { "," };
            write!(out, "{opening}\n{row}")?;
        }
        Ok(())
    }

    fn csv(&mut self, out: &mut dyn Write, point: &[(&str, &str)], answers: &[Answer]) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        if self.widths.replace(Vec::new()).is_none() {
            table.write_record(point.iter().map(|(name, _)| *name).chain(CSV_COLUMNS).map(as_text_cell))?;
        }
        for answer in answers {
            let row = json::row(answer);
            let cell = |column: &str| match &row[column] {
                Value::Null => String::new(),
                Value::Object(_) => as_text_cell(&text::assignment(answer)),
                Value::String(fraction) if column == "exact" => fraction.clone(),
                Value::String(words) => as_text_cell(words),
                other => other.to_string(),
            };
            table.write_record(point.iter().map(|(_, value)| (*value).to_owned()).chain(CSV_COLUMNS.map(cell)))?;
        }
        table.flush()
    }

    fn table(&mut self, out: &mut dyn Write, point: &[(&str, &str)], answers: &[Answer]) -> io::Result<()> {
        let labels = text::labels(answers);
        let line = |out: &mut dyn Write, widths: &[usize], cells: Vec<&str>| {
            let widths = widths.iter().chain(&[VALUE_WIDTH, 0]).map(|&width| width.min(super::WIDEST_COLUMN));
            let padded = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
            writeln!(out, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())
        };
        if self.widths.is_none() {
            let samples: Vec<_> =
                (0..self.sweep.points()).rev().take(1000).map(|index| self.sweep.point(index)).collect();
            let values = |name| samples.iter().flatten().filter(move |part| part.0 == name).map(|part| part.1.len());
            let constants =
                point.iter().map(|&(name, value)| values(name).fold(name.len().max(value.len()), usize::max));
            let widths: Vec<_> =
                constants.chain([labels.iter().map(|label| label.chars().count()).fold(5, usize::max)]).collect();
            line(out, &widths, point.iter().map(|(name, _)| *name).chain(["query", "value", "guarantee"]).collect())?;
            self.widths = Some(widths);
        }
        for (answer, label) in answers.iter().zip(&labels) {
            let value = self.voice.cell(&answer.outcome);
            let worth = match &answer.outcome {
                Outcome::Partial { .. } | Outcome::Unknown { .. } => self.voice.worth(&answer.outcome),
                outcome => outcome.guarantee().map(|guarantee| guarantee.to_string()).unwrap_or_default(),
            };
            let cells = point.iter().map(|(_, value)| *value).chain([label.as_str(), &value, &worth]).collect();
            line(out, self.widths.as_deref().unwrap_or_default(), cells)?;
        }
        Ok(())
    }
}
