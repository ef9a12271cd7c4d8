//! Errors as people read them.

use surely_base::{Diagnostic, Failure, Span, Stop, closest_name};

use crate::arithmetic::Function;
use crate::database::{PredicateId, Space};
use crate::error::{Cause, Exception};
use crate::{Atom, Engine, Error, Indicator, Reader, Style, Term};

/// What SWI-Prolog has and this engine lacks, with the reason.
const ABSENT: &[(&str, &str)] = &[
    ("open close see seen tell told shell read read_term get_char", "a program here reads and writes no files"),
    ("setarg nb_setarg b_setval b_getval", "terms cannot be changed in place; nb_setval/2 and assertz/1 keep state"),
    ("freeze when put_attr get_attr #= in ins label labeling", "there are no attributed variables, and no constraints"),
];

impl Engine {
    /// What an error means to the person who ran the program.
    pub fn failure(&mut self, error: Error) -> Failure {
        match *error.0 {
            Cause::Failure(failure) => failure,
            Cause::Runaway(goal) => Failure::Refused(format!("{} in `{goal}`: does this recursion end?", Stop::Memory)),
            Cause::Halt => Failure::Refused("the program called halt before it had answered".to_owned()),
            Cause::Exception(exception) => self.explain(&exception),
        }
    }

    /// `name/arity`.
    pub fn indicator_text(&self, indicator: Indicator) -> String {
        format!("{}/{}", self.text(indicator.name.into()), indicator.arity)
    }

    /// Adds the goal that is being called to an error about memory.
    pub(crate) fn naming_goal(&mut self, error: Error, id: PredicateId) -> Error {
        if !error.is_lack_of_memory() {
            return error;
        }
        let Indicator { name, arity } = self.database[id].indicator;
        let goal = self.terms.new_compound(name, &self.machine.registers[..arity]);
        Error(Box::new(Cause::Runaway(self.brief(goal))))
    }

    /// Adds the table that is being evaluated to an error about memory.
    pub(crate) fn naming_table(&mut self, error: Error) -> Error {
        let call = if error.is_lack_of_memory() { self.current_table_call() } else { None };
        call.map_or(error, |call| Error(Box::new(Cause::Runaway(self.brief(call)))))
    }

    fn brief(&self, term: Term) -> String {
        self.styled(term, Style::brief())
    }

    fn explain(&mut self, exception: &Exception) -> Failure {
        let formal = self.terms.arguments(exception.ball, Atom::ERROR).map(|[formal, _]| formal);
        let (kind, parts) = formal.and_then(|formal| self.terms.callable(formal)).unwrap_or((Atom::NIL, &[]));
        let (kind, parts) = (self.terms.name(kind).to_owned(), parts.to_vec());
        let words: Vec<String> =
            parts.iter().map(|&part| self.styled(part, Style::plain_brief()).replace('_', " ")).collect();
        let culprit = parts.last().map_or(String::new(), |&part| self.brief(part));
        let named = parts.last().and_then(|&part| self.as_indicator(part));
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let message = match (kind.as_str(), &words[..], named) {
            ("existence_error", ["procedure", _], Some(named)) => {
                return self.unknown_predicate(named, exception.site).into();
            }
            ("type_error", ["evaluable", _], Some(named)) => {
                let error = Diagnostic::error(
                    self.place_of(named, exception.site),
                    format!("`{culprit}` is no arithmetic function"),
                );
                return error.suggesting(self.terms.name(named.name), Function::names()).into();
            }
            ("permission_error", ["test", "incomplete table", _], _) => {
                let place = self.describe_place(exception.site);
                return Failure::Refused(format!(
                    "`{culprit}` depends on itself through a findall, an if-then-else or a nested query{place}; \
                     negate with tnot/1, and aggregate with a mode-directed table"
                ));
            }
            ("resource_error" | "representation_error", [limit], _) => {
                return Failure::Refused(format!(
                    "the limit on the {limit} is exceeded{}",
                    self.describe_place(exception.site)
                ));
            }
            ("instantiation_error", [], _) => {
                "instantiation error: a variable stands where a value is needed".to_owned()
            }
            ("type_error", [wanted, _], _) => format!("type error: expected {wanted}, found `{culprit}`"),
            ("domain_error", [wanted, _], _) => format!("domain error: expected {wanted}, found `{culprit}`"),
            ("existence_error", [what, _], _) => format!("there is no {what} `{culprit}`"),
            ("evaluation_error", ["zero divisor"], _) => "arithmetic error: division by zero".to_owned(),
            ("evaluation_error", [cause], _) => format!("arithmetic error: {cause}"),
            ("permission_error", [action, what, _], _) => format!("no permission to {action} the {what} `{culprit}`"),
            ("syntax_error" | "format", [cause], _) => format!("{}: {cause}", kind.replace('_', " ")),
            _ => format!("uncaught exception: `{}`", self.brief(exception.ball)),
        };
        let thrower = exception.thrower.filter(|thrower| !matches!(self.terms.name(thrower.name), "throw" | "call"));
        let place = thrower.map_or(exception.site, |thrower| self.place_of(thrower, exception.site));
        let mut error = Diagnostic::error(place, message);
        let is_public = |thrower: &Indicator| !self.terms.name(thrower.name).starts_with('$');
        error
            .notes
            .extend(thrower.filter(is_public).map(|thrower| format!("in a call of {}", self.indicator_text(thrower))));
        if named
            .is_some_and(|named| kind == "permission_error" && self.database.find_defined(Space::User, named).is_some())
        {
            error.help = Some(format!("declare it with `:- dynamic {culprit}.`"));
        }
        error.into()
    }

    /// The predicate that a term `Name/Arity` or `Name//Arity` names.
    pub(crate) fn as_indicator(&self, term: Term) -> Option<Indicator> {
        let (operator, &[name, arity]) = self.terms.callable(self.unqualified(term))? else { return None };
        let hidden = match self.terms.name(operator) {
            "/" => 0,
            "//" => 2,
            _ => return None,
        };
        let arity =
            usize::try_from(self.terms.resolve(arity).as_int()?).ok().filter(|&arity| arity < Term::MAX_ARITY - 2)?;
        Some(Indicator { name: self.unqualified(name).as_atom()?, arity: arity + hidden })
    }

    /// The error for a call of a predicate that has no definition, from the clause at `site`.
    pub(crate) fn unknown_predicate(&mut self, unknown: Indicator, site: Span) -> Diagnostic {
        let place = self.find_in(unknown, site).or_else(|| self.first_mention(unknown)).unwrap_or(site);
        let mut error = Diagnostic::error(place, format!("unknown predicate `{}`", self.indicator_text(unknown)));
        let name = self.terms.name(unknown.name);
        let suggestion = |space: Space| {
            let known: Vec<Indicator> = self.database.defined(space).map(|predicate| predicate.indicator).collect();
            let names = known.iter().map(|known| self.terms.name(known.name)).filter(|name| !name.starts_with('$'));
            let meant =
                if known.iter().any(|known| known.name == unknown.name) { name } else { closest_name(name, names)? };
            let alike = known.into_iter().filter(|known| self.terms.name(known.name) == meant);
            alike.min_by_key(|known| known.arity.abs_diff(unknown.arity))
        };
        let absent = ABSENT.iter().find(|(names, _)| names.split(' ').any(|absent| absent == name));
        error.help = Some(match (absent, suggestion(Space::User).or_else(|| suggestion(Space::System))) {
            (Some((_, reason)), _) => (*reason).to_owned(),
            (_, Some(meant)) => format!("did you mean `{}`?", self.indicator_text(meant)),
            _ => format!("if it is meant to have no clauses, write `:- dynamic {}.`", self.indicator_text(unknown)),
        });
        error
    }

    fn place_of(&mut self, wanted: Indicator, clause: Span) -> Span {
        self.find_in(wanted, clause).unwrap_or(clause)
    }

    /// The place of the first term with this name and arity in a clause, which is read again to find it.
    fn find_in(&mut self, wanted: Indicator, clause: Span) -> Option<Span> {
        let source = self.sources.get(clause.source)?;
        let sentence = self.read(&mut Reader::within(&source.text, clause))?.ok()?;
        let is_wanted = |term: Term| {
            self.terms.callable(term).is_some_and(|(name, parts)| (name, parts.len()) == (wanted.name, wanted.arity))
        };
        sentence.places.iter().filter(|place| is_wanted(place.0)).map(|place| place.1).min_by_key(|span| span.start)
    }

    /// Where the user's rules first mention a predicate.
    fn first_mention(&mut self, wanted: Indicator) -> Option<Span> {
        let name = self.terms.name(wanted.name);
        let rules = self
            .database
            .defined(Space::User)
            .flat_map(|predicate| &predicate.clauses)
            .filter(|clause| clause.body != Term::TRUE);
        let mentions = |span: &Span| self.sources.excerpt(*span).is_some_and(|text| text.contains(name));
        let candidates: Vec<Span> = rules.map(|clause| clause.span).filter(mentions).take(100).collect();
        candidates.into_iter().find_map(|clause| self.find_in(wanted, clause))
    }

    /// A place as the end of a sentence, with a space in front; empty if it is not known.
    pub(crate) fn describe_place(&self, span: Span) -> String {
        self.sources.locate(span).map_or(String::new(), |place| format!(" at {}:{}", place.file, place.line))
    }
}
