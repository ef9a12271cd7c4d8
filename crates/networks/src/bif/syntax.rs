//! The blocks of a file in the interchange format, as they are written.

use std::ops::Range;

use surely_base::{Budget, Diagnostic, Failure, Source, Span};

use super::tokens::{Token, Tokens};

#[derive(Default)]
pub(super) struct File<'a> {
    pub(super) name: &'a str,
    pub(super) variables: Vec<Declaration<'a>>,
    pub(super) blocks: Vec<Block<'a>>,
    /// The words that entries refer to.
    pub(super) words: Vec<Token<'a>>,
}

/// `variable name { type discrete [n] { values }; }`
pub(super) struct Declaration<'a> {
    pub(super) name: Token<'a>,
    pub(super) values: Vec<Token<'a>>,
}

/// `probability (name | parents) { entries }`
pub(super) struct Block<'a> {
    pub(super) name: Token<'a>,
    pub(super) parents: Vec<Token<'a>>,
    pub(super) entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub(super) rows: Rows,
    pub(super) numbers: Range<usize>,
    pub(super) span: Span,
}

/// Which rows an entry gives.
pub(super) enum Rows {
    /// The one for these values of the parents.
    Given(Range<usize>),
    /// All that no other entry gives.
    Default,
    /// All of them, with the variable's own value changing slowest and the last parent's fastest.
    Table,
}

pub(super) fn parse<'a>(source: &'a Source, budget: &Budget) -> Result<File<'a>, Failure> {
    let (mut file, mut tokens) = (File::default(), Tokens::new(source));
    loop {
        budget.check()?;
        let keyword = tokens.next()?;
        match keyword.text {
            "network" => file.name = network(&mut tokens)?,
            "variable" => file.variables.push(declaration(&mut tokens)?),
            "probability" => file.blocks.push(block(&mut tokens, &mut file.words)?),
            ";" => {}
            "" if !keyword.is_word => return Ok(file),
            other => {
                let error = keyword.unexpected("`network`, `variable` or `probability`");
                return Err(error.suggesting(other, ["network", "variable", "probability"]).into());
            }
        }
    }
}

fn network<'a>(tokens: &mut Tokens<'a>) -> Result<&'a str, Diagnostic> {
    let mut name = Vec::new();
    tokens.words("the name of the network", '{', &mut name)?;
    while !tokens.take('}')? {
        match tokens.next()? {
            keyword if keyword.text == "property" => tokens.skip_property()?,
            other => return Err(other.unexpected("`property` or `}`")),
        }
    }
    Ok(name.first().map_or("", |name| name.text))
}

fn declaration<'a>(tokens: &mut Tokens<'a>) -> Result<Declaration<'a>, Diagnostic> {
    let (name, mut values) = (tokens.word("the name of a variable")?, Vec::new());
    tokens.expect('{')?;
    while !tokens.take('}')? {
        let keyword = tokens.next()?;
        match keyword.text {
            "property" => tokens.skip_property()?,
            "type" if values.is_empty() => {
                Some(tokens.next()?)
                    .filter(|kind| kind.text != "discrete")
                    .map_or(Ok(()), |kind| Err(kind.unexpected("`discrete`")))?;
                tokens.expect('[')?;
                let count = tokens.word("the number of values")?;
                tokens.expect(']')?;
                tokens.expect('{')?;
                tokens.values(count.text.parse().unwrap_or(0), '}', &mut values)?;
                tokens.take(';')?;
                if count.text.parse() != Ok(values.len()) {
                    let message = format!(
                        "`{}` is said to have {} values, but {} are listed",
                        name.text,
                        count.text,
                        values.len()
                    );
                    return Err(Diagnostic::error(count.span, message));
                }
            }
            _ => return Err(keyword.unexpected(if values.is_empty() { "`type`" } else { "`property` or `}`" })),
        }
    }
    if values.is_empty() {
        return Err(Diagnostic::error(name.span, format!("`{}` has no values", name.text)));
    }
    Ok(Declaration { name, values })
}

fn block<'a>(tokens: &mut Tokens<'a>, words: &mut Vec<Token<'a>>) -> Result<Block<'a>, Diagnostic> {
    tokens.expect('(')?;
    let mut block = Block { name: tokens.word("the name of a variable")?, parents: Vec::new(), entries: Vec::new() };
    tokens.take('|')?;
    tokens.words("a parent", ')', &mut block.parents)?;
    tokens.expect('{')?;
    loop {
        let (opening, first) = (tokens.next()?, words.len());
        let rows = match opening.text {
            "}" => return Ok(block),
            "(" => tokens.values(block.parents.len(), ')', words).map(|()| Rows::Given(first..words.len()))?,
            "default" => Rows::Default,
            "table" => Rows::Table,
            "property" => {
                tokens.skip_property()?;
                continue;
            }
            _ => return Err(opening.unexpected("`(`, `table`, `default` or `}`")),
        };
        let first = words.len();
        tokens.words("a probability", ';', words)?;
        let span = words[first..].last().map_or(opening.span, |last| opening.span.to(last.span));
        block.entries.push(Entry { rows, numbers: first..words.len(), span });
    }
}
