//! Imperative probabilistic programs: the conditional probabilistic guarded command language (cpGCL) of Olmedo, Gretz,
//! Jansen, Kaminski, Katoen and McIver, with procedures, lists and processes.
//!
//! Expressions are pure. A front end moves each draw, call and `any` into a statement of its own, which writes a
//! [`Role::Temporary`] variable unless it was a whole right side. A run ends in one of three ways, which every engine
//! keeps apart: it *terminates*, it *violates* an observation, or it *diverges*.

mod claim;
mod flow;
mod law;
mod liveness;
mod outcomes;
mod statement;

pub use claim::{Calculus, Claim, ClaimKind, Direction};
pub use flow::{Flow, Node, NodeId, Step};
pub use law::Law;
pub use outcomes::Outcomes;
pub use statement::{Block, Loop, Statement, StatementKind, walk};

use surely_base::Span;

use crate::query::{Named, Query};
use crate::{Expr, Type, Value, VarId};

/// A type-checked program whose constants have been replaced by their values.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Every variable, those of procedures included, indexed by [`VarId`].
    pub variables: Vec<Variable>,
    /// The procedures, indexed by [`ProcId`]. One that is called with arguments of several types appears once for each.
    pub procedures: Vec<Procedure>,
    /// The main program.
    pub body: Block,
    /// What is shown when nothing is asked, to be read in the final state: the parts of the value that the main program
    /// returns, or else its globals.
    pub shown: Vec<Named>,
    /// The queries written in the file.
    pub queries: Vec<Query>,
    /// The claims written in the file.
    pub claims: Vec<Claim>,
}

/// A variable of a program.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name. Those of the main program's globals and temporaries are distinct.
    pub name: String,
    /// The type of every value that it holds.
    pub ty: Type,
    /// Whether it was declared `nat`, so that it is never negative.
    pub natural: bool,
    /// Whether it was declared, which makes it an input when claims are verified.
    pub declared: bool,
    /// Its value when the program, or its procedure, starts.
    pub initial: Value,
    /// The range that its declaration hints at. It is neither enforced nor trusted.
    pub hint: Option<(Expr, Expr)>,
    /// What it is for.
    pub role: Role,
    /// The procedure that it belongs to, if any.
    pub owner: Option<ProcId>,
    /// Its declaration or first assignment.
    pub span: Span,
}

/// What a variable is for.
#[derive(Clone, Debug)]
pub enum Role {
    /// Named in the program. Without an owner it is a global, which queries may read.
    Ordinary,
    /// Belongs to the process of this index in its `par`.
    Process(usize),
    /// Carries the result of a draw or call to the rest of its source statement.
    Temporary,
    /// Bound by a comprehension, or by the `for` that stands for one that draws or calls.
    Bound,
    /// A symbolic parameter (`rparam`, `nparam`) that was given no value. It is never assigned.
    Parameter,
    /// In relational claims and annotations, `of` in the first (1) or second (2) run.
    Copy {
        /// The program's variable.
        of: VarId,
        /// 1 or 2.
        side: u8,
    },
    /// Quantified by a claim's `forall`.
    Logical,
    /// In the postcondition of a Hoare triple, the expected final value of an expression (`E[f]`, `Pr[G]`).
    Measure(Expr),
}

surely_base::id! {
    /// A position in [`Program::procedures`].
    pub ProcId
}

/// A procedure. It takes its arguments by value and touches no variables but its own, which start afresh at each call.
#[derive(Clone, Debug)]
pub struct Procedure {
    /// Its name.
    pub name: String,
    /// The variables that receive the arguments.
    pub parameters: Vec<VarId>,
    /// Its statements. It is an error if they end without a value for a call that stores one.
    pub body: Block,
    /// The type of the value that it returns, if it returns one.
    pub result: Option<Type>,
    /// Its name in the definition.
    pub span: Span,
}

impl Variable {
    /// An undeclared variable of the main program that starts at its type's default.
    pub fn new(name: impl Into<String>, ty: Type, role: Role, span: Span) -> Variable {
        let initial = ty.default_value();
        Variable {
            name: name.into(),
            ty,
            natural: false,
            declared: false,
            initial,
            hint: None,
            role,
            owner: None,
            span,
        }
    }
}

impl Program {
    /// The expression that reads a variable.
    pub fn read(&self, id: VarId) -> Expr {
        Expr::variable(id, self.variable(id).ty.clone(), Span::NONE)
    }

    /// The variable with this index.
    pub fn variable(&self, id: VarId) -> &Variable {
        &self.variables[id.index()]
    }

    /// The procedure with this index.
    pub fn procedure(&self, id: ProcId) -> &Procedure {
        &self.procedures[id.index()]
    }

    /// Every variable with its index.
    pub fn indexed_variables(&self) -> impl Iterator<Item = (VarId, &Variable)> {
        (0..).map(VarId).zip(&self.variables)
    }

    /// The variables that queries may read, in order of appearance.
    pub fn globals(&self) -> impl Iterator<Item = (VarId, &Variable)> {
        self.indexed_variables().filter(|(_, v)| v.owner.is_none() && matches!(v.role, Role::Ordinary))
    }

    /// The first statement, in the main program or a procedure, that passes `test`.
    pub fn find(&self, test: impl Fn(&StatementKind) -> bool) -> Option<&Statement> {
        let bodies = std::iter::once(&self.body).chain(self.procedures.iter().map(|procedure| &procedure.body));
        bodies.flat_map(|body| walk(body)).find(|statement| test(&statement.kind))
    }

    /// The first statement that leaves a choice to the scheduler.
    pub fn nondeterminism(&self) -> Option<&Statement> {
        self.find(StatementKind::is_nondeterministic)
    }
}
