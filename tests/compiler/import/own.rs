//! Importing what opgen wrote.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{case, imported};
use crate::support::{Project, REPOSITORY};

#[track_caller]
/// From the complete document, where that is another.
pub fn comes_back(output: &Path) {
    let read = |name| {
        fs::read_to_string(output.join(name))
            .unwrap()
            .replace("\r\n", "\n")
    };
    let (project, report) = imported(read(if output.join("internal").exists() {
        "internal/openapi.json"
    } else {
        "openapi.json"
    }));
    assert_eq!(
        (&report["skipped"], &report["changed"]),
        (&json!([]), &json!([]))
    );
    let (before, after) = (
        read("contract.json"),
        project.read("generated/contract.json"),
    );
    let diff = similar::TextDiff::from_lines(&before, &after);
    assert!(before == after, "{}", diff.unified_diff());
    assert!(
        project
            .files("operations")
            .values()
            .all(|text| !text.contains("# Review"))
    );
}

#[test]
fn the_example_comes_back_byte_for_byte() {
    let (root, project) = (Path::new(REPOSITORY), Project::empty());
    for entry in fs::read_dir(root.join("operations"))
        .unwrap()
        .map(Result::unwrap)
    {
        project.write(
            &format!("operations/{}", entry.file_name().display()),
            fs::read(entry.path()).unwrap(),
        );
    }
    project.write("Cargo.toml", "");
    project.write("opgen.yaml", fs::read(root.join("opgen.yaml")).unwrap());
    project.edit("opgen.yaml", "emit: [", "emit: [internal, ");
    project.run(&["build"]).exits(0);
    comes_back(&project.path("generated"));
}

#[test]
fn every_key_and_rest_form_comes_back() {
    let project = Project::with(&fs::read_to_string(case("every-key.yaml")).unwrap());
    let about = "name: cellar\ntitle: Jam\nversion: 1.10\ndescription: Jars.\nservers: [https://a.example/v1/]";
    for auth in [
        "basic",
        "{header: X-Key, prefix: Token}",
        "[{query: k}, {cookie: s}, {all: [bearer, {header: X-App}]}]",
    ] {
        project.write("opgen.yaml", format!("{about}\nauth: {auth}\n"));
        project.run(&["build"]).exits(0);
        comes_back(&project.path("generated"));
    }
}

#[test]
fn the_records_of_the_other_cases_come_back() {
    let full = Path::new(REPOSITORY).join("tests/cases/records/full.yaml");
    let project = Project::built(&fs::read_to_string(full).unwrap());
    comes_back(&project.path("generated"));
}

#[test]
fn every_body_response_and_stream_comes_back() {
    let records = Path::new(REPOSITORY).join("tests/runtime/http/records.yaml");
    let project = Project::with(&fs::read_to_string(records).unwrap());
    project.write(
        "operations/b.yaml",
        fs::read(case("every-place.yaml")).unwrap(),
    );
    project.write("opgen.yaml", "name: depot\nservers: [/api]\n");
    project.run(&["build"]).exits(0);
    comes_back(&project.path("generated"));
}

#[test]
fn a_service_with_no_tokens_comes_back() {
    let project = Project::with("id: a\neffect: read\nbindings: {rest: GET /a}\n");
    project.write("opgen.yaml", "auth: none\n");
    project.run(&["build"]).exits(0);
    comes_back(&project.path("generated"));
}

#[test]
fn tools_keep_their_policy() {
    let output = Path::new(REPOSITORY).join("generated");
    let (project, report) = imported(fs::read(output.join("mcp.json")).unwrap());
    assert_eq!(report["skipped"], json!([]));
    let policy = |tools: serde_json::Value, name: &str| {
        let tool = tools["tools"]
            .as_array()
            .unwrap()
            .iter()
            .find(|tool| tool["name"] == name);
        tool.unwrap()["_meta"].clone()
    };
    let original = serde_json::from_slice(&fs::read(output.join("mcp.json")).unwrap()).unwrap();
    let mut original = policy(original, "launch_service");
    // A list has the schema of the task's view, so the record's output may be anything.
    original["dev.opgen/policy"]["taskWrapped"] = true.into();
    assert_eq!(
        original["dev.opgen/policy"]["approval"],
        "policy_may_require"
    );
    assert_eq!(
        policy(project.json("generated/mcp.json"), "launch_service"),
        original
    );
}
