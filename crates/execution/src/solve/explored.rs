//! An explored space with its final states sorted out, and the sums over its runs that queries are made of.

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use surely_base::{Accuracy, Budget, Diagnostic, Failure, Quantity};
use surely_equations::graph::end_components;
use surely_equations::{Request, Solution, StateSet, Until, Vector};
use surely_ir::program::{Flow, Step};
use surely_ir::{Doubt, Expr, Value};
use surely_machine::Space;

use super::fair;
use crate::step::{Code, Place, Plan, Reading, Stepper, Table};

/// The states whose values are wanted: the initial one.
pub(super) const START: &[u32] = &[0];

pub(super) struct Explored {
    pub(super) stepper: Arc<Stepper>,
    pub(super) space: Space,
    pub(super) halted: StateSet,
    pub(super) violated: StateSet,
    /// The states from which it is not known how runs go on.
    pub(super) open: StateSet,
    /// Whether exploring further would add nothing.
    pub(super) complete: bool,
    exact: bool,
    fair: bool,
}

/// A number, with what kept it from being as good as asked.
pub(super) struct Solved {
    pub(super) value: Quantity,
    pub(super) shortfall: Option<String>,
    /// The choice in each state that attains it, if that was asked for.
    pub(super) scheduler: Option<Vec<u32>>,
}

impl From<Solution> for Solved {
    fn from(solution: Solution) -> Solved {
        Solved { value: solution.get(0), shortfall: solution.shortfall, scheduler: solution.scheduler }
    }
}

impl From<Quantity> for Solved {
    fn from(value: Quantity) -> Solved {
        Solved { value, shortfall: None, scheduler: None }
    }
}

impl Explored {
    pub(super) fn new(stepper: &Arc<Stepper>, mut space: Space, exact: bool, fair: bool) -> Result<Explored, Failure> {
        let [mut halted, mut violated, mut open] = std::array::from_fn(|_| StateSet::with_capacity(space.states.len()));
        let mut complete = true;
        for (state, words) in space.states.iter().enumerate() {
            match stepper.place(words) {
                Place::Node(Flow::HALT) => halted.insert(state),
                Place::Violated => violated.insert(state),
                Place::Doubtful => open.insert(state),
                Place::Diverged => {}
                _ if space.frontier.contains(state) => {
                    open.insert(state);
                    complete = false;
                }
                _ => {}
            }
        }
        check_query_blocks(stepper, &space)?;
        if fair && !space.matrix.is_chain() {
            fair::leave_end_components(&mut space);
        }
        Ok(Explored { stepper: Arc::clone(stepper), space, halted, violated, open, complete, exact, fair })
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.stepper.plan
    }

    pub(super) fn serves(&self, accuracy: Accuracy, fair: bool) -> bool {
        self.fair == fair && (self.exact || !accuracy.exact || !self.plan().has_summaries())
    }

    /// Calls `visit` with each final state and a function that evaluates there the expression at some position.
    pub(super) fn each_final(
        &self,
        observed: &[Expr],
        mut visit: impl FnMut(usize, &dyn Fn(usize) -> Result<Value, Failure>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (layout, variables, truncated) = (&self.space.layout, crate::variables(observed), Cell::new(None));
        let (codes, mut values): (Vec<_>, _) =
            (observed.iter().map(Code::new).collect(), vec![Value::Int(0); layout.variables().len()]);
        // These states were found within the budget, and have to give their bounds even after it has run out.
        let budget = Budget::unlimited();
        for state in self.halted.ones() {
            variables
                .iter()
                .for_each(|&variable| values[variable.index()] = layout.get(self.space.states.get(state), variable));
            let blame = |failure| match failure {
                Failure::Input(error) => {
                    let pairs: Vec<_> =
                        variables.iter().map(|&id| format!("{} = {}", layout.name(id), values[id.index()])).collect();
                    let place = if pairs.is_empty() { String::new() } else { format!(", where {}", pairs.join(", ")) };
                    error.with_note(format!("this happens in a final state of positive probability{place}")).into()
                }
                other => other,
            };
            let reading = Reading { values: &values, truncated: &truncated, budget: &budget };
            visit(state, &|position| codes[position].value(&reading).map_err(|fault| blame(fault.into())))?;
        }
        truncated.get().into_iter().for_each(|span| self.stepper.warn(Doubt::Truncated.at(span)));
        Ok(())
    }

    /// The value of a number in each final state, and 0 in the others.
    pub(super) fn final_values(&self, f: &Expr) -> Result<Vector, Failure> {
        let (mut table, mut indexes) = (Table::from_iter([Value::Int(0)]), vec![0; self.space.states.len()]);
        self.each_final(std::slice::from_ref(f), |state, value| {
            indexes[state] = table.insert_full(value(0)?).0 as u32;
            Ok(())
        })?;
        Ok(Vector::new(indexes.into_iter().collect(), table.iter().map(Value::to_quantity).collect()))
    }

    /// The same numbers, but for those of the open states.
    pub(super) fn with_open(&self, values: &Vector, mut open: impl FnMut(usize) -> Quantity) -> Vector {
        let mut table: Table<Quantity> = Table::default();
        let known: Vec<_> = values.table().iter().map(|value| table.insert_full(value.clone()).0).collect();
        let index = |state| {
            if self.open.contains(state) { table.insert_full(open(state)).0 } else { known[values.index(state)] }
        };
        let indexes = (0..self.space.states.len()).map(index).map(|index| index as u32).collect();
        Vector::new(indexes, table.into_iter().collect())
    }

    /// The mean of the number that a run gets where it ends or becomes open.
    pub(super) fn paid(&self, values: &Vector, request: &Request) -> Result<Solved, Failure> {
        let terminal = &(&self.halted | &self.violated) | &self.open;
        Ok(surely_equations::terminal_value(&self.space.matrix, &terminal, values, &request.at(START))?.into())
    }

    pub(super) fn reach(&self, goal: &StateSet, request: &Request) -> Result<Solved, Failure> {
        Ok(surely_equations::until(&self.space.matrix, Until::eventually(goal), &request.at(START))?.into())
    }

    pub(super) fn avoid(&self, bad: &StateSet, request: &Request) -> Result<Solved, Failure> {
        if bad.is_clear() && !request.scheduler {
            return Ok(Quantity::ONE.into());
        }
        Ok(surely_equations::until(&self.space.matrix, Until::eventually(bad).negated(), &request.at(START))?.into())
    }

    /// The expected total of the costs and of the `bonus` for arriving in a final or open state. Each counts with the
    /// `share` of the runs from its target that matter; with none, fully.
    pub(super) fn total(
        &self,
        bonus: Option<&Vector>,
        share: Option<&Solution>,
        request: &Request,
    ) -> Result<Solved, Failure> {
        let (matrix, ticks) =
            (&self.space.matrix, self.space.by_tag(|tag| self.stepper.label(tag).ticks.to_quantity()));
        let ends = &(&self.halted | &self.violated) | &self.open;
        if ends.contains(0) {
            return Ok(bonus.map_or(Quantity::ZERO, |bonus| bonus.get(0).clone()).into());
        }
        let (mut table, mut indexes) = (Table::from_iter([Quantity::ZERO]), surely_equations::Indexes::default());
        let (mut known, mut key) = (FxHashMap::<Vec<(usize, usize)>, u32>::default(), Vec::new());
        for (state, choice) in
            (0..matrix.states()).flat_map(|state| matrix.choices_of(state).map(move |choice| (state, choice)))
        {
            if choice % 4096 == 0 {
                request.budget.check()?;
            }
            let row = || matrix.indexed_row(choice).filter(|_| !ends.contains(state));
            let mut reward = || {
                let sum = row().fold(Quantity::ZERO, |sum, (to, weight)| {
                    let gain = bonus
                        .map_or_else(|| ticks.table()[weight].clone(), |bonus| &ticks.table()[weight] + bonus.get(to));
                    if gain == Quantity::ZERO {
                        return sum;
                    }
                    let gain = &matrix.weights().table()[weight] * &gain;
                    &sum + &share.map_or_else(|| gain.clone(), |share| &gain * &share.get(to))
                });
                table.insert_full(sum).0 as u32
            };
            key.clear();
            key.extend(row().map(|(to, weight)| (weight, bonus.map_or(0, |bonus| bonus.index(to)))));
            indexes.push(match known.get(&key) {
                Some(&index) => index,
                None if share.is_some() => reward(),
                None => *known.entry(key.clone()).or_insert_with(reward),
            });
        }
        let rewards = Vector::new(indexes, table.into_iter().collect());
        Ok(surely_equations::total_reward(matrix, &rewards, &request.at(START))?.into())
    }

    /// The value of each variable in a state.
    pub(super) fn value_in(&self, state: usize) -> impl Fn(surely_ir::VarId) -> Value {
        move |variable| self.space.layout.get(self.space.states.get(state), variable)
    }
}

/// A `query` block that starts again for ever is conditioned on something impossible.
fn check_query_blocks(stepper: &Stepper, space: &Space) -> Result<(), Diagnostic> {
    let flow = &stepper.plan.analysis.flow;
    if !stepper.plan.analysis.has(|step| matches!(step, Step::Normalise(_))) {
        return Ok(());
    }
    for component in end_components(&space.matrix, None, |_| true).iter() {
        let states = component.iter().filter(|&&state| !space.frontier.contains(state as usize));
        let nodes = states.filter_map(|&state| match stepper.place(space.states.get(state as usize)) {
            Place::Node(node) => Some(flow.node(node)),
            _ => None,
        });
        let ends: Vec<_> =
            nodes.clone().filter(|node| matches!(node.step, Step::EndNormalise(_))).map(|node| node.span).collect();
        if let Some(node) =
            nodes.into_iter().find(|node| matches!(node.step, Step::Normalise(_)) && !ends.contains(&node.span))
        {
            let error = Diagnostic::error(node.span, "the observations of this `query` block have probability 0");
            return Err(error.with_note("this is so in a state that has positive probability"));
        }
    }
    Ok(())
}
