//! Functions and draws of terms: the places where tables are made.

use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use surely_base::{Failure, Quantity, Rational, Span};
use surely_circuits::{Table, Variable, Weight};
use surely_ir::program::Law;
use surely_ir::{BinaryOp, Doubt, FaultKind, Value};

use super::term::Function;
use super::{Incident, Scrutiny, Status, Symbolic, Term};

/// The bytes that a row takes, at most, while its table is made.
const ROW_BYTES: usize = 64;

type Distinct = IndexSet<Value, FxBuildHasher>;

/// Operands as functions of distinct variables.
struct Operands {
    terms: SmallVec<[Term; 3]>,
    parents: SmallVec<[Variable; 3]>,
    sizes: SmallVec<[u32; 3]>,
}

impl Operands {
    /// Visits all values of the parents, with the values of the operands.
    fn for_each(&self, mut visit: impl FnMut(&[u32], &[&Value]) -> Result<(), Failure>) -> Result<(), Failure> {
        let parent = |term: &Term| match term {
            Term::Random(function) => self.parents.iter().position(|&parent| parent == function.variable),
            _ => None,
        };
        let columns: SmallVec<[_; 3]> = self.terms.iter().map(|term| (term.results(), parent(term))).collect();
        let mut given: SmallVec<[u32; 3]> = self.sizes.iter().map(|_| 0).collect();
        loop {
            let values = columns.iter().map(|(results, parent)| &results[parent.map_or(0, |at| given[at] as usize)]);
            visit(&given, &values.collect::<SmallVec<[_; 3]>>())?;
            let Some(at) = given.iter().zip(&self.sizes).rposition(|(value, size)| value + 1 < *size) else {
                return Ok(());
            };
            given[at] += 1;
            given[at + 1..].fill(0);
        }
    }
}

/// A law with these values for its parameters.
pub(super) fn instance(law: &Law<Term>, values: &[&Value]) -> Law<Value> {
    let mut values = values.iter().copied();
    law.map(|_| values.next().expect("each parameter has a value").clone())
}

impl Symbolic {
    /// The same function, of a variable that tells no two equal results apart.
    pub(crate) fn compact(&mut self, function: &Arc<Function>) -> Arc<Function> {
        let compact = function.compact.get_or_init(|| {
            let (mut table, mut results) = (Table::new(&[function.variable], 0), Distinct::default());
            for (given, result) in (0..).zip(&function.results) {
                table.push(&[given], results.insert_full(result.clone()).0 as u32, Weight::ONE);
            }
            (results.len() < function.results.len()).then(|| {
                let variable = self.network.add(table);
                Arc::new(Function { variable, results: results.into_iter().collect(), compact: OnceLock::from(None) })
            })
        });
        Arc::clone(compact.as_ref().unwrap_or(function))
    }

    /// A term whose results are whole values, even if it is a list.
    pub(crate) fn packed(&mut self, term: &Term) -> Result<Term, Failure> {
        let Term::List(items) = term else { return Ok(term.clone()) };
        items.iter().try_fold(Term::Constant(Value::list([])), |front, item| {
            self.spend(front.results().len() * items.len())?;
            self.combine(&[&front, item], |both| {
                Value::list(both[0].as_list().into_iter().flatten().chain([both[1]]).cloned())
            })
        })
    }

    fn operands(&mut self, terms: &[&Term]) -> Result<Operands, Failure> {
        let mut terms = terms.iter().map(|term| self.packed(term)).collect::<Result<SmallVec<[Term; 3]>, _>>()?;
        let variable = |term: &Term| if let Term::Random(function) = term { Some(function.variable) } else { None };
        let variables: SmallVec<[Variable; 3]> = terms.iter().filter_map(variable).collect();
        let (mut parents, mut sizes) = (SmallVec::new(), SmallVec::<[u32; 3]>::new());
        for term in &mut terms {
            let Term::Random(function) = term else { continue };
            let sharing = variables.iter().filter(|&&other| other == function.variable).count();
            if sharing == 1 && variables.len() > 1 && function.results.len() > 2 {
                *function = self.compact(function);
            }
            if !parents.contains(&function.variable) {
                parents.push(function.variable);
                sizes.push(function.results.len() as u32);
            }
        }
        let rows = sizes.iter().fold(1usize, |rows, &size| rows.saturating_mul(size as usize));
        self.spend(rows.saturating_add(if parents.len() > 1 { 16 } else { 0 }))?;
        self.budget.reserve(rows.saturating_mul(ROW_BYTES))?;
        Ok(Operands { terms, parents, sizes })
    }

    /// A function of some terms that cannot fault.
    pub(crate) fn combine(&mut self, terms: &[&Term], function: impl Fn(&[&Value]) -> Value) -> Result<Term, Failure> {
        self.apply(terms, Span::NONE, |values| Ok(function(values)))
    }

    /// A function of some terms. Where it faults, so does the run, and the result is arbitrary.
    pub(super) fn apply(
        &mut self,
        terms: &[&Term],
        span: Span,
        function: impl Fn(&[&Value]) -> Result<Value, FaultKind>,
    ) -> Result<Term, Failure> {
        let operands = self.operands(terms)?;
        let (mut results, mut faults) = (Vec::new(), Vec::new());
        operands.for_each(|_, values| {
            match function(values) {
                Ok(result) => results.push(result),
                Err(fault) => faults.push((results.len() + faults.len(), fault)),
            }
            if (results.len() + faults.len()) % 4096 == 0 { Ok(self.budget.check()?) } else { Ok(()) }
        })?;
        if !faults.is_empty() {
            let filler = results.first().cloned().unwrap_or(Value::Int(0));
            let (rows, mut faulty, mut sound) =
                (results.len() + faults.len(), faults.iter().peekable(), results.into_iter());
            let fill =
                |row| if faulty.next_if(|(at, _)| *at == row).is_some() { Some(filler.clone()) } else { sound.next() };
            results = (0..rows).filter_map(fill).collect();
            self.raise(&operands, faults, span)?;
        }
        self.tabulate(&operands, results)
    }

    /// Makes the run fault in some rows of the operands.
    fn raise(&mut self, operands: &Operands, faults: Vec<(usize, FaultKind)>, span: Span) -> Result<(), Failure> {
        let mut statuses = vec![Status::Running.value(); operands.sizes.iter().map(|&size| size as usize).product()];
        faults.into_iter().for_each(|(row, fault)| statuses[row] = self.status_of(fault, span));
        let status = self.tabulate(operands, statuses)?;
        self.follow(status)
    }

    /// Notes a doubt in the rows of the operands that pass a test.
    fn doubt(
        &mut self,
        operands: &Operands,
        (doubt, span): (Doubt, Span),
        test: impl Fn(&[&Value]) -> bool,
    ) -> Result<(), Failure> {
        self.has_doubts = true;
        if self.scrutiny != Scrutiny::Doubts {
            return Ok(());
        }
        let (doubtful, mut statuses) = (self.status_for(Incident::Doubt(doubt, span)), Vec::new());
        operands.for_each(|_, values| {
            statuses.push(if test(values) { doubtful.clone() } else { Status::Running.value() });
            Ok(())
        })?;
        let status = self.tabulate(operands, statuses)?;
        self.follow(status)
    }

    /// A difference that stops at 0.
    pub(super) fn monus(&mut self, left: &Term, right: &Term, span: Span) -> Result<Term, Failure> {
        if left.results().iter().min() < right.results().iter().max() {
            let operands = self.operands(&[left, right])?;
            self.doubt(&operands, (Doubt::Truncated, span), |both| both[0] < both[1])?;
        }
        self.operate(BinaryOp::Monus, left, right, span)
    }

    /// The term with the given result in each row of the operands.
    fn tabulate(&mut self, operands: &Operands, mut results: Vec<Value>) -> Result<Term, Failure> {
        match operands.parents[..] {
            [] => return Ok(Term::Constant(results.swap_remove(0))),
            [only] => return Ok(Term::of(only, results)),
            _ => {}
        }
        let (mut table, mut distinct, mut results) =
            (Table::new(&operands.parents, 0), Distinct::default(), results.into_iter());
        operands.for_each(|given, _| {
            let result = results.next().expect("each row has a result");
            table.push(given, distinct.insert_full(result).0 as u32, Weight::ONE);
            Ok(())
        })?;
        Ok(Term::of(self.network.add(table), distinct.into_iter().collect()))
    }

    /// `then` where the condition holds, and `otherwise` elsewhere.
    pub(super) fn merge(&mut self, condition: &Term, then: &Term, otherwise: &Term) -> Result<Term, Failure> {
        if then.is_same(otherwise) || condition.as_constant().is_some() {
            return Ok(if condition.is(&true.into()) { then } else { otherwise }.clone());
        }
        if let Some((a, b)) = then.items().zip(otherwise.items()).filter(|(a, b)| a.len() == b.len()) {
            self.spend(a.len())?;
            return Ok(Term::list(
                a.iter().zip(&b).map(|(a, b)| self.merge(condition, a, b)).collect::<Result<_, _>>()?,
            ));
        }
        self.combine(&[condition, then, otherwise], |all| all[if *all[0] == true.into() { 1 } else { 2 }].clone())
    }

    /// A new variable with the distribution that a law has for the values of its parameters.
    pub(super) fn draw(&mut self, law: &Law<Term>, span: Span) -> Result<Term, Failure> {
        if !law.is_finite() {
            return Err(Failure::Refused(format!("`{}` has infinitely many outcomes", law.name())));
        }
        let operands = self.operands(&law.parameters())?;
        let (mut table, mut results) = (Table::new(&operands.parents, 0), Distinct::default());
        let (mut faults, mut row, mut rescaled, budget) = (Vec::new(), 0, false, self.budget.clone());
        operands.for_each(|given, values| {
            let mut masses = match instance(law, values).outcomes(0, &budget) {
                Ok(outcomes) if outcomes.rest.is_some() => {
                    return Err(Failure::Refused("a draw has too many outcomes".into()));
                }
                Ok(outcomes) => {
                    rescaled |= outcomes.rescaled;
                    Vec::from_iter(
                        outcomes.masses.into_iter().map(|(value, mass)| (results.insert_full(value).0, mass)),
                    )
                }
                Err(fault) => {
                    faults.push((row, fault));
                    vec![(0, Quantity::ONE)]
                }
            };
            row += 1;
            self.spend(8 * masses.len())?;
            masses.sort_by_key(|&(value, _)| value);
            for same in masses.chunk_by(|a, b| a.0 == b.0) {
                let total = same.iter().try_fold(Rational::ZERO, |total, (_, mass)| Some(total + mass.as_exact()?));
                let total =
                    total.ok_or_else(|| Failure::Refused("a probability is known only within bounds".into()))?;
                let weight = *self.weights.entry(total).or_insert_with_key(|total| self.network.weight(total.clone()));
                table.push(given, same[0].0 as u32, weight);
            }
            Ok(())
        })?;
        if !faults.is_empty() {
            self.raise(&operands, faults, span)?;
        }
        if rescaled {
            let test =
                |values: &[&Value]| instance(law, values).outcomes(0, &budget).is_ok_and(|outcomes| outcomes.rescaled);
            self.doubt(&operands, (Doubt::Rescaled, span), test)?;
        }
        results.extend(results.is_empty().then_some(Value::Int(0)));
        Ok(Term::of(self.network.add(table), results.into_iter().collect()))
    }
}
