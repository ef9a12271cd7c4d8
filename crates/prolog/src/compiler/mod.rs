//! Compiles a clause to register code in continuation-passing style.
//!
//! Every call is a last call. What remains to be done after it is a *frame*: an immutable heap term that holds a code
//! address, the variables still needed, and the next frame (Tarau's binary Prolog). So there is no environment stack,
//! the collector needs no maps, and tabling suspends a computation by copying a term.

mod body;
mod instruction;
mod scope;
mod values;

use surely_base::Span;

use body::{Branch, ENTRY_LEVEL, Goal, Test, Translator, Variable};
pub(crate) use instruction::*;
use scope::{Scope, Uses, count_arms, count_goals, count_terms};

use crate::arithmetic::Arithmetic;
use crate::database::Space;
use crate::syntax::deeper;
use crate::{Engine, Error, Term, Terms};

/// The most arguments that a predicate may have.
pub(crate) const MAX_ARITY: usize = 1 << 12;

impl Engine {
    /// Compiles a stored clause whose calls are to be resolved in `space`.
    pub(crate) fn compile(&mut self, head: &[Term], body: Term, space: Space, span: Span) -> Result<Pc, Error> {
        let goals = Translator { engine: self, space, newest_level: ENTRY_LEVEL }.goals(body, ENTRY_LEVEL);
        let start = self.code.instructions.len() as Pc;
        self.code.clauses.push((start, span, space));
        let floor = widest_call(&goals).max(head.len());
        self.check_arity(floor).map_err(|error| error.at(span))?;
        let (terms, arithmetic, code) = (&self.terms, &self.arithmetic, &mut self.code);
        let mut compiler = Compiler {
            terms,
            arithmetic,
            code,
            scope: Scope::default(),
            floor,
            rounds: self.flags.problog,
            overflowed: false,
        };
        compiler.clause(head, &goals);
        if compiler.overflowed {
            self.terms.budget.check()?;
            return Err(self.terms.error("representation_error", &["variables_in_a_clause"], None).at(span));
        }
        Ok(start)
    }

    pub(crate) fn check_arity(&mut self, arity: usize) -> Result<(), Error> {
        if arity > MAX_ARITY { Err(self.terms.error("representation_error", &["max_arity"], None)) } else { Ok(()) }
    }
}

fn widest_call(goals: &[Goal]) -> usize {
    let width = |goal: &Goal| match goal {
        Goal::Call(_, arguments) => arguments.len(),
        Goal::Branch(branch) => deeper(|| widest_call(&branch.first).max(widest_call(&branch.second)).max(1)),
        _ => 0,
    };
    goals.iter().map(width).max().unwrap_or(0)
}

struct Compiler<'a> {
    terms: &'a Terms,
    arithmetic: &'a Arithmetic,
    code: &'a mut Code,
    scope: Scope,
    /// The most arguments of any call in the clause.
    floor: usize,
    /// Whether the result of `is/2` is rounded, which only the instruction `Evaluate` does.
    rounds: bool,
    /// Whether the registers or the budget ran out, which makes the code worthless.
    overflowed: bool,
}

impl Compiler<'_> {
    fn emit(&mut self, instruction: Instruction) -> usize {
        self.code.instructions.push(instruction);
        self.code.instructions.len() - 1
    }

    /// Makes an earlier instruction lead to the next one.
    fn patch(&mut self, earlier: usize) {
        use Instruction::{Compare, CompareInt, Frame, Is, Jump, Order, Try};
        let here = self.code.instructions.len() as Pc;
        if let Compare(.., pc)
        | CompareInt(.., pc)
        | Order(.., pc)
        | Is(.., pc)
        | Frame(pc, _)
        | Try(_, pc, _)
        | Jump(pc) = &mut self.code.instructions[earlier]
        {
            *pc = here;
        }
    }

    fn list(&mut self, registers: &[Register]) -> Registers {
        self.overflowed |= registers.len() > usize::from(u16::MAX);
        self.code.registers.extend_from_slice(registers);
        Registers { start: (self.code.registers.len() - registers.len()) as u32, count: registers.len() as u16 }
    }

    fn homes(&mut self, variables: &[Variable]) -> Registers {
        let registers: Vec<Register> = variables.iter().filter_map(|&variable| self.scope.home(variable)).collect();
        self.list(&registers)
    }

    fn clause(&mut self, head: &[Term], goals: &[Goal]) {
        let mut uses = count_goals(self.terms, goals);
        count_terms(self.terms, head, &mut uses);
        self.scope = Scope::new(uses, &[], self.floor);
        self.scope.anticipate(goals);
        let places = || (0..=Register::MAX).zip(head.iter().copied());
        places().for_each(|(place, _)| self.scope.hold(place));
        let (variables, others): (Vec<_>, Vec<_>) = places().partition(|(_, argument)| argument.as_var().is_some());
        for (place, argument) in variables.into_iter().chain(others) {
            self.unify_with(place, argument);
        }
        if self.scope.remaining(ENTRY_LEVEL) > 0 {
            self.introduce(ENTRY_LEVEL, Instruction::EntryLevel);
        }
        self.path(goals);
    }

    /// Compiles goals that end the clause.
    fn path(&mut self, goals: &[Goal]) {
        self.scope.anticipate(goals);
        for (position, goal) in goals.iter().enumerate() {
            match goal {
                _ if self.overflowed => return,
                Goal::Call(..) | Goal::Branch(_) if position + 1 == goals.len() => return self.transfer(goal),
                Goal::Call(..) | Goal::Branch(_) => {
                    self.transfer_and_return(goal);
                    self.scope.anticipate(&goals[position + 1..]);
                }
                Goal::Builtin(number, arguments) => {
                    let held: Vec<Register> = arguments.iter().map(|&argument| self.build(argument, None)).collect();
                    let registers = self.list(&held);
                    self.emit(Instruction::Builtin(*number, registers));
                    self.release_all(&held);
                }
                &Goal::Unify(left, right) => self.unify(left, right),
                &Goal::Evaluate(result, expression) => {
                    let value = self.evaluate(expression, result.as_var().and_then(|result| self.scope.wish(result)));
                    self.unify_with(value, result);
                }
                Goal::Test(test) => _ = self.test(*test),
                Goal::Fail => return self.code.instructions.push(Instruction::Fail),
                &Goal::Level(level) if self.scope.remaining(level) > 0 => self.introduce(level, Instruction::Level),
                Goal::Level(_) => {}
                &Goal::Cut(level) => self.cut(level, Instruction::Cut),
                &Goal::SoftCut(level) => self.cut(level, Instruction::SoftCut),
                &Goal::Refute(level) => return self.cut(level, Instruction::Refute),
            }
        }
        self.emit(Instruction::Proceed);
    }

    fn cut(&mut self, level: Variable, instruction: fn(Register) -> Instruction) {
        let register = self.build(Term::var(level), None);
        self.emit(instruction(register));
        self.scope.release(register);
    }

    fn unify(&mut self, left: Term, right: Term) {
        let is_known = |term: Term| term.as_var().is_some() && !self.is_new(term);
        let (value, pattern) = if is_known(left) || self.is_new(right) { (left, right) } else { (right, left) };
        let source = self.build(value, pattern.as_var().and_then(|variable| self.scope.wish(variable)));
        self.unify_with(source, pattern);
    }

    /// Emits a test that fails, and returns its position.
    fn test(&mut self, test: Test) -> usize {
        let (instruction, held) = match test {
            Test::Compare(orders, left, right) => {
                let left = self.expression(left, None);
                match values::small_integer(right) {
                    Some(right) => (Instruction::CompareInt(orders, left, right, FAIL), vec![left]),
                    None => {
                        let right = self.expression(right, None);
                        (Instruction::Compare(orders, left, right, FAIL), vec![left, right])
                    }
                }
            }
            Test::Order(orders, left, right) => {
                let (left, right) = (self.build(left, None), self.build(right, None));
                (Instruction::Order(orders, left, right, FAIL), vec![left, right])
            }
            Test::Is(kind, term) => {
                let term = self.build(term, None);
                (Instruction::Is(kind, term, FAIL), vec![term])
            }
        };
        self.release_all(&held);
        self.emit(instruction)
    }

    /// Makes fresh variables of those in `uses` that have no value yet and that `wanted` picks.
    fn initialise(&mut self, uses: &Uses, wanted: impl Fn(&Scope, Variable) -> bool) {
        let is_due = |&variable: &Variable| self.scope.home(variable).is_none() && wanted(&self.scope, variable);
        let mut due: Vec<Variable> = uses.keys().copied().filter(is_due).collect();
        due.sort_unstable();
        due.into_iter().for_each(|variable| self.introduce(variable, Instruction::Fresh));
    }

    /// Compiles a call or a branch that other goals follow. They start from a frame.
    fn transfer_and_return(&mut self, goal: &Goal) {
        let own = count_goals(self.terms, std::slice::from_ref(goal));
        self.initialise(&own, |scope, variable| scope.remaining(variable) > own[&variable]);
        let mut later = std::mem::take(&mut self.scope.uses);
        scope::subtract(&mut later, &own);
        let saved = self.scope.settled(|variable| later.contains_key(&variable));
        let registers = self.homes(&saved);
        let frame = self.emit(Instruction::Frame(FAIL, registers));
        self.scope = self.scope.narrowed(own);
        self.transfer(goal);
        self.patch(frame);
        self.scope = Scope::new(later, &saved, self.floor);
    }

    /// Compiles a call or a branch that ends its path.
    fn transfer(&mut self, goal: &Goal) {
        match goal {
            Goal::Call(predicate, arguments) => {
                self.pass(arguments);
                self.emit(Instruction::Call(*predicate));
            }
            // A branch that other goals follow is looked through whole, which takes long if thousands of them nest.
            Goal::Branch(_) if self.terms.budget.check().is_err() => self.overflowed = true,
            Goal::Branch(branch) => deeper(|| match branch.role {
                Some(role) => self.choice(role, branch),
                None => self.decision(branch),
            }),
            _ => {}
        }
    }

    /// A branch that tests decide. They leave the registers of both arms alone, and need no choice point.
    fn decision(&mut self, branch: &Branch) {
        let mut tested = Uses::default();
        scope::count_tests(self.terms, &branch.tests, &mut tested);
        self.initialise(&tested, |_, _| true);
        let jumps: Vec<usize> = branch.tests.iter().map(|&test| self.test(test)).collect();
        let mut outer = std::mem::take(&mut self.scope);
        let [first, second, _] = count_arms(self.terms, branch, std::mem::take(&mut outer.uses));
        self.scope = outer.narrowed(first);
        self.path(&branch.first);
        jumps.into_iter().for_each(|jump| self.patch(jump));
        self.scope = outer.narrowed(second);
        self.path(&branch.second);
    }

    fn choice(&mut self, role: Role, branch: &Branch) {
        let [first, second, fallback] = count_arms(self.terms, branch, std::mem::take(&mut self.scope.uses));
        let saved = self.scope.settled(|variable| second.contains_key(&variable) || fallback.contains_key(&variable));
        let registers = self.homes(&saved);
        let choice = self.emit(Instruction::Try(role, FAIL, registers));
        self.scope = self.scope.narrowed(first);
        self.path(&branch.first);
        let detour = (role == Role::Negation).then(|| self.emit(Instruction::Jump(FAIL)));
        self.patch(choice);
        self.scope = Scope::new(second, &saved, self.floor);
        self.path(&branch.second);
        if let Some(detour) = detour {
            self.patch(detour);
            self.scope = Scope::new(fallback, &saved, self.floor);
            self.path(&branch.fallback);
        }
    }
}
