//! What a tool is made of, for MCP hosts and model vendors alike.

mod portable;

use serde_json::json;

use crate::model::schema::{self, Schema};
use crate::model::{Idempotency, Operation};
pub use portable::Portable;

/// No tool protocol has an idempotency key, so a tool takes it as an argument.
pub fn keyed_input(op: &Operation) -> Schema {
    let mut input = op.input_schema.clone();
    if op.policy.idempotency == Idempotency::Required {
        let required: Vec<&str> = schema::required(&op.input_schema)
            .chain(["idempotencyKey"])
            .collect();
        input["required"] = json!(required);
        input["properties"]["idempotencyKey"] = json!({
            "type": "string",
            "description": "A new unique string for each new call. To retry a call, send the same one: the call then runs only once.",
        });
    }
    input
}

/// A tool has no member that marks it as deprecated.
pub fn description(op: &Operation) -> Option<String> {
    let notice = op.deprecated.then_some("Deprecated.");
    let parts: Vec<&str> = notice
        .into_iter()
        .chain(op.description.as_deref())
        .collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}
