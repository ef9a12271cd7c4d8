//! The engine, its settings, and its way to the outside.

use std::sync::Arc;

use surely_base::{Budget, Diagnostic, Source, Sources, Span};

use crate::arithmetic::Arithmetic;
use crate::builtins::Builtins;
use crate::compiler::Code;
use crate::database::Database;
use crate::loading::Loader;
use crate::machine::Machine;
use crate::syntax::{Grammar, Operators, write};
use crate::tabling::Tables;
use crate::{DoubleQuotes, Fixity, Reader, Sentence, Style, Term, Terms};

/// Where a program writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// `user_output`.
    Output,
    /// `user_error`.
    Error,
}

/// A text that a program asks to have loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Import<'a> {
    /// A file, by a path that may lack its ending.
    File(&'a str),
    /// `library(Name)`, for a name that the engine does not have itself.
    Library(&'a str),
}

/// What lies outside the engine.
pub trait Host: Send {
    /// Takes text that the program writes.
    fn write(&mut self, stream: Stream, text: &str);

    /// Passes on what it has held back of that text.
    fn flush(&mut self) {}

    /// Reads and registers a text that is named at `span`. None if there is no such library.
    fn open(&mut self, import: Import, span: Span) -> Result<Option<Arc<Source>>, Diagnostic>;
}

/// A host that discards output and has no files.
struct Isolated;

impl Host for Isolated {
    fn write(&mut self, _: Stream, _: &str) {}

    fn open(&mut self, import: Import, span: Span) -> Result<Option<Arc<Source>>, Diagnostic> {
        match import {
            Import::File(name) => {
                Err(Diagnostic::error(span, format!("cannot read `{name}`: there are no files here")))
            }
            Import::Library(_) => Ok(None),
        }
    }
}

/// Settings that change what programs mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    /// Whether ProbLog is followed where it differs from SWI-Prolog: see [`Engine::follow_problog`].
    pub problog: bool,
    /// Literals stand for random choices. So `\+` and `findall/3` hand over a goal whose solutions depend on them, to
    /// `tnot/1` and `'$uncertain_findall'/3`, and a cut that would prune after one is refused.
    pub uncertain: bool,
    /// A call to a predicate without a definition fails, and is no error.
    pub unknown_fails: bool,
    /// A directive that declares nothing waits until the whole program is read, as in a system that compiles its files.
    pub late_directives: bool,
    /// What text in double quotes stands for.
    pub double_quotes: DoubleQuotes,
}

impl Flags {
    fn grammar(self, operators: &Operators) -> Grammar<'_> {
        Grammar { operators, quotes: self.double_quotes, problog: self.problog }
    }
}

/// A program with its tables, and the machine that runs it.
pub struct Engine {
    /// The terms.
    pub terms: Terms,
    /// The settings.
    pub flags: Flags,
    pub(crate) machine: Machine,
    pub(crate) code: Code,
    pub(crate) database: Database,
    pub(crate) tables: Tables,
    pub(crate) arithmetic: Arithmetic,
    pub(crate) builtins: Builtins,
    pub(crate) operators: Operators,
    pub(crate) loader: Loader,
    pub(crate) host: Box<dyn Host>,
    pub(crate) sources: Sources,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Default for Engine {
    /// An engine that discards output and has no files.
    fn default() -> Engine {
        Engine::new(Box::new(Isolated), Sources::default())
    }
}

impl Engine {
    /// An engine without a program, whose spans point into `sources`.
    pub fn new(host: Box<dyn Host>, sources: Sources) -> Engine {
        let mut terms = Terms::default();
        let mut engine = Engine {
            flags: Flags::default(),
            machine: Machine::default(),
            code: Code::default(),
            database: Database::default(),
            tables: Tables::default(),
            arithmetic: Arithmetic::new(&mut terms),
            builtins: Builtins::default(),
            operators: Operators::standard(&mut terms),
            loader: Loader::default(),
            warnings: Vec::new(),
            terms,
            host,
            sources,
        };
        engine.install_builtins();
        engine
    }

    /// Makes the engine follow ProbLog where it differs from SWI-Prolog. Call this before loading anything.
    pub fn follow_problog(&mut self) {
        self.flags.problog = true;
        self.operator(500, Fixity::Yfx, "xor");
        self.admit_empty_list_as_atom();
        self.define_problog_output();
    }

    /// Makes the engine read XSB's declarations and its lists of codes, and run directives when XSB does.
    pub fn follow_xsb(&mut self) {
        (self.flags.double_quotes, self.flags.late_directives) = (DoubleQuotes::Codes, true);
        self.admit_empty_list_as_atom();
        for name in ["import", "export", "use_subsumptive_tabling", "use_variant_tabling"] {
            self.operator(1150, Fixity::Fx, name);
        }
        self.operator(1100, Fixity::Xfx, "from");
        self.add_library(include_str!("library/xsb.pl"));
    }

    /// Replaces the host.
    pub fn set_host(&mut self, host: Box<dyn Host>) {
        self.host = host;
    }

    /// Limits the work from now on.
    pub fn set_budget(&mut self, budget: Budget) {
        self.terms.budget = budget;
    }

    /// The limits on the work.
    pub fn budget(&self) -> &Budget {
        &self.terms.budget
    }

    /// The texts that spans point into.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Adds a warning.
    pub fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// The warnings since this was last asked.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }

    /// Declares an operator, or removes it if the priority is zero.
    pub fn operator(&mut self, priority: u16, fixity: Fixity, name: &str) {
        self.operators.define(priority, fixity, self.terms.atom(name));
    }

    /// The next sentence of a text, under the operators and flags as they are now.
    pub fn read(&mut self, reader: &mut Reader) -> Option<Result<Sentence, Diagnostic>> {
        reader.read(&mut self.terms, self.flags.grammar(&self.operators))
    }

    /// Reads a text that is one term, with or without a full stop.
    pub fn parse(&mut self, source: &Source) -> Result<Sentence, Diagnostic> {
        self.read_only(Reader::new(&source.text, source.id))
    }

    /// As [`Engine::parse`], for a text that no span is to point into.
    pub fn parse_text(&mut self, text: &str) -> Result<Sentence, Diagnostic> {
        let sentence = self.read_only(Reader::new(text, Span::NONE.source));
        sentence.map_err(|error| Diagnostic { span: Span::NONE, ..error })
    }

    fn read_only(&mut self, reader: Reader) -> Result<Sentence, Diagnostic> {
        reader.read_only(&mut self.terms, self.flags.grammar(&self.operators))
    }

    /// A term as `writeq/1` writes it.
    pub fn text(&self, term: Term) -> String {
        self.styled(term, Style::quoted())
    }

    /// A term as text.
    pub fn styled(&self, term: Term, style: Style) -> String {
        write(&self.terms, &self.operators, term, style)
    }
}
