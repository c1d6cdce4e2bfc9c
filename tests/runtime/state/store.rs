//! Any store: whose it is, and what happens while it can't be written.

use std::time::Duration;

use serde_json::json;
use sqlx::Executor;

use super::backend::Backend;
use super::shop::{RECORDS, Shop, code, eventually, mode};
use crate::support::{Server, answer, compile, listen};

#[tokio::test]
async fn a_locked_store_is_unavailable_until_it_is_released() {
    let shop = Shop::with(|limits| limits.store_timeout = Duration::from_millis(500)).await;
    let ada = shop.agent();
    let mut other = shop.program.backend.lock().await;
    for operation in ["pay", "buy", "build"] {
        assert_eq!(
            code(ada.call(operation, "k", json!({})).await),
            "unavailable"
        );
    }
    assert_eq!(shop.runs(), 0);

    other.execute("ROLLBACK").await.unwrap();
    eventually(async || ada.call("pay", "k", json!({})).await.ok()).await;
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn an_answer_that_can_not_be_stored_yet_is_given_to_the_retry() {
    let shop = Shop::with(|limits| limits.store_timeout = Duration::from_millis(500)).await;
    let ada = shop.agent();
    let running = tokio::spawn(answer(ada.request("pay", "k", mode("wait"))));
    shop.until_runs(1).await;
    let mut other = shop.program.backend.lock().await;
    shop.till.go.add_permits(1);
    assert_eq!(code(running.await.unwrap()), "outcome_unknown");

    other.execute("ROLLBACK").await.unwrap();
    let retried = eventually(async || ada.call("pay", "k", mode("wait")).await.ok()).await;
    assert_eq!(
        (retried, ada.remaining().await),
        (json!({"run": 1}), json!(90))
    );
}

#[tokio::test]
async fn a_connection_that_is_older_than_a_migration_reads_the_new_columns() {
    let shop = Shop::on_sqlite(|_| {}).await;
    let ada = shop.agent();
    assert_eq!(ada.remaining().await, json!(100));
    let moved = "ALTER TABLE opgen_tokens RENAME COLUMN name TO former;
        ALTER TABLE opgen_tokens ADD COLUMN name TEXT;
        UPDATE opgen_tokens SET name = former, former = 'nobody'";
    shop.program
        .backend
        .connect()
        .await
        .execute(moved)
        .await
        .unwrap();
    for _ in 0..20 {
        assert_eq!(ada.remaining().await, json!(100));
    }
}

#[tokio::test]
async fn a_nul_is_text_like_any_other() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let task = ada.start("launch", "k", json!({"currency": "\0"})).await;
    assert_eq!(rita.inbox().await[0]["input"]["currency"], "\0");
    rita.judge("approve").await;
    assert_eq!(ada.result(&task).await["output"], json!({"run": 1}));
    for line in [
        "GET tasks/%00",
        "GET receipts/%00",
        "POST approvals/%00/deny",
    ] {
        assert_eq!(code(rita.ops(line).await), "not_found", "{line}");
    }
}

#[tokio::test]
async fn the_store_of_another_service_or_a_newer_runtime_is_refused() {
    let shop = Shop::open().await;
    let refusal = async |documents| {
        shop.service(documents)
            .start()
            .await
            .err()
            .unwrap()
            .to_string()
    };
    let other_service = refusal(compile("name: other\n", RECORDS)).await;
    assert!(
        other_service.contains("belongs to the service `fixture`"),
        "{other_service}"
    );

    let mut other = shop.program.backend.connect().await;
    other
        .execute("UPDATE opgen_store SET version = 99")
        .await
        .unwrap();
    let newer = refusal(shop.server.documents).await;
    assert!(newer.contains("it has version 99"), "{newer}");
}

#[tokio::test]
async fn servers_that_start_together_share_one_new_store() {
    let shop = Shop::open().await;
    let folder = tempfile::tempdir().unwrap();
    let store = Backend::chosen(folder.path()).await.store;
    let start = || shop.service(shop.server.documents).store(&store).start();
    let (first, second, third) = tokio::join!(start(), start(), start());
    let mut keys = Vec::new();
    for (router, _) in [first.unwrap(), second.unwrap(), third.unwrap()] {
        let server = Server::at(shop.server.documents, listen(router).await);
        keys.push(answer(server.request("GET /_ops/keys")).await.unwrap());
    }
    keys.dedup();
    assert_eq!(
        (keys.len(), keys[0]["keys"].as_array().unwrap().len()),
        (1, 1)
    );
}
