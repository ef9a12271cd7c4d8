//! The directives of `format/2`.

use dashu_base::UnsignedAbs;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::output::column_after;
use crate::{Engine, Error, Number, Style, Term};

/// The largest count that a directive takes.
const MAX_COUNT: usize = 1 << 16;

/// The text so far, and the column in the making.
struct Page {
    text: String,
    /// The column at which the text starts.
    offset: usize,
    /// Where in the text the latest column stop is.
    stop: usize,
    /// Where padding may go, and its character.
    fills: Vec<(usize, char)>,
}

impl Page {
    fn column(&self, end: usize) -> usize {
        column_after(self.offset, &self.text[..end])
    }

    /// Pads up to a column. The fills share the padding, and the last takes what does not divide.
    fn tabulate(&mut self, column: usize) {
        let padding = column.saturating_sub(self.column(self.text.len()));
        if self.fills.is_empty() {
            self.fills.push((self.text.len(), ' '));
        }
        let (share, mut odd) = (padding / self.fills.len(), padding % self.fills.len());
        for (at, fill) in self.fills.drain(..).rev() {
            self.text.insert_str(at, &fill.to_string().repeat(share + std::mem::take(&mut odd)));
        }
        self.stop = self.text.len();
    }
}

impl Engine {
    fn format_error(&mut self, message: &str) -> Error {
        self.terms.error("format", &[message], None)
    }

    /// The text that a template gives, when it starts at `column`.
    pub(super) fn format(&mut self, template: Term, arguments: Term, column: usize) -> Result<String, Error> {
        let template = self.any_text(template)?;
        let mut arguments = self.terms.list_items(arguments).unwrap_or_else(|| vec![arguments]).into_iter();
        let mut next =
            |engine: &mut Engine| arguments.next().ok_or_else(|| engine.format_error("not enough arguments"));
        let (mut page, mut rest) =
            (Page { text: String::new(), offset: column, stop: 0, fills: Vec::new() }, template.chars().peekable());
        while let Some(character) = rest.next() {
            if character != '~' {
                page.text.push(character);
                continue;
            }
            let count = if rest.next_if_eq(&'*').is_some() {
                Some(next(self).and_then(|count| self.natural(count))?)
            } else if rest.next_if_eq(&'`').is_some() {
                rest.next().map(|fill| fill as usize)
            } else {
                std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect::<String>().parse().ok()
            };
            let directive = rest.next().ok_or_else(|| self.format_error("the template ends in a tilde"))?;
            if directive != 't' && count.is_some_and(|count| count >= MAX_COUNT) {
                return Err(self.terms.error("representation_error", &["count_in_a_format_directive"], None));
            }
            match directive {
                '~' => page.text.push('~'),
                'n' => page.text.push_str(&"\n".repeat(count.unwrap_or(1))),
                'N' if page.column(page.text.len()) > 0 => page.text.push('\n'),
                'N' => {}
                't' => page
                    .fills
                    .push((page.text.len(), count.and_then(|code| char::from_u32(code as u32)).unwrap_or(' '))),
                '|' => page.tabulate(count.unwrap_or(0)),
                '+' => {
                    let start = if page.text[page.stop..].contains('\n') { 0 } else { page.column(page.stop) };
                    page.tabulate(start + count.unwrap_or(8));
                }
                'W' => {
                    let (term, options) = (next(self)?, next(self)?);
                    page.text.push_str(&self.style(options).map(|style| self.styled(term, style))?);
                }
                _ => page.text.push_str(&next(self).and_then(|argument| self.format_one(directive, count, argument))?),
            }
        }
        if next(self).is_ok() { Err(self.format_error("too many arguments")) } else { Ok(page.text) }
    }

    fn format_one(&mut self, directive: char, count: Option<usize>, argument: Term) -> Result<String, Error> {
        let integer = |engine: &mut Engine| {
            let value = engine.evaluate(argument)?.to_integer();
            value.ok_or_else(|| engine.terms.type_error("integer", argument))
        };
        Ok(match (directive, count) {
            ('w', _) => self.styled(argument, Style::plain()),
            ('q' | 'p', _) => self.text(argument),
            ('k', _) => self.styled(argument, Style { quoted: true, ignore_operators: true, ..Style::default() }),
            ('a', _) => self.atomic_text(argument)?,
            ('s', _) => self.any_text(argument)?,
            ('c', _) => self.character(argument)?.to_string().repeat(count.unwrap_or(1)),
            ('i', _) => String::new(),
            ('d' | 'D', _) => with_point(&integer(self)?, count.unwrap_or(0), directive == 'D'),
            ('I', _) => with_point(&integer(self)?, 0, true).replace(',', "_"),
            ('r', Some(radix @ 2..=36)) => format!("{}", integer(self)?.in_radix(radix as u8)),
            ('R', Some(radix @ 2..=36)) => format!("{:#}", integer(self)?.in_radix(radix as u8)),
            ('f', _) => fixed(&self.evaluate(argument)?, count.unwrap_or(6)),
            ('e', _) => scientific(self.evaluate(argument)?.to_float(), count.unwrap_or(6)),
            ('g', _) => general(self.evaluate(argument)?.to_float(), count.unwrap_or(6).max(1)),
            _ => return Err(self.format_error(&format!("`~{directive}` is no directive, or needs a radix"))),
        })
    }
}

/// An integer with a decimal point before its last `decimals` digits, and perhaps commas between its thousands.
fn with_point(value: &IBig, decimals: usize, grouped: bool) -> String {
    let digits = format!("{:0>width$}", value.unsigned_abs().to_string(), width = decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    let mut text = String::from(if *value < IBig::ZERO { "-" } else { "" });
    for (position, digit) in whole.chars().enumerate() {
        text.extend((grouped && position > 0 && (whole.len() - position).is_multiple_of(3)).then_some(','));
        text.push(digit);
    }
    if decimals == 0 { text } else { format!("{text}.{fraction}") }
}

fn fixed(number: &Number, decimals: usize) -> String {
    match number.to_fraction().filter(|_| !number.is_float()) {
        Some(exact) => with_point(&(exact * RBig::from(UBig::from(10_u8).pow(decimals))).round(), decimals, false),
        None => format!("{:.decimals$}", number.to_float()),
    }
}

fn split_exponent(value: f64, decimals: usize) -> Option<(String, i32)> {
    let text = format!("{value:.*e}", decimals.min(1000));
    let (digits, exponent) = text.split_once('e')?;
    Some((digits.to_owned(), exponent.parse().ok()?))
}

/// As C's `%e`.
fn scientific(value: f64, decimals: usize) -> String {
    split_exponent(value, decimals)
        .map_or_else(|| value.to_string(), |(digits, exponent)| format!("{digits}e{exponent:+03}"))
}

/// As C's `%g`.
fn general(value: f64, precision: usize) -> String {
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match split_exponent(value, precision - 1) {
        Some((_, exponent)) if (-4..precision as i32).contains(&exponent) => {
            trimmed(&format!("{value:.*}", ((precision as i32 - 1 - exponent) as usize).min(1100)))
        }
        Some((digits, exponent)) => format!("{}e{exponent:+03}", trimmed(&digits)),
        None => value.to_string(),
    }
}
