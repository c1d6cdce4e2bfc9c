//! What other tools write. The runtime's tests call the same documents over the wire.

use std::fs;

use serde_json::{Value, json};

use super::{answering, case, imported};
use crate::support::Project;

pub fn of_case(name: &str) -> Project {
    let (project, file) = (Project::empty(), case(&format!("foreign/{name}.yaml")));
    let run = project.run(&["import", file.to_str().unwrap(), "--format", "json"]);
    assert_eq!(run.exits(0).json()["skipped"], json!([]), "{name}");
    project.run(&["build"]).exits(0);
    project
}

pub fn ids(project: &Project) -> Vec<String> {
    let contract = project.json("generated/contract.json");
    let ids = contract["operations"].as_array().unwrap().iter();
    let ids = ids.map(|it| it["id"].as_str().unwrap().to_owned());
    ids.filter(|it| !it.starts_with("ops.")).collect()
}

#[test]
fn swagger_2_and_openapi_3_2_are_read() {
    for name in ["swagger2", "openapi-32"] {
        assert_eq!(ids(&of_case(name)), ["me.getMe"]);
    }
}

#[test]
fn a_member_for_one_direction_is_absent_from_the_other() {
    let tool = &of_case("read-only").json("generated/mcp.json")["tools"][0];
    let names = |key: &str| {
        json!(Vec::from_iter(
            tool[key]["properties"].as_object().unwrap().keys()
        ))
    };
    assert_eq!(names("inputSchema"), json!(["name", "password", "id"]));
    assert_eq!(names("outputSchema"), json!(["id", "created", "name"]));
}

#[test]
fn unquoted_text_stays_as_it_was_written() {
    let contract = of_case("unquoted").json("generated/contract.json");
    let listed = &contract["operations"][0]["inputSchema"]["properties"]["v"]["enum"];
    assert_eq!(
        *listed,
        json!(["2023-01-01", "NO", "on", "1.10", "010", "12:30"])
    );
}

#[test]
fn an_enum_of_scalars_and_objects_has_a_type() {
    let (project, _) = imported(answering(json!({"enum": ["auto", 3, {"mode": "x"}]})).to_string());

    let code = String::from_iter(project.files("generated/src").into_values());
    let variants = code
        .split_once("pub enum GetOutput {")
        .unwrap()
        .1
        .split_once('}')
        .unwrap()
        .0;
    let names = variants
        .lines()
        .filter_map(|it| Some(it.trim().split_once('(')?.0));
    assert_eq!(Vec::from_iter(names), ["Integer", "String", "Object"]);
}

#[test]
fn no_schema_becomes_anything_or_nothing_in_silence() {
    for schema in [
        json!({"type": "string", "enum": []}),
        json!({"type": "strng"}),
        json!({"allOf": [{"type": "string"}, {"type": "integer"}]}),
        json!({"oneOf": []}),
        json!({"$dynamicRef": "#node"}),
        json!("string"),
    ] {
        let (project, report) =
            imported(answering(json!({"properties": {"a": schema}})).to_string());
        let contract = project.json("generated/contract.json");
        let kept = &contract["operations"][0]["outputSchema"]["properties"]["a"];
        assert!(
            *kept == schema || report["changed"] != json!([]),
            "{schema} became {kept}"
        );
    }
}

#[test]
fn what_a_record_cannot_say_is_reported_at_its_place() {
    let lists = json!({"name": "l", "in": "query", "type": "array", "items": {"type": "array", "collectionFormat": "pipes"}});
    let swagger = json!({"swagger": "2.0", "paths": {"/a": {
        "post": {"parameters": [{"name": "b", "in": "body", "schema": {}}, lists, {"name": "f", "in": "formData", "type": "file"}]},
        "get": {"schemes": ["wss"]},
    }}});
    let parts = json!({
        "schema": {"properties": {"x": {"type": "string"}, "n": {"properties": {"f": {"format": "binary"}}}}},
        "encoding": {"x": {"contentType": "application/xml", "headers": {"X-A": {}}}},
    });
    let schemes = json!({"a": {"type": "oauth2"}, "b": {"type": "http", "scheme": "basic"}});
    let openapi = json!({"openapi": "3.0.0", "components": {"securitySchemes": schemes}, "paths": {"/a": {"post": {
        "security": [{"a": ["admin"]}, {"b": []}],
        "requestBody": {"content": {"multipart/form-data": parts}},
    }}}});
    for (document, skipped, places) in [
        (
            swagger,
            1,
            &[
                "post/formData",
                "post/parameters/1/schema/items/collectionFormat",
            ][..],
        ),
        (
            openapi,
            0,
            &[
                "post/security",
                "x/contentType",
                "x/headers",
                "properties/n",
            ],
        ),
    ] {
        let report = imported(document.to_string()).1;
        assert_eq!(report["skipped"].as_array().unwrap().len(), skipped);
        let changed = report["changed"].as_array().unwrap();
        for place in places {
            assert!(
                changed
                    .iter()
                    .any(|it| it["at"].as_str().unwrap().ends_with(place)),
                "no {place} in {report}"
            );
        }
    }
}

/// Each operation's policy and binding, and the service's errors and settings, as one text.
fn outline(contract: &Value) -> Value {
    let operations = contract["operations"].as_array().unwrap().iter();
    let operations = operations.filter(|it| !it["id"].as_str().unwrap().starts_with("ops."));
    let all = operations.map(|it| (it["id"].as_str().unwrap(), it.clone()));
    let mut outline: Value = all.collect();
    (outline["service"], outline["errors"]) =
        (contract["service"].clone(), contract["errors"].clone());
    outline
}

/// The document has a list `x-expected` of pointers into the outline, each with its value.
#[test]
fn every_form_of_each_version_reaches_the_contract() {
    let mut wrong = Vec::new();
    for name in ["swagger-forms.yaml", "openapi-forms.yaml"] {
        let text = fs::read_to_string(case(name)).unwrap();
        let (project, report) = imported(&text);
        assert_eq!(report["skipped"], json!([]));
        let outline = outline(&project.json("generated/contract.json"));
        let document: Value = serde_saphyr::from_str(&text).unwrap();
        for (pointer, expected) in document["x-expected"].as_object().unwrap() {
            let found = outline.pointer(pointer).unwrap_or(&Value::Null);
            if found != expected {
                wrong.push(format!("{name} {pointer}: {found}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
