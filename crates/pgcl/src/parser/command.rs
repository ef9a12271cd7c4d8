//! Declarations, statements and blocks.

use surely_base::{Diagnostic, Span};

use super::{Parsed, Parser};
use crate::lexer::Kind;
use crate::syntax::{Annotations, Command, CommandKind, Commands, Declaration, Sort, Term};

const KEYWORDS: [&str; 24] = [
    "skip", "abort", "if", "while", "repeat", "for", "loop", "observe", "tick", "return", "query", "par", "await",
    "atomic", "const", "proc", "fun", "claim", "bool", "nat", "int", "real", "rparam", "nparam",
];

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Commands> {
        let open = self.peek().span;
        self.expect("{")?;
        self.nested(|parser| {
            let mut commands = Vec::new();
            while !parser.eat("}") {
                if parser.peek().kind == Kind::End {
                    return Err(Diagnostic::error(open, "this `{` is never closed"));
                }
                parser.command(&mut commands)?;
            }
            Ok(commands)
        })
    }

    pub(super) fn sort(&self) -> Option<Sort> {
        match self.peek().text {
            "bool" => Some(Sort::Bool),
            "nat" | "nparam" => Some(Sort::Nat),
            "int" => Some(Sort::Int),
            "real" | "rparam" => Some(Sort::Real),
            _ => None,
        }
    }

    /// Reads one statement, which may stand for none or several.
    pub(super) fn command(&mut self, into: &mut Commands) -> Parsed<()> {
        let start = self.peek().span;
        if self.at("{") {
            let first = self.block()?;
            return self.choice(first, into);
        }
        if let Some(sort) = self.sort().filter(|_| self.ahead(1).kind == Kind::Word) {
            return self.declarations(sort, into);
        }
        if self.keyword("if") {
            return self.conditional(start, into);
        }
        if self.keyword("skip") {
            return Ok(());
        }
        let command = match self.compound(start)? {
            Some(command) => command,
            None => Command { kind: self.simple()?, span: self.since(start) },
        };
        into.push(command);
        Ok(())
    }

    fn declarations(&mut self, sort: Sort, into: &mut Commands) -> Parsed<()> {
        let parameter = self.advance().text.ends_with("param");
        loop {
            let name = self.name("the name of a variable")?;
            let hint = if self.eat("[") { Some(self.hint()?) } else { None };
            let declaration = Declaration { name: name.clone(), sort, parameter, hint };
            into.push(Command { kind: CommandKind::Declare(Box::new(declaration)), span: name.span });
            if self.eat(":=") {
                let (start, value) = (name.span, self.term()?);
                into.push(Command { kind: CommandKind::Assign(name, Vec::new(), value), span: self.since(start) });
            }
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    fn hint(&mut self) -> Parsed<(Term, Term)> {
        let low = self.term()?;
        self.expect(",")?;
        let high = self.term()?;
        self.expect("]").map(|()| (low, high))
    }

    fn at_choice(&self) -> bool {
        self.at("[") || self.at("□")
    }

    fn eat_demonic(&mut self) -> bool {
        self.eat("□") || (self.ahead(1).text == "]" && self.eat("[") && self.eat("]"))
    }

    /// What follows a block that starts a statement.
    fn choice(&mut self, first: Commands, into: &mut Commands) -> Parsed<()> {
        let sign = self.peek().span;
        if self.eat_demonic() {
            let (span, second) = (self.since(sign), self.block()?);
            let mut others = Vec::new();
            if self.at("□") || (self.at("[") && self.ahead(1).text == "]") {
                self.nested(|parser| parser.choice(second, &mut others))?;
            } else {
                others = second;
            }
            into.push(Command { kind: CommandKind::Demonic(first, others), span });
        } else if self.eat("[") {
            let probability = self.term()?;
            self.expect("]")?;
            let span = self.since(sign);
            into.push(Command { kind: CommandKind::Choice(probability, first, self.block()?), span });
        } else {
            into.extend(first);
        }
        if self.at_choice() {
            let error = Diagnostic::error(self.peek().span, "a probabilistic choice has two branches");
            return Err(error.with_help("nest further choices, as in `{a} [p] { {b} [q] {c} }`"));
        }
        Ok(())
    }

    /// The word `else` is optional, so a second block is the other branch unless it starts a choice.
    fn conditional(&mut self, start: Span, into: &mut Commands) -> Parsed<()> {
        let guard = self.term()?;
        let (span, then) = (self.since(start), self.block()?);
        let (mut otherwise, mut after) = (Vec::new(), Vec::new());
        if self.keyword("else") {
            let start = self.peek().span;
            if self.eat("if") {
                self.nested(|parser| parser.conditional(start, &mut otherwise))?;
                after = otherwise.split_off(1);
            } else {
                otherwise = self.block()?;
            }
        } else if self.at("{") {
            otherwise = self.block()?;
            if self.at_choice() {
                self.choice(std::mem::take(&mut otherwise), &mut after)?;
            }
        }
        into.push(Command { kind: CommandKind::If(guard, then, otherwise), span });
        into.append(&mut after);
        Ok(())
    }

    fn annotations(&mut self, annotations: &mut Annotations) -> Parsed<()> {
        loop {
            let word = self.peek();
            let (slot, term) = if self.keyword("invariant") {
                (&mut annotations.invariant, self.term()?)
            } else if self.keyword("variant") {
                (&mut annotations.variant, self.term()?)
            } else if self.keyword("relating") {
                (&mut annotations.relating, self.braced()?)
            } else {
                return Ok(());
            };
            if slot.replace(term).is_some() {
                return Err(Diagnostic::error(word.span, format!("this loop already has its `{}`", word.text)));
            }
        }
    }

    pub(super) fn braced(&mut self) -> Parsed<Term> {
        self.expect("{")?;
        let term = self.term()?;
        self.expect("}").map(|()| term)
    }

    /// A statement with a body. Its span is that of its head.
    fn compound(&mut self, start: Span) -> Parsed<Option<Command>> {
        let (word, mut annotations) = (self.peek().text, Box::<Annotations>::default());
        let (span, kind) = if self.keyword("while") {
            let (guard, span) = (self.term()?, self.since(start));
            self.annotations(&mut annotations)?;
            (span, CommandKind::While(guard, annotations, self.block()?))
        } else if self.keyword("repeat") {
            self.annotations(&mut annotations)?;
            let body = self.block()?;
            self.expect("until")?;
            let guard = self.term()?;
            self.annotations(&mut annotations)?;
            (start, CommandKind::Repeat(guard, annotations, body))
        } else if self.ahead(1).kind == Kind::Word && (self.eat("for") || self.eat("par")) {
            let (variable, list) = self.binder()?;
            let make = if word == "for" { CommandKind::For } else { CommandKind::Par };
            (self.since(start), make(variable, list, self.block()?))
        } else if self.ahead(1).text == "(" && self.eat("loop") {
            let count = self.term()?;
            (self.since(start), CommandKind::Times(count, self.block()?))
        } else if self.ahead(1).text == "{" && (self.eat("query") || self.eat("atomic")) {
            let make = if word == "query" { CommandKind::Normalise } else { CommandKind::Atomic };
            (start, make(self.block()?))
        } else {
            return Ok(None);
        };
        Ok(Some(Command { kind, span }))
    }

    fn simple(&mut self) -> Parsed<CommandKind> {
        Ok(if self.keyword("abort") {
            CommandKind::Abort
        } else if self.keyword("observe") {
            let observed = self.term()?;
            if self.eat("~") { CommandKind::Weigh(observed, self.term()?) } else { CommandKind::Observe(observed) }
        } else if self.keyword("await") {
            CommandKind::Await(self.term()?)
        } else if self.keyword("return") {
            let bare = self.peek().after_semicolon || self.at("}") || self.peek().kind == Kind::End;
            CommandKind::Return(if bare { None } else { Some(self.phrase()?) })
        } else if self.ahead(1).text == "(" && self.eat("tick") {
            CommandKind::Tick(self.term()?)
        } else {
            let name = self.name("a statement")?;
            if self.at("(") {
                let arguments = self.arguments()?;
                if self.at("{")
                    && !self.peek().after_semicolon
                    && let Some(meant) = surely_base::closest_name(&name.text, ["while", "if", "loop"])
                {
                    let error = Diagnostic::error(name.span, format!("`{}` starts no statement", name.text));
                    return Err(error.with_help(format!("did you mean `{meant}`?")));
                }
                return Ok(CommandKind::Call(name, arguments));
            }
            if self.peek().kind != Kind::Sign || self.at("{") || self.at("}") {
                return Err(misplaced(&name.text, name.span));
            }
            let indexes = self.indexes()?;
            self.expect(":=")?;
            CommandKind::Assign(name, indexes, self.term()?)
        })
    }
}

fn misplaced(word: &str, span: Span) -> Diagnostic {
    let error = Diagnostic::error(span, format!("`{word}` starts no statement"));
    match word {
        "const" | "proc" | "fun" | "claim" => Diagnostic::error(span, format!("`{word}` stands outside every block")),
        "dist" => {
            error.with_help("a variable holds one value: draw it with `x := f(..)`, or condition in `query {..}`")
        }
        "and" => error.with_help("`and` is written `&`"),
        "or" => error.with_help("`or` is written `||`"),
        "mod" => error.with_help("`mod` is written `%`"),
        _ => error.suggesting(word, KEYWORDS),
    }
}
