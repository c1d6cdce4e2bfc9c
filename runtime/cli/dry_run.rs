//! `--dry-run`: a call's request, with the credential and each `writeOnly` value hidden.

use serde_json::{Map, Value, json};

use super::catalog::Catalog;
use crate::client::damaged;
use crate::contract::{Contract, Descriptor, Encoding, schema};
use crate::validator::{Budget, Patterns, Validator};
use crate::write_only::{HIDDEN, Secrets, hide_fields};
use crate::{Client, Problem, wire};

pub(super) fn request(
    catalog: &Catalog,
    client: &Client,
    op: &Descriptor,
    input: Map<String, Value>,
    key: Option<&str>,
) -> Result<Value, Problem> {
    let request = client.prepare(op, input.clone(), key)?;
    let rest = wire::route_of(op)?;
    let mut url = request.url().to_string();
    let mut headers = request.headers().clone();
    let body = request.body().and_then(reqwest::Body::as_bytes);
    let mut body = body.map(|it| String::from_utf8_lossy(it).into_owned());

    let mut sent = input;
    wire::uncarried(op, &mut sent);
    let mut shown = Value::from(sent.clone());
    hide(client.contract(), op, &mut shown, true)?;
    if op.id == "ops.plans.prepare" {
        hide_in_plan(&catalog.whole()?, &mut shown)?;
    }
    if let Value::Object(shown) = shown
        && shown != sent
    {
        let routes = catalog.routes_of(&op.id);
        let hidden = wire::encode_shown(client.contract(), &routes, (op, rest), shown, HIDDEN);
        let target = client.request(request.method().clone(), &hidden.target)?;
        url = legible(target.url().as_str());
        headers.extend(hidden.headers);
        body = match rest.encoding {
            Encoding::Json => hidden.body,
            Encoding::Form => hidden.body.as_deref().map(legible),
        };
    }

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
    if let Some(body) = body {
        let parsed = serde_json::from_str(&body).ok();
        let parsed = parsed.filter(|_| rest.encoding.is_json());
        printed["body"] = parsed.unwrap_or_else(|| body.into());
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
