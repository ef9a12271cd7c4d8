//! Probabilistic facts and annotated disjunctions, in the spellings of ProbLog and of LPADs.
//!
//! `0.3::a(X) ; 0.5::b :- c(X, Y)` becomes one clause for each head, such as
//! `a(X) :- c(X, Y), '$choice'(Clause, 0, [X], [Y], [0.3, 0.5])`. So there is one choice for each grounding of the whole
//! clause, body-only variables included.

use surely_base::{Diagnostic, Span};
use surely_prolog::{Atom, Engine, Error, Sentence, Term, Terms};

use super::parts;
use crate::explainer::State;

/// The distributions that cplint can only sample.
const DENSITIES: &[&str] = &[
    "beta",
    "binomial",
    "dirichlet",
    "exponential",
    "gamma",
    "gaussian",
    "geometric",
    "multinomial",
    "pascal",
    "poisson",
    "uniform_dens",
    "user",
];

/// A clause with annotations. Its number is one more than its position among them; 0 is for the library's choices.
pub(crate) struct Annotated {
    pub(crate) span: Span,
    /// `[HeadVariables, BodyVariables, Heads]`, from which the outcomes get their names.
    pub(crate) template: Term,
    /// For each head, whether its weight is written `t(..)`.
    pub(crate) learnable: Vec<bool>,
    /// The variables of its weights.
    pub(crate) parameters: Vec<u32>,
}

impl State {
    /// The plain clauses for a clause, if its head has annotations.
    pub(super) fn read_annotated(
        &mut self,
        engine: &mut Engine,
        head: Term,
        body: Term,
        sentence: &Sentence,
    ) -> Result<Option<Vec<Term>>, Error> {
        if !matches!(parts(&engine.terms, head), Some(("::" | ";" | ":", [_, _]))) {
            return Ok(None);
        }
        let variable_is_weight = self.reading.is_lpad || !engine.flags.problog;
        if let Some([_, density]) = engine.terms.arguments(head, Atom::COLON)
            && let Some((name, [_, _, ..])) = parts(&engine.terms, density).filter(|found| DENSITIES.contains(&found.0))
            && self.reading.is_lpad
        {
            let message = format!("`{name}` is not supported: a choice is made from a finite list of outcomes");
            return Err(Diagnostic::error(sentence.span, message).into());
        }
        let written = engine.terms.operands(head, Atom::SEMICOLON);
        let split: Vec<_> = written.iter().map(|&head| annotation(&engine.terms, head, variable_is_weight)).collect();
        if split.iter().all(Option::is_none) {
            return Ok(None);
        }
        if let Some(position) = split.iter().position(Option::is_none) {
            let message =
                format!("the head `{}` of this disjunction has no probability", engine.text(written[position]));
            return Err(Diagnostic::error(sentence.span, message).into());
        }
        let (heads, weights): (Vec<Term>, Vec<Term>) = split.into_iter().flatten().unzip();
        self.reading.is_probabilistic = true;
        self.reading.is_lpad |= !engine.flags.problog;

        let (fresh, terms) = (sentence.names.len() as u32, &mut engine.terms);
        let learnable: Vec<bool> =
            weights.iter().map(|&weight| matches!(parts(terms, weight), Some(("t", [_, ..])))).collect();
        let drawn = if let [weight] = weights[..] { draw_from_list(terms, weight, fresh) } else { None };
        let (all_heads, all_weights) = (terms.list(&heads), terms.list(&weights));
        let mut own = terms.variables(all_heads);
        own.retain(|&variable| drawn.is_none_or(|(_, value)| !terms.variables(value).contains(&variable)));
        let others: Vec<u32> = terms.variables(body).into_iter().filter(|variable| !own.contains(variable)).collect();
        let [own, others] =
            [own, others].map(|numbers| terms.list(&numbers.into_iter().map(Term::var).collect::<Vec<_>>()));
        let template = terms.list(&[own, others, all_heads]);
        let parameters = terms.variables(all_weights);
        self.reading.annotated.push(Annotated { span: sentence.span, template, learnable, parameters });
        let number = self.reading.annotated.len();
        if drawn.is_none() && all_weights.is_ground() {
            self.distribution_of_clause(engine, number, all_weights)?;
        }

        let clause = |(position, head): (usize, Term)| {
            let (head, _) = self.reading.plain_clause(engine, head, Term::TRUE, fresh);
            let terms = &mut engine.terms;
            let mut before = Vec::from_iter([body].into_iter().filter(|&body| body != Term::TRUE));
            let (position, weights, others) = match drawn {
                Some((goal, _)) => {
                    // The list may be among the values of the body, which every outcome would store anew.
                    before.extend([terms.named("$stored", &[others, Term::var(fresh + 2)]), goal]);
                    (Term::var(fresh), Term::var(fresh + 1), Term::var(fresh + 2))
                }
                None => (Term::int(position as i64), all_weights, others),
            };
            let choice = terms.named("$choice", &[Term::int(number as i64), position, own, others, weights]);
            let body = terms.nest(Atom::COMMA, &before, choice);
            terms.compound(Atom::NECK, &[head, body])
        };
        Ok(Some(heads.into_iter().enumerate().map(clause).collect()))
    }
}

/// For `uniform(X, List)` or `discrete(X, Pairs)`: the goal that gives a position and the weights, and `X`.
fn draw_from_list(terms: &mut Terms, weight: Term, fresh: u32) -> Option<(Term, Term)> {
    let (helper, value, list) = match parts(terms, weight)? {
        ("uniform", &[value, list]) => ("$uniform", value, list),
        ("discrete" | "finite", &[value, list]) => ("$discrete", value, list),
        _ => return None,
    };
    Some((terms.named(helper, &[list, value, Term::var(fresh), Term::var(fresh + 1)]), value))
}

/// The atom and the weight of `Weight::Atom` or `Atom:Weight`.
fn annotation(terms: &Terms, head: Term, variable_is_weight: bool) -> Option<(Term, Term)> {
    match parts(terms, head)? {
        ("::", &[weight, atom]) => Some((atom, weight)),
        (":", &[atom, weight]) => {
            let computed = matches!(
                parts(terms, weight),
                Some(("uniform" | "discrete" | "finite" | "/" | "*" | "-" | "+" | "**" | "^", [_, _]) | ("t", [_, ..]))
            );
            let is_weight =
                computed || terms.as_number(weight).is_some() || (weight.as_var().is_some() && variable_is_weight);
            is_weight.then_some((atom, weight))
        }
        _ => None,
    }
}
