//! Floats, intervals and their printing, checked against exact fractions.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_base::number::decimal;
use surely_base::number::rational::{Total, parse_decimal, parse_fraction, ratio};
use surely_base::{Float, Interval, Quantity, Rational, Wide};

fn random_wide(rng: &mut Xoshiro256PlusPlus, spread: i64) -> Wide {
    let mantissa = if rng.random_bool(0.3) { f64::from(rng.random_range(-8..8)) } else { rng.random_range(-2.0..2.0) };
    Wide::new(mantissa, rng.random_range(-spread..=spread))
}

fn operations_enclose<F: Float>(a: F, b: F, tight: bool) {
    let (Some(x), Some(y)) = (a.to_rational(), b.to_rational()) else { return };
    let (a, b) = (Interval::<F>::point(a), Interval::<F>::point(b));
    let mut cases = vec![(a + b, &x + &y), (a - b, &x - &y), (a * b, &x * &y)];
    if !y.is_zero() {
        cases.push((a / b, &x / &y));
    }
    for (interval, truth) in cases {
        assert!(interval.lo.to_rational().is_none_or(|lo| lo <= truth), "{a:?} {b:?}");
        assert!(interval.hi.to_rational().is_none_or(|hi| truth <= hi), "{a:?} {b:?}");
        assert!(!tight || interval == Interval::around(&truth), "{a:?} {b:?}");
    }
}

#[test]
fn directed_rounding_encloses_the_exact_result() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for spread in [2, 60, 1080].into_iter().cycle().take(9000) {
        let (a, b) = (random_wide(&mut rng, spread), random_wide(&mut rng, spread));
        operations_enclose(a, b, true);
        operations_enclose(a.to_f64(), b.to_f64(), spread < 100);
        assert_eq!(a.partial_cmp(&b), a.to_rational().partial_cmp(&b.to_rational()));
    }
}

#[test]
fn printed_bounds_are_outward_and_close() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    for spread in [3, 70, 5000].into_iter().cycle().take(1500) {
        let value = random_wide(&mut rng, spread);
        let read = |text: String| parse_decimal(&text).unwrap();
        let (exact, middle) = (value.to_rational().unwrap(), read(decimal::nearest(value)));
        let (lo, hi) = (read(decimal::below(value)), read(decimal::above(value)));
        assert!(lo <= exact && exact <= hi && lo <= middle && middle <= hi, "{value:?}");
        assert!(Interval::<Wide>::around(&lo).hull(Interval::around(&hi)).meets(1e-12));
        let (lo, hi) = decimal::outwards(Interval::point(value), 4);
        assert!(read(lo) <= exact && exact <= read(hi), "{value:?}");
    }
}

#[test]
fn only_shared_digits_are_printed() {
    let certain = |lo: f64, hi: f64| decimal::certain(Interval::new(lo, hi), 10);
    assert_eq!(certain(0.333_333_1, 0.333_333_4).as_deref(), Some("0.333333"));
    assert_eq!(certain(5546.9999, 5547.0001).as_deref(), Some("5547.000"));
    assert_eq!(certain(123_400.0, 123_420.0).as_deref(), Some("1.234e5"));
    assert_eq!(certain(123_456_789_012.5, 123_456_789_012.5).as_deref(), Some("1.234567890e11"));
    assert_eq!(certain(0.1, 0.9), None);
    let tiny = Interval::around(&parse_decimal("5.25e-626").unwrap());
    assert_eq!(decimal::certain(tiny, 4).as_deref(), Some("5.250e-626"));
}

#[test]
fn literals_mean_what_they_say() {
    assert_eq!(parse_decimal("0.1"), Some(ratio(1, 10)));
    assert_eq!(parse_decimal("-.5E+1"), Some(ratio(-5, 1)));
    assert_eq!(parse_fraction("1 / 0.3"), Some(ratio(10, 3)));
    for bad in ["", ".", "1_0", "e5", "1e", "--1", "inf", "1e999999999", "1/0"] {
        assert_eq!(parse_fraction(bad), None, "{bad}");
    }
    assert_eq!(
        [100_000, 99_999, 99_998].map(|n| Total::of(&ratio(n, 100_000))),
        [Total::One, Total::Rounded, Total::Wrong]
    );
}

#[test]
fn elementary_functions_invert_each_other() {
    for text in ["1", "2", "0.3", "1e-700", "12345.678", "7e900"] {
        let value = parse_decimal(text).unwrap();
        let around = Interval::<Wide>::around(&value);
        for round_trip in [around.ln().exp(), around.sqrt().powi(2)] {
            assert!(round_trip.admits(&value) && round_trip.meets(1e-11), "{text}: {round_trip:?}");
        }
    }
    assert!(Interval::<f64>::ONE.exp().admits(&parse_decimal("2.71828182845904523536").unwrap()));
}

#[test]
fn quantities_keep_what_is_known() {
    let third = Quantity::Exact(ratio(1, 3));
    assert_eq!(&Quantity::ZERO / &Quantity::ZERO, Quantity::Undefined);
    assert_eq!(&third / &Quantity::ZERO, Quantity::Infinity);
    assert_eq!(&third / &Quantity::Infinity, Quantity::ZERO);
    assert_eq!(&Quantity::ZERO * &Quantity::Infinity, Quantity::ZERO);
    assert_eq!(&third + &Quantity::Infinity, Quantity::Infinity);
    assert_eq!(&Quantity::Infinity - &Quantity::Infinity, Quantity::Undefined);
    let rough = Quantity::within(Interval::<f64>::new(0.25, 0.5));
    assert_eq!(rough.compare(&third), None);
    assert!((&rough / &third).admits(&Rational::ONE));
}
