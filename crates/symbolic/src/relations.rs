//! The moves of a model as transition relations, each over just the variables that it touches.
//!
//! A relation offers at most one choice in any state. So in an MDP, commands of one module and action share a relation
//! only if their guards exclude each other. Nothing here reports an error: it notes the states in which a command is
//! *suspect*, and the machine is asked about those that turn out to be reachable.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use surely_base::number::rational::Total;
use surely_base::{Failure, Quantity, Rational};
use surely_circuits::bdd::{Bdd, Relation};
use surely_ir::model::{Command, Model, ModelKind, Synchronisation};
use surely_ir::{BinaryOp, Domain, Expr, Value, VarId};

use crate::encoding::{Encoding, Time};

/// The most relations that one synchronisation may need.
const MAX_COMBINATIONS: usize = 1 << 12;
/// The most commands without an action that are tried together, if they write the same variables.
const MAX_MERGED: usize = 64;

/// One relation, and where it offers a choice.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) relation: Relation,
    pub(crate) enabled: Bdd,
}

#[derive(Default)]
pub(crate) struct Moves {
    pub(crate) choices: Vec<Choice>,
    /// Sets of states in which an exploration may fail.
    pub(crate) suspect: Vec<Bdd>,
    /// Sets of states in which probabilities are rescaled.
    pub(crate) rounded: Vec<Bdd>,
}

/// What some commands do. The last two sets count only where the commands fire.
#[derive(Clone, Copy)]
struct Effect {
    pairs: Bdd,
    guard: Bdd,
    suspect: Bdd,
    rounded: Bdd,
}

/// The commands of one module and action, as effects that may be enabled together.
struct Part {
    effects: Vec<Effect>,
    written: BTreeSet<VarId>,
}

struct Builder<'a> {
    encoding: &'a mut Encoding,
    kind: ModelKind,
    moves: Moves,
}

pub(crate) fn moves(model: &Model, encoding: &mut Encoding) -> Result<Moves, Failure> {
    let mut builder = Builder { encoding, kind: model.kind, moves: Moves::default() };
    let mut groups: FxHashMap<_, Vec<&Command>> = FxHashMap::default();
    let mut alone: BTreeMap<_, Vec<&Command>> = BTreeMap::new();
    for (module, command) in
        model.modules.iter().enumerate().flat_map(|(at, it)| it.commands.iter().map(move |it| (at, it)))
    {
        match command.action {
            Some(action) => groups.entry((module, action)).or_default().push(command),
            None => alone.entry((module, written(&[command]))).or_default().push(command),
        }
    }
    for commands in alone.values().flat_map(|commands| commands.chunks(MAX_MERGED)) {
        builder.part(commands).and_then(|part| builder.add(&[&part]))?;
    }
    let mut parts = FxHashMap::default();
    for Synchronisation { parts: names, .. } in &model.synchronisations {
        for name in names {
            if !parts.contains_key(name) {
                parts.insert(name, builder.part(groups.get(name).map_or(&[], Vec::as_slice))?);
            }
        }
        builder.add(&names.iter().map(|name| &parts[name]).collect::<Vec<_>>())?;
    }
    Ok(builder.moves)
}

fn written(commands: &[&Command]) -> BTreeSet<VarId> {
    let updates = commands.iter().flat_map(|command| &command.branches).flat_map(|branch| &branch.updates);
    updates.map(|update| update.variable).collect()
}

impl Builder<'_> {
    fn part(&mut self, commands: &[&Command]) -> Result<Part, Failure> {
        let written = written(commands);
        let mut effects: Vec<Effect> = Vec::new();
        'commands: for command in commands {
            let own = self.effect(command, &written)?;
            for other in &mut effects {
                let diagrams = &mut self.encoding.diagrams;
                if self.kind != ModelKind::Mdp || diagrams.and(other.guard, own.guard)? == Bdd::FALSE {
                    *other = Effect {
                        pairs: diagrams.or(other.pairs, own.pairs)?,
                        guard: diagrams.or(other.guard, own.guard)?,
                        suspect: diagrams.or(other.suspect, own.suspect)?,
                        rounded: diagrams.or(other.rounded, own.rounded)?,
                    };
                    continue 'commands;
                }
            }
            effects.push(own);
        }
        Ok(Part { effects, written })
    }

    fn effect(&mut self, command: &Command, written: &BTreeSet<VarId>) -> Result<Effect, Failure> {
        let encoding = &mut *self.encoding;
        let guard = encoding.truth(&command.guard)?;
        self.moves.suspect.push(guard.faults);
        let (mut outcomes, mut suspect) = (Vec::new(), Vec::new());
        let sign =
            |weight: &Value| weight.to_quantity().compare(&Quantity::ZERO).filter(|_| *weight != Value::Infinity);
        for branch in &command.branches {
            let possible = encoding.where_value(&branch.weight, |weight| sign(weight).is_some_and(|it| it.is_gt()))?;
            suspect.push(!encoding.where_value(&branch.weight, |weight| sign(weight).is_some_and(|it| it.is_ge()))?);
            let mut conditions = vec![possible];
            for &variable in written {
                let Some(update) = branch.updates.iter().find(|update| update.variable == variable) else {
                    conditions.push(encoding.unchanged(variable));
                    continue;
                };
                let (pairs, fits) = assignment(encoding, variable, &update.value)?;
                conditions.push(pairs);
                suspect.push(encoding.diagrams.and(possible, !fits)?);
            }
            outcomes.push(encoding.all(conditions)?);
        }
        let mut rounded = Bdd::FALSE;
        if self.kind != ModelKind::Ctmc {
            let total = Expr::chain(BinaryOp::Add, command.branches.iter().map(|branch| branch.weight.clone()));
            let total = total.unwrap_or_else(|| Expr::literal(0));
            rounded = encoding
                .where_value(&total, |sum| sum.to_rational().is_some_and(|it| Total::of(&it) == Total::Rounded))?;
            let is_one = encoding.where_value(&total, |sum| sum.to_quantity().admits(&Rational::ONE))?;
            suspect.push(encoding.diagrams.and(!is_one, !rounded)?);
        }
        let sets = [encoding.any(outcomes)?, encoding.any(suspect)?, rounded];
        let [pairs, suspect, rounded] = sets.map(|set| encoding.diagrams.and(guard.holds, set));
        Ok(Effect { pairs: pairs?, guard: guard.holds, suspect: suspect?, rounded: rounded? })
    }

    /// Adds the moves in which some parts take part.
    fn add(&mut self, parts: &[&Part]) -> Result<(), Failure> {
        let encoding = &mut *self.encoding;
        let combinations = parts.iter().map(|part| part.effects.len()).fold(1, usize::saturating_mul);
        if combinations > MAX_COMBINATIONS {
            return Err(Failure::Refused("a synchronisation has too many choices for decision diagrams".to_owned()));
        }
        let variables: Vec<VarId> = parts.iter().flat_map(|part| part.written.iter().copied()).collect();
        let may_conflict = variables.iter().collect::<BTreeSet<_>>().len() < variables.len();
        let levels: Vec<u32> = variables.iter().flat_map(|&variable| encoding.bits(variable).levels()).collect();
        let (next, written) =
            (encoding.diagrams.cube(levels.iter().map(|level| level + 1)), encoding.diagrams.cube(levels));
        for mut number in 0..combinations {
            let pick = |part: &&Part| {
                let effect = part.effects[number % part.effects.len()];
                number /= part.effects.len();
                effect
            };
            let effects: Vec<Effect> = parts.iter().map(pick).collect();
            let guard = encoding.all(effects.iter().map(|effect| effect.guard))?;
            for effect in &effects {
                self.moves.suspect.push(if may_conflict {
                    guard
                } else {
                    encoding.diagrams.and(guard, effect.suspect)?
                });
                self.moves.rounded.push(encoding.diagrams.and(guard, effect.rounded)?);
            }
            let pairs = encoding.all(effects.iter().map(|effect| effect.pairs))?;
            if pairs != Bdd::FALSE && !parts.is_empty() {
                let enabled = encoding.diagrams.exists(pairs, next)?;
                self.moves.choices.push(Choice { relation: Relation { pairs, written }, enabled });
            }
        }
        Ok(())
    }
}

/// Where a variable's next value is that of an expression, and where that value is in its range.
fn assignment(encoding: &mut Encoding, variable: VarId, value: &Expr) -> Result<(Bdd, Bdd), Failure> {
    let (bits, mut pairs) = (encoding.bits(variable), Vec::new());
    for (code, states) in
        encoding.evaluate(value)?.iter().filter_map(|(value, states)| Some((bits.code(value)?, *states)))
    {
        let next = encoding.is(variable, code, Time::Next);
        pairs.push(encoding.diagrams.and(states, next)?);
    }
    Ok((encoding.any(pairs)?, encoding.where_value(value, |value| bits.code(value).is_some())?))
}
