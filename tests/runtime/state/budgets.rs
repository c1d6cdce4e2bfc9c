//! A budget never goes below zero.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::shop::{Shop, code, mode};
use crate::support::answer;

#[tokio::test]
async fn racing_calls_spend_a_budget_exactly() {
    let shop = Shop::with(|limits| limits.store_timeout = Duration::from_secs(60)).await;
    let ada = shop.customer("--name ada --kind agent --budget 105");
    let mut racing = JoinSet::new();
    for turn in 0..40 {
        let operation = ["pay", "build"][turn % 2];
        racing.spawn(answer(ada.request(operation, &turn.to_string(), json!({}))));
    }
    let (paid, refused): (Vec<_>, Vec<_>) =
        racing.join_all().await.into_iter().partition(Result::is_ok);
    assert_eq!(paid.len(), 10);
    assert!(refused.into_iter().all(|it| code(it) == "over_budget"));
    for task in paid.iter().flatten().filter_map(|it| it["id"].as_str()) {
        assert!(ada.result(task).await["output"].is_object());
    }
    assert_eq!((shop.runs(), ada.remaining().await), (10, json!(5)));
}

#[tokio::test]
async fn a_refusal_for_money_asks_nobody_and_leaves_the_key_unused() {
    let shop = Shop::open().await;
    let ada = shop.customer("--name ada --kind agent --budget 9");
    for operation in ["pay", "buy", "build", "launch"] {
        let problem = ada.call(operation, "k", json!({})).await.unwrap_err();
        assert_eq!(problem["code"], "over_budget");
        assert_eq!(problem["data"], json!({"price": 10, "remaining": 9}));
    }
    assert!(shop.reviewer().inbox().await.is_empty());
    assert_eq!(
        shop.admin("budgets set ada 10"),
        json!({"name": "ada", "remaining": 10})
    );
    assert_eq!(ada.call("pay", "k", json!({})).await, Ok(json!({"run": 1})));
    assert_eq!(ada.remaining().await, 0);
}

#[tokio::test]
async fn a_caller_with_no_budget_is_not_limited() {
    let shop = Shop::open().await;
    let bob = shop.customer("--name bob --kind agent");
    bob.call("pay", "k", json!({})).await.unwrap();
    assert_eq!(bob.remaining().await, Value::Null);
}

#[tokio::test]
async fn a_budget_cut_under_a_running_call_ends_at_zero() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let running = tokio::spawn(answer(ada.request("pay", "k", mode("wait"))));
    shop.until_runs(1).await;
    assert_eq!(ada.remaining().await, 90);
    assert_eq!(shop.admin("budgets set ada 4")["remaining"], 0);
    shop.till.go.add_permits(1);
    assert_eq!(code(running.await.unwrap()), "ok");
    assert_eq!(ada.remaining().await, 0);
}

#[tokio::test]
async fn a_budget_cut_stops_the_waiting_tasks_that_it_no_longer_covers() {
    let shop = Shop::with(|limits| limits.max_tasks = 1).await;
    let ada = shop.agent();
    ada.start("build", "running", mode("wait")).await;
    shop.until_runs(1).await;
    let first = ada.start("build", "first", json!({})).await;
    let second = ada.start("build", "second", json!({})).await;
    let held = ada.start("launch", "held", json!({})).await;
    assert_eq!(ada.remaining().await, 70);

    shop.admin("budgets set ada 25");
    shop.reviewer().judge("approve").await;
    shop.till.go.add_permits(1);
    let mut results = Vec::new();
    for task in [first, second, held] {
        results.push(ada.result(&task).await);
    }
    // Leases deliver the oldest task first, and Temporal any.
    if !shop.program.backend.engine.is_empty() {
        results.sort_by_key(|it| it["output"].is_null());
    }
    assert_eq!(results[0]["output"], json!({"run": 2}));
    for result in &results[1..] {
        assert_eq!(result["problem"]["code"], "over_budget");
    }
    assert_eq!(ada.remaining().await, 5);
    assert_eq!(shop.runs(), 2);
}
