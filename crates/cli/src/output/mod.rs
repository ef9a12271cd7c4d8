//! Results to standard output; progress, warnings and errors to standard error.

mod json;
pub(crate) mod plot;
mod progress;
mod rows;
pub(crate) mod scheduler;
mod text;
mod verdicts;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use surely::{Budget, Error, Failure, Output, Report, Settings, render};

pub use self::json::to_json;
pub(crate) use self::rows::Rows;
pub use self::text::describe;

/// A longer cell pushes its neighbours aside, and does not widen its column.
const WIDEST_COLUMN: usize = 120;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Answered = 0,
    Refuted = 1,
    BadInput = 2,
    Undecided = 3,
}

impl Status {
    pub(crate) fn of(report: &Report) -> Status {
        match report.is_decided() {
            true => Status::Answered,
            false if report.errors.is_empty() => Status::Undecided,
            false => Status::BadInput,
        }
    }
}

/// Everything that the commands print goes through here.
pub(crate) struct Printer {
    json: bool,
    progress: progress::Line,
}

impl Printer {
    pub(crate) fn new(json: bool) -> Printer {
        Printer { json, progress: progress::Line::default() }
    }

    /// Whether `--json` was given.
    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Lets Ctrl-C end the budget, and shows its progress while the work is long.
    pub(crate) fn watch(&self, budget: &Budget) {
        self.progress.watch(budget);
    }

    /// Where a logic program's own output goes: not into the JSON.
    pub(crate) fn program_output(&self) -> Output {
        match self.json {
            true => Output::to(BufWriter::new(io::stderr())),
            false if io::IsTerminal::is_terminal(&io::stdout()) => Output::to(io::stdout()),
            false => Output::to(BufWriter::new(io::stdout())),
        }
    }

    /// Prints the diagnostics and answers of a report.
    pub(crate) fn report(&self, report: &Report, settings: &Settings) -> Result<Status, Error> {
        self.diagnostics(report);
        self.print(|out| if self.json { json::report(out, report) } else { text::report(out, report, settings) })?;
        Ok(Status::of(report))
    }

    /// Prints the diagnostics of a report, and its answers as verdicts on claims.
    pub(crate) fn verdicts(&self, report: &Report) -> Result<Status, Error> {
        self.diagnostics(report);
        self.print(|out| if self.json { json::report(out, report) } else { verdicts::report(out, report) })?;
        Ok(verdicts::status(report))
    }

    /// Prints the diagnostics of a report, and a text that is the command's product, such as a program.
    pub(crate) fn document(&self, document: &str, report: &Report) -> Result<Status, Error> {
        self.diagnostics(report);
        self.print(|out| {
            if self.json { json::document(out, document, report) } else { writeln!(out, "{}", document.trim_end()) }
        })?;
        Ok(Status::of(report))
    }

    /// Lets `work` write its product straight to standard output, as it may be too long to hold.
    pub(crate) fn stream(
        &self,
        work: impl FnOnce(&mut (dyn Write + Send)) -> Result<Report, Error>,
    ) -> Result<Status, Error> {
        if self.json {
            let mut product = Vec::new();
            let report = work(&mut product)?;
            return self.document(&String::from_utf8_lossy(&product), &report);
        }
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
        let report = self.progress.hidden(|| work(&mut out))?;
        self.print(|_| out.flush())?;
        self.diagnostics(&report);
        Ok(Status::of(&report))
    }

    /// Prints the warnings and errors of a report.
    pub(crate) fn diagnostics(&self, report: &Report) {
        report.warnings.iter().for_each(|warning| self.remark(&render(warning, &report.sources, true)));
        report.errors.iter().for_each(|error| self.remark(&error.render(true)));
    }

    /// Prints a line to standard error.
    pub(crate) fn remark(&self, line: &str) {
        // With standard error gone there is nowhere left to complain.
        let _ = self.progress.hidden(|| writeln!(anstream::stderr(), "{line}"));
    }

    /// Prints why a command could not be carried out.
    pub(crate) fn failure(&self, error: &Error) -> Status {
        self.remark(&error.render(true));
        if self.json {
            let _ = self.print(|out| json::error(out, error));
        }
        if matches!(error.failure(), Failure::Stopped(_)) { Status::Undecided } else { Status::BadInput }
    }

    /// Prints the help, the version, or what is wrong with the arguments.
    pub(crate) fn usage(&self, error: &clap::Error) -> Status {
        let _ = error.print();
        if !error.use_stderr() {
            return Status::Answered;
        }
        if self.json {
            let message = error.to_string();
            let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let _ = self.print(|out| json::error(out, &Error::usage(cause)));
        }
        Status::BadInput
    }

    /// Writes to standard output. A reader that has gone away, as `head` does, is no error.
    pub(crate) fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let written = self.progress.hidden(|| {
            let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            write(&mut out).and_then(|()| out.flush())
        });
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::usage(format!("cannot write the results: {error}")))
            }
            _ => Ok(()),
        }
    }
}

/// Writes a file whole or not at all: it takes its name only when `write` has succeeded. A link is followed, and a pipe
/// or a device is written as it is.
pub(crate) fn write_file<R>(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<R, Error>,
) -> Result<R, Error> {
    let unwritable = |error: io::Error| Error::usage(format!("cannot write `{}`: {error}", path.display()));
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        let result = write(&mut out)?;
        out.flush().map_err(unwritable).map(|()| result)
    };
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fill(&File::create(path).map_err(unwritable)?);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name)).map_err(unwritable)?;
    old.into_iter().try_for_each(|old| draft.as_file().set_permissions(old.permissions())).map_err(unwritable)?;
    let result = fill(draft.as_file())?;
    draft.persist(&target).map_err(|error| unwritable(error.error))?;
    Ok(result)
}

/// Text for a CSV cell, which a spreadsheet will not take for a formula.
pub(crate) fn as_text_cell(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.to_owned() }
}
