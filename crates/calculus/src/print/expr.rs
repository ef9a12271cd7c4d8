//! Expressions, with no more brackets than they need.
//!
//! Whether `a - b` stops at 0 depends on its variables and on where it is stored, so each of the two differences has a
//! second spelling: `a + -b` never stops, and `max(a - b, 0)` always does.

use surely_ir::program::Law;
use surely_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, Value};
use surely_pgcl::{INFIX, Level};

use super::{Printer, truncates};

type Text = (String, Level);

fn within((text, own): Text, wanted: Level) -> String {
    if own >= wanted { text } else { format!("({text})") }
}

fn list(items: Vec<String>, of_truths: bool) -> Text {
    (format!("[{}{}]", items.join(", "), if of_truths && items.len() == 1 { "," } else { "" }), Level::Atom)
}

fn constant(value: &Value) -> Text {
    let text = match value {
        Value::List(items) => {
            let of_truths = items.iter().all(|item| item.as_bool().is_some());
            return list(items.iter().map(|item| constant(item).0).collect(), of_truths);
        }
        _ => value.to_string().replace("inf", "\\infty"),
    };
    let level = match (text.contains('/'), text.starts_with('-')) {
        (true, _) => Level::Product,
        (_, true) => Level::Negative,
        _ => Level::Atom,
    };
    (text, level)
}

/// A printer at a place in a program.
pub(super) struct Place<'a> {
    pub(super) printer: &'a Printer<'a>,
    /// Whether the value goes into a declared `int` or `real`, where no difference stops at 0.
    pub(super) signed: bool,
}

impl Printer<'_> {
    /// An expression as a query or a claim reads it.
    pub fn expr(&self, expr: &Expr) -> String {
        Place { printer: self, signed: false }.expr(expr)
    }
}

impl Place<'_> {
    pub(super) fn expr(&self, expr: &Expr) -> String {
        self.text(expr).0
    }

    pub(super) fn call<'e>(&self, name: &str, arguments: impl IntoIterator<Item = &'e Expr>) -> String {
        format!("{name}({})", arguments.into_iter().map(|argument| self.expr(argument)).collect::<Vec<_>>().join(", "))
    }

    pub(super) fn law(&self, law: &Law<Expr>) -> String {
        let Law::Weighted(pairs) = law else { return self.call(law.name(), law.parameters()) };
        let pair =
            |(value, p): &(Expr, Expr)| format!("{} : {}", self.at(value, Level::Negative), self.at(p, Level::Product));
        pairs.iter().map(pair).collect::<Vec<_>>().join(" + ")
    }

    fn at(&self, expr: &Expr, level: Level) -> String {
        within(self.text(expr), level)
    }

    fn text(&self, expr: &Expr) -> Text {
        let expr = expr.written();
        expr.descend(|| match expr.kind() {
            ExprKind::Constant(value) => constant(value),
            ExprKind::Variable(id) => (self.printer.variables[id.index()].clone(), Level::Atom),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right.written()),
            ExprKind::If(condition, then, otherwise) => {
                let options = list(vec![self.expr(otherwise), self.expr(then)], false).0;
                (format!("{options}[[{}]]", self.expr(condition)), Level::Atom)
            }
            ExprKind::List(items) => {
                list(items.iter().map(|item| self.expr(item)).collect(), expr.ty().element() == Some(&Type::Bool))
            }
            ExprKind::Store(whole, index, item) => {
                let (whole, index, item) = (self.at(whole, Level::Atom), self.at(index, Level::Sum), self.expr(item));
                let item = format!("[[{whole}[_k], {item}][[_k = {index}]] for _k in 0..len({whole}) + -1]");
                (item, Level::Atom)
            }
            ExprKind::Comprehension(each) => {
                let (item, name) = (self.expr(&each.item), &self.printer.variables[each.variable.index()]);
                let filter = match each.filter.as_bool() {
                    Some(true) => String::new(),
                    _ => format!(" if {}", self.expr(&each.filter)),
                };
                (format!("[{item} for {name} in {}{filter}]", self.expr(&each.source)), Level::Atom)
            }
        })
    }

    fn unary(&self, op: UnaryOp, operand: &Expr) -> Text {
        use UnaryOp::*;
        let name = match op {
            Not => return (format!("!{}", self.at(operand, Level::Not)), Level::Not),
            Neg => return (format!("-{}", self.at(operand, Level::Power)), Level::Negative),
            Indicator if *operand.ty() == Type::Bool => return (format!("[{}]", self.expr(operand)), Level::Atom),
            // The front end puts these back wherever they are needed.
            Indicator | AsBool | AsInt | AsNat => return self.text(operand),
            Abs => "abs",
            Floor => "floor",
            Ceil => "ceil",
            Round => "round",
            Exp => "exp",
            Log => "log",
            Sqrt => "sqrt",
            Len => "len",
            Sum => "sum",
            Least => "min",
            Greatest => "max",
        };
        (self.call(name, [operand]), Level::Atom)
    }

    fn binary(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Text {
        use BinaryOp::*;
        let stops = || !self.signed && truncates(self.printer.program, left, right);
        let written = if op == Monus { Sub } else { op };
        let Some(&(_, sign, level)) = INFIX.iter().find(|infix| infix.0 == written) else {
            return match op {
                Min => (self.call("min", [left, right]), Level::Atom),
                Max => (self.call("max", [left, right]), Level::Atom),
                LogBase => (self.call("log", [left, right]), Level::Atom),
                Index => (format!("{}[{}]", self.at(left, Level::Atom), self.expr(right)), Level::Atom),
                _ => (format!("{}^{}", self.at(left, Level::Atom), self.at(right, Level::Power)), Level::Power),
            };
        };
        let infix = match op {
            Monus if !stops() => return (format!("max({}, 0)", self.binary(Sub, left, right).0), Level::Atom),
            Sub if stops() => {
                let is_product = matches!(right.kind(), ExprKind::Binary(Mul | Div, first, _) if first.depth() == 0);
                let plain = is_product || right.as_constant().is_some();
                let right = self.at(right, if plain { Level::Product } else { Level::Power });
                return (format!("{} + -{right}", self.at(left, level)), level);
            }
            Range => sign.to_owned(),
            _ => format!(" {sign} "),
        };
        let regroups = match op {
            Or | And => true,
            Add => matches!(right.kind(), ExprKind::Binary(Add, ..)) && self.only_adds(right),
            Mul => right.as_constant().is_some(),
            _ => false,
        };
        let side = |operand, may_be_level: bool| match self.text(operand) {
            (text, own) if own > level || (own == level && may_be_level) => text,
            (text, _) => format!("({text})"),
        };
        let chains = !matches!(level, Level::Comparison | Level::Range);
        (format!("{}{infix}{}", side(left, chains), side(right, regroups)), level)
    }

    /// Whether a sum is written without a minus, so that it may join another without brackets.
    fn only_adds(&self, sum: &Expr) -> bool {
        let may_subtract = |part: &&Expr| {
            matches!(part.written().kind(), ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Monus, ..))
        };
        !sum.operands(BinaryOp::Add).iter().any(may_subtract)
    }
}
