//! An operation's responses.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{COMPONENTS, exported};
use crate::emit::json::stated;
use crate::model::problem::Kind;
use crate::model::{Contract, Descriptor, Method, Rest, Timing};

pub const PROBLEM: &str = "ops.Problem";

pub fn all(contract: &Contract, op: &Descriptor, rest: &Rest) -> Map<String, Value> {
    let mut by_status = BTreeMap::<u16, (Vec<String>, Vec<Value>)>::new();
    for name in &op.errors {
        let declared = contract.errors.get(name);
        let built_in = Kind::of_records().find(|it| it.code == name);
        let known = declared
            .map(|e| (e.status, e.title.as_str()))
            .or(built_in.map(|e| (e.status, e.title)));
        let Some((status, title)) = known else {
            continue;
        };
        let (lines, shapes) = by_status.entry(status).or_default();
        lines.push(format!("`{name}`: {title}"));
        shapes.extend(
            declared
                .and_then(|error| error.data_schema.as_ref())
                .map(|data| {
                    let members = json!({"code": {"const": name}, "data": exported(data)});
                    json!({"allOf": [problem(), {"required": ["data"], "properties": members}]})
                }),
        );
    }

    let mut responses = Map::new();
    responses.insert(rest.status.to_string(), success(contract, op, rest));
    for (status, (lines, mut shapes)) in by_status {
        // A built-in problem may share the status.
        shapes.push(problem());
        let schema = if shapes.len() == 1 {
            problem()
        } else {
            json!({"anyOf": shapes})
        };
        responses.insert(status.to_string(), failure(&lines.join("\n\n"), schema));
    }
    responses.insert(
        "default".to_owned(),
        failure("Any other problem.", problem()),
    );
    responses
}

fn success(contract: &Contract, op: &Descriptor, rest: &Rest) -> Value {
    let durable = op.policy.task == Timing::Durable;
    let text =
        |description: &str| json!({"description": description, "schema": {"type": "string"}});
    let mut headers = Map::new();
    for (field, header) in &rest.response_headers {
        let parts = op
            .output_schema
            .iter()
            .flat_map(|s| crate::model::resolve::conjuncts(s, &contract.definitions));
        let schema = parts
            .filter_map(|part| part["properties"].get(field))
            .next_back();
        headers.insert(
            header.clone(),
            json!({"schema": schema.map_or(json!({}), exported)}),
        );
    }
    let own = [
        (durable, "Location", "Where to read the task."),
        (
            op.policy.leaves_receipt() && !durable,
            "Receipt-Id",
            "The id of the call's receipt.",
        ),
        (
            op.policy.idempotency.takes_key(),
            "Idempotent-Replayed",
            "`true` on a replay.",
        ),
    ];
    headers.extend(
        own.iter()
            .filter(|h| h.0)
            .map(|(_, name, about)| ((*name).to_owned(), text(about))),
    );

    for (name, value) in op.deprecated.headers() {
        if !headers.keys().any(|it| it.eq_ignore_ascii_case(name)) {
            headers.insert(
                name.to_owned(),
                text(&format!("`{value}`, on every answer.")),
            );
        }
    }
    let description = match durable {
        true => "The task that will run the call.",
        false if rest.method == Method::Head || op.output_schema.is_none() => "Done.",
        false => "The output.",
    };
    stated(json!({
        "description": description,
        "headers": (!headers.is_empty()).then_some(headers),
        "content": op.answer_schema().map(|s| json!({"application/json": {"schema": exported(s)}})),
    }))
}

pub fn failure(description: &str, schema: Value) -> Value {
    json!({"description": description, "content": {"application/problem+json": {"schema": schema}}})
}

pub fn problem() -> Value {
    json!({"$ref": format!("{COMPONENTS}{PROBLEM}")})
}

pub fn problem_schema() -> Value {
    let text = json!({"type": "string"});
    json!({
        "description": "Why a call failed, as RFC 9457 describes it.",
        "type": "object",
        "required": ["type", "code", "status", "title"],
        "properties": {
            "type": text,
            "code": {"type": "string", "description": "What to match on."},
            "status": {"type": "integer"},
            "title": text,
            "detail": text,
            "errors": {
                "description": "Every fault of an invalid input.",
                "type": "array",
                "items": {
                    "type": "object",
                    "required": ["pointer", "detail"],
                    "properties": {"pointer": text, "detail": text},
                },
            },
            "data": {"description": "A declared error's data."},
        },
    })
}
