//! Judges values against schemas, at a cost in line with their size.
//!
//! jsonschema judges each keyword that holds no schema. Applying schemas to one another and to a
//! value's parts is done here, since that library gathers the errors of every branch and every
//! item before any can be read, and bounds backtracking only for one string at a time.

mod backtrack;
mod compiled;
mod explain;
mod judge;
mod pattern;

pub use compiled::{Id, Validator};
pub use explain::Flaw;
pub use judge::{Branches, Judge};
pub use pattern::{Budget, Patterns, rust_syntax};
