//! What a service made by opgen runs on: one call path behind REST, MCP and a CLI.

// Each layer is written for all that use it, and a build with fewer features uses less of it.
#![cfg_attr(
    not(all(
        feature = "gateway",
        feature = "oauth",
        feature = "otlp",
        feature = "testing"
    )),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "server")]
mod app;
mod assemble;
#[cfg(feature = "server")]
mod calls;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "client")]
mod client;
#[doc(hidden)]
pub mod contract;
#[cfg(feature = "validator")]
mod defaults;
#[cfg(feature = "sqlx")]
pub mod fence;
#[cfg(feature = "artifacts")]
mod files;
#[cfg(feature = "gateway")]
mod gateway;
#[cfg(feature = "oauth")]
mod issuer;
#[doc(hidden)]
pub mod json;
mod operation;
#[cfg(feature = "outbound")]
mod outbound;
#[cfg(feature = "store")]
mod plans;
#[cfg(feature = "store")]
mod runs;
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
#[doc(hidden)]
pub mod validator;
#[cfg(any(feature = "server", feature = "client"))]
mod wire;
#[cfg(feature = "validator")]
mod write_only;

#[cfg(feature = "server")]
pub use app::{
    Authenticator, Call, Caller, CallerKind, Credentials, Decision, Limits, Policy, RawRequest,
    Recovery, Review, Share, Shared, StartError,
};
#[cfg(feature = "server")]
pub use axum;
pub use chrono;
#[cfg(feature = "client")]
pub use client::{Client, ClientConfig};
pub use contract::problem::{Fault, Problem};
#[cfg(feature = "artifacts")]
pub use files::{ArtifactReader, ArtifactWriter};
#[cfg(feature = "server")]
pub use http;
pub use indexmap::{self, IndexMap};
pub use operation::{Task, TaskStatus};
pub use serde_json;
#[cfg(feature = "store")]
pub use server::{Admin, Erased, NewToken, UnknownOutcome};
#[cfg(feature = "server")]
pub use server::{Context, Jobs, Service, Toolbox, ToolboxStep, Toolboxes, Worker, check_if_match};
#[cfg(feature = "store")]
pub use store::{Account, Balance, Entry, EntryKind};
pub use types::{Artifact, Maybe, WithStatus};
#[cfg(any(feature = "server", feature = "client"))]
pub use types::{Items, Sink};
pub use uuid;

/// What the generated crate is made of. It changes together with the generator.
#[doc(hidden)]
pub mod generated {
    pub use crate::assemble::assemble;
    #[cfg(feature = "cli")]
    pub use crate::cli::{cli, cli_as};
    #[cfg(feature = "client")]
    pub use crate::client::client;
    pub use crate::operation::{Documents, INTERFACE, Listing, NoInput, Operation, OperationError};
    pub use crate::types::{
        ErrorData, Member, Object, Optional, Slot, Union, declared, fill, read, write,
    };
    #[cfg(feature = "server")]
    pub use crate::{
        calls::decode,
        server::{Table, built_in, returned, typed},
    };
}

/// What the compiler serves, calls, routes and checks records with.
#[cfg(feature = "gateway")]
#[doc(hidden)]
pub mod hosted {
    pub use crate::calls::rules::{caller_schema, parse as parse_rule};
    pub use crate::cli::cli_as;
    pub use crate::gateway::{gateway, serve_gateway};
    pub use crate::operation::{Documents, Listing, OwnedDocuments};
    pub use crate::server::{administer, serve_mock, untyped_mock};
    pub use crate::wire::{Found, Routes};
}
