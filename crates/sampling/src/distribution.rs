//! The one set of distributions: which parameters each takes, how to draw from it, and its density.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::{Beta, Binomial, Exp1, Gamma, Poisson, StandardNormal};
use statrs::function::beta::ln_beta;
use statrs::function::gamma::ln_gamma;

use crate::Random;

/// How far probabilities may be from summing to 1; a little more than files are allowed, for rounding here.
const SLACK: f64 = 1.0001e-5;
/// Every integer up to here is a double.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// From this count on, the logarithm of a factorial is too large to keep the digits of a probability.
const MANY: f64 = 1e6;

/// A distribution over numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution<'a> {
    /// 1 with the given probability, else 0.
    Bernoulli(f64),
    /// An index, from 0, into probabilities that sum to 1 but for rounding.
    Categorical(&'a [f64]),
    /// Uniform on the integers from the first to the second, both included.
    Integer(f64, f64),
    /// The successes in `n` trials of probability `p`.
    Binomial(f64, f64),
    /// The failures before the first success.
    Geometric(f64),
    /// Poisson with the given mean.
    Poisson(f64),
    /// `-p^k / (k ln(1 - p))` for k = 1, 2, ...
    Logarithmic(f64),
    /// Uniform on a real interval.
    Uniform(f64, f64),
    /// Normal with the given mean and standard deviation.
    Gaussian(f64, f64),
    /// Exponential with the given rate.
    Exponential(f64),
    /// Beta with the given shapes.
    Beta(f64, f64),
    /// Gamma with the given shape and scale.
    Gamma(f64, f64),
}

impl Distribution<'_> {
    /// Whether the parameters describe a distribution that doubles can stand for. The other methods assume so.
    #[inline(always)]
    pub fn is_valid(&self) -> bool {
        let probability = |p: f64| (0.0..=1.0 + 4.0 * f64::EPSILON).contains(&p);
        let positive = |x: f64| (x > 0.0) & (x < f64::INFINITY);
        let whole = |x: f64| x.abs() < EXACT_INTEGERS && x == x as i64 as f64;
        match *self {
            Self::Bernoulli(p) => probability(p),
            Self::Categorical(ps) => {
                ps.iter().fold(true, |all, &p| all & probability(p)) & ((ps.iter().sum::<f64>() - 1.0).abs() <= SLACK)
            }
            Self::Integer(a, b) => whole(a) && whole(b) && a <= b,
            Self::Binomial(n, p) => whole(n) && n >= 0.0 && probability(p),
            Self::Geometric(p) => probability(p) && p > 1e-14,
            Self::Poisson(mean) => (0.0..1e15).contains(&mean),
            Self::Logarithmic(p) => 0.0 < p && p < 1.0 - 1e-14,
            Self::Uniform(a, b) => (a <= b) & (b - a).is_finite(),
            Self::Gaussian(mean, deviation) => mean.is_finite() & positive(deviation),
            Self::Exponential(rate) => positive(rate),
            Self::Beta(a, b) | Self::Gamma(a, b) => positive(a) & positive(b),
        }
    }

    /// Draws a value.
    #[inline(always)]
    pub fn sample(&self, random: &mut Random) -> f64 {
        match *self {
            Self::Bernoulli(p) => f64::from(u8::from(random.random::<f64>() < p)),
            Self::Categorical(ps) => {
                let point = random.random::<f64>() * ps.iter().sum::<f64>();
                // Counting the partial sums below the point has no branch to mispredict.
                let (mut below, mut sum) = (0, 0.0);
                for p in &ps[..ps.len() - 1] {
                    sum += p;
                    below += u32::from(sum <= point);
                }
                f64::from(below)
            }
            Self::Integer(a, b) => random.random_range(a as i64..=b as i64) as f64,
            Self::Uniform(a, b) => a + (b - a) * random.random::<f64>(),
            Self::Gaussian(mean, deviation) => mean + deviation * random.sample::<f64, _>(StandardNormal),
            Self::Exponential(rate) => random.sample::<f64, _>(Exp1) / rate,
            _ => self.sample_slowly(random).unwrap_or(f64::NAN),
        }
    }

    fn sample_slowly(&self, random: &mut Random) -> Option<f64> {
        let failures = |log_failure: f64, random: &mut Random| (random.sample::<f64, _>(Exp1) / -log_failure).floor();
        Some(match *self {
            Self::Binomial(n, p) => random.sample(Binomial::new(n as u64, p.min(1.0)).ok()?) as f64,
            Self::Geometric(p) => failures((-p.min(1.0)).ln_1p(), random),
            Self::Poisson(0.0) => 0.0,
            Self::Poisson(mean) => random.sample(Poisson::new(mean).ok()?),
            // Kemp's mixture of geometric laws.
            Self::Logarithmic(p) => 1.0 + failures((-((-p).ln_1p() * random.random::<f64>()).exp_m1()).ln(), random),
            Self::Beta(a, b) => random.sample(Beta::new(a, b).ok()?),
            Self::Gamma(shape, scale) => random.sample(Gamma::new(shape, scale).ok()?),
            _ => return None,
        })
    }

    /// The logarithm of the density at `x`, or of the probability of `x` for a discrete distribution.
    #[inline(always)]
    pub fn log_density(&self, x: f64) -> f64 {
        let natural = || x >= 0.0 && x == x.floor();
        match *self {
            Self::Gaussian(mean, deviation) => {
                -0.5 * ((x - mean) / deviation).powi(2) - deviation.ln() - 0.5 * TAU.ln()
            }
            Self::Bernoulli(p) if x == 1.0 => p.ln(),
            Self::Bernoulli(p) if x == 0.0 => (-p.min(1.0)).ln_1p(),
            Self::Categorical(ps) if natural() && x < ps.len() as f64 => (ps[x as usize] / ps.iter().sum::<f64>()).ln(),
            Self::Integer(a, b) if x == x.floor() && (a..=b).contains(&x) => -(b - a + 1.0).ln(),
            Self::Binomial(n, p) if natural() && x <= n && n > MANY => {
                log_poisson(x, n * p) + log_poisson(n - x, n * (1.0 - p).max(0.0)) - log_poisson(n, n)
            }
            Self::Binomial(n, p) if natural() && x <= n => {
                let ways = ln_gamma(n + 1.0) - ln_gamma(x + 1.0) - ln_gamma(n - x + 1.0);
                ways + times(x, p.ln()) + times(n - x, (-p.min(1.0)).ln_1p())
            }
            Self::Geometric(p) if natural() => p.ln() + times(x, (-p.min(1.0)).ln_1p()),
            Self::Poisson(mean) if natural() => log_poisson(x, mean),
            Self::Logarithmic(p) if natural() && x > 0.0 => x * p.ln() - (-x * (-p).ln_1p()).ln(),
            Self::Uniform(a, b) if a == b && x == a => 0.0,
            Self::Uniform(a, b) if (a..=b).contains(&x) => -(b - a).ln(),
            Self::Exponential(rate) if x >= 0.0 => rate.ln() - rate * x,
            // A draw that rounding put on a pole stands for one just beside it.
            Self::Beta(a, b) if (0.0..=1.0).contains(&x) => {
                let (left, right) = (off_pole(x, a, f64::MIN_POSITIVE), off_pole(1.0 - x, b, f64::EPSILON / 4.0));
                times(a - 1.0, left.ln()) + times(b - 1.0, right.ln()) - ln_beta(a, b)
            }
            Self::Gamma(shape, scale) if x >= 0.0 => {
                let power = times(shape - 1.0, off_pole(x, shape, f64::MIN_POSITIVE).ln());
                power - x / scale - ln_gamma(shape) - shape * scale.ln()
            }
            _ => f64::NEG_INFINITY,
        }
    }

    /// Whether it has a density rather than outcomes.
    pub(crate) fn is_continuous(&self) -> bool {
        match *self {
            Self::Uniform(a, b) => a < b,
            _ => matches!(self, Self::Gaussian(..) | Self::Exponential(_) | Self::Beta(..) | Self::Gamma(..)),
        }
    }

    /// Its standard deviation, if its values are ordered so that a short step from one is worth trying.
    pub(crate) fn spread(&self) -> Option<f64> {
        let variance = match *self {
            Self::Bernoulli(_) | Self::Categorical(_) | Self::Logarithmic(_) => return None,
            Self::Integer(a, b) | Self::Uniform(a, b) => (b - a).powi(2) / 12.0,
            Self::Binomial(n, p) => n * p * (1.0 - p),
            Self::Geometric(p) => (1.0 - p) / (p * p),
            Self::Poisson(mean) => mean,
            Self::Gaussian(_, deviation) => return Some(deviation),
            Self::Exponential(rate) => return Some(rate.recip()),
            Self::Beta(a, b) => a * b / ((a + b).powi(2) * (a + b + 1.0)),
            Self::Gamma(shape, scale) => shape * scale * scale,
        };
        (self.is_continuous() || variance > 4.0).then(|| variance.sqrt())
    }

    /// Replaces `into` by the probabilities of 0, 1, ..., if those are its values and there are few.
    pub(crate) fn tabulate(&self, into: &mut Vec<f64>) -> bool {
        into.clear();
        match *self {
            Self::Bernoulli(p) => into.extend([(1.0 - p).max(0.0), p]),
            Self::Categorical(ps) if ps.len() <= 256 => into.extend(ps),
            _ => {}
        }
        !into.is_empty()
    }
}

/// The logarithm of a Poisson probability. For a large count, Stirling's series keeps its large terms from cancelling.
fn log_poisson(count: f64, mean: f64) -> f64 {
    if count <= MANY {
        return times(count, mean.ln()) - mean - ln_gamma(count + 1.0);
    }
    let excess = (mean - count) / count;
    count * (excess.ln_1p() - excess) - 0.5 * (TAU * count).ln() - 1.0 / (12.0 * count)
}

/// A product in which 0 wins against infinity.
fn times(count: f64, logarithm: f64) -> f64 {
    if count == 0.0 { 0.0 } else { count * logarithm }
}

fn off_pole(x: f64, shape: f64, least: f64) -> f64 {
    if shape < 1.0 { x.max(least) } else { x }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::Distribution::*;
    use super::*;

    #[test]
    fn densities_keep_their_digits_at_huge_counts() {
        let normal = |variance: f64, deviations: f64| -0.5 * (deviations * deviations + (TAU * variance).ln());
        assert!((Poisson(1e14).log_density(1e14 + 1.3e7) - normal(1e14, 1.3)).abs() < 1e-6);
        assert!((Binomial(4e14, 0.5).log_density(2e14 - 7e6) - normal(1e14, 0.7)).abs() < 1e-6);
        assert!((Binomial(1e12, 1e-12).log_density(0.0) + 1.0).abs() < 1e-6);
        assert!(Binomial(1e7, 1.0).log_density(1e7).abs() < 1e-9);
        assert_eq!(Poisson(0.0).log_density(1e7), f64::NEG_INFINITY);
    }

    #[test]
    fn draws_follow_the_densities() {
        let discrete = [
            Bernoulli(0.3),
            Categorical(&[0.2, 0.0, 0.5, 0.3, 0.0]),
            Integer(-2.0, 3.0),
            Binomial(9.0, 0.25),
            Binomial(3.0, 1.0),
            Geometric(0.4),
            Geometric(1.0),
            Poisson(2.5),
            Poisson(0.0),
            Logarithmic(0.7),
        ];
        let continuous = [Uniform(-1.0, 3.0), Gaussian(1.0, 0.7), Exponential(1.5), Beta(2.0, 3.5), Gamma(2.5, 0.6)];
        let mut random = Random::seed_from_u64(1);
        for law in discrete.into_iter().chain(continuous) {
            assert!(law.is_valid());
            let draws: Vec<f64> = (0..20_000).map(|_| law.sample(&mut random)).collect();
            let step = if law.is_continuous() { 1.0 / 512.0 } else { 1.0 };
            let points = (0..).map(|i| -5.0 + f64::from(i) * step).take_while(|&x| x < 60.0);
            for limit in [-1.0, 0.0, 0.5, 1.0, 2.0, 3.0, 59.0] {
                let mass: f64 = points.clone().filter(|&x| x <= limit).map(|x| law.log_density(x).exp() * step).sum();
                let share = draws.iter().filter(|&&x| x <= limit).count() as f64 / draws.len() as f64;
                assert!((mass - share).abs() < 0.012, "{law:?} up to {limit}: {mass} against {share}");
            }
        }
    }
}
