//! Predicates and their clauses.
//!
//! There are two name spaces. The *system* holds built-ins and libraries. A *user* predicate that has no definition
//! stands for the system's of the same name, so a program may define `append/3` without breaking the libraries.

mod changes;
mod index;
mod lookup;
mod switch;

use rustc_hash::FxHashMap;
use surely_base::Span;

pub use changes::Clause;
pub(crate) use changes::Placement;
pub(crate) use index::{Cursor, Indexes};
pub(crate) use switch::Switch;

use crate::builtins::Native;
use crate::compiler::Pc;
use crate::tabling::Mode;
use crate::{Atom, Term};

/// Stands for no index.
pub(crate) const NONE: u32 = u32::MAX;

/// The name and arity of a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Indicator {
    /// The name.
    pub name: Atom,
    /// The number of arguments.
    pub arity: usize,
}

surely_base::id! {
    /// A predicate in either name space.
    pub(crate) PredicateId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    User,
    System,
}

/// How a call proceeds. It is worked out at the first call after a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dispatch {
    Stale,
    /// To the code of the only clause.
    Direct(Pc),
    /// Through a [`Switch`].
    Switch(u32),
    /// Through the [`Indexes`].
    Indexed,
    Tabled,
    /// Through a table if the caller's table is incremental, and otherwise through the indexes.
    Watched,
    Alias(PredicateId),
    Native,
}

/// A clause, less the arguments of its head.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) body: Term,
    /// Where its code starts, or [`NONE`] before its first use.
    pub(crate) code: Pc,
    /// The number of erasures in the predicate that precede this one's, or [`NONE`].
    pub(crate) erased: u32,
    /// Its place among the clauses, which differs from its number after `asserta/1`.
    pub(crate) order: i32,
    /// Its node in the support graph, or [`NONE`].
    pub(crate) support: u32,
    pub(crate) span: Span,
}

pub(crate) struct Predicate {
    pub(crate) dispatch: Dispatch,
    /// How a clause is picked once the table, if there is one, has been seen to.
    pub(crate) selection: Dispatch,
    pub(crate) indicator: Indicator,
    pub(crate) space: Space,
    pub(crate) native: Option<Native>,
    pub(crate) clauses: Vec<Entry>,
    /// The stored arguments of each head, end to end.
    pub(crate) heads: Vec<Term>,
    pub(crate) indexes: Indexes,
    pub(crate) erasures: u32,
    /// Whether it has clauses, or had, or was declared.
    pub(crate) defined: bool,
    pub(crate) has_rules: bool,
    /// Whether some head has a variable.
    pub(crate) has_variables: bool,
    pub(crate) dynamic: bool,
    pub(crate) tabled: bool,
    /// Whether it is tabled although the program does not say so.
    pub(crate) implicit: bool,
    /// The module whose text defines or declares it, or that it was first asserted in by name.
    pub(crate) home: Option<Atom>,
    pub(crate) incremental: bool,
    /// The arguments that its tables aggregate, in ascending order.
    pub(crate) modes: Vec<(usize, Mode)>,
    /// Whether some code has the system's definition compiled in, in place of a call to this.
    pub(crate) inlined: bool,
}

impl Predicate {
    #[inline]
    pub(crate) fn head(&self, clause: u32) -> &[Term] {
        &self.heads[clause as usize * self.indicator.arity..][..self.indicator.arity]
    }

    /// The numbers of the clauses that are not erased, in their order.
    pub(crate) fn current(&self) -> Vec<u32> {
        let mut current: Vec<u32> =
            (0..self.clauses.len() as u32).filter(|&clause| self.clauses[clause as usize].erased == NONE).collect();
        current.sort_by_key(|&clause| self.clauses[clause as usize].order);
        current
    }
}

#[derive(Default)]
pub(crate) struct Database {
    predicates: Vec<Predicate>,
    names: [FxHashMap<Term, PredicateId>; 2],
    /// A switch is never changed, since a choice point may be using it.
    pub(crate) switches: Vec<Switch>,
    /// Counts the changes to the user's predicates.
    pub(crate) generation: u64,
}

impl Database {
    #[inline]
    pub(crate) fn find(&self, space: Space, indicator: Indicator) -> Option<PredicateId> {
        self.names[space as usize].get(&Term::header(indicator.name, indicator.arity)).copied()
    }

    /// The predicate of this name that has a definition in `space`.
    pub(crate) fn find_defined(&self, space: Space, indicator: Indicator) -> Option<PredicateId> {
        self.find(space, indicator).filter(|&id| self[id].defined)
    }

    /// The predicate of this name, which is made if need be.
    #[inline]
    pub(crate) fn entry(&mut self, space: Space, indicator: Indicator) -> PredicateId {
        self.find(space, indicator).unwrap_or_else(|| {
            let id = self.anonymous(space, indicator);
            self.names[space as usize].insert(Term::header(indicator.name, indicator.arity), id);
            id
        })
    }

    /// A new predicate that no name leads to.
    pub(crate) fn anonymous(&mut self, space: Space, indicator: Indicator) -> PredicateId {
        self.predicates.push(Predicate {
            dispatch: Dispatch::Stale,
            selection: Dispatch::Stale,
            indicator,
            space,
            native: None,
            clauses: Vec::new(),
            heads: Vec::new(),
            indexes: Indexes::default(),
            erasures: 0,
            defined: false,
            has_rules: false,
            has_variables: false,
            dynamic: false,
            tabled: false,
            implicit: false,
            home: None,
            incremental: false,
            modes: Vec::new(),
            inlined: false,
        });
        PredicateId::new(self.predicates.len() - 1)
    }

    /// The predicates with a definition that a name leads to in `space`, oldest first.
    pub(crate) fn defined(&self, space: Space) -> impl Iterator<Item = &Predicate> {
        let is_named = move |(at, predicate): &(usize, &Predicate)| {
            predicate.defined && self.find(space, predicate.indicator) == Some(PredicateId::new(*at))
        };
        self.predicates.iter().enumerate().filter(is_named).map(|(_, predicate)| predicate)
    }

    /// Notes that a predicate is about to get a definition, or another one.
    pub(crate) fn redefine(&mut self, id: PredicateId) {
        if std::mem::take(&mut self[id].inlined) {
            for predicate in self.predicates.iter_mut().filter(|predicate| predicate.has_rules) {
                predicate.clauses.iter_mut().for_each(|clause| clause.code = NONE);
                predicate.dispatch = Dispatch::Stale;
            }
        }
        self.generation += u64::from(self[id].space == Space::User);
        (self[id].defined, self[id].dispatch) = (true, Dispatch::Stale);
    }
}

impl std::ops::Index<PredicateId> for Database {
    type Output = Predicate;

    #[inline]
    fn index(&self, id: PredicateId) -> &Predicate {
        &self.predicates[id.index()]
    }
}

impl std::ops::IndexMut<PredicateId> for Database {
    #[inline]
    fn index_mut(&mut self, id: PredicateId) -> &mut Predicate {
        &mut self.predicates[id.index()]
    }
}
