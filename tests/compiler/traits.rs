//! Traits: what they give, and that moving a key into one changes nothing.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::random::{operation, rounds};
use crate::support::{Project, REPOSITORY};

/// The descriptor of the operation `a`.
fn descriptor(records: &str) -> Value {
    Project::built(records).json("generated/contract.json")["operations"][0].take()
}

fn keys(object: &Value) -> Vec<&str> {
    object
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

#[test]
fn the_example_gives_the_same_bytes_with_its_policy_spelt_out() {
    let (root, project) = (Path::new(REPOSITORY), Project::empty());
    project.write("opgen.yaml", fs::read(root.join("opgen.yaml")).unwrap());
    project.write("Cargo.toml", "");
    let contract: Value =
        serde_json::from_slice(&fs::read(root.join("generated/contract.json")).unwrap()).unwrap();
    let mut inlined = 0;
    for entry in fs::read_dir(root.join("operations")).unwrap() {
        let text = fs::read_to_string(entry.as_ref().unwrap().path()).unwrap();
        let documents = text
            .split("\n---")
            .map(|it| serde_saphyr::from_str::<Value>(it).unwrap());
        let documents = documents
            .filter(|it| it.get("traits").is_none())
            .map(|mut record| {
                if let Some(used) = record.as_object_mut().unwrap().shift_remove("use") {
                    let mut operations = contract["operations"].as_array().unwrap().iter();
                    let whole = operations.find(|it| it["id"] == record["id"]).unwrap();
                    let policy = [
                        "effect",
                        "idempotency",
                        "task",
                        "approval",
                        "programmatic",
                        "destructive",
                        "recover",
                        "workflow",
                        "errors",
                    ];
                    let input = used
                        .as_array()
                        .unwrap()
                        .contains(&json!("in_project"))
                        .then_some("inputSchema");
                    for key in policy
                        .into_iter()
                        .chain(input)
                        .filter(|key| whole.get(key).is_some())
                    {
                        record[key] = whole[key].clone();
                    }
                    inlined += 1;
                }
                format!("---\n{record}\n")
            });
        project.write(
            &format!("operations/{}", entry.unwrap().file_name().display()),
            documents.collect::<String>(),
        );
    }
    assert!(inlined > 10);
    project.run(&["build", "--deny-warnings"]).exits(0);
    for (path, text) in project.files("generated") {
        assert!(
            text == fs::read_to_string(root.join("generated").join(&path)).unwrap(),
            "{path:?}"
        );
    }
}

/// Moves whole keys, the start of a list, the first field and a binding.
fn moved(rng: &mut Rng, record: &mut Value) -> Value {
    let mut given = Map::new();
    let own = record.as_object_mut().unwrap();
    for key in own
        .keys()
        .filter(|it| *it != "id")
        .cloned()
        .collect::<Vec<_>>()
    {
        match (key.as_str(), rng.u8(..3)) {
            (_, 0) => {}
            ("scopes", 1) => drop(given.insert(
                key.clone(),
                json!([own[&key].as_array_mut().unwrap().remove(0)]),
            )),
            ("bindings", 1) => {
                let rest = own[&key].as_object_mut().unwrap().shift_remove("rest");
                given.insert(key, json!({"rest": rest}));
            }
            ("inputSchema", 1) => {
                let input = own[&key].as_object_mut().unwrap();
                let required = input.shift_remove("required").unwrap();
                let name = required[0].as_str().unwrap();
                let field = input["properties"]
                    .as_object_mut()
                    .unwrap()
                    .shift_remove(name);
                given.insert(
                    key,
                    json!({"type": "object", "required": required, "properties": {name: field}}),
                );
            }
            _ => drop(given.insert(key.clone(), own.shift_remove(&key).unwrap())),
        }
    }
    given.into()
}

#[test]
fn moving_any_keys_into_traits_changes_no_byte() {
    for seed in 0..rounds(3) {
        let rng = &mut Rng::with_seed(seed);
        let mut records =
            Vec::from_iter((0..20).map(|number| operation(rng, "jars", &format!("v{number}"))));
        records
            .iter_mut()
            .for_each(|it| it["inputSchema"]["properties"]["note"] = "string".into());
        let text = |records: &[Value]| {
            records
                .iter()
                .map(|it| format!("---\n{it}\n"))
                .collect::<String>()
        };
        let project = Project::built(&text(&records));
        let mut traits = Map::new();
        for (number, record) in records.iter_mut().enumerate() {
            traits.insert(format!("t{number}"), moved(rng, record));
            record["use"] = json!([format!("t{number}")]);
        }
        records.push(json!({"traits": traits}));
        project.write("operations/a.yaml", text(&records));
        project.run(&["check"]).exits(0);
    }
}

#[test]
fn the_records_own_value_wins_and_scopes_and_errors_add_up() {
    let op = descriptor(
        "traits:
  base: {effect: read, title: Base, description: Base., scopes: [one], errors: [not_found], x-team: a}
  wider: {use: [base], title: Wider, scopes: [two, one]}
  other: {errors: [conflict], x-team: a}
---
id: a
use: [wider, other]
description: Own.
scopes: [three]
bindings: {rest: GET /a}",
    );
    let said = ["title", "description", "scopes", "errors", "x-team"].map(|key| &op[key]);
    assert_eq!(
        json!(said),
        json!([
            "Wider",
            "Own.",
            ["two", "one", "three"],
            ["not_found", "conflict"],
            "a"
        ])
    );
}

#[test]
fn a_trait_adds_a_field_with_its_place_and_its_flag_even_to_a_closed_type() {
    let op = descriptor(
        "types:
  Query: {properties: {limit: string, word: string}, additionalProperties: false}
traits:
  traced:
    inputSchema: {required: [trace], properties: {trace: string, limit: integer}}
    bindings: {rest: {fields: {trace: {in: header, name: X-Trace}}}, cli: {flags: {trace: t}}}
---
id: a
use: [traced]
effect: read
inputSchema: Query
bindings: {rest: GET /a, cli: find <word>}",
    );
    let (input, bindings) = (&op["inputSchema"], &op["bindings"]);
    assert_eq!(keys(&input["properties"]), ["trace", "limit", "word"]);
    assert_eq!(
        (&input["required"], &input["properties"]["limit"]),
        (&json!(["trace"]), &json!({"type": "string"}))
    );
    assert_eq!(
        bindings["rest"]["fields"]["trace"],
        json!({"in": "header", "name": "X-Trace"})
    );
    assert_eq!(
        (
            &bindings["cli"]["flags"]["trace"],
            &bindings["cli"]["positional"]
        ),
        (&json!("t"), &json!(["word"]))
    );
}

#[test]
fn an_error_in_a_traits_value_points_at_the_trait_and_at_each_use() {
    for value in [
        "approval: sometimes",
        "cost: 3",
        "inputSchema: {properties: {a: {type: integer, default: x}}}",
        "aproval: never",
    ] {
        let project = Project::with("id: a\neffect: read\nuse: [t]\nbindings: {rest: GET /a}\n");
        project.write(
            "operations/b.yaml",
            "id: b\neffect: read\nbindings: {rest: GET /b}\nuse: [t]\n",
        );
        project.write("operations/t.yaml", format!("traits:\n  t:\n    {value}\n"));
        let report = project.run(&["check", "--format", "json"]).exits(3).json();
        let [found] = &report["diagnostics"].as_array().unwrap()[..] else {
            panic!("{report}");
        };
        let place = |it: &Value| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]);
        assert_eq!(place(found), "operations/t.yaml:3");
        let related = Vec::from_iter(found["related"].as_array().unwrap().iter().map(place));
        for used in ["operations/a.yaml:3", "operations/b.yaml:4"] {
            assert!(related.iter().any(|it| it == used), "{found}");
        }
    }
}

#[test]
fn a_long_chain_of_traits_is_refused() {
    let chain = (0..5000).map(|n| format!("  t{n}: {{use: [t{}]}}\n", n + 1));
    let project = Project::with(&format!(
        "traits:\n{}  t5000: {{}}\n",
        chain.collect::<String>()
    ));
    let report = project.run(&["check", "--format", "json"]).exits(3).json();
    let all = report["diagnostics"].as_array().unwrap();
    assert!(
        all.iter().all(|it| it["code"] == "limit-exceeded"),
        "{report}"
    );
}

#[test]
fn a_trait_does_not_undo_what_another_has_from_their_common_base() {
    let records = |used| {
        format!(
            "traits:
  base: {{effect: read, audience: internal}}
  staff: {{use: [base], scopes: [s]}}
  beta: {{use: [base], audience: public}}
---
id: a
use: {used}
bindings: {{rest: GET /a}}"
        )
    };
    let run = Project::with(&records("[staff, beta]")).run(&["check", "--format", "json"]);
    let found = &run.exits(3).json()["diagnostics"][0];
    assert_eq!(
        json!([found["code"], found["line"]]),
        json!(["trait-conflict", 4])
    );
    assert_eq!(
        descriptor(&records("[staff, beta]\naudience: internal"))["audience"],
        "internal"
    );
}
