//! A clause body as a tree of primitive goals.
//!
//! Every control construct becomes a [`Goal::Branch`] and cuts to named levels. A level is held in a variable of the
//! clause, numbered above those of its text.

use super::instruction::{Orders, Role};
use crate::builtins::{Inline, Native, TypeTest};
use crate::database::{Indicator, PredicateId, Space};
use crate::syntax::deeper;
use crate::{Atom, Engine, Error, Term};

pub(super) type Variable = u32;

/// The variable that holds the level of the clause's own cuts. Further levels count down from it.
pub(super) const ENTRY_LEVEL: Variable = u32::MAX;

/// A goal that binds nothing and leaves no choice.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Compare(Orders, Term, Term),
    Order(Orders, Term, Term),
    Is(TypeTest, Term),
}

pub(super) enum Goal {
    Call(PredicateId, Vec<Term>),
    Builtin(u16, Vec<Term>),
    Unify(Term, Term),
    Evaluate(Term, Term),
    Test(Test),
    Fail,
    Level(Variable),
    Cut(Variable),
    SoftCut(Variable),
    Refute(Variable),
    Branch(Box<Branch>),
}

pub(super) struct Branch {
    /// The role of its choice point; none if the tests decide.
    pub(super) role: Option<Role>,
    pub(super) tests: Vec<Test>,
    pub(super) first: Vec<Goal>,
    pub(super) second: Vec<Goal>,
    /// What replaces a negation that failure cannot decide.
    pub(super) fallback: Vec<Goal>,
    /// How many goals there are in `first` and in `second`, at any depth.
    pub(super) sizes: [usize; 2],
}

impl Goal {
    fn branch(role: Option<Role>, tests: Vec<Test>, [first, second, fallback]: [Vec<Goal>; 3]) -> Goal {
        let size = |goal: &Goal| if let Goal::Branch(inner) = goal { 1 + inner.sizes[0] + inner.sizes[1] } else { 1 };
        let sizes = [&first, &second].map(|arm| arm.iter().map(size).sum());
        Goal::Branch(Box::new(Branch { role, tests, first, second, fallback, sizes }))
    }
}

impl Drop for Branch {
    fn drop(&mut self) {
        deeper(|| [&mut self.first, &mut self.second].map(Vec::clear));
    }
}

pub(super) struct Translator<'a> {
    pub(super) engine: &'a mut Engine,
    pub(super) space: Space,
    pub(super) newest_level: Variable,
}

impl Translator<'_> {
    /// The goals of `body`, whose cuts go back to `level`.
    pub(super) fn goals(&mut self, body: Term, level: Variable) -> Vec<Goal> {
        let mut goals = Vec::new();
        self.append(body, level, &mut goals);
        goals
    }

    fn append(&mut self, body: Term, level: Variable, goals: &mut Vec<Goal>) {
        for goal in self.engine.terms.operands(body, Atom::COMMA) {
            deeper(|| self.append_one(goal, level, goals));
        }
    }

    /// Appends a goal that names the current level, and returns the name.
    fn level(&mut self, goals: &mut Vec<Goal>) -> Variable {
        self.newest_level -= 1;
        goals.push(Goal::Level(self.newest_level));
        self.newest_level
    }

    fn call(&mut self, space: Space, name: Atom, arguments: Vec<Term>) -> Goal {
        Goal::Call(self.engine.database.entry(space, Indicator { name, arity: arguments.len() }), arguments)
    }

    fn append_one(&mut self, goal: Term, level: Variable, goals: &mut Vec<Goal>) {
        let Some((name, arguments)) = self.engine.terms.callable(goal) else {
            return goals.push(self.call(Space::System, Atom::CALL, vec![goal]));
        };
        let arguments = arguments.to_vec();
        let inline = match self.engine.inlinable(self.space, Indicator { name, arity: arguments.len() }) {
            Some(Native::Inline(inline)) => inline,
            Some(Native::Deterministic(number)) => return goals.push(Goal::Builtin(number, arguments)),
            _ => return goals.push(self.call(self.space, name, arguments)),
        };
        let fail = Term::atom(Atom::FAIL);
        let [first, second] = [0, 1].map(|at| arguments.get(at).copied().unwrap_or(Term::TRUE));
        match inline {
            Inline::True => {}
            Inline::Fail => goals.push(Goal::Fail),
            Inline::Cut => goals.push(Goal::Cut(level)),
            Inline::Unify => goals.push(Goal::Unify(first, second)),
            Inline::Evaluate => goals.push(Goal::Evaluate(first, second)),
            Inline::Compare(orders) => goals.push(Goal::Test(Test::Compare(orders, first, second))),
            Inline::Order(orders) => goals.push(Goal::Test(Test::Order(orders, first, second))),
            Inline::Is(test) => goals.push(Goal::Test(Test::Is(test, first))),
            Inline::And => self.append(goal, level, goals),
            Inline::Or => self.disjunction(first, second, level, goals),
            Inline::If | Inline::Once => {
                let start = self.level(goals);
                self.append(first, start, goals);
                goals.push(Goal::Cut(start));
                self.append(second, level, goals);
            }
            Inline::SoftIf => {
                let start = self.level(goals);
                self.append(first, start, goals);
                self.append(second, level, goals);
            }
            Inline::Not => self.conditional(first, Goal::Refute, [fail, Term::TRUE], level, goals),
            Inline::Ignore => self.conditional(first, Goal::Cut, [Term::TRUE; 2], level, goals),
            Inline::Forall => {
                let violated = self.engine.terms.compound(Atom::NOT, &[second]);
                let counterexample = self.engine.terms.compound(Atom::COMMA, &[first, violated]);
                self.conditional(counterexample, Goal::Refute, [fail, Term::TRUE], level, goals);
            }
        }
    }

    fn disjunction(&mut self, left: Term, right: Term, level: Variable, goals: &mut Vec<Goal>) {
        if let Some([condition, then]) = self.engine.terms.arguments(left, Atom::IF) {
            self.conditional(condition, Goal::Cut, [then, right], level, goals);
        } else if let Some([condition, then]) = self.engine.terms.arguments(left, Atom::SOFT_IF) {
            self.conditional(condition, Goal::SoftCut, [then, right], level, goals);
        } else {
            let arms = [self.goals(left, level), self.goals(right, level), Vec::new()];
            goals.push(Goal::branch(Some(Role::Disjunction), Vec::new(), arms));
        }
    }

    /// Appends a branch whose first arm does `commit` once `condition` has succeeded.
    fn conditional(
        &mut self,
        condition: Term,
        commit: fn(Variable) -> Goal,
        [then, otherwise]: [Term; 2],
        level: Variable,
        goals: &mut Vec<Goal>,
    ) {
        let (outside, mut first, mut fallback) = (self.level(goals), Vec::new(), Vec::new());
        let inside = self.level(&mut first);
        self.append(condition, inside, &mut first);
        let as_test = |goal: &Goal| if let Goal::Test(test) = goal { Some(*test) } else { None };
        let tests: Option<Vec<Test>> = first[1..].iter().map(as_test).collect();
        let role = match commit(outside) {
            _ if tests.is_some() => {
                first.clear();
                None
            }
            refute @ Goal::Refute(_) => {
                first.push(refute);
                fallback.push(self.call(Space::System, Atom::TNOT, vec![condition]));
                Some(Role::Negation)
            }
            cut => {
                first.push(cut);
                Some(Role::Condition)
            }
        };
        self.append(then, level, &mut first);
        let (tests, second) = (tests.unwrap_or_default(), self.goals(otherwise, level));
        goals.push(Goal::branch(role, tests, [first, second, fallback]));
    }
}

impl Engine {
    /// Whether a name and arity are those of a construct whose arguments are goals.
    pub(crate) fn is_control(name: Atom, arity: usize) -> bool {
        matches!(
            (name, arity),
            (Atom::COMMA | Atom::SEMICOLON | Atom::BAR | Atom::IF | Atom::SOFT_IF, 2) | (Atom::NOT, 1)
        )
    }

    /// Refuses a stored body in which a number or a string stands for a goal.
    pub(crate) fn check_body(&mut self, body: Term) -> Result<(), Error> {
        let (mut pending, mut steps) = (vec![body], 0);
        while let Some(goal) = pending.pop().filter(|_| !self.terms.gives_up(&mut steps, &[body])) {
            match self.terms.callable(goal) {
                Some((name, arguments)) if Engine::is_control(name, arguments.len()) => pending.extend(arguments),
                None if goal.as_var().is_none() => return Err(self.terms.type_error("callable", goal)),
                _ => {}
            }
        }
        self.check_fault()
    }

    /// The built-in that a call from `space` reaches, if it reaches one. The caller may compile it in.
    fn inlinable(&mut self, space: Space, indicator: Indicator) -> Option<Native> {
        let native = self.database[self.database.find(Space::System, indicator)?].native?;
        let own = self.database.entry(space, indicator);
        if space == Space::User && self.database[own].defined {
            return None;
        }
        self.database[own].inlined = true;
        Some(native)
    }
}
