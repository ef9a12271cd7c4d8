//! Source texts and places in them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

crate::id! {
    /// One text in [`Sources`]: a file, or a query or constant given by the caller.
    pub SourceId
}

/// A range of bytes in one source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// The text that the range lies in.
    pub source: SourceId,
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The span of something that the tool made up, and that stands in no text.
    pub const NONE: Span = Span { source: SourceId(u32::MAX), start: 0, end: 0 };

    /// The given bytes of `source`, which is shorter than 4 GiB.
    pub fn new(source: SourceId, bytes: Range<usize>) -> Span {
        Span { source, start: bytes.start as u32, end: bytes.end as u32 }
    }

    /// The smallest span that covers both, or `self` if they lie in different texts.
    pub fn to(self, other: Span) -> Span {
        if self.source != other.source {
            return self;
        }
        Span { source: self.source, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The bytes, for slicing the text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A text with the name under which diagnostics cite it.
#[derive(Debug)]
pub struct Source {
    /// What spans in this text carry.
    pub id: SourceId,
    /// A path, or a description such as `<query>`.
    pub name: String,
    /// The text, already decoded and without a byte order mark.
    pub text: String,
}

impl Source {
    /// The text with a line feed at the end of each line, and every byte in its place.
    pub fn with_line_feeds(&self) -> Cow<'_, str> {
        if self.text.contains('\n') { Cow::Borrowed(&self.text) } else { self.text.replace('\r', "\n").into() }
    }

    /// The span of some bytes of this text.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span::new(self.id, bytes)
    }
}

/// A declared name, for an editor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The name, without quotes.
    pub name: String,
    /// What it names, in a few words.
    pub detail: String,
    /// Where it is declared.
    pub span: Span,
}

/// A place as people count: lines and characters, both from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The name of the source.
    pub file: String,
    /// The line.
    pub line: usize,
    /// The character within the line.
    pub column: usize,
}

/// Every text read so far. Clones share one table, so a text added through any of them is seen by all.
#[derive(Clone, Debug, Default)]
pub struct Sources(Arc<RwLock<Vec<Arc<Source>>>>);

impl Sources {
    /// Registers a text.
    pub fn add(&self, name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        let mut table = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let source = Arc::new(Source { id: SourceId::new(table.len()), name: name.into(), text: text.into() });
        table.push(Arc::clone(&source));
        source
    }

    /// The text with this id; none for that of [`Span::NONE`].
    pub fn get(&self, id: SourceId) -> Option<Arc<Source>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(id.index()).cloned()
    }

    /// The text that a span covers.
    pub fn excerpt(&self, span: Span) -> Option<String> {
        Some(self.get(span.source)?.text.get(span.range())?.to_owned())
    }

    /// Where a span starts.
    pub fn locate(&self, span: Span) -> Option<Location> {
        let source = self.get(span.source)?;
        let text = source.with_line_feeds();
        let before = &text[..text.floor_char_boundary(span.start as usize)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Some(Location {
            file: source.name.clone(),
            line: before.bytes().filter(|&byte| byte == b'\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let sources = Sources::default();
        for end in ["\n", "\r\n", "\r"] {
            let source = sources.add("a.pgcl", format!("x := 1{end}{{a}} □ {{b}}"));
            let at = source.text.find("{b}").unwrap();
            let location = sources.locate(source.span(at..at + 3)).unwrap();
            assert_eq!((location.line, location.column), (2, 7));
        }
        assert_eq!(sources.locate(Span::NONE), None);
    }
}
