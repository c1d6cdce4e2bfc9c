//! Documents in several files, and imports of a part of one.

use serde_json::{Value, json};

use super::foreign::{ids, of_case};
use super::{answering, imported};
use crate::support::Project;

#[test]
fn an_operation_and_a_schema_may_each_be_a_file() {
    let contract = of_case("split/api").json("generated/contract.json");
    assert_eq!(
        contract["operations"][0]["inputSchema"]["required"],
        json!(["name"])
    );
    assert_eq!(
        contract["operations"][1]["outputSchema"]["$ref"],
        "#/$defs/Mug"
    );
    assert_eq!(
        contract["$defs"]["Mug"]["properties"]["id"]["type"],
        "string"
    );
}

#[test]
fn a_reference_may_stand_at_any_place_and_is_relative_to_its_own_file() {
    let project = Project::empty();
    for (path, text) in [
        (
            "api.yaml",
            "openapi: 3.0.3\ninfo: {$ref: 'parts/all.yaml#/info'}\npaths: {$ref: parts/paths.json}\ncomponents: {schemas: {Leaf: {const: 7}}}",
        ),
        ("parts/paths.json", r#"{"/a": {"$ref": "the%20item.yml"}}"#),
        (
            "parts/the item.yml",
            "get: {operationId: get, parameters: {$ref: 'all.yaml#/list'}, responses: {$ref: 'all.yaml#/responses'}}",
        ),
        (
            "parts/all.yaml",
            "info: {title: Woods}
list: [{$ref: '#/depth'}]
depth: {name: depth, in: query, schema: {type: integer}}
responses: {200: {content: {$ref: '#/content'}}}
content: {application/json: {schema: {$ref: tree.yaml}}}",
        ),
        (
            "parts/tree.yaml",
            "\u{feff}properties:\r\n  below: {$ref: ./tree.yaml}\r\n  leaf: {$ref: '../api.yaml#/components/schemas/Leaf'}\r\n",
        ),
    ] {
        project.write(&format!("spec/{path}"), text);
    }
    let report = project
        .run(&["import", "spec/api.yaml", "--format", "json"])
        .exits(0)
        .json();
    assert_eq!(
        (&report["skipped"], &report["changed"]),
        (&json!([]), &json!([]))
    );
    project.run(&["build"]).exits(0);
    let contract = project.json("generated/contract.json");
    assert_eq!(contract["service"]["name"], "woods");
    assert_eq!(
        contract["operations"][0]["inputSchema"]["properties"]["depth"]["type"],
        "integer"
    );
    let members = json!({"below": {"$ref": "#/$defs/Tree"}, "leaf": {"$ref": "#/$defs/Leaf"}});
    assert_eq!(contract["$defs"]["Tree"]["properties"], members);
}

fn referring(to: &str) -> Project {
    let (project, mut document) = (Project::empty(), answering(json!({"$ref": to})));
    document["paths"]["/b"] = json!({"get": {}});
    project.write("spec/api.json", document.to_string());
    project.write("outside.yaml", "const: private");
    project
}

fn report(project: &Project, more: &[&str]) -> Value {
    project
        .run(&[&["import", "spec/api.json", "--format", "json"], more].concat())
        .exits(0)
        .json()
}

#[test]
fn nothing_is_read_outside_the_tree_and_nothing_is_fetched() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/a.yaml", listener.local_addr().unwrap());
    let elsewhere = referring("");
    let absolute = elsewhere.path("outside.yaml").display().to_string();
    for to in [
        "../outside.yaml",
        "a/../../outside.yaml",
        "%2E%2E/outside.yaml",
        "link.yaml",
        &absolute,
        &format!("file://{absolute}"),
        &url,
    ] {
        let project = referring(to);
        #[cfg(unix)]
        std::os::unix::fs::symlink("../outside.yaml", project.path("spec/link.yaml")).unwrap();
        let skipped = &report(&project, &[])["skipped"][0];
        assert_eq!(skipped["operation"], "GET /a", "{to}");
        let reason = skipped["reason"].as_str().unwrap();
        assert!(
            reason.contains(if to.contains("://") {
                "fetch"
            } else {
                "--root"
            }),
            "{reason}"
        );
        assert!(
            project
                .files("operations")
                .values()
                .all(|it| !it.contains("private"))
        );
    }
    assert_eq!(
        listener.accept().unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
    assert_eq!(
        report(&referring("../outside.yaml"), &["--root", "."])["imported"],
        2
    );
}

#[test]
fn a_missing_or_malformed_file_is_named() {
    let project = referring("part.yaml");
    let mut document = project.json("spec/api.json");
    document["paths"]["/c"] = json!({"get": {"$ref": "part.yaml"}});
    project.write("spec/api.json", document.to_string());
    project
        .run(&["import", "spec/api.json"])
        .exits(3)
        .says("`part.yaml` names no file, and 2 of 3");
    project.write("spec/part.yaml", "a: 1\nb: [");
    project
        .run(&["import", "spec/api.json"])
        .exits(3)
        .says("part.yaml:");
    project.write("spec/part.yaml", "$ref: part.yaml");
    project
        .run(&["import", "spec/api.json"])
        .exits(3)
        .says("a cycle of references");
}

#[test]
fn a_selection_brings_only_the_types_that_it_needs() {
    let get = |id: &str, tag| {
        let schema = json!({"$ref": format!("#/components/schemas/{}", id.to_uppercase())});
        let responses = json!({"200": {"content": {"application/json": {"schema": schema}}}});
        json!({"get": {"operationId": id, "tags": ["x", tag], "responses": responses}})
    };
    let document = json!({
        "openapi": "3.1.0",
        "paths": {"/jars": get("a", "one"), "/jars/lids": get("b", "two"), "/jarsx": get("c", "two")},
        "components": {"schemas": {"A": {"const": 1}, "B": {"items": {"$ref": "#/components/schemas/A"}}, "C": {"const": 3}}},
    });
    assert_eq!(
        ids(&imported(document.to_string()).0),
        ["x.a", "x.b", "x.c"]
    );
    for (flags, operations, types) in [
        (&["--tag", "one"][..], &["x.a"][..], &["A"][..]),
        (&["--path", "/jars/"], &["x.a", "x.b"], &["A", "B"]),
        (&["--id", "c", "--tag", "one"], &["x.a", "x.c"], &["A", "C"]),
    ] {
        let project = Project::empty();
        project.write("api.json", document.to_string());
        project
            .run(&["import", "api.json", "--tag", "One"])
            .exits(3)
            .says("no operation has the tag `One`");
        project
            .run(&[&["import", "api.json"], flags].concat())
            .exits(0);
        project.run(&["build"]).exits(0);
        assert_eq!(ids(&project), operations);
        let contract = project.json("generated/contract.json");
        let defined = contract["$defs"].as_object().unwrap().keys();
        assert_eq!(
            Vec::from_iter(defined.filter(|it| !it.starts_with("ops."))),
            types
        );
    }
}
