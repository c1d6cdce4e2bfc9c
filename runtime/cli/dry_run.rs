//! `--dry-run`: a call's request, with the credential and each `writeOnly` value hidden.

use serde_json::{Map, Value, json};

use super::catalog::Catalog;
use crate::client::{Sending, damaged};
use crate::contract::{Contract, Descriptor, Encoding, schema};
use crate::validator::{Budget, Patterns, Validator};
use crate::wire::{Body, Part};
use crate::write_only::{HIDDEN, Secrets, hide_fields};
use crate::{Client, Problem, wire};

pub(super) fn request(
    catalog: &Catalog,
    client: &Client,
    op: &Descriptor,
    sending: Sending,
) -> Result<Value, Problem> {
    let rest = wire::route_of(op)?;
    let mut encoded = client.encode(op, sending.input.clone())?;
    let mut sent = sending.input.clone();
    wire::uncarried(op, &mut sent);
    let mut shown = Value::from(sent.clone());
    hide(client.contract(), op, &mut shown, true)?;
    if op.id == "ops.plans.prepare" {
        hide_in_plan(&catalog.whole()?, &mut shown)?;
    }
    if let Value::Object(shown) = shown
        && shown != sent
    {
        encoded = wire::encode_shown(
            client.contract(),
            &catalog.routes_of(&op.id),
            (op, rest),
            shown,
            HIDDEN,
        );
    }
    let (request, body) = client.prepare(op, encoded, &sending, Some(HIDDEN))?;
    let (url, headers) = (legible(request.url().as_str()), request.headers());
    let headers = headers.iter().map(|(name, value)| {
        let text = match value.is_sensitive() {
            true => HIDDEN.into(),
            false => String::from_utf8_lossy(value.as_bytes()),
        };
        (name.to_string(), Value::from(text))
    });
    let mut printed = json!({
        "method": request.method().as_str(),
        "url": url,
        "headers": headers.collect::<Map<_, _>>(),
    });
    let parsed = |text: String| serde_json::from_str(&text).unwrap_or_else(|_| Value::from(text));
    match (body, rest.encoding) {
        (None, _) => {}
        (Some(Body::Text(text)), Encoding::Json) => printed["body"] = parsed(text),
        (Some(Body::Text(text)), Encoding::Form) => printed["body"] = legible(&text).into(),
        (Some(Body::Text(text)), Encoding::Text | Encoding::Multipart | Encoding::Raw) => {
            printed["body"] = text.into()
        }
        (Some(Body::File(file)), _) => printed["body"] = file["id"].clone(),
        (Some(Body::Parts(parts)), _) => {
            let parts = parts.into_iter().map(|(name, part)| match part {
                Part::Text(text) => json!({"name": name, "text": text}),
                Part::Json(text) => json!({"name": name, "json": parsed(text)}),
                Part::File(file) => json!({"name": name, "file": file["id"]}),
            });
            printed["body"] = parts.collect();
        }
    }
    Ok(printed)
}

fn legible(escaped: &str) -> String {
    escaped.replace("%28hidden%29", HIDDEN)
}

/// `is_whole` unless values are yet to be bound into the input.
fn hide(
    contract: &Contract,
    op: &Descriptor,
    shown: &mut Value,
    is_whole: bool,
) -> Result<(), Problem> {
    let schema = &op.input_schema;
    if !schema::mentions(schema, &contract.definitions, "writeOnly") {
        return Ok(());
    }
    let validator = Validator::new([schema], &contract.definitions, &mut Patterns::default());
    let validator = validator.map_err(damaged)?;
    if let Some(secrets) = Secrets::of(&validator, schema) {
        secrets.hide(contract, &validator, shown, is_whole, &Budget::default());
    }
    Ok(())
}

/// A node's input is another operation's. That of an unknown one could hold anything.
fn hide_in_plan(contract: &Contract, plan: &mut Value) -> Result<(), Problem> {
    let nodes = plan.get_mut("nodes").and_then(Value::as_array_mut);
    for node in nodes.into_iter().flatten() {
        let name = node["operation"].as_str().unwrap_or_default();
        let by_tool = || (contract.operations.iter()).find(|it| it.mcp_tool() == Some(name));
        let op = contract.operation(name).or_else(by_tool);
        let is_whole = node["bind"].as_object().is_none_or(Map::is_empty);
        match (op, node.get_mut("input")) {
            (Some(op), Some(input)) => hide(contract, op, input, is_whole)?,
            (None, Some(input)) => hide_fields(input),
            (_, None) => {}
        }
    }
    Ok(())
}
