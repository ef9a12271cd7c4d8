//! Terms as expressions again, arranged as a person would write them.

use surely_base::{Rational, Span};
use surely_ir::program::Program;
use surely_ir::{BinaryOp, Comprehension, Expr, UnaryOp};

use crate::print::truncates;
use crate::terms::{Facts, Node, Operation, Relation, Sort, Term, Terms, descend};

/// The largest term, as a tree, that is written out.
const MAX_SIZE: u32 = 200_000;

impl Terms {
    /// An expression that has the value of `term` in every state, and that divides by no zero.
    ///
    /// None if the term is too large, or holds an unknown or a variable that is not the program's.
    pub fn raise(&mut self, term: Term, program: &Program) -> Option<Expr> {
        self.raise_with(term, program, true)
    }

    /// The same, but dividing as the source does: it is defined where the source's divisions are.
    pub(crate) fn raise_plainly(&mut self, term: Term, program: &Program) -> Option<Expr> {
        self.raise_with(term, program, false)
    }

    fn raise_with(&mut self, term: Term, program: &Program, total: bool) -> Option<Expr> {
        (self.size(term) <= MAX_SIZE).then(|| Raising { terms: self, program, total }.term(term, &Facts::default()))?
    }
}

struct Raising<'a> {
    terms: &'a mut Terms,
    program: &'a Program,
    total: bool,
}

fn is_number(expr: &Expr, number: i64) -> bool {
    expr.as_constant() == Some(&number.into())
}

fn times(left: Expr, right: Expr) -> Expr {
    match (is_number(&left, 1), is_number(&right, 1)) {
        (true, _) => right,
        (_, true) => left,
        _ => left.with(BinaryOp::Mul, right),
    }
}

impl Raising<'_> {
    fn all(&mut self, terms: &[Term], facts: &Facts) -> Option<Vec<Expr>> {
        terms.iter().map(|&term| self.term(term, facts)).collect()
    }

    fn binary(&mut self, op: BinaryOp, a: Term, b: Term, facts: &Facts) -> Option<Expr> {
        Some(self.term(a, facts)?.with(op, self.term(b, facts)?))
    }

    fn term(&mut self, term: Term, facts: &Facts) -> Option<Expr> {
        if let Some(value) = self.terms.as_value(term) {
            return Some(Expr::literal(value));
        }
        descend(|| match &*self.terms.node(term) {
            Node::Variable(id) => (id.index() < self.program.variables.len()).then(|| self.program.read(*id)),
            Node::Sum(..) => self.sum(term, facts),
            Node::Product(_) | Node::Inverse(_) => self.monomial(Rational::ONE, term, facts),
            Node::If(..) => self.cases(term, facts),
            &Node::Max(Term::ZERO, difference)
                if self.terms.parts(difference).1.iter().any(|part| part.1 > Rational::ZERO) =>
            {
                let (added, taken) = self.sides(difference);
                self.binary(if taken == Term::ZERO { BinaryOp::Max } else { BinaryOp::Monus }, added, taken, facts)
            }
            &Node::Max(a, b) => self.binary(BinaryOp::Max, b, a, facts),
            &Node::Min(a, b) => self.binary(BinaryOp::Min, b, a, facts),
            &Node::Floor(a) => Some(self.term(a, facts)?.under(UnaryOp::Floor)),
            &Node::Mod(a, b) => Some(self.term(a, facts)?.with(BinaryOp::Mod, self.divisor(b, facts)?)),
            &Node::Power(a, b) => self.binary(BinaryOp::Pow, a, b, facts),
            Node::Compare(..) | Node::Not(_) | Node::And(_) => self.condition(term, facts),
            Node::List(items) => Some(Expr::list(self.all(items, facts)?, Span::NONE)),
            Node::Opaque(operation, _, operands) => {
                let mut operands = self.all(operands, facts)?.into_iter();
                let mut next = || operands.next();
                Some(match operation {
                    Operation::Unary(op) => next()?.under(*op),
                    Operation::Binary(BinaryOp::Range) => Expr::range(next()?, next()?, Span::NONE),
                    Operation::Binary(op) => next()?.with(*op, next()?),
                    Operation::Store => Expr::store(next()?, next()?, next()?, Span::NONE),
                    Operation::Irrational(value, _) => Expr::literal(value.clone()),
                    &Operation::Each(variable) => {
                        let (source, filter, item) = (next()?, next()?, next()?);
                        Expr::comprehension(Comprehension { item, variable, source, filter }, Span::NONE)
                    }
                })
            }
            _ => None,
        })
    }

    /// A number as a difference of two sums with positive coefficients.
    fn sides(&mut self, term: Term) -> (Term, Term) {
        let (constant, parts) = self.terms.parts(term);
        let (added, taken): (Vec<_>, Vec<_>) =
            parts.into_iter().chain([(Term::ONE, constant)]).partition(|part| part.1 > Rational::ZERO);
        (self.terms.combine(added), self.terms.combine(taken.into_iter().map(|(part, factor)| (part, -factor))))
    }

    fn sum(&mut self, term: Term, facts: &Facts) -> Option<Expr> {
        let (constant, mut parts) = self.terms.parts(term);
        parts.sort_by_key(|part| std::cmp::Reverse(self.terms.factors(part.0).len()));
        parts.extend((!constant.is_zero()).then_some((Term::ONE, constant)));
        parts.sort_by_key(|part| part.1 < Rational::ZERO);
        let (mut sum, mut so_far): (Option<Expr>, _) = (None, Term::ZERO);
        for (part, factor) in parts {
            so_far = self.terms.combine([(so_far, Rational::ONE), (part, factor.clone())]);
            sum = Some(match sum {
                None => self.monomial(factor, part, facts)?,
                Some(sum) if factor > Rational::ZERO => sum.with(BinaryOp::Add, self.monomial(factor, part, facts)?),
                Some(sum) => {
                    let taken = self.monomial(-factor, part, facts)?;
                    let harmless =
                        truncates(self.program, &sum, &taken) && facts.range(self.terms, so_far).is_non_negative();
                    sum.with(if harmless { BinaryOp::Monus } else { BinaryOp::Sub }, taken)
                }
            });
        }
        sum
    }

    fn monomial(&mut self, factor: Rational, monomial: Term, facts: &Facts) -> Option<Expr> {
        if matches!(*self.terms.node(monomial), Node::If(..)) && !factor.is_one() && factor > Rational::ZERO {
            let factor = self.terms.number(factor);
            let scaled = self.terms.map_children(monomial, |terms, child| {
                if terms.sort(child) == Sort::Bool { child } else { terms.mul(factor, child) }
            });
            return self.term(scaled, facts);
        }
        let (mut product, mut divisors) = (Expr::literal(factor), Vec::new());
        for run in self.terms.factors(monomial).chunk_by(PartialEq::eq) {
            let power = |base: Expr| match run.len() as i64 {
                1 => base,
                degree => base.with(BinaryOp::Pow, Expr::literal(degree)),
            };
            match *self.terms.node(run[0]) {
                Node::Inverse(divisor) => divisors.push((divisor, power(self.divisor(divisor, facts)?))),
                _ if is_number(&product, -1) => product = power(self.term(run[0], facts)?).under(UnaryOp::Neg),
                _ => product = times(product, power(self.term(run[0], facts)?)),
            }
        }
        divisors.into_iter().try_fold(product, |product, (divisor, written)| {
            let proper = if self.total { self.terms.differ(divisor, Term::ZERO) } else { Term::TRUE };
            let proper = facts.simplify(self.terms, proper);
            let proper = self.term(proper, facts)?.under(UnaryOp::Indicator);
            Some(times(proper, product).with(BinaryOp::Div, written))
        })
    }

    /// A divisor, made 1 where it would be 0. That must hold in the other branches too, which `[G] * e` evaluates.
    fn divisor(&mut self, divisor: Term, facts: &Facts) -> Option<Expr> {
        let vanishes = if self.total { self.terms.equal(divisor, Term::ZERO) } else { Term::FALSE };
        let written = if self.total { self.term(divisor, &Facts::default())? } else { self.term(divisor, facts)? };
        if vanishes == Term::FALSE {
            return Some(written);
        }
        Some(written.with(BinaryOp::Add, self.term(vanishes, &Facts::default())?.under(UnaryOp::Indicator)))
    }

    /// Nested conditionals as one sum of guarded cases.
    fn cases(&mut self, term: Term, facts: &Facts) -> Option<Expr> {
        if self.terms.sort(term) == Sort::List {
            let Node::If(condition, a, b) = *self.terms.node(term) else { return None };
            let [condition, a, b] = [condition, a, b].map(|part| self.term(part, facts));
            return Some(Expr::conditional(condition?, a?, b?, Span::NONE));
        }
        let (mut pending, mut leaves) = (vec![(Term::TRUE, term)], Vec::<(Vec<Term>, Term)>::new());
        while let Some((path, term)) = pending.pop() {
            match *self.terms.node(term) {
                Node::If(condition, then, otherwise) => {
                    for (case, branch) in [(self.terms.not(condition), otherwise), (condition, then)] {
                        pending.push((self.terms.all([path, case]), branch));
                    }
                }
                _ => match leaves.iter_mut().find(|leaf| leaf.1 == term) {
                    Some(leaf) => leaf.0.push(path),
                    None => leaves.push((vec![path], term)),
                },
            }
        }
        let mut cases = Vec::new();
        for (paths, value) in leaves.into_iter().filter(|leaf| leaf.1 != Term::ZERO) {
            let guard = self.terms.any(paths);
            let guard = facts.simplify(self.terms, guard);
            if guard != Term::FALSE {
                let within = facts.and(self.terms, guard);
                cases.push(times(self.term(guard, facts)?.under(UnaryOp::Indicator), self.term(value, &within)?));
            }
        }
        Some(cases.into_iter().reduce(|sum, case| sum.with(BinaryOp::Add, case)).unwrap_or(Expr::literal(0)))
    }

    fn condition(&mut self, term: Term, facts: &Facts) -> Option<Expr> {
        let (atom, holds) = self.terms.literal(term);
        match &*self.terms.node(atom) {
            Node::And(conjuncts) => {
                let mut parts: Vec<Term> =
                    conjuncts.iter().map(|&part| if holds { part } else { self.terms.not(part) }).collect();
                // The bounds on one number stand together, the lower first.
                parts.sort_by_key(|&part| {
                    let (atom, holds) = self.terms.literal(part);
                    (self.terms.node(atom).children().first().copied().unwrap_or(atom), holds)
                });
                let op = if holds { BinaryOp::And } else { BinaryOp::Or };
                self.all(&parts, facts)?.into_iter().reduce(|left, right| left.with(op, right))
            }
            Node::Compare(form, relation, constant) => {
                let at_floor = *relation == Relation::AtMost && self.terms.range(*form).low.as_ref() == Some(constant);
                let strict = *relation == Relation::AtMost
                    && self.terms.sort(*form) == Sort::Int
                    && *constant == Rational::NEG_ONE;
                let constant = self.terms.number(if strict { Rational::ZERO } else { constant.clone() });
                let gap = self.terms.sub(*form, constant);
                let (left, right) =
                    if self.terms.parts(*form).1.len() == 1 { (*form, constant) } else { self.sides(gap) };
                let (yes, no) = match relation {
                    Relation::Equal => (BinaryOp::Eq, BinaryOp::Ne),
                    Relation::AtMost if at_floor && !strict => (BinaryOp::Eq, BinaryOp::Gt),
                    Relation::AtMost if !strict => (BinaryOp::Le, BinaryOp::Gt),
                    _ => (BinaryOp::Lt, BinaryOp::Ge),
                };
                self.binary(if holds { yes } else { no }, left, right, facts)
            }
            _ => Some(self.term(atom, facts)?.under(UnaryOp::Not)),
        }
    }
}
