//! An approval comes from a person, and covers one call, once, in time and at its price.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use serde_json::json;

use super::shop::{Shop, code, eventually, mode, text};

#[tokio::test]
async fn a_held_call_runs_once_after_a_person_approves() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let id = ada.held("k", json!({"amount": 5})).await;
    assert_eq!(
        ada.held("k", json!({"amount": 5, "currency": "EUR"})).await,
        id
    );
    assert_eq!((shop.runs(), ada.remaining().await), (0, json!(100)));

    let inbox = rita.inbox().await;
    let shown = ["id", "operation", "caller", "input", "price"].map(|it| &inbox[0][it]);
    let input = json!({"amount": 5, "currency": "EUR"});
    assert_eq!(json!(shown), json!([id, "buy", "ada", input, 10]));
    assert_eq!(rita.approve(&id).await.unwrap()["status"], "approved");
    assert!(rita.inbox().await.is_empty());

    let response = ada
        .request("buy", "k", json!({"amount": 5}))
        .send()
        .await
        .unwrap();
    let receipt = format!(
        "GET receipts/{}",
        response.headers()["receipt-id"].to_str().unwrap()
    );
    assert_eq!(ada.ops(&receipt).await.unwrap()["approver"], "rita");
    assert_eq!(
        ada.call("buy", "k", json!({"amount": 5})).await,
        Ok(json!({"run": 1}))
    );
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn only_another_person_with_the_scope_approves() {
    let shop = Shop::open().await;
    let id = shop.agent().held("k", json!({})).await;
    for flags in [
        "--name ada --kind agent --scope ops:approve",
        "--name bob --kind agent --scope ops:approve",
        "--name ada --kind human --scope ops:approve",
        "--name hal --kind human",
    ] {
        let other = shop.customer(flags);
        assert_eq!(code(other.approve(&id).await), "forbidden", "{flags}");
        let listed = other.ops("GET approvals").await;
        assert!(
            listed.is_err() || listed == Ok(json!({"approvals": []})),
            "{flags}"
        );
    }
    assert_eq!(
        code(shop.reviewer().approve("approval_0").await),
        "not_found"
    );
    assert_eq!(shop.agent().held("k", json!({})).await, id);
    assert_eq!(shop.runs(), 0);
}

#[tokio::test]
async fn a_persons_token_over_mcp_is_an_agents() {
    let shop = Shop::open().await;
    let hal = shop.customer("--name hal --kind human --scope ops:approve");
    let held = hal
        .server
        .mcp("buy", json!({"idempotencyKey": "a"}))
        .await
        .unwrap_err();
    assert_eq!(held["code"], "approval_required");
    let approve =
        json!({"name": "ops_approvals_approve", "arguments": {"id": held["data"]["approvalId"]}});
    assert_eq!(
        hal.server.rpc("tools/call", approve).await["error"]["code"],
        -32602
    );

    // Its task stays an agent's, although the token that is looked up again is a person's.
    let task = hal
        .server
        .mcp("launch", json!({"idempotencyKey": "b"}))
        .await
        .unwrap();
    assert_eq!(
        (&task["status"], &task["needsPerson"]),
        (&json!("awaiting_approval"), &json!(true))
    );
    let rita = shop.reviewer();
    shop.till.price.store(11, SeqCst);
    rita.approve(&text(&rita.inbox().await[1]["id"]))
        .await
        .unwrap();
    let asked_again = async || rita.inbox().await.pop().filter(|it| it["price"] == 11);
    assert_eq!(eventually(asked_again).await["taskId"], task["id"]);
    assert_eq!(shop.runs(), 0);

    assert_eq!(hal.call("buy", "c", json!({})).await, Ok(json!({"run": 1})));
}

#[tokio::test]
async fn an_approval_covers_no_other_input_key_caller_or_operation() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let input = json!({"amount": 9_007_199_254_740_992_u64, "card": {"pin": "1"}});
    let id = ada.held("k", input.clone()).await;
    rita.approve(&id).await.unwrap();

    let next_integer = json!({"amount": 9_007_199_254_740_993_u64, "card": {"pin": "1"}});
    let other_pin = json!({"amount": input["amount"], "card": {"pin": "2"}});
    assert_ne!(ada.held("k", next_integer).await, id);
    assert_ne!(ada.held("k", other_pin).await, id);
    assert_ne!(ada.held("other", input.clone()).await, id);
    let bob = shop.customer("--name bob --kind agent");
    assert_ne!(bob.held("k", input.clone()).await, id);
    let task = ada.call("launch", "k", input).await.unwrap();
    assert_eq!(task["status"], "awaiting_approval");
    assert_eq!(shop.runs(), 0);
}

#[tokio::test]
async fn an_approval_is_used_once_even_when_its_key_is_forgotten() {
    let shop = Shop::with(|limits| limits.retention = Duration::from_millis(100)).await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let id = ada.held("k", json!({})).await;
    rita.approve(&id).await.unwrap();
    ada.call("buy", "k", json!({})).await.unwrap();
    assert_eq!(rita.approve(&id).await.unwrap()["status"], "used");
    let again = eventually(async || ada.call("buy", "k", json!({})).await.err()).await;
    assert_eq!(again["code"], "approval_required");
    assert_ne!(again["data"]["approvalId"], id);
    assert_eq!(shop.runs(), 1);
}

#[tokio::test]
async fn an_approval_outlasts_a_run_in_which_nothing_happened() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    ada.held("k", mode("busy-once")).await;
    shop.reviewer().judge("approve").await;
    assert_eq!(
        code(ada.call("buy", "k", mode("busy-once")).await),
        "rate_limited"
    );
    assert_eq!(
        ada.call("buy", "k", mode("busy-once")).await,
        Ok(json!({"run": 2}))
    );
}

#[tokio::test]
async fn an_approval_expires() {
    let shop = Shop::with(|limits| limits.approval_expiry = Duration::from_secs(2)).await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let approved = ada.held("approved", json!({})).await;
    rita.approve(&approved).await.unwrap();
    let ignored = ada.held("ignored", json!({})).await;
    let task = ada.start("launch", "task", json!({})).await;

    assert_eq!(
        ada.result(&task).await["problem"]["code"],
        "approval_expired"
    );
    assert!(rita.inbox().await.is_empty());
    assert_eq!(code(rita.approve(&ignored).await), "approval_expired");
    assert_eq!(
        code(ada.call("buy", "approved", json!({})).await),
        "approval_expired"
    );
    assert_ne!(ada.held("approved", json!({})).await, approved);
    assert_eq!((shop.runs(), ada.remaining().await), (0, json!(100)));
}

#[tokio::test]
async fn a_higher_price_needs_a_new_approval_and_a_lower_one_does_not() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let id = ada.held("k", json!({})).await;
    rita.approve(&id).await.unwrap();
    shop.till.price.store(30, SeqCst);
    assert_ne!(ada.held("k", json!({})).await, id);
    assert_eq!(
        (shop.runs(), &rita.inbox().await[0]["price"]),
        (0, &json!(30))
    );

    rita.judge("approve").await;
    shop.till.price.store(20, SeqCst);
    ada.call("buy", "k", json!({})).await.unwrap();
    assert_eq!(ada.remaining().await, 80);
}

#[tokio::test]
async fn a_denial_stands() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let id = ada.held("k", json!({})).await;
    rita.judge("deny").await;
    assert_eq!(code(rita.approve(&id).await), "conflict");
    for _ in 0..2 {
        assert_eq!(
            code(ada.call("buy", "k", json!({})).await),
            "approval_denied"
        );
    }

    let task = ada.start("launch", "task", json!({})).await;
    rita.judge("deny").await;
    assert_eq!(
        ada.result(&task).await["problem"]["code"],
        "approval_denied"
    );
    assert_eq!(
        (ada.status(&task).await.as_str(), shop.runs()),
        ("failed", 0)
    );
}

#[tokio::test]
async fn pending_approvals_are_shared_by_repeats_and_capped() {
    let shop = Shop::with(|limits| limits.max_pending_approvals = 2).await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let task = ada.server.rest("POST /notify", json!({})).await.unwrap();
    assert_eq!(ada.server.mcp("notify", json!({})).await, Ok(task));
    let id = ada.held("a", json!({})).await;
    assert_eq!(code(ada.call("buy", "b", json!({})).await), "rate_limited");
    assert_eq!(
        code(ada.call("launch", "b", json!({})).await),
        "rate_limited"
    );
    assert_eq!(rita.inbox().await.len(), 2);

    rita.approve(&id).await.unwrap();
    ada.held("b", json!({})).await;
}
