//! The trusted check of a proposed solution.
//!
//! Let `v` be any vector and `w` any radius. If every choice has a negative residual at `v + w`, then along any run
//! the gains so far plus `v + w` form a supermartingale, so no policy that leaves is worth more than `v + w`. If the
//! choices of one policy have positive residuals at `v - w`, that policy cannot stay in an end component, where gains
//! are not positive, and it is worth at least `v - w`.
//!
//! Residuals are affine, so both tests come to one: each choice's *excess* at `v` must be outweighed by its pull at
//! `w`. The sums `v + w` and `v - w` are rounded only once they are proved.

use surely_base::Interval;

use super::Block;
use crate::arithmetic::Floats;
use crate::effort::Real;

/// Encloses the residual of a choice at `x`, without its gain.
#[inline]
fn pull<F: Real>(floats: &Floats<F>, block: &Block<Interval<F>>, node: usize, choice: usize, x: &[F]) -> Interval<F> {
    let (mut sum, mut size, mut terms) = (F::ZERO, F::ZERO, 0);
    block.region.for_entries(choice, |successor, index| {
        let term = floats.weights[index] * (x[successor] - x[node]);
        (sum, size, terms) = (sum + term, size + term.magnitude(), terms + 1);
    });
    let error = size * F::from(floats.error(terms + 3)) + F::from(F::UNDERFLOW * terms as f64);
    if !(error.is_bounded() && x[node].is_bounded()) {
        return Interval::everything();
    }
    let inside = Interval { lo: sum - error, hi: sum + error };
    if block.region.leaving.contains(choice) {
        inside - (block.ties)(choice).0 * Interval::<F>::point(x[node])
    } else {
        inside
    }
}

/// Bounds on the greatest long-run average of an end component, from any vector `bias`.
///
/// The average of a policy is a mean of the residuals of its choices, since the pulls cancel in the long run.
pub(super) fn average<F: Real>(
    floats: &Floats<F>,
    block: &Block<Interval<F>>,
    bias: &[F],
    policy: &[u32],
) -> Interval<F> {
    let mut bounds = Interval { lo: F::INFINITY, hi: -F::INFINITY };
    for (node, &chosen) in policy.iter().enumerate() {
        assert!(!block.region.leaving.contains(chosen as usize), "a policy stays in the end component");
        for choice in block.region.shape.choices_of(node).filter(|&choice| !block.region.leaving.contains(choice)) {
            let residual = (block.ties)(choice).1 + pull(floats, block, node, choice, bias);
            bounds.hi = bounds.hi.greatest(residual.hi);
            if choice == chosen as usize {
                bounds.lo = bounds.lo.least(residual.lo);
            }
        }
    }
    bounds
}

/// A proposal, with a bound on how far each choice is from having the residual that it should.
pub(super) struct Claim<'a, F: Real> {
    floats: &'a Floats<'a, F>,
    block: &'a Block<'a, Interval<F>>,
    values: &'a [F],
    excesses: Vec<F>,
}

impl<'a, F: Real> Claim<'a, F> {
    pub(super) fn new(floats: &'a Floats<F>, block: &'a Block<Interval<F>>, values: &'a [F], policy: &[u32]) -> Self {
        let shape = &block.region.shape;
        let mut excesses = Vec::with_capacity(shape.choices());
        for (node, &chosen) in policy.iter().enumerate() {
            assert!(shape.choices_of(node).contains(&(chosen as usize)), "a policy picks a choice of each node");
            excesses.extend(shape.choices_of(node).map(|choice| {
                let residual = (block.ties)(choice).1 + pull(floats, block, node, choice, values);
                if choice == chosen as usize { residual.hi.greatest(-residual.lo) } else { residual.hi }
            }));
        }
        Claim { floats, block, values, excesses }
    }

    pub(super) fn excesses(&self) -> &[F] {
        &self.excesses
    }

    /// Bounds on the solution, if it can be proved to lie within `radii` of the proposal.
    pub(super) fn within(&self, radii: &[F]) -> Option<Vec<Interval<F>>> {
        let outweighed = |node, choice| pull(self.floats, self.block, node, choice, radii).hi < -self.excesses[choice];
        let shape = &self.block.region.shape;
        let proved = (0..shape.states()).all(|node| shape.choices_of(node).all(|choice| outweighed(node, choice)));
        let bounds = |(&value, &radius): (&F, &F)| Interval { lo: value.add_down(-radius), hi: value.add_up(radius) };
        proved.then(|| self.values.iter().zip(radii).map(bounds).collect())
    }
}

#[cfg(test)]
mod tests {
    use surely_base::Budget;
    use surely_base::number::rational::ratio;

    use super::*;
    use crate::block::{OUTSIDE, Region};
    use crate::effort::Effort;
    use crate::graph::Components;
    use crate::{Kind, MatrixBuilder};

    /// Node 0 has two choices, which lead to node 1 with probability 1/10 and 1/5 and leave otherwise. Node 1 leads
    /// back. Every choice gains 1, so the policies give node 0 the values 11/9 and 3/2.
    fn proves(values: [f64; 2], policy: [u32; 2], radii: [f64; 2]) -> Option<Vec<Interval>> {
        let mut matrix = MatrixBuilder::new(Kind::Discrete);
        for odds in [10, 5] {
            matrix.push(1, &ratio(1, odds).into());
            matrix.push(2, &ratio(odds as i64 - 1, odds).into());
            matrix.end_choice();
        }
        matrix.end_state();
        matrix.push(0, &ratio(1, 1).into());
        matrix.end_state();
        matrix.end_state();
        let (matrix, budget) = (matrix.finish(), Budget::unlimited());
        let region = Region::new(&matrix, &Components::singletons(&[0, 1]), &mut [OUTSIDE; 3], |_, _| true, |_| false);
        let ties = |choice: usize| (Interval::around(&ratio([9, 8, 0][choice], 10)), Interval::ONE);
        let floats = Floats::new(&matrix, 1e-6, Effort::unlimited(&budget))?;
        Claim::new(&floats, &Block { region: &region, ties: &ties, looping: false }, &values, &policy).within(&radii)
    }

    #[test]
    fn the_solution_is_accepted() {
        let bounds = proves([1.5, 2.5], [1, 2], [1e-14, 2e-14]).unwrap();
        assert!(bounds[0].contains(1.5) && bounds[1].contains(2.5) && bounds[0].meets(1e-13));
    }

    #[test]
    fn the_ends_are_rounded_outwards() {
        let (radius, bounds) = (1e-14, proves([1.5, 2.5], [1, 2], [1e-14, 2e-14]).unwrap()[0]);
        assert!(1.5 - bounds.lo >= radius && bounds.hi - 1.5 >= radius);
    }

    #[test]
    fn values_that_are_too_high_or_too_low_are_refused() {
        for shift in [1e-9, -1e-9] {
            assert_eq!(proves([1.5 + shift, 2.5 + shift], [1, 2], [0.9e-9, 1e-9]), None);
            assert!(proves([1.5 + shift, 2.5 + shift], [1, 2], [1.1e-9, 1.2e-9]).is_some());
        }
    }

    #[test]
    fn the_values_of_a_worse_policy_are_refused() {
        assert_eq!(proves([11.0 / 9.0, 20.0 / 9.0], [0, 2], [1e-6, 2e-6]), None);
        assert_eq!(proves([1.5, 2.5], [0, 2], [1e-6, 2e-6]), None);
    }

    #[test]
    fn rounding_needs_room() {
        assert_eq!(proves([1.5, 2.5], [1, 2], [1e-17, 2e-17]), None);
    }

    #[test]
    fn what_is_no_number_is_refused() {
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            assert_eq!(proves([1.5, bad], [1, 2], [1e-6, 2e-6]), None);
            assert_eq!(proves([1.5, 2.5], [1, 2], [bad, bad]), None);
        }
    }
}
