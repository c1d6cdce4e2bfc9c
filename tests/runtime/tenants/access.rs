//! What an operation's scopes guard besides its calls.

use hosting_api::runtime::{Call, Decision, Policy, Problem};
use serde_json::{Value, json};

use super::{Firm, RECORDS, SETTINGS, apply, download, upload};
use crate::state::shop::{code, text};
use crate::support::compile;

fn lacks(answer: Result<Value, Value>, scope: &str) {
    let problem = answer.unwrap_err();
    let detail = format!("The caller lacks a scope that this needs: {scope}.");
    assert_eq!(
        json!([problem["code"], problem["detail"]]),
        json!(["forbidden", detail])
    );
}

#[tokio::test]
async fn a_result_a_receipt_and_a_file_need_the_operations_scopes() {
    let mut firm = Firm::open().await;
    let ada = firm.agent("acme");
    let task = ada.start("export", "k", json!({"note": "ledger"})).await;
    let result = ada.result(&task).await;
    let (receipt, file) = (text(&result["receiptId"]), &result["output"]["id"]);
    // Another call's use of the file opens it to nobody.
    ada.call("pay", "p", json!({"file": {"id": file}}))
        .await
        .unwrap();

    let without_the_record = RECORDS.split("---\nid: export").next().unwrap();
    for _ in ["with the record", "after it has gone"] {
        for token in ["acme/ada/agent/shop", "acme/rita/human/ops:approve,shop"] {
            let viewer = firm.holder(token);
            lacks(
                viewer.ops(&format!("GET tasks/{task}/result")).await,
                "books",
            );
            lacks(
                viewer.ops(&format!("POST tasks/{task}/cancel")).await,
                "books",
            );
            lacks(
                viewer.ops(&format!("GET receipts/{receipt}")).await,
                "books",
            );
            lacks(
                viewer.call("pay", "q", json!({"file": {"id": file}})).await,
                "books",
            );
            lacks(
                viewer
                    .ops(&format!("DELETE artifacts/{}", text(file)))
                    .await,
                "books",
            );
            assert_eq!(download(&viewer, file).await.unwrap_err(), "forbidden");
        }
        let unscoped = firm.holder("acme/ada/agent/shop").server;
        lacks(
            unscoped.mcp("ops_tasks_result", json!({"id": task})).await,
            "books",
        );
        for viewer in [firm.agent("acme"), firm.reviewer("acme")] {
            assert_eq!(viewer.result(&task).await, result);
            assert_eq!(download(&viewer, file).await.unwrap(), "ledger");
        }
        let documents = compile(SETTINGS, without_the_record);
        firm.deploy(firm.service(documents, true).tenants(true))
            .await;
    }
}

#[tokio::test]
async fn an_upload_needs_no_scope_of_the_calls_that_took_it() {
    let firm = Firm::open().await;
    let file = upload(&firm.agent("acme"), "a", "abc").await.unwrap();
    firm.agent("acme").held("k", json!({"file": file})).await;
    let read = async |token| download(&firm.holder(token), &file["id"]).await;
    assert_eq!(read("acme/ada/agent/").await.unwrap(), "abc");
    assert_eq!(
        read("acme/rita/human/ops:approve,shop").await.unwrap(),
        "abc"
    );
    assert_eq!(
        read("acme/rita/human/ops:approve").await.unwrap_err(),
        "not_found"
    );
}

#[tokio::test]
async fn a_verdict_needs_the_operations_scopes() {
    let firm = Firm::open().await;
    let id = firm.agent("acme").held("k", json!({})).await;
    let unscoped = firm.holder("acme/rita/human/ops:approve,books");
    assert_eq!(unscoped.inbox().await, [] as [Value; 0]);
    lacks(unscoped.approve(&id).await, "shop");
    lacks(
        unscoped.ops(&format!("POST approvals/{id}/deny")).await,
        "shop",
    );
    assert_eq!(
        firm.reviewer("acme").approve(&id).await.unwrap()["status"],
        "approved"
    );
}

#[tokio::test]
async fn a_plan_shows_only_the_nodes_whose_scopes_the_viewer_holds() {
    let firm = Firm::open().await;
    let ada = firm.agent("acme");
    let nodes =
        json!([{"id": "open", "operation": "pay"}, {"id": "guarded", "operation": "export"}]);
    let (plan, task) = apply(&ada, nodes).await;
    assert_eq!(ada.result(&task).await["output"]["status"], "succeeded");
    for token in ["acme/ada/agent/", "acme/rita/human/ops:approve"] {
        let viewer = firm.holder(token);
        lacks(
            viewer.ops(&format!("GET tasks/{task}/result")).await,
            "books",
        );
        lacks(
            viewer.ops(&format!("POST tasks/{task}/cancel")).await,
            "books",
        );
        let shown = viewer.ops(&format!("GET plans/{plan}")).await.unwrap();
        let has_output = [0, 1].map(|node| shown["nodes"][node].get("output").is_some());
        assert_eq!(has_output, [true, false]);
    }
}

#[tokio::test]
async fn the_policy_judges_a_download() {
    struct NoSecrets;
    impl Policy for NoSecrets {
        async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
            match call.operation == "ops.artifacts.download" && call.input["label"] == "secret" {
                true => Err(Problem::forbidden("Not that one.")),
                false => Ok(call.default_decision()),
            }
        }
    }
    let firm = Firm::with(|service| service.policy(NoSecrets)).await;
    let ada = firm.agent("acme");
    for (label, expected) in [("plain", Ok("abc")), ("secret", Err("forbidden"))] {
        let file = upload(&ada, label, "abc").await.unwrap();
        let got = download(&ada, &file["id"]).await;
        assert_eq!(got.as_deref().map_err(String::as_str), expected);
        assert_eq!(
            code(ada.call("pay", label, json!({"file": file})).await),
            "ok"
        );
    }
}
