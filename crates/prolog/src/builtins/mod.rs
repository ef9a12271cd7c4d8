//! The predicates that are written in Rust, and those that a client adds.
//!
//! A deterministic built-in runs in the middle of a clause, on resolved arguments. It may use the heap but not the
//! registers, so it starts no run. Whatever backtracks or calls a goal is in the machine or in the Prolog libraries.

mod arguments;
mod format;
mod output;
mod program;
mod sorting;
mod structure;
mod text;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use structure::TypeTest;

use crate::compiler::{FAIL, Orders};
use crate::database::Space;
use crate::machine::{CONTROL, Control, Step};
use crate::{Atom, Engine, Error, Indicator, Literal, Term};

type Deterministic = fn(&mut Engine, &[Term]) -> Result<bool, Error>;

/// Names, arities and code.
pub(crate) type Definitions = &'static [(&'static str, usize, Deterministic)];

type Foreign = Arc<dyn Fn(&mut Engine, &[Term]) -> Result<Reply, Error> + Send + Sync>;

/// How a client's built-in ends.
#[derive(Clone, Debug)]
pub enum Reply {
    /// It fails.
    Fail,
    /// It succeeds once.
    True,
    /// It goes on as this live goal.
    Call(Term),
    /// It succeeds for each live or ground value that unifies with the first term, and assumes the literal with it.
    Each(Term, Vec<(Term, Option<Literal>)>),
}

impl From<bool> for Reply {
    fn from(holds: bool) -> Reply {
        if holds { Reply::True } else { Reply::Fail }
    }
}

/// A goal that the compiler translates itself.
#[derive(Clone, Copy)]
pub(crate) enum Inline {
    True,
    Fail,
    Cut,
    And,
    Or,
    If,
    SoftIf,
    Not,
    Once,
    Ignore,
    Forall,
    Unify,
    Evaluate,
    Compare(Orders),
    Order(Orders),
    Is(TypeTest),
}

/// A program may not define these.
const RESERVED: &[(&str, usize, Inline)] = &[
    ("true", 0, Inline::True),
    ("fail", 0, Inline::Fail),
    ("false", 0, Inline::Fail),
    ("!", 0, Inline::Cut),
    (",", 2, Inline::And),
    (";", 2, Inline::Or),
    ("|", 2, Inline::Or),
    ("->", 2, Inline::If),
    ("*->", 2, Inline::SoftIf),
    ("\\+", 1, Inline::Not),
    ("=", 2, Inline::Unify),
    ("is", 2, Inline::Evaluate),
    ("<", 2, Inline::Compare(Orders::LESS)),
    (">", 2, Inline::Compare(Orders::GREATER)),
    ("=<", 2, Inline::Compare(Orders::AT_MOST)),
    (">=", 2, Inline::Compare(Orders::AT_LEAST)),
    ("=:=", 2, Inline::Compare(Orders::EQUAL)),
    ("=\\=", 2, Inline::Compare(Orders::UNEQUAL)),
    ("@<", 2, Inline::Order(Orders::LESS)),
    ("@>", 2, Inline::Order(Orders::GREATER)),
    ("@=<", 2, Inline::Order(Orders::AT_MOST)),
    ("@>=", 2, Inline::Order(Orders::AT_LEAST)),
    ("==", 2, Inline::Order(Orders::EQUAL)),
    ("\\==", 2, Inline::Order(Orders::UNEQUAL)),
];

const OVERRIDABLE: &[(&str, usize, Inline)] = &[
    ("otherwise", 0, Inline::True),
    ("not", 1, Inline::Not),
    ("once", 1, Inline::Once),
    ("ignore", 1, Inline::Ignore),
    ("forall", 2, Inline::Forall),
];

#[derive(Clone, Copy)]
pub(crate) enum Native {
    Inline(Inline),
    Deterministic(u16),
    Control(Control),
    Foreign(u32),
}

#[derive(Default)]
pub(crate) struct Builtins {
    deterministic: Vec<(Indicator, Deterministic)>,
    foreign: Vec<Foreign>,
    /// The values of `nb_setval/2`, as blocks.
    globals: FxHashMap<Atom, Vec<Term>>,
    output: output::Output,
}

impl Engine {
    pub(crate) fn install_builtins(&mut self) {
        let tests = structure::TYPE_TESTS.iter().map(|&(name, test)| (name, 1, Inline::Is(test)));
        for (name, arity, inline) in RESERVED.iter().chain(OVERRIDABLE).copied().chain(tests) {
            self.install(name, arity, Native::Inline(inline));
        }
        for &(name, least, most, control) in CONTROL {
            (least..=most).for_each(|arity| _ = self.install(name, arity, Native::Control(control)));
        }
        let groups = [
            structure::STRUCTURE,
            sorting::SORTING,
            text::TEXT,
            output::OUTPUT,
            program::PROGRAM,
            crate::loading::DECLARATIONS,
        ];
        for &(name, arity, code) in groups.into_iter().flatten() {
            let indicator = self.install(name, arity, Native::Deterministic(self.builtins.deterministic.len() as u16));
            self.builtins.deterministic.push((indicator, code));
        }
    }

    /// Makes `[]` an atom, as it is outside SWI-Prolog.
    pub(crate) fn admit_empty_list_as_atom(&mut self) {
        self.install("atom", 1, Native::Inline(Inline::Is(TypeTest::Constant)));
    }

    fn install(&mut self, name: &str, arity: usize, native: Native) -> Indicator {
        let indicator = Indicator { name: self.terms.atom(name), arity };
        self.declare(Space::System, indicator).native = Some(native);
        indicator
    }

    /// Adds a built-in, which is given its live arguments and may [solve](Engine::solve) goals. It replaces any other
    /// of its name and arity, but a program's own definition overrides it.
    pub fn define(
        &mut self,
        name: &str,
        arity: usize,
        code: impl Fn(&mut Engine, &[Term]) -> Result<Reply, Error> + Send + Sync + 'static,
    ) {
        self.install(name, arity, Native::Foreign(self.builtins.foreign.len() as u32));
        self.builtins.foreign.push(Arc::new(code));
    }

    pub(crate) fn is_reserved(&self, Indicator { name, arity }: Indicator) -> bool {
        let name = self.terms.name(name);
        RESERVED.iter().any(|reserved| (reserved.0, reserved.1) == (name, arity)) || (name, arity) == ("call", 1)
    }

    #[inline]
    pub(crate) fn run_builtin(&mut self, number: u16, arguments: &[Term]) -> Result<bool, Error> {
        let (indicator, code) = self.builtins.deterministic[usize::from(number)];
        code(self, arguments).map_err(|error| error.by(indicator))
    }

    pub(crate) fn call_foreign(&mut self, number: u32, arguments: &[Term]) -> Step {
        Arc::clone(&self.builtins.foreign[number as usize])(self, arguments).and_then(|reply| self.obey(reply))
    }

    pub(crate) fn obey(&mut self, reply: Reply) -> Step {
        match reply {
            Reply::Fail => Ok(FAIL),
            Reply::True => Ok(self.proceed()),
            Reply::Call(goal) => self.call_goal(goal),
            Reply::Each(template, values) => self.try_each(template, &values),
        }
    }
}
