//! wp(f) where some variables are passive, by a linear system.
//!
//! In each state, wp(f) is a polynomial in the passive variables. Its coefficients are sums over the paths to a final
//! state, found by pulling each monomial back through the assignments of each transition. Positive and negative terms
//! are summed apart, so that both systems are monotone.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_base::{Accuracy, Budget, Failure, Float, Quantity};
use surely_equations::polynomial::{Coefficient, Solver, System, Unknown};
use surely_ir::program::Step;
use surely_ir::{BinaryOp, Expr};

use super::explored::Explored;
use crate::polynomial::{Monomial, Polynomial, moment, numeric_parts};
use crate::step::{Label, Plan, Table};

/// The most monomials that are followed.
const MAX_MONOMIALS: usize = 4096;

/// The terms of a polynomial: the number of the monomial, whether the coefficient is negative, and its size.
type Signed = Vec<(usize, bool, Coefficient)>;

#[derive(Default)]
struct Equations {
    system: System,
    monomials: Table<Monomial>,
    /// For each unknown, its state, its monomial and whether it sums the negative terms.
    unknowns: Table<(u32, usize, bool)>,
    terms: Vec<Vec<(Coefficient, Option<Unknown>)>>,
}

impl Equations {
    fn signed(&mut self, polynomial: &Polynomial) -> Option<Signed> {
        let mut terms = Vec::new();
        for (monomial, coefficient) in polynomial.terms() {
            let negative = coefficient.compare(&Quantity::ZERO)? == Ordering::Less;
            let size = self.system.coefficient(if negative { -coefficient } else { coefficient.clone() });
            terms.push((self.monomials.insert_full(monomial.clone()).0, negative, size));
        }
        (self.monomials.len() <= MAX_MONOMIALS).then_some(terms)
    }

    /// Adds to the coefficients of a state those of `terms`, times an unknown that may sum negative terms.
    fn add(&mut self, state: u32, terms: &Signed, factor: Option<Unknown>, negated: bool) {
        for &(monomial, negative, size) in terms {
            let (index, new) = self.unknowns.insert_full((state, monomial, negative != negated));
            if new {
                self.system.expectation();
                self.terms.push(Vec::new());
            }
            self.terms[index].push((size, factor));
        }
    }
}

/// The mean of a monomial after a transition, as a polynomial in the values before it. None if the transition faults.
fn pull(plan: &Plan, label: &Label, monomial: &Monomial) -> Option<Polynomial> {
    let (mut polynomial, mut end) = (Polynomial::term(monomial.clone(), Quantity::ONE), label.values.len());
    for &node in label.nodes.iter().rev() {
        let step = &plan.analysis.flow.node(node).step;
        end -= step.expressions().into_iter().map(|expr| numeric_parts(expr, &plan.passive).len()).sum::<usize>();
        let mut values = label.values[end..].iter();
        let mut of =
            |expr: &Expr| Polynomial::of(expr, &plan.passive, &mut |_| values.next().map(|value| value.to_quantity()));
        polynomial = match step {
            _ if !polynomial.mentions(step.target()?) && !plan.analysis.ranges.may_fault(node) => polynomial,
            Step::Assign(target, value, _) => {
                of(value).and_then(|value| polynomial.replace(*target, |k| value.power(k)))?
            }
            Step::Draw(target, law, _) => {
                let law = law.try_map(|parameter| of(parameter).ok_or(())).ok()?;
                polynomial.replace(*target, |k| moment(&law, k))?
            }
            _ => return None,
        };
    }
    Some(polynomial)
}

/// Whether [`wp`] may be believed: nothing faults, and the mean of `f` exists.
///
/// The moments of a draw let its outcomes cancel. Where a loop can blow those up, a finite mean square shows that the
/// positive and the negative values are not both infinite.
pub(super) fn is_defined(explored: &Explored, f: &Expr, budget: &Budget) -> Result<bool, Failure> {
    let (plan, range) = (explored.plan(), explored.plan().analysis.ranges.at_end(f));
    let averages = |step: &Step| matches!(step, Step::Draw(target, ..) if plan.passive.contains(target));
    if has_fault(explored) {
        return Ok(false);
    }
    if range.lo.is_finite() || range.hi.is_finite() || !plan.repeats() || !plan.analysis.has(averages) {
        return Ok(true);
    }
    let rough = Accuracy { exact: false, precision: 0.1 };
    let square = wp(explored, &f.clone().with(BinaryOp::Mul, f.clone()), rough, budget)?;
    Ok(square.and_then(|square| square.enclosure()).is_some_and(|bounds| bounds.width().is_bounded()))
}

/// Whether an assignment to a passive variable divides by zero somewhere, even one whose result reaches no final state.
/// A route that keeps the variables then reports that, with its state.
fn has_fault(explored: &Explored) -> bool {
    let (plan, space) = (explored.plan(), &explored.space);
    let is_passive = |step: &Step| step.target().is_some_and(|target| plan.passive.contains(&target));
    let mut tags = (0..space.matrix.entries()).map(|entry| space.tag(entry));
    let mut seen = FxHashSet::default();
    plan.analysis.steps().any(|(node, step)| is_passive(step) && plan.analysis.ranges.may_fault(node))
        && tags.any(|tag| seen.insert(tag) && pull(plan, &explored.stepper.label(tag), &Monomial::new()).is_none())
}

/// wp(f) on the whole space of a chain. None if the degrees grow, or if infinite terms of both signs meet.
pub(super) fn wp(
    explored: &Explored,
    f: &Expr,
    accuracy: Accuracy,
    budget: &Budget,
) -> Result<Option<Quantity>, Failure> {
    let (plan, space, matrix) = (explored.plan(), &explored.space, &explored.space.matrix);
    let mut equations = Equations::default();
    for state in explored.halted.ones() {
        let values = space.valuation(state);
        let polynomial =
            Polynomial::of(f, &plan.passive, &mut |part| part.evaluate(&values).ok().map(|value| value.to_quantity()));
        let Some(terms) = polynomial.and_then(|polynomial| equations.signed(&polynomial)) else { return Ok(None) };
        equations.add(state as u32, &terms, None, false);
    }
    let mut incoming = vec![Vec::new(); matrix.states()];
    for state in explored.halted.zeroes() {
        matrix
            .entries_of(state)
            .for_each(|entry| incoming[matrix.columns()[entry] as usize].push((state as u32, entry as u32)));
    }
    let (mut pulled, mut next): (FxHashMap<(usize, usize), Signed>, _) = (FxHashMap::default(), 0);
    while let Some(&(state, monomial, negative)) = equations.unknowns.get_index(next) {
        if next % 256 == 0 {
            budget.check()?;
        }
        for &(source, entry) in &incoming[state as usize] {
            let key = (matrix.weights().index(entry as usize), monomial);
            if let std::collections::hash_map::Entry::Vacant(slot) = pulled.entry(key) {
                let before =
                    pull(plan, &explored.stepper.label(space.tag(entry as usize)), &equations.monomials[monomial]);
                let weight = matrix.weights().get(entry as usize);
                let Some(terms) = before.and_then(|before| equations.signed(&before.scaled(weight))) else {
                    return Ok(None);
                };
                slot.insert(terms);
            }
            equations.add(source, &pulled[&key], Some(Unknown::new(next)), negative);
        }
        next += 1;
    }
    for (index, terms) in equations.terms.iter().enumerate() {
        let mut sum = equations.system.sum(Unknown::new(index));
        terms.iter().for_each(|(size, factor)| _ = sum.term(*size, factor.as_slice()));
    }
    let mut solver = Solver::new(accuracy);
    solver.extend(&equations.system, budget);
    let initial = |variable: surely_ir::VarId| plan.analysis.flow.variables[variable.index()].initial.to_quantity();
    let at_start = equations.unknowns.iter().enumerate().filter(|(_, key)| key.0 == 0);
    let total = at_start.fold(Quantity::ZERO, |sum, (index, &(_, monomial, negative))| {
        let term = Polynomial::term(equations.monomials[monomial].clone(), solver.value(Unknown::new(index)).clone())
            .evaluate(initial);
        if negative { &sum - &term } else { &sum + &term }
    });
    Ok((total != Quantity::Undefined).then_some(total))
}
