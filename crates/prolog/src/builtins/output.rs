//! Writing to the two streams, or into a text that is being captured.

use surely_base::{Diagnostic, Span};

use super::{Definitions, Reply};
use crate::{Engine, Error, Stream, Style, Term};

#[derive(Default)]
pub(super) struct Output {
    /// The texts that `with_output_to/2` is collecting, innermost last.
    captured: Vec<String>,
    /// The column that `user_output` has reached.
    column: usize,
}

pub(super) const OUTPUT: Definitions = &[
    ("write", 1, |e, a| e.write_term(None, a[0], Style::plain())),
    ("write", 2, |e, a| e.write_term(Some(a[0]), a[1], Style::plain())),
    ("writeq", 1, |e, a| e.write_term(None, a[0], Style::quoted())),
    ("writeq", 2, |e, a| e.write_term(Some(a[0]), a[1], Style::quoted())),
    ("write_term", 2, |e, a| e.style(a[1]).and_then(|style| e.write_term(None, a[0], style))),
    ("write_term", 3, |e, a| e.style(a[2]).and_then(|style| e.write_term(Some(a[0]), a[1], style))),
    ("nl", 0, |e, _| e.write_text(None, "\n")),
    ("nl", 1, |e, a| e.write_text(Some(a[0]), "\n")),
    ("flush_output", 0, |e, _| {
        e.host.flush();
        Ok(true)
    }),
    ("format", 1, |e, a| e.write_formatted(None, a[0], Term::NIL)),
    ("format", 2, |e, a| e.write_formatted(None, a[0], a[1])),
    ("$format", 3, |e, a| e.write_formatted(Some(a[0]), a[1], a[2])),
    ("$begin_capture", 0, |e, _| {
        e.builtins.output.captured.push(String::new());
        Ok(true)
    }),
    ("$end_capture", 1, |e, a| {
        let text = e.terms.new_string(&e.builtins.output.captured.pop().unwrap_or_default());
        Ok(e.terms.unify(a[0], text))
    }),
];

/// The column after `text`, which starts at `column`.
pub(super) fn column_after(column: usize, text: &str) -> usize {
    let (start, line) = text.rsplit_once('\n').map_or((column, text), |(_, line)| (0, line));
    line.chars().fold(start, |column, c| if c == '\t' { (column | 7) + 1 } else { column + 1 })
}

impl Engine {
    /// Adds ProbLog's output predicates, which take any number of terms. Where the first names a stream, it is one.
    pub(crate) fn define_problog_output(&mut self) {
        for arity in 1..=9 {
            for (name, end) in [("write", ""), ("writeln", "\n"), ("writenl", "\n"), ("debugprint", "\n")] {
                self.define(name, arity, move |engine, terms| {
                    let stream = Some(terms[0]).filter(|&first| arity == 2 && engine.stream(Some(first)).is_ok());
                    let text = engine.spaced(&terms[usize::from(stream.is_some())..]) + end;
                    engine.write_text(stream, &text).map(Reply::from)
                });
            }
            self.define(
                "error",
                arity,
                |engine, terms| Err(Diagnostic::error(Span::NONE, engine.spaced(terms)).into()),
            );
        }
    }

    fn spaced(&self, terms: &[Term]) -> String {
        terms.iter().map(|&term| self.styled(term, Style::plain())).collect::<Vec<String>>().join(" ")
    }

    /// Ends the line that the program has begun, and has the host pass on what was written.
    pub fn finish_output(&mut self) {
        if std::mem::take(&mut self.builtins.output.column) > 0 {
            self.host.write(Stream::Output, "\n");
        }
        self.host.flush();
    }

    /// Forgets what a run that ended early was capturing.
    pub(crate) fn reset_output(&mut self) {
        self.builtins.output.captured.clear();
    }

    /// The stream that a term names; none for the current one.
    fn stream(&mut self, named: Option<Term>) -> Result<Option<Stream>, Error> {
        let Some(named) = named else { return Ok(None) };
        match named.as_atom().map(|name| self.terms.name(name)) {
            Some("current_output") => Ok(None),
            Some("user_output" | "user") => Ok(Some(Stream::Output)),
            Some("user_error") => Ok(Some(Stream::Error)),
            _ if named.is_ref() => Err(self.terms.instantiation_error()),
            _ => Err(self.terms.error("existence_error", &["stream"], Some(named))),
        }
    }

    fn write_text(&mut self, stream: Option<Term>, text: &str) -> Result<bool, Error> {
        self.check_fault()?;
        match (self.stream(stream)?, self.builtins.output.captured.last_mut()) {
            (None, Some(captured)) => captured.push_str(text),
            (Some(Stream::Error), _) => self.host.write(Stream::Error, text),
            _ => {
                self.builtins.output.column = column_after(self.builtins.output.column, text);
                self.host.write(Stream::Output, text);
            }
        }
        Ok(true)
    }

    fn write_term(&mut self, stream: Option<Term>, term: Term, style: Style) -> Result<bool, Error> {
        self.write_text(stream, &self.styled(term, style))
    }

    fn write_formatted(&mut self, stream: Option<Term>, template: Term, arguments: Term) -> Result<bool, Error> {
        let column = match (self.stream(stream)?, self.builtins.output.captured.last()) {
            (None, Some(captured)) => column_after(0, captured),
            (Some(Stream::Error), _) => 0,
            _ => self.builtins.output.column,
        };
        let text = self.format(template, arguments, column)?;
        self.write_text(stream, &text)
    }

    /// The style that the options of `write_term/2` describe.
    pub(super) fn style(&mut self, options: Term) -> Result<Style<'static>, Error> {
        let mut style = Style::default();
        for option in self.list_argument(options)? {
            let Some((name, &[value])) = self.terms.callable(option) else {
                return Err(self.terms.domain_error("write_option", option));
            };
            let is_on = self.terms.resolve(value) == Term::TRUE;
            match self.terms.name(name) {
                "quoted" => style.quoted = is_on,
                "ignore_ops" => style.ignore_operators = is_on,
                "numbervars" => style.number_variables = is_on,
                "spacing" => style.spaced = self.text(value) == "next_argument",
                "max_depth" => style.max_depth = Some(self.natural(value)?).filter(|&depth| depth > 0),
                "priority" => style.priority = Some(self.natural(value)?.min(1200) as u16),
                _ => {}
            }
        }
        Ok(style)
    }
}
