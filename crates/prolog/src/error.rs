//! What ends a goal other than success or failure, and the error terms of ISO Prolog.

use surely_base::{Diagnostic, Failure, Span, Stop};

use crate::{Atom, Indicator, Term, Terms};

/// An exception that no goal caught, or an end that none can. [`Engine::failure`](crate::Engine::failure) explains it.
#[derive(Debug)]
pub struct Error(pub(crate) Box<Cause>);

#[derive(Debug)]
pub(crate) enum Cause {
    Exception(Exception),
    Failure(Failure),
    /// The memory ran out in this goal.
    Runaway(String),
    /// The program called `halt`.
    Halt,
}

#[derive(Debug)]
pub(crate) struct Exception {
    /// The stored term that was thrown.
    pub(crate) ball: Term,
    /// The clause that was running.
    pub(crate) site: Span,
    /// The built-in that threw it.
    pub(crate) thrower: Option<Indicator>,
}

impl Error {
    /// The exception that `catch/3` sees as this stored term.
    pub(crate) fn thrown(ball: Term) -> Error {
        Error(Box::new(Cause::Exception(Exception { ball, site: Span::NONE, thrower: None })))
    }

    pub(crate) fn halt() -> Error {
        Error(Box::new(Cause::Halt))
    }

    /// Whether the program called `halt`.
    pub fn is_halt(&self) -> bool {
        matches!(*self.0, Cause::Halt)
    }

    pub(crate) fn is_lack_of_memory(&self) -> bool {
        matches!(*self.0, Cause::Failure(Failure::Stopped(Stop::Memory)))
    }

    /// Names the built-in that threw this, unless one is named already.
    #[cold]
    pub(crate) fn by(mut self, thrower: Indicator) -> Error {
        if let Cause::Exception(exception) = &mut *self.0 {
            exception.thrower.get_or_insert(thrower);
        }
        self
    }

    /// Gives this a place, unless it has one.
    pub fn at(mut self, span: Span) -> Error {
        if let Cause::Exception(Exception { site, .. }) | Cause::Failure(Failure::Input(Diagnostic { span: site, .. })) =
            &mut *self.0
            && *site == Span::NONE
        {
            *site = span;
        }
        self
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        Error(Box::new(Cause::Failure(failure)))
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Failure::Input(diagnostic).into()
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Error {
        Failure::Stopped(stop).into()
    }
}

impl Terms {
    /// The exception `error(Kind(Words..., Culprit), _)`.
    #[cold]
    pub fn error(&mut self, kind: &str, words: &[&str], culprit: Option<Term>) -> Error {
        Error::thrown(self.store_new(|terms| {
            let mut arguments: Vec<Term> = words.iter().map(|word| terms.atom(word).into()).collect();
            arguments.extend(culprit.map(|culprit| terms.instantiate(culprit)));
            let (formal, context) = (terms.new_named(kind, &arguments), terms.new_var());
            terms.new_compound(Atom::ERROR, &[formal, context])
        }))
    }

    /// An argument is a variable, and must not be.
    pub(crate) fn instantiation_error(&mut self) -> Error {
        self.error("instantiation_error", &[], None)
    }

    /// An argument is not of the named type. For a variable this is an instantiation error.
    pub(crate) fn type_error(&mut self, kind: &str, culprit: Term) -> Error {
        if self.resolve(culprit).is_ref() || culprit.as_var().is_some() {
            return self.instantiation_error();
        }
        self.error("type_error", &[kind], Some(culprit))
    }

    /// An argument is of the right type, but outside the named domain.
    pub(crate) fn domain_error(&mut self, domain: &str, culprit: Term) -> Error {
        self.error("domain_error", &[domain], Some(culprit))
    }

    /// The action is not allowed on this kind of predicate.
    pub(crate) fn permission_error(&mut self, action: &str, kind: &str, predicate: Indicator) -> Error {
        let culprit = self.new_indicator(predicate.name, predicate.arity);
        self.error("permission_error", &[action, kind], Some(culprit))
    }

    /// The term `Name/Arity`.
    pub(crate) fn new_indicator(&mut self, name: Atom, arity: usize) -> Term {
        self.new_compound(Atom::SLASH, &[name.into(), Term::count(arity)])
    }
}
