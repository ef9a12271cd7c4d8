//! The files as they are written. One kind of [`Term`] serves expressions, state formulas and path formulas, as in
//! PRISM's own grammar; lowering tells them apart. Runs of operators are flat, so only brackets make a tree deep.

use std::rc::Rc;

use surely_base::{Objective, Span};
use surely_ir::model::ModelKind;
use surely_ir::property::FilterOp;
use surely_ir::{BinaryOp, Expr, Type, UnaryOp};

#[derive(Clone, Debug)]
pub(crate) struct Name {
    /// Without quotes.
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Term {
    pub kind: Box<TermKind>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum TermKind {
    Integer(i64),
    Literal(Expr),
    Name(Name),
    /// A label, or the name of another property.
    Quoted(Name),
    Prefix(UnaryOp, Term),
    /// Operators of one precedence.
    Chain(Term, Vec<(Infix, Term)>),
    /// `a ? b : c ? d : e`
    Cases(Vec<(Term, Term)>, Term),
    Call(Box<Name>, Vec<Term>),
    Temporal(Box<Modality>),
    Operator(Box<Operator>),
    /// `E [ .. ]` or, if `every`, `A [ .. ]`.
    Quantified {
        every: bool,
        path: Term,
    },
    Filter {
        op: FilterOp,
        values: Term,
        states: Option<Term>,
    },
    /// `<a> f` or, if `every`, `[a] f`.
    Modal {
        every: bool,
        action: Option<Box<Name>>,
        body: Term,
    },
    /// `mu Z . f` or, if `greatest`, `nu Z . f`.
    FixedPoint {
        greatest: bool,
        variable: Box<Name>,
        body: Term,
    },
    /// A kind of query that is known by name and not answered, with the reason.
    Refused(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Infix {
    Plain(BinaryOp),
    Implies,
    Iff,
    /// Division in a property, where a zero divisor gives infinity rather than an error.
    Ratio,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Temporal {
    Next,
    Eventually,
    Always,
    Until,
    WeakUntil,
    Release,
}

/// `F<=5 right`, `left U right` and their like.
#[derive(Debug)]
pub(crate) struct Modality {
    pub op: Temporal,
    pub left: Option<Term>,
    pub right: Term,
    pub bounds: Vec<Bound>,
}

/// `P`, `R`, `S` and their like.
#[derive(Debug)]
pub(crate) struct Operator {
    pub objective: Option<Objective>,
    pub threshold: Option<(BinaryOp, Term)>,
    pub body: Body,
}

#[derive(Debug)]
pub(crate) enum Body {
    Probability { path: Term, given: Option<Term> },
    Expectation(Meter, Horizon),
    LongRun(Term),
    Gpl(Term),
}

#[derive(Debug)]
pub(crate) enum Horizon {
    Until { path: Term, given: Option<Term> },
    Cumulative(Term),
    Instant(Term),
    Total,
    LongRun,
}

#[derive(Debug)]
pub(crate) enum Meter {
    Time,
    Steps,
    /// A reward structure by name or by number; the first if neither is given.
    Reward(Option<Term>),
}

#[derive(Debug)]
pub(crate) struct Bound {
    pub meter: Meter,
    pub extent: Extent,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Extent {
    Compared(BinaryOp, Term),
    Between(Term, Term),
}

/// A name for an expression or a property.
#[derive(Debug)]
pub(crate) struct Declaration {
    pub name: Name,
    pub meaning: Meaning,
}

#[derive(Debug)]
pub(crate) enum Meaning {
    Constant(Type, Option<Term>),
    Formula(Term),
    Label(Term),
    Property(Term),
}

#[derive(Debug, Default)]
pub(crate) struct ModelText {
    pub kind: Option<ModelKind>,
    pub declarations: Vec<Declaration>,
    pub globals: Vec<Variable>,
    pub modules: Vec<Module>,
    pub rewards: Vec<Rewards>,
    pub initial: Option<Term>,
    /// The first is the model; the others are parts that it may name.
    pub systems: Vec<(Option<Name>, System)>,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: Name,
    pub domain: Domain,
    pub initial: Option<Term>,
}

#[derive(Debug)]
pub(crate) enum Domain {
    Bool,
    Int,
    Between(Term, Term),
}

#[derive(Debug)]
pub(crate) struct Module {
    pub name: Name,
    pub body: ModuleBody,
}

#[derive(Debug)]
pub(crate) enum ModuleBody {
    /// Its variables, and the byte at which each command starts.
    Own(Rc<[Variable]>, Rc<[u32]>),
    /// A copy of another module, with each old name and the new one.
    Renamed(Name, Vec<(Name, Name)>),
}

#[derive(Debug)]
pub(crate) struct Command {
    pub action: Option<Name>,
    pub guard: Term,
    pub branches: Vec<Branch>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Branch {
    pub weight: Option<Term>,
    pub updates: Vec<(Name, Term)>,
}

#[derive(Debug)]
pub(crate) struct Rewards {
    pub name: Option<Name>,
    pub items: Vec<RewardItem>,
}

#[derive(Debug)]
pub(crate) struct RewardItem {
    /// For a transition reward, what stands in its square brackets.
    pub action: Option<Option<Name>>,
    pub guard: Term,
    pub value: Term,
}

/// An expression of the process algebra in `system .. endsystem`.
#[derive(Debug)]
pub(crate) enum System {
    Module(Name),
    Named(Name),
    /// Compositions from left to right.
    Parallel(Box<System>, Vec<(Shared, System)>),
    /// Hidings and renamings in turn. Each maps actions to other actions, or to none.
    Relabelled(Box<System>, Vec<Vec<(Name, Option<Name>)>>),
}

/// The actions on which the two sides of a composition synchronise.
#[derive(Debug)]
pub(crate) enum Shared {
    Common,
    Listed(Vec<Name>),
}
