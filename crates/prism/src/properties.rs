//! The properties that can be asked of one model. Each is checked only when it is asked for.

use rustc_hash::FxHashMap;
use surely_base::{Budget, Diagnostic, Failure, Source, Stop};
use surely_ir::property::Formula;

use crate::parser::{self, Entry};
use crate::syntax::{Declaration, Meaning, Term, TermKind};
use crate::{Constants, Scope};

/// A property that has been asked for.
#[derive(Clone, Debug)]
pub struct Query {
    /// The name that its file or its text gives it.
    pub name: Option<String>,
    /// The text that results show.
    pub text: String,
    /// What it asks, or why it cannot be asked.
    pub formula: Result<Formula, Failure>,
}

/// A scope, and the properties of the files that were read in it.
#[derive(Debug)]
pub struct Properties {
    scope: Scope,
    listed: Vec<Listed>,
    positions: FxHashMap<String, usize>,
}

#[derive(Debug)]
struct Listed {
    name: Option<String>,
    text: String,
    meaning: Listing,
}

#[derive(Debug)]
enum Listing {
    Written(Term),
    Known(Result<Formula, Failure>),
}

impl Properties {
    /// No properties yet.
    pub fn new(scope: Scope) -> Properties {
        Properties { scope, listed: Vec::new(), positions: FxHashMap::default() }
    }

    /// The names that properties can use.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Reads a file of properties. Its open constants take their values out of `constants`.
    pub fn read(&mut self, source: &Source, constants: &mut Constants, budget: &Budget) -> Result<(), Failure> {
        let (declarations, entries) = parser::properties(source, budget)?;
        declarations.into_iter().try_for_each(|declaration| self.scope.declare(declaration, constants))?;
        for Entry { name, text, mut term } in entries {
            budget.check()?;
            if let Some(name) = &name {
                if self.positions.insert(name.text.clone(), self.listed.len()).is_some() {
                    return Err(
                        Diagnostic::error(name.span, format!("two properties are named \"{}\"", name.text)).into()
                    );
                }
                term = match term {
                    // A label keeps its name, and a property that shares it is still listed.
                    Ok(term) if self.scope.has_label(&name.text) => Ok(term),
                    Ok(term) => {
                        let reference = Term { kind: Box::new(TermKind::Quoted(name.clone())), span: term.span };
                        let declaration = Declaration { name: name.clone(), meaning: Meaning::Property(term) };
                        self.scope.declare(declaration, constants)?;
                        Ok(reference)
                    }
                    Err(error) => {
                        self.scope.declare_broken(name, error.clone());
                        Err(error)
                    }
                };
            }
            let meaning = term.map_or_else(|error| Listing::Known(Err(error.into())), Listing::Written);
            self.listed.push(Listed { name: name.map(|name| name.text), text, meaning });
        }
        Ok(())
    }

    /// Lists a property that was read from another language.
    pub fn add(&mut self, Query { name, text, formula }: Query) {
        self.positions.extend(name.clone().map(|name| (name, self.listed.len())));
        self.listed.push(Listed { name, text, meaning: Listing::Known(formula) });
    }

    /// Every property of the files, in order.
    pub fn all(&mut self, budget: &Budget) -> Result<Vec<Query>, Stop> {
        (0..self.listed.len()).map(|position| budget.check().map(|()| self.at(position))).collect()
    }

    /// How many properties the files list.
    pub fn count(&self) -> usize {
        self.listed.len()
    }

    /// The property that `source` names or spells out.
    pub fn query(&mut self, source: &Source) -> Query {
        if let Some(&position) = self.positions.get(source.text.trim().trim_matches('"')) {
            return self.at(position);
        }
        let Entry { name, text, term } = parser::query(source);
        let formula = term.map_err(Failure::from).and_then(|term| match &*term.kind {
            TermKind::Name(name) if !self.positions.is_empty() && !self.scope.has_name(&name.text) => {
                let error = Diagnostic::error(name.span, format!("no property is named `{}`", name.text));
                Err(error.suggesting(&name.text, self.positions.keys()).into())
            }
            _ => self.scope.property(&term),
        });
        Query { name: name.map(|name| name.text), text, formula }
    }

    fn at(&mut self, position: usize) -> Query {
        let Listed { name, text, meaning } = &self.listed[position];
        let formula = match meaning {
            Listing::Written(term) => self.scope.property(term),
            Listing::Known(formula) => formula.clone(),
        };
        Query { name: name.clone(), text: text.clone(), formula }
    }
}
