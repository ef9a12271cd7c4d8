//! Consulting texts: clauses, directives, and the libraries.

mod declarations;
mod grammar;
mod modules;

use std::sync::Arc;

use surely_base::{Diagnostic, Source, Span};

pub(crate) use declarations::DECLARATIONS;

use crate::database::Space;
use crate::machine::Step;
use crate::syntax::{Grammar, Operators};
use crate::{Atom, DoubleQuotes, Engine, Error, Import, Indicator, Reader, Sentence, Style, Term};

const LIBRARIES: &[&str] = &[
    include_str!("../library/system.pl"),
    include_str!("../library/lists.pl"),
    include_str!("../library/apply.pl"),
    include_str!("../library/solutions.pl"),
    include_str!("../library/text.pl"),
    include_str!("../library/collections.pl"),
];

const PROBLOG_LIBRARY: &str = include_str!("../library/problog.pl");

/// The libraries whose predicates are there without being asked for.
const BUILT_IN: &str = "aggregate apply apply_macros assert assoc between control cut dcg/basics debug dialect/hprolog dif \
    error gensym lists listing occurs option ordsets pairs random record solution_sequences statistics string strings \
    tables tabling terms varnumbers wfs yall";

/// The directives that bring in other files or schedule a goal.
const LOADING: &str = "consult ensure_loaded include initialization reexport use_module";

const MAX_NESTED_FILES: usize = 100;

type Interceptor = Arc<dyn Fn(&mut Engine, &Sentence) -> Result<bool, Error> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Loader {
    interceptor: Option<Interceptor>,
    has_libraries: bool,
    modules: modules::Modules,
    /// The names and texts of the files that were consulted.
    consulted: Vec<Arc<Source>>,
    /// For each file that is being read, the goals to run at its end.
    initializations: Vec<Vec<(Term, Span)>>,
    /// The directives that wait for the end of the outermost file.
    late: Vec<(Term, Span)>,
}

/// Where a text stands among its `:- if` directives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Taken,
    /// Skipped, but a later branch may be taken.
    Waiting,
    Finished,
}

impl Engine {
    /// Shows `interceptor` each clause and directive before it is loaded. If it returns true, it has dealt with it.
    pub fn intercept(
        &mut self,
        interceptor: impl Fn(&mut Engine, &Sentence) -> Result<bool, Error> + Send + Sync + 'static,
    ) {
        self.loader.interceptor = Some(Arc::new(interceptor));
    }

    /// Registers a text under a name, and consults it.
    pub fn consult_text(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let source = self.sources.add(name, text);
        self.consult(&source)
    }

    /// Adds the clauses of a text and runs its directives, up to the first error.
    pub fn consult(&mut self, source: &Source) -> Result<(), Error> {
        if self.loader.initializations.len() >= MAX_NESTED_FILES {
            return Err(Diagnostic::error(source.span(0..0), "files load each other too deeply").into());
        }
        self.loader.consulted.extend(self.sources.get(source.id));
        self.loader.initializations.push(Vec::new());
        let outer = self.loader.modules.reading;
        self.loader.modules.reading.get_or_insert((Atom::USER, Span::NONE));
        let result = self.load_sentences(source);
        self.loader.modules.reading = outer;
        let goals = self.loader.initializations.pop().unwrap_or_default();
        let late =
            if self.loader.initializations.is_empty() { std::mem::take(&mut self.loader.late) } else { Vec::new() };
        result.and_then(|()| self.check_private_predicates())?;
        late.into_iter().chain(goals).try_for_each(|(goal, span)| self.run_directive(goal, span))
    }

    fn load_sentences(&mut self, source: &Source) -> Result<(), Error> {
        let (mut reader, mut sections) = (Reader::new(&source.text, source.id), Vec::new());
        let (interceptor, mut count) = (self.loader.interceptor.clone(), 0_u64);
        while let Some(sentence) = self.read(&mut reader) {
            count += 1;
            if count.is_multiple_of(1 << 10) {
                self.terms.budget.check()?;
                self.terms.budget.report("loading", count, "clauses");
            }
            let is_taken = sections.iter().all(|&(section, _)| section == Section::Taken);
            let sentence = match sentence {
                Err(error) if is_taken => return Err(error.into()),
                Err(_) => continue,
                Ok(sentence) => sentence,
            };
            if self.follow_condition(&sentence, &mut sections)? || !is_taken {
                continue;
            }
            if sentence.term.as_atom().is_some_and(|atom| self.terms.name(atom) == "end_of_file") {
                break;
            }
            self.loader.modules.reading.iter_mut().for_each(|reading| reading.1 = sentence.span);
            let is_intercepted = interceptor.as_ref().map_or(Ok(false), |intercept| intercept(self, &sentence));
            if !is_intercepted.map_err(|error| error.at(sentence.span))? {
                self.load_sentence(&sentence).map_err(|error| error.at(sentence.span))?;
            }
        }
        sections.pop().map_or(Ok(()), |(_, span)| Err(Diagnostic::error(span, "this `:- if` has no `:- endif`").into()))
    }

    /// Acts on a directive of conditional compilation, and tells whether the sentence is one.
    fn follow_condition(&mut self, sentence: &Sentence, sections: &mut Vec<(Section, Span)>) -> Result<bool, Error> {
        let directive = self.terms.arguments(sentence.term, Atom::NECK).and_then(|[goal]| self.terms.callable(goal));
        let Some((name, arguments)) = directive else { return Ok(false) };
        let (is_first, condition) = match (self.terms.name(name), arguments) {
            ("if", &[condition]) => (true, Some(condition)),
            ("elif", &[condition]) => (false, Some(condition)),
            ("else", []) => (false, Some(Term::TRUE)),
            ("endif", []) => (false, None),
            _ => return Ok(false),
        };
        let before = if is_first { Some((Section::Waiting, sentence.span)) } else { sections.pop() };
        let (before, span) = before.ok_or_else(|| Diagnostic::error(sentence.span, "no `:- if` precedes this"))?;
        let Some(condition) = condition else { return Ok(true) };
        let is_open = before == Section::Waiting && sections.iter().all(|&(section, _)| section == Section::Taken);
        let section = match is_open {
            true if self.solve_once(condition).map_err(|error| error.at(sentence.span))?.is_some() => Section::Taken,
            true => Section::Waiting,
            false => Section::Finished,
        };
        sections.push((section, span));
        Ok(true)
    }

    fn load_sentence(&mut self, sentence: &Sentence) -> Result<(), Error> {
        if !sentence.names.is_empty() && !self.flags.problog && self.directive(sentence.term).is_none() {
            self.warnings.extend(sentence.singleton_warnings());
        }
        if self.database.find_defined(Space::User, Indicator { name: Atom::EXPANSION, arity: 2 }).is_some() {
            let goal = self.terms.compound(Atom::EXPANSION, &[sentence.term, Term::var(sentence.names.len() as u32)]);
            if let Some([_, expanded]) =
                self.solve_once(goal)?.and_then(|found| self.terms.arguments(found.term, Atom::EXPANSION))
            {
                let terms = self.terms.list_items(expanded).unwrap_or_else(|| vec![expanded]);
                return terms.into_iter().try_for_each(|term| self.load_term(term, sentence.span));
            }
        }
        self.load_term(sentence.term, sentence.span)
    }

    fn directive(&self, term: Term) -> Option<Term> {
        let [goal] = self.terms.arguments(term, Atom::NECK).or_else(|| self.terms.arguments(term, Atom::QUERY))?;
        Some(goal)
    }

    /// Does with a stored term what consulting does: runs a directive, or adds a clause or a grammar rule.
    fn load_term(&mut self, term: Term, span: Span) -> Result<(), Error> {
        match self.directive(term) {
            Some(goal) if self.flags.late_directives && !self.declares(goal) => {
                self.loader.late.push((goal, span));
                Ok(())
            }
            Some(goal) => self.run_directive(goal, span),
            None => self.expand_grammar(term).and_then(|clause| self.add_clause(clause, span)),
        }
    }

    /// Whether a directive may bear on how the rest of the program is loaded.
    fn declares(&self, directive: Term) -> bool {
        let names = || DECLARATIONS.iter().map(|known| known.0).chain(LOADING.split(' '));
        let mut goals = self.terms.operands(directive, Atom::COMMA).into_iter();
        goals.any(|goal| {
            self.terms.list_items(goal).is_some()
                || self
                    .terms
                    .callable(goal)
                    .is_some_and(|(name, _)| names().any(|known| known == self.terms.name(name)))
        })
    }

    fn run_directive(&mut self, goal: Term, span: Span) -> Result<(), Error> {
        if let Some((name, &[later, ..])) = self.terms.callable(goal)
            && self.terms.name(name) == "initialization"
            && let Some(goals) = self.loader.initializations.last_mut()
        {
            goals.push((later, span));
            return Ok(());
        }
        let outer = std::mem::replace(&mut self.machine.directive, span);
        let solution = self.solve_once(goal);
        self.machine.directive = outer;
        if solution?.is_none() {
            self.warn(Diagnostic::warning(
                span,
                format!("the directive `{}` failed", self.styled(goal, Style::brief())),
            ));
        }
        Ok(())
    }

    /// Consults a file, a library, or a list of them. What has been consulted and has not changed is passed over.
    pub(crate) fn import(&mut self, arguments: &[Term]) -> Step {
        let span = self.call_site();
        for named in self.terms.list_items(arguments[0]).unwrap_or_else(|| vec![arguments[0]]) {
            let library = self.terms.atom("library");
            let inner = self.terms.arguments(named, library).map(|[inner]| inner);
            if self.terms.resolve(inner.unwrap_or(named)).is_ref() {
                return Err(self.terms.instantiation_error());
            }
            let name = self.styled(inner.unwrap_or(named), Style::plain());
            if inner.is_some() && BUILT_IN.split(' ').any(|known| known == name) {
                continue;
            }
            match self.host.open(if inner.is_some() { Import::Library(&name) } else { Import::File(&name) }, span)? {
                Some(source) => self.consult_if_new(&source)?,
                None => self.warn(
                    Diagnostic::warning(span, format!("there is no library `{name}`"))
                        .suggesting(&name, BUILT_IN.split(' ')),
                ),
            }
        }
        Ok(self.proceed())
    }

    fn consult_if_new(&mut self, source: &Source) -> Result<(), Error> {
        if let Some(old) = self.loader.consulted.iter().rfind(|old| old.name == source.name).cloned() {
            if old.text == source.text {
                return Ok(());
            }
            for indicator in self.predicates() {
                let id = self.database.entry(Space::User, indicator);
                let is_old = |&clause: &u32| self.database[id].clauses[clause as usize].span.source == old.id;
                let clauses: Vec<u32> = self.database[id].current().into_iter().filter(is_old).collect();
                clauses.into_iter().for_each(|clause| _ = self.erase(id, clause));
            }
            self.abolish_tables();
        }
        // What double quotes mean is each file's own affair.
        let quotes = self.flags.double_quotes;
        let result = self.consult(source);
        self.flags.double_quotes = quotes;
        result
    }

    /// Reads the bundled libraries, unless that has been done. Their clauses are compiled when they are first called.
    pub(crate) fn load_libraries(&mut self) {
        if !std::mem::replace(&mut self.loader.has_libraries, true) {
            let dialect = self.flags.problog.then_some(PROBLOG_LIBRARY);
            let declared = std::mem::replace(&mut self.operators, Operators::standard(&mut self.terms));
            dialect.iter().chain(LIBRARIES).for_each(|text| self.add_library(text));
            self.operators = declared;
        }
    }

    /// Adds predicates that the user's own override, but which hide those of the bundled libraries.
    ///
    /// # Panics
    ///
    /// If the text has anything but clauses, grammar rules, and `table` and `dynamic` directives.
    pub fn add_library(&mut self, text: &str) {
        // A fault of the running query is none of the library's.
        let fault = self.terms.fault.take();
        if let Err(error) = self.read_library(text) {
            panic!("a library is faulty: {}", self.failure(error));
        }
        self.terms.fault.set(fault);
    }

    /// This never starts a run, and so leaves the registers alone.
    fn read_library(&mut self, text: &str) -> Result<(), Error> {
        let (mut reader, mut own) = (Reader::new(text, Span::NONE.source), rustc_hash::FxHashSet::default());
        loop {
            let grammar = Grammar { operators: &self.operators, quotes: DoubleQuotes::String, problog: false };
            let Some(sentence) = reader.read(&mut self.terms, grammar).transpose()? else { return Ok(()) };
            if let Some(declaration) = self.directive(sentence.term) {
                self.declare_in_library(declaration)?;
                continue;
            }
            let clause = self.expand_grammar(sentence.term)?;
            let [head, body] = self.terms.arguments(clause, Atom::NECK).unwrap_or([clause, Term::TRUE]);
            let id = self.changeable(Space::System, head)?;
            let predicate = &self.database[id];
            if predicate.native.is_none() && predicate.clauses.is_empty() {
                own.insert(id);
            }
            if own.contains(&id) {
                self.append(id, head, body, Span::NONE)?;
            }
        }
    }
}
