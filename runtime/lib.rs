//! What a service made by opgen runs on: one call path behind REST, MCP and a CLI.

#[cfg(any(feature = "server", feature = "client"))]
mod contract;
mod json;
mod operation;
mod problem;
mod types;
#[cfg(any(feature = "server", feature = "client"))]
mod wire;

pub use operation::{Task, TaskStatus};
pub use problem::{Fault, Problem};
pub use types::Maybe;
pub use {chrono, indexmap::IndexMap, serde_json, uuid};

/// What the generated crate is made of. It changes together with the generator.
#[doc(hidden)]
pub mod generated {
    pub use crate::operation::{Documents, NoInput, Operation, OperationError};
}
