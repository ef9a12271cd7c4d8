//! Expressions as terms, with the conditions under which they are undefined.

use rustc_hash::FxHashMap;
use surely_base::{Diagnostic, Rational, Span};
use surely_ir::{BinaryOp, Comprehension, Domain, Expr, UnaryOp, Value, VarId};

use crate::terms::{Node, Operation, Sort, Term, Terms};

/// A way in which evaluation can go wrong.
#[derive(Clone, Debug)]
pub struct Hazard {
    /// The states in which it does.
    pub condition: Term,
    /// What happens, as in "a division by zero".
    pub what: &'static str,
    /// Where.
    pub span: Span,
}

impl Terms {
    /// The term of an expression.
    pub fn lower(&mut self, expr: &Expr) -> Result<Term, Diagnostic> {
        Ok(self.lower_with_hazards(expr)?.0)
    }

    /// The term of an expression, and the ways in which the expression can be undefined.
    pub fn lower_with_hazards(&mut self, expr: &Expr) -> Result<(Term, Vec<Hazard>), Diagnostic> {
        Lowering { terms: self, results: FxHashMap::default(), in_product: false }.evaluate(expr)
    }

    /// The term of an expectation, in which an indicator that is 0 hides what is undefined in the other factor.
    pub fn lower_expectation(&mut self, expr: &Expr) -> Result<(Term, Vec<Hazard>), Diagnostic> {
        let (term, hazards) =
            Lowering { terms: self, results: FxHashMap::default(), in_product: true }.evaluate(expr)?;
        let term = self.numeric(term);
        Ok((self.assuming(Term::TRUE, term), hazards))
    }
}

struct Lowering<'a> {
    terms: &'a mut Terms,
    results: FxHashMap<Expr, Lowered>,
    /// Whether a factor that is 0 hides the hazards of the other.
    in_product: bool,
}

type Lowered = (Term, Vec<Hazard>);

impl Lowering<'_> {
    fn only_if(&mut self, condition: Term, hazards: Vec<Hazard>) -> impl Iterator<Item = Hazard> {
        let narrow =
            move |hazard: Hazard| Hazard { condition: self.terms.all([condition, hazard.condition]), ..hazard };
        hazards.into_iter().map(narrow).filter(|hazard| hazard.condition != Term::FALSE)
    }

    /// Adds the hazard that `required` does not hold.
    fn require(&mut self, hazards: &mut Vec<Hazard>, required: Term, what: &'static str, at: &Expr) {
        if required != Term::TRUE {
            hazards.push(Hazard { condition: self.terms.not(required), what, span: at.span() });
        }
    }

    fn finite(&self, term: Term, at: &Expr) -> Result<Term, Diagnostic> {
        if self.terms.has_infinity(term) { Err(misplaced_infinity(at)) } else { Ok(term) }
    }

    fn within_list(&mut self, list: Term, index: Term) -> (Term, &'static str) {
        let length = self.terms.length(list);
        let inside =
            [self.terms.at_most(Term::ZERO, index), self.terms.below(index, length), self.terms.is_whole(index)];
        (self.terms.all(inside), "an index outside its list")
    }

    /// What a unary operator needs of its operand, and what to call the failure.
    fn unary_requirement(&mut self, op: UnaryOp, a: Term) -> Option<(Term, &'static str)> {
        let terms = &mut *self.terms;
        Some(match op {
            UnaryOp::Log => (terms.below(Term::ZERO, a), "the logarithm of a number that is not positive"),
            UnaryOp::Sqrt => (terms.at_most(Term::ZERO, a), "the square root of a negative number"),
            UnaryOp::AsInt => (terms.is_whole(a), "a fraction where an integer is needed"),
            UnaryOp::AsNat => {
                let natural = [terms.is_whole(a), terms.at_most(Term::ZERO, a)];
                (terms.all(natural), "a negative or fractional value in a `nat`")
            }
            UnaryOp::AsBool => {
                let truth = [terms.equal(a, Term::ZERO), terms.equal(a, Term::ONE)];
                (terms.any(truth), "a number other than 0 and 1 as a truth value")
            }
            UnaryOp::Least | UnaryOp::Greatest => {
                let length = terms.length(a);
                (terms.below(Term::ZERO, length), "the extreme of an empty list")
            }
            _ => return None,
        })
    }

    /// What a binary operator needs of its operands, and what to call the failure.
    fn binary_requirement(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<(Term, &'static str)> {
        let terms = &mut *self.terms;
        Some(match op {
            BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Mod => (terms.differ(b, Term::ZERO), "a division by zero"),
            BinaryOp::IntPow => (terms.at_most(Term::ZERO, b), "an integer power with a negative exponent"),
            BinaryOp::Pow => {
                let (zero, natural, whole) =
                    (terms.equal(a, Term::ZERO), terms.at_most(Term::ZERO, b), terms.is_whole(b));
                let cases = [terms.below(Term::ZERO, a), terms.select(zero, natural, whole)];
                (terms.any(cases), "an undefined power")
            }
            BinaryOp::LogBase => {
                let defined = [terms.below(Term::ZERO, a), terms.below(Term::ZERO, b), terms.differ(b, Term::ONE)];
                (terms.all(defined), "an undefined logarithm")
            }
            BinaryOp::Range => {
                let whole = [terms.is_whole(a), terms.is_whole(b)];
                (terms.all(whole), "a fraction at the end of a range")
            }
            BinaryOp::Index => self.within_list(a, b),
            _ => return None,
        })
    }

    /// `a + b`, in which `[G] * x + [!G] * y` becomes one conditional.
    fn add(&mut self, a: Term, b: Term) -> Term {
        match (&*self.terms.node(a), &*self.terms.node(b)) {
            (&Node::If(condition, a, b), &Node::If(same, c, d)) if condition == same => {
                let (then, otherwise) = (self.terms.add(a, c), self.terms.add(b, d));
                self.terms.select(condition, then, otherwise)
            }
            _ => self.terms.add(a, b),
        }
    }

    /// `a * b`, in which `[G] * 3` stays a conditional.
    fn mul(&mut self, a: Term, b: Term) -> Term {
        let scaled =
            [(a, b), (b, a)].into_iter().find_map(|(x, y)| match (&*self.terms.node(x), self.terms.as_number(y)) {
                (&Node::If(condition, then, otherwise), Some(_)) => Some((condition, [then, otherwise], y)),
                _ => None,
            });
        let Some((condition, branches, factor)) = scaled else { return self.terms.mul(a, b) };
        let [then, otherwise] = branches.map(|branch| self.terms.mul(branch, factor));
        self.terms.select(condition, then, otherwise)
    }

    fn arithmetic(&mut self, op: BinaryOp, a: Term, b: Term, at: &Expr) -> Result<Term, Diagnostic> {
        use BinaryOp::*;
        let may_be_negative = |term| !self.terms.range(term).is_non_negative();
        match op {
            Mul if [(a, b), (b, a)].iter().any(|&(x, y)| self.terms.has_infinity(x) && may_be_negative(y)) => {
                return Err(misplaced_infinity(at));
            }
            Sub | Monus => _ = self.finite(b, at)?,
            Div | FloorDiv | Mod | Pow | IntPow | LogBase | Range => _ = (self.finite(a, at)?, self.finite(b, at)?),
            _ => {}
        }
        let terms = &mut *self.terms;
        Ok(match op {
            Eq => terms.equal(a, b),
            Ne => terms.differ(a, b),
            Lt => terms.below(a, b),
            Le => terms.at_most(a, b),
            Gt => terms.below(b, a),
            Ge => terms.at_most(b, a),
            And => terms.all([a, b]),
            Or => terms.any([a, b]),
            Add => self.add(a, b),
            Sub => terms.sub(a, b),
            Monus => {
                let difference = terms.sub(a, b);
                terms.max(difference, Term::ZERO)
            }
            Mul => self.mul(a, b),
            Div => terms.div(a, b),
            FloorDiv => {
                let quotient = terms.div(a, b);
                terms.floor(quotient)
            }
            Mod => terms.remainder(a, b),
            Pow | IntPow => terms.power(a, b),
            Min => terms.min(a, b),
            Max => terms.max(a, b),
            LogBase | Range | Index | Concat | In => {
                terms.operate(Operation::Binary(op), Sort::of(at.ty()), vec![a, b])
            }
        })
    }
}

fn misplaced_infinity(at: &Expr) -> Diagnostic {
    Diagnostic::error(at.span(), "infinity can only be added, compared, or multiplied by what is never negative")
}

impl Domain for Lowering<'_> {
    type Value = Lowered;
    type Error = Diagnostic;

    fn evaluate(&mut self, expr: &Expr) -> Result<Lowered, Diagnostic> {
        // Two irrational constants may have one enclosure, and so compare equal as expressions.
        let shared = self.results.get_key_value(expr).filter(|(known, _)| known.address() == expr.address());
        if let Some((_, result)) = shared {
            return Ok(result.clone());
        }
        let result = self.step(expr.written())?;
        self.results.insert(expr.clone(), result.clone());
        Ok(result)
    }

    fn constant(&mut self, value: &Value, at: &Expr) -> Result<Lowered, Diagnostic> {
        let term = match value {
            Value::Enclosed(bounds) => {
                let constant = Operation::Irrational(value.clone(), std::sync::Arc::as_ptr(bounds) as usize);
                Some(self.terms.operate(constant, Sort::Real, Vec::new()))
            }
            _ => self.terms.value(value),
        };
        let refusal = || Diagnostic::error(at.span(), format!("the constant {value} has no symbolic form"));
        Ok((term.ok_or_else(refusal)?, Vec::new()))
    }

    fn variable(&mut self, id: VarId, _: &Expr) -> Result<Lowered, Diagnostic> {
        Ok((self.terms.variable(id), Vec::new()))
    }

    fn unary(&mut self, op: UnaryOp, (a, mut hazards): Lowered, at: &Expr) -> Result<Lowered, Diagnostic> {
        use UnaryOp::*;
        let a = if op == Not { a } else { self.terms.numeric(self.finite(a, at)?) };
        if let Some((required, what)) = self.unary_requirement(op, a) {
            self.require(&mut hazards, required, what, at);
        }
        let terms = &mut *self.terms;
        let term = match op {
            Not => terms.not(a),
            Neg => terms.scale(a, -1),
            Abs => {
                let opposite = terms.scale(a, -1);
                let larger = terms.max(a, opposite);
                terms.max(larger, Term::ZERO)
            }
            Floor | AsInt | AsNat => terms.floor(a),
            Ceil => {
                let opposite = terms.scale(a, -1);
                let floor = terms.floor(opposite);
                terms.scale(floor, -1)
            }
            Round => {
                let shifted = terms.combine([(a, Rational::ONE), (Term::ONE, Rational::ONE / Rational::from(2))]);
                terms.floor(shifted)
            }
            Indicator if terms.sort(a) != Sort::List => a,
            AsBool => terms.equal(a, Term::ONE),
            Exp | Log | Sqrt | Indicator | Len | Sum | Least | Greatest => {
                terms.operate(Operation::Unary(op), Sort::of(at.ty()), vec![a])
            }
        };
        Ok((term, hazards))
    }

    fn binary(&mut self, op: BinaryOp, left: Lowered, right: Lowered, at: &Expr) -> Result<Lowered, Diagnostic> {
        let keeps_truth = matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::In);
        let [a, b] = [left.0, right.0].map(|side| if keeps_truth { side } else { self.terms.numeric(side) });
        let term = self.arithmetic(op, a, b, at)?;
        let mut hazards = Vec::new();
        for (own, other, other_is_defined) in [(left.1.clone(), b, right.1.is_empty()), (right.1, a, left.1.is_empty())]
        {
            let hidden = self.in_product && op == BinaryOp::Mul && other_is_defined && !own.is_empty();
            let hidden = if hidden { self.terms.equal(other, Term::ZERO) } else { Term::FALSE };
            let shown = self.terms.not(hidden);
            hazards.extend(self.only_if(shown, own));
        }
        if let Some((mut required, what)) = self.binary_requirement(op, a, b) {
            // `[G] * x / y` is read as `([G] * x) / y`.
            if let (true, BinaryOp::Div, &Node::If(condition, then, otherwise)) =
                (self.in_product, op, &*self.terms.node(a))
            {
                let [then, otherwise] =
                    [then, otherwise].map(|branch| if branch == Term::ZERO { Term::TRUE } else { required });
                required = self.terms.select(condition, then, otherwise);
            }
            self.require(&mut hazards, required, what, at);
        }
        Ok((term, hazards))
    }

    fn select(&mut self, condition: Lowered, then: &Expr, otherwise: &Expr, _: &Expr) -> Result<Lowered, Diagnostic> {
        let (condition, mut hazards) = condition;
        let (then, otherwise) = (self.evaluate(then)?, self.evaluate(otherwise)?);
        let opposite = self.terms.not(condition);
        hazards.extend(self.only_if(condition, then.1));
        hazards.extend(self.only_if(opposite, otherwise.1));
        Ok((self.terms.select(condition, then.0, otherwise.0), hazards))
    }

    fn list(&mut self, items: Vec<Lowered>, _: &Expr) -> Result<Lowered, Diagnostic> {
        let (items, hazards): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        Ok((self.terms.list(items), hazards.concat()))
    }

    fn store(&mut self, list: Lowered, index: Lowered, item: Lowered, at: &Expr) -> Result<Lowered, Diagnostic> {
        let mut hazards = [list.1, index.1, item.1].concat();
        let position = self.terms.numeric(index.0);
        let (required, what) = self.within_list(list.0, position);
        self.require(&mut hazards, required, what, at);
        Ok((self.terms.operate(Operation::Store, Sort::List, vec![list.0, position, item.0]), hazards))
    }

    fn comprehension(&mut self, source: Lowered, each: &Comprehension, _: &Expr) -> Result<Lowered, Diagnostic> {
        let (source, mut hazards) = source;
        let ((filter, mut inner), item) = (self.evaluate(&each.filter)?, self.evaluate(&each.item)?);
        inner.extend(self.only_if(filter, item.1));
        let terms = &mut *self.terms;
        let over = |terms: &mut Terms, filter, item| {
            terms.operate(Operation::Each(each.variable), Sort::List, vec![source, filter, item])
        };
        for hazard in inner {
            let failures = over(terms, Term::TRUE, hazard.condition);
            let condition = terms.operate(Operation::Binary(BinaryOp::In), Sort::Bool, vec![Term::TRUE, failures]);
            hazards.push(Hazard { condition, ..hazard });
        }
        Ok((over(terms, filter, item.0), hazards))
    }
}
