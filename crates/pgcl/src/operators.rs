//! How operators are written and how tightly they bind, for the parser and for whatever writes programs.

use surely_ir::BinaryOp;

/// How tightly a form binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Looser than every operator.
    Whole,
    /// `||`
    Or,
    /// `&`
    And,
    /// The comparisons and `in`, which do not chain.
    Comparison,
    /// `..`, which does not chain.
    Range,
    /// `+`, `-` and `++`
    Sum,
    /// `*`, `/`, `%` and `div`
    Product,
    /// Prefix `-`
    Negative,
    /// `^`, which groups to the right.
    Power,
    /// `!`
    Not,
    /// A name, a literal, a call, or anything in brackets.
    Atom,
}

/// The infix operators that are looser than prefix `-`, each with its sign and its level.
pub const INFIX: [(BinaryOp, &str, Level); 17] = [
    (BinaryOp::Or, "||", Level::Or),
    (BinaryOp::And, "&", Level::And),
    (BinaryOp::Eq, "=", Level::Comparison),
    (BinaryOp::Ne, "!=", Level::Comparison),
    (BinaryOp::Lt, "<", Level::Comparison),
    (BinaryOp::Le, "<=", Level::Comparison),
    (BinaryOp::Gt, ">", Level::Comparison),
    (BinaryOp::Ge, ">=", Level::Comparison),
    (BinaryOp::In, "in", Level::Comparison),
    (BinaryOp::Range, "..", Level::Range),
    (BinaryOp::Add, "+", Level::Sum),
    (BinaryOp::Sub, "-", Level::Sum),
    (BinaryOp::Concat, "++", Level::Sum),
    (BinaryOp::Mul, "*", Level::Product),
    (BinaryOp::Div, "/", Level::Product),
    (BinaryOp::Mod, "%", Level::Product),
    (BinaryOp::FloorDiv, "div", Level::Product),
];
