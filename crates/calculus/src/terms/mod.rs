//! Symbolic terms in a normal form, each stored once.
//!
//! The constructors simplify: arithmetic becomes a sum of monomials, a comparison becomes `form <= constant` or the
//! like, and whatever the ranges of the operands decide is folded. So equal states of a symbolic run get equal terms,
//! and a term without variables is its value. Every operator is total (`1/0` is 0): whether a program is well defined
//! is a separate obligation.
//!
//! A term is *open* if it holds infinity or an [unknown](Node::Unknown). Those occur only in positive positions, and
//! nothing is multiplied out around them, since `p * t + (1 - p) * t` must not cancel an infinite `t`.

mod arithmetic;
mod cases;
mod evaluate;
mod facts;
mod lists;
mod logic;
mod range;
mod rewrite;

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use surely_base::{Budget, Rational};
use surely_ir::program::Program;
use surely_ir::{BinaryOp, Type, UnaryOp, Value, VarId};

pub use evaluate::{Evaluation, State};
pub use facts::Facts;
pub use range::Range;
pub use rewrite::Substitution;

/// The most terms that a store should hold. Loops that build terms stop there.
const CAPACITY: usize = 1_500_000;

surely_base::id! {
    /// A term of a [`Terms`] store.
    pub Term
}

impl Term {
    /// `false`
    pub const FALSE: Term = Term(0);
    /// `true`
    pub const TRUE: Term = Term(1);
    /// 0
    pub const ZERO: Term = Term(2);
    /// 1
    pub const ONE: Term = Term(3);
    /// Positive infinity.
    pub const INFINITY: Term = Term(4);

    /// `true` or `false`.
    pub fn truth(truth: bool) -> Term {
        if truth { Term::TRUE } else { Term::FALSE }
    }
}

/// What kind of value a term has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    /// A truth value.
    Bool,
    /// An integer.
    Int,
    /// A real number, or infinity.
    Real,
    /// A list.
    List,
}

impl Sort {
    /// The sort of the values of a type.
    pub fn of(ty: &Type) -> Sort {
        match ty {
            Type::Bool => Sort::Bool,
            Type::Int | Type::Never => Sort::Int,
            Type::Real => Sort::Real,
            Type::List(_) => Sort::List,
        }
    }
}

/// How a form is compared with a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `<=`
    AtMost,
    /// `<`; never used for integers.
    Below,
    /// `=`
    Equal,
}

/// An operation that has no algebra here, and waits for its operands to become known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// An operator on one operand.
    Unary(UnaryOp),
    /// An operator on two operands.
    Binary(BinaryOp),
    /// A list, a position and an item.
    Store,
    /// A comprehension over this variable: its source, filter and item.
    Each(VarId),
    /// An irrational constant whose written form is lost, told from others by where its enclosure is stored.
    Irrational(Value, usize),
}

/// The outermost form of a term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A truth value.
    Bool(bool),
    /// A fraction.
    Number(Rational),
    /// Positive infinity.
    Infinity,
    /// A variable of the program, or one made by [`Terms::fresh`].
    Variable(VarId),
    /// A constant plus multiples of terms that are neither sums nor numbers, in ascending order.
    Sum(Rational, Vec<(Term, Rational)>),
    /// Two or more factors, in ascending order.
    Product(Vec<Term>),
    /// If, then, else. The condition is no negation, and the branches are not truth values.
    If(Term, Term, Term),
    /// The smaller.
    Min(Term, Term),
    /// The larger.
    Max(Term, Term),
    /// `1 / t`, and 0 at 0.
    Inverse(Term),
    /// The greatest integer that is not larger.
    Floor(Term),
    /// An integer modulo a positive one; 0 where the second is not positive.
    Mod(Term, Term),
    /// A base and an exponent.
    Power(Term, Term),
    /// A form, which is a sum scaled to a standard leading coefficient, compared with a constant.
    Compare(Term, Relation, Rational),
    /// Negation. A disjunction is a negated conjunction.
    Not(Term),
    /// Two or more conjuncts, in ascending order.
    And(Vec<Term>),
    /// The function that the equation of this index defines, applied to arguments.
    Unknown(usize, Vec<Term>),
    /// A list of known length.
    List(Vec<Term>),
    /// An operation, the sort of its result, and its operands.
    Opaque(Operation, Sort, Vec<Term>),
}

impl Node {
    /// The direct subterms.
    pub fn children(&self) -> Vec<Term> {
        match self {
            Node::Bool(_) | Node::Number(_) | Node::Infinity | Node::Variable(_) => Vec::new(),
            Node::Sum(_, parts) => parts.iter().map(|part| part.0).collect(),
            Node::If(a, b, c) => vec![*a, *b, *c],
            Node::Min(a, b) | Node::Max(a, b) | Node::Mod(a, b) | Node::Power(a, b) => vec![*a, *b],
            Node::Inverse(a) | Node::Floor(a) | Node::Compare(a, ..) | Node::Not(a) => vec![*a],
            Node::Product(all) | Node::And(all) | Node::Unknown(_, all) | Node::List(all) | Node::Opaque(.., all) => {
                all.clone()
            }
        }
    }
}

/// What is worked out once for each term.
struct Summary {
    sort: Sort,
    range: Range,
    /// A bit for each variable in it, by its index modulo 64.
    variables: u64,
    /// Its size as a tree.
    size: u32,
    has_infinity: bool,
    has_unknown: bool,
}

/// A store of terms over the variables of one program.
pub struct Terms {
    nodes: IndexSet<Rc<Node>, FxBuildHasher>,
    summaries: Vec<Summary>,
    /// The sort of each variable, and whether it is a natural number.
    variables: Vec<(Sort, bool)>,
    splits: FxHashMap<Term, (Term, Term)>,
    /// Once this has run out, terms are no longer simplified case by case.
    budget: Budget,
}

impl Terms {
    /// A store for terms over the variables of `program`.
    pub fn new(program: &Program, budget: &Budget) -> Terms {
        let variables = program.variables.iter().map(|variable| (Sort::of(&variable.ty), variable.natural)).collect();
        let mut terms = Terms {
            nodes: IndexSet::default(),
            summaries: Vec::new(),
            variables,
            splits: FxHashMap::default(),
            budget: budget.clone(),
        };
        let numbers = [Rational::ZERO, Rational::ONE].map(Node::Number);
        for node in [false, true].map(Node::Bool).into_iter().chain(numbers).chain([Node::Infinity]) {
            terms.intern(node);
        }
        terms
    }

    /// A variable that no term mentions yet.
    pub fn fresh(&mut self, sort: Sort, natural: bool) -> VarId {
        self.variables.push((sort, natural));
        VarId::new(self.variables.len() - 1)
    }

    /// Whether a variable is never negative.
    pub fn is_natural(&self, id: VarId) -> bool {
        self.variables[id.index()].1
    }

    /// A fresh variable of the same kind as another.
    pub fn twin(&mut self, id: VarId) -> VarId {
        let (sort, natural) = self.variables[id.index()];
        self.fresh(sort, natural)
    }

    /// The term of a fresh variable that may be negative.
    pub fn arbitrary(&mut self, sort: Sort) -> Term {
        let id = self.fresh(sort, false);
        self.variable(id)
    }

    /// The term of a variable.
    pub fn variable(&mut self, id: VarId) -> Term {
        self.intern(Node::Variable(id))
    }

    /// The term of a fraction.
    pub fn number(&mut self, value: impl Into<Rational>) -> Term {
        self.intern(Node::Number(value.into()))
    }

    /// The term of an exact value.
    pub fn value(&mut self, value: &Value) -> Option<Term> {
        match value {
            Value::Bool(truth) => Some(Term::truth(*truth)),
            Value::Infinity => Some(Term::INFINITY),
            Value::List(items) => {
                let items = items.iter().map(|item| self.value(item)).collect::<Option<_>>()?;
                Some(self.list(items))
            }
            _ => value.to_rational().map(|number| self.number(number)),
        }
    }

    /// The function of an equation, applied to arguments.
    pub fn unknown(&mut self, equation: usize, arguments: Vec<Term>) -> Term {
        self.intern(Node::Unknown(equation, arguments))
    }

    /// The outermost form of a term.
    pub fn node(&self, term: Term) -> Rc<Node> {
        Rc::clone(&self.nodes[term.index()])
    }

    /// The fraction, if the term is one.
    pub fn as_number(&self, term: Term) -> Option<&Rational> {
        if let Node::Number(value) = &*self.nodes[term.index()] { Some(value) } else { None }
    }

    /// The variable, if the term is one.
    pub fn as_variable(&self, term: Term) -> Option<VarId> {
        if let Node::Variable(id) = *self.nodes[term.index()] { Some(id) } else { None }
    }

    /// The value, if the term is one.
    pub fn as_value(&self, term: Term) -> Option<Value> {
        match &*self.nodes[term.index()] {
            Node::Bool(truth) => Some(Value::Bool(*truth)),
            Node::Number(value) => Some(value.clone().into()),
            Node::Infinity => Some(Value::Infinity),
            Node::List(items) => {
                items.iter().map(|&item| self.as_value(item)).collect::<Option<Vec<_>>>().map(Value::list)
            }
            _ => None,
        }
    }

    /// What kind of value a term has.
    pub fn sort(&self, term: Term) -> Sort {
        self.summaries[term.index()].sort
    }

    /// Bounds that hold of a number in every state.
    pub fn range(&self, term: Term) -> &Range {
        &self.summaries[term.index()].range
    }

    /// The number of nodes that a term would have as a tree, up to `u32::MAX`.
    pub fn size(&self, term: Term) -> u32 {
        self.summaries[term.index()].size
    }

    /// Whether infinity occurs in a term.
    pub fn has_infinity(&self, term: Term) -> bool {
        self.summaries[term.index()].has_infinity
    }

    /// Whether an unknown occurs in a term.
    pub fn has_unknown(&self, term: Term) -> bool {
        self.summaries[term.index()].has_unknown
    }

    /// Whether a term holds infinity or an unknown.
    pub fn is_open(&self, term: Term) -> bool {
        self.has_infinity(term) || self.has_unknown(term)
    }

    /// How many terms there are.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether the store has outgrown what a solver could be asked about.
    pub fn is_full(&self) -> bool {
        self.count() > CAPACITY
    }

    fn intern(&mut self, node: Node) -> Term {
        if let Some(index) = self.nodes.get_index_of(&node) {
            return Term::new(index);
        }
        let mut summary = Summary {
            sort: self.sort_of(&node),
            range: self.range_of(&node, |child| self.range(child)),
            variables: if let Node::Variable(id) = node { variable_bit(id) } else { 0 },
            size: 1,
            has_infinity: node == Node::Infinity,
            has_unknown: matches!(node, Node::Unknown(..)),
        };
        for child in node.children() {
            let child = &self.summaries[child.index()];
            summary.variables |= child.variables;
            summary.size = summary.size.saturating_add(child.size);
            summary.has_infinity |= child.has_infinity;
            summary.has_unknown |= child.has_unknown;
        }
        self.summaries.push(summary);
        Term::new(self.nodes.insert_full(Rc::new(node)).0)
    }

    fn sort_of(&self, node: &Node) -> Sort {
        let whole = |term: &Term| self.sort(*term) == Sort::Int;
        let integer_if = |whole: bool| if whole { Sort::Int } else { Sort::Real };
        match node {
            Node::Bool(_) | Node::Compare(..) | Node::Not(_) | Node::And(_) => Sort::Bool,
            Node::Number(value) => integer_if(value.is_int()),
            Node::Infinity | Node::Inverse(_) | Node::Unknown(..) => Sort::Real,
            Node::Variable(id) => self.variables[id.index()].0,
            Node::Sum(constant, parts) => {
                integer_if(constant.is_int() && parts.iter().all(|(term, factor)| factor.is_int() && whole(term)))
            }
            Node::Product(factors) => integer_if(factors.iter().all(whole)),
            Node::If(_, a, _) if self.sort(*a) == Sort::List => Sort::List,
            Node::If(_, a, b) | Node::Min(a, b) | Node::Max(a, b) => integer_if(whole(a) && whole(b)),
            Node::Floor(_) | Node::Mod(..) => Sort::Int,
            Node::Power(base, exponent) => {
                integer_if(whole(base) && whole(exponent) && self.range(*exponent).is_non_negative())
            }
            Node::List(_) => Sort::List,
            Node::Opaque(_, sort, _) => *sort,
        }
    }
}

fn variable_bit(id: VarId) -> u64 {
    1 << (id.index() % 64)
}

/// Runs one step of a recursion over a term, on a stack that is sure to hold it.
pub fn descend<R>(recurse: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, recurse)
}
