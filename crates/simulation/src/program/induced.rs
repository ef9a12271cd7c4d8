//! Running a program under a scheduler. That names states, so a run walks the chain that it leaves of them.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use surely_base::{Budget, Datum, Failure, Quantity};
use surely_equations::{StateSet, Vector, graph};
use surely_ir::{Expr, Type, Value};
use surely_machine::Space;
use surely_sampling::{Chance, Column, Distribution, Ending, Experiment, Limits, Run, Simulator};

use super::{Reading, exact};

/// A program's states under a scheduler, as an experiment.
pub struct Induced {
    space: Space,
    readings: Vec<Reading>,
    /// For each entry of the matrix, its probability and its cost.
    weights: Vec<f64>,
    ticks: Vec<f64>,
    violated: StateSet,
    /// The states from which a run can still end, or cost something that is read.
    open: StateSet,
    /// The readings of each final state, with a key that is no real number as its position in that reading's table.
    rows: FxHashMap<usize, Vec<f64>>,
    tables: Vec<IndexSet<Value>>,
    flaws: Vec<Option<Failure>>,
}

impl Induced {
    /// `space` has one choice in each state, `ticks` are the costs of its entries, and `ends` say where a run has
    /// terminated and where it has violated an observation.
    pub fn new(
        space: Space,
        ticks: &Vector,
        ends: [Expr; 2],
        readings: Vec<Reading>,
        budget: &Budget,
    ) -> Result<Induced, Failure> {
        let (matrix, terminated, violated) =
            (&space.matrix, space.satisfying(&ends[0], budget)?, space.satisfying(&ends[1], budget)?);
        let doubles = |numbers: &Vector| {
            let double =
                |number: &Quantity| Value::from_quantity(number.clone()).map_or(0.0, |value| value.approximate());
            let table: Vec<f64> = numbers.table().iter().map(double).collect();
            (0..matrix.entries()).map(|entry| table[numbers.index(entry)]).collect::<Vec<f64>>()
        };
        let (weights, ticks, mut goal) = (doubles(matrix.weights()), doubles(ticks), &terminated | &violated);
        if readings.contains(&Reading::Ticks) {
            goal.extend(
                (0..matrix.states()).filter(|&state| matrix.entries_of(state).any(|entry| ticks[entry] != 0.0)),
            );
        }
        let open = graph::positive(matrix, None, &goal, surely_base::Objective::Max);
        let (mut rows, mut tables, mut flaws) =
            (FxHashMap::default(), vec![IndexSet::new(); readings.len()], vec![None; readings.len()]);
        for state in terminated.ones() {
            budget.check()?;
            let values = space.layout.values(space.states.get(state));
            let read = |(column, reading): (Column, &Reading)| {
                let Some(expr) = reading.expr() else { return 0.0 };
                match expr.evaluate(&values) {
                    Ok(value) if is_coded(reading) => tables[column].insert_full(value).0 as f64,
                    Ok(value) => value.approximate(),
                    Err(fault) => {
                        flaws[column].get_or_insert(fault.into());
                        f64::NAN
                    }
                }
            };
            rows.insert(state, readings.iter().enumerate().map(read).collect());
        }
        Ok(Induced { space, readings, weights, ticks, violated, open, rows, tables, flaws })
    }
}

fn is_coded(reading: &Reading) -> bool {
    matches!(reading, Reading::Key(expr) if *expr.ty() != Type::Real)
}

impl Experiment for Induced {
    fn columns(&self) -> usize {
        self.readings.len()
    }

    fn simulator(&self) -> Result<Box<dyn Simulator + '_>, Failure> {
        Ok(Box::new(self))
    }

    fn flaw(&self, column: Column) -> Option<Failure> {
        self.flaws[column].clone()
    }

    fn datum(&self, column: Column, number: f64) -> Datum {
        match is_coded(&self.readings[column]) {
            true => self.tables[column][number as usize].to_datum(),
            false => exact::fraction_near(number).to_datum(),
        }
    }
}

impl Simulator for &Induced {
    fn run(&mut self, chance: &mut Chance, limits: Limits, row: &mut [f64]) -> Result<Run, Failure> {
        let (matrix, mut state, mut cost) = (&self.space.matrix, self.space.initial[0] as usize, 0.0);
        let ended = |ending, steps| Ok(Run { ending, log_weight: 0.0, passed: 0, steps });
        for steps in 0..=limits.steps {
            if self.violated.contains(state) {
                return ended(Ending::Violated(0), steps);
            }
            let last = self.rows.get(&state);
            if last.is_some() || !self.open.contains(state) {
                for (column, reading) in self.readings.iter().enumerate() {
                    row[column] = match (reading, last) {
                        (Reading::Ticks, _) => cost,
                        (_, Some(last)) => last[column],
                        (Reading::Number(_, if_diverged), None) => *if_diverged,
                        (Reading::Key(_), None) => f64::NAN,
                    };
                }
                return ended(Ending::Accepted, steps);
            }
            if steps % 1024 == 1023 {
                limits.budget.check()?;
            }
            let entries = matrix.entries_of(state);
            let offset = chance.draw(steps, &Distribution::Categorical(&self.weights[entries.clone()])) as usize;
            cost += self.ticks[entries.start + offset];
            state = matrix.neighbours(state)[offset] as usize;
        }
        ended(Ending::Cut, limits.steps)
    }
}
