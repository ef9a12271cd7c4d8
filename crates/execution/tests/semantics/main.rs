//! The engine against the denotational semantics on generated programs, and against closed forms.

mod generated;
mod known;
mod oracle;

use surely_base::{Accuracy, Answer, Budget, Failure, Sources};
use surely_execution::{Operational, Options};
use surely_ir::query::Query;
use surely_pgcl::Unit;

/// A program that is ready for queries.
struct Subject {
    unit: Unit,
    engine: Operational,
    fair: bool,
}

impl Subject {
    fn new(text: &str) -> Subject {
        let unit = surely_pgcl::load(&Sources::default().add("program", text), &[], &Budget::unlimited())
            .unwrap_or_else(|e| panic!("{e}\n{text}"));
        Subject { engine: Operational::new(unit.program.clone(), &Budget::unlimited()).unwrap(), unit, fair: false }
    }

    fn query(&mut self, text: &str) -> Query {
        self.unit.query(&Sources::default().add("query", text)).unwrap()
    }

    fn ask(&mut self, text: &str) -> Result<Vec<Answer>, Failure> {
        let (query, budget) = (self.query(text), Budget::unlimited());
        self.engine.answer(&query, Options { fair: self.fair, ..Options::new(Accuracy::default(), &budget) })
    }
}
