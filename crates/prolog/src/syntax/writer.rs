//! Terms as text, spaced as SWI-Prolog spaces them.

use std::fmt::Write;

use super::operators::Operator;
use super::{Operators, deeper, is_alphanumeric, is_symbol, starts_variable};
use crate::{Atom, Term, Terms, View};

/// How a term is written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style<'a> {
    /// Whether atoms and strings are quoted where reading them back needs it.
    pub quoted: bool,
    /// Whether operators are written like other names.
    pub ignore_operators: bool,
    /// Whether `'$VAR'(1)` is written `B`.
    pub number_variables: bool,
    /// Whether a space follows each comma.
    pub spaced: bool,
    /// The depth, and the length of lists, beyond which `...` stands for the rest.
    pub max_depth: Option<usize>,
    /// The names of stored variables, by their numbers.
    pub names: &'a [String],
    /// The highest priority that needs no parentheses, if less than 1200.
    pub priority: Option<u16>,
}

impl Style<'_> {
    /// The style of `write/1`.
    pub fn plain() -> Self {
        Style { number_variables: true, ..Style::default() }
    }

    /// The style of `writeq/1`.
    pub fn quoted() -> Self {
        Style { quoted: true, ..Style::plain() }
    }

    pub(crate) fn plain_brief() -> Self {
        Style { quoted: false, ..Style::brief() }
    }

    /// A style for messages, which stays short.
    pub(crate) fn brief() -> Self {
        Style { max_depth: Some(8), ..Style::quoted() }
    }
}

pub(crate) fn write(terms: &Terms, operators: &Operators, term: Term, style: Style) -> String {
    let mut writer = Writer { terms, operators, style, root: term, steps: 0, depth: 0, text: String::new() };
    writer.term(term, style.priority.unwrap_or(1200));
    writer.text
}

struct Writer<'a> {
    terms: &'a Terms,
    operators: &'a Operators,
    style: Style<'a>,
    root: Term,
    steps: usize,
    depth: usize,
    text: String,
}

impl<'a> Writer<'a> {
    /// The name that `'$VAR'(Name)` is written as, if it is that of a variable.
    fn variable_name(&self, name: Term) -> Option<&'a str> {
        let name = self.terms.name(self.terms.resolve(name).as_atom().filter(|_| self.style.number_variables)?);
        (name.starts_with(starts_variable) && name.chars().all(is_alphanumeric)).then_some(name)
    }

    /// Appends a token, after a space if it would otherwise join the one before.
    fn token(&mut self, token: &str) {
        if let (Some(last), Some(first)) = (self.text.chars().next_back(), token.chars().next())
            && ((is_alphanumeric(last) && is_alphanumeric(first)) || (is_symbol(last) && is_symbol(first)))
        {
            self.text.push(' ');
        }
        self.text.push_str(token);
    }

    fn comma(&mut self) {
        self.text.push_str(if self.style.spaced { ", " } else { "," });
    }

    fn is_cut_short(&mut self, depth: usize) -> bool {
        self.style.max_depth.is_some_and(|limit| depth >= limit)
            || self.terms.gives_up(&mut self.steps, &[self.root])
            || self.terms.fault.get().is_some()
    }

    fn term(&mut self, term: Term, limit: u16) {
        if self.is_cut_short(self.depth) {
            return self.token("...");
        }
        match self.terms.view(term) {
            View::Var(number) if self.terms.resolve(term).is_ref() => self.token(&format!("_{number}")),
            View::Var(number) => match self.style.names.get(number as usize) {
                Some(name) => self.token(name),
                None => self.token(&format!("_{}", letter_name(i64::from(number)))),
            },
            View::Number(number) => self.token(&number.to_string()),
            View::String(text) if self.style.quoted => self.quote(&text, '"'),
            View::String(text) => self.token(&text),
            View::Atom(name) => self.bracketed(limit < 999 && self.operators.contains(name), |this| this.atom(name)),
            View::Compound(name, arguments) => {
                self.depth += 1;
                deeper(|| self.compound(name, arguments, limit));
                self.depth -= 1;
            }
        }
    }

    fn bracketed(&mut self, needed: bool, inside: impl FnOnce(&mut Self)) {
        self.text.extend(needed.then_some('('));
        inside(self);
        self.text.extend(needed.then_some(')'));
    }

    fn atom(&mut self, atom: Atom) {
        let name = self.terms.name(atom);
        let is_word =
            name.starts_with(|c: char| c.is_alphabetic() && !starts_variable(c)) && name.chars().all(is_alphanumeric);
        let is_symbols = !matches!(name, "" | ".") && !name.starts_with("/*") && name.chars().all(is_symbol);
        if !self.style.quoted || is_word || is_symbols || matches!(name, "[]" | "{}" | "!" | ";") {
            self.token(name);
        } else {
            self.quote(name, '\'');
        }
    }

    fn quote(&mut self, content: &str, quote: char) {
        if self.text.ends_with(|c: char| c == quote || c.is_ascii_digit()) {
            self.text.push(' ');
        }
        self.text.push(quote);
        for c in content.chars() {
            match c {
                '\n' => self.text.push_str("\\n"),
                '\t' => self.text.push_str("\\t"),
                '\r' => self.text.push_str("\\r"),
                '\x07' => self.text.push_str("\\a"),
                '\x08' => self.text.push_str("\\b"),
                '\x0b' => self.text.push_str("\\v"),
                '\x0c' => self.text.push_str("\\f"),
                _ if c == '\\' || c == quote => self.text.extend(['\\', c]),
                _ if c.is_control() => _ = write!(self.text, "\\x{:X}\\", c as u32),
                _ => self.text.push(c),
            }
        }
        self.text.push(quote);
    }

    fn compound(&mut self, name: Atom, arguments: &[Term], limit: u16) {
        let operators = Some(self.operators).filter(|_| !self.style.ignore_operators);
        match (name, arguments) {
            (Atom::CONS, &[head, tail]) => self.list(head, tail),
            (Atom::NUMBERED, &[number])
                if let Some(number @ 0..) =
                    self.terms.resolve(number).as_int().filter(|_| self.style.number_variables) =>
            {
                self.token(&letter_name(number));
            }
            (Atom::NUMBERED, &[name]) if let Some(name) = self.variable_name(name) => self.token(name),
            (Atom::CURLY, &[inner]) if operators.is_some() => {
                self.text.push('{');
                self.term(inner, 1200);
                self.text.push('}');
            }
            (_, &[left, right]) if let Some(operator) = operators.and_then(|table| table.infix(name)) => {
                self.bracketed(operator.priority > limit, |this| this.infix(name, operator, left, right));
            }
            (_, &[operand])
                if let Some(operator) = operators.and_then(|table| table.prefix(name))
                    && operator.is_written =>
            {
                self.bracketed(operator.priority > limit, |this| this.prefix(name, operator, operand));
            }
            (_, &[operand]) if let Some(operator) = operators.and_then(|table| table.postfix(name)) => {
                self.bracketed(operator.priority > limit, |this| {
                    this.term(operand, operator.left());
                    this.atom(name);
                });
            }
            _ => self.application(name, arguments),
        }
    }

    fn application(&mut self, name: Atom, arguments: &[Term]) {
        self.atom(name);
        self.text.push('(');
        for (position, &argument) in arguments.iter().enumerate() {
            if position > 0 {
                self.comma();
            }
            self.term(argument, 999);
        }
        self.text.push(')');
    }

    fn infix(&mut self, name: Atom, operator: Operator, left: Term, right: Term) {
        self.term(left, operator.left());
        if name == Atom::COMMA {
            self.comma();
        } else if name == Atom::BAR {
            self.text.push('|');
        } else {
            let spaced = self.terms.name(name).starts_with(is_alphanumeric);
            self.text.extend(spaced.then_some(' '));
            self.atom(name);
            self.text.extend(spaced.then_some(' '));
        }
        self.term(right, operator.right());
    }

    fn prefix(&mut self, name: Atom, operator: Operator, operand: Term) {
        self.atom(name);
        let start = self.text.len();
        self.term(operand, operator.right());
        // Without the space, a parenthesis would open an argument list and a digit would take the sign.
        let is_sign = matches!(name, Atom::MINUS | Atom::PLUS);
        if self.text[start..].starts_with(|c: char| c == '(' || (is_sign && c.is_ascii_digit())) {
            self.text.insert(start, ' ');
        }
    }

    fn list(&mut self, head: Term, mut tail: Term) {
        self.text.push('[');
        self.term(head, 999);
        let mut length = 0;
        while let Some([item, rest]) = self.terms.arguments(tail, Atom::CONS) {
            length += 1;
            if self.is_cut_short(self.depth + length) {
                return self.text.push_str("|...]");
            }
            self.comma();
            self.term(item, 999);
            tail = rest;
        }
        if self.terms.resolve(tail) != Term::NIL {
            self.text.push('|');
            self.term(tail, 999);
        }
        self.text.push(']');
    }
}

/// `A` to `Z`, then `A1` and so on.
fn letter_name(number: i64) -> String {
    let letter = char::from(b'A' + (number % 26) as u8);
    if number < 26 { letter.to_string() } else { format!("{letter}{}", number / 26) }
}
