//! Numbers: sums of monomials, and the operators that do not distribute.

use surely_base::{Integer, Rational};
use surely_ir::BinaryOp;

use super::{Node, Operation, Sort, Term, Terms, descend};

/// A product is multiplied out only while the sizes of its operands multiply to no more than this.
const MAX_EXPANSION: u64 = 20_000;
/// The highest power that is written as a product.
const MAX_DEGREE: usize = 32;

impl Terms {
    /// A number as a constant and multiples of other terms.
    pub fn parts(&self, term: Term) -> (Rational, Vec<(Term, Rational)>) {
        match &*self.nodes[term.index()] {
            Node::Number(value) => (value.clone(), Vec::new()),
            Node::Sum(constant, parts) => (constant.clone(), parts.clone()),
            _ => (Rational::ZERO, vec![(term, Rational::ONE)]),
        }
    }

    /// The factors of a monomial; none for 1.
    pub fn factors(&self, monomial: Term) -> Vec<Term> {
        match &*self.nodes[monomial.index()] {
            Node::Product(factors) => factors.clone(),
            _ if monomial == Term::ONE => Vec::new(),
            _ => vec![monomial],
        }
    }

    /// A linear combination. An open term must not have a negative factor.
    pub fn combine(&mut self, multiples: impl IntoIterator<Item = (Term, Rational)>) -> Term {
        let (mut constant, mut parts) = (Rational::ZERO, Vec::new());
        for (term, factor) in multiples.into_iter().filter(|(_, factor)| !factor.is_zero()) {
            let times = |value: &Rational| if factor.is_one() { value.clone() } else { value * &factor };
            match &*self.nodes[term.index()] {
                Node::Infinity => return Term::INFINITY,
                Node::Number(value) => constant += times(value),
                Node::Sum(offset, inner) => {
                    constant += times(offset);
                    parts.extend(inner.iter().map(|(term, inner)| (*term, times(inner))));
                }
                _ => parts.push((term, factor)),
            }
        }
        parts.sort_by_key(|part| part.0);
        parts.dedup_by(|later, first| {
            later.0 == first.0 && {
                first.1 += &later.1;
                true
            }
        });
        parts.retain(|part| !part.1.is_zero());
        match parts.as_slice() {
            [] => self.number(constant),
            [(term, factor)] if constant.is_zero() && factor.is_one() => *term,
            _ => self.intern(Node::Sum(constant, parts)),
        }
    }

    /// The sum of any number of terms.
    pub fn sum(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.combine(terms.into_iter().map(|term| (term, Rational::ONE)))
    }

    /// `a + b`
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.sum([a, b])
    }

    /// `a - b`, for a `b` that is not open.
    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.combine([(a, Rational::ONE), (b, Rational::NEG_ONE)])
    }

    /// `factor * term`
    pub fn scale(&mut self, term: Term, factor: impl Into<Rational>) -> Term {
        self.combine([(term, factor.into())])
    }

    /// `a * b`, with `0 * inf = 0`. Beside an open term, the other must not be negative.
    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        descend(|| {
            let orders = [(a, b), (b, a)];
            if let Some((term, factor)) = orders.iter().find_map(|&(x, y)| Some((y, self.as_number(x)?.clone()))) {
                return self.scale(term, factor);
            }
            let affordable = u64::from(self.size(a)) * u64::from(self.size(b)) <= MAX_EXPANSION;
            for (x, y) in orders {
                match *self.node(x) {
                    Node::If(condition, then, otherwise)
                        if !self.is_open(x) && (affordable || self.size(then).max(self.size(otherwise)) == 1) =>
                    {
                        let (then, otherwise) = (self.mul(then, y), self.mul(otherwise, y));
                        return self.select(condition, then, otherwise);
                    }
                    Node::Sum(ref constant, ref parts) if affordable && !self.is_open(x) && !self.is_open(y) => {
                        let products: Vec<_> = parts.iter().map(|(term, k)| (self.mul(*term, y), k.clone())).collect();
                        return self.combine(products.into_iter().chain([(y, constant.clone())]));
                    }
                    _ => {}
                }
            }
            let mut factors = [self.factors(a), self.factors(b)].concat();
            if factors.len() > MAX_DEGREE || self.is_open(a) || self.is_open(b) {
                factors = vec![a, b];
            }
            factors.sort();
            self.intern(Node::Product(factors))
        })
    }

    /// The product of any number of terms.
    pub fn product(&mut self, factors: impl IntoIterator<Item = Term>) -> Term {
        factors.into_iter().fold(Term::ONE, |product, factor| self.mul(product, factor))
    }

    /// `a / b`, and 0 where `b` is.
    pub fn div(&mut self, a: Term, b: Term) -> Term {
        if let Some(ratio) = self.ratio(a, b) {
            let vanishes = self.equal(b, Term::ZERO);
            let ratio = self.number(ratio);
            return self.select(vanishes, Term::ZERO, ratio);
        }
        let inverse = self.inverse(b);
        self.mul(a, inverse)
    }

    /// The constant by which `b` must be multiplied to give `a`, if `b` is not itself constant.
    fn ratio(&mut self, a: Term, b: Term) -> Option<Rational> {
        let ratio = &self.parts(a).1.first()?.1 / &self.parts(b).1.first()?.1;
        (ratio > Rational::ZERO && self.scale(b, ratio.clone()) == a).then_some(ratio)
    }

    /// `1 / term`, and 0 at 0.
    pub fn inverse(&mut self, term: Term) -> Term {
        match *self.node(term) {
            Node::Number(ref value) if value.is_zero() => term,
            Node::Number(ref value) => self.number(Rational::ONE / value),
            Node::Inverse(inner) => inner,
            _ => self.by_cases(term, Terms::inverse).unwrap_or_else(|| self.intern(Node::Inverse(term))),
        }
    }

    /// `function` of each branch of a small conditional.
    pub(super) fn by_cases(&mut self, term: Term, function: impl Fn(&mut Terms, Term) -> Term) -> Option<Term> {
        let Node::If(condition, then, otherwise) = *self.node(term) else { return None };
        (self.size(term) < 200).then(|| {
            let (then, otherwise) = (function(self, then), function(self, otherwise));
            self.select(condition, then, otherwise)
        })
    }

    /// The smaller.
    pub fn min(&mut self, a: Term, b: Term) -> Term {
        self.ordered(a, b).map_or_else(|| self.intern(Node::Min(a.min(b), a.max(b))), |(smaller, _)| smaller)
    }

    /// The larger.
    pub fn max(&mut self, a: Term, b: Term) -> Term {
        self.ordered(a, b).map_or_else(|| self.intern(Node::Max(a.min(b), a.max(b))), |(_, larger)| larger)
    }

    /// The two in ascending order, if that is the same in every state.
    fn ordered(&mut self, a: Term, b: Term) -> Option<(Term, Term)> {
        let orders = [(a, b), (b, a)];
        let apart = |&(x, y): &(Term, Term)| x == y || y == Term::INFINITY || self.range(x).is_at_most(self.range(y));
        if let Some(order) = orders.into_iter().find(apart) {
            return Some(order);
        }
        if self.is_open(a) || self.is_open(b) || self.size(a).max(self.size(b)) > 64 {
            return None;
        }
        orders.into_iter().find(|&(x, y)| {
            let gap = self.sub(y, x);
            self.range(gap).is_non_negative()
        })
    }

    /// The greatest integer that is not larger.
    pub fn floor(&mut self, term: Term) -> Term {
        match self.as_number(term) {
            Some(value) => self.number(value.floor()),
            None if self.sort(term) == Sort::Int => term,
            None => self.intern(Node::Floor(term)),
        }
    }

    /// `a - b * floor(a / b)`, where `b` is not 0.
    pub fn remainder(&mut self, a: Term, b: Term) -> Term {
        if self.sort(a) == Sort::Int && self.sort(b) == Sort::Int && self.range(b).is_non_negative() {
            return self.modulo(a, b);
        }
        let quotient = self.div(a, b);
        let quotient = self.floor(quotient);
        let multiple = self.mul(b, quotient);
        self.sub(a, multiple)
    }

    /// [`Node::Mod`], without the parts of `a` that the modulus makes irrelevant.
    pub(super) fn modulo(&mut self, a: Term, modulus: Term) -> Term {
        let constant_modulus = self.as_number(modulus).cloned();
        if constant_modulus.as_ref().is_some_and(|modulus| *modulus <= Rational::ZERO) {
            return Term::ZERO;
        }
        if self.sort(a) != Sort::Int {
            return self.remainder(a, modulus);
        }
        let reduce = |value: Rational| match &constant_modulus {
            Some(modulus) if value >= *modulus || value <= -modulus => {
                &value - modulus * Rational::from((&value / modulus).floor())
            }
            _ => value,
        };
        let (constant, parts) = self.parts(a);
        let unwrapped = |(term, factor): (Term, Rational)| match *self.node(term) {
            Node::Mod(inner, same) if same == modulus => (inner, factor),
            _ => (term, factor),
        };
        let multiples: Vec<_> = parts.into_iter().map(unwrapped).chain([(Term::ONE, constant)]).collect();
        let a = self.combine(multiples);
        let (constant, parts) = self.parts(a);
        let constant = match &constant_modulus {
            Some(modulus) if constant < Rational::ZERO => reduce(reduce(constant) + modulus),
            _ => reduce(constant),
        };
        let parts = parts.into_iter().filter(|part| part.0 != modulus).map(|(term, factor)| (term, reduce(factor)));
        let a = self.combine(parts.chain([(Term::ONE, constant)]));
        if self.range(a).is_non_negative() && self.range(a).is_below(self.range(modulus)) {
            return a;
        }
        self.intern(Node::Mod(a, modulus))
    }

    /// `base ^ exponent`. A constant base keeps no constant in its exponent, so `2^(n + 1)` is `2 * 2^n`.
    pub fn power(&mut self, base: Term, exponent: Term) -> Term {
        let exact = self.apply_to_values(&Operation::Binary(BinaryOp::Pow), &[base, exponent]);
        if let Some(term) = exact.and_then(|value| self.value(&value)) {
            return term;
        }
        let (offset, rest) = self.parts(exponent);
        let degree = usize::try_from(Integer::from(dashu_base::UnsignedAbs::unsigned_abs(offset.numerator())));
        let degree = degree.ok().filter(|&degree| offset.is_int() && degree <= MAX_DEGREE);
        let positive_base = self.as_number(base).is_some_and(|base| *base > Rational::ZERO);
        if base == Term::ONE {
            return base;
        }
        if let Some(degree) = degree.filter(|_| rest.is_empty() || (positive_base && !offset.is_zero())) {
            let power = self.product(vec![base; degree]);
            let power = if offset < Rational::ZERO { self.inverse(power) } else { power };
            if rest.is_empty() {
                return power;
            }
            let rest = self.combine(rest);
            let rest = self.power(base, rest);
            return self.mul(power, rest);
        }
        let exponent = self.as_conditional(exponent);
        let by_cases = self.by_cases(exponent, |terms, exponent| terms.power(base, exponent));
        by_cases.unwrap_or_else(|| self.intern(Node::Power(base, exponent)))
    }

    /// A minimum or maximum as a conditional; any other term as it is.
    pub(crate) fn as_conditional(&mut self, term: Term) -> Term {
        let (a, b, then, otherwise) = match *self.node(term) {
            Node::Min(a, b) => (a, b, a, b),
            Node::Max(a, b) => (a, b, b, a),
            _ => return term,
        };
        let condition = self.at_most(a, b);
        self.select(condition, then, otherwise)
    }

    /// `[condition]`
    pub fn indicator(&mut self, condition: Term) -> Term {
        self.select(condition, Term::ONE, Term::ZERO)
    }

    /// A truth value as 0 or 1; any other term as it is.
    pub fn numeric(&mut self, term: Term) -> Term {
        if self.sort(term) == Sort::Bool { self.indicator(term) } else { term }
    }

    /// The condition under which a number is infinite, and its value elsewhere.
    pub fn split_infinity(&mut self, term: Term) -> (Term, Term) {
        if !self.has_infinity(term) {
            return (Term::FALSE, term);
        }
        if let Some(&split) = self.splits.get(&term) {
            return split;
        }
        let split = descend(|| self.split_node(term));
        self.splits.insert(term, split);
        split
    }

    fn split_node(&mut self, term: Term) -> (Term, Term) {
        let node = self.node(term);
        let (infinite, finite): (Vec<_>, Vec<_>) = node.children().into_iter().map(|t| self.split_infinity(t)).unzip();
        let pick = |terms: &mut Terms, condition, a: usize, b: usize| match (infinite[a], infinite[b]) {
            (Term::TRUE, _) => finite[b],
            (_, Term::TRUE) => finite[a],
            _ => terms.select(condition, finite[a], finite[b]),
        };
        match &*node {
            Node::Infinity => (Term::TRUE, Term::ZERO),
            &Node::If(condition, ..) => (self.select(condition, infinite[1], infinite[2]), pick(self, condition, 1, 2)),
            Node::Min(..) => {
                let smaller = self.min(finite[0], finite[1]);
                let unless_first = self.select(infinite[1], finite[0], smaller);
                (self.all(infinite.clone()), self.select(infinite[0], finite[1], unless_first))
            }
            Node::Product(factors) => {
                let vanishing: Vec<_> = factors.iter().map(|&factor| self.at_most(factor, Term::ZERO)).collect();
                let (vanishes, infinite) = (self.any(vanishing), self.any(infinite));
                (self.select(vanishes, Term::FALSE, infinite), self.product(finite))
            }
            _ => (self.any(infinite), self.rebuild(&node, finite)),
        }
    }
}
