//! Pending approvals come in pages.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use sqlx::Executor;

use crate::state::customer::Customer;
use crate::state::shop::{Shop, text};
use crate::support::outcome;

fn ids(page: &Value) -> Vec<String> {
    page["approvals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| text(&it["id"]))
        .collect()
}

async fn pages(reviewer: &Customer, limit: usize) -> Vec<Vec<String>> {
    let (mut pages, mut line) = (Vec::new(), format!("GET approvals?limit={limit}"));
    loop {
        let page = reviewer.ops(&line).await.unwrap();
        pages.push(ids(&page));
        match page["next"].as_str() {
            Some(next) => line = format!("GET approvals?limit={limit}&cursor={next}"),
            None => return pages,
        }
    }
}

#[tokio::test]
async fn thousands_of_approvals_are_each_on_one_page() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let first = ada.held("k", json!({})).await;
    // Many of the same millisecond, and in their midst 1,200 of the reviewer's own.
    let copy = "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 3200)
        INSERT INTO opgen_approvals (id, operation, caller, call_key, input_hash, input, price, status, created_at, expires_at)
        SELECT id || '_' || n, operation, CASE WHEN n BETWEEN 1000 AND 2199 THEN 'rita' ELSE caller END,
            call_key, '', input, price, status, created_at + n / 100, expires_at
        FROM opgen_approvals, copies";
    shop.program
        .backend
        .connect()
        .await
        .execute(copy)
        .await
        .unwrap();

    let default = rita.inbox().await;
    assert_eq!((default.len(), &default[0]["id"]), (100, &json!(first)));
    let pages = pages(&rita, 700).await;
    let all = pages.concat();
    assert!(pages.iter().all(|it| it.len() <= 700));
    assert_eq!((all.len(), BTreeSet::from_iter(&all).len()), (2001, 2001));
    let listed = rita
        .server
        .cli(&["ops", "approvals", "list", "--all-pages"])
        .await;
    assert_eq!(ids(&outcome(&listed).unwrap()), all);

    // A verdict moves no later page.
    let page = rita.ops("GET approvals?limit=1").await.unwrap();
    rita.approve(&first).await.unwrap();
    let next = format!("GET approvals?limit=1&cursor={}", text(&page["next"]));
    assert_eq!(ids(&rita.ops(&next).await.unwrap()), all[1..2]);
    for (query, pointer) in [
        ("cursor=x", "/cursor"),
        ("limit=0", "/limit"),
        ("limit=1001", "/limit"),
    ] {
        let problem = rita
            .ops(&format!("GET approvals?{query}"))
            .await
            .unwrap_err();
        assert_eq!(
            (&problem["code"], &problem["errors"][0]["pointer"]),
            (&json!("invalid_input"), &json!(pointer))
        );
    }
    assert_eq!(shop.runs(), 0);
}
