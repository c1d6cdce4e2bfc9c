//! Listing and settling unknown outcomes.

use hosting_api::runtime::{Account, Recovery};
use serde_json::{Value, json};

use crate::handlers::stall::{Diary, Stall, fails_once, service, unknown};
use crate::state::customer::Customer;
use crate::state::shop::{code, mode, text};

async fn open() -> (Stall, Customer) {
    let stall = Stall::open(service(&Diary::default(), fails_once, unknown)).await;
    let ada = stall.agent("acme").await;
    (stall, ada)
}

async fn only_unknown(stall: &Stall) -> String {
    let mut listed = stall.admin.unknown_outcomes(None, 10).await.unwrap();
    assert_eq!(listed.len(), 1, "{listed:?}");
    listed.remove(0).id
}

#[tokio::test]
async fn one_that_never_happened_is_refunded_what_it_took_once_and_its_key_runs_again() {
    let (stall, ada) = open().await;
    assert_eq!(
        code(ada.call("plain", "k", mode("panic")).await),
        "outcome_unknown"
    );
    // This budget came later, and gave nothing.
    stall
        .admin
        .set_credits(&Account::tenant("acme"), 500)
        .await
        .unwrap();
    let listed = &stall.program.json("outcomes list")["outcomes"][0];
    let members = ["operation", "tenant", "caller", "key", "price"].map(|it| listed[it].clone());
    assert_eq!(json!(members), json!(["plain", "acme", "ada", "k", 10]));

    let settle = format!(
        "outcomes settle {} --never --reason checked",
        text(&listed["id"])
    );
    let receipt = &stall.program.json(&settle)["receipt"];
    assert_eq!(
        stall
            .receipted(&["outcome", "price", "refund", "corrects", "reason", "callId"])
            .await,
        json!([
            ["unknown", 10, null, null, null, listed["id"]],
            ["never", 0, 10, listed["receiptId"], "checked", listed["id"]]
        ])
    );
    assert_eq!(
        ada.ops(&format!("GET receipts/{}", text(&receipt["id"])))
            .await
            .as_ref(),
        Ok(receipt)
    );
    let verified = ada
        .server
        .rest("POST /_ops/receipts/verify", json!({"receipt": receipt}))
        .await;
    assert_eq!(verified, Ok(json!({"valid": true})));
    assert_eq!(
        stall.program.run(&settle).stderr.trim(),
        "error: no call has this id, or it is settled already; see `outcomes list`"
    );
    assert_eq!(
        stall.ledger(&Account::caller_in("acme", "ada")).await,
        json!([["grant", 100], ["charge", -10], ["refund", 10]])
    );
    assert_eq!(
        stall.ledger(&Account::tenant("acme")).await,
        json!([["set", 500]])
    );
    assert_eq!(
        ada.call("plain", "k", mode("panic")).await,
        Ok(json!({"run": 2}))
    );
}

#[tokio::test]
async fn one_that_happened_stays_charged_and_replays_an_output_that_fits_its_record() {
    let (stall, ada) = open().await;
    let task = ada.start("build", "k", mode("always")).await;
    assert_eq!(
        ada.result(&task).await["problem"]["code"],
        "outcome_unknown"
    );
    assert_eq!(only_unknown(&stall).await, task);
    for (output, fault) in [
        ("", "output is not of type"),
        (r#"--output {"run":"1"}"#, "output/run is not of type"),
    ] {
        let refused = stall
            .program
            .run(&format!("outcomes settle {task} --happened {output}"))
            .stderr;
        assert!(
            refused.contains(&format!(
                "a repeat of `build` is to get, with --output: {fault}"
            )),
            "{refused}"
        );
    }
    let settle = async || {
        stall
            .admin
            .settle(&task, Recovery::Happened(json!({"run": 9})), None)
            .await
    };
    let (first, second) = tokio::join!(settle(), settle());
    let (receipt, refusal) = if first.is_ok() {
        (first, second)
    } else {
        (second, first)
    };
    assert_eq!(refusal.unwrap_err().code(), "conflict");
    assert_eq!(
        ada.result(&task).await,
        json!({"output": {"run": 9}, "receiptId": receipt.unwrap().unwrap()["id"]})
    );
    assert_eq!(
        (ada.status(&task).await, ada.remaining().await),
        ("succeeded".into(), 90.into())
    );
    assert_eq!(stall.program.json("outcomes list"), json!({"outcomes": []}));
}

#[tokio::test]
async fn a_secret_and_a_call_with_no_key_are_settled_too() {
    let (stall, ada) = open().await;
    assert_eq!(
        code(ada.call("rotate", "k", mode("always")).await),
        "outcome_unknown"
    );
    stall.program.json(&format!(
        "outcomes settle {} --happened",
        only_unknown(&stall).await
    ));
    assert_eq!(
        code(ada.call("rotate", "k", mode("always")).await),
        "already_delivered"
    );

    assert_eq!(
        code(ada.server.rest("POST /note", mode("always")).await),
        "outcome_unknown"
    );
    let receipt = stall
        .admin
        .settle(&only_unknown(&stall).await, Recovery::Never, None)
        .await;
    assert_eq!(receipt.unwrap().unwrap()["outcome"], "never");
}

#[tokio::test]
async fn a_plan_is_corrected_with_its_last_unknown_node() {
    let (stall, ada) = open().await;
    let nodes = json!([{"id": "a", "operation": "plain", "input": mode("always")}, {"id": "b", "operation": "plain", "input": {}, "after": ["a"]}]);
    let plan = ada
        .server
        .rest("POST /_ops/plans", json!({"nodes": nodes}))
        .await
        .unwrap();
    let route = format!("_ops/plans/{}", text(&plan["id"]));
    let task = ada
        .start(
            &format!("{route}/apply"),
            "p",
            json!({"digest": plan["digest"]}),
        )
        .await;
    assert_eq!(
        ada.result(&task).await["problem"]["code"],
        "outcome_unknown"
    );
    let refusal = stall
        .admin
        .settle(&task, Recovery::Never, None)
        .await
        .unwrap_err();
    assert_eq!(
        refusal.detail(),
        Some("that task applies a plan; settle its nodes")
    );

    stall
        .admin
        .settle(
            &only_unknown(&stall).await,
            Recovery::Happened(json!({"run": 9})),
            None,
        )
        .await
        .unwrap();
    let detail = "The plan failed, and nothing was rolled back. Done: a. Never started: b.";
    assert_eq!(ada.result(&task).await["problem"]["detail"], detail);
    let shown = ada
        .server
        .rest(&format!("GET /{route}"), Value::Null)
        .await
        .unwrap();
    assert_eq!(
        [&shown["nodes"][0]["status"], &shown["nodes"][1]["status"]],
        ["succeeded", "skipped"]
    );
    assert_eq!(
        stall
            .program
            .backend
            .texts("SELECT id FROM opgen_runs WHERE uncertain = 1")
            .await,
        [""; 0]
    );
}
