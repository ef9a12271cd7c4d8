//! The operators that only properties have. Their letters are not reserved: `T` is an operator in `T=? [..]` and
//! `T<5 [..]`, and a constant in `T<5`.

use surely_base::{Diagnostic, Objective, closest_name};
use surely_ir::BinaryOp;
use surely_ir::property::FilterOp;

use super::expression::comparison;
use super::{Context, Parsed, Parser};
use crate::lexer::Kind;
use crate::syntax::{Body, Bound, Extent, Horizon, Meter, Modality, Operator, Temporal, Term, TermKind};

const LETTERS: [&str; 7] = ["P", "R", "S", "T", "LRA", "MP", "GPL"];

const FILTERS: [(&str, FilterOp); 20] = [
    ("min", FilterOp::Min),
    ("max", FilterOp::Max),
    ("sum", FilterOp::Sum),
    ("+", FilterOp::Sum),
    ("avg", FilterOp::Average),
    ("average", FilterOp::Average),
    ("count", FilterOp::Count),
    ("forall", FilterOp::ForAll),
    ("&", FilterOp::ForAll),
    ("exists", FilterOp::Exists),
    ("|", FilterOp::Exists),
    ("first", FilterOp::First),
    ("state", FilterOp::State),
    ("argmin", FilterOp::ArgMin),
    ("argmax", FilterOp::ArgMax),
    ("range", FilterOp::Range),
    ("print", FilterOp::Print),
    ("printall", FilterOp::Values),
    ("store", FilterOp::Values),
    ("values", FilterOp::Values),
];

/// A word split into what comes before `min` or `max`, and that ending.
fn split_objective(word: &str) -> (&str, Option<Objective>) {
    let split = |ending, objective| Some((word.strip_suffix(ending)?, Some(objective)));
    split("min", Objective::Min).or_else(|| split("max", Objective::Max)).unwrap_or((word, None))
}

impl Parser<'_> {
    /// The operator that starts here, if one does.
    pub(super) fn property_operator(&mut self) -> Parsed<Option<TermKind>> {
        let (word, next) = (self.peek(), self.ahead(1).text);
        let is_prefix = matches!(next, "-" | "=" | "<" | "<=" | ">" | ">=" | "^") || self.infix(next).is_none();
        let kind = match (word, next, self.context) {
            ("<" | "[", _, Context::Modal) => self.modality()?,
            ("mu" | "nu", _, Context::Modal) if self.ahead(2).text == "." => self.fixed_point()?,
            ("F" | "G", _, Context::Path) if is_prefix && !matches!(next, "]" | ")") => self.prefix_temporal()?,
            ("X", _, Context::Path) if self.infix(next).is_none() && !matches!(next, "]" | ")") => {
                self.prefix_temporal()?
            }
            ("E" | "A", "[", _) => {
                let every = self.advance() == "A";
                TermKind::Quantified { every, path: self.between("[", "]", |parser| parser.term(Context::Path))? }
            }
            ("filter", "(", _) => self.filter()?,
            ("multi", "(", _) => self.refuse("multi-objective queries (`multi`) are not supported"),
            ("quantile", "(", _) => self.refuse("quantile queries are not supported"),
            ("<", "<", _) | ("[", "[", _) => self.refuse("the strategy quantifiers of games are not supported"),
            ("HOA", ":", _) => self.refuse("automata in the HOA format are not supported; write the formula in LTL"),
            ("Pr" | "Dist", "[", _) => {
                let error = Diagnostic::error(self.here(), format!("`{word}[..]` asks about the end of a program"));
                return Err(error.with_help("a model is asked about its runs, as in `P=? [ F done ]`"));
            }
            _ if self.starts_quantity() => self.quantity()?,
            _ if next == "=" && self.ahead(2).text == "?" => {
                let known = LETTERS.iter().flat_map(|letter| ["", "min", "max"].map(|end| format!("{letter}{end}")));
                return Err(
                    Diagnostic::error(self.here(), format!("unknown operator `{word}`")).suggesting(word, known)
                );
            }
            _ => return Ok(None),
        };
        Ok(Some(kind))
    }

    /// Skips a query of a kind that is not answered: up to the bracket that closes it, or the one that encloses it.
    fn refuse(&mut self, reason: &'static str) -> TermKind {
        let (opening, mut depth) = (self.peek(), 0);
        while self.kind() != Kind::End && self.peek() != ";" && !(depth == 0 && matches!(self.peek(), ")" | "]")) {
            match self.advance() {
                "(" | "[" => depth += 1,
                ")" | "]" if depth == 1 && (opening != "[" || self.ahead(0).first_in_line) => break,
                ")" | "]" => depth -= 1,
                _ => {}
            }
        }
        TermKind::Refused(reason)
    }

    fn starts_quantity(&mut self) -> bool {
        if !LETTERS.contains(&split_objective(self.peek()).0) {
            return false;
        }
        match (self.ahead(1).text, self.ahead(2).text) {
            ("{" | "min" | "max", _) | ("=", "?") => true,
            (symbol, _) if comparison(symbol).is_some() => {
                let start = self.at;
                self.at += 2;
                let has_body = self.limit().is_ok() && self.peek() == "[";
                self.at = start;
                has_body
            }
            _ => false,
        }
    }

    fn quantity(&mut self) -> Parsed<TermKind> {
        let start = self.here();
        let (letter, mut objective) = split_objective(self.advance());
        let meter = if letter == "R" { self.reward_meter()? } else { Meter::Time };
        if letter == "R" && self.peek() == "/" {
            return Ok(self.refuse("ratios of rewards are not supported"));
        }
        if objective.is_none() && matches!(self.peek(), "min" | "max") {
            objective = split_objective(self.advance()).1;
        }
        let threshold = match comparison(self.peek()) {
            Some(BinaryOp::Eq) if self.ahead(1).text == "?" => {
                self.at += 2;
                None
            }
            Some(op) if !matches!(op, BinaryOp::Eq | BinaryOp::Ne) => {
                self.advance();
                Some((op, self.limit()?))
            }
            _ => return Err(self.expected("`=?` or a threshold such as `>=0.5`")),
        };
        self.expect("[")?;
        let body = match letter {
            "P" => Body::Probability { path: self.term(Context::Path)?, given: self.condition()? },
            "R" | "T" => Body::Expectation(meter, self.horizon()?),
            "GPL" => Body::Gpl(self.term(Context::Modal)?),
            _ => Body::LongRun(self.term(Context::State)?),
        };
        let filter = self.inner_filter(threshold.is_some())?;
        self.expect("]")?;
        let operator = TermKind::Operator(Box::new(Operator { objective, threshold, body }));
        Ok(match filter {
            Some((op, states)) => TermKind::Filter { op, values: self.finish(start, operator), states: Some(states) },
            None => operator,
        })
    }

    fn reward_meter(&mut self) -> Parsed<Meter> {
        let index = |parser: &mut Self| parser.between("{", "}", |parser| parser.term(Context::Plain));
        Ok(Meter::Reward(if self.peek() == "{" { Some(index(self)?) } else { None }))
    }

    fn condition(&mut self) -> Parsed<Option<Term>> {
        if self.eat("||") { self.term(Context::Path).map(Some) } else { Ok(None) }
    }

    fn horizon(&mut self) -> Parsed<Horizon> {
        let (horizon, length) = match (self.peek(), self.ahead(1).text) {
            ("C", "<=") | ("I", "=") => {
                let make = if self.advance() == "C" { Horizon::Cumulative } else { Horizon::Instant };
                self.advance();
                return Ok(make(self.term(Context::Plain)?));
            }
            ("C", "]" | "{") => (Horizon::Total, 1),
            ("S" | "LRA" | "MP", "]" | "{") => (Horizon::LongRun, 1),
            _ => (Horizon::Until { path: self.term(Context::Path)?, given: self.condition()? }, 0),
        };
        self.at += length;
        Ok(horizon)
    }

    /// The older filters, as in `P=? [ F done {x=1}{max} ]`.
    fn inner_filter(&mut self, is_boolean: bool) -> Parsed<Option<(FilterOp, Term)>> {
        if self.peek() != "{" {
            return Ok(None);
        }
        let states = self.between("{", "}", |parser| parser.term(Context::State))?;
        let mut op = FilterOp::State;
        while self.eat("{") {
            op = match (op, self.peek()) {
                (FilterOp::State, "min") => FilterOp::Min,
                (FilterOp::State, "max") => FilterOp::Max,
                (_, "min" | "max") => FilterOp::Range,
                _ => return Err(self.expected("`min` or `max`")),
            };
            self.advance();
            self.expect("}")?;
        }
        Ok(Some((if is_boolean { FilterOp::ForAll } else { op }, states)))
    }

    fn filter(&mut self) -> Parsed<TermKind> {
        self.at += 2;
        let Some(&(_, op)) = FILTERS.iter().find(|(name, _)| *name == self.peek()) else {
            let meant = closest_name(self.peek(), FILTERS.map(|(name, _)| name)).unwrap_or("max");
            return Err(self.expected(&format!("the operator of a filter, such as `{meant}`")));
        };
        self.advance();
        self.expect(",")?;
        let values = self.term(Context::State)?;
        let states = if self.eat(",") { Some(self.term(Context::State)?) } else { None };
        self.expect(")")?;
        Ok(TermKind::Filter { op, values, states })
    }

    fn prefix_temporal(&mut self) -> Parsed<TermKind> {
        let (op, bounds) = match self.advance() {
            "X" => (Temporal::Next, Vec::new()),
            "F" => (Temporal::Eventually, self.bounds()?),
            _ => (Temporal::Always, self.bounds()?),
        };
        Ok(TermKind::Temporal(Box::new(Modality {
            op,
            left: None,
            right: self.nested(Context::Path, Self::cases)?,
            bounds,
        })))
    }

    /// `left U right` and its kin, which group to the right, or just `left`.
    pub(super) fn until(&mut self, left: Term) -> Parsed<Term> {
        let op = match self.peek() {
            "U" => Temporal::Until,
            "W" => Temporal::WeakUntil,
            "R" => Temporal::Release,
            _ => return Ok(left),
        };
        self.advance();
        let (start, bounds, right) = (left.span, self.bounds()?, self.term(Context::Path)?);
        Ok(self.finish(start, TermKind::Temporal(Box::new(Modality { op, left: Some(left), right, bounds }))))
    }

    /// PRISM's `<=5` and `[1,2]`, and Storm's `{"cost"}<=5,{"fuel"}<3` and `^{rew{"cost"}<=5, steps<=9}`.
    fn bounds(&mut self) -> Parsed<Vec<Bound>> {
        if self.eat("^") {
            return self.between("{", "}", |parser| parser.separated(",", Self::bound));
        }
        let opens = |text: &str| matches!(text, "[" | "{") || comparison(text).is_some();
        let is_bounded = opens(self.peek()) || (self.peek() == "rew" && self.ahead(1).text == "{");
        if is_bounded { self.separated(",", Self::bound) } else { Ok(Vec::new()) }
    }

    fn bound(&mut self) -> Parsed<Bound> {
        let start = self.here();
        let meter = if self.eat("steps") {
            Meter::Steps
        } else if self.eat("rew") || self.peek() == "{" {
            self.reward_meter()?
        } else {
            self.eat("time");
            Meter::Time
        };
        let extent = match comparison(self.peek()) {
            Some(op) if op != BinaryOp::Ne => {
                self.advance();
                Extent::Compared(op, self.limit()?)
            }
            _ => {
                let lower = self.between("[", ",", |parser| parser.term(Context::Plain))?;
                let upper = self.term(Context::Plain)?;
                self.expect("]")?;
                Extent::Between(lower, upper)
            }
        };
        Ok(Bound { meter, extent, span: self.since(start) })
    }

    fn modality(&mut self) -> Parsed<TermKind> {
        let every = self.advance() == "[";
        let mut action = None;
        if every || !self.eat("->") {
            if !self.eat("-") {
                action = Some(Box::new(self.name("an action or `-`")?));
            }
            self.expect(if every { "]" } else { ">" })?;
        }
        Ok(TermKind::Modal { every, action, body: self.negated()? })
    }

    fn fixed_point(&mut self) -> Parsed<TermKind> {
        let greatest = self.advance() == "nu";
        let variable = Box::new(self.name("a variable")?);
        self.expect(".")?;
        Ok(TermKind::FixedPoint { greatest, variable, body: self.term(Context::Modal)? })
    }
}
