//! Bounded values against plain recursion, series in fractions and closed forms.

use surely_base::number::rational::ratio;
use surely_base::{Accuracy, Budget, Interval, Objective, Quantity, Rational, Wide};
use surely_equations::{
    CostBound, CostLimit, Kind, Matrix, Request, Until, Vector, Window, bounded_until, cost_bounded_until,
    cumulative_reward, instant_reward,
};

use crate::generated::{Draw, OBJECTIVES, agrees, blurred, chain, set};
use crate::oracle::{CASES, best, exact};

/// One step of backward induction.
fn step(matrix: &Matrix, objective: Objective, rewards: &Vector, values: &[Quantity]) -> Vec<Quantity> {
    let worth = |state: usize, choice| match matrix.successors(choice) {
        [] => rewards.get(choice) + &values[state],
        _ => {
            matrix.row(choice).fold(rewards.get(choice).clone(), |sum, (next, weight)| &sum + &(weight * &values[next]))
        }
    };
    let value = |state| best(objective, matrix.choices_of(state).map(|choice| worth(state, choice))).unwrap();
    (0..matrix.states()).map(value).collect()
}

#[test]
fn steps_in_a_window() {
    let (budget, none) = (Budget::unlimited(), Vector::constant(Quantity::ZERO));
    for (seed, objective) in (0..CASES).zip(OBJECTIVES.into_iter().cycle()) {
        let mut draw = Draw::new(seed);
        let matrix = draw.process();
        let (states, from, negated) = (matrix.states(), draw.below(3), seed % 3 == 0);
        let (goal, stay, to) = (draw.set(states, 3), set(states, draw.set(states, 4).zeroes()), from + draw.below(5));
        let bit = |truth: bool| Quantity::Exact(u8::from(truth != negated).into());
        let mut truth = vec![bit(false); states];
        for time in (0..=to).rev() {
            let later = step(&matrix, objective, &none, &truth);
            let now = |at: usize| {
                if goal[at] && time >= from {
                    bit(true)
                } else if stay[at] {
                    later[at].clone()
                } else {
                    bit(false)
                }
            };
            truth = (0..states).map(now).collect();
        }
        let (until, window) =
            (Until { stay: Some(&stay), goal: &goal, negated }, Window { from: from.into(), to: Some(to.into()) });
        let limit = |value: usize| Some(CostLimit { value: ratio(value as i64, 3), strict: false });
        let costs = Vector::constant(ratio(1, 3).into());
        let bounds = [CostBound { costs: &costs, lower: limit(from).filter(|_| from > 0), upper: limit(to) }];
        let moves = (0..matrix.choices()).all(|choice| !matrix.successors(choice).is_empty());
        for (system, exact) in [(matrix.clone(), true), (blurred(&matrix), false)] {
            let request = Request::new(objective, Accuracy::default(), &budget);
            agrees(&bounded_until(&system, until, &window, &request.at(&[0])).unwrap().get(0), &truth[0], exact, seed);
            let found = bounded_until(&system, until, &window, &request).unwrap();
            (0..states).for_each(|state| agrees(&found.get(state), &truth[state], exact, seed));
            if moves {
                let found = cost_bounded_until(&system, until, &bounds, &request).unwrap();
                (0..states).for_each(|state| agrees(&found.get(state), &truth[state], exact, (seed, "costs")));
            }
        }
    }
}

#[test]
fn costs_that_may_be_zero() {
    let budget = Budget::unlimited();
    for (seed, objective) in (0..CASES).zip(OBJECTIVES.into_iter().cycle()) {
        let mut draw = Draw::new(seed);
        let matrix = draw.process();
        let (goal, costs) = (draw.set(matrix.states(), 4), draw.vector(matrix.entries(), &[0, 1, 1, 2, 5]));
        let limit = |value, strict| Some(CostLimit { value: ratio(value, 3), strict });
        let until = Until { stay: None, goal: &goal, negated: seed % 3 == 0 };
        let request = Request::new(objective, Accuracy::default(), &budget);
        // The same bound said twice is a question in two dimensions.
        let bounds = [limit(6, false), limit(7, true)].map(|upper| CostBound { costs: &costs, lower: None, upper });
        let truth = cost_bounded_until(&matrix, until, &bounds, &request).unwrap();
        for (system, exact) in [(matrix.clone(), true), (blurred(&matrix), false)] {
            let found = cost_bounded_until(&system, until, &bounds[1..], &request).unwrap();
            (0..matrix.states()).for_each(|state| agrees(&found.get(state), &truth.get(state), exact, seed));
        }
    }
}

#[test]
fn rewards_over_some_steps() {
    let (budget, none) = (Budget::unlimited(), Vector::constant(Quantity::ZERO));
    for (seed, objective) in (0..CASES).zip(OBJECTIVES.into_iter().cycle()) {
        let mut draw = Draw::new(seed);
        let (matrix, steps) = (draw.process(), draw.below(7));
        let (rewards, zeros) = (draw.vector(matrix.choices(), &[-2, 0, 1, 7]), vec![Quantity::ZERO; matrix.states()]);
        let sum = (0..steps).fold(zeros, |values, _| step(&matrix, objective, &rewards, &values));
        let now = (0..matrix.states()).map(|state| rewards.get(state).clone()).collect();
        let last = (0..steps).fold(now, |values: Vec<_>, _| step(&matrix, objective, &none, &values));
        for (system, exact) in [(matrix.clone(), true), (blurred(&matrix), false)] {
            let request = Request::new(objective, Accuracy::default(), &budget).at(&[1]);
            agrees(
                &cumulative_reward(&system, &rewards, &steps.into(), &request).unwrap().get(1),
                &sum[1],
                exact,
                seed,
            );
            agrees(&instant_reward(&system, &rewards, &steps.into(), &request).unwrap().get(1), &last[1], exact, seed);
        }
    }
}

#[test]
fn long_inductions_in_plain_floats() {
    let budget = Budget::unlimited();
    for (seed, objective) in (0..12).zip(OBJECTIVES.into_iter().cycle()) {
        let mut draw = Draw::new(seed);
        let matrix = draw.matrix(Kind::Discrete, 90, 1 + seed as usize % 3, 3);
        let (goal, rewards) = (draw.set(90, 15), draw.vector(matrix.choices(), &[0, 0, 0, 2, 7]));
        let window = Window { from: Rational::ZERO, to: Some(30.into()) };
        let both = |matrix: &Matrix, exact| {
            let request = Request::new(objective, Accuracy { exact, precision: 1e-6 }, &budget).at(&[0, 5, 50]);
            let reached = bounded_until(matrix, Until::eventually(&goal), &window, &request);
            [reached.unwrap(), cumulative_reward(matrix, &rewards, &30.into(), &request).unwrap()]
        };
        for (found, truth) in both(&blurred(&matrix), false).iter().zip(both(&matrix, true)) {
            [0, 5, 50].into_iter().for_each(|state| agrees(&found.get(state), &truth.get(state), false, seed));
        }
    }
}

/// `exp(Qt) values`, or its integral up to `t`, by 60 terms of the series.
fn series(rates: &Matrix, values: &Vector, time: &Rational, integrated: bool) -> Vec<Rational> {
    let scale = if integrated { time.clone() } else { Rational::ONE };
    let mut term: Vec<Rational> = (0..rates.states()).map(|state| exact(values.get(state)) * &scale).collect();
    let mut sum = term.clone();
    for power in 1..60 {
        let pull = |at: usize| {
            rates.row(at).fold(Rational::ZERO, |sum, (to, rate)| sum + exact(rate) * (&term[to] - &term[at]))
        };
        term = (0..rates.states()).map(|at| pull(at) * time / Rational::from(power + u8::from(integrated))).collect();
        sum.iter_mut().zip(&term).for_each(|(sum, term)| *sum += term);
    }
    sum
}

#[test]
fn rewards_over_some_time() {
    let budget = Budget::unlimited();
    let request = Request::new(Objective::Max, Accuracy::default(), &budget);
    for seed in 0..CASES / 8 {
        let mut draw = Draw::new(seed);
        let (rates, time) = (draw.matrix(Kind::Continuous, 11, 1, 3), ratio(1 + seed as i64 % 4, 4));
        let values = draw.vector(11, if seed % 3 == 0 { &[-2, 0, 7] } else { &[0, 0, 0, 5] });
        let found =
            [instant_reward(&rates, &values, &time, &request), cumulative_reward(&rates, &values, &time, &request)];
        for (found, integrated) in found.map(Result::unwrap).iter().zip([false, true]) {
            for (state, truth) in series(&rates, &values, &time, integrated).into_iter().enumerate() {
                agrees(&found.get(state), &truth.into(), false, (seed, state, integrated));
            }
        }
    }
}

#[track_caller]
fn meets(found: Quantity, truth: Interval<Wide>) {
    let bounds = found.enclosure().unwrap();
    assert!(
        bounds.lo <= truth.hi && truth.lo <= bounds.hi && found.meets(Accuracy::default()),
        "{found:?} for {truth:?}"
    );
}

#[test]
fn times_in_closed_form() {
    let budget = Budget::unlimited();
    let request = Request::new(Objective::Max, Accuracy::default(), &budget).at(&[0]);
    let decay = |exponent: f64| Interval::<Wide>::point(-exponent).exp();
    let window = |from: i64, to: i64| Window { from: from.into(), to: Some(to.into()) };
    let (rates, goal) = (chain(Kind::Continuous, [vec![(1, ratio(2, 1))], vec![]]), set(2, [1]));
    let (stay, until) = (set(2, [0]), Until::eventually(&goal));
    meets(bounded_until(&rates, until, &window(0, 3), &request).unwrap().get(0), Interval::ONE - decay(6.0));
    meets(bounded_until(&rates, until.negated(), &window(0, 1000), &request).unwrap().get(0), decay(2000.0));
    meets(
        bounded_until(&rates, Until::new(&stay, &goal), &window(1, 3), &request).unwrap().get(0),
        decay(2.0) - decay(6.0),
    );

    // Long after it has settled, a chain that swaps at the rates 1 and 3 is in its second state a quarter of the time.
    let swapping = chain(Kind::Continuous, [vec![(1, ratio(1, 1))], vec![(0, ratio(3, 1))]]);
    let (second, late) = (Vector::indicator(&goal), ratio(1 << 40, 1));
    meets(instant_reward(&swapping, &second, &late, &request).unwrap().get(0), Interval::point(0.25));
    let total = cumulative_reward(&swapping, &second, &late, &request).unwrap().get(0);
    meets(total, Interval::point(2f64.powi(38) - 0.0625));
    meets(bounded_until(&rates, until, &window(0, 1 << 40), &request).unwrap().get(0), Interval::ONE);

    // Two states swap quickly, and both fail at the rate 2^-30: far too many steps to take them all.
    let (fast, slow) = (ratio(4, 1), ratio(1, 1 << 30));
    let rates =
        chain(Kind::Continuous, [vec![(1, fast.clone()), (2, slow.clone())], vec![(0, fast), (2, slow)], vec![]]);
    let found = bounded_until(&rates, Until::eventually(&set(3, [2])), &window(0, 1 << 24), &request).unwrap();
    meets(found.get(0), Interval::ONE - decay(1.0 / 64.0));
}

#[test]
fn stiff_chains_over_very_long_times() {
    let budget = Budget::unlimited();
    let request = Request::new(Objective::Max, Accuracy::default(), &budget).at(&[0]);
    let decay = |exponent: f64| Interval::<Wide>::point(-exponent).exp();
    for power in [40, 90] {
        // A run joins one of two pairs of states that swap quickly. The first pair fails at the rate 1 / time, and the
        // second three times as often.
        let (time, one) = (Rational::from(2).pow(power), || Rational::ONE);
        let swapping = |to: usize, failures: u8| vec![(to, one()), (5, Rational::from(failures) / &time)];
        let rows =
            [vec![(1, one()), (3, one())], swapping(2, 1), swapping(1, 1), swapping(4, 3), swapping(3, 3), vec![]];
        let (rates, failed, half) = (chain(Kind::Continuous, rows), set(6, [5]), Interval::<Wide>::point(0.5));
        // The wait in the first state moves the values by less than this.
        let nearly = |value: Interval<Wide>| {
            value * Interval::new(1.0 - 8.0 / 2f64.powi(power as i32), 1.0 + 8.0 / 2f64.powi(power as i32))
        };
        let (alive, window) =
            ((decay(1.0) + decay(3.0)) * half, Window { from: Rational::ZERO, to: Some(time.clone()) });
        let until = Until::eventually(&failed);
        meets(bounded_until(&rates, until, &window, &request).unwrap().get(0), nearly(Interval::ONE - alive));
        meets(bounded_until(&rates, until.negated(), &window, &request).unwrap().get(0), nearly(alive));
        let losses = Vector::indicator(&set(6, 0..5)).map(|bit| -bit);
        let lived = (Interval::ONE - decay(1.0) + (Interval::ONE - decay(3.0)) / Interval::point(3.0)) * half;
        meets(
            cumulative_reward(&rates, &losses, &time, &request).unwrap().get(0),
            -nearly(lived * Interval::around(&time)),
        );
    }
}

#[test]
fn a_long_queue_is_mostly_never_seen() {
    // Jobs arrive at the rate 1 and each leaves at the rate 1, so their number is Poisson with the mean 1 - exp(-t).
    let (budget, length) = (Budget::unlimited(), 2100);
    let request = Request::new(Objective::Max, Accuracy::default(), &budget).at(&[0]);
    let row = |jobs: usize| vec![(length.min(jobs + 1), Rational::ONE), (jobs.saturating_sub(1), jobs.into())];
    let (queue, jobs) = (
        chain(Kind::Continuous, (0..=length).map(row)),
        (0..=length).map(|jobs| Quantity::Exact(jobs.into())).collect(),
    );
    let gone = Interval::<Wide>::point(-2.0).exp();
    meets(instant_reward(&queue, &jobs, &2.into(), &request).unwrap().get(0), Interval::ONE - gone);
    meets(cumulative_reward(&queue, &jobs, &2.into(), &request).unwrap().get(0), Interval::ONE + gone);

    // Here the runs that get far are rare, but earn most: for a Poisson number `N` of steps, `2^N` has the mean `exp(t)`.
    let line = chain(Kind::Continuous, (0..=length).map(|at| vec![(length.min(at + 1), Rational::ONE)]));
    let doubling = (0..=length).map(|at| Quantity::Exact(Rational::from(2).pow(at.min(500) as isize))).collect();
    let found = instant_reward(&line, &doubling, &130.into(), &request).unwrap();
    meets(found.get(0), Interval::<Wide>::point(130.0).exp());
}
