//! The Cargo manifests.

use serde_json::{Value, json};

use crate::emit::{Defect, template};
use crate::model::{Auth, Model, schema};

pub fn api(model: &Model) -> Result<String, Defect> {
    let own = model
        .options
        .rust_dependencies
        .iter()
        .filter(|(name, _)| *name != "serde");
    let serde = model.options.rust_dependencies.get("serde");
    template::render(
        "crate/api.toml",
        json!({
            "name": model.contract.service.name,
            "has_artifacts": model.contract.has_artifacts(),
            "keeps_state": model.contract.keeps_state(),
            "has_tokens": model.contract.service.auth != Auth::None,
            "serde": serde_dependency(serde),
            "dependencies": own.map(|(name, spec)| [name.clone(), toml(spec)]).collect::<Vec<_>>(),
        }),
    )
}

/// The crate needs serde's `derive` whatever else the user asks of it.
fn serde_dependency(own: Option<&Value>) -> String {
    let asked = own
        .and_then(|spec| spec["features"].as_array())
        .into_iter()
        .flatten();
    let features: Vec<&str> = ["derive"]
        .into_iter()
        .chain(asked.filter_map(Value::as_str))
        .collect();
    toml(&json!({"version": "1", "features": features}))
}

pub fn runtime(model: &Model) -> Result<String, Defect> {
    let root = match &model.options.runtime_source {
        Some(folder) => format!("../{folder}/lib.rs"),
        None => "src/lib.rs".to_owned(),
    };
    let view = json!({
        "name": model.contract.service.name,
        "runtime_root": toml(&json!(root)),
        "has_idn": has_idn(model),
    });
    template::render("crate/runtime.toml", view)
}

/// Whether a schema has one of the formats that need Unicode's tables for domain names.
fn has_idn(model: &Model) -> bool {
    let contract = &model.contract;
    let operations = contract.operations.iter();
    let own = operations.flat_map(|op| op.output_schema.iter().chain([&op.input_schema]));
    let data = contract.errors.values().flat_map(|it| &it.data_schema);
    let mut found = false;
    schema::walk_reachable(own.chain(data), &contract.definitions, &mut |it| {
        found |= matches!(it["format"].as_str(), Some("idn-email" | "idn-hostname"));
    });
    found
}

pub fn server(model: &Model) -> Result<String, Defect> {
    template::render(
        "server/server.toml",
        json!({
            "name": model.contract.service.name,
            "api_path": toml(&json!(format!("../{}", model.options.output))),
            "has_tokens": model.contract.service.auth != Auth::None,
        }),
    )
}

/// A value as inline TOML, whose numbers and booleans are written as JSON's are.
fn toml(value: &Value) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(toml).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(members) => {
            let bare = |key: &str| {
                !key.is_empty()
                    && key
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            };
            let pairs = members.iter().map(|(key, value)| match bare(key) {
                true => format!("{key} = {}", toml(value)),
                false => format!("{} = {}", toml(&json!(key)), toml(value)),
            });
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        // Of the characters that TOML wants escaped, this is the one that JSON leaves bare.
        Value::String(_) => value.to_string().replace('\x7f', "\\u007f"),
        _ => value.to_string(),
    }
}
