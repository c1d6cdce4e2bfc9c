//! Overload, deploys and greedy callers: none of them makes a healthy call end as unknown.

mod bursts;
mod connections;
mod deaths;
mod groups;
mod inbox;
mod leases;
mod readiness;
mod shares;

use serde_json::{Value, json};

/// The handler notes the currency as the `key` of its run.
fn order(key: &str, mode: &str) -> Value {
    json!({"currency": key, "mode": mode})
}
