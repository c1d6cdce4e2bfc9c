//! Callers that make, repeat and approve calls, and remember whatever the server acknowledged.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use fastrand::Rng;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::state::customer::Customer;
use crate::state::shop::{eventually, text};
use crate::support::{parse, with_json};

#[derive(Clone, Debug)]
pub struct Order {
    pub operation: &'static str,
    mode: &'static str,
    pub task: Option<Value>,
    /// `{"output": …}` or `{"problem": …}`.
    pub result: Option<Value>,
}

/// An order's key is its position.
#[derive(Default)]
pub struct Ledger {
    pub orders: Vec<Order>,
    /// The orders with no result yet.
    pub open: BTreeSet<usize>,
    approved: BTreeSet<String>,
}

/// The server did not answer, or its store did not.
pub struct Gone;

async fn send(request: RequestBuilder) -> Result<(bool, Value), Gone> {
    let response = request.send().await.map_err(|_| Gone)?;
    let succeeded = response.status().is_success();
    settled(succeeded, parse(&response.text().await.map_err(|_| Gone)?))
}

/// The `outcome_unknown` that is final has no advice.
fn settled(succeeded: bool, answer: Value) -> Result<(bool, Value), Gone> {
    match answer["code"].as_str() {
        Some("unavailable") => Err(Gone),
        Some("outcome_unknown") if answer["detail"].is_string() => Err(Gone),
        _ => Ok((succeeded, answer)),
    }
}

/// Keeps the first thing that the server said, and holds it to that.
fn remember(known: &mut Option<Value>, said: Value, key: usize) {
    assert_eq!(
        *known.get_or_insert(said.clone()),
        said,
        "order {key} changed"
    );
}

impl Ledger {
    /// Mostly a new order or an open one, and now and then any other.
    pub fn pick(&mut self, rng: &mut Rng) -> usize {
        match rng.u8(..10) {
            0 if !self.orders.is_empty() => return rng.usize(..self.orders.len()),
            1..=6 if !self.open.is_empty() => return *rng.choice(&self.open).unwrap(),
            _ => {}
        }
        let (operation, mode) = rng
            .choice([
                ("pay", "ok"),
                ("pay", "slow"),
                ("pay", "declined"),
                ("buy", "slow"),
                ("build", "ok"),
                ("build", "slow"),
                ("build", "declined"),
                ("launch", "slow"),
            ])
            .unwrap();
        self.open.insert(self.orders.len());
        self.orders.push(Order {
            operation,
            mode,
            task: None,
            result: None,
        });
        self.orders.len() - 1
    }
}

/// Calls until the server is gone.
pub async fn shop(ledger: &Mutex<Ledger>, ada: &Customer, mut rng: Rng) -> Result<(), Gone> {
    loop {
        let key = ledger.lock().unwrap().pick(&mut rng);
        ask(ledger, ada, key, rng.bool()).await?;
    }
}

/// Sends an order, for the first time or again, and notes how far it has come.
pub async fn ask(
    ledger: &Mutex<Ledger>,
    ada: &Customer,
    key: usize,
    over_mcp: bool,
) -> Result<(), Gone> {
    let order = ledger.lock().unwrap().orders[key].clone();
    // The handler logs the currency, which ties its runs to the key.
    let mut input = json!({"mode": order.mode, "currency": key.to_string()});
    let (succeeded, answer) = if over_mcp {
        input["idempotencyKey"] = key.to_string().into();
        let params = json!({"name": order.operation, "arguments": input});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let request = with_json(ada.server.request("POST /mcp"), &call);
        let (_, reply) =
            send(request.header("accept", "application/json, text/event-stream")).await?;
        settled(
            reply["result"]["isError"] != true,
            parse(&text(&reply["result"]["content"][0]["text"])),
        )?
    } else {
        send(ada.request(order.operation, &key.to_string(), input)).await?
    };

    let result = if matches!(order.operation, "build" | "launch") {
        assert!(succeeded, "order {key}: {answer}");
        remember(
            &mut ledger.lock().unwrap().orders[key].task,
            answer["id"].clone(),
            key,
        );
        let line = format!("GET /_ops/tasks/{}/result", text(&answer["id"]));
        let (ended, result) = send(ada.server.request(&line)).await?;
        assert!(
            ended || result["code"] == "in_progress",
            "order {key}: {result}"
        );
        ended.then_some(result)
    } else {
        match answer["code"].as_str() {
            None => Some(json!({"output": answer})),
            Some("in_progress" | "approval_required") => None,
            Some(_) => Some(json!({"problem": answer})),
        }
    };
    let Some(result) = result else {
        assert_eq!(order.result, None, "order {key} lost its result");
        return Ok(());
    };
    let mut ledger = ledger.lock().unwrap();
    remember(&mut ledger.orders[key].result, result, key);
    ledger.open.remove(&key);
    Ok(())
}

/// Approves whatever waits, until the server is gone.
pub async fn review(ledger: &Mutex<Ledger>, rita: &Customer) -> Result<(), Gone> {
    loop {
        let (_, inbox) = send(rita.server.request("GET /_ops/approvals")).await?;
        for approval in inbox["approvals"].as_array().unwrap() {
            let id = text(&approval["id"]);
            let line = format!("POST /_ops/approvals/{id}/approve");
            let (approved, answer) = send(rita.server.request(&line)).await?;
            assert!(approved, "{answer}");
            assert!(
                ledger.lock().unwrap().approved.insert(id),
                "a verdict was lost: {answer}"
            );
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Brings every order to its end, and repeats each once more.
pub async fn settle(ledger: &Mutex<Ledger>, ada: &Customer) {
    let ask = async |key| assert!(ask(ledger, ada, key, false).await.is_ok());
    eventually(async || {
        let open = ledger.lock().unwrap().open.clone();
        for key in &open {
            ask(*key).await;
        }
        open.is_empty().then_some(())
    })
    .await;
    let orders = ledger.lock().unwrap().orders.len();
    for key in 0..orders {
        ask(key).await;
    }
}
