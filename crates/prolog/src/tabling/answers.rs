//! Answers on their way into a table, and out of it.

use super::table::{Contents, Lookup, Status};
use super::{Literal, NodeId, TableId, Tables};
use crate::compiler::{FAIL, Pc};
use crate::database::NONE;
use crate::machine::{Alternative, Step};
use crate::{Engine, Term};

impl Tables {
    /// Appends the answer in `self.row`, and wakes the consumers that wait for one.
    #[inline]
    pub(super) fn append(&mut self, id: TableId, lookup: Lookup, status: Status) {
        self.tables[id.index()].append(lookup, &self.row, status);
        self.statistics.answers += 1;
        self.wake(id);
    }

    #[inline]
    pub(super) fn wake(&mut self, id: TableId) {
        let (mut idle, first) = (std::mem::replace(&mut self[id].idle, NONE), self.ready.len());
        while idle != NONE {
            self.ready.push(idle);
            idle = self.consumers[idle as usize].next_idle;
        }
        self.ready[first..].reverse();
    }

    /// Records a derivation, with the literals in `self.literals`, of the answer in `self.row`.
    pub(super) fn add_derivation(&mut self, id: TableId, lookup: Lookup) {
        let known = lookup.row.map(|row| self[id].answer(row).1);
        if self.literals.iter().all(|literal| literal.is_support()) {
            if self[id].node != NONE {
                self.make_certain(NodeId(self[id].node));
            }
            match known {
                Some(Status::Subject(literal)) if !literal.is_support() => self.make_certain(NodeId(literal.number())),
                Some(Status::Subject(literal)) => self.supports.add(literal, &self.literals),
                Some(_) => {}
                None if self.literals.is_empty() || !self.tracks(id) => self.append(id, lookup, Status::Certain),
                None => {
                    let literal = self.supports.new_answer(id, self[id].rows);
                    self.supports.add(literal, &self.literals);
                    self.append(id, lookup, Status::Subject(literal));
                }
            }
            return;
        }
        self.updates.brittle |= self[id].tracked;
        self.literals.retain(|literal| !literal.is_support());
        let node = match known {
            Some(Status::Subject(literal)) if !literal.is_support() => NodeId(literal.number()),
            Some(_) => return,
            None => {
                let node = self.node_for_next_answer(id);
                self.append(id, lookup, Status::Subject(Literal::positive(node)));
                node
            }
        };
        self.residual.add(node, &self.literals);
    }
}

impl Engine {
    /// The running clause has derived the answer in the lowest registers.
    #[inline(never)]
    pub(crate) fn new_answer(&mut self) -> Step {
        let Some(id) = self.tables.owner() else { return Ok(FAIL) };
        match self.tables[id].contents {
            Contents::Answers => {}
            Contents::Aggregates => return self.aggregate(id),
            Contents::Proofs => return self.add_proof(id),
        }
        let tables = &mut self.tables;
        let table = &mut tables.tables[id.index()];
        tables.row.clear();
        self.terms.store_row(&self.machine.registers[..table.width as usize], &mut tables.row, &mut tables.variables);
        if table.rows >= super::batch::MIN_ROWS && table.width > 0 && self.machine.conditions == Term::NIL {
            tables.hold_back();
            return Ok(FAIL);
        }
        tables.release_batch();
        let table = &mut tables.tables[id.index()];
        let lookup = table.find(&tables.row);
        match lookup.row {
            Some(row) if table.answer(row).1 == Status::Certain => return Ok(FAIL),
            None if self.machine.conditions == Term::NIL && table.node == NONE => {
                tables.append(id, lookup, Status::Certain)
            }
            _ => {
                super::residual::read_literals(&self.terms, self.machine.conditions, &mut tables.literals);
                tables.add_derivation(id, lookup);
            }
        }
        if let Some(generator) = tables.generators.last().filter(|_| tables[id].is_satisfied()) {
            let height = generator.height;
            self.drop_choices(height + 1);
        }
        Ok(FAIL)
    }

    /// Binds the lowest registers, which hold the variables of the call, to each of the answers that a table has now.
    #[inline]
    pub(super) fn read_answers(&mut self, id: TableId) -> Pc {
        match self.tables[id].rows {
            0 => FAIL,
            1 => self.return_answer(id, 0),
            rows => {
                self.push_choice(Alternative::Answers(id, 1, rows), self.tables[id].width as usize);
                self.return_answer(id, 0)
            }
        }
    }

    #[inline]
    pub(crate) fn next_answer(&mut self, id: TableId, row: u32, end: u32) -> Pc {
        if row + 1 == end {
            self.pop_choice();
        } else {
            self.machine.retry_with(Alternative::Answers(id, row + 1, end));
        }
        self.return_answer(id, row)
    }

    #[inline(always)]
    pub(super) fn return_answer(&mut self, id: TableId, row: u32) -> Pc {
        let (values, status) = self.tables[id].answer(row);
        if status == Status::Withdrawn {
            return FAIL;
        }
        let pairs = values.iter().zip(self.machine.registers.iter());
        if values.iter().any(|value| value.is_open()) {
            self.terms.unify_stored(pairs);
        } else {
            pairs.for_each(|(&value, &variable)| self.terms.bind(variable, value));
        }
        if let Status::Subject(literal) = status
            && (!literal.is_support() || self.tables.is_tracking())
        {
            self.assume(literal);
        }
        self.proceed()
    }
}
