//! Case analysis: sums of conditionals as one decision tree, and conditions as lists of simpler ones.

use surely_base::Rational;

use super::{Facts, Node, Term, Terms, descend};

/// The most leaves of a decision tree that is worth building, and the largest term to build one for.
const MAX_LEAVES: usize = 1024;
const MAX_SIZE: u32 = 30_000;

impl Terms {
    /// The same number with its conditionals outermost, unless that would make too many cases.
    pub fn merged(&mut self, term: Term) -> Term {
        let mut allowance = MAX_LEAVES;
        self.tree(&[term], &Facts::default(), &mut allowance, &|_, leaf| leaf[0]).unwrap_or(term)
    }

    /// `a / b`, worked out case by case if there are few cases.
    pub fn quotient(&mut self, a: Term, b: Term) -> Term {
        let mut allowance = MAX_LEAVES;
        let divide = |terms: &mut Terms, leaf: &[Term]| terms.fraction(leaf[0], leaf[1]);
        self.tree(&[a, b], &Facts::default(), &mut allowance, &divide).unwrap_or_else(|| self.fraction(a, b))
    }

    /// `a / b`, with `b` written once unless dividing term by term is shorter.
    fn fraction(&mut self, a: Term, b: Term) -> Term {
        let (spread, inverse) = (self.div(a, b), self.inverse(b));
        if self.size(spread) <= self.size(a).saturating_add(self.size(inverse)).saturating_add(1) {
            return spread;
        }
        self.intern(Node::Product(vec![a.min(inverse), a.max(inverse)]))
    }

    /// Splits on the conditions in some numbers, and joins what is left of them in each case.
    fn tree(
        &mut self,
        numbers: &[Term],
        facts: &Facts,
        allowance: &mut usize,
        join: &dyn Fn(&mut Terms, &[Term]) -> Term,
    ) -> Option<Term> {
        if self.budget.check().is_err() || numbers.iter().any(|&number| self.size(number) > MAX_SIZE) {
            return None;
        }
        let numbers: Vec<Term> = numbers.iter().map(|&number| facts.simplify(self, number)).collect();
        let tests = self.subterms(numbers.clone()).into_iter().filter_map(|term| match *self.node(term) {
            Node::If(condition, ..) => Some(condition),
            _ => None,
        });
        let Some(&atom) = self.atoms(tests.collect::<Vec<_>>()).first() else {
            return Some(join(self, &numbers));
        };
        *allowance = allowance.checked_sub(1)?;
        let mut branch = |terms: &mut Terms, case: Term| {
            let facts = facts.and(terms, case);
            descend(|| terms.tree(&numbers, &facts, allowance, join))
        };
        let opposite = self.not(atom);
        let (then, otherwise) = (branch(self, atom)?, branch(self, opposite)?);
        // Under `x = 0` the term `x + 1` has become 1, which hides that the two branches are one.
        let is_special_case =
            |terms: &mut Terms, case, general, special| facts.and(terms, case).simplify(terms, general) == special;
        Some(match () {
            () if is_special_case(self, atom, otherwise, then) => otherwise,
            () if is_special_case(self, opposite, then, otherwise) => then,
            () => self.select(atom, then, otherwise),
        })
    }

    /// A condition as at most `limit` cases, one for each value of the integers that it confines to a short range.
    pub fn cases(&mut self, condition: Term, limit: usize) -> Vec<Term> {
        let (_, rest) = self.eliminate(condition);
        if rest == Term::FALSE {
            return Vec::new();
        }
        let facts = Facts::default().and(self, rest);
        let mut narrowest: Option<(Term, Rational, usize)> = None;
        for conjunct in self.conjuncts(rest) {
            let Node::Compare(form, ..) = *self.node(self.literal(conjunct).0) else { continue };
            let range = facts.range(self, form);
            let (Some(low), Some(high), super::Sort::Int) = (range.low, range.high, self.sort(form)) else { continue };
            let count = usize::try_from((high - &low).floor()).map_or(usize::MAX, |span| span.saturating_add(1));
            if (2..=limit).contains(&count) && narrowest.as_ref().is_none_or(|known| count < known.2) {
                narrowest = Some((form, low, count));
            }
        }
        let Some((form, low, count)) = narrowest else { return vec![condition] };
        let split = |offset: usize| {
            let value = self.number(&low + Rational::from(offset));
            let fixed = self.equal(form, value);
            let case = self.all([condition, fixed]);
            self.cases(case, limit / count)
        };
        (0..count).flat_map(split).collect()
    }
}
