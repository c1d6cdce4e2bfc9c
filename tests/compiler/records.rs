//! What valid records mean, however they are spelt or saved.

use serde_json::{Value, json};

use crate::support::{Project, REPOSITORY};

const FULL: &str = include_str!("../cases/records/full.yaml");

fn contract(records: &str) -> Value {
    Project::built(records).json("generated/contract.json")
}

/// The entry of the operation `a`, which is a read with these further lines.
fn operation(lines: &str) -> Value {
    contract(&format!("id: a\neffect: read\n{lines}\n"))["operations"][0].take()
}

fn flat(input: &str) -> Value {
    operation(&format!(
        "bindings: {{rest: POST /a}}\ninputSchema: {input}"
    ))["inputSchema"]
        .take()
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let expected = Project::built(FULL).files("generated");
    for text in [
        format!("\u{feff}{FULL}"),
        FULL.replace('\n', "\r\n"),
        format!("%YAML 1.2\n---\n{FULL}...\n---\n# nothing more\n"),
        FULL.trim_end().to_owned(),
    ] {
        assert_eq!(Project::built(&text).files("generated"), expected);
    }
}

#[test]
fn the_order_of_documents_and_their_files_changes_nothing() {
    let rivals = "types: {A: {$defs: {b.c: string}}}\n---\ntypes: {A.b: {$defs: {c: integer}}}\n";
    let records = format!("{FULL}---\n{rivals}");
    let project = Project::empty();
    for (index, document) in records.rsplit("---\n").enumerate() {
        project.write(&format!("operations/{index}/é.yml"), document);
    }
    project.run(&["build"]).exits(0);
    let expected = Project::built(&records).files("generated");
    assert_eq!(project.files("generated"), expected);
}

#[test]
fn anchors_and_merge_keys_change_nothing() {
    let spelt_out = "{properties: {a: {type: string, maxLength: 3}, b: {type: string, maxLength: 3}, \
                     c: {type: string, maxLength: 9, title: C}}}";
    let shared = "{properties: {a: &s {type: string, maxLength: 3}, b: *s, \
                  c: {<<: [*s, {type: integer}], maxLength: 9, title: C}}}";
    assert_eq!(flat(shared).to_string(), flat(spelt_out).to_string());
}

#[test]
fn scalars_follow_yaml_1_2_and_integers_stay_exact() {
    let values = "[no, on, 007, 1_000, 2026-01-01, 0x1F, 1e3, True, ~, !!str 1, '2', \
                  18446744073709551615, -9223372036854775807]";
    let op = operation(&format!("bindings: {{rest: GET /a}}\nx-values: {values}"));
    let expected = json!([
        "no",
        "on",
        "007",
        "1_000",
        "2026-01-01",
        31,
        1000.0,
        true,
        null,
        "1",
        "2",
        u64::MAX,
        i64::MIN + 1
    ]);
    assert_eq!(op["x-values"], expected);
}

#[test]
fn only_visible_record_files_are_read() {
    let project = Project::with("");
    project.write("operations/deep/er/B.YML", FULL);
    for other in [".draft.yaml", ".old/a.yaml", "a.yaml.orig", "README.md"] {
        project.write(&format!("operations/{other}"), "{");
    }
    project.run(&["build"]).exits(0);
    assert_eq!(project.json("generated/contract.json"), contract(FULL));
}

#[test]
fn an_input_is_flattened_and_flattening_again_changes_nothing() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let cases = [
        ("{}", json!({"properties": {}})),
        (
            "{allOf: [{required: [a], properties: {a: string}}], properties: {a: {maxLength: 3}, b: integer}}",
            json!({"required": ["a"], "properties": {"a": {"allOf": [text, {"maxLength": 3}]}, "b": number}}),
        ),
        (
            "{allOf: [{properties: {a: string}, additionalProperties: false}, {properties: {b: string}}]}",
            json!({"properties": {"a": text}}),
        ),
        (
            "{allOf: [{properties: {a: string}}], unevaluatedProperties: false}",
            json!({"properties": {"a": text}}),
        ),
        (
            "{required: [a], additionalProperties: string}",
            json!({"required": ["a"], "properties": {"a": text}, "additionalProperties": text}),
        ),
        (
            "{oneOf: [{required: [a], properties: {a: string}}, {properties: {a: integer}}]}",
            json!({
                "oneOf": [{"required": ["a"], "properties": {"a": text}}, {"properties": {"a": number}}],
                "properties": {"a": {"anyOf": [text, number]}},
            }),
        ),
        (
            "{anyOf: [{properties: {a: string, b: string}}, {properties: {a: string}}], additionalProperties: true}",
            json!({
                "anyOf": [{"properties": {"a": text, "b": text}}, {"properties": {"a": text}}],
                "properties": {"a": text, "b": {}},
                "additionalProperties": true,
            }),
        ),
        (
            "{allOf: [{minProperties: 1}, {minProperties: 2}], properties: {a: string, b: string}}",
            json!({"allOf": [{"minProperties": 1}, {"minProperties": 2}], "properties": {"a": text, "b": text}}),
        ),
    ];
    for (written, mut expected) in cases {
        expected["type"] = json!("object");
        let members = expected.as_object_mut().unwrap();
        members
            .entry("additionalProperties")
            .or_insert(json!(false));
        let once = flat(written);
        assert_eq!(once, expected, "{written}");
        assert_eq!(flat(&once.to_string()).to_string(), once.to_string());
    }
}

#[test]
fn local_definitions_are_hoisted_under_their_owner() {
    let contract = contract(
        "types: {Größe: {$defs: {a/b: string}, items: {$ref: '#/$defs/a~1b'}}}\n---\n\
         id: a\neffect: read\nbindings: {rest: GET /a}\n\
         outputSchema: {properties: {next: {$ref: '#'}, size: {$ref: '#/$defs/Gr%C3%B6%C3%9Fe'}}}\n",
    );
    let to = |key: &str| json!({"$ref": format!("#/$defs/{key}")});
    let (size, definitions) = ("Gr_uf6__udf_e", &contract["$defs"]);
    assert_eq!(contract["operations"][0]["outputSchema"], to("a.output"));
    let members = json!({"next": to("a.output"), "size": to(size)});
    assert_eq!(definitions["a.output"], json!({"properties": members}));
    let local = format!("{size}.a_u2f_b");
    assert_eq!(definitions[size], json!({"items": to(&local)}));
    assert_eq!(definitions[&local], json!({"type": "string"}));
    assert!(definitions.get("ops.Artifact").is_none());
}

#[test]
fn a_file_is_an_artifact_in_rust_whatever_limits_it() {
    let project = Project::built(
        "types: {Png: {$ref: ops.Artifact, properties: {mediaType: {const: image/png}}}}\n---\n\
         id: files.take\neffect: read\nbindings: {rest: POST /a}\n\
         inputSchema:\n  type: object\n  required: [beside, within, twice]\n  properties:\n    \
           beside: {$ref: ops.Artifact, properties: {bytes: {maximum: 9}}}\n    \
           within: {allOf: [ops.Artifact, {required: [label]}]}\n    \
           twice: {$ref: Png, properties: {bytes: {maximum: 9}}}\n",
    );
    let group = project.read("generated/src/files.rs");
    for field in ["beside", "within", "twice"] {
        let line = format!("pub {field}: types::OpsArtifact,");
        assert!(group.contains(&line), "{group}");
    }
    let types = project.read("generated/src/types.rs");
    assert!(types.contains("pub type Png = OpsArtifact;"), "{types}");
}

#[test]
fn bounds_that_an_integer_has_anyway_are_dropped() {
    let (low, high, top) = (i64::MIN, i64::MAX, u64::MAX);
    let input = flat(&format!(
        "{{properties: {{a: {{type: integer, minimum: {low}, maximum: {high}}}, \
         b: {{type: integer, minimum: 0, maximum: {top}}}}}}}"
    ));
    let expected = json!({
        "a": {"type": "integer"},
        "b": {"type": "integer", "minimum": 0, "maximum": top},
    });
    assert_eq!(input["properties"], expected);
}

#[test]
fn every_field_gets_its_place_on_the_wire() {
    let op = operation(
        "inputSchema: {required: [id], properties: {id: string, rows: array, tag: string, trace: string}}\n\
         bindings:\n  rest:\n    method: DELETE\n    path: /a/{Id+}:drop\n    body: rows\n    \
         contentType: merge-patch\n    fields: {id: {name: Id}, trace: {in: header, name: X-Trace}}",
    );
    let expected = json!({
        "method": "DELETE", "path": "/a/{Id+}:drop", "status": 204, "encoding": "json",
        "contentType": "application/merge-patch+json", "body": "rows",
        "fields": {
            "id": {"in": "path", "name": "Id"},
            "rows": {"in": "body", "name": "rows"},
            "tag": {"in": "query", "name": "tag"},
            "trace": {"in": "header", "name": "X-Trace"},
        },
    });
    assert_eq!(op["bindings"]["rest"], expected);
}

#[test]
fn every_field_gets_a_flag_of_its_own() {
    let flags = json!({
        "pageSize": "page-size", "maxRows": "maxRows", "max_rows": "max_rows", "+1": "+1",
        "-1": "minus-1", "a=b": "a-b", "=": "_", "_": "_-2", "": "field", "help": "help",
        "old": "new", "new": "new-2",
    });
    let fields = flags.as_object().unwrap().keys();
    let fields: Value = fields.map(|name| (name.as_str(), "string")).collect();
    let op = operation(&format!(
        "inputSchema: {{properties: {fields}}}\n\
         bindings: {{rest: POST /a, cli: {{path: [a], flags: {{old: new}}}}}}"
    ));
    assert_eq!(op["bindings"]["cli"]["flags"], flags);
}

#[test]
fn built_in_operations_come_with_the_policy_that_needs_them() {
    let ids = |contract: Value| {
        let operations = contract["operations"].as_array().unwrap().iter();
        let ids = operations.filter_map(|op| op["id"].as_str()?.strip_prefix("ops."));
        ids.collect::<Vec<_>>().join(" ")
    };
    let read = "id: a\neffect: read\nbindings: {rest: GET /a}\n";
    assert_eq!(ids(contract(read)), "describe list me");
    let tasks = "tasks.cancel tasks.get tasks.list tasks.result";
    assert_eq!(
        ids(contract(&format!("{read}task: durable"))),
        format!("describe list me {tasks}")
    );
    let approvals = "approvals.approve approvals.deny approvals.list";
    let receipts = "receipts.get receipts.list receipts.verify";
    let all = format!("{approvals} budget describe list me {receipts} spending {tasks}");
    assert_eq!(ids(contract(FULL)), all);
}

#[test]
fn settings_keep_their_spelling_and_paths_lead_from_the_output() {
    let project = Project::empty();
    project.write("common/all.yaml", FULL);
    project.write("api/own/none.yaml", "");
    project.write(
        "api/opgen.yaml",
        "version: 1.10\noperations: [own, ../common]\noutput: ./out/api/\n\
         rust: {dependencies: {domain: {path: crates/domain}}}\n",
    );
    project.run(&["-C", "api", "build"]).exits(0);
    assert_eq!(
        project.json("api/out/api/contract.json")["service"]["version"],
        "1.10"
    );
    assert!(
        project
            .read("api/out/api/Cargo.toml")
            .contains("\"../../crates/domain\"")
    );
}

#[test]
fn an_example_may_reach_a_long_chain_of_definitions() {
    let link = |n| format!("  T{n}: {{properties: {{next: T{}}}}}\n", n + 1);
    let types: String = (0..3000).map(link).collect();
    let project = Project::with(&format!(
        "types:\n{types}  T3000: string\n---\nid: a\neffect: read\nbindings: {{rest: GET /a}}\n\
         outputSchema: {{$ref: T0, required: [next]}}\nexamples: [{{output: {{}}}}]\n"
    ));
    project
        .run(&["check"])
        .exits(3)
        .says("error[invalid-example]");
}

#[test]
fn the_editor_schema_admits_records_and_refuses_slips() {
    let schema = Project::empty().run(&["schema"]).exits(0).json();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let admits = |text: &str| {
        let mut documents = text.split("\n---\n");
        documents.all(|text| validator.is_valid(&serde_saphyr::from_str(text).unwrap()))
    };
    assert!(admits(FULL));
    for file in walkdir::WalkDir::new(format!("{REPOSITORY}/operations")) {
        let file = file.unwrap();
        if file.file_type().is_file() {
            assert!(
                admits(&std::fs::read_to_string(file.path()).unwrap()),
                "{file:?}"
            );
        }
    }
    for (right, wrong) in [
        ("approval:", "aproval:"),
        ("task: durable", "task: later"),
        ("task: durable", "x-task: durable"),
        ("maxLength:", "maxLenght:"),
        ("explode:", "exploded:"),
        ("dataSchema:", "data:"),
    ] {
        assert!(FULL.contains(right));
        assert!(!admits(&FULL.replace(right, wrong)), "{wrong}");
    }
}

#[test]
fn patterns_that_only_resemble_another_dialect_are_kept() {
    for pattern in [r"\\A", r"\(?i\)", "[(?i)]", "[:a:]", "(?:a)(?<n>b)(?<!c)"] {
        let input = flat(&format!("{{properties: {{a: {{pattern: '{pattern}'}}}}}}"));
        assert_eq!(input["properties"]["a"]["pattern"], pattern);
    }
}
