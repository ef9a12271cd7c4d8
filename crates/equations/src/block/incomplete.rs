//! Iterating on one component of a policy, with an incomplete factorisation as the preconditioner.
//!
//! The matrix is `D - L - U`: the rates, and the weights to earlier and to later nodes. The preconditioner is
//! `(E - L) E^-1 (E - U)`. With `E = D` that is a symmetric sweep; taking the fill-in that it drops off `E`
//! (Gustafsson) helps greatly on grids, and can do harm elsewhere. By Eisenstat's trick, applying the matrix and the
//! preconditioner together costs one pass over the entries.
//!
//! A large component is cut in two halves that can be swept at once: the preconditioner leaves out the entries between
//! them. The cut does not depend on the number of threads, so neither does the result.

use std::ops::Range;

use surely_base::Failure;

use super::iteration::Tolerance;
use super::krylov;
use super::system::System;
use crate::Indexes;
use crate::effort::{ROUNDING, Real};

/// From this many nodes on, a component is cut in two.
const HALVED: usize = 1 << 16;
/// Shares of the dropped fill-in that may be made up for: one that suits most chains, and one that suits grids best.
/// All of it would make the factors singular.
pub(super) const PARTLY: f64 = 0.8;
pub(super) const FULLY: f64 = 0.99;

/// Some of the entries of each row.
struct Entries {
    first: Vec<u32>,
    columns: Vec<u32>,
    indexes: Indexes,
}

impl Entries {
    #[inline(always)]
    fn for_row(&self, row: usize, visit: impl FnMut(usize, usize)) {
        let (start, end) = (self.first[row] as usize, self.first[row + 1] as usize);
        self.indexes.zip(start, &self.columns[start..end], visit);
    }

    #[inline(always)]
    fn times<F: Real>(&self, row: usize, weights: &[F], x: &[F]) -> F {
        let mut sum = F::ZERO;
        self.for_row(row, |column, index| sum = sum + weights[index] * x[column]);
        sum
    }
}

/// The rows of one half. The columns of `lower` and `upper` count from its start, and those of `across` from 0.
struct Half<'a, F> {
    weights: &'a [F],
    lower: Entries,
    upper: Entries,
    across: Entries,
    /// For each row, `1 / E` and `D / E - 2`.
    diagonal: Vec<(F, F)>,
}

impl<F: Real> Half<'_, F> {
    /// Sets `t` to `(E - U)^-1 E y`.
    fn backwards(&self, y: &[F], t: &mut [F]) {
        for (row, &(inverse, _)) in self.diagonal.iter().enumerate().rev() {
            t[row] = y[row] + inverse * self.upper.times(row, self.weights, t);
        }
    }

    /// Sets `s` to `(E - L)^-1 (E y + (D - 2E - across) t)`, where `t` is this half's share of `whole`.
    fn forwards(&self, y: &[F], t: &[F], whole: &[F], s: &mut [F]) {
        for (row, &(inverse, excess)) in self.diagonal.iter().enumerate() {
            let mut own = y[row] + excess * t[row];
            if self.across.first[row] != self.across.first[row + 1] {
                own = own - inverse * self.across.times(row, self.weights, whole);
            }
            s[row] = own + inverse * self.lower.times(row, self.weights, s);
        }
    }
}

/// A component, split at its diagonal.
pub(super) struct Split<'a, F> {
    system: &'a System<'a, F>,
    halves: [Half<'a, F>; 2],
}

impl<'a, F: Real> Split<'a, F> {
    /// The component in which each of `rows` nodes takes `choice(row)`, and `place` gives the row of a node.
    pub(super) fn new(
        system: &'a System<F>,
        rows: usize,
        choice: impl Fn(usize) -> usize + Sync,
        place: impl Fn(usize) -> Option<u32> + Sync,
        compensation: f64,
    ) -> Split<'a, F> {
        let (region, weights, inverses) = (system.region, system.weights, &system.inverses);
        let half = |own: Range<usize>| {
            let empty = |()| Entries { first: vec![0], columns: Vec::new(), indexes: Indexes::default() };
            let (mut sides, mut diagonal, mut onward) = ([(); 3].map(empty), Vec::with_capacity(own.len()), Vec::new());
            for row in own.clone() {
                region.for_entries(choice(row), |successor, index| {
                    let Some(column) = place(successor).map(|column| column as usize) else { return };
                    let (side, start) =
                        if own.contains(&column) { (usize::from(column > row), own.start) } else { (2, 0) };
                    sides[side].columns.push((column - start) as u32);
                    sides[side].indexes.push(index as u32);
                });
                sides.iter_mut().for_each(|side| side.first.push(side.columns.len() as u32));
                let plain = inverses[choice(row)];
                let mut inverse = plain;
                if compensation > 0.0 {
                    let (rate, mut later) = (F::ONE / plain, F::ZERO);
                    sides[1].for_row(diagonal.len(), |_, index| later = later + weights[index]);
                    let dropped = sides[0].times(diagonal.len(), weights, &onward);
                    inverse = F::ONE / (rate - F::from(compensation) * dropped).greatest(rate * F::from(1e-3));
                    onward.push(later * inverse);
                }
                diagonal.push((inverse, inverse / plain - F::from(2.0)));
            }
            let [lower, upper, across] = sides;
            Half { weights, lower, upper, across, diagonal }
        };
        let cut = if rows < HALVED { rows } else { rows / 2 };
        Split { system, halves: both(cut < rows, || half(0..cut), || half(cut..rows)).into() }
    }

    /// Calls `pass` on each half, with its rows and its share of `output`.
    fn each_half(&self, output: &mut [F], pass: impl Fn(&Half<F>, Range<usize>, &mut [F]) + Sync) {
        let ([first, second], rows) = (&self.halves, output.len());
        let cut = first.diagonal.len();
        let (left, right) = output.split_at_mut(cut);
        both(cut < rows, || pass(first, 0..cut, left), || pass(second, cut..rows, right));
    }

    /// Turns how much a step would change each value into the residual of the preconditioned system.
    pub(super) fn precondition(&self, changes: &mut [F]) {
        self.each_half(changes, |half, _, x| {
            for (row, &(inverse, excess)) in half.diagonal.iter().enumerate() {
                x[row] = x[row] * (excess + F::from(2.0)) + inverse * half.lower.times(row, half.weights, x);
            }
        });
    }

    /// Sets `x` to the values that a solution `y` of the preconditioned system stands for.
    pub(super) fn recover(&self, y: &[F], x: &mut [F]) {
        self.each_half(x, |half, rows, x| half.backwards(&y[rows], x));
    }

    /// Sets `image` to the preconditioned matrix times `y`.
    pub(super) fn apply(&self, y: &[F], image: &mut [F], scratch: &mut [F]) -> Result<(), Failure> {
        self.recover(y, scratch);
        let t = &*scratch;
        self.each_half(image, |half, rows, s| {
            half.forwards(&y[rows.clone()], &t[rows.clone()], t, s);
            s.iter_mut().zip(&t[rows]).for_each(|(s, &t)| *s = *s + t);
        });
        let entries = self.halves.iter().map(|half| half.lower.columns.len() + half.upper.columns.len());
        self.system.effort.spend(entries.sum::<usize>() + 4 * y.len())
    }

    /// Iterates on the `nodes` of the rows at most `iterations` times, and says whether that was enough: to meet the
    /// tolerance, or if `rough`, to take some digits off the residual. An iteration that diverges is undone.
    pub(super) fn iterate(
        &self,
        nodes: &[u32],
        value: impl Fn(usize, &[F]) -> F,
        x: &mut [F],
        tolerance: &Tolerance<F>,
        rough: bool,
        mut iterations: usize,
    ) -> Result<bool, Failure> {
        let nodes = || nodes.iter().map(|&node| node as usize);
        let allowed = |node, value: F| tolerance.at(node, value) + value.magnitude() * F::from(8.0 * ROUNDING);
        let (mut earlier, mut step, mut first) = (F::INFINITY, Vec::new(), None);
        loop {
            let mut residual: Vec<F> = nodes().map(|node| value(node, x) - x[node]).collect();
            let mut worst = F::ZERO;
            for (node, change) in nodes().zip(&residual) {
                if !change.is_bounded() || change.magnitude() > allowed(node, x[node]) {
                    worst = if change.is_bounded() { worst.greatest(change.magnitude()) } else { F::INFINITY };
                }
            }
            if !worst.is_bounded() || worst > earlier * F::from(1e6) {
                for (node, step) in nodes().zip(step) {
                    x[node] = if F::is_bounded(step) { x[node] - step } else { F::ZERO };
                }
                return Ok(false);
            }
            let enough = if rough { *first.get_or_insert(worst * F::from(1e-2)) } else { F::ZERO };
            if worst <= enough || iterations == 0 {
                return Ok(worst <= enough);
            }
            // Values far below the worst residual have to wait for a later round.
            let floor = (worst * F::from(1e-10)).greatest(enough * F::from(0.25));
            let importance = |node: usize| F::ONE / (allowed(node, x[node]) * F::from(0.3)).greatest(floor);
            let importance: Vec<F> = nodes().map(importance).collect();
            let mut correction = vec![F::ZERO; residual.len()];
            step = correction.clone();
            self.precondition(&mut residual);
            let mut operator = |y: &[F], image: &mut [F]| self.apply(y, image, &mut step);
            krylov::improve(&mut operator, &mut correction, residual, &importance, &mut iterations)?;
            self.recover(&correction, &mut step);
            nodes().zip(&step).for_each(|(node, &step)| x[node] = x[node] + step);
            earlier = worst;
        }
    }
}

/// The results of two jobs, which run at once if `shared`.
fn both<R: Send>(shared: bool, first: impl FnOnce() -> R + Send, second: impl FnOnce() -> R + Send) -> (R, R) {
    if shared { rayon::join(first, second) } else { (first(), second()) }
}
