//! The contract test and `ops verify`: they pass a faithful service, and name what another gets wrong.

use hosting_api::runtime::Problem;
use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::testing::contract_test;
use serde_json::{Value, json};

use crate::example::Example;
use crate::support::{OPEN, Server, compile, echo, outcome, parse, service, yaml};

const ADD: &str = "
id: add
description: Add a note.
effect: read
inputSchema: {type: object, properties: {text: {type: string, maxLength: 9}}}
outputSchema: {type: object, required: [text], properties: {text: string}}
examples: [{input: {text: hello}, output: {text: hello}}]
bindings: {rest: POST /notes, mcp: add, cli: add}
";

const COUNT: &str = "---
id: count
description: Count the notes.
effect: read
outputSchema: {type: object}
bindings: {rest: GET /count, mcp: count, cli: count}
";

#[test]
fn the_example_and_its_mock_keep_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    contract_test(hosting_server::service(folder.path().join("data.json"))).unwrap();
    contract_test(hosting_api::mock()).unwrap();

    let example = Example::start();
    let verified = outcome(&example.cli(&example.agent, "ops verify"));
    assert_eq!(verified, Ok(json!({"same": true, "differences": []})));
}

/// What the contract test says of a service that answers each call with `answer` of its input.
fn findings(documents: Documents, answer: fn(Value) -> Result<Value, Problem>) -> String {
    let tested = contract_test(service(
        documents,
        move |_, input| async move { answer(input) },
    ));
    let found = tested
        .err()
        .map(|error| error.to_string())
        .unwrap_or_default();
    found.lines().skip(1).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_contract_test_fails_on_an_extra_a_missing_or_a_different_tool() {
    let documents = compile(OPEN, ADD);
    assert_eq!(findings(documents, Ok), "");
    let edited = |edit: fn(&mut Vec<Value>)| {
        let mut manifest = parse(documents.tools);
        edit(manifest["tools"].as_array_mut().unwrap());
        let tools = manifest.to_string().leak();
        findings(Documents { tools, ..documents }, Ok)
    };

    let extra = edited(|tools| {
        tools.push(tools[0].clone());
        tools[1]["name"] = "wipe".into();
    });
    assert_eq!(extra, "- the tool `wipe` is extra");
    let missing = edited(Vec::clear);
    assert!(
        missing.starts_with("- the tool `add` is missing"),
        "{missing}"
    );
    assert_eq!(
        edited(|tools| tools[0]["inputSchema"]["properties"]["text"]["maxLength"] = 99.into()),
        "- the tool `add` is different at /inputSchema/properties/text/maxLength"
    );
    assert_eq!(
        edited(|tools| tools[0]["description"] = "Remove a note.".into()),
        "- the tool `add` is different at /description"
    );
}

#[test]
fn the_contract_test_fails_on_a_handler_that_breaks_its_record() {
    let documents = compile(OPEN, ADD);
    let unwritten = findings(documents, |_| Err(Problem::not_implemented()));
    let line = |interface| {
        format!("- `add`, example 1: {interface} gave not_implemented: Not implemented")
    };
    assert_eq!(unwritten, ["REST", "MCP", "the CLI"].map(line).join("\n"));
    let invalid = findings(documents, |_| Ok(json!({"text": 5})));
    assert!(
        invalid.starts_with("- `add`, example 1: REST gave internal"),
        "{invalid}"
    );
}

#[tokio::test]
async fn verify_exits_1_and_names_each_difference() {
    let both = format!("{ADD}{COUNT}");
    let at = "/inputSchema/properties/text/maxLength";
    let of_both = |kind| json!([{"what": "route", "name": "count", "kind": kind}, {"what": "tool", "name": "count", "kind": kind}]);
    let differences = async |ours: &str, served: &str| {
        let ran = Server::at(compile(OPEN, ours), echo(served).await.url);
        let ran = ran.cli(&["ops", "verify"]).await;
        assert_eq!(ran.status, 1, "{ran:?}");
        parse(&ran.stdout)["differences"].clone()
    };
    assert_eq!(differences(ADD, &both).await, of_both("extra"));
    assert_eq!(differences(&both, ADD).await, of_both("missing"));
    assert_eq!(
        differences(ADD, &ADD.replace("/notes", "/memos")).await,
        json!([{"what": "route", "name": "add", "kind": "different", "at": "/route"}])
    );
    let longer = differences(ADD, &ADD.replace("maxLength: 9", "maxLength: 99")).await;
    assert_eq!(longer[0]["what"], "route");
    assert_eq!(
        longer[1],
        json!({"what": "tool", "name": "add", "kind": "different", "at": at})
    );
}

/// A tool's schema is rewritten to be portable, which must never look like a difference.
#[test]
fn hard_schemas_give_no_false_finding() {
    let files = [
        include_str!("../../../../tests/cases/schemas.yaml"),
        include_str!("../../../../tests/cases/shapes.yaml"),
    ];
    let mut found = String::new();
    for case in files.into_iter().flat_map(yaml) {
        let accepted = case["accept"].as_array().unwrap().iter();
        let examples = accepted.map(|value| json!({"input": {"value": value}, "output": value}));
        let mut types = case.get("types").cloned().unwrap_or(json!({}));
        types["Subject"] = case["schema"].clone();
        let record = json!({
            "id": "echo",
            "description": "Answers with its value.",
            "deprecated": true,
            "effect": "read",
            "inputSchema": {"type": "object", "properties": {"value": "Subject"}},
            "outputSchema": "Subject",
            "examples": examples.collect::<Value>(),
            "bindings": {"rest": "POST /echo", "mcp": "echo", "cli": "echo"},
        });
        let documents = compile(OPEN, &format!("{}\n---\n{record}", json!({"types": types})));
        let lines = findings(documents, |mut input| Ok(input["value"].take()));
        found.extend(
            lines
                .lines()
                .map(|line| format!("{} {line}\n", case["name"])),
        );
    }
    assert!(found.is_empty(), "{found}");
}
