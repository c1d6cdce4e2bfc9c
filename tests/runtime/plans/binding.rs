//! Bindings: checked against the schemas when prepared, and against the values when run.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hosting_api::runtime::{Context, Problem};
use serde_json::{Value, json};

use super::refusals::faults;
use super::{DOCUMENTS, node, open, states};
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::support::{self, Server};

const AUDITOR: &str = "--name ada --kind agent --scope audit";

/// Two audits, of which the second has this input and takes `pointer` of the first for `to`.
fn audits(pointer: &str, to: &str, input: Value) -> Value {
    json!([
        {"id": "a", "operation": "audit", "input": {"count": 0}},
        {"id": "b", "operation": "audit", "input": input, "bind": {to: {"from": "a", "pointer": pointer}}},
    ])
}

#[tokio::test]
async fn a_binding_that_cannot_fit_is_refused() {
    let shop = open().await;
    let ada = shop.customer(AUDITOR);
    for (pointer, to, why) in [
        (
            "/run",
            "/label",
            "it is of type integer, and must be of type string",
        ),
        (
            "",
            "/label",
            "it is of type object, and must be of type string",
        ),
        (
            "/names",
            "/counts",
            "its /0 is of type string, and must be of type integer",
        ),
        (
            "/names/3",
            "/counts/0",
            "it is of type string, and must be of type integer",
        ),
        (
            "/clerk",
            "/owner",
            "its /id is of type string, and must be of type integer",
        ),
        ("/shelf", "/owner", "it lacks the required member `id`"),
        ("/colour", "/state", r#"it is never one of ["open","shut"]"#),
        ("/rnu", "/label", "the output of `a` has nothing at `/rnu`"),
        (
            "/run/0",
            "/label",
            "the output of `a` has nothing at `/run/0`",
        ),
        ("/note", "/lable", "`/lable` is no field of `audit`"),
        ("", "", "`` is no field of `audit`"),
        ("note", "/label", "`note` is no JSON pointer such as `/id`"),
        (
            "/note",
            "/la~bel",
            "`/la~bel` is no JSON pointer such as `/id`",
        ),
        (
            "/run",
            "/count",
            "`/count` is given by the node's input too",
        ),
        (
            "/run",
            "/counts/5",
            "`/counts/5` is neither an item of its list nor the next one",
        ),
    ] {
        let found = faults(ada.prepare(audits(pointer, to, json!({"count": 0}))).await);
        let at = format!(
            "/nodes/1/bind/{} node `b`: ",
            to.replace('~', "~0").replace('/', "~1")
        );
        let is_it = found[0].starts_with(&at) && found[0].ends_with(why);
        assert!(is_it && found.len() == 1, "{pointer} to {to}: {found:?}");
    }
    assert_eq!(
        faults(ada.prepare(audits("/note", "/label", json!({}))).await),
        ["/nodes/1/input/count node `b`: is required"]
    );
}

#[tokio::test]
async fn a_bound_input_is_validated_when_its_turn_comes() {
    let shop = open().await;
    let ada = shop.customer(AUDITOR);
    let run = json!({"from": "a", "pointer": "/run"});
    let mut nodes = audits("/run", "/count", json!({}));
    // The output has no `note`, and the objects and lists on the way are made.
    nodes[1]["bind"]["/label"] = json!({"from": "a", "pointer": "/note"});
    nodes[1]["bind"]["/owner/id"] = run.clone();
    for index in 0..12 {
        nodes[1]["bind"][format!("/counts/{index}")] = run.clone();
    }
    let plan = ada.finish(&ada.prepare(nodes.clone()).await.unwrap()).await;
    assert_eq!(states(&plan), "a: succeeded, b: succeeded");

    // This time `a` gives 3, which is above the maximum.
    let plan = ada.finish(&ada.prepare(nodes).await.unwrap()).await;
    assert_eq!(states(&plan), "a: succeeded, b: invalid_input");
    assert_eq!(
        plan["nodes"][1]["problem"]["errors"][0]["pointer"],
        "/count"
    );
    assert_eq!(shop.runs(), 3);
}

#[tokio::test]
async fn a_later_attempt_has_the_bound_input_too() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let seen = Arc::new(Mutex::new(Vec::new()));
    let inputs = Arc::clone(&seen);
    let handler = move |context: Context, input: Value| {
        inputs.lock().unwrap().push(input["amount"].clone());
        std::future::ready(match context.attempt() {
            1 => Err(Problem::unavailable("Try later.")),
            _ => Ok(json!({"run": 7})),
        })
    };
    let service = support::service(*DOCUMENTS, handler)
        .store(&program.backend.store)
        .engine(&program.backend.engine)
        .limits(|limits| limits.backoff = Duration::from_millis(10));
    let ada = Customer::new(&program, &Server::start(*DOCUMENTS, service).await, AUDITOR);
    let bind = json!({"/amount": {"from": "a", "pointer": "/run"}});
    let nodes = json!([node("a", "pay", "", &[]), {"id": "b", "operation": "build", "bind": bind}]);
    ada.finish(&ada.prepare(nodes).await.unwrap()).await;
    assert_eq!(json!(*seen.lock().unwrap()), json!([null, null, 7, 7]));
}

#[tokio::test]
async fn a_reviewer_judges_the_bound_input() {
    let shop = open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let bind = json!({"/amount": {"from": "a", "pointer": "/run"}});
    let nodes = json!([node("a", "pay", "", &[]), {"id": "b", "operation": "buy", "bind": bind}]);
    let plan = ada.prepare(nodes).await.unwrap();
    ada.begin(&plan).await;
    ada.until(&plan, "a: succeeded, b: awaiting_approval").await;
    let input = json!({"amount": 1, "currency": "EUR"});
    assert_eq!(rita.inbox().await[0]["input"], input);
}
