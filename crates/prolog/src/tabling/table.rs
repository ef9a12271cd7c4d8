//! The answers of one call.
//!
//! An answer is a row: the stored values of the call's variables, and then a cell with its [`Status`]. Rows are only
//! appended, so a reader needs no more than the number of those that it has seen.

use smallvec::SmallVec;

use super::Literal;
use crate::Term;
use crate::database::{NONE, PredicateId};
use crate::index_set::{IndexSet, Probe, hash_row};

/// Up to this many rows are searched one by one.
const MAX_SCANNED: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// It has this position on the stack of incomplete tables.
    Incomplete(u32),
    Complete,
    /// An exception ended its evaluation.
    Abandoned,
    /// It was to list proofs, of which there are infinitely many.
    Endless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Certain,
    /// It turned out false, lost its supports, or was improved on.
    Withdrawn,
    /// Using it adds this literal to a derivation.
    Subject(Literal),
}

impl Status {
    #[inline]
    fn to_term(self) -> Term {
        match self {
            Status::Certain => Term::TRUE,
            Status::Withdrawn => Term::NIL,
            Status::Subject(literal) => literal.to_term(),
        }
    }
}

/// What a table has a row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Contents {
    Answers,
    /// Each combination of the arguments that have no mode.
    Aggregates,
    Proofs,
}

/// The result of a search for an answer, which also says where a new one goes.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    /// The row with the same key, unless it is withdrawn.
    pub(super) row: Option<u32>,
    probe: Option<Probe>,
}

impl Lookup {
    /// For a table that is never searched.
    pub(super) const NEW: Lookup = Lookup { row: None, probe: None };
}

pub(crate) struct Table {
    cells: SmallVec<[Term; 2]>,
    index: Option<Box<IndexSet>>,
    pub(super) predicate: PredicateId,
    /// Where its arguments start among the calls.
    pub(super) call: u32,
    /// The number of variables in the call.
    pub(super) width: u32,
    pub(super) rows: u32,
    pub(super) state: State,
    /// The first of the consumers that have seen every answer.
    pub(super) idle: u32,
    /// The node that a delayed negation of a call without variables has named, or [`NONE`].
    pub(super) node: u32,
    /// Whether updates keep it current.
    pub(super) tracked: bool,
    pub(super) contents: Contents,
    /// Whether an answer may stand earlier than its first unconditional derivation would put it.
    pub(super) is_out_of_order: bool,
}

impl Table {
    pub(super) fn new(predicate: PredicateId, call: u32, width: u32, contents: Contents) -> Table {
        let (cells, index, state) = (SmallVec::new(), None, State::Complete);
        Table {
            cells,
            index,
            predicate,
            call,
            width,
            rows: 0,
            state,
            idle: NONE,
            node: NONE,
            tracked: false,
            contents,
            is_out_of_order: false,
        }
    }

    /// The values of an answer, and its status.
    #[inline]
    pub(super) fn answer(&self, row: u32) -> (&[Term], Status) {
        let width = self.width as usize;
        let cells = &self.cells[row as usize * (width + 1)..][..=width];
        let status = match cells[width] {
            Term::TRUE => Status::Certain,
            Term::NIL => Status::Withdrawn,
            literal => Status::Subject(Literal::of_term(literal)),
        };
        (&cells[..width], status)
    }

    pub(super) fn set_status(&mut self, row: u32, status: Status) {
        self.cells[(row as usize + 1) * (self.width as usize + 1) - 1] = status.to_term();
    }

    /// The status of the one answer that a call without variables can have.
    #[inline]
    pub(super) fn verdict(&self) -> Status {
        self.rows.checked_sub(1).map_or(Status::Withdrawn, |last| self.answer(last).1)
    }

    /// Whether it can have only one answer.
    #[inline]
    pub(super) fn is_ground(&self) -> bool {
        self.width == 0 && self.contents != Contents::Proofs
    }

    /// Whether no further derivation can add anything.
    #[inline]
    pub(super) fn is_satisfied(&self) -> bool {
        self.is_ground() && self.verdict() == Status::Certain
    }

    /// Searches for the answer whose values start with `key`. All searches of a table have keys of one length.
    #[inline(always)]
    pub(super) fn find(&mut self, key: &[Term]) -> Lookup {
        if self.index.is_none() && self.rows > MAX_SCANNED {
            self.build_index(key.len());
        }
        let (cells, stride) = (&self.cells[..], self.width as usize + 1);
        let matches = |row: u32| key.iter().zip(&cells[row as usize * stride..]).all(|(left, right)| left == right);
        let probe = self.index.as_ref().map(|index| index.probe(hash_row(0, key), matches));
        let row = probe.map_or_else(|| (0..self.rows).rfind(|&row| matches(row)), |probe| probe.found);
        Lookup { row: row.filter(|&row| cells[(row as usize + 1) * stride - 1] != Term::NIL), probe }
    }

    /// Reads what searches for these answers will read.
    pub(super) fn prefetch(&self, answers: &[Term]) {
        let Some(index) = &self.index else { return };
        let width = self.width as usize;
        let hashes: SmallVec<[u64; 128]> = answers.chunks_exact(width).map(|answer| hash_row(0, answer)).collect();
        let slots = hashes.iter().fold(0, |sum, &hash| sum ^ index.first_slot(hash));
        let rows = hashes.iter().map(|&hash| index.probe(hash, |_| true).found.unwrap_or(0));
        std::hint::black_box(slots);
        std::hint::black_box(rows.fold(0, |sum, row| sum ^ self.cells[row as usize * (width + 1)].bits()));
    }

    #[cold]
    fn build_index(&mut self, length: usize) {
        let mut index = IndexSet::default();
        for row in 0..self.rows {
            let key = &self.answer(row).0[..length];
            index.put(index.probe(hash_row(0, key), |other| self.answer(other).0.starts_with(key)), row);
        }
        self.index = Some(Box::new(index));
    }

    /// Appends the answer that the latest search was for.
    #[inline]
    pub(super) fn append(&mut self, lookup: Lookup, values: &[Term], status: Status) {
        values.iter().for_each(|&value| self.cells.push(value));
        self.cells.push(status.to_term());
        if let (Some(index), Some(probe)) = (&mut self.index, lookup.probe) {
            index.put(probe, self.rows);
        }
        self.rows += 1;
    }

    pub(super) fn complete(&mut self) {
        self.state = State::Complete;
        if !self.tracked {
            (self.index, self.idle) = (None, NONE);
            self.cells.shrink_to_fit();
        }
    }
}
