//! Expressions, by precedence climbing. A run of operators of one level is one node, so long sums stay shallow.

use surely_base::number::rational::parse_decimal;
use surely_base::{Diagnostic, Span};
use surely_ir::{BinaryOp, Expr, Type, Value};

use super::{Parsed, Parser};
use crate::lexer::Kind;
use crate::syntax::{Argument, Name, Term, TermKind};
use crate::{INFIX, Level};

impl Parser<'_> {
    pub(super) fn term(&mut self) -> Parsed<Term> {
        self.nested(|parser| parser.tighter_than(Level::Whole))
    }

    /// An operand of `&`.
    pub(super) fn comparison(&mut self) -> Parsed<Term> {
        self.tighter_than(Level::And)
    }

    fn node(&self, start: Span, kind: TermKind) -> Term {
        Term { kind, span: self.since(start) }
    }

    fn infix(&self) -> Option<(Level, BinaryOp)> {
        let (token, next) = (self.peek(), self.ahead(1).text);
        let is_name = token.kind == Kind::Word && (next == ":=" || token.after_semicolon);
        // `=>` and `<=>` belong to temporal properties.
        let found = INFIX.iter().find(|(_, sign, _)| *sign == token.text).filter(|_| !is_name && next != ">");
        found.map(|&(op, _, level)| (level, op))
    }

    fn tighter_than(&mut self, floor: Level) -> Parsed<Term> {
        let mut left = self.signed()?;
        loop {
            if self.at(":") && floor < Level::Sum {
                left = self.weighted(left)?;
            }
            let Some((level, _)) = self.infix().filter(|&(level, _)| level > floor) else { return Ok(left) };
            let mut rest = Vec::new();
            while let Some((_, op)) = self.infix().filter(|&(next, _)| next == level) {
                if !rest.is_empty() && matches!(level, Level::Comparison | Level::Range) {
                    let error = Diagnostic::error(self.peek().span, "comparisons and ranges cannot be chained");
                    return Err(error.with_help("write `a < b & b < c`, or add brackets"));
                }
                self.advance();
                rest.push((op, self.tighter_than(level)?));
            }
            if self.at(":") && level <= Level::Sum {
                let error = Diagnostic::error(self.peek().span, "every term of a weighted sum needs a weight");
                return Err(error.with_help("put brackets around a value that is a sum, as in `(x + 1) : 1/2`"));
            }
            left = self.node(left.span, TermKind::Chain(Box::new(left), rest));
        }
    }

    fn weighted(&mut self, first: Term) -> Parsed<Term> {
        let (start, mut value, mut terms) = (first.span, first, Vec::new());
        loop {
            self.expect(":")?;
            terms.push((value, self.tighter_than(Level::Sum)?));
            if !self.eat("+") {
                return Ok(self.node(start, TermKind::Weighted(terms)));
            }
            value = self.tighter_than(Level::Sum)?;
        }
    }

    /// A prefix minus binds less tightly than a power.
    fn signed(&mut self) -> Parsed<Term> {
        let start = self.peek().span;
        if self.eat("-") {
            let operand = self.nested(Self::signed)?;
            return Ok(self.node(start, TermKind::Negative(Box::new(operand))));
        }
        let base = self.negated()?;
        if !self.eat("^") {
            return Ok(base);
        }
        let exponent = self.nested(Self::signed)?;
        Ok(self.node(start, TermKind::Chain(Box::new(base), vec![(BinaryOp::Pow, exponent)])))
    }

    fn negated(&mut self) -> Parsed<Term> {
        let start = self.peek().span;
        if self.eat("!") || self.eat("not") {
            let operand = self.nested(Self::negated)?;
            return Ok(self.node(start, TermKind::Not(Box::new(operand))));
        }
        let list = self.primary()?;
        let indexes: Vec<_> = self.indexes()?.into_iter().map(|index| (BinaryOp::Index, index)).collect();
        Ok(if indexes.is_empty() { list } else { self.node(start, TermKind::Chain(Box::new(list), indexes)) })
    }

    pub(super) fn indexes(&mut self) -> Parsed<Vec<Term>> {
        let mut indexes = Vec::new();
        while self.eat("[") {
            indexes.push(self.term()?);
            self.expect("]")?;
        }
        Ok(indexes)
    }

    fn primary(&mut self) -> Parsed<Term> {
        let token = self.peek();
        let literal = |value: Value| TermKind::Literal(Expr::constant(value, token.span));
        let kind = if token.kind == Kind::Number {
            let too_large = || Diagnostic::error(token.span, "the exponent of this number is too large");
            let number = Expr::constant(parse_decimal(self.advance().text).ok_or_else(too_large)?, token.span);
            TermKind::Literal(if token.text.contains('.') { number.with_type(Type::Real) } else { number })
        } else if self.eat("true") || self.eat("false") {
            literal(Value::Bool(token.text == "true"))
        } else if self.eat("∞") {
            literal(Value::Infinity)
        } else if self.eat("(") {
            self.parenthesised()?
        } else if self.eat("[") {
            self.bracketed()?
        } else {
            let name = self.name("an expression")?;
            self.named(name)?
        };
        Ok(self.node(token.span, kind))
    }

    fn parenthesised(&mut self) -> Parsed<TermKind> {
        let first = self.term()?;
        if !self.eat(",") {
            return self.expect(")").map(|()| first.kind);
        }
        let mut parts = vec![crate::syntax::Phrase { text: self.excerpt(first.span), term: first }];
        parts.extend(self.separated(")", Self::phrase)?);
        Ok(TermKind::Tuple(parts))
    }

    fn bracketed(&mut self) -> Parsed<TermKind> {
        if self.eat("]") {
            return Ok(TermKind::List(Vec::new()));
        }
        let first = self.term()?;
        if self.eat(",") {
            return Ok(TermKind::List([first].into_iter().chain(self.separated("]", Self::term)?).collect()));
        }
        let kind = if self.eat("for") {
            let (variable, source) = self.binder()?;
            let filter = if self.eat("if") { Some(Box::new(self.term()?)) } else { None };
            TermKind::Comprehension { item: Box::new(first), variable, source: Box::new(source), filter }
        } else {
            TermKind::Bracket(Box::new(first))
        };
        self.expect("]").map(|()| kind)
    }

    /// `x in xs`
    pub(super) fn binder(&mut self) -> Parsed<(Name, Term)> {
        let variable = self.name("the name of a variable")?;
        self.expect("in")?;
        Ok((variable, self.term()?))
    }

    fn named(&mut self, name: Name) -> Parsed<TermKind> {
        if let Kind::Label(index) = self.ahead(1).kind {
            let (equal, _) = (self.advance().text == "=", self.advance());
            let test = self.node(name.span, TermKind::Is(name, index));
            Ok(if equal { test.kind } else { TermKind::Not(Box::new(test)) })
        } else if self.at("(") {
            Ok(TermKind::Call(name, self.arguments()?))
        } else if self.eat("@") {
            let side = [1, 2].into_iter().find(|side: &u8| self.eat(&side.to_string()));
            Ok(TermKind::Copy(name, side.ok_or_else(|| self.unexpected("`1` or `2`"))?))
        } else {
            Ok(TermKind::Name(name.text))
        }
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        self.expect("(")?;
        self.separated(")", |parser| {
            let name = if parser.ahead(1).text == ":=" { Some(parser.name("the name of a variable")?) } else { None };
            parser.position += usize::from(name.is_some());
            Ok(Argument { name, value: parser.term()? })
        })
    }
}
