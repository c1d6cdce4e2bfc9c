//! `contract.json`, as far as the runtime reads it.

// The server and the clients each read their own part of it.
#![cfg_attr(not(all(feature = "store", feature = "testing")), allow(dead_code))]

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

#[derive(Debug, Deserialize)]
pub(crate) struct Contract {
    pub service: ServiceInfo,
    /// Sorted by id.
    pub operations: Vec<Descriptor>,
    pub errors: BTreeMap<String, DeclaredError>,
    /// What each `$ref`, always `#/$defs/KEY`, names.
    #[serde(rename = "$defs")]
    pub definitions: BTreeMap<String, Value>,
}

impl Contract {
    pub fn operation(&self, id: &str) -> Option<&Descriptor> {
        let found = self
            .operations
            .binary_search_by(|op| op.id.as_str().cmp(id));
        self.operations.get(found.ok()?)
    }

    /// The definition that a schema's `$ref` names, and its key.
    pub fn referent(&self, schema: &Value) -> Option<(&String, &Value)> {
        let key = schema.get("$ref")?.as_str()?.strip_prefix("#/$defs/")?;
        self.definitions.get_key_value(key)
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct ServiceInfo {
    pub name: String,
    pub version: String,
    pub title: String,
    pub description: Option<String>,
    #[serde(default)]
    pub servers: Vec<String>,
    pub auth: Auth,
}

impl ServiceInfo {
    /// The name of one of the service's environment variables.
    pub fn variable(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.name.to_uppercase().replace('-', "_"))
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "scheme", rename_all = "snake_case")]
pub(crate) enum Auth {
    None,
    Bearer,
    Basic,
    /// The header's value is `prefix`, a space if there is a prefix, and the token.
    Header {
        header: String,
        prefix: String,
    },
}

#[derive(Debug, Deserialize)]
pub(crate) struct DeclaredError {
    pub status: u16,
    pub title: String,
    #[serde(rename = "dataSchema")]
    pub data_schema: Option<Value>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Descriptor {
    pub id: String,
    pub title: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub deprecated: bool,
    pub effect: Effect,
    pub idempotency: Idempotency,
    pub task: Timing,
    pub approval: Approval,
    pub programmatic: Programmatic,
    pub stage: Stage,
    #[serde(default)]
    pub scopes: Vec<String>,
    #[serde(default)]
    pub anonymous: bool,
    #[serde(default)]
    pub secret: bool,
    pub cost: Option<u64>,
    #[serde(default)]
    pub workflow: bool,
    pub pagination: Option<Pagination>,
    /// Always an object with every field under `properties`.
    pub input_schema: Value,
    pub output_schema: Option<Value>,
    #[serde(default)]
    pub errors: Vec<String>,
    #[serde(default)]
    pub examples: Vec<Example>,
    pub bindings: Bindings,
}

impl Descriptor {
    pub fn is_built_in(&self) -> bool {
        self.id.starts_with("ops.")
    }

    /// The name that MCP serves it under. An earlier stage holds the binding back.
    pub fn mcp_tool(&self) -> Option<&str> {
        match &self.bindings.mcp {
            Some(Binding::Bound(mcp)) if self.stage == Stage::Mcp => Some(&mcp.tool),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effect {
    Read,
    Mutation,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Idempotency {
    None,
    Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Timing {
    Immediate,
    Durable,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Approval {
    Never,
    PolicyMayRequire,
    HumanOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Programmatic {
    Read,
    Bounded,
    DirectOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Strict,
    Agentic,
    Mcp,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Pagination {
    pub cursor: String,
    pub next: String,
    pub items: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Example {
    pub input: Map<String, Value>,
    /// `Some(Null)` is an output of `null`.
    #[serde(default, deserialize_with = "present")]
    pub output: Option<Value>,
    pub error: Option<String>,
    #[serde(default, deserialize_with = "present")]
    pub data: Option<Value>,
}

fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

#[derive(Debug, Deserialize)]
pub(crate) struct Bindings {
    pub rest: Rest,
    pub mcp: Option<Binding<Mcp>>,
    pub cli: Option<Binding<Cli>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(crate) enum Binding<T> {
    Bound(T),
    Omitted {},
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rest {
    pub method: String,
    /// A template: `{name}` or `{name+}` holds the wire name of a field that is in the path.
    pub path: String,
    pub status: u16,
    pub encoding: Encoding,
    pub content_type: Option<String>,
    /// The field that is the whole body.
    pub body: Option<String>,
    /// Every input field.
    pub fields: IndexMap<String, WireField>,
    #[serde(default)]
    pub response_headers: IndexMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Encoding {
    Json,
    Form,
}

#[derive(Debug, Deserialize)]
pub(crate) struct WireField {
    #[serde(rename = "in")]
    pub place: Place,
    pub name: String,
    #[serde(default = "yes")]
    pub explode: bool,
}

fn yes() -> bool {
    true
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    Path,
    Query,
    Header,
    Body,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Mcp {
    pub tool: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Cli {
    pub path: Vec<String>,
    #[serde(default)]
    pub positional: Vec<String>,
    /// Every field, positional or not, and its flag without the dashes.
    pub flags: IndexMap<String, String>,
}
