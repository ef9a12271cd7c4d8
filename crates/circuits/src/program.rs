//! Ground programs: the input of every compiler here.
//!
//! A world picks one outcome of each choice, independently. The atoms that hold in it are those of the well-founded
//! model of the rules, so a positive cycle takes its least fixed point.

use std::ops::{Not, Range};

use surely_base::{Rational, id};

id! {
    /// A list of weights that add up to 1. Choices that share one share their parameters when these are learnt.
    pub Distribution
}

id! {
    /// A random variable that is independent of all others.
    pub Choice
}

id! {
    /// A proposition: either derived by rules, or the event that a choice has a certain outcome.
    pub Atom
}

/// An atom or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Literal(u32);

impl Literal {
    /// Holds in every world.
    pub const TRUE: Literal = Literal(1);
    /// Holds in no world: it is atom 0, which has no rules.
    pub const FALSE: Literal = Literal(0);

    /// The atom that is affirmed or denied.
    pub fn atom(self) -> Atom {
        Atom::new(self.0 as usize >> 1)
    }

    /// Whether the atom is affirmed.
    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// This literal if `truth`, and otherwise its negation.
    pub fn is(self, truth: bool) -> Literal {
        Literal(self.0 ^ u32::from(!truth))
    }
}

impl From<Atom> for Literal {
    fn from(atom: Atom) -> Literal {
        Literal(u32::try_from(2 * atom.index()).expect("fewer than 2^31 atoms"))
    }
}

impl Not for Literal {
    type Output = Literal;

    fn not(self) -> Literal {
        self.is(false)
    }
}

/// Where the outcomes of a choice lie among the atoms, and what weighs them.
#[derive(Clone, Copy, Debug)]
struct ChoiceEntry {
    first: Atom,
    distribution: Distribution,
}

/// A normal logic program without variables, over independent random choices.
///
/// Rules may arrive in any order, more than once, and for atoms that no question needs. A body is best given in the
/// order in which it was proved: that order guides the search for mutually exclusive rules.
#[derive(Clone, Debug)]
pub struct Program {
    /// The weights of all distributions in a row. A position in here is called a parameter.
    weights: Vec<Rational>,
    first_parameter: Vec<u32>,
    choices: Vec<ChoiceEntry>,
    /// For each atom, the choice of which it is an outcome.
    owners: Vec<Option<Choice>>,
    /// The head of each rule, and the end of its body in `literals`.
    rules: Vec<(Atom, u32)>,
    literals: Vec<Literal>,
    fresh_trials: bool,
}

impl Default for Program {
    fn default() -> Program {
        Program {
            weights: Vec::new(),
            first_parameter: vec![0],
            choices: Vec::new(),
            owners: vec![None],
            rules: Vec::new(),
            literals: Vec::new(),
            fresh_trials: false,
        }
    }
}

impl Program {
    /// An explanation graph in the sense of Sato's PRISM, where every mention of an outcome or an atom stands for
    /// fresh trials, so that one choice per switch is enough.
    ///
    /// The caller has established that the graph is acyclic, that the rules of each atom exclude one another, and that
    /// no atom with rules is negated. Probabilities are then sums of products as the rules stand, and several pieces
    /// of evidence are independent observations.
    pub fn of_fresh_trials() -> Program {
        Program { fresh_trials: true, ..Program::default() }
    }

    /// Adds a distribution. Its weights must be non-negative and add up to exactly 1.
    pub fn distribution(&mut self, weights: impl IntoIterator<Item = Rational>) -> Distribution {
        self.weights.extend(weights);
        self.first_parameter.push(self.weights.len() as u32);
        Distribution::new(self.first_parameter.len() - 2)
    }

    /// Adds a choice with one outcome for each weight of `distribution`.
    pub fn choice(&mut self, distribution: Distribution) -> Choice {
        let choice = Choice::new(self.choices.len());
        self.choices.push(ChoiceEntry { first: Atom::new(self.owners.len()), distribution });
        self.owners.resize(self.owners.len() + self.parameters(distribution).len(), Some(choice));
        choice
    }

    /// The event that `choice` has the outcome with this position among its weights.
    pub fn outcome(&self, choice: Choice, outcome: usize) -> Literal {
        assert!(outcome < self.arity(choice), "the choice has no such outcome");
        Atom::new(self.choices[choice.index()].first.index() + outcome).into()
    }

    /// Adds an atom, which is false until it is given rules.
    pub fn atom(&mut self) -> Atom {
        self.owners.push(None);
        Atom::new(self.owners.len() - 1)
    }

    /// Adds the rule that `head`, which came from [`Program::atom`], holds if all of `body` does.
    pub fn rule(&mut self, head: Atom, body: &[Literal]) {
        debug_assert!(head.index() != 0 && self.owners[head.index()].is_none());
        self.literals.extend_from_slice(body);
        self.rules.push((head, u32::try_from(self.literals.len()).expect("fewer than 2^32 literals")));
    }

    /// A literal that holds when all of `literals` do.
    pub fn all(&mut self, literals: &[Literal]) -> Literal {
        match literals {
            [] => Literal::TRUE,
            [only] => *only,
            _ => {
                let head = self.atom();
                self.rule(head, literals);
                head.into()
            }
        }
    }

    /// A literal that holds when any of `literals` does.
    pub fn any(&mut self, literals: &[Literal]) -> Literal {
        match literals {
            [] => Literal::FALSE,
            [only] => *only,
            _ => {
                let head = self.atom();
                literals.iter().for_each(|&literal| self.rule(head, &[literal]));
                head.into()
            }
        }
    }

    /// The weights of a distribution.
    pub fn weights(&self, distribution: Distribution) -> &[Rational] {
        &self.weights[self.parameters(distribution)]
    }

    /// The distribution from which a choice is drawn.
    pub fn distribution_of(&self, choice: Choice) -> Distribution {
        self.choices[choice.index()].distribution
    }

    /// How many outcomes a choice has.
    pub fn arity(&self, choice: Choice) -> usize {
        self.parameters(self.distribution_of(choice)).len()
    }

    /// The choice and the position of the outcome that an atom stands for, unless it is an atom with rules.
    pub fn as_outcome(&self, atom: Atom) -> Option<(Choice, usize)> {
        self.owners[atom.index()].map(|choice| (choice, atom.index() - self.choices[choice.index()].first.index()))
    }

    /// How many atoms there are, outcomes included.
    pub fn atom_count(&self) -> usize {
        self.owners.len()
    }

    /// How many choices there are.
    pub(crate) fn choice_count(&self) -> usize {
        self.choices.len()
    }

    /// The rules, in the order of their arrival.
    pub fn rules(&self) -> impl Iterator<Item = (Atom, &[Literal])> + Clone {
        self.rules.iter().enumerate().map(|(index, &(head, end))| {
            let start = index.checked_sub(1).map_or(0, |before| self.rules[before].1);
            (head, &self.literals[start as usize..end as usize])
        })
    }

    pub(crate) fn has_fresh_trials(&self) -> bool {
        self.fresh_trials
    }

    pub(crate) fn parameters(&self, distribution: Distribution) -> Range<usize> {
        self.first_parameter[distribution.index()] as usize..self.first_parameter[distribution.index() + 1] as usize
    }

    pub(crate) fn all_weights(&self) -> &[Rational] {
        &self.weights
    }
}
