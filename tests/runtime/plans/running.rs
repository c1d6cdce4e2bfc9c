//! Each node passes the call path on the facts of its own turn, and the plan accounts for all.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;

use super::{node, open, open_with, states};
use crate::state::shop::{code, text};

#[tokio::test]
async fn nodes_run_side_by_side_and_one_that_waits_holds_no_worker() {
    let shop = open_with(|limits| limits.max_tasks = 2).await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let nodes = json!([
        node("held", "buy", "", &[]),
        node("gate", "build", "wait", &[]),
        node("left", "build", "wait", &["gate"]),
        node("right", "pay", "wait", &["gate"]),
        node("last", "pay", "", &["held", "left", "right"]),
    ]);
    let plan = ada.prepare(nodes).await.unwrap();
    let task = ada.begin(&plan).await;
    // Nodes start in any order, so the gate keeps a worker free until `held` has had its turn.
    let states = |gate, it| {
        format!("held: awaiting_approval, gate: {gate}, left: {it}, right: {it}, last: pending")
    };
    rita.until(&plan, &states("running", "pending")).await;
    shop.till.go.add_permits(1);
    let shown = rita.until(&plan, &states("succeeded", "running")).await;
    let view = ada.ops(&format!("GET tasks/{task}")).await.unwrap();
    assert_eq!(
        (&view["needsPerson"], &shown["status"]),
        (&json!(true), &view["status"])
    );
    let asked = &rita.inbox().await[0];
    let early = ada.ops(&format!("GET tasks/{task}/result")).await;
    assert_eq!(early.unwrap_err()["data"]["approvalId"], asked["id"]);
    assert_eq!(
        json!([asked["planId"], asked["nodeId"], asked["id"]]),
        json!([plan["id"], "held", shown["nodes"][0]["approvalId"]])
    );
    assert_eq!(ada.remaining().await, 70);

    rita.judge("approve").await;
    assert_eq!(ada.status(&task).await, "running");
    shop.till.go.add_permits(2);
    let done = ada.result(&task).await["output"].clone();
    assert_eq!((shop.runs(), ada.remaining().await), (5, json!(50)));
    assert_eq!(done["nodes"][4]["output"], json!({"run": 5}));
    for node in done["nodes"].as_array().unwrap() {
        let line = format!("GET receipts/{}", text(&node["receiptId"]));
        let receipt = ada.ops(&line).await.unwrap();
        assert_eq!(
            json!([
                receipt["planId"],
                receipt["nodeId"],
                receipt["operation"],
                receipt["price"]
            ]),
            json!([plan["id"], node["id"], node["operation"], 10])
        );
        assert_eq!(receipt["approver"] == "rita", node["id"] == "held");
    }
}

#[tokio::test]
async fn a_failure_stops_only_what_depends_on_it() {
    let shop = open().await;
    let ada = shop.agent();
    let nodes = json!([
        node("a", "pay", "", &[]),
        node("b", "build", "declined", &["a"]),
        node("c", "pay", "", &["b"]),
        node("d", "pay", "", &["c", "a"]),
        node("e", "pay", "wait", &[]),
        node("f", "pay", "", &["e"]),
    ]);
    let plan = ada.prepare(nodes).await.unwrap();
    let task = ada.begin(&plan).await;
    let meanwhile = "a: succeeded, b: declined, c: skipped, d: skipped, e: running, f: pending";
    let shown = ada.until(&plan, meanwhile).await;
    let cause = "It never started: node `b` did not succeed.";
    assert_eq!(shown["nodes"][3]["problem"]["detail"], cause);

    shop.till.go.add_permits(1);
    let problem = ada.result(&task).await["problem"].clone();
    assert_eq!(
        problem["detail"],
        "The plan failed, and nothing was rolled back. Done: a, e, f. Failed: b (declined). \
         Never started: c, d."
    );
    assert_eq!(
        states(&problem["data"]),
        states(&ada.plan(&plan).await.unwrap())
    );
    assert_eq!(ada.status(&task).await, "failed");
    assert_eq!((shop.runs(), ada.remaining().await), (4, json!(70)));
}

#[tokio::test]
async fn cancelling_says_what_was_done_and_what_was_not() {
    let shop = open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let nodes = json!([
        node("a", "pay", "", &[]),
        node("b", "launch", "", &["a"]),
        node("c", "build", "wait", &[]),
        node("d", "build", "stubborn", &[]),
        node("e", "pay", "", &["d"]),
    ]);
    let plan = ada.prepare(nodes).await.unwrap();
    let task = ada.begin(&plan).await;
    let before = "a: succeeded, b: awaiting_approval, c: running, d: running, e: pending";
    ada.until(&plan, before).await;
    let view = ada.ops(&format!("POST tasks/{task}/cancel")).await.unwrap();
    assert_eq!(
        json!([view["done"], view["needsPerson"]]),
        json!([false, false])
    );
    let asked = "a: succeeded, b: cancelled, c: cancelled, d: running, e: skipped";
    ada.until(&plan, asked).await;
    assert!(rita.inbox().await.is_empty());

    shop.till.go.add_permits(1);
    assert_eq!(
        ada.result(&task).await["problem"]["detail"],
        "The plan was cancelled, and nothing was rolled back. Done: a, d. Cancelled: b, c. \
         Never started: e."
    );
    assert_eq!(ada.plan(&plan).await.unwrap()["status"], "cancelled");
    assert_eq!((shop.runs(), ada.remaining().await), (3, json!(80)));

    let plan = ada
        .prepare(json!([node("a", "buy", "", &[])]))
        .await
        .unwrap();
    let task = ada.begin(&plan).await;
    ada.until(&plan, "a: awaiting_approval").await;
    let view = ada.ops(&format!("POST tasks/{task}/cancel")).await.unwrap();
    assert_eq!(view["status"], "cancelled");
}

#[tokio::test]
async fn a_signature_authorises_nothing() {
    let shop = open().await;
    for (change, ending) in [
        ("revoke", "unauthenticated"),
        ("raise", "conflict"),
        ("close", "forbidden"),
        ("cut", "over_budget"),
    ] {
        shop.till.price.store(10, SeqCst);
        let (ada, watcher, before) = (shop.agent(), shop.reviewer(), shop.runs());
        let nodes = json!([
            node("a", "build", "wait", &[]),
            node("b", "pay", "", &["a"]),
            node("c", "pay", "", &["b"]),
        ]);
        let plan = ada.prepare(nodes).await.unwrap();
        let task = ada.begin(&plan).await;
        shop.until_runs(before + 1).await;
        match change {
            "revoke" => drop(shop.admin(&format!("tokens revoke {}", ada.token_id))),
            "raise" => shop.till.price.store(11, SeqCst),
            "close" => shop.till.price.store(0, SeqCst),
            _ => drop(shop.admin("budgets set ada 19")),
        }
        shop.till.go.add_permits(1);
        let ended = states(&watcher.result(&task).await["problem"]["data"]);
        assert_eq!(ended, format!("a: succeeded, b: {ending}, c: skipped"));
        assert_eq!(shop.runs(), before + 1, "{change}");
    }

    let audit = json!({"id": "b", "operation": "audit", "input": {"count": 1}, "after": ["a"]});
    let auditor = shop.customer("--name ada --kind agent --scope audit");
    let plan = auditor
        .prepare(json!([node("a", "pay", "", &[]), audit]))
        .await;
    let ended = auditor
        .result(&shop.agent().begin(&plan.unwrap()).await)
        .await;
    assert_eq!(
        states(&ended["problem"]["data"]),
        "a: succeeded, b: forbidden"
    );
}

#[tokio::test]
async fn a_node_is_charged_the_price_of_its_turn_up_to_its_maximum() {
    let shop = open().await;
    let ada = shop.agent();
    let nodes = json!([
        {"id": "a", "operation": "pay", "maxPrice": 12},
        {"id": "b", "operation": "pay", "maxPrice": 11},
    ]);
    let plan = ada.prepare(nodes).await.unwrap();
    shop.till.price.store(12, SeqCst);
    let ended = ada.finish(&plan).await;
    assert_eq!(states(&ended), "a: succeeded, b: conflict");
    let data = json!({"price": 12, "maxPrice": 11});
    assert_eq!(ended["nodes"][1]["problem"]["data"], data);
    assert_eq!(ada.remaining().await, 88);
}

#[tokio::test]
async fn a_plan_that_an_agent_prepared_or_applied_is_an_agents() {
    let shop = open().await;
    let bob = shop.customer("--name bob --kind human");
    let nodes = json!([node("a", "buy", "", &[])]);
    let by_hand = bob.prepare(nodes.clone()).await.unwrap();
    assert_eq!(states(&bob.finish(&by_hand).await), "a: succeeded");

    let by_tool = bob.server.mcp("ops_plans_prepare", json!({"nodes": nodes}));
    let plan = by_tool.await.unwrap();
    bob.begin(&plan).await;
    bob.until(&plan, "a: awaiting_approval").await;

    let plan = bob.prepare(nodes).await.unwrap();
    let arguments = json!({"id": plan["id"], "digest": plan["digest"], "idempotencyKey": "k"});
    bob.server.mcp("ops_plans_apply", arguments).await.unwrap();
    bob.until(&plan, "a: awaiting_approval").await;
    assert_eq!(shop.runs(), 1);
}

#[tokio::test]
async fn only_a_durable_node_runs_again_after_an_attempt_that_may_have_had_an_effect() {
    for (operation, mode, ending, runs) in [
        ("build", "panic-once", "a: succeeded, b: succeeded", 3),
        ("pay", "busy-once", "a: succeeded, b: succeeded", 3),
        ("pay", "panic-once", "a: outcome_unknown, b: skipped", 1),
    ] {
        let shop = open().await;
        let ada = shop.agent();
        let nodes = json!([
            node("a", operation, mode, &[]),
            node("b", "pay", "", &["a"])
        ]);
        let plan = ada.prepare(nodes).await.unwrap();
        let result = ada.result(&ada.begin(&plan).await).await;
        assert_eq!(
            (&*states(&ada.plan(&plan).await.unwrap()), shop.runs()),
            (ending, runs)
        );
        assert_eq!(result["problem"]["code"] == "outcome_unknown", runs == 1);
        let receipt = format!("GET receipts/{}", result["receiptId"].as_str().unwrap());
        let outcome = if runs == 1 { "unknown" } else { "succeeded" };
        assert_eq!(ada.ops(&receipt).await.unwrap()["outcome"], outcome);
        assert_eq!(ada.remaining().await, if runs == 1 { 90 } else { 80 });
    }
}

#[tokio::test]
async fn no_caller_can_spell_a_nodes_key() {
    let shop = open().await;
    let ada = shop.agent();
    let plan = ada
        .prepare(json!([node("a", "pay", "", &[])]))
        .await
        .unwrap();
    ada.finish(&plan).await;
    let select = "SELECT call_key FROM opgen_runs WHERE node_id = 'a'";
    let key = &shop.program.backend.texts(select).await[0];
    let called = ada.server.mcp("pay", json!({"idempotencyKey": key})).await;
    assert_eq!(code(called), "idempotency_key_required");
}
