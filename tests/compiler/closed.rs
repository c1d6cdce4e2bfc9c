//! `unknownMembers: refuse`, with an independent validator as the judge of the contract's schemas.

use serde_json::{Value, json};

use crate::import::own::comes_back;
use crate::support::Project;

const TYPES: &str = "types:
  Point: {type: object, properties: {x: integer, y: integer}}
  Cat: {type: object, required: [kind], properties: {kind: {const: cat}}}
  Dog: {type: object, required: [kind], properties: {kind: {const: dog}, barks: boolean}}
  Tree: {type: object, properties: {at: Point, children: {type: array, items: Tree}}}
";

fn project(records: &str) -> Project {
    let project = Project::with(&format!("{TYPES}{records}"));
    project.write("opgen.yaml", "unknownMembers: refuse\n");
    project
}

fn record(id: &str, more: Value) -> String {
    let mut record =
        json!({"id": id, "effect": "read", "bindings": {"rest": format!("POST /{id}")}});
    record
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    format!("---\n{record}\n")
}

fn admits(contract: &Value, id: &str, key: &str, value: &Value) -> bool {
    let mut operations = contract["operations"].as_array().unwrap().iter();
    let mut schema = operations.find(|it| it["id"] == id).unwrap()[key].clone();
    schema["$defs"] = contract["$defs"].clone();
    jsonschema::draft202012::is_valid(&schema, &json!({"field": value}))
}

#[test]
fn inputs_refuse_what_they_do_not_name_and_outputs_stay_open() {
    let options = serde_saphyr::options! { strict_booleans: true };
    let cases: Vec<Value> =
        serde_saphyr::from_str_with_options(include_str!("../cases/closed.yaml"), options).unwrap();
    for keys in [&["inputSchema"][..], &["inputSchema", "outputSchema"]] {
        let records = cases.iter().enumerate().map(|(at, case)| {
            let schema = json!({"type": "object", "properties": {"field": case["schema"]}});
            record(
                &format!("case{at}"),
                keys.iter().map(|key| (*key, schema.clone())).collect(),
            )
        });
        let project = project(&records.collect::<String>());
        project.run(&["build"]).exits(0);
        let contract = project.json("generated/contract.json");
        comes_back(&project.path("generated"));
        let types = project.read("generated/src/types.rs");
        project.write("opgen.yaml", "");
        project.run(&["build"]).exits(0);
        assert_eq!(project.read("generated/src/types.rs"), types);
        let open = project.json("generated/contract.json");
        for (at, case) in cases.iter().enumerate() {
            let id = format!("case{at}");
            for (list, expected) in [("admits", true), ("refuses", false)] {
                for value in case[list].as_array().into_iter().flatten() {
                    assert_eq!(
                        admits(&contract, &id, "inputSchema", value),
                        expected,
                        "{case}: {value}"
                    );
                    for key in &keys[1..] {
                        assert_eq!(
                            admits(&contract, &id, key, value),
                            admits(&open, &id, key, value),
                            "{case}: {value}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn an_example_or_a_default_with_an_unknown_member_is_refused() {
    let input = json!({"properties": {"at": "Point"}});
    let example = record(
        "a",
        json!({"inputSchema": input, "examples": [{"input": {"at": {"z": 1}}}]}),
    );
    project(&example)
        .run(&["check"])
        .exits(3)
        .says("error[invalid-example]")
        .says("/at/z");
    let input = json!({"properties": {"at": {"$ref": "Point", "default": {"z": 1}}}});
    project(&record("a", json!({"inputSchema": input})))
        .run(&["check"])
        .exits(3)
        .says("error[invalid-default]");
}

#[test]
fn diff_calls_closing_breaking_and_opening_weakened_and_a_new_member_compatible() {
    let project = project(&record(
        "a",
        json!({"inputSchema": {"properties": {"at": "Point"}}}),
    ));
    let diff = |status| {
        project
            .run(&["diff", "--against", "generated/contract.json"])
            .exits(status)
    };
    project.run(&["build"]).exits(0);
    project.edit("operations/a.yaml", "y: integer", "y: integer, z: integer");
    diff(0).says("1 compatible. Nothing is refused.");
    project.write("opgen.yaml", "");
    diff(1)
        .says("`unknownMembers` goes from `refuse` to `allow`")
        .says("Refused: 1 weakened");
    project.run(&["build"]).exits(0);
    project.write("opgen.yaml", "unknownMembers: refuse\n");
    diff(1).says("Refused: 1 breaking");
}

#[test]
fn a_stub_names_the_type_that_has_a_closed_copy() {
    let types = "---\ntypes: {T: {type: object, x-rust-name: Thing, properties: {a: string}}}\n";
    let more = json!({"inputSchema": {"properties": {"t": "T"}}, "outputSchema": "T"});
    let project = project(&format!("{types}{}", record("g.a", more)));
    project.run(&["scaffold"]).exits(0);
    let stub = project.read("server/src/g.rs");
    assert!(stub.contains("Result<api::types::Thing,"), "{stub}");
}
