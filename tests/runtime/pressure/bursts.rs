//! More calls than a server takes: the excess is refused before its handler runs.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;

use super::order;
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, PASSWORD, Shop, code, mode};
use crate::support::{answer, parse};

#[tokio::test]
async fn in_a_burst_each_call_gets_its_secret_or_is_told_to_repeat() {
    const CALLS: usize = 1000;
    rlimit::increase_nofile_limit(4 * CALLS as u64).unwrap();
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(&mut program.serve(""));
    let server = process.server().await;
    let callers = ["ada", "bob", "cy --tenant north", "dan --tenant north"]
        .map(|name| Customer::new(&program, &server, &format!("--kind agent --name {name}")));

    let mut open = Vec::from_iter(0..CALLS);
    while !open.is_empty() {
        let is_refused = async |n: &usize| {
            let key = n.to_string();
            let response = callers[n % 4].request("rotate", &key, order(&key, "slow"));
            let response = response.send().await.unwrap();
            let retry = response.headers().get("retry-after").cloned();
            let body = parse(&response.text().await.unwrap());
            match retry {
                Some(seconds) => assert!(seconds == "1" && body["code"] == "unavailable", "{body}"),
                None => assert_eq!(body["password"], PASSWORD, "{body}"),
            }
            body["code"].is_string().then_some(*n)
        };
        let refused = Vec::from_iter(
            join_all(open.iter().map(is_refused))
                .await
                .into_iter()
                .flatten(),
        );
        assert!(refused.len() < open.len());
        assert_eq!(program.runs().len(), CALLS - refused.len());
        open = refused;
    }
}

#[tokio::test]
async fn a_greedy_caller_or_tenant_leaves_room_for_the_others() {
    let shop =
        Shop::with(|limits| (limits.max_calls, limits.timeout) = (4, Duration::from_secs(600)))
            .await;
    let [ada, bob, cy] = ["ada --tenant north", "bob --tenant north", "cy"]
        .map(|name| shop.customer(&format!("--kind agent --name {name}")));
    let hold =
        |caller: &Customer, key| tokio::spawn(answer(caller.request("pay", key, mode("wait"))));
    let refusal = async |caller: &Customer| {
        let rest = caller.call("pay", "more", json!({})).await.unwrap_err();
        assert_eq!(
            (&rest["code"], &rest["data"]),
            (&json!("unavailable"), &json!({"retryAfter": 1}))
        );
        assert_eq!(
            caller
                .server
                .mcp("pay", json!({"idempotencyKey": "more"}))
                .await,
            Err(rest)
        );
    };

    let mut held = vec![hold(&ada, "a"), hold(&ada, "b")];
    shop.until_runs(2).await;
    refusal(&ada).await;
    held.push(hold(&bob, "a"));
    shop.until_runs(3).await;
    refusal(&bob).await;
    held.push(hold(&cy, "a"));
    shop.until_runs(4).await;
    refusal(&cy).await;
    assert_eq!(
        (code(cy.ops("GET budget").await), shop.runs()),
        ("ok".into(), 4)
    );

    shop.till.go.add_permits(4);
    for call in held {
        assert_eq!(code(call.await.unwrap()), "ok");
    }
    assert_eq!(
        ada.call("pay", "more", json!({})).await,
        Ok(json!({"run": 5}))
    );
}
