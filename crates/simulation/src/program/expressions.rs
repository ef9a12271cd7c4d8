//! Compiling expressions to operations on registers: one more domain of the `ir`.
//!
//! Both branches of a condition are computed. That is harmless, as a fault is only a NaN until it is selected.

use std::convert::Infallible;
use std::ops::Range;

use rustc_hash::FxHashMap;
use surely_ir::{BinaryOp, Comprehension, Domain, Expr, Type, UnaryOp, Value, VarId};

use super::code::{Held, Inputs, MAX_SPREAD, Operation, Purpose, Register, Settle, Slot, Table};
use super::exact::number_of;
use super::rounding::{Fit, Fits, is_real};

/// How a variable is kept.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    Scalar,
    Spread(usize),
    /// It is only ever given this one list.
    Table(Table),
    Boxed,
}

impl Shape {
    fn of(held: &Held) -> Shape {
        match held {
            Held::Scalar(_) => Shape::Scalar,
            Held::Spread(items) => Shape::Spread(items.len()),
            Held::Table(table) => Shape::Table(table.clone()),
            Held::Boxed => Shape::Boxed,
        }
    }

    fn join(&self, other: &Shape) -> Shape {
        let length = |shape: &Shape| match shape {
            Shape::Spread(length) => Some(*length),
            Shape::Table(table) => Some(table.numbers.len()).filter(|&length| length <= MAX_SPREAD),
            Shape::Scalar | Shape::Boxed => None,
        };
        match length(self) {
            _ if self == other => self.clone(),
            Some(count) if Some(count) == length(other) => Shape::Spread(count),
            _ => Shape::Boxed,
        }
    }

    fn width(&self) -> usize {
        match self {
            Shape::Scalar => 1,
            Shape::Spread(length) => *length,
            Shape::Table(_) | Shape::Boxed => 0,
        }
    }
}

/// Writes the operations of one block after another.
#[derive(Default)]
pub(super) struct Writer {
    /// What is known of the variables so far. It outlives a pass over the program.
    pub(super) shapes: FxHashMap<VarId, Shape>,
    pub(super) fits: Fits,
    /// Whether a shape had to be widened, which voids this pass.
    pub(super) widened: bool,
    pub(super) slots: usize,
    homes: FxHashMap<VarId, Range<Slot>>,
    pub(super) most_registers: usize,
    operations: Vec<Operation>,
    registers: usize,
    /// The variables that this block has in registers, and those of them that it wrote.
    held: FxHashMap<VarId, Held>,
    written: Vec<VarId>,
    /// The subexpressions of the current statement that are shared, and so already computed.
    known: FxHashMap<usize, (Expr, Held)>,
}

impl Writer {
    /// A writer that starts from these shapes, and leaves the first slots alone.
    pub(super) fn new(shapes: FxHashMap<VarId, Shape>, fits: Fits, slots: usize) -> Writer {
        Writer { shapes, fits, slots, ..Writer::default() }
    }

    pub(super) fn push(&mut self, operation: Operation) {
        self.operations.push(operation);
    }

    fn fresh(&mut self, count: usize) -> Range<Register> {
        self.registers += count;
        self.registers - count..self.registers
    }

    pub(super) fn emit(&mut self, operation: impl FnOnce(Register) -> Operation) -> Register {
        let register = self.fresh(1).start;
        self.push(operation(register));
        register
    }

    pub(super) fn number(&mut self, number: f64) -> Register {
        self.emit(|to| Operation::Constant(to, number))
    }

    /// The operations so far, which start a new block.
    pub(super) fn finish(&mut self) -> Vec<Operation> {
        self.most_registers = self.most_registers.max(std::mem::take(&mut self.registers));
        self.held.clear();
        self.written.clear();
        std::mem::take(&mut self.operations)
    }

    /// Whether the block has as many registers as stay in the cache.
    pub(super) fn is_full(&self) -> bool {
        self.registers > 96
    }

    pub(super) fn home(&mut self, variable: VarId) -> Range<Slot> {
        let width = self.shapes.get(&variable).map_or(0, Shape::width);
        let home = self.homes.entry(variable).or_insert_with(|| {
            self.slots += width;
            self.slots - width..self.slots
        });
        home.clone()
    }

    /// Stores the variables that were written and that pass `is_live`.
    pub(super) fn flush(&mut self, is_live: impl Fn(VarId) -> bool) {
        self.written.sort_unstable();
        self.written.dedup();
        for variable in std::mem::take(&mut self.written).into_iter().filter(|&variable| is_live(variable)) {
            for (slot, register) in self.home(variable).zip(self.held[&variable].registers().to_vec()) {
                self.push(Operation::Store(slot, register));
            }
        }
    }

    pub(super) fn read(&mut self, variable: VarId, ty: &Type) -> Held {
        if let Some(held) = self.held.get(&variable) {
            return held.clone();
        }
        let shape =
            self.shapes.entry(variable).or_insert(if is_scalar(ty) { Shape::Scalar } else { Shape::Boxed }).clone();
        let loaded: Vec<Register> = self.home(variable).map(|slot| self.emit(|to| Operation::Load(to, slot))).collect();
        let held = match shape {
            Shape::Scalar => Held::Scalar(loaded[0]),
            Shape::Spread(_) => Held::Spread(loaded),
            Shape::Table(table) => Held::Table(table),
            Shape::Boxed => Held::Boxed,
        };
        self.held.insert(variable, held.clone());
        held
    }

    pub(super) fn write(&mut self, variable: VarId, held: Held) {
        self.shapes.entry(variable).or_insert_with(|| Shape::of(&held));
        self.held.insert(variable, held);
        self.written.push(variable);
    }

    /// The value of a whole expression, which may still have NaN in it.
    pub(super) fn rough(&mut self, expr: &Expr) -> Held {
        let Ok(held) = self.evaluate(expr);
        self.known.clear();
        held
    }

    pub(super) fn inputs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Inputs {
        let mut inputs = Inputs::new();
        for expr in exprs {
            let free = expr.variables();
            for part in expr.subexpressions() {
                let is_new = |id: &VarId| free.contains(id) && inputs.iter().all(|(known, _)| known != id);
                if let Some(id) = part.as_variable().filter(is_new) {
                    inputs.push((id, self.read(id, part.ty())));
                }
            }
        }
        inputs
    }

    fn settle(&mut self, expr: &Expr, from: Option<Vec<Register>>, width: usize, purpose: Purpose) -> Vec<Register> {
        let inputs = self.inputs([expr]);
        let to = self.fresh(width);
        self.push(Operation::Settle(Box::new(Settle { to: to.clone(), from, purpose, expr: expr.clone(), inputs })));
        to.collect()
    }

    /// A register with the value of an expression, which is never NaN.
    pub(super) fn scalar(&mut self, expr: &Expr, purpose: Purpose) -> Register {
        let from = if let Held::Scalar(register) = self.rough(expr) { Some(vec![register]) } else { None };
        self.settle(expr, from, 1, purpose)[0]
    }

    pub(super) fn assign(&mut self, variable: VarId, expr: &Expr) {
        let value = self.rough(expr);
        let own = if is_scalar(expr.ty()) { Shape::Scalar } else { Shape::of(&value) };
        let shape = self.shapes.get(&variable).map_or(own.clone(), |known| known.join(&own));
        if self.shapes.insert(variable, shape.clone()).is_some_and(|known| known != shape) {
            self.widened = true;
            self.homes.remove(&variable);
        }
        let purpose = Purpose::Variable(variable);
        let held = match shape {
            Shape::Table(table) => Held::Table(table),
            Shape::Scalar if expr.as_constant().is_some_and(|value| !number_of(value).is_nan()) => value,
            Shape::Scalar => {
                let from = Some(value.registers().to_vec()).filter(|from| !from.is_empty());
                Held::Scalar(self.settle(expr, from, 1, purpose)[0])
            }
            Shape::Spread(length) => {
                let from = self.spread(&value);
                Held::Spread(self.settle(expr, from, length, purpose))
            }
            Shape::Boxed => {
                self.settle(expr, None, 0, purpose);
                Held::Boxed
            }
        };
        self.write(variable, held);
    }

    fn spread(&mut self, list: &Held) -> Option<Vec<Register>> {
        match list {
            Held::Spread(items) => Some(items.clone()),
            Held::Table(table) if table.numbers.len() <= MAX_SPREAD => {
                Some(table.numbers.iter().map(|&number| self.number(number)).collect())
            }
            _ => None,
        }
    }

    /// A list in registers. It has items, so that a fault in any part of it shows as a NaN.
    fn gathered(&mut self, items: Option<Vec<Register>>, at: &Expr) -> Held {
        let items = items.filter(|items| (1..=MAX_SPREAD).contains(&items.len()));
        items.map_or_else(|| self.by_reference(at), Held::Spread)
    }

    fn by_reference(&mut self, at: &Expr) -> Held {
        if !is_scalar(at.ty()) {
            return Held::Boxed;
        }
        let inputs = self.inputs([at]);
        Held::Scalar(self.emit(|to| Operation::Attempt(to, at.clone(), inputs)))
    }

    fn apply(&mut self, op: BinaryOp, left: Register, right: Register, whole: bool) -> Register {
        self.emit(|to| Operation::Binary(to, op, left, right, whole))
    }

    fn snap(&mut self, from: Register, scale: Register) -> Register {
        self.emit(|to| Operation::Snap(to, from, scale))
    }

    /// The operator of `at` on two scalars, with the ties between fractions kept. None if the loops cannot keep them.
    fn scalars(&mut self, op: BinaryOp, left: Register, right: Register, at: &Expr) -> Option<Register> {
        use BinaryOp::*;
        let (whole, operands) = (!at.kind().children().any(is_real), self.fits.worst(at.kind().children()));
        if matches!(op, FloorDiv | Mod) && !whole && operands != Fit::Loose {
            return None;
        }
        if op.is_comparison() && operands == Fit::Drifted {
            let gap = self.apply(Sub, left, right, false);
            let (gap, zero) = (self.snap(gap, left), self.number(0.0));
            return Some(self.apply(op, gap, zero, false));
        }
        let result = self.apply(op, left, right, whole);
        Some(match op {
            _ if self.fits.of(at) != Fit::Drifted => result,
            Add | Sub | Monus => self.snap(result, left),
            Min | Max => result,
            Mul | Div if !self.fits.has_ties => result,
            _ => self.snap(result, result),
        })
    }

    fn choose(&mut self, condition: Register, then: Register, otherwise: Register) -> Register {
        self.emit(|to| Operation::Select(to, condition, then, otherwise))
    }

    fn fold(&mut self, op: BinaryOp, list: &Held) -> Option<Register> {
        self.spread(list)?.into_iter().reduce(|total, item| self.apply(op, total, item, false))
    }

    /// `result`, but NaN where an item of the list is, since the reference semantics evaluates them all.
    fn strictly(&mut self, result: Register, list: &Held, expr: &Expr) -> Register {
        let Held::Spread(items) = list else { return result };
        let checked = if expr.as_variable().is_some() { &[][..] } else { items };
        checked.iter().fold(result, |result, &item| self.choose(item, result, result))
    }
}

fn is_scalar(ty: &Type) -> bool {
    ty.element().is_none()
}

/// The operand of an operator at this position.
fn operand(at: &Expr, position: usize) -> &Expr {
    at.kind().children().nth(position).unwrap_or(at)
}

impl Domain for Writer {
    type Value = Held;
    type Error = Infallible;

    fn evaluate(&mut self, expr: &Expr) -> Result<Held, Infallible> {
        if let Some((_, held)) = self.known.get(&expr.address()) {
            return Ok(held.clone());
        }
        let held = self.step(expr)?;
        self.known.insert(expr.address(), (expr.clone(), held.clone()));
        Ok(held)
    }

    fn constant(&mut self, value: &Value, _: &Expr) -> Result<Held, Infallible> {
        let Some(items) = value.as_list() else { return Ok(Held::Scalar(self.number(number_of(value)))) };
        let numbers: std::sync::Arc<[f64]> = items.iter().map(number_of).collect();
        let is_plain = !numbers.is_empty() && numbers.iter().all(|number| !number.is_nan());
        Ok(if is_plain { Held::Table(Table { value: value.clone(), numbers }) } else { Held::Boxed })
    }

    fn variable(&mut self, id: VarId, at: &Expr) -> Result<Held, Infallible> {
        Ok(self.read(id, at.ty()))
    }

    fn unary(&mut self, op: UnaryOp, value: Held, at: &Expr) -> Result<Held, Infallible> {
        let result = match (op, &value) {
            (UnaryOp::Indicator, Held::Scalar(_) | Held::Spread(_)) => return Ok(value),
            (_, &Held::Scalar(from)) => Some(self.emit(|to| Operation::Unary(to, op, from))),
            (UnaryOp::Len, Held::Table(table)) => Some(self.number(table.numbers.len() as f64)),
            (UnaryOp::Len, Held::Spread(items)) => {
                let length = self.number(items.len() as f64);
                Some(self.strictly(length, &value, operand(at, 0)))
            }
            (UnaryOp::Sum, _) => self.spread(&value).and_then(|items| {
                items.into_iter().map(Some).reduce(|total, item| self.scalars(BinaryOp::Add, total?, item?, at))?
            }),
            (UnaryOp::Least, _) => self.fold(BinaryOp::Min, &value),
            (UnaryOp::Greatest, _) => self.fold(BinaryOp::Max, &value),
            _ => None,
        };
        Ok(result.map_or_else(|| self.by_reference(at), Held::Scalar))
    }

    fn binary(&mut self, op: BinaryOp, left: Held, right: Held, at: &Expr) -> Result<Held, Infallible> {
        let result = match (op, &left, &right) {
            (BinaryOp::Range, ..) => None,
            (BinaryOp::Pow | BinaryOp::IntPow, &Held::Scalar(base), _)
                if operand(at, 1).as_constant() == Some(&Value::Int(2)) =>
            {
                self.scalars(BinaryOp::Mul, base, base, at)
            }
            (_, &Held::Scalar(left), &Held::Scalar(right)) => self.scalars(op, left, right, at),
            (BinaryOp::Index, Held::Table(table), &Held::Scalar(index)) => {
                Some(self.emit(|to| Operation::Look(to, index, table.numbers.clone())))
            }
            (BinaryOp::Index, Held::Spread(items), &Held::Scalar(index)) => {
                let fixed =
                    operand(at, 1).as_constant().and_then(|index| items.get(usize::try_from(index.as_small()?).ok()?));
                let item = fixed.copied().unwrap_or_else(|| self.emit(|to| Operation::Pick(to, index, items.clone())));
                Some(self.strictly(item, &left, operand(at, 0)))
            }
            (BinaryOp::In, &Held::Scalar(wanted), _) => self.spread(&right).and_then(|items| {
                let matches = items.into_iter().map(|item| self.apply(BinaryOp::Eq, wanted, item, false)).collect();
                self.fold(BinaryOp::Max, &Held::Spread(matches))
            }),
            (BinaryOp::Concat, ..) => {
                let items = self.spread(&left).zip(self.spread(&right)).map(|(front, back)| [front, back].concat());
                return Ok(self.gathered(items, at));
            }
            _ => None,
        };
        Ok(result.map_or_else(|| self.by_reference(at), Held::Scalar))
    }

    fn select(&mut self, condition: Held, then: &Expr, otherwise: &Expr, at: &Expr) -> Result<Held, Infallible> {
        Ok(match (condition, self.evaluate(then)?, self.evaluate(otherwise)?) {
            (Held::Scalar(condition), Held::Scalar(then), Held::Scalar(otherwise)) => {
                Held::Scalar(self.choose(condition, then, otherwise))
            }
            (Held::Scalar(condition), then, otherwise) => {
                let lists = self.spread(&then).zip(self.spread(&otherwise)).filter(|(a, b)| a.len() == b.len());
                let items =
                    lists.map(|(a, b)| a.into_iter().zip(b).map(|(a, b)| self.choose(condition, a, b)).collect());
                self.gathered(items, at)
            }
            _ => self.by_reference(at),
        })
    }

    fn list(&mut self, items: Vec<Held>, at: &Expr) -> Result<Held, Infallible> {
        let scalar = |item: Held| if let Held::Scalar(register) = item { Some(register) } else { None };
        Ok(self.gathered(items.into_iter().map(scalar).collect(), at))
    }

    fn store(&mut self, list: Held, index: Held, item: Held, at: &Expr) -> Result<Held, Infallible> {
        let (Some(old), Held::Scalar(index), Held::Scalar(item)) = (self.spread(&list), index, item) else {
            return Ok(Held::Boxed);
        };
        // Picking the old item makes a bad index a NaN.
        let replaced = self.emit(|to| Operation::Pick(to, index, old.clone()));
        let index = self.choose(replaced, index, index);
        let mut items = Vec::new();
        for (position, old) in old.into_iter().enumerate() {
            let position = self.number(position as f64);
            let is_here = self.apply(BinaryOp::Eq, index, position, false);
            items.push(self.choose(is_here, item, old));
        }
        Ok(self.gathered(Some(items), at))
    }

    fn comprehension(&mut self, source: Held, each: &Comprehension, at: &Expr) -> Result<Held, Infallible> {
        let is_simple = each.filter.as_bool() == Some(true) && is_scalar(each.item.ty());
        let Some(elements) = self.spread(&source).filter(|_| is_simple) else { return Ok(Held::Boxed) };
        let mut items = Vec::new();
        for element in elements {
            self.held.insert(each.variable, Held::Scalar(element));
            let item = self.rough(&each.item).registers().first().copied();
            let is_ignored = !each.item.variables().contains(&each.variable);
            items.push(item.map(|item| if is_ignored { self.choose(element, item, item) } else { item }));
        }
        self.held.remove(&each.variable);
        Ok(self.gathered(items.into_iter().collect(), at))
    }
}
