//! The denotational semantics, naively and in floats: a statement maps a valuation to a distribution over endings.
//!
//! It shares nothing with the engine but the meaning of expressions and of finite laws. A loop is solved by
//! eliminating its valuations one by one, and a scheduler is a table from choices and valuations to sides.

use std::collections::BTreeMap;

use surely_ir::program::{Loop, Program, Statement, StatementKind};
use surely_ir::{Expr, Value, VarId};

/// A loop gives up on valuations with a larger number.
const HORIZON: f64 = 70.0;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum End {
    State(Vec<Value>),
    /// At the head of the loop that is being solved.
    Again(Vec<Value>),
    Returned(Value),
    Violated,
    Diverged,
    Lost,
}

/// For each ending, its probability and the cost summed over its runs.
pub(crate) type Endings = BTreeMap<End, (f64, f64)>;

pub(crate) struct Oracle<'a> {
    program: &'a Program,
    /// The choices that were met, in order, and the side that is taken at each.
    sides: Vec<((u32, Vec<Value>), bool)>,
}

fn certain(end: End) -> Endings {
    Endings::from([(end, (1.0, 0.0))])
}

fn add(sum: &mut Endings, part: Endings, (p, cost): (f64, f64)) {
    for (end, (q, more)) in part.into_iter().filter(|_| p > 0.0) {
        let entry = sum.entry(end).or_default();
        *entry = (entry.0 + p * q, entry.1 + p * more + cost * q);
    }
}

fn with(state: &[Value], target: VarId, value: Value) -> Vec<Value> {
    let mut state = state.to_vec();
    state[target.index()] = value;
    state
}

/// The endings of a program under each scheduler without memory, unless there are more than `most` of those.
pub(crate) fn under_each_scheduler(program: &Program, most: usize) -> Option<Vec<Endings>> {
    let (mut oracle, mut all) = (Oracle { program, sides: Vec::new() }, Vec::new());
    while all.len() < most {
        all.push(oracle.block(&program.body, oracle.initial()));
        while oracle.sides.pop_if(|side| !side.1).is_some() {}
        match oracle.sides.last_mut() {
            Some(side) => side.1 = false,
            None => return Some(all),
        }
    }
    None
}

impl Oracle<'_> {
    fn initial(&self) -> Vec<Value> {
        self.program.variables.iter().map(|variable| variable.initial.clone()).collect()
    }

    fn then(&mut self, first: Endings, mut next: impl FnMut(&mut Self, Vec<Value>) -> Endings) -> Endings {
        let mut sum = Endings::new();
        for (end, weight) in first {
            add(&mut sum, if let End::State(state) = end { next(self, state) } else { certain(end) }, weight);
        }
        sum
    }

    fn block(&mut self, block: &[Statement], state: Vec<Value>) -> Endings {
        let step = |endings, statement| self.then(endings, |oracle, state| oracle.statement(statement, state));
        block.iter().fold(certain(End::State(state)), step)
    }

    fn statement(&mut self, statement: &Statement, state: Vec<Value>) -> Endings {
        let value = |expr: &Expr| expr.evaluate(&state).unwrap();
        let mut sum = Endings::new();
        match &statement.kind {
            StatementKind::Abort => return certain(End::Diverged),
            StatementKind::Assign(target, expr) => return certain(End::State(with(&state, *target, value(expr)))),
            StatementKind::Return(Some(expr)) => return certain(End::Returned(value(expr))),
            StatementKind::Observe(test) if value(test) == false.into() => return certain(End::Violated),
            StatementKind::Observe(_) => return certain(End::State(state)),
            StatementKind::Tick(cost) => {
                add(&mut sum, certain(End::State(state.clone())), (1.0, value(cost).approximate()))
            }
            StatementKind::Draw(target, law) => {
                for (outcome, p) in law.map(value).outcomes(0, &surely_base::Budget::unlimited()).unwrap().masses {
                    let p = Value::from_quantity(p).unwrap().approximate();
                    add(&mut sum, certain(End::State(with(&state, *target, outcome))), (p, 0.0));
                }
            }
            StatementKind::If(test, a, b) => return self.block(if value(test) == true.into() { a } else { b }, state),
            StatementKind::Choice(p, a, b) => {
                let p = value(p).approximate();
                for (block, p) in [(a, p), (b, 1.0 - p)].into_iter().filter(|way| way.1 > 0.0) {
                    add(&mut sum, self.block(block, state.clone()), (p, 0.0));
                }
            }
            StatementKind::Demonic(a, b) => {
                let key = (statement.span.start, state.clone());
                if self.sides.iter().all(|side| side.0 != key) {
                    self.sides.push((key.clone(), true));
                }
                let left = self.sides.iter().any(|side| side.0 == key && side.1);
                return self.block(if left { a } else { b }, state);
            }
            StatementKind::Call { target, procedure, arguments } => {
                let (procedure, mut inner) = (self.program.procedure(*procedure), self.initial());
                procedure
                    .parameters
                    .iter()
                    .zip(arguments)
                    .for_each(|(id, argument)| inner[id.index()] = value(argument));
                for (end, weight) in self.block(&procedure.body, inner) {
                    let end = if let End::Returned(result) = end {
                        End::State(with(&state, target.unwrap(), result))
                    } else {
                        end
                    };
                    add(&mut sum, certain(end), weight);
                }
            }
            StatementKind::For(item, list, body) => {
                let round = |endings, next: &Value| {
                    self.then(endings, |oracle, state| oracle.block(body, with(&state, *item, next.clone())))
                };
                return value(list).as_list().unwrap().iter().fold(certain(End::State(state.clone())), round);
            }
            StatementKind::Loop(inner) => return self.repetition(inner, state),
            other => panic!("the generator makes no {other:?}"),
        }
        sum
    }

    fn round(&mut self, inner: &Loop, state: Vec<Value>) -> Endings {
        if state.iter().any(|value| value.approximate().abs() > HORIZON) {
            return certain(End::Lost);
        }
        let tested = self.block(&inner.head, state);
        self.then(tested, |oracle, state| {
            if inner.guard.evaluate(&state).unwrap() == false.into() {
                return certain(End::State(state));
            }
            let after = oracle.block(&inner.body, state);
            oracle.then(after, |_, state| certain(End::Again(state)))
        })
    }

    fn repetition(&mut self, inner: &Loop, start: Vec<Value>) -> Endings {
        let (mut rows, mut pending) = (BTreeMap::new(), vec![start.clone()]);
        while let Some(state) = pending.pop() {
            if let std::collections::btree_map::Entry::Vacant(slot) = rows.entry(state.clone()) {
                let heads = slot.insert(self.round(inner, state)).keys();
                pending
                    .extend(heads.filter_map(|end| if let End::Again(next) = end { Some(next.clone()) } else { None }));
            }
        }
        let mut result = certain(End::Again(start));
        while let Some((state, mut row)) = rows.pop_last() {
            let (key, mut solved) = (End::Again(state), Endings::new());
            let cost = row.remove(&key).map_or(0.0, |own| own.1);
            let leaves: f64 = row.values().map(|weight| weight.0).sum();
            if row.is_empty() {
                solved = certain(End::Diverged);
            } else {
                add(&mut solved, row, (1.0 / leaves, cost / (leaves * leaves)));
            }
            for other in rows.values_mut().chain([&mut result]) {
                other.remove(&key).into_iter().for_each(|weight| add(other, solved.clone(), weight));
            }
        }
        result
    }
}
