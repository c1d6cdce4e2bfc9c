//! What only internal operations use.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The types and the errors that no public operation uses, in a service that has internal ones.
///
/// Only the compiler can tell, since an input no longer names the types that it was made from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unlisted {
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub types: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub errors: BTreeSet<String>,
}

impl Unlisted {
    pub fn is_empty(&self) -> bool {
        self.types.is_empty() && self.errors.is_empty()
    }
}
