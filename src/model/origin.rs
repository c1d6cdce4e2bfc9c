//! From a part of the contract back to the line that declared it.

use crate::diagnostic::Location;

/// A top-level part of the contract.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Service,
    Operation(String),
    Definition(String),
    Error(String),
}

#[derive(Debug, Default)]
pub struct Origins {}

impl Origins {
    /// The place nearest to `pointer`, a JSON pointer into the subject's entry in the contract.
    pub fn locate(&self, _subject: &Subject, _pointer: &str) -> Option<Location> {
        None
    }
}
