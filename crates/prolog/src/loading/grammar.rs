//! The translation of grammar rules into clauses.

use crate::syntax::deeper;
use crate::{Atom, DoubleQuotes, Engine, Error, Term, Terms};

struct Translation<'a> {
    terms: &'a mut Terms,
    /// The number of the next unused variable.
    variables: u32,
}

impl Translation<'_> {
    fn fresh(&mut self) -> Term {
        self.variables += 1;
        Term::var(self.variables - 1)
    }

    fn then_equal(&mut self, goal: Term, start: Term, end: Term) -> Term {
        let equal = self.terms.compound(Atom::EQUALS, &[start, end]);
        self.terms.compound(Atom::COMMA, &[goal, equal])
    }

    fn nonterminal(&mut self, term: Term, start: Term, end: Term) -> Result<Term, Error> {
        let Some((name, arguments)) = self.terms.callable(term) else {
            return Err(self.terms.type_error("callable", term));
        };
        let arguments = [arguments, &[start, end]].concat();
        Ok(self.terms.compound(name, &arguments))
    }

    /// The goal that holds if `body` derives the list from `start` up to `end`.
    fn body(&mut self, mut body: Term, start: Term, end: Term) -> Result<Term, Error> {
        if body.as_var().is_some() {
            return Ok(self.terms.named("phrase", &[body, start, end]));
        }
        if let Some(text) = self.terms.as_string(body) {
            body = self.terms.store_new(|terms| DoubleQuotes::Codes.build(terms, &text));
        }
        if let Some(items) = self.terms.list_items(body) {
            let list = self.terms.nest(Atom::CONS, &items, end);
            return Ok(self.terms.compound(Atom::EQUALS, &[start, list]));
        }
        let (name, arguments) =
            self.terms.callable(body).map_or((Atom::NIL, Vec::new()), |(name, parts)| (name, parts.to_vec()));
        let middle = self.fresh();
        let mut part = |part: Term, start: Term, end: Term| deeper(|| self.body(part, start, end));
        let parts = match (name, &arguments[..]) {
            (Atom::COMMA | Atom::IF | Atom::SOFT_IF, &[left, right]) => {
                [part(left, start, middle)?, part(right, middle, end)?]
            }
            (Atom::SEMICOLON | Atom::BAR, &[left, right]) => [part(left, start, end)?, part(right, start, end)?],
            (Atom::NOT, &[inner]) => {
                let inner = part(inner, start, middle)?;
                let negation = self.terms.compound(Atom::NOT, &[inner]);
                return Ok(self.then_equal(negation, start, end));
            }
            (Atom::CURLY, &[goal]) => return Ok(self.then_equal(goal, start, end)),
            (Atom::CUT, []) => return Ok(self.then_equal(body, start, end)),
            (Atom::CONS, _) => return Err(self.terms.type_error("list", body)),
            _ => return self.nonterminal(body, start, end),
        };
        Ok(self.terms.compound(name, &parts))
    }
}

impl Engine {
    /// The clause for a stored grammar rule. Any other term is returned as it is.
    pub(crate) fn expand_grammar(&mut self, rule: Term) -> Result<Term, Error> {
        let Some([head, body]) = self.terms.arguments(rule, Atom::GRAMMAR) else { return Ok(rule) };
        let variables = self.terms.variables(rule).into_iter().max().map_or(0, |highest| highest + 1);
        let pushback = self.terms.arguments(head, Atom::COMMA);
        let mut translation = Translation { terms: &mut self.terms, variables };
        let (start, middle, end) = (translation.fresh(), translation.fresh(), translation.fresh());
        let clause = match pushback {
            None => [translation.nonterminal(head, start, end)?, translation.body(body, start, end)?],
            Some([head, pushed]) => {
                let goals = [translation.body(body, start, middle)?, translation.body(pushed, end, middle)?];
                [translation.nonterminal(head, start, end)?, translation.terms.compound(Atom::COMMA, &goals)]
            }
        };
        Ok(self.terms.compound(Atom::NECK, &clause))
    }
}
