//! The plans that are worth trying for a query, the most promising first.

use std::collections::BTreeSet;
use std::sync::Arc;

use surely_base::Failure;
use surely_ir::program::Step;
use surely_ir::{Expr, VarId};

use super::Inquiry;
use crate::analysis::{Analysis, Demand};
use crate::reduce::{Counter, Folding, as_ticks, inlined, passive_variables};
use crate::step::Plan;

/// What a query reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    /// The values of the expressions.
    Values,
    /// Only the mean of the first expression.
    Mean,
    /// The costs.
    Ticks,
}

/// How the mean of an expression is read off a space.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// It is a function of the final state.
    Direct,
    /// The costs on the way are added to that.
    Additive,
    /// It is a polynomial in passive variables.
    Moments,
}

#[derive(Clone)]
pub(super) struct Route {
    pub(super) plan: Plan,
    /// The expressions of the query, as the program of the plan has them.
    pub(super) observed: Vec<Expr>,
    pub(super) method: Method,
}

impl Route {
    /// This route with each way of treating calls and counters that applies.
    pub(super) fn variants(self) -> Vec<Route> {
        let with = |plan| Route { plan, ..self.clone() };
        let counter =
            Counter::find(&self.plan).map(|counter| with(Plan { counter: Some(counter), ..self.plan.clone() }));
        let summarised = Some(Plan { summarise: true, ..self.plan.clone() }).filter(Plan::has_summaries).map(with);
        counter.into_iter().chain(summarised).chain([self]).collect()
    }
}

impl Inquiry<'_> {
    fn route(
        &self,
        analysis: &Arc<Analysis>,
        observed: Vec<Expr>,
        ticks: bool,
        method: Method,
    ) -> Result<Route, Failure> {
        let demand = Demand { kept: crate::variables(&observed), ticks, ..Demand::default() };
        Ok(Route { plan: Plan::plain(analysis, demand, self.options.budget)?, observed, method })
    }

    pub(super) fn routes(&mut self, observed: &[Expr], reads: Reads) -> Result<Vec<Route>, Failure> {
        if let Some(fixed) = &self.fixed {
            return Ok(vec![Route { plan: fixed.plan().clone(), observed: observed.to_vec(), method: Method::Direct }]);
        }
        let (analysis, ticks) = (self.analysis, reads == Reads::Ticks);
        let plain = self.route(analysis, observed.to_vec(), ticks, Method::Direct)?;
        if plain.plan.unbounded().is_empty() {
            let by_mean = self.by_mean(&plain, reads)?;
            let plain = Route { plan: self.widened(plain.plan)?, ..plain };
            return Ok(by_mean.into_iter().chain([plain]).flat_map(Route::variants).collect());
        }
        if self.memory.inlined.is_none() {
            let inlined = inlined(analysis).map(|program| Analysis::new(program, self.options.budget)).transpose()?;
            self.memory.inlined = Some(inlined.map_or_else(|| Arc::clone(analysis), Arc::new));
        }
        let flat = self.memory.inlined.clone().filter(|flat| !Arc::ptr_eq(flat, analysis));
        let flat =
            flat.map_or_else(|| Ok(plain.clone()), |flat| self.route(&flat, observed.to_vec(), ticks, Method::Direct))?;
        let reduced = self.reduced(&flat, reads)?;
        let flat = (!Arc::ptr_eq(&flat.plan.analysis, analysis)).then_some(flat);
        Ok(reduced.into_iter().chain([plain]).chain(flat).flat_map(Route::variants).collect())
    }

    /// The routes that observe an event, and then the values of some expressions where it holds.
    pub(super) fn routes_to_values<'e>(
        &mut self,
        of: impl IntoIterator<Item = &'e Expr>,
        given: &Expr,
    ) -> Result<Vec<Route>, Failure> {
        let capped = of.into_iter().map(|part| self.analysis.ranges.capped(part, given));
        self.routes(&[given.clone()].into_iter().chain(capped).collect::<Vec<_>>(), Reads::Values)
    }

    /// The routes that take some unbounded variables out of the state of a plain one.
    fn reduced(&mut self, plain: &Route, reads: Reads) -> Result<Vec<Route>, Failure> {
        let (analysis, observed, ticks) = (&plain.plan.analysis, &plain.observed, reads == Reads::Ticks);
        let folded = match Folding::find(&plain.plan, &observed.iter().collect::<Vec<_>>()) {
            Some(folding) => {
                let observed = observed.iter().map(|expr| folding.expression(expr, analysis)).collect();
                let analysis = self.folded(folding, analysis)?;
                Some(self.route(&analysis, observed, ticks, Method::Direct)?)
            }
            None => None,
        };
        let by_mean = self.by_mean(folded.as_ref().unwrap_or(plain), reads)?;
        let originals = |route: &Route| route.plan.unbounded().intersection(&plain.plan.unbounded()).count();
        let folded = folded.filter(|folded| originals(folded) < originals(plain));
        Ok(by_mean.into_iter().chain(folded).collect())
    }

    fn folded(&mut self, folding: Folding, original: &Analysis) -> Result<Arc<Analysis>, Failure> {
        if let Some((_, known)) = self.memory.foldings.iter().find(|(known, _)| *known == folding) {
            return Ok(Arc::clone(known));
        }
        let analysis = Arc::new(Analysis::new(folding.program(original), self.options.budget)?);
        self.memory.foldings.push((folding, Arc::clone(&analysis)));
        Ok(analysis)
    }

    /// The route that leaves out of the state the variables of which only a mean is needed, if there are any.
    fn by_mean(&self, route: &Route, reads: Reads) -> Result<Option<Route>, Failure> {
        if reads != Reads::Mean || route.plan.analysis.has(|step| matches!(step, Step::Normalise(_))) {
            return Ok(None);
        }
        let (f, program) = (&route.observed[0], &route.plan.analysis.program);
        let passive = passive_variables(&route.plan, f);
        if passive.is_empty() {
            return Ok(None);
        }
        let scheduled = program.nondeterminism().is_some();
        let summed: BTreeSet<VarId> = passive.intersection(&f.variables()).copied().collect();
        if let Some((program, rest)) = as_ticks(program, f, &summed).filter(|_| scheduled || summed == passive) {
            let analysis = Arc::new(Analysis::new(program, self.options.budget)?);
            let observed = [rest].into_iter().chain(route.observed[1..].iter().cloned()).collect();
            return self.route(&analysis, observed, true, Method::Additive).map(Some);
        }
        Ok((!scheduled).then(|| Route {
            plan: Plan { passive, ..route.plan.clone() },
            method: Method::Moments,
            ..route.clone()
        }))
    }

    /// A plan that also keeps what this query will read next, and what the other queries read if the loops hold it anyway.
    fn widened(&self, mut plan: Plan) -> Result<Plan, Failure> {
        let heads: Vec<_> =
            self.analysis.steps().filter(|(_, step)| matches!(step, Step::LoopHead(_))).map(|(id, _)| id).collect();
        let others = self.memory.expected.iter().filter(|_| !heads.is_empty()).take(16);
        for (position, more) in [&self.focus].into_iter().chain(others).enumerate() {
            if plan.demand.kept.is_superset(more) || !more.iter().all(|&variable| self.analysis.is_bounded(variable)) {
                continue;
            }
            let demand = Demand { kept: &plan.demand.kept | more, ..plan.demand.clone() };
            let wider = Plan::plain(self.analysis, demand, self.options.budget)?;
            let free = || heads.iter().all(|&head| wider.liveness.at(head) == plan.liveness.at(head));
            if wider.unbounded().is_empty() && (position == 0 || free()) {
                plan = wider;
            }
        }
        Ok(plan)
    }
}
