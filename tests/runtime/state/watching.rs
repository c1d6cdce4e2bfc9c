//! Health, metrics and request ids.

use serde_json::{Value, json};
use sqlx::Executor;

use super::customer::Customer;
use super::shop::{DOCUMENTS, Shop, code, eventually, mode, text};
use crate::server::process::Program;
use crate::support::{answer, echo};

const PING: &str = "{id: ping, effect: read, bindings: {rest: GET /ping}}";

async fn metrics(reader: &Customer) -> String {
    let response = reader.server.request("GET /_ops/metrics").send().await;
    let response = response.unwrap().error_for_status().unwrap();
    response.text().await.unwrap()
}

#[tokio::test]
async fn a_server_without_its_store_is_alive_and_not_ready() {
    let shop = Shop::open().await;
    let ask = |line| answer(shop.server.request(line));
    let ready = Ok(json!({"alive": true, "ready": true}));
    assert_eq!(ask("GET /_ops/health").await, ready);

    let mut other = shop.program.backend.connect().await;
    let away = other.execute("ALTER TABLE opgen_runs RENAME TO elsewhere");
    away.await.unwrap();
    let unready = json!({"alive": true, "ready": false, "reason": "store"});
    assert_eq!(ask("GET /_ops/health").await, Err(unready));
    assert_eq!(
        ask("GET /_ops/health/live").await,
        Ok(json!({"alive": true}))
    );

    let back = other.execute("ALTER TABLE elsewhere RENAME TO opgen_runs");
    back.await.unwrap();
    eventually(async || ask("GET /_ops/health").await.ok()).await;
}

#[tokio::test]
async fn metrics_count_calls_problems_and_what_waits() {
    let shop = Shop::with(|limits| limits.max_tasks = 1).await;
    let ada = shop.agent();
    let reader = shop.customer("--name scraper --kind agent --scope ops:metrics");
    ada.call("pay", "a", json!({})).await.unwrap();
    assert_eq!(
        code(ada.call("pay", "b", mode("declined")).await),
        "declined"
    );
    let tool = ada.server.mcp("pay", json!({"idempotencyKey": "c"}));
    tool.await.unwrap();
    ada.start("launch", "d", json!({})).await;
    ada.start("build", "e", mode("wait")).await;
    shop.until_runs(4).await;
    ada.start("build", "f", json!({})).await;

    let page = metrics(&reader).await;
    for line in [
        r#"opgen_calls_total{operation="pay",interface="rest"} 2"#,
        r#"opgen_calls_total{operation="pay",interface="mcp"} 1"#,
        r#"opgen_call_duration_seconds_count{operation="pay",interface="rest"} 2"#,
        r#"opgen_problems_total{operation="pay",interface="rest",code="declined"} 1"#,
        r#"opgen_tasks{status="awaiting_approval"} 1"#,
        r#"opgen_tasks{status="queued"} 1"#,
        r#"opgen_tasks{status="running"} 1"#,
        "opgen_pending_approvals 1",
    ] {
        assert!(page.lines().any(|it| it == line), "{line} in\n{page}");
    }
    assert_eq!(code(ada.ops("GET metrics").await), "forbidden");
    let stranger = answer(shop.server.request("GET /_ops/metrics"));
    assert_eq!(code(stranger.await), "unauthenticated");
    let stranger = shop.server.request("GET /_ops/metrics").send().await;
    assert_eq!(stranger.unwrap().headers()["www-authenticate"], "Bearer");
}

#[tokio::test]
async fn a_receipt_has_the_id_of_the_request_that_began_its_call() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let send = async |operation, key, id| {
        let request = ada.request(operation, key, json!({}));
        request.header("x-request-id", id).send().await.unwrap()
    };
    let id_in = async |receipt: &str| {
        let receipt = ada.ops(&format!("GET receipts/{receipt}")).await;
        receipt.unwrap()["requestId"].clone()
    };
    for id in ["first", "retry"] {
        let response = send("pay", "a", id).await;
        assert_eq!(response.headers()["x-request-id"], id);
        let receipt = response.headers()["receipt-id"].to_str().unwrap();
        assert_eq!(id_in(receipt).await, "first");
    }
    let task = send("build", "b", "durable").await.text().await.unwrap();
    let task: Value = serde_json::from_str(&task).unwrap();
    let result = ada.result(&text(&task["id"])).await;
    assert_eq!(id_in(&text(&result["receiptId"])).await, "durable");
}

#[tokio::test]
async fn a_call_and_its_task_are_logged_under_the_request_id() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(&mut program.serve(""));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    let request = ada.request("build", "k", json!({}));
    answer(request.header("x-request-id", "r-7")).await.unwrap();
    process.logged("attempt=1").await;
    let log = process.kill();
    for event in [" call ", " attempt "] {
        let mut lines = log.lines().filter(|line| line.contains(event));
        assert!(
            lines.any(|line| line.contains("id=r-7")),
            "{event} in\n{log}"
        );
    }
}

#[tokio::test]
async fn an_id_that_is_unfit_for_a_log_is_replaced() {
    let server = echo(PING).await;
    for unfit in ["", "a b", "a\"}", &"a".repeat(129)] {
        let request = server.request("GET /ping").header("x-request-id", unfit);
        let response = request.send().await.unwrap();
        let id = response.headers()["x-request-id"].to_str().unwrap();
        assert!(
            hosting_api::runtime::uuid::Uuid::parse_str(id).is_ok(),
            "{id}"
        );
    }
}
