//! From a part of the contract back to the line that declared it.

use std::collections::BTreeMap;

use crate::diagnostic::Location;
use crate::load::Node;

/// A top-level part of the contract.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    /// All of `opgen.yaml`, so `/emit/0` is found too.
    Service,
    Operation(String),
    Definition(String),
    Error(String),
}

#[derive(Clone, Debug, Default)]
pub struct Origins(BTreeMap<Subject, Node>);

impl Origins {
    pub(crate) fn insert(&mut self, subject: Subject, node: &Node) {
        self.0.insert(subject, node.clone());
    }

    /// The subject as it was written.
    pub(crate) fn node(&self, subject: &Subject) -> Option<&Node> {
        self.0.get(subject)
    }

    /// The place nearest to `pointer`, a JSON pointer into the subject's entry in the contract.
    ///
    /// What is built in has no place.
    pub fn locate(&self, subject: &Subject, pointer: &str) -> Option<Location> {
        Some(self.0.get(subject)?.nearest(pointer).at.clone())
    }
}
