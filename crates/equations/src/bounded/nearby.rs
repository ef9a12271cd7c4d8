//! Time-bounded values of a large chain from the states near the wanted ones, where runs hardly get further in time.
//!
//! A run that does get further is stopped there and allowed to be worth anything, so the bounds are true of any part.
//! Parts of growing size are tried, and most of those that will not do show that within a few steps.

use rustc_hash::FxHashMap;
use surely_base::{Accuracy, Float, Interval, Quantity, Rational, Wide};

use super::Horizon;
use super::uniformisation::Transient;
use crate::block::OUTSIDE;
use crate::solution::{Extent, Numbers};
use crate::{Indexes, Kind, Matrix, Request, Solution, StateSet, Vector};

/// The fewest states in a part, the factor by which parts grow, and how much larger the chain is than the last.
const SMALLEST: usize = 256;
const GROWTH: usize = 4;
const SAVING: usize = 8;

/// A breadth-first search from the wanted states.
struct Search<'a> {
    horizon: Horizon<'a>,
    order: Vec<u32>,
    position_of: Vec<u32>,
    expanded: usize,
}

/// The first states of the search, and one last state for all the others.
struct Part {
    matrix: Matrix,
    stopping: StateSet,
    values: Vector,
    rewards: Option<Vector>,
}

/// The solution, if a small part of the chain is enough to meet the request.
pub(super) fn solve(horizon: Horizon, time: &Rational, request: &Request) -> Option<Solution> {
    let (states, wanted) = (horizon.matrix.states(), request.states.unwrap_or_default());
    let sizes = std::iter::successors(Some(states / SAVING), |size| Some(size / GROWTH));
    let sizes: Vec<usize> = sizes.take_while(|&size| size >= SMALLEST.max(wanted.len())).collect();
    if sizes.is_empty() || wanted.is_empty() {
        return None;
    }
    let mut search = Search { horizon, order: Vec::new(), position_of: vec![OUTSIDE; states], expanded: 0 };
    search.meet(wanted);
    let roots: Vec<u32> = wanted.iter().map(|&state| search.position_of[state as usize]).collect();
    let within = |precision| Request { accuracy: Accuracy { exact: false, precision }, ..request.at(&roots) };
    let (fine, rough) = (within(request.accuracy.precision / 2.0), within(0.25));
    let anything = Transient::new(horizon, time, request).range().hull(Interval::ZERO);
    // No value is larger than this share of the greatest that there could be.
    let mut share = Wide::ONE;
    for size in sizes.into_iter().rev() {
        let part = search.part(size)?;
        if !part.pays() {
            continue;
        }
        let ceiling = share * Wide::from(request.accuracy.precision);
        let beyond = &Vector::indicator(&StateSet::from_iter([size]));
        let leaving = Transient::new(Horizon { values: beyond, rewards: None, ..part.horizon() }, time, &rough);
        let left = leaving.below(ceiling).attempt::<f64>(u64::MAX)?;
        let enclosure = |found: &Solution, root: u32| found.get(root as usize).enclosure().unwrap_or(anything);
        if roots.iter().any(|&root| enclosure(&left, root).lo > ceiling) {
            continue;
        }
        let stayed = Transient::new(part.horizon(), time, &fine).attempt::<f64>(u64::MAX)?;
        let (mut bounds, mut extents) = (vec![Interval::ZERO; states], vec![Extent::Open; states]);
        share = Wide::ZERO;
        for (&state, &root) in wanted.iter().zip(&roots) {
            let value = enclosure(&stayed, root) + enclosure(&left, root) * anything;
            (bounds[state as usize], extents[state as usize]) = (value.convert(), Extent::Finite);
            share = share.greatest(value.abs().hi / anything.abs().hi);
        }
        let mut solution = Solution::new(Numbers::Doubles(bounds), states).with_extents(extents).confined(anything);
        solution.shortfall = stayed.shortfall.or(left.shortfall);
        if solution.shortfall.is_some() || solution.wanting(request).next().is_none() {
            return Some(solution);
        }
    }
    None
}

impl Search<'_> {
    fn meet(&mut self, states: &[u32]) {
        for &state in states {
            if self.position_of[state as usize] == OUTSIDE {
                self.position_of[state as usize] = self.order.len() as u32;
                self.order.push(state);
            }
        }
    }

    /// The part of so many states, unless runs meet no others.
    fn part(&mut self, size: usize) -> Option<Part> {
        let Horizon { matrix, stopping, values, rewards } = self.horizon;
        while self.order.len() <= size {
            let state = *self.order.get(self.expanded)? as usize;
            self.meet(if stopping.contains(state) { &[] } else { matrix.successors(state) });
            self.expanded += 1;
        }
        let states = || self.order[..size].iter().map(|&state| state as usize);
        let (mut first_entry, mut columns, mut indexes) = (vec![0], Vec::new(), Indexes::default());
        let (mut rates, mut index_of) = (Vec::new(), FxHashMap::default());
        for state in states() {
            for (successor, index) in matrix.indexed_row(state) {
                columns.push(self.position_of[successor].min(size as u32));
                indexes.push(*index_of.entry(index).or_insert_with(|| {
                    rates.push(matrix.weights().table()[index].clone());
                    rates.len() as u32 - 1
                }));
            }
            first_entry.push(columns.len() as u32);
        }
        first_entry.push(columns.len() as u32);
        let chain = Matrix::from_parts(Kind::Continuous, None, first_entry, columns, Vector::new(indexes, rates));
        if let Some(layout) = matrix.layout() {
            let positions = layout.iter().map(|&state| self.position_of[state as usize]);
            chain.set_layout(positions.filter(|&position| position < size as u32).chain([size as u32]).collect());
        }
        let mut inside = StateSet::with_capacity(size + 1);
        inside.insert_range(..size);
        let select = |all: &Vector| all.select(states().chain([0])).masked(&inside, Quantity::ZERO);
        let ends = (0..size).filter(|&position| stopping.contains(self.order[position] as usize));
        Some(Part {
            matrix: chain,
            stopping: ends.chain([size]).collect(),
            values: select(values),
            rewards: rewards.map(select),
        })
    }
}

impl Part {
    fn horizon(&self) -> Horizon<'_> {
        Horizon { matrix: &self.matrix, stopping: &self.stopping, values: &self.values, rewards: self.rewards.as_ref() }
    }

    /// Whether a run can gain anything in it.
    fn pays(&self) -> bool {
        let pays = |numbers: &Vector| (0..self.matrix.states()).any(|state| *numbers.get(state) != Quantity::ZERO);
        pays(&self.values) || self.rewards.as_ref().is_some_and(pays)
    }
}
