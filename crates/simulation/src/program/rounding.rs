//! Which real numbers are fractions, so that a run may meet a tie between them.
//!
//! In doubles, ten times 0.1 falls short of 1, and a loop up to 1 takes a round too many. So a fraction that comes out
//! within rounding of a short decimal is moved onto it, and two that are within rounding of each other compare as equal.
//! Numbers from continuous draws have no ties, and are spared that work.

use rustc_hash::FxHashMap;
use surely_base::Rational;
use surely_ir::program::{Flow, Law, Program, Step};
use surely_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, Value, VarId};

/// How the double that stands for a number relates to it, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// It is the nearest, so doubles compare as their numbers do.
    #[default]
    Nearest,
    /// The number is a fraction, and the double has been rounded more than once.
    Drifted,
    /// The number is continuous or irrational, or is meant to be very near a short decimal.
    Loose,
}

/// The fit of every variable and expression of a program.
#[derive(Default)]
pub(super) struct Fits {
    variables: FxHashMap<VarId, Fit>,
    known: FxHashMap<usize, (Expr, Fit)>,
    has_grown: bool,
    /// Whether the last digit of some drifted number can decide something.
    pub(super) has_ties: bool,
}

impl Fits {
    pub(super) fn new(program: &Program, flow: &Flow, results_read: &[&Expr]) -> Fits {
        let (mut fits, mut results) = (Fits { has_grown: true, ..Fits::default() }, FxHashMap::default());
        while std::mem::take(&mut fits.has_grown) {
            fits.known.clear();
            for node in flow.nodes.iter().rev() {
                let own: Vec<Fit> = node.step.expressions().into_iter().map(|expr| fits.of(expr)).collect();
                let is_exacting = match &node.step {
                    Step::Draw(_, law, _) => !law.is_continuous() && !matches!(law, Law::Categorical(_)),
                    Step::Choice(..) | Step::Weigh(..) => true,
                    _ => false,
                };
                fits.has_ties |= is_exacting && own.contains(&Fit::Drifted);
                let fit = match &node.step {
                    Step::Draw(_, law, _) if law.is_continuous() => Fit::Loose,
                    Step::Draw(_, Law::Weighted(terms), _) => fits.worst(terms.iter().map(|term| &term.0)),
                    Step::Call(_, procedure, ..) => {
                        let parameters = &program.procedure(*procedure).parameters;
                        parameters.iter().zip(own).for_each(|(&parameter, fit)| fits.admit(parameter, fit));
                        results.get(&Some(*procedure)).copied().unwrap_or_default()
                    }
                    _ => own.first().copied().unwrap_or_default(),
                };
                if let Some(target) = node.step.target() {
                    fits.admit(target, fit);
                } else if let Step::Return(_) = node.step {
                    fits.has_grown |= worsen(results.entry(node.owner).or_default(), fit);
                }
            }
        }
        let shown: Vec<Fit> = results_read.iter().map(|expr| fits.of(expr)).collect();
        fits.has_ties |= shown.contains(&Fit::Drifted);
        fits
    }

    fn admit(&mut self, variable: VarId, fit: Fit) {
        self.has_grown |= worsen(self.variables.entry(variable).or_default(), fit);
    }

    /// The worst fit among some expressions.
    pub(super) fn worst<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr>) -> Fit {
        exprs.map(|expr| self.of(expr)).max().unwrap_or_default()
    }

    pub(super) fn of(&mut self, expr: &Expr) -> Fit {
        if let Some(&(_, fit)) = self.known.get(&expr.address()) {
            return fit;
        }
        if let ExprKind::Comprehension(each) = expr.kind() {
            let fit = self.of(&each.source);
            self.admit(each.variable, fit);
        }
        let operands = expr.descend(|| self.worst(expr.kind().children()));
        let jumps = !is_real(expr)
            || matches!(expr.kind(), ExprKind::Binary(BinaryOp::Mod | BinaryOp::Pow | BinaryOp::LogBase, ..));
        self.has_ties |= jumps && operands == Fit::Drifted;
        let fit = match expr.kind() {
            _ if !is_real(expr) => Fit::Nearest,
            ExprKind::Constant(value) if is_fine(value) => Fit::Loose,
            ExprKind::Variable(id) => self.variables.get(id).copied().unwrap_or_default(),
            ExprKind::Unary(UnaryOp::Exp | UnaryOp::Log | UnaryOp::Sqrt, _) => Fit::Loose,
            ExprKind::Binary(BinaryOp::Div, left, right) if !is_real(left) && !is_real(right) => Fit::Nearest,
            ExprKind::Binary(BinaryOp::Min | BinaryOp::Max | BinaryOp::Index | BinaryOp::Concat, ..) => operands,
            ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Sum, _) => operands.max(Fit::Drifted),
            _ => operands,
        };
        self.known.insert(expr.address(), (expr.clone(), fit));
        fit
    }
}

/// Whether `fit` was worse than `known`, which it then replaces.
fn worsen(known: &mut Fit, fit: Fit) -> bool {
    let worst = fit.max(*known);
    std::mem::replace(known, worst) != worst
}

/// Whether a constant is irrational, or would be taken for a short decimal that it is not, as `1 - 1e-15` would.
fn is_fine(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(is_fine),
        Value::Fraction(number) => {
            let millionths = &**number * Rational::from(1_000_000);
            let offset = (&millionths - Rational::from(millionths.round())).to_f64().value();
            !millionths.is_int() && offset.abs() < 1e-5
        }
        other => matches!(other, Value::Enclosed(_)),
    }
}

/// Whether an expression is a real number, or a list of those at any depth.
pub(super) fn is_real(expr: &Expr) -> bool {
    std::iter::successors(Some(expr.ty()), |ty| ty.element()).any(|ty| *ty == Type::Real)
}
