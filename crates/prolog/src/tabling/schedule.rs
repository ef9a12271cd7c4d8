//! Tabled calls, their suspension, and completion.

use super::table::{Contents, State, Status};
use super::{Literal, TableId, Tables};
use crate::compiler::{FAIL, NEW_ANSWER, Pc, Role};
use crate::database::{Dispatch, NONE, PredicateId, Space};
use crate::machine::{Alternative, Step};
use crate::{Atom, Engine, Error, Indicator, Term};

/// Whether a caller wants the answers of a table, or to know that there are none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Positive,
    Negative,
}

/// The lengths of the shared stacks when a generator started. What lies above belongs to its component.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    pub(super) incomplete: usize,
    pub(super) ready: usize,
    pub(super) negations: usize,
    pub(super) unsettled: usize,
    consumers: usize,
}

pub(super) struct Generator {
    /// The table whose answers the caller gets; none if this only carries an update through complete tables.
    table: Option<(TableId, Sign)>,
    /// The table that the running clause belongs to: its own, or that of a resumed consumer.
    pub(super) owner: TableId,
    /// The position of its choice point.
    pub(super) height: usize,
    /// The position of the oldest incomplete table that its component is known to depend on.
    oldest: usize,
    /// The next of the ready consumers.
    next: usize,
    /// Whether the truth of a conditional answer may follow from the others.
    pub(super) may_simplify: bool,
    pub(super) marks: Marks,
}

/// A suspended call. Its block holds the continuation, the conditions, the history of its catches, and the variables of
/// the call.
pub(super) struct Consumer {
    table: TableId,
    owner: TableId,
    seen: u32,
    pub(super) next_idle: u32,
    block: usize,
}

impl Tables {
    fn block(&self, consumer: u32) -> &[Term] {
        let end = self.consumers.get(consumer as usize + 1).map_or(self.suspended.len(), |next| next.block);
        &self.suspended[self.consumers[consumer as usize].block..end]
    }

    /// Whether resuming a consumer could still add an answer.
    fn is_wanted(&self, consumer: u32) -> bool {
        let owner = &self[self.consumers[consumer as usize].owner];
        !matches!(owner.state, State::Abandoned | State::Endless) && !owner.is_satisfied()
    }

    fn rest(&mut self, consumer: u32) {
        let table = self.consumers[consumer as usize].table;
        self.consumers[consumer as usize].next_idle = std::mem::replace(&mut self[table].idle, consumer);
    }
}

impl Engine {
    pub(crate) fn call_tabled(&mut self, id: PredicateId) -> Step {
        let lists = self.database[id].implicit && self.is_listing(self.tables.listing_owner());
        self.call_table(id, Sign::Positive, lists)
    }

    /// Calls `tnot/1`. A goal that has no table without variables gets one, under the predicate `tnot/1` itself.
    pub(crate) fn call_negated(&mut self, goal: Term) -> Step {
        let goal = self.unqualified(goal);
        let indicator = self.indicator_of(goal)?;
        let arguments = self.terms.callable(goal).map_or(&[][..], |(_, arguments)| arguments);
        let is_ground =
            arguments.iter().all(|&argument| self.terms.find_stored(self.terms.resolve(argument)).is_some());
        let own = self.database.find_defined(Space::User, indicator);
        let own = own.filter(|&id| is_ground && self.database[id].tabled && self.database[id].modes.is_empty());
        self.machine.load(if own.is_some() { arguments } else { std::slice::from_ref(&goal) });
        let id = own.unwrap_or_else(|| self.database.entry(Space::System, Indicator { name: Atom::TNOT, arity: 1 }));
        self.call_table(id, Sign::Negative, false)
    }

    /// Calls a predicate through its table of answers or, if it `lists` them, through that of its proofs.
    #[inline]
    pub(super) fn call_table(&mut self, id: PredicateId, sign: Sign, lists: bool) -> Step {
        if self.tables.updates.is_due() && !self.tables.owner().is_some_and(|owner| self.tables[owner].tracked) {
            self.update_tables(self.database[id].indicator.arity)?;
        }
        let (predicate, tables) = (&self.database[id], &mut self.tables);
        let (is_own, moded) = (predicate.native.is_none(), !predicate.modes.is_empty());
        let contents = if moded {
            Contents::Aggregates
        } else if lists {
            Contents::Proofs
        } else {
            Contents::Answers
        };
        tables.row.clear();
        if moded {
            self.open_modes(id);
        } else {
            let arguments = &mut self.machine.registers[..predicate.indicator.arity];
            self.terms.store_row(arguments, &mut tables.row, &mut tables.variables);
            // Clauses that take a stored argument apart call on stored parts, which are looked up in one step.
            arguments.iter_mut().zip(&tables.row).filter(|pair| !pair.1.is_open()).for_each(|(to, &from)| *to = from);
            tables.variables.retain(|_| is_own);
        }
        let (table, is_new) = self.tables.find_or_add(id, self.tables.variables.len(), contents);
        if !is_new {
            if lists && self.tables[table].state != State::Complete {
                return self.give_up_proofs(id);
            }
            self.machine.load(&self.tables.variables);
            return self.consume(table, sign);
        }
        let tables = &mut self.tables;
        let tracked =
            self.database[id].incremental || (!is_own && tables.owner().is_some_and(|owner| tables[owner].tracked));
        tables[table].state = State::Incomplete(tables.incomplete.len() as u32);
        if tracked {
            tables.track(table);
        }
        self.open_generator(table, Some((table, sign)));
        self.tables.incomplete.push(table);
        if !is_own {
            return self.call_goal(self.machine.registers[0]);
        }
        if self.database[id].dispatch == Dispatch::Stale {
            self.prepare(id)?;
        }
        self.dispatch(id, self.database[id].selection)
    }

    /// Prepares the machine to run clauses for `owner`, whose variables are in the working space.
    pub(super) fn open_generator(&mut self, owner: TableId, table: Option<(TableId, Sign)>) {
        let (tables, height) = (&mut self.tables, self.machine.height());
        tables.release_batch();
        let marks = Marks {
            incomplete: tables.incomplete.len(),
            ready: tables.ready.len(),
            negations: tables.negations.len(),
            unsettled: tables.unsettled.len(),
            consumers: tables.consumers.len(),
        };
        let (oldest, next) = (marks.incomplete, marks.ready);
        tables.generators.push(Generator { table, owner, height, oldest, next, may_simplify: false, marks });
        let variables = std::mem::take(&mut tables.variables);
        self.push_choice_with(Alternative::Generator, &variables);
        (self.machine.continuation, self.machine.conditions) = (Term::NIL, Term::NIL);
        self.push_frame(NEW_ANSWER, &variables);
        self.machine.entry_level = height + 1;
        self.tables.variables = variables;
    }

    /// Answers a call whose variables are in the lowest registers from an existing table.
    #[inline]
    fn consume(&mut self, id: TableId, sign: Sign) -> Step {
        let table = &self.tables[id];
        let (is_final, is_watched) = (table.state == State::Complete, table.tracked && self.tables.is_tracking());
        if table.is_satisfied() {
            return self.proceed_if(sign == Sign::Positive);
        }
        if (!is_final || is_watched)
            && let Some(pc) = self.suspend(id, sign)?
        {
            return Ok(pc);
        }
        match (sign, self.tables[id].verdict()) {
            (Sign::Positive, _) => {
                if let Some(owner) = self.tables.owner().filter(|_| self.tables[id].is_out_of_order) {
                    self.tables[owner].is_out_of_order = true;
                }
                Ok(self.read_answers(id))
            }
            (Sign::Negative, _) if !is_final => Ok(FAIL),
            (Sign::Negative, Status::Withdrawn) => Ok(self.proceed()),
            (Sign::Negative, Status::Subject(literal)) if !literal.is_support() => {
                self.assume(literal.negated());
                Ok(self.proceed())
            }
            (Sign::Negative, _) => Ok(FAIL),
        }
    }

    /// The position of the innermost construct in the running clause that treats failure as final.
    pub(super) fn enclosing_test(&self) -> Option<usize> {
        let start = self.tables.generators.last().map_or(0, |generator| generator.height);
        let is_test = |choice: &crate::machine::Choice| {
            use Alternative::{Barrier, Branch, Findall};
            matches!(choice.alternative, Barrier | Findall | Branch(Role::Condition | Role::Negation, _))
        };
        Some(start + self.machine.choices[start..].iter().rposition(is_test)?)
    }

    /// Makes the running computation a consumer of the answers to come, or says where to go instead.
    fn suspend(&mut self, id: TableId, sign: Sign) -> Result<Option<Pc>, Error> {
        let (test, tables) = (self.enclosing_test(), &mut self.tables);
        let Some(owner) = tables.owner() else { return Ok(None) };
        let is_monotone = test.is_none() && sign == Sign::Positive && tables[owner].tracked;
        tables.updates.brittle |= tables[id].tracked && !is_monotone;
        match (tables[id].state, tables.generators.last_mut()) {
            (State::Incomplete(position), Some(generator)) => {
                generator.oldest = generator.oldest.min(position as usize)
            }
            _ if is_monotone => {}
            _ => return Ok(None),
        }
        if let Some(height) = test {
            return match self.machine.choices[height].alternative {
                Alternative::Branch(Role::Negation, _) => Ok(Some(self.defer_negation(height))),
                _ => {
                    let call = self.table_call(id);
                    Err(self.terms.error("permission_error", &["test", "incomplete_table"], Some(call)))
                }
            };
        }
        let (block, consumer) = (tables.suspended.len(), tables.consumers.len() as u32);
        let height = tables.generators.last().map_or(0, |generator| generator.height);
        self.before_catches(height, |Engine { terms, machine, tables, .. }, history| {
            tables.suspended.extend([machine.continuation, machine.conditions, history]);
            tables.suspended.extend_from_slice(&machine.registers[..tables.tables[id.index()].width as usize]);
            terms.export(&mut tables.suspended, block, block);
        });
        let (tables, mut has_cut) = (&mut self.tables, false);
        for level in tables.suspended[block..].iter_mut().filter(|cell| cell.is_level()) {
            (*level, has_cut) = (Term::level(0), true);
        }
        tables.consumers.push(Consumer { table: id, owner, seen: tables[id].rows, next_idle: NONE, block });
        if tables[id].tracked {
            tables.updates.brittle |= has_cut;
            tables.updates.consumers = tables.consumers.len();
        }
        match sign {
            Sign::Positive => tables.rest(consumer),
            Sign::Negative => tables.negations.push(consumer),
        }
        Ok(None)
    }

    /// The newest generator has run out of alternatives: finds it more work, or finishes it.
    pub(crate) fn schedule(&mut self) -> Step {
        let tables = &mut self.tables;
        tables.release_batch();
        let Some(generator) = tables.generators.last_mut() else { return Ok(FAIL) };
        let (marks, is_leader) = (generator.marks, generator.oldest == generator.marks.incomplete);
        if !is_leader || (generator.next - marks.ready) * 2 > tables.ready.len() - marks.ready {
            tables.ready.drain(marks.ready..std::mem::replace(&mut generator.next, marks.ready));
        }
        if is_leader {
            // Consumers go first come, first served, which relaxes a table of minima in rounds.
            if let Some(&consumer) = tables.ready.get(generator.next) {
                generator.next += 1;
                return Ok(self.resume(consumer));
            }
            if tables.negations.len() > marks.negations {
                return Ok(self.delay_negation());
            }
            self.complete()?;
        }
        self.pop_choice();
        let Some(finished) = self.tables.generators.pop() else { return Ok(FAIL) };
        if let Some(parent) = self.tables.generators.last_mut().filter(|_| !is_leader) {
            parent.oldest = parent.oldest.min(finished.oldest);
            parent.may_simplify |= finished.may_simplify;
        }
        finished.table.map_or(Ok(FAIL), |(table, sign)| self.consume(table, sign))
    }

    fn complete(&mut self) -> Result<(), Error> {
        let tables = &mut self.tables;
        let Some(&Generator { marks, may_simplify, .. }) = tables.generators.last() else { return Ok(()) };
        if may_simplify {
            tables.settle(marks.unsettled, &self.terms.budget)?;
        }
        tables.unsettled.truncate(marks.unsettled);
        tables.incomplete.drain(marks.incomplete..).for_each(|id| tables.tables[id.index()].complete());
        let kept = marks.consumers.max(tables.updates.consumers);
        if let Some(first) = tables.consumers.get(kept) {
            tables.suspended.truncate(first.block);
            tables.consumers.truncate(kept);
        }
        Ok(())
    }

    /// Puts a consumer's continuation, conditions and variables in place.
    fn reinstate(&mut self, consumer: u32) -> usize {
        let base = self.terms.import(self.tables.block(consumer));
        let Consumer { table, owner, .. } = self.tables.consumers[consumer as usize];
        self.tables.generators.last_mut().into_iter().for_each(|generator| generator.owner = owner);
        (self.machine.continuation, self.machine.conditions) = (self.terms.cell(base), self.terms.cell(base + 1));
        let width = self.tables[table].width as usize;
        self.machine.load(self.terms.slice(base + 3, width));
        if self.terms.cell(base + 2) != Term::NIL {
            self.replay_catches(self.terms.cell(base + 2));
        }
        width
    }

    fn resume(&mut self, consumer: u32) -> Pc {
        if !self.tables.is_wanted(consumer) {
            return FAIL;
        }
        let width = self.reinstate(consumer);
        if self.has_lost_support() {
            return FAIL;
        }
        self.push_choice(Alternative::Consumer(consumer), width);
        self.feed(consumer)
    }

    /// Gives the consumer of the newest choice point its next answer.
    #[inline(always)]
    pub(crate) fn feed(&mut self, number: u32) -> Pc {
        let consumer = &mut self.tables.consumers[number as usize];
        let (table, row) = (consumer.table, consumer.seen);
        if row < self.tables.tables[table.index()].rows {
            consumer.seen += 1;
            return self.return_answer(table, row);
        }
        self.tables.rest(number);
        self.pop_choice();
        FAIL
    }

    /// Nothing else can run, so a negation goes on as if it held, and its derivations depend on that.
    fn delay_negation(&mut self) -> Pc {
        let Some(consumer) = self.tables.negations.pop().filter(|&consumer| self.tables.is_wanted(consumer)) else {
            return FAIL;
        };
        let table = self.tables.consumers[consumer as usize].table;
        let literal = match self.tables[table].verdict() {
            Status::Withdrawn => Literal::negative(self.tables.node_for_next_answer(table)),
            Status::Subject(literal) if !literal.is_support() => literal.negated(),
            _ => return FAIL,
        };
        self.reinstate(consumer);
        self.tables.generators.last_mut().into_iter().for_each(|generator| generator.may_simplify = true);
        self.assume(literal);
        self.proceed()
    }

    /// The height of the choice stack when the running consumer was last given an answer.
    #[cold]
    pub(crate) fn resumption_level(&self) -> usize {
        let above = self.tables.generators.last().map_or(self.machine.height(), |generator| generator.height + 1);
        let choices = &self.machine.choices[above..];
        let other = choices.iter().position(|choice| !matches!(choice.alternative, Alternative::Catch));
        above
            + other.map_or(choices.len(), |at| {
                at + usize::from(matches!(choices[at].alternative, Alternative::Consumer(_)))
            })
    }
}
