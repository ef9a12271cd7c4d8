//! The instruction loop.

use surely_base::Failure;

use super::{Alternative, Step};
use crate::arithmetic::Function;
use crate::compiler::{FAIL, Instruction, Operand, Orders, Pc, Register, Role};
use crate::term::{Address, Tag};
use crate::{Engine, Error, Term};

impl Engine {
    #[inline(always)]
    fn get(&self, register: Register) -> Term {
        self.machine.registers[usize::from(register)]
    }

    #[inline(always)]
    fn value(&self, register: Register) -> Term {
        self.terms.resolve(self.get(register))
    }

    #[inline(always)]
    fn set(&mut self, register: Register, value: Term) {
        self.machine.registers[usize::from(register)] = value;
    }

    /// Runs from `pc` to a solution, or until there is none.
    pub(super) fn execute(&mut self, mut pc: Pc) -> Result<bool, Error> {
        loop {
            let (here, next) = (pc, pc + 1);
            let unless = |holds: bool, otherwise: Pc| if holds { next } else { otherwise };
            pc = next;
            match self.code.instructions[here as usize] {
                Instruction::Match(source, header, operands) => {
                    pc = unless(self.match_structure(self.value(source), header, operands as usize), FAIL);
                }
                Instruction::SplitList(source, head, tail) => {
                    let list = self.value(source);
                    if list.tag() == Tag::List {
                        let cells = self.terms.slice(list.address(), 2);
                        let (first, rest) = (cells[0], cells[1]);
                        self.set(head, first);
                        self.set(tail, rest);
                    } else if list.is_ref() {
                        let first = Term::pointer(Tag::Ref, self.terms.top());
                        self.set(head, first);
                        self.extend_list(list, first, tail);
                    } else {
                        pc = FAIL;
                    }
                }
                Instruction::ExtendList(source, head, tail) => {
                    let (list, first) = (self.value(source), self.get(head));
                    if list.is_ref() {
                        self.extend_list(list, first, tail);
                    } else if list.tag() == Tag::List && self.terms.unify(self.terms.cell(list.address()), first) {
                        self.set(tail, self.terms.cell(list.address() + 1));
                    } else {
                        pc = FAIL;
                    }
                }
                Instruction::Unify(left, right) => pc = unless(self.terms.unify(self.get(left), self.get(right)), FAIL),
                Instruction::UnifyConstant(left, right) => pc = unless(self.terms.unify(self.get(left), right), FAIL),
                Instruction::Build(target, header, operands) => {
                    let term = self.build_structure(header, operands as usize);
                    self.set(target, term);
                }
                Instruction::Load(target, value) => self.set(target, value),
                Instruction::Fresh(target) => {
                    let variable = self.terms.new_var();
                    self.set(target, variable);
                }
                Instruction::Move(target, source) => self.set(target, self.get(source)),
                Instruction::Moves(moves) => {
                    moves.iter().for_each(|&(target, source)| self.set(target, self.get(source)))
                }
                Instruction::Evaluate(target, source) => {
                    let value = self.value(source);
                    let value = if value.tag() == Tag::Int { value } else { self.evaluate_at(here, value)? };
                    self.set(target, value);
                }
                Instruction::Add(target, left, right) => {
                    self.operate(
                        here,
                        Function::ADD,
                        target,
                        [self.value(left), self.value(right)],
                        Term::checked_add,
                    )?;
                }
                Instruction::AddInt(target, left, right) => {
                    let operands = [self.value(left), Term::int(i64::from(right))];
                    self.operate(here, Function::ADD, target, operands, Term::checked_add)?;
                }
                Instruction::Subtract(target, left, right) => {
                    let small = |left: Term, right: Term| Term::try_int(left.as_int()? - right.as_int()?);
                    self.operate(here, Function::SUBTRACT, target, [self.value(left), self.value(right)], small)?;
                }
                Instruction::Multiply(target, left, right) => {
                    let small = |left: Term, right: Term| Term::try_int(left.as_int()?.checked_mul(right.as_int()?)?);
                    self.operate(here, Function::MULTIPLY, target, [self.value(left), self.value(right)], small)?;
                }
                Instruction::Apply(function, target, left, right) => {
                    self.operate(here, function, target, [self.value(left), self.value(right)], |_, _| None)?;
                }
                Instruction::Compare(orders, left, right, otherwise) => {
                    pc = unless(self.compare(here, orders, self.value(left), self.value(right))?, otherwise);
                }
                Instruction::CompareInt(orders, left, right, otherwise) => {
                    pc = unless(self.compare(here, orders, self.value(left), Term::int(i64::from(right)))?, otherwise);
                }
                Instruction::Order(orders, left, right, otherwise) => {
                    pc = unless(self.is_in_order(orders, self.get(left), self.get(right)), otherwise);
                }
                Instruction::Is(test, term, otherwise) => {
                    pc = unless(test.holds(&self.terms, self.value(term)), otherwise)
                }
                Instruction::Builtin(number, registers) => {
                    self.machine.site = here;
                    let mut arguments = [Term::NIL; 8];
                    let listed = self.code.list(registers);
                    arguments.iter_mut().zip(listed).for_each(|(argument, &register)| *argument = self.value(register));
                    pc = unless(self.run_builtin(number, &arguments[..usize::from(registers.count)])?, FAIL);
                }
                Instruction::Frame(resume, registers) => {
                    self.machine.continuation = self.open_frame(resume, usize::from(registers.count));
                    let values = &self.machine.registers;
                    self.terms.extend(self.code.list(registers).iter().map(|&register| values[usize::from(register)]));
                }
                Instruction::Call(predicate) => {
                    self.machine.site = here;
                    pc = self.call(predicate)?;
                }
                Instruction::Proceed => pc = self.proceed(),
                Instruction::Fail => pc = self.backtrack()?,
                Instruction::Jump(target) => pc = target,
                Instruction::Try(role, alternative, registers) => {
                    self.open_choice(Alternative::Branch(role, alternative));
                    let values = &self.machine.registers;
                    self.machine
                        .saved
                        .extend(self.code.list(registers).iter().map(|&register| values[usize::from(register)]));
                }
                Instruction::EntryLevel(target) => self.set(target, Term::level(self.machine.entry_level)),
                Instruction::Level(target) => self.set(target, Term::level(self.machine.height())),
                Instruction::Cut(level) => self.cut(here, self.get(level).arity())?,
                Instruction::SoftCut(level) => self.soft_cut(here, self.get(level).arity())?,
                Instruction::Refute(level) => pc = self.refute(self.get(level).arity()),
                Instruction::Yield => return Ok(true),
                Instruction::Exhausted => return Ok(false),
                Instruction::NewAnswer => pc = self.new_answer()?,
                Instruction::Collect => pc = self.collect()?,
                Instruction::LeaveCatch => pc = self.leave_catch(),
            }
        }
    }

    /// Binds a variable to a list cell whose tail is a new variable.
    #[inline(always)]
    fn extend_list(&mut self, variable: Term, head: Term, tail: Register) {
        let top = self.terms.top();
        let rest = Term::pointer(Tag::Ref, top + 1);
        self.terms.push_all(&[head, rest]);
        self.terms.bind(variable, Term::pointer(Tag::List, top));
        self.set(tail, rest);
    }

    #[inline]
    fn match_structure(&mut self, term: Term, header: Term, operands: usize) -> bool {
        if term.is_ref() {
            let built = self.build_structure(header, operands);
            self.terms.bind(term, built);
            return true;
        }
        if self.terms.key(term) != header {
            return false;
        }
        let first = term.address() + Address::from(header != Term::CONS);
        (0..header.arity()).all(|position| {
            let argument = self.terms.cell(first + position as Address);
            match self.code.operands[operands + position] {
                Operand::New(register) => self.set(register, argument),
                Operand::Old(register) => return self.terms.unify(argument, self.get(register)),
                Operand::Constant(constant) => return self.terms.unify(argument, constant),
                Operand::Void => {}
            }
            true
        })
    }

    #[inline]
    fn build_structure(&mut self, header: Term, operands: usize) -> Term {
        let (term, registers) = (self.terms.begin(header), &mut self.machine.registers);
        for &operand in &self.code.operands[operands..][..header.arity()] {
            match operand {
                Operand::New(register) => registers[usize::from(register)] = self.terms.new_var(),
                Operand::Old(register) => self.terms.push(registers[usize::from(register)]),
                Operand::Constant(constant) => self.terms.push(constant),
                Operand::Void => _ = self.terms.new_var(),
            }
        }
        term
    }

    /// Applies a function, by `small` where that gives a result.
    #[inline(always)]
    fn operate(
        &mut self,
        site: Pc,
        function: Function,
        target: Register,
        [left, right]: [Term; 2],
        small: impl Fn(Term, Term) -> Option<Term>,
    ) -> Result<(), Error> {
        let value = match small(left, right) {
            Some(value) => value,
            None => self.apply_at(site, function, left, right)?,
        };
        self.set(target, value);
        Ok(())
    }

    #[inline(never)]
    fn apply_at(&mut self, site: Pc, function: Function, left: Term, right: Term) -> Result<Term, Error> {
        self.machine.site = site;
        let first = self.evaluate(left)?;
        // A function of one argument is given it twice.
        let value = if function.is_binary() {
            let second = self.evaluate(right)?;
            self.apply(function, &first, &second)?
        } else {
            self.apply(function, &first, &first)?
        };
        Ok(self.terms.new_number(&value))
    }

    #[inline(never)]
    fn evaluate_at(&mut self, site: Pc, expression: Term) -> Result<Term, Error> {
        self.machine.site = site;
        let value = self.evaluate(expression)?;
        Ok(self.terms.new_number(&if self.flags.problog { value.rounded_as_by_problog() } else { value }))
    }

    #[inline(always)]
    fn compare(&mut self, site: Pc, orders: Orders, left: Term, right: Term) -> Result<bool, Error> {
        match (left.as_int(), right.as_int()) {
            (Some(left), Some(right)) => Ok(orders.accepts(Some(left.cmp(&right)))),
            _ => self.compare_at(site, orders, left, right),
        }
    }

    #[inline(never)]
    fn compare_at(&mut self, site: Pc, orders: Orders, left: Term, right: Term) -> Result<bool, Error> {
        self.machine.site = site;
        Ok(orders.accepts(self.evaluate(left)?.order(&self.evaluate(right)?)))
    }

    #[inline(never)]
    fn is_in_order(&self, orders: Orders, left: Term, right: Term) -> bool {
        match orders {
            Orders::EQUAL => self.terms.identical(left, right),
            Orders::UNEQUAL => !self.terms.identical(left, right),
            _ => orders.accepts(Some(self.terms.compare(left, right))),
        }
    }

    /// Whether the derivation has come to depend on a random choice since the choice point at `height` was pushed.
    #[inline]
    pub(super) fn is_uncertain_since(&self, height: usize) -> bool {
        self.flags.uncertain
            && self.machine.choices.get(height).is_some_and(|choice| choice.conditions != self.machine.conditions)
    }

    /// A level of zero belongs to a suspended computation, and stands for all that was chosen since it was resumed.
    #[inline]
    fn cut(&mut self, site: Pc, level: usize) -> Result<(), Error> {
        if self.flags.uncertain {
            self.check_pruning(site, level)?;
        }
        self.drop_choices(if level == 0 { self.resumption_level() } else { level });
        Ok(())
    }

    fn soft_cut(&mut self, site: Pc, level: usize) -> Result<(), Error> {
        self.check_pruning(site, level)?;
        if level > 0 {
            self.machine.choices[level].alternative = Alternative::Spent;
        }
        Ok(())
    }

    #[inline(never)]
    fn check_pruning(&mut self, site: Pc, level: usize) -> Result<(), Error> {
        let suspended = level == 0 && self.flags.uncertain && self.machine.conditions != Term::NIL;
        let is_misled = || self.flags.uncertain && self.is_reading_out_of_order(level);
        if !suspended && (level == 0 || !(self.is_uncertain_since(level) || is_misled())) {
            return Ok(());
        }
        self.machine.site = site;
        let place = self.describe_site();
        Err(Failure::Refused(format!("a cut or if-then-else{place} depends on a random choice, and would drop worlds"))
            .into())
    }

    fn refute(&mut self, level: usize) -> Pc {
        if self.is_uncertain_since(level) {
            return self.defer_negation(level);
        }
        self.drop_choices(level);
        FAIL
    }

    /// Gives up the `\+` whose choice point is at `height`, and has `tnot/1` decide its goal.
    pub(crate) fn defer_negation(&mut self, height: usize) -> Pc {
        self.drop_choices(height + 1);
        if let Alternative::Branch(Role::Negation, pc) = self.machine.choices[height].alternative {
            self.machine.retry_with(Alternative::Branch(Role::Disjunction, pc - 1));
        }
        FAIL
    }

    /// Where to go after a test.
    #[inline]
    pub(crate) fn proceed_if(&mut self, holds: bool) -> Step {
        Ok(if holds { self.proceed() } else { FAIL })
    }
}
