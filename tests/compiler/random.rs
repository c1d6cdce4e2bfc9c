//! Random operations that are valid together, for the properties of the review gate.

use fastrand::Rng;
use serde_json::{Value, json};

pub const GROUPS: [&str; 4] = ["accounts", "billing", "jars", "zones"];

pub fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

/// `OPGEN_ROUNDS` makes a test longer.
pub fn rounds(usual: u64) -> u64 {
    std::env::var("OPGEN_ROUNDS").map_or(usual, |it| it.parse().unwrap())
}

/// A verb that no other `number` gives.
pub fn verb(rng: &mut Rng, number: usize) -> String {
    format!(
        "{}{number}",
        pick(rng, &["add", "drop", "get", "list", "move", "set"])
    )
}

pub fn operation(rng: &mut Rng, group: &str, verb: &str) -> Value {
    let field = pick(rng, &["id", "key", "name"]);
    let path = match rng.u8(..3) {
        0 => format!("/{group}/{{{field}}}/{verb}"),
        1 => format!("/{verb}/{{{field}}}"),
        _ => format!("/v{}/{verb}", rng.u8(..9)),
    };
    let mut record = json!({
        "id": format!("{group}.{verb}"),
        "description": format!("Does {verb}."),
        "inputSchema": {"type": "object", "required": [field], "properties": {field: "string"}},
        "bindings": {"rest": format!("POST {path}")},
    });
    if rng.bool() {
        record["outputSchema"] = json!({"type": "object", "properties": {"count": "integer"}});
    }
    if rng.u8(..4) > 0 {
        record["bindings"]["cli"] = format!("{group} {verb}").into();
    }
    set_policy(rng, &mut record);
    record
}

/// Replaces its policy, and whether it is a tool.
pub fn set_policy(rng: &mut Rng, record: &mut Value) {
    let tool = record["id"].as_str().unwrap().replace('.', "_");
    let members = record.as_object_mut().unwrap();
    members.retain(|key, _| {
        key.ends_with("Schema") || ["id", "description", "bindings"].contains(&&**key)
    });
    members["bindings"].as_object_mut().unwrap().remove("mcp");
    let mutates = rng.u8(..4) > 0;
    let key = if mutates {
        pick(rng, &["none", "optional", "required", "required"])
    } else {
        "none"
    };
    let approval = pick(
        rng,
        &[
            "never",
            "never",
            "never",
            "policy_may_require",
            "human_only",
        ],
    );
    let is_free = key == "required" && approval != "human_only";
    record["effect"] = (if mutates { "mutation" } else { "read" }).into();
    record["idempotency"] = key.into();
    record["task"] = pick(rng, &["immediate", "immediate", "immediate", "durable"]).into();
    record["approval"] = approval.into();
    record["programmatic"] = "direct_only".into();
    match rng.u8(..8) {
        0 if key == "required" => record["cost"] = 5.into(),
        1 if is_free => record["workflow"] = true.into(),
        2 if is_free => record["programmatic"] = "bounded".into(),
        2 | 3 if !mutates && approval == "never" => record["programmatic"] = "read".into(),
        4 if record["task"] == "immediate" => record["secret"] = true.into(),
        _ => {}
    }
    if rng.u8(..3) == 0 {
        record["scopes"] = json!(["one", "two"][..rng.usize(1..3)]);
    }
    if rng.u8(..6) == 0 {
        record["audience"] = "internal".into();
    }
    if approval != "human_only" && rng.bool() {
        record["bindings"]["mcp"] = tool.into();
    }
}
