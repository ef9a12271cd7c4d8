//! Terms as a domain of the expression language. Lists of known length are worked on item by item.

use surely_base::{Failure, Span};
use surely_ir::{BinaryOp, Comprehension, Domain, Expr, UnaryOp, Value, VarId};

use super::{Status, Symbolic, Term};

impl Symbolic {
    pub(super) fn operate(&mut self, op: BinaryOp, left: &Term, right: &Term, span: Span) -> Result<Term, Failure> {
        self.apply(&[left, right], span, |both| op.apply(both[0], both[1]))
    }

    /// Evaluates two alternatives, of which each can fault only where it is the one taken.
    fn either(
        &mut self,
        condition: &Term,
        then: impl FnOnce(&mut Self) -> Result<Term, Failure>,
        otherwise: impl FnOnce(&mut Self) -> Result<Term, Failure>,
    ) -> Result<Term, Failure> {
        if condition.as_constant().is_some() {
            return if condition.is(&true.into()) { then(self) } else { otherwise(self) };
        }
        let (then, otherwise) = (self.apart(then)?, self.apart(otherwise)?);
        let status = self.merge(condition, &then.1, &otherwise.1)?;
        self.follow(status)?;
        self.merge(condition, &then.0, &otherwise.0)
    }

    /// For each position of a list that it may have, whether it has it and the item there.
    pub(super) fn elements(&mut self, list: &Term) -> Result<Vec<(Term, Term)>, Failure> {
        if let Some(items) = list.items() {
            return Ok(items.into_iter().map(|item| (Term::Constant(true.into()), item)).collect());
        }
        let longest =
            list.results().iter().filter_map(Value::as_list).max_by_key(|items| items.len()).unwrap_or_default();
        self.spend(longest.len() * list.results().len())?;
        let element = |(at, filler): (usize, &Value)| {
            let item = |list: &Value| list.as_list().and_then(|items| items.get(at)).cloned();
            (
                list.map(|list| item(list).is_some().into()),
                list.map(|list| item(list).unwrap_or_else(|| filler.clone())),
            )
        };
        Ok(longest.iter().enumerate().map(element).collect())
    }

    /// For each of `length` positions, whether an index is that one. The run faults where it is none.
    fn positions(&mut self, index: &Term, length: usize, span: Span) -> Result<Vec<Term>, Failure> {
        let all = Value::list((0..length as i64).map(Value::Int));
        let index = self.operate(BinaryOp::Index, &Term::Constant(all.clone()), index, span)?;
        self.spend(length * index.results().len())?;
        Ok(all.as_list().into_iter().flatten().map(|position| index.map(|index| (index == position).into())).collect())
    }

    fn fold(&mut self, op: BinaryOp, items: &[Term], span: Span) -> Result<Term, Failure> {
        items[1..].iter().try_fold(items[0].clone(), |so_far, item| self.operate(op, &so_far, item, span))
    }

    fn concatenate(&mut self, front: &Term, back: &Term, span: Span) -> Result<Term, Failure> {
        match front.items().zip(back.items()) {
            Some((front, back)) => self.spend(front.len() + back.len()).map(|()| Term::list([front, back].concat())),
            None => self.operate(BinaryOp::Concat, front, back, span),
        }
    }

    /// Whether two terms are equal.
    fn equal(&mut self, left: &Term, right: &Term, span: Span) -> Result<Term, Failure> {
        let apart = matches!(left, Term::List(_)) || matches!(right, Term::List(_));
        match apart.then(|| left.items().zip(right.items())).flatten() {
            Some((a, b)) if a.len() != b.len() => Ok(Term::Constant(false.into())),
            Some((a, b)) => {
                let each = a.iter().zip(&b).map(|(a, b)| self.equal(a, b, span)).collect::<Result<Vec<_>, _>>()?;
                self.fold(BinaryOp::And, &each, span)
            }
            None => self.operate(BinaryOp::Eq, left, right, span),
        }
    }
}

/// The position that a term is in every world, if a list of this length has it.
fn fixed(index: &Term, length: usize) -> Option<usize> {
    usize::try_from(index.as_constant()?.as_small()?).ok().filter(|&at| at < length)
}

impl Domain for Symbolic {
    type Value = Term;
    type Error = Failure;

    fn constant(&mut self, value: &Value, _: &Expr) -> Result<Term, Failure> {
        Ok(Term::Constant(value.clone()))
    }

    fn variable(&mut self, id: VarId, _: &Expr) -> Result<Term, Failure> {
        Ok(self.variables[id.index()].clone())
    }

    fn unary(&mut self, op: UnaryOp, operand: Term, at: &Expr) -> Result<Term, Failure> {
        match (op, &operand) {
            (UnaryOp::Len, Term::List(items)) => Ok(Term::Constant(Value::Int(items.len() as i64))),
            (UnaryOp::Sum, Term::List(items)) => {
                self.fold(BinaryOp::Add, &[&[Term::Constant(Value::Int(0))], &items[..]].concat(), at.span())
            }
            (UnaryOp::Least, Term::List(items)) => self.fold(BinaryOp::Min, items, at.span()),
            (UnaryOp::Greatest, Term::List(items)) => self.fold(BinaryOp::Max, items, at.span()),
            (UnaryOp::Indicator, Term::List(items)) => {
                Ok(Term::list(items.iter().map(|item| self.unary(op, item.clone(), at)).collect::<Result<_, _>>()?))
            }
            _ => self.apply(&[&operand], at.span(), |only| op.apply(only[0])),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Term, right: Term, at: &Expr) -> Result<Term, Failure> {
        let span = at.span();
        match (op, &left, &right) {
            (BinaryOp::Index, Term::List(items), _) => match fixed(&right, items.len()) {
                Some(position) => Ok(items[position].clone()),
                None => {
                    let positions = self.positions(&right, items.len(), span)?;
                    let mut candidates = positions.iter().zip(items.iter()).filter(|(here, _)| !here.is(&false.into()));
                    let first = candidates.next().map_or(&items[0], |(_, item)| item).clone();
                    candidates.try_fold(first, |so_far, (here, item)| self.merge(here, item, &so_far))
                }
            },
            (BinaryOp::Monus, ..) => self.monus(&left, &right, span),
            (BinaryOp::Concat, ..) => self.concatenate(&left, &right, span),
            (BinaryOp::In, _, Term::List(items)) => {
                let each = items.iter().map(|item| self.equal(&left, item, span)).collect::<Result<Vec<_>, _>>()?;
                self.fold(BinaryOp::Or, &each, span)
            }
            (BinaryOp::Eq, ..) => self.equal(&left, &right, span),
            (BinaryOp::Ne, ..) => Ok(self.equal(&left, &right, span)?.map(|same| (*same != true.into()).into())),
            _ => self.operate(op, &left, &right, span),
        }
    }

    fn select(&mut self, condition: Term, then: &Expr, otherwise: &Expr, _: &Expr) -> Result<Term, Failure> {
        self.either(&condition, |this| this.evaluate(then), |this| this.evaluate(otherwise))
    }

    fn list(&mut self, items: Vec<Term>, _: &Expr) -> Result<Term, Failure> {
        Ok(Term::list(items))
    }

    fn store(&mut self, list: Term, index: Term, item: Term, at: &Expr) -> Result<Term, Failure> {
        let Some(mut items) = list.items() else {
            return self.apply(&[&list, &index, &item], at.span(), |all| {
                surely_ir::store(all[0].clone(), all[1], all[2].clone())
            });
        };
        self.spend(items.len() / 4)?;
        if let Some(position) = fixed(&index, items.len()) {
            items[position] = item;
        } else {
            for (here, old) in self.positions(&index, items.len(), at.span())?.iter().zip(&mut items) {
                *old = self.merge(here, &item, old)?;
            }
        }
        Ok(Term::list(items))
    }

    fn comprehension(&mut self, source: Term, each: &Comprehension, at: &Expr) -> Result<Term, Failure> {
        let slot = each.variable.index();
        if self.variables.len() <= slot {
            self.variables.resize(slot + 1, Status::Running.term());
        }
        let (outer, nothing) = (self.variables[slot].clone(), || Term::Constant(Value::list([])));
        let (mut front, mut back) = (nothing(), Vec::new());
        for (present, element) in self.elements(&source)? {
            self.variables[slot] = element;
            let kept = self.select(present, &each.filter, &Expr::literal(false), at)?;
            let added =
                self.either(&kept, |this| Ok(Term::list(vec![this.evaluate(&each.item)?])), |_| Ok(nothing()))?;
            match added.items() {
                Some(items) => back.extend(items),
                None => {
                    front = self.concatenate(&front, &Term::list(std::mem::take(&mut back)), at.span())?;
                    front = self.concatenate(&front, &added, at.span())?;
                }
            }
        }
        self.variables[slot] = outer;
        self.concatenate(&front, &Term::list(back), at.span())
    }
}
