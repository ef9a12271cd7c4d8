//! Lowers a model. A copied module is its original's text read under a renaming.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_base::{Budget, Diagnostic, Severity, Span};
use surely_ir::model::{
    ActionId, Branch, Command, Label, Model, ModelKind, Module, Range, RewardStructure, StateReward, StateVariable,
    TransitionReward, Trigger, Update,
};
use surely_ir::{Expr, Type, Value, VarId};

use super::item::{Form, Item};
use super::scope::Renaming;
use super::{Lowered, Scope, error, system};
use crate::Constants;
use crate::parser::Commands;
use crate::syntax::{self, Domain, Meaning, ModelText, ModuleBody, Name, Term};

/// A model that has been read and checked.
#[derive(Debug)]
pub struct ModelFile {
    /// The model.
    pub model: Model,
    /// Its names, for properties.
    pub scope: Scope,
    /// What is suspect in it.
    pub warnings: Vec<Diagnostic>,
}

/// The text of a module, or the global variables, and the renaming under which to read it.
#[derive(Default)]
struct Instance {
    variables: Rc<[syntax::Variable]>,
    commands: Rc<[u32]>,
    names: FxHashMap<String, Name>,
}

struct Lowering {
    file: ModelFile,
    /// For each variable, the module that may write it; none for a global one.
    owners: Vec<Option<usize>>,
    actions: Actions,
    /// The constant weights so far. One of each is kept, as no error points at it.
    weights: FxHashSet<Expr>,
}

/// The actions in the order of their first use.
#[derive(Default)]
pub(super) struct Actions {
    names: Vec<String>,
    ids: FxHashMap<String, ActionId>,
}

impl Actions {
    pub(super) fn intern(&mut self, name: &str) -> ActionId {
        if let Some(&known) = self.ids.get(name) {
            return known;
        }
        *self.ids.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            ActionId(self.names.len() as u32 - 1)
        })
    }

    pub(super) fn find(&self, name: &Name) -> Result<ActionId, Diagnostic> {
        let unknown = || Diagnostic::error(name.span, format!("no command has the action `{}`", name.text));
        self.ids.get(&name.text).copied().ok_or_else(|| unknown().suggesting(&name.text, &self.names))
    }
}

pub(crate) fn model(
    mut text: ModelText,
    commands: Commands,
    constants: &mut Constants,
    budget: &Budget,
) -> Lowered<ModelFile> {
    let model = Model::new(text.kind.unwrap_or(ModelKind::Mdp));
    let file = ModelFile { model, scope: Scope::default(), warnings: Vec::new() };
    let mut lowering =
        Lowering { file, owners: Vec::new(), actions: Actions::default(), weights: FxHashSet::default() };
    let mut declared = Vec::new();
    for declaration in std::mem::take(&mut text.declarations) {
        declared.push((declaration.name.clone(), matches!(declaration.meaning, Meaning::Label(_))));
        lowering.file.scope.declare(declaration, constants)?;
    }
    lowering.modules(&mut text, commands, budget)?;
    let ModelFile { model, scope, .. } = &mut lowering.file;
    model.initial = text.initial.as_ref().map(|initial| scope.expression(initial, &Type::Bool)).transpose()?;
    model.synchronisations = match text.systems.is_empty() {
        true => {
            model.actions = lowering.actions.names.clone();
            model.shared_action_synchronisations()
        }
        false => system::compose(&text, &model.modules, &mut lowering.actions)?,
    };
    text.rewards.iter().try_for_each(|rewards| lowering.rewards(rewards))?;
    declared.iter().try_for_each(|(name, is_label)| lowering.check_declared(name, *is_label))?;
    lowering.file.scope.actions = lowering.actions.names.clone();
    lowering.file.model.actions = lowering.actions.names;
    Ok(lowering.file)
}

impl Lowering {
    fn modules(&mut self, text: &mut ModelText, mut commands: Commands, budget: &Budget) -> Lowered<()> {
        let mut by_name = FxHashMap::default();
        for module in &text.modules {
            if by_name.insert(&*module.name.text, module).is_some() {
                return error(module.name.span, format!("two modules are named `{}`", module.name.text));
            }
            self.file.scope.note(&module.name, "module");
            self.file.model.modules.push(Module { name: module.name.text.clone(), commands: Vec::new() });
        }
        let globals = Instance { variables: std::mem::take(&mut text.globals).into(), ..Instance::default() };
        let mut instances = vec![(None, globals)];
        for (index, module) in text.modules.iter().enumerate() {
            instances.push((Some(index), self.instance(module, &by_name)?));
        }
        // Every variable is named before any expression is read, since a module may read those of later ones.
        for (owner, instance) in &instances {
            for variable in &*instance.variables {
                let name = instance.names.get(&variable.name.text).unwrap_or(&variable.name);
                let ty = if matches!(variable.domain, Domain::Bool) { Type::Bool } else { Type::Int };
                self.file.scope.declare_variable(name, Expr::variable(VarId::new(self.owners.len()), ty, name.span))?;
                self.owners.push(*owner);
            }
        }
        for (owner, instance) in instances {
            self.file.scope.renaming = Renaming::new(instance.names);
            instance.variables.iter().try_for_each(|variable| self.variable(variable, text.initial.is_some()))?;
            let Some(owner) = owner else { continue };
            let lower = |&start: &u32| {
                budget.check()?;
                self.command(&commands.at(start)?, owner)
            };
            self.file.model.modules[owner].commands = instance.commands.iter().map(lower).collect::<Lowered<_>>()?;
        }
        self.file.scope.renaming = Renaming::default();
        Ok(())
    }

    /// Follows a module back to the one that has a text.
    fn instance<'a>(&self, module: &'a syntax::Module, all: &FxHashMap<&str, &'a syntax::Module>) -> Lowered<Instance> {
        let (mut names, mut current) = (FxHashMap::<String, Name>::default(), module);
        for _ in 0..all.len() {
            let (original, pairs) = match &current.body {
                ModuleBody::Renamed(original, pairs) => (original, pairs),
                ModuleBody::Own(variables, commands) => {
                    let kept = variables.iter().find(|variable| !names.contains_key(&variable.name.text));
                    if let Some(kept) = kept.filter(|_| !names.is_empty()) {
                        let message =
                            format!("the copy `{}` must rename the variable `{}`", module.name.text, kept.name.text);
                        return error(module.name.span, message);
                    }
                    return Ok(Instance { variables: variables.clone(), commands: commands.clone(), names });
                }
            };
            let mut inner = FxHashMap::default();
            for (old, new) in pairs {
                if let Some(formula) = [old, new].iter().find(|name| self.file.scope.is_formula(&name.text)) {
                    return error(
                        formula.span,
                        "a formula cannot be renamed: it is written out before a module is copied",
                    );
                }
                if inner.insert(old.text.clone(), names.get(&new.text).unwrap_or(new).clone()).is_some() {
                    return error(old.span, format!("`{}` is renamed twice", old.text));
                }
            }
            names.extend(inner);
            let unknown = || Diagnostic::error(original.span, format!("unknown module `{}`", original.text));
            current = all.get(&*original.text).ok_or_else(|| unknown().suggesting(&original.text, all.keys()))?;
        }
        error(module.name.span, format!("the module `{}` is a copy of itself", module.name.text))
    }

    fn constant_for(&mut self, name: &str, ty: &Type, term: &Term) -> Lowered<Value> {
        Ok(Item::from(self.file.scope.constant(term)?).assigned_to(name, ty)?.evaluate(&[])?)
    }

    fn variable(&mut self, variable: &syntax::Variable, has_init_block: bool) -> Lowered<()> {
        let Name { text: name, span } = self.file.scope.renaming.apply(&variable.name).clone();
        let (range, default) = match &variable.domain {
            Domain::Bool => (Range::Bool, Value::Bool(false)),
            Domain::Int => (Range::Integer, Value::Int(0)),
            Domain::Between(least, greatest) => {
                let place = least.span.to(greatest.span);
                match (self.constant_for(&name, &Type::Int, least)?, self.constant_for(&name, &Type::Int, greatest)?) {
                    (Value::Int(least), Value::Int(greatest)) if least <= greatest => {
                        (Range::Bounded(least, greatest), Value::Int(least))
                    }
                    (Value::Int(least), Value::Int(greatest)) => {
                        return error(place, format!("the range of `{name}`, {least}..{greatest}, is empty"));
                    }
                    _ => return error(place, "the ends of a range must fit in 64 bits; `int` has no ends"),
                }
            }
        };
        let initial = match &variable.initial {
            None => (!has_init_block).then_some(default),
            Some(term) if has_init_block => {
                return error(term.span, "a variable has no `init` of its own in a model with an `init` block");
            }
            Some(term) => {
                let value = self.constant_for(&name, &default.ty(), term)?;
                if let Range::Bounded(least, greatest) = range
                    && !(Value::Int(least)..=Value::Int(greatest)).contains(&value)
                {
                    let message =
                        format!("the initial value {value} of `{name}` is outside its range {least}..{greatest}");
                    return error(term.span, message);
                }
                Some(value)
            }
        };
        self.file.model.variables.push(StateVariable { name, range, initial, span });
        Ok(())
    }

    fn command(&mut self, command: &syntax::Command, module: usize) -> Lowered<Command> {
        let scope = &mut self.file.scope;
        let action = command.action.as_ref().map(|action| self.actions.intern(&scope.renaming.apply(action).text));
        let guard = scope.expression(&command.guard, &Type::Bool)?;
        let mut branches = Vec::with_capacity(command.branches.len());
        for branch in &command.branches {
            branches.push(self.branch(branch, module, command.span)?);
        }
        Ok(Command { action, guard, branches, span: command.span })
    }

    fn branch(&mut self, branch: &syntax::Branch, module: usize, command: Span) -> Lowered<Branch> {
        let ModelFile { model, scope, .. } = &mut self.file;
        let mut weight = match &branch.weight {
            Some(weight) => scope.expression(weight, &Type::Real)?,
            None => Expr::constant(1, command),
        };
        if weight.as_constant().is_some() {
            match self.weights.get(&weight).filter(|known| known.ty() == weight.ty()) {
                Some(known) => weight = known.clone(),
                None => drop(self.weights.insert(weight.clone())),
            }
        }
        let mut updates: Vec<Update> = Vec::with_capacity(branch.updates.len());
        for (written, term) in &branch.updates {
            let name = scope.renaming.apply(written).text.clone();
            let target = scope.named(written)?.into_expr()?;
            let Some(variable) = target.as_variable().filter(|_| !scope.is_formula(&name)) else {
                return error(written.span, format!("`{name}` is not a variable, and cannot be updated"));
            };
            if let Some(owner) = self.owners[variable.index()].filter(|&owner| owner != module) {
                let (writer, owner) = (&model.modules[module].name, &model.modules[owner].name);
                return error(
                    written.span,
                    format!("the module `{writer}` cannot update `{name}`, which belongs to `{owner}`"),
                );
            }
            if updates.iter().any(|update| update.variable == variable) {
                return error(written.span, format!("`{name}` is updated twice"));
            }
            let value = scope.item(term)?.assigned_to(&name, target.ty())?;
            updates.push(Update { variable, value, span: written.span.to(term.span) });
        }
        Ok(Branch { weight, updates })
    }

    fn rewards(&mut self, rewards: &syntax::Rewards) -> Lowered<()> {
        let ModelFile { model, scope, warnings } = &mut self.file;
        let mut structure = RewardStructure::default();
        if let Some(name) = &rewards.name {
            structure.name = Some(name.text.clone());
            if scope.rewards.contains(&structure.name) {
                return error(name.span, format!("two reward structures are named \"{}\"", name.text));
            }
            scope.note(name, "rewards");
        }
        for item in &rewards.items {
            let (guard, value) =
                (scope.expression(&item.guard, &Type::Bool)?, scope.expression(&item.value, &Type::Real)?);
            match item.action.as_ref().map(|action| action.as_ref().map(|name| self.actions.find(name)).transpose()) {
                None => structure.states.push(StateReward { guard, value }),
                Some(Ok(action)) => {
                    structure.transitions.push(TransitionReward { on: Trigger::Action(action), guard, value })
                }
                Some(Err(unknown)) => warnings.push(Diagnostic { severity: Severity::Warning, ..unknown }),
            }
        }
        scope.rewards.push(structure.name.clone());
        model.rewards.push(structure);
        Ok(())
    }

    /// Checks a declaration that the modules may not have used, and adds it to the model if it is a label.
    fn check_declared(&mut self, name: &Name, is_label: bool) -> Lowered<()> {
        let ModelFile { model, scope, .. } = &mut self.file;
        match if is_label { scope.labelled(name) } else { scope.named(name) } {
            Ok(Item { form: Form::Expr(states), .. }) if is_label => {
                model.labels.push(Label { name: name.text.clone(), states })
            }
            Err(failure) if !scope.is_for_want_of_a_constant(&failure) => return Err(failure),
            _ => {}
        }
        Ok(())
    }
}
