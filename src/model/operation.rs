//! An operation and the policy that it declares.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::{Binding, Bindings, Schema};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
    #[serde(flatten)]
    pub policy: Policy,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
    /// Always flat: `type: object`, every field under `properties`, `required` if any is, and
    /// `additionalProperties`. Other keywords only relate fields that `properties` names.
    pub input_schema: Schema,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Schema>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
    pub bindings: Bindings,
    /// The record's `x-…` keys.
    #[serde(flatten)]
    pub extensions: IndexMap<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    pub effect: Effect,
    pub idempotency: Idempotency,
    pub task: Task,
    pub approval: Approval,
    pub programmatic: Programmatic,
    pub stage: Stage,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub anonymous: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub workflow: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destructive: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_world: Option<bool>,
}

/// Declares an enum whose values are the words that records use.
macro_rules! words {
    ($name:ident { $($variant:ident = $word:literal),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $(#[serde(rename = $word)] $variant),+
        }

        impl $name {
            pub const WORDS: &[(&str, Self)] = &[$(($word, Self::$variant)),+];

            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }
    };
}
pub(super) use words;

words!(Effect { Read = "read", Mutation = "mutation" });
words!(Idempotency { None = "none", Required = "required" });
words!(Task { Immediate = "immediate", Durable = "durable" });
words!(Approval { Never = "never", PolicyMayRequire = "policy_may_require", HumanOnly = "human_only" });
words!(Programmatic { Read = "read", Bounded = "bounded", DirectOnly = "direct_only" });
words!(Stage { Strict = "strict", Agentic = "agentic", Mcp = "mcp" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pagination {
    pub cursor: String,
    pub next: String,
    pub items: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub input: Map<String, Value>,
    /// `Some(Null)` is an output of `null`.
    #[serde(default, deserialize_with = "present")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// The name of one of the operation's errors.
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

impl Operation {
    /// The first word of a dotted id.
    pub fn group(&self) -> Option<&str> {
        self.id.split_once('.').map(|(group, _)| group)
    }

    pub fn is_built_in(&self) -> bool {
        self.group() == Some("ops")
    }

    /// The input's fields, in the order written.
    pub fn fields(&self) -> impl Iterator<Item = (&String, &Schema)> {
        super::schema::properties(&self.input_schema)
    }

    pub fn requires(&self, field: &str) -> bool {
        super::schema::required(&self.input_schema).any(|name| name == field)
    }

    /// What a successful call answers with: the output, or the view of a durable call's task.
    pub fn answer_schema(&self) -> Option<&Schema> {
        static TASK: LazyLock<Schema> =
            LazyLock::new(|| json!({"$ref": super::schema::reference("ops.Task")}));
        match self.policy.task {
            Task::Immediate => self.output_schema.as_ref(),
            Task::Durable => Some(&TASK),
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

    pub fn command(&self) -> Option<&super::Cli> {
        match &self.bindings.cli {
            Some(Binding::Bound(cli)) => Some(cli),
            _ => None,
        }
    }
}

impl Policy {
    /// Whether a call leaves a receipt.
    pub fn leaves_receipt(&self) -> bool {
        self.effect == Effect::Mutation
            && (self.idempotency == Idempotency::Required
                || self.approval == Approval::PolicyMayRequire
                || self.cost.is_some())
    }

    /// Whether enforcing it needs the store.
    pub fn keeps_state(&self) -> bool {
        self.idempotency == Idempotency::Required
            || self.task == Task::Durable
            || self.approval == Approval::PolicyMayRequire
            || self.cost.is_some()
            || self.workflow
    }
}
