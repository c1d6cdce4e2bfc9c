//! Importing again, once the source and the records have both changed.

use serde_json::{Value, json};

use super::foreign::ids;
use super::imported;
use crate::support::Project;

const ADD: &str = "operations/jars/add.yaml";

fn source() -> Value {
    let jar = json!({"application/json": {"schema": {"$ref": "#/components/schemas/Jar"}}});
    let size = json!({"name": "size", "in": "query", "schema": {"type": "integer", "maximum": 9}});
    let operation = |id| json!({"operationId": id, "tags": ["jars"], "description": "Old.", "parameters": [size], "responses": {"200": {"content": jar}}});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Jars", "version": "1"},
        "paths": {"/jars": {"post": operation("add"), "get": operation("list")}},
        "components": {"schemas": {"Jar": {"type": "object", "properties": {"name": {"type": "string"}}}}},
    })
}

/// Each thing that is told: its kind, its record and its places.
fn update(project: &Project, document: &Value) -> Vec<String> {
    project.write("document", document.to_string());
    let run = project.run(&["import", "document", "--update", "--format", "json"]);
    let report = run.exits(0).json();
    project.run(&["build"]).exits(0);
    let told = report["updates"].as_array().unwrap().iter();
    let mut told = Vec::from_iter(
        told.map(|it| format!("{} {} {}", it["kind"], it["record"], it["at"]).replace('"', "")),
    );
    told.sort();
    told
}

#[test]
fn the_same_source_changes_nothing() {
    let (project, _) = imported(source().to_string());
    project.edit(ADD, "approval: ", "approval:   ");
    let before = project.files("");
    project
        .run(&["import", "document"])
        .exits(4)
        .says("add `--update`");
    assert_eq!(update(&project, &source()), [""; 0]);
    assert_eq!(project.files(""), before);
}

#[test]
fn policy_names_and_comments_survive_and_each_change_is_told() {
    let (project, _) = imported(source().to_string());
    for (from, to) in [
        ("id: jars.add", "# Mind the lids.\nid: jars.fill"),
        (
            "idempotency: none",
            "idempotency: required # Agreed.\nscopes: [jam]",
        ),
        ("mcp: jars_add", "mcp: fill"),
        ("description: Old.", "description: Mine."),
        ("maximum: 9}", "maximum: 9} # Litres."),
    ] {
        project.edit(ADD, from, to);
    }
    let moved = project.read(ADD).replace('\n', "\r\n");
    std::fs::remove_file(project.path(ADD)).unwrap();
    project.write("operations/mine.yaml", moved);

    let mut document = source();
    let add = &mut document["paths"]["/jars"]["post"];
    (add["description"], add["operationId"]) = ("New.".into(), "create".into());
    add["parameters"][0]["schema"]["maximum"] = 20.into();
    add["parameters"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "X-Lid", "in": "header", "schema": {"type": "string"}}));
    document["paths"]["/lids"] = json!({"get": {"operationId": "lids", "tags": ["jars"]}});
    document["paths"]["/jars"]
        .as_object_mut()
        .unwrap()
        .remove("get");
    document["components"]["schemas"]["Jar"]["required"] = json!(["name"]);
    assert_eq!(
        update(&project, &document),
        [
            "added jars.lids []",
            "changed jars.fill [/inputSchema/properties/size/maximum,/inputSchema/properties/X-Lid,/bindings/rest/fields/X-Lid]",
            "changed types Jar [/required]",
            "conflict jars.fill [/description]",
            "vanished jars.list []",
        ]
    );
    let text = project.read("operations/mine.yaml");
    for kept in [
        "# Mind the lids.\r\nid: jars.fill",
        "required # Agreed.",
        "[jam]",
        "mcp: fill",
        "Mine.",
        "# Litres.\r\n    size: {type: integer, maximum: 20}",
        "X-Lid: {in: header}",
    ] {
        assert!(text.contains(kept), "no {kept:?} in\n{text}");
    }
    assert_eq!(ids(&project), ["jars.fill", "jars.lids", "jars.list"]);
}

#[test]
fn the_source_may_ask_for_more_scopes_and_opens_nothing() {
    let mut document = source();
    document["components"]["securitySchemes"] = json!({"o": {"type": "oauth2"}});
    let (project, _) = imported(document.to_string());
    for (security, told) in [
        (json!([{"o": ["a", "b"]}]), "changed jars.add [/scopes]"),
        (json!([{"o": ["a"]}]), "withheld jars.add [/scopes]"),
        (json!([]), "withheld jars.add [/anonymous,/scopes]"),
    ] {
        document["paths"]["/jars"]["post"]["security"] = security;
        assert_eq!(update(&project, &document), [told]);
        assert!(
            project.read(ADD).contains("scopes: [a, b]")
                && !project.read(ADD).contains("anonymous")
        );
    }
}

#[test]
fn a_name_stays_when_the_source_renames_or_moves_its_operation() {
    let (project, _) = imported(source().to_string());
    let mut document = source();
    document["paths"]["/jars"]["get"]["operationId"] = "all".into();
    let add = document["paths"]["/jars"]
        .as_object_mut()
        .unwrap()
        .remove("post");
    document["paths"]["/v2/jars"] = json!({"post": add});
    update(&project, &document);
    assert_eq!(ids(&project), ["jars.add", "jars.list"]);
    assert!(project.read(ADD).contains("/v2/jars"));
}

#[test]
fn what_the_user_deleted_or_did_not_choose_stays_away() {
    let project = Project::empty();
    let mut document = source();
    project.write("document", document.to_string());
    project
        .run(&["import", "document", "--tag", "jars"])
        .exits(0);
    std::fs::remove_file(project.path(ADD)).unwrap();
    document["paths"]["/lids"] = json!({"get": {"operationId": "lids", "tags": ["lids"]}});
    update(&project, &document);
    assert_eq!(ids(&project), ["jars.list"]);
}

#[test]
fn a_type_that_the_user_renamed_gets_the_changes() {
    let (project, _) = imported(source().to_string());
    for (path, text) in project.files("operations") {
        project.write(
            &format!("operations/{}", path.display()),
            text.replace("Jar", "Pot"),
        );
    }
    let mut document = source();
    document["components"]["schemas"]["Jar"]["required"] = json!(["name"]);
    update(&project, &document);
    let types = &project.json("generated/contract.json")["$defs"];
    assert_eq!(
        (&types["Pot"]["required"], &types["Jar"]),
        (&json!(["name"]), &Value::Null)
    );
    document["paths"]["/pots"] =
        json!({"get": {"responses": document["paths"]["/jars"]["get"]["responses"]}});
    update(&project, &document);
    document["components"]["schemas"]["Jar"]["title"] = "A jar".into();
    assert_eq!(update(&project, &document), ["changed types Pot [/title]"]);
    assert_eq!(
        project.json("generated/contract.json")["$defs"]["Jar"]["$ref"],
        "#/$defs/Pot"
    );
}

#[test]
fn nothing_is_written_if_the_result_would_not_build() {
    let (project, _) = imported(source().to_string());
    project.edit(
        ADD,
        "cli: jars add",
        "cli: {path: [jars, add], flags: {size: litres}}",
    );
    let mut document = source();
    document["paths"]["/jars"]["post"]["parameters"] = json!([]);
    project.write("document", document.to_string());
    let before = project.files("");
    project
        .run(&["import", "document", "--update"])
        .exits(3)
        .says("nothing was written");
    assert_eq!(project.files(""), before);
}
