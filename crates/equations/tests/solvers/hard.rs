//! Systems that defeat plain iteration, plain doubles or plain elimination.

use std::cmp::Ordering;

use surely_base::number::rational::ratio;
use surely_base::{Accuracy, Budget, Objective, Quantity, Rational};
use surely_equations::{
    Kind, Matrix, MatrixBuilder, Request, Until, Vector, Window, absorption, bounded_until, graph, long_run,
    reward_until, until,
};

use crate::generated::{Draw, agrees, blurred, chain, set};

fn request(budget: &Budget) -> Request<'_> {
    Request::new(Objective::Max, Accuracy::default(), budget)
}

/// From the middle a run starts left with probability 7/10, and at each step outwards may be thrown back.
fn two_ladders(rungs: usize) -> Matrix {
    let row = |state: usize| match state.cmp(&rungs) {
        _ if state == 0 || state == 2 * rungs => vec![],
        Ordering::Equal => vec![(state - 1, ratio(7, 10)), (state + 1, ratio(3, 10))],
        Ordering::Less => vec![(state - 1, ratio(1, 2)), (rungs, ratio(1, 2))],
        Ordering::Greater => vec![(state + 1, ratio(1, 2)), (rungs, ratio(1, 2))],
    };
    chain(Kind::Discrete, (0..=2 * rungs).map(row))
}

#[test]
fn a_chain_that_takes_exponentially_long_to_leave() {
    let (budget, ones) = (Budget::unlimited(), Vector::constant(Quantity::ONE));
    for rungs in [20, 100, 1500] {
        let (matrix, states, start) = (blurred(&two_ladders(rungs)), 2 * rungs + 1, [rungs as u32]);
        let left = until(&matrix, Until::eventually(&set(states, [0])), &request(&budget).at(&start)).unwrap();
        agrees(&left.get(rungs), &ratio(7, 10).into(), false, rungs);
        let steps = reward_until(&matrix, &ones, &set(states, [0, 2 * rungs]), &request(&budget).at(&start)).unwrap();
        let truth = Rational::from(2).pow(rungs as isize - 1) * Rational::from(3) - Rational::from(2);
        agrees(&steps.get(rungs), &truth.into(), false, rungs);
    }
}

/// A walk on `0..=length` that is absorbed at both ends. It may step up with probability 1/3, or also with 1/4.
fn ruin(length: usize, choices: u64) -> Matrix {
    let mut matrix = MatrixBuilder::new(Kind::Discrete);
    for state in 0..=length {
        for odds in (3..3 + choices).filter(|_| state % length != 0) {
            matrix.push(state + 1, &ratio(1, odds).into());
            matrix.push(state - 1, &ratio(odds as i64 - 1, odds).into());
            matrix.end_choice();
        }
        matrix.end_state();
    }
    matrix.finish()
}

#[test]
fn nothing_underflows() {
    let (budget, length) = (Budget::unlimited(), 1200);
    let truth = Quantity::Exact(Rational::ONE / (Rational::from(2).pow(length as isize) - Rational::ONE));
    for choices in [1, 2] {
        let (matrix, top) = (blurred(&ruin(length, choices)), set(length + 1, [length]));
        agrees(
            &until(&matrix, Until::eventually(&top), &request(&budget).at(&[1])).unwrap().get(1),
            &truth,
            false,
            choices,
        );
    }
    let class_of = |state: usize| state.is_multiple_of(length).then_some(state / length);
    let ends = absorption(&blurred(&ruin(length, 1)), 1, &class_of, 2, Accuracy::default(), &budget).unwrap();
    agrees(&ends.weights[1], &truth, false, "absorption");
}

#[test]
fn thresholds_are_decided_however_close() {
    let budget = Budget::unlimited();
    let (matrix, goal) = (two_ladders(200), set(401, [0]));
    let tiny = Rational::ONE / Rational::from(10).pow(40);
    for (offset, order) in
        [(tiny.clone(), Ordering::Less), (Rational::ZERO, Ordering::Equal), (-tiny, Ordering::Greater)]
    {
        let threshold = ratio(7, 10) + offset;
        let found =
            until(&matrix, Until::eventually(&goal), &request(&budget).at(&[200]).deciding(&threshold)).unwrap();
        assert_eq!(found.compare(200, &threshold), Some(order));
    }
    let mut coins = MatrixBuilder::new(Kind::Discrete);
    for heads in [1, 2] {
        coins.push(0, &ratio(heads, 3).into());
        coins.push(1, &ratio(3 - heads, 3).into());
        coins.end_choice();
    }
    (0..2).for_each(|_| coins.end_state());
    let coin = blurred(&coins.finish());
    let (window, one) = (Window { from: Rational::ZERO, to: Some(3000.into()) }, Rational::ONE);
    let found =
        bounded_until(&coin, Until::eventually(&set(2, [1])), &window, &request(&budget).deciding(&one)).unwrap();
    assert_eq!([found.compare(0, &one), found.compare(1, &one)], [Some(Ordering::Less), Some(Ordering::Equal)]);
}

/// A chain too tangled to eliminate, whose moves are permutations, so that in the long run it is uniform. Each state
/// also leaves to state `states` and to the one after it with the given probabilities.
fn tangle(states: usize, leaving: [Rational; 2]) -> Matrix {
    let mut draw = Draw::new(1);
    let mut shuffled = || {
        let mut order: Vec<usize> = (0..states).collect();
        (1..states).for_each(|last| order.swap(last, draw.below(last + 1)));
        order
    };
    let (moves, each) = ([(); 4].map(|()| shuffled()), (Rational::ONE - &leaving[0] - &leaving[1]) / Rational::from(4));
    let row = |state: usize| {
        moves.iter().map(|to| (to[state], each.clone())).chain((states..).zip(leaving.clone())).collect()
    };
    chain(Kind::Discrete, (0..states).map(row).chain([vec![], vec![]]))
}

#[test]
fn tangled_chains_are_iterated() {
    let (budget, states) = (Budget::unlimited(), 2000);
    let (matrix, goal) = (tangle(states, [ratio(1, 1000), ratio(3, 1000)]), set(states + 2, [states]));
    agrees(
        &until(&matrix, Until::eventually(&goal), &request(&budget)).unwrap().get(0),
        &ratio(1, 4).into(),
        false,
        "until",
    );
    let class_of = |state: usize| state.checked_sub(states);
    let quick = tangle(states, [ratio(1, 10), ratio(3, 10)]);
    let ends = absorption(&quick, 0, &class_of, 2, Accuracy::default(), &budget).unwrap();
    agrees(&ends.weights[1], &ratio(3, 4).into(), false, "absorption");
    let (closed, some) = (tangle(states, [Rational::ZERO, Rational::ZERO]), Vector::indicator(&set(states + 2, 0..7)));
    agrees(
        &long_run(&closed, &some, &request(&budget).at(&[0])).unwrap().get(0),
        &ratio(7, 2000).into(),
        false,
        "long run",
    );
}

#[test]
fn fractions_of_a_tangled_chain_agree_forwards_and_backwards() {
    let (budget, accuracy) = (Budget::unlimited(), Accuracy { exact: true, precision: 1e-6 });
    let (matrix, ends) = (tangle(70, [ratio(1, 13), ratio(2, 7)]), set(72, [5, 70, 71]));
    let class_of = |state: usize| ends.contains(state).then_some(usize::from(state == 5));
    let forwards = absorption(&matrix, 0, &class_of, 2, accuracy, &budget).unwrap();
    let goal = set(72, [5]);
    let backwards = until(&matrix, Until::eventually(&goal), &Request { accuracy, ..request(&budget) }).unwrap();
    assert!(backwards.get(0).as_exact().is_some());
    assert_eq!(forwards.weights[1], backwards.get(0));
}

#[test]
fn a_fair_walk_on_a_grid() {
    // The first coordinate is a martingale, so its expectation at the border is that at the start.
    let (budget, side) = (Budget::unlimited(), 60);
    let border =
        set(side * side, (0..side * side).filter(|at| [at / side, at % side].iter().any(|c| c % (side - 1) == 0)));
    let row = |at: usize| {
        if border[at] { vec![] } else { [at - side, at - 1, at + 1, at + side].map(|to| (to, ratio(1, 4))).into() }
    };
    let values = (0..side * side).map(|at| Quantity::Exact((at % side).into())).collect();
    let found = surely_equations::terminal_value(
        &blurred(&chain(Kind::Discrete, (0..side * side).map(row))),
        &border,
        &values,
        &request(&budget),
    );
    agrees(&found.unwrap().get(20 * side + 7), &ratio(7, 1).into(), false, "grid");
}

#[test]
fn the_average_of_a_large_process() {
    // Whichever way the walk is pushed round the ring, only the second choice pays, 1 at every other state.
    let (budget, states, mut matrix) = (Budget::unlimited(), 256, MatrixBuilder::new(Kind::Discrete));
    for state in 0..states {
        for stride in [1, 3] {
            [stride, 37, 101].into_iter().for_each(|step| matrix.push((state + step) % states, &ratio(1, 3).into()));
            matrix.end_choice();
        }
        matrix.end_state();
    }
    let rewards = Vector::indicator(&set(2 * states, (0..2 * states).filter(|choice| choice % 4 == 1)));
    let found = long_run(&blurred(&matrix.finish()), &rewards, &request(&budget).at(&[0]));
    agrees(&found.unwrap().get(0), &ratio(1, 2).into(), false, "ring");
}

#[test]
fn threads_do_not_change_the_bounds() {
    let (budget, states) = (Budget::unlimited(), 66_000);
    let (matrix, goal) = (tangle(states, [ratio(1, 50), ratio(3, 50)]), set(states + 2, [states]));
    let [alone, shared] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| until(&matrix, Until::eventually(&goal), &request(&budget).at(&[0])).unwrap().get(0))
    });
    assert_eq!(alone, shared);
    agrees(&alone, &ratio(1, 4).into(), false, "halves");
}

#[test]
fn a_stop_leaves_true_bounds() {
    let budget = Budget::unlimited();
    budget.interrupt();
    let (matrix, goal) = (tangle(8000, [ratio(1, 100), ratio(3, 100)]), set(8002, [8000]));
    let found = until(&matrix, Until::eventually(&goal), &request(&budget).at(&[0])).unwrap();
    let window = Window { from: Rational::ZERO, to: Some(100_000.into()) };
    for formula in [Until::eventually(&goal), Until::eventually(&goal).negated()] {
        let early = bounded_until(&matrix, formula, &window, &request(&budget).at(&[0])).unwrap();
        assert!(early.shortfall.is_some() && early.get(0).admits(&ratio(if formula.negated { 3 } else { 1 }, 4)));
    }
    assert_eq!(found.shortfall.as_deref(), Some("interrupted"));
    assert!(found.get(0).admits(&ratio(1, 4)) && !found.outcome(0, Accuracy::default()).is_decided());
}

#[test]
fn the_average_of_a_long_ring() {
    // No sweep gets round it, but elimination is quick.
    let (budget, states) = (Budget::unlimited(), 6000);
    let row = |state: usize| [1, states - 1, 2, states - 2].map(|step| ((state + step) % states, ratio(1, 4))).into();
    let (ring, some) = (chain(Kind::Discrete, (0..states).map(row)), Vector::indicator(&set(states, 0..2000)));
    agrees(&long_run(&ring, &some, &request(&budget).at(&[0])).unwrap().get(0), &ratio(1, 3).into(), false, "ring");
}

#[test]
fn a_long_row_of_end_components() {
    // A gambler may bet, or go for a walk and come back. Each walk is seen to be a component only after its neighbour.
    let (length, mut matrix) = (30_000, MatrixBuilder::new(Kind::Discrete));
    let walks: Vec<usize> = (0..=length).map(|stake| if stake % 5000 == 7 { 2000 } else { 2 }).collect();
    let starts: Vec<usize> = walks.iter().scan(0, |next, walk| Some(std::mem::replace(next, *next + walk))).collect();
    for (stake, step) in (0..=length).flat_map(|stake| (0..walks[stake]).map(move |step| (stake, step))) {
        if step == 0 && stake % length != 0 {
            [stake - 1, stake + 1].into_iter().for_each(|next| matrix.push(starts[next], &ratio(1, 2).into()));
            matrix.end_choice();
        }
        matrix.push(starts[stake] + (step + 1) % walks[stake], &Quantity::ONE);
        matrix.end_state();
    }
    let (matrix, top) = (matrix.finish(), starts[length]);
    let components = graph::end_components(&matrix, None, |_| true);
    assert_eq!((components.len(), components.nodes().len()), (length + 1, matrix.states()));
    let sure = graph::almost_sure(&matrix, None, &set(top + 2, [top]), Objective::Max);
    assert_eq!(sure, set(top + 2, [top, top + 1]));
}
