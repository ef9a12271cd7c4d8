//! SLG resolution (Chen and Warren, 1996) with local scheduling.
//!
//! The first call of a subgoal is its *generator*: it runs the clauses, and their solutions go into a table. A call that
//! meets an incomplete table is a *consumer*: its continuation is copied, and resumed for each later answer. Incomplete
//! tables lie on a stack. A generator that depends on nothing below its own table is a *leader*: it resumes consumers
//! until none has anything left to see, and then its table and all above it are complete.
//!
//! A derivation carries the [`Literal`]s that it depends on. They serve three ends: delayed negation, whose residual
//! program is solved at completion; the marks of a client, which reads the same program; and the supports of
//! incremental tables.

mod answers;
mod batch;
mod incremental;
mod modes;
mod proofs;
mod residual;
mod schedule;
mod supports;
mod table;
mod wellfounded;

pub(crate) use modes::Mode;
use residual::Residual;
pub use residual::{Literal, LiteralKind, NodeId, Truth};
use schedule::{Consumer, Generator};
use supports::Supports;
use table::{Contents, State, Table};

use crate::database::{NONE, PredicateId};
use crate::index_set::{IndexSet, hash_row};
use crate::machine::Alternative;
use crate::{Engine, Term};

surely_base::id! {
    /// The table of one call.
    pub(crate) TableId
}

/// How much tabling has been done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// The tables that were built.
    pub tables: u64,
    /// The answers that were added to them.
    pub answers: u64,
    /// The answers that incremental updates took away.
    pub removed: u64,
}

#[derive(Default)]
pub(crate) struct Tables {
    tables: Vec<Table>,
    /// The stored arguments of each table's call, end to end.
    calls: Vec<Term>,
    by_call: IndexSet,
    /// The incomplete tables, oldest first.
    incomplete: Vec<TableId>,
    /// The generators that are running, outermost first.
    generators: Vec<Generator>,
    consumers: Vec<Consumer>,
    /// The copied continuations of the consumers.
    suspended: Vec<Term>,
    /// The consumers that have answers to see.
    ready: Vec<u32>,
    /// The consumers that wait to learn that a table stays empty.
    negations: Vec<u32>,
    /// The conditional answers of incomplete tables.
    unsettled: Vec<NodeId>,
    /// The answers that are held back, end to end.
    batch: Vec<Term>,
    residual: Residual,
    supports: Supports,
    updates: incremental::Updates,
    statistics: Statistics,
    /// Working space for the stored form of a call or an answer, for its variables, and for its literals.
    row: Vec<Term>,
    variables: Vec<Term>,
    literals: Vec<Literal>,
}

impl std::ops::Index<TableId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, id: TableId) -> &Table {
        &self.tables[id.index()]
    }
}

impl std::ops::IndexMut<TableId> for Tables {
    #[inline]
    fn index_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.tables[id.index()]
    }
}

impl Tables {
    /// The table of the call whose stored arguments are in `self.row`, and whether it is new.
    #[inline]
    fn find_or_add(&mut self, predicate: PredicateId, width: usize, contents: Contents) -> (TableId, bool) {
        let probe = self.by_call.probe(hash_row(u64::from(predicate.0), &self.row), |known| {
            let table = &self.tables[known as usize];
            (table.predicate, table.contents) == (predicate, contents)
                && self.calls[table.call as usize..].starts_with(&self.row)
        });
        if let Some(known) = probe.found.map(TableId).filter(|&known| self[known].state != State::Abandoned) {
            return (known, false);
        }
        let id = TableId::new(self.tables.len());
        self.tables.push(Table::new(predicate, self.calls.len() as u32, width as u32, contents));
        self.calls.extend_from_slice(&self.row);
        self.by_call.put(probe, id.0);
        self.statistics.tables += 1;
        (id, true)
    }

    /// The table that the running clause belongs to.
    #[inline]
    fn owner(&self) -> Option<TableId> {
        self.generators.last().map(|generator| generator.owner)
    }
}

impl Engine {
    /// Forgets all tables, and with them every [`NodeId`]. Tables that are still being evaluated are kept.
    pub fn abolish_tables(&mut self) {
        let old = &mut self.tables;
        let is_reading = |choice: &crate::machine::Choice| {
            matches!(choice.alternative, Alternative::Answers(..)) || choice.conditions != Term::NIL
        };
        // A client that reads derivations may hold ids for as long as a query runs.
        if (self.flags.uncertain && self.machine.height() > 0)
            || !old.generators.is_empty()
            || self.machine.conditions != Term::NIL
            || self.machine.choices.iter().any(is_reading)
        {
            old.by_call = IndexSet::default();
            for &id in &old.incomplete {
                let table = &old.tables[id.index()];
                let call = &old.calls[table.call as usize..][..self.database[table.predicate].key_arity()];
                old.by_call.put(old.by_call.probe(hash_row(u64::from(table.predicate.0), call), |_| false), id.0);
            }
            old.updates.restart(old.generators.is_empty());
        } else {
            let (supports, statistics) = (std::mem::take(&mut old.supports).emptied(), old.statistics);
            *old = Tables { supports, statistics, ..Tables::default() };
        }
    }

    /// How much tabling has been done since the engine was made.
    pub fn statistics(&self) -> Statistics {
        self.tables.statistics
    }

    /// The stored call of a table. The arguments that it aggregates are variables.
    fn table_call(&mut self, id: TableId) -> Term {
        let table = &self.tables[id];
        let predicate = &self.database[table.predicate];
        let mut arguments = self.tables.calls[table.call as usize..][..predicate.key_arity()].to_vec();
        let first = table.width - predicate.modes.len() as u32;
        (first..).zip(&predicate.modes).for_each(|(number, mode)| arguments.insert(mode.0, Term::var(number)));
        match predicate.native {
            Some(_) => arguments[0],
            None => self.terms.compound(predicate.indicator.name, &arguments),
        }
    }

    /// The call of the innermost table that is being evaluated.
    pub(crate) fn current_table_call(&mut self) -> Option<Term> {
        self.tables.owner().map(|owner| self.table_call(owner))
    }

    /// Gives up the tables whose generators have their choice points at `height` or above.
    pub(crate) fn abandon_tables(&mut self, height: usize) {
        let tables = &mut self.tables;
        while let Some(generator) = tables.generators.pop_if(|generator| generator.height >= height) {
            tables.batch.clear();
            tables.ready.truncate(generator.marks.ready);
            tables.negations.truncate(generator.marks.negations);
            tables.unsettled.truncate(generator.marks.unsettled);
            tables.updates.brittle |= !tables.updates.tables.is_empty();
            for id in tables.incomplete.drain(generator.marks.incomplete..) {
                (tables.tables[id.index()].state, tables.tables[id.index()].idle) = (State::Abandoned, NONE);
            }
        }
    }
}

impl crate::database::Predicate {
    /// The number of arguments that tell its tables apart.
    fn key_arity(&self) -> usize {
        self.indicator.arity - self.modes.len()
    }
}
