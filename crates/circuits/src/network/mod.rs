//! Bayesian networks with sparse tables, and the questions that they answer.
//!
//! A question keeps only the ancestors of the variables that it names, strikes out the values that the evidence rules
//! out (`propagation`), chooses an order (`plan`), and eliminates the variables, recording the arithmetic as a circuit
//! (`elimination`). Rows of weight 0 never exist, so deterministic tables cost what they hold.

mod elimination;
mod factor;
mod fill;
mod locality;
mod plan;
mod propagation;
mod table;

use surely_base::{Accuracy, Budget, Quantity, Rational, Stop};

pub(crate) use elimination::{Eliminated, Prepared, Question};
pub use table::{Condition, Table, Variable, Weight};

use crate::circuit::{Circuit, Node};
use crate::numbers::{Evaluation, Reading};

/// Fractions are used unasked up to about this many operations on short ones. A question needs no backward pass.
const EXACT_EFFORT: usize = 16_000;

/// Without evidence, the marginals share a circuit only if they would take more products than this apart, as judged by
/// so many of them.
const SHARING_EFFORT: usize = 1 << 23;
const SAMPLES: usize = 6;

/// A question looks at this many tables for its ancestors in the time of one product.
const TABLES_PER_PRODUCT: usize = 16;

/// Variables over `0..size`, each with a distribution that depends on earlier ones.
#[derive(Clone, Debug)]
pub struct Network {
    pub(crate) weights: Vec<Rational>,
    pub(crate) tables: Vec<Table>,
    effort: usize,
}

impl Default for Network {
    fn default() -> Network {
        Network { weights: Vec::new(), tables: Vec::new(), effort: usize::MAX }
    }
}

impl Network {
    /// Adds a probability, which any number of rows may use.
    pub fn weight(&mut self, probability: Rational) -> Weight {
        let node = match &probability {
            zero if zero.is_zero() => Node::ZERO,
            one if one.is_one() => Node::ONE,
            _ => Node::parameter(self.weights.len()),
        };
        self.weights.push(probability);
        Weight(node)
    }

    /// Adds a variable. For all values that its parents can take together, the weights must add up to exactly 1.
    pub fn add(&mut self, table: Table) -> Variable {
        debug_assert!(table.parents.iter().all(|parent| parent.index() < self.tables.len()));
        self.tables.push(table);
        Variable::new(self.tables.len() - 1)
    }

    /// Makes each question give up with [`Stop::Time`] when its circuit would pass this many products.
    pub fn limit_effort(&mut self, products: usize) {
        self.effort = products;
    }

    pub(crate) fn eliminate(&self, question: &Question, budget: &Budget) -> Result<Eliminated, Stop> {
        Prepared::new(&self.tables, question, budget)?.eliminate(Circuit::new(self.weights.len()), self.effort, budget)
    }

    /// Whether the conditions have a positive probability.
    pub fn is_possible(&self, given: &[Condition], budget: &Budget) -> Result<bool, Stop> {
        Ok(self.eliminate(&Question { given, ..Question::default() }, budget)?.root() != Node::ZERO)
    }

    /// The probability of each joint value of `of` together with the conditions, where that is not 0.
    pub fn joint(
        &self,
        of: &[Variable],
        given: &[Condition],
        accuracy: Accuracy,
        budget: &Budget,
    ) -> Result<Vec<(Vec<u32>, Quantity)>, Stop> {
        let Eliminated { circuit, rows, .. } =
            self.eliminate(&Question { given, kept: of, ..Question::default() }, budget)?;
        let readings: Vec<_> = rows.iter().map(|&(_, node)| Reading::Value(node)).collect();
        let evaluation = Evaluation { circuit: &circuit, weights: &self.weights, root: Node::ZERO };
        Ok(rows
            .into_iter()
            .map(|(values, _)| values)
            .zip(evaluation.read(&readings, EXACT_EFFORT, accuracy, budget)?)
            .collect())
    }

    /// The probability of each value of each variable together with the conditions, all from one circuit. None if a
    /// circuit for each would be cheaper, as when the variables have few ancestors in common.
    pub fn marginals(
        &self,
        of: &[Variable],
        given: &[Condition],
        accuracy: Accuracy,
        budget: &Budget,
    ) -> Result<Option<Vec<Vec<Quantity>>>, Stop> {
        let prepare =
            |watched| Prepared::new(&self.tables, &Question { given, watched, ..Question::default() }, budget);
        // Evidence makes the questions alike. Without it each has ancestors of its own, and often a short fraction.
        let (step, worthwhile) =
            if given.is_empty() { (of.len().div_ceil(SAMPLES), SHARING_EFFORT) } else { (of.len(), 4 * EXACT_EFFORT) };
        if given.is_empty() && of.len() <= 8 * SAMPLES {
            return Ok(None);
        }
        let search = (self.tables.len() / TABLES_PER_PRODUCT) as f64;
        let efforts = of.iter().step_by(step).map(|one| Ok(prepare(std::slice::from_ref(one))?.cost() + search));
        let efforts = efforts.collect::<Result<Vec<f64>, Stop>>()?;
        let apart = efforts.iter().sum::<f64>() / efforts.len() as f64 * (of.len() + 1) as f64;
        if apart <= worthwhile as f64 || apart == f64::INFINITY {
            return Ok(None);
        }
        let together = prepare(of)?;
        if together.cost() > apart {
            return Ok(None);
        }
        let eliminated = together.eliminate(Circuit::new(self.weights.len()), self.effort, budget)?;
        let indicators = || of.iter().map(|variable| &eliminated.indicators[variable]);
        let readings: Vec<_> = indicators().flatten().map(|&indicator| Reading::Through(vec![indicator])).collect();
        let evaluation = Evaluation { circuit: &eliminated.circuit, weights: &self.weights, root: eliminated.root() };
        let mut found = evaluation.read(&readings, EXACT_EFFORT, accuracy, budget)?.into_iter();
        Ok(Some(indicators().map(|values| found.by_ref().take(values.len()).collect()).collect()))
    }

    /// The heaviest row of [`Network::joint`], found without listing the others. None if the conditions are impossible.
    pub fn mode(
        &self,
        of: &[Variable],
        given: &[Condition],
        accuracy: Accuracy,
        budget: &Budget,
    ) -> Result<Option<(Vec<u32>, Quantity)>, Stop> {
        let eliminated =
            self.eliminate(&Question { given, watched: of, maximise: true, ..Question::default() }, budget)?;
        let root = eliminated.root();
        if root == Node::ZERO {
            return Ok(None);
        }
        let evaluation = Evaluation { circuit: &eliminated.circuit, weights: &self.weights, root };
        let maximum = evaluation.maximum(eliminated.first_maximum, accuracy.exact, budget)?;
        let value = |variable| {
            let winner = eliminated.indicators[variable].iter().position(|node| maximum.visited[node.index()]);
            winner.expect("the winning way passes one indicator of each variable") as u32
        };
        Ok(Some((of.iter().map(value).collect(), maximum.value)))
    }
}
