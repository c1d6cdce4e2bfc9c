//! `surface.lock`: who may call each operation, on what terms, and where.
//!
//! The lines are sorted and each stands alone, with no count, checksum or alignment. So adding an
//! operation adds one line and touches no other.

use serde_json::{Value, json};

use super::json::members;
use crate::model::{Auth, Contract, Descriptor, Rest};

pub const PATH: &str = "surface.lock";
const HEADER: &str = "# Each operation's policy and interfaces. `opgen lock` writes this file.\n";

pub fn text(contract: &Contract) -> String {
    let operations = contract.user_operations();
    let lines = operations.map(|op| line(op, contract.auth_of(op)));
    HEADER.to_owned() + &lines.collect::<String>()
}

fn line(op: &Descriptor, auth: &Auth) -> String {
    let mut policy = op.policy.clone();
    policy.scopes.sort();
    policy.any_scopes.iter_mut().for_each(|set| set.sort());
    policy.any_scopes.sort();
    policy.rules.deny.sort();
    let mut terms = members(&policy);
    // A denial's reason is only wording.
    if let Some(rules) = terms
        .get_mut("rules")
        .filter(|_| !policy.rules.deny.is_empty())
    {
        rules["deny"] = policy
            .rules
            .deny
            .iter()
            .map(|it| it.condition.as_str())
            .collect();
    }
    let interfaces = json!({
        "auth": auth.summary(),
        "rest": op.rest().map(Rest::route),
        "server": op.rest().map(|it| &it.server),
        "upstream": op.rest().map(|it| &it.upstream.server),
        "rawBody": op.rest().is_some_and(|it| it.raw_body).then_some(true),
        "mcp": op.mcp_tool(),
        "cli": op.command().map(|cli| cli.path.join(" ")),
    });
    let facts = terms.into_iter().chain(members(&interfaces));
    let facts = facts.filter(|(_, value)| !value.is_null());
    let facts: String = facts
        .map(|(key, it)| format!(" {key}={}", word(&it)))
        .collect();
    format!("{}{facts}\n", op.id)
}

/// Bare where it is one plain word, and otherwise JSON.
fn word(value: &Value) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    match value {
        Value::String(text) if text.chars().all(plain) => text.clone(),
        _ => value.to_string(),
    }
}
