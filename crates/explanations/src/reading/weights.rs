//! The exact value of a weight, and the checks that a list of weights has to pass.

use surely_base::number::decimal;
use surely_base::number::rational::{Total, from_shortest_decimal, ratio, size_in_bits};
use surely_base::{Diagnostic, Rational, Span};
use surely_prolog::{Atom, Engine, Error, Number, Term};

use super::parts;

/// The size of the largest power that is computed exactly.
const MOST_BITS: usize = 1 << 16;

/// The value of a stored arithmetic term. Sums, products, quotients and whole powers are exact; a float, written or
/// computed by any other function, is its shortest decimal.
pub(crate) fn fraction(engine: &mut Engine, term: Term, span: Span) -> Result<Rational, Error> {
    let wrong = |engine: &Engine, why| {
        Error::from(Diagnostic::error(span, format!("the probability `{}` {why}", engine.text(term))))
    };
    if let Some(number) = engine.terms.as_number(term) {
        return match number {
            Number::Int(integer) => Ok(integer.into()),
            Number::Big(integer) => Ok(integer.into()),
            Number::Ratio(ratio) => Ok(ratio),
            Number::Float(float) => from_shortest_decimal(float).ok_or_else(|| wrong(engine, "is not finite")),
        };
    }
    if !term.is_ground() {
        return Err(wrong(engine, "has a variable without a value"));
    }
    if let Some((operator @ ("+" | "-" | "*" | "/" | "**" | "^"), &[left, right])) = parts(&engine.terms, term) {
        let operator = operator.to_owned();
        engine.budget().check()?;
        let (left, right) =
            (crate::deep(|| fraction(engine, left, span))?, crate::deep(|| fraction(engine, right, span))?);
        let exponent = usize::try_from(right.numerator()).ok().filter(|_| right.denominator().is_one());
        match (operator.as_str(), exponent) {
            ("+", _) => return Ok(left + right),
            ("-", _) => return Ok(left - right),
            ("*", _) => return Ok(left * right),
            ("/", _) if right.is_zero() => return Err(wrong(engine, "divides by zero")),
            ("/", _) => return Ok(left / right),
            (_, Some(exponent)) if size_in_bits(&left).saturating_mul(exponent) <= MOST_BITS => {
                return Ok((0..exponent).fold(Rational::ONE, |power, _| power * &left));
            }
            _ => {}
        }
    }
    let is = engine.terms.atom("is");
    let goal = engine.terms.compound(is, &[Term::var(0), term]);
    let solution = engine.solve(goal).ok().and_then(|solutions| engine.terms.arguments(solutions.first()?.term, is));
    let [value, _] = solution.ok_or_else(|| wrong(engine, "is not a number"))?;
    fraction(engine, value, span)
}

/// The weights of the heads of a clause, and last that of taking none of them. A weight that is still to be learnt gets
/// an equal share of what the others leave.
pub(crate) fn with_remainder(
    engine: &mut Engine,
    written: &[Term],
    span: Span,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Rational>, Error> {
    let mut weigh = |&weight: &Term| match parts(&engine.terms, weight) {
        Some(("t", &[start, ..])) if !start.is_ground() => Ok(None),
        Some(("t", &[start, ..])) => fraction(engine, start, span).map(Some),
        _ => fraction(engine, weight, span).map(Some),
    };
    let known: Vec<Option<Rational>> = written.iter().map(&mut weigh).collect::<Result<_, _>>()?;
    let left = (Rational::ONE - total(known.iter().flatten())).max(Rational::ZERO);
    let sharers = known.iter().filter(|weight| weight.is_none()).count() + usize::from(known.len() == 1);
    let share = |weight: Option<Rational>| weight.unwrap_or_else(|| &left / Rational::from(sharers));
    let mut weights: Vec<Rational> = known.into_iter().map(share).collect();
    weights.push((Rational::ONE - total(&weights)).max(Rational::ZERO));
    Ok(normalised(weights, "this clause", span, warnings)?)
}

/// The weights of a switch with `count` values: a list, a sum, a ratio, `uniform` or `f_geometric(Base, Direction)`.
pub(crate) fn of_switch(
    engine: &mut Engine,
    (written, span): (Term, Span),
    count: usize,
    owner: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Rational>, Error> {
    let wrong = |engine: &Engine| {
        let message = format!("{owner} cannot have the distribution `{}`", engine.text(written));
        Error::from(Diagnostic::error(span, message).with_help("list its probabilities"))
    };
    let is_ratio = matches!(parts(&engine.terms, written), Some((":" | "f_geometric", _)));
    let mut weights = match parts(&engine.terms, written) {
        Some(("uniform" | "default", [])) => return Ok(vec![ratio(1, count as u64); count]),
        Some(("random" | "noisy_u", [])) => return Err(wrong(engine)),
        Some(("f_geometric", given @ ([] | [_] | [_, _]))) => {
            let (base, direction) = (given.first().copied(), given.get(1).map(|&direction| engine.text(direction)));
            let base = fraction(engine, base.unwrap_or(Term::int(2)), span)?;
            let factor = match direction.as_deref() {
                _ if base <= Rational::ONE || size_in_bits(&base).saturating_mul(count) > MOST_BITS / 8 => None,
                None | Some("desc") => Some(Rational::ONE / base),
                Some(direction) => (direction == "asc").then_some(base),
            };
            let factor = factor.ok_or_else(|| wrong(engine))?;
            std::iter::successors(Some(Rational::ONE), |weight| Some(weight * &factor)).take(count).collect()
        }
        _ => {
            let operator = if is_ratio { Atom::COLON } else { Atom::PLUS };
            let items = engine.terms.list_items(written).unwrap_or_else(|| engine.terms.operands(written, operator));
            items.into_iter().map(|weight| fraction(engine, weight, span)).collect::<Result<Vec<_>, _>>()?
        }
    };
    if weights.len() != count {
        let message = format!("{owner} has {count} values, but {} probabilities", weights.len());
        return Err(Diagnostic::error(span, message).into());
    }
    if is_ratio && let Some(whole) = Some(total(&weights)).filter(|whole| *whole > Rational::ZERO) {
        weights.iter_mut().for_each(|weight| *weight /= &whole);
    }
    Ok(normalised(weights, owner, span, warnings)?)
}

/// Weights that add up to exactly 1, from those of `owner`, which have to come close to that.
fn normalised(
    mut weights: Vec<Rational>,
    owner: &str,
    span: Span,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Rational>, Diagnostic> {
    if let Some(negative) = weights.iter().find(|&weight| *weight < Rational::ZERO) {
        return Err(Diagnostic::error(
            span,
            format!("{owner} has the negative probability {}", decimal::of_fraction(negative)),
        ));
    }
    let sum = total(&weights);
    let message = || format!("the probabilities of {owner} add up to {}", decimal::of_fraction(&sum));
    match Total::of(&sum) {
        Total::One => {}
        Total::Wrong => return Err(Diagnostic::error(span, format!("{}, not to 1", message()))),
        Total::Rounded => {
            if !warnings.iter().any(|warning| warning.message.ends_with(RESCALED)) {
                warnings.push(Diagnostic::warning(span, format!("{}{RESCALED}", message())));
            }
            weights.iter_mut().for_each(|weight| *weight /= &sum);
        }
    }
    Ok(weights)
}

const RESCALED: &str = "; weights that miss 1 by so little are rescaled";

fn total<'a>(weights: impl IntoIterator<Item = &'a Rational>) -> Rational {
    weights.into_iter().fold(Rational::ZERO, |sum, weight| sum + weight)
}
