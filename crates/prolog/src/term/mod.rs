//! Terms, and the memory that holds them.
//!
//! One vector of tagged words has two regions. The *heap* grows up from address zero and holds *live* terms, whose
//! variables can be bound, and which backtracking and the collector reclaim. *Stored* terms grow down from zero. They
//! are hash-consed and permanent, and their variables are numbered. A ground stored term is laid out like a live one, so
//! the heap points to it without copying, and storing it again takes one step however large it is. That is what makes a
//! tabled call on the tail of a long list cost O(1) (Zhou and Have, "Efficient tabling of structured data with enhanced
//! hash-consing", 2012).
//!
//! Every walk over a term keeps its own stack.

mod atoms;
mod boxes;
mod compare;
mod copy;
mod stored;
mod unify;
mod word;

use std::cell::Cell;

use rustc_hash::FxHashMap;
use surely_base::{Budget, Stop};

pub use atoms::Atom;
use atoms::Atoms;
pub use word::Term;
pub(crate) use word::{Address, Tag};

use crate::Number;
use crate::index_set::IndexSet;

/// The outermost layer of a term.
#[derive(Clone, Debug, PartialEq)]
pub enum View<'a> {
    /// A variable: its number if it is stored, its address if it is live.
    Var(u32),
    /// An atom.
    Atom(Atom),
    /// A number.
    Number(Number),
    /// A string.
    String(String),
    /// A name with arguments. A list cell is [`Atom::CONS`] with two.
    Compound(Atom, &'a [Term]),
}

/// Why a walk over a term was given up. Its result then means nothing, and the machine ends the query.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Cyclic,
    Stopped(Stop),
}

/// Atoms, stored terms and the heap.
pub struct Terms {
    atoms: Atoms,
    cells: Vec<Term>,
    /// The index in `cells` of address zero.
    origin: usize,
    /// The address of the newest stored term.
    lowest: Address,
    interned: IndexSet,
    /// The bindings to undo on backtracking.
    pub(crate) trail: Vec<u32>,
    /// The top of the heap at the newest choice point. Bindings above it need no undoing.
    pub(crate) boundary: Address,
    pub(crate) budget: Budget,
    pub(crate) fault: Cell<Option<Fault>>,
    /// Working space of the walks.
    pending: Vec<(Term, Term)>,
    values: Vec<Term>,
}

impl Default for Terms {
    fn default() -> Terms {
        const ROOM: usize = 1 << 10;
        Terms {
            atoms: Atoms::default(),
            cells: vec![Term::NIL; ROOM],
            origin: ROOM,
            lowest: 0,
            interned: IndexSet::default(),
            trail: Vec::new(),
            boundary: 0,
            budget: Budget::unlimited(),
            fault: Cell::new(None),
            pending: Vec::new(),
            values: Vec::new(),
        }
    }
}

impl Terms {
    /// The atom with this text.
    pub fn atom(&mut self, name: &str) -> Atom {
        self.atoms.intern(name)
    }

    /// The text of an atom.
    pub fn name(&self, atom: Atom) -> &str {
        self.atoms.name(atom)
    }

    /// Follows the bindings of a live variable. Any other term is returned as it is.
    #[inline]
    pub fn resolve(&self, mut term: Term) -> Term {
        while term.is_ref() {
            let next = self.cell(term.address());
            if next == term {
                break;
            }
            term = next;
        }
        term
    }

    /// The outermost layer of a live or stored term.
    pub(crate) fn view(&self, term: Term) -> View<'_> {
        let term = self.resolve(term);
        if let Some((name, arguments)) = self.callable(term) {
            return term.as_atom().map_or(View::Compound(name, arguments), View::Atom);
        }
        let boxed = self.as_number(term).map(View::Number).or_else(|| self.as_string(term).map(View::String));
        boxed.unwrap_or(View::Var(term.payload() as u32))
    }

    /// The name and arguments of an atom or a compound.
    #[inline]
    pub fn callable(&self, term: Term) -> Option<(Atom, &[Term])> {
        let term = self.resolve(term);
        match term.tag() {
            Tag::Atom => Some((Atom(term.payload() as u32), &[])),
            _ => self.parts(term).filter(|(name, _)| !name.is_box()),
        }
    }

    /// The arguments of a compound with this name and `N` arguments.
    #[inline]
    pub fn arguments<const N: usize>(&self, term: Term, name: Atom) -> Option<[Term; N]> {
        self.callable(term).filter(|found| found.0 == name)?.1.try_into().ok()
    }

    /// The elements of a proper list.
    pub fn list_items(&self, list: Term) -> Option<Vec<Term>> {
        let (items, tail) = self.list_prefix(list);
        (tail == Term::NIL).then_some(items)
    }

    /// The elements of a list, resolved, and what ends it.
    pub(crate) fn list_prefix(&self, list: Term) -> (Vec<Term>, Term) {
        let mut items = Vec::new();
        let tail = self.walk_list(list, |item| items.push(self.resolve(item)));
        (items, tail)
    }

    /// Visits the elements of a list, and returns what ends it.
    pub(crate) fn walk_list(&self, list: Term, mut visit: impl FnMut(Term)) -> Term {
        let (mut rest, mut steps) = (list, 0);
        while let Some([item, tail]) = self.arguments(rest, Atom::CONS) {
            if self.gives_up(&mut steps, &[list]) {
                break;
            }
            visit(item);
            rest = tail;
        }
        self.resolve(rest)
    }

    /// The operands of a nest of one binary operator, such as the goals of a conjunction, from left to right.
    pub fn operands(&self, term: Term, operator: Atom) -> Vec<Term> {
        let (mut operands, mut pending, mut steps) = (Vec::new(), vec![term], 0);
        while let Some(next) = pending.pop().filter(|_| !self.gives_up(&mut steps, &[term])) {
            match self.arguments(next, operator) {
                Some([left, right]) => pending.extend([right, left]),
                None => operands.push(self.resolve(next)),
            }
        }
        operands
    }

    /// The name and cells of a resolved structure, which may be a box.
    #[inline]
    pub(crate) fn parts(&self, term: Term) -> Option<(Atom, &[Term])> {
        match term.tag() {
            Tag::List => Some((Atom::CONS, self.slice(term.address(), 2))),
            Tag::Struct | Tag::Open => {
                let header = self.cell(term.address());
                Some((header.name(), self.slice(term.address() + 1, header.arity())))
            }
            _ => None,
        }
    }

    /// What indexing tells a resolved term by: its header if it is a structure, and otherwise itself.
    #[inline]
    pub(crate) fn key(&self, term: Term) -> Term {
        match term.tag() {
            Tag::List => Term::CONS,
            Tag::Struct | Tag::Open => self.cell(term.address()),
            _ => term,
        }
    }

    #[inline]
    fn index(&self, address: Address) -> usize {
        self.origin.wrapping_add_signed(address)
    }

    #[inline]
    pub(crate) fn cell(&self, address: Address) -> Term {
        self.cells[self.index(address)]
    }

    #[inline]
    pub(crate) fn set(&mut self, address: Address, value: Term) {
        let index = self.index(address);
        self.cells[index] = value;
    }

    #[inline]
    pub(crate) fn slice(&self, address: Address, length: usize) -> &[Term] {
        let start = self.index(address);
        &self.cells[start..start + length]
    }

    /// The address of the next heap cell.
    #[inline]
    pub(crate) fn top(&self) -> Address {
        (self.cells.len() - self.origin) as Address
    }

    #[inline]
    pub(crate) fn push(&mut self, cell: Term) {
        self.cells.push(cell);
    }

    #[inline]
    pub(crate) fn push_all(&mut self, cells: &[Term]) {
        self.cells.extend_from_slice(cells);
    }

    #[inline]
    pub(crate) fn extend(&mut self, cells: impl Iterator<Item = Term>) {
        self.cells.extend(cells);
    }

    #[inline]
    pub(crate) fn truncate(&mut self, top: Address) {
        self.cells.truncate(self.index(top));
    }

    /// A fresh live variable.
    #[inline]
    pub fn new_var(&mut self) -> Term {
        let variable = Term::pointer(Tag::Ref, self.top());
        self.push(variable);
        variable
    }

    /// Starts a live structure, whose arguments are to be pushed next.
    #[inline]
    pub(crate) fn begin(&mut self, header: Term) -> Term {
        let top = self.top();
        if header == Term::CONS {
            return Term::pointer(Tag::List, top);
        }
        self.push(header);
        Term::pointer(Tag::Struct, top)
    }

    /// A live compound of live or ground arguments; the atom if there are none.
    pub fn new_compound(&mut self, name: Atom, arguments: &[Term]) -> Term {
        if arguments.is_empty() {
            return name.into();
        }
        let term = self.begin(Term::header(name, arguments.len()));
        self.push_all(arguments);
        term
    }

    /// As [`Terms::new_compound`], by the text of the name.
    pub(crate) fn new_named(&mut self, name: &str, arguments: &[Term]) -> Term {
        let name = self.atom(name);
        self.new_compound(name, arguments)
    }

    /// A live list of live or ground elements that ends in `tail`.
    pub fn new_list(&mut self, items: &[Term], tail: Term) -> Term {
        let Some((&last, others)) = items.split_last() else { return tail };
        let list = Term::pointer(Tag::List, self.top());
        for &item in others {
            self.push_all(&[item, Term::pointer(Tag::List, self.top() + 2)]);
        }
        self.push_all(&[last, tail]);
        list
    }

    /// Counts a step of a walk from `roots`, and tells whether the walk must end with a [`Fault`].
    #[inline]
    pub(crate) fn gives_up(&self, steps: &mut usize, roots: &[Term]) -> bool {
        *steps += 1;
        steps.is_multiple_of(1 << 16) && self.finds_fault(*steps, roots)
    }

    /// Whether a walk has taken more steps than the heap has cells. It then meets shared parts, and remembers them.
    #[inline]
    fn revisits(&self, steps: usize) -> bool {
        steps > 1 << 12 && steps > self.top() as usize
    }

    /// Only sharing or a cycle makes a walk longer than memory, so no other walk pays for the search for cycles.
    #[cold]
    fn finds_fault(&self, steps: usize, roots: &[Term]) -> bool {
        if let Err(stop) = self.budget.check() {
            self.fault.set(Some(Fault::Stopped(stop)));
        } else if steps.is_power_of_two() && steps > self.cells.len() && roots.iter().any(|&root| self.is_cyclic(root))
        {
            self.fault.set(Some(Fault::Cyclic));
        }
        self.fault.get().is_some()
    }

    /// Whether a live term contains itself.
    pub(crate) fn is_cyclic(&self, root: Term) -> bool {
        let mut on_path: FxHashMap<Term, bool> = FxHashMap::default();
        let mut pending = vec![(self.resolve(root), false)];
        while let Some((term, leaving)) = pending.pop() {
            let Some((_, arguments)) = self.parts(term).filter(|_| term.is_live()) else { continue };
            match on_path.get(&term) {
                _ if leaving => _ = on_path.insert(term, false),
                Some(true) => return true,
                Some(false) => {}
                None => {
                    on_path.insert(term, true);
                    pending.push((term, true));
                    pending.extend(arguments.iter().map(|&argument| (self.resolve(argument), false)));
                }
            }
        }
        false
    }
}
