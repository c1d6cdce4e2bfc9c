//! The `openapi-3.0` output, which an import reads back.

use serde_json::{Value, json};

use super::{case, imported};
use crate::support::Project;

/// The 3.0 document for these records, and each `openapi-30-lossy` warning as its line and message.
fn built(records: &str) -> (Value, Vec<String>) {
    let project = Project::with(records);
    project.write("opgen.yaml", "emit: [openapi-3.0]\n");
    let report = project.run(&["build", "--format", "json"]).exits(0).json();
    let found = report["diagnostics"].as_array().unwrap().iter();
    let lossy = found.filter(|found| found["code"] == "openapi-30-lossy");
    let lossy =
        lossy.map(|found| format!("{} {}", found["line"], found["message"].as_str().unwrap()));
    (project.json("generated/openapi-3.0.json"), lossy.collect())
}

fn respelt(schema: &str) -> (Value, Vec<String>) {
    let (document, lossy) = built(&format!("types:\n  A: {schema}\n  B: string\n"));
    assert_eq!(document["openapi"], "3.0.3");
    (document["components"]["schemas"]["A"].clone(), lossy)
}

#[test]
fn what_has_a_spelling_is_respelt_without_a_warning() {
    let b = json!({"$ref": "#/components/schemas/B"});
    let only_null = json!({"type": "string", "nullable": true, "enum": [null]});
    for (schema, expected) in [
        (
            r#"{type: [string, "null"], examples: [a]}"#,
            json!({"type": "string", "nullable": true, "example": "a"}),
        ),
        ("{const: a}", json!({"enum": ["a"]})),
        (
            "{$ref: B, maxLength: 1}",
            json!({"allOf": [b], "maxLength": 1}),
        ),
        (r#"{anyOf: [B, "null"]}"#, json!({"anyOf": [b, only_null]})),
        (
            "{type: [boolean, array]}",
            json!({"anyOf": [{"type": "boolean"}, {"type": "array", "items": {}}]}),
        ),
        (
            "{type: integer, exclusiveMinimum: 0}",
            json!({"type": "integer", "exclusiveMinimum": true, "minimum": 0, "maximum": i64::MAX, "format": "int64"}),
        ),
        (
            "{type: object, properties: {a: true, b: false}, additionalProperties: false}",
            json!({"type": "object", "properties": {"a": {}, "b": {"not": {}}}, "additionalProperties": false}),
        ),
    ] {
        assert_eq!(respelt(schema), (expected, Vec::new()), "{schema}");
    }
}

#[test]
fn an_encoding_and_a_parameter_in_json_have_only_the_keys_that_3_0_admits() {
    let (document, _) = built(
        "id: a\neffect: read\ninputSchema: {properties: {h: object, l: {type: array, items: string}}}\n\
         bindings: {rest: {method: POST, path: /a, encoding: form, fields: {h: {in: header}}}}",
    );
    let operation = &document["paths"]["/a"]["post"];
    let keys = Vec::from_iter(operation["parameters"][0].as_object().unwrap().keys());
    assert_eq!(keys, ["in", "name", "content"]);
    let form = &operation["requestBody"]["content"]["application/x-www-form-urlencoded"];
    assert_eq!(
        form["encoding"]["l"],
        json!({"style": "form", "explode": true})
    );
}

#[test]
fn what_is_lost_is_a_warning_and_never_admits_less() {
    for (schema, expected, lost) in [
        (
            "{patternProperties: {a: B}, additionalProperties: false}",
            json!({}),
            vec!["`patternProperties`"],
        ),
        (
            "{prefixItems: [boolean], items: false}",
            json!({"items": {"anyOf": [{"type": "boolean"}]}, "maxItems": 1}),
            vec!["`prefixItems`"],
        ),
        ("{if: B, then: {minLength: 1}}", json!({}), vec!["`if`"]),
        (
            "{oneOf: [{contains: B}, {contains: boolean}]}",
            json!({"anyOf": [{}, {}]}),
            vec![
                "this `oneOf`, since it can't say all that it holds",
                "`contains`",
                "`contains`",
            ],
        ),
    ] {
        let lost = lost
            .iter()
            .map(|what| format!("2 OpenAPI 3.0 can't say {what}"));
        assert_eq!(respelt(schema), (expected, lost.collect()), "{schema}");
    }
}

#[test]
fn every_operation_is_in_the_document() {
    let (document, lossy) = built(&std::fs::read_to_string(case("every-key.yaml")).unwrap());
    let fill = &document["paths"]["/shelves/{code}.json"]["patch"];
    assert_eq!(fill["security"], json!([{"token": []}]));
    for what in ["which scopes", "`dependentRequired`", "a DELETE has a body"] {
        assert!(
            lossy.iter().any(|warning| warning.contains(what)),
            "{what}: {lossy:?}"
        );
    }
    assert_eq!(imported(document.to_string()).1["imported"], 9);
}
