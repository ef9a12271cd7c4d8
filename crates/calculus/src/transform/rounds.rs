//! A loop whose rounds are independent and identically distributed, as one round and an observation.
//!
//! The rounds are alike if each writes every variable that any may write, and does so before reading it. The loop
//! renormalises for each state that it is entered in, while `observe` renormalises the whole program. The two agree if
//! every run reaches the loop and leaves it with the same probability; elsewhere the round goes in a `query` block.

use std::collections::BTreeSet;

use surely_base::{Budget, Failure, Objective, Span};
use surely_ir::program::{Block, Loop, Program, Statement, StatementKind, walk};
use surely_ir::{Expr, ExprKind, UnaryOp, VarId};

use super::{Transformed, contains, is_observation, made, map_blocks, refusal, require_determinism, written};
use crate::terms::{Term, Terms, descend};
use crate::{Rules, Transformer};

/// Replaces each loop whose rounds are independent and identically distributed by an observation.
pub fn to_observe(original: &Program, budget: &Budget) -> Result<Transformed, Failure> {
    require_determinism(original)?;
    let mut rewriter = Rewriter { program: original, budget, replaced: 0, obstacle: None, doubtful: false };
    let mut program = original.clone();
    program.body = rewriter.block(&original.body, true)?;
    for procedure in &mut program.procedures {
        procedure.body = rewriter.block(&procedure.body, false)?;
    }
    if rewriter.replaced == 0 {
        return Err(rewriter.obstacle.unwrap_or_else(|| refusal(Span::NONE, "the program has no `while` or `repeat`")));
    }
    let doubt = "Where no round of a replaced loop can end it, the loop diverged, and this program is undefined.";
    let kept = rewriter.obstacle.map(|obstacle| format!("A loop is kept: {obstacle}."));
    Ok(Transformed { program, remarks: rewriter.doubtful.then(|| doubt.to_owned()).into_iter().chain(kept).collect() })
}

struct Rewriter<'a> {
    program: &'a Program,
    budget: &'a Budget,
    replaced: usize,
    /// Why the first loop that is kept could not be replaced.
    obstacle: Option<Failure>,
    /// Whether some replaced loop was not shown to be able to end.
    doubtful: bool,
}

impl Rewriter<'_> {
    fn block(&mut self, block: &[Statement], outermost: bool) -> Result<Block, Failure> {
        let mut rewritten = Vec::new();
        for statement in block {
            self.budget.check()?;
            if let StatementKind::Loop(inner) = &statement.kind {
                match self.replace(inner, outermost.then_some(&rewritten[..])) {
                    Ok(replacement) => {
                        self.replaced += 1;
                        rewritten.extend(replacement);
                        continue;
                    }
                    Err(reason) => _ = self.obstacle.get_or_insert(refusal(statement.span, &reason)),
                }
            }
            rewritten.push(map_blocks(statement, |block| self.block(block, false))?);
        }
        Ok(rewritten)
    }

    /// What stands for a loop. `prefix` is all that runs before it, if it stands in the main program itself.
    fn replace(&mut self, inner: &Loop, prefix: Option<&[Statement]>) -> Result<Block, String> {
        use StatementKind::*;
        let mut round = [inner.body.clone(), inner.head.clone()].concat();
        if contains(self.program, &round, |kind| is_observation(kind) || matches!(kind, Tick(_)))
            || walk(&round).any(|statement| matches!(statement.kind, Return(_)))
        {
            return Err("the rounds of this loop observe, tick or return, so a failed one leaves a trace".to_owned());
        }
        let done = match inner.guard.kind() {
            ExprKind::Unary(UnaryOp::Not, done) => done.clone(),
            _ => inner.guard.clone().under(UnaryOp::Not),
        };
        let mut stale = written(&round);
        if let Some(id) = stale_read(&round, &mut stale).or(stale.first().copied()) {
            let name = &self.program.variable(id).name;
            return Err(format!(
                "the rounds of this loop are not independent: `{name}` carries a value from one to the next"
            ));
        }
        let mut terms = Terms::new(self.program, self.budget);
        let exit = self.chance(&mut terms, &round, &done);
        if exit == Some(Term::ZERO) {
            return Err("no round of this loop can end it".to_owned());
        }
        let endless = exit.and_then(|exit| {
            let exit = terms.merged(exit);
            let endless = terms.at_most(exit, Term::ZERO);
            terms.raise(endless, self.program)
        });
        self.doubtful |= endless.is_none();
        let diverges = |endless| made(If(endless, vec![made(Abort)], Vec::new()));
        let check: Block =
            endless.filter(|endless| endless.as_bool() != Some(false)).map(diverges).into_iter().collect();
        let entry = [prefix.unwrap_or_default(), &inner.head].concat();
        let is_entered = inner.body.is_empty()
            || (prefix.is_some() && inner.head.is_empty() && self.is_certain(&mut terms, &entry, &inner.guard));
        let is_uniform = prefix.zip(exit).is_some_and(|(prefix, exit)| {
            let may_not_arrive =
                |kind: &StatementKind| matches!(kind, Abort | Await(_) | Loop(_) | Call { .. } | Return(_));
            let is_random = |kind: &StatementKind| matches!(kind, Draw(..) | Choice(..));
            !contains(self.program, prefix, may_not_arrive)
                && (terms.variables([exit]).is_disjoint(&written(prefix)) || !contains(self.program, prefix, is_random))
        });
        round.push(made(Observe(done)));
        let entered = [check, if is_entered && is_uniform { round } else { vec![made(Normalise(round))] }].concat();
        if is_entered {
            return Ok(entered);
        }
        Ok([inner.head.clone(), vec![made(If(inner.guard.clone(), entered, Vec::new()))]].concat())
    }

    /// The probability that some statements do not end with a condition false, if they have no loop.
    fn chance(&self, terms: &mut Terms, block: &[Statement], condition: &Expr) -> Option<Term> {
        let condition = terms.lower(condition).ok()?;
        let (post, rules) = (terms.indicator(condition), Rules { violated: Term::ONE, ..Rules::wlp(Objective::Min) });
        let system = Transformer::new(self.program, terms, rules, self.budget).statements(block, post).ok()?;
        system.equations.is_empty().then_some(system.root)
    }

    fn is_certain(&self, terms: &mut Terms, prefix: &[Statement], condition: &Expr) -> bool {
        let chance = self.chance(terms, prefix, condition);
        chance.is_some_and(|chance| terms.starting(self.program).apply(terms, chance) == Term::ONE)
    }
}

/// A variable of `stale` that a block may read before it writes it. Those that it surely writes are taken out.
pub(super) fn stale_read(block: &[Statement], stale: &mut BTreeSet<VarId>) -> Option<VarId> {
    use StatementKind::*;
    let among = |expr: &Expr, stale: &BTreeSet<VarId>| expr.variables().intersection(stale).next().copied();
    block.iter().find_map(|statement| {
        descend(|| {
            if let Loop(inner) = &statement.kind {
                let read = stale_read(&inner.head, stale).or_else(|| among(&inner.guard, stale));
                return read.or_else(|| stale_read(&inner.body, &mut stale.clone()));
            }
            if let Some(id) = statement.kind.expressions().into_iter().find_map(|expr| among(expr, stale)) {
                return Some(id);
            }
            match &statement.kind {
                If(_, first, second) | Choice(_, first, second) => {
                    let mut other = stale.clone();
                    let read = stale_read(first, stale).or_else(|| stale_read(second, &mut other));
                    stale.append(&mut other);
                    return read;
                }
                For(variable, list, body) => {
                    let mut inside = stale.clone();
                    inside.remove(variable);
                    let read = stale_read(body, &mut inside);
                    let is_run = list.variables().is_empty()
                        && list.evaluate(&[]).is_ok_and(|items| items.as_list().is_some_and(|items| !items.is_empty()));
                    if is_run {
                        *stale = inside;
                    }
                    return read;
                }
                Normalise(body) | Atomic(body) => return stale_read(body, stale),
                Abort => stale.clear(),
                other => stale.retain(|&id| Some(id) != other.target()),
            }
            None
        })
    })
}
