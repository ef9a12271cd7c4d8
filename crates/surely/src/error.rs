//! Failures together with the texts that they point into, and how diagnostics are shown.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use surely_base::{Diagnostic, Failure, Location, Severity, Sources, Span};

/// Why a call produced no report.
#[derive(Clone, Debug)]
pub struct Error {
    failure: Box<Failure>,
    sources: Sources,
}

impl Error {
    pub(crate) fn new(failure: impl Into<Failure>, sources: &Sources) -> Error {
        Error { failure: Box::new(failure.into()), sources: sources.clone() }
    }

    /// An error in how the library was called, which points into no text.
    pub fn usage(message: impl Into<String>) -> Error {
        Error::new(Diagnostic::error(Span::NONE, message), &Sources::default())
    }

    /// Whether the input was bad, the request was refused, or the budget ran out.
    pub fn failure(&self) -> &Failure {
        &self.failure
    }

    /// The texts that its diagnostic points into.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The place of bad input.
    pub fn location(&self) -> Option<Location> {
        if let Failure::Input(diagnostic) = self.failure() { self.sources.locate(diagnostic.span) } else { None }
    }

    /// The message with the source line that it is about, in ANSI colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        match self.failure() {
            Failure::Input(diagnostic) => render(diagnostic, &self.sources, styled),
            other => render(&Diagnostic::error(Span::NONE, other.to_string()), &self.sources, styled),
        }
    }
}

/// The cause in one line, without the place.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failure.fmt(f)
    }
}

impl std::error::Error for Error {}

/// A diagnostic with the source line that it is about, in ANSI colours if `styled`.
pub fn render(diagnostic: &Diagnostic, sources: &Sources, styled: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let source = sources.get(diagnostic.span.source);
    let snippet = source.as_ref().map(|source| {
        let start = source.text.floor_char_boundary(diagnostic.span.start as usize);
        let end = source.text.ceil_char_boundary(diagnostic.span.end as usize).max(start);
        Snippet::source(source.with_line_feeds())
            .path(&source.name)
            .annotation(AnnotationKind::Primary.span(start..end))
    });
    let group = Group::with_title(level.primary_title(&diagnostic.message))
        .elements(snippet)
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    if styled { Renderer::styled() } else { Renderer::plain() }.render(&[group])
}
