//! Copies the derivations in the engine's tables into the grammar.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use surely_base::Stop;
use surely_prolog::{Engine, Literal, LiteralKind, NodeId, Term, Truth};

use crate::explainer::State;
use crate::factoring::Factoring;
use crate::grammar::{Instant, Nonterminal, Symbol};

/// What a mark in a derivation says.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Meaning {
    Symbol(Symbol),
    /// The goal before it is meant at this instant.
    Moved(Instant),
    /// Nothing; but the engine keeps the other derivations of the answer.
    Kept,
}

/// The answer that a nonterminal stands for, and the call that it is an answer of.
#[derive(Clone, Copy)]
pub(crate) struct Named {
    pub(crate) goal: Term,
    pub(crate) call: Term,
}

#[derive(Default)]
pub(crate) struct Derivations {
    marks: IndexSet<Meaning, FxBuildHasher>,
    nonterminals: Vec<Option<Nonterminal>>,
    names: Vec<Option<Named>>,
    /// The nodes that have a nonterminal, but no productions yet.
    pending: Vec<(NodeId, Nonterminal)>,
    /// The diagrams by which `findall/3` leaves out the lists that no world has.
    pub(super) worlds: Option<Factoring>,
}

impl Derivations {
    /// The literal by which a derivation uses a symbol.
    pub(crate) fn mark(&mut self, symbol: Symbol) -> Literal {
        Literal::mark(self.marks.insert_full(Meaning::Symbol(symbol)).0 as u32)
    }

    /// The symbol of the mark with a number.
    pub(super) fn symbol(&self, mark: u32) -> Option<Symbol> {
        if let Meaning::Symbol(symbol) = *self.marks.get_index(mark as usize)? { Some(symbol) } else { None }
    }

    pub(super) fn move_to(&mut self, at: Instant) -> Literal {
        Literal::mark(self.marks.insert_full(Meaning::Moved(at)).0 as u32)
    }

    pub(super) fn keep(&mut self) -> Literal {
        Literal::mark(self.marks.insert_full(Meaning::Kept).0 as u32)
    }

    pub(crate) fn name_of(&self, goal: Nonterminal) -> Option<Named> {
        self.names.get(goal.index()).copied().flatten()
    }

    pub(crate) fn name(&mut self, nonterminal: Nonterminal, goal: Term, call: Term) {
        if self.names.len() <= nonterminal.index() {
            self.names.resize(nonterminal.index() + 1, None);
        }
        self.names[nonterminal.index()] = Some(Named { goal, call });
    }

    pub(super) fn forget(&mut self) {
        self.nonterminals.clear();
        self.pending.clear();
    }
}

impl State {
    /// The symbols of a derivation whose tables are complete; nothing if it cannot hold. They may be used once
    /// [`State::import`] has run.
    pub(crate) fn symbols(&mut self, engine: &Engine, literals: &[Literal]) -> Option<Vec<Symbol>> {
        let mut body = Vec::new();
        self.translate(engine, literals, &mut body).then_some(body)
    }

    fn translate(&mut self, engine: &Engine, literals: &[Literal], body: &mut Vec<Symbol>) -> bool {
        let mut is_dropped = false;
        for literal in literals {
            let was_dropped = std::mem::take(&mut is_dropped);
            let (node, holds) = match literal.kind() {
                LiteralKind::Positive(node) => (node, true),
                LiteralKind::Negative(node) => (node, false),
                LiteralKind::Mark(mark) => {
                    match (self.derivations.marks[mark as usize], body.last_mut()) {
                        (Meaning::Symbol(symbol), _) => body.push(symbol),
                        (Meaning::Moved(to), Some(Symbol::Goal(_, at))) if !was_dropped => *at = to,
                        (Meaning::Moved(_) | Meaning::Kept, _) => {}
                    }
                    continue;
                }
            };
            match (engine.truth(node), holds) {
                (Truth::True, true) | (Truth::False, false) => is_dropped = true,
                (Truth::True, false) | (Truth::False, true) => return false,
                (Truth::Conditional, true) => body.push(Symbol::Goal(self.nonterminal(engine, node), Instant::NOW)),
                (Truth::Conditional, false) => body.push(Symbol::Not(self.nonterminal(engine, node), Instant::NOW)),
            }
        }
        true
    }

    fn nonterminal(&mut self, engine: &Engine, node: NodeId) -> Nonterminal {
        let derivations = &mut self.derivations;
        if derivations.nonterminals.len() <= node.index() {
            derivations.nonterminals.resize(engine.node_count(), None);
        }
        derivations.nonterminals[node.index()].unwrap_or_else(|| {
            let new = self.grammar.nonterminal();
            derivations.nonterminals[node.index()] = Some(new);
            derivations.pending.push((node, new));
            new
        })
    }

    /// Gives every nonterminal its productions.
    pub(crate) fn import(&mut self, engine: &mut Engine) -> Result<(), Stop> {
        let mut body = Vec::new();
        while let Some((node, head)) = self.derivations.pending.pop() {
            self.derivations.name(head, engine.goal_of(node), engine.call_of(node));
            for literals in engine.derivations(node) {
                body.clear();
                if self.translate(engine, literals, &mut body) {
                    self.grammar.produce(head, &body);
                }
            }
            if head.index() % 4096 == 4095 {
                engine.budget().check()?;
            }
        }
        self.grammar.survey();
        Ok(())
    }

    /// A nonterminal that holds when any of some bodies does.
    pub(crate) fn any(&mut self, mut bodies: Vec<Vec<Symbol>>) -> Nonterminal {
        if bodies.iter().any(Vec::is_empty) {
            bodies = vec![Vec::new()];
        }
        match bodies[..] {
            [ref only] if let [Symbol::Goal(goal, Instant::NOW)] = only[..] => goal,
            _ => self.grammar.define(bodies),
        }
    }
}
