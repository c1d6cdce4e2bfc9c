//! The Cargo manifests.

use serde_json::{Map, Value, json};

use crate::emit::{Defect, template};
use crate::model::{Auth, Contract, Model, RuntimeSource, needs, schema};

pub fn api(model: &Model) -> Result<String, Defect> {
    let own = model
        .options
        .rust_dependencies
        .iter()
        .filter(|(name, _)| *name != "serde");
    let serde = model.options.rust_dependencies.get("serde");
    let (keywords, has_idn) = of_schemas(&model.contract);
    template::render(
        "crate/api.toml",
        json!({
            "name": model.contract.service.name,
            "has_artifacts": model.contract.has_artifacts(),
            "keywords": keywords,
            "has_multipart": model.contract.operations.iter().any(needs::is_multipart),
            "has_oauth": model.contract.service.auth.oauth().is_some(),
            "has_rules": model.contract.has_rules(),
            "needs_store": model.contract.needs_store(),
            "runtime": runtime_dependency(model, has_idn),
            "runtime_for_build": model.contract.has_internal().then(|| runtime_dependency(model, false)),
            "has_tokens": has_tokens(&model.contract),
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

/// The API crate's dependency on the runtime.
fn runtime_dependency(model: &Model, has_idn: bool) -> String {
    let mut table = match &model.options.runtime_source {
        RuntimeSource::Copied | RuntimeSource::Folder(_) => json!({"path": "runtime"}),
        RuntimeSource::Dependency(given) => {
            let mut table = json!(given);
            table["package"] = given.get("package").cloned().unwrap_or(json!("opgen"));
            table["default-features"] = false.into();
            table
        }
    };
    if has_idn {
        table["features"] = json!(["idna"]);
    }
    toml(&table)
}

/// The manifest of a service's own runtime: opgen's, without what only the compiler needs.
pub fn runtime(model: &Model, library: &str) -> Result<String, Defect> {
    let mut own: Value = toml::from_str(include_str!("../../../Cargo.toml"))?;
    // `cargo package` rewrites that file in another order.
    own.sort_all_objects();
    let table = |value: &Value| value.as_object().cloned().unwrap_or_default();
    let mut features = table(&own["features"]);
    features.retain(|name, _| !matches!(&**name, "default" | "compiler"));
    let wanted = Vec::from_iter(features.values().filter_map(Value::as_array).flatten());
    let mut dependencies = table(&own["dependencies"]);
    dependencies.retain(|name, it| {
        it["optional"] != true || wanted.contains(&&json!(format!("dep:{name}")))
    });
    let lines = |table: &Map<String, Value>| {
        let spelt = table.iter().map(|(name, it)| match it.as_object() {
            Some(spec) if spec.len() == 1 => format!("{name} = {}", toml(&it["version"])),
            _ => format!("{name} = {}", toml(it)),
        });
        Vec::from_iter(spelt).join("\n")
    };
    let view = json!({
        "name": model.contract.service.name,
        "library": toml(&json!(library)),
        "features": lines(&features),
        "dependencies": lines(&dependencies),
        "pins": lines(&table(&own["target"]["cfg(any())"]["dependencies"])),
    });
    template::render("crate/runtime.toml", view)
}

/// Whether stored tokens could open anything.
fn has_tokens(contract: &Contract) -> bool {
    contract.service.auth != Auth::None && !contract.has_only_oauth()
}

/// The runtime's features that the schemas' keywords need, and whether they need `idna`.
fn of_schemas(contract: &Contract) -> (Vec<&'static str>, bool) {
    let (mut found, mut has_idn) = (needs::KEYWORDS.map(|_| None), false);
    schema::walk_reachable(contract.schemas(), &contract.definitions, &mut |it| {
        has_idn |= needs::is_idn(it);
        for (found, (feature, test)) in found.iter_mut().zip(needs::KEYWORDS) {
            *found = found.or(test(it).then_some(feature));
        }
    });
    (found.into_iter().flatten().collect(), has_idn)
}

pub fn server(model: &Model) -> Result<String, Defect> {
    template::render(
        "server/server.toml",
        json!({
            "name": model.contract.service.name,
            "api_path": toml(&json!(format!("../{}", model.options.output))),
            "has_tokens": has_tokens(&model.contract),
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
