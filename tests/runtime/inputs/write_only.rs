//! An approver and `--dry-run` are shown all of an input but its `writeOnly` values.

use serde_json::{Value, json};

use super::{faults, record};
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::support::{OPEN, Server, compile, outcome, parse, yaml};

const SETTINGS: &str = "name: fixture\nallow: [large-catalog]\n";
const SECRET: &str = "s3cret";

#[tokio::test]
async fn exactly_what_is_write_only_is_hidden() {
    let cases = yaml(include_str!("write_only.yaml"));
    let records = cases.iter().enumerate().map(|(at, case)| {
        format!(
            "---\nid: case{at}\ndescription: Is held.\neffect: mutation\nidempotency: required\n\
             task: immediate\napproval: policy_may_require\nprogrammatic: direct_only\n\
             inputSchema: {}\nbindings: {{rest: POST /case{at}, mcp: case{at}, cli: case{at}}}\n",
            case["schema"]
        )
    });
    let program = Program::new(compile(SETTINGS, &records.collect::<String>()));
    let process = program.start(&mut program.serve(""));
    let server = process.server().await;
    let ada = Customer::new(&program, &server, "--name ada --kind agent");
    let rita = Customer::new(
        &program,
        &server,
        "--name rita --kind human --scope ops:approve",
    );
    for (at, case) in cases.iter().enumerate() {
        for (index, shown) in case["shown"].as_array().unwrap().iter().enumerate() {
            let (id, input) = (
                format!("case{at}"),
                shown.to_string().replace("(hidden)", SECRET),
            );
            let dry = server
                .cli(&[&id, "--dry-run", "--input-json", &input])
                .await;
            assert_eq!(outcome(&dry).unwrap()["body"], *shown);

            let held = ada.call(&id, &format!("{at}.{index}"), parse(&input)).await;
            let approval = &held.unwrap_err()["data"]["approvalId"];
            let inbox = rita.inbox().await;
            let seen = &inbox.iter().find(|it| it["id"] == *approval).unwrap()["input"];
            for (name, value) in shown.as_object().unwrap() {
                assert_eq!(seen[name], *value, "{id}: {seen}");
            }
        }
    }
}

#[tokio::test]
async fn a_costly_name_hides_nothing_else_or_is_refused() {
    let slow = "{'^(?!-)([a-z0-9]+-?)+_secret$': {type: string, writeOnly: true}}";
    let records = format!(
        "id: pay\ndescription: Is held.\neffect: mutation\nidempotency: required\n\
         task: immediate\napproval: policy_may_require\nprogrammatic: direct_only\n\
         bindings: {{rest: POST /pay}}\ninputSchema:\n  properties:\n\
         \x20   labels: {{type: object, patternProperties: {slow}}}\n\
         \x20   either: {{anyOf: [object, {{type: object, patternProperties: {slow}}}]}}\n\
         \x20   amount: integer\n"
    );
    let program = Program::new(compile(SETTINGS, &records));
    let process = program.start(&mut program.serve(""));
    let server = process.server().await;
    let ada = Customer::new(&program, &server, "--name ada --kind agent");
    let rita = Customer::new(
        &program,
        &server,
        "--name rita --kind human --scope ops:approve",
    );
    // It takes most of the budget to validate this.
    let input = json!({"labels": {"a".repeat(20): "x"}, "amount": 5000});
    let held = ada.call("pay", "1", input.clone()).await;
    assert_eq!(held.unwrap_err()["code"], "approval_required");
    // The first branch makes this valid, and only the second has the pattern.
    let unclear = json!({"either": {"a".repeat(40): "x"}, "amount": 5000});
    let refused = faults(ada.call("pay", "2", unclear).await);
    assert_eq!(refused, [" takes too long to match its patterns"]);
    let inbox = rita.inbox().await;
    assert_eq!(
        Vec::from_iter(inbox.iter().map(|it| &it["input"])),
        [&input]
    );
}

const EVERYWHERE: &str = "
types:
  Secret: {type: string, writeOnly: true}
---
id: send
description: Has secrets in every place.
effect: read
inputSchema:
  required: [code]
  properties:
    code: Secret
    pins: {type: array, items: integer, writeOnly: true}
    filter: {type: object, properties: {name: string, keys: {type: array, items: string, writeOnly: true}}}
    key: Secret
    note: string
    password: Secret
bindings:
  cli: send
  rest:
    method: POST
    path: /send/{code}
    encoding: form
    fields: {pins: {in: query}, filter: {in: query}, key: {in: header, name: X-Key}}
";

async fn dry_run(settings: &str, records: &str, command: &[&str], input: Value) -> Value {
    let server = Server::at(compile(settings, records), "http://127.0.0.1:1".to_owned());
    let input = input.to_string();
    let run = server
        .cli(&[command, &["--dry-run", "--input-json", &input]].concat())
        .await;
    assert!(!run.stdout.contains(SECRET), "{}", run.stdout);
    outcome(&run).unwrap()
}

#[tokio::test]
async fn a_dry_run_hides_them_wherever_they_travel() {
    let input = json!({
        "code": SECRET, "pins": [1, 2], "filter": {"name": "n", "keys": [SECRET]},
        "key": SECRET, "note": "n", "password": SECRET,
    });
    let shown = dry_run(OPEN, EVERYWHERE, &["send"], input).await;
    let query = "pins=(hidden)&filter%5Bname%5D=n&filter%5Bkeys%5D=(hidden)";
    assert_eq!(
        shown["url"],
        format!("http://127.0.0.1:1/send/(hidden)?{query}")
    );
    assert_eq!(shown["headers"]["x-key"], "(hidden)");
    assert_eq!(shown["body"], "note=n&password=(hidden)");
}

#[tokio::test]
async fn a_value_that_a_binding_may_make_secret_is_hidden_in_a_plan() {
    let schema = "{type: object, properties: {user: string, value: string}, \
                  dependentSchemas: {user: {properties: {value: {writeOnly: true}}}}}";
    let records = record("step", schema) + "workflow: true\n";
    let plan = json!({"nodes": [
        {"id": "a", "operation": "step", "input": {"it": {"value": "n"}}},
        {"id": "b", "operation": "step", "input": {"it": {"value": SECRET}},
         "bind": {"/it/user": {"from": "a", "pointer": "/user"}}},
    ]});
    let program = Program::new(compile(SETTINGS, &records));
    let process = program.start(&mut program.serve(""));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind human");
    let prepared = ada
        .server
        .rest("POST /_ops/plans", plan.clone())
        .await
        .unwrap();
    let dry = dry_run(SETTINGS, &records, &["ops", "plans", "prepare"], plan).await;
    for nodes in [&prepared["nodes"], &dry["body"]["nodes"]] {
        let values = [0, 1].map(|at| &nodes[at]["input"]["it"]["value"]);
        assert_eq!(values, ["n", "(hidden)"]);
    }
    let nameless = json!({"nodes": [{"id": "a", "op": "step", "input": {"it": SECRET}}]});
    let dry = dry_run(SETTINGS, &records, &["ops", "plans", "prepare"], nameless).await;
    assert_eq!(dry["body"]["nodes"][0]["input"], json!({"it": "(hidden)"}));
}
