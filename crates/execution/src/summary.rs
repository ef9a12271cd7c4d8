//! Tables of how calls end, one for each state in which a call starts: a recursive Markov chain (Etessami and
//! Yannakakis, 2009).
//!
//! The states of the called code are explored without a stack. When a call is found to have an exit, its callers go on
//! from there. `P(s, e)`, the probability of leaving by the exit `e` from the state `s`, is then the least solution of
//! a polynomial system, and so is `T(s, e)`, the cost summed over those runs. What the exits leave of 1 diverges.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use surely_base::{Accuracy, Budget, Failure, Interval, Quantity, Stop, Wide};
use surely_equations::polynomial::{Coefficient, Solver, System, Unknown};
use surely_ir::Value;
use surely_machine::{Generator, WeightId};

use crate::step::{Class, Place, Runner, Sink, Stepper, Table};

/// The precision of the tables, which later steps can only lose.
const PRECISION: f64 = 1e-10;
/// The least that is asked of a probability that is passed on.
const USABLE: Accuracy = Accuracy { exact: false, precision: 1e-4 };

/// One way in which a call ends.
#[derive(Debug)]
pub(crate) struct Ending {
    pub(crate) state: Box<[u64]>,
    pub(crate) weight: WeightId,
    /// The mean cost of the runs that end this way.
    pub(crate) ticks: Value,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    /// For a calling state, the exit of the call that this edge follows.
    after: Option<u32>,
    weight: WeightId,
    to: u32,
}

#[derive(Debug, Default)]
struct Vertex {
    edges: Vec<Edge>,
    /// The state in which its call starts, if it calls.
    entry: Option<u32>,
    /// The exits that it can reach, each with the unknown `P`. With costs, `T` is the next unknown.
    exits: IndexMap<u32, Unknown, FxBuildHasher>,
    /// How many of the exits have been passed on.
    announced: usize,
    sources: Vec<u32>,
    callers: Vec<u32>,
}

#[derive(Default)]
struct Successors(Vec<(Box<[u64]>, WeightId)>);

impl Sink for Successors {
    fn push(&mut self, successor: &[u64], weight: WeightId) {
        self.0.push((successor.into(), weight));
    }
}

/// The tables found so far. A search that runs out of its allowance goes on at the next request.
#[derive(Debug)]
pub(crate) struct Summaries {
    states: Table<Box<[u64]>>,
    vertices: Vec<Vertex>,
    expanded: usize,
    /// The vertices that may have exits to pass on.
    news: Vec<u32>,
    /// Calling states, each with an exit of its call from which it has yet to go on.
    resumptions: Vec<(u32, u32)>,
    system: System,
    solver: Solver,
    accuracy: Accuracy,
    /// For each solved vertex, the probability of diverging and the cost summed over the runs that do.
    divergence: Vec<(Quantity, Quantity)>,
    endings: FxHashMap<u32, Arc<[Ending]>>,
    /// The work at which a search is interrupted, with [`Stop::Time`].
    pub(crate) allowance: u64,
}

impl Summaries {
    pub(crate) fn new(exact: bool) -> Summaries {
        let accuracy = Accuracy { exact, precision: PRECISION };
        let (states, vertices, news, resumptions, system, divergence, endings) = Default::default();
        let solver = Solver::new(accuracy);
        Summaries {
            states,
            vertices,
            expanded: 0,
            news,
            resumptions,
            system,
            solver,
            accuracy,
            divergence,
            endings,
            allowance: u64::MAX,
        }
    }

    /// The number of states of called code.
    pub(crate) fn len(&self) -> usize {
        self.states.len()
    }

    /// How the code that starts in a state ends.
    pub(crate) fn endings(
        &mut self,
        stepper: &Stepper,
        entry: &[u64],
        budget: &Budget,
    ) -> Result<Arc<[Ending]>, Failure> {
        let start = self.vertex(entry);
        if let Some(known) = self.endings.get(&start) {
            return Ok(Arc::clone(known));
        }
        let mut runner = Runner::new(stepper, budget, true);
        self.search(stepper, &mut runner, budget)?;
        self.solve(stepper, budget)?;
        let (exits, ticks) = (self.vertices[start as usize].exits.iter(), stepper.plan.demand.ticks);
        let (never, spent) = self.divergence[start as usize].clone();
        let exit = |(&exit, &p): (&u32, &Unknown)| {
            (self.states[exit as usize].clone(), self.solver.value(p).clone(), self.cost(p, ticks))
        };
        let mut ways: Vec<_> = exits.map(exit).chain([(runner.bare(Place::Diverged), never, spent)]).collect();
        ways.retain(|(_, probability, _)| *probability != Quantity::ZERO);
        ways.iter_mut().for_each(|(_, probability, cost)| *cost = &*cost / &*probability);
        // Near a critical recursion, a small probability has bounds that are too far apart for a matrix. Each way then
        // gets only what it is sure to have, and the runs that are left over stay open.
        if !ways.iter().all(|(_, probability, _)| probability.meets(USABLE)) {
            let mut left = Quantity::ONE;
            for (_, probability, _) in &mut ways {
                if let Quantity::Within(bounds) = probability {
                    *probability = Quantity::within(Interval::<Wide>::point(bounds.lo));
                }
                left = &left - &*probability;
            }
            ways.push((runner.bare(Place::Doubtful), left, Quantity::ZERO));
            ways.retain(|(_, probability, _)| *probability != Quantity::ZERO);
        }
        let ending = |(state, probability, mean_cost): (_, Quantity, Quantity)| {
            let ticks = Value::from_quantity(mean_cost.confined(Interval::NON_NEGATIVE)).unwrap_or(Value::Int(0));
            Ending { state, weight: stepper.weights().intern(&probability, 0), ticks }
        };
        let endings: Vec<_> = ways.into_iter().map(ending).collect();
        Ok(Arc::clone(self.endings.entry(start).or_insert(endings.into())))
    }

    fn cost(&self, probability: Unknown, ticks: bool) -> Quantity {
        if ticks { self.solver.value(Unknown(probability.0 + 1)).clone() } else { Quantity::ZERO }
    }

    fn vertex(&mut self, state: &[u64]) -> u32 {
        self.states.get_index_of(state).unwrap_or_else(|| {
            self.vertices.push(Vertex::default());
            self.states.insert_full(state.into()).0
        }) as u32
    }

    fn add_exit(&mut self, vertex: u32, exit: u32, ticks: bool) {
        if let indexmap::map::Entry::Vacant(slot) = self.vertices[vertex as usize].exits.entry(exit) {
            slot.insert(self.system.probability());
            ticks.then(|| self.system.expectation());
            self.news.push(vertex);
        }
    }

    fn add_edges(&mut self, from: u32, after: Option<u32>, found: Successors, ticks: bool) -> u64 {
        let mut work = 0;
        for (state, weight) in found.0 {
            let to = self.vertex(&state);
            self.vertices[from as usize].edges.push(Edge { after, weight, to });
            self.vertices[to as usize].sources.push(from);
            for known in 0..self.vertices[to as usize].announced {
                self.add_exit(from, self.exit(to, known), ticks);
                work += 2;
            }
        }
        work
    }

    fn exit(&self, vertex: u32, position: usize) -> u32 {
        self.vertices[vertex as usize].exits.keys()[position]
    }

    /// Explores until every state has its edges and knows its exits.
    fn search(&mut self, stepper: &Stepper, runner: &mut Runner, budget: &Budget) -> Result<(), Failure> {
        let ticks = stepper.plan.demand.ticks;
        for round in 0u64.. {
            if round % 256 == 255 {
                budget.check()?;
                budget.report("summarising calls", self.len() as u64, "states");
            }
            if stepper.work() + runner.work > self.allowance {
                return Err(Stop::Time.into());
            }
            let mut found = Successors::default();
            if let Some(vertex) = self.news.pop() {
                runner.work += self.announce(vertex, ticks);
            } else if let Some(&(caller, exit)) = self.resumptions.last() {
                runner.resume(&self.states[caller as usize], &self.states[exit as usize], &mut found)?;
                self.resumptions.pop();
                runner.work += self.add_edges(caller, Some(exit), found, ticks);
            } else if let Some(state) = self.states.get_index(self.expanded) {
                let vertex = self.expanded as u32;
                match runner.classify(state)? {
                    Class::Exit => self.add_exit(vertex, vertex, ticks),
                    Class::Call(entry) => {
                        let entry = self.vertex(&entry);
                        self.vertices[vertex as usize].entry = Some(entry);
                        let called = &mut self.vertices[entry as usize];
                        called.callers.push(vertex);
                        self.resumptions.extend(called.exits.keys().take(called.announced).map(|&exit| (vertex, exit)));
                    }
                    Class::Plain => {
                        runner.successors(state, &mut found)?;
                        runner.work += self.add_edges(vertex, None, found, ticks);
                    }
                }
                self.expanded += 1;
                runner.work += 4;
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Passes the new exits of a vertex on to those that lead to it and those that call it.
    fn announce(&mut self, vertex: u32, ticks: bool) -> u64 {
        let (index, mut work) = (vertex as usize, 0);
        while self.vertices[index].announced < self.vertices[index].exits.len() {
            let exit = self.exit(vertex, self.vertices[index].announced);
            self.vertices[index].announced += 1;
            self.resumptions.extend(self.vertices[index].callers.iter().map(|&caller| (caller, exit)));
            for source in 0..self.vertices[index].sources.len() {
                self.add_exit(self.vertices[index].sources[source], exit, ticks);
                work += 2;
            }
        }
        work
    }

    /// The unknown `P` of the call that an edge follows.
    fn call_of(&self, vertex: &Vertex, edge: &Edge) -> Option<Unknown> {
        Some(self.vertices[vertex.entry? as usize].exits[&edge.after?])
    }

    fn solve(&mut self, stepper: &Stepper, budget: &Budget) -> Result<(), Failure> {
        let (fresh, ticks) = (self.divergence.len()..self.vertices.len(), stepper.plan.demand.ticks);
        let mut edges = self.vertices[fresh.clone()].iter().flat_map(|vertex| &vertex.edges);
        if ticks && edges.any(|edge| is_positive(&-&weight_and_cost(stepper, edge.weight).1)) {
            return Err(Failure::Refused("a call with a negative cost has no summary".into()));
        }
        let mut system = std::mem::take(&mut self.system);
        let mut coefficients: FxHashMap<WeightId, [Coefficient; 2]> = FxHashMap::default();
        let cost_of = |probability: Unknown| Unknown(probability.0 + 1);
        for (index, vertex) in fresh.clone().zip(&self.vertices[fresh.clone()]) {
            let mut terms = vec![Vec::new(); vertex.exits.len()];
            for edge in &vertex.edges {
                let weights = *coefficients.entry(edge.weight).or_insert_with(|| {
                    let (p, cost) = weight_and_cost(stepper, edge.weight);
                    [system.coefficient(&p * &cost), system.coefficient(p)]
                });
                for (exit, &onward) in &self.vertices[edge.to as usize].exits {
                    let position = vertex.exits.get_index_of(exit).expect("exits are passed on to every source");
                    terms[position].push((weights, [Some(onward), self.call_of(vertex, edge)]));
                }
            }
            for ((&exit, &unknown), terms) in vertex.exits.iter().zip(terms) {
                let mut sum = system.sum(unknown);
                if exit as usize == index {
                    sum.term(Coefficient::ONE, &[]);
                }
                let terms: Vec<(_, Vec<_>)> =
                    terms.into_iter().map(|(c, factors)| (c, factors.into_iter().flatten().collect())).collect();
                terms.iter().for_each(|([_, p], factors)| _ = sum.term(*p, factors));
                if ticks {
                    let mut sum = system.sum(cost_of(unknown));
                    for ([cost, p], factors) in terms {
                        sum.term(cost, &factors);
                        for costly in 0..factors.len() {
                            let mut factors = factors.clone();
                            factors[costly] = cost_of(factors[costly]);
                            sum.term(p, &factors);
                        }
                    }
                }
            }
            if vertex.exits.len() > 1 {
                system.exclusive(&vertex.exits.values().copied().collect::<Vec<_>>());
            }
        }
        self.solver.extend(&system, budget);
        self.system = system;
        self.find_divergence(stepper, fresh, budget);
        Ok(())
    }

    /// Bounds alone cannot show that the exits leave nothing of 1, but a finite expected number of steps does.
    fn find_divergence(&mut self, stepper: &Stepper, fresh: std::ops::Range<usize>, budget: &Budget) {
        for vertex in &self.vertices[fresh.clone()] {
            let left = vertex.exits.values().fold(Quantity::ONE, |left, &p| &left - self.solver.value(p));
            self.divergence.push((left.confined(Interval::UNIT), Quantity::ZERO));
        }
        let open: Vec<_> = fresh.filter(|&vertex| self.divergence[vertex].0 != Quantity::ZERO).collect();
        let doubtful: Vec<_> =
            open.iter().copied().filter(|&vertex| !is_positive(&self.divergence[vertex].0)).collect();
        let rough = Accuracy { exact: false, precision: 0.1 };
        let endless = |vertex: usize| {
            if self.divergence[vertex].0 == Quantity::ZERO { Quantity::ZERO } else { Quantity::Infinity }
        };
        let steps = self.totals(stepper, &doubtful, |_| Quantity::ONE, endless, rough, budget);
        for (vertex, steps) in doubtful.into_iter().zip(steps) {
            if steps.enclosure().is_some_and(|steps| steps.hi < <Wide as surely_base::Float>::INFINITY) {
                self.divergence[vertex].0 = Quantity::ZERO;
            }
        }
        if stepper.plan.demand.ticks {
            let open: Vec<_> = open.into_iter().filter(|&vertex| self.divergence[vertex].0 != Quantity::ZERO).collect();
            let spent = |vertex: &Vertex| {
                vertex.edges.iter().fold(Quantity::ZERO, |sum, edge| {
                    let (call, cost) = (self.call_of(vertex, edge), weight_and_cost(stepper, edge.weight).1);
                    let inside = call.map_or(Quantity::ZERO, |call| self.cost(call, true));
                    let cost = &inside + &(&self.chance(stepper, vertex, edge) * &cost);
                    &sum + &(&cost * &self.divergence[edge.to as usize].0)
                })
            };
            let costs =
                self.totals(stepper, &open, spent, |vertex| self.divergence[vertex].1.clone(), self.accuracy, budget);
            open.into_iter().zip(costs).for_each(|(vertex, cost)| self.divergence[vertex].1 = cost);
        }
    }

    /// The probability that a vertex takes an edge.
    fn chance(&self, stepper: &Stepper, vertex: &Vertex, edge: &Edge) -> Quantity {
        self.call_of(vertex, edge)
            .map_or_else(|| stepper.weights().get(edge.weight).0, |call| self.solver.value(call).clone())
    }

    /// For some vertices, in ascending order, the expected total of `reward` over the vertices that a run visits, those
    /// of its calls included. `known` gives the totals of the other vertices.
    fn totals(
        &self,
        stepper: &Stepper,
        vertices: &[usize],
        reward: impl Fn(&Vertex) -> Quantity,
        known: impl Fn(usize) -> Quantity,
        accuracy: Accuracy,
        budget: &Budget,
    ) -> Vec<Quantity> {
        if vertices.is_empty() {
            return Vec::new();
        }
        let mut system = System::default();
        let unknowns: Vec<_> = vertices.iter().map(|_| system.expectation()).collect();
        for (&index, &unknown) in vertices.iter().zip(&unknowns) {
            let (vertex, mut sum) = (&self.vertices[index], system.sum(unknown));
            sum.scaled(reward(vertex), &[]);
            let onward = vertex.edges.iter().map(|edge| (edge.to, self.chance(stepper, vertex, edge)));
            for (next, chance) in onward.chain(vertex.entry.map(|entry| (entry, Quantity::ONE))) {
                match vertices.binary_search(&(next as usize)) {
                    Ok(position) => sum.scaled(chance, &[unknowns[position]]),
                    Err(_) => sum.scaled(&chance * &known(next as usize), &[]),
                };
            }
        }
        let mut solver = Solver::new(accuracy);
        solver.extend(&system, budget);
        unknowns.into_iter().map(|unknown| solver.value(unknown).clone()).collect()
    }
}

fn weight_and_cost(stepper: &Stepper, id: WeightId) -> (Quantity, Quantity) {
    let (weight, tag) = stepper.weights().get(id);
    (weight, stepper.label(tag).ticks.to_quantity())
}

fn is_positive(number: &Quantity) -> bool {
    number.compare(&Quantity::ZERO) == Some(std::cmp::Ordering::Greater)
}
