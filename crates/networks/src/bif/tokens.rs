//! The words and signs of the interchange format.

use surely_base::{Diagnostic, Source, Span};

/// A sign, a word or a quoted name. Its text is empty at the end of the file.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) span: Span,
    pub(super) is_word: bool,
}

/// Whether a byte ends a word. Names such as `<7.5` and `Asy/Patch` are words.
pub(super) fn is_delimiter(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"{}()[];|,\"".contains(&byte)
}

/// A position in a file. Commas count as blanks, because the format's two versions differ on where they go.
pub(super) struct Tokens<'a> {
    source: &'a Source,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(source: &'a Source) -> Tokens<'a> {
        Tokens { source, at: 0 }
    }

    fn rest(&self) -> &'a str {
        &self.source.text[self.at..]
    }

    fn unclosed(&self, what: &str) -> Diagnostic {
        Diagnostic::error(self.source.span(self.at..self.at + 1), format!("this {what} is never closed"))
    }

    fn skip_blanks(&mut self) -> Result<(), Diagnostic> {
        loop {
            let rest = self.rest();
            self.at += match rest.as_bytes() {
                [b' ' | b'\t' | b'\n' | b'\r' | b',', ..] => 1,
                [b'/', b'/', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
                [b'/', b'*', ..] => 4 + rest[2..].find("*/").ok_or_else(|| self.unclosed("comment"))?,
                _ => match rest.chars().next().filter(|blank| blank.is_whitespace()) {
                    Some(blank) => blank.len_utf8(),
                    None => return Ok(()),
                },
            };
        }
    }

    pub(super) fn next(&mut self) -> Result<Token<'a>, Diagnostic> {
        self.skip_blanks()?;
        let (start, rest) = (self.at, self.rest());
        let word = rest.bytes().position(is_delimiter).unwrap_or(rest.len());
        let (text, length, is_word) = match rest.strip_prefix('"') {
            Some(inner) => {
                inner.find('"').map(|end| (&inner[..end], end + 2, true)).ok_or_else(|| self.unclosed("quote"))?
            }
            None if word > 0 => (rest[..word].trim_end(), word, true),
            None => (&rest[..rest.len().min(1)], rest.len().min(1), false),
        };
        self.at += length;
        Ok(Token { text, span: self.source.span(start..self.at), is_word })
    }

    /// Takes the next token if it is this sign.
    pub(super) fn take(&mut self, sign: char) -> Result<bool, Diagnostic> {
        self.skip_blanks()?;
        let found = self.rest().starts_with(sign);
        self.at += usize::from(found);
        Ok(found)
    }

    pub(super) fn expect(&mut self, sign: char) -> Result<(), Diagnostic> {
        if self.take(sign)? { Ok(()) } else { Err(self.next()?.unexpected(&format!("`{sign}`"))) }
    }

    pub(super) fn word(&mut self, what: &str) -> Result<Token<'a>, Diagnostic> {
        self.next().and_then(|token| if token.is_word { Ok(token) } else { Err(token.unexpected(what)) })
    }

    /// Appends the words up to a sign, and takes that too.
    pub(super) fn words(&mut self, what: &str, end: char, words: &mut Vec<Token<'a>>) -> Result<(), Diagnostic> {
        loop {
            match self.next()? {
                token if token.is_word => words.push(token),
                token if token.text.starts_with(end) => return Ok(()),
                token => return Err(token.unexpected(&format!("{what} or `{end}`"))),
            }
        }
    }

    /// Appends values up to a sign. If there are `wanted` of them only when commas alone part them, they contain blanks.
    pub(super) fn values(&mut self, wanted: usize, end: char, words: &mut Vec<Token<'a>>) -> Result<(), Diagnostic> {
        let (first, text) = (words.len(), &self.source.text);
        self.words("a value", end, words)?;
        if words.len() - first > wanted {
            let is_joined = |left: &Token, right: &Token| {
                let (left, right) = (left.span.range(), right.span.range());
                !text[left.start..right.end].contains([',', '"', '\n'])
            };
            let phrase = |run: &[Token<'a>]| {
                let span = run[0].span.to(run[run.len() - 1].span);
                if let [only] = run { *only } else { Token { text: &text[span.range()], span, is_word: true } }
            };
            let phrases: Vec<Token> = words[first..].chunk_by(is_joined).map(phrase).collect();
            if phrases.len() == wanted {
                words.splice(first.., phrases);
            }
        }
        Ok(())
    }

    /// Skips the free text of a property, up to its semicolon.
    pub(super) fn skip_property(&mut self) -> Result<(), Diagnostic> {
        let mut quoted = false;
        let ends = |byte: u8| {
            quoted ^= byte == b'"';
            byte == b';' && !quoted
        };
        let length = self.rest().bytes().position(ends);
        self.at += 1 + length
            .ok_or_else(|| Diagnostic::error(self.source.span(self.at..self.at), "this property has no `;`"))?;
        Ok(())
    }
}

impl Token<'_> {
    pub(super) fn unexpected(self, expected: &str) -> Diagnostic {
        let found = if self.text.is_empty() && !self.is_word {
            "the end of the file".into()
        } else {
            format!("`{}`", self.text)
        };
        Diagnostic::error(self.span, format!("expected {expected}, but found {found}"))
    }
}
