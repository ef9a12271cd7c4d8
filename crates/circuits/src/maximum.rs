//! The heaviest way through a circuit: sums become maxima, and the winners are traced back from the root.
//!
//! Floats pick the winner of a node where rounding cannot have misled them. Fractions settle the other races. The rivals
//! in a long chain soon have the same past, so their quotient is short even where their values are not.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use surely_base::number::rational::size_in_bits;
use surely_base::{Budget, Quantity, Rational, Semiring, Stop, Wide};

use crate::circuit::{Node, Term};
use crate::numbers::{Evaluation, Roundings};

/// The value of the winning way is a fraction unasked in a circuit of up to this many products, if it is short.
const EXACT_SIZE: usize = 50_000;

/// The value of a maximum is remembered if its factors have no more bits than this.
const SHORT: usize = 1 << 11;

/// The value of a circuit whose later sums are maxima, and the nodes that attain it.
pub(crate) struct Maximum {
    pub(crate) value: Quantity,
    /// Whether each node lies on the winning way.
    pub(crate) visited: Vec<bool>,
}

impl Evaluation<'_> {
    /// The maximum, with the nodes before `first` still summing. Of equal terms the first wins.
    pub(crate) fn maximum(&self, first: usize, exact: bool, budget: &Budget) -> Result<Maximum, Stop> {
        let add = |node, best: &mut Wide, a: &Wide, b: &Wide| match a.times(b) {
            product if node < first => *best = best.plus(&product),
            product if product > *best => *best = product,
            _ => {}
        };
        let (circuit, weights) = (self.circuit, self.weights.iter());
        let values = circuit.values_by(weights.clone().map(Wide::from_rational), add, |_: &_, _| true, budget)?;
        let roundings = circuit.values(weights.map(Roundings::from_rational), |_: &_, _| true, budget)?;
        let (values, roundings) = values.zip(roundings).expect("nothing objects");
        let (values, roundings) = (&values, roundings[self.root.index()]);
        let contenders = |node: Node| {
            let least = roundings.least_rival(values[node.index()]);
            circuit
                .terms(node)
                .iter()
                .copied()
                .filter(move |[a, b]| values[a.index()].times(&values[b.index()]) >= least)
        };

        let constants = FxHashMap::from_iter([(Node::ZERO, Rational::ZERO), (Node::ONE, Rational::ONE)]);
        let mut referee = Referee { evaluation: self, first, budget, winners: FxHashMap::default(), values: constants };
        let contested = self.reached(first, contenders);
        for node in (first..values.len()).filter(|&node| contested[node]).map(Node::new) {
            referee.decide(node, contenders(node))?;
        }
        let visited = self.reached(first, |node| referee.winners.get(&node).copied());
        let mut value = roundings.enclose(values[self.root.index()]);
        if exact || (circuit.size() <= EXACT_SIZE && self.has_short_fractions(EXACT_SIZE, budget)?) {
            value = Quantity::Exact(referee.quotient([self.root, Node::ONE], [Node::ONE; 2])?);
        }
        Ok(Maximum { value, visited })
    }

    /// Whether the root leads to each node, by some of the terms of the nodes from `first` on.
    fn reached<I: IntoIterator<Item = Term>>(&self, first: usize, terms: impl Fn(Node) -> I) -> Vec<bool> {
        let mut reached = vec![false; self.circuit.len()];
        reached[self.root.index()] = true;
        for node in (first..reached.len()).rev() {
            if reached[node] {
                terms(Node::new(node)).into_iter().flatten().for_each(|factor| reached[factor.index()] = true);
            }
        }
        reached
    }
}

/// Compares terms exactly, once the maxima below them are decided.
struct Referee<'a> {
    evaluation: &'a Evaluation<'a>,
    first: usize,
    budget: &'a Budget,
    winners: FxHashMap<Node, Term>,
    /// The values of the sums that were needed, and of the maxima that are short.
    values: FxHashMap<Node, Rational>,
}

impl Referee<'_> {
    fn decide(&mut self, node: Node, mut contenders: impl Iterator<Item = Term>) -> Result<(), Stop> {
        let Some(mut best) = contenders.next() else { return Ok(()) };
        for rival in contenders {
            best = if self.quotient(rival, best)? > Rational::ONE { rival } else { best };
        }
        self.winners.insert(node, best);
        if let [Some(a), Some(b)] = best.map(|factor| self.known(factor))
            && size_in_bits(a) + size_in_bits(b) <= SHORT
        {
            self.values.insert(node, a * b);
        }
        if node.index().is_multiple_of(1 << 10) { self.budget.check() } else { Ok(()) }
    }

    fn known(&self, node: Node) -> Option<&Rational> {
        self.evaluation.weights.get(node.index().wrapping_sub(2)).or_else(|| self.values.get(&node))
    }

    /// The quotient of two terms that are not 0. The latest node is taken apart first, so that common ones cancel.
    fn quotient(&mut self, above: Term, below: Term) -> Result<Rational, Stop> {
        let (mut powers, mut quotient) = (BTreeMap::<Node, isize>::new(), Rational::ONE);
        for (term, power) in [(above, 1), (below, -1)] {
            term.into_iter().for_each(|factor| *powers.entry(factor).or_default() += power);
        }
        while let Some((node, power)) = powers.pop_last() {
            if power == 0 || node == Node::ONE {
                continue;
            }
            if node.index() >= self.first && self.known(node).is_none() {
                self.winners[&node].into_iter().for_each(|factor| *powers.entry(factor).or_default() += power);
                continue;
            }
            self.budget.check()?;
            let factor = self.sum(node)?.pow(power.abs());
            quotient = if power > 0 { quotient * factor } else { quotient / factor };
        }
        Ok(quotient)
    }

    /// The value of a node that is known, or has only sums below it.
    fn sum(&mut self, root: Node) -> Result<&Rational, Stop> {
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            let (terms, waiting) = (self.evaluation.circuit.terms(node), pending.len());
            if self.known(node).is_some() {
                pending.pop();
                continue;
            }
            pending.extend(terms.iter().flatten().filter(|&&factor| self.known(factor).is_none()));
            if pending.len() == waiting {
                self.budget.check()?;
                let products = terms.iter().filter_map(|&[a, b]| Some(self.known(a)? * self.known(b)?));
                self.values.insert(node, products.fold(Rational::ZERO, |sum, product| sum + product));
            }
        }
        Ok(self.known(root).expect("it has been computed"))
    }
}
