//! `openapi-3.0.json`: the same document as 3.0 says it, and a warning for each thing that it can't.

mod losses;
mod respell;

use respell::{Loose, loose_definitions, respell};
use serde_json::{Map, Value, json};

use crate::diagnostic::Diagnostic;
use crate::emit::Defect;
use crate::model::Model;

pub fn document(model: &Model, found: &mut Vec<Diagnostic>) -> Result<openapiv3::OpenAPI, Defect> {
    let loose = loose_definitions(&model.contract.definitions);
    losses::warn(model, &loose, found);
    let mut document = super::document(&model.contract);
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
    Ok(serde_json::from_value(document)?)
}

fn without_scopes(requirements: &mut Value) {
    let requirements = requirements.as_array_mut().into_iter().flatten();
    for scopes in requirements
        .filter_map(Value::as_object_mut)
        .flat_map(Map::values_mut)
    {
        *scopes = json!([]);
    }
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
            "encoding" => {}
            "headers" => {
                let headers = inner.as_object_mut().into_iter().flat_map(Map::values_mut);
                headers.for_each(|header| respell_within(header, loose));
            }
            _ => respell_within(inner, loose),
        }
    }
}
