//! Terms, by precedence climbing. From loosest to tightest, as in PRISM: `U W R`, `X F G`, `? :`, `=>`, `<=>`, `|`,
//! `&`, `!`, `= !=`, `< <= > >=`, `+ -`, `* /`, `^ %`, and the minus sign. A prefix operator may stand wherever an
//! operand may, and reaches as far to the right as its precedence lets it. `=>` and `^` group to the right.

use surely_base::Diagnostic;
use surely_base::number::rational::parse_decimal;
use surely_ir::{BinaryOp, Expr, Type, UnaryOp};

use super::{Context, Parsed, Parser};
use crate::lexer::Kind;
use crate::lower::is_function;
use crate::syntax::{Infix, Term, TermKind};

const LOOSEST: u8 = 0;
const EQUALITY: u8 = 4;
const SUM: u8 = 6;
const OPERAND: u8 = 9;

/// The comparison that a symbol stands for.
pub(super) fn comparison(symbol: &str) -> Option<BinaryOp> {
    Some(match symbol {
        "=" | "==" => BinaryOp::Eq,
        "!=" => BinaryOp::Ne,
        "<" => BinaryOp::Lt,
        "<=" => BinaryOp::Le,
        ">" => BinaryOp::Gt,
        ">=" => BinaryOp::Ge,
        _ => return None,
    })
}

impl Parser<'_> {
    /// A whole term of the given kind.
    pub(super) fn term(&mut self, context: Context) -> Parsed<Term> {
        self.nested(context, |parser| {
            let left = parser.cases()?;
            if context == Context::Path { parser.until(left) } else { Ok(left) }
        })
    }

    /// A threshold or a time bound.
    pub(super) fn limit(&mut self) -> Parsed<Term> {
        self.nested(Context::Limit, |parser| parser.operators(SUM))
    }

    /// What follows `!` or a modality.
    pub(super) fn negated(&mut self) -> Parsed<Term> {
        self.nested(self.context, |parser| parser.operators(EQUALITY))
    }

    pub(super) fn cases(&mut self) -> Parsed<Term> {
        let (start, mut cases) = (self.here(), Vec::new());
        let mut last = self.operators(LOOSEST)?;
        while self.eat("?") {
            cases.push((last, self.term(self.context)?));
            self.expect(":")?;
            last = self.operators(LOOSEST)?;
        }
        Ok(if cases.is_empty() { last } else { self.finish(start, TermKind::Cases(cases, last)) })
    }

    /// The next token as an infix operator, with its precedence.
    pub(super) fn infix(&self, symbol: &str) -> Option<(Infix, u8)> {
        let (op, precedence) = match symbol {
            "=>" => return Some((Infix::Implies, LOOSEST)),
            "<=>" => return Some((Infix::Iff, 1)),
            "/" if !matches!(self.context, Context::Plain | Context::Limit) => return Some((Infix::Ratio, 7)),
            "|" => (BinaryOp::Or, 2),
            "&" | "&&" => (BinaryOp::And, 3),
            "=" | "==" | "!=" => (comparison(symbol)?, EQUALITY),
            "+" => (BinaryOp::Add, SUM),
            "-" => (BinaryOp::Sub, SUM),
            "*" => (BinaryOp::Mul, 7),
            "/" => (BinaryOp::Div, 7),
            "^" => (BinaryOp::Pow, 8),
            "%" => (BinaryOp::Mod, 8),
            _ => (comparison(symbol)?, 5),
        };
        Some((Infix::Plain(op), precedence))
    }

    /// Operands joined by operators of at least this precedence.
    fn operators(&mut self, least: u8) -> Parsed<Term> {
        let start = self.here();
        let mut left = self.operand()?;
        while let Some((_, level)) = self.infix(self.peek()).filter(|&(_, level)| level >= least) {
            let mut rest = Vec::with_capacity(1);
            while let Some((op, _)) = self.infix(self.peek()).filter(|&(_, next)| next == level) {
                self.advance();
                rest.push((op, self.operators(level + 1)?));
            }
            left = self.finish(start, TermKind::Chain(left, rest));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Term> {
        let start = self.here();
        if !matches!(self.context, Context::Plain | Context::Limit)
            && let Some(kind) = self.property_operator()?
        {
            return Ok(self.finish(start, kind));
        }
        let kind = match (self.kind(), self.peek()) {
            (Kind::Number, _) => self.number()?,
            (_, "true" | "false") => TermKind::Literal(Expr::constant(self.advance() == "true", start)),
            (Kind::Word, _) => return self.named(),
            (_, "(") => {
                let context = if self.context == Context::Limit { Context::Plain } else { self.context };
                let inner = self.between("(", ")", |parser| parser.term(context))?;
                return Ok(Term { span: self.since(start), ..inner });
            }
            (_, "!") => {
                self.advance();
                TermKind::Prefix(UnaryOp::Not, self.negated()?)
            }
            (_, "-") => {
                self.advance();
                TermKind::Prefix(UnaryOp::Neg, self.nested(self.context, |parser| parser.operators(OPERAND))?)
            }
            _ => TermKind::Quoted(self.quoted().ok_or_else(|| self.expected("an expression"))?),
        };
        Ok(self.finish(start, kind))
    }

    fn number(&mut self) -> Parsed<TermKind> {
        let (span, text) = (self.here(), self.advance());
        if let Ok(integer) = text.parse() {
            return Ok(TermKind::Integer(integer));
        }
        if let Some(known) = self.decimals.get(text) {
            return Ok(TermKind::Literal(known.clone().with_span(span)));
        }
        let number = parse_decimal(text).ok_or_else(|| Diagnostic::error(span, "this number is out of range"))?;
        let ty = if text.contains(['.', 'e', 'E']) { Type::Real } else { Type::Int };
        let literal = Expr::constant(number, span).with_type(ty);
        self.decimals.insert(text, literal.clone());
        Ok(TermKind::Literal(literal))
    }

    /// A name, a call, or an item of a program's list.
    fn named(&mut self) -> Parsed<Term> {
        let start = self.here();
        let mut name = self.name("a name")?;
        let free = self.context != Context::Limit;
        if self.peek() == "(" && (is_function(&name.text) || name.text == "func" || (free && self.is_adjacent())) {
            let context = if free { self.context } else { Context::Plain };
            self.advance();
            if name.text == "func" {
                name = self.name("the name of a function")?;
                self.expect(",")?;
            }
            let arguments = self.separated(",", |parser| parser.term(context))?;
            self.expect(")")?;
            return Ok(self.finish(start, TermKind::Call(Box::new(name), arguments)));
        }
        let (term, mut indices) = (self.finish(start, TermKind::Name(name)), Vec::new());
        while free && self.context != Context::Plain && self.peek() == "[" && self.is_adjacent() {
            let index = self.between("[", "]", |parser| parser.term(Context::State))?;
            indices.push((Infix::Plain(BinaryOp::Index), index));
        }
        Ok(if indices.is_empty() { term } else { self.finish(start, TermKind::Chain(term, indices)) })
    }
}
