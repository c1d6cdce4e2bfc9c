//! JSON that is too deep to be read back: none is stored, and a row that holds some ends.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use hosting_api::runtime::Context;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Executor};

use super::customer::Customer;
use super::shop::{Shop, code, text};
use crate::server::process::Program;
use crate::support::{Server, compile, service};

fn nested(levels: usize) -> Value {
    (0..levels).fold(json!(0), |inner, _| json!([inner]))
}

const RECORDS: &str = "
id: now
description: Answers with so many levels.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
workflow: true
inputSchema: {type: object, properties: {levels: integer, a: {}}}
outputSchema: {}
bindings: {rest: POST /now}
---
id: later
description: The same as a task.
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
inputSchema: {type: object, properties: {levels: integer}}
outputSchema: {}
bindings: {rest: POST /later}
";

#[tokio::test]
async fn nothing_is_stored_that_could_not_be_read_back() {
    let documents = compile("name: fixture\n", RECORDS);
    let (program, runs) = (
        Program::on_chosen_backend(documents).await,
        Arc::new(AtomicUsize::new(0)),
    );
    let counted = Arc::clone(&runs);
    let handler = move |_: Context, input: Value| {
        counted.fetch_add(1, SeqCst);
        std::future::ready(Ok(nested(input["levels"].as_u64().unwrap() as usize)))
    };
    let service = service(documents, handler).limits(|it| it.max_depth = 500);
    let service = service
        .store(&program.backend.store)
        .engine(&program.backend.engine);
    let server = Server::start(documents, service).await;
    let ada = Customer::new(&program, &server, "--name ada --kind agent");

    for _ in ["first", "repeat"] {
        assert_eq!(
            ada.call("now", "a", json!({"levels": 126})).await,
            Ok(nested(126))
        );
        assert_eq!(
            code(ada.call("now", "b", json!({"levels": 127})).await),
            "outcome_unknown"
        );
    }
    let task = ada.start("later", "c", json!({"levels": 200})).await;
    let problem = &ada.result(&task).await["problem"];
    assert_eq!(
        problem["detail"],
        "The handler's answer nests too deep to be stored."
    );
    assert_eq!(runs.load(SeqCst), 3);

    // The first output fits its own row, and neither the plan's nor the second node's input.
    let nodes = json!([
        {"id": "deep", "operation": "now", "input": {"levels": 126}},
        {"id": "deeper", "operation": "now", "bind": {"/a/b": {"from": "deep", "pointer": ""}}},
    ]);
    for (count, key) in [(1, "d"), (2, "e")] {
        let draft = json!({"nodes": nodes.as_array().unwrap()[..count]});
        let plan = ada.server.rest("POST /_ops/plans", draft).await.unwrap();
        let route = format!("_ops/plans/{}/apply", text(&plan["id"]));
        let task = ada
            .start(&route, key, json!({"digest": plan["digest"]}))
            .await;
        let result = ada.result(&task).await;
        match count {
            1 => assert_eq!(result["output"]["status"], "succeeded"),
            _ => assert_eq!(
                result["problem"]["data"]["nodes"][1]["problem"]["code"],
                "invalid_input"
            ),
        }
    }
}

#[tokio::test]
async fn a_row_that_can_not_be_read_ends_and_holds_up_no_other() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let mut store = shop.program.backend.connect().await;
    let mut spoil = async |table: &str, column: &str, rows: &str| {
        let update = format!(
            "UPDATE {table} SET {column} = '{}' WHERE {rows}",
            nested(130)
        );
        assert_eq!(
            store
                .execute(AssertSqlSafe(update))
                .await
                .unwrap()
                .rows_affected(),
            1
        );
    };

    ada.call("pay", "a", json!({})).await.unwrap();
    spoil("opgen_runs", "answer", "call_key = 'a'").await;
    assert_eq!(
        code(ada.call("pay", "a", json!({})).await),
        "outcome_unknown"
    );

    let blind = ada.held("b", json!({})).await;
    spoil("opgen_approvals", "input", "call_key = 'b'").await;
    assert_eq!(code(rita.approve(&blind).await), "conflict");

    let task = ada.start("launch", "c", json!({})).await;
    spoil("opgen_inputs", "input", "1 = 1").await;
    rita.judge("approve").await;
    let problem = &ada.result(&task).await["problem"];
    assert_eq!(problem["detail"], "The task's stored input can't be read.");
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}
