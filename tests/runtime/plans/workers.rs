//! A plan needs a live worker with its descriptors.

use std::time::Duration;

use hosting_api::runtime::generated::Documents;
use serde_json::json;
use tokio::sync::oneshot;

use super::{DOCUMENTS, node, open_with, records, states};
use crate::state::shop::{SETTINGS, Shop, code, eventually, text};
use crate::support::{self, Server};

/// The same operations, but for one more field in a type that all those of the shop refer to.
fn changed() -> Documents {
    let field = "      amount: integer\n";
    let records = records().replace(field, &format!("{field}      tip: integer\n"));
    support::compile(SETTINGS, &records)
}

#[tokio::test]
async fn preparing_and_applying_need_a_worker_with_the_same_descriptors() {
    let mut shop = Shop::open().await;
    shop.deploy(changed()).await;
    let (router, _idle) = shop.service(*DOCUMENTS).start().await.unwrap();
    let front = Server::at(*DOCUMENTS, support::listen(router).await);
    let ada = shop
        .customer("--name ada --kind agent --scope audit")
        .at(&front);
    let audit = json!({"id": "look", "operation": "audit", "input": {"count": 1}});
    eventually(async || ada.prepare(json!([audit])).await.ok()).await;

    let nodes = json!([audit, node("a", "pay", "", &[])]);
    let refused = ada.prepare(nodes.clone()).await.unwrap_err();
    assert_eq!(refused["code"], "unavailable");
    let cause = "Node `a`: No live worker has the plan's descriptor of `pay`.";
    assert!(text(&refused["detail"]).starts_with(cause), "{refused}");

    let work = async || {
        let (_, worker) = shop.service(*DOCUMENTS).start().await.unwrap();
        let (stop, stopped) = oneshot::channel::<()>();
        (
            stop,
            tokio::spawn(worker.run(async { drop(stopped.await) })),
        )
    };
    let (stop, working) = work().await;
    let plan = eventually(async || ada.prepare(nodes.clone()).await.ok()).await;
    drop(stop);
    working.await.unwrap();
    let refused = ada.apply(&plan, "k").await.unwrap_err();
    assert!(text(&refused["detail"]).starts_with(cause), "{refused}");

    let _working = work().await;
    let task = eventually(async || ada.apply(&plan, "k").await.ok()).await;
    let result = ada.result(&text(&task["id"])).await;
    assert_eq!(states(&result["output"]), "look: succeeded, a: succeeded");
}

#[tokio::test]
async fn a_plan_that_runs_outlasts_a_deploy_and_a_prepared_one_does_not() {
    let mut shop = open_with(|limits| limits.lease = Duration::from_millis(500)).await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let nodes = json!([node("a", "launch", "", &[]), node("b", "pay", "", &["a"])]);
    let running = ada.prepare(nodes.clone()).await.unwrap();
    let prepared = ada.prepare(nodes).await.unwrap();
    ada.begin(&running).await;
    ada.until(&running, "a: awaiting_approval, b: pending")
        .await;

    shop.deploy(changed()).await;
    let (ada, rita) = (shop.moved(&ada), shop.moved(&rita));
    rita.judge("approve").await;
    ada.until(&running, "a: succeeded, b: succeeded").await;
    assert_eq!(code(ada.apply(&prepared, "k").await), "unavailable");
}
