//! Register allocation along one path through a clause.
//!
//! Paths never join: what follows a call or a branch is a continuation, and starts afresh from its frame. So it is
//! enough to count the occurrences of each variable that are still to come, and to free its register at the last.

use rustc_hash::FxHashMap;

use super::body::{Branch, Goal, Test, Variable};
use super::instruction::Register;
use crate::{Term, Terms};

/// How many arms of branches are searched for the next call.
const ARMS_AHEAD: usize = 32;

/// How often each variable occurs.
pub(super) type Uses = FxHashMap<Variable, u32>;

pub(super) fn count_terms(terms: &Terms, parts: &[Term], uses: &mut Uses) {
    parts.iter().for_each(|&part| terms.each_variable(part, |variable| *uses.entry(variable).or_default() += 1));
}

pub(super) fn count_tests(terms: &Terms, tests: &[Test], uses: &mut Uses) {
    for test in tests {
        match *test {
            Test::Compare(_, left, right) | Test::Order(_, left, right) => count_terms(terms, &[left, right], uses),
            Test::Is(_, term) => count_terms(terms, &[term], uses),
        }
    }
}

pub(super) fn count_goals(terms: &Terms, goals: &[Goal]) -> Uses {
    let (mut uses, mut pending) = (Uses::default(), vec![goals]);
    while let Some(goals) = pending.pop() {
        for goal in goals {
            match goal {
                Goal::Call(_, arguments) | Goal::Builtin(_, arguments) => count_terms(terms, arguments, &mut uses),
                &Goal::Unify(left, right) | &Goal::Evaluate(left, right) => {
                    count_terms(terms, &[left, right], &mut uses)
                }
                Goal::Test(test) => count_tests(terms, &[*test], &mut uses),
                Goal::Cut(level) | Goal::SoftCut(level) | Goal::Refute(level) => *uses.entry(*level).or_default() += 1,
                Goal::Fail | Goal::Level(_) => {}
                Goal::Branch(branch) => {
                    count_tests(terms, &branch.tests, &mut uses);
                    pending.extend([&branch.first[..], &branch.second, &branch.fallback]);
                }
            }
        }
    }
    uses
}

pub(super) fn subtract(uses: &mut Uses, part: &Uses) {
    for (&variable, &count) in part {
        match uses.get_mut(&variable) {
            Some(left) if *left > count => *left -= count,
            _ => _ = uses.remove(&variable),
        }
    }
}

/// Shares out the uses of a branch among its first arm, its second and its fallback. The larger arm gets what the others
/// leave, so a long chain of branches is not looked through again at each link.
pub(super) fn count_arms(terms: &Terms, branch: &Branch, mut whole: Uses) -> [Uses; 3] {
    let is_first_larger = branch.sizes[0] > branch.sizes[1];
    let smaller = count_goals(terms, if is_first_larger { &branch.second } else { &branch.first });
    let fallback = count_goals(terms, &branch.fallback);
    subtract(&mut whole, &smaller);
    subtract(&mut whole, &fallback);
    if is_first_larger { [whole, smaller, fallback] } else { [smaller, whole, fallback] }
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) uses: Uses,
    homes: FxHashMap<Variable, Register>,
    /// How many variables and intermediate values each register holds.
    holders: Vec<u32>,
    /// Registers that were freed, and may have been taken again.
    freed: Vec<Register>,
    /// The lowest register that no call of the clause needs.
    floor: usize,
    /// Where the next call wants each variable.
    wishes: FxHashMap<Variable, Register>,
}

impl Scope {
    /// The scope in which `saved` are in the lowest registers.
    pub(super) fn new(uses: Uses, saved: &[Variable], floor: usize) -> Scope {
        let mut scope = Scope { uses, floor, ..Scope::default() };
        for (register, &variable) in (0..=Register::MAX).zip(saved) {
            scope.hold(register);
            scope.settle(variable, register);
        }
        scope
    }

    /// This scope on a path where only `uses` are to come.
    pub(super) fn narrowed(&self, uses: Uses) -> Scope {
        let mut scope = Scope { uses, floor: self.floor, ..Scope::default() };
        for (&variable, &register) in &self.homes {
            scope.hold(register);
            scope.settle(variable, register);
        }
        scope.freed.sort_unstable();
        scope
    }

    /// Looks ahead to the next call, so that its arguments are made where it wants them.
    pub(super) fn anticipate(&mut self, goals: &[Goal]) {
        let mut pending = vec![goals];
        for _ in 0..ARMS_AHEAD {
            let Some(goals) = pending.pop() else { return };
            match goals.iter().find(|goal| matches!(goal, Goal::Call(..) | Goal::Branch(_))) {
                Some(Goal::Call(_, arguments)) => {
                    let places = arguments.iter().zip(0..=Register::MAX);
                    self.wishes = places.filter_map(|(argument, place)| Some((argument.as_var()?, place))).collect();
                    return;
                }
                Some(Goal::Branch(branch)) => pending.extend([&branch.second[..], &branch.first]),
                _ => {}
            }
        }
    }

    pub(super) fn wish(&self, variable: Variable) -> Option<Register> {
        self.wishes.get(&variable).copied()
    }

    pub(super) fn home(&self, variable: Variable) -> Option<Register> {
        self.homes.get(&variable).copied()
    }

    pub(super) fn remaining(&self, variable: Variable) -> u32 {
        self.uses.get(&variable).copied().unwrap_or(0)
    }

    /// The variables with a value that `wanted` picks, in ascending order.
    pub(super) fn settled(&self, wanted: impl Fn(Variable) -> bool) -> Vec<Variable> {
        let mut variables: Vec<Variable> = self.homes.keys().copied().filter(|&variable| wanted(variable)).collect();
        variables.sort_unstable();
        variables
    }

    fn is_free(&self, register: Register) -> bool {
        self.holders.get(usize::from(register)).is_none_or(|&holders| holders == 0)
    }

    pub(super) fn hold(&mut self, register: Register) {
        if self.holders.len() <= usize::from(register) {
            self.holders.resize(usize::from(register) + 1, 0);
        }
        self.holders[usize::from(register)] += 1;
    }

    pub(super) fn release(&mut self, register: Register) {
        self.holders[usize::from(register)] -= 1;
        if self.is_free(register) && usize::from(register) >= self.floor {
            self.freed.push(register);
        }
    }

    /// Holds a free register, the wished one if possible. None if there are no more.
    pub(super) fn allocate(&mut self, wish: Option<Register>) -> Option<Register> {
        let mut register = wish.filter(|&wish| self.is_free(wish));
        while register.is_none()
            && let Some(freed) = self.freed.pop()
        {
            register = self.is_free(freed).then_some(freed);
        }
        let register = register.or_else(|| Register::try_from(self.holders.len().max(self.floor)).ok())?;
        self.hold(register);
        Some(register)
    }

    /// Hands a held register over to a variable.
    pub(super) fn settle(&mut self, variable: Variable, register: Register) {
        if self.remaining(variable) == 0 {
            return self.release(register);
        }
        self.homes.insert(variable, register);
    }

    /// Passes an occurrence of a variable. If it has a register, that is held for the caller to release.
    pub(super) fn visit(&mut self, variable: Variable) -> Option<Register> {
        let remaining = self.uses.entry(variable).or_insert(1);
        *remaining -= 1;
        if *remaining == 0 {
            self.uses.remove(&variable);
            return self.homes.remove(&variable);
        }
        self.home(variable).inspect(|&register| self.hold(register))
    }
}
