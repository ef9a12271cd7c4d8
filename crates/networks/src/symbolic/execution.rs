//! Statements on terms. Loops are unrolled until no value that their guard may have says to go on.

use std::collections::BTreeSet;

use surely_base::{Failure, Span};
use surely_ir::program::{Law, Loop, ProcId, Program, Statement, StatementKind};
use surely_ir::{Domain, Expr, FaultKind, Value};

use super::{Scrutiny, Status, Symbolic, Term};

/// The most rounds of one loop, the most that may hang on chance, and the most nested calls.
const MOST_ROUNDS: usize = 1 << 22;
const MOST_RANDOM_ROUNDS: usize = 2_000;
const DEEPEST_CALL: usize = 500;

/// The state in which a random branch began, for the worlds that do not take it.
struct Bypass {
    taken: Term,
    variables: Vec<Term>,
    status: Term,
}

/// A run of a program. The slot after the program's variables holds the value that was returned last.
struct Run<'a> {
    program: &'a Program,
    state: &'a mut Symbolic,
    /// For each call in progress, whether it stores a value.
    calls: Vec<bool>,
}

impl Symbolic {
    /// Runs a whole program from its initial state.
    pub(crate) fn run(&mut self, program: &Program) -> Result<(), Failure> {
        let initial = program.variables.iter().map(|variable| variable.initial.clone());
        self.variables = initial.chain([Value::Int(0)]).map(Term::Constant).collect();
        Run { program, state: self, calls: Vec::new() }.routine(&program.body, Span::NONE)
    }
}

impl Run<'_> {
    /// Runs a body, after which the worlds that have returned go on.
    fn routine(&mut self, body: &[Statement], span: Span) -> Result<(), Failure> {
        let outer = std::mem::replace(&mut self.state.status, Status::Running.term());
        self.block(body)?;
        self.leave(None, span)?;
        let own = std::mem::replace(&mut self.state.status, outer);
        self.state.follow(
            own.map(
                |status| if *status == Status::Returned.value() { Status::Running.value() } else { status.clone() },
            ),
        )
    }

    fn block(&mut self, block: &[Statement]) -> Result<(), Failure> {
        self.guarded(|run, bypasses| run.sequence(block, bypasses))
    }

    /// Runs statements, and leaves the worlds that have returned aside, where they cannot blur the counter of a loop.
    fn sequence(&mut self, block: &[Statement], bypasses: &mut Vec<Bypass>) -> Result<(), Failure> {
        for statement in block {
            if !self.enter(Term::Constant(true.into()), bypasses)? {
                break;
            }
            stacker::maybe_grow(256 << 10, 4 << 20, || self.statement(statement))?;
        }
        Ok(())
    }

    /// Does work that may [`Run::enter`] branches, and then lets the worlds that bypassed them join again.
    fn guarded(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Vec<Bypass>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut bypasses = Vec::new();
        work(self, &mut bypasses)?;
        bypasses.into_iter().rev().try_for_each(|bypass| self.join(bypass, &Status::Running.term()))
    }

    /// Goes on only in the worlds where the condition holds and nothing has returned, and says whether there may be any.
    ///
    /// Worlds that have ended in another way need no protection: their status is final, and their variables are not read.
    fn enter(&mut self, mut taken: Term, bypasses: &mut Vec<Bypass>) -> Result<bool, Failure> {
        let (status, running) = (self.state.status.clone(), Status::Running.value());
        self.state.spend(4)?;
        if !status.results().contains(&running) {
            return Ok(false);
        }
        if status.results().contains(&Status::Returned.value()) {
            taken = self
                .state
                .combine(&[&taken, &status], |both| (*both[0] == true.into() && *both[1] == running).into())?;
        }
        if taken.as_constant().is_some() {
            return Ok(taken.is(&true.into()));
        }
        bypasses.push(self.fork(taken)?);
        Ok(true)
    }

    fn fork(&mut self, taken: Term) -> Result<Bypass, Failure> {
        self.state.spend(self.state.variables.len() / 4)?;
        let status = std::mem::replace(&mut self.state.status, Status::Running.term());
        Ok(Bypass { taken, variables: self.state.variables.clone(), status })
    }

    /// Merges the worlds that took a branch with the others, whose own way ended with `elsewhere`.
    fn join(&mut self, Bypass { taken, variables, status }: Bypass, elsewhere: &Term) -> Result<(), Failure> {
        let state = &mut *self.state;
        let own = std::mem::replace(&mut state.status, status);
        let may = |end: Status| [&own, elsewhere].map(|status| status.results().contains(&end.value()));
        let (run, returned) = (may(Status::Running), may(Status::Returned));
        for (slot, other) in variables.into_iter().enumerate() {
            // Of a procedure that has returned, only the result is read.
            let outlasts = self.calls.is_empty() || slot == self.program.variables.len();
            match [0, 1].map(|side| run[side] || (returned[side] && outlasts)) {
                [false, _] => state.variables[slot] = other,
                [true, true] if !state.variables[slot].is_same(&other) => {
                    state.variables[slot] = state.merge(&taken, &state.variables[slot].clone(), &other)?;
                }
                _ => {}
            }
        }
        let merged = state.merge(&taken, &own, elsewhere)?;
        state.follow(merged)
    }

    fn branch(&mut self, condition: Term, then: &[Statement], otherwise: &[Statement]) -> Result<(), Failure> {
        if condition.as_constant().is_some() {
            return self.block(if condition.is(&true.into()) { then } else { otherwise });
        }
        let mut bypass = self.fork(condition)?;
        self.block(otherwise)?;
        std::mem::swap(&mut self.state.variables, &mut bypass.variables);
        let elsewhere = std::mem::replace(&mut self.state.status, Status::Running.term());
        self.block(then)?;
        self.join(bypass, &elsewhere)
    }

    /// Notes which expressions are about to be evaluated, if a fault is to show their variables.
    fn announce<'e>(&mut self, expressions: impl FnOnce() -> Vec<&'e Expr>) {
        if self.state.scrutiny == Scrutiny::States {
            let read: BTreeSet<_> = expressions().into_iter().flat_map(Expr::variables).collect();
            self.state.reading = read.into_iter().collect();
        }
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Failure> {
        let span = statement.span;
        self.announce(|| statement.kind.expressions());
        match &statement.kind {
            StatementKind::Abort => self.state.follow(Status::Diverged.term())?,
            StatementKind::Assign(target, value) => {
                self.state.variables[target.index()] = self.state.evaluate(value)?
            }
            StatementKind::Draw(target, law) => {
                let law = law.try_map(|parameter| self.state.evaluate(parameter))?;
                self.state.variables[target.index()] = self.state.draw(&law, span)?;
            }
            StatementKind::Call { target, procedure, arguments } => {
                let result = self.call(*procedure, arguments, target.is_some())?;
                target.iter().for_each(|target| self.state.variables[target.index()] = result.clone());
            }
            StatementKind::Return(value) => self.leave(value.as_ref(), span)?,
            StatementKind::Observe(condition) => {
                let condition = self.state.evaluate(condition)?;
                self.observe(&condition)?;
            }
            StatementKind::Weigh(value, law) => self.weigh(value, law, span)?,
            StatementKind::Tick(cost) => drop(self.state.evaluate(cost)?),
            StatementKind::If(guard, then, otherwise) => {
                let guard = self.state.evaluate(guard)?;
                self.branch(guard, then, otherwise)?;
            }
            StatementKind::Choice(probability, first, second) => {
                let law = Law::Flip(self.state.evaluate(probability)?);
                let coin = self.state.draw(&law, probability.span())?;
                self.branch(coin, first, second)?;
            }
            StatementKind::Loop(inner) => self.repeat(inner)?,
            StatementKind::For(item, list, body) => self.guarded(|run, bypasses| {
                let list = run.state.evaluate(list)?;
                for (present, element) in run.state.elements(&list)? {
                    if !run.enter(present, bypasses)? {
                        break;
                    }
                    run.state.variables[item.index()] = element;
                    run.block(body)?;
                }
                Ok(())
            })?,
            StatementKind::Normalise(_) => return Err(Failure::Refused("a `query` block has no circuit".into())),
            _ => return Err(Failure::Refused("a program with a scheduler or with processes has no circuit".into())),
        }
        Ok(())
    }

    fn observe(&mut self, condition: &Term) -> Result<(), Failure> {
        self.state
            .follow(condition.map(|met| if *met == true.into() { Status::Running } else { Status::Violated }.value()))
    }

    /// Weighing by a probability is observing a coin with that bias.
    fn weigh(&mut self, value: &Expr, law: &Law<Expr>, span: Span) -> Result<(), Failure> {
        if law.is_continuous() {
            return Err(Failure::Refused("a density is no probability, and has no circuit".into()));
        }
        let value = self.state.evaluate(value)?;
        let law = law.try_map(|parameter| self.state.evaluate(parameter))?;
        let operands: Vec<&Term> = law.parameters().into_iter().chain([&value]).collect();
        let budget = self.state.budget.clone();
        let mass = self.state.apply(&operands, span, |values| {
            let mass = super::operations::instance(&law, values).mass(values[values.len() - 1], &budget)?;
            Value::from_quantity(mass).ok_or(FaultKind::Undefined("the probability of this value"))
        })?;
        let coin = self.state.draw(&Law::Flip(mass), span)?;
        self.observe(&coin)
    }

    /// A loop whose end hangs on chance gets only a part of the effort, as it may well have no bound.
    fn repeat(&mut self, inner: &Loop) -> Result<(), Failure> {
        let reserve = self.state.effort - self.state.effort / 8;
        self.guarded(|run, bypasses| {
            for _ in 0..MOST_ROUNDS {
                run.sequence(&inner.head, bypasses)?;
                run.announce(|| vec![&inner.guard]);
                let guard = run.state.evaluate(&inner.guard)?;
                if !run.enter(guard, bypasses)? {
                    return Ok(());
                }
                let before = run.state.variables.clone();
                run.sequence(&inner.body, bypasses)?;
                let plain = inner.head.is_empty() && run.state.status.is(&Status::Running.value());
                let hopeless =
                    bypasses.len() > MOST_RANDOM_ROUNDS || (!bypasses.is_empty() && run.state.effort < reserve);
                if hopeless || (plain && look_alike(&before, &run.state.variables)) {
                    break;
                }
            }
            Err(Failure::Refused("a circuit needs a bound on the rounds of each loop, and none was found".into()))
        })
    }

    fn call(&mut self, procedure: ProcId, arguments: &[Expr], stores: bool) -> Result<Term, Failure> {
        if self.calls.len() == DEEPEST_CALL {
            return Err(Failure::Refused("a recursion has no small bound on its depth".into()));
        }
        let arguments =
            arguments.iter().map(|argument| self.state.evaluate(argument)).collect::<Result<Vec<_>, _>>()?;
        let (definition, result) = (self.program.procedure(procedure), self.program.variables.len());
        self.state.spend(result / 4)?;
        let outer = self.state.variables.clone();
        for (id, variable) in self.program.indexed_variables().filter(|(_, variable)| variable.owner == Some(procedure))
        {
            self.state.variables[id.index()] = Term::Constant(variable.initial.clone());
        }
        definition
            .parameters
            .iter()
            .zip(arguments)
            .for_each(|(id, argument)| self.state.variables[id.index()] = argument);
        self.state.variables[result] =
            Term::Constant(definition.result.as_ref().map_or(Value::Int(0), |ty| ty.default_value()));
        self.calls.push(stores);
        self.routine(&definition.body, definition.span)?;
        self.calls.pop();
        Ok(std::mem::replace(&mut self.state.variables, outer).swap_remove(result))
    }

    fn leave(&mut self, value: Option<&Expr>, span: Span) -> Result<(), Failure> {
        let status = match value {
            Some(value) => {
                self.state.variables[self.program.variables.len()] = self.state.evaluate(value)?;
                Status::Returned.value()
            }
            None if self.calls.last() == Some(&true) => {
                self.state.status_of(FaultKind::Undefined("the result of a call that ends without a value"), span)
            }
            None => Status::Returned.value(),
        };
        self.state.follow(Term::Constant(status))
    }
}

/// Whether each variable may have the same values in two states, which is a sign that a loop makes no progress.
fn look_alike(before: &[Term], after: &[Term]) -> bool {
    let alike = |(a, b): (&Term, &Term)| a.is_same(b) || (matches!(a, Term::Random(_)) && a.results() == b.results());
    before.iter().zip(after).all(alike)
}
