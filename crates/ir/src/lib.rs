//! The one typed language that pGCL, PRISM and JANI lower to.
//!
//! An [`Expr`] is a pure expression. What each operator means on concrete [`Value`]s is written once, in
//! [`UnaryOp::apply`] and [`BinaryOp::apply`]; the order of evaluation is written once, in [`Domain`]. An engine that
//! computes with something else (closures, diagrams, SMT terms, machine code) is one more domain.
//!
//! This crate knows no concrete syntax and no engine.

mod arithmetic;
mod concrete;
mod domain;
mod expr;
mod fault;
mod operator;
mod rewrite;
mod value;

pub mod model;
pub mod program;
pub mod property;
pub mod query;

pub use concrete::store;
pub use domain::Domain;
pub use expr::{Comprehension, Expr, ExprKind, VarId};
pub use fault::{Doubt, Fault, FaultKind};
pub use operator::{BinaryOp, UnaryOp};
pub use value::{Type, Value};
