//! `opgen import` on other people's documents.

mod foreign;
mod guard;
mod legacy;
pub mod own;
mod random;
mod references;
mod refusals;
mod spellings;
mod update;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Project, REPOSITORY};

fn case(name: &str) -> PathBuf {
    Path::new(REPOSITORY).join("tests/cases/import").join(name)
}

/// A project that was imported from this text and built, and the import's report.
#[track_caller]
fn imported(document: impl AsRef<[u8]>) -> (Project, Value) {
    let project = Project::empty();
    project.write("document", document);
    let run = project.run(&["import", "document", "--format", "json"]);
    let report = run.exits(0).json();
    project.run(&["build"]).exits(0);
    (project, report)
}

/// A document with one operation, whose output has this schema.
fn answering(schema: Value) -> Value {
    let content = json!({"application/json": {"schema": schema}});
    let operation =
        json!({"operationId": "get", "tags": ["a"], "responses": {"200": {"content": content}}});
    json!({"openapi": "3.1.0", "info": {"title": "A"}, "paths": {"/a": {"get": operation}}})
}

/// With `OPGEN_BLESS=1`, this writes each `.txt` file anew.
#[test]
fn the_cases_give_their_records_and_reports() {
    for name in ["awkward.yaml", "tools.json"] {
        let (project, report) = imported(fs::read(case(name)).unwrap());
        let mut text = format!("imported {}\n", report["imported"]);
        for (list, place, why) in [
            ("skipped", "operation", "reason"),
            ("changed", "at", "what"),
        ] {
            for entry in report[list].as_array().unwrap() {
                let [place, why] = [place, why].map(|key| entry[key].as_str().unwrap());
                text += &format!("{list} {place}: {why}\n");
            }
        }
        text += &format!("\n==> opgen.yaml\n{}", project.read("opgen.yaml"));
        for (path, records) in project.files("operations") {
            text += &format!(
                "\n==> {}\n{records}",
                path.to_str().unwrap().replace('\\', "/")
            );
        }
        let expected = case(name).with_extension("txt");
        if std::env::var_os("OPGEN_BLESS").is_some() {
            fs::write(&expected, &text).unwrap();
        }
        let expected = fs::read_to_string(expected).unwrap().replace("\r\n", "\n");
        assert!(
            text == expected,
            "{name} gave (OPGEN_BLESS=1 accepts it):\n{text}"
        );
    }
}

#[test]
fn a_document_saved_on_windows_gives_the_same_records() {
    let text = fs::read_to_string(case("awkward.yaml"))
        .unwrap()
        .replace("\r\n", "\n");
    let (clean, report) = imported(&text);
    let (saved, same) = imported(format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(clean.files("operations"), saved.files("operations"));
    assert_eq!(report, same);
}

#[test]
fn json_escapes_and_tabs_mean_what_json_says() {
    let document = serde_json::to_string_pretty(&answering(json!({"const": "TEXT"}))).unwrap();
    let document = document
        .replace("  ", "\t")
        .replace("TEXT", r"\ud83c\udf53 \/ \u0000");
    let contract = imported(document).0.json("generated/contract.json");
    assert_eq!(
        contract["operations"][0]["outputSchema"],
        json!({"const": "🍓 / \0"})
    );
}

#[test]
fn booleans_and_limits_in_quotes_keep_their_meaning() {
    let mut document = answering(json!({}));
    let schema = json!({"type": "string", "maxLength": "5"});
    document["paths"]["/a"]["parameters"] =
        json!([{"name": "q", "in": "query", "required": "True", "schema": schema}]);
    let contract = imported(document.to_string())
        .0
        .json("generated/contract.json");
    let input = &contract["operations"][0]["inputSchema"];
    assert_eq!(input["required"], json!(["q"]));
    assert_eq!(input["properties"]["q"]["maxLength"], 5);
}

#[test]
fn a_parent_may_choose_its_own_grandchild() {
    let to = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let mut document = answering(to("Food"));
    document["openapi"] = json!("3.0.0");
    document["components"] = json!({"schemas": {
        "Food": {"properties": {"name": {}}, "oneOf": [to("Plum")]},
        "Fruit": {"allOf": [to("Food")], "properties": {"ripe": {}}},
        "Plum": {"allOf": [to("Fruit"), {"properties": {"stone": {}}}]},
    }});
    let contract = imported(document.to_string())
        .0
        .json("generated/contract.json");
    assert_eq!(contract["$defs"]["Fruit"]["$ref"], "#/$defs/FoodBase");
    assert_eq!(
        contract["$defs"]["FoodBase"],
        json!({"properties": {"name": {}}})
    );
}

#[test]
fn names_that_differ_only_in_case_get_files_of_their_own() {
    let mut document = answering(json!({}));
    let ids = [
        "getJar",
        "GetJar",
        "get_jar",
        "NUL",
        "../up",
        "пример",
        "",
        "_types",
    ];
    for (index, id) in ids.iter().enumerate() {
        let tag = ["Aux", "aux"][index % 2];
        document["paths"][format!("/{index}")] = json!({"get": {"operationId": id, "tags": [tag]}});
    }
    let (project, report) = imported(document.to_string());
    assert_eq!(report["imported"], 9);
    let files = project.files("operations/aux_").into_keys();
    let files: Vec<_> = files
        .map(|path| path.to_str().unwrap().replace(".yaml", ""))
        .collect();
    let expected = [
        "get-jar-2",
        "get-jar-3",
        "get-jar",
        "get",
        "nul_",
        "primer",
        "types",
        "up",
    ];
    assert_eq!(files, expected);
}

#[test]
fn a_schema_deeper_than_a_record_may_be_is_split() {
    let nest = |inner, _| json!({"type": "object", "properties": {"a": inner}});
    let (project, report) =
        imported(answering((0..55).fold(json!({"const": 7}), nest)).to_string());
    assert_eq!(report["changed"], json!([]));
    assert!(
        project
            .read("generated/contract.json")
            .contains("\"const\": 7")
    );
}

#[test]
fn an_import_joins_a_project_and_keeps_its_settings() {
    let project = Project::empty();
    project.write("opgen.yaml", "name: mine\noperations: api\n");
    project.write("document", answering(json!({})).to_string());
    project
        .run(&["import", "document"])
        .exits(0)
        .says("opgen.yaml was there already");
    assert_eq!(project.read("opgen.yaml"), "name: mine\noperations: api\n");
    assert!(project.read("api/a/get.yaml").starts_with("id: a.get\n"));
    project.run(&["build"]).exits(0);
}

#[test]
fn a_document_of_13_megabytes_is_within_the_limits() {
    let mut document = answering(json!({}));
    document["x-filler"] = json!(vec!["jam ".repeat(250); 13_500]);
    assert_eq!(imported(document.to_string()).1["imported"], 1);
}
