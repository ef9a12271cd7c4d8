//! Splits a text into tokens. It never fails: a stray character is a token that no rule of the parser accepts, so
//! that one bad property does not spoil its file. Words are not reserved here, since Storm reserves fewer than PRISM.

/// What a token is. Its text tells the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    /// A name in double quotes, which are part of the text.
    Quoted,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub first_in_line: bool,
}

impl Token<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The symbols of several characters, longest first.
const SYMBOLS: [&str; 11] = ["<=>", "|||", "<=", ">=", "!=", "==", "=>", "->", "..", "||", "&&"];

/// The tokens of a text, and then [`Kind::End`] for ever.
pub(crate) struct Lexer<'a> {
    text: &'a str,
    /// The end of the last token.
    at: usize,
}

impl<'a> Lexer<'a> {
    /// Starts at the byte `at`.
    pub(crate) fn new(text: &'a str, at: usize) -> Lexer<'a> {
        Lexer { text, at }
    }

    pub(crate) fn token(&mut self) -> Token<'a> {
        let (mut start, mut first_in_line) = (self.at, self.at == 0);
        while let Some(first) = self.text[start..].chars().next() {
            let rest = &self.text[start..];
            let Some(blank) = blank_length(first, rest) else {
                let (kind, length) = token_length(first, rest);
                self.at = start + length;
                return Token { kind, text: &rest[..length], start, first_in_line };
            };
            first_in_line |= rest.as_bytes()[..blank].iter().any(|byte| matches!(byte, b'\n' | b'\r'));
            start += blank;
        }
        Token { kind: Kind::End, text: "", start: self.at, first_in_line: true }
    }
}

/// The length of the space or comment that `rest` starts with.
fn blank_length(first: char, rest: &str) -> Option<usize> {
    match first {
        '/' if rest.starts_with("//") => Some(rest.find(['\n', '\r']).unwrap_or(rest.len())),
        '/' if rest.starts_with("/*") => rest[2..].find("*/").map(|end| end + 4),
        _ => (first.is_whitespace() || first == '\u{feff}').then(|| first.len_utf8()),
    }
}

fn token_length(first: char, rest: &str) -> (Kind, usize) {
    let bytes = rest.as_bytes();
    match first {
        '0'..='9' => (Kind::Number, number_length(bytes)),
        '.' if bytes.get(1).is_some_and(u8::is_ascii_digit) => (Kind::Number, number_length(bytes)),
        '"' => match rest[1..].find(['"', '\n']) {
            Some(end) if bytes[end + 1] == b'"' => (Kind::Quoted, end + 2),
            _ => (Kind::Symbol, 1),
        },
        '(' | ')' | '[' | ']' | ':' | ';' | '\'' | '+' => (Kind::Symbol, 1),
        '/' if rest.starts_with("/*") => (Kind::Symbol, rest.len()),
        _ if first.is_alphabetic() || first == '_' => {
            (Kind::Word, rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()))
        }
        _ => (
            Kind::Symbol,
            SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol)).map_or(first.len_utf8(), |s| s.len()),
        ),
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let digits_from = |start: usize| start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits_from(0);
    if bytes.get(end) == Some(&b'.') && bytes.get(end + 1) != Some(&b'.') {
        end = digits_from(end + 1);
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        if digits_from(exponent) > exponent {
            end = digits_from(exponent);
        }
    }
    end
}
