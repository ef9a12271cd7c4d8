//! The built-ins that steer the machine: `call/N`, `findall/3`, `between/3`, `clause/2` and `retract/1`.

use smallvec::SmallVec;
use surely_base::{Failure, Span};

use super::{Alternative, Bag, Purpose, Step};
use crate::compiler::{COLLECT, FAIL, MAX_ARITY};
use crate::database::{Placement, Space};
use crate::syntax::deeper;
use crate::term::{Address, Tag};
use crate::{Atom, Engine, Error, Indicator, Term};

/// A built-in that is given its resolved arguments, and says where to go on.
pub(crate) type Control = fn(&mut Engine, &[Term]) -> Step;

/// Each name with its least and greatest arity.
pub(crate) const CONTROL: &[(&str, usize, usize, Control)] = &[
    ("call", 1, 12, |engine, arguments| engine.call_with(arguments[0], &arguments[1..])),
    ("catch", 3, 3, Engine::catch),
    ("findall", 3, 3, |engine, arguments| engine.findall(arguments, true)),
    ("$findall_set", 3, 3, |engine, arguments| engine.findall(arguments, false)),
    // The rest of the run has a solution for each proof, as if there were no implicit tables.
    ("$proofs", 1, 1, |engine, arguments| {
        engine.machine.lists_proofs = true;
        engine.call_goal(arguments[0])
    }),
    ("between", 3, 3, Engine::between),
    ("tnot", 1, 1, |engine, arguments| engine.call_negated(arguments[0])),
    ("$ask", 1, 1, Engine::ask),
    ("consult", 1, 1, Engine::import),
    ("ensure_loaded", 1, 1, Engine::import),
    ("include", 1, 1, Engine::import),
    ("use_module", 1, 3, Engine::import),
    ("reexport", 1, 2, Engine::import),
    ("clause", 2, 2, |engine, arguments| {
        engine.inspect(engine.qualified(arguments[0]), arguments[1], Purpose::Inspect)
    }),
    ("retract", 1, 1, |engine, arguments| {
        engine.check_effect()?;
        let (head, body, module) = engine.split_clause(arguments[0]);
        engine.inspect((module, head), body, Purpose::Retract)
    }),
];

impl Engine {
    /// Calls a live goal.
    pub(crate) fn call_goal(&mut self, goal: Term) -> Step {
        self.call_with(goal, &[])
    }

    fn call_with(&mut self, closure: Term, extra: &[Term]) -> Step {
        let (module, closure) = self.qualified(closure);
        let Some((name, first)) = self.terms.callable(closure) else {
            return Err(self.terms.type_error("callable", closure));
        };
        let arity = first.len() + extra.len();
        if Engine::is_control(name, arity) {
            let arguments = [first, extra].concat();
            let body = self.terms.new_compound(name, &arguments);
            return self.call_body(body);
        }
        if arity <= MAX_ARITY {
            self.machine.registers.iter_mut().zip(first.iter().chain(extra)).for_each(|(to, &from)| *to = from);
        }
        self.check_arity(arity)?;
        let space = self.space_for(module, Indicator { name, arity })?;
        let id = self.database.entry(space, Indicator { name, arity });
        deeper(|| self.call(id))
    }

    /// Calls a control construct. Its *shape* has variables for the arguments of its goals, and is compiled once.
    fn call_body(&mut self, body: Term) -> Step {
        let mut arguments = Vec::new();
        let shape = self.shape(body, body, &mut arguments, &mut 0)?;
        let count = arguments.len();
        if count > MAX_ARITY {
            arguments = vec![self.terms.new_compound(Atom::CURLY, &arguments)];
        }
        let id = self.machine.shapes.get(&shape).copied().unwrap_or_else(|| {
            let id = self.database.anonymous(Space::User, Indicator { name: Atom::CALL, arity: arguments.len() });
            let mut head: Vec<Term> = (0..count as u32).map(Term::var).collect();
            if count > MAX_ARITY {
                head = vec![self.terms.compound(Atom::CURLY, &head)];
            }
            self.database[id].push(&self.terms, &head, shape, Span::NONE, Placement::Last);
            self.database[id].defined = true;
            self.machine.shapes.insert(shape, id);
            id
        });
        self.machine.load(&arguments);
        self.call(id)
    }

    fn shape(&mut self, goal: Term, root: Term, arguments: &mut Vec<Term>, steps: &mut usize) -> Result<Term, Error> {
        if self.terms.gives_up(steps, &[root]) {
            self.check_fault()?;
        }
        let (name, parts): (Atom, SmallVec<[Term; 8]>) = match self.terms.callable(goal) {
            Some((name, parts)) => (name, parts.into()),
            None if self.terms.resolve(goal).is_ref() => (Atom::CALL, SmallVec::from_slice(&[goal])),
            None => return Err(self.terms.type_error("callable", root)),
        };
        let mut shapes = parts.clone();
        for (shape, &part) in shapes.iter_mut().zip(&parts) {
            *shape = if Engine::is_control(name, parts.len()) {
                deeper(|| self.shape(part, root, arguments, steps))?
            } else {
                arguments.push(part);
                Term::var(arguments.len() as u32 - 1)
            };
        }
        Ok(self.terms.compound(name, &shapes))
    }

    fn findall(&mut self, arguments: &[Term], is_ordered: bool) -> Step {
        let (base, height) = (self.machine.bagged.len(), self.machine.height());
        self.machine.bags.push(Bag { base, end: base, height, is_ordered });
        self.machine.bagged.push(Term::NIL);
        self.push_choice(Alternative::Findall, 3);
        self.push_frame(COLLECT, &arguments[..1]);
        self.call_goal(arguments[1])
    }

    pub(super) fn collect(&mut self) -> Step {
        let Some(&Bag { base, end, height, is_ordered }) = self.machine.bags.last() else { return Ok(FAIL) };
        if self.is_uncertain_since(height) {
            return self.defer_findall(height, if is_ordered { "$uncertain_findall" } else { "$distinct_findall" });
        }
        let (item, block) = (self.terms.resolve(self.machine.registers[0]), &mut self.machine.bagged);
        let start = block.len();
        block[end] = Term::pointer(Tag::List, (start - base) as Address);
        block.extend([item, Term::NIL]);
        if item.is_live() {
            self.terms.export(block, base, start);
        }
        self.machine.bags.last_mut().into_iter().for_each(|bag| bag.end = start + 1);
        Ok(FAIL)
    }

    /// Gives up a `findall/3` that has met an uncertain solution, and hands its goal to the client.
    #[cold]
    fn defer_findall(&mut self, height: usize, hook: &str) -> Step {
        let hook = Indicator { name: self.terms.atom(hook), arity: 3 };
        let Some(id) = self.resolve(Space::System, hook) else {
            let place = self.describe_site();
            return Err(Failure::Refused(format!("the solutions of findall/3{place} depend on a random choice")).into());
        };
        self.unwind(height + 1);
        self.restore();
        self.unwind(height);
        self.call(id)
    }

    pub(super) fn finish_findall(&mut self) -> Step {
        self.pop_choice();
        let Some(bag) = self.machine.bags.pop() else { return Ok(FAIL) };
        let block = &mut self.machine.bagged;
        self.terms.budget.reserve((block.len() - bag.base) * size_of::<Term>())?;
        let list = self.terms.import_one(&block[bag.base..]);
        block.truncate(bag.base);
        block.shrink_to(2 * bag.base.max(1 << 16));
        let holds = self.terms.unify(self.machine.registers[2], list);
        self.proceed_if(holds)
    }

    fn between(&mut self, arguments: &[Term]) -> Step {
        let is_infinite = |name| matches!(self.terms.name(name), "inf" | "infinite");
        let last = if arguments[1].as_atom().is_some_and(is_infinite) { i64::MAX } else { self.integer(arguments[1])? };
        let first = self.integer(arguments[0])?;
        if !arguments[2].is_ref() {
            let value = self.integer(arguments[2])?;
            return self.proceed_if((first..=last).contains(&value));
        }
        if first > last {
            return Ok(FAIL);
        }
        self.machine.registers[0] = arguments[2];
        self.push_choice(Alternative::Between(first, last), 1);
        self.next_integer(first, last)
    }

    fn inspect(&mut self, (module, head): (Option<Atom>, Term), body: Term, purpose: Purpose) -> Step {
        let indicator = self.indicator_of(head)?;
        let space = self.space_for(module, indicator)?;
        let Some(id) = self.resolve(space, indicator) else { return Ok(FAIL) };
        let predicate = &self.database[id];
        if purpose == Purpose::Retract && predicate.space == Space::System && !predicate.dynamic {
            return Ok(FAIL);
        }
        if predicate.native.is_some() || (purpose == Purpose::Retract && !self.may_change(id)) {
            return Err(self.terms.permission_error("access", "private_procedure", indicator));
        }
        if predicate.incremental {
            self.tables.note_untracked_use();
        }
        self.machine.load(self.terms.callable(head).map_or(&[], |(_, arguments)| arguments));
        self.machine.registers[indicator.arity] = body;
        self.search(id, purpose)
    }
}
