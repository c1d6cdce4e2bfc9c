//! The server: handlers behind one call path, and the interfaces that lead to it.
//!
//! [`call`] is that path. [`http`] and [`mcp`] only translate to and from it, and `state` holds
//! the steps that need the store.

#[cfg(feature = "artifacts")]
mod artifacts;
mod auth;
mod builtins;
mod call;
mod caller;
mod command;
mod context;
mod engine;
mod http;
mod limits;
mod mcp;
mod metrics;
mod mock;
mod outcome;
mod policy;
#[cfg(feature = "testing")]
mod rehearsal;
mod request_id;
mod schema;
mod service;
mod start_error;
#[cfg(feature = "store")]
mod state;
mod table;
mod tenancy;
mod toolbox;
mod worker;

#[cfg(feature = "artifacts")]
pub use artifacts::{ArtifactReader, ArtifactWriter};
pub use auth::{Authenticator, Credentials};
pub use caller::{Caller, CallerKind};
pub use context::Context;
pub use limits::Limits;
pub use policy::{Call, Decision, Policy, Review, Share, Shared};
pub use service::Service;
pub use start_error::StartError;
pub use table::Table;
pub use toolbox::{Toolbox, ToolboxStep, Toolboxes};
pub use worker::Worker;
