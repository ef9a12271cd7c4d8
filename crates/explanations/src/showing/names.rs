//! What goals, outcomes and instants are called in the program.

use surely_prolog::{Atom, Engine, Term, Terms};

use crate::analysis::{ABSTRACTED, arguments};
use crate::explainer::State;
use crate::factoring::Policy;
use crate::grammar::{Instant, Nonterminal, Outcome, StepKind, Switch};
use crate::grounding::{NOW, Source};
use crate::reading::{DENIED, SCOPED, parts};
use crate::{Explainer, deep};

/// How many commitments of a scheduler an answer lists.
const MOST_COMMITMENTS: usize = 40;

impl Explainer {
    /// A stored goal as the program would write it.
    pub fn text(&self, engine: &mut Engine, goal: Term) -> String {
        let goal = as_written(&mut engine.terms, goal);
        engine.text(goal)
    }
}

/// A goal with the names that reading and analysis gave its predicate taken back.
pub(super) fn as_written(terms: &mut Terms, goal: Term) -> Term {
    let Some((name, arguments)) = parts(terms, goal) else { return goal };
    let original = match name {
        SCOPED => ":",
        DENIED => "denied",
        _ => name.strip_suffix(ABSTRACTED).filter(|rest| !rest.is_empty()).unwrap_or(name),
    };
    let (original, arguments) = (original.to_owned(), arguments.to_vec());
    terms.named(&original, &arguments)
}

/// A stored term with `filler` for `'$now'`, looking only as deep as an instance of the program may lie.
fn filled(terms: &mut Terms, term: Term, filler: Term, depth: usize) -> Term {
    let Some((name, own)) = terms.callable(term).filter(|_| depth > 0) else { return term };
    if own.is_empty() {
        return if terms.name(name) == NOW { filler } else { term };
    }
    let own: Vec<Term> =
        arguments(terms, term).into_iter().map(|argument| filled(terms, argument, filler, depth - 1)).collect();
    terms.compound(name, &own)
}

impl State {
    /// The instance term of an instant, counted from `H`.
    fn instance(&self, terms: &mut Terms, mut at: Instant) -> Term {
        let now = terms.compound(Atom::NUMBERED, &[Term::int(7)]);
        let mut term = now;
        while let Some((step, rest)) = self.grammar.instants.split(at) {
            (term, at) = (self.stepped(terms, self.grammar.instants.kind(step), term), rest);
        }
        term
    }

    fn stepped(&self, terms: &mut Terms, step: StepKind, before: Term) -> Term {
        match step {
            StepKind::Timeless => before,
            StepKind::Count(count) => Term::int(count.into()),
            // A fresh instant is written as a variable: `I1`, `I2` and so on.
            StepKind::Shift(number)
                if let Some(("$fresh", &[count])) = parts(terms, self.timeline.steps[number as usize]) =>
            {
                terms.compound(Atom::NUMBERED, &[Term::int(8 + 26 * count.as_int().unwrap_or(0))])
            }
            StepKind::Constant(number) | StepKind::Shift(number) => {
                filled(terms, self.timeline.steps[number as usize], before, 2)
            }
            StepKind::Joined(first, second) => {
                let root = deep(|| self.stepped(terms, self.grammar.instants.kind(first), before));
                self.stepped(terms, self.grammar.instants.kind(second), root)
            }
        }
    }

    /// The stored goal of a nonterminal, if it has one: at an instant, or else at that which it was copied for.
    pub(super) fn goal_term(&self, terms: &mut Terms, goal: Nonterminal, at: Option<Instant>) -> Option<Term> {
        let (original, own) = self.grammar.original(goal);
        let (goal, instance) = (self.derivations.name_of(original)?.goal, self.instance(terms, at.unwrap_or(own)));
        let goal = filled(terms, goal, instance, 6);
        Some(as_written(terms, goal))
    }

    pub(crate) fn goal_text(&self, engine: &mut Engine, goal: Nonterminal, at: Option<Instant>) -> Option<String> {
        self.goal_term(&mut engine.terms, goal, at).map(|goal| engine.text(goal))
    }

    /// The text of a nonterminal, which is a number if it is auxiliary.
    pub(super) fn nonterminal_text(&self, engine: &mut Engine, goal: Nonterminal, at: Instant) -> String {
        self.goal_text(engine, goal, (at != Instant::NOW).then_some(at)).unwrap_or_else(|| format!("#{}", goal.index()))
    }

    /// The name and the values of a switch or a process. An annotated clause has no name.
    pub(crate) fn switch_terms(&self, engine: &mut Engine, switch: Switch) -> Option<(Term, Vec<Term>)> {
        let number = |number: usize| Term::int(number as i64);
        let matrix = || self.model.as_ref().map(|presented| presented.model.matrix());
        let (name, own, values) = match self.choices.source(self.grammar.switches.original(switch))? {
            Source::Named(name, values) => return Some((name, engine.terms.list_items(values)?)),
            Source::Clause(..) => return None,
            Source::Row(choice) => (
                "step",
                choice,
                matrix()?.successors(choice as usize).iter().map(|&state| number(state as usize)).collect(),
            ),
            Source::Scheduler(state) => ("act", state, matrix()?.choices_of(state as usize).map(number).collect()),
        };
        Some((engine.terms.named(name, &[number(own as usize)]), values))
    }

    /// The heads of the grounding of an annotated clause that a switch stands for.
    fn heads(&self, engine: &mut Engine, switch: Switch) -> Option<Vec<Term>> {
        let Source::Clause(number, own, others) = self.choices.source(self.grammar.switches.original(switch))? else {
            return None;
        };
        let Some(clause) = self.reading.annotated.get(number.wrapping_sub(1)) else { return Some(vec![own]) };
        let terms = &mut engine.terms;
        let template = terms.instantiate(clause.template);
        let (parts, others) = (terms.list_items(template)?, terms.instantiate(others));
        (terms.unify(parts[0], own) && terms.unify(parts[1], others)).then_some(())?;
        let heads = terms.store(parts[2]);
        terms.list_items(heads)
    }

    /// The text of a trial, without its outcome, and that of each outcome.
    pub(super) fn trial_text(&self, engine: &mut Engine, switch: Switch, at: Instant) -> (String, Vec<String>) {
        let Some((name, values)) = self.switch_terms(engine, switch) else {
            let (heads, instance) =
                (self.heads(engine, switch).unwrap_or_default(), self.instance(&mut engine.terms, at));
            let text = |head| {
                let head = filled(&mut engine.terms, head, instance, 2);
                engine.text(head)
            };
            let heads: Vec<String> = heads.into_iter().map(text).collect();
            let arity = self.grammar.switches.arity(switch);
            let outcome = |position: usize| match heads.get(position) {
                _ if position + 1 == arity => "none".to_owned(),
                Some(head) if heads.len() + 1 == arity => head.clone(),
                _ => format!("value {}", position + 1),
            };
            return (format!("choice({})", heads.join(";")), (0..arity).map(outcome).collect());
        };
        let predicate = if self.grammar.switches.distribution_of(switch).is_some() { "msw" } else { "nd" };
        let instance = self.instance(&mut engine.terms, at);
        let given = [name, instance];
        let trial = engine.terms.named(predicate, if at == Instant::TIMELESS { &given[..1] } else { &given });
        (engine.text(trial), values.into_iter().map(|value| engine.text(value)).collect())
    }

    /// The text of an outcome at an instant; [`Instant::TIMELESS`] for an unnamed trial.
    pub(crate) fn outcome_text(&self, engine: &mut Engine, outcome: Outcome, at: Instant) -> String {
        let (switch, position) = self.grammar.switches.locate(outcome);
        let (trial, mut outcomes) = self.trial_text(engine, switch, at);
        match trial.strip_prefix("choice(") {
            Some(_) if position + 1 == outcomes.len() => format!("no {trial}"),
            Some(_) => outcomes.swap_remove(position),
            None => format!("{},{})", &trial[..trial.len() - 1], outcomes[position]),
        }
    }

    /// A note that lists the commitments of a policy, if it has any.
    pub(crate) fn scheduler(&self, engine: &mut Engine, policy: &Policy) -> Option<String> {
        let mut commitment = |(&process, &position): (&Switch, &usize)| {
            let (name, values) = self.switch_terms(engine, process)?;
            let instance = self.grammar.switches.instant_of(process).map(|at| self.instance(&mut engine.terms, at));
            let when = instance.map_or(String::new(), |instance| format!(" at {}", engine.text(instance)));
            Some(format!("{}{when} = {}", engine.text(name), engine.text(values[position])))
        };
        let mut listed: Vec<String> = policy.iter().take(MOST_COMMITMENTS).filter_map(&mut commitment).collect();
        listed
            .extend((policy.len() > MOST_COMMITMENTS).then(|| format!("and {} more", policy.len() - MOST_COMMITMENTS)));
        (!listed.is_empty()).then(|| format!("scheduler: {}", listed.join(", ")))
    }
}
