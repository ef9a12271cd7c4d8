//! Checks names and types, and lowers a file to the `ir`.
//!
//! An undeclared variable has the least type that holds everything assigned to it. Types only grow, so the file is
//! lowered again until none grows after it was relied on. A procedure is lowered once for each list of argument types.

mod call;
mod command;
mod question;
mod scope;
mod term;
mod types;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use surely_base::{Budget, Definition, Diagnostic, Failure, Span};
use surely_ir::program::{Block, ProcId, Program, Role, Statement, StatementKind, Variable};
use surely_ir::query::Named;
use surely_ir::{Expr, Type, VarId};

use crate::syntax::{File, Name, Term};
use crate::{Symbol, Unit};
use scope::{Meaning, Scope};
use types::Inference;

type Lowered<T> = Result<T, Diagnostic>;

/// What outlives the lowering of the statements, so that queries can be lowered later.
#[derive(Clone, Debug, Default)]
pub(crate) struct Context {
    file: Arc<File>,
    /// The definition of each constant, or the value that the caller gave it.
    constants: Arc<FxHashMap<String, (Name, Option<Term>)>>,
    /// The constants that have been lowered, with the variables that they mention.
    values: FxHashMap<String, (Expr, Mentions)>,
    globals: Scope,
    logical: FxHashMap<String, VarId>,
    /// The names of the values of a network's variables.
    labels: FxHashMap<VarId, Vec<String>>,
    types: Inference,
}

/// How many variables have been read so far, which decides whether a difference stops at 0.
#[derive(Clone, Copy, Debug, Default)]
struct Mentions {
    natural: u64,
    other: u64,
}

/// What an expression may hold besides variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Dialect {
    #[default]
    Program,
    /// Variables that claims quantify over.
    Annotation,
    /// Those, and `Pr[..]` and `E[..]`.
    Postcondition,
    /// `x@1` and `x@2`, in place of variables.
    Relation,
}

/// The state that belongs to the body being lowered: the main program, a procedure or a constant.
#[derive(Default)]
struct Frame {
    owner: Option<ProcId>,
    /// Tells the variables of this body from those of others in [`Inference`].
    path: String,
    /// Innermost last; the globals are not among them.
    scopes: Vec<Scope>,
    /// The statements so far of the innermost block.
    out: Block,
    /// Whether the expression is being stored in an `int` or a `real`.
    signed: bool,
    dialect: Dialect,
    /// The innermost block that a `return` cannot leave.
    sealed: Option<&'static str>,
}

pub(crate) struct Lowerer<'a> {
    program: &'a mut Program,
    context: &'a mut Context,
    frame: Frame,
    mentions: Mentions,
    instances: FxHashMap<String, ProcId>,
    /// The constants whose definitions are being lowered.
    unfolding: Vec<String>,
    /// The variables that receive what the main program returns.
    results: Vec<VarId>,
    /// Limits the work on a whole file. A query needs none.
    budget: Option<&'a Budget>,
}

/// Lowers a file, with values for some of its constants, parameters and declared variables.
pub(crate) fn file(file: File, given: Vec<(String, Term)>, budget: &Budget) -> Result<Unit, Failure> {
    let mut constants = FxHashMap::default();
    for (name, definition) in &file.constants {
        let value = given.iter().rfind(|(known, _)| *known == name.text).map(|(_, term)| term).or(definition.as_ref());
        if constants.insert(name.text.clone(), (name.clone(), value.cloned())).is_some() {
            return Err(twice(name).into());
        }
    }
    let (file, constants, mut types) = (Arc::new(file), Arc::new(constants), Inference::default());
    loop {
        let mut program = Program::default();
        let mut context = Context { file: file.clone(), constants: constants.clone(), types, ..Context::default() };
        let result = Lowerer { budget: Some(budget), ..Lowerer::new(&mut program, &mut context) }.whole(&file, &given);
        if result.is_err() {
            budget.check()?;
        }
        if !context.types.next_round(result.is_err()) {
            return Ok(result.map(|()| Unit { program, context })?);
        }
        types = context.types;
    }
}

fn twice(name: &Name) -> Diagnostic {
    Diagnostic::error(name.span, format!("`{}` is defined twice", name.text))
}

impl Context {
    pub(crate) fn of_symbols(symbols: &[Symbol]) -> (Program, Context) {
        let (mut program, mut context) = (Program::default(), Context::default());
        for (symbol, id) in symbols.iter().zip((0..).map(VarId)) {
            program.variables.push(Variable::new(&symbol.name, symbol.ty.clone(), Role::Ordinary, Span::NONE));
            context.globals.insert(symbol.name.clone(), Meaning::Variable(id));
            context.labels.extend((!symbol.values.is_empty()).then(|| (id, symbol.values.clone())));
        }
        (program, context)
    }

    pub(crate) fn definitions(&self, program: &Program) -> Vec<Definition> {
        let entry = |name: &str, detail: &str, span| Definition { name: name.into(), detail: detail.into(), span };
        let constants = self.file.constants.iter().map(|(name, _)| entry(&name.text, "const", name.span));
        let routines = self.file.routines.iter().map(|routine| entry(&routine.name.text, "proc", routine.name.span));
        let named = |v: &&Variable| matches!(v.role, Role::Ordinary | Role::Process(_) | Role::Parameter);
        let variables = (program.variables.iter().filter(named))
            .map(|v| entry(&v.name, &if v.natural { "nat".into() } else { v.ty.to_string() }, v.span));
        let mut all: Vec<_> = constants.chain(routines).chain(variables).collect();
        all.sort_by_key(|definition| definition.span.start);
        all.dedup_by_key(|definition| definition.span);
        all
    }
}

impl<'a> Lowerer<'a> {
    pub(crate) fn new(program: &'a mut Program, context: &'a mut Context) -> Lowerer<'a> {
        Lowerer {
            program,
            context,
            frame: Frame::default(),
            mentions: Mentions::default(),
            instances: FxHashMap::default(),
            unfolding: Vec::new(),
            results: Vec::new(),
            budget: None,
        }
    }

    /// One round over the file.
    fn whole(mut self, file: &File, given: &[(String, Term)]) -> Lowered<()> {
        self.context.globals = self.declare(&file.body, Role::Ordinary, &[], |_| true)?;
        self.give(given)?;
        self.quantify(&file.assertions)?;
        self.main(&file.body)?;
        if self.program.shown.is_empty() {
            self.program.shown = self.every_global();
        }
        for question in &file.questions {
            let query = self.question(question)?;
            self.program.queries.push(query);
        }
        for assertion in &file.assertions {
            let claim = self.claim(assertion)?;
            self.program.claims.push(claim);
        }
        self.check_unused(file)
    }

    /// Looks for errors in the constants and procedures that nothing uses, and keeps none of their code.
    fn check_unused(&mut self, file: &File) -> Lowered<()> {
        let sizes = (self.program.variables.len(), self.program.procedures.len());
        let values = self.context.values.clone();
        for (index, routine) in file.routines.iter().enumerate() {
            if file.routines[..index].iter().any(|earlier| earlier.name.text == routine.name.text) {
                return Err(twice(&routine.name));
            }
            if self.program.procedures.iter().all(|procedure| procedure.name != routine.name.text) {
                self.instance(routine, &vec![Type::Never; routine.parameters.as_ref().map_or(0, Vec::len)])?;
            }
        }
        for (name, _) in file.constants.iter().filter(|(_, definition)| definition.is_some()) {
            self.aside(|lowerer| lowerer.name(&name.text, name.span))?;
        }
        self.program.variables.truncate(sizes.0);
        self.program.procedures.truncate(sizes.1);
        self.context.values = values;
        Ok(())
    }

    fn every_global(&self) -> Vec<Named> {
        self.program.globals().map(|(id, v)| Named { name: v.name.clone(), expr: self.program.read(id) }).collect()
    }

    fn emit(&mut self, kind: StatementKind, span: Span) {
        self.frame.out.push(Statement { kind, span });
    }

    /// Runs `lower`, and returns the statements that it emits instead of adding them to the current block.
    fn aside<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Block, T)> {
        let outer = std::mem::take(&mut self.frame.out);
        let result = stacker::maybe_grow(256 << 10, 4 << 20, || lower(self));
        let inner = std::mem::replace(&mut self.frame.out, outer);
        Ok((inner, result?))
    }

    /// Runs `lower` in another frame.
    fn within<T>(&mut self, frame: Frame, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Block, T)> {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = self.aside(lower);
        self.frame = outer;
        result
    }

    fn add_variable(&mut self, variable: Variable) -> VarId {
        self.program.variables.push(Variable { owner: self.frame.owner, ..variable });
        VarId::new(self.program.variables.len() - 1)
    }

    fn temporary(&mut self, ty: Type, span: Span) -> VarId {
        let mut name = format!("_t{}", self.program.variables.len());
        while self.context.globals.contains_key(&name) {
            name.push('_');
        }
        self.add_variable(Variable::new(name, ty, Role::Temporary, span))
    }

    fn read(&self, id: VarId, span: Span) -> Expr {
        Expr::variable(id, self.program.variable(id).ty.clone(), span)
    }
}
