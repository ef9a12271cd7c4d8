//! Running a program many times at once.
//!
//! Each run is a *lane*, and each variable a column of doubles with one entry for each lane. A basic block loads the
//! lanes that are waiting for it into registers, so that every operator is one tight loop and interpreting costs
//! almost nothing; a branch only sorts lane numbers into two queues.
//!
//! The loops have to be right or give NaN. Wherever a statement yields NaN, that lane is evaluated again with the
//! reference semantics of `ir`: this finds the error, or the integer that a double cannot hold, which is then kept
//! beside the column. Lists of unknown length always go that way. So integers are exact at any size, and no rule about
//! faults is written a second time.

mod blocks;
mod code;
mod draws;
mod exact;
mod expressions;
mod flatten;
mod induced;
mod kernels;
mod lanes;
mod rounding;
mod runner;

use std::sync::{Mutex, OnceLock, PoisonError};

use indexmap::IndexSet;
use surely_base::{Budget, Datum, Failure, Sources, Span};
use surely_ir::program::Program;
use surely_ir::{Expr, Type, Value};
use surely_sampling::{Column, Experiment, Simulator};

use self::code::Code;
pub use self::induced::Induced;
use self::runner::Runner;

/// Numbers from here on, in steps of 4, stand for values in the table of a column.
const FIRST_CODE: f64 = (1u64 << 54) as f64;
/// The most values in such a table.
const MAX_CODES: usize = 1 << 16;

/// A number that is read off each run.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// A number or truth value in the final state, and what stands for it in a run that aborts.
    Number(Expr, f64),
    /// Any value in the final state, for the rows of a table.
    Key(Expr),
    /// The total of `tick`.
    Ticks,
}

impl Reading {
    /// What it reads in the final state.
    pub fn expr(&self) -> Option<&Expr> {
        if let Reading::Number(expr, _) | Reading::Key(expr) = self { Some(expr) } else { None }
    }
}

/// What a program is compiled for, besides its readings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Whether the choices that are left to a scheduler are made by fair dice. Otherwise they are an error.
    pub uniform: bool,
    /// Whether a run keeps a journal of its assignments.
    pub traced: bool,
}

/// A program, compiled to give some readings.
pub struct Compiled {
    code: Code,
    readings: Vec<Reading>,
    /// For each reading, the lists and huge integers that it has given, and the first thing that went wrong with it.
    tables: Vec<Mutex<IndexSet<Value>>>,
    flaws: Vec<OnceLock<Failure>>,
    sources: Sources,
}

impl Compiled {
    /// Compiles a program.
    pub fn new(
        program: &Program,
        readings: Vec<Reading>,
        mode: Mode,
        sources: &Sources,
        budget: &Budget,
    ) -> Result<Compiled, Failure> {
        let mut program = program.clone();
        if !mode.traced {
            flatten::flatten(&mut program);
        }
        let code = blocks::compile(&program, &readings, mode, budget)?;
        let (tables, flaws) = readings.iter().map(|_| Default::default()).unzip();
        Ok(Compiled { code, readings, tables, flaws, sources: sources.clone() })
    }

    /// The number for a reading that no double holds.
    fn encode(&self, column: Column, value: &Value) -> f64 {
        if !matches!(&self.readings[column], Reading::Key(expr) if *expr.ty() != Type::Real) {
            return value.approximate();
        }
        let mut table = self.tables[column].lock().unwrap_or_else(PoisonError::into_inner);
        if table.len() < MAX_CODES {
            return FIRST_CODE + 4.0 * table.insert_full(value.clone()).0 as f64;
        }
        self.flaws[column].get_or_init(|| Failure::Refused(format!("the runs gave {MAX_CODES} different values")));
        f64::NAN
    }

    fn describe(&self, span: Span) -> Option<String> {
        let text = self.sources.excerpt(span)?;
        Some(format!("`{}` on line {}", text.lines().next()?.trim_end_matches(';'), self.sources.locate(span)?.line))
    }
}

impl Experiment for Compiled {
    fn columns(&self) -> usize {
        self.readings.len()
    }

    fn simulator(&self) -> Result<Box<dyn Simulator + '_>, Failure> {
        Ok(Box::new(Runner::new(self)))
    }

    fn is_weighted(&self) -> bool {
        self.code.is_weighted
    }

    fn observation(&self, index: u32) -> String {
        self.describe(self.code.observations[index as usize]).unwrap_or_else(|| "an observation".to_owned())
    }

    fn flaw(&self, column: Column) -> Option<Failure> {
        self.flaws[column].get().cloned()
    }

    fn datum(&self, column: Column, number: f64) -> Datum {
        let ty = if let Reading::Key(expr) = &self.readings[column] { expr.ty() } else { &Type::Real };
        if *ty == Type::Real {
            return exact::fraction_near(number).to_datum();
        }
        if number < FIRST_CODE {
            return exact::value_of(number, ty).to_datum();
        }
        self.tables[column].lock().unwrap_or_else(PoisonError::into_inner)[((number - FIRST_CODE) / 4.0) as usize]
            .to_datum()
    }
}
