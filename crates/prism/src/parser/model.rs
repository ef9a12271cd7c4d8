//! Files of models. The kinds of model that are not Markov chains or decision processes are refused by name.

use surely_base::{Budget, Diagnostic, Failure, Source};
use surely_ir::Type;
use surely_ir::model::ModelKind;

use super::{Context, PART, Parsed, Parser};
use crate::lexer::Kind;
use crate::syntax::{
    Branch, Command, Declaration, Domain, Meaning, ModelText, Module, ModuleBody, Name, RewardItem, Rewards, Shared,
    System, Term, Variable,
};

const OPENINGS: [&str; 11] =
    ["dtmc", "ctmc", "mdp", "const", "formula", "label", "global", "module", "rewards", "init", "system"];

/// What is done with the commands, of which a [`ModelText`] keeps only the places.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Skimmed,
    Checked,
}

/// Parses commands one at a time, as the trees of a long model would take more memory than the model.
pub(crate) struct Commands<'a>(Parser<'a>);

impl<'a> Commands<'a> {
    pub(crate) fn of(source: &'a Source) -> Commands<'a> {
        Commands(Parser::seeing(source, 0))
    }

    pub(crate) fn at(&mut self, start: u32) -> Parsed<Command> {
        self.0.jump(start as usize);
        self.0.command()
    }
}

pub(crate) fn model(source: &Source, reading: Reading, budget: &Budget) -> Result<ModelText, Failure> {
    let (mut parser, mut model) = (Parser::seeing(source, PART), ModelText::default());
    while parser.kind() != Kind::End {
        parser.part(&mut model, reading, budget)?;
        parser.move_on(budget)?;
    }
    if model.modules.is_empty() {
        return Err(Diagnostic::error(parser.here(), "the model has no module").into());
    }
    Ok(model)
}

fn kind_named(word: &str) -> Option<ModelKind> {
    match word {
        "dtmc" | "probabilistic" => Some(ModelKind::Dtmc),
        "ctmc" | "stochastic" => Some(ModelKind::Ctmc),
        "mdp" | "nondeterministic" => Some(ModelKind::Mdp),
        _ => None,
    }
}

/// The family of models that a keyword belongs to, if it is one that is refused.
fn foreign_family(word: &str) -> Option<&'static str> {
    Some(match word {
        "pta" | "popta" | "clock" | "invariant" => "timed automata",
        "pomdp" | "observable" | "observables" => "partially observable models",
        "smg" | "csg" | "tsg" | "stpg" | "tptg" | "player" => "stochastic games",
        "ma" | "ctmdp" => "Markov automata and continuous-time decision processes",
        "idtmc" | "imdp" | "ipomdp" => "interval models",
        "lts" => "labelled transition systems",
        _ => return None,
    })
}

impl Parser<'_> {
    fn expression(&mut self) -> Parsed<Term> {
        self.term(Context::Plain)
    }

    fn refuse_foreign(&self) -> Parsed<()> {
        foreign_family(self.peek()).map_or(Ok(()), |family| Err(self.foreign(family)))
    }

    fn foreign(&self, family: &str) -> Diagnostic {
        Diagnostic::error(self.here(), format!("{family} are not supported"))
            .with_help("the kinds of model are `dtmc`, `ctmc` and `mdp`")
    }

    fn part(&mut self, model: &mut ModelText, reading: Reading, budget: &Budget) -> Result<(), Failure> {
        self.refuse_foreign()?;
        let (start, word) = (self.here(), self.peek());
        if let Some(declaration) = self.declaration()? {
            model.declarations.push(declaration);
        } else if let Some(kind) = kind_named(word) {
            self.advance();
            if model.kind.replace(kind).is_some() {
                return Err(Diagnostic::error(start, "the kind of the model is given twice").into());
            }
        } else if self.eat("global") {
            model.globals.push(self.variable()?);
        } else if self.eat("module") {
            model.modules.push(self.module(reading, budget)?);
        } else if self.eat("rewards") {
            model.rewards.push(self.rewards(budget)?);
        } else if word == "init" {
            if model.initial.replace(self.between("init", "endinit", Self::expression)?).is_some() {
                return Err(Diagnostic::error(start, "the model has a second `init` block").into());
            }
        } else if self.eat("system") {
            let is_named = matches!(self.ahead(1).kind, Kind::Word | Kind::Quoted) || self.ahead(1).text == "(";
            let name = if is_named && self.ahead(1).text != "endsystem" { self.quoted() } else { None };
            model.systems.push((name, self.system(0)?));
            self.expect("endsystem")?;
        } else if !self.eat(";") {
            return Err(self.expected("a declaration or a module").suggesting(word, OPENINGS).into());
        }
        Ok(())
    }

    /// A constant, a formula or a label, if one starts here.
    pub(super) fn declaration(&mut self) -> Parsed<Option<Declaration>> {
        let defined = |parser: &mut Self| parser.between("=", ";", Self::expression);
        let is_old_constant = matches!(self.peek(), "rate" | "prob") && self.ahead(1).kind == Kind::Word;
        let (name, meaning) = if self.eat("const") || is_old_constant {
            let ty = self.constant_type()?;
            let name = self.name("the name of a constant")?;
            let value = if self.eat("=") { Some(self.expression()?) } else { None };
            self.expect(";")?;
            (name, Meaning::Constant(ty, value))
        } else if self.eat("formula") {
            (self.name("the name of a formula")?, Meaning::Formula(defined(self)?))
        } else if self.eat("label") {
            let name = match self.quoted() {
                Some(name) => name,
                None => self.name("the name of a label, in quotes")?,
            };
            (name, Meaning::Label(defined(self)?))
        } else {
            return Ok(None);
        };
        Ok(Some(Declaration { name, meaning }))
    }

    fn constant_type(&mut self) -> Parsed<Type> {
        let is_type = matches!(self.peek(), "int" | "bool" | "double") || !self.ahead(1).first_in_line;
        if self.ahead(1).kind != Kind::Word || !is_type {
            return Ok(Type::Int);
        }
        let ty = match self.peek() {
            "int" => Type::Int,
            "bool" => Type::Bool,
            "double" | "rate" | "prob" => Type::Real,
            other => {
                return Err(self.expected("`int`, `double` or `bool`").suggesting(other, ["int", "double", "bool"]));
            }
        };
        self.advance();
        Ok(ty)
    }

    fn variable(&mut self) -> Parsed<Variable> {
        let name = self.name("the name of a variable")?;
        self.expect(":")?;
        self.refuse_foreign()?;
        let domain = if self.eat("bool") {
            Domain::Bool
        } else if self.eat("int") {
            Domain::Int
        } else if self.peek() == "[" {
            let (least, greatest) = (self.between("[", "..", Self::expression)?, self.expression()?);
            self.expect("]")?;
            Domain::Between(least, greatest)
        } else {
            return Err(self
                .expected("a range such as `[0..9]`, `bool` or `int`")
                .suggesting(self.peek(), ["bool", "int"]));
        };
        let initial = if self.eat("init") { Some(self.expression()?) } else { None };
        self.expect(";")?;
        Ok(Variable { name, domain, initial })
    }

    fn module(&mut self, reading: Reading, budget: &Budget) -> Result<Module, Failure> {
        let name = self.name("the name of the module")?;
        if self.eat("=") {
            let original = self.name("the name of the module to copy")?;
            let pair = |parser: &mut Self| {
                let old = parser.name("a name to replace")?;
                parser.expect("=")?;
                Ok((old, parser.name("the new name")?))
            };
            let pairs = self.between("[", "]", |parser| parser.separated(",", pair))?;
            self.expect("endmodule")?;
            return Ok(Module { name, body: ModuleBody::Renamed(original, pairs) });
        }
        let (mut variables, mut commands) = (Vec::new(), Vec::new());
        while !self.eat("endmodule") {
            match self.peek() {
                "[" => {
                    commands.push(self.here().start);
                    match reading {
                        Reading::Skimmed => while !matches!(self.advance(), ";" | "") {},
                        Reading::Checked => drop(self.command()?),
                    }
                }
                "<" => return Err(self.foreign("Markov automata").into()),
                _ if self.ahead(1).text == ":" => variables.push(self.variable()?),
                other => {
                    self.refuse_foreign()?;
                    return Err(self
                        .expected("a variable, a command or `endmodule`")
                        .suggesting(other, ["endmodule"])
                        .into());
                }
            }
            self.move_on(budget)?;
        }
        Ok(Module { name, body: ModuleBody::Own(variables.into(), commands.into()) })
    }

    fn action(&mut self) -> Parsed<Option<Name>> {
        self.between("[", "]", |parser| (parser.peek() != "]").then(|| parser.name("an action or `]`")).transpose())
    }

    fn command(&mut self) -> Parsed<Command> {
        let start = self.here();
        let (action, guard) = (self.action()?, self.expression()?);
        let branches = self.between("->", ";", |parser| parser.separated("+", Self::branch))?;
        Ok(Command { action, guard, branches, span: self.since(start) })
    }

    fn branch(&mut self) -> Parsed<Branch> {
        let mut weight = None;
        match (self.peek(), self.ahead(1).text, self.ahead(2).text) {
            ("(", _, "'") | ("true", ";" | "+", _) => {}
            ("[", ..) => return Err(self.foreign("interval models")),
            _ => {
                let hint = "an update is written `(x'=1)`, and a probability ends with `:`";
                let term = self.expression().and_then(|term| self.expect(":").map(|()| term));
                weight = Some(term.map_err(|error| error.with_help(hint))?);
            }
        }
        let updates = if self.eat("true") { Vec::new() } else { self.separated("&", Self::update)? };
        Ok(Branch { weight, updates })
    }

    fn update(&mut self) -> Parsed<(Name, Term)> {
        let name = self.between("(", "'", |parser| parser.name("the variable to update"))?;
        Ok((name, self.between("=", ")", Self::expression)?))
    }

    fn rewards(&mut self, budget: &Budget) -> Result<Rewards, Failure> {
        let (name, mut items) = (self.quoted(), Vec::new());
        while !self.eat("endrewards") {
            let action = if self.peek() == "[" { Some(self.action()?) } else { None };
            let word = self.peek();
            let guard = self.expression()?;
            let value =
                self.between(":", ";", Self::expression).map_err(|error| error.suggesting(word, ["endrewards"]))?;
            items.push(RewardItem { action, guard, value });
            self.move_on(budget)?;
        }
        Ok(Rewards { name, items })
    }

    /// Compositions that bind at least as tightly as `level`, in the order `||`, `|||`, `|[a]|`.
    fn system(&mut self, level: usize) -> Parsed<System> {
        let Some(&symbol) = ["||", "|||", "|"].get(level) else { return self.relabelled() };
        let (first, mut rest) = (self.system(level + 1)?, Vec::new());
        while self.eat(symbol) {
            let shared = match symbol {
                "||" => Shared::Common,
                "|||" => Shared::Listed(Vec::new()),
                _ => {
                    let actions = self.between("[", "]", |parser| parser.separated(",", |p| p.name("an action")))?;
                    self.expect("|")?;
                    Shared::Listed(actions)
                }
            };
            rest.push((shared, self.system(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { System::Parallel(Box::new(first), rest) })
    }

    fn relabelled(&mut self) -> Parsed<System> {
        let system = match self.quoted() {
            Some(name) => System::Named(name),
            None if self.peek() == "(" => self.between("(", ")", |p| p.nested(Context::Plain, |p| p.system(0)))?,
            None => System::Module(self.name("a module")?),
        };
        let mut steps = Vec::new();
        while matches!(self.peek(), "/" | "{") {
            let hides = self.eat("/");
            let pair = |parser: &mut Self| {
                let old = parser.name("an action")?;
                if hides {
                    return Ok((old, None));
                }
                parser.between("<", "-", |_| Ok(()))?;
                Ok((old, Some(parser.name("an action")?)))
            };
            steps.push(self.between("{", "}", |parser| parser.separated(",", pair))?);
        }
        Ok(if steps.is_empty() { system } else { System::Relabelled(Box::new(system), steps) })
    }
}
