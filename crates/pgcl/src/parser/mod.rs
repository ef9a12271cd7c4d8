//! A recursive-descent parser.
//!
//! Line ends and `;` mean nothing, so an expression ends where the next token cannot extend it. Keywords are told from
//! names by what follows them: any word before `:=` is a variable.

mod command;
mod question;
mod temporal;
mod term;

use surely_base::{Budget, Diagnostic, Source, Span};

use crate::Symbol;
use crate::lexer::{Kind, Token, tokens};
use crate::syntax::{File, Name, Phrase, Question, Routine, Term};

/// How deeply blocks and expressions may nest.
const MAX_NESTING: usize = 1000;

type Parsed<T> = Result<T, Diagnostic>;

pub(crate) struct Parser<'a> {
    source: &'a Source,
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    budget: Option<&'a Budget>,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(source: &'a Source, symbols: &[Symbol]) -> Parsed<Parser<'a>> {
        Parser::within(source, symbols, None)
    }

    pub(crate) fn within(source: &'a Source, symbols: &[Symbol], budget: Option<&'a Budget>) -> Parsed<Parser<'a>> {
        Ok(Parser { source, tokens: tokens(source, symbols, budget)?, position: 0, depth: 0, budget })
    }

    pub(crate) fn file(mut self) -> Parsed<File> {
        let mut file = File::default();
        while self.peek().kind != Kind::End {
            if self.keyword("const") {
                let name = self.name("the name of a constant")?;
                let open = self.peek().after_semicolon && !self.at(":=");
                let value = if open { None } else { Some(self.expect(":=").and_then(|_| self.term())?) };
                file.constants.push((name, value));
            } else if self.keyword("proc") {
                let name = self.name("the name of a procedure")?;
                self.expect("(")?;
                let parameters = self.separated(")", |parser| parser.name("the name of a parameter"))?;
                file.routines.push(Routine { name, parameters: Some(parameters), body: self.block()? });
            } else if self.keyword("fun") {
                let name = self.name("the name of a function")?;
                self.expect(":=")?;
                file.routines.push(Routine { name, parameters: None, body: self.block()? });
            } else if self.keyword("claim") {
                file.assertions.push(self.assertion()?);
            } else if self.eat("?") {
                file.questions.push(self.embedded_question()?);
            } else if self.eat("!") {
                file.questions.extend(self.display()?);
            } else {
                self.command(&mut file.body)?;
            }
        }
        Ok(file)
    }

    pub(crate) fn lone_expression(mut self) -> Parsed<Term> {
        let term = self.term()?;
        self.finish().map(|()| term)
    }

    pub(crate) fn lone_question(mut self) -> Parsed<Question> {
        self.eat("?");
        self.question(self.tokens.len() - 1)
    }

    fn finish(&self) -> Parsed<()> {
        if self.peek().kind == Kind::End { Ok(()) } else { Err(self.unexpected("nothing more")) }
    }

    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    fn at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    /// Takes a word, unless it is about to be assigned.
    fn keyword(&mut self, word: &str) -> bool {
        self.ahead(1).text != ":=" && self.eat(word)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the text".to_owned(),
            _ => format!("`{}`", self.source.text[token.span.range()].escape_debug()),
        };
        let error = Diagnostic::error(token.span, format!("expected {wanted}, found {found}"));
        match token.text {
            "|" => error.with_help("`or` is written `||`"),
            "and" => error.with_help("`and` is written `&`"),
            "or" => error.with_help("`or` is written `||`"),
            "=" | "+" | "-" | "++" if wanted == "`:=`" => error.with_help("an assignment is written `x := e`"),
            "~" if wanted == "`:=`" => error.with_help("a draw is written `x := unif(1, 6)`"),
            "then" | "do" if wanted == "`{`" => error.with_help("the block follows its condition at once"),
            "*" | "/"
                if self.at("/") && self.ahead(1).text == "*"
                    || self.source.text[..token.span.end as usize].ends_with("/*") =>
            {
                error.with_help("a comment starts with `//`, and ends with its line")
            }
            _ => error,
        }
    }

    fn name(&mut self, wanted: &str) -> Parsed<Name> {
        if self.peek().kind != Kind::Word || matches!(self.peek().text, "true" | "false" | "not") {
            return Err(self.unexpected(wanted));
        }
        let token = self.advance();
        Ok(Name { text: token.text.to_owned(), span: token.span })
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    /// The text of a span, on one line.
    fn excerpt(&self, span: Span) -> String {
        self.source.text[span.range()].lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }

    fn phrase(&mut self) -> Parsed<Phrase> {
        self.term().map(|term| Phrase { text: self.excerpt(term.span), term })
    }

    /// Items between commas, up to and including `close`.
    fn separated<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.at(close) {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::error(self.peek().span, message));
        }
        crate::poll(self.budget)?;
        self.depth += 1;
        let result = stacker::maybe_grow(256 << 10, 4 << 20, || parse(self));
        self.depth -= 1;
        result
    }
}
