//! A network of guarded commands: what PRISM and JANI files both lower to.
//!
//! All variables are global and all constants and formulas have been substituted, so an expression mentions
//! only [`Model::variables`]. A *move* is either one enabled command without an action, or one enabled command
//! from each part of a [`Synchronisation`]; the branches of a move are the product of its commands' branches.
//! In an MDP each move is a choice, in a DTMC the moves are equally likely, and in a CTMC they race.

use std::fmt;

use surely_base::Span;

use crate::{Expr, Value, VarId};

/// How the enabled moves of a state combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModelKind {
    /// A discrete-time Markov chain: the moves are equally likely.
    Dtmc,
    /// A continuous-time Markov chain: weights are rates.
    Ctmc,
    /// A Markov decision process: a scheduler picks the move.
    Mdp,
}

impl fmt::Display for ModelKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dtmc => "DTMC",
            Self::Ctmc => "CTMC",
            Self::Mdp => "MDP",
        })
    }
}

/// A Markov model with all its constants fixed.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// How moves combine.
    pub kind: ModelKind,
    /// The state variables, indexed by [`VarId`].
    pub variables: Vec<StateVariable>,
    /// What the initial states satisfy, beyond each variable's own [`StateVariable::initial`].
    pub initial: Option<Expr>,
    /// The names of the actions, indexed by [`ActionId`].
    pub actions: Vec<String>,
    /// The commands, in groups that synchronise with each other.
    pub modules: Vec<Module>,
    /// The only ways in which commands that have an action can fire.
    pub synchronisations: Vec<Synchronisation>,
    /// Named sets of states.
    pub labels: Vec<Label>,
    /// The reward structures, in the order of the file.
    pub rewards: Vec<RewardStructure>,
}

/// One component of the state.
#[derive(Clone, Debug, PartialEq)]
pub struct StateVariable {
    /// The name that messages and exports show.
    pub name: String,
    /// The values that it may take.
    pub range: Range,
    /// Its value in every initial state, or `None` if [`Model::initial`] alone decides.
    pub initial: Option<Value>,
    /// Its declaration.
    pub span: Span,
}

/// The values of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    /// False and true.
    Bool,
    /// The integers from the first to the second, both included.
    Bounded(i64, i64),
    /// Any integer.
    Integer,
    /// Any fraction.
    Real,
}

/// An index into [`Model::actions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ActionId(pub u32);

/// A PRISM module or a JANI automaton.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// The name that messages and exported schedulers show.
    pub name: String,
    /// Its commands, in the order of the file.
    pub commands: Vec<Command>,
}

/// `[action] guard -> weight : updates + ...`
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    /// With `None` the command fires alone; otherwise only as part of a [`Synchronisation`].
    pub action: Option<ActionId>,
    /// Where the command is enabled.
    pub guard: Expr,
    /// Its outcomes. Outside a CTMC their weights must sum to 1 wherever the command fires.
    pub branches: Vec<Branch>,
    /// The whole command.
    pub span: Span,
}

/// One outcome of a command.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// A probability, or a rate in a CTMC.
    pub weight: Expr,
    /// Simultaneous assignments, at most one to each variable, that all read the state before the move.
    pub updates: Vec<Update>,
}

/// `(variable' = value)`
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// The variable that is written.
    pub variable: VarId,
    /// Its next value.
    pub value: Expr,
    /// The whole assignment.
    pub span: Span,
}

/// A synchronisation vector: some modules that move together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Synchronisation {
    /// Each module that takes part, as an index into [`Model::modules`], with the action of its command.
    pub parts: Vec<(usize, ActionId)>,
    /// The action that rewards and schedulers see; `None` if it is hidden.
    pub result: Option<ActionId>,
}

/// A named set of states.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// The name, without quotes.
    pub name: String,
    /// The states that carry the label.
    pub states: Expr,
}

/// Rewards for staying in states and for making moves. All items that apply are added up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RewardStructure {
    /// The name, if it has one.
    pub name: Option<String>,
    /// Earned for each step spent in a state, or for each unit of time in a CTMC.
    pub states: Vec<StateReward>,
    /// Earned once by each move that matches.
    pub transitions: Vec<TransitionReward>,
}

/// `guard : value`
#[derive(Clone, Debug, PartialEq)]
pub struct StateReward {
    /// The states that earn the reward.
    pub guard: Expr,
    /// How much; evaluated only where the guard holds.
    pub value: Expr,
}

/// `[action] guard : value`, with both expressions read in the state before the move.
#[derive(Clone, Debug, PartialEq)]
pub struct TransitionReward {
    /// The moves that earn the reward.
    pub on: Trigger,
    /// The states from which they earn it.
    pub guard: Expr,
    /// How much; evaluated only where the guard holds.
    pub value: Expr,
}

/// The moves that earn a [`TransitionReward`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Those with this resulting action, or with none.
    Action(Option<ActionId>),
    /// Those that take one branch of one command, as with JANI's assignments to transient variables.
    Branch {
        /// An index into [`Model::modules`].
        module: usize,
        /// An index into [`Module::commands`].
        command: usize,
        /// An index into [`Command::branches`].
        branch: usize,
    },
}

impl Model {
    /// A model with no variables and no commands, to be filled in.
    pub fn new(kind: ModelKind) -> Self {
        Self {
            kind,
            variables: Vec::new(),
            initial: None,
            actions: Vec::new(),
            modules: Vec::new(),
            synchronisations: Vec::new(),
            labels: Vec::new(),
            rewards: Vec::new(),
        }
    }

    /// The default composition: each action is taken jointly by all modules that have a command with it.
    pub fn shared_action_synchronisations(&self) -> Vec<Synchronisation> {
        let mut parts = vec![Vec::new(); self.actions.len()];
        for (index, module) in self.modules.iter().enumerate() {
            for action in module.commands.iter().filter_map(|command| command.action) {
                let parts = &mut parts[action.0 as usize];
                if parts.last() != Some(&(index, action)) {
                    parts.push((index, action));
                }
            }
        }
        parts.into_iter().filter_map(|parts| Some(Synchronisation { result: Some(parts.first()?.1), parts })).collect()
    }
}
