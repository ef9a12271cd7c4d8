//! True bounds on the least solution `μ` of a block.
//!
//! - `F(u) ≤ u` gives `μ ≤ u`, for any monotone `F` (Knaster and Tarski).
//! - `l ≤ F(l)` alone would also accept a greater fixed point. For convex `F` it gives `l ≤ μ` if some `w > l` has
//!   `F(w) - F(l) < w - l`: then the Jacobian `J` at `l` has a spectral radius below 1, and the excess `e` of `l` over
//!   `μ` satisfies `e ≤ Je`. This needs no upper bound, so it serves critical systems too.
//! - Rounded iteration keeps a bound on either side a bound. From below that is Kleene's iteration, which is all that
//!   a system with terms in `1 - x` or with minima has.

use surely_base::{Budget, Float, Interval};

use super::block::Curvature;
use super::evaluate::{Arithmetic, Rounded, Side, enclose};
use super::newton::Newton;
use super::{System, Unknown};

/// Kleene steps before Newton's method starts, which bring it near where `F` is concave.
const WARM_UP: usize = 30;
/// How many operations iteration may spend on a block whose bounds do not close.
const PATIENCE: usize = 100_000_000;
/// How many sweeps are made before their rate of progress is judged.
const TRIAL: usize = 1024;

/// The relative distances from a proposal at which a bound is tried.
fn margins() -> impl Iterator<Item = f64> {
    std::iter::successors(Some(2e-15), |margin| Some(margin * 3.0)).take_while(|&margin| margin < 1e-2)
}

/// Bounds on each unknown of a block.
pub(super) struct Enclosure<'a> {
    block: &'a System,
    coefficients: Vec<Interval>,
    budget: &'a Budget,
    lower: Vec<f64>,
    upper: Vec<f64>,
    proposal: Vec<f64>,
}

impl<'a> Enclosure<'a> {
    /// What Newton's method can establish.
    pub(super) fn new(block: &'a System, budget: &'a Budget) -> Enclosure<'a> {
        let upper = block.unknowns().map(|x| if block.is_probability(x) { 1.0 } else { f64::INFINITY }).collect();
        let coefficients = block.coefficients().iter().map(enclose).collect();
        let mut bounds =
            Enclosure { block, coefficients, budget, lower: vec![0.0; block.len()], upper, proposal: vec![] };
        for _ in 0..WARM_UP {
            bounds.sweep();
        }
        bounds.accelerate();
        bounds
    }

    /// The best guess at the solution.
    pub(super) fn proposal(&self) -> &[f64] {
        &self.proposal
    }

    pub(super) fn bounds(&self) -> impl Iterator<Item = Interval> {
        self.lower.iter().zip(&self.upper).map(|(&lo, &hi)| Interval { lo, hi })
    }

    /// Iterates until the bounds meet `precision`, stop moving, or move too slowly to get there.
    pub(super) fn tighten(&mut self, precision: f64) {
        let most = PATIENCE / self.block.size().max(1);
        let mut before = f64::INFINITY;
        for sweeps in 1..most {
            if sweeps % 16 == 1 && (self.bounds().all(|bounds| bounds.meets(precision)) || self.budget.check().is_err())
            {
                return;
            }
            let moved = self.sweep();
            if !moved || (sweeps > WARM_UP && sweeps.is_power_of_two()) {
                self.accelerate();
            }
            if !moved && !self.sweep() {
                return;
            }
            if sweeps >= TRIAL && sweeps.is_power_of_two() {
                let gap = self.widest();
                let rate = (before / gap).ln() / (sweeps / 2) as f64;
                if gap.is_infinite() || rate * ((most - sweeps) as f64) < (gap / precision).ln().max(1.0) {
                    return;
                }
                before = gap;
            }
        }
    }

    /// The greatest width of any bounds, relative to their upper end.
    fn widest(&self) -> f64 {
        let width = |bounds: Interval| if bounds.hi.is_finite() { bounds.width() / bounds.hi } else { f64::INFINITY };
        self.bounds().map(width).fold(0.0, f64::max)
    }

    fn newton(&self, end: Side, rounding: Side) -> Newton<'_> {
        let arithmetic = Rounded { coefficients: &self.coefficients, end, rounding };
        Newton { block: self.block, arithmetic, budget: self.budget }
    }

    fn accelerate(&mut self) {
        self.proposal = self.newton(Side::Down, Side::Down).propose(self.lower.clone(), &self.upper);
        if let Some(upper) = self.prove_upper() {
            self.upper = upper;
        }
        if Curvature::of(self.block) <= Curvature::Convex
            && let Some(lower) = self.prove_lower()
        {
            self.lower.iter_mut().zip(lower).for_each(|(old, new)| *old = old.max(new));
        }
    }

    fn prove_upper(&self) -> Option<Vec<f64>> {
        let above = self.newton(Side::Up, Side::Up);
        let point = above.propose(self.proposal.clone(), &self.upper);
        let direction = above.direction(&point).unwrap_or_else(|| point.clone());
        margins().find_map(|margin| {
            let moved = point.iter().zip(&direction).zip(&self.upper);
            let candidate: Vec<f64> = moved.map(|((x, v), &known)| (x + margin * v).min(known).max(0.0)).collect();
            // A coordinate at its known bound needs no check: `min(F, known)` has the same least fixed point.
            let image = above.image(&candidate);
            (0..image.len()).all(|i| image[i].min(self.upper[i]) <= candidate[i]).then_some(candidate)
        })
    }

    fn prove_lower(&self) -> Option<Vec<f64>> {
        let (down, up) = (self.newton(Side::Down, Side::Down), self.newton(Side::Down, Side::Up));
        let mut beyond = self.proposal.clone();
        for margin in margins() {
            let direction = down.direction(&beyond).unwrap_or_else(|| beyond.clone());
            let candidate: Vec<f64> = beyond.iter().zip(&direction).map(|(x, v)| (x - margin * v).max(0.0)).collect();
            let (image, image_beyond) = (down.image(&candidate), up.image(&beyond));
            let holds = |i: usize| {
                let (run, rise) = (beyond[i].add_down(-candidate[i]), image_beyond[i].add_up(-image[i]));
                candidate[i] <= image[i] && run > 0.0 && rise < run
            };
            if (0..candidate.len()).all(holds) {
                return Some(candidate);
            }
            self.budget.check().ok()?;
            beyond = candidate;
        }
        None
    }

    /// One Gauss-Seidel sweep on each side. Returns whether a bound moved.
    fn sweep(&mut self) -> bool {
        let [down, up] = [Side::Down, Side::Up].map(|side| Rounded::towards(side, &self.coefficients));
        let mut moved = false;
        for unknown in self.block.unknowns() {
            let (own, equation) = (unknown.index(), self.block.equation(unknown));
            let upper = up.evaluate(equation.clone(), |x| self.upper[x.index()]).min(self.left_by_rivals(unknown));
            let lower = down.evaluate(equation, |x| self.lower[x.index()]).min(self.upper[own]);
            moved |= lower > self.lower[own] || upper < self.upper[own];
            self.lower[own] = self.lower[own].max(lower);
            self.upper[own] = self.upper[own].min(upper).max(self.lower[own]);
        }
        moved
    }

    /// One less the lower bounds of the unknowns that exclude this one.
    fn left_by_rivals(&self, unknown: Unknown) -> f64 {
        let left = |group: &[Unknown]| {
            let rivals = group.iter().filter(|&&rival| rival != unknown);
            rivals.fold(1.0, |left: f64, rival| left.add_up(-self.lower[rival.index()]))
        };
        self.block.groups_of(unknown).map(left).fold(f64::INFINITY, f64::min)
    }
}

#[cfg(test)]
mod tests {
    use surely_base::number::rational::ratio;

    use super::*;

    /// `x = 1/4 + 3/4 x²`, whose fixed points are 1/3 and 1.
    fn two_fixed_points() -> System {
        let mut system = System::default();
        let x = system.expectation();
        system.sum(x).scaled(ratio(1, 4).into(), &[]).scaled(ratio(3, 4).into(), &[x, x]);
        system
    }

    #[test]
    fn no_proposal_proves_a_lower_bound_above_the_least_fixed_point() {
        let (system, budget) = (two_fixed_points(), Budget::unlimited());
        let mut enclosure = Enclosure::new(&system, &budget);
        assert!(enclosure.prove_lower().is_some());
        for proposal in [0.5, 1.0, 1.5] {
            enclosure.proposal = vec![proposal];
            assert!(enclosure.prove_lower().is_none_or(|lower| lower[0] <= 1.0 / 3.0), "{proposal}");
        }
    }

    #[test]
    fn sweeps_never_cross_the_solution() {
        let (system, budget) = (two_fixed_points(), Budget::unlimited());
        let mut enclosure = Enclosure::new(&system, &budget);
        (0..200).for_each(|_| _ = enclosure.sweep());
        assert!(enclosure.bounds().all(|bounds| bounds.admits(&ratio(1, 3)) && bounds.meets(1e-14)));
    }
}
