//! Deprecation, optional keys, jobs and unknown members, on each interface.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use hosting_api::runtime::Context;
use hosting_api::runtime::generated::Documents;
use serde_json::{Value, json};

use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{code, text};
use crate::support::{Server, answer, compile, outcome, parse, service, tool_result, untyped};

const RECORDS: &str = "types:
  Point: {type: object, properties: {x: integer}}
traits:
  write: {description: Runs., effect: mutation, task: immediate, approval: never, programmatic: direct_only, outputSchema: {}}
---
id: notes.old
description: Reads.
deprecated: {since: 2026-12-01, sunset: 2027-06-01, use: notes.add}
effect: read
bindings: {rest: GET /old, mcp: old, cli: old}
---
id: notes.older
deprecated: true
effect: read
bindings: {rest: GET /older}
---
id: notes.add
use: [write]
idempotency: optional
inputSchema: {properties: {at: Point, job: string, key: string}}
bindings: {rest: POST /add, mcp: add_note, cli: notes add}
---
id: jobs.sweep
use: [write]
idempotency: required
task: durable
bindings: {rest: {omit: A job.}}
---
id: jobs.guarded
use: [write]
idempotency: required
task: durable
approval: policy_may_require
scopes: [guard]
bindings: {rest: {omit: A job.}}
";

static DOCUMENTS: LazyLock<Documents> =
    LazyLock::new(|| compile("name: fixture\nunknownMembers: refuse\n", RECORDS));

/// Each run answers with its number, or with what came of starting the job that its input names.
async fn start() -> (Customer, Program) {
    let (program, runs) = (
        Program::on_chosen_backend(*DOCUMENTS).await,
        AtomicU64::new(0),
    );
    let handler = move |context: Context, input: Value| {
        let run = runs.fetch_add(1, SeqCst);
        async move {
            let Some(job) = input["job"].as_str() else {
                return Ok(json!({"run": run}));
            };
            let started = context
                .enqueue(untyped(job), &json!({}), input["key"].as_str())
                .await;
            Ok(started.map_or_else(|it| json!({"refused": it.code()}), |it| json!(it)))
        }
    };
    let service = service(*DOCUMENTS, handler)
        .store(&program.backend.store)
        .engine(&program.backend.engine);
    let server = Server::start(*DOCUMENTS, service).await;
    (
        Customer::new(&program, &server, "--name ada --kind agent"),
        program,
    )
}

#[tokio::test]
async fn every_answer_of_a_deprecated_operation_has_the_headers_and_the_other_interfaces_say_so() {
    let (Customer { server, .. }, _program) = start().await;
    let headers = async |server: &Server, line| {
        let response = server.request(line).send().await.unwrap();
        ["deprecation", "sunset"]
            .map(|name| Some(response.headers().get(name)?.to_str().unwrap().to_owned()))
    };
    let both = ["@1796083200", "Tue, 01 Jun 2027 00:00:00 GMT"].map(|it| Some(it.to_owned()));
    assert_eq!(headers(&server, "GET /old").await, both);
    assert_eq!(
        headers(&server.with_token("forged"), "GET /old").await,
        both
    );
    assert_eq!(
        headers(&server, "GET /older").await,
        [Some("@0".to_owned()), None]
    );
    assert_eq!(headers(&server, "POST /add").await, [None, None]);

    let notice =
        |name| format!("Deprecated. It may be gone from 2027-06-01. Use `{name}` instead.");
    let tools = server.rpc("tools/list", json!({})).await;
    assert_eq!(
        tools["result"]["tools"][1]["description"],
        notice("add_note") + " Reads."
    );
    assert!(
        server
            .cli(&["--help"])
            .await
            .stdout
            .contains("(deprecated) Reads")
    );
    assert!(
        server
            .cli(&["old", "--help"])
            .await
            .stdout
            .contains(&notice("notes add"))
    );
    let ran = server.cli(&["old"]).await;
    assert_eq!(
        (ran.status, parse(&ran.stderr)),
        (0, json!({"warning": notice("notes add")}))
    );
    assert_eq!(server.cli(&["ops", "verify"]).await.status, 0);
}

#[tokio::test]
async fn an_optional_key_is_honoured_on_every_interface_and_without_one_each_call_runs() {
    let (ada, _program) = start().await;
    let (server, run) = (&ada.server, |number: u64| Ok(json!({"run": number})));
    let mcp = async |arguments| Ok(server.mcp("add_note", arguments).await?["result"].take());
    assert_eq!(ada.call("add", "k", json!({})).await, run(0));
    assert_eq!(mcp(json!({"idempotencyKey": "k"})).await, run(0));
    assert_eq!(
        outcome(
            &server
                .cli(&["notes", "add", "--idempotency-key", "k"])
                .await
        ),
        run(0)
    );
    assert_eq!(
        code(ada.call("add", "k", json!({"key": "other"})).await),
        "idempotency_key_reused"
    );
    assert_eq!(
        code(ada.call("add", "", json!({})).await),
        "idempotency_key_required"
    );
    assert_eq!(server.rest("POST /add", json!({})).await, run(1));
    assert_eq!(mcp(json!({})).await, run(2));
    assert_eq!(mcp(json!({"idempotencyKey": null})).await, run(3));
    assert_eq!(outcome(&server.cli(&["notes", "add"]).await), run(4));
    let misled = server.rpc_request("tools/call", json!({"name": "add_note", "arguments": {}}));
    let reply = answer(misled.header("idempotency-key", "k")).await.unwrap();
    assert!(text(&tool_result(&reply).unwrap_err()["detail"]).contains("`idempotencyKey`"));
}

#[tokio::test]
async fn a_nested_member_that_is_not_named_is_refused_alike() {
    let (Customer { server, .. }, _program) = start().await;
    let input = json!({"at": {"x": 1, "y": 2}});
    let refusal = server.rest("POST /add", input.clone()).await.unwrap_err();
    assert_eq!(
        (&refusal["code"], &refusal["errors"][0]["pointer"]),
        (&json!("invalid_input"), &json!("/at/y"))
    );
    assert_eq!(
        server.mcp("add_note", input.clone()).await.unwrap_err(),
        refusal
    );
    assert_eq!(
        outcome(
            &server
                .cli(&["notes", "add", "--input-json", &input.to_string()])
                .await
        ),
        Err(refusal)
    );
}

#[tokio::test]
async fn only_a_handler_starts_a_job_once_for_a_key_and_under_its_policy() {
    let (ada, program) = start().await;
    let enqueue = async |caller: &Customer, job: &str, key: Value| {
        let mut input = json!({"job": job, "key": key});
        input.as_object_mut().unwrap().retain(|_, it| !it.is_null());
        caller.server.rest("POST /add", input).await.unwrap()
    };
    let invoked = outcome(
        &ada.server
            .cli(&["ops", "invoke", "jobs.sweep", "--idempotency-key", "k"])
            .await,
    );
    assert!(text(&invoked.unwrap_err()["detail"]).contains("only handlers start it"));

    // The caller's own use of the key is another matter.
    ada.call("add", "k", json!({})).await.unwrap();
    let task = text(&enqueue(&ada, "jobs.sweep", json!("k")).await["id"]);
    assert_eq!(enqueue(&ada, "jobs.sweep", json!("k")).await["id"], task);
    assert!(ada.result(&task).await["output"]["run"].is_u64());
    assert_eq!(
        enqueue(&ada, "jobs.sweep", Value::Null).await["refused"],
        "idempotency_key_required"
    );
    assert_eq!(
        enqueue(&ada, "notes.add", json!("l")).await["refused"],
        "internal"
    );
    assert_eq!(
        enqueue(&ada, "jobs.guarded", json!("m")).await["refused"],
        "forbidden"
    );
    let guard = Customer::new(
        &program,
        &ada.server,
        "--name guard --kind agent --scope guard",
    );
    let first = enqueue(&guard, "jobs.sweep", json!("m")).await;
    assert!(first["id"].is_string(), "{first}");
    assert_eq!(
        enqueue(&guard, "jobs.guarded", json!("m")).await["status"],
        "awaiting_approval"
    );
}
