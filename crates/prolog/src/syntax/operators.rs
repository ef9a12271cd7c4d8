//! The operator table.

use rustc_hash::FxHashMap;

use crate::{Atom, Terms};

/// Where an operator stands (`f`), and whether an operand may have its priority (`y`) or must bind tighter (`x`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixity {
    /// Infix, not associative.
    Xfx,
    /// Infix, grouping to the right.
    Xfy,
    /// Infix, grouping to the left.
    Yfx,
    /// Prefix, repeatable.
    Fy,
    /// Prefix.
    Fx,
    /// Postfix.
    Xf,
    /// Postfix, repeatable.
    Yf,
}

impl Fixity {
    const NAMES: [(Fixity, &str); 7] = [
        (Fixity::Xfx, "xfx"),
        (Fixity::Xfy, "xfy"),
        (Fixity::Yfx, "yfx"),
        (Fixity::Fy, "fy"),
        (Fixity::Fx, "fx"),
        (Fixity::Xf, "xf"),
        (Fixity::Yf, "yf"),
    ];

    pub(crate) fn named(name: &str) -> Option<Fixity> {
        Fixity::NAMES.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub(crate) fn name(self) -> &'static str {
        Fixity::NAMES[self as usize].1
    }

    fn place(self) -> usize {
        match self {
            Fixity::Fy | Fixity::Fx => PREFIX,
            Fixity::Xfx | Fixity::Xfy | Fixity::Yfx => INFIX,
            Fixity::Xf | Fixity::Yf => POSTFIX,
        }
    }
}

const PREFIX: usize = 0;
const INFIX: usize = 1;
const POSTFIX: usize = 2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operator {
    pub(crate) priority: u16,
    pub(crate) fixity: Fixity,
    /// Whether terms are written with it, and not only read.
    pub(super) is_written: bool,
}

impl Operator {
    /// The highest priority that the left operand may have.
    pub(super) fn left(self) -> u16 {
        self.priority - u16::from(!matches!(self.fixity, Fixity::Yfx | Fixity::Yf))
    }

    /// The highest priority that the right operand may have.
    pub(super) fn right(self) -> u16 {
        self.priority - u16::from(!matches!(self.fixity, Fixity::Xfy | Fixity::Fy))
    }
}

const STANDARD: &[(u16, Fixity, &str)] = &[
    (1200, Fixity::Xfx, ":- --> =>"),
    (1200, Fixity::Fx, ":- ?-"),
    (1150, Fixity::Fx, "dynamic discontiguous initialization meta_predicate module_transparent multifile public"),
    (1150, Fixity::Fx, "table thread_local volatile"),
    (1105, Fixity::Xfy, "|"),
    (1100, Fixity::Xfy, ";"),
    (1050, Fixity::Xfy, "-> *->"),
    (1000, Fixity::Xfy, ","),
    (900, Fixity::Fy, "\\+"),
    (800, Fixity::Xfx, ":="),
    (700, Fixity::Xfx, "< = =.. =@= \\=@= =:= =< == =\\= > >= @< @=< @> @>= \\= \\== as is"),
    (600, Fixity::Xfy, ":"),
    (500, Fixity::Yfx, "+ - /\\ \\/"),
    (400, Fixity::Yfx, "* / // mod rdiv << >> rem div xor"),
    (200, Fixity::Xfx, "**"),
    (200, Fixity::Xfy, "^"),
    (200, Fixity::Fy, "- + \\"),
];

#[derive(Clone, Debug)]
pub(crate) struct Operators(FxHashMap<Atom, [Option<Operator>; 3]>);

impl Operators {
    pub(crate) fn standard(terms: &mut Terms) -> Operators {
        let mut operators = Operators(FxHashMap::default());
        for &(priority, fixity, names) in STANDARD {
            names.split(' ').for_each(|name| operators.define(priority, fixity, terms.atom(name)));
        }
        // Other dialects have these, and SWI-Prolog's programs do not expect them in their output.
        let negation = Operator { priority: 900, fixity: Fixity::Fy, is_written: false };
        operators.0.extend(["not", "tnot"].map(|name| (terms.atom(name), [Some(negation), None, None])));
        operators
    }

    /// Defines an operator, or removes it if the priority is zero.
    pub(crate) fn define(&mut self, priority: u16, fixity: Fixity, name: Atom) {
        self.0.entry(name).or_default()[fixity.place()] =
            (priority > 0).then_some(Operator { priority, fixity, is_written: true });
    }

    pub(super) fn prefix(&self, name: Atom) -> Option<Operator> {
        self.0.get(&name)?[PREFIX]
    }

    pub(super) fn infix(&self, name: Atom) -> Option<Operator> {
        self.0.get(&name)?[INFIX]
    }

    pub(super) fn postfix(&self, name: Atom) -> Option<Operator> {
        self.0.get(&name)?[POSTFIX]
    }

    pub(super) fn contains(&self, name: Atom) -> bool {
        self.0.get(&name).is_some_and(|places| places.iter().any(Option::is_some))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (Atom, Operator)> {
        self.0.iter().flat_map(|(&name, places)| places.iter().flatten().map(move |&operator| (name, operator)))
    }
}
