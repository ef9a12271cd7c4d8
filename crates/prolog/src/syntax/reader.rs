//! An operator-precedence parser that builds stored terms.
//!
//! It is as lenient as SWI-Prolog: an argument may have any priority, and a prefix operator may stand where its
//! priority is too high. It also splits `a:-\+b` and `X=-1` into two operators, as ProbLog does, where the joined
//! symbols are no operator.

use rustc_hash::FxHashMap;
use surely_base::{Diagnostic, SourceId, Span};

use super::lexer::{Kind, Lexer, Token};
use super::operators::Operator;
use super::{Operators, deeper, is_symbol, parse_number};
use crate::{Atom, Term, Terms};

const MAX_NESTING: usize = 1_000_000;

/// What text in double quotes stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DoubleQuotes {
    /// A string.
    #[default]
    String,
    /// A list of character codes.
    Codes,
    /// A list of one-character atoms.
    Chars,
    /// An atom.
    Atom,
}

impl DoubleQuotes {
    /// The live term for `text` in this form.
    pub(crate) fn build(self, terms: &mut Terms, text: &str) -> Term {
        let items: Vec<Term> = match self {
            DoubleQuotes::String => return terms.new_string(text),
            DoubleQuotes::Atom => return terms.atom(text).into(),
            DoubleQuotes::Codes => text.chars().map(|c| Term::int(c as i64)).collect(),
            DoubleQuotes::Chars => text.chars().map(|c| terms.atom(c.encode_utf8(&mut [0; 4])).into()).collect(),
        };
        terms.new_list(&items, Term::NIL)
    }
}

/// The settings that a text is read under.
#[derive(Clone, Copy)]
pub(crate) struct Grammar<'a> {
    pub(crate) operators: &'a Operators,
    pub(crate) quotes: DoubleQuotes,
    /// Whether, as in ProbLog, a minus is an operator before it is a sign, `.5` is a number and a bar is a semicolon.
    pub(crate) problog: bool,
}

/// A clause, directive or goal as it was read.
#[derive(Clone, Debug)]
pub struct Sentence {
    /// The stored term. Its variables are numbered in the order of the text.
    pub term: Term,
    /// The name of each variable, by its number.
    pub names: Vec<String>,
    /// The place of the term, without its full stop.
    pub span: Span,
    /// The atoms, compounds and variable occurrences in it, inner ones first.
    pub(crate) places: Vec<(Term, Span)>,
}

impl Sentence {
    /// All places of an atom, compound or variable in this sentence.
    pub fn spans_of(&self, part: Term) -> impl Iterator<Item = Span> {
        self.places.iter().filter(move |place| place.0 == part).map(|place| place.1)
    }

    /// A warning for each variable that occurs once although its name does not start with an underscore.
    pub(crate) fn singleton_warnings(&self) -> Vec<Diagnostic> {
        let mut occurrences = vec![(0, self.span); self.names.len()];
        for (number, span) in self.places.iter().filter_map(|&(term, span)| Some((term.as_var()? as usize, span))) {
            occurrences[number] = (occurrences[number].0 + 1, span);
        }
        let singletons =
            self.names.iter().zip(occurrences).filter(|(name, seen)| seen.0 == 1 && !name.starts_with('_'));
        singletons
            .map(|(name, (_, span))| {
                Diagnostic::warning(span, format!("singleton variable `{name}`"))
                    .with_help(format!("write `_{name}` if its value does not matter"))
                    .suggesting(name, self.names.iter().take(100).filter(|other| name.len() > 2 && other.len() > 2))
            })
            .collect()
    }
}

/// A position in a text of sentences. [`Engine::read`](crate::Engine::read) advances it.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    lexer: Lexer<'a>,
    /// Whether the end of the text may stand for the last full stop.
    open_ended: bool,
    arguments: Vec<Term>,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `text`, whose spans will name `source`.
    pub fn new(text: &'a str, source: SourceId) -> Reader<'a> {
        Reader { lexer: Lexer { text, source, at: 0 }, open_ended: false, arguments: Vec::new() }
    }

    /// A reader of the one sentence at `span` in `text`.
    pub(crate) fn within(text: &'a str, span: Span) -> Reader<'a> {
        let lexer = Lexer { text: &text[..span.end as usize], source: span.source, at: span.start as usize };
        Reader { lexer, open_ended: true, arguments: Vec::new() }
    }

    /// Reads a text that is one term, with or without a full stop.
    pub(crate) fn read_only(mut self, terms: &mut Terms, grammar: Grammar) -> Result<Sentence, Diagnostic> {
        self.open_ended = true;
        let whole = Span::new(self.lexer.source, 0..self.lexer.text.len());
        let sentence = self.read(terms, grammar).ok_or_else(|| Diagnostic::error(whole, "expected a term"))??;
        match self.lexer.next(terms, grammar.quotes) {
            Token { kind: Kind::EndOfText, .. } => Ok(sentence),
            extra => Err(*self.lexer.error(extra, "syntax error: expected nothing after the full stop")),
        }
    }

    /// Reads the next sentence. After an error, reading goes on behind the next full stop.
    pub(crate) fn read(&mut self, terms: &mut Terms, grammar: Grammar) -> Option<Result<Sentence, Diagnostic>> {
        let token = self.lexer.next(terms, grammar.quotes);
        if token.kind == Kind::EndOfText {
            return None;
        }
        let sentence = Sentence { term: Term::NIL, names: Vec::new(), span: Span::NONE, places: Vec::new() };
        let numbers = FxHashMap::default();
        let mut parser = Parser { reader: self, terms, grammar, token, previous_end: 0, depth: 0, numbers, sentence };
        Some(match parser.whole() {
            Ok(()) => Ok(parser.sentence),
            Err(mut error) => {
                while !matches!(parser.token.kind, Kind::End | Kind::EndOfText) {
                    parser.advance();
                }
                self.arguments.clear();
                error.message.insert_str(0, "syntax error: ");
                Err(*error)
            }
        })
    }
}

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// Whether a comma or a bar is an operator here, or ends the term.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Free,
    Argument,
    Element,
}

struct Parser<'p, 'a> {
    reader: &'p mut Reader<'a>,
    terms: &'p mut Terms,
    grammar: Grammar<'p>,
    token: Token,
    previous_end: usize,
    depth: usize,
    numbers: FxHashMap<&'a str, u32>,
    sentence: Sentence,
}

impl<'a> Parser<'_, 'a> {
    fn whole(&mut self) -> Parsed<()> {
        let start = self.token.start;
        self.sentence.term = self.term(1200, Context::Free)?;
        self.sentence.span = self.span_from(start);
        match self.token.kind {
            Kind::End => Ok(()),
            Kind::EndOfText if self.reader.open_ended => Ok(()),
            _ => Err(self.unexpected("an operator or a full stop")),
        }
    }

    fn advance(&mut self) {
        self.previous_end = self.token.end;
        self.token = self.reader.lexer.next(self.terms, self.grammar.quotes);
    }

    fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.token.kind == Kind::Punctuation(punctuation);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, punctuation: u8, expected: &str) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    fn spelling(&self) -> &'a str {
        &self.reader.lexer.text[self.token.start..self.token.end]
    }

    fn touches_previous(&self) -> bool {
        self.token.start == self.previous_end
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.reader.lexer.source, start..self.previous_end)
    }

    fn placed(&mut self, term: Term, start: usize) -> Term {
        self.sentence.places.push((term, self.span_from(start)));
        term
    }

    fn unexpected(&self, expected: &str) -> Box<Diagnostic> {
        let lexer = &self.reader.lexer;
        let found = match self.token.kind {
            Kind::Flawed(flaw) => return lexer.error(self.token, flaw),
            Kind::EndOfText => {
                let place = Token { start: self.previous_end, end: self.previous_end, ..self.token };
                return lexer.error(place, format!("expected {expected}, but the text ends"));
            }
            Kind::End => "the full stop".to_owned(),
            _ => format!("`{}`", self.spelling().chars().take(40).collect::<String>()),
        };
        let mut error = lexer.error(self.token, format!("expected {expected}, found {found}"));
        error.help = self.advice().filter(|_| expected != "a term").map(str::to_owned);
        error
    }

    /// The likely slip behind a token that cannot follow a term.
    fn advice(&self) -> Option<&'static str> {
        let gap = &self.reader.lexer.text[self.previous_end..self.token.start];
        Some(match self.token.kind {
            _ if self.spelling() == "<=" => "\"at most\" is written `=<`",
            Kind::Name(Atom::CUT) if self.reader.lexer.text[self.token.end..].starts_with('=') => {
                "\"not equal\" is written `\\=`, or `=\\=` for numbers"
            }
            Kind::Name(name) if self.grammar.operators.infix(name).is_some() => {
                "the priorities of the operators clash: add parentheses, or a full stop before this clause"
            }
            Kind::Punctuation(b'(') if gap.is_empty() => "the name of a compound cannot be a variable or a number",
            Kind::Punctuation(b'(') if !gap.contains('\n') => "no space may stand between a name and its arguments",
            Kind::Name(_) | Kind::Quoted(_) | Kind::Variable | Kind::Number(_) if gap.contains('\n') => {
                "a comma or a full stop may be missing at the end of the line before"
            }
            _ => return None,
        })
    }

    fn term(&mut self, limit: u16, context: Context) -> Parsed<Term> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.reader.lexer.error(self.token, format!("terms nest more than {MAX_NESTING} deep")));
        }
        let term = deeper(|| self.operation(limit, context));
        self.depth -= 1;
        term
    }

    fn operation(&mut self, limit: u16, context: Context) -> Parsed<Term> {
        let start = self.token.start;
        let (mut left, mut priority) = self.primary(limit, context)?;
        while let Some(name) = self.operator_name(context) {
            let fits = |operator: &Operator| operator.priority <= limit && priority <= operator.left();
            let postfix = self.grammar.operators.postfix(name).filter(fits);
            let infix =
                self.grammar.operators.infix(name).filter(fits).filter(|_| postfix.is_none() || self.term_follows());
            let (term, operator) = if let Some(operator) = infix {
                self.advance();
                let right = self.term(operator.right(), context)?;
                let name = if name == Atom::BAR && self.grammar.problog { Atom::SEMICOLON } else { name };
                (self.terms.compound(name, &[left, right]), operator)
            } else if let Some(operator) = postfix {
                self.advance();
                (self.terms.compound(name, &[left]), operator)
            } else {
                break;
            };
            (left, priority) = (self.placed(term, start), operator.priority);
        }
        Ok(left)
    }

    fn term_follows(&mut self) -> bool {
        starts_term(self.reader.lexer.clone().next(self.terms, self.grammar.quotes).kind)
    }

    /// The name of the token after a term, if it could be an operator.
    fn operator_name(&mut self, context: Context) -> Option<Atom> {
        match self.token.kind {
            Kind::Punctuation(b',') if context == Context::Free => Some(Atom::COMMA),
            Kind::Punctuation(b'|') if context != Context::Element => Some(Atom::BAR),
            Kind::Name(name) if self.grammar.operators.contains(name) => Some(name),
            Kind::Name(_) => self.split_symbols(),
            _ => None,
        }
    }

    /// Shortens the current token to an infix operator, if a prefix operator makes up the rest.
    fn split_symbols(&mut self) -> Option<Atom> {
        let spelling = Some(self.spelling()).filter(|text| text.len() <= 8 && text.starts_with(is_symbol))?;
        let (name, length) = spelling.char_indices().rev().find_map(|(at, _)| {
            let (infix, prefix) = (self.terms.atom(&spelling[..at]), self.terms.atom(&spelling[at..]));
            self.grammar.operators.infix(infix).and(self.grammar.operators.prefix(prefix)).map(|_| (infix, at))
        })?;
        self.token = Token { kind: Kind::Name(name), start: self.token.start, end: self.token.start + length };
        self.reader.lexer.at = self.token.end;
        Some(name)
    }

    /// A term up to its first infix or postfix operator, with its priority.
    fn primary(&mut self, limit: u16, context: Context) -> Parsed<(Term, u16)> {
        let (token, spelling) = (self.token, self.spelling());
        if !starts_term(token.kind) {
            return Err(self.unexpected("a term"));
        }
        self.advance();
        let term = match token.kind {
            Kind::Number(term) | Kind::Text(term) => return Ok((term, 0)),
            Kind::Name(name) if !self.opens_arguments() => return self.after_name(name, token.start, limit, context),
            Kind::Name(name) | Kind::Quoted(name) => self.application(name)?,
            Kind::Punctuation(b'[') if self.eat(b']') => Term::NIL,
            Kind::Punctuation(b'[') => self.list()?,
            Kind::Punctuation(b'{') if self.eat(b'}') => self.application(Atom::CURLY)?,
            Kind::Punctuation(b'{') => {
                let inner = self.term(1200, Context::Free)?;
                self.expect(b'}', "an operator or `}`")?;
                self.terms.compound(Atom::CURLY, &[inner])
            }
            Kind::Punctuation(_) => {
                let inner = self.term(1200, Context::Free)?;
                return self.expect(b')', "an operator or `)`").map(|()| (inner, 0));
            }
            _ => self.variable(spelling),
        };
        Ok((self.placed(term, token.start), 0))
    }

    fn variable(&mut self, name: &'a str) -> Term {
        let fresh = self.sentence.names.len() as u32;
        let number = if name == "_" { fresh } else { *self.numbers.entry(name).or_insert(fresh) };
        if number == fresh {
            self.sentence.names.push(name.to_owned());
        }
        Term::var(number)
    }

    fn opens_arguments(&self) -> bool {
        self.token.kind == Kind::Punctuation(b'(') && self.touches_previous()
    }

    /// A name with the arguments that follow it, if any do.
    fn application(&mut self, name: Atom) -> Parsed<Term> {
        if !self.opens_arguments() {
            return Ok(name.into());
        }
        self.advance();
        let first = self.sequence(Context::Argument)?;
        self.expect(b')', "`,` or `)`")?;
        let term = self.terms.compound(name, &self.reader.arguments[first..]);
        self.reader.arguments.truncate(first);
        Ok(term)
    }

    fn list(&mut self) -> Parsed<Term> {
        let first = self.sequence(Context::Element)?;
        let tail = if self.eat(b'|') { self.term(1200, Context::Element)? } else { Term::NIL };
        self.expect(b']', "`,`, `|` or `]`")?;
        let list = self.terms.nest(Atom::CONS, &self.reader.arguments[first..], tail);
        self.reader.arguments.truncate(first);
        Ok(list)
    }

    /// Pushes terms that commas separate onto the arguments, and returns the position of the first.
    fn sequence(&mut self, context: Context) -> Parsed<usize> {
        let first = self.reader.arguments.len();
        loop {
            let item = self.term(1200, context)?;
            self.reader.arguments.push(item);
            if !self.eat(b',') {
                return Ok(first);
            }
        }
    }

    /// What starts with a name that has no arguments: a negative number, a prefix operation or an atom.
    fn after_name(&mut self, name: Atom, start: usize, limit: u16, context: Context) -> Parsed<(Term, u16)> {
        let follows = if let Kind::Number(number) = self.token.kind { Some(number) } else { None };
        let literal = match (self.terms.name(name), self.grammar.problog) {
            _ if !self.touches_previous() => None,
            ("-", false) => follows.and_then(|number| self.terms.as_number(number)).map(|number| number.negated()),
            (".", true) => follows.and_then(|_| parse_number(&format!("0.{}", self.spelling()))),
            _ => None,
        };
        if let Some(number) = literal {
            self.advance();
            return Ok((self.terms.number(&number), 0));
        }
        let operator = if self.at_operand() { self.grammar.operators.prefix(name) } else { None };
        let Some(operator) = operator else { return Ok((self.placed(name.into(), start), 0)) };
        let operand = self.term(operator.right().min(limit), context)?;
        if name == Atom::MINUS
            && self.grammar.problog
            && let Some(number) = self.terms.as_number(operand)
        {
            return Ok((self.terms.number(&number.negated()), 0));
        }
        let term = self.terms.compound(name, &[operand]);
        Ok((self.placed(term, start), operator.priority.min(limit)))
    }

    /// Whether the current token starts the operand of a prefix operator, rather than following it as an atom.
    fn at_operand(&mut self) -> bool {
        let operators = self.grammar.operators;
        match self.token.kind {
            Kind::Name(name) if operators.infix(name).is_some() && operators.prefix(name).is_none() => {
                self.reader.lexer.text[self.token.end..].starts_with('(') || !self.term_follows()
            }
            kind => starts_term(kind),
        }
    }
}

fn starts_term(kind: Kind) -> bool {
    !matches!(kind, Kind::End | Kind::EndOfText | Kind::Flawed(_) | Kind::Punctuation(b')' | b']' | b'}' | b',' | b'|'))
}
