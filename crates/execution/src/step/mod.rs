//! The operational semantics of a program, as a generator of states.
//!
//! A transition runs from one place where the program stops to the next: at most one choice of the scheduler, then at
//! most one draw, with all the deterministic code before, between and after them. A state holds only the variables that
//! matter there.

mod branching;
mod calls;
mod code;
mod fusion;
mod instruction;
mod packing;
mod plan;
mod processes;
mod registers;
mod runner;
mod shortcut;
mod tables;

pub(crate) use code::{Code, Reading};
pub(crate) use packing::Place;
pub(crate) use plan::Plan;
pub(crate) use runner::{Class, Decision, Runner, Sink};
pub(crate) use tables::Label;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use surely_base::{Budget, Diagnostic, Failure, Span};
use surely_equations::Kind;
use surely_ir::program::{Flow, NodeId};
use surely_ir::{BinaryOp, Expr, Type, VarId};
use surely_machine::{Expander, Generator, Layout, Rows, States, Weights};

use crate::summary::Summaries;
use calls::Frame;
use instruction::Instruction;
use packing::Packing;
use runner::Scratch;

pub(crate) type Table<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;

/// The states and transitions of a plan.
pub(crate) struct Stepper {
    pub(crate) plan: Plan,
    instructions: Vec<Instruction>,
    atoms: Vec<Code>,
    packing: Packing,
    weights: Weights,
    /// What the tags of the weights stand for.
    labels: Mutex<Table<Arc<Label>>>,
    /// The frames of all stacks. A state holds the position of its top frame, plus one.
    frames: Mutex<Table<Arc<Frame>>>,
    pub(crate) summaries: Mutex<Summaries>,
    /// The caches of the runners that are not at work.
    idle: Mutex<Vec<Scratch>>,
    warnings: Mutex<Vec<Diagnostic>>,
    /// The effort so far, in units of about one transition.
    work: AtomicU64,
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stepper {
    /// `exact` says whether the tables of calls are owed in fractions.
    pub(crate) fn new(plan: Plan, exact: bool) -> Stepper {
        let mut instructions: Vec<_> = plan.analysis.steps().map(|(id, _)| Instruction::new(&plan, id)).collect();
        fusion::fuse(&plan, &mut instructions);
        Stepper {
            packing: Packing::new(&plan, &instructions),
            instructions,
            atoms: plan.atoms.iter().map(Code::new).collect(),
            plan,
            weights: Weights::default(),
            labels: Mutex::new(Table::from_iter([Arc::new(Label::default())])),
            frames: Mutex::default(),
            summaries: Mutex::new(Summaries::new(exact)),
            idle: Mutex::default(),
            warnings: Mutex::default(),
            work: AtomicU64::new(0),
        }
    }

    pub(crate) fn place(&self, state: &[u64]) -> Place {
        self.packing.place(state)
    }

    /// The states at a place, as an expression over the layout.
    pub(crate) fn is_at(&self, place: Place) -> Expr {
        let mut state = vec![0; self.layout().width()];
        self.packing.set_place(&mut state, place);
        let position = Expr::variable(self.packing.position, Type::Int, Span::NONE);
        position.with(BinaryOp::Eq, Expr::literal(self.layout().get(&state, self.packing.position)))
    }

    /// The node at which a state stands, and those at which its processes wait.
    pub(crate) fn nodes(&self, state: &[u64]) -> impl Iterator<Item = NodeId> {
        let running = if let Place::Node(node) = self.place(state) { Some(node) } else { None };
        let waiting =
            |thread| self.layout().get(state, self.packing.process(thread)).as_small().filter(|&node| node != 0);
        running
            .into_iter()
            .chain((1..=self.plan.analysis.threads.count).filter_map(waiting).map(|node| NodeId(node as u32)))
    }

    pub(crate) fn may_stop_at(&self, node: NodeId) -> bool {
        self.instruction(node).may_be_state()
    }

    /// Whether a variable of the layout says something that the places of a state do not.
    pub(crate) fn is_data(&self, variable: VarId) -> bool {
        variable != self.packing.position && (variable <= self.packing.result || variable >= self.packing.atom(0))
    }

    /// The variable of the layout that says how many outcomes of the draw at hand are known not to have come.
    pub(crate) fn tail(&self) -> VarId {
        self.packing.tail
    }

    /// The variable of the layout that holds the truth of an atom.
    pub(crate) fn atom(&self, index: usize) -> VarId {
        self.packing.atom(index)
    }

    pub(crate) fn label(&self, tag: u32) -> Arc<Label> {
        Arc::clone(&locked(&self.labels)[tag as usize])
    }

    pub(crate) fn work(&self) -> u64 {
        self.work.load(Relaxed)
    }

    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        locked(&self.warnings).clone()
    }

    pub(crate) fn warn(&self, warning: Diagnostic) {
        let mut warnings = locked(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    fn instruction(&self, node: NodeId) -> &Instruction {
        &self.instructions[node.index()]
    }
}

impl Generator for Stepper {
    fn kind(&self) -> Kind {
        Kind::Discrete
    }

    fn layout(&self) -> &Arc<Layout> {
        &self.packing.layout
    }

    fn weights(&self) -> &Weights {
        &self.weights
    }

    fn initial_states(&self, budget: &Budget) -> Result<States, Failure> {
        let mut states = States::new(self.layout().width());
        states.push(&Runner::new(self, budget, false).initial()?);
        Ok(states)
    }

    fn expander(&self, budget: &Budget) -> Box<dyn Expander + Send + '_> {
        Box::new(Runner::new(self, budget, false))
    }
}

impl Expander for Runner<'_> {
    fn expand(&mut self, state: &[u64], rows: &mut Rows) -> Result<(), Failure> {
        let stepper = self.stepper;
        let (Place::Node(node), false) = (stepper.place(state), self.own.shortcuts.is_empty()) else {
            return self.successors(state, rows);
        };
        match self.own.shortcuts[node.index()].take(stepper.layout(), state, rows) {
            Some(effort) => self.work += effort,
            None => {
                self.successors(state, rows)?;
                if node != Flow::HALT {
                    self.own.shortcuts[node.index()].miss(node, stepper, &mut self.own.tables);
                }
            }
        }
        Ok(())
    }
}
