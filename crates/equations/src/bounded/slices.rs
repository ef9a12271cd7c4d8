//! One step of a chain or decision process, laid out for vector instructions.
//!
//! Rows are taken eight at a time. Within such a slice, the entries are grouped by their distance from the diagonal, so
//! a group is one contiguous load times one vector of eight weights. Where states are in the order of their variables,
//! neighbouring rows have the same distances and often the same weights, so the groups are nearly full and few of the
//! vectors are distinct. The first choices of the eight rows form a layer, the second choices another, and so on.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::effort::Real;

pub(super) const LANES: usize = 8;
/// The least number of slices that is worth a thread.
const SHARE: usize = 1024;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<F>([F; LANES]);

#[derive(Clone, Copy)]
struct Group {
    /// The position of the first of the eight numbers that it multiplies.
    start: u32,
    weights: u32,
}

#[derive(Clone, Copy)]
struct Layer {
    first_group: u32,
    constants: u32,
}

/// The map from `x` to the greatest `constant + weights * x` of each row. Its vectors have [`LANES`] zeros before the
/// first row's number, and zeros after the last.
pub(super) struct Slices<F> {
    first_layer: Vec<u32>,
    /// One more than there are, for the end of the groups.
    layers: Vec<Layer>,
    groups: Vec<Group>,
    lanes: Vec<Lanes<F>>,
}

impl<F: Real> Slices<F> {
    /// `choice(row, index, entries)` writes a choice as pairs of a column and a weight, and returns its constant; or
    /// returns none if the row has no more choices.
    pub(super) fn new(rows: usize, mut choice: impl FnMut(usize, usize, &mut Vec<(usize, F)>) -> Option<F>) -> Self {
        let (mut first_layer, mut layers, mut groups, mut lanes) = (vec![0], Vec::new(), Vec::new(), Vec::new());
        let (mut known, mut entries) = (FxHashMap::default(), Vec::new());
        // The groups of the layer at hand, and for each start where among them it was last seen.
        let (mut open, mut group_at) = (Vec::<(usize, [F; LANES])>::new(), vec![0u32; rows + LANES]);
        let mut intern = |numbers: [F; LANES]| {
            *known.entry(numbers.map(F::bits)).or_insert_with(|| {
                lanes.push(Lanes(numbers));
                lanes.len() as u32 - 1
            })
        };
        for first in (0..rows).step_by(LANES) {
            for index in 0.. {
                let mut constants = [None; LANES];
                for (lane, constant) in constants.iter_mut().enumerate().take(rows - first) {
                    *constant = choice(first + lane, index, &mut entries);
                    assert!(entries.iter().all(|&(to, _)| to < rows), "each column is that of a row");
                    for (start, weight) in entries.drain(..).map(|(to, weight)| (to + LANES - lane, weight)) {
                        if open.get(group_at[start] as usize).is_none_or(|group| group.0 != start) {
                            group_at[start] = open.len() as u32;
                            open.push((start, [F::ZERO; LANES]));
                        }
                        let sum = &mut open[group_at[start] as usize].1[lane];
                        *sum = *sum + weight;
                    }
                }
                if constants.iter().all(Option::is_none) {
                    break;
                }
                let absent = if index == 0 { F::ZERO } else { -F::INFINITY };
                let constants = intern(constants.map(|constant| constant.unwrap_or(absent)));
                layers.push(Layer { first_group: groups.len() as u32, constants });
                let group = |(start, weights)| Group { start: start as u32, weights: intern(weights) };
                let first_group = groups.len();
                groups.extend(open.drain(..).map(group));
                groups[first_group..].sort_unstable_by_key(|group| group.start);
            }
            first_layer.push(layers.len() as u32);
        }
        layers.push(Layer { first_group: groups.len() as u32, constants: 0 });
        Slices { first_layer, layers, groups, lanes }
    }

    /// A vector of zeros.
    pub(super) fn vector(&self) -> Vec<F> {
        vec![F::ZERO; (self.first_layer.len() + 1) * LANES]
    }

    /// Sets at least the first `rows` rows of `y` to the image of `x`, and returns the work that took. Each row is
    /// summed in the same order and without fused operations, whatever the processor and the number of threads.
    pub(super) fn apply(&self, x: &[F], y: &mut [F], rows: usize) -> usize {
        let slices = rows.div_ceil(LANES);
        let y = &mut y[LANES..].as_chunks_mut().0[..slices];
        let threads = if slices < 2 * SHARE { 1 } else { rayon::current_num_threads().min(slices / SHARE) };
        if threads == 1 {
            self.dispatch(0, x, y);
        } else {
            let share = slices.div_ceil(threads);
            y.par_chunks_mut(share).enumerate().for_each(|(index, y)| self.dispatch(index * share, x, y));
        }
        self.layers[self.first_layer[slices] as usize].first_group as usize + slices
    }

    fn dispatch(&self, first: usize, x: &[F], y: &mut [[F; LANES]]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn wide<F: Real>(slices: &Slices<F>, first: usize, x: &[F], y: &mut [[F; LANES]]) {
                slices.kernel(first, x, y);
            }
            // SAFETY: the processor has AVX2, which is all that `wide` needs.
            return unsafe { wide(self, first, x, y) };
        }
        self.kernel(first, x, y);
    }

    /// Written with plain loops, since a closure that is not inlined would lose the vector instructions.
    #[inline(always)]
    fn kernel(&self, first: usize, x: &[F], y: &mut [[F; LANES]]) {
        assert_eq!(x.len(), (self.first_layer.len() + 1) * LANES, "the vector is one of this matrix");
        for (slice, y) in (first..).zip(y) {
            let layers = self.first_layer[slice] as usize..self.first_layer[slice + 1] as usize;
            let mut best = [-F::INFINITY; LANES];
            for layer in layers {
                let (own, next) = (self.layers[layer], self.layers[layer + 1]);
                let mut sum = self.lanes[own.constants as usize].0;
                for group in &self.groups[own.first_group as usize..next.first_group as usize] {
                    let (index, start) = (group.weights as usize, group.start as usize);
                    // SAFETY: `new` interned the weights and asserted that the column is a row's, so the eight numbers
                    // lie within the padding of `x`. The checks took a quarter of the samples in this loop.
                    let (weights, x) =
                        unsafe { (self.lanes.get_unchecked(index), x.get_unchecked(start..start + LANES)) };
                    for lane in 0..LANES {
                        sum[lane] = sum[lane] + weights.0[lane] * x[lane];
                    }
                }
                for lane in 0..LANES {
                    best[lane] = if best[lane] > sum[lane] { best[lane] } else { sum[lane] };
                }
            }
            *y = best;
        }
    }
}
