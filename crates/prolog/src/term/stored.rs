//! Hash-consed terms, and the ways between them and the heap.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Address, Atom, Tag, Term, Terms};
use crate::index_set::{Probe, hash_row};

/// Marks a numbered variable that has no live counterpart yet.
const UNSET: Term = Term::var(0);

impl Terms {
    /// The stored compound of stored arguments; the atom if there are none.
    pub fn compound(&mut self, name: Atom, arguments: &[Term]) -> Term {
        debug_assert!(!arguments.iter().any(|argument| argument.is_live()));
        if arguments.is_empty() {
            return name.into();
        }
        let header = Term::header(name, arguments.len());
        let (tag, probe) = self.probe(header, arguments);
        let skip = usize::from(tag != Tag::List);
        if let Some(known) = probe.found {
            return Term::pointer(tag, -(known as Address));
        }
        let address = self.reserve(skip + arguments.len());
        let start = self.index(address);
        self.cells[start] = header;
        self.cells[start + skip..][..arguments.len()].copy_from_slice(arguments);
        self.interned.put(probe, -address as u32);
        Term::pointer(tag, address)
    }

    /// The tag that a stored compound has, and its place among the interned ones.
    #[inline]
    fn probe(&self, header: Term, arguments: &[Term]) -> (Tag, Probe) {
        let tag = match header {
            _ if arguments.iter().any(|argument| argument.is_open()) => Tag::Open,
            Term::CONS => Tag::List,
            _ => Tag::Struct,
        };
        let probe = self.interned.probe(hash_row(header.bits(), arguments), |known| {
            let address = -(known as Address);
            let is_alike = tag == Tag::List || self.cell(address) == header;
            is_alike && self.slice(address + Address::from(tag != Tag::List), arguments.len()) == arguments
        });
        (tag, probe)
    }

    /// The stored form of a resolved ground term, or a word that is no term if it has none. None if the term has
    /// variables, or is too large for the search to pay.
    #[inline]
    pub(crate) fn find_stored(&self, term: Term) -> Option<Term> {
        if term.is_live() { self.find_within(term, &mut 64) } else { Some(term) }
    }

    fn find_within(&self, term: Term, allowance: &mut usize) -> Option<Term> {
        let term = self.resolve(term);
        if !term.is_live() {
            return Some(term);
        }
        let (_, arguments) = self.parts(term)?;
        *allowance = allowance.checked_sub(arguments.len())?;
        let found = arguments.iter().map(|&argument| self.find_within(argument, allowance));
        let (tag, probe) = self.probe(self.key(term), &found.collect::<Option<SmallVec<[Term; 8]>>>()?);
        Some(probe.found.map_or(Term::CONS, |known| Term::pointer(tag, -(known as Address))))
    }

    /// Takes `count` cells below the newest stored term. Making room shifts every cell, which changes no address.
    fn reserve(&mut self, count: usize) -> Address {
        if self.index(self.lowest) < count {
            let more = count.max(self.cells.len() / 2);
            self.cells.splice(..0, std::iter::repeat_n(Term::NIL, more));
            self.origin += more;
        }
        self.lowest -= count as Address;
        self.lowest
    }

    /// As [`Terms::compound`], by the text of the name.
    pub fn named(&mut self, name: &str, arguments: &[Term]) -> Term {
        let name = self.atom(name);
        self.compound(name, arguments)
    }

    /// The stored list of stored elements.
    pub fn list(&mut self, items: &[Term]) -> Term {
        self.nest(Atom::CONS, items, Term::NIL)
    }

    /// The stored term `a op (b op (... op last))`.
    pub fn nest(&mut self, operator: Atom, items: &[Term], last: Term) -> Term {
        items.iter().rev().fold(last, |rest, &item| self.compound(operator, &[item, rest]))
    }

    /// The stored form of a live term. Variables are numbered as they are met, so variants give the same word.
    pub fn store(&mut self, term: Term) -> Term {
        let mut variables = Vec::new();
        let stored = self.store_numbering(term, &mut variables);
        self.unmark(&variables);
        stored
    }

    /// Stores what `build` makes, and takes it off the heap.
    pub(crate) fn store_new(&mut self, build: impl FnOnce(&mut Terms) -> Term) -> Term {
        let top = self.top();
        let live = build(self);
        let stored = self.store(live);
        self.truncate(top);
        stored
    }

    /// Appends the stored forms of `terms` to `row`, numbered jointly, and leaves their variables in `variables`.
    #[inline(always)]
    pub(crate) fn store_row(&mut self, terms: &[Term], row: &mut Vec<Term>, variables: &mut Vec<Term>) {
        variables.clear();
        for &term in terms {
            row.push(self.store_numbering(term, variables));
        }
        self.unmark(variables);
    }

    /// Stores a term, and leaves each of its variables bound to its number until [`Terms::unmark`].
    #[inline(always)]
    fn store_numbering(&mut self, term: Term, variables: &mut Vec<Term>) -> Term {
        let term = self.resolve(term);
        match term.tag() {
            _ if !term.is_live() => term,
            Tag::Ref => self.mark(term, variables),
            _ => self.store_structure(term, variables),
        }
    }

    #[inline]
    fn mark(&mut self, variable: Term, variables: &mut Vec<Term>) -> Term {
        let numbered = Term::var(variables.len() as u32);
        self.set(variable.address(), numbered);
        variables.push(variable);
        numbered
    }

    #[inline]
    pub(super) fn unmark(&mut self, variables: &[Term]) {
        for &variable in variables {
            self.set(variable.address(), variable);
        }
    }

    #[inline(never)]
    fn store_structure(&mut self, root: Term, variables: &mut Vec<Term>) -> Term {
        // A pending pair is a structure and the number of its arguments that are among the values already.
        let (mut pending, mut values) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.values));
        let (mut current, mut done, mut steps, mut known) = (root, 0, 0, FxHashMap::default());
        let stored = loop {
            let Some((name, arguments)) = self.parts(current).filter(|_| !self.gives_up(&mut steps, &[root])) else {
                break Term::NIL;
            };
            let Some(&argument) = arguments.get(done) else {
                let start = values.len() - done;
                let stored = self.compound(name, &values[start..]);
                values.truncate(start);
                if self.revisits(steps) {
                    known.insert(current, stored);
                }
                let Some((parent, count)) = pending.pop() else { break stored };
                values.push(stored);
                (current, done) = (parent, count.payload() as usize);
                continue;
            };
            done += 1;
            match self.resolve(argument) {
                argument if !argument.is_live() => values.push(argument),
                argument if argument.is_ref() => values.push(self.mark(argument, variables)),
                argument if let Some(&stored) = known.get(&argument) => values.push(stored),
                argument => {
                    pending.push((current, Term::count(done)));
                    (current, done) = (argument, 0);
                }
            }
        };
        pending.clear();
        values.clear();
        (self.pending, self.values) = (pending, values);
        stored
    }

    /// A live copy of a stored term, with fresh variables. Ground parts are shared, and a live term is left as it is.
    pub fn instantiate(&mut self, term: Term) -> Term {
        self.instantiate_with(term, &mut Vec::new())
    }

    /// A live copy of a stored term in which variable `n` is `variables[n]`. Those that are missing there are added.
    #[inline]
    pub(crate) fn instantiate_with(&mut self, term: Term, variables: &mut Vec<Term>) -> Term {
        match term.as_var().and_then(|number| variables.get(number as usize)) {
            Some(&known) if known != UNSET => known,
            _ if term.is_open() => self.instantiate_open(term, variables),
            _ => term,
        }
    }

    fn instantiate_open(&mut self, term: Term, variables: &mut Vec<Term>) -> Term {
        let (root, mut steps) = (self.top(), 0);
        self.push(term);
        let mut scan = root;
        while scan < self.top() {
            let cell = self.cell(scan);
            if let Some(number) = cell.as_var() {
                let number = number as usize;
                if variables.len() <= number {
                    variables.resize(number + 1, UNSET);
                }
                if variables[number] == UNSET {
                    variables[number] = Term::pointer(Tag::Ref, scan);
                }
                self.set(scan, variables[number]);
            } else if cell.tag() == Tag::Open {
                if self.gives_up(&mut steps, &[]) {
                    self.truncate(root);
                    variables.clear();
                    return Term::NIL;
                }
                let (header, first) = (self.cell(cell.address()), self.index(cell.address() + 1));
                let copy = self.begin(header);
                self.cells.extend_from_within(first..first + header.arity());
                self.set(scan, copy);
            }
            scan += 1;
        }
        self.cell(root)
    }

    /// Visits each occurrence of a variable in a stored term, from left to right.
    pub(crate) fn each_variable(&self, term: Term, mut visit: impl FnMut(u32)) {
        let mut pending = SmallVec::<[Term; 16]>::from_slice(&[term]);
        while let Some(next) = pending.pop() {
            match (next.as_var(), self.parts(next)) {
                (Some(number), _) => visit(number),
                (_, Some((_, arguments))) if next.is_open() => pending.extend(arguments.iter().rev().copied()),
                _ => {}
            }
        }
    }

    /// The distinct variables of a stored term, from left to right.
    pub fn variables(&self, term: Term) -> Vec<u32> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        self.each_variable(term, |number| found.extend(seen.insert(number).then_some(number)));
        found
    }

    /// A stored term with each variable replaced by the stored term that `replacement` gives for its number.
    pub fn substitute(&mut self, term: Term, replacement: &dyn Fn(u32) -> Term) -> Term {
        let mut results: FxHashMap<Term, Term> = FxHashMap::default();
        let result = |results: &FxHashMap<Term, Term>, term: Term| match term.tag() {
            Tag::Open => results.get(&term).copied(),
            _ => Some(term.as_var().map_or(term, replacement)),
        };
        let mut pending = vec![term];
        while let Some(&next) = pending.last() {
            let Some((name, arguments)) = self.parts(next).filter(|_| result(&results, next).is_none()) else {
                pending.pop();
                continue;
            };
            match arguments.iter().map(|&argument| result(&results, argument)).collect::<Option<Vec<Term>>>() {
                Some(arguments) => _ = results.insert(next, self.compound(name, &arguments)),
                None => pending.extend(arguments.iter().filter(|argument| argument.tag() == Tag::Open)),
            }
        }
        result(&results, term).unwrap_or(term)
    }
}
