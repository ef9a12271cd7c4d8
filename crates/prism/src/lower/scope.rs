//! What names stand for. Declarations may come in any order, so each is worked out when it is first used: that also
//! lets a constant stay open, or a property be wrong, for as long as nothing needs it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use surely_base::{Definition, Diagnostic, Failure, Span};
use surely_ir::model::{Model, Range};
use surely_ir::property::{Formula, FormulaKind};
use surely_ir::{Expr, Type, VarId};

use super::item::{Form, Item};
use super::{Lowered, error};
use crate::Constants;
use crate::syntax::{Declaration, Meaning, Name};

/// The names that properties can use.
#[derive(Debug, Default)]
pub struct Scope {
    /// The keys of labels and properties are in quotes.
    entries: FxHashMap<String, Entry>,
    definitions: Vec<Definition>,
    /// The constants that have no value, each with a name that was given one in its place, perhaps.
    open: Vec<(Name, Option<String>)>,
    pub(super) rewards: Vec<Option<String>>,
    pub(super) actions: Vec<String>,
    pub(super) renaming: Renaming,
}

/// The replacements in force inside a copied module. They reach into the formulas that it uses.
#[derive(Debug, Default)]
pub(super) struct Renaming {
    names: FxHashMap<String, Name>,
    formulas: FxHashMap<String, Item>,
}

impl Renaming {
    pub(super) fn new(names: FxHashMap<String, Name>) -> Renaming {
        Renaming { names, formulas: FxHashMap::default() }
    }

    pub(super) fn apply<'a>(&'a self, name: &'a Name) -> &'a Name {
        self.names.get(&name.text).unwrap_or(name)
    }
}

#[derive(Debug)]
struct Entry {
    meaning: Option<Arc<Meaning>>,
    value: Option<Lowered<Item>>,
    in_progress: bool,
}

fn quoted(name: &str) -> String {
    format!("\"{name}\"")
}

impl Scope {
    /// The variables, labels, actions and reward structures of a model.
    pub fn of(model: &Model) -> Scope {
        let mut scope = Scope::default();
        for (index, variable) in model.variables.iter().enumerate() {
            scope.define(&variable.name, Expr::variable(VarId::new(index), type_of(variable.range), variable.span));
        }
        model.labels.iter().for_each(|label| scope.define_label(&label.name, label.states.clone()));
        scope.rewards = model.rewards.iter().map(|rewards| rewards.name.clone()).collect();
        scope.actions = model.actions.clone();
        scope
    }

    /// Lets `name` stand for a variable, a constant or any other expression.
    pub fn define(&mut self, name: &str, value: Expr) {
        self.entries
            .insert(name.to_owned(), Entry { meaning: None, value: Some(Ok(value.into())), in_progress: false });
    }

    /// Lets `"name"` stand for a set of states.
    pub fn define_label(&mut self, name: &str, states: Expr) {
        self.define(&quoted(name), states);
    }

    /// Adds the next reward structure.
    pub fn define_reward(&mut self, name: &str) {
        self.rewards.push(Some(name.to_owned()));
    }

    /// The names that the files declare.
    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub(crate) fn has_label(&self, name: &str) -> bool {
        matches!(name, "init" | "deadlock") || self.has_name(&quoted(name))
    }

    pub(super) fn is_formula(&self, name: &str) -> bool {
        self.entries.get(name).is_some_and(|entry| matches!(entry.meaning.as_deref(), Some(Meaning::Formula(_))))
    }

    pub(super) fn note(&mut self, name: &Name, kind: &'static str) {
        self.definitions.push(Definition { name: name.text.clone(), detail: kind.to_owned(), span: name.span });
    }

    fn insert(&mut self, key: String, name: &Name, kind: &'static str, entry: Entry) -> Lowered<()> {
        if self.has_name(&key) {
            return error(name.span, format!("`{key}` is declared twice"));
        }
        self.entries.insert(key, entry);
        self.note(name, kind);
        Ok(())
    }

    pub(super) fn declare_variable(&mut self, name: &Name, variable: Expr) -> Lowered<()> {
        let entry = Entry { meaning: None, value: Some(Ok(variable.into())), in_progress: false };
        self.insert(name.text.clone(), name, "variable", entry)
    }

    /// Makes every use of a property that could not be parsed an error.
    pub(crate) fn declare_broken(&mut self, name: &Name, error: Diagnostic) {
        let entry = Entry { meaning: None, value: Some(Err(error.into())), in_progress: false };
        self.entries.entry(quoted(&name.text)).or_insert(entry);
    }

    pub(crate) fn declare(&mut self, Declaration { name, meaning }: Declaration, given: &mut Constants) -> Lowered<()> {
        let mut value = None;
        let (key, kind) = match &meaning {
            Meaning::Constant(ty, own) => {
                match (given.take(&name.text), own) {
                    (Some(_), Some(_)) => {
                        return error(name.span, format!("the constant `{}` already has a value here", name.text));
                    }
                    (Some(given), None) => value = Some(Ok(Item::from(given).assigned_to(&name.text, ty)?.into())),
                    (None, None) => self.open.push((name.clone(), given.near_miss(&name.text))),
                    (None, Some(_)) => {}
                }
                (name.text.clone(), "constant")
            }
            Meaning::Formula(_) => (name.text.clone(), "formula"),
            Meaning::Label(_) if matches!(&*name.text, "init" | "deadlock") => {
                return error(name.span, format!("the label \"{}\" is built in", name.text));
            }
            Meaning::Label(_) => (quoted(&name.text), "label"),
            Meaning::Property(_) => (quoted(&name.text), "property"),
        };
        self.insert(key, &name, kind, Entry { meaning: Some(Arc::new(meaning)), value, in_progress: false })
    }

    /// Whether the only trouble is that a constant has no value.
    pub(super) fn is_for_want_of_a_constant(&self, failure: &Failure) -> bool {
        matches!(failure, Failure::Input(error) if self.open.iter().any(|(name, _)| name.span == error.span))
    }

    /// The meaning of a name without quotes.
    pub(super) fn named(&mut self, name: &Name) -> Lowered<Item> {
        let text = &self.renaming.apply(name).text;
        match self.entries.get(text) {
            Some(Entry { meaning: None, value: Some(Ok(item)), .. }) => Ok(item.clone().at(name.span)),
            Some(_) => self.resolve(&text.clone(), name.span),
            None => {
                let error = Diagnostic::error(self.renaming.apply(name).span, format!("unknown name `{text}`"));
                Err(match self.has_label(text) {
                    true => error.with_help(format!("labels stand in quotes: `\"{text}\"`")),
                    false => error.suggesting(text, self.entries.keys().filter(|key| !key.starts_with('"'))),
                }
                .into())
            }
        }
    }

    /// The meaning of a name in quotes.
    pub(super) fn labelled(&mut self, name: &Name) -> Lowered<Item> {
        let key = quoted(&name.text);
        let built_in = match &*name.text {
            _ if self.has_name(&key) => return self.resolve(&key, name.span),
            "init" => FormulaKind::Initial,
            "deadlock" => FormulaKind::Deadlock,
            text => {
                let error = Diagnostic::error(name.span, format!("unknown label {key}"));
                let labels = self.entries.keys().map(String::as_str).filter(|key| key.starts_with('"'));
                return Err(match self.has_name(text) {
                    true => error.with_help(format!("`{text}` is not a label: write it without quotes")),
                    false => error.suggesting(&key, labels.chain(["\"init\"", "\"deadlock\""])),
                }
                .into());
            }
        };
        Item::new(Form::State(Formula::new(built_in, name.span), Type::Bool), name.span, 0)
    }

    fn resolve(&mut self, key: &str, span: Span) -> Lowered<Item> {
        let is_renamed = !self.renaming.names.is_empty() && self.is_formula(key);
        let entry = &self.entries[key];
        let known = if is_renamed { self.renaming.formulas.get(key).cloned().map(Ok) } else { entry.value.clone() };
        let value = match (known, entry.meaning.clone()) {
            (Some(known), _) => known,
            (None, Some(meaning)) if !entry.in_progress => {
                self.entries.entry(key.to_owned()).and_modify(|entry| entry.in_progress = true);
                let outer = (!is_renamed).then(|| std::mem::take(&mut self.renaming));
                let value = self.work_out(key, &meaning);
                self.entries.entry(key.to_owned()).and_modify(|entry| {
                    entry.in_progress = false;
                    entry.value = if is_renamed { entry.value.take() } else { Some(value.clone()) };
                });
                match outer {
                    Some(outer) => self.renaming = outer,
                    None => drop(self.renaming.formulas.insert(key.to_owned(), value.clone()?)),
                }
                value
            }
            _ => error(span, format!("`{key}` is defined in terms of itself")),
        };
        Ok(value?.at(span))
    }

    fn work_out(&mut self, key: &str, meaning: &Meaning) -> Lowered<Item> {
        match meaning {
            Meaning::Constant(ty, Some(term)) => Ok(Item::from(self.constant(term)?).assigned_to(key, ty)?.into()),
            Meaning::Constant(_, None) => {
                let own = self.open.iter().find(|(name, _)| name.text == key);
                let mut error = Diagnostic::error(
                    own.map_or(Span::NONE, |(name, _)| name.span),
                    format!("the constant `{key}` has no value"),
                );
                error.notes.extend(
                    own.and_then(|(_, near)| near.as_ref()).map(|near| format!("a value is given for `{near}`")),
                );
                let wanted: Vec<_> = self.open.iter().map(|(name, _)| format!("{}=..", name.text)).collect();
                Err(error
                    .with_help(format!("there is no parametric analysis: give values with `-c {}`", wanted.join(",")))
                    .into())
            }
            Meaning::Label(term) => self.item(term)?.of_type(&Type::Bool),
            Meaning::Formula(term) | Meaning::Property(term) => self.item(term),
        }
    }
}

fn type_of(range: Range) -> Type {
    match range {
        Range::Bool => Type::Bool,
        Range::Bounded(..) | Range::Integer => Type::Int,
        Range::Real => Type::Real,
    }
}
