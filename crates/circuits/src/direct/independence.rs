//! A proof that the literals of every body depend on disjoint sets of choices.
//!
//! Choices are numbered as the atoms first need them, so a long chain depends on a solid run of numbers with a ragged
//! top. A set is kept as such a run and a bounded bitmap above it, and is rounded up where it does not fit.

use std::ops::Range;

use surely_base::{Budget, Stop};

use crate::Literal;
use crate::ground::Ground;
use crate::lists::Lists;

/// The most words in the bitmap of one set.
const WINDOW: usize = 128;

/// Whether the proof succeeds for all rules, and for the first `observed` roots together with each other root.
pub(super) fn holds(ground: &Ground, observed: usize, budget: &Budget) -> Result<bool, Stop> {
    let mut supports = Supports {
        ground,
        numbers: vec![None; ground.draws.len()],
        numbered: 0,
        runs: Vec::with_capacity(ground.len()),
        bitmaps: Lists::default(),
    };
    let [mut whole, mut part, mut given] = [(); 3].map(|()| Support::default());
    let (mut evidence, queries) = ground.roots.split_at(observed);
    for atom in 0..ground.len() {
        if atom % 1024 == 0 {
            budget.check()?;
        }
        whole.clear();
        for body in ground.rules(atom) {
            part.clear();
            if !body.iter().all(|&literal| supports.add(literal, &mut part)) {
                return Ok(false);
            }
            whole.add(part.run.clone(), &part.bitmap);
        }
        supports.runs.push(whole.run.clone());
        supports.bitmaps.push(whole.bitmap.iter().copied());
        // Observations of one chain overlap at once, which is best seen before a set is kept for each of its links.
        while let [next, later @ ..] = evidence
            && next.atom().index() <= atom
        {
            if !supports.add(*next, &mut given) {
                return Ok(false);
            }
            evidence = later;
        }
    }
    Ok(queries.iter().all(|&query| supports.add(query, &mut given.clone())))
}

/// The sets of the atoms so far.
struct Supports<'a> {
    ground: &'a Ground<'a>,
    numbers: Vec<Option<usize>>,
    numbered: usize,
    runs: Vec<Range<usize>>,
    bitmaps: Lists<u64>,
}

impl Supports<'_> {
    /// Adds the choices behind a literal, and says whether they were all new.
    fn add(&mut self, literal: Literal, support: &mut Support) -> bool {
        let atom = literal.atom().index();
        let Some((draw, _)) = self.ground.as_outcome(atom) else {
            return support.add(self.runs[atom].clone(), &self.bitmaps[atom]);
        };
        let number = *self.numbers[draw].get_or_insert(self.numbered);
        self.numbered = self.numbered.max(number + 1);
        support.add(number / 64..number / 64, &[1 << (number % 64)])
    }
}

/// A set of numbers: the words in `run` are full, and `bitmap` holds those that follow. It is empty if the bitmap is.
#[derive(Clone, Default)]
struct Support {
    run: Range<usize>,
    bitmap: Vec<u64>,
}

impl Support {
    fn clear(&mut self) {
        self.run = 0..0;
        self.bitmap.clear();
    }

    /// Grows to hold another set too, and says whether the two were disjoint.
    fn add(&mut self, run: Range<usize>, bitmap: &[u64]) -> bool {
        if bitmap.is_empty() {
            return true;
        }
        if self.bitmap.is_empty() {
            self.run = run;
            self.bitmap.extend_from_slice(bitmap);
            return true;
        }
        let covers = |run: &Range<usize>, start: usize, words: &[u64]| {
            (run.start.max(start)..run.end.min(start + words.len())).any(|at| words[at - start] != 0)
        };
        let mut disjoint = self.run.start.max(run.start) >= self.run.end.min(run.end)
            && !covers(&self.run, run.end, bitmap)
            && !covers(&run, self.run.end, &self.bitmap);

        let (start, end) =
            (self.run.start.min(run.start), (self.run.end + self.bitmap.len()).max(run.end + bitmap.len()));
        let lowest = start.max(end.saturating_sub(WINDOW));
        let full_until = |run: &Range<usize>| if run.start == start { run.end } else { start };
        let base = lowest.max(full_until(&self.run)).max(full_until(&run));
        let overlap = self.run.end.max(run.end)..(self.run.end + self.bitmap.len()).min(run.end + bitmap.len());
        disjoint &= overlap.into_iter().all(|at| self.bitmap[at - self.run.end] & bitmap[at - run.end] == 0);
        if base < self.run.end {
            let word = |at| if self.run.contains(&at) { u64::MAX } else { 0 };
            self.bitmap.splice(..0, (base..self.run.end).map(word));
        } else {
            self.bitmap.drain(..(base - self.run.end).min(self.bitmap.len()));
        }
        self.bitmap.resize(end - base, 0);
        (run.start.max(base)..run.end).for_each(|at| self.bitmap[at - base] = u64::MAX);
        (run.end.max(base)..run.end + bitmap.len()).for_each(|at| self.bitmap[at - base] |= bitmap[at - run.end]);
        let full = self.bitmap[..end - base - 1].iter().take_while(|&&word| word == u64::MAX).count();
        self.bitmap.drain(..full);
        self.run = start..base + full;
        disjoint
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn sets_that_share_a_number_are_never_called_disjoint() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for round in 0..600 {
            let reach = [300, 64 * WINDOW, 200 * WINDOW][round % 3];
            let mut set = || {
                let (mut support, mut numbers) = (Support::default(), BTreeSet::new());
                for _ in 0..3 {
                    let start = rng.random_range(0..reach);
                    for number in start..(start + rng.random_range(1..reach / 40)).min(reach) {
                        support.add(number / 64..number / 64, &[1 << (number % 64)]);
                        numbers.insert(number);
                    }
                }
                (support, numbers)
            };
            let ((mut a, in_a), (b, in_b)) = (set(), set());
            let (claimed, truth) = (a.add(b.run, &b.bitmap), in_a.is_disjoint(&in_b));
            assert!(if reach <= 64 * WINDOW { claimed == truth } else { truth || !claimed });
            let holds = |&n: &usize| a.run.contains(&(n / 64)) || a.bitmap[n / 64 - a.run.end] >> (n % 64) & 1 == 1;
            assert!(in_a.union(&in_b).all(holds));
        }
    }
}
