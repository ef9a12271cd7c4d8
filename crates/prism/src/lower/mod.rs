//! Resolves names, checks types and builds the `ir`.

mod function;
mod item;
mod model;
mod operator;
mod scope;
mod system;
mod term;

pub(crate) use function::is_function;
pub use model::ModelFile;
pub(crate) use model::model;
pub use scope::Scope;
use surely_base::{Diagnostic, Failure, Span};

type Lowered<T> = Result<T, Failure>;

fn error<T>(span: Span, message: impl Into<String>) -> Lowered<T> {
    Err(Diagnostic::error(span, message).into())
}
