//! Finds the conditions in a temporal property, which are written in the language of programs.
//!
//! A condition is the longest comparison that can be read from a token on and that mentions a variable. What lies
//! between conditions is the language of Markov models, and is not understood here.

use surely_base::Diagnostic;
use surely_ir::{Expr, Type};

use super::{Parsed, Parser};
use crate::Outline;
use crate::lexer::Kind;
use crate::syntax::{Term, TermKind};

impl Parser<'_> {
    pub(crate) fn outline(mut self, mut lower: impl FnMut(&Term) -> Parsed<Expr>) -> Parsed<Outline> {
        let mut outline = Outline { text: self.source.text.clone(), names: Vec::new(), counts_steps: false };
        let mut quoted = false;
        while self.peek().kind != Kind::End {
            let (start, token, next) = (self.position, self.peek(), self.ahead(1).text);
            quoted ^= token.text == "\"";
            if !quoted && (matches!(token.kind, Kind::Word | Kind::Number) || matches!(token.text, "(" | "-")) {
                let is_operator = token.text == "filter" || !token.text.starts_with(char::is_lowercase);
                match self.comparison().map(|term| (lower(&term), term)) {
                    Ok((Ok(expr), term)) if expr.as_constant().is_none() => {
                        outline.name(&term, expr)?;
                        continue;
                    }
                    Ok((Err(error), term)) if !is_operator && !matches!(term.kind, TermKind::Name(_)) => {
                        return Err(error);
                    }
                    _ => {}
                }
                let alone = Term { kind: TermKind::Name(token.text.to_owned()), span: token.span };
                let constant =
                    lower(&alone).ok().filter(|value| value.as_constant().is_some() && value.ty().element().is_none());
                outline.names.extend(constant.map(|value| (token.text.to_owned(), value)));
            }
            match token.text {
                _ if quoted => {}
                "&" if token.span.range().len() == 2 => outline.text.replace_range(token.span.range(), "& "),
                "||" if !matches!(next, "F" | "G" | "X") => outline.text.replace_range(token.span.range(), "| "),
                "F" | "G" | "U" | "W" => outline.counts_steps |= next.starts_with(['<', '>', '=', '[', '{', '^']),
                word => outline.counts_steps |= word.starts_with(['X', 'S', 'T', 'R', 'L']),
            }
            self.position = start + 1;
        }
        Ok(outline)
    }
}

impl Outline {
    /// Puts a name in the place of a condition. One that is not itself a name is at least three characters long.
    fn name(&mut self, term: &Term, condition: Expr) -> Parsed<()> {
        if *condition.ty() != Type::Bool {
            let error = Diagnostic::error(term.span, "a temporal property reads variables only in conditions");
            return Err(error.with_help("compare this with something, as in `x = 1`"));
        }
        let range = term.span.range();
        let name = match &term.kind {
            TermKind::Name(name) if name.is_ascii() => name.clone(),
            _ => format!("_{:x}", self.names.len()),
        };
        if name.len() > range.len() {
            return Err(Diagnostic::error(term.span, "this property has too many conditions"));
        }
        self.text.replace_range(range.clone(), &(name.clone() + &" ".repeat(range.len() - name.len())));
        self.names.push((name, condition));
        Ok(())
    }
}
