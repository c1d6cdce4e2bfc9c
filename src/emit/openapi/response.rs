//! An operation's responses.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{COMPONENTS, binary, exported, flattened};
use crate::emit::json::{holding, object};
use crate::model::media::{self, Framing};
use crate::model::problem::Kind;
use crate::model::reserved::ITEM_SCHEMA;
use crate::model::resolve::conjuncts;
use crate::model::schema::properties;
use crate::model::{Contract, Descriptor, Method, Outlet, Payload, Rest, Schema, Timing};

const PROBLEM_TYPE: &str = "application/problem+json";
pub const PROBLEM: &str = "ops.Problem";

pub fn all(contract: &Contract, op: &Descriptor, rest: &Rest) -> Map<String, Value> {
    let mut responses = successes(contract, op, rest);
    let is_get = matches!(rest.method, Method::Get | Method::Head);
    let has_tag = rest.gives_file()
        || output_headers(rest).any(|(_, name)| name.eq_ignore_ascii_case("etag"));
    if is_get && has_tag && !rest.reads_header("if-none-match") {
        responses
            .entry("304")
            .or_insert(json!({"description": "`If-None-Match` names the current `ETag`."}));
    }
    responses.extend(failures(contract, op));
    responses
}

#[derive(Default)]
struct Failures {
    lines: Vec<String>,
    /// The problems that have data, and the bodies that are no problems.
    problems: Vec<Value>,
    bodies: IndexMap<String, Vec<Value>>,
}

fn failures(contract: &Contract, op: &Descriptor) -> Map<String, Value> {
    let mut by_status = BTreeMap::<String, Failures>::new();
    for name in &op.errors {
        let declared = contract.errors.get(name);
        let built_in = Kind::of_records().find(|it| it.code == name);
        let known = declared
            .map(|e| (e.status, e.title.as_str()))
            .or(built_in.map(|e| (e.status, e.title)));
        let Some((status, title)) = known else {
            continue;
        };
        let covers = declared.and_then(|it| it.covers);
        let entry = by_status
            .entry(covers.map_or(status.to_string(), |it| it.word().to_owned()))
            .or_default();
        entry.lines.push(format!("`{name}`: {title}"));
        let Some(declared) = declared else { continue };
        let data = declared.data_schema.as_ref().map(exported);
        for media_type in &declared.content_type.0 {
            entry
                .bodies
                .entry(media_type.clone())
                .or_default()
                .push(data.clone().unwrap_or(json!({})));
        }
        if let Some(data) = data.filter(|_| declared.content_type.is_empty()) {
            // Some generators can't merge a `const` with the problem's string.
            let members = json!({"code": {"type": "string", "enum": [name]}, "data": data});
            entry
                .problems
                .push(json!({"allOf": [problem(), {"required": ["data"], "properties": members}]}));
        }
    }
    by_status
        .entry("default".to_owned())
        .or_default()
        .lines
        .push("Any other problem.".to_owned());
    let responses = by_status.into_iter().map(
        |(
            status,
            Failures {
                lines,
                problems,
                mut bodies,
            },
        )| {
            // A built-in problem may share the status.
            bodies
                .entry(PROBLEM_TYPE.to_owned())
                .or_default()
                .extend(problems.into_iter().chain([problem()]));
            (
                status,
                object([
                    ("description", lines.join("\n\n").into()),
                    ("content", content(bodies)),
                ])
                .into(),
            )
        },
    );
    responses.collect()
}

fn content(bodies: IndexMap<String, Vec<Value>>) -> Value {
    let each = bodies
        .into_iter()
        .map(|(name, mut schemas)| match schemas.len() {
            1 => (name, holding("schema", schemas.pop().into())),
            _ => (name, json!({"schema": {"anyOf": schemas}})),
        });
    each.collect()
}

/// Each output field that is sent as a header, and that header.
fn output_headers(rest: &Rest) -> impl Iterator<Item = (&String, &String)> {
    let apart = rest
        .response_fields
        .iter()
        .filter(|(_, it)| it.place == Outlet::Header);
    rest.response_headers
        .iter()
        .chain(apart.map(|(field, it)| (field, &it.name)))
}

fn output_field<'a>(contract: &'a Contract, op: &'a Descriptor, field: &str) -> Option<&'a Schema> {
    let parts = op
        .output_schema
        .iter()
        .flat_map(|it| conjuncts(it, &contract.definitions));
    parts
        .filter_map(|part| part["properties"].get(field))
        .next_back()
}

fn successes(contract: &Contract, op: &Descriptor, rest: &Rest) -> Map<String, Value> {
    let mut by_status = BTreeMap::<u16, IndexMap<String, Vec<Value>>>::new();
    let plain = op.answer_schema().filter(|_| rest.responses.is_empty());
    by_status
        .entry(rest.status)
        .or_default()
        .extend(plain.map(|it| (media::JSON.to_owned(), vec![exported(it)])));
    for response in &rest.responses {
        let bodies = by_status.entry(response.status).or_default();
        let schema = match (response.encoding, &response.body, &op.output_schema) {
            (Payload::None, ..) | (.., None) => continue,
            (Payload::Raw, ..) => binary(),
            (_, Some(field), _) => output_field(contract, op, field).map_or(json!({}), exported),
            (_, None, Some(output)) => exported(&remainder(contract, output, rest)),
        };
        for name in response.media_types() {
            bodies
                .entry(name.to_owned())
                .or_default()
                .push(schema.clone());
        }
    }
    let headers = headers(contract, op, rest);
    let responses = by_status.into_iter().map(|(status, bodies)| {
        let description = match status {
            _ if op.policy.task == Timing::Durable => "The task that will run the call.",
            _ if op.policy.stream => "The items, as they come.",
            304 => "Not modified.",
            300.. => "A redirect.",
            _ if rest.method == Method::Head || bodies.is_empty() => "Done.",
            _ => "The output.",
        };
        let mut content = (!bodies.is_empty()).then(|| content(bodies));
        let streams = content
            .iter_mut()
            .filter(|_| op.policy.stream)
            .filter_map(Value::as_object_mut);
        for (name, media) in streams.flatten() {
            // Some tools take `schema` for that of the whole text, and others for that of an item.
            *media = json!({"schema": {}, ITEM_SCHEMA: item(name, rest, media["schema"].take())});
        }
        let headers = (!headers.is_empty()).then_some(&headers);
        (
            status.to_string(),
            object([
                ("description", description.into()),
                ("headers", json!(headers)),
                ("content", content.into()),
            ])
            .into(),
        )
    });
    responses.collect()
}

/// As OpenAPI 3.2 describes one item, which of server-sent events is the event.
fn item(media_type: &str, rest: &Rest, schema: Value) -> Value {
    let is_whole = rest
        .responses
        .iter()
        .any(|it| it.encoding == Payload::Event);
    if is_whole || media::framing(media_type) != Some(Framing::Events) {
        return schema;
    }
    let data = json!({"type": "string", "contentMediaType": media::JSON, "contentSchema": schema});
    json!({"type": "object", "required": ["data"], "properties": {"data": data}})
}

/// The output without the fields that travel outside its JSON body.
fn remainder(contract: &Contract, output: &Schema, rest: &Rest) -> Schema {
    let is_apart = |name: &str| rest.fields_apart().any(|it| it == name);
    let strip = |part: &mut Map<String, Value>| {
        part.retain(|keyword, value| match (keyword.as_str(), value) {
            ("properties", Value::Object(members)) => {
                members.retain(|name, _| !is_apart(name));
                !members.is_empty()
            }
            ("required", Value::Array(names)) => {
                names.retain(|name| !name.as_str().is_some_and(is_apart));
                !names.is_empty()
            }
            _ => true,
        })
    };
    let inherited = conjuncts(output, &contract.definitions)
        .into_iter()
        .filter(|it| !std::ptr::eq(*it, output));
    if inherited
        .flat_map(properties)
        .any(|(name, _)| is_apart(name))
    {
        return flattened(contract, output, strip);
    }
    let mut own = output.clone();
    own.as_object_mut().map(strip);
    own
}

fn headers(contract: &Contract, op: &Descriptor, rest: &Rest) -> Map<String, Value> {
    let durable = op.policy.task == Timing::Durable;
    let text =
        |description: &str| json!({"description": description, "schema": {"type": "string"}});
    let of_fields = output_headers(rest).map(|(field, header)| {
        (
            header.clone(),
            json!({"schema": output_field(contract, op, field).map_or(json!({}), exported)}),
        )
    });
    let mut headers = Map::from_iter(of_fields);
    let cookies = rest
        .response_fields
        .values()
        .filter(|it| it.place == Outlet::Cookie);
    let cookies = Vec::from_iter(cookies.map(|it| format!("`{}`", it.name)));
    if !cookies.is_empty() {
        headers
            .entry("Set-Cookie")
            .or_insert(text(&format!("Sets {}.", cookies.join(", "))));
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
    headers
}

pub fn failure(description: &str, schema: Value) -> Value {
    json!({"description": description, "content": {PROBLEM_TYPE: {"schema": schema}}})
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
