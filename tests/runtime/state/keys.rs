//! A key runs its handler once.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::shop::{RECORDS, SETTINGS, Shop, code, eventually, mode, text};
use crate::support::{answer, compile, outcome};

#[tokio::test]
async fn one_key_on_every_interface_runs_once() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let arguments = json!({"amount": 5, "idempotencyKey": "k 1"});
    let call = json!({"name": "pay", "arguments": arguments});
    let first = ada.server.rpc("tools/call", call).await["result"].take();
    assert_eq!(first["structuredContent"], json!({"run": 1}));
    let receipt = text(&first["_meta"]["dev.opgen/receiptId"]);
    assert!(text(&first["content"][1]["text"]).contains(&receipt));

    for key in ["k 1", "\"k 1\""] {
        let replay = ada
            .request("pay", key, json!({"amount": 5.0}))
            .send()
            .await
            .unwrap();
        assert_eq!(replay.headers()["receipt-id"], receipt);
        assert_eq!(replay.headers()["idempotent-replayed"], "true");
        assert_eq!(replay.text().await.unwrap(), r#"{"run":1}"#);
    }
    let run = ada
        .server
        .cli(&["pay", "--amount", "5", "--idempotency-key", "k 1"])
        .await;
    assert_eq!(outcome(&run), Ok(json!({"run": 1})));
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn a_hundred_racing_repeats_run_once() {
    let shop = Shop::with(|limits| limits.store_timeout = Duration::from_secs(60)).await;
    let ada = shop.agent();
    for (operation, runs) in [("pay", 1), ("build", 2)] {
        let mut racing = JoinSet::new();
        for turn in 0..100 {
            let ada = ada.clone();
            racing.spawn(async move {
                match turn % 2 {
                    0 => ada.call(operation, operation, json!({})).await,
                    _ => {
                        ada.server
                            .mcp(operation, json!({"idempotencyKey": operation}))
                            .await
                    }
                }
            });
        }
        let mut answers = Vec::new();
        for answer in racing.join_all().await {
            match answer {
                Ok(output) => answers.push((output["run"].clone(), output["id"].clone())),
                Err(problem) => assert_eq!(problem["code"], "in_progress"),
            }
        }
        answers.dedup();
        assert_eq!(answers.len(), 1, "{answers:?}");
        if let Some(task) = answers[0].1.as_str() {
            ada.result(task).await;
        }
        assert_eq!(shop.runs(), runs);
    }
    assert_eq!(ada.remaining().await, 80);
}

#[tokio::test]
async fn a_caller_who_disconnects_gets_the_answer_on_retry() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let over_rest = async { drop(ada.call("pay", "rest", mode("wait")).await) };
    let arguments = json!({"mode": "wait", "idempotencyKey": "mcp"});
    let over_mcp = async { drop(ada.server.mcp("pay", arguments).await) };
    tokio::select! {
        _ = async { tokio::join!(over_rest, over_mcp) } => panic!("the handlers did not wait"),
        () = shop.until_runs(2) => {}
    }
    for key in ["rest", "mcp"] {
        assert_eq!(
            code(ada.call("pay", key, mode("wait")).await),
            "in_progress"
        );
    }
    shop.till.go.add_permits(2);
    for key in ["rest", "mcp"] {
        eventually(async || ada.call("pay", key, mode("wait")).await.ok()).await;
    }
    assert_eq!(shop.runs(), 2);
}

#[tokio::test]
async fn a_key_belongs_to_one_caller_operation_and_input() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let input = json!({"amount": 9_007_199_254_740_992_u64, "mode": "ok"});
    let first = ada.call("pay", "k", input.clone()).await.unwrap();

    let reordered = json!({"currency": "EUR", "mode": "ok", "amount": input["amount"]});
    let second_token = shop.customer("--name ada --kind human");
    assert_eq!(second_token.call("pay", "k", reordered).await, Ok(first));
    let next_integer = json!({"amount": 9_007_199_254_740_993_u64, "mode": "ok"});
    assert_eq!(
        code(ada.call("pay", "k", next_integer).await),
        "idempotency_key_reused"
    );
    assert_eq!(
        code(ada.call("build", "k", input.clone()).await),
        "idempotency_key_reused"
    );
    assert_eq!(shop.runs(), 1);

    let bob = shop.customer("--name bob --kind agent");
    assert_eq!(bob.call("pay", "k", input).await, Ok(json!({"run": 2})));
}

#[tokio::test]
async fn a_missing_or_malformed_key_is_refused() {
    let shop = Shop::open().await;
    let ada = shop.agent().server;
    let missing = ada.rest("POST /pay", json!({})).await;
    assert_eq!(missing, ada.mcp("pay", json!({})).await);
    assert_eq!(code(missing), "idempotency_key_required");
    for key in [
        json!(""),
        json!("k".repeat(256)),
        json!("ключ"),
        json!(7),
        Value::Null,
    ] {
        let refused = ada.mcp("pay", json!({"idempotencyKey": key})).await;
        assert_eq!(code(refused), "idempotency_key_required", "{key}");
    }
    assert_eq!(shop.runs(), 0);
}

#[tokio::test]
async fn a_retry_replays_after_the_schema_has_changed() {
    let mut shop = Shop::open().await;
    let ada = shop.agent();
    let first = ada.call("pay", "k", json!({"amount": 5})).await;

    let records = RECORDS.replace("default: EUR", "default: USD");
    let records = records.replace("amount: integer", "amount: {type: integer, minimum: 6}");
    shop.deploy(compile(SETTINGS, &records)).await;
    let ada = shop.moved(&ada);
    assert_eq!(ada.call("pay", "k", json!({"amount": 5})).await, first);
    assert_eq!(
        ada.call("pay", "k", json!({"amount": 5, "currency": "EUR"}))
            .await,
        first
    );
    let other = ada
        .call("pay", "k", json!({"amount": 5, "currency": "USD"}))
        .await;
    assert_eq!(code(other), "idempotency_key_reused");
    assert_eq!(
        code(ada.call("pay", "new", json!({"amount": 5})).await),
        "invalid_input"
    );
    assert_eq!(shop.runs(), 1);
}

#[tokio::test]
async fn a_declared_error_is_replayed_and_costs_nothing() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let problem = ada.call("pay", "k", mode("declined")).await.unwrap_err();
    assert_eq!(
        (&problem["code"], &problem["status"]),
        (&json!("declined"), &json!(422))
    );
    assert_eq!(ada.call("pay", "k", mode("declined")).await, Err(problem));
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(100)));
}

#[tokio::test]
async fn a_call_in_which_nothing_happened_leaves_its_key_unused() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    assert_eq!(
        code(ada.call("pay", "k", mode("busy-once")).await),
        "rate_limited"
    );
    assert_eq!(
        code(ada.call("pay", "k", mode("busy")).await),
        "unavailable"
    );
    assert_eq!(
        code(ada.call("pay", "k", json!({"amount": "x"})).await),
        "invalid_input"
    );
    assert_eq!(ada.remaining().await, 100);
    assert_eq!(ada.call("pay", "k", json!({})).await, Ok(json!({"run": 3})));
}

#[tokio::test]
async fn a_handler_that_fails_after_its_effect_is_charged_and_never_run_again() {
    let shop = Shop::with(|limits| limits.timeout = Duration::from_secs(2)).await;
    let ada = shop.agent();
    for failure in ["panic", "internal", "invalid", "undeclared", "wait"] {
        let first = ada
            .request("pay", failure, mode(failure))
            .send()
            .await
            .unwrap();
        let receipt = format!(
            "GET receipts/{}",
            first.headers()["receipt-id"].to_str().unwrap()
        );
        let replay = ada.call("pay", failure, mode(failure)).await.unwrap_err();
        assert_eq!(first.text().await.unwrap(), replay.to_string());
        assert_eq!(
            (&replay["code"], &replay["detail"]),
            (&json!("outcome_unknown"), &Value::Null)
        );
        let receipt = ada.ops(&receipt).await.unwrap();
        assert_eq!(
            (&receipt["outcome"], &receipt["price"]),
            (&json!("unknown"), &json!(10))
        );
    }
    assert_eq!((shop.runs(), ada.remaining().await), (5, json!(50)));
}

#[tokio::test]
async fn a_call_that_dies_with_its_process_is_unknown() {
    let mut shop = Shop::with(|limits| limits.lease = Duration::from_millis(300)).await;
    let ada = shop.agent();
    let lost = tokio::spawn(ada.request("pay", "k", mode("wait")).send());
    shop.until_runs(1).await;
    shop.restart().await;
    assert!(lost.await.unwrap().is_err());

    let ada = shop.moved(&ada);
    let retry = async || Some(code(ada.call("pay", "k", mode("wait")).await));
    let settled = eventually(async || retry().await.filter(|it| it != "in_progress")).await;
    assert_eq!(settled, "outcome_unknown");
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn a_slow_call_keeps_its_lease_against_another_server() {
    let shop = Shop::with(|limits| limits.lease = Duration::from_secs(2)).await;
    let ada = shop.agent();
    let documents = shop.server.documents;
    let _other = crate::support::Server::start(documents, shop.service(documents)).await;
    let slow = tokio::spawn(answer(ada.request("pay", "k", mode("wait"))));
    let task = ada.start("build", "t", mode("wait")).await;
    tokio::time::sleep(Duration::from_secs(3)).await;
    shop.till.go.add_permits(2);
    assert_eq!(code(slow.await.unwrap()), "ok");
    assert!(ada.result(&task).await["output"].is_object());
    assert_eq!(shop.runs(), 2);
}

#[tokio::test]
async fn old_keys_and_tasks_are_cleaned_up_but_an_unknown_outcome_stays() {
    let shop = Shop::with(|limits| limits.retention = Duration::from_millis(200)).await;
    let ada = shop.agent();
    assert_eq!(
        code(ada.call("pay", "unknown", mode("panic")).await),
        "outcome_unknown"
    );
    ada.call("pay", "k", json!({})).await.unwrap();
    let task = format!("GET tasks/{}", ada.start("build", "t", json!({})).await);
    assert_eq!(
        eventually(async || ada.ops(&task).await.err()).await["code"],
        "not_found"
    );

    assert_eq!(ada.call("pay", "k", json!({})).await, Ok(json!({"run": 4})));
    assert_eq!(
        code(ada.call("pay", "unknown", mode("panic")).await),
        "outcome_unknown"
    );
    assert_eq!(shop.runs(), 4);
}
