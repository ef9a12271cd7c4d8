//! The residual program: conditional answers, and the literals that each of their derivations depends on.

use super::table::Status;
use super::{TableId, Tables};
use crate::database::NONE;
use crate::term::Tag;
use crate::{Atom, Engine, Term, Terms};

surely_base::id! {
    /// A tabled answer that was derived only under conditions. The ids are dense.
    pub NodeId
}

/// One condition of a derivation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Literal(u32);

/// What a [`Literal`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralKind {
    /// Whatever the client means by this number.
    Mark(u32),
    /// The answer holds.
    Positive(NodeId),
    /// The answer does not hold.
    Negative(NodeId),
}

impl Literal {
    /// The client's own condition, with a number below 2^30.
    pub fn mark(number: u32) -> Literal {
        Literal::tagged(number, 0)
    }

    /// That an answer holds.
    pub fn positive(node: NodeId) -> Literal {
        Literal::tagged(node.0, 1)
    }

    /// That an answer does not hold.
    pub fn negative(node: NodeId) -> Literal {
        Literal::tagged(node.0, 2)
    }

    /// That a node of the support graph holds. No client sees such a literal.
    pub(super) fn support(number: u32) -> Literal {
        Literal::tagged(number, 3)
    }

    fn tagged(number: u32, tag: u32) -> Literal {
        assert!(number < 1 << 30, "a literal has 30 bits");
        Literal(number << 2 | tag)
    }

    /// What it says.
    #[inline]
    pub fn kind(self) -> LiteralKind {
        match self.0 & 3 {
            1 => LiteralKind::Positive(NodeId(self.number())),
            2 => LiteralKind::Negative(NodeId(self.number())),
            _ => LiteralKind::Mark(self.number()),
        }
    }

    #[inline]
    pub(super) fn is_support(self) -> bool {
        self.0 & 3 == 3
    }

    #[inline]
    pub(super) fn number(self) -> u32 {
        self.0 >> 2
    }

    /// The negative literal of a positive one.
    pub(super) fn negated(self) -> Literal {
        Literal::negative(NodeId(self.number()))
    }

    #[inline]
    pub(crate) fn to_term(self) -> Term {
        Term::int(i64::from(self.0))
    }

    #[inline]
    pub(crate) fn of_term(term: Term) -> Literal {
        Literal(term.payload() as u32)
    }
}

/// What is known of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    /// It holds whatever the marks mean.
    True,
    /// It never holds.
    False,
    /// It depends on marks, or is undefined in the well-founded model.
    Conditional,
}

pub(super) struct Node {
    table: TableId,
    row: u32,
    first: u32,
    last: u32,
    pub(super) truth: Truth,
}

/// Bodies of literals in one arena, each linked to another of the same head.
#[derive(Default)]
pub(super) struct Bodies {
    literals: Vec<Literal>,
    /// Where each body starts, and the body that it links to.
    links: Vec<(u32, u32)>,
}

impl Bodies {
    #[inline]
    pub(super) fn push(&mut self, literals: &[Literal], next: u32) -> u32 {
        self.links.push((u32::try_from(self.literals.len()).expect("derivations have fewer than 2^32 literals"), next));
        self.literals.extend_from_slice(literals);
        self.links.len() as u32 - 1
    }

    #[inline]
    pub(super) fn get(&self, body: u32) -> &[Literal] {
        let end = self.links.get(body as usize + 1).map_or(self.literals.len(), |link| link.0 as usize);
        &self.literals[self.links[body as usize].0 as usize..end]
    }

    /// The bodies from `first` on along the links.
    #[inline]
    pub(super) fn chain(&self, first: u32) -> impl Iterator<Item = u32> {
        let some = |body: u32| (body != NONE).then_some(body);
        std::iter::successors(some(first), move |&body| some(self.links[body as usize].1))
    }
}

#[derive(Default)]
pub(super) struct Residual {
    pub(super) nodes: Vec<Node>,
    pub(super) bodies: Bodies,
}

impl Residual {
    pub(super) fn add(&mut self, head: NodeId, literals: &[Literal]) {
        let (body, node) = (self.bodies.push(literals, NONE), &mut self.nodes[head.index()]);
        match std::mem::replace(&mut node.last, body) {
            NONE => node.first = body,
            last => self.bodies.links[last as usize].1 = body,
        }
    }

    pub(super) fn derivations(&self, head: NodeId) -> impl Iterator<Item = &[Literal]> {
        self.bodies.chain(self.nodes[head.index()].first).map(|body| self.bodies.get(body))
    }
}

/// Replaces `literals` by those in a list of conditions, oldest first.
#[inline]
pub(super) fn read_literals(terms: &Terms, conditions: Term, literals: &mut Vec<Literal>) {
    literals.clear();
    literals.extend(newest_first(terms, conditions));
    literals.reverse();
}

#[inline]
fn newest_first(terms: &Terms, mut conditions: Term) -> impl Iterator<Item = Literal> {
    std::iter::from_fn(move || {
        let cells = (conditions.tag() == Tag::List).then(|| terms.slice(conditions.address(), 2))?;
        conditions = cells[1];
        Some(Literal::of_term(cells[0]))
    })
}

impl Tables {
    /// The node of the answer that an incomplete table gets next, which a negation may have named already.
    pub(super) fn node_for_next_answer(&mut self, id: TableId) -> NodeId {
        if self[id].node != NONE {
            return NodeId(self[id].node);
        }
        let node = NodeId::new(self.residual.nodes.len());
        self.residual.nodes.push(Node {
            table: id,
            row: self[id].rows,
            first: NONE,
            last: NONE,
            truth: Truth::Conditional,
        });
        self.unsettled.push(node);
        if self[id].is_ground() {
            self[id].node = node.0;
        }
        node
    }

    /// Records that an answer that was conditional holds without conditions.
    pub(super) fn make_certain(&mut self, node: NodeId) {
        self.decide(node, Truth::True);
        self.generators.last_mut().into_iter().for_each(|generator| generator.may_simplify = true);
    }

    pub(super) fn decide(&mut self, id: NodeId, truth: Truth) {
        let node = &mut self.residual.nodes[id.index()];
        node.truth = truth;
        let table = &mut self.tables[node.table.index()];
        table.is_out_of_order |= truth == Truth::True && node.row + 1 < table.rows;
        if node.row < table.rows {
            table.set_status(node.row, if truth == Truth::True { Status::Certain } else { Status::Withdrawn });
        }
    }
}

impl Engine {
    /// Makes the running derivation depend on a literal.
    #[inline]
    pub fn assume(&mut self, literal: Literal) {
        self.machine.conditions = self.terms.new_compound(Atom::CONS, &[literal.to_term(), self.machine.conditions]);
    }

    /// What the running derivation depends on, in order.
    pub fn literals(&self) -> Vec<Literal> {
        let mut literals = Vec::new();
        read_literals(&self.terms, self.machine.conditions, &mut literals);
        literals.retain(|literal| !literal.is_support());
        literals
    }

    /// As [`Engine::literals`], the newest first and one at a time.
    pub fn recent_literals(&self) -> impl Iterator<Item = Literal> {
        newest_first(&self.terms, self.machine.conditions).filter(|literal| !literal.is_support())
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.tables.residual.nodes.len()
    }

    /// What is known of an answer. The derivations of one that is true or false no longer matter.
    pub fn truth(&self, node: NodeId) -> Truth {
        self.tables.residual.nodes[node.index()].truth
    }

    /// The derivations of an answer, in the order in which they were found.
    pub fn derivations(&self, node: NodeId) -> impl Iterator<Item = &[Literal]> {
        self.tables.residual.derivations(node)
    }

    /// The stored call that a node answers.
    pub fn call_of(&mut self, node: NodeId) -> Term {
        self.table_call(self.tables.residual.nodes[node.index()].table)
    }

    /// The stored answer that a node stands for.
    pub fn goal_of(&mut self, node: NodeId) -> Term {
        let (call, Node { table, row, .. }) = (self.call_of(node), &self.tables.residual.nodes[node.index()]);
        if self.tables[*table].width == 0 {
            return call;
        }
        let values = self.tables[*table].answer(*row).0;
        self.terms.substitute(call, &|variable| values[variable as usize])
    }
}
