//! Input that gives no records.

use serde_json::json;

use super::answering;
use crate::support::Project;

#[track_caller]
fn refused(document: impl AsRef<[u8]>, code: &str, says: &str) {
    let project = Project::empty();
    project.write("api.yaml", document);
    let report = project
        .run(&["import", "api.yaml", "--format", "json"])
        .exits(3)
        .json();
    let found = &report["diagnostics"][0];
    assert_eq!(
        (&found["code"], &found["file"]),
        (&json!(code), &json!("api.yaml")),
        "{found}"
    );
    assert!(found["message"].as_str().unwrap().contains(says), "{found}");
    assert_eq!(std::fs::read_dir(project.root()).unwrap().count(), 1);
}

#[test]
fn what_is_no_description_is_named() {
    refused("", "invalid-syntax", "the file is empty");
    refused(b"openapi: \xe9", "invalid-encoding", "not UTF-8");
    refused("swagger: '1.2'\npaths: {}", "invalid-value", "`1.2`");
    refused("openapi: 4.0.0", "invalid-value", "`4.0.0`");
    refused(
        "<html>Not found</html>",
        "invalid-value",
        "neither an OpenAPI document nor",
    );
    refused(
        "openapi: 3.0.0\nopenapi: 3.1.0",
        "duplicate-key",
        "`openapi`",
    );
}

#[test]
fn a_truncated_document_is_named() {
    let whole = answering(json!({})).to_string();
    refused(
        &whole[..whole.len() - 3],
        "invalid-syntax",
        "not valid YAML or JSON",
    );
    refused(
        "openapi: 3.0.0\ninfo: {title: A}\npaths:\n",
        "invalid-value",
        "no operations",
    );
    let text = std::fs::read_to_string(super::case("awkward.yaml")).unwrap();
    refused(
        &text[..text.find("    Jar:").unwrap()],
        "invalid-value",
        "broken or cut short",
    );
    let dangling = answering(json!({"$ref": "#/components/schemas/A"}));
    refused(
        dangling.to_string(),
        "invalid-value",
        "`#/components/schemas/A` names nothing",
    );
}

#[test]
fn a_cycle_is_named() {
    let to = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let mut document = answering(to("A"));
    document["components"] = json!({"schemas": {"A": to("B"), "B": to("A")}});
    refused(
        document.to_string(),
        "reference-cycle",
        "schemas/A → #/components/schemas/B",
    );
    document["components"] =
        json!({"schemas": {"A": {"allOf": [to("B")]}, "B": {"allOf": [to("A")]}}});
    refused(document.to_string(), "reference-cycle", "A → B → A");
    refused(
        "openapi: 3.0.0\npaths: {/a: {$ref: '#/paths/~1a'}}",
        "reference-cycle",
        "#/paths/~1a",
    );
    refused(
        "openapi: 3.0.0\npaths: &all {/a: *all}",
        "invalid-syntax",
        "inside the value that it names",
    );
}

#[test]
fn nothing_is_overwritten_and_nothing_is_added_to_a_clash() {
    let project = Project::empty();
    project.write("document", answering(json!({})).to_string());
    project
        .run(&["import", "missing"])
        .exits(4)
        .says("could not read");
    project.write("operations/a/get.yaml", "# mine\n");
    let before = project.files("");
    project
        .run(&["import", "document"])
        .exits(4)
        .says("get.yaml exists already");
    assert_eq!(project.files(""), before);

    std::fs::remove_dir_all(project.path("operations")).unwrap();
    project.write(
        "operations/mine.yaml",
        "id: mine\neffect: read\nbindings: {rest: GET /a}\n",
    );
    let before = project.files("");
    project
        .run(&["import", "document"])
        .exits(3)
        .says("duplicate-route");
    assert_eq!(project.files(""), before);
}
