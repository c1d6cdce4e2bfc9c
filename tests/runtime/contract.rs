//! The contract test and `ops verify`: they pass a faithful service, and name what another gets wrong.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::testing::{ContractTest, contract_test};
use hosting_api::runtime::{Caller, CallerKind, Problem, Service};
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
fn the_mock_and_the_running_example_keep_the_contract() {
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

#[test]
fn the_contract_test_fails_on_an_example_that_never_succeeds() {
    let documents = compile(
        OPEN,
        &format!("errors: {{full: {{status: 422, title: Full}}}}\n---{ADD}errors: [full]"),
    );
    let never = |problem, remedy| {
        format!(
            "- `add`, example 1: it never succeeds ({problem}); mend the handler, or give the test {remedy}"
        )
    };
    let data = r#"the data that it needs with `ContractTest::new(service).before("add", …)`"#;
    let caller = "a caller who may make it with `ContractTest::new(service).caller(…)`";
    assert_eq!(
        findings(documents, |_| Err(Problem::not_found("No"))),
        never("not_found: No", data)
    );
    assert_eq!(
        findings(documents, |_| Err(Problem::conflict("No"))),
        never("conflict: No", data)
    );
    assert_eq!(
        findings(documents, |_| Err(Problem::forbidden("No"))),
        never("forbidden: No", caller)
    );

    let folder = tempfile::tempdir().unwrap();
    let hosting = hosting_server::service(crate::support::data_in(folder.path()));
    let found = contract_test(hosting).unwrap_err().to_string();
    let resize = found
        .lines()
        .find(|it| it.contains("`images.resize`"))
        .unwrap();
    assert!(
        resize.contains("never succeeds (unreadable_image")
            && resize.ends_with(r#".file("artifact_photo", …)`"#),
        "{found}"
    );
}

/// Jars that only a keeper may touch. `name_of` gives the id of a new one.
fn jars(name_of: fn(usize) -> String) -> Service {
    let record = |id, route, input, more| {
        format!(
            "---\nid: {id}\ndescription: Jars.\neffect: mutation\nidempotency: none\ntask: immediate\n\
             approval: never\nprogrammatic: direct_only\nscopes: [jars]\nerrors: [not_found, forbidden]\n\
             inputSchema: {{type: object, properties: {{id: string}}}}\noutputSchema: string\n\
             examples: [{{input: {input}, output: j0}}{more}]\nbindings: {{rest: {route}, mcp: {id}, cli: {id}}}\n"
        )
    };
    let records = [
        record("break", "DELETE /jar", "{id: j0}", ""),
        record(
            "fill",
            "PUT /jar",
            "{id: j0}",
            ", {input: {id: none}, error: not_found}",
        ),
        record("make", "POST /jar", "{}", ""),
    ];
    let jars = Arc::new(Mutex::new(BTreeSet::new()));
    service(
        compile("name: fixture", &records.concat()),
        move |context, input| {
            let (mut jars, id) = (
                jars.lock().unwrap(),
                input["id"].as_str().unwrap_or_default(),
            );
            let new = name_of(jars.len());
            std::future::ready(match context.operation() {
                _ if context.caller().claims::<Keeper>().is_none() => {
                    Err(Problem::forbidden("No keeper"))
                }
                "make" => Ok(json!(jars.replace(new.clone()).unwrap_or(new))),
                "fill" if jars.contains(id) => Ok(json!(id)),
                "break" if jars.remove(id) => Ok(json!(id)),
                _ => Err(Problem::not_found("No jar")),
            })
        },
    )
}

struct Keeper;

#[test]
fn the_contract_test_takes_the_caller_and_the_data_that_examples_need() {
    let failing = |test: ContractTest| {
        let found = test
            .run()
            .err()
            .map(|it| it.to_string())
            .unwrap_or_default();
        let lines = found.lines().skip(1);
        Vec::from_iter(lines.map(|line| line.split("; ").next().unwrap().to_owned()))
    };
    let kept = |service| {
        ContractTest::new(service).caller(Caller::new("ada", CallerKind::Human).with_claims(Keeper))
    };
    let (counted, chosen) = (|| jars(|n| format!("j{n}")), || jars(|n| format!("x{n}")));
    assert_eq!(failing(ContractTest::new(counted())).len(), 3);
    // `fill` succeeds once `make` has, and `break` waits for both.
    assert_eq!(failing(kept(counted())), [""; 0]);

    let never = |id| format!("- `{id}`, example 1: it never succeeds (not_found: No jar)");
    assert_eq!(failing(kept(chosen())), ["fill", "break"].map(never));
    let prepared = ["fill", "break"]
        .into_iter()
        .fold(kept(chosen()), |test, id| {
            test.before(id, async |set_up| {
                if set_up.example == 1 {
                    set_up.input["id"] = set_up.call("make", json!({})).await?;
                }
                Ok(())
            })
        });
    assert_eq!(failing(prepared), [""; 0]);

    let mistaken = kept(counted()).before("fil", async |_| Ok(()));
    assert_eq!(
        failing(mistaken.before("break", async |_| Err("no glass".into()))),
        [
            "- `before` names `fil`, which is no operation with an example",
            "- `break`, example 1: its set-up failed: no glass"
        ]
    );
}

#[test]
fn a_tool_that_is_abridged_or_loses_a_bound_gives_no_false_finding() {
    let link = |n: usize| format!("T{}", n % 300);
    let types = (0..300).map(|n| {
        let members = json!({"a": link(n + 1), "b": link(n * 7), "c": link(n * 11), "d": link(n * 13), "e": link(n * 17), "word": "Word"});
        (link(n), json!({"type": "object", "properties": members}))
    });
    let mut types: Value = types.collect();
    types["Word"] = json!({"enum": Vec::from_iter((0..2000).map(|n| format!("word{n}")))});
    let record = json!({
        "id": "echo", "description": "Answers.", "effect": "read", "outputSchema": "T0",
        "inputSchema": {"type": "object", "properties": {"t": "T0", "n": {"type": "integer", "maximum": 1_u64 << 60}}},
        "bindings": {"rest": "POST /echo", "mcp": "echo", "cli": "echo"},
    });
    let documents = compile(OPEN, &format!("{}\n---\n{record}", json!({"types": types})));
    assert_eq!(findings(documents, Ok), "");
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
        include_str!("../cases/schemas.yaml"),
        include_str!("../cases/shapes.yaml"),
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
