//! The diagram package against truth tables.

use rand::{RngExt, SeedableRng};
use surely_base::Budget;
use surely_circuits::bdd::{Bdd, Manager};

const LEVELS: [u32; 6] = [0, 2, 4, 6, 8, 10];

/// The diagram of a truth table whose rows are numbered with the first level as their highest bit.
fn of_table(manager: &mut Manager, table: u64, levels: &[u32]) -> Bdd {
    let [level, rest @ ..] = levels else { return Bdd::constant(table & 1 == 1) };
    let (low, high) = (of_table(manager, table, rest), of_table(manager, table >> (1 << rest.len()), rest));
    manager.branch(*level, low, high)
}

#[test]
fn operations_agree_with_truth_tables() {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let manager = &mut Manager::new(&Budget::unlimited());
    for round in 0..500 {
        let [a, b, c] = [(); 3].map(|()| rng.random::<u64>() & if round % 2 == 0 { rng.random() } else { !0 });
        let [f, g, h] = [a, b, c].map(|table| of_table(manager, table, &LEVELS));
        if round % 7 == 0 {
            manager.collect([f, g, h]);
            assert!(manager.live() <= manager.size(f) + manager.size(g) + manager.size(h));
        }
        let hidden: usize = rng.random_range(0..64);
        let cube = manager.cube((0..6).filter(|at| hidden >> (5 - at) & 1 == 1).map(|at| LEVELS[at]));
        let witnessed = |row: &usize| (0..64).any(|other| (row ^ other) & !hidden == 0 && (a & b) >> other & 1 == 1);
        let image = (0..64).filter(witnessed).map(|row| 1u64 << row).sum();
        let found = [
            manager.and(f, g),
            manager.or(f, !g),
            manager.xor(f, g),
            manager.ite(f, g, h),
            manager.and(f, g).and_then(|both| manager.exists(both, cube)),
        ];
        let tables = [a & b, a | !b, a ^ b, a & b | !a & c, image];
        assert_eq!(found, tables.map(|table| Ok(of_table(manager, table, &LEVELS))));
        assert_eq!(manager.count(f, &LEVELS), a.count_ones().into());
        assert_eq!(manager.rename(f, &Vec::from_iter(1..12)), Ok(of_table(manager, a, &LEVELS.map(|level| level + 1))));
    }
}

#[test]
fn deep_diagrams_do_not_overflow_the_stack() {
    let mut manager = Manager::new(&Budget::unlimited());
    let [even, odd] = [0, 1].map(|first| manager.cube((first..100_000).step_by(2)));
    let all = manager.and(even, odd).unwrap();
    assert_eq!(manager.exists(all, odd), Ok(even));
}
