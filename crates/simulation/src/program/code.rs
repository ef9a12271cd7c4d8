//! The compiled form of a program: basic blocks of operations on whole registers.

use std::ops::Range;
use std::sync::Arc;

use surely_base::Span;
use surely_ir::program::{Law, Variable};
use surely_ir::{BinaryOp, Expr, UnaryOp, Value, VarId};
use surely_sampling::Column;

/// The longest list whose items get a register each.
pub(super) const MAX_SPREAD: usize = 32;

/// A register of a block. Each is written once, after all that it is computed from.
pub(super) type Register = usize;
/// A column in which a number is kept from block to block.
pub(super) type Slot = usize;
/// A position in [`Code::blocks`].
pub(super) type BlockId = usize;

#[derive(Default)]
pub(super) struct Code {
    /// The program's variables, then those that compiling made up.
    pub(super) variables: Vec<Variable>,
    /// The first block sets the variables up.
    pub(super) blocks: Vec<Block>,
    /// The first slots receive the readings.
    pub(super) slots: usize,
    pub(super) registers: usize,
    pub(super) draws: usize,
    pub(super) observations: Vec<Span>,
    pub(super) is_weighted: bool,
}

pub(super) struct Block {
    /// Of the blocks that lanes wait for, the highest in rank runs first, so that lanes which parted meet again.
    pub(super) rank: usize,
    /// Whether entering it counts towards the step limit.
    pub(super) is_step: bool,
    /// Whether a procedure that returns here has to bring a value.
    pub(super) needs_result: bool,
    pub(super) operations: Vec<Operation>,
    pub(super) exit: Exit,
}

/// A constant list of numbers.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Table {
    pub(super) value: Value,
    pub(super) numbers: Arc<[f64]>,
}

/// Where the value of an expression is.
#[derive(Clone, Debug)]
pub(super) enum Held {
    Scalar(Register),
    /// A list of scalars whose length is known.
    Spread(Vec<Register>),
    Table(Table),
    /// In no register: it is known only to the reference semantics.
    Boxed,
}

impl Held {
    pub(super) fn registers(&self) -> &[Register] {
        match self {
            Held::Scalar(register) => std::slice::from_ref(register),
            Held::Spread(registers) => registers,
            Held::Table(_) | Held::Boxed => &[],
        }
    }
}

/// The variables that some expressions read, for evaluating those by the reference semantics.
pub(super) type Inputs = Vec<(VarId, Held)>;

/// An operation. The register that it writes comes first.
pub(super) enum Operation {
    Constant(Register, f64),
    Load(Register, Slot),
    Store(Slot, Register),
    Unary(Register, UnaryOp, Register),
    /// The flag says that both operands are integers, so that the result must be exact.
    Binary(Register, BinaryOp, Register, Register, bool),
    /// A fraction without its rounding errors, which are relative to the last register.
    Snap(Register, Register, Register),
    Select(Register, Register, Register, Register),
    /// The item of a spread list at an index.
    Pick(Register, Register, Vec<Register>),
    Look(Register, Register, Arc<[f64]>),
    /// A scalar by the reference semantics; NaN if it has none that a double holds.
    Attempt(Register, Expr, Inputs),
    Settle(Box<Settle>),
    Draw(Box<Draw>),
    /// Writes the value that a statement gave a variable into the journal.
    Note(Span, VarId, Inputs),
    /// Pushes variables, with their slots, on each lane's stack.
    Save(Vec<(VarId, Range<Slot>)>),
    Restore(Vec<(VarId, Range<Slot>)>),
}

/// Ends a statement: copies what the loops computed, and asks the reference semantics wherever that has a NaN.
pub(super) struct Settle {
    pub(super) to: Range<Register>,
    /// None if the loops could compute nothing.
    pub(super) from: Option<Vec<Register>>,
    pub(super) purpose: Purpose,
    pub(super) expr: Expr,
    pub(super) inputs: Inputs,
}

/// What becomes of a value that registers cannot hold.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// It is kept beside this variable.
    Variable(VarId),
    /// It is rounded.
    Number,
    /// It is rounded or given a code, as this reading needs. A fault voids only the reading.
    Reading(Column),
}

/// Draws from a law, or computes the logarithm of its density.
pub(super) struct Draw {
    pub(super) to: Register,
    /// The variable that is drawn, or the register whose density is wanted.
    pub(super) subject: Result<VarId, Register>,
    /// No weighted sum: that is a draw of an index.
    pub(super) law: Law<Expr>,
    /// The parameters in order, with lists of probabilities spread out; for a pick, the length of its list.
    pub(super) parameters: Held,
    pub(super) inputs: Inputs,
    /// Which draw of the program this is.
    pub(super) index: usize,
    pub(super) span: Span,
}

/// Where the lanes go from a block.
pub(super) enum Exit {
    Jump(BlockId),
    Branch(Register, BlockId, BlockId),
    /// Goes on where the condition holds, and elsewhere violates the observation with this index.
    Observe(Register, u32, BlockId),
    /// The same for the logarithm of a likelihood, which is added to the lane's.
    Weigh(Register, u32, BlockId),
    /// Enters a procedure, which returns to the second block.
    Call(BlockId, BlockId),
    /// Leaves a procedure. The place is that of a `return` without a value.
    Return(Option<Span>),
    Finish,
}
