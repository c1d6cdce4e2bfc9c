//! One operation, with every default applied and every short form spelt out.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::binding::{Binding, Bindings, Cli, Rest};
use super::deprecation::Deprecated;
use super::schema::{self, Schema};
use super::terms::{Stage, Terms, Timing};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Descriptor {
    /// Words joined by dots. The first of several is the group.
    pub id: String,
    /// The ids that it had before. What is stored under them goes on under this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub formerly: Vec<String>,
    /// A short name for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What it does and when to use it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Whether callers should move away from it.
    #[serde(default, skip_serializing_if = "Deprecated::is_unset")]
    pub deprecated: Deprecated,
    #[serde(flatten)]
    pub policy: Terms,
    /// The fields with which a caller pages through it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
    /// An object with named fields.
    // Always flat: `type: object`, every field under `properties`, `required` if any is, and
    // `additionalProperties`. Other keywords only relate fields that `properties` names.
    pub input_schema: Schema,
    /// The answer, or a task's result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Schema>,
    /// The errors that its handler may return.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    /// Calls and their answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
    /// Where it is on each interface.
    pub bindings: Bindings,
    // The record's `x-…` keys.
    #[serde(flatten)]
    pub extensions: IndexMap<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Pagination {
    /// The input field that says where to go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// The output field that holds the next cursor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// In place of those two: whether the response's `Link` header names the next page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub link: bool,
    /// The output field that holds the page. With `link` the output may be the list itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub items: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Example {
    /// The call's fields.
    pub input: Map<String, Value>,
    /// The answer.
    // `Some(Null)` is an output of `null`.
    #[serde(default, deserialize_with = "present")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// In place of an output, one of the operation's errors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// That error's data.
    #[serde(default, deserialize_with = "present")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

impl Descriptor {
    /// The first word of a dotted id.
    pub fn group(&self) -> Option<&str> {
        self.id.split_once('.').map(|(group, _)| group)
    }

    pub fn is_built_in(&self) -> bool {
        self.group() == Some("ops")
    }

    pub fn is_internal(&self) -> bool {
        !self.policy.audience.is_public()
    }

    /// Its id, and then those that it had before.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.formerly)
    }

    /// A job has none: only handlers start it.
    pub fn rest(&self) -> Option<&Rest> {
        self.bindings.rest.bound()
    }

    /// The input's fields, in the order written.
    pub fn fields(&self) -> impl Iterator<Item = (&String, &Schema)> {
        schema::properties(&self.input_schema)
    }

    /// The input's schema, and the output's if it has one.
    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        self.output_schema.iter().chain([&self.input_schema])
    }

    pub fn requires(&self, field: &str) -> bool {
        schema::required(&self.input_schema).any(|name| name == field)
    }

    /// What a successful call answers with: the output, or the view of a durable call's task.
    pub fn answer_schema(&self) -> Option<&Schema> {
        static TASK: LazyLock<Schema> =
            LazyLock::new(|| json!({"$ref": schema::reference("ops.Task")}));
        match self.policy.task {
            Timing::Immediate => self.output_schema.as_ref(),
            Timing::Durable => Some(&TASK),
        }
    }

    /// The name that MCP serves it under. An earlier stage holds the binding back.
    pub fn mcp_tool(&self) -> Option<&str> {
        match &self.bindings.mcp {
            Some(Binding::Bound(mcp)) if self.policy.stage == Stage::Mcp => Some(&mcp.tool),
            _ => None,
        }
    }

    /// Its name for the application's own agent. It stays the same when MCP serves it too.
    pub fn agent_tool(&self) -> Option<String> {
        match &self.bindings.mcp {
            _ if self.policy.stage == Stage::Strict => None,
            Some(Binding::Bound(mcp)) => Some(mcp.tool.clone()),
            _ => Some(self.id.replace('.', "_")),
        }
    }

    pub fn command(&self) -> Option<&Cli> {
        self.bindings.cli.as_ref()?.bound()
    }
}
