//! Hoisting: each random choice is weighted by the probability of passing the observations after it.
//!
//! That probability is wlp(1), a greatest fixed point at a loop. It is found here as 1 minus the probability of a
//! violation, which is a least one.

use surely_base::{Budget, Failure, Objective, Span};
use surely_ir::program::{Block, Law, Program, Statement, StatementKind};
use surely_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, VarId};

use super::table::{Solve, tabulate, vanishing};
use super::{
    Transformed, add_variable, contains, is_observation, made, map_blocks, refusal, repetition, without_observations,
    written,
};
use crate::print::Printer;
use crate::terms::{State, Term, Terms, descend};
use crate::{Rules, System, Transformer};

/// The most outcomes of a draw that are given weights of their own.
const MAX_OUTCOMES: usize = 1024;

/// Moves the observations of a program into its random choices, leaving none.
pub fn hoist(original: &Program, solve: Solve, budget: &Budget) -> Result<Transformed, Failure> {
    without_observations(original, || hoisted(original, solve, budget))
}

fn hoisted(original: &Program, solve: Solve, budget: &Budget) -> Result<Transformed, Failure> {
    let mut program = original.clone();
    program.body = without_for(&mut program, &original.body)?;
    let (mut terms, rules) = (Terms::new(&program, budget), Rules { violated: Term::ONE, ..Rules::wp(Objective::Max) });
    let mut transformer = Transformer::new(&program, &mut terms, rules, budget);
    let system = transformer.program(Term::ZERO)?;
    if system.loose {
        return Err(refusal(Span::NONE, "observations cannot be hoisted through a recursive procedure"));
    }
    let (meanings, fixed) = solution(transformer.terms, &program, &system, solve, budget)?;
    let mut hoister = Hoister { program: &program, transformer, system, meanings };
    let root = hoister.transformer.terms.binding(&fixed).apply(hoister.transformer.terms, hoister.system.root);
    let evidence = hoister.passing(root);
    if evidence == Term::ZERO {
        return Err(refusal(Span::NONE, "almost every run violates an observation, so cwp is undefined"));
    }
    let fix = |(&id, value): (&VarId, &surely_ir::Value)| made(StatementKind::Assign(id, Expr::literal(value.clone())));
    let body = [fixed.iter().map(fix).collect(), hoister.block(&program.body, Term::ZERO)?].concat();
    let mut remarks = Vec::new();
    if let Some(text) = Printer::new(&program, []).term(&mut terms, evidence).filter(|text| text.len() < 200) {
        remarks.push(format!("The observations held with probability {text}."));
    }
    if terms.below(Term::ZERO, evidence) != Term::TRUE {
        remarks.push(
            "Where no run could pass the observations, cwp was undefined, and this program means nothing.".to_owned(),
        );
    }
    if !fixed.is_empty() {
        remarks
            .push("The loops were solved for the initial values that are assigned first; -c gives others.".to_owned());
    }
    program.body = body;
    Ok(Transformed { program, remarks })
}

/// The probability of a violation at the head of each loop, and the inputs that had to be fixed to find it.
fn solution(
    terms: &mut Terms,
    program: &Program,
    system: &System,
    solve: Solve,
    budget: &Budget,
) -> Result<(Vec<Term>, State), Failure> {
    let (mut system, zero) = (system.clone(), vanishing(terms, system));
    let mut settle = |term| {
        terms.interpret(
            term,
            |terms, index, at| if zero[index] { Term::ZERO } else { terms.unknown(index, at.to_vec()) },
        )
    };
    system.root = settle(system.root);
    for equation in &mut system.equations {
        (equation.step, equation.exit) = (settle(equation.step), settle(equation.exit));
        (equation.invariant, equation.variant) = (None, None);
    }
    if !terms.has_unknown(system.root) {
        return Ok((vec![Term::ZERO; zero.len()], State::new()));
    }
    system.prune(terms, &[].into());
    let fixed: State =
        terms.variables([system.root]).into_iter().map(|id| (id, program.variable(id).initial.clone())).collect();
    system.root = terms.binding(&fixed).apply(terms, system.root);
    Ok((tabulate(terms, &system, solve, budget)?, fixed))
}

/// A block with `while` for `for`, so that each statement has one expectation after it.
fn without_for(program: &mut Program, block: &[Statement]) -> Result<Block, Failure> {
    use StatementKind::{Assign, For};
    let mut rewritten = Vec::new();
    for statement in block {
        let statement = map_blocks(statement, |block| without_for(program, block))?;
        let For(variable, list, body) = statement.kind else {
            rewritten.push(statement);
            continue;
        };
        let mut saved = |name, value: &Expr| {
            let id = add_variable(program, name, value.ty().clone());
            rewritten.push(made(Assign(id, value.clone())));
            (id, program.read(id))
        };
        let ((counter, position), guard, item) = match list.kind() {
            ExprKind::Binary(BinaryOp::Range, first, last) => {
                let last = if last.as_constant().is_some() { last.clone() } else { saved("last", last).1 };
                let counter = saved("next", &first.clone().with_type(Type::Int));
                (counter.clone(), counter.1.clone().with(BinaryOp::Le, last), counter.1)
            }
            _ => {
                let (items, counter) = (saved("items", &list).1, saved("next", &Expr::literal(0)));
                let guard = counter.1.clone().with(BinaryOp::Lt, items.clone().under(UnaryOp::Len));
                (counter.clone(), guard, items.with(BinaryOp::Index, counter.1))
            }
        };
        let advance = [Assign(variable, item), Assign(counter, position.with(BinaryOp::Add, Expr::literal(1)))];
        let body = advance.into_iter().map(made).chain(body).collect();
        rewritten.push(Statement { kind: repetition(Vec::new(), guard, body), span: statement.span });
    }
    Ok(rewritten)
}

struct Hoister<'a> {
    program: &'a Program,
    transformer: Transformer<'a>,
    system: System,
    meanings: Vec<Term>,
}

impl Hoister<'_> {
    /// The probability of passing, from that of a violation.
    fn passing(&mut self, violation: Term) -> Term {
        let terms = &mut *self.transformer.terms;
        let violation = self.system.solve(terms, violation, &self.meanings);
        let passing = terms.sub(Term::ONE, violation);
        terms.merged(passing)
    }

    /// The probability of a violation from the start of a block on.
    fn ahead(&self, block: &[Statement], after: Term) -> Term {
        block.first().and_then(|first| self.transformer.before(first)).unwrap_or(after)
    }

    fn block(&mut self, block: &[Statement], after: Term) -> Result<Block, Failure> {
        let kept =
            block.iter().enumerate().filter(|(_, statement)| !matches!(statement.kind, StatementKind::Observe(_)));
        let rewrite = |(position, statement): (usize, &Statement)| {
            let after = self.ahead(&block[position + 1..], after);
            Ok(Statement { kind: descend(|| self.statement(statement, after))?, span: statement.span })
        };
        kept.map(rewrite).collect()
    }

    fn statement(&mut self, statement: &Statement, after: Term) -> Result<StatementKind, Failure> {
        use StatementKind::*;
        let (own, span) = (std::slice::from_ref(statement), statement.span);
        Ok(match &statement.kind {
            If(condition, first, second) => {
                If(condition.clone(), self.block(first, after)?, self.block(second, after)?)
            }
            Choice(p, first, second) => {
                let heads = self.transformer.terms.lower(p)?;
                let tails = self.transformer.terms.sub(Term::ONE, heads);
                let branches =
                    [(heads, first), (tails, second)].map(|(p, block)| (p, self.passing(self.ahead(block, after))));
                let p = self.reweigh(&branches, span)?.map_or_else(|| p.clone(), |weights| weights[0].clone());
                Choice(p, self.block(first, after)?, self.block(second, after)?)
            }
            Draw(target, law) => match self.draw(*target, law, after, span)? {
                Law::Flip(p) if p == Expr::literal(0) || p == Expr::literal(1) => {
                    Assign(*target, p.under(UnaryOp::AsBool))
                }
                Law::Bernoulli(p) if p == Expr::literal(0) || p == Expr::literal(1) => Assign(*target, p),
                Law::Weighted(pairs) if pairs.len() == 1 => Assign(*target, pairs[0].0.clone()),
                law => Draw(*target, law),
            },
            Loop(inner) => {
                let again = self.ahead(own, after);
                let (round, terms) = (self.ahead(&inner.body, again), &mut *self.transformer.terms);
                let guard = terms.lower(&inner.guard)?;
                let tested = terms.select(guard, round, after);
                repetition(self.block(&inner.head, tested)?, inner.guard.clone(), self.block(&inner.body, again)?)
            }
            Weigh(..) => return Err(refusal(span, "soft evidence cannot be hoisted")),
            Call { .. } | Normalise(_) => {
                let passing = self.passing(after);
                let matters = !self.transformer.terms.variables([passing]).is_disjoint(&written(own));
                let is_random = contains(self.program, own, |kind| matches!(kind, Draw(..) | Choice(..)));
                if contains(self.program, own, is_observation) || (is_random && (matters || self.may_diverge(own))) {
                    return Err(refusal(span, "observations cannot be hoisted into a procedure or a `query` block"));
                }
                statement.kind.clone()
            }
            other => other.clone(),
        })
    }

    fn may_diverge(&self, block: &[Statement]) -> bool {
        contains(self.program, block, |kind| matches!(kind, StatementKind::Abort | StatementKind::Loop(_)))
    }

    fn draw(&mut self, target: VarId, law: &Law<Expr>, after: Term, span: Span) -> Result<Law<Expr>, Failure> {
        let passing = self.passing(after);
        let terms = &mut *self.transformer.terms;
        if !terms.mentions(passing, target) {
            return Ok(law.clone());
        }
        let lowered = law.try_map(|parameter| terms.lower(parameter))?;
        let reason = "the observations depend on this draw, and its outcomes are too many or not fixed";
        let outcomes = terms.outcomes(&lowered, MAX_OUTCOMES).ok_or_else(|| refusal(span, reason))?;
        let branches: Vec<_> = outcomes.iter().map(|&(p, value)| (p, terms.assign(passing, target, value))).collect();
        let Some(weights) = self.reweigh(&branches, span)? else { return Ok(law.clone()) };
        Ok(match law {
            Law::Flip(_) => Law::Flip(weights[0].clone()),
            Law::Bernoulli(_) => Law::Bernoulli(weights[0].clone()),
            _ => {
                let possible = outcomes.into_iter().zip(weights).filter(|(_, weight)| *weight != Expr::literal(0));
                let pairs = possible.map(|((_, value), weight)| Ok((self.raise(value, span)?, weight)));
                Law::Weighted(pairs.collect::<Result<_, Failure>>()?)
            }
        })
    }

    /// The new probabilities of branches, given the old ones and those of passing. None if they are the old ones.
    fn reweigh(&mut self, branches: &[(Term, Term)], span: Span) -> Result<Option<Vec<Expr>>, Failure> {
        if branches.iter().all(|branch| branch.1 == branches[0].1) {
            return Ok(None);
        }
        let terms = &mut *self.transformer.terms;
        let shares: Vec<Term> = branches.iter().map(|&(p, passing)| terms.mul(p, passing)).collect();
        let total = terms.sum(shares.clone());
        let total = terms.merged(total);
        if total == Term::ZERO {
            return Ok(None);
        }
        let weight = |share| {
            let weight = self.transformer.terms.quotient(share, total);
            self.raise(weight, span)
        };
        shares.into_iter().map(weight).collect::<Result<_, _>>().map(Some)
    }

    fn raise(&mut self, term: Term, span: Span) -> Result<Expr, Failure> {
        let expr = self.transformer.terms.raise(term, self.program);
        expr.ok_or_else(|| refusal(span, "the new probabilities here are too large to write down"))
    }
}
