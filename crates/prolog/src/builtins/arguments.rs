//! Reading the arguments of built-ins, with the errors of ISO Prolog, and giving their results.

use crate::{Atom, Engine, Error, Number, Style, Term, View};

impl Engine {
    pub(crate) fn integer(&mut self, term: Term) -> Result<i64, Error> {
        match self.terms.as_number(term) {
            Some(Number::Int(value)) => Ok(value),
            Some(Number::Big(_)) => {
                Err(self.terms.error("representation_error", &["size_of_this_integer_argument"], None))
            }
            _ => Err(self.terms.type_error("integer", term)),
        }
    }

    pub(super) fn natural(&mut self, term: Term) -> Result<usize, Error> {
        usize::try_from(self.integer(term)?).map_err(|_| self.terms.type_error("not_less_than_zero", term))
    }

    pub(crate) fn atom_argument(&mut self, term: Term) -> Result<Atom, Error> {
        self.terms.resolve(term).as_atom().ok_or_else(|| self.terms.type_error("atom", term))
    }

    /// The resolved elements of a proper list.
    pub(crate) fn list_argument(&mut self, term: Term) -> Result<Vec<Term>, Error> {
        match self.terms.list_prefix(term) {
            (items, Term::NIL) => Ok(items),
            (_, tail) if tail.is_ref() => Err(self.terms.instantiation_error()),
            _ => self.check_fault().and_then(|()| Err(self.terms.type_error("list", term))),
        }
    }

    /// The text of an atom, a number or a string.
    pub(super) fn atomic_text(&mut self, term: Term) -> Result<String, Error> {
        let text = match self.terms.view(term) {
            View::Atom(atom) => self.terms.name(atom).to_owned(),
            View::String(text) => text,
            View::Number(_) => self.styled(term, Style::plain()),
            _ => return Err(self.terms.type_error("atomic", term)),
        };
        // A step on a long text is worth many others.
        self.reserve_cells(text.len() / 4).map(|()| text)
    }

    /// The text of an atomic term, or of a list of characters or codes.
    pub(super) fn any_text(&mut self, term: Term) -> Result<String, Error> {
        if self.terms.resolve(term) != Term::NIL && self.terms.arguments::<2>(term, Atom::CONS).is_none() {
            return self.atomic_text(term);
        }
        self.list_argument(term)?.into_iter().map(|item| self.character(item)).collect()
    }

    /// The character that a code or an atom of one character stands for.
    pub(super) fn character(&mut self, term: Term) -> Result<char, Error> {
        let character = match self.terms.view(term) {
            View::Number(Number::Int(code)) => u32::try_from(code).ok().and_then(char::from_u32),
            View::Atom(atom) => self.terms.name(atom).parse().ok(),
            View::String(text) => text.parse().ok(),
            _ => None,
        };
        character.ok_or_else(|| self.terms.type_error("character", term))
    }

    pub(crate) fn unify_atom(&mut self, term: Term, name: &str) -> bool {
        let atom = self.terms.atom(name);
        self.terms.unify(term, atom.into())
    }

    pub(crate) fn unify_list(&mut self, term: Term, items: &[Term]) -> bool {
        let list = self.terms.new_list(items, Term::NIL);
        self.terms.unify(term, list)
    }

    /// Asks the budget before a built-in takes this many cells at once.
    pub(super) fn reserve_cells(&self, count: usize) -> Result<(), Error> {
        if count > 1 << 30 {
            return Err(surely_base::Stop::Memory.into());
        }
        if count > 1 << 14 {
            self.terms.budget.check()?;
            self.terms.budget.reserve(count * size_of::<Term>())?;
        }
        Ok(())
    }
}
