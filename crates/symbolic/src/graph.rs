//! The reachable states of a model, and the fixed points that find the states of probability 0 and 1.
//!
//! These are the algorithms of de Alfaro (1997) as PRISM has them, with saturation wherever a fixed point is plain
//! reachability. A state without a move stays where it is.

use surely_base::{Budget, Diagnostic, Failure, Natural, Objective, Stop};
use surely_circuits::bdd::{Bdd, Direction, Relation};
use surely_ir::model::{Model, ModelKind};
use surely_ir::{Expr, VarId};
use surely_machine::{Generator, Machine, Rows, deadlock_warning};

use crate::encoding::{Encoding, Time};
use crate::relations::{self, Choice};

/// The reachable part of a model's graph, as decision diagrams.
pub struct Graph<'a> {
    machine: &'a Machine,
    pub(crate) encoding: Encoding,
    choices: Vec<Choice>,
    relations: Vec<Relation>,
    pub(crate) initial: Bdd,
    pub(crate) reachable: Bdd,
    pub(crate) deadlocks: Bdd,
    /// The reachable states that have a move, and are not stops.
    moving: Bdd,
}

/// The states in which the probability of something is 0, and those in which it is 1.
#[derive(Clone, Copy)]
pub(crate) struct Decided {
    pub(crate) never: Bdd,
    pub(crate) surely: Bdd,
}

impl<'a> Graph<'a> {
    /// Finds the states that are reachable without leaving one that satisfies `stop`, and the errors that an exploration
    /// would. After about `effort` operations on diagrams, here or later, work ends with [`Stop::Time`].
    pub fn new(machine: &'a Machine, stop: Option<&Expr>, effort: u64, budget: &Budget) -> Result<Graph<'a>, Failure> {
        let model = machine.model();
        let mut encoding = Encoding::new(model, budget)?;
        encoding.diagrams.allow(effort);
        let initial = initial_states(model, &mut encoding)?;
        let moves = relations::moves(model, &mut encoding)?;
        let stop = encoding.truth(stop.unwrap_or(&Expr::literal(false)))?;
        let relations: Vec<Relation> = moves.choices.iter().map(|choice| choice.relation).collect();
        let reachable = encoding.diagrams.closure(initial, !stop.holds, &relations, Direction::Forwards)?;
        let expanded = encoding.diagrams.and(reachable, !stop.holds)?;
        let mut deadlocks = expanded;
        // The guards of a few choices make a small diagram, which saves passes over the large one.
        for choices in moves.choices.chunks(8) {
            let disabled = encoding.all(choices.iter().map(|choice| !choice.enabled))?;
            deadlocks = encoding.diagrams.and(deadlocks, disabled)?;
        }
        let moving = encoding.diagrams.and(expanded, !deadlocks)?;
        let mut graph =
            Graph { machine, encoding, choices: moves.choices, relations, initial, reachable, deadlocks, moving };
        for suspect in moves.suspect.into_iter().chain([stop.faults]) {
            if graph.expand_one(expanded, suspect, budget)? {
                return Err(Failure::Refused("decision diagrams cannot rule out an error in this model".to_owned()));
            }
        }
        for rounded in moves.rounded {
            graph.expand_one(expanded, rounded, budget)?;
        }
        Ok(graph)
    }

    /// Allows so many further operations, in place of those that were left.
    pub fn allow(&mut self, effort: u64) {
        self.encoding.diagrams.allow(effort);
    }

    /// The number of reachable states.
    pub fn states(&self) -> Natural {
        self.encoding.count(self.reachable)
    }

    /// The number of initial states.
    pub fn initial_states(&self) -> Natural {
        self.encoding.count(self.initial)
    }

    /// The number of reachable states in which nothing can happen.
    pub fn deadlock_states(&self) -> Natural {
        self.encoding.count(self.deadlocks)
    }

    /// The warnings that an exploration of these states would give.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let deadlocks = self.packed(self.deadlocks).map(|state| {
            deadlock_warning(&self.deadlock_states().to_string(), &self.machine.layout().describe(&state))
        });
        deadlocks.into_iter().chain(self.machine.rounding_warning()).collect()
    }

    /// The first state of a set, as the machine has it.
    fn packed(&self, states: Bdd) -> Option<Vec<u64>> {
        let (layout, values) = (self.machine.layout(), self.encoding.pick(states)?);
        let mut state = vec![0; layout.width()];
        layout
            .variables()
            .zip(&values)
            .all(|(variable, value)| layout.set(&mut state, variable, value))
            .then_some(state)
    }

    /// Has the machine expand a state that is in both sets, so that it says what is wrong there. False if there is none.
    fn expand_one(&mut self, states: Bdd, others: Bdd, budget: &Budget) -> Result<bool, Failure> {
        let both = self.encoding.diagrams.and(states, others)?;
        let Some(state) = self.packed(both) else { return Ok(false) };
        self.machine.expander(budget).expand(&state, &mut Rows::default())?;
        Ok(true)
    }

    pub(crate) fn is_nondeterministic(&self) -> bool {
        self.machine.model().kind == ModelKind::Mdp
    }

    /// The reachable states outside a set.
    pub(crate) fn outside(&mut self, states: Bdd) -> Result<Bdd, Stop> {
        self.encoding.diagrams.and(self.reachable, !states)
    }

    /// The states that a run may pass on its way through `stay` to `goal`.
    fn on_the_way(&mut self, stay: Bdd, goal: Bdd) -> Result<Bdd, Stop> {
        self.encoding.all([self.moving, stay, !goal])
    }

    fn predecessors(&mut self, states: Bdd, relation: Relation) -> Result<Bdd, Stop> {
        self.encoding.diagrams.image(states, relation, Direction::Backwards)
    }

    /// Where some run satisfies `stay U goal`.
    pub(crate) fn on_some_run(&mut self, stay: Bdd, goal: Bdd) -> Result<Bdd, Stop> {
        let way = self.on_the_way(stay, goal)?;
        self.encoding.diagrams.closure(goal, way, &self.relations, Direction::Backwards)
    }

    /// Where every run satisfies `stay U goal`.
    pub(crate) fn on_every_run(&mut self, stay: Bdd, goal: Bdd) -> Result<Bdd, Stop> {
        self.unavoidable(stay, goal, |graph, reached, choice| {
            let elsewhere = graph.outside(reached)?;
            graph.predecessors(elsewhere, choice.relation)
        })
    }

    /// The least set that holds `goal` and every state on the way in which no choice `escapes` the set.
    fn unavoidable(
        &mut self,
        stay: Bdd,
        goal: Bdd,
        escapes: impl Fn(&mut Self, Bdd, Choice) -> Result<Bdd, Stop>,
    ) -> Result<Bdd, Stop> {
        let (way, mut reached) = (self.on_the_way(stay, goal)?, goal);
        loop {
            let mut fresh = self.encoding.diagrams.and(way, !reached)?;
            for position in 0..self.choices.len() {
                let escaping = escapes(self, reached, self.choices[position])?;
                fresh = self.encoding.diagrams.and(fresh, !escaping)?;
            }
            if fresh == Bdd::FALSE {
                return Ok(reached);
            }
            reached = self.encoding.diagrams.or(reached, fresh)?;
        }
    }

    /// Where the least or the greatest probability of `stay U goal` is 0, and where it is 1.
    pub(crate) fn decided(&mut self, stay: Bdd, goal: Bdd, objective: Objective) -> Result<Decided, Stop> {
        let objective = self.is_nondeterministic().then_some(objective);
        let positive = match objective {
            Some(Objective::Min) => self.unavoidable(stay, goal, |graph, reached, choice| {
                let towards = graph.predecessors(reached, choice.relation)?;
                graph.encoding.diagrams.and(choice.enabled, !towards)
            })?,
            _ => self.on_some_run(stay, goal)?,
        };
        let (never, way) = (self.outside(positive)?, self.on_the_way(stay, goal)?);
        let risky = self.on_some_run(way, never)?;
        let safe = self.outside(risky)?;
        let surely = if objective == Some(Objective::Max) { self.forced(safe, positive)? } else { safe };
        Ok(Decided { never, surely })
    }

    /// The states among `candidates` from which some scheduler reaches `goal` almost surely without leaving them.
    fn forced(&mut self, goal: Bdd, mut candidates: Bdd) -> Result<Bdd, Stop> {
        while candidates != goal {
            let (lost, mut kept) = (self.outside(candidates)?, Vec::new());
            let way = self.on_the_way(candidates, goal)?;
            for position in 0..self.choices.len() {
                let relation = self.choices[position].relation;
                let losing = self.predecessors(lost, relation)?;
                kept.push((relation, self.encoding.diagrams.and(way, !losing)?));
            }
            let (mut reached, mut before) = (goal, None);
            while before.replace(reached) != Some(reached) {
                for &(relation, allowed) in &kept {
                    let towards = self.predecessors(reached, relation)?;
                    let fresh = self.encoding.diagrams.and(towards, allowed)?;
                    reached = self.encoding.diagrams.or(reached, fresh)?;
                }
            }
            if std::mem::replace(&mut candidates, reached) == reached {
                break;
            }
        }
        Ok(candidates)
    }
}

fn initial_states(model: &Model, encoding: &mut Encoding) -> Result<Bdd, Failure> {
    let mut values = Vec::new();
    for (id, variable) in (0..).map(VarId).zip(&model.variables) {
        let bits = encoding.bits(id);
        let codes =
            variable.initial.as_ref().map_or((0..=bits.last).collect(), |value| Vec::from_iter(bits.code(value)));
        let sets: Vec<Bdd> = codes.into_iter().map(|code| encoding.is(id, code, Time::Now)).collect();
        values.push(encoding.any(sets)?);
    }
    let (values, condition) =
        (encoding.all(values)?, encoding.truth(model.initial.as_ref().unwrap_or(&Expr::literal(true)))?);
    let initial = encoding.diagrams.and(values, condition.holds)?;
    if initial == Bdd::FALSE || encoding.diagrams.and(values, condition.faults)? != Bdd::FALSE {
        return Err(Failure::Refused("decision diagrams found no well-defined initial state".to_owned()));
    }
    Ok(initial)
}
