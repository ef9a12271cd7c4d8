//! The abstract machine: registers, a continuation, and a stack of choice points.
//!
//! Each step yields the address of the next instruction, and [`FAIL`](crate::compiler::FAIL) is an address like any
//! other. Nothing here recurses on the native stack, except a built-in that starts a run of its own.

mod backtrack;
mod calls;
mod catches;
mod collector;
mod control;
mod execute;
mod runs;

pub(crate) use control::{CONTROL, Control};
pub use runs::{Oracle, Solution};
use rustc_hash::FxHashMap;
use surely_base::Span;

use crate::compiler::{COLLECT, Pc, Role};
use crate::database::{Cursor, PredicateId};
use crate::tabling::TableId;
use crate::term::Address;
use crate::{Atom, Engine, Error, Term};

/// Where to go on.
pub(crate) type Step = Result<Pc, Error>;

/// What is done with each clause that matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Run,
    /// Unify its body with the register after the arguments.
    Inspect,
    /// Inspect it, and erase it.
    Retract,
}

/// What backtracking into a choice point does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Alternative {
    /// Ends a run.
    Barrier,
    /// Tries the clauses in a mask of a switch.
    Clauses(u32, u32),
    Chain(PredicateId, Cursor, Purpose),
    Branch(Role, Pc),
    /// Fails on.
    Spent,
    /// Fails on. Its registers are the goal, the catcher, the recovery, and a variable that the goal's exit binds.
    Catch,
    /// Returns the solutions. Its registers are the arguments of `findall/3`.
    Findall,
    /// Unifies register 0 with each element of a list of values and literals in register 1.
    Each,
    /// Binds register 0 to each integer from the first number to the second.
    Between(i64, i64),
    /// Binds the registers to each answer of a table from the first row to just before the second.
    Answers(TableId, u32, u32),
    /// Binds the registers to each answer that a suspended consumer has not seen.
    Consumer(u32),
    /// Works towards the completion of the newest generator's table.
    Generator,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub(crate) alternative: Alternative,
    continuation: Term,
    pub(crate) conditions: Term,
    top: u32,
    trail: u32,
    /// Where its registers start among the saved ones.
    saved: u32,
}

/// The solutions that one `findall/3` has collected: a list in the making, as a block.
struct Bag {
    base: usize,
    /// The cell that ends the list so far.
    end: usize,
    height: usize,
    /// Whether the order and the repetitions of the solutions matter.
    is_ordered: bool,
}

pub(crate) struct Machine {
    pub(crate) registers: Box<[Term; 1 << 16]>,
    /// The frame to go on with when the current goal has succeeded.
    pub(crate) continuation: Term,
    /// The literals that the derivation so far depends on, as a list with the newest first.
    pub(crate) conditions: Term,
    pub(crate) choices: Vec<Choice>,
    saved: Vec<Term>,
    /// The height of the choice stack at the latest call.
    pub(crate) entry_level: usize,
    /// The position of the choice point that ends the innermost run.
    barrier: usize,
    runs: usize,
    /// Whether the innermost run wants a solution for each proof.
    lists_proofs: bool,
    /// The latest instruction that called something.
    site: Pc,
    /// The latest call from the program into a library, and the instruction that made it.
    library_call: Option<(PredicateId, Pc)>,
    /// The place of the directive that is running.
    pub(crate) directive: Span,
    /// The steps until the budget is next looked at.
    fuel: u32,
    /// The steps up to the latest look.
    steps: u64,
    step_limit: u64,
    /// The depth of the run that has an oracle, and what `'$ask'/1` has just put to it.
    asking: (usize, Option<Term>),
    /// The top of the heap at which the collector runs next.
    collect_at: Address,
    bags: Vec<Bag>,
    bagged: Vec<Term>,
    /// The predicates that were compiled for the control constructs of `call/1`, by their shapes.
    shapes: FxHashMap<Term, PredicateId>,
}

impl Default for Machine {
    fn default() -> Machine {
        Machine {
            registers: vec![Term::NIL; 1 << 16].try_into().expect("the length is that of the array"),
            continuation: Term::NIL,
            conditions: Term::NIL,
            choices: Vec::new(),
            saved: Vec::new(),
            entry_level: 0,
            barrier: 0,
            runs: 0,
            lists_proofs: false,
            site: 0,
            library_call: None,
            directive: Span::NONE,
            fuel: 1,
            steps: 0,
            step_limit: u64::MAX,
            asking: (0, None),
            collect_at: collector::NURSERY,
            bags: Vec::new(),
            bagged: Vec::new(),
            shapes: FxHashMap::default(),
        }
    }
}

impl Machine {
    #[inline]
    pub(crate) fn height(&self) -> usize {
        self.choices.len()
    }

    /// The position of the choice point of the innermost run or `findall/3`.
    pub(crate) fn listing_start(&self) -> usize {
        self.bags.last().map_or(0, |bag| bag.height).max(self.barrier)
    }

    pub(crate) fn has_cursor_on(&self, id: PredicateId) -> bool {
        self.choices.iter().any(|choice| matches!(choice.alternative, Alternative::Chain(other, ..) if other == id))
    }

    #[inline]
    pub(crate) fn load(&mut self, values: &[Term]) {
        self.registers.iter_mut().zip(values).for_each(|(register, &value)| *register = value);
    }

    /// Replaces the alternative of the newest choice point.
    #[inline]
    pub(crate) fn retry_with(&mut self, alternative: Alternative) {
        if let Some(choice) = self.choices.last_mut() {
            choice.alternative = alternative;
        }
    }
}

impl Engine {
    /// Pushes a choice point that saves the lowest `count` registers.
    #[inline]
    pub(crate) fn push_choice(&mut self, alternative: Alternative, count: usize) {
        self.open_choice(alternative);
        let machine = &mut self.machine;
        machine.saved.extend(machine.registers[..count].iter().copied());
    }

    /// Pushes a choice point that will put `values` into the lowest registers.
    pub(crate) fn push_choice_with(&mut self, alternative: Alternative, values: &[Term]) {
        self.open_choice(alternative);
        self.machine.saved.extend_from_slice(values);
    }

    #[inline(always)]
    fn open_choice(&mut self, alternative: Alternative) {
        let machine = &mut self.machine;
        self.terms.boundary = self.terms.top();
        machine.choices.push(Choice {
            alternative,
            continuation: machine.continuation,
            conditions: machine.conditions,
            top: self.terms.boundary as u32,
            trail: self.terms.trail.len() as u32,
            saved: machine.saved.len() as u32,
        });
    }

    /// Drops the choice points from position `height` on.
    #[inline(always)]
    pub(crate) fn drop_choices(&mut self, height: usize) {
        let machine = &mut self.machine;
        if let Some(oldest) = machine.choices.get(height) {
            machine.saved.truncate(oldest.saved as usize);
            machine.choices.truncate(height);
            self.terms.boundary = machine.choices.last().map_or(0, |choice| choice.top as Address);
        }
    }

    #[inline]
    pub(crate) fn pop_choice(&mut self) {
        self.drop_choices(self.machine.height() - 1);
    }

    /// Makes `pc` the next thing to do after the current goal, with `values` in the lowest registers.
    pub(crate) fn push_frame(&mut self, pc: Pc, values: &[Term]) {
        let frame = self.open_frame(pc, values.len());
        self.terms.push_all(values);
        self.machine.continuation = frame;
    }

    #[inline]
    fn open_frame(&mut self, pc: Pc, count: usize) -> Term {
        let frame = Term::pointer(crate::term::Tag::Struct, self.terms.top());
        self.terms.push_all(&[
            Term::header(Atom::FRAME, count + 2),
            Term::int(i64::from(pc)),
            self.machine.continuation,
        ]);
        frame
    }

    /// The frames of the continuation, innermost first: each its code, the next frame, and its registers.
    #[inline]
    fn frames(&self) -> impl Iterator<Item = &[Term]> {
        let cells = |frame: Term| self.terms.parts(frame).map(|(_, cells)| cells);
        std::iter::successors(cells(self.machine.continuation), move |frame| cells(frame[1]))
    }

    /// Whether the solutions of the running goal are being listed with their repetitions. If it runs for a table, `owner`
    /// has the position of that table's generator, and whether the table lists them.
    #[inline]
    pub(crate) fn is_listing(&self, owner: Option<(usize, bool)>) -> bool {
        let machine = &self.machine;
        let bag = machine.bags.last().map(|bag| (bag.height, bag.is_ordered));
        let (_, lists) = (machine.barrier, machine.lists_proofs).max(owner.max(bag).unwrap_or_default());
        lists && !self.awaits_cut()
    }

    /// Whether a cut is to come, so that only the first solution counts. A far one may be missed.
    fn awaits_cut(&self) -> bool {
        let own = self.frames().take(1000).take_while(|frame| frame[0] != Term::int(COLLECT.into()));
        own.flatten().any(|cell| cell.is_level())
    }

    /// Pops a frame into the registers, and returns its code.
    #[inline(always)]
    pub(crate) fn proceed(&mut self) -> Pc {
        let address = self.machine.continuation.address();
        let frame = self.terms.slice(address + 1, self.terms.cell(address).arity());
        self.machine.continuation = frame[1];
        self.machine.load(&frame[2..]);
        frame[0].payload() as Pc
    }
}
