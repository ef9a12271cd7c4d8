//! Modules, as far as one name space can hold them.
//!
//! Each predicate has a *home*, the module that defines it. As long as no name is needed for two predicates, a program
//! means what it would with a name space for each module. One that needs more is refused.

use rustc_hash::FxHashSet;
use surely_base::{Diagnostic, Span};

use super::BUILT_IN;
use crate::database::{PredicateId, Space};
use crate::{Atom, Engine, Error, Indicator, Term};

const ADVICE: &str = "all modules share one name space here, so rename one of the two";

#[derive(Default)]
pub(super) struct Modules {
    /// The module that is being read, and the place of its latest sentence.
    pub(super) reading: Option<(Atom, Span)>,
    declared: FxHashSet<Atom>,
    exported: FxHashSet<Indicator>,
}

impl Engine {
    /// The innermost module in front of a term, and the term without it. In ProbLog `:/2` is a predicate like any other.
    #[inline]
    pub(crate) fn qualified(&self, whole: Term) -> (Option<Atom>, Term) {
        let (mut module, mut term, mut steps) = (None, whole, 0);
        while let Some([named, inner]) = self.terms.arguments(term, Atom::COLON).filter(|_| !self.flags.problog) {
            module = self.terms.resolve(named).as_atom();
            term = if self.terms.gives_up(&mut steps, &[whole]) { Term::NIL } else { inner };
        }
        (module, self.terms.resolve(term))
    }

    /// A term without its module.
    pub(crate) fn unqualified(&self, term: Term) -> Term {
        self.qualified(term).1
    }

    /// `module(Name, Exports)`.
    pub(super) fn begin_module(&mut self, arguments: &[Term]) -> Result<bool, Error> {
        let name = self.atom_argument(arguments[0])?;
        self.loader.modules.reading.iter_mut().for_each(|reading| reading.0 = name);
        self.loader.modules.declared.insert(name);
        let op = self.terms.atom("op");
        for export in self.list_argument(arguments[1])? {
            match (self.as_indicator(export), self.terms.arguments::<3>(export, op)) {
                (Some(indicator), _) => self.loader.modules.exported.insert(indicator),
                (_, Some(operator)) => self.declare_operators(&operator)?,
                _ => return Err(self.terms.type_error("predicate_indicator", export)),
            };
        }
        Ok(true)
    }

    /// Gives the predicate of a clause its home, if the clause is the one that is being read.
    #[inline]
    pub(crate) fn claim_clause(&mut self, id: PredicateId, named: Option<Atom>, span: Span) -> Result<(), Error> {
        let reading = self.loader.modules.reading.filter(|reading| reading.1 == span);
        reading.map_or(Ok(()), |(module, _)| self.settle(id, named.unwrap_or(module), span))
    }

    /// Gives a home to a predicate that a goal declares or changes in a module. Any module may do so to an exported one.
    #[inline]
    pub(crate) fn claim(&mut self, id: PredicateId, module: Option<Atom>) -> Result<(), Error> {
        let Some(module) = module else { return Ok(()) };
        let predicate = &self.database[id];
        if predicate.home.is_some() && self.loader.modules.exported.contains(&predicate.indicator) {
            return Ok(());
        }
        self.settle(id, module, Span::NONE)
    }

    #[inline]
    fn settle(&mut self, id: PredicateId, module: Atom, span: Span) -> Result<(), Error> {
        let home = *self.database[id].home.get_or_insert(module);
        if home == module {
            return Ok(());
        }
        let (name, [home, module]) =
            (self.indicator_text(self.database[id].indicator), [home, module].map(|name| self.text(name.into())));
        let message = format!("the modules `{home}` and `{module}` each have a predicate `{name}`");
        Err(Diagnostic::error(span, message).with_help(ADVICE).into())
    }

    /// Where a call that names a module finds its predicate.
    #[inline]
    pub(crate) fn space_for(&mut self, module: Option<Atom>, indicator: Indicator) -> Result<Space, Error> {
        module.map_or(Ok(Space::User), |module| self.space_in(module, indicator))
    }

    #[cold]
    fn space_in(&mut self, module: Atom, indicator: Indicator) -> Result<Space, Error> {
        let own = self.database.find_defined(Space::User, indicator);
        let Some(home) = own.and_then(|id| self.database[id].home).filter(|&home| home != module) else {
            return Ok(Space::User);
        };
        let is_library = !self.loader.modules.declared.contains(&module)
            && BUILT_IN.split(' ').chain(["system"]).any(|library| library == self.terms.name(module));
        let is_private = self.is_private(home, indicator);
        if (is_library || is_private) && self.is_in_library(indicator) {
            return Ok(Space::System);
        }
        if is_private {
            let (name, [home, module]) =
                (self.indicator_text(indicator), [home, module].map(|name| self.text(name.into())));
            let message = format!("`{name}` belongs to the module `{home}`, and not to `{module}`");
            return Err(Diagnostic::error(Span::NONE, message).into());
        }
        Ok(Space::User)
    }

    fn is_private(&self, home: Atom, indicator: Indicator) -> bool {
        home != Atom::USER && !self.loader.modules.exported.contains(&indicator)
    }

    fn is_in_library(&mut self, indicator: Indicator) -> bool {
        self.resolve(Space::System, indicator).is_some_and(|id| self.database[id].space == Space::System)
    }

    /// Refuses a module's private version of a library predicate that a rule of another module may mean to call.
    pub(super) fn check_private_predicates(&mut self) -> Result<(), Error> {
        if self.loader.modules.declared.is_empty() {
            return Ok(());
        }
        for hidden in self.predicates() {
            let home = self.visible(hidden).and_then(|predicate| predicate.home).unwrap_or(Atom::USER);
            if !self.is_private(home, hidden) || !self.is_in_library(hidden) {
                continue;
            }
            let others = self.database.defined(Space::User).filter(|predicate| predicate.home != Some(home));
            let mut clauses = others.flat_map(|predicate| &predicate.clauses);
            if let Some(clause) = clauses.find(|clause| self.may_call(clause.body, hidden)) {
                let (name, home) = (self.indicator_text(hidden), self.text(home.into()));
                let message = format!("this needs the library's `{name}`, but the module `{home}` has its own");
                return Err(Diagnostic::error(clause.span, message).with_help(ADVICE).into());
            }
        }
        Ok(())
    }

    /// Whether a body has a goal or a closure for a predicate, with no module in front.
    fn may_call(&self, body: Term, predicate: Indicator) -> bool {
        let mut pending = vec![body];
        while let Some(term) = pending.pop() {
            let (module, term) = self.qualified(term);
            let Some((name, arguments)) = self.terms.callable(term) else { continue };
            if module.is_none() && name == predicate.name && arguments.len() <= predicate.arity {
                return true;
            }
            pending.extend(arguments);
        }
        false
    }
}
