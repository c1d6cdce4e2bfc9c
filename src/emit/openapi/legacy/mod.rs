//! `openapi-3.0.json`: the same document as 3.0 says it, and a warning for each thing that it can't.

mod losses;
mod respell;

use respell::{Loose, loose_definitions, respell};
use serde_json::{Map, Value, json};

use crate::diagnostic::Diagnostic;
use crate::emit::Defect;
use crate::model::Model;
use crate::model::reserved::ITEM_SCHEMA;

pub fn document(model: &Model, found: &mut Vec<Diagnostic>) -> Result<Value, Defect> {
    let loose = loose_definitions(&model.contract.definitions);
    losses::warn(model, &loose, found);
    let mut document = serde_json::to_value(super::Document(&model.contract))?;
    document["openapi"] = json!("3.0.3");
    let shared = document["components"]["schemas"].as_object_mut();
    for schema in shared.into_iter().flat_map(Map::values_mut) {
        respell(schema, &loose);
    }
    for item in document["paths"]
        .as_object_mut()
        .into_iter()
        .flat_map(Map::values_mut)
    {
        for operation in item.as_object_mut().into_iter().flat_map(Map::values_mut) {
            for (key, part) in operation.as_object_mut().into_iter().flatten() {
                match key.as_str() {
                    "security" => without_scopes(part),
                    "parameters" | "requestBody" | "responses" => respell_within(part, &loose),
                    _ => {}
                }
            }
        }
    }
    let mut document =
        serde_json::to_value(serde_json::from_value::<openapiv3::OpenAPI>(document)?)?;
    let items = members(document.get_mut("paths"));
    items
        .flat_map(|it| members(Some(it)))
        .for_each(without_strays);
    Ok(document)
}

fn members(holder: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    holder
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
}

/// openapiv3 writes a `style` beside `content`, and a `contentType` of `null`. OpenAPI admits neither.
fn without_strays(operation: &mut Value) {
    let parameters = operation
        .get_mut("parameters")
        .and_then(Value::as_array_mut);
    for parameter in parameters
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        if parameter.contains_key("content") {
            parameter.shift_remove("style");
        }
    }
    let encodings = members(operation.pointer_mut("/requestBody/content"))
        .flat_map(|it| members(it.get_mut("encoding")));
    for encoding in encodings.filter_map(Value::as_object_mut) {
        encoding.retain(|_, it| !it.is_null());
    }
}

fn without_scopes(requirements: &mut Value) {
    let Some(all) = requirements.as_array_mut() else {
        return;
    };
    for scopes in all
        .iter_mut()
        .filter_map(Value::as_object_mut)
        .flat_map(Map::values_mut)
    {
        *scopes = json!([]);
    }
    let mut seen = std::collections::HashSet::new();
    all.retain(|it| seen.insert(it.to_string()));
}

/// Finds the schemas of parameters, media types and headers.
fn respell_within(part: &mut Value, loose: &Loose) {
    for item in part.as_array_mut().into_iter().flatten() {
        respell_within(item, loose);
    }
    for (key, inner) in part.as_object_mut().into_iter().flatten() {
        match key.as_str() {
            "schema" => respell(inner, loose),
            // Their keys are the user's names.
            "encoding" | ITEM_SCHEMA => {}
            "headers" => {
                let headers = inner.as_object_mut().into_iter().flat_map(Map::values_mut);
                headers.for_each(|header| respell_within(header, loose));
            }
            _ => respell_within(inner, loose),
        }
    }
}
