//! Interned names.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::index_set::{IndexSet, mix};

/// An interned name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Atom(pub(crate) u32);

macro_rules! well_known {
    ($($constant:ident = $text:literal,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "the variants only number the constants")]
        enum Position { $($constant),* }

        impl Atom {
            $(#[doc = concat!("`", $text, "`")]
            pub const $constant: Atom = Atom(Atom::FIRST_NAMED + Position::$constant as u32);)*
        }

        const WELL_KNOWN: &[&str] = &[$($text),*];
    };
}

well_known! {
    NIL = "[]", CONS = "[|]", CURLY = "{}", TRUE = "true", FALSE = "false", FAIL = "fail", CUT = "!", COMMA = ",",
    SEMICOLON = ";", BAR = "|", IF = "->", SOFT_IF = "*->", NOT = "\\+", NECK = ":-", QUERY = "?-", GRAMMAR = "-->",
    COLON = ":", EQUALS = "=", LESS = "<", GREATER = ">", PLUS = "+", MINUS = "-", SLASH = "/",
    CALL = "call", ERROR = "error", USER = "user",
    NUMBERED = "$VAR", LEVEL = "$level", FRAME = "$frame", COUNTER = "$counter",
    TNOT = "tnot", EXPANSION = "term_expansion",
}

impl Atom {
    /// Numbers that do not fit a word, and strings, are structures of small integers under these names, which no text
    /// spells. So only the code that looks inside them tells them from other structures.
    pub(crate) const FLOAT: Atom = Atom(0);
    pub(crate) const BIG: Atom = Atom(1);
    pub(crate) const RATIO: Atom = Atom(2);
    pub(crate) const STRING: Atom = Atom(3);
    const FIRST_NAMED: u32 = 4;

    pub(crate) fn is_box(self) -> bool {
        self.0 < Atom::FIRST_NAMED
    }
}

/// The texts of all atoms, end to end.
pub(super) struct Atoms {
    text: String,
    ends: Vec<usize>,
    index: IndexSet,
}

impl Default for Atoms {
    fn default() -> Atoms {
        let ends = vec![0; Atom::FIRST_NAMED as usize + 1];
        let mut atoms = Atoms { text: String::new(), ends, index: IndexSet::default() };
        for name in WELL_KNOWN {
            atoms.intern(name);
        }
        atoms
    }
}

impl Atoms {
    pub(super) fn intern(&mut self, name: &str) -> Atom {
        let mut hasher = FxHasher::default();
        hasher.write(name.as_bytes());
        let probe = self.index.probe(mix(0, hasher.finish()), |known| self.name(Atom(known)) == name);
        Atom(probe.found.unwrap_or_else(|| {
            let fresh = self.ends.len() as u32 - 1;
            self.text.push_str(name);
            self.ends.push(self.text.len());
            self.index.put(probe, fresh);
            fresh
        }))
    }

    pub(super) fn name(&self, atom: Atom) -> &str {
        &self.text[self.ends[atom.0 as usize]..self.ends[atom.0 as usize + 1]]
    }
}
