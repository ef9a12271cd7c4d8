//! Probabilities and expectations within rules.
//!
//! Each is handed to the program as a float. The float remembers what it stands for, so that a comparison is decided by
//! the true value, which is computed more precisely, and at last exactly, until it is.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_base::number::rational::from_shortest_decimal;
use surely_base::{Accuracy, Diagnostic, Failure, Objective, Outcome, Quantity, Rational};
use surely_prolog::{Atom, Engine, Error, Indicator, Number, Reply, Term};

use super::Effort;
use crate::Explainer;
use crate::analysis::arguments;
use crate::explainer::Builtin;
use crate::factoring::Prices;
use crate::grammar::{Nonterminal, Obstacle, Symbol, Traits};
use crate::grounding::misuse;
use crate::reading::{fraction, parts};

const BUILTINS: &[(&str, usize, Builtin)] = &[
    ("prob", 2, |explainer, engine, given| explainer.measure_to_scale(engine, Kind::Probability(None), given)),
    ("log_prob", 2, |explainer, engine, given| explainer.measure_logarithm(engine, Kind::Probability(None), given)),
    ("prob", 3, |explainer, engine, given| {
        explainer.measure(engine, Kind::Probability(None), given[0], Some(given[1]), given[2])
    }),
    ("prob_min", 2, |explainer, engine, given| {
        explainer.measure(engine, Kind::Probability(Some(Objective::Min)), given[0], None, given[1])
    }),
    ("prob_max", 2, |explainer, engine, given| {
        explainer.measure(engine, Kind::Probability(Some(Objective::Max)), given[0], None, given[1])
    }),
    ("viterbi", 2, |explainer, engine, given| explainer.measure_to_scale(engine, Kind::Viterbi, given)),
    ("expected_reward", 2, |explainer, engine, given| {
        explainer.measure(engine, Kind::Reward(None), given[0], None, given[1])
    }),
    ("expected_reward", 3, optimal_reward),
    ("subquery", 3, subquery),
    ("$decide", 3, decide),
];

/// The precision that is tried for a comparison before fractions are.
const FINE: f64 = 1e-12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Probability(Option<Objective>),
    Reward(Option<Objective>),
    /// The probability of the likeliest explanation.
    Viterbi,
}

/// Something whose value can be computed to any accuracy.
#[derive(Clone, Copy)]
struct Measure {
    kind: Kind,
    goal: Nonterminal,
    given: Option<Nonterminal>,
    /// Which set of commitments is meant.
    position: usize,
}

type Call = (Kind, Term, Option<Term>);

/// An answer of a measured goal, its float, and what that stands for.
type Measured = (Term, f64, Measure, Quantity);

#[derive(Default)]
pub(crate) struct Measures {
    calls: FxHashMap<Call, Vec<Measured>>,
    running: FxHashSet<Call>,
    /// For the bits of a float, what it last stood for.
    floats: FxHashMap<u64, (Measure, Quantity)>,
    has_underflowed: bool,
}

impl Measures {
    pub(crate) fn forget(&mut self) {
        self.calls.clear();
    }
}

/// Unifies a live goal and a result with each stored answer and its float.
fn each_float(engine: &mut Engine, wanted: [Term; 2], floats: Vec<(Term, f64)>) -> Reply {
    let terms = &mut engine.terms;
    let case = |(answer, float)| {
        let parts = [terms.instantiate(answer), terms.new_number(&Number::Float(float))];
        (terms.new_compound(Atom::MINUS, &parts), None)
    };
    let cases = floats.into_iter().map(case).collect();
    Reply::Each(terms.new_compound(Atom::MINUS, &wanted), cases)
}

fn optimal_reward(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let objective = match parts(&engine.terms, given[1]) {
        Some(("min", [])) => Objective::Min,
        Some(("max", [])) => Objective::Max,
        _ => return Err(misuse(engine, "the second argument of `expected_reward/3` is `min` or `max`".to_owned())),
    };
    explainer.measure(engine, Kind::Reward(Some(objective)), given[0], None, given[2])
}

fn subquery(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let list = engine.terms.store(given[2]);
    let observed = engine
        .terms
        .list_items(list)
        .ok_or_else(|| misuse(engine, "the evidence of `subquery/3` is not a list".to_owned()))?;
    let evidence = (!observed.is_empty()).then(|| engine.terms.nest(Atom::COMMA, &observed, Term::TRUE));
    explainer.measure(engine, Kind::Probability(None), given[0], evidence, given[1])
}

impl Explainer {
    pub(crate) fn install_measures(&self, engine: &mut Engine) {
        self.define(engine, BUILTINS);
    }

    fn measure(
        &self,
        engine: &mut Engine,
        kind: Kind,
        goal: Term,
        given: Option<Term>,
        result: Term,
    ) -> Result<Reply, Error> {
        let solutions = self.measured(engine, kind, goal, given)?;
        let (state, mut floats) = (&mut *self.state(), Vec::new());
        for (answer, float, measure, value) in solutions {
            if float > 0.0 && !float.is_normal() && !std::mem::replace(&mut state.measures.has_underflowed, true) {
                let warning = Diagnostic::warning(engine.call_site(), "this probability is too small for a float");
                state.warnings.push(warning.with_help("comparisons hold, but arithmetic needs `log_prob/2`"));
            }
            state.measures.floats.insert(float.to_bits(), (measure, value));
            floats.push((answer, float));
        }
        Ok(each_float(engine, [goal, result], floats))
    }

    /// Answers `prob/2` or `viterbi/2`, which follow the flag `log_scale`.
    fn measure_to_scale(&self, engine: &mut Engine, kind: Kind, given: &[Term]) -> Result<Reply, Error> {
        if self.state().reading.has_log_scale {
            return self.measure_logarithm(engine, kind, given);
        }
        self.measure(engine, kind, given[0], None, given[1])
    }

    fn measure_logarithm(&self, engine: &mut Engine, kind: Kind, given: &[Term]) -> Result<Reply, Error> {
        let logarithm = |(answer, float, _, value): Measured| match value.enclosure() {
            Some(bounds) if !float.is_normal() => (answer, bounds.midpoint().approximate_ln()),
            _ => (answer, float.ln()),
        };
        let floats = self.measured(engine, kind, given[0], None)?.into_iter().map(logarithm).collect();
        Ok(each_float(engine, [given[0], given[1]], floats))
    }

    fn measured(
        &self,
        engine: &mut Engine,
        kind: Kind,
        goal: Term,
        given: Option<Term>,
    ) -> Result<Vec<Measured>, Error> {
        let call = (kind, engine.terms.store(goal), given.map(|given| engine.terms.store(given)));
        self.state().make_probabilistic();
        self.prepare(engine)?;
        self.state().model.iter_mut().for_each(|model| model.walks.note_other_use());
        let known = self.state().measures.calls.get(&call).cloned();
        Ok(match known {
            Some(known) => known,
            None if !self.state().measures.running.insert(call) => {
                let message = format!("the probability of `{}` depends on itself", self.text(engine, call.1));
                return Err(misuse(engine, message));
            }
            None => {
                let solutions = self.solutions_of(engine, call);
                let measures = &mut self.state().measures;
                measures.running.remove(&call);
                measures.calls.entry(call).insert_entry(solutions?).get().clone()
            }
        })
    }

    fn solutions_of(&self, engine: &mut Engine, (kind, goal, given): Call) -> Result<Vec<Measured>, Error> {
        // ProbLog and cplint give each answer of a goal its own probability, and PRISM gives that of there being one.
        let each = engine.flags.problog || self.state().reading.is_lpad;
        let instances = if each { self.instances(engine, goal)? } else { vec![(goal, self.event(engine, goal)?)] };
        let given = given.map(|given| self.event(engine, given)).transpose()?;
        let (accuracy, mut solutions) = (self.state().accuracy, Vec::new());
        for (answer, goal) in instances {
            let measure = Measure { kind, goal, given, position: 0 };
            for (position, value) in self.values(engine, measure, accuracy)?.into_iter().enumerate() {
                let undefined = || misuse(engine, format!("the evidence for `{}` is impossible", engine.text(answer)));
                solutions.push((
                    answer,
                    float_for(&value).ok_or_else(undefined)?,
                    Measure { position, ..measure },
                    value,
                ));
            }
        }
        Ok(solutions)
    }

    /// The values of a measure, one for each set of commitments.
    fn values(
        &self,
        engine: &mut Engine,
        Measure { kind, goal, given, .. }: Measure,
        accuracy: Accuracy,
    ) -> Result<Vec<Quantity>, Error> {
        let budget = engine.budget().clone();
        let effort = Effort { accuracy, budget: &budget };
        let commits = self.state().grammar.traits_of(&[goal, given.unwrap_or(goal)]).has(Traits::COMMITS);
        let values = match kind {
            Kind::Viterbi => return Ok(vec![self.likeliest(engine, goal)?]),
            Kind::Probability(None) if commits => {
                let state = &mut *self.state();
                let each = state
                    .under_each_policy(goal, given.as_slice(), effort)
                    .map_err(|obstacle| state.failure(engine, goal, obstacle))?;
                return Ok(each.into_iter().map(|(value, _)| value).collect());
            }
            Kind::Probability(wanted) => {
                self.probabilities(engine, &[goal], given.as_slice(), accuracy)?.remove(0).map(|mut values| {
                    values.retain(|value| value.objective.is_none() || value.objective == wanted);
                    values
                })
            }
            Kind::Reward(None) if commits => Err(Obstacle::Refused(
                "its reward depends on a scheduler: use `expected_reward(Goal, min, E)` or `max`",
            )),
            Kind::Reward(objective) => {
                let prices = self.prices(engine, goal)?;
                self.state()
                    .optimum(goal, Some(&prices), objective.unwrap_or(Objective::Max), effort)
                    .map(|value| vec![value])
            }
        };
        let values = values.map_err(|obstacle| self.state().failure(engine, goal, obstacle))?;
        let quantity = |value: super::Value| match value.outcome {
            Outcome::Number(quantity) => Ok(quantity),
            Outcome::Partial { bounds, .. } if bounds.meets(Accuracy::default().precision) => {
                Ok(Quantity::Within(bounds))
            }
            Outcome::Partial { reason, .. } | Outcome::Unknown { reason } => Err(Failure::Refused(reason).into()),
            _ => unreachable!("a probability is a number"),
        };
        values.into_iter().map(quantity).collect()
    }

    /// What `reward/2` and `reward/3` say of the trials that a goal may consult.
    fn prices(&self, engine: &mut Engine, goal: Nonterminal) -> Result<Prices, Error> {
        self.write_walks(engine, &[goal])?;
        let switches: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> = {
            let grammar = &self.state().grammar;
            if grammar.traits(goal).has(Traits::DRAWS) {
                return Err(Failure::Refused("an expected reward needs named trials: use `msw/3`".to_owned()).into());
            }
            let switch = |symbol: &Symbol| {
                if let Symbol::Trial(outcome, _) = *symbol { Some(grammar.switches.locate(outcome).0) } else { None }
            };
            grammar.reachable(&[goal]).flat_map(|goal| grammar.symbols(goal).iter().filter_map(switch)).collect()
        };
        let (reward, mut prices) = (engine.terms.atom("reward"), Prices::default());
        for switch in switches {
            let Some((name, values)) = self.state().switch_terms(engine, switch) else { continue };
            for (position, value) in values.into_iter().enumerate() {
                let mut price = Rational::ZERO;
                for given in [&[name, Term::var(0)][..], &[name, value, Term::var(0)]] {
                    let fact = engine.terms.compound(reward, given);
                    let is_defined = engine.is_defined(Indicator { name: reward, arity: given.len() });
                    for solution in if is_defined { engine.solve(fact)? } else { Vec::new() } {
                        price += fraction(
                            engine,
                            arguments(&engine.terms, solution.term)[given.len() - 1],
                            engine.call_site(),
                        )?;
                    }
                }
                if price < Rational::ZERO {
                    return Err(Failure::Refused(format!("the reward of `{}` is negative", engine.text(name))).into());
                }
                prices.insert(self.state().grammar.switches.outcome(switch, position), price);
            }
        }
        Ok(prices)
    }
}

/// A float for a value: the nearest, but not one that reads as a short decimal unless the value is just that. So a
/// threshold in the program is never mistaken for a probability that differs from it.
fn float_for(value: &Quantity) -> Option<f64> {
    let float = value
        .as_exact()
        .map(|exact| exact.to_f64().value())
        .or_else(|| Some(value.enclosure()?.midpoint().to_f64()))?;
    let is_short = format!("{float:e}").split('e').next().is_some_and(|digits| digits.len() <= 14);
    let Some(decimal) = from_shortest_decimal(float).filter(|_| is_short) else { return Some(float) };
    Some(match value.compare(&decimal.into()) {
        Some(Ordering::Equal) => float,
        Some(Ordering::Greater) => float.next_up(),
        None if float == 0.0 => float.next_up(),
        _ => float.next_down(),
    })
}

/// `'$decide'(Comparison, Left, Right)`.
fn decide(explainer: &Explainer, engine: &mut Engine, given: &[Term]) -> Result<Reply, Error> {
    let sides = [given[1], given[2]].map(|side| engine.terms.store(side));
    let measured = sides.map(|side| match engine.terms.as_number(side) {
        Some(Number::Float(float)) => explainer.state().measures.floats.get(&float.to_bits()).cloned(),
        _ => None,
    });
    let Some(comparison) = engine.terms.resolve(given[0]).as_atom() else { return Ok(Reply::Fail) };
    let span = engine.call_site();
    let mut value = |side: usize| match &measured[side] {
        Some((_, value)) => Some(value.clone()),
        None => fraction(engine, sides[side], span).ok().map(Quantity::Exact),
    };
    let (true, Some(left), Some(right)) = (measured.iter().any(Option::is_some), value(0), value(1)) else {
        return Ok(Reply::Call(engine.terms.new_compound(comparison, &given[1..])));
    };
    let mut values = [left, right];
    let mut finer = [Accuracy { exact: false, precision: FINE }, Accuracy { exact: true, precision: FINE }].into_iter();
    let order = loop {
        if let Some(order) = values[0].compare(&values[1]).or((sides[0] == sides[1]).then_some(Ordering::Equal)) {
            break order;
        }
        let undecided = || {
            Failure::Refused(format!("a probability is too close to {} to be compared with it", engine.text(sides[1])))
        };
        let accuracy = finer.next().ok_or_else(undecided)?;
        for (value, measured) in values.iter_mut().zip(&measured) {
            if let Some((measure, Quantity::Within(_))) = measured {
                *value = explainer.values(engine, *measure, accuracy)?.swap_remove(measure.position);
            }
        }
    };
    Ok(match engine.terms.name(comparison) {
        "<" => order.is_lt(),
        ">" => order.is_gt(),
        "=<" => order.is_le(),
        ">=" => order.is_ge(),
        "=:=" => order.is_eq(),
        _ => order.is_ne(),
    }
    .into())
}
