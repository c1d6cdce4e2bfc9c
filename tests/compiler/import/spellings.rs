//! What documents spell in their own way keeps its meaning, or is reported.

use serde_json::{Value, json};

use super::{answering, imported};
use crate::support::Project;

/// The descriptor of the first operation, and the place of each change.
fn first(document: &Value) -> (Value, Vec<String>) {
    let (project, report) = imported(document.to_string());
    let contract = project.json("generated/contract.json");
    let changed = report["changed"].as_array().unwrap().iter();
    let places = changed.map(|it| it["at"].as_str().unwrap().to_owned());
    (contract["operations"][0].clone(), places.collect())
}

fn posting(path: &str, mut operation: Value) -> Value {
    operation["tags"] = json!(["a"]);
    operation["responses"] = json!({"204": {}});
    json!({"openapi": "3.1.0", "paths": {path: {"post": operation}}})
}

#[test]
fn loose_patterns_and_misquoted_values_still_constrain() {
    let (op, changed) = first(&answering(json!({"type": "object", "properties": {
        "a": {"type": "string", "pattern": r"\A[\w-.]+\z"},
        "b": {"type": "string", "enum": [1, true, "x"]},
        "c": {"type": "integer", "enum": ["1", 2]},
    }})));
    let members = &op["outputSchema"]["properties"];
    assert_eq!(members["a"]["pattern"], r"^[\w\-.]+$");
    assert_eq!(members["b"]["enum"], json!(["1", "true", "x"]));
    assert_eq!(members["c"]["enum"], json!([1, 2]));
    assert_eq!(changed.len(), 2);
}

#[test]
fn a_tool_has_its_patterns_as_javascript_takes_them() {
    let project = Project::built(
        "id: a.b\ndescription: B.\neffect: read\nbindings: {rest: GET /a, mcp: b, cli: b}\n\
         inputSchema: {properties: {a: {type: string, pattern: 'a\\_\\-'}}}\n",
    );
    let tools = project.json("generated/mcp.json");
    let mut tools = tools["tools"].as_array().unwrap().iter();
    let tool = tools.find(|it| it["name"] == "b").unwrap();
    assert_eq!(tool["inputSchema"]["properties"]["a"]["pattern"], "a_-");
}

#[test]
fn a_style_is_kept_or_is_text_and_is_reported() {
    let list = json!({"type": "array", "items": {"type": "string"}});
    let object = json!({"type": "object", "properties": {"x": {}}});
    let form = json!({
        "schema": {"$ref": "#/components/schemas/Form"},
        "encoding": {"e": {"style": "pipeDelimited"}, "f": {"contentType": "application/json"}},
    });
    let mut document = posting(
        "/a/{a}/:b",
        json!({
            "parameters": [
                {"name": "a", "in": "path", "style": "label", "explode": true, "schema": list},
                {"name": "b", "in": "path", "schema": object},
                {"name": "c", "in": "header", "schema": object},
                {"name": "d", "in": "query", "content": {"application/json": {"schema": list}}},
            ],
            "requestBody": {"content": {"application/x-www-form-urlencoded": form}},
        }),
    );
    document["components"] = json!({"schemas": {"Form": {"properties": {"e": list, "f": object}}}});
    let (op, changed) = first(&document);
    assert_eq!(op["bindings"]["rest"]["path"], "/a/.{a}/{b}");
    assert_eq!(
        op["inputSchema"]["properties"]["a"],
        json!({"type": "string"})
    );
    for (name, style) in [
        ("b", "plain"),
        ("c", "plain"),
        ("d", "json"),
        ("e", "pipeDelimited"),
        ("f", "json"),
    ] {
        assert_eq!(
            op["bindings"]["rest"]["fields"][name]["style"], style,
            "{name}"
        );
    }
    assert_eq!(changed.len(), 2, "{changed:?}");
}

#[test]
fn what_is_left_out_is_reported_unless_its_operation_is_skipped() {
    let mut document = answering(json!({}));
    document["paths"]["/a"]["get"]["parameters"] =
        json!([{"name": "q", "in": "query", "schema": {}, "allowReserved": true}]);
    document["paths"]["/a"]["get"]["responses"] =
        json!({"304": {}, "429": {"headers": {"Retry-After": {}}}, "default": {}});
    document["paths"]["/{a}{b}"] = json!({"get": {}});
    let places = [
        "responses/default",
        "responses/429/headers",
        "parameters/0/allowReserved",
    ];
    assert_eq!(
        first(&document).1,
        places.map(|it| format!("/paths/~1a/get/{it}"))
    );
}

#[test]
fn a_tag_joins_what_its_branch_says() {
    let branch = json!({"$ref": "#/components/schemas/A", "required": ["n"]});
    let mut document =
        answering(json!({"oneOf": [branch], "discriminator": {"propertyName": "t"}}));
    document["components"] = json!({"schemas": {"A": {"type": "object"}}});
    let (op, _) = first(&document);
    let branch = &op["outputSchema"]["oneOf"][0];
    assert_eq!(branch["required"], json!(["t"]));
    assert_eq!(branch["allOf"][0]["required"], json!(["n"]));
}

#[test]
fn a_field_makes_way_for_the_idempotency_key() {
    let (op, _) = first(&posting(
        "/a",
        json!({
            "x-opgen": {"idempotency": "required"},
            "parameters": [{"name": "idempotencyKey", "in": "query", "schema": {"type": "string"}}],
        }),
    ));
    let wire = &op["bindings"]["rest"]["fields"]["query_idempotencyKey"];
    assert_eq!(wire["name"], "idempotencyKey");
}

#[test]
fn an_unquoted_version_keeps_its_digits() {
    let (project, _) = imported("openapi: 3.0.0\ninfo: {version: 2.10}\npaths: {/a: {get: {}}}");
    assert_eq!(
        project.json("generated/contract.json")["service"]["version"],
        "2.10"
    );
}

#[test]
fn definitions_too_tangled_to_compare_are_all_kept() {
    let to = |at: usize| json!({"$ref": format!("#/$defs/T{}", at % 400)});
    let holding = |at| json!({"type": "object", "properties": {"next": to(at)}});
    let mut schema = holding(0);
    schema["$defs"] = (0..400)
        .map(|at| (format!("T{at}"), holding(at + 1)))
        .collect();
    let (project, _) = imported(json!([{"name": "t", "inputSchema": schema}]).to_string());
    let contract = project.json("generated/contract.json");
    assert_eq!(contract["$defs"]["T399"]["properties"]["next"], to(0));
}
