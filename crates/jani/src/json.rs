//! JSON with the place of every value, exact numbers and any depth of nesting, none of which `serde_json` keeps.
//!
//! A document is a flat list of values in the order of the text. Each knows where its descendants end.

use rustc_hash::FxHashMap;
use surely_base::number::rational::parse_decimal;
use surely_base::{Budget, Diagnostic, Rational, Source, Span};

use crate::{Lowered, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Null,
    Bool,
    Number,
    Text,
    Array,
    /// Its children are keys and values in turn.
    Object,
}

struct Node {
    shape: Shape,
    has_escapes: bool,
    /// Its bytes in the text.
    start: u32,
    end: u32,
    /// The position after its last descendant.
    after: u32,
}

pub(crate) struct Document<'a> {
    source: &'a Source,
    nodes: Vec<Node>,
    /// The content of each string that has escapes, by its position.
    unescaped: FxHashMap<usize, String>,
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    document: &'a Document<'a>,
    position: usize,
}

struct Reader<'a> {
    source: &'a Source,
    at: usize,
    nodes: Vec<Node>,
    unescaped: FxHashMap<usize, String>,
    /// The arrays and objects that have not been closed.
    open: Vec<usize>,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(source: &'a Source, budget: &Budget) -> Lowered<Document<'a>> {
        let mut reader = Reader { source, at: 0, nodes: Vec::new(), unescaped: FxHashMap::default(), open: Vec::new() };
        reader.value()?;
        while let Some(&parent) = reader.open.last() {
            if reader.nodes.len().is_multiple_of(1009) {
                budget.check()?;
            }
            let is_object = reader.nodes[parent].shape == Shape::Object;
            if reader.eat(if is_object { b'}' } else { b']' }) {
                reader.nodes[parent].end = reader.at as u32;
                reader.nodes[parent].after = reader.nodes.len() as u32;
                reader.open.pop();
                continue;
            }
            if reader.nodes.len() > parent + 1 && !reader.eat(b',') {
                return reader.expected(if is_object { "`,` or `}`" } else { "`,` or `]`" });
            }
            if is_object {
                reader.key()?;
            }
            reader.value()?;
        }
        if reader.peek().is_some() {
            return reader.expected("the end of the file");
        }
        Ok(Document { source, nodes: reader.nodes, unescaped: reader.unescaped })
    }

    pub(crate) fn root(&self) -> Json<'_> {
        Json { document: self, position: 0 }
    }
}

impl<'a> Reader<'a> {
    fn peek(&mut self) -> Option<u8> {
        let rest = &self.source.text.as_bytes()[self.at..];
        self.at += rest.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        self.source.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn expected<T>(&self, what: &str) -> Lowered<T> {
        let next = self.source.text[self.at..].chars().next();
        let found = next.map_or_else(|| "the end of the file".to_owned(), |next| format!("{next:?}"));
        let span = self.source.span(self.at..self.at + next.map_or(0, char::len_utf8));
        error(span, format!("this is not JSON: expected {what}, but found {found}"))
    }

    fn key(&mut self) -> Lowered<()> {
        if self.peek() != Some(b'"') {
            return self.expected("a key in double quotes");
        }
        self.value()?;
        if self.eat(b':') { Ok(()) } else { self.expected("`:`") }
    }

    /// Reads a scalar, or opens an array or an object.
    fn value(&mut self) -> Lowered<()> {
        let first = self.peek();
        let rest: &'a str = &self.source.text[self.at..];
        let (shape, length, has_escapes) = match first {
            Some(bracket @ (b'[' | b'{')) => {
                self.open.push(self.nodes.len());
                (if bracket == b'[' { Shape::Array } else { Shape::Object }, 1, false)
            }
            Some(b'"') => self.string(rest)?,
            _ => {
                let length = rest.bytes().take_while(|it| it.is_ascii_alphanumeric() || b"+-.".contains(it)).count();
                let shape = match &rest[..length] {
                    "null" => Shape::Null,
                    "true" | "false" => Shape::Bool,
                    _ if matches!(first, Some(b'-' | b'0'..=b'9')) => Shape::Number,
                    _ => return self.expected("a value"),
                };
                (shape, length, false)
            }
        };
        let (start, end, after) = (self.at as u32, (self.at + length) as u32, self.nodes.len() as u32 + 1);
        self.nodes.push(Node { shape, has_escapes, start, end, after });
        self.at += length;
        Ok(())
    }

    fn string(&mut self, rest: &str) -> Lowered<(Shape, usize, bool)> {
        let (mut end, mut escapes) = (1, false);
        loop {
            match rest.as_bytes().get(end) {
                Some(b'"') => break,
                Some(b'\\') => (end, escapes) = (end + 2, true),
                Some(_) => end += 1,
                None => return error(self.source.span(self.at..self.at + 1), "this string is never closed"),
            }
        }
        if escapes {
            let Ok(text) = serde_json::from_str(&rest[..=end]) else {
                return error(self.source.span(self.at..self.at + end + 1), "this string has a malformed escape");
            };
            self.unescaped.insert(self.nodes.len(), text);
        }
        Ok((Shape::Text, end + 1, escapes))
    }
}

impl<'a> Json<'a> {
    fn node(self) -> &'a Node {
        &self.document.nodes[self.position]
    }

    /// The content of a string, or the spelling of any other value.
    fn content(self) -> &'a str {
        let (node, spelling) = (self.node(), &self.document.source.text[self.span().range()]);
        match node.shape {
            Shape::Text if node.has_escapes => &self.document.unescaped[&self.position],
            Shape::Text => &spelling[1..spelling.len() - 1],
            _ => spelling,
        }
    }

    pub(crate) fn shape(self) -> Shape {
        self.node().shape
    }

    pub(crate) fn span(self) -> Span {
        self.document.source.span(self.node().start as usize..self.node().end as usize)
    }

    /// Identifies the value within its document.
    pub(crate) fn position(self) -> usize {
        self.position
    }

    fn expect(self, shape: Shape, what: &str) -> Lowered<&'a str> {
        if self.shape() == shape { Ok(self.content()) } else { error(self.span(), format!("expected {what} here")) }
    }

    pub(crate) fn text(self) -> Lowered<&'a str> {
        self.expect(Shape::Text, "a string")
    }

    pub(crate) fn truth(self) -> Lowered<bool> {
        Ok(self.expect(Shape::Bool, "`true` or `false`")? == "true")
    }

    pub(crate) fn number(self) -> Lowered<Rational> {
        let text = self.expect(Shape::Number, "a number")?;
        let value =
            text.strip_prefix('-').map_or_else(|| parse_decimal(text), |size| parse_decimal(size).map(|it| -it));
        value.map_or_else(|| error(self.span(), "this number is malformed, or its exponent is too large"), Ok)
    }

    fn children(self) -> impl Iterator<Item = Json<'a>> + Clone {
        let within =
            move |position: usize| (position < self.node().after as usize).then_some(Json { position, ..self });
        std::iter::successors(within(self.position + 1), move |child| within(child.node().after as usize))
    }

    pub(crate) fn items(self) -> Lowered<Vec<Json<'a>>> {
        self.expect(Shape::Array, "an array")?;
        Ok(self.children().collect())
    }

    fn keys(self) -> impl Iterator<Item = Json<'a>> {
        self.children().step_by(2).filter(move |_| self.shape() == Shape::Object)
    }

    /// The value under a key, if this is an object that has one other than `null`.
    pub(crate) fn get(self, key: &str) -> Option<Json<'a>> {
        let key = self.keys().find(|own| own.content() == key)?;
        Some(Json { position: key.position + 1, ..self }).filter(|value| value.shape() != Shape::Null)
    }

    pub(crate) fn field(self, key: &str) -> Lowered<Json<'a>> {
        self.expect(Shape::Object, "an object")?;
        self.get(key).ok_or_else(|| {
            let opening = Span { end: self.span().start + 1, ..self.span() };
            Diagnostic::error(opening, format!("this object needs the key `{key}`")).into()
        })
    }

    /// The items of the array under a key; none if the key is absent.
    pub(crate) fn list(self, key: &str) -> Lowered<Vec<Json<'a>>> {
        self.get(key).map_or(Ok(Vec::new()), Json::items)
    }

    /// The truth value under a key; false if the key is absent.
    pub(crate) fn flag(self, key: &str) -> Lowered<bool> {
        self.get(key).map_or(Ok(false), Json::truth)
    }

    /// Checks that this is an object with no key twice, and none but these, comments and extensions. A misspelt key
    /// would otherwise change the model in silence.
    pub(crate) fn allow(self, known: &[&str]) -> Lowered<()> {
        self.expect(Shape::Object, "an object")?;
        let mut seen = 0u64;
        for key in self.keys() {
            let text = key.text()?;
            match known.iter().position(|known| *known == text) {
                Some(bit) if seen >> bit & 1 == 1 => {
                    return error(key.span(), format!("the key `{text}` stands twice"));
                }
                Some(bit) => seen |= 1 << bit,
                None if text == "comment" || text.starts_with("x-") => {}
                None => return key.unknown("key", known),
            }
        }
        Ok(())
    }

    /// Whether this or any object within it has an operator that passes the test.
    pub(crate) fn has_operator(self, test: impl Fn(&str) -> bool) -> bool {
        let mut within = (self.position..self.node().after as usize).map(|position| Json { position, ..self });
        within.any(|value| value.get("op").is_some_and(|op| test(op.content())))
    }

    /// The error for a string that is none of the known names of its kind.
    pub(crate) fn unknown<T>(self, kind: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Lowered<T> {
        let name = self.text()?;
        Err(Diagnostic::error(self.span(), format!("unknown {kind} `{name}`")).suggesting(name, known).into())
    }
}
