//! The faults and doubts that have a positive probability, as errors and warnings.

use surely_base::{Accuracy, Budget, Diagnostic, Failure};
use surely_circuits::{Condition, Network};
use surely_ir::program::{Program, Role, StatementKind};
use surely_ir::{Domain, Expr, Value, VarId};

use super::{Asking, Compiled, Evidence};
use crate::symbolic::{Incident, Scrutiny, Symbolic, Term};

impl Compiled {
    /// A program's network, whose incidents have not been looked at yet.
    pub(super) fn scrutinised(
        program: &Program,
        scrutiny: Scrutiny,
        effort: usize,
        budget: &Budget,
    ) -> Result<Compiled, Failure> {
        let mut state = Symbolic::new(Network::default(), Vec::new(), effort, budget);
        state.scrutiny = scrutiny;
        state.run(program)?;
        let has_ticks = program.find(|kind| matches!(kind, StatementKind::Tick(_))).is_some();
        let names = program.variables.iter().map(|it| (!matches!(it.role, Role::Temporary)).then(|| it.name.clone()));
        Ok(Compiled { names: names.collect(), ..Compiled::new(state, Vec::new(), has_ticks) })
    }

    /// The warnings about the run, unless it can fault.
    pub(super) fn reviewed(mut self, effort: usize, budget: &Budget) -> Result<Vec<Diagnostic>, Failure> {
        let end = self.end.clone();
        self.asking(effort, budget).review(&end, &[], None)?;
        Ok(self.warnings)
    }
}

impl Asking<'_> {
    /// Reports the incidents that a status has where some conditions hold. It is that of the run, or else of an
    /// expression that a `query` reads at its end.
    pub(super) fn review(&mut self, status: &Term, given: &[Condition], query: Option<&Expr>) -> Result<(), Failure> {
        if status.results().iter().all(|status| self.compiled.state.incident(status).is_none()) {
            return Ok(());
        }
        for (row, _) in self.rows(std::slice::from_ref(status), given, Accuracy::default())? {
            let state = &self.compiled.state;
            let (fault, mut read) = match state.incident(&row[0]).cloned() {
                Some((Incident::Fault(fault), read)) => (fault, read),
                Some((Incident::Doubt(doubt, span), _)) => {
                    self.compiled.warnings.push(doubt.at(span));
                    continue;
                }
                None => continue,
            };
            let Failure::Input(error) = fault.clone().into() else { return Err(fault.into()) };
            read.extend(
                query.iter().flat_map(|expr| expr.variables()).map(|id| (id, state.variables[id.index()].clone())),
            );
            let evidence = self.demand(Some(given.to_vec()), status, &row[0], true);
            let place = self.describe(read, evidence);
            return Err(error.with_note(format!("this happens with positive probability{place}")).into());
        }
        Ok(())
    }

    /// Warns of the doubts that an expression raises where some conditions hold.
    pub(super) fn review_doubts(&mut self, expr: &Expr, given: &[Condition]) -> Result<(), Failure> {
        let state = &mut self.compiled.state;
        state.scrutiny = Scrutiny::Doubts;
        let evaluated = state.apart(|state| state.evaluate(expr));
        (state.scrutiny, state.has_doubts) = (Scrutiny::None, false);
        self.review(&evaluated?.1, given, Some(expr))
    }

    /// Values that some variables can have together under the evidence, as in ", where x = 1, y = 0".
    fn describe(&mut self, variables: Vec<(VarId, Term)>, mut evidence: Evidence) -> String {
        let show = |(id, term): (VarId, Term)| {
            let name = self.compiled.names.get(id.index())?.clone()?;
            Some(format!("{name} = {}", self.instance(&term, &mut evidence)?))
        };
        let pairs: Vec<String> = variables.into_iter().filter_map(show).collect();
        if pairs.is_empty() { String::new() } else { format!(", where {}", pairs.join(", ")) }
    }

    /// A value that a term can have under the evidence, which is then narrowed to it.
    fn instance(&mut self, term: &Term, evidence: &mut Evidence) -> Option<Value> {
        if let Term::List(items) = term {
            return items.iter().map(|item| self.instance(item, evidence)).collect::<Option<Vec<_>>>().map(Value::list);
        }
        let rows = self.rows(std::slice::from_ref(term), evidence.as_ref()?, Accuracy::default()).ok()?;
        let value = rows.into_iter().next()?.0.remove(0);
        *evidence = self.demand(evidence.take(), term, &value, true);
        Some(value)
    }
}
