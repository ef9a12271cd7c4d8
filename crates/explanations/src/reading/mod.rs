//! The clauses and directives of the probabilistic dialects, turned into plain Prolog as they are loaded.

mod annotated;
mod weights;

use rustc_hash::FxHashSet;
use surely_base::Span;
use surely_prolog::{Atom, Engine, Error, Fixity, Indicator, Reply, Sentence, Term, Terms};

pub(crate) use annotated::Annotated;
pub(crate) use weights::{fraction, of_switch, with_remainder};

use crate::Explainer;
use crate::analysis::indicator;
use crate::explainer::Builtin;
use crate::grounding::misuse;

/// The name under which the clauses of `set_sw/2` are kept, so that they do not hide the predicate that can be called.
pub(crate) const SETTING: &str = "$set_sw";
/// The predicate that says of an atom that a clause with a negative head denies it.
pub(crate) const DENIED: &str = "$denied";
/// The predicate for ProbLog's `Scope:Goal`.
pub(crate) const SCOPED: &str = "$scoped";

/// The libraries that are loaded as part of the program, so that the analysis sees their clauses.
const LIBRARIES: &[(&str, &str)] = &[
    ("gpl", include_str!("../../library/gpl.pl")),
    ("pctl", include_str!("../../library/pctl.pl")),
    ("rmc", include_str!("../../library/rmc.pl")),
    ("scope", include_str!("../../library/scope.pl")),
];

/// What the text of the program has said so far.
#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) annotated: Vec<Annotated>,
    /// The predicates with a negative head, whose clauses do not heed it yet.
    pub(crate) denied: FxHashSet<Indicator>,
    pub(crate) has_scopes: bool,
    /// Whether this is a file for cplint, in which `Head:Variable` is an annotation and recursion ends unasked.
    pub(crate) is_lpad: bool,
    /// Whether anything was seen that only a probabilistic program has.
    pub(crate) is_probabilistic: bool,
    /// Whether `prob/2` and `viterbi/2` give logarithms.
    pub(crate) has_log_scale: bool,
    loaded: FxHashSet<String>,
}

impl Explainer {
    pub(crate) fn install_reading(&self, engine: &mut Engine) {
        engine.operator(950, Fixity::Xfx, "::");
        engine.operator(1200, Fixity::Xfx, "<-");
        self.define(engine, &["set_pita", "set_mc", "set_prism_flag"].map(|name| (name, 2, set_flag as Builtin)));
        let explainer = self.clone();
        engine.intercept(move |engine, sentence| explainer.read(engine, sentence));
    }

    /// Gives an engine the operators and the further predicates of Sato's PRISM, and runs directives when that does.
    pub fn follow_prism(engine: &mut Engine) {
        engine.flags.late_directives = true;
        engine.add_library(include_str!("../../library/prism.pl"));
        engine.operator(700, Fixity::Xfx, "@");
        ["p_table", "p_not_table"].into_iter().for_each(|name| engine.operator(1150, Fixity::Fx, name));
    }

    /// Whether the program makes choices or asks for probabilities. Any other is plain Prolog.
    pub fn is_probabilistic(&self) -> bool {
        self.state().reading.is_probabilistic
    }

    /// Takes a sentence of a probabilistic dialect, and returns whether it was one.
    fn read(&self, engine: &mut Engine, sentence: &Sentence) -> Result<bool, Error> {
        let (term, span) = (sentence.term, sentence.span);
        if let Some([goal]) = engine.terms.arguments(term, Atom::NECK).or(engine.terms.arguments(term, Atom::QUERY)) {
            return self.obey(engine, goal, span);
        }
        let (head, body, is_arrow) = match parts(&engine.terms, term) {
            Some((":-", &[head, body])) => (head, body, false),
            Some(("<-", &[head, body])) => (head, body, true),
            _ => (term, Term::TRUE, false),
        };
        // cplint marks the choices of a MAP query, which changes no probability.
        let head = if let Some(("map_query", &[inner])) = parts(&engine.terms, head)
            && self.state().reading.is_lpad
        {
            inner
        } else {
            head
        };
        if let Some(clauses) = self.state().read_annotated(engine, head, body, sentence)? {
            return clauses.into_iter().try_for_each(|clause| engine.add_clause(clause, span)).map(|()| true);
        }
        let (plain, body) = self.state().reading.plain_clause(engine, head, body, sentence.names.len() as u32);
        if plain == head && !is_arrow {
            return Ok(false);
        }
        let clause = engine.terms.compound(Atom::NECK, &[plain, body]);
        engine.add_clause(clause, span).map(|()| true)
    }

    fn obey(&self, engine: &mut Engine, goal: Term, span: Span) -> Result<bool, Error> {
        match parts(&engine.terms, goal) {
            Some(("values" | "values_x", [_, _] | [_, _, _]) | ("temporal", [_])) => {
                let (fact, _) = self.state().reading.plain_clause(engine, goal, Term::TRUE, 0);
                engine.add_clause(fact, span)?;
            }
            Some(("pita" | "mc" | "begin_lpad" | "end_lpad" | "begin_plp" | "end_plp", [])) => self.begin_lpad(engine),
            Some(("action" | "p_table" | "p_not_table", [_])) => {}
            Some(("use_module" | "ensure_loaded", &[file] | &[file, _])) => {
                let Some(("library", &[name])) = parts(&engine.terms, file) else { return Ok(false) };
                return self.use_library(engine, &engine.text(name));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn begin_lpad(&self, engine: &mut Engine) {
        ["action", "map_query"].into_iter().for_each(|name| engine.operator(1150, Fixity::Fx, name));
        let reading = &mut self.state().reading;
        (reading.is_lpad, reading.is_probabilistic) = (true, true);
    }

    /// Loads a library of this layer, and returns whether there is one of that name.
    pub fn use_library(&self, engine: &mut Engine, name: &str) -> Result<bool, Error> {
        match name {
            "pita" | "mcintyre" => self.begin_lpad(engine),
            "aggregate" if engine.flags.problog => {
                engine.operator(200, Fixity::Xf, ">");
                engine.add_library(include_str!("../../library/aggregate.pl"));
            }
            "collect" => {
                engine.operator(700, Fixity::Yfx, "=>");
                engine.add_library(include_str!("../../library/collect.pl"));
            }
            _ => {
                let Some((_, text)) = LIBRARIES.iter().find(|(known, _)| *known == name) else { return Ok(false) };
                if self.state().reading.loaded.insert(name.to_owned()) {
                    engine.consult_text(&format!("library({name})"), text)?;
                }
            }
        }
        Ok(true)
    }
}

/// Sets a flag of cplint or PRISM. Most of them only tune those systems' methods.
fn set_flag(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let (flag, value) = (engine.text(given[0]), engine.text(given[1]));
    match (&*flag, &*value) {
        ("log_scale", _) => explainer.state().reading.has_log_scale = value == "on",
        ("default_sw", "uniform" | "none") => {}
        ("single_var", "true") | ("default_sw", _) => {
            let message = format!(
                "the flag `{flag}` is not supported with the value `{value}`, which changes what the program means"
            );
            return Err(misuse(engine, message));
        }
        _ => {}
    }
    Ok(Reply::True)
}

impl Reading {
    /// The head and body that a clause without annotations is kept as. It has fewer than `fresh` variables.
    fn plain_clause(&mut self, engine: &mut Engine, head: Term, body: Term, fresh: u32) -> (Term, Term) {
        let terms = &mut engine.terms;
        let Some((name, arguments)) = parts(terms, head) else { return (head, body) };
        let renamed = match (name, arguments.len()) {
            ("values" | "values_x", 2 | 3) | ("query" | "temporal", 1) => {
                // These names are too common to make a program probabilistic, but for ProbLog's.
                self.is_probabilistic |= name == "query" && engine.flags.problog;
                if name == "values_x" { "values" } else { return (head, body) }
            }
            ("set_sw", 2) => SETTING,
            (":", 2) if engine.flags.problog => {
                self.has_scopes = true;
                let (scope, inner) = (arguments[0], arguments[1]);
                let (inner, body) = aggregated(terms, inner, body, fresh).unwrap_or((inner, body));
                return (terms.named(SCOPED, &[scope, inner]), body);
            }
            ("\\+" | "not", 1) if engine.flags.problog => {
                let mut denied = arguments[0];
                if let Some(scoped) = terms.arguments::<2>(denied, Atom::COLON) {
                    (denied, self.has_scopes) = (terms.named(SCOPED, &scoped), true);
                }
                self.denied.extend(indicator(terms, denied));
                return (terms.named(DENIED, &[denied]), body);
            }
            _ if engine.flags.problog => return aggregated(terms, head, body, fresh).unwrap_or((head, body)),
            _ => return (head, body),
        };
        let arguments = arguments.to_vec();
        (terms.named(renamed, &arguments), body)
    }
}

/// The clause for ProbLog's `mean(Group, avg<X>) :- Body`.
fn aggregated(terms: &mut Terms, head: Term, body: Term, fresh: u32) -> Option<(Term, Term)> {
    let (name, arguments) = terms.callable(head)?;
    let (position, function, value) = arguments.iter().enumerate().find_map(|(position, &argument)| {
        let [function, closed] = terms.arguments(argument, Atom::LESS)?;
        let [value] = terms.arguments(closed, Atom::GREATER)?;
        Some((position, function, value))
    })?;
    let mut arguments = arguments.to_vec();
    arguments.remove(position);
    let (group, result) = (terms.list(&arguments), Term::var(fresh));
    arguments.insert(position, result);
    let outcome = terms.compound(Atom::COMMA, &[group, result]);
    Some((terms.compound(name, &arguments), terms.named("aggregate", &[function, value, group, body, outcome])))
}

/// The name, as text, and the arguments of an atom or a compound.
pub(crate) fn parts(terms: &Terms, term: Term) -> Option<(&str, &[Term])> {
    terms.callable(term).map(|(name, arguments)| (terms.name(name), arguments))
}
