//! Evaluation of arithmetic expressions. The machine does small integers itself, and comes here for everything else.

mod functions;
mod number;

use cpu_time::ProcessTime;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashMap;

use functions::{FUNCTIONS, PROBLOG, Rule, Undefined};
pub use number::Number;

use crate::syntax::deeper;
use crate::term::Tag;
use crate::{Atom, Engine, Error, Term, Terms};

/// An evaluable function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Function(u8);

impl Function {
    pub(crate) const ADD: Function = Function(0);
    pub(crate) const SUBTRACT: Function = Function(1);
    pub(crate) const MULTIPLY: Function = Function(2);

    #[inline]
    pub(crate) fn is_binary(self) -> bool {
        FUNCTIONS[usize::from(self.0)].1.arity() == 2
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.iter().map(|entry| entry.0)
    }
}

/// The functions by their names, and the state of those that have one.
pub(crate) struct Arithmetic {
    by_header: FxHashMap<Term, Function>,
    /// The rule of each function in Prolog and in ProbLog.
    rules: Vec<[Rule; 2]>,
    /// Its seed is fixed, so that a run repeats.
    pub(crate) random: Xoshiro256PlusPlus,
    started: ProcessTime,
}

impl Arithmetic {
    pub(crate) fn new(terms: &mut Terms) -> Arithmetic {
        let headers = FUNCTIONS.iter().map(|(name, rule)| Term::header(terms.atom(name), rule.arity()));
        let both = |&(name, rule): &(&str, Rule)| {
            let other = PROBLOG.iter().find(|other| other.0 == name && other.1.arity() == rule.arity());
            [rule, other.map_or(rule, |other| other.1)]
        };
        Arithmetic {
            by_header: headers.zip((0..=u8::MAX).map(Function)).collect(),
            rules: FUNCTIONS.iter().map(both).collect(),
            random: Xoshiro256PlusPlus::seed_from_u64(0),
            started: ProcessTime::now(),
        }
    }

    pub(crate) fn function(&self, name: Atom, arity: usize) -> Option<Function> {
        self.by_header.get(&Term::header(name, arity)).copied()
    }
}

impl Engine {
    /// The value of a live or ground expression, as `is/2` gives it.
    #[inline]
    pub fn evaluate(&mut self, expression: Term) -> Result<Number, Error> {
        match self.terms.as_number(expression) {
            Some(number) => Ok(number),
            None => self.evaluate_within(expression, expression, &mut 0),
        }
    }

    fn evaluate_within(&mut self, term: Term, root: Term, steps: &mut usize) -> Result<Number, Error> {
        let term = self.terms.resolve(term);
        if let Some(number) = self.terms.as_number(term) {
            return Ok(number);
        }
        if self.terms.gives_up(steps, &[root]) {
            self.check_fault()?;
        }
        let Some((name, arguments)) = self.terms.callable(term) else {
            return match self.terms.as_string(term).and_then(|text| text.parse::<char>().ok()) {
                Some(character) => Ok(Number::Int(character as i64)),
                None => Err(self.terms.type_error("evaluable", term)),
            };
        };
        let (arity, first, second) = (arguments.len(), arguments.first().copied(), arguments.get(1).copied());
        let function = self.arithmetic.function(name, arity);
        if function.is_none()
            && (term.tag() != Tag::List || second.map(|tail| self.terms.resolve(tail)) != Some(Term::NIL))
        {
            let indicator = self.terms.new_indicator(name, arity);
            return Err(self.terms.type_error("evaluable", indicator));
        }
        let mut operand = |term: Option<Term>| match term {
            Some(term) => deeper(|| self.evaluate_within(term, root, steps)),
            None => Ok(Number::Int(0)),
        };
        let left = operand(first)?;
        let Some(function) = function else { return Ok(left) };
        let right = operand(second)?;
        self.apply(function, &left, &right)
    }

    /// The value of a function, which ignores the operands beyond its arity.
    #[inline]
    pub(crate) fn apply(&mut self, function: Function, left: &Number, right: &Number) -> Result<Number, Error> {
        let value = match self.arithmetic.rules[usize::from(function.0)][usize::from(self.flags.problog)] {
            Rule::Binary(rule) => rule(left, right),
            Rule::Unary(rule) => rule(left),
            Rule::Real(rule) => functions::real(rule(left.to_float()), &[left]),
            Rule::Constant(value) => Ok(Number::Float(value)),
            Rule::Whole(value) => Ok(Number::Int(value)),
            Rule::Impure(_) => self.apply_impure(function, left),
        };
        match value {
            Ok(value @ (Number::Int(_) | Number::Float(_))) => Ok(value),
            Ok(large) => Ok(self.terms.budget.check().map(|()| large)?),
            Err(why) => Err(self.undefined(why)),
        }
    }

    fn apply_impure(&mut self, function: Function, operand: &Number) -> Result<Number, Undefined> {
        match (FUNCTIONS[usize::from(function.0)].0, operand) {
            ("cputime", _) => Ok(Number::Float(self.arithmetic.started.elapsed().as_secs_f64())),
            ("random_float", _) => Ok(Number::Float(self.arithmetic.random.random())),
            (_, &Number::Int(limit @ 1..)) => Ok(Number::Int(self.arithmetic.random.random_range(0..limit))),
            _ => Err(Undefined::Type("positive_integer", operand.clone())),
        }
    }

    #[cold]
    fn undefined(&mut self, why: Undefined) -> Error {
        match why {
            Undefined::Type(kind, number) => {
                let culprit = self.terms.new_number(&number);
                self.terms.type_error(kind, culprit)
            }
            Undefined::Evaluation(cause) => self.terms.error("evaluation_error", &[cause], None),
            Undefined::TooLarge => self.terms.error("resource_error", &["size_of_an_integer"], None),
        }
    }
}
