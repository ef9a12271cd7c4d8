//! Compiling a control-flow graph to basic blocks.
//!
//! How a list variable is kept depends on everything that is assigned to it, so the program is compiled again whenever
//! an assignment did not fit. A variable's shape can widen only twice.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use surely_base::number::rational::ratio;
use surely_base::{Budget, Diagnostic, Failure, Span};
use surely_ir::program::{Flow, Law, Node, NodeId, ProcId, Program, Role, StatementKind, Step, Variable};
use surely_ir::{BinaryOp, Comprehension, Expr, Type, UnaryOp, VarId};

use super::code::{Block, BlockId, Code, Draw, Exit, Held, Operation, Purpose, Register};
use super::expressions::Writer;
use super::rounding::Fits;
use super::{Mode, Reading};

pub(super) fn compile(program: &Program, readings: &[Reading], mode: Mode, budget: &Budget) -> Result<Code, Failure> {
    refuse_what_cannot_run(program, mode.uniform)?;
    let flow = Flow::new(program);
    let live = flow.liveness(readings.iter().filter_map(Reading::expr).flat_map(Expr::variables), budget)?;
    let mut arrivals = vec![0u32; flow.nodes.len()];
    flow.nodes.iter().flat_map(|node| node.step.successors()).for_each(|next| arrivals[next.index()] += 1);
    let (mut shapes, mut variables, mut made_up) = (FxHashMap::default(), flow.variables.clone(), FxHashMap::default());
    let mut fits = Fits::new(program, &flow, &Vec::from_iter(readings.iter().filter_map(Reading::expr)));
    loop {
        let (writer, code) = (Writer::new(shapes, fits, readings.len()), Code { variables, ..Code::default() });
        let (flow, live, arrivals, places) = (&flow, &live[..], &arrivals[..], Default::default());
        let mut pass = Pass { program, mode, flow, live, arrivals, readings, writer, code, places, made_up };
        pass.run(budget)?;
        if !pass.writer.widened {
            return Ok(Code { slots: pass.writer.slots, registers: pass.writer.most_registers, ..pass.code });
        }
        (shapes, fits, variables, made_up) = (pass.writer.shapes, pass.writer.fits, pass.code.variables, pass.made_up);
    }
}

fn refuse_what_cannot_run(program: &Program, uniform: bool) -> Result<(), Failure> {
    if let Some(parameter) = program.variables.iter().find(|variable| matches!(variable.role, Role::Parameter)) {
        let error = Diagnostic::error(parameter.span, format!("the parameter `{}` has no value", parameter.name));
        return Err(error.with_help(format!("give it one with `-c {}=..`", parameter.name)).into());
    }
    if let Some(statement) = program.nondeterminism().filter(|_| !uniform) {
        let error =
            Diagnostic::error(statement.span, "this choice is left to a scheduler, and sampling needs to know which");
        return Err(error.with_help("name one with `--scheduler`, or let `--uniform` choose by fair dice").into());
    }
    match program.find(|kind| matches!(kind, StatementKind::Par(_) | StatementKind::Normalise(_))) {
        Some(_) => Err(Failure::Refused(
            "programs with `par` or `query` blocks are for `check`, or need a `--scheduler`".into(),
        )),
        None => Ok(()),
    }
}

/// Where a block starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Start,
    At(NodeId),
    /// On entering a procedure.
    Entry(ProcId),
    /// On returning to the call at this node.
    After(NodeId),
    /// Where a run waits for ever.
    Blocked,
}

/// A variable that the program does not have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MadeUp {
    Ticks,
    Result(ProcId),
    /// One of the temporaries of a node.
    Temporary(NodeId, usize),
}

struct Pass<'a> {
    program: &'a Program,
    mode: Mode,
    flow: &'a Flow,
    live: &'a [FixedBitSet],
    arrivals: &'a [u32],
    readings: &'a [Reading],
    writer: Writer,
    code: Code,
    places: indexmap::IndexSet<Place>,
    made_up: FxHashMap<MadeUp, VarId>,
}

impl Pass<'_> {
    fn run(&mut self, budget: &Budget) -> Result<(), Failure> {
        self.places.insert(Place::Start);
        while let Some(&place) = self.places.get_index(self.code.blocks.len()) {
            budget.check()?;
            let first = match place {
                Place::Start => self.start(),
                Place::At(node) => node,
                Place::Entry(procedure) => self.flow.entries[procedure.index()],
                Place::After(call) => self.resume(call),
                Place::Blocked => Flow::HALT,
            };
            let is_head = matches!((place, &self.flow.node(first).step), (Place::At(_), Step::LoopHead(_)));
            let is_step = is_head || matches!(place, Place::Entry(_));
            let exit = match place {
                Place::Blocked => self.finish(false),
                _ => self.straight(first, matches!(place, Place::At(_))),
            };
            let needs_result = matches!(place, Place::After(call) if self.flow.node(call).step.target().is_some());
            self.code.blocks.push(Block {
                rank: first.index(),
                is_step,
                needs_result,
                operations: self.writer.finish(),
                exit,
            });
        }
        Ok(())
    }

    fn block(&mut self, place: Place) -> BlockId {
        self.places.insert_full(place).0
    }

    /// The block at a node, once the variables that are live there have been stored.
    fn leave<const N: usize>(&mut self, nodes: [NodeId; N]) -> [BlockId; N] {
        self.flush(&nodes);
        nodes.map(|node| self.block(Place::At(node)))
    }

    fn flush(&mut self, nodes: &[NodeId]) {
        let (own, live, variables) = (self.flow.variables.len(), self.live, &self.code.variables);
        self.writer.flush(|variable| match variable.index() {
            index if index < own => nodes.iter().any(|node| live[node.index()].contains(index)),
            index => !matches!(variables[index].role, Role::Temporary),
        });
    }

    fn make_up(&mut self, name: MadeUp, ty: &Type) -> (VarId, Expr) {
        let variables = &mut self.code.variables;
        let id = *self.made_up.entry(name).or_insert_with(|| {
            let role = if matches!(name, MadeUp::Temporary(..)) { Role::Temporary } else { Role::Bound };
            variables.push(Variable::new("", ty.clone(), role, Span::NONE));
            VarId::new(variables.len() - 1)
        });
        (id, Expr::variable(id, variables[id.index()].ty.clone(), Span::NONE))
    }

    fn live_at(&self, node: NodeId) -> Vec<VarId> {
        self.live[node.index()].ones().map(VarId::new).collect()
    }

    fn initialise(&mut self, variable: VarId) {
        self.writer.assign(variable, &Expr::literal(self.flow.variables[variable.index()].initial.clone()));
    }

    fn start(&mut self) -> NodeId {
        self.live_at(self.flow.start).into_iter().for_each(|variable| self.initialise(variable));
        if self.readings.contains(&Reading::Ticks) {
            let (ticks, _) = self.make_up(MadeUp::Ticks, &Type::Real);
            self.writer.assign(ticks, &Expr::literal(0));
        }
        self.flow.start
    }

    /// Compiles nodes up to the end of the block. If `is_own`, the first node is where this very block starts.
    fn straight(&mut self, mut node: NodeId, mut is_own: bool) -> Exit {
        loop {
            let is_shared = self.arrivals[node.index()] > 1 || matches!(self.flow.node(node).step, Step::LoopHead(_));
            if !std::mem::take(&mut is_own) && (is_shared || self.writer.is_full()) {
                return Exit::Jump(self.leave([node])[0]);
            }
            match self.node(node) {
                Ok(next) => {
                    self.note(node);
                    node = next;
                }
                Err(exit) => return exit,
            }
        }
    }

    /// Has the journal show what a node wrote.
    fn note(&mut self, node: NodeId) {
        let Node { step, span, .. } = self.flow.node(node);
        let is_shown = |target: &VarId| self.mode.traced && target.index() < self.program.variables.len();
        if let Some(target) = step.target().filter(is_shown) {
            let inputs = self.writer.inputs([&self.program.read(target)]);
            self.writer.push(Operation::Note(*span, target, inputs));
        }
    }

    /// Compiles one node, and gives the next or the way out of the block.
    fn node(&mut self, node: NodeId) -> Result<NodeId, Exit> {
        let span = self.flow.node(node).span;
        match &self.flow.node(node).step {
            Step::Halt => Err(self.finish(true)),
            Step::LoopHead(next) | Step::Normalise(next) | Step::EndNormalise(next) => Ok(*next),
            Step::Abort | Step::Fork(..) | Step::EndProcess(_) => Err(self.finish(false)),
            Step::Assign(target, value, next) => {
                self.writer.assign(*target, value);
                Ok(*next)
            }
            Step::Draw(target, law, next) => {
                self.draw(node, *target, law);
                Ok(*next)
            }
            Step::Any(target, list, next) => {
                self.draw(node, *target, &Law::Pick(list.clone()));
                Ok(*next)
            }
            Step::Tick(cost, next) => {
                let (ticks, total) = self.make_up(MadeUp::Ticks, &Type::Real);
                if self.readings.contains(&Reading::Ticks) {
                    self.writer.assign(ticks, &total.with(BinaryOp::Add, cost.clone()));
                }
                Ok(*next)
            }
            Step::Branch(condition, then, otherwise) => {
                let condition = self.writer.scalar(condition, Purpose::Number);
                Err(self.branch(condition, *then, *otherwise))
            }
            Step::Choice(probability, first, second) => Err(self.toss(node, probability.clone(), *first, *second)),
            Step::Demonic(first, second) => Err(self.toss(node, Expr::literal(ratio(1, 2)), *first, *second)),
            Step::Await(condition, next) => {
                // With no other process, a false condition blocks for ever.
                let condition = self.writer.scalar(condition, Purpose::Number);
                let [next] = self.leave([*next]);
                Err(Exit::Branch(condition, next, self.block(Place::Blocked)))
            }
            Step::Observe(condition, next) => {
                let condition = self.writer.scalar(condition, Purpose::Number);
                Err(Exit::Observe(condition, self.observation(span), self.leave([*next])[0]))
            }
            Step::Weigh(value, law, next) => {
                let likelihood = self.weigh(node, value, law);
                Err(Exit::Weigh(likelihood, self.observation(span), self.leave([*next])[0]))
            }
            Step::Call(_, procedure, arguments, _) => Err(self.call(node, *procedure, arguments)),
            Step::Return(value) => {
                let owner = self.flow.node(node).owner.filter(|&owner| self.program.procedure(owner).result.is_some());
                if let (Some(owner), Some(value)) = (owner, value) {
                    let (result, _) = self.result(owner);
                    self.writer.assign(result, value);
                }
                self.flush(&[]);
                Err(Exit::Return(value.is_none().then_some(span)))
            }
        }
    }

    /// Observations are numbered in the order of the source, so that the last one violated is the furthest reached.
    fn observation(&mut self, span: Span) -> u32 {
        if self.code.observations.is_empty() {
            let observing =
                self.flow.nodes.iter().filter(|node| matches!(node.step, Step::Observe(..) | Step::Weigh(..)));
            self.code.observations = observing.map(|node| node.span).collect();
            self.code.observations.sort_by_key(|span| span.start);
        }
        self.code.observations.partition_point(|known| known.start < span.start) as u32
    }

    fn branch(&mut self, condition: Register, then: NodeId, otherwise: NodeId) -> Exit {
        let [then, otherwise] = self.leave([then, otherwise]);
        Exit::Branch(condition, then, otherwise)
    }

    fn toss(&mut self, node: NodeId, probability: Expr, first: NodeId, second: NodeId) -> Exit {
        let (coin, _) = self.make_up(MadeUp::Temporary(node, 0), &Type::Bool);
        let heads = self.apply(node, Ok(coin), Law::Flip(probability));
        self.branch(heads, first, second)
    }

    fn draw(&mut self, node: NodeId, target: VarId, law: &Law<Expr>) {
        let span = self.flow.node(node).span;
        let (items, law) = match law {
            Law::Pick(list) => (list.clone(), law.clone()),
            Law::Weighted(terms) => {
                let (values, weights) = terms.iter().cloned().unzip();
                (Expr::list(values, span), Law::Categorical(Expr::list(weights, span)))
            }
            _ => {
                let drawn = self.apply(node, Ok(target), law.clone());
                return self.writer.write(target, Held::Scalar(drawn));
            }
        };
        let (variable, index) = self.make_up(MadeUp::Temporary(node, 0), &Type::Int);
        let drawn = self.apply(node, Ok(variable), law);
        self.writer.write(variable, Held::Scalar(drawn));
        self.writer.assign(target, &items.with(BinaryOp::Index, index));
    }

    fn weigh(&mut self, node: NodeId, value: &Expr, law: &Law<Expr>) -> Register {
        self.code.is_weighted = true;
        let equals = |item: &Expr| item.clone().with(BinaryOp::Eq, value.clone());
        let likelihood = match law {
            Law::Pick(list) => {
                let (variable, item) = self.make_up(MadeUp::Temporary(node, 0), &law.result_type());
                let matching = Comprehension { filter: equals(&item), item, variable, source: list.clone() };
                let count = Expr::comprehension(matching, list.span()).under(UnaryOp::Len);
                count.with(BinaryOp::Div, list.clone().under(UnaryOp::Len))
            }
            Law::Weighted(terms) => {
                let share = |(item, weight): &(Expr, Expr)| {
                    equals(item).under(UnaryOp::Indicator).with(BinaryOp::Mul, weight.clone())
                };
                Expr::chain(BinaryOp::Add, terms.iter().map(share)).unwrap_or_else(|| Expr::literal(0))
            }
            _ => {
                let value = self.writer.scalar(value, Purpose::Number);
                return self.apply(node, Err(value), law.clone());
            }
        };
        let heads = self.writer.number(1.0);
        self.apply(node, Err(heads), Law::Flip(likelihood))
    }

    fn apply(&mut self, node: NodeId, subject: Result<VarId, Register>, law: Law<Expr>) -> Register {
        let parameters = match &law {
            Law::Pick(list) => self.writer.rough(&list.clone().under(UnaryOp::Len)),
            Law::Categorical(list) => self.writer.rough(list),
            _ => {
                let each = law
                    .parameters()
                    .into_iter()
                    .flat_map(|parameter| self.writer.rough(parameter).registers().to_vec());
                Held::Spread(each.collect())
            }
        };
        let inputs = self.writer.inputs(law.parameters());
        let (index, span) = (self.code.draws, self.flow.node(node).span);
        self.code.draws += 1;
        self.writer.emit(|to| Operation::Draw(Box::new(Draw { to, subject, law, parameters, inputs, index, span })))
    }

    fn result(&mut self, procedure: ProcId) -> (VarId, Expr) {
        self.make_up(MadeUp::Result(procedure), self.program.procedure(procedure).result.as_ref().unwrap_or(&Type::Int))
    }

    /// The caller's variables that the call at `node` might overwrite and that are needed after it.
    fn saved(&mut self, node: NodeId) -> Vec<(VarId, std::ops::Range<usize>)> {
        let call = self.flow.node(node);
        let needed = call.owner.map(|_| self.live_at(call.step.successors()[0])).unwrap_or_default();
        let kept = needed.into_iter().filter(|&variable| Some(variable) != call.step.target());
        kept.map(|variable| (variable, self.writer.home(variable))).collect()
    }

    fn call(&mut self, node: NodeId, procedure: ProcId, arguments: &[Expr]) -> Exit {
        let mut values = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            let (variable, value) = self.make_up(MadeUp::Temporary(node, position), argument.ty());
            self.writer.assign(variable, argument);
            values.push(value);
        }
        self.flush(&self.flow.node(node).step.successors());
        let saved = self.saved(node);
        self.writer.push(Operation::Save(saved));
        let (parameters, entry) = (&self.program.procedure(procedure).parameters, self.flow.entries[procedure.index()]);
        for variable in self.live_at(entry) {
            match parameters.iter().position(|&parameter| parameter == variable) {
                Some(position) => self.writer.assign(variable, &values[position]),
                None => self.initialise(variable),
            }
        }
        self.flush(&[entry]);
        Exit::Call(self.block(Place::Entry(procedure)), self.block(Place::After(node)))
    }

    fn resume(&mut self, node: NodeId) -> NodeId {
        let Step::Call(target, procedure, _, next) = self.flow.node(node).step else { return node };
        let saved = self.saved(node);
        self.writer.push(Operation::Restore(saved));
        if let Some(target) = target {
            let (_, result) = self.result(procedure);
            self.writer.assign(target, &result);
            self.note(node);
        }
        next
    }

    /// Stores the readings of a run that terminates, or of one that never will.
    fn finish(&mut self, terminates: bool) -> Exit {
        for (column, reading) in self.readings.iter().enumerate() {
            let register = match reading {
                Reading::Ticks => {
                    let (_, total) = self.make_up(MadeUp::Ticks, &Type::Real);
                    self.writer.scalar(&total, Purpose::Reading(column))
                }
                Reading::Key(expr) | Reading::Number(expr, _) if terminates => {
                    self.writer.scalar(expr, Purpose::Reading(column))
                }
                Reading::Key(_) => self.writer.number(f64::NAN),
                Reading::Number(_, otherwise) => self.writer.number(*otherwise),
            };
            self.writer.push(Operation::Store(column, register));
        }
        Exit::Finish
    }
}
