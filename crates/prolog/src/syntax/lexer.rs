//! Tokens.

use surely_base::{Diagnostic, SourceId, Span};

use super::literals::{Flaw, scan_number, scan_quoted};
use super::{DoubleQuotes, is_alphanumeric, is_symbol, starts_variable};
use crate::{Atom, Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Name(Atom),
    /// A name in quotes, which is never an operator.
    Quoted(Atom),
    Variable,
    Number(Term),
    /// Text in double quotes or backquotes.
    Text(Term),
    /// One of `( ) [ ] { } , |`.
    Punctuation(u8),
    /// The full stop after a clause.
    End,
    EndOfText,
    Flawed(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) start: usize,
    pub(super) end: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Lexer<'a> {
    pub(super) text: &'a str,
    pub(super) source: SourceId,
    pub(super) at: usize,
}

impl Lexer<'_> {
    pub(super) fn error(&self, token: Token, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::error(Span::new(self.source, token.start..token.end), message))
    }

    pub(super) fn next(&mut self, terms: &mut Terms, quotes: DoubleQuotes) -> Token {
        let closed = self.skip_layout();
        let start = self.at;
        let scanned = if closed { self.scan(terms, quotes) } else { Err(("this comment is never closed", 2)) };
        let (kind, length) = scanned.unwrap_or_else(|(flaw, length)| (Kind::Flawed(flaw), length));
        self.at = if closed { start + length } else { self.text.len() };
        Token { kind, start, end: start + length }
    }

    /// Skips white space and comments; false if it stops at a comment that has no end.
    fn skip_layout(&mut self) -> bool {
        loop {
            self.at += match self.text.as_bytes()[self.at..] {
                [b' ' | b'\t'..=b'\r' | 0x1a, ..] => 1,
                [b'%', ..] => self.length_while(|c| c != '\n' && c != '\r'),
                [b'#', b'!', ..] if self.at == 0 => self.length_while(|c| c != '\n'),
                [b'/', b'*', ..] => match self.text[self.at + 2..].find("*/") {
                    Some(length) => length + 4,
                    None => return false,
                },
                [0x80..=0xff, ..] => match self.length_while(|c| c.is_whitespace() || c == '\u{feff}') {
                    0 => return true,
                    length => length,
                },
                _ => return true,
            };
        }
    }

    #[inline]
    fn length_while(&self, accepts: impl Fn(char) -> bool) -> usize {
        let rest = &self.text[self.at..];
        rest.find(|c| !accepts(c)).unwrap_or(rest.len())
    }

    fn scan(&self, terms: &mut Terms, quotes: DoubleQuotes) -> Result<(Kind, usize), Flaw> {
        let rest = &self.text[self.at..];
        let Some(first) = rest.chars().next() else { return Ok((Kind::EndOfText, 0)) };
        let mut name = |length: usize| (Kind::Name(terms.atom(&rest[..length])), length);
        Ok(match first {
            '(' | ')' | '[' | ']' | '{' | '}' | ',' | '|' => (Kind::Punctuation(first as u8), 1),
            '0'..='9' => scan_number(rest).map(|(number, length)| (Kind::Number(terms.number(&number)), length))?,
            '.' if rest[1..].chars().next().is_none_or(|c| c.is_whitespace() || c == '%') => (Kind::End, 1),
            '.' if rest.starts_with("./*") => (Kind::End, 1),
            '!' | ';' => name(1),
            '\'' => scan_quoted(rest).map(|(text, length)| (Kind::Quoted(terms.atom(&text)), length))?,
            '"' | '`' => {
                let form = if first == '"' { quotes } else { DoubleQuotes::Codes };
                let (text, length) = scan_quoted(rest)?;
                (Kind::Text(terms.store_new(|terms| form.build(terms, &text))), length)
            }
            _ if starts_variable(first) => (Kind::Variable, self.length_while(is_alphanumeric)),
            _ if first.is_alphabetic() => name(self.length_while(is_alphanumeric)),
            _ if is_symbol(first) => name(self.length_while(is_symbol)),
            '‘' | '’' | '“' | '”' => {
                return Err(("this is a typographic quote; write ' or \"", first.len_utf8()));
            }
            _ => return Err(("this character may only stand in quotes or in a comment", first.len_utf8())),
        })
    }
}

/// Whether a text is in ProbLog's dialect: it uses `::` or has a clause for `query/1`, and is no file for cplint.
pub fn is_problog(text: &str) -> bool {
    if !text.contains("::") && !text.contains("query") {
        return false;
    }
    let (mut lexer, mut terms) = (Lexer { text, source: Span::NONE.source, at: 0 }, Terms::default());
    let [query, lpad] = ["query", "begin_lpad"].map(|name| terms.atom(name));
    let mut scout = lexer.clone();
    let kinds = std::iter::repeat_with(|| scout.next(&mut terms, DoubleQuotes::Atom).kind);
    if text.contains("begin_lpad")
        && kinds.take_while(|&kind| kind != Kind::EndOfText).any(|kind| kind == Kind::Name(lpad))
    {
        return false;
    }
    // The depth of brackets within a head that may be that of `query/1`.
    let (mut previous, mut depth) = (Kind::End, None);
    loop {
        let kind = lexer.next(&mut terms, DoubleQuotes::Atom).kind;
        depth = match (kind, depth) {
            (Kind::EndOfText, _) => return false,
            (Kind::Name(name), _) if terms.name(name).starts_with("::") => return true,
            (Kind::Name(name), _) if name == query && previous == Kind::End => Some(0),
            (Kind::Punctuation(b')'), Some(1)) => return true,
            (Kind::Punctuation(b'(' | b'[' | b'{'), Some(depth)) => Some(depth + 1),
            (Kind::End, _) | (_, Some(0)) | (Kind::Punctuation(b','), Some(1)) => None,
            (Kind::Punctuation(b')' | b']' | b'}'), Some(depth)) => Some(depth - 1),
            _ => depth,
        };
        previous = kind;
    }
}
