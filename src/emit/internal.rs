//! `internal.json`: what each public document lacks. The crate's build script puts them together.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{Defect, Files};

/// The documents that a server or its agent reads, where `emit` asks for them.
const COMPLETED: [&str; 5] = [
    "agent-tools/anthropic.json",
    "agent-tools/openai.json",
    "llms.txt",
    "mcp.json",
    "openapi.json",
];

pub fn supplement(complete: &Files, public: &Files) -> Result<Value, Defect> {
    let mut all = Map::new();
    for name in COMPLETED {
        let Some((complete, public)) = complete.get(name).zip(public.get(name)) else {
            continue;
        };
        let lacking = match complete.rfind(&format!("\n## {}\n", super::llms::INTERNAL)) {
            _ if name.ends_with(".json") => lacking(
                serde_json::from_str(complete)?,
                &serde_json::from_str(public)?,
            ),
            section => complete[section.unwrap_or(complete.len())..].into(),
        };
        all.insert(name.to_owned(), lacking);
    }
    Ok(all.into())
}

fn lacking(complete: Value, public: &Value) -> Value {
    match (complete, public) {
        (Value::Array(items), Value::Array(known)) => {
            let known: HashSet<&Value> = known.iter().collect();
            items.into_iter().filter(|it| !known.contains(it)).collect()
        }
        (Value::Object(members), Value::Object(known)) => {
            let differing = members
                .into_iter()
                .filter(|(name, it)| known.get(name) != Some(it));
            differing
                .map(|(name, it)| (name.clone(), lacking(it, &public[&name])))
                .collect()
        }
        (whole, _) => whole,
    }
}
