//! When the properties of a call may be answered on one state of each orbit of a symmetry.

use std::collections::HashSet;
use std::sync::Arc;

use surely_base::Budget;
use surely_ir::model::Model;
use surely_ir::property::{FilterOp, Formula, FormulaKind, Horizon, Meter, Path};
use surely_machine::{Explorer, Machine, Observed, Quotient};

/// A model with fewer transitions than this is left as it is, so that what is said about it counts real states.
const SMALL: usize = 1 << 16;

/// The quotient of a model that has one and is not small.
pub(super) fn quotient<'a>(machine: &'a Machine, observed: &Observed, budget: &Budget) -> Option<Quotient<'a>> {
    let quotient = machine.quotient(observed, budget)?;
    let mut explorer = Explorer::new(machine, budget).ok()?;
    while explorer.transitions() < SMALL && !explorer.is_complete() {
        explorer.breadth_first(2 * explorer.expanded() + 1, budget).ok()?;
    }
    (explorer.transitions() >= SMALL).then_some(quotient)
}

/// What some formulas look at; none if one of them counts states, or names them in its answer.
pub(super) fn observed<'a>(formulas: impl Iterator<Item = &'a Formula>, model: &Model) -> Option<Observed> {
    let (mut formulas, mut paths): (Vec<&Formula>, Vec<&Path>) = (formulas.collect(), Vec::new());
    let (mut observed, mut meters) = (Observed::default(), Vec::new());
    let (mut seen, mut seen_paths) = (HashSet::new(), HashSet::new());
    let has_one_start = model.variables.iter().all(|variable| variable.initial.is_some());
    if !has_one_start && !formulas.iter().all(|formula| matches!(*formula.kind, FormulaKind::Filter { .. })) {
        return None;
    }
    while let Some(formula) = formulas.pop() {
        match &*formula.kind {
            _ if !seen.insert(Arc::as_ptr(&formula.kind)) => {}
            FormulaKind::Number(expr) if expr.as_constant().is_some() => {}
            FormulaKind::Holds(expr) | FormulaKind::Number(expr) => observed.expressions.push(expr.clone()),
            FormulaKind::Initial | FormulaKind::Deadlock => {}
            FormulaKind::Unary(_, a) | FormulaKind::LongRun { states: a, .. } => formulas.push(a),
            FormulaKind::Binary(_, a, b) => formulas.extend([a, b]),
            FormulaKind::If(a, b, c) => formulas.extend([a, b, c]),
            FormulaKind::Probability { path, given, .. } => paths.extend(given.iter().chain([path])),
            FormulaKind::Expectation { meter, horizon, .. } => {
                meters.push(*meter);
                match horizon {
                    Horizon::Until(goal) => paths.push(goal),
                    Horizon::UntilGiven(goal, given) => paths.extend([goal, given]),
                    Horizon::Cumulative(_) | Horizon::Instant(_) | Horizon::Total | Horizon::LongRun => {}
                }
            }
            FormulaKind::Filter {
                op: FilterOp::Min | FilterOp::Max | FilterOp::ForAll | FilterOp::Exists,
                values,
                states,
            } => {
                formulas.extend(states.iter().chain([values]));
            }
            FormulaKind::Filter { .. } | FormulaKind::Exists(_) | FormulaKind::ForAll(_) | FormulaKind::Gpl(_) => {
                return None;
            }
        }
        while let Some(path) = paths.pop() {
            match path {
                _ if !seen_paths.insert(std::ptr::from_ref(path)) => {}
                Path::State(formula) => formulas.push(formula),
                Path::Not(a) | Path::Next(a) => paths.push(a),
                Path::And(a, b) | Path::Or(a, b) => paths.extend([&**a, b]),
                Path::Until { stay, goal, bounds } => {
                    paths.extend(stay.iter().chain([goal]).map(|path| &**path));
                    meters.extend(bounds.iter().map(|bound| bound.meter));
                }
            }
        }
    }
    observed
        .rewards
        .extend(meters.into_iter().filter_map(|meter| if let Meter::Reward(at) = meter { Some(at) } else { None }));
    Some(observed)
}
