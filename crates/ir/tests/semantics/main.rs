//! The meaning of the operators, and walks over expressions.

use surely_base::number::rational::{parse_decimal, parse_fraction};
use surely_base::{Accuracy, Failure, Quantity, Rational, Span};
use surely_ir::BinaryOp::{self, *};
use surely_ir::query::{Joint, Measure};
use surely_ir::{Comprehension, Expr, FaultKind, Type, UnaryOp, Value, VarId};

fn number(text: &str) -> Value {
    parse_fraction(text).unwrap().into()
}

fn apply(op: BinaryOp, a: &str, b: &str) -> Result<Value, FaultKind> {
    op.apply(&number(a), &number(b))
}

fn variable(index: u32) -> Expr {
    Expr::variable(VarId(index), Type::Int, Span::NONE)
}

#[test]
fn integer_operators_agree_with_fractions_at_the_edges_of_64_bits() {
    let edges = [i64::MIN, i64::MIN + 1, -7, -2, -1, 0, 1, 2, 7, i64::MAX];
    for (a, b) in edges.iter().flat_map(|&a| edges.map(|b| (a, b))) {
        let (x, y) = (Rational::from(a), Rational::from(b));
        let mut expected = vec![(Add, &x + &y), (Sub, &x - &y), (Mul, &x * &y), (Monus, (&x - &y).max(Rational::ZERO))];
        if b != 0 {
            let floor = Rational::from((&x / &y).floor());
            expected.extend([(Div, &x / &y), (Mod, &x - &y * &floor), (FloorDiv, floor)]);
        }
        for (op, truth) in expected {
            assert_eq!(op.apply(&a.into(), &b.into()), Ok(truth.into()), "{a} {op:?} {b}");
        }
    }
    assert_eq!(apply(Mod, "1", "0"), Err(FaultKind::DivisionByZero));
}

#[test]
fn powers_and_logarithms_are_exact_where_they_can_be() {
    assert_eq!(apply(Pow, "4/9", "-3/2"), Ok(number("27/8")));
    assert_eq!(apply(Pow, "2", "64"), Ok(number("18446744073709551616")));
    assert_eq!(apply(Pow, "-1", "1e30"), Ok(number("1")));
    assert_eq!(apply(LogBase, "1/125", "5"), Ok(number("-3")));
    assert_eq!(apply(LogBase, "2", "8"), Ok(number("1/3")));
    assert!(matches!(apply(IntPow, "2", "-1"), Err(FaultKind::Undefined(_))));
    assert!(matches!(apply(Pow, "3", "1e9"), Err(FaultKind::TooLarge(_))));
}

#[test]
fn an_irrational_number_decides_only_what_its_bounds_decide() {
    let root = UnaryOp::Sqrt.apply(&number("2")).unwrap();
    assert!(root.to_quantity().admits(&parse_decimal("1.41421356237309504880").unwrap()));
    assert_eq!(Lt.apply(&root, &number("1.5")), Ok(true.into()));
    assert_eq!(UnaryOp::Round.apply(&root), Ok(number("1")));
    assert_eq!(Eq.apply(&Mul.apply(&root, &root).unwrap(), &number("2")), Err(FaultKind::Undecided));
    assert_eq!(Eq.apply(&root, &root), Err(FaultKind::Undecided));
}

#[test]
fn a_fault_counts_only_where_it_is_reached() {
    let (x, zero) = (variable(0), Expr::literal(0));
    let guarded = x.clone().with(Eq, zero.clone()).with(Or, Expr::literal(1).with(Div, x).with(Gt, zero.clone()));
    assert_eq!(guarded.evaluate(&[0.into()]), Ok(true.into()));
    assert_eq!(guarded.substitute(|_| Some(zero.clone())).as_bool(), Some(true));
}

#[test]
fn substitution_is_simultaneous() {
    let picked = Expr::conditional(variable(0).with(Eq, Expr::literal(1)), variable(1), Expr::literal(9), Span::NONE);
    let result = picked.substitute(|id| Some(if id.0 == 0 { Expr::literal(1) } else { variable(0) }));
    assert_eq!(result, variable(0));
}

#[test]
fn a_comprehension_binds_its_variable() {
    let source = Expr::literal(1).with(Range, variable(0));
    let filter = variable(1).with(Mod, Expr::literal(2)).with(Eq, Expr::literal(1));
    let each = Comprehension { item: variable(1).with(Mul, variable(1)), variable: VarId(1), source, filter };
    let squares = Expr::comprehension(each, Span::NONE);
    assert_eq!(squares.variables().into_iter().collect::<Vec<_>>(), [VarId(0)]);
    assert_eq!(squares.evaluate(&[5.into()]), Ok(Value::list([1, 9, 25].map(Value::Int))));
}

#[test]
fn deep_and_shared_expressions_cost_their_size() {
    let deep = (0..100_000).fold(variable(0), |sum, _| sum.with(Add, variable(0)));
    assert_eq!(deep.evaluate(&[1.into()]), Ok(100_001.into()));
    let shared = (0..200).fold(variable(0), |half, _| half.clone().with(Add, half));
    assert_eq!(shared.substitute(|_| Some(Expr::literal(1))).as_constant(), apply(Pow, "2", "200").ok().as_ref());
}

#[test]
fn work_that_polls_no_budget_is_bounded() {
    let (above, below) = (apply(Pow, "3", "700000").unwrap(), apply(Pow, "9", "350000").unwrap());
    let quotient = Div.apply(&above, &below).unwrap();
    assert!(matches!(&quotient, Value::Enclosed(bounds) if bounds.admits(&Rational::ONE) && bounds.meets(1e-12)));

    let long = Expr::literal(Value::list((0..10_000).map(Value::Int)));
    let item = Expr::literal(0).with(Mul, variable(0)).with(In, long.clone());
    let each = Comprehension { item, variable: VarId(0), source: long, filter: variable(1).with(Eq, variable(1)) };
    let fault = Expr::comprehension(each, Span::NONE).evaluate(&[0.into(), 0.into()]).unwrap_err();
    assert!(matches!(fault.kind, FaultKind::TooLarge(_)));
}

#[test]
fn one_irrational_number_that_is_reached_in_two_ways_is_one_value() {
    struct Table(Vec<Value>);
    impl Measure for Table {
        fn wp(&mut self, _: &Expr, _: Accuracy) -> Result<Quantity, Failure> {
            Ok(Quantity::ONE)
        }
        fn evidence(&mut self, _: Accuracy) -> Result<Quantity, Failure> {
            Ok(Quantity::ONE)
        }
        fn joint(&mut self, _: &[Expr], _: &Expr, _: Accuracy) -> Result<Joint, Failure> {
            let weights = ["3/10", "4/10", "3/10"].map(|weight| number(weight).to_quantity());
            Ok(Joint::complete(self.0.iter().map(|value| vec![value.clone()]).zip(weights).collect()))
        }
    }
    let log = |text| UnaryOp::Log.apply(&number(text)).unwrap();
    let mut table = Table(vec![log("6"), log("7"), Add.apply(&log("2"), &log("3")).unwrap()]);
    let (_, weight) = table.mode(&[variable(0)], &Expr::literal(true), Accuracy::default()).unwrap().unwrap();
    assert_eq!(weight, number("3/5").to_quantity());
}
