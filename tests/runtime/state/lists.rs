//! Looking back: who a caller is, what the rows say, and paging while calls arrive.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::shop::{RECORDS, SETTINGS, Shop, eventually, mode, text};
use crate::support::{compile, outcome};

/// These members of each row.
fn columns(rows: &[Value], names: &[&str]) -> Value {
    let cells = |row: &Value| Value::from_iter(names.iter().map(|it| row[it].clone()));
    rows.iter().map(cells).collect()
}

#[tokio::test]
async fn a_caller_is_told_who_it_is_on_every_interface() {
    let shop = Shop::open().await;
    let ada = shop.customer("--name ada --kind human --scope a --scope b --budget 100");
    ada.call("pay", "k", json!({})).await.unwrap();
    let mut expected =
        json!({"name": "ada", "kind": "human", "tenant": null, "scopes": ["a", "b"], "budget": 90});
    assert_eq!(ada.ops("GET me").await.as_ref(), Ok(&expected));
    assert_eq!(
        outcome(&ada.server.cli(&["ops", "me"]).await).as_ref(),
        Ok(&expected)
    );
    expected["kind"] = "agent".into();
    assert_eq!(ada.server.mcp("ops_me", json!({})).await, Ok(expected));
    assert_eq!(
        shop.reviewer().ops("GET me").await.unwrap()["budget"],
        json!(null)
    );
}

#[tokio::test]
async fn an_approval_its_task_and_its_receipt_name_each_other() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let task = ada.start("launch", "k", json!({})).await;
    let approval = text(&rita.inbox().await[0]["id"]);
    let route = format!("POST /_ops/approvals/{approval}/approve");
    rita.server
        .rest(&route, json!({"reason": " As agreed "}))
        .await
        .unwrap();
    let receipt = ada.result(&task).await["receiptId"].clone();

    let approvals = rita.rows("approvals", "status=any").await.unwrap();
    assert_eq!(
        columns(
            &approvals,
            &["id", "status", "reviewer", "reason", "taskId", "receiptId"]
        ),
        json!([[approval, "used", "rita", "As agreed", task, receipt]])
    );
    assert!(text(&approvals[0]["decidedAt"]) >= text(&approvals[0]["createdAt"]));
    assert_eq!(
        rita.rows("approvals", &format!("id={approval}")).await,
        Ok(approvals)
    );
    assert_eq!(rita.inbox().await, [] as [Value; 0]);
    let tasks = ada.rows("tasks", "").await.unwrap();
    assert_eq!(
        columns(
            &tasks,
            &[
                "id",
                "caller",
                "operation",
                "status",
                "charged",
                "approvalId",
                "receiptId"
            ]
        ),
        json!([[task, "ada", "launch", "succeeded", 10, approval, receipt]])
    );
    let listed = outcome(
        &rita
            .server
            .cli(&["ops", "receipts", "list", "--caller", "ada"])
            .await,
    );
    assert_eq!(
        columns(
            listed.unwrap()["receipts"].as_array().unwrap(),
            &["id", "price", "approver", "approvalId", "taskId"]
        ),
        json!([[receipt, 10, "rita", approval, task]])
    );
}

#[tokio::test]
async fn the_caller_receives_the_reason_of_a_denial() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let held = ada.held("k", json!({})).await;
    let task = ada.start("launch", "t", json!({})).await;
    for approval in rita.inbox().await {
        let deny = [
            "ops",
            "approvals",
            "deny",
            &text(&approval["id"]),
            "--reason",
            "Too dear",
        ];
        assert_eq!(
            outcome(&rita.server.cli(&deny).await).unwrap()["reason"],
            "Too dear"
        );
    }
    // A second denial changes nothing.
    let route = format!("POST /_ops/approvals/{held}/deny");
    rita.server
        .rest(&route, json!({"reason": "Another"}))
        .await
        .unwrap();
    for problem in [
        ada.call("buy", "k", json!({})).await.unwrap_err(),
        ada.server
            .mcp("buy", json!({"idempotencyKey": "k"}))
            .await
            .unwrap_err(),
        ada.result(&task).await["problem"].clone(),
    ] {
        assert_eq!(
            json!([
                problem["code"],
                problem["detail"],
                problem["data"]["reason"]
            ]),
            json!(["approval_denied", "The reviewer says: Too dear", "Too dear"])
        );
    }
}

#[tokio::test]
async fn an_unknown_outcome_is_listed_and_charged_until_it_is_settled() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    ada.call("pay", "good", json!({})).await.unwrap();
    ada.call("pay", "declined", mode("declined"))
        .await
        .unwrap_err();
    ada.call("pay", "lost", mode("panic")).await.unwrap_err();
    let spent = async || {
        columns(
            &ada.rows("spending", "").await.unwrap(),
            &["operation", "calls", "credits"],
        )
    };
    assert_eq!(spent().await, json!([["pay", 2, 20]]));
    let unknown = ada.rows("receipts", "status=unknown").await.unwrap();
    assert_eq!(columns(&unknown, &["price"]), json!([[10]]));

    let task = ada.start("build", "lost task", mode("panic")).await;
    ada.result(&task).await;
    for query in [
        "status=unknown",
        "status=unknown&caller=ada&operation=build",
    ] {
        assert_eq!(
            columns(
                &ada.rows("tasks", query).await.unwrap(),
                &["id", "unknown", "charged"]
            ),
            json!([[task, true, 10]])
        );
    }
    shop.admin(&format!("outcomes settle {task} --never"));
    for query in ["caller=ada", "operation=pay", "caller=ada&operation=pay"] {
        assert_eq!(
            columns(&ada.rows("spending", query).await.unwrap(), &["credits"]),
            json!([[20]])
        );
    }

    let id = text(&shop.admin("outcomes list")["outcomes"][0]["id"]);
    let correction = shop.admin(&format!("outcomes settle {id} --never"))["receipt"]["id"].clone();
    assert_eq!(spent().await, json!([["pay", 1, 10]]));
    assert_eq!(ada.rows("receipts", "status=unknown").await, Ok(vec![]));
    assert_eq!(
        columns(
            &ada.rows("receipts", "status=corrected&operation=pay")
                .await
                .unwrap(),
            &["id", "outcome", "correctedBy"]
        ),
        json!([[unknown[0]["id"], "unknown", correction]])
    );
}

#[tokio::test]
async fn an_approval_that_has_expired_is_closed_whether_or_not_it_was_given() {
    let shop = Shop::open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    ada.held("waits", json!({"amount": 1})).await;
    rita.approve(&ada.held("given", json!({})).await)
        .await
        .unwrap();
    let expire = "UPDATE opgen_approvals SET expires_at = created_at - 1000";
    shop.program.backend.execute(expire).await;
    for (status, count) in [("pending", 0), ("approved", 0), ("closed", 2), ("any", 2)] {
        let rows = rita
            .rows("approvals", &format!("status={status}"))
            .await
            .unwrap();
        assert_eq!(
            columns(&rows, &["status"]),
            json!(vec![["closed"]; count]),
            "{status}"
        );
    }
}

#[tokio::test]
async fn a_renamed_operation_keeps_its_rows() {
    let mut shop = Shop::open().await;
    let ada = shop.agent();
    ada.call("pay", "before", json!({})).await.unwrap();
    shop.deploy(compile(
        SETTINGS,
        &RECORDS.replace("id: pay\n", "id: charge\nformerly: [pay]\n"),
    ))
    .await;
    let ada = shop.moved(&ada);
    ada.call("pay", "after", json!({})).await.unwrap();
    let rows = ada
        .rows("receipts", "operation=charge&limit=1")
        .await
        .unwrap();
    assert_eq!(
        columns(&rows, &["operation"]),
        json!([["charge"], ["charge"]])
    );
}

#[tokio::test]
async fn a_bad_filter_is_refused_and_odd_text_finds_nothing() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    ada.call("pay", "k", json!({})).await.unwrap();
    for (query, pointer) in [
        ("since=yesterday", "/since"),
        ("until=2030-02-30T00:00:00Z", "/until"),
        ("status=good", "/status"),
        ("cursor=99999999999999999999.x", "/cursor"),
    ] {
        let problem = ada.rows("receipts", query).await.unwrap_err();
        assert_eq!(
            json!([problem["code"], problem["errors"][0]["pointer"]]),
            json!(["invalid_input", pointer])
        );
    }
    for query in [
        "caller=%27%20OR%201=1--",
        "operation=%00",
        "id=%25",
        "cursor=1.%00",
        "until=0001-01-01T00:00:00Z",
    ] {
        assert_eq!(ada.rows("receipts", query).await, Ok(vec![]), "{query}");
    }
}

#[tokio::test]
async fn a_page_of_hidden_rows_is_short_and_its_cursor_names_none_of_them() {
    let mut shop = Shop::open().await;
    let ada = shop.agent();
    ada.call("pay", "k", json!({})).await.unwrap();
    // Of an operation whose scope the viewer lacks.
    let copy =
        "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 2500)
        INSERT INTO opgen_receipts (id, receipt, created_at, tenant, caller, operation, status)
        SELECT 'hidden_' || n, receipt, created_at + 1 + n / 7, tenant, caller, 'buy', status
        FROM opgen_receipts, copies";
    shop.program.backend.execute(copy).await;
    shop.deploy(compile(
        SETTINGS,
        &RECORDS.replace("id: buy\n", "id: buy\nscopes: [shop]\n"),
    ))
    .await;
    let ada = shop.moved(&ada);
    let (page, next) = ada.page("receipts", "", None).await.unwrap();
    assert_eq!((page, next.unwrap().contains("hidden")), (vec![], false));
    assert_eq!(
        columns(&ada.rows("receipts", "").await.unwrap(), &["operation"]),
        json!([["pay"]])
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn paging_while_calls_arrive_neither_skips_nor_repeats_a_row() {
    let shop =
        Shop::with(|it| (it.max_pending_approvals, it.max_open_plans) = (100_000, 100_000)).await;
    let (ada, rita) = (shop.customer("--name ada --kind agent"), shop.reviewer());
    let made = Arc::new(AtomicUsize::new(0));
    let calling = ["pay", "pay", "build", "launch"].map(|operation| {
        let (ada, made) = (ada.clone(), made.clone());
        AbortOnDropHandle::new(tokio::spawn(async move {
            for _ in 0..100 {
                let key = made.fetch_add(1, SeqCst).to_string();
                ada.call(operation, &key, json!({})).await.unwrap();
            }
        }))
    });
    eventually(async || (made.load(SeqCst) > 100).then_some(())).await;
    // In the list of all approvals and in that of tasks, rows also change their status meanwhile.
    let (mut judged, mut arrived) = (rita.inbox().await, 0);
    for (list, query, table) in [
        ("receipts", "limit=3", "opgen_receipts"),
        ("tasks", "limit=3", "opgen_runs WHERE durable = 1"),
        ("approvals", "limit=3&status=any", "opgen_approvals"),
    ] {
        let before = shop
            .program
            .backend
            .texts(&format!("SELECT id FROM {table}"))
            .await;
        let (mut seen, mut cursor, count) = (BTreeSet::new(), None, made.load(SeqCst));
        loop {
            let (rows, next) = rita.page(list, query, cursor).await.unwrap();
            for row in rows {
                assert!(seen.insert(text(&row["id"])), "{list} repeats {row}");
            }
            if let Some(approval) = judged.pop() {
                rita.approve(&text(&approval["id"])).await.unwrap();
            }
            let key = made.fetch_add(1, SeqCst).to_string();
            judged.extend(rita.inbox().await.pop().filter(|_| judged.is_empty()));
            ada.call("launch", &key, json!({})).await.unwrap();
            cursor = next;
            if cursor.is_none() {
                break;
            }
        }
        arrived += made.load(SeqCst) - count;
        assert_eq!(
            before.iter().find(|it| !seen.contains(*it)),
            None,
            "{list} skips a row"
        );
    }
    assert!(arrived > 20);
    drop(calling);
}
