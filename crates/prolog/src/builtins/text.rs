//! Built-ins on atoms, strings and the text of numbers and terms.

use super::Definitions;
use crate::syntax::parse_number;
use crate::{Atom, DoubleQuotes, Engine, Error, Term};

/// How a text is given as a term.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Text(DoubleQuotes),
    Number,
    /// A number if it spells one, and otherwise an atom.
    Name,
}

const ATOM: Form = Form::Text(DoubleQuotes::Atom);
const STRING: Form = Form::Text(DoubleQuotes::String);
const CODES: Form = Form::Text(DoubleQuotes::Codes);
const CHARS: Form = Form::Text(DoubleQuotes::Chars);

pub(super) const TEXT: Definitions = &[
    ("atom_codes", 2, |e, a| e.convert(a, ATOM, CODES)),
    ("atom_chars", 2, |e, a| e.convert(a, ATOM, CHARS)),
    ("atom_string", 2, |e, a| e.convert(a, ATOM, STRING)),
    ("number_codes", 2, |e, a| e.convert(a, Form::Number, CODES)),
    ("number_chars", 2, |e, a| e.convert(a, Form::Number, CHARS)),
    ("name", 2, |e, a| e.convert(a, Form::Name, CODES)),
    ("string_chars", 2, |e, a| e.convert(a, STRING, CHARS)),
    ("string_codes", 2, |e, a| e.convert(a, STRING, CODES)),
    ("string_to_atom", 2, |e, a| e.convert(a, STRING, ATOM)),
    ("text_to_string", 2, |e, a| e.map_text(a, STRING, Engine::any_text, str::to_owned)),
    ("upcase_atom", 2, |e, a| e.map_text(a, ATOM, Engine::atomic_text, upper_case)),
    ("downcase_atom", 2, |e, a| e.map_text(a, ATOM, Engine::atomic_text, str::to_lowercase)),
    ("string_upper", 2, |e, a| e.map_text(a, STRING, Engine::atomic_text, upper_case)),
    ("string_lower", 2, |e, a| e.map_text(a, STRING, Engine::atomic_text, str::to_lowercase)),
    ("atom_number", 2, |e, a| e.text_number(a[0], a[1], ATOM)),
    ("number_string", 2, |e, a| e.text_number(a[1], a[0], STRING)),
    ("atom_length", 2, length),
    ("string_length", 2, length),
    ("char_code", 2, |e, a| {
        let character = e.character(if a[0].is_ref() { a[1] } else { a[0] })?;
        Ok(e.unify_atom(a[0], &character.to_string()) && e.terms.unify(a[1], Term::int(character as i64)))
    }),
    ("atomic_list_concat", 2, |e, a| e.join_text(a[0], "").and_then(|text| e.unify_text(a[1], ATOM, &text))),
    ("atomic_list_concat", 3, join_or_split),
    ("$concat_strings", 2, |e, a| e.join_text(a[0], "").and_then(|text| e.unify_text(a[1], STRING, &text))),
    ("split_string", 4, split_string),
    ("$sub_text", 5, sub_text),
    ("$occurrences", 3, occurrences),
    ("$is_character", 2, is_character),
    ("$parse", 3, parse),
];

impl Engine {
    fn unify_text(&mut self, term: Term, form: Form, text: &str) -> Result<bool, Error> {
        self.reserve_cells(text.len() / if matches!(form, CODES | CHARS) { 1 } else { 4 })?;
        let built = match form {
            Form::Text(quotes) => quotes.build(&mut self.terms, text),
            _ => match parse_number(text) {
                Some(number) => self.terms.new_number(&number),
                None if form == Form::Name => self.terms.atom(text).into(),
                None => return Err(self.terms.error("syntax_error", &["illegal_number"], None)),
            },
        };
        Ok(self.terms.unify(term, built))
    }

    /// Relates two forms of one text, from whichever is given.
    fn convert(&mut self, arguments: &[Term], left: Form, right: Form) -> Result<bool, Error> {
        let is_number = left == Form::Number && self.terms.live_variables(arguments[1], 1).is_empty();
        if arguments[0].is_ref() || is_number {
            return self.any_text(arguments[1]).and_then(|text| self.unify_text(arguments[0], left, &text));
        }
        let text = if left == STRING { self.any_text(arguments[0])? } else { self.atomic_text(arguments[0])? };
        match self.terms.as_string(arguments[1]) {
            Some(given) => Ok(given == text),
            None => self.unify_text(arguments[1], right, &text),
        }
    }

    fn map_text(
        &mut self,
        arguments: &[Term],
        form: Form,
        read: fn(&mut Engine, Term) -> Result<String, Error>,
        map: fn(&str) -> String,
    ) -> Result<bool, Error> {
        read(self, arguments[0]).and_then(|text| self.unify_text(arguments[1], form, &map(&text)))
    }

    /// Relates a text to the number that it spells, and fails if it spells none.
    fn text_number(&mut self, text: Term, number: Term, form: Form) -> Result<bool, Error> {
        if text.is_ref() {
            return self.atomic_text(number).and_then(|spelt| self.unify_text(text, form, &spelt));
        }
        let spelt = self.any_text(text)?;
        let spelt = if form == STRING { spelt.trim() } else { &spelt };
        let parsed = parse_number(spelt).filter(|_| !spelt.starts_with(char::is_whitespace));
        let parsed = parsed.map(|parsed| self.terms.new_number(&parsed));
        Ok(parsed.is_some_and(|parsed| self.terms.unify(number, parsed)))
    }

    fn join_text(&mut self, list: Term, separator: &str) -> Result<String, Error> {
        let parts: Result<Vec<String>, Error> =
            self.list_argument(list)?.into_iter().map(|part| self.atomic_text(part)).collect();
        Ok(parts?.join(separator))
    }
}

/// Letter for letter: one whose capital is two letters stays.
fn upper_case(text: &str) -> String {
    text.chars().flat_map(|c| if c.to_uppercase().len() == 1 { c.to_uppercase().next() } else { Some(c) }).collect()
}

fn length(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let length = engine.atomic_text(arguments[0])?.chars().count();
    Ok(if arguments[1].is_ref() {
        engine.terms.unify(arguments[1], Term::count(length))
    } else {
        engine.natural(arguments[1])? == length
    })
}

fn join_or_split(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let separator = engine.atomic_text(arguments[1])?;
    if separator.is_empty() || engine.terms.live_variables(arguments[0], 1).is_empty() {
        return engine
            .join_text(arguments[0], &separator)
            .and_then(|text| engine.unify_text(arguments[2], ATOM, &text));
    }
    let whole = engine.atomic_text(arguments[2])?;
    let parts: Vec<Term> = whole.split(&separator).map(|part| engine.terms.atom(part).into()).collect();
    Ok(engine.unify_list(arguments[0], &parts))
}

fn split_string(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let (text, separators, padding) =
        (engine.any_text(arguments[0])?, engine.any_text(arguments[1])?, engine.any_text(arguments[2])?);
    let is_padding = |c: char| padding.contains(c);
    let (mut rest, mut parts) = (Some(text.trim_matches(is_padding)), Vec::new());
    // Padding is skipped before a field's end is looked for, so separators that are also padding run together.
    while let Some(text) = rest.map(|text| text.trim_start_matches(is_padding)) {
        let split = text.split_once(|c| separators.contains(c));
        parts.push(engine.terms.new_string(split.map_or(text, |split| split.0).trim_end_matches(is_padding)));
        rest = split.map(|split| split.1);
    }
    Ok(engine.unify_list(arguments[3], &parts))
}

/// `'$sub_text'(Form, Text, Before, Length, Part)`.
fn sub_text(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let form = if arguments[0].as_atom().is_some_and(|form| engine.terms.name(form) == "atom") { ATOM } else { STRING };
    let (text, before, length) =
        (engine.atomic_text(arguments[1])?, engine.natural(arguments[2])?, engine.natural(arguments[3])?);
    let part = if text.is_ascii() {
        text.get(before..before + length).unwrap_or("").to_owned()
    } else {
        text.chars().skip(before).take(length).collect()
    };
    engine.unify_text(arguments[4], form, &part)
}

/// `'$occurrences'(Text, Part, Positions)`, overlapping ones included.
fn occurrences(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let (text, part) = (engine.atomic_text(arguments[0])?, engine.atomic_text(arguments[1])?);
    let (mut rest, mut position, mut positions) = (text.as_str(), 0, Vec::new());
    while let Some(at) = rest.find(&part) {
        position += rest[..at].chars().count();
        positions.push(Term::count(position));
        engine.reserve_cells(part.len())?;
        let Some(first) = rest[at..].chars().next() else { break };
        (rest, position) = (&rest[at + first.len_utf8()..], position + 1);
    }
    Ok(engine.unify_list(arguments[2], &positions))
}

fn is_character(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let (c, class) = (engine.character(arguments[0])?, engine.atom_argument(arguments[1])?);
    Ok(match engine.terms.name(class) {
        "alpha" => c.is_alphabetic(),
        "csym" | "prolog_identifier_continue" => c.is_alphanumeric() || c == '_',
        "csymf" => c.is_alphabetic() || c == '_',
        "alnum" => c.is_alphanumeric(),
        "digit" | "decimal" => c.is_ascii_digit(),
        "space" => c.is_whitespace(),
        "white" => c == ' ' || c == '\t',
        "upper" => c.is_uppercase(),
        "lower" | "prolog_atom_start" => c.is_lowercase(),
        "prolog_var_start" => c.is_uppercase() || c == '_',
        "punct" => c.is_ascii_punctuation(),
        "graph" => !c.is_whitespace() && !c.is_control(),
        "print" => !c.is_control(),
        "cntrl" => c.is_control(),
        "ascii" => c.is_ascii(),
        "newline" => c == '\n',
        "end_of_line" => matches!(c, '\n'..='\r'),
        "period" => matches!(c, '.' | '?' | '!'),
        "quote" => matches!(c, '\'' | '"' | '`'),
        "paren" => "()[]{}".contains(c),
        _ => return Err(engine.terms.domain_error("char_type", arguments[1])),
    })
}

/// `'$parse'(Text, Term, Bindings)`.
fn parse(engine: &mut Engine, arguments: &[Term]) -> Result<bool, Error> {
    let text = engine.any_text(arguments[0])?;
    let sentence = engine.parse_text(&text).map_err(|error| {
        engine.terms.error("syntax_error", &[error.message.trim_start_matches("syntax error: ")], None)
    })?;
    let mut variables = Vec::new();
    let term = engine.terms.instantiate_with(sentence.term, &mut variables);
    let mut binding = |(name, variable): (&String, Term)| {
        let name = engine.terms.atom(name);
        engine.terms.new_compound(Atom::EQUALS, &[name.into(), variable])
    };
    let bindings: Vec<Term> =
        sentence.names.iter().zip(variables).filter(|(name, _)| *name != "_").map(&mut binding).collect();
    Ok(engine.terms.unify(arguments[1], term) && engine.unify_list(arguments[2], &bindings))
}
