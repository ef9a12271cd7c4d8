//! The front end of imperative programs (`.pgcl`), and of the queries that programs, networks and tables share.
//!
//! It reads cpGCL with procedures, lists and processes, and the dialects of kipro2, cegispro2, Caesar and Prodigy. It
//! infers types, moves draws and calls out of expressions, and yields an [`ir` program](Program). It solves nothing.

mod lexer;
mod lower;
mod operators;
mod parser;
mod syntax;

use std::sync::Arc;

use surely_base::{Budget, Definition, Diagnostic, Failure, Source, Span, Stop};
use surely_ir::program::Program;
use surely_ir::query::Query;
use surely_ir::{Expr, Type};

use lower::{Context, Lowerer};
pub use operators::{INFIX, Level};
use parser::Parser;

/// A checked program, with what is needed to read further queries and expressions about it.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The program. Reading a query or an expression may add variables that it binds, but changes nothing else.
    pub program: Program,
    context: Context,
}

/// The kind of expression that is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// A number; a truth value counts as 0 or 1.
    Number,
    /// A truth value.
    Truth,
    /// Whatever it is.
    Any,
}

/// A variable of a network or a table.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Its name, which need not be an identifier.
    pub name: String,
    /// Its type: `Int` if its values have names, or `Bool` if those are other names for false and true.
    pub ty: Type,
    /// The names of the values 0, 1, ..., if they have any. A query then uses it only as in `name = value`, or alone.
    pub values: Vec<String>,
}

/// A temporal property whose conditions on the variables of a program have been taken out.
#[derive(Clone, Debug)]
pub struct Outline {
    /// The property with a name in the place of each condition. Everything else stands where it stood.
    pub text: String,
    /// What the names stand for: conditions, and the constants that are left.
    pub names: Vec<(String, Expr)>,
    /// Whether its value may depend on how many steps a run takes.
    pub counts_steps: bool,
}

/// Reads and checks a program. `constants` gives values to constants, parameters and declared variables.
pub fn load(source: &Arc<Source>, constants: &[(String, Arc<Source>)], budget: &Budget) -> Result<Unit, Failure> {
    let file = Parser::within(source, &[], Some(budget)).and_then(Parser::file);
    budget.check()?;
    if file.as_ref().is_err_and(|error| error.span == Span::NONE) {
        // The budget has recovered only if it lacked memory, which the abandoned reading has freed.
        return Err(Stop::Memory.into());
    }
    let given = |(name, text): &(String, Arc<Source>)| Ok((name.clone(), Parser::new(text, &[])?.lone_expression()?));
    lower::file(file?, constants.iter().map(given).collect::<Result<_, Diagnostic>>()?, budget)
}

/// Ends the reading once a budget is spent. The error only unwinds: [`load`] then reports the stop itself.
fn poll(budget: Option<&Budget>) -> Result<(), Diagnostic> {
    budget.map_or(Ok(()), Budget::check).map_err(|stop| Diagnostic::error(Span::NONE, stop.to_string()))
}

/// Reads a query about some variables, each of which has its position as its [`VarId`](surely_ir::VarId).
pub fn query(source: &Source, symbols: &[Symbol]) -> Result<Query, Diagnostic> {
    let question = Parser::new(source, symbols)?.lone_question()?;
    let (mut program, mut context) = Context::of_symbols(symbols);
    Lowerer::new(&mut program, &mut context).question(&question)
}

/// The words of a first line `// ARGS: ...`, split as a shell would. None if there is no such line.
pub fn arguments(text: &str) -> Vec<String> {
    let comment = text.trim_start().lines().next().and_then(|line| line.strip_prefix("//").or(line.strip_prefix('#')));
    comment.and_then(|comment| shlex::split(comment.trim().strip_prefix("ARGS:")?)).unwrap_or_default()
}

impl Unit {
    /// Reads a query about the final state.
    pub fn query(&mut self, source: &Source) -> Result<Query, Diagnostic> {
        let question = Parser::new(source, &[])?.lone_question()?;
        Lowerer::new(&mut self.program, &mut self.context).question(&question)
    }

    /// Reads an expression over the globals, the constants and the variables that claims quantify over.
    pub fn expression(&mut self, source: &Source, want: Want) -> Result<Expr, Diagnostic> {
        let term = Parser::new(source, &[])?.lone_expression()?;
        Lowerer::new(&mut self.program, &mut self.context).annotation(&term, want)
    }

    /// Reads the conditions in a temporal property, and leaves the rest to the parser of Markov models.
    pub fn outline(&mut self, source: &Source) -> Result<Outline, Diagnostic> {
        Parser::new(source, &[])?
            .outline(|term| Lowerer::new(&mut self.program, &mut self.context).annotation(term, Want::Any))
    }

    /// The constants, procedures and variables, in order of appearance.
    pub fn definitions(&self) -> Vec<Definition> {
        self.context.definitions(&self.program)
    }
}
