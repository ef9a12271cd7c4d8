//! Transformed programs as text, with the constants and the queries that still mean the same.

use surely_base::{Accuracy, Budget, Failure, Quantity, Rational};
use surely_calculus::print::Printer;
use surely_calculus::transform::{self, Row, Transformed};
use surely_equations::polynomial::{Solver, System};
use surely_ir::query::QueryKind;
use surely_pgcl::Want;

use super::PROGRAMS;
use crate::programs::Loaded;
use crate::{Error, Job, Model, Report, Settings};

/// A way to rewrite a program that keeps cwp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transformation {
    /// Move the observations into the random choices, leaving none.
    Hoist,
    /// Replace the observations by a rejection loop.
    ToLoop,
    /// Replace each loop whose rounds are independent and identically distributed by an observation.
    ToObserve,
}

impl Model {
    /// The text of the transformed program. Where a side condition fails, the error says which, and where.
    pub fn transform(
        &mut self,
        transformation: Transformation,
        settings: &Settings,
    ) -> Result<(String, Report), Error> {
        self.run_on(("transform", PROGRAMS), settings, |loaded: &mut Loaded, job| {
            let (program, budget) = (&loaded.unit.program, &settings.budget);
            let transformed = match transformation {
                Transformation::Hoist => transform::hoist(program, &|rows| solve(rows, budget), budget),
                Transformation::ToLoop => transform::to_loop(program, budget),
                Transformation::ToObserve => transform::to_observe(program, budget),
            };
            let text = loaded.text(&transformed?, job);
            match surely_pgcl::load(&job.sources().add("<transformed>", &text), &[], budget) {
                Ok(_) => Ok(text),
                Err(Failure::Stopped(stop)) => Err(stop.into()),
                Err(error) => Err(Failure::Refused(format!(
                    "the transformed program has no form in the source language: {error}"
                ))),
            }
        })
    }
}

fn solve(rows: &[Row], budget: &Budget) -> Result<Vec<Rational>, Failure> {
    let mut system = System::default();
    let unknowns: Vec<_> = rows.iter().map(|_| system.probability()).collect();
    for (row, &unknown) in rows.iter().zip(&unknowns) {
        let mut sum = system.sum(unknown);
        sum.scaled(Quantity::Exact(row.constant.clone()), &[]);
        row.multiples
            .iter()
            .for_each(|(other, factor)| _ = sum.scaled(Quantity::Exact(factor.clone()), &[unknowns[*other]]));
    }
    let mut solver = Solver::new(Accuracy { exact: true, ..Accuracy::default() });
    solver.extend(&system, budget);
    let values = unknowns.iter().map(|&unknown| solver.value(unknown).as_exact().cloned()).collect::<Option<_>>();
    let inexact =
        || Failure::Refused("the probabilities of passing the observations were not found exactly".to_owned());
    values.ok_or_else(|| solver.stop().map_or_else(inexact, Failure::from))
}

impl Loaded {
    fn text(&mut self, transformed: &Transformed, job: &Job) -> String {
        use QueryKind::*;
        let is_kept = |kind: &QueryKind| {
            matches!(
                kind,
                Expectation(..)
                    | Probability(..)
                    | Variance(..)
                    | Distribution(..)
                    | MostProbable(..)
                    | Independent(..)
                    | Terminates
                    | Cwp(_)
                    | Cwlp(_)
                    | Nori(_)
            )
        };
        let queries: Vec<&str> =
            transformed.program.queries.iter().filter(|query| is_kept(&query.kind)).map(|query| &*query.text).collect();
        let words: Vec<&str> =
            queries.iter().flat_map(|query| query.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        let is_variable = |name: &str| transformed.program.globals().any(|(_, variable)| variable.name == name);
        let mut constants: Vec<String> =
            self.unit.definitions().into_iter().map(|definition| definition.name).collect();
        constants.retain(|name| words.contains(&name.as_str()) && !is_variable(name));
        let mut lines: Vec<String> = transformed.remarks.iter().map(|remark| format!("// {remark}\n")).collect();
        for name in &constants {
            if let Ok(value) = self.unit.expression(&job.query_source(name), Want::Any) {
                lines.push(format!("const {name} := {};\n", Printer::new(&self.unit.program, []).expr(&value)));
            }
        }
        let printer = Printer::new(&transformed.program, constants);
        lines.push(printer.listing(&mut |_| None));
        lines.extend(printer.closing().map(|closing| closing + "\n"));
        lines.extend(queries.iter().map(|query| format!("?{}\n", query.trim_start_matches('?'))));
        lines.concat()
    }
}
