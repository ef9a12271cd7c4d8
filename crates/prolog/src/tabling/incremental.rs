//! Keeps incremental tables current while incremental predicates change.
//!
//! A call from such a table to such a predicate gets a table of its own, and the consumers of all these tables outlive
//! completion. So a new clause is run for each call that it matches, and its answers flow on through the consumers. An
//! erased clause is taken out of the [support graph](super::supports). Both wait for the next tabled call.
//!
//! This is sound while evaluation is monotone. Once a result has been negated, aggregated or cut, the tables are
//! *brittle*: the next change discards them, and they are built again on demand.

use rustc_hash::FxHashMap;

use super::schedule::Sign;
use super::table::Status;
use super::{Literal, TableId, Tables};
use crate::database::{NONE, PredicateId};
use crate::machine::{Purpose, Step};
use crate::term::Tag;
use crate::{Engine, Error, Term};

#[derive(Default)]
pub(super) struct Updates {
    /// The tables of each incremental predicate.
    pub(super) tables: FxHashMap<PredicateId, Vec<TableId>>,
    pub(super) brittle: bool,
    /// The number of consumers that completion must keep.
    pub(super) consumers: usize,
    changed: bool,
    additions: Vec<(PredicateId, u32)>,
    deletions: Vec<Literal>,
}

impl Updates {
    #[inline]
    pub(super) fn is_due(&self) -> bool {
        self.changed
    }

    /// Forgets the tables, or has the next change do so if some are being evaluated.
    pub(super) fn restart(&mut self, is_idle: bool) {
        if is_idle {
            *self = Updates::default();
        } else {
            self.brittle |= !self.tables.is_empty();
        }
    }
}

impl Tables {
    pub(super) fn track(&mut self, id: TableId) {
        self[id].tracked = true;
        self.updates.brittle |= self[id].contents == super::table::Contents::Aggregates;
        self.updates.tables.entry(self[id].predicate).or_default().push(id);
    }

    /// Whether the supports of a table's answers are recorded.
    #[inline]
    pub(super) fn tracks(&self, id: TableId) -> bool {
        self[id].tracked && !self.updates.brittle
    }

    /// Whether the running clause's supports are recorded.
    #[inline]
    pub(super) fn is_tracking(&self) -> bool {
        self.owner().is_some_and(|owner| self.tracks(owner))
    }

    /// Notes that the running clause reads an incremental predicate in a way that leaves no record.
    pub(crate) fn note_untracked_use(&mut self) {
        self.updates.brittle |= self.is_tracking();
    }

    /// Notes a change, and tells whether it can be carried through the tables.
    fn note_change(&mut self) -> bool {
        self.note_untracked_use();
        self.updates.brittle |= self.incomplete.iter().any(|&id| self[id].tracked);
        self.updates.changed = !self.updates.tables.is_empty();
        self.updates.changed && !self.updates.brittle
    }

    pub(crate) fn note_addition(&mut self, id: PredicateId, clause: u32) {
        if self.note_change() {
            self.updates.additions.push((id, clause));
        }
    }

    pub(crate) fn note_deletion(&mut self, support: u32) {
        if self.note_change() {
            self.updates.deletions.extend(self.supports.literal(support));
        }
    }

    pub(crate) fn has_pending_additions(&self) -> bool {
        !self.updates.additions.is_empty()
    }
}

impl Engine {
    /// Calls an incremental predicate that is not tabled.
    pub(crate) fn call_watched(&mut self, id: PredicateId) -> Step {
        if self.tables.is_tracking() {
            if self.enclosing_test().is_none() {
                return self.call_table(id, Sign::Positive, false);
            }
            self.tables.updates.brittle = true;
        }
        self.dispatch(id, self.database[id].selection)
    }

    /// Makes the running derivation depend on a clause of an incremental predicate.
    pub(crate) fn depend_on_clause(&mut self, id: PredicateId, clause: u32) {
        if self.tables.is_tracking() {
            let literal = self.tables.supports.clause(&mut self.database[id].clauses[clause as usize].support);
            self.assume(literal);
        }
    }

    /// Whether the running derivation used something that has since been removed.
    #[inline]
    pub(super) fn has_lost_support(&mut self) -> bool {
        if self.machine.conditions == Term::NIL || self.tables.updates.tables.is_empty() {
            return false;
        }
        let tables = &mut self.tables;
        super::residual::read_literals(&self.terms, self.machine.conditions, &mut tables.literals);
        tables.literals.iter().any(|&literal| literal.is_support() && tables.supports.is_removed(literal))
    }

    /// Carries the changes so far through the tables, at a call with `arity` arguments.
    #[cold]
    pub(super) fn update_tables(&mut self, arity: usize) -> Result<(), Error> {
        let arguments = self.machine.registers[..arity].to_vec();
        self.tables.updates.changed = false;
        let result = if self.tables.updates.brittle { Ok(()) } else { self.propagate_changes() };
        if self.tables.updates.brittle || result.is_err() {
            self.abolish_tables();
        }
        self.machine.load(&arguments);
        result
    }

    fn propagate_changes(&mut self) -> Result<(), Error> {
        let tables = &mut self.tables;
        for (table, row) in tables.supports.remove(&std::mem::take(&mut tables.updates.deletions)) {
            tables[table].set_status(row, Status::Withdrawn);
            tables.statistics.removed += 1;
        }
        for (id, clause) in std::mem::take(&mut tables.updates.additions) {
            for table in self.tables_matching(id, clause) {
                self.run(&mut |engine| engine.run_clause_for(table, id, clause), &mut |_| None)?;
            }
        }
        Ok(())
    }

    /// The tables whose calls a clause may match.
    fn tables_matching(&self, id: PredicateId, clause: u32) -> Vec<TableId> {
        let (predicate, terms) = (&self.database[id], &self.terms);
        let may_unify = |(&left, &right): (&Term, &Term)| match (left.tag(), right.tag()) {
            (Tag::Var, _) | (_, Tag::Var) => true,
            (Tag::Open, _) | (_, Tag::Open) => terms.key(left) == terms.key(right),
            _ => left == right,
        };
        let matches = |&table: &TableId| {
            predicate.head(clause).iter().zip(&self.tables.calls[self.tables[table].call as usize..]).all(may_unify)
        };
        let tables = self.tables.updates.tables.get(&id).filter(|_| predicate.clauses[clause as usize].erased == NONE);
        tables.into_iter().flatten().copied().filter(matches).collect()
    }

    fn run_clause_for(&mut self, table: TableId, id: PredicateId, clause: u32) -> Step {
        let tables = &mut self.tables;
        tables.variables.clear();
        let call = &tables.calls[tables.tables[table.index()].call as usize..][..self.database[id].indicator.arity];
        for (register, &argument) in self.machine.registers.iter_mut().zip(call) {
            *register = self.terms.instantiate_with(argument, &mut tables.variables);
        }
        self.open_generator(table, None);
        self.try_clause(id, clause, Purpose::Run)
    }
}
