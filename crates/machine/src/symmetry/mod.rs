//! Symmetry reduction: exploring one state of each orbit under the symmetries of a model.
//!
//! A renaming of variables that maps the model onto itself, and fixes all that a question looks at, relates bisimilar
//! states (Kwiatkowska, Norman and Parker, 2006). So any successor may be replaced by any of its images. [`guess`]
//! proposes renamings from modules that are copies of each other, and only [`check`] is trusted to accept one.

mod check;
mod guess;

use std::sync::Arc;

use smallvec::SmallVec;
use surely_base::{Budget, Failure};
use surely_equations::Kind;
use surely_ir::{Expr, VarId};

use self::check::Checker;
use self::guess::Renaming;
use crate::layout::Field;
use crate::{Expander, Generator, Layout, Machine, Rows, States, Weights};

/// The most images of a state that are compared.
const MAX_IMAGES: usize = 64;

/// What questions look at in a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    /// Conditions and numbers over the variables.
    pub expressions: Vec<Expr>,
    /// Positions in the model's reward structures.
    pub rewards: Vec<usize>,
}

/// A machine in which each state stands for its orbit.
#[derive(Debug)]
pub struct Quotient<'a> {
    machine: &'a Machine,
    representative: Representative,
}

/// How an orbit's representative is found.
#[derive(Debug)]
enum Representative {
    /// The blocks of variables can be permuted freely, and are sorted.
    Sorted(Vec<Vec<Field>>),
    /// The least of the state and its images, each of which is made of some shifts.
    Least(Vec<Vec<Shift>>),
}

/// Some bits that move together.
#[derive(Debug)]
struct Shift {
    from: usize,
    to: usize,
    mask: u64,
    rotation: u32,
}

impl Machine {
    /// The quotient under a symmetry among copies of a module that `observed` cannot tell apart, if one is found.
    pub fn quotient(&self, observed: &Observed, budget: &Budget) -> Option<Quotient<'_>> {
        let (model, layout) = (self.model(), self.layout());
        let mut checker = None;
        let mut accepted = |cycle: &[usize]| {
            budget.check().ok()?;
            let renaming = Renaming::guess(model, cycle)?;
            checker
                .get_or_insert_with(|| Checker::new(model, observed))
                .accepts(&renaming)
                .then_some(renaming.variables)
        };
        // A question often singles out the first copy or two, and leaves the rest alike.
        let classes = guess::copies(model);
        let mut cycles = classes.iter().flat_map(|class| (0..3).filter_map(|skipped| class.get(skipped..)));
        let representative = cycles.find_map(|cycle| {
            let rotation = accepted(cycle.get(..2).and(Some(cycle))?)?;
            let blocks = (cycle.len() > 2).then(|| blocks(layout, &rotation, &accepted(&cycle[..2])?)).flatten();
            blocks.map(Representative::Sorted).or_else(|| Some(Representative::Least(powers(layout, &rotation)?)))
        })?;
        Some(Quotient { machine: self, representative })
    }
}

/// The blocks of variables that `rotation` cycles through and of which `swap` exchanges the first two, if that is all
/// that they do. Together they then give every permutation of the blocks.
fn blocks(layout: &Layout, rotation: &[VarId], swap: &[VarId]) -> Option<Vec<Vec<Field>>> {
    let moved =
        |map: &[VarId]| layout.variables().filter(|&variable| map[variable.index()] != variable).collect::<Vec<_>>();
    let first: Vec<VarId> = moved(swap).into_iter().filter(|it| swap[it.index()] == rotation[it.index()]).collect();
    let next =
        |block: &Vec<VarId>| Some(block.iter().map(|it| rotation[it.index()]).collect()).filter(|next| *next != first);
    let blocks: Vec<Vec<VarId>> = std::iter::successors(Some(first.clone()), next).take(rotation.len()).collect();
    let mut members = blocks.concat();
    members.sort_unstable();
    let exchanges =
        moved(swap).len() == 2 * first.len() && first.iter().all(|&it| swap[swap[it.index()].index()] == it);
    let fits = first.iter().map(|&variable| layout.slot(variable).field.bits()).sum::<u32>() < usize::BITS;
    let fields = |block: &Vec<VarId>| block.iter().map(|&variable| layout.slot(variable).field).collect();
    (!first.is_empty() && exchanges && fits && members == moved(rotation)).then(|| blocks.iter().map(fields).collect())
}

/// The powers of a permutation other than the identity, if there are some and not too many.
fn powers(layout: &Layout, rotation: &[VarId]) -> Option<Vec<Vec<Shift>>> {
    let next = |power: &Vec<VarId>| Some(power.iter().map(|variable| rotation[variable.index()]).collect());
    let is_proper = |power: &Vec<VarId>| !layout.variables().eq(power.iter().copied());
    let shifts = |power: Vec<VarId>| {
        let mut shifts: Vec<Shift> = Vec::new();
        for (from, to) in
            layout.variables().zip(power).map(|(from, to)| (layout.slot(from).field, layout.slot(to).field))
        {
            let (mask, rotation) = (from.mask << from.shift, to.shift.wrapping_sub(from.shift) % 64);
            let (from, to) = (from.word as usize, to.word as usize);
            match shifts.iter_mut().find(|shift| (shift.from, shift.to, shift.rotation) == (from, to, rotation)) {
                Some(shift) => shift.mask |= mask,
                None => shifts.push(Shift { from, to, mask, rotation }),
            }
        }
        shifts
    };
    let powers = std::iter::successors(Some(rotation.to_vec()), next).take_while(is_proper).take(MAX_IMAGES + 1);
    Some(powers.map(shifts).collect::<Vec<_>>()).filter(|powers| (1..=MAX_IMAGES).contains(&powers.len()))
}

impl Representative {
    /// Replaces states that lie end to end by their representatives.
    fn replace(&self, words: &mut [u64], width: usize) {
        match self {
            Representative::Sorted(blocks) => words.chunks_exact_mut(width).for_each(|state| sort(blocks, state)),
            Representative::Least(images) if width == 1 => {
                for state in words {
                    let image = |shifts: &Vec<Shift>| shifts.iter().fold(0, |image, shift| image | shift.of(*state));
                    *state = images.iter().map(image).fold(*state, u64::min);
                }
            }
            Representative::Least(images) => words.chunks_exact_mut(width).for_each(|state| lessen(images, state)),
        }
    }
}

impl Shift {
    #[inline(always)]
    fn of(&self, word: u64) -> u64 {
        (word & self.mask).rotate_left(self.rotation)
    }
}

fn sort(blocks: &[Vec<Field>], state: &mut [u64]) {
    let mut cases: SmallVec<[usize; 16]> = blocks.iter().map(|block| Field::case(block, state)).collect();
    if cases.is_sorted() {
        return;
    }
    cases.sort_unstable();
    for (block, mut case) in blocks.iter().zip(cases) {
        for field in block.iter().rev() {
            field.write(state, case as u64 & field.mask);
            case >>= field.bits();
        }
    }
}

fn lessen(images: &[Vec<Shift>], state: &mut [u64]) {
    let original = SmallVec::<[u64; 8]>::from_slice(state);
    let mut image = original.clone();
    for shifts in images {
        image.fill(0);
        shifts.iter().for_each(|shift| image[shift.to] |= shift.of(original[shift.from]));
        if *image < *state {
            state.copy_from_slice(&image);
        }
    }
}

impl Generator for Quotient<'_> {
    fn kind(&self) -> Kind {
        self.machine.kind()
    }

    fn layout(&self) -> &Arc<Layout> {
        self.machine.layout()
    }

    fn weights(&self) -> &Weights {
        self.machine.weights()
    }

    fn initial_states(&self, budget: &Budget) -> Result<States, Failure> {
        let mut states = self.machine.initial_states(budget)?;
        for part in states.words_mut().chunks_mut(self.layout().width() << 12) {
            budget.check()?;
            self.representative.replace(part, self.layout().width());
        }
        Ok(states)
    }

    fn expander(&self, budget: &Budget) -> Box<dyn Expander + Send + '_> {
        Box::new(Reducer { whole: self.machine.expander(budget), representative: &self.representative })
    }
}

struct Reducer<'a> {
    whole: Box<dyn Expander + Send + 'a>,
    representative: &'a Representative,
}

impl Expander for Reducer<'_> {
    fn expand(&mut self, state: &[u64], rows: &mut Rows) -> Result<(), Failure> {
        let start = rows.words.len();
        self.whole.expand(state, rows)?;
        self.representative.replace(&mut rows.words[start..], state.len());
        Ok(())
    }
}
