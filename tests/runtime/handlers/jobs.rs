//! `context.enqueue`: whose job it is, when it runs, and what it can't get round.

use std::time::Duration;

use hosting_api::runtime::{Account, Caller, CallerKind, Context, Problem};
use serde_json::{Value, json};

use super::stall::{Diary, Stall, service, unknown};
use crate::state::shop::{code, eventually, text};
use crate::support::untyped;

/// `note` enqueues the operation that its mode names, after the milliseconds in its note.
async fn enqueuing(diary: Diary, context: Context, input: Value) -> Result<Value, Problem> {
    if context.operation() != "note" {
        diary.note(format!(
            "{} of {:?}",
            context.operation(),
            context.caller().tenant()
        ));
        return Ok(json!({"run": 1}));
    }
    let delay = Duration::from_millis(input["note"].as_str().map_or(0, |it| it.parse().unwrap()));
    let job = untyped(&text(&input["mode"]));
    match context
        .enqueue_after(delay, job, &json!({}), Some("once"))
        .await
    {
        Ok(task) => Ok(json!({"run": 1, "password": task.id})),
        Err(refusal) => Err(Problem::conflict(refusal.code())),
    }
}

#[tokio::test]
async fn a_job_starts_once_in_its_callers_tenant_and_its_receipt_names_its_parent() {
    let diary = Diary::default();
    let stall = Stall::open(service(&diary, enqueuing, unknown)).await;
    let (ada, other) = (stall.agent("acme").await, stall.agent("globex").await);
    let start = async |key| {
        text(
            &ada.call("note", key, json!({"mode": "build"}))
                .await
                .unwrap()["password"],
        )
    };
    let task = start("first").await;
    let receipt = text(&ada.result(&task).await["receiptId"]);
    assert_eq!(start("second").await, task);
    assert_eq!(diary.lines(), [r#"build of Some("acme")"#]);
    assert_eq!(
        code(other.ops(&format!("GET tasks/{task}")).await),
        "not_found"
    );

    let receipt = ada.ops(&format!("GET receipts/{receipt}")).await.unwrap();
    let receipts = stall.receipts().await;
    let parent = receipts
        .iter()
        .find(|it| it["operation"] == "note")
        .unwrap();
    assert_eq!(
        receipt["parent"],
        json!({"operation": "note", "id": text(&parent["callId"])})
    );
    assert_eq!(
        (&receipt["tenant"], &receipt["price"]),
        (&json!("acme"), &json!(10))
    );
}

#[tokio::test]
async fn a_job_gets_round_no_budget_and_no_approval_with_a_delay_or_without() {
    for delay in ["0", "300"] {
        let diary = Diary::default();
        let stall = Stall::open(service(&diary, enqueuing, unknown)).await;
        let (ada, rita) = (stall.agent("acme").await, stall.reviewer("acme").await);
        let order = json!({"mode": "launch", "note": delay});
        stall
            .admin
            .set_credits(&Account::tenant("acme"), 9)
            .await
            .unwrap();
        assert_eq!(
            ada.call("note", "poor", order.clone()).await.unwrap_err()["detail"],
            "over_budget"
        );

        stall
            .admin
            .add_credits(&Account::tenant("acme"), 1, "more")
            .await
            .unwrap();
        let task = text(&ada.call("note", "k", order).await.unwrap()["password"]);
        eventually(async || (ada.status(&task).await == "awaiting_approval").then_some(())).await;
        assert_eq!(diary.lines(), [""; 0]);
        rita.judge("approve").await;
        assert_eq!(ada.result(&task).await["output"]["run"], 1);
        assert_eq!(ada.remaining().await, 0);
    }
}

#[tokio::test]
async fn a_delayed_job_holds_its_price_and_waits_even_when_it_is_assigned_to_a_tenant() {
    let diary = Diary::default();
    let stall = Stall::open(service(&diary, enqueuing, unknown)).await;
    let bob = Caller::new("bob", CallerKind::Agent);
    let holder = stall.holder(&bob).await;
    stall
        .admin
        .add_credits(&Account::from(&bob), 15, "k")
        .await
        .unwrap();
    let (bob, day) = (
        bob.with_credential_id(&holder.token_id),
        Duration::from_secs(24 * 60 * 60),
    );
    let task = stall
        .jobs
        .enqueue(bob, day, untyped("build"), &json!({}), Some("k"))
        .await
        .unwrap();
    assert_eq!(holder.remaining().await, 5);

    stall.program.json("tenants assign acme --all");
    let waits = "SELECT CAST(due_at - created_at AS TEXT) FROM opgen_runs";
    assert_eq!(
        stall.program.backend.texts(waits).await,
        [day.as_millis().to_string()]
    );
    assert_eq!(
        stall.ledger(&Account::caller_in("acme", "bob")).await,
        json!([["grant", 15]])
    );
    let cancelled = holder
        .ops(&format!("POST tasks/{}/cancel", task.id))
        .await
        .unwrap();
    assert_eq!(
        (&cancelled["status"], holder.remaining().await),
        (&json!("cancelled"), 15.into())
    );
}
