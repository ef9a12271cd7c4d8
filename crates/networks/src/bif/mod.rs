//! Bayesian networks in the interchange format (BIF), in the versions that bnlearn, pyAgrum, pgmpy and JavaBayes write.

mod check;
mod fitting;
mod syntax;
mod tokens;

use surely_base::{Budget, Diagnostic, Failure, Rational, Source};
use surely_circuits::{Network, Table, Variable, Weight};

use crate::symbolic::Term;
use crate::{Column, Compiled};

/// A checked network.
#[derive(Clone, Debug)]
pub struct Bayesian {
    name: String,
    columns: Vec<Column>,
    families: Vec<Family>,
    /// The variables, each after its parents.
    order: Vec<usize>,
    weights: Vec<Rational>,
}

/// The table of one variable.
#[derive(Clone, Debug)]
struct Family {
    parents: Vec<usize>,
    /// For each joint value of the parents, the last changing fastest, where its weights start.
    rows: Vec<u32>,
}

impl Family {
    /// Sets `values` to those of the parents in a row.
    fn decode(&self, mut row: usize, columns: &[Column], values: &mut [u32]) {
        for (value, &parent) in values.iter_mut().zip(&self.parents).rev() {
            let size = columns[parent].labels.len();
            (*value, row) = ((row % size) as u32, row / size);
        }
    }

    /// The names of the values of the parents in a row.
    fn labels<'a>(&self, row: usize, columns: &'a [Column]) -> Vec<&'a str> {
        let mut values = vec![0; self.parents.len()];
        self.decode(row, columns, &mut values);
        self.parents
            .iter()
            .zip(values)
            .map(|(&parent, value)| columns[parent].labels[value as usize].as_str())
            .collect()
    }
}

impl Bayesian {
    /// Reads a network, and returns it with its warnings.
    pub fn read(source: &Source, budget: &Budget) -> Result<(Bayesian, Vec<Diagnostic>), Failure> {
        let (network, warnings) = check::network(&syntax::parse(source, budget)?, source, budget)?;
        // A `default` entry is short here, but compiling writes each row out, in vectors that double as they grow.
        let cells =
            |(family, column): (&Family, &Column)| family.rows.len() * column.labels.len() * (family.parents.len() + 2);
        budget
            .reserve(2 * size_of::<u32>() * network.families.iter().zip(&network.columns).map(cells).sum::<usize>())?;
        Ok((network, warnings))
    }

    /// The number of arcs.
    pub fn arcs(&self) -> usize {
        self.families.iter().map(|family| family.parents.len()).sum()
    }

    /// The number of free parameters.
    pub fn parameters(&self) -> usize {
        self.families
            .iter()
            .zip(&self.columns)
            .map(|(family, column)| family.rows.len() * (column.labels.len() - 1))
            .sum()
    }

    /// The network, ready for queries.
    pub fn compile(&self) -> Compiled {
        let (network, variables) = self.network();
        let with_term =
            |(column, variable): (&Column, Variable)| (column.clone(), Term::of(variable, column.values.clone()));
        Compiled::of_columns(network, self.columns.iter().zip(variables).map(with_term).collect())
    }

    /// The network, and the variable of each column. Its weights are numbered as here.
    fn network(&self) -> (Network, Vec<Variable>) {
        let mut network = Network::default();
        let weights: Vec<Weight> = self.weights.iter().map(|weight| network.weight(weight.clone())).collect();
        let mut variables = vec![Variable::new(0); self.columns.len()];
        for &column in &self.order {
            let (family, size) = (&self.families[column], self.columns[column].labels.len() as u32);
            let mut table = Table::new(&Vec::from_iter(family.parents.iter().map(|&parent| variables[parent])), size);
            let mut given = vec![0; family.parents.len()];
            for (row, &first) in family.rows.iter().enumerate() {
                family.decode(row, &self.columns, &mut given);
                (0..size).for_each(|value| table.push(&given, value, weights[(first + value) as usize]));
            }
            variables[column] = network.add(table);
        }
        (network, variables)
    }
}
