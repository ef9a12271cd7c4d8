//! Answers from a network: the expressions of a query become variables, and its conditions become evidence.

mod incidents;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use surely_base::{Accuracy, Budget, Datum, Diagnostic, Failure, Interval, Quantity, Wide};
use surely_circuits::{Condition, Network, Variable, minimal_conflict};
use surely_ir::program::Program;
use surely_ir::query::{Joint, Measure, heaviest};
use surely_ir::{BinaryOp, Domain, Expr, ExprKind, UnaryOp, Value};

use crate::Column;
use crate::symbolic::{Scrutiny, Status, Symbolic, Term};

/// Up to this many joint values, the most probable one is found by listing them, which settles ties exactly.
const FEW_ROWS: usize = 1 << 10;

/// A network, a table or a program, with a term for each of its variables in the final state.
pub struct Compiled {
    state: Symbolic,
    /// The named variables of a network or a table.
    columns: Vec<Column>,
    /// How the run ends, where that is not with a fault.
    end: Term,
    has_ticks: bool,
    /// The names under which a fault shows the variables of a program.
    names: Vec<Option<String>>,
    warnings: Vec<Diagnostic>,
    /// The terms and statuses of the expressions that queries have had.
    terms: FxHashMap<Expr, (Term, Term)>,
    /// What is known of the probabilities of conjunctions.
    totals: FxHashMap<Vec<Condition>, Quantity>,
    /// The probability of each value of a variable together with a conjunction, where that was computed ahead.
    marginals: FxHashMap<(Vec<Condition>, Variable), Vec<Quantity>>,
}

impl Compiled {
    fn new(state: Symbolic, columns: Vec<Column>, has_ticks: bool) -> Compiled {
        Compiled {
            end: state.status.clone(),
            state,
            columns,
            has_ticks,
            names: Vec::new(),
            warnings: Vec::new(),
            terms: FxHashMap::default(),
            totals: FxHashMap::default(),
            marginals: FxHashMap::default(),
        }
    }

    pub(crate) fn of_columns(network: Network, columns: Vec<(Column, Term)>) -> Compiled {
        let (columns, terms) = columns.into_iter().unzip();
        Compiled::new(Symbolic::new(network, terms, usize::MAX, &Budget::unlimited()), columns, false)
    }

    /// Compiles a program that has no scheduler and a bound on the rounds of each loop; any other is refused.
    ///
    /// Past about `effort` rows of tables the attempt ends with [`surely_base::Stop::Time`].
    pub fn of_program(program: &Program, effort: usize, budget: &Budget) -> Result<Compiled, Failure> {
        let mut compiled = Compiled::scrutinised(program, Scrutiny::None, effort, budget)?;
        let again = |scrutiny| Compiled::scrutinised(program, scrutiny, effort, budget);
        let end = compiled.end.clone();
        if let Err(failure) = compiled.asking(effort, budget).review(&end, &[], None) {
            let is_fault = |failure: &Failure| matches!(failure, Failure::Input(_));
            let with_state = is_fault(&failure).then(|| again(Scrutiny::States)?.reviewed(effort, budget));
            return Err(with_state.and_then(Result::err).filter(is_fault).unwrap_or(failure));
        }
        if std::mem::take(&mut compiled.state.has_doubts) {
            let warnings = again(Scrutiny::Doubts).and_then(|doubting| doubting.reviewed(effort, budget));
            compiled.warnings = warnings.unwrap_or_default();
        }
        compiled.end =
            end.map(|end| if compiled.state.incident(end).is_some() { Status::Running.value() } else { end.clone() });
        Ok(compiled)
    }

    /// What was suspect in the runs, and in the queries so far.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The variables of a network or a table, in the order of their [`surely_ir::VarId`]s.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The measure to ask queries of, each part of which may take about `effort` products.
    pub fn asking<'a>(&'a mut self, effort: usize, budget: &'a Budget) -> Asking<'a> {
        (self.state.effort, self.state.budget) = (effort, budget.clone());
        self.state.network.limit_effort(effort);
        Asking { compiled: self, budget }
    }
}

/// A compiled network under a budget.
pub struct Asking<'a> {
    compiled: &'a mut Compiled,
    budget: &'a Budget,
}

/// Conditions that hold together, or none if they cannot.
type Evidence = Option<Vec<Condition>>;

impl Asking<'_> {
    /// Of the conjuncts of an impossible event, some that contradict each other already.
    pub fn conflict<'e>(&mut self, event: &'e Expr) -> Vec<&'e Expr> {
        let (conjuncts, budget) = (event.operands(BinaryOp::And), self.budget);
        let is_possible = |subset: &[usize], budget: &Budget| {
            let evidence = self.evidence_of(&Expr::all(subset.iter().map(|&at| conjuncts[at].clone()))).ok()?;
            evidence.map_or(Some(false), |given| self.compiled.state.network.is_possible(&given, budget).ok())
        };
        minimal_conflict(conjuncts.len(), budget, is_possible).into_iter().map(|at| conjuncts[at]).collect()
    }

    /// Computes in one pass the distributions of expressions that are about to be asked for under one event.
    pub fn expect(&mut self, of: &[&Expr], event: &Expr, accuracy: Accuracy) -> Result<(), Failure> {
        let Some(given) = self.evidence_of(event)? else { return Ok(()) };
        let mut variables = Vec::new();
        for expr in of {
            if let Term::Random(function) = self.term(expr, &given)? {
                variables.push(function.variable);
            }
        }
        variables.sort_unstable();
        variables.dedup();
        if !variables.is_empty()
            && let Some(found) = self.compiled.state.network.marginals(&variables, &given, accuracy, self.budget)?
        {
            let total = found[0].iter().fold(Quantity::ZERO, |sum, part| &sum + part);
            self.compiled.totals.insert(given.clone(), if given.is_empty() { Quantity::ONE } else { total });
            self.compiled.marginals.extend(variables.into_iter().map(|variable| (given.clone(), variable)).zip(found));
        }
        Ok(())
    }

    /// Bounds on the probability of each value of an expression given an event, for when inference is too hard. Values
    /// that are left out are impossible. None unless the event is shown to be possible.
    pub fn bounds(&mut self, of: &Expr, event: &Expr) -> Option<Vec<(Value, Interval<Wide>)>> {
        let given = self.evidence_of(event).ok()??;
        let term = self.term(of, &given).ok()?;
        let (variables, terms) = self.variables(&[term]).ok()?;
        let found = self.compiled.state.network.bounds(*variables.first()?, &given, self.budget)?;
        let mut rows = BTreeMap::new();
        for (value, bounds) in (0..).zip(found).filter(|&(_, bounds)| bounds != Interval::ZERO) {
            let sum = rows.entry(results(&terms, &variables, &[value]).remove(0)).or_insert(Interval::ZERO);
            *sum = (*sum + bounds).intersect(Interval::UNIT);
        }
        Some(rows.into_iter().collect())
    }

    /// The values of positive weight that were computed ahead for a variable, if they are good enough.
    fn expected(
        &self,
        variable: Variable,
        given: &[Condition],
        accuracy: Accuracy,
    ) -> Option<Vec<(Vec<u32>, Quantity)>> {
        let weights = self.compiled.marginals.get(&(given.to_vec(), variable))?;
        let rows = (0..).zip(weights).filter(|(_, weight)| **weight != Quantity::ZERO);
        weights
            .iter()
            .all(|weight| weight.meets(accuracy))
            .then(|| rows.map(|(value, weight)| (vec![value], weight.clone())).collect())
    }

    /// Adds the condition that a term has a value, or that it has another.
    fn demand(&mut self, evidence: Evidence, term: &Term, value: &Value, holds: bool) -> Evidence {
        let mut conditions = evidence?;
        let Term::Random(function) = term else { return (term.is(value) == holds).then_some(conditions) };
        let excluded = (0..).zip(&function.results).filter(|(_, result)| (*result == value) != holds);
        if function.results.len() <= 64 {
            conditions.extend(excluded.map(|(value, _)| Condition {
                variable: function.variable,
                value,
                holds: false,
            }));
            return Some(conditions);
        }
        match term.map(|result| ((result == value) == holds).into()) {
            Term::Random(met) => {
                let met = Term::Random(self.compiled.state.compact(&met));
                self.demand(Some(conditions), &met, &true.into(), true)
            }
            constant => constant.is(&true.into()).then_some(conditions),
        }
    }

    /// The conditions under which the run terminates in an event. Each conjunct is read only where those before it hold.
    fn evidence_of(&mut self, event: &Expr) -> Result<Evidence, Failure> {
        let mut evidence = self.ending(Status::Running, true);
        for conjunct in event.operands(BinaryOp::And) {
            let Some(so_far) = &evidence else { break };
            let term = self.term(conjunct, so_far)?;
            evidence = self.demand(evidence, &term, &true.into(), true);
        }
        Ok(evidence)
    }

    fn ending(&mut self, status: Status, holds: bool) -> Evidence {
        self.demand(Some(Vec::new()), &self.compiled.end.clone(), &status.value(), holds)
    }

    /// The term of an expression, which must not fault where the conditions hold.
    fn term(&mut self, expr: &Expr, given: &[Condition]) -> Result<Term, Failure> {
        let (term, status) = match self.compiled.terms.get(expr) {
            Some(known) => known.clone(),
            None => self.compiled.state.apart(|state| state.evaluate(expr))?,
        };
        self.review(&status, given, Some(expr))?;
        if std::mem::take(&mut self.compiled.state.has_doubts) {
            self.review_doubts(expr, given)?;
        }
        self.compiled.terms.insert(expr.clone(), (term.clone(), status));
        Ok(term)
    }

    /// The distinct variables that some terms are functions of, and the terms as functions of just those.
    fn variables(&mut self, terms: &[Term]) -> Result<(Vec<Variable>, Vec<Term>), Failure> {
        let state = &mut self.compiled.state;
        let mut terms = terms.iter().map(|term| state.packed(term)).collect::<Result<Vec<_>, _>>()?;
        let variables = |terms: &[Term]| {
            let all = terms
                .iter()
                .filter_map(|term| if let Term::Random(function) = term { Some(function.variable) } else { None });
            Vec::from_iter(all.collect::<indexmap::IndexSet<_>>())
        };
        if variables(&terms).len() > 1 || terms.len() == 1 {
            for term in &mut terms {
                if let Term::Random(function) = term {
                    *function = state.compact(function);
                }
            }
        }
        Ok((variables(&terms), terms))
    }

    fn rows(
        &mut self,
        terms: &[Term],
        given: &[Condition],
        accuracy: Accuracy,
    ) -> Result<Vec<(Vec<Value>, Quantity)>, Failure> {
        let (variables, terms) = self.variables(terms)?;
        if variables.is_empty() {
            let total = self.total(Some(given.to_vec()), accuracy)?;
            return Ok(Vec::from_iter((total != Quantity::ZERO).then(|| (results(&terms, &[], &[]), total))));
        }
        let mut rows = BTreeMap::new();
        let expected = if let [only] = variables[..] { self.expected(only, given, accuracy) } else { None };
        let found =
            expected.map_or_else(|| self.compiled.state.network.joint(&variables, given, accuracy, self.budget), Ok)?;
        for (values, weight) in found {
            let sum = rows.entry(results(&terms, &variables, &values)).or_insert(Quantity::ZERO);
            *sum = &*sum + &weight;
        }
        Ok(rows.into_iter().collect())
    }

    fn total(&mut self, evidence: Evidence, accuracy: Accuracy) -> Result<Quantity, Failure> {
        let Some(given) = evidence else { return Ok(Quantity::ZERO) };
        if let Some(known) = self.compiled.totals.get(&given).filter(|known| known.meets(accuracy)) {
            return Ok(known.clone());
        }
        if let Some(last) = given.chunk_by(|a, b| a.variable == b.variable).next_back()
            && let Some(rows) = self.expected(last[0].variable, &given[..given.len() - last.len()], accuracy)
        {
            let admitted = rows.iter().filter(|(value, _)| last.iter().all(|condition| condition.admits(value[0])));
            return Ok(admitted.fold(Quantity::ZERO, |sum, (_, weight)| &sum + weight));
        }
        let total = self
            .compiled
            .state
            .network
            .joint(&[], &given, accuracy, self.budget)?
            .pop()
            .map_or(Quantity::ZERO, |row| row.1);
        self.compiled.totals.insert(given, total.clone());
        Ok(total)
    }

    fn terms(&mut self, of: &[Expr], given: &[Condition]) -> Result<Vec<Term>, Failure> {
        of.iter().map(|expr| self.term(expr, given)).collect()
    }
}

/// The results of some terms where their variables have the given values.
fn results(terms: &[Term], variables: &[Variable], values: &[u32]) -> Vec<Value> {
    let position = |term: &Term| match term {
        Term::Random(function) => {
            variables.iter().position(|&own| own == function.variable).map_or(0, |at| values[at] as usize)
        }
        _ => 0,
    };
    terms.iter().map(|term| term.results()[position(term)].clone()).collect()
}

impl Measure for Asking<'_> {
    fn wp(&mut self, f: &Expr, accuracy: Accuracy) -> Result<Quantity, Failure> {
        // What makes `f` vanish is better taken as evidence, which prunes the network before it is eliminated.
        let (mut f, mut events) = (f.clone(), Vec::new());
        loop {
            let (event, rest) = match f.kind() {
                ExprKind::If(event, rest, zero) if zero.as_constant() == Some(&Value::Int(0)) => (event, rest.clone()),
                ExprKind::Unary(UnaryOp::Indicator, event) if *event.ty() == surely_ir::Type::Bool => {
                    (event, Expr::literal(1))
                }
                _ => break,
            };
            events.push(event.clone());
            f = rest;
        }
        let rows = self.joint(&[f], &Expr::all(events), accuracy)?.rows;
        Ok(rows.iter().fold(Quantity::ZERO, |sum, (value, weight)| &sum + &(&value[0].to_quantity() * weight)))
    }

    fn evidence(&mut self, accuracy: Accuracy) -> Result<Quantity, Failure> {
        let evidence = self.ending(Status::Violated, false);
        self.total(evidence, accuracy)
    }

    fn divergence(&mut self, accuracy: Accuracy) -> Result<Quantity, Failure> {
        let evidence = self.ending(Status::Diverged, true);
        self.total(evidence, accuracy)
    }

    fn ticks(&mut self, _: Accuracy) -> Result<Quantity, Failure> {
        if self.compiled.has_ticks {
            Err(Failure::Refused("a circuit does not count ticks".into()))
        } else {
            Ok(Quantity::ZERO)
        }
    }

    fn joint(&mut self, of: &[Expr], given: &Expr, accuracy: Accuracy) -> Result<Joint, Failure> {
        let Some(given) = self.evidence_of(given)? else { return Ok(Joint::complete(Vec::new())) };
        let terms = self.terms(of, &given)?;
        self.rows(&terms, &given, accuracy).map(Joint::complete)
    }

    fn mode(
        &mut self,
        of: &[Expr],
        event: &Expr,
        accuracy: Accuracy,
    ) -> Result<Option<(Vec<Value>, Quantity)>, Failure> {
        let Some(given) = self.evidence_of(event)? else { return Ok(None) };
        let terms = self.terms(of, &given)?;
        let (variables, terms) = self.variables(&terms)?;
        if variables.len() <= 1
            || terms.iter().fold(1usize, |rows, term| rows.saturating_mul(term.results().len())) <= FEW_ROWS
        {
            return heaviest(self, of, event, accuracy);
        }
        let mode = self.compiled.state.network.mode(&variables, &given, accuracy, self.budget)?;
        Ok(mode.map(|(values, weight)| (results(&terms, &variables, &values), weight)))
    }

    fn shortfall(&mut self) -> Option<String> {
        self.budget.check().err().map(|stop| stop.to_string())
    }

    fn datum(&self, of: &Expr, value: &Value) -> Datum {
        let column = of.as_variable().and_then(|id| self.compiled.columns.get(id.index()));
        column.map_or_else(|| value.to_datum(), |column| column.datum(value))
    }
}
