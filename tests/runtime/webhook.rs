//! The operator's webhook, verified by the reference library of Standard Webhooks.

use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use standardwebhooks::Webhook;

use crate::server::process::{Program, run};
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, PASSWORD, eventually, mode, text};
use crate::support::{listen, parse};

const SECRETS: [&str; 2] = [
    "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz",
    "whsec_YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4",
];

#[derive(Clone, Default)]
struct Receiver(Arc<Mutex<Heard>>);

#[derive(Default)]
struct Heard {
    /// With `None` it never answers.
    status: Option<StatusCode>,
    /// The id and the body of each request.
    all: Vec<(String, Value)>,
}

impl Receiver {
    async fn listen(&self, status: Option<StatusCode>) -> String {
        let heard = Arc::clone(&self.0);
        self.answer(status);
        let take = async move |headers: HeaderMap, body: String| {
            for secret in SECRETS {
                Webhook::new(secret)
                    .unwrap()
                    .verify(body.as_bytes(), &headers)
                    .unwrap();
            }
            let status = {
                let mut heard = heard.lock().unwrap();
                heard.all.push((
                    headers["webhook-id"].to_str().unwrap().to_owned(),
                    parse(&body),
                ));
                heard.status
            };
            match status {
                Some(status) => status,
                None => std::future::pending().await,
            }
        };
        listen(axum::Router::new().fallback(take)).await
    }

    fn answer(&self, status: Option<StatusCode>) {
        self.0.lock().unwrap().status = status;
    }

    async fn first(&self, count: usize) -> Vec<(String, Value)> {
        eventually(async || Some(self.0.lock().unwrap().all.get(..count)?.to_vec())).await
    }
}

fn notifying(program: &Program, url: &str) -> Command {
    let mut command = program.serve(&format!(
        "--notify-url {url}/hook/{PASSWORD} --backoff 20ms --lease 1s"
    ));
    command.env("FIXTURE_NOTIFY_SECRET", SECRETS.join(" "));
    command
}

async fn until_none_is_pending(scraper: &Customer) {
    eventually(async || {
        let page = scraper
            .server
            .request("GET /_ops/metrics")
            .send()
            .await
            .unwrap();
        page.text()
            .await
            .unwrap()
            .contains("opgen_pending_events 0\n")
            .then_some(())
    })
    .await;
}

#[tokio::test]
async fn each_approval_and_each_ended_task_is_told_once_with_no_input() {
    let (program, receiver) = (
        Program::on_chosen_backend(*DOCUMENTS).await,
        Receiver::default(),
    );
    let url = receiver.listen(Some(StatusCode::NO_CONTENT)).await;
    let (process, _second) = (
        program.start(&mut notifying(&program, &url)),
        program.start(&mut notifying(&program, &url)),
    );
    let server = process.server().await;
    let ada = Customer::new(&program, &server, "--name ada --kind agent --tenant acme");
    let rita = Customer::new(
        &program,
        &server,
        "--name rita --kind human --scope ops:approve --tenant acme",
    );

    let order = json!({"card": {"pin": PASSWORD}, "currency": PASSWORD});
    let task = ada.start("launch", PASSWORD, order.clone()).await;
    assert_eq!(ada.start("launch", PASSWORD, order).await, task);
    let approval = rita.inbox().await.remove(0);
    let shared = json!({"service": "fixture", "operation": "launch", "tenant": "acme", "caller": "ada", "taskId": task});
    let data = |own: Value| crate::sign_in::issuer::changed(shared.clone(), &own);
    let told = receiver.first(1).await.remove(0).1;
    assert_eq!(told["type"], "approval.pending");
    assert_eq!(
        told["data"],
        data(
            json!({"approvalId": approval["id"], "price": 10, "expiresAt": approval["expiresAt"]})
        )
    );

    rita.judge("approve").await;
    let (receipt, told) = (
        ada.result(&task).await["receiptId"].take(),
        receiver.first(2).await.remove(1).1,
    );
    assert_eq!(
        (&told["type"], &told["data"]),
        (
            &json!("task.ended"),
            &data(json!({"status": "succeeded", "receiptId": receipt}))
        )
    );

    ada.call("pay", "2", mode("")).await.unwrap();
    assert_eq!(ada.held("3", mode("")).await, ada.held("3", mode("")).await);
    assert_eq!(receiver.first(3).await[2].1["data"]["operation"], "buy");
    ada.start("build", "4", mode("declined")).await;
    let told = receiver.first(4).await.remove(3).1;
    assert_eq!(
        [&told["data"]["status"], &told["data"]["code"]],
        ["failed", "declined"]
    );
    until_none_is_pending(&Customer::new(
        &program,
        &server,
        "--name scraper --kind agent --scope ops:metrics",
    ))
    .await;
    assert_eq!(receiver.0.lock().unwrap().all.len(), 4);
}

#[tokio::test]
async fn an_event_survives_a_receiver_that_is_down_and_kills() {
    let (program, receiver) = (
        Program::on_chosen_backend(*DOCUMENTS).await,
        Receiver::default(),
    );
    let process = program.start(&mut notifying(&program, "http://127.0.0.1:1"));
    let ada = Customer::new(
        &program,
        &process.server().await,
        "--name ada --kind agent --scope ops:metrics",
    );
    let approval = ada.held("1", mode("")).await;
    process.logged("attempt=2").await;
    assert!(!process.kill().contains(PASSWORD));

    let url = receiver.listen(Some(StatusCode::SERVICE_UNAVAILABLE)).await;
    let process = program.start(&mut notifying(&program, &url));
    receiver.first(2).await;
    receiver.answer(None);
    let answered = receiver.0.lock().unwrap().all.len();
    receiver.first(answered + 1).await;
    // It dies with the request under way.
    process.kill();

    receiver.answer(Some(StatusCode::OK));
    let process = program.start(&mut notifying(&program, &url));
    let all = receiver.first(answered + 2).await;
    assert!(all.iter().all(|it| *it == all[0]), "{all:?}");
    assert_eq!(text(&all[0].1["data"]["approvalId"]), approval);
    until_none_is_pending(&ada.at(&process.server().await)).await;
}

#[test]
fn a_webhook_that_could_not_be_trusted_stops_the_start() {
    let program = Program::new(*DOCUMENTS);
    for (url, secret, words) in [
        ("http://127.0.0.1:1", "", "needs a secret"),
        ("http://127.0.0.1:1", "whsec_c2hvcnQ=", "needs a secret"),
        ("127.0.0.1:1", SECRETS[0], "is no http:// or https:// URL"),
    ] {
        let ran = run(notifying(&program, url).env("FIXTURE_NOTIFY_SECRET", secret));
        assert!(
            ran.status == Some(1) && ran.stderr.contains(words) && !ran.stderr.contains(PASSWORD),
            "{ran:?}"
        );
    }
}

#[tokio::test]
async fn an_event_that_no_process_sends_is_dropped_after_the_retention() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(&mut notifying(&program, "http://127.0.0.1:1"));
    let ada = Customer::new(
        &program,
        &process.server().await,
        "--name ada --kind agent --scope ops:metrics",
    );
    ada.held("1", mode("")).await;
    process.logged("attempt=1").await;
    drop(process);
    let process = program.start(&mut program.serve("--retention 100ms"));
    until_none_is_pending(&ada.at(&process.server().await)).await;
}
