//! PRISM's languages for models and properties, with Storm's additions, lowered to the `ir`.
//!
//! [`read_model`] gives a model and the [`Scope`] of its names. [`Properties`] reads files of properties and single
//! queries in a scope, which for a program or a JANI model the caller makes.
//!
//! ```
//! let model = surely_prism::model_of("dtmc const N; module m x : [0..N]; [] x<N -> (x'=x+1); endmodule", &[("N", "3")]);
//! assert_eq!(model.unwrap().model.variables[0].range, surely_ir::model::Range::Bounded(0, 3));
//! ```
//!
//! This crate does not know how anything is solved.

mod constants;
mod lexer;
mod lower;
mod parser;
mod properties;
mod syntax;

pub use constants::Constants;
pub use lower::{ModelFile, Scope};
pub use properties::{Properties, Query};
use surely_base::{Budget, Failure, Source, Sources};

use crate::parser::{Commands, Reading};

/// Reads a model. Its open constants take their values out of `constants`.
pub fn read_model(source: &Source, constants: &mut Constants, budget: &Budget) -> Result<ModelFile, Failure> {
    let skimmed = parser::model(source, Reading::Skimmed, budget);
    let file = skimmed.and_then(|text| lower::model(text, Commands::of(source), constants, budget));
    if let Err(Failure::Input(_)) = file {
        // An error of syntax comes before all others.
        parser::model(source, Reading::Checked, budget)?;
    }
    file
}

/// Reads a model that is in memory, for a caller that has no use for the places of errors.
pub fn model_of(text: &str, constants: &[(&str, &str)]) -> Result<ModelFile, Failure> {
    let sources = Sources::default();
    let mut constants = Constants::read(constants.iter().copied(), &sources)?;
    let file = read_model(&sources.add("<model>", text), &mut constants, &Budget::unlimited())?;
    constants.all_taken()?;
    Ok(file)
}

/// Runs `recurse` on a stack that is sure to hold it.
fn descend<R>(recurse: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 << 10, 4 << 20, recurse)
}
