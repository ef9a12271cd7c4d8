//! Files of properties, and single queries. An entry that cannot be parsed is kept with its error and skipped, since
//! it matters only if it is asked for. Semicolons between entries are optional.

use surely_base::{Budget, Diagnostic, Failure, Source};

use super::{Context, PART, Parsed, Parser};
use crate::lexer::Kind;
use crate::syntax::{Declaration, Name, Term};

/// One property as it is written.
pub(crate) struct Entry {
    pub name: Option<Name>,
    /// On one line and without comments.
    pub text: String,
    pub term: Parsed<Term>,
}

/// The declarations and the properties of a file.
pub(crate) fn properties(source: &Source, budget: &Budget) -> Result<(Vec<Declaration>, Vec<Entry>), Failure> {
    let (mut parser, mut declarations, mut entries) = (Parser::seeing(source, PART), Vec::new(), Vec::new());
    while parser.kind() != Kind::End {
        match parser.declaration()? {
            Some(declaration) => declarations.push(declaration),
            None if parser.eat(";") => {}
            None => entries.push(parser.entry()),
        }
        parser.move_on(budget)?;
    }
    Ok((declarations, entries))
}

/// A text that holds one property.
pub(crate) fn query(source: &Source) -> Entry {
    let mut parser = Parser::new(source);
    let name = parser.entry_name();
    let first = parser.at;
    let term = parser.term(Context::State).and_then(|term| parser.end().map(|()| term));
    let last = parser.tokens.iter().rposition(|token| !matches!(token.text, "" | ";")).map_or(0, |last| last + 1);
    Entry { name, text: parser.text(first..last.max(first)), term }
}

/// A text that holds the value of a constant.
pub(crate) fn constant(source: &Source) -> Parsed<Term> {
    let mut parser = Parser::new(source);
    let term = parser.term(Context::Plain)?;
    parser.end().map(|()| term)
}

impl Parser<'_> {
    fn end(&mut self) -> Parsed<()> {
        while self.eat(";") {}
        if self.kind() == Kind::End { Ok(()) } else { Err(self.unexpected_continuation()) }
    }

    fn unexpected_continuation(&self) -> Diagnostic {
        let error = self.expected("an operator or the end of the property");
        let is_temporal = |text| matches!(text, "F" | "G" | "X" | "U");
        if is_temporal(self.peek()) || is_temporal(self.tokens[self.at.saturating_sub(1)].text) {
            return error.with_help("a path formula stands inside an operator, as in `P=? [ F done ]`");
        }
        error
    }

    fn entry_name(&mut self) -> Option<Name> {
        let name = if self.ahead(1).text == ":" { self.quoted() } else { None }?;
        self.advance();
        Some(name)
    }

    fn entry(&mut self) -> Entry {
        let name = self.entry_name();
        let first = self.at;
        let term = self.term(Context::State).and_then(|term| {
            let ends = self.peek() == ";" || self.ahead(0).first_in_line || self.starts_entry();
            if ends { Ok(term) } else { Err(self.unexpected_continuation()) }
        });
        if term.is_err() {
            self.skip_entry(first);
        }
        Entry { name, text: self.text(first..self.at), term }
    }

    fn starts_entry(&self) -> bool {
        matches!(self.peek(), "const" | "label" | "formula")
            || (self.kind() == Kind::Quoted && self.ahead(1).text == ":")
    }

    /// Moves from an error to the end of the entry that starts at the token `first`.
    fn skip_entry(&mut self, first: usize) {
        let (error, mut depth) = (self.at.max(first + 1), 0);
        self.at = first;
        while self.kind() != Kind::End && self.peek() != ";" {
            let is_new_line = self.at > first && self.ahead(0).first_in_line;
            if is_new_line && (self.starts_entry() || (depth <= 0 && self.at >= error)) {
                break;
            }
            match self.advance() {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
        }
    }

    fn text(&self, tokens: std::ops::Range<usize>) -> String {
        let (mut text, mut end) = (String::new(), usize::MAX);
        for token in &self.tokens[tokens] {
            if token.start > end {
                text.push(' ');
            }
            text.push_str(token.text);
            end = token.end();
        }
        text
    }
}
