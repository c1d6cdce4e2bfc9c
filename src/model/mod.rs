//! What valid records mean: every default applied, every short form spelt out.
//!
//! Only `validate` builds a [`Model`]. Emitters read it and trust it.

mod binding;
mod domain;
mod operation;
mod origin;
pub mod pattern;
pub mod reserved;
pub mod schema;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use binding::{Binding, Bindings, Cli, Encoding, Mcp, Method, Place, Rest, WireField};
pub use domain::{Domain, Domains, Kinds};
pub use operation::{
    Approval, Effect, Example, Idempotency, Operation, Pagination, Policy, Programmatic, Stage,
    Task,
};
pub use origin::{Origins, Subject};
pub use schema::{Definitions, Schema};

/// The format of `contract.json` that this compiler writes.
pub const CONTRACT_FORMAT: u32 = 1;

/// The key of the built-in definition of a file.
pub const ARTIFACT: &str = "ops.Artifact";

/// The built-in operation that makes tokens for an agent's programs.
pub const CODE_MODE_TOKEN: &str = "ops.codeMode.token";

/// The errors that a handler may return without a definition: code, status and title.
pub const HANDLER_ERRORS: [(&str, u16, &str); 6] = [
    ("invalid_input", 400, "The input is not valid"),
    ("forbidden", 403, "The caller may not do this"),
    ("not_found", 404, "Not found"),
    ("conflict", 409, "This conflicts with the current state"),
    ("rate_limited", 429, "Too many calls"),
    ("unavailable", 503, "The service is unavailable"),
];

#[derive(Debug)]
pub struct Model {
    pub contract: Contract,
    pub options: Options,
    pub origins: Origins,
}

/// The service as callers meet it. Serialised, this is `contract.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub format: u32,
    pub service: Service,
    /// Sorted by id, the built-in `ops.` operations among them.
    pub operations: Vec<Operation>,
    /// The user's errors. Those of [`HANDLER_ERRORS`] have no entry.
    pub errors: BTreeMap<String, DeclaredError>,
    #[serde(rename = "$defs")]
    pub definitions: Definitions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Service {
    pub name: String,
    pub version: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
    pub auth: Auth,
}

/// How a token travels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "scheme", rename_all = "snake_case")]
pub enum Auth {
    None,
    Bearer,
    Basic,
    /// The header's value is `prefix`, a space if there is a prefix, and the token.
    Header {
        header: String,
        prefix: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeclaredError {
    pub status: u16,
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_schema: Option<Schema>,
}

/// The settings that shape the output and are no part of the contract.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The output folder, relative to the project's root, with `/` between its parts.
    pub output: String,
    pub emit: BTreeSet<Extra>,
    /// Warning codes to silence.
    pub allow: BTreeSet<String>,
    /// The user's Rust type for a definition or a `format`; each parses as a type path.
    pub rust_types: BTreeMap<String, String>,
    /// Cargo dependencies: a version, or a table whose `path` is relative to the output folder.
    pub rust_dependencies: BTreeMap<String, serde_json::Value>,
    /// The folder to compile the runtime from, relative to the output folder.
    pub runtime_source: Option<String>,
}

/// An output that `emit` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extra {
    #[serde(rename = "openapi-3.0")]
    OpenApi30,
    Typescript,
    AgentTools,
    LlmsTxt,
    Console,
}

impl Contract {
    /// The operations that the user wrote.
    pub fn user_operations(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|op| !op.is_built_in())
    }

    pub fn has_artifacts(&self) -> bool {
        self.definitions.contains_key(ARTIFACT)
    }

    /// Whether any record needs the store.
    pub fn keeps_state(&self) -> bool {
        self.user_operations().any(|op| op.policy.keeps_state())
            || self.operations.iter().any(|op| op.id == CODE_MODE_TOKEN)
    }
}
