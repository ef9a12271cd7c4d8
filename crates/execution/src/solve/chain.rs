//! The weights of the ways in which a program ends. For one without a scheduler, every query follows from them.

use surely_base::{Accuracy, Budget, Failure, Float, Interval, Objective, Quantity, Wide};
use surely_equations::graph::almost_sure;
use surely_equations::{Request, Until};
use surely_ir::query::{Joint, Measure};
use surely_ir::{Expr, Value};

use super::explored::{Explored, Solved};
use super::frontier::{LoopBounds, between};
use super::race::{Finding, Verdict};
use super::routes::{Method, Reads, Route};
use super::{Inquiry, moments};
use crate::analysis::Demand;
use crate::step::{Plan, Table};

/// Reads a number off a space: none if the space has to be complete first, and `Undefined` if that will not help.
pub(super) type Reader<'r> =
    dyn Fn(&Route, &Explored, Option<&LoopBounds>, &Request) -> Result<Option<Solved>, Failure> + 'r;

/// Distinct joint values.
type Rows = Table<Vec<Value>>;

/// What a solver is asked, so that two bounds and a few products together meet `accuracy`.
pub(super) fn request<'a>(
    explored: &Explored,
    objective: Objective,
    accuracy: Accuracy,
    budget: &'a Budget,
) -> Request<'a> {
    let exact = accuracy.exact && explored.open.is_clear();
    Request::new(objective, Accuracy { exact, precision: accuracy.precision / 4.0 }, budget)
}

/// wp of the first expression of a route, or its optimum.
pub(super) fn mean(
    route: &Route,
    explored: &Explored,
    loops: Option<&LoopBounds>,
    request: &Request,
) -> Result<Option<Solved>, Failure> {
    let (f, matrix, unfit) = (&route.observed[0], &explored.space.matrix, || Some(Quantity::Undefined.into()));
    match route.method {
        Method::Direct => explored.mean(f, loops, request).map(Some),
        _ if !explored.complete => Ok(None),
        _ if !explored.open.is_clear() => Ok(unfit()),
        Method::Moments if !moments::is_defined(explored, f, request.budget)? => Ok(unfit()),
        Method::Moments => {
            Ok(moments::wp(explored, f, request.accuracy, request.budget)?.map(Solved::from).or_else(unfit))
        }
        Method::Additive => {
            let share = match almost_sure(matrix, None, &explored.halted, Objective::Min).contains(0) {
                true => None,
                false if matrix.is_chain() => {
                    Some(surely_equations::until(matrix, Until::eventually(&explored.halted), request)?)
                }
                false => return Ok(unfit()),
            };
            explored.total(Some(&explored.final_values(f)?), share.as_ref(), request).map(Some)
        }
    }
}

impl Inquiry<'_> {
    /// A number, by the first route that makes it precise. If none bounds it, invariants are asked for.
    pub(super) fn number(
        &mut self,
        observed: &[Expr],
        reads: Reads,
        (objective, accuracy): (Objective, Accuracy),
        negligible: f64,
        read: &Reader,
    ) -> Result<Quantity, Failure> {
        let (f, options, proved) =
            (observed.first().cloned().unwrap_or_else(|| Expr::literal(0)), self.options, std::cell::OnceCell::new());
        let prove = || {
            let invariants = options.invariants.filter(|_| options.budget.check().is_ok());
            proved.get_or_init(|| invariants.and_then(|invariants| invariants(&f, reads == Reads::Ticks)))
        };
        let run = |this: &mut Self, routes: &[Route], loops: Option<&LoopBounds>| {
            let mut scheduler = this.scheduler.take();
            let value = this.race(routes, accuracy, &mut |route, explored, budget| {
                let request =
                    Request { scheduler: scheduler.is_some(), ..request(explored, objective, accuracy, budget) };
                match read(route, explored, loops, &request)? {
                    None => Ok(Verdict::Wait),
                    Some(solved) if solved.value == Quantity::Undefined && route.method != Method::Direct => {
                        Ok(Verdict::Unfit)
                    }
                    Some(mut solved) => {
                        scheduler.iter_mut().for_each(|choices| *choices = solved.scheduler.take().unwrap_or_default());
                        Ok(match explored.grade(solved, accuracy.precision, negligible, &request)? {
                            // Exploring on would only use up the time that the invariants need.
                            Verdict::Found(finding)
                                if loops.is_none()
                                    && finding.stuck
                                    && finding.slack.is_infinite()
                                    && prove().is_some() =>
                            {
                                Verdict::Found(Finding {
                                    slack: 0.0,
                                    shortfall: Some("no bound on the unexplored states was found".into()),
                                    ..finding
                                })
                            }
                            verdict => verdict,
                        })
                    }
                }
            });
            this.scheduler = scheduler;
            value
        };
        let (routes, before) = (self.routes(observed, reads)?, self.shortfall.clone());
        let found = run(self, &routes, None)?;
        let unbounded = matches!(found, Quantity::Within(bounds) if !bounds.width().is_bounded());
        let Some(loops) = unbounded.then(|| prove().clone()).flatten() else {
            return Ok(found);
        };
        let pinned = crate::variables(loops.iter().map(|(_, bound)| bound));
        let demand = Demand { kept: crate::variables(observed), pinned, ticks: reads == Reads::Ticks, stepwise: false };
        let Ok(plan) = Plan::plain(self.analysis, demand, self.options.budget) else { return Ok(found) };
        let route =
            Route { plan: Plan { loop_states: true, ..plan }, observed: observed.to_vec(), method: Method::Direct };
        let unproved = std::mem::replace(&mut self.shortfall, before);
        run(self, &[route], Some(&loops.into_iter().collect())).or_else(|failure| {
            self.shortfall = unproved;
            if matches!(failure, Failure::Input(_)) { Err(failure) } else { Ok(found) }
        })
    }

    /// wlp(1), or its optimum.
    pub(super) fn survival(&mut self, objective: Objective, accuracy: Accuracy) -> Result<Quantity, Failure> {
        self.number(&[], Reads::Values, (objective, accuracy), 0.0, &|_, explored, _, request| {
            let most = explored.avoid(&explored.violated, request)?;
            if explored.open.is_clear() || !explored.plan().analysis.observes() {
                return Ok(Some(most));
            }
            Ok(Some(between(explored.avoid(&(&explored.violated | &explored.open), request)?, most)))
        })
    }
}

impl Measure for Inquiry<'_> {
    fn wp(&mut self, f: &Expr, accuracy: Accuracy) -> Result<Quantity, Failure> {
        self.number(std::slice::from_ref(f), Reads::Mean, (Objective::Max, accuracy), 0.0, &mean)
    }

    fn evidence(&mut self, accuracy: Accuracy) -> Result<Quantity, Failure> {
        // Even where the value is plain, `Evidence` alone has to run the program, to find its faults.
        if !self.analysis.observes() && !self.focus.is_empty() {
            return Ok(Quantity::ONE);
        }
        self.survival(Objective::Max, accuracy)
    }

    fn divergence(&mut self, accuracy: Accuracy) -> Result<Quantity, Failure> {
        self.number(
            &[],
            Reads::Values,
            (Objective::Max, accuracy),
            accuracy.precision.powi(2),
            &|_, explored, _, request| {
                let ends = &explored.halted | &explored.violated;
                let most = explored.avoid(&ends, request)?;
                Ok(Some(if explored.open.is_clear() {
                    most
                } else {
                    between(explored.avoid(&(&ends | &explored.open), request)?, most)
                }))
            },
        )
    }

    fn ticks(&mut self, accuracy: Accuracy) -> Result<Quantity, Failure> {
        self.number(&[], Reads::Ticks, (Objective::Max, accuracy), 0.0, &|_, explored, loops, request| {
            explored.costs(loops, request).map(Some)
        })
    }

    fn joint(&mut self, of: &[Expr], given: &Expr, accuracy: Accuracy) -> Result<Joint, Failure> {
        let routes = self.routes_to_values(of, given)?;
        self.race(&routes, accuracy, &mut |route, explored, budget| joint(route, explored, accuracy, budget))
    }

    fn shortfall(&mut self) -> Option<String> {
        self.shortfall.take()
    }
}

/// The distinct values of all expressions but the first in the final states where that holds, and the number of each
/// state's among them.
pub(super) fn classes(observed: &[Expr], explored: &Explored) -> Result<(Rows, Vec<Option<u32>>), Failure> {
    let (mut rows, mut class_of) = (Table::default(), vec![None; explored.space.states.len()]);
    explored.each_final(observed, |state, value| {
        if value(0)? == Value::Bool(true) {
            class_of[state] =
                Some(rows.insert_full((1..observed.len()).map(value).collect::<Result<Vec<_>, _>>()?).0 as u32);
        }
        Ok(())
    })?;
    Ok((rows, class_of))
}

/// Of infinitely many rows, the lightest are counted as missing, as far as that costs the others no precision.
fn joint(route: &Route, explored: &Explored, accuracy: Accuracy, budget: &Budget) -> Result<Verdict<Joint>, Failure> {
    let (values, class_of) = classes(&route.observed, explored)?;
    let class_of = |state: usize| {
        class_of[state].map(|class| class as usize).or(explored.open.contains(state).then_some(values.len()))
    };
    let asked = request(explored, Objective::Max, accuracy, budget).accuracy;
    let mut found =
        surely_equations::absorption(&explored.space.matrix, 0, &class_of, values.len() + 1, asked, budget)?;
    let mut missing = found.weights.pop().unwrap_or(Quantity::ZERO);
    let mut rows: Vec<_> = values.iter().cloned().zip(found.weights).collect();
    let (mut slack, mut stuck) = (0.0, false);
    if !explored.open.is_clear() {
        let size = |weight: &Quantity| weight.enclosure().unwrap_or(Interval::UNIT);
        let total = rows.iter().fold(Interval::<Wide>::ZERO, |sum, row| sum + size(&row.1));
        let (mut lost, tolerated) = (size(&missing), total.lo.mul_down(Wide::from(accuracy.precision.powi(2) / 1e3)));
        slack = if lost.hi <= tolerated { 1.0 } else { lost.hi.div_up(tolerated).to_f64().clamp(2.0, f64::MAX) };
        stuck = lost.hi < Wide::from(1e-30);
        rows.sort_by(|a, b| size(&b.1).hi.partial_cmp(&size(&a.1).hi).unwrap_or(std::cmp::Ordering::Equal));
        while let Some(row) = rows.pop_if(|row| (lost + size(&row.1)).hi <= tolerated) {
            lost = lost + size(&row.1);
        }
        missing = Quantity::Within(lost);
    }
    Ok(Verdict::Found(Finding { value: Joint { rows, missing }, slack, stuck, shortfall: found.shortfall }))
}
