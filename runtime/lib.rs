//! What a service made by opgen runs on: one call path behind REST, MCP and a CLI.

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "client")]
mod client;
#[cfg(any(feature = "server", feature = "client"))]
mod contract;
#[cfg_attr(not(all(feature = "store", feature = "cli")), allow(dead_code))]
mod json;
mod operation;
mod problem;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "store")]
mod store;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(any(feature = "server", feature = "cli"))]
mod tools;
mod types;
#[cfg(feature = "validator")]
#[cfg_attr(
    not(all(feature = "store", feature = "cli")),
    allow(dead_code, unused_imports)
)]
mod validator;
#[cfg(feature = "validator")]
#[cfg_attr(not(feature = "store"), allow(dead_code))]
mod walk;
#[cfg(any(feature = "server", feature = "client"))]
mod wire;
#[cfg(any(feature = "store", feature = "cli"))]
mod write_only;

#[cfg(feature = "client")]
pub use client::{Client, ClientConfig};
pub use operation::{Task, TaskStatus};
pub use problem::{Fault, Problem};
#[cfg(feature = "artifacts")]
pub use server::{ArtifactReader, ArtifactWriter};
#[cfg(feature = "server")]
pub use server::{
    Authenticator, Call, Caller, CallerKind, Context, Credentials, Decision, Limits, Policy,
    Review, Service, Share, Shared, StartError, Toolbox, ToolboxStep, Toolboxes, Worker,
};
pub use types::{Artifact, Maybe};
#[cfg(feature = "server")]
pub use {axum, http};
pub use {chrono, indexmap, indexmap::IndexMap, serde_json, uuid};

/// What the generated crate is made of. It changes together with the generator.
#[doc(hidden)]
pub mod generated {
    #[cfg(feature = "cli")]
    pub use crate::cli::cli;
    #[cfg(feature = "client")]
    pub use crate::client::client;
    pub use crate::operation::{Documents, NoInput, Operation, OperationError};
    #[cfg(feature = "server")]
    pub use crate::server::Table;
    pub use crate::types::{Union, declared, declared_data};
}
