//! Floats, large integers, fractions and strings, packed into structures of small integers.

use dashu_base::{Sign, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::{Atom, Tag, Term, Terms};
use crate::Number;

const BYTES_PER_CELL: usize = 7;

impl Terms {
    /// The value of a term that is a number.
    #[inline]
    pub fn as_number(&self, term: Term) -> Option<Number> {
        let term = self.resolve(term);
        if term.tag() == Tag::Int {
            return Some(Number::Int(term.payload()));
        }
        match self.parts(term)? {
            (Atom::FLOAT, &[high, low]) => {
                Some(Number::Float(f64::from_bits((high.payload() << 32 | low.payload()) as u64)))
            }
            (name, cells) => self.as_large_number(name, cells),
        }
    }

    fn as_large_number(&self, name: Atom, cells: &[Term]) -> Option<Number> {
        match (name, cells) {
            (Atom::BIG, [sign, digits @ ..]) => {
                let sign = Sign::from(sign.payload() < 0);
                Some(IBig::from_parts(sign, UBig::from_le_bytes(&unpack(digits))).into())
            }
            (Atom::RATIO, &[numerator, denominator]) => {
                let part = |term| self.as_number(term)?.to_integer();
                Some(Number::Ratio(RBig::from_parts(part(numerator)?, part(denominator)?.unsigned_abs())))
            }
            _ => None,
        }
    }

    /// The text of a term that is a string.
    pub fn as_string(&self, term: Term) -> Option<String> {
        let (Atom::STRING, [length, text @ ..]) = self.parts(self.resolve(term))? else { return None };
        let mut bytes = unpack(text);
        bytes.truncate(length.payload() as usize);
        String::from_utf8(bytes).ok()
    }

    /// The name of the box that a term is.
    pub(crate) fn box_name(&self, term: Term) -> Option<Atom> {
        self.parts(self.resolve(term)).map(|(name, _)| name).filter(|name| name.is_box())
    }

    /// A live number.
    pub fn new_number(&mut self, number: &Number) -> Term {
        match number {
            Number::Int(value) => Term::try_int(*value).unwrap_or_else(|| self.new_big(&IBig::from(*value))),
            Number::Big(value) => self.new_big(value),
            Number::Float(value) => {
                let bits = value.to_bits();
                self.new_compound(Atom::FLOAT, &[Term::int((bits >> 32) as i64), Term::int(i64::from(bits as u32))])
            }
            Number::Ratio(value) => {
                let numerator = self.new_number(&value.numerator().clone().into());
                let denominator = self.new_number(&IBig::from(value.denominator().clone()).into());
                self.new_compound(Atom::RATIO, &[numerator, denominator])
            }
        }
    }

    fn new_big(&mut self, value: &IBig) -> Term {
        let sign = if value.sign() == Sign::Negative { -1 } else { 1 };
        self.new_bytes(Atom::BIG, Term::int(sign), &value.unsigned_abs().to_le_bytes())
    }

    /// A live string.
    pub(crate) fn new_string(&mut self, text: &str) -> Term {
        self.new_bytes(Atom::STRING, Term::count(text.len()), text.as_bytes())
    }

    fn new_bytes(&mut self, name: Atom, first: Term, bytes: &[u8]) -> Term {
        let term = self.begin(Term::header(name, 1 + bytes.len().div_ceil(BYTES_PER_CELL)));
        self.push(first);
        for chunk in bytes.chunks(BYTES_PER_CELL) {
            self.push(Term::int(chunk.iter().rev().fold(0, |cell, &byte| cell << 8 | i64::from(byte))));
        }
        term
    }

    /// A stored number.
    pub fn number(&mut self, number: &Number) -> Term {
        self.store_new(|terms| terms.new_number(number))
    }

    /// A stored string.
    pub fn string(&mut self, text: &str) -> Term {
        self.store_new(|terms| terms.new_string(text))
    }
}

fn unpack(cells: &[Term]) -> Vec<u8> {
    cells.iter().flat_map(|cell| cell.payload().to_le_bytes().into_iter().take(BYTES_PER_CELL)).collect()
}
