//! A server is ready only while its store takes writes.

use std::time::Duration;

use serde_json::{Value, json};
use sqlx::Executor;

use crate::state::shop::{Shop, code, eventually, mode};
use crate::support::answer;

async fn is_unready(shop: &Shop) {
    let health = async |line| shop.server.rest(line, Value::Null).await;
    let unready = json!({"alive": true, "ready": false, "reason": "store"});
    assert_eq!(health("GET /_ops/health").await, Err(unready));
    assert_eq!(
        health("GET /_ops/health/live").await,
        Ok(json!({"alive": true}))
    );
}

async fn until_ready(shop: &Shop) {
    eventually(async || shop.server.rest("GET /_ops/health", Value::Null).await.ok()).await;
}

#[tokio::test]
async fn a_locked_store_is_not_ready() {
    let shop = Shop::with(|limits| limits.store_timeout = Duration::from_secs(1)).await;
    until_ready(&shop).await;
    let mut other = shop.program.backend.lock().await;
    is_unready(&shop).await;
    other.execute("ROLLBACK").await.unwrap();
    until_ready(&shop).await;
    assert_eq!(shop.runs(), 0);
}

#[tokio::test]
async fn a_store_that_is_nearly_full_is_not_ready_and_still_finishes_its_calls() {
    let shop = Shop::on_sqlite(|limits| limits.max_store = 4 << 20).await;
    let ada = shop.agent();
    let running = tokio::spawn(answer(ada.request("rotate", "k", mode("wait"))));
    shop.until_runs(1).await;
    let mut other = shop.program.backend.connect().await;
    let fill = "CREATE TABLE ballast AS SELECT zeroblob((1000 - page_count) * 4096) FROM pragma_page_count";
    other.execute(fill).await.unwrap();

    is_unready(&shop).await;
    assert_eq!(code(ada.call("pay", "new", json!({})).await), "unavailable");
    shop.till.go.add_permits(1);
    assert!(running.await.unwrap().unwrap()["password"].is_string());
    other.execute("DROP TABLE ballast").await.unwrap();
    until_ready(&shop).await;
    assert_eq!(shop.runs(), 1);
}

#[tokio::test]
async fn a_store_that_refuses_an_answer_is_not_ready() {
    let shop = Shop::on_sqlite(|limits| limits.store_timeout = Duration::from_secs(1)).await;
    let mut other = shop.program.backend.connect().await;
    let refuse = "CREATE TRIGGER refuse BEFORE INSERT ON opgen_receipts BEGIN SELECT RAISE(ROLLBACK, 'no'); END";
    other.execute(refuse).await.unwrap();
    let ada = shop.agent();
    assert_eq!(
        code(ada.call("pay", "k", json!({})).await),
        "outcome_unknown"
    );
    is_unready(&shop).await;
    other.execute("DROP TRIGGER refuse").await.unwrap();
    until_ready(&shop).await;
    assert_eq!(
        (code(ada.call("pay", "k", json!({})).await), shop.runs()),
        ("ok".into(), 1)
    );
}
