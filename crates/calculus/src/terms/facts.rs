//! Simplification in context: under `x > 0`, the truncated difference `max(x - 1, 0)` is `x - 1`.
//!
//! The reasoning is cheap and incomplete. It keeps an interval for each form that has been compared.

use rustc_hash::FxHashMap;
use surely_base::Rational;
use surely_ir::VarId;

use super::{Node, Range, Relation, Sort, Substitution, Term, Terms, descend};

/// A term larger than this is simplified in one context only, which keeps its sharing.
const MAX_BRANCHING_SIZE: u32 = 1500;

/// What is known of a state.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    truths: FxHashMap<Term, bool>,
    ranges: FxHashMap<Term, Range>,
}

impl Facts {
    /// These facts and a condition.
    #[must_use]
    pub fn and(&self, terms: &mut Terms, condition: Term) -> Facts {
        let mut facts = self.clone();
        for conjunct in terms.conjuncts(condition) {
            facts.learn(terms, conjunct);
        }
        facts
    }

    fn learn(&mut self, terms: &mut Terms, literal: Term) {
        let (atom, holds) = terms.literal(literal);
        self.truths.insert(atom, holds);
        let Node::Compare(form, relation, constant) = &*terms.node(atom) else { return };
        let known = self.range(terms, *form);
        let step = if terms.sort(*form) == Sort::Int { Rational::ONE } else { Rational::ZERO };
        let above = Range { low: Some(constant + &step), high: None };
        let learnt = match (relation, holds) {
            (Relation::Equal, true) => Range::point(constant),
            (Relation::Equal, false) if known.low.as_ref() == Some(constant) => above,
            (Relation::Equal, false) if known.high.as_ref() == Some(constant) => {
                Range { low: None, high: Some(constant - step) }
            }
            (Relation::Equal, false) => return,
            (_, true) => Range { low: None, high: Some(constant.clone()) },
            (_, false) => above,
        };
        self.ranges.insert(*form, known.intersect(&learnt));
    }

    /// Bounds on a number wherever the facts hold.
    pub fn range(&self, terms: &mut Terms, term: Term) -> Range {
        let known = |terms: &Terms, term: Term| match self.ranges.get(&term) {
            Some(range) => range.clone(),
            None => terms.range(term).clone(),
        };
        let node = terms.node(term);
        let range = terms.range_of(&node, |child| known(terms, child)).intersect(&known(terms, term));
        if self.ranges.is_empty() || terms.is_open(term) || !matches!(*node, Node::Sum(..)) {
            return range;
        }
        let (offset, factor, form) = terms.form(term);
        let mut by_form = Range::point(&offset);
        by_form.add_multiple(&known(terms, form), &factor);
        range.intersect(&by_form)
    }

    /// A term that equals `term` wherever the facts hold, and is usually simpler.
    pub fn simplify(&self, terms: &mut Terms, term: Term) -> Term {
        let branching = terms.size(term) <= MAX_BRANCHING_SIZE && terms.budget.check().is_ok();
        self.rewrite(terms, term, branching, &mut FxHashMap::default())
    }

    fn rewrite(&self, terms: &mut Terms, term: Term, branching: bool, results: &mut FxHashMap<Term, Term>) -> Term {
        if let Some(&result) = results.get(&term) {
            return result;
        }
        let result = descend(|| match *terms.node(term) {
            _ if self.truths.contains_key(&term) => term,
            Node::If(condition, then, otherwise) if branching => {
                let condition = self.rewrite(terms, condition, true, results);
                let opposite = terms.not(condition);
                let [then, otherwise] = [(condition, then), (opposite, otherwise)].map(|(case, branch)| match case {
                    Term::FALSE => branch,
                    _ => self.and(terms, case).simplify(terms, branch),
                });
                terms.select(condition, then, otherwise)
            }
            Node::And(ref conjuncts) if branching => self.conjoin(terms, conjuncts),
            Node::Compare(..) if self.decide(terms, term) != term => term,
            _ => terms.map_children(term, |terms, child| self.rewrite(terms, child, branching, results)),
        });
        let result = self.decide(terms, result);
        results.insert(term, result);
        result
    }

    /// Simplifies each conjunct under those before it, and then under those after it.
    fn conjoin(&self, terms: &mut Terms, conjuncts: &[Term]) -> Term {
        let mut conjuncts = conjuncts.to_vec();
        conjuncts.sort_by_key(|&conjunct| terms.size(conjunct));
        for backwards in [false, true] {
            let mut facts = self.clone();
            for conjunct in &mut conjuncts {
                *conjunct = if backwards { facts.decide(terms, *conjunct) } else { facts.simplify(terms, *conjunct) };
                facts = facts.and(terms, *conjunct);
            }
            conjuncts.reverse();
        }
        terms.all(conjuncts)
    }

    /// What the facts make of the outermost operator.
    fn decide(&self, terms: &mut Terms, term: Term) -> Term {
        if let Some(&truth) = self.truths.get(&term) {
            return Term::truth(truth);
        }
        match *terms.node(term) {
            Node::Not(inner) => {
                let inner = self.decide(terms, inner);
                terms.not(inner)
            }
            Node::Compare(form, relation, ref constant) => {
                relation.decide(&self.range(terms, form), constant).map_or(term, Term::truth)
            }
            Node::Variable(_) => match self.ranges.get(&term).and_then(Range::as_point) {
                Some(value) => terms.number(value.clone()),
                None => term,
            },
            ref node @ (Node::Min(a, b) | Node::Max(a, b)) if !terms.is_open(term) => {
                let ascending = [(a, b), (b, a)].into_iter().find(|&(x, y)| {
                    let gap = terms.sub(y, x);
                    self.range(terms, gap).is_non_negative()
                });
                ascending.map_or(term, |(smaller, larger)| if matches!(node, Node::Min(..)) { smaller } else { larger })
            }
            _ => term,
        }
    }
}

impl Terms {
    /// A term that equals `term` wherever `condition` holds, and is usually simpler.
    pub fn assuming(&mut self, condition: Term, term: Term) -> Term {
        Facts::default().and(self, condition).simplify(self, term)
    }

    /// Solves a condition for as many variables as its equations determine.
    ///
    /// The states that satisfy it are those in which each listed variable equals its term, and the condition returned
    /// holds. Neither those terms nor that condition mention a listed variable.
    pub fn eliminate(&mut self, mut condition: Term) -> (Vec<(VarId, Term)>, Term) {
        let mut solved: Vec<(VarId, Term)> = Vec::new();
        loop {
            condition = self.assuming(Term::TRUE, condition);
            let Some((variable, value)) = self.determined(condition) else { return (solved, condition) };
            let mut binding = Substitution::new([(variable, value)]);
            for (_, earlier) in &mut solved {
                *earlier = binding.apply(self, *earlier);
            }
            let natural = if self.variables[variable.index()].1 { self.at_most(Term::ZERO, value) } else { Term::TRUE };
            condition = binding.apply(self, condition);
            condition = self.all([condition, natural]);
            solved.push((variable, value));
        }
    }

    /// A variable that the condition fixes in terms of the others, a constant if possible.
    fn determined(&mut self, condition: Term) -> Option<(VarId, Term)> {
        let facts = Facts::default().and(self, condition);
        let mut found = Vec::new();
        for conjunct in self.conjuncts(condition) {
            let (atom, holds) = self.literal(conjunct);
            found.extend(self.as_variable(atom).map(|variable| (variable, Term::truth(holds))));
            let Node::Compare(form, ..) = *self.node(atom) else { continue };
            let Some(value) = facts.range(self, form).as_point().cloned() else { continue };
            let value = self.number(value);
            let zero = self.sub(form, value);
            for (part, factor) in self.parts(form).1 {
                let Some(variable) = self.as_variable(part) else { continue };
                let value = self.combine([(part, Rational::ONE), (zero, Rational::NEG_ONE / factor)]);
                if !self.mentions(value, variable) && (self.sort(part) == Sort::Real || self.sort(value) == Sort::Int) {
                    found.push((variable, value));
                }
            }
        }
        found.into_iter().min_by_key(|&(_, value)| (self.size(value), !self.range(value).is_non_negative()))
    }
}
