//! Going back to the newest choice point, and taking its next alternative.

use super::{Alternative, Step};
use crate::compiler::{EXHAUSTED, FAIL};
use crate::term::Address;
use crate::{Atom, Engine, Literal, Number, Term};

impl Engine {
    /// Restores the state that the newest choice point saved.
    #[inline(always)]
    pub(crate) fn restore(&mut self) -> Alternative {
        let machine = &mut self.machine;
        let choice = &machine.choices[machine.choices.len() - 1];
        self.terms.undo(choice.trail as usize);
        self.terms.truncate(choice.top as Address);
        (machine.continuation, machine.conditions) = (choice.continuation, choice.conditions);
        let saved = &machine.saved[choice.saved as usize..];
        machine.registers.iter_mut().zip(saved).for_each(|(register, &value)| *register = value);
        machine.entry_level = machine.choices.len() - 1;
        choice.alternative
    }

    #[inline(always)]
    pub(super) fn backtrack(&mut self) -> Step {
        self.machine.fuel -= 1;
        if self.machine.fuel == 0 {
            self.poll()?;
        }
        match self.restore() {
            Alternative::Clauses(switch, mask) => {
                match mask & (mask - 1) {
                    0 => self.pop_choice(),
                    others => self.machine.retry_with(Alternative::Clauses(switch, others)),
                }
                Ok(self.database.switches[switch as usize].entries[mask.trailing_zeros() as usize])
            }
            Alternative::Branch(_, pc) => {
                self.pop_choice();
                Ok(pc)
            }
            _ => self.retry(),
        }
    }

    #[inline(never)]
    fn retry(&mut self) -> Step {
        match self.machine.choices[self.machine.height() - 1].alternative {
            Alternative::Barrier => Ok(EXHAUSTED),
            Alternative::Chain(id, cursor, purpose) => self.search_on(id, cursor, purpose),
            Alternative::Findall => self.finish_findall(),
            Alternative::Each => self.next_value(),
            Alternative::Between(next, last) => self.next_integer(next, last),
            Alternative::Answers(table, row, end) => Ok(self.next_answer(table, row, end)),
            Alternative::Consumer(consumer) => Ok(self.feed(consumer)),
            Alternative::Generator => self.schedule(),
            Alternative::Spent | Alternative::Catch | Alternative::Clauses(..) | Alternative::Branch(..) => {
                self.pop_choice();
                Ok(FAIL)
            }
        }
    }

    /// Unifies `template` with each value in turn, and assumes the literal that goes with it.
    pub(crate) fn try_each(&mut self, template: Term, values: &[(Term, Option<Literal>)]) -> Step {
        let list = values.iter().rev().fold(Term::NIL, |rest, &(value, literal)| {
            self.terms.new_compound(Atom::COMMA, &[value, literal.map_or(Term::NIL, Literal::to_term), rest])
        });
        self.machine.load(&[template, list]);
        self.push_choice(Alternative::Each, 2);
        self.next_value()
    }

    fn next_value(&mut self) -> Step {
        let (template, list) = (self.machine.registers[0], self.machine.registers[1]);
        let [value, literal, rest] = self.terms.arguments(list, Atom::COMMA).unwrap_or([Term::NIL; 3]);
        if rest == Term::NIL {
            self.pop_choice();
        } else if let Some(saved) = self.machine.saved.last_mut() {
            *saved = rest;
        }
        if literal != Term::NIL {
            self.assume(Literal::of_term(literal));
        }
        let holds = list != Term::NIL && self.terms.unify(template, value);
        self.proceed_if(holds)
    }

    pub(super) fn next_integer(&mut self, next: i64, last: i64) -> Step {
        if next == last {
            self.pop_choice();
        } else {
            self.machine.retry_with(Alternative::Between(next + 1, last));
        }
        let value = Term::try_int(next).unwrap_or_else(|| self.terms.new_number(&Number::Int(next)));
        self.terms.bind(self.machine.registers[0], value);
        Ok(self.proceed())
    }
}
