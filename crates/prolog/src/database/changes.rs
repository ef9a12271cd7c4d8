//! Adding, erasing and listing clauses.

use smallvec::SmallVec;
use surely_base::Span;

use super::{Entry, Indexes, Indicator, NONE, Predicate, PredicateId, Space};
use crate::{Atom, Engine, Error, Term, Terms};

/// A clause as two stored terms that share their variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clause {
    /// The head.
    pub head: Term,
    /// The body, which is `true` for a fact.
    pub body: Term,
    /// Where it was read.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    First,
    Last,
}

impl Predicate {
    pub(crate) fn push(&mut self, terms: &Terms, head: &[Term], body: Term, span: Span, placement: Placement) {
        let in_front = placement == Placement::First;
        self.indexes.front -= i32::from(in_front);
        let order = if in_front { self.indexes.front } else { self.clauses.len() as i32 };
        self.clauses.push(Entry { body, code: NONE, erased: NONE, order, support: NONE, span });
        self.heads.extend_from_slice(head);
        self.has_rules |= body != Term::TRUE;
        self.has_variables |= head.iter().any(|argument| argument.is_open());
        self.index_newest(terms, in_front);
    }

    /// Drops the erased clauses and renumbers the others, which spoils every cursor.
    fn compact(&mut self, terms: &Terms) {
        let (current, arity) = (self.current(), self.indicator.arity);
        let (clauses, heads) = (std::mem::take(&mut self.clauses), std::mem::take(&mut self.heads));
        (self.indexes, self.erasures) = (Indexes::default(), 0);
        for (order, clause) in (0..).zip(current) {
            self.clauses.push(Entry { order, ..clauses[clause as usize] });
            self.heads.extend_from_slice(&heads[clause as usize * arity..][..arity]);
            self.index_newest(terms, false);
        }
    }
}

impl Engine {
    /// Adds a stored clause, `Head :- Body` or a fact, after the others of its predicate.
    pub fn add_clause(&mut self, clause: Term, span: Span) -> Result<(), Error> {
        let (head, body, module) = self.split_clause(clause);
        let id = self.changeable(Space::User, head).map_err(|error| error.at(span))?;
        self.claim_clause(id, module, span)?;
        self.append(id, head, body, span).map_err(|error| error.at(span))
    }

    pub(crate) fn append(&mut self, id: PredicateId, head: Term, body: Term, span: Span) -> Result<(), Error> {
        let arguments: SmallVec<[Term; 8]> =
            self.terms.callable(head).map_or(&[][..], |(_, arguments)| arguments).into();
        self.insert(id, &arguments, body, span, Placement::Last)
    }

    /// The head and the body of a clause, and the module that it names.
    pub(crate) fn split_clause(&self, clause: Term) -> (Term, Term, Option<Atom>) {
        let (outer, clause) = self.qualified(clause);
        let [head, body] = self.terms.arguments(clause, Atom::NECK).unwrap_or([clause, Term::TRUE]);
        let (inner, head) = self.qualified(head);
        (head, body, inner.or(outer))
    }

    /// The predicate that a head or a goal names.
    pub(crate) fn indicator_of(&mut self, head: Term) -> Result<Indicator, Error> {
        match self.terms.callable(head) {
            Some((name, arguments)) => Ok(Indicator { name, arity: arguments.len() }),
            None => Err(self.terms.type_error("callable", head)),
        }
    }

    /// The predicate of a head, if clauses may be given for it.
    pub(crate) fn changeable(&mut self, space: Space, head: Term) -> Result<PredicateId, Error> {
        let indicator = self.indicator_of(head)?;
        self.definable(space, indicator)
    }

    pub(crate) fn definable(&mut self, space: Space, indicator: Indicator) -> Result<PredicateId, Error> {
        let id = self.database.entry(space, indicator);
        if !self.database[id].defined {
            if self.is_reserved(indicator) {
                return Err(self.terms.permission_error("modify", "static_procedure", indicator));
            }
            self.check_arity(indicator.arity)?;
        }
        Ok(id)
    }

    pub(crate) fn insert(
        &mut self,
        id: PredicateId,
        head: &[Term],
        body: Term,
        span: Span,
        at: Placement,
    ) -> Result<(), Error> {
        if body != Term::TRUE {
            self.check_body(body)?;
        }
        self.tidy(id);
        self.database.redefine(id);
        let predicate = &mut self.database[id];
        predicate.push(&self.terms, head, body, span, at);
        if predicate.incremental {
            self.tables.note_addition(id, predicate.clauses.len() as u32 - 1);
        }
        Ok(())
    }

    /// Erases a clause, and tells whether it was still there.
    pub(crate) fn erase(&mut self, id: PredicateId, clause: u32) -> bool {
        let predicate = &mut self.database[id];
        let entry = &mut predicate.clauses[clause as usize];
        if entry.erased != NONE {
            return false;
        }
        entry.erased = predicate.erasures;
        predicate.erasures += 1;
        if predicate.incremental {
            self.tables.note_deletion(entry.support);
        }
        self.database.redefine(id);
        true
    }

    /// Reclaims erased clauses, once there are enough to pay for the look at the choice points.
    fn tidy(&mut self, id: PredicateId) {
        let predicate = &mut self.database[id];
        let erasures = predicate.erasures as usize;
        if erasures <= predicate.indexes.postponed.max(predicate.clauses.len() / 2).max(16) {
            return;
        }
        if self.machine.has_cursor_on(id) || self.tables.has_pending_additions() {
            predicate.indexes.postponed = erasures + (erasures / 4).max(self.machine.height() / 8);
        } else {
            predicate.compact(&self.terms);
            predicate.indexes.postponed = self.machine.height() / 8;
        }
    }

    /// The user's predicates, oldest first.
    pub fn predicates(&self) -> Vec<Indicator> {
        self.database.defined(Space::User).map(|predicate| predicate.indicator).collect()
    }

    /// The user's predicates that were read from a text, each with the place of its first clause.
    pub fn first_clauses(&self) -> Vec<(Indicator, Span)> {
        let first = |predicate: &Predicate| {
            let spans = predicate.clauses.iter().map(|clause| clause.span);
            spans.take(1).find(|&span| span != Span::NONE).map(|span| (predicate.indicator, span))
        };
        self.database.defined(Space::User).filter_map(first).collect()
    }

    /// The predicate that a call from the user's code reaches, among those that are loaded.
    pub(crate) fn visible(&self, indicator: Indicator) -> Option<&Predicate> {
        let own = self.database.find_defined(Space::User, indicator);
        own.or_else(|| self.database.find_defined(Space::System, indicator)).map(|id| &self.database[id])
    }

    /// The clauses of the user's predicate of this name, or else of the library's.
    pub fn clauses(&mut self, indicator: Indicator) -> Vec<Clause> {
        let Some(id) = self.resolve(Space::User, indicator) else { return Vec::new() };
        let predicate = &self.database[id];
        let clause = |number: u32| {
            let Entry { body, span, .. } = predicate.clauses[number as usize];
            Clause { head: self.terms.compound(indicator.name, predicate.head(number)), body, span }
        };
        predicate.current().into_iter().map(clause).collect()
    }

    /// Erases all the user's clauses for a predicate. It stays defined.
    pub fn remove_clauses(&mut self, indicator: Indicator) {
        if let Some(id) = self.database.find_defined(Space::User, indicator) {
            self.database[id].current().into_iter().for_each(|clause| _ = self.erase(id, clause));
        }
    }

    /// Whether a call would find a definition: the user's, a library's or a built-in.
    pub fn is_defined(&mut self, indicator: Indicator) -> bool {
        self.resolve(Space::User, indicator).is_some()
    }

    /// Whether a predicate has, or had, a clause with a body.
    pub fn has_rules(&self, indicator: Indicator) -> bool {
        self.visible(indicator).is_some_and(|predicate| predicate.has_rules)
    }

    /// Whether a predicate is tabled.
    pub fn is_tabled(&self, indicator: Indicator) -> bool {
        self.visible(indicator).is_some_and(|predicate| predicate.tabled)
    }

    /// Whether a predicate is dynamic.
    pub fn is_dynamic(&self, indicator: Indicator) -> bool {
        self.visible(indicator).is_some_and(|predicate| predicate.dynamic)
    }

    /// Tables a predicate of the user's, which may have clauses already. `findall/3` and `'$proofs'/1` look through an
    /// `implicit` table: they have the solutions of a call without it, unless that call would never end.
    pub fn table(&mut self, indicator: Indicator, implicit: bool) {
        let predicate = self.declare(Space::User, indicator);
        (predicate.tabled, predicate.implicit) = (true, implicit);
    }

    /// Makes a predicate of the user's an ordinary one again.
    pub fn untable(&mut self, indicator: Indicator) {
        let predicate = self.declare(Space::User, indicator);
        (predicate.tabled, predicate.incremental) = (false, predicate.incremental && predicate.dynamic);
        if !std::mem::take(&mut predicate.modes).is_empty() {
            self.abolish_tables();
        }
    }

    /// Lets a predicate of the user's be changed by `assertz/1` and `retract/1`, and fail while it has no clauses.
    pub(crate) fn declare_dynamic(&mut self, indicator: Indicator) {
        self.declare(Space::User, indicator).dynamic = true;
    }

    pub(crate) fn declare(&mut self, space: Space, indicator: Indicator) -> &mut Predicate {
        let id = self.database.entry(space, indicator);
        self.database.redefine(id);
        &mut self.database[id]
    }

    /// A count that grows whenever the user's predicates change.
    pub fn generation(&self) -> u64 {
        self.database.generation
    }
}
