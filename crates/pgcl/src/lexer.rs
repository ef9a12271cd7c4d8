//! Splits a text into tokens.
//!
//! No word is reserved here, and `;` is white space. The names of a network's variables and values may hold any
//! characters, so they are matched against the text before the usual rules apply.

use surely_base::{Budget, Diagnostic, Source, Span};

use crate::Symbol;

/// Every sign and the one that it is read as, longer ones first.
const SIGNS: [(&str, &str); 40] = [
    ("\\infty", "∞"),
    (":=", ":="),
    ("||", "||"),
    ("&&", "&"),
    ("==", "="),
    ("!=", "!="),
    ("<=", "<="),
    (">=", ">="),
    ("++", "++"),
    ("..", ".."),
    ("(", "("),
    (")", ")"),
    ("{", "{"),
    ("}", "}"),
    ("[", "["),
    ("]", "]"),
    ("=", "="),
    ("<", "<"),
    (">", ">"),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("%", "%"),
    ("^", "^"),
    ("&", "&"),
    ("|", "|"),
    ("!", "!"),
    (",", ","),
    (":", ":"),
    ("?", "?"),
    ("~", "~"),
    ("@", "@"),
    (".", "."),
    ("□", "□"),
    ("∞", "∞"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    ("¬", "!"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    Sign,
    /// The name of the value with this index, of the variable just before the `=`.
    Label(usize),
    /// A character that belongs to no token. It is an error only where the parser reaches it.
    Stray,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    pub(crate) span: Span,
    pub(crate) after_semicolon: bool,
}

/// The tokens of a text, the last of which is [`Kind::End`].
pub(crate) fn tokens<'a>(
    source: &'a Source,
    symbols: &[Symbol],
    budget: Option<&Budget>,
) -> Result<Vec<Token<'a>>, Diagnostic> {
    let (mut tokens, mut at) = (Vec::<Token>::new(), 0);
    loop {
        crate::poll(budget.filter(|_| tokens.len().is_multiple_of(4096)))?;
        let (skipped, after_semicolon) = blank(&source.text[at..]);
        at += skipped;
        let rest = &source.text[at..];
        if rest.is_empty() {
            let end = tokens.last().map_or(0, |last| last.span.end as usize);
            tokens.push(Token { kind: Kind::End, text: "", span: source.span(end..end), after_semicolon });
            return Ok(tokens);
        }
        let (kind, length, text) = match compared(&tokens, symbols) {
            Some(symbol) => label(rest, symbol).ok_or_else(|| unknown_value(source, at, symbol))?,
            None => match longest(rest, symbols.iter().map(|symbol| &symbol.name)) {
                Some((_, length, name)) if !name.bytes().all(|byte| byte.is_ascii_digit()) => {
                    (Kind::Word, length, name)
                }
                _ => ordinary(rest),
            },
        };
        tokens.push(Token { kind, text, span: source.span(at..at + length), after_semicolon });
        at += length;
    }
}

/// The length of the white space and comments at the start, and whether a `;` is among them.
fn blank(text: &str) -> (usize, bool) {
    let (mut rest, mut semicolon) = (text, false);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if let Some(after) = rest.strip_prefix(';') {
            (rest, semicolon) = (after, true);
        } else if rest.starts_with("//") || rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n' && c != '\r');
        } else {
            return (text.len() - rest.len(), semicolon);
        }
    }
}

fn in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn ordinary(text: &str) -> (Kind, usize, &str) {
    let first = text.chars().next().unwrap_or_default();
    let (kind, length) = match number_length(text.as_bytes()) {
        0 if in_word(first) => (Kind::Word, text.find(|c| !in_word(c)).unwrap_or(text.len())),
        0 => match SIGNS.iter().find(|(written, _)| text.starts_with(written)) {
            Some((written, meant)) => return (Kind::Sign, written.len(), meant),
            None => (Kind::Stray, first.len_utf8()),
        },
        length => (Kind::Number, length),
    };
    (kind, length, &text[..length])
}

fn number_length(text: &[u8]) -> usize {
    let digits = |from: usize| text.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits(0);
    if text.get(end) == Some(&b'.') && digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    if end > 0 && matches!(text.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        if digits(exponent) > 0 {
            end = exponent + digits(exponent);
        }
    }
    end
}

/// The variable with named values that the last two tokens compare with something.
fn compared<'s>(tokens: &[Token], symbols: &'s [Symbol]) -> Option<&'s Symbol> {
    let [.., name, Token { kind: Kind::Sign, text: "=" | "!=", .. }] = tokens else { return None };
    symbols.iter().find(|symbol| symbol.name == name.text && !symbol.values.is_empty())
}

/// The longest of some names that the text starts with, bare or in quotes: its position, length and spelling.
fn longest<'a, 'n>(text: &'a str, names: impl Iterator<Item = &'n String>) -> Option<(usize, usize, &'a str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''));
    let inner = &text[usize::from(quote.is_some())..];
    let ends = |after: &str| quote.map_or(!after.starts_with(in_word), |quote| after.starts_with(quote));
    let found = names.enumerate().filter(|(_, name)| !name.is_empty() && inner.strip_prefix(*name).is_some_and(ends));
    let (index, name) = found.max_by_key(|(_, name)| name.len())?;
    Some((index, name.len() + 2 * usize::from(quote.is_some()), &inner[..name.len()]))
}

fn label<'a>(text: &'a str, symbol: &Symbol) -> Option<(Kind, usize, &'a str)> {
    longest(text, symbol.values.iter()).map(|(index, length, name)| (Kind::Label(index), length, name))
}

fn unknown_value(source: &Source, at: usize, symbol: &Symbol) -> Diagnostic {
    let written = source.text[at..].split(|c: char| c.is_whitespace() || ",|&])".contains(c)).next().unwrap_or("");
    Diagnostic::error(source.span(at..at + written.len()), format!("`{}` has no value `{written}`", symbol.name))
        .with_note(format!("its values are {}", symbol.values.join(", ")))
        .suggesting(written, &symbol.values)
}
