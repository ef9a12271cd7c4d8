//! Goals with finitely many explanations as a ground program, for the questions that only circuits answer.

use surely_base::{Answer, Budget, Failure, Outcome, Quantity, Span};
use surely_circuits::{Distribution, Literal, Program, Unanswered};
use surely_prolog::{Engine, Error, Term};

use crate::Explainer;
use crate::explainer::State;
use crate::grammar::{Lowered, Nonterminal, Obstacle, Traits, name_draws, unfold};
use crate::grounding::Source;

/// Where the weights of a distribution are written.
#[derive(Clone, Debug)]
pub enum Origin {
    /// In a switch with this stored name, and these values.
    Switch(Term, Vec<Term>),
    /// In the heads of a clause. The distribution has one more weight, that of taking no head.
    Clause {
        /// The place of the clause.
        span: Span,
        /// For each head, whether its weight is written `t(..)`.
        learnable: Vec<bool>,
        /// The variables of the clause that its weights depend on, by their numbers, each with its stored value.
        instance: Vec<(u32, Term)>,
    },
}

/// The ground program of some goals.
pub struct Ground {
    lowered: Lowered,
    /// For each goal, its answers. A goal without variables has just one.
    pub answers: Vec<Vec<(Term, Literal)>>,
    /// The distributions that the program itself writes down, less its fixed switches.
    pub origins: Vec<(Distribution, Origin)>,
}

impl Ground {
    /// The rules and the choices.
    pub fn program(&self) -> &Program {
        &self.lowered.program
    }
}

impl State {
    /// The ground program of some goals, and their literals. `apart` says that each goal is a run of its own, so that
    /// exclusive unnamed trials need no names.
    fn lower(
        &mut self,
        goals: &[Nonterminal],
        apart: bool,
        budget: &Budget,
    ) -> Result<(Lowered, Vec<Literal>), Obstacle> {
        let (traits, mut roots) = (self.grammar.traits_of(goals), goals.to_vec());
        if traits.has(Traits::RECURS | Traits::REDRAWS | Traits::COMMITS) {
            return Err(Obstacle::Refused("this needs finitely many explanations, and no committed choice"));
        }
        let exclusive = if apart && traits.has(Traits::DRAWS) { self.exclusive(goals, budget)? } else { None };
        let lowered = if let Some(exclusive) = exclusive {
            Lowered::of_draws(&self.grammar, &exclusive)
        } else {
            if traits.has(Traits::DRAWS) {
                roots = name_draws(&mut self.grammar, &roots, budget)?;
            }
            if traits.has(Traits::SHIFTS) {
                roots = unfold(&mut self.grammar, &roots, budget)?;
            }
            Lowered::new(&self.grammar, &roots)
        };
        let literals = lowered.literals(&roots);
        Ok((lowered, literals))
    }

    fn origin(&self, engine: &mut Engine, source: Source) -> Option<Origin> {
        match source {
            Source::Named(name, _) if self.choices.settings.is_fixed(engine, name) => None,
            Source::Named(name, values) => Some(Origin::Switch(name, engine.terms.list_items(values)?)),
            Source::Clause(number, own, others) => {
                let clause = self.reading.annotated.get(number.checked_sub(1)?)?;
                let items = |list| engine.terms.list_items(list).unwrap_or_default();
                let variables = items(clause.template).into_iter().take(2).flat_map(items).filter_map(Term::as_var);
                let mut instance: Vec<_> = variables.zip([own, others].into_iter().flat_map(items)).collect();
                instance.retain(|(variable, value)| clause.parameters.contains(variable) && value.is_ground());
                Some(Origin::Clause { span: clause.span, learnable: clause.learnable.clone(), instance })
            }
            Source::Row(_) | Source::Scheduler(_) => None,
        }
    }

    fn unanswered(&self, engine: &mut Engine, lowered: &Lowered, goal: Nonterminal, why: Unanswered) -> Failure {
        match why {
            Unanswered::Cycle(cycle) => {
                self.failure(engine, goal, Obstacle::NegativeCycle(lowered.goals(&cycle.atoms)))
            }
            Unanswered::Stopped(stop) => stop.into(),
            Unanswered::Refused(reason) => Failure::Refused(reason.to_string()),
        }
    }
}

impl Explainer {
    fn lower(
        &self,
        engine: &mut Engine,
        goals: &[Nonterminal],
        apart: bool,
    ) -> Result<(Lowered, Vec<Literal>), Failure> {
        let state = &mut *self.state();
        state.lower(goals, apart, engine.budget()).map_err(|obstacle| state.failure(engine, goals[0], obstacle))
    }

    /// Grounds some stored goals together. With `apart`, each is taken as a run of its own, and the program may be one
    /// [of fresh trials](Program::of_fresh_trials).
    pub fn ground(&self, engine: &mut Engine, goals: &[Term], apart: bool) -> Result<Ground, Error> {
        let instances: Vec<_> = goals.iter().map(|&goal| self.instances(engine, goal)).collect::<Result<_, _>>()?;
        let roots: Vec<Nonterminal> = instances.iter().flatten().map(|&(_, root)| root).collect();
        let (lowered, literals) = self.lower(engine, &roots, apart)?;
        let mut literals = literals.into_iter();
        let answers = instances
            .iter()
            .map(|own| own.iter().map(|&(answer, _)| answer).zip(literals.by_ref()).collect())
            .collect();
        let state = self.state();
        let origin = |(&(switch, _), &choice): (&(_, _), &_)| {
            let source = state.choices.source(state.grammar.switches.original(switch))?;
            Some((lowered.program.distribution_of(choice), state.origin(engine, source)?))
        };
        let origins: std::collections::BTreeMap<_, _> = lowered.choices.iter().filter_map(origin).collect();
        Ok(Ground { answers, origins: origins.into_iter().collect(), lowered })
    }

    /// The text of the goal or the outcome that each atom of a ground program stands for, by its index. Auxiliary atoms
    /// have none.
    pub fn names(&self, engine: &mut Engine, ground: &Ground) -> Vec<Option<String>> {
        let (state, lowered) = (self.state(), &ground.lowered);
        let mut names = vec![None; lowered.program.atom_count()];
        for (&goal, atom) in &lowered.atoms {
            names[atom.index()] = state.goal_text(engine, goal, None);
        }
        for (&(switch, at), &choice) in &lowered.choices {
            for position in 0..lowered.program.arity(choice) {
                let outcome = state.grammar.switches.outcome(switch, position);
                names[lowered.program.outcome(choice, position).atom().index()] =
                    Some(state.outcome_text(engine, outcome, at));
            }
        }
        names
    }

    /// The truth of each goal in the most probable world that has the evidence.
    pub(super) fn most_probable_world(
        &self,
        engine: &mut Engine,
        goals: &[Nonterminal],
        evidence: &[Nonterminal],
    ) -> Result<Vec<Answer>, Error> {
        let (lowered, literals) = self.lower(engine, &[goals, evidence].concat(), false)?;
        let (queries, observed) = literals.split_at(goals.len());
        let world = lowered.program.most_probable_world(queries, observed, engine.budget());
        let world = world.map_err(|why| self.state().unanswered(engine, &lowered, goals[0], why))?;
        let outcome = |position: usize| {
            world.as_ref().map_or(Outcome::Number(Quantity::Undefined), |world| Outcome::Truth(world.truths[position]))
        };
        Ok((0..goals.len()).map(|position| Answer::new("", outcome(position))).collect())
    }

    /// The probability of the likeliest proof of a goal.
    pub(super) fn likeliest(&self, engine: &mut Engine, goal: Nonterminal) -> Result<Quantity, Error> {
        let (lowered, literals) = self.lower(engine, &[goal], true)?;
        let proofs = lowered.program.likeliest_proofs(literals[0], 1, engine.budget());
        let mut proofs = proofs.map_err(|why| self.state().unanswered(engine, &lowered, goal, why))?;
        Ok(proofs.pop().map_or(Quantity::ZERO, |proof| proof.probability))
    }
}
