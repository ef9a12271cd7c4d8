//! `table`, `dynamic`, `op` and the flags.

use crate::builtins::Definitions;
use crate::database::Space;
use crate::syntax::deeper;
use crate::tabling::Mode;
use crate::{Atom, DoubleQuotes, Engine, Error, Fixity, Indicator, Term};

pub(crate) const DECLARATIONS: Definitions = &[
    ("table", 1, |e, a| e.declare_in_program(Property::Tabled, a[0])),
    ("dynamic", 1, |e, a| e.declare_in_program(Property::Dynamic, a[0])),
    ("thread_local", 1, |e, a| e.declare_in_program(Property::Dynamic, a[0])),
    ("discontiguous", 1, |e, a| e.declare_in_program(Property::Defined, a[0])),
    ("multifile", 1, |e, a| e.declare_in_program(Property::Defined, a[0])),
    ("module", 2, Engine::begin_module),
    ("op", 3, Engine::declare_operators),
    ("$operators", 1, Engine::list_operators),
    ("set_prolog_flag", 2, Engine::set_flag),
    ("$flags", 2, |e, a| {
        let quotes = QUOTES.iter().find(|known| known.1 == e.flags.double_quotes).map_or("", |known| known.0);
        Ok(e.unify_atom(a[0], if e.flags.unknown_fails { "fail" } else { "error" }) && e.unify_atom(a[1], quotes))
    }),
];

const QUOTES: [(&str, DoubleQuotes); 4] = [
    ("string", DoubleQuotes::String),
    ("codes", DoubleQuotes::Codes),
    ("chars", DoubleQuotes::Chars),
    ("atom", DoubleQuotes::Atom),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Property {
    Defined,
    Dynamic,
    Tabled,
}

/// The name space of a declaration, and the module that it is for, if that is known.
type Place = (Space, Option<Atom>);

impl Engine {
    fn declare_in_program(&mut self, property: Property, named: Term) -> Result<bool, Error> {
        let module = self.loader.modules.reading.map(|(module, _)| module);
        self.declare_each((Space::User, module), property, named, false).map(|()| true)
    }

    pub(super) fn declare_in_library(&mut self, declaration: Term) -> Result<(), Error> {
        match self.terms.callable(declaration).map(|(name, arguments)| (self.terms.name(name), arguments)) {
            Some(("table", &[named])) => self.declare_each((Space::System, None), Property::Tabled, named, false),
            Some(("dynamic", &[named])) => self.declare_each((Space::System, None), Property::Dynamic, named, false),
            _ => Err(self.terms.domain_error("declaration", declaration)),
        }
    }

    /// Declares the predicates in a list or a sequence, each perhaps followed by `as Options`.
    fn declare_each(&mut self, place: Place, property: Property, named: Term, incremental: bool) -> Result<(), Error> {
        let (module, named) = self.qualified(named);
        let place = (place.0, module.or(place.1));
        let parts = self.terms.list_items(named).unwrap_or_else(|| self.terms.operands(named, Atom::COMMA));
        self.check_fault()?;
        let with = self.terms.atom("as");
        if let [only] = parts[..]
            && only == named
        {
            let Some([inner, options]) = self.terms.arguments(named, with) else {
                return self.declare_one(place, property, named, incremental);
            };
            let (is_incremental, is_dynamic) = self.options(options)?;
            if is_dynamic {
                self.declare_each(place, Property::Dynamic, inner, incremental || is_incremental)?;
            }
            return self.declare_each(place, property, inner, incremental || is_incremental);
        }
        // `p/1, q/1 as incremental` means both, although the operator binds only the last.
        let last = parts.last().and_then(|&last| self.terms.arguments(last, with));
        let incremental =
            incremental || last.map_or(Ok(false), |[_, options]| self.options(options).map(|found| found.0))?;
        parts.into_iter().try_for_each(|part| deeper(|| self.declare_each(place, property, part, incremental)))
    }

    /// Whether some options ask for incremental tables, and whether for a dynamic predicate.
    fn options(&mut self, options: Term) -> Result<(bool, bool), Error> {
        let (mut incremental, mut dynamic) = (false, false);
        for option in self.terms.operands(options, Atom::COMMA) {
            match option.as_atom().map(|name| self.terms.name(name)) {
                Some("incremental" | "monotonic") => incremental = true,
                Some("dynamic") => dynamic = true,
                // These choose among methods that give the same answers.
                Some("variant" | "subsumptive" | "shared" | "private" | "opaque" | "lazy" | "volatile") => {}
                _ => return Err(self.terms.domain_error("table_option", option)),
            }
        }
        Ok((incremental, dynamic))
    }

    fn declare_one(
        &mut self,
        (space, module): Place,
        property: Property,
        named: Term,
        incremental: bool,
    ) -> Result<(), Error> {
        let head = self.terms.callable(named).filter(|(name, _)| property == Property::Tabled && *name != Atom::SLASH);
        let (indicator, patterns) = match (self.as_indicator(named), head) {
            (Some(indicator), _) => (indicator, Vec::new()),
            (_, Some((name, patterns))) => (Indicator { name, arity: patterns.len() }, patterns.to_vec()),
            _ => return Err(self.terms.type_error("predicate_indicator", named)),
        };
        let mut modes = Vec::new();
        for (position, pattern) in patterns.into_iter().enumerate() {
            modes.extend(self.mode(pattern)?.map(|mode| (position, mode)));
        }
        let id = self.definable(space, indicator)?;
        self.claim(id, module)?;
        if property == Property::Tabled && self.database[id].tabled && self.database[id].modes != modes {
            return Err(self.terms.permission_error("redeclare", "tabled_procedure", indicator));
        }
        let predicate = self.declare(space, indicator);
        predicate.incremental |= incremental;
        predicate.dynamic |= property == Property::Dynamic;
        if property == Property::Tabled {
            (predicate.tabled, predicate.modes) = (true, modes);
        }
        Ok(())
    }

    fn mode(&mut self, pattern: Term) -> Result<Option<Mode>, Error> {
        let Some((name, arguments)) = self.terms.callable(pattern) else { return Ok(None) };
        let named = |&named: &Term| {
            let by_head = || self.terms.callable(self.unqualified(named)).map(|(name, _)| name);
            self.as_indicator(named).map(|indicator| indicator.name).or_else(by_head)
        };
        Ok(Some(match (self.terms.name(name), arguments.first().and_then(named)) {
            ("index" | "+", None) => return Ok(None),
            ("first" | "-", None) => Mode::First,
            ("last", None) => Mode::Last,
            ("min", None) => Mode::Min,
            ("max", None) => Mode::Max,
            ("sum", None) => Mode::Sum,
            ("lattice", Some(join)) => Mode::Lattice(join),
            ("po", Some(order)) => Mode::Order(order),
            _ => return Err(self.terms.domain_error("tabled_mode", pattern)),
        }))
    }

    pub(super) fn declare_operators(&mut self, arguments: &[Term]) -> Result<bool, Error> {
        let priority = u16::try_from(self.integer(arguments[0])?).ok().filter(|&priority| priority <= 1200);
        let priority = priority.ok_or_else(|| self.terms.domain_error("operator_priority", arguments[0]))?;
        let fixity = self.atom_argument(arguments[1]).map(|name| Fixity::named(self.terms.name(name)))?;
        let fixity = fixity.ok_or_else(|| self.terms.domain_error("operator_specifier", arguments[1]))?;
        for name in self.terms.list_items(arguments[2]).unwrap_or_else(|| vec![arguments[2]]) {
            match self.atom_argument(self.unqualified(name))? {
                Atom::COMMA => return Err(self.terms.error("permission_error", &["modify", "operator"], Some(name))),
                name => self.operators.define(priority, fixity, name),
            }
        }
        Ok(true)
    }

    fn list_operators(&mut self, arguments: &[Term]) -> Result<bool, Error> {
        let mut list = Vec::new();
        for (name, operator) in self.operators.all() {
            let fixity = self.terms.atom(operator.fixity.name());
            list.push(
                self.terms.new_named("op", &[Term::int(i64::from(operator.priority)), fixity.into(), name.into()]),
            );
        }
        Ok(self.unify_list(arguments[0], &list))
    }

    /// A flag that changes no answer is accepted and ignored. One that would is refused.
    fn set_flag(&mut self, arguments: &[Term]) -> Result<bool, Error> {
        let (flag, value) = (self.atom_argument(arguments[0])?, self.text(arguments[1]));
        match (self.terms.name(flag), value.as_str()) {
            ("unknown", "fail" | "error" | "warning") => self.flags.unknown_fails = value != "error",
            ("double_quotes", _) if let Some(known) = QUOTES.iter().find(|known| known.0 == value) => {
                self.flags.double_quotes = known.1;
            }
            ("unknown" | "double_quotes", _)
            | ("occurs_check" | "prefer_rationals" | "iso", "true" | "error")
            | ("float_overflow" | "float_zero_div" | "float_undefined", "infinity" | "nan") => {
                let setting = self.terms.new_compound(Atom::PLUS, arguments);
                return Err(self.terms.domain_error("flag_value", setting));
            }
            _ => {}
        }
        Ok(true)
    }
}
