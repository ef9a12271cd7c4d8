//! Reports for people: one line for a value, a bar chart for a distribution.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use surely::number::{decimal, rational};
use surely::{Answer, Datum, Estimate, Interval, Outcome, Quantity, Rational, Report, Settings, Wide};

/// The significant digits of a value that is known to more.
const DIGITS: usize = 10;
/// The characters of a fraction that is printed without being asked for.
const LONGEST_FRACTION: usize = 44;
const BAR_WIDTH: f64 = 32.0;

/// How values are worded and coloured.
#[derive(Clone, Copy)]
pub(super) struct Voice {
    long_fractions: bool,
    coloured: bool,
}

pub(super) fn report(out: &mut dyn Write, report: &Report, settings: &Settings) -> io::Result<()> {
    let voice = Voice::new(settings);
    let is_error = |answer: &Answer| matches!(&answer.outcome, Outcome::Unknown { reason } if report.errors.iter().any(|error| error.to_string() == *reason));
    voice.answers(out, &report.answers, is_error)?;
    if settings.statistics {
        report.states.iter().try_for_each(|states| writeln!(out, "states: {states}"))?;
        report.statistics.iter().try_for_each(|(name, value)| writeln!(out, "{name}: {value}"))?;
    }
    if settings.statistics && !report.answers.is_empty() {
        let seconds = report.seconds;
        writeln!(
            out,
            "seconds: {:.3} to parse, {:.3} to build, {:.3} to solve",
            seconds.parse, seconds.build, seconds.solve
        )?;
    }
    Ok(())
}

/// Answers as the command line words them, without colours.
pub fn describe(answers: &[Answer]) -> String {
    let mut text = Vec::new();
    // Writing to memory does not fail.
    let _ = Voice { long_fractions: false, coloured: false }.answers(&mut text, answers, |_| false);
    String::from_utf8_lossy(&text).trim_end().to_owned()
}

impl Voice {
    pub(super) fn new(settings: &Settings) -> Voice {
        Voice {
            long_fractions: settings.accuracy.exact,
            coloured: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        }
    }

    fn answers(self, out: &mut dyn Write, answers: &[Answer], is_hidden: impl Fn(&Answer) -> bool) -> io::Result<()> {
        answers.chunk_by(|a, b| a.query == b.query).try_for_each(|rows| match is_distribution(rows) {
            true => self.chart(out, rows),
            false => rows.iter().filter(|row| !is_hidden(row)).try_for_each(|row| self.line(out, row, rows.len() > 1)),
        })
    }

    fn style(self, style: Style) -> Style {
        if self.coloured { style } else { Style::new() }
    }

    fn line(self, out: &mut dyn Write, answer: &Answer, among_others: bool) -> io::Result<()> {
        let (relation, value) = self.value(&answer.outcome);
        let bold = self.style(Style::new().bold());
        let tone = self.style(if answer.outcome.is_decided() {
            Style::new().dimmed()
        } else {
            AnsiColor::Yellow.on_default()
        });
        writeln!(
            out,
            "{} {relation} {bold}{value}{bold:#}  {tone}({}){tone:#}",
            label(answer, among_others),
            self.worth(&answer.outcome)
        )?;
        if !answer.assignment.is_empty() {
            writeln!(out, "  at {}", assignment(answer))?;
        }
        notes(out, answer)
    }

    fn chart(self, out: &mut dyn Write, rows: &[Answer]) -> io::Result<()> {
        let weakest = rows
            .iter()
            .max_by_key(|row| row.outcome.guarantee().map_or(u8::MAX, |kind| kind as u8))
            .unwrap_or(&rows[0]);
        let worth = match &weakest.outcome {
            Outcome::Statistical(estimate) => format!("{}; {}", confidence(estimate), provenance(estimate)),
            Outcome::Number(Quantity::Within(_)) => "bounds".to_owned(),
            Outcome::Number(_) => "exact".to_owned(),
            other => self.worth(other),
        };
        let dim = self.style(Style::new().dimmed());
        writeln!(out, "{}  {dim}({worth}){dim:#}", label(&rows[0], false))?;
        let height = |row: &Answer| row.outcome.bounds().map_or(0.0, |bounds| bounds.midpoint().to_f64());
        let tallest = rows.iter().map(height).fold(f64::MIN_POSITIVE, f64::max);
        let end = |row: &Answer| row.objective.map(|objective| format!(" ({objective})")).unwrap_or_default();
        let cells: Vec<[String; 2]> =
            rows.iter().map(|row| [assignment(row) + &end(row), self.cell(&row.outcome)]).collect();
        let width = |column: usize| cells.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let [left, right] = [0, 1].map(|column| width(column).min(super::WIDEST_COLUMN));
        let blue = self.style(AnsiColor::Blue.on_default());
        for (row, [outcome, value]) in rows.iter().zip(&cells) {
            let line = format!("  {outcome:left$}  {value:right$}  {blue}{}{blue:#}", bar(height(row) / tallest));
            writeln!(out, "{}", line.trim_end())?;
        }
        rows.iter().try_for_each(|row| notes(out, row))
    }

    /// A value on its own, for a table.
    pub(super) fn cell(self, outcome: &Outcome) -> String {
        match outcome {
            Outcome::Statistical(estimate) => {
                format!("{}  {}", self.value(outcome).1, interval(estimate.interval))
            }
            _ => self.value(outcome).1,
        }
    }

    /// The sign that relates a query to its value, and the value in the digits that are certain.
    fn value(self, outcome: &Outcome) -> (&'static str, String) {
        match outcome {
            Outcome::Number(Quantity::Exact(fraction)) => self.fraction(fraction),
            Outcome::Number(Quantity::Within(bounds)) => {
                decimal::certain(*bounds, DIGITS + 5).map_or_else(|| ("in", interval(*bounds)), |digits| ("≈", digits))
            }
            Outcome::Number(Quantity::Infinity) => ("=", "inf".to_owned()),
            Outcome::Number(Quantity::NegativeInfinity) => ("=", "-inf".to_owned()),
            Outcome::Number(Quantity::Undefined) => ("is", "undefined".to_owned()),
            Outcome::Truth(holds) | Outcome::Tested { holds, .. } => ("is", holds.to_string()),
            Outcome::Partial { bounds, .. } => ("in", interval(*bounds)),
            Outcome::Statistical(estimate) => ("≈", decimal::rounded(estimate.value, digits_for(estimate.interval))),
            Outcome::Unknown { .. } => ("is", "unknown".to_owned()),
        }
    }

    fn fraction(self, fraction: &Rational) -> (&'static str, String) {
        if fraction.is_int() {
            return ("=", fraction.to_string());
        }
        let rounded = decimal::certain(Interval::around(fraction), DIGITS).unwrap_or_default();
        let short = decimal::of_fraction(fraction);
        let is_decimal = short.len() <= DIGITS + 6 && rational::parse_decimal(&short).as_ref() == Some(fraction);
        let (relation, digits) = if is_decimal { ("=", short) } else { ("≈", rounded) };
        if self.shows(fraction) { ("=", format!("{fraction} {relation} {digits}")) } else { (relation, digits) }
    }

    fn shows(self, fraction: &Rational) -> bool {
        self.long_fractions || fraction.is_int() || rational::size_in_bits(fraction) * 3 / 10 < LONGEST_FRACTION
    }

    pub(super) fn worth(self, outcome: &Outcome) -> String {
        match outcome {
            Outcome::Number(Quantity::Within(bounds)) => format!("bounds {}", interval(*bounds)),
            Outcome::Number(Quantity::Exact(fraction)) if !self.shows(fraction) => {
                "exact; --exact prints the fraction".to_owned()
            }
            Outcome::Number(_) | Outcome::Truth(_) => "exact".to_owned(),
            Outcome::Partial { reason, .. } => format!("partial: {reason}"),
            Outcome::Statistical(estimate) => {
                format!("{} {}; {}", confidence(estimate), interval(estimate.interval), provenance(estimate))
            }
            Outcome::Tested { estimate, .. } => format!("{}; {}", confidence(estimate), provenance(estimate)),
            Outcome::Unknown { reason } => reason.clone(),
        }
    }
}

/// The name or text of a query; beside its other results, with the end of the range that this one is.
pub(super) fn label(answer: &Answer, among_others: bool) -> String {
    let name = answer.name.as_ref().unwrap_or(&answer.query);
    match answer.objective.filter(|_| among_others) {
        Some(objective) => format!("{name} ({objective})"),
        None => name.clone(),
    }
}

/// Whether the results of one query are the rows of a distribution.
pub(super) fn is_distribution(rows: &[Answer]) -> bool {
    rows.iter().all(|row| !row.assignment.is_empty()) && (rows.len() > 1 || rows[0].query.starts_with("Dist"))
}

/// For each answer, what tells it from the others.
pub(super) fn labels(answers: &[Answer]) -> Vec<String> {
    let of_query = |rows: &[Answer]| {
        let at =
            |row: &Answer| if row.assignment.is_empty() { String::new() } else { format!(" at {}", assignment(row)) };
        rows.iter().map(|row| label(row, rows.len() > 1) + &at(row)).collect::<Vec<_>>()
    };
    answers.chunk_by(|a, b| a.query == b.query).flat_map(of_query).collect()
}

pub(super) fn assignment(answer: &Answer) -> String {
    let is_bin =
        |value: &Datum| matches!(value, Datum::Text(text) if text.starts_with(['[', '(']) && text.ends_with(')'));
    let part = |(name, value): &(String, Datum)| format!("{name} {} {value}", if is_bin(value) { "in" } else { "=" });
    answer.assignment.iter().map(part).collect::<Vec<_>>().join(", ")
}

fn notes(out: &mut dyn Write, answer: &Answer) -> io::Result<()> {
    answer.notes.iter().flat_map(|note| note.lines()).try_for_each(|line| writeln!(out, "  {line}"))
}

fn confidence(estimate: &Estimate) -> String {
    format!("{}% confidence", (estimate.level * 1e8).round() / 1e6)
}

fn provenance(estimate: &Estimate) -> String {
    format!("{}, {} samples", estimate.method, estimate.samples)
}

/// Enough significant digits to show where the ends of an interval part.
fn digits_for(bounds: Interval<Wide>) -> usize {
    let shared = (bounds.abs().hi / bounds.width()).to_f64().log10();
    (shared.ceil() as usize).saturating_add(1).clamp(3, 15)
}

fn interval(bounds: Interval<Wide>) -> String {
    let (lower, upper) =
        decimal::outwards(bounds, if bounds.width().to_f64().is_finite() { digits_for(bounds) } else { DIGITS });
    format!("[{lower}, {upper}]")
}

pub(super) fn bar(share: f64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share.clamp(0.0, 1.0) * BAR_WIDTH * 8.0).round() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}
