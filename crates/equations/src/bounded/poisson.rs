//! The number of jumps of a Poisson process, with bounds on all that lies beyond the jumps counted so far.
//!
//! The probabilities are computed one after the other, from `exp(-mean)` on, in floats that cannot underflow. So there
//! is no cut-off to choose beforehand: counting goes on until the rest is small beside the result, however small that is.

use surely_base::{Float, Interval, Wide};

use crate::effort::{ROUNDING, double};

type Bounds = Interval<Wide>;

fn up_to(hi: Wide) -> Bounds {
    Interval { lo: Wide::ZERO, hi }
}

/// A Poisson variable `N`, counted up to `k`.
pub(super) struct Jumps {
    mean: Bounds,
    pub(super) count: u64,
    /// `P(N = k)` and `P(N < k)`, up to the factor [`Jumps::rounding`].
    pub(super) probability: Wide,
    before: Wide,
    /// The relative error of the first probability, and that which each step adds.
    errors: (f64, f64),
}

impl Jumps {
    pub(super) fn new(mean: Bounds) -> Jumps {
        let (first, error) = ((-mean).exp(), |bounds: Bounds| double(bounds.width().div_up(bounds.lo)));
        let errors = (error(first), error(mean) + 4.0 * ROUNDING);
        Jumps { mean, count: 0, probability: first.hi, before: Wide::ZERO, errors }
    }

    fn k(&self) -> Bounds {
        Bounds::point(self.count as f64)
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        self.count += 1;
        self.before = self.before + self.probability;
        self.probability = self.probability * (self.mean.hi / Wide::from(self.count as f64));
    }

    /// Encloses the ratio of each true probability so far to the one that was computed.
    pub(super) fn rounding(&self) -> Bounds {
        let drift = 1.01 * (self.errors.0 + self.count as f64 * self.errors.1);
        Bounds::new(-drift, drift).exp()
    }

    fn here(&self) -> Bounds {
        Bounds::point(self.probability) * self.rounding()
    }

    fn before(&self) -> Bounds {
        Bounds::point(self.before) * self.rounding()
    }

    /// Whether the count has passed the mean.
    pub(super) fn is_late(&self) -> bool {
        self.k().lo > self.mean.hi
    }

    /// At least the number of jumps that matter.
    pub(super) fn extent(&self) -> Wide {
        (self.mean + self.k() + Bounds::ONE).hi
    }

    /// `1 / (1 - ratio)` for a bound on the ratios of the later probabilities, if that is below 1.
    fn geometric(&self) -> Bounds {
        let rest = Bounds::ONE - self.mean / (self.k() + Bounds::ONE);
        if rest.lo > Wide::ZERO { Bounds::ONE / rest } else { Bounds::NON_NEGATIVE }
    }

    /// `P(N >= k)`
    pub(super) fn rest(&self) -> Bounds {
        (Bounds::ONE - self.before()).intersect(up_to((self.here() * self.geometric()).hi)).intersect(Bounds::UNIT)
    }

    /// `ratio^-k`, and `mean + k ln(ratio) / (1 - ratio)`, for a positive ratio.
    fn exponents(&self, ratio: Wide) -> (Bounds, Bounds) {
        let (ratio, fall) = (Bounds::point(ratio), Bounds::ONE - Bounds::point(ratio));
        let slope = Bounds::ONE.hull(Bounds::ONE / ratio).intersect(-ratio.ln() / fall);
        ((self.k() * slope * fall).exp(), self.mean - self.k() * slope)
    }

    /// The expectation of `ratio^(N - k)` over `N >= k`.
    pub(super) fn power(&self, ratio: Wide) -> Bounds {
        let crude = if ratio <= Wide::ONE { up_to(self.rest().hi) } else { Bounds::NON_NEGATIVE };
        if ratio == Wide::ONE {
            return self.rest();
        }
        if ratio < Wide::from(1e-3) || ratio > Wide::from(2.0) {
            return crude;
        }
        let (growth, span) = self.exponents(ratio);
        let all = (-span * (Bounds::ONE - Bounds::point(ratio))).exp();
        (all - up_to((self.before() * growth.max(Bounds::ONE)).hi)).intersect(crude)
    }

    /// The expectation of `1 + ratio + ... + ratio^(N - k - 1)` over `N >= k`.
    pub(super) fn series(&self, ratio: Wide) -> Bounds {
        let fall = Bounds::ONE - Bounds::point(ratio);
        let mut crude = Bounds::NON_NEGATIVE;
        if ratio <= Wide::ONE {
            crude.hi = (self.here() * self.geometric() * self.geometric()).hi.least(self.mean.hi);
            crude.hi = crude.hi.least(if fall.lo > Wide::ZERO { (Bounds::ONE / fall).hi } else { Wide::INFINITY });
        }
        if ratio < Wide::from(1e-3) || ratio > Wide::from(2.0) {
            return crude;
        }
        // Over all `N` the expectation is `(1 - exp(-y)) / fall`. The terms with `N < k` are negative in it.
        let (growth, span) = self.exponents(ratio);
        let y = span * fall;
        let damping = match y.abs().hi < Wide::from(1e-4) {
            true => Bounds::ONE - y * Bounds::point(0.5) + up_to((y * y).abs().hi),
            false => (Bounds::ONE - (-y).exp()) / y,
        };
        (span * damping + up_to((self.before() * self.k() * growth.max(Bounds::ONE)).hi)).intersect(crude)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_probabilities_sum_to_one_within_their_rounding() {
        for mean in [0.3, 77.7, 12_345.678] {
            let mut jumps = Jumps::new(Bounds::point(mean));
            (0..20_000).for_each(|_| jumps.advance());
            assert!(jumps.before().contains(Wide::ONE) && jumps.before().meets(1e-10), "{mean}");
        }
    }
}
