//! Implicit tables: those that a client adds to a program, and that must not show in the order or the repetitions of its
//! solutions.
//!
//! Where solutions are listed, such a predicate is called through a second table, with a row for each proof in Prolog's
//! order. A call that needs its own proofs has infinitely many, and gets the ordinary table after all.

use super::schedule::Sign;
use super::table::{Contents, Lookup, State};
use super::{TableId, Tables};
use crate::Engine;
use crate::compiler::FAIL;
use crate::database::PredicateId;
use crate::machine::{Alternative, Choice, Step};

impl Tables {
    /// The position of the newest generator's choice point, and whether the running clause's table is one of proofs.
    #[inline]
    pub(super) fn listing_owner(&self) -> Option<(usize, bool)> {
        self.generators.last().map(|generator| (generator.height, self[generator.owner].contents == Contents::Proofs))
    }
}

impl Engine {
    /// Appends the answer in the lowest registers, whether or not the table has it.
    pub(super) fn add_proof(&mut self, id: TableId) -> Step {
        let (width, tables) = (self.tables[id].width as usize, &mut self.tables);
        tables.row.clear();
        self.terms.store_row(&self.machine.registers[..width], &mut tables.row, &mut tables.variables);
        super::residual::read_literals(&self.terms, self.machine.conditions, &mut tables.literals);
        tables.add_derivation(id, Lookup::NEW);
        Ok(FAIL)
    }

    /// The call of `id` in the lowest registers has infinitely many proofs. Goes back to the outermost call whose proofs lead to it,
    /// and makes that an ordinary one.
    #[cold]
    pub(super) fn give_up_proofs(&mut self, id: PredicateId) -> Step {
        let (tables, floor) = (&self.tables, self.machine.listing_start());
        let listing = (tables.generators.iter().rev())
            .take_while(|generator| generator.height > floor && tables[generator.owner].contents == Contents::Proofs);
        let listing: Vec<(TableId, usize)> = listing.map(|generator| (generator.owner, generator.height)).collect();
        let Some(&(table, height)) = listing.last() else {
            return self.call_table(id, Sign::Positive, false);
        };
        self.unwind(height + 1);
        self.restore();
        self.unwind(height);
        listing.into_iter().for_each(|(table, _)| self.tables[table].state = State::Endless);
        let mut variables = self.machine.registers[..self.tables[table].width as usize].to_vec();
        let call = self.table_call(table);
        let call = self.terms.instantiate_with(call, &mut variables);
        self.machine.load(self.terms.callable(call).map_or(&[], |(_, arguments)| arguments));
        self.call_table(self.tables[table].predicate, Sign::Positive, false)
    }

    /// Whether a choice point from position `height` on reads an implicit table whose order is not that of every world.
    pub(crate) fn is_reading_out_of_order(&self, height: usize) -> bool {
        let misleads = |choice: &Choice| {
            let Alternative::Answers(id, ..) = choice.alternative else { return false };
            self.tables[id].is_out_of_order && self.database[self.tables[id].predicate].implicit
        };
        self.machine.choices.iter().skip(height).any(misleads)
    }
}
