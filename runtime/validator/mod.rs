//! Judges values against schemas, at a cost in line with their size.
//!
//! The jsonschema crate judges only `format` and `multipleOf`. It gathers the errors of every branch
//! and every item before any can be read, and bounds backtracking only for one string at a time.

mod assertions;
#[cfg(feature = "patterns")]
mod backtrack;
mod compiled;
mod explain;
#[cfg_attr(not(feature = "formats"), path = "no_formats.rs")]
mod formats;
mod judge;
#[cfg_attr(not(feature = "patterns"), path = "no_pattern.rs")]
mod pattern;

pub use assertions::Assertions;
pub use compiled::{Id, Validator};
pub use explain::Flaw;
pub use judge::{Branches, Judge};
#[cfg(feature = "patterns")]
pub use pattern::rust_syntax;
pub use pattern::{Budget, Patterns};
