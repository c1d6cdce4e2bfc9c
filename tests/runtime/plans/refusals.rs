//! Preparing has no effect, and what it refuses it refuses by node and cause.

use serde_json::{Value, json};

use super::{count, node, open, open_with, states};
use crate::state::shop::{code, text};

/// Each fault of an invalid plan as `pointer detail`.
pub fn faults(answer: Result<Value, Value>) -> Vec<String> {
    let problem = answer.unwrap_err();
    assert_eq!(problem["code"], "invalid_input", "{problem}");
    let line = |it: &Value| format!("{} {}", text(&it["pointer"]), text(&it["detail"]));
    problem["errors"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[tokio::test]
async fn preparing_prices_and_signs_and_does_nothing_else() {
    let shop = open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    shop.admin("budgets set ada 15");
    let nodes = json!([node("a", "pay", "", &[]), node("b", "launch", "", &["a"])]);
    let plan = ada.prepare(nodes.clone()).await.unwrap();

    assert_eq!(
        (&plan["status"], &plan["price"]),
        (&json!("prepared"), &json!(20))
    );
    assert_eq!(states(&plan), "a: pending, b: pending");
    let b = &plan["nodes"][1];
    let quote = json!([b["price"], b["needsApproval"], b["dependsOn"]]);
    assert_eq!(quote, json!([10, true, ["a"]]));
    assert_eq!(plan["nodes"][0]["needsApproval"], false);
    let of_a_person = rita.prepare(nodes).await.unwrap();
    assert_eq!(of_a_person["nodes"][1]["needsApproval"], false);
    assert_eq!(ada.plan(&plan).await.as_ref(), Ok(&plan));

    assert_eq!((shop.runs(), ada.remaining().await), (0, json!(15)));
    for table in ["runs", "approvals", "receipts"] {
        assert_eq!(count(&shop, table).await, 0, "{table}");
    }

    let members = ["id", "caller", "digest", "expiresAt", "keyId", "signature"];
    let mut sealed = Value::from_iter(members.map(|name| (name, plan[name].clone())));
    for valid in [true, false] {
        let verdict = ada
            .server
            .rest("POST /_ops/receipts/verify", json!({"receipt": sealed}));
        assert_eq!(verdict.await, Ok(json!({"valid": valid})));
        sealed["digest"] = of_a_person["digest"].clone();
    }
}

#[tokio::test]
async fn every_fault_of_a_plan_names_its_node() {
    let shop = open().await;
    let ada = shop.agent();
    let nodes = json!([
        node("a", "rotate", "", &[]),
        node("a", "ops.plans.apply", "", &["z"]),
        node("c", "refund", "", &[]),
        {"id": "d", "operation": "pay", "input": {"amount": "ten", "tip": 1}},
    ]);
    let lacks = "can't be in a plan, since its record lacks `workflow: true`";
    let mut found = faults(ada.prepare(nodes).await);
    found.sort();
    assert_eq!(
        found,
        [
            &format!("/nodes/0/operation node `a`: `rotate` {lacks}"),
            "/nodes/1/after node `a`: depends on `z`, which is no node of the plan",
            "/nodes/1/id node `a`: an earlier node has this id",
            &format!("/nodes/1/operation node `a`: `ops.plans.apply` {lacks}"),
            "/nodes/2/operation node `c`: no operation has the id `refund`",
            "/nodes/3/input/amount node `d`: is not of type \"integer\"",
            "/nodes/3/input/tip node `d`: is not a known field",
        ]
    );
    assert_eq!(count(&shop, "plans").await, 0);
}

#[tokio::test]
async fn a_cycle_is_named_without_what_only_waits_for_it() {
    let shop = open().await;
    let ada = shop.agent();
    let nodes = json!([
        node("tail", "pay", "", &["b"]),
        {"id": "b", "operation": "pay", "bind": {"/amount": {"from": "c", "pointer": "/run"}}},
        node("c", "pay", "", &["free", "b"]),
        node("free", "pay", "", &[]),
    ]);
    assert_eq!(
        faults(ada.prepare(nodes).await),
        ["/nodes/1 node `b`: is in a cycle: b waits for c waits for b"]
    );
    assert_eq!(
        faults(ada.prepare(json!([node("a", "pay", "", &["a"])])).await),
        ["/nodes/0 node `a`: is in a cycle: a waits for a"]
    );
}

#[tokio::test]
async fn a_hundred_nodes_run_and_one_more_is_refused() {
    let shop = open().await;
    let ada = shop.customer("--name ada --kind agent --budget 1000");
    // Seeded, and each depends only on later ones, so that the order given is never the right one.
    let mut rng = fastrand::Rng::with_seed(7);
    let mut nodes = Vec::from_iter((0..100).map(|at| {
        let after = (at + 1..100).filter(|_| rng.u8(..20) == 0);
        let after = Vec::from_iter(after.map(|it| format!("n{it}")));
        json!({"id": format!("n{at}"), "operation": "pay", "after": after})
    }));
    let plan = ada.finish(&ada.prepare(json!(nodes)).await.unwrap()).await;
    assert_eq!((&plan["status"], shop.runs()), (&json!("succeeded"), 100));
    assert_eq!(ada.remaining().await, 0);
    let turn = |at: usize| plan["nodes"][at]["output"]["run"].as_u64().unwrap();
    for (at, node) in nodes.iter().enumerate() {
        for before in node["after"].as_array().unwrap() {
            assert!(
                turn(text(before)[1..].parse().unwrap()) < turn(at),
                "{node}"
            );
        }
    }

    nodes.push(node("extra", "pay", "", &[]));
    assert_eq!(
        faults(ada.prepare(json!(nodes)).await),
        ["/nodes/100 node `extra`: is past the limit of 100 nodes"]
    );
}

#[tokio::test]
async fn a_call_that_would_be_refused_today_is_not_prepared() {
    let shop = open().await;
    let ada = shop.agent();
    let audit = json!([{"id": "look", "operation": "audit", "input": {"count": 1}}]);
    let refused = ada.prepare(audit).await.unwrap_err();
    assert_eq!(refused["code"], "forbidden");
    let detail = "Node `look`: The caller lacks a scope that this needs: audit.";
    assert_eq!(refused["detail"], detail);

    shop.till
        .price
        .store(0, std::sync::atomic::Ordering::SeqCst);
    let refused = ada
        .prepare(json!([node("a", "pay", "", &[])]))
        .await
        .unwrap_err();
    assert_eq!(refused["detail"], "Node `a`: The shop is closed.");
    assert_eq!(refused["data"], json!({"nodeId": "a"}));
}

#[tokio::test]
async fn a_callers_open_plans_are_capped() {
    let shop = open_with(|limits| limits.max_open_plans = 1).await;
    let (ada, nodes) = (shop.agent(), json!([node("a", "pay", "", &[])]));
    let plan = ada.prepare(nodes.clone()).await.unwrap();
    assert_eq!(code(ada.prepare(nodes.clone()).await), "rate_limited");
    ada.begin(&plan).await;
    assert_eq!(code(ada.prepare(nodes).await), "ok");
}
