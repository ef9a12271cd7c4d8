//! The queries about a program, as numbers to read off its runs and statistics of those.

use surely_base::{Failure, Span};
use surely_ir::program::{Program, StatementKind};
use surely_ir::query::{Named, Query, QueryKind, restricted};
use surely_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};
use surely_sampling::{Column, Experiment, Key, Statistic, Target};
use surely_simulation::program::{Compiled, Mode, Reading};

use super::Loaded;
use crate::sampling::{Question, Study};
use crate::{Job, Sampling};

const ANY: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

pub(super) fn study(
    loaded: &mut Loaded,
    texts: &[String],
    sampling: &Sampling,
    job: &mut Job,
) -> Result<Study<'static>, Failure> {
    let queries = match summaries(&loaded.unit.program).filter(|_| texts.is_empty()) {
        Some(summaries) => summaries,
        None => loaded.queries(texts, job),
    };
    let program = &loaded.unit.program;
    let mut readings = Readings { program, list: Vec::new() };
    let question = |(text, query): (String, Result<Query, Failure>)| {
        let keys = match &query {
            Ok(Query { kind: QueryKind::Distribution(of, _), .. }) => of.iter().map(|part| part.name.clone()).collect(),
            _ => Vec::new(),
        };
        Question { text, name: None, target: query.and_then(|query| readings.target(&query)), keys }
    };
    let questions = queries.into_iter().map(question).collect();
    let drawn = scalars(program).filter(|_| sampling.draws);
    let draws =
        drawn.map(|part| (part.name.clone(), readings.column(Reading::Number(part.expr.clone(), f64::NAN)))).collect();
    let mode = Mode { uniform: sampling.uniform, traced: sampling.traced };
    let experiment: Box<dyn Experiment> = match &job.settings.scheduler {
        Some(scheduler) if !sampling.traced => Box::new(loaded.induced(scheduler, readings.list, job)?),
        Some(_) => {
            return Err(Failure::Refused(
                "a run under a scheduler has no trace; `surely export` draws them all".into(),
            ));
        }
        None => Box::new(Compiled::new(program, readings.list, mode, job.sources(), &job.settings.budget)?),
    };
    Ok(Study { experiment: Some(experiment), questions, draws })
}

fn scalars(program: &Program) -> impl Iterator<Item = &Named> {
    program.shown.iter().filter(|part| part.expr.ty().element().is_none())
}

/// What is shown of a program that asks nothing and has real variables, whose joint values would all differ.
fn summaries(program: &Program) -> Option<Vec<(String, Result<Query, Failure>)>> {
    let is_real = |part: &Named| *part.expr.ty().element().unwrap_or(part.expr.ty()) == Type::Real;
    let summary = |part: &Named| {
        let mean = ("E", QueryKind::Expectation(part.expr.clone(), None));
        [mean, ("Dist", QueryKind::Distribution(vec![part.clone()], None))].map(|(name, kind)| {
            let text = format!("{name}[{}]", part.name);
            (text.clone(), Ok(Query { kind, objective: None, text, span: Span::NONE }))
        })
    };
    let applies = program.queries.is_empty() && program.shown.iter().any(is_real) && scalars(program).next().is_some();
    applies.then(|| scalars(program).flat_map(summary).collect())
}

struct Readings<'a> {
    program: &'a Program,
    list: Vec<Reading>,
}

impl Readings<'_> {
    fn column(&mut self, reading: Reading) -> Column {
        self.list.iter().position(|known| *known == reading).unwrap_or_else(|| {
            self.list.push(reading);
            self.list.len() - 1
        })
    }

    fn number(&mut self, f: &Expr, given: Option<&Expr>, if_diverged: f64) -> Column {
        self.column(Reading::Number(restricted(&f.clone().under(UnaryOp::Indicator), given), if_diverged))
    }

    fn mean(&mut self, f: &Expr, given: Option<&Expr>, if_diverged: f64) -> Statistic {
        let is_event = *f.ty() == Type::Bool || matches!(f.kind(), ExprKind::Unary(UnaryOp::Indicator, _));
        let column = self.number(f, given, if_diverged);
        if is_event { Statistic::Probability(column) } else { Statistic::Mean(column, self.range(f, if_diverged)) }
    }

    fn target(&mut self, query: &Query) -> Result<Target, Failure> {
        use QueryKind::*;
        if query.objective.is_some() && self.program.nondeterminism().is_some() {
            return Err(Failure::Refused(
                "sampling follows one scheduler; `check` finds the least and the greatest value".into(),
            ));
        }
        let always = Expr::literal(true);
        let given = match &query.kind {
            Expectation(_, given) | Probability(_, given) | Variance(_, given) | Distribution(_, given) => {
                given.as_ref()
            }
            Nori(_) => Some(&always),
            _ => None,
        };
        let statistic = match &query.kind {
            Expectation(f, _) | Probability(f, _) | Cwp(f) | Nori(f) => self.mean(f, given, 0.0),
            Terminates => self.mean(&always, None, 0.0),
            Cwlp(g) => self.mean(g, None, 1.0),
            Variance(f, _) => Statistic::Variance(self.number(f, given, 0.0)),
            Evidence => Statistic::Evidence,
            Runtime => {
                let refunds =
                    |kind: &StatementKind| matches!(kind, StatementKind::Tick(cost) if self.extremes(cost).0 < 0.0);
                let range = if self.program.find(refunds).is_some() { ANY } else { (0.0, f64::INFINITY) };
                Statistic::Mean(self.column(Reading::Ticks), range)
            }
            Wp(f) => Statistic::Integral(self.number(f, None, 0.0), self.range(f, 0.0)),
            Wlp(g) => Statistic::Integral(self.number(g, None, 1.0), self.range(g, 1.0)),
            Distribution(of, _) => {
                let key = |part: &Named| {
                    // Where the condition fails the run does not count, so its key must not be evaluated.
                    let idle = Expr::literal(part.expr.ty().default_value());
                    let expr =
                        Expr::conditional(given.unwrap_or(&always).clone(), part.expr.clone(), idle, part.expr.span());
                    Key { column: self.column(Reading::Key(expr)), real: *part.expr.ty() == Type::Real }
                };
                Statistic::Table(of.iter().map(key).collect())
            }
            MostProbable(..) | Independent(..) | Temporal => {
                return Err(Failure::Refused("samples cannot settle this kind of query; `check` can".into()));
            }
        };
        Ok(Target { statistic, given: given.map(|event| self.number(event, None, 0.0)) })
    }

    /// Bounds on an expression that its form shows, widened to take in what a run that diverges counts as.
    fn range(&self, f: &Expr, if_diverged: f64) -> (f64, f64) {
        let (least, greatest) = self.extremes(f);
        (least.min(if_diverged), greatest.max(if_diverged))
    }

    fn extremes(&self, f: &Expr) -> (f64, f64) {
        f.descend(|| match f.kind() {
            _ if *f.ty() == Type::Bool => (0.0, 1.0),
            ExprKind::Constant(value) => (value.approximate(), value.approximate()),
            ExprKind::Variable(id) if self.program.variable(*id).natural => (0.0, f64::INFINITY),
            ExprKind::Unary(UnaryOp::Abs | UnaryOp::Len, _) | ExprKind::Binary(BinaryOp::Monus, ..) => {
                (0.0, f64::INFINITY)
            }
            ExprKind::Unary(UnaryOp::Indicator, inner) => self.extremes(inner),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Mul), left, right) => {
                match (self.extremes(left), self.extremes(right)) {
                    ((a, b), (c, d)) if *op == BinaryOp::Add => (a + c, b + d),
                    ((a, b), (c, d)) if a >= 0.0 && c >= 0.0 && b > 0.0 && d > 0.0 => (a * c, b * d),
                    _ => ANY,
                }
            }
            _ => ANY,
        })
    }
}
