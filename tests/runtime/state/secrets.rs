//! A secret output, a token and a `writeOnly` value stay out of the store and the log.

use serde_json::json;

use super::customer::Customer;
use super::shop::{DOCUMENTS, PASSWORD, Shop, code, eventually, mode};
use crate::server::process::Program;
use crate::support::parse;

#[tokio::test]
async fn a_secret_is_delivered_once() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let first = ada.request("rotate", "k", json!({})).send().await.unwrap();
    assert_eq!(first.headers()["cache-control"], "no-store");
    let id = first.headers()["receipt-id"].to_str().unwrap().to_owned();
    assert_eq!(parse(&first.text().await.unwrap())["password"], PASSWORD);

    let replay = ada
        .server
        .mcp("rotate", json!({"idempotencyKey": "k"}))
        .await
        .unwrap_err();
    assert_eq!(replay["code"], "already_delivered");
    assert_eq!(replay["data"], json!({"receiptId": id}));
    let receipt = ada.ops(&format!("GET receipts/{id}")).await.unwrap();
    assert_eq!((receipt.get("answerHash"), shop.runs()), (None, 1));
}

#[tokio::test]
async fn none_stays_in_the_store_or_in_the_fullest_log() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(program.serve("").env("RUST_LOG", "trace"));
    let server = process.server().await;
    let ada = Customer::new(&program, &server, "--name ada --kind agent");
    let rita = Customer::new(
        &program,
        &server,
        "--name rita --kind human --scope ops:approve",
    );
    // Long, so that it spills over several of the database's pages.
    let pin = |pin: &str| json!({"card": {"pin": pin.repeat(400)}});

    let rotated = ada.call("rotate", "secret", pin("pin-of-a-call")).await;
    assert_eq!(rotated.unwrap()["password"], PASSWORD);
    let arguments = json!({"idempotencyKey": "mcp", "card": {"pin": "pin-of-a-tool"}});
    assert_eq!(
        ada.server.mcp("rotate", arguments).await.unwrap()["password"],
        PASSWORD
    );
    assert_eq!(
        code(ada.call("rotate", "bad", mode("invalid")).await),
        "outcome_unknown"
    );
    let refused = ada
        .call("pay", "k", json!({"card": {"pin": ["pin-of-a-fault"]}}))
        .await;
    assert!(!refused.unwrap_err().to_string().contains("pin-of-a-fault"));
    ada.held("held", pin("pin-of-an-approval")).await;
    assert_eq!(
        rita.inbox().await[0]["input"]["card"],
        json!({"pin": "(hidden)"})
    );
    rita.judge("deny").await;

    let is_stored = async |value: &str| program.backend.contents().await.contains(value);
    for ending in ["approve", "deny", "cancel"] {
        let value = format!("pin-of-a-task-{ending}");
        let task = ada.start("launch", ending, pin(&value)).await;
        assert!(is_stored(&value).await);
        match ending {
            "cancel" => drop(ada.ops(&format!("POST tasks/{task}/cancel")).await.unwrap()),
            verdict => rita.judge(verdict).await,
        }
        ada.result(&task).await;
        eventually(async || (!is_stored(&value).await).then_some(())).await;
    }

    for secret in [PASSWORD, "pin-of-a", &ada.token, &rita.token] {
        assert!(!is_stored(secret).await, "{secret} is in the store");
    }
    let log = process.kill();
    assert!(
        log.contains("output/run is not of type") && log.contains("TRACE"),
        "{log}"
    );
    for secret in [PASSWORD, "pin-of-a", &ada.token, &rita.token] {
        assert!(!log.contains(secret), "{secret} is in the log");
    }
}

#[tokio::test]
async fn an_application_whose_log_would_hold_whole_messages_does_not_start() {
    let shop = Shop::open().await;
    let start = async |filter: &str| {
        let log = tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(std::io::sink);
        let _in_this_thread = tracing::subscriber::set_default(log.finish());
        let started = shop.service(shop.server.documents).start().await;
        started.map(drop).map_err(|refusal| refusal.to_string())
    };
    assert!(
        start("trace")
            .await
            .unwrap_err()
            .contains("add `rmcp=warn`")
    );
    assert_eq!(start("trace,rmcp=warn").await, Ok(()));
}
