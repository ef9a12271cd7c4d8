//! The distributions that a program draws from, and the parameters that each accepts.

use surely_base::Quantity;
use surely_base::number::rational::Total;

use crate::operator::items;
use crate::{BinaryOp, Expr, FaultKind, Type, UnaryOp, Value};

/// A distribution whose parameters are `T`: expressions in a program, values once they have been evaluated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Law<T> {
    /// `true` with the given probability.
    Flip(T),
    /// 1 with the given probability, else 0.
    Bernoulli(T),
    /// Uniform on the integers from the first to the second, both included.
    Uniform(T, T),
    /// Uniform on the positions of a list; yields the element.
    Pick(T),
    /// The index, from 0, into a list of probabilities.
    Categorical(T),
    /// `a : p + b : q`: pairs of a value and its probability.
    Weighted(Vec<(T, T)>),
    /// The successes in `n` trials of probability `p`.
    Binomial(T, T),
    /// The failures before the first success.
    Geometric(T),
    /// Poisson with the given mean.
    Poisson(T),
    /// `-p^k / (k ln(1 - p))` for k = 1, 2, ...
    Logarithmic(T),
    /// Uniform on a real interval.
    ContinuousUniform(T, T),
    /// Normal with the given mean and standard deviation.
    Gaussian(T, T),
    /// Exponential with the given rate.
    Exponential(T),
    /// Beta with the given shapes.
    Beta(T, T),
    /// Gamma with the given shape and scale.
    Gamma(T, T),
}

impl<T> Law<T> {
    /// The name by which a program draws from it. A weighted sum has none of its own.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Flip(_) => "flip",
            Self::Bernoulli(_) => "bernoulli",
            Self::Uniform(..) => "unif",
            Self::Pick(_) => "pick",
            Self::Categorical(_) => "categorical",
            Self::Weighted(_) => "weighted sum",
            Self::Binomial(..) => "binomial",
            Self::Geometric(_) => "geometric",
            Self::Poisson(_) => "poisson",
            Self::Logarithmic(_) => "logdist",
            Self::ContinuousUniform(..) => "unif_c",
            Self::Gaussian(..) => "gaussian",
            Self::Exponential(_) => "exponential",
            Self::Beta(..) => "beta",
            Self::Gamma(..) => "gamma",
        }
    }

    /// The same law with each parameter mapped, from left to right.
    pub fn try_map<'a, U, E>(&'a self, mut map: impl FnMut(&'a T) -> Result<U, E>) -> Result<Law<U>, E> {
        Ok(match self {
            Self::Flip(p) => Law::Flip(map(p)?),
            Self::Bernoulli(p) => Law::Bernoulli(map(p)?),
            Self::Uniform(a, b) => Law::Uniform(map(a)?, map(b)?),
            Self::Pick(list) => Law::Pick(map(list)?),
            Self::Categorical(list) => Law::Categorical(map(list)?),
            Self::Weighted(terms) => {
                Law::Weighted(terms.iter().map(|(value, p)| Ok((map(value)?, map(p)?))).collect::<Result<_, E>>()?)
            }
            Self::Binomial(n, p) => Law::Binomial(map(n)?, map(p)?),
            Self::Geometric(p) => Law::Geometric(map(p)?),
            Self::Poisson(mean) => Law::Poisson(map(mean)?),
            Self::Logarithmic(p) => Law::Logarithmic(map(p)?),
            Self::ContinuousUniform(a, b) => Law::ContinuousUniform(map(a)?, map(b)?),
            Self::Gaussian(mean, deviation) => Law::Gaussian(map(mean)?, map(deviation)?),
            Self::Exponential(rate) => Law::Exponential(map(rate)?),
            Self::Beta(a, b) => Law::Beta(map(a)?, map(b)?),
            Self::Gamma(shape, scale) => Law::Gamma(map(shape)?, map(scale)?),
        })
    }

    /// The same law with each parameter mapped, from left to right.
    pub fn map<'a, U>(&'a self, mut map: impl FnMut(&'a T) -> U) -> Law<U> {
        let Ok(law) = self.try_map(|parameter| Ok::<U, std::convert::Infallible>(map(parameter)));
        law
    }

    /// The parameters, from left to right.
    pub fn parameters(&self) -> Vec<&T> {
        let mut parameters = Vec::new();
        self.map(|parameter| parameters.push(parameter));
        parameters
    }

    /// Whether it has a density rather than outcomes.
    pub fn is_continuous(&self) -> bool {
        use Law::*;
        matches!(self, ContinuousUniform(..) | Gaussian(..) | Exponential(_) | Beta(..) | Gamma(..))
    }

    /// Whether it has finitely many outcomes.
    pub fn is_finite(&self) -> bool {
        !self.is_continuous() && !matches!(self, Self::Geometric(_) | Self::Poisson(_) | Self::Logarithmic(_))
    }
}

impl Law<Expr> {
    /// The type of what is drawn.
    pub fn result_type(&self) -> Type {
        match self {
            Self::Flip(_) => Type::Bool,
            Self::Pick(list) => list.ty().element().cloned().unwrap_or(Type::Never),
            Self::Weighted(terms) => terms.iter().fold(Type::Never, |ty, term| ty.join(term.0.ty()).unwrap_or(ty)),
            _ if self.is_continuous() => Type::Real,
            _ => Type::Int,
        }
    }

    /// The law itself, if every parameter is a constant.
    pub fn as_constant(&self) -> Option<Law<Value>> {
        self.try_map(|parameter| parameter.as_constant().cloned().ok_or(())).ok()
    }
}

impl Law<Value> {
    /// Checks that the parameters describe a distribution.
    pub fn check(&self) -> Result<(), FaultKind> {
        use BinaryOp::{Ge, Gt, Le, Lt};
        let (zero, one) = (Value::Int(0), Value::Int(1));
        let positive =
            |value, wanted| require(value, Gt, &zero, wanted).and(require(value, Lt, &Value::Infinity, wanted));
        match self {
            Self::Flip(p) | Self::Bernoulli(p) => check_probability(p),
            Self::Uniform(a, b) => require(
                &UnaryOp::AsInt.apply(b)?,
                Ge,
                &UnaryOp::AsInt.apply(a)?,
                "an upper end that is not below the lower",
            ),
            Self::Pick(list) if items(list)?.is_empty() => Err(FaultKind::Undefined("a pick from an empty list")),
            Self::Pick(_) => Ok(()),
            Self::Categorical(list) => total(items(list)?).map(drop),
            Self::Weighted(terms) => total(terms.iter().map(|(_, p)| p)).map(drop),
            Self::Binomial(n, p) => UnaryOp::AsNat.apply(n).and(check_probability(p)),
            Self::Geometric(p) => check_probability(p).and(positive(p, "a probability above 0")),
            Self::Poisson(mean) => {
                let wanted = "a mean that is finite and not negative";
                require(mean, Ge, &zero, wanted).and(require(mean, Lt, &Value::Infinity, wanted))
            }
            Self::Logarithmic(p) => {
                positive(p, "a probability above 0").and(require(p, Lt, &one, "a probability below 1"))
            }
            Self::ContinuousUniform(a, b) => require(a, Le, b, "a lower end that is not above the upper"),
            Self::Gaussian(_, deviation) => positive(deviation, "a positive standard deviation"),
            Self::Exponential(rate) => positive(rate, "a positive rate"),
            Self::Beta(a, b) => positive(a, "a positive shape").and(positive(b, "a positive shape")),
            Self::Gamma(shape, scale) => positive(shape, "a positive shape").and(positive(scale, "a positive scale")),
        }
    }
}

/// Checks that a number lies between 0 and 1.
fn check_probability(p: &Value) -> Result<(), FaultKind> {
    let wanted = "a probability between 0 and 1";
    require(p, BinaryOp::Ge, &Value::Int(0), wanted).and(require(p, BinaryOp::Le, &Value::Int(1), wanted))
}

fn require(value: &Value, relation: BinaryOp, limit: &Value, wanted: &'static str) -> Result<(), FaultKind> {
    match relation.apply(value, limit)? {
        Value::Bool(true) => Ok(()),
        _ => Err(FaultKind::Expected(wanted, value.clone())),
    }
}

/// The sum of some probabilities, which may miss 1 only by rounding in the file.
pub(super) fn total<'a>(weights: impl IntoIterator<Item = &'a Value>) -> Result<Quantity, FaultKind> {
    let mut sum = Value::Int(0);
    for weight in weights {
        check_probability(weight)?;
        sum = BinaryOp::Add.apply(&sum, weight)?;
    }
    let total = sum.to_quantity();
    let near = sum.to_rational().or_else(|| surely_base::Float::to_rational(total.enclosure()?.midpoint()));
    match near.as_ref().map(Total::of) {
        Some(Total::One | Total::Rounded) => Ok(total),
        _ => Err(FaultKind::Expected("probabilities whose sum is 1", sum)),
    }
}
