//! A parser by recursive descent. This file has the cursor; the grammar is in the others.

mod expression;
mod model;
mod operator;
mod properties;

pub(crate) use model::{Commands, Reading, model};
pub(crate) use properties::{Entry, constant, properties, query};
use rustc_hash::FxHashMap;
use surely_base::{Budget, Diagnostic, Source, Span, Stop};
use surely_ir::Expr;

use crate::lexer::{Kind, Lexer, Token};
use crate::syntax::{Name, Term, TermKind};

/// How deeply brackets and prefix operators may nest.
const MAX_NESTING: usize = 1000;

/// How many tokens of a model are in view at a time.
const PART: usize = 4096;

type Parsed<T> = Result<T, Diagnostic>;

/// Which forms a term may take where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// An expression of a model or a declaration.
    Plain,
    /// A threshold or a time bound, which the next term follows with nothing in between.
    Limit,
    /// A state formula.
    State,
    /// A path formula.
    Path,
    /// A formula of generalised probabilistic logic.
    Modal,
}

struct Parser<'a> {
    source: &'a Source,
    lexer: Lexer<'a>,
    /// The tokens that are in view. A model is looked at in parts, so that a long one takes little memory.
    tokens: Vec<Token<'a>>,
    at: usize,
    /// A rule that starts at or before this token, and ends at its first semicolon, stays in view.
    horizon: usize,
    decimals: FxHashMap<&'a str, Expr>,
    nesting: usize,
    context: Context,
}

impl<'a> Parser<'a> {
    /// A parser that sees the whole text.
    fn new(source: &'a Source) -> Parser<'a> {
        Parser::seeing(source, usize::MAX)
    }

    fn seeing(source: &'a Source, count: usize) -> Parser<'a> {
        let (lexer, (tokens, at, horizon, decimals, nesting)) = (Lexer::new(&source.text, 0), Default::default());
        let mut parser = Parser { source, lexer, tokens, at, horizon, decimals, nesting, context: Context::Plain };
        parser.look(count);
        parser
    }

    /// Brings at least `count` tokens into view, up to a semicolon and as far beyond it as any rule looks.
    fn look(&mut self, count: usize) {
        loop {
            let token = self.lexer.token();
            self.tokens.push(token);
            let semicolon = self.tokens.len().checked_sub(4).filter(|&at| at >= count && self.tokens[at].text == ";");
            if let Some(horizon) = semicolon.or((token.kind == Kind::End).then_some(usize::MAX)) {
                self.horizon = horizon;
                return;
            }
        }
    }

    /// Moves the view to the rule that starts at a byte of the text.
    fn jump(&mut self, start: usize) {
        (self.lexer, self.at) = (Lexer::new(&self.source.text, start), 0);
        self.tokens.clear();
        self.look(0);
    }

    /// Moves the view on if need be. This is called between any two semicolons of a model.
    fn move_on(&mut self, budget: &Budget) -> Result<(), Stop> {
        if self.at > self.horizon {
            self.tokens.drain(..self.at - 1);
            self.at = 1;
            self.look(PART);
            budget.check()?;
        }
        Ok(())
    }

    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a str {
        self.tokens[self.at].text
    }

    fn kind(&self) -> Kind {
        self.tokens[self.at].kind
    }

    /// The span of the next token.
    fn here(&self) -> Span {
        let token = self.ahead(0);
        self.source.span(token.start..token.end())
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: Span) -> Span {
        Span { end: (self.tokens[self.at.saturating_sub(1)].end() as u32).max(start.start), ..start }
    }

    /// Whether the next token touches the last.
    fn is_adjacent(&self) -> bool {
        self.at > 0 && self.tokens[self.at - 1].end() == self.ahead(0).start
    }

    fn advance(&mut self) -> &'a str {
        let text = self.peek();
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            return Ok(());
        }
        let mut error = self.expected(&format!("`{text}`"));
        // What is missing at the end of a line is missed there, not at the start of the next.
        if self.at > 0 && self.ahead(0).first_in_line {
            let end = self.tokens[self.at - 1].end();
            error.span = self.source.span(end..end);
        }
        Err(error)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let message = match (self.kind(), self.peek()) {
            (Kind::End, _) => format!("expected {what}, but the text ends"),
            (_, "\"") => "this quotation mark is not closed on its line".to_owned(),
            (_, comment) if comment.starts_with("/*") => "this comment is never closed".to_owned(),
            (_, found) => format!("expected {what}, found `{}`", found.replace(char::is_control, "\u{fffd}")),
        };
        Diagnostic::error(self.here(), message)
    }

    /// A word that names `what`.
    fn name(&mut self, what: &str) -> Parsed<Name> {
        if self.kind() != Kind::Word || matches!(self.peek(), "true" | "false") {
            return Err(self.expected(what));
        }
        Ok(Name { span: self.here(), text: self.advance().to_owned() })
    }

    /// A name in quotes, if one comes next.
    fn quoted(&mut self) -> Option<Name> {
        (self.kind() == Kind::Quoted)
            .then(|| Name { span: self.here(), text: self.advance().trim_matches('"').to_owned() })
    }

    /// One item or more, with `separator` between them.
    fn separated<T>(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        items.shrink_to_fit();
        Ok(items)
    }

    fn between<T>(&mut self, open: &str, close: &str, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(open)?;
        let inner = inner(self)?;
        self.expect(close)?;
        Ok(inner)
    }

    /// Parses one level further in.
    fn nested<T>(&mut self, context: Context, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(Diagnostic::error(self.here(), format!("this is nested more than {MAX_NESTING} levels deep")));
        }
        let outer = std::mem::replace(&mut self.context, context);
        self.nesting += 1;
        let result = crate::descend(|| inner(self));
        self.nesting -= 1;
        self.context = outer;
        result
    }

    /// The term that started at `start` and has just ended.
    fn finish(&self, start: Span, kind: TermKind) -> Term {
        Term { kind: Box::new(kind), span: self.since(start) }
    }
}
