//! A task survives its server, runs on current facts, and has one result.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use serde_json::json;

use super::shop::{RECORDS, SETTINGS, Shop, code, eventually, mode, text};
use crate::support::{compile, parse};

#[tokio::test]
async fn a_durable_call_answers_with_its_task_and_replays_the_current_view() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let response = ada
        .request("build", "k", mode("wait"))
        .send()
        .await
        .unwrap();
    let location = response.headers()["location"].clone();
    assert_eq!(response.status(), 202);
    let view = parse(&response.text().await.unwrap());
    let id = text(&view["id"]);
    assert_eq!(location, format!("/_ops/tasks/{id}"));
    let queued = json!({"id": id, "status": "queued", "done": false, "needsPerson": false, "pollAfterMs": 500});
    assert_eq!(view, queued);

    shop.until_runs(1).await;
    assert_eq!(
        ada.call("build", "k", mode("wait")).await.unwrap()["status"],
        "running"
    );
    assert_eq!(
        code(ada.ops(&format!("GET tasks/{id}/result")).await),
        "in_progress"
    );
    shop.till.go.add_permits(1);
    let result = ada.result(&id).await;
    assert_eq!(result["output"], json!({"run": 1}));
    assert_eq!(
        ada.server.mcp("ops_tasks_result", json!({"id": id})).await,
        Ok(result)
    );
    let replay = ada.call("build", "k", mode("wait")).await.unwrap();
    assert_eq!(
        (&replay["status"], &replay["done"]),
        (&json!("succeeded"), &json!(true))
    );
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn a_task_survives_a_crash_with_its_key_its_approval_and_one_charge() {
    let mut shop = Shop::with(|limits| limits.lease = Duration::from_millis(300)).await;
    let ada = shop.agent();
    let task = ada.start("launch", "k", mode("wait")).await;
    shop.restart().await;
    shop.reviewer().judge("approve").await;
    shop.until_runs(1).await;
    shop.crash();
    // Neither stops work that may be half done.
    shop.till.price.store(0, SeqCst);
    shop.admin(&format!("tokens revoke {}", ada.token_id));
    shop.restart().await;
    shop.till.go.add_permits(1);

    let ada = shop.customer("--name ada --kind agent");
    assert_eq!(ada.result(&task).await["output"], json!({"run": 2}));
    assert_eq!(
        *shop.till.runs.lock().unwrap(),
        [(1, task.clone()), (2, task)]
    );
    assert_eq!(ada.remaining().await, 90);
}

#[tokio::test]
async fn a_task_is_tried_again_until_its_attempts_run_out() {
    let shop = Shop::with(|limits| limits.max_attempts = 3).await;
    let ada = shop.agent();
    let recovers = ada.start("build", "recovers", mode("panic-once")).await;
    assert_eq!(ada.result(&recovers).await["output"], json!({"run": 2}));

    let hopeless = ada.start("build", "hopeless", mode("panic")).await;
    let result = ada.result(&hopeless).await;
    assert_eq!(result["problem"]["code"], "outcome_unknown");
    assert!(result["receiptId"].is_string());
    assert_eq!((shop.runs(), ada.remaining().await), (5, json!(80)));

    let declined = ada.start("build", "declined", mode("declined")).await;
    assert_eq!(ada.result(&declined).await["problem"]["code"], "declined");
    assert_eq!((shop.runs(), ada.remaining().await), (6, json!(80)));

    let busy = ada.start("build", "busy", mode("busy")).await;
    assert_eq!(ada.result(&busy).await["problem"]["code"], "unavailable");
    assert_eq!((shop.runs(), ada.remaining().await), (9, json!(80)));
    assert_ne!(ada.start("build", "busy", mode("busy")).await, busy);
}

#[tokio::test]
async fn a_revoked_tokens_waiting_task_never_runs() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let task = ada.start("launch", "k", json!({})).await;
    shop.admin(&format!("tokens revoke {}", ada.token_id));
    assert_eq!(code(ada.ops("GET budget").await), "unauthenticated");
    let rita = shop.reviewer();
    rita.judge("approve").await;
    assert_eq!(
        rita.result(&task).await["problem"]["code"],
        "unauthenticated"
    );
    assert_eq!(shop.runs(), 0);
}

#[tokio::test]
async fn a_revoked_tokens_queued_task_never_runs_and_costs_nothing() {
    let shop = Shop::with(|limits| limits.max_tasks = 1).await;
    let (ada, same_name) = (shop.agent(), shop.agent());
    let running = ada.start("build", "running", mode("wait")).await;
    shop.until_runs(1).await;
    let queued = ada.start("build", "queued", json!({})).await;
    shop.admin(&format!("tokens revoke {}", ada.token_id));
    shop.till.go.add_permits(1);
    assert_eq!(
        same_name.result(&running).await["output"],
        json!({"run": 1})
    );
    assert_eq!(
        same_name.result(&queued).await["problem"]["code"],
        "unauthenticated"
    );
    assert_eq!((shop.runs(), same_name.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn a_waiting_task_is_judged_by_the_records_and_the_policy_of_its_first_attempt() {
    let mut shop = Shop::with(|limits| limits.max_tasks = 1).await;
    let ada = shop.agent();
    let task = ada.start("launch", "scope", json!({})).await;
    let records = RECORDS.replace("id: launch\n", "id: launch\nscopes: [launch]\n");
    shop.deploy(compile(SETTINGS, &records)).await;
    let rita = shop.customer("--name rita --kind human --scope ops:approve --scope launch");
    rita.judge("approve").await;
    let ada = shop.moved(&ada);
    assert_eq!(rita.result(&task).await["problem"]["code"], "forbidden");
    assert_eq!(shop.runs(), 0);

    ada.start("build", "running", mode("wait")).await;
    shop.until_runs(1).await;
    let task = ada.start("build", "policy", json!({})).await;
    shop.till.price.store(0, SeqCst);
    shop.till.go.add_permits(1);
    assert_eq!(
        ada.result(&task).await["problem"]["detail"],
        "The shop is closed."
    );
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn a_waiting_task_fails_if_its_input_no_longer_fits() {
    let mut shop = Shop::open().await;
    let ada = shop.agent();
    let fits = ada.start("launch", "fits", json!({"amount": 5})).await;
    let outgrown = ada.start("launch", "outgrown", json!({"amount": 6})).await;
    // Only with its default currency does an input have two members.
    let records = RECORDS
        .replace("amount: integer", "amount: {type: integer, maximum: 5}")
        .replace("  Order:\n", "  Order:\n    maxProperties: 1\n");
    shop.deploy(compile(SETTINGS, &records)).await;
    let (ada, reviewer) = (shop.moved(&ada), shop.reviewer());
    for approval in reviewer.ops("GET approvals").await.unwrap()["approvals"]
        .as_array()
        .unwrap()
    {
        let approve = format!("POST approvals/{}/approve", text(&approval["id"]));
        reviewer.ops(&approve).await.unwrap();
    }
    assert!(ada.result(&fits).await["output"].is_object());
    let problem = &ada.result(&outgrown).await["problem"];
    assert_eq!(problem["code"], "invalid_input");
    let faults = problem["errors"].as_array().unwrap();
    assert!(faults.iter().any(|it| it["pointer"] == "/amount"));
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn a_worker_leaves_a_task_whose_operation_it_lacks() {
    let mut shop = Shop::open().await;
    let ada = shop.agent();
    let task = ada.start("launch", "k", json!({})).await;
    shop.deploy(compile(
        SETTINGS,
        &RECORDS.replace("id: launch\n", "id: launch_2\n"),
    ))
    .await;
    shop.reviewer().judge("approve").await;
    let later = shop.moved(&ada).start("build", "later", json!({})).await;
    shop.moved(&ada).result(&later).await;
    assert_eq!(shop.moved(&ada).status(&task).await, "queued");

    shop.restart().await;
    assert_eq!(
        shop.moved(&ada).result(&task).await["output"],
        json!({"run": 2})
    );
}

#[tokio::test]
async fn cancelling_is_a_request() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let cancel = async |task: &str| ada.ops(&format!("POST tasks/{task}/cancel")).await.unwrap();

    let waiting = ada.start("launch", "waiting", json!({})).await;
    assert_eq!(cancel(&waiting).await["status"], "cancelled");
    assert!(rita.inbox().await.is_empty());

    let heeding = ada.start("build", "heeding", mode("wait")).await;
    shop.until_runs(1).await;
    assert_eq!(cancel(&heeding).await["status"], "running");
    assert_eq!(
        ada.result(&heeding).await["problem"]["detail"],
        "The task was cancelled."
    );
    assert_eq!(ada.status(&heeding).await, "cancelled");

    let stubborn = ada.start("build", "stubborn", mode("stubborn")).await;
    shop.until_runs(2).await;
    cancel(&stubborn).await;
    shop.till.go.add_permits(1);
    eventually(async || (ada.status(&stubborn).await == "succeeded").then_some(())).await;
    assert_eq!(cancel(&stubborn).await["status"], "succeeded");
    assert_eq!((shop.runs(), ada.remaining().await), (2, json!(90)));
}

#[tokio::test]
async fn a_task_and_its_receipt_are_visible_only_to_their_owner_and_to_reviewers() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let task = ada.start("build", "k", json!({})).await;
    let receipt = text(&ada.result(&task).await["receiptId"]);
    let strangers = [
        "--name bob --kind agent --scope ops:approve",
        "--name hal --kind human",
    ];
    let strangers = strangers.map(|flags| shop.customer(flags));
    for (line, id) in [
        ("GET tasks/ID", &task),
        ("GET tasks/ID/result", &task),
        ("POST tasks/ID/cancel", &task),
        ("GET receipts/ID", &receipt),
    ] {
        let real = line.replace("ID", id);
        assert_eq!(code(rita.ops(&real).await), "ok", "{line}");
        let absent = ada.ops(&line.replace("ID", "none")).await;
        for stranger in &strangers {
            assert_eq!(stranger.ops(&real).await, absent, "{line}");
        }
        assert_eq!(code(absent), "not_found");
    }
    assert_eq!(
        code(rita.server.mcp("ops_tasks_get", json!({"id": task})).await),
        "not_found"
    );
}
