//! A denial covers a caller, an operation and an input, however the call is made again.

use serde_json::{Value, json};

use super::{Firm, apply, upload};
use crate::state::shop::{code, text};

#[tokio::test]
async fn a_denied_call_can_not_ask_again_under_another_key() {
    let firm = Firm::open().await;
    let (ada, rita) = (firm.agent("acme"), firm.reviewer("acme"));
    let file = upload(&ada, "a", "abc").await.unwrap();
    let (bare, spelt) = (json!({"file": {"id": file["id"]}}), json!({"file": file}));
    let id = ada.held("first", bare.clone()).await;
    rita.judge("deny").await;
    // A person of the same name needs no approval, and takes nothing away from the denial.
    let person = firm.holder("acme/ada/human/shop");
    person.call("buy", "first", bare.clone()).await.unwrap();
    for input in [&bare, &spelt] {
        let problem = ada.call("buy", "second", input.clone()).await.unwrap_err();
        let got = json!([problem["code"], problem["data"]["approvalId"]]);
        assert_eq!(got, json!(["approval_denied", id]));
    }
    assert_eq!((rita.inbox().await, firm.runs()), (Vec::<Value>::new(), 1));

    ada.held("third", json!({"note": "another input"})).await;
    let elsewhere = firm.agent("globex");
    let file = upload(&elsewhere, "a", "abc").await.unwrap();
    elsewhere.held("first", json!({"file": file})).await;
}

#[tokio::test]
async fn a_denial_covers_the_twins_that_wait_a_later_task_and_a_plans_node() {
    let firm = Firm::open().await;
    let (ada, rita) = (firm.agent("acme"), firm.reviewer("acme"));
    let input = json!({"note": "web"});
    let mut tasks = Vec::new();
    for key in ["a", "b"] {
        tasks.push(ada.start("launch", key, input.clone()).await);
    }
    let first = text(&rita.inbox().await[0]["id"]);
    rita.ops(&format!("POST approvals/{first}/deny"))
        .await
        .unwrap();
    assert_eq!(rita.inbox().await, [] as [Value; 0]);
    for task in tasks {
        assert_eq!(
            ada.result(&task).await["problem"]["code"],
            "approval_denied"
        );
    }
    assert_eq!(
        code(ada.call("launch", "c", input.clone()).await),
        "approval_denied"
    );
    let (_, plan) = apply(
        &ada,
        json!([{"id": "n", "operation": "launch", "input": input}]),
    )
    .await;
    let nodes = &ada.result(&plan).await["problem"]["data"]["nodes"];
    assert_eq!(
        (&nodes[0]["problem"]["code"], firm.runs()),
        (&json!("approval_denied"), 0)
    );
}
