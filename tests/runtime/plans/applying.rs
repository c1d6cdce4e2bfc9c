//! Who may see and apply a plan, until when, and what is kept of it.

use std::time::Duration;

use hosting_api::runtime::{Policy, Problem, Review};
use serde_json::json;
use sqlx::{AssertSqlSafe, Executor};

use super::{DOCUMENTS, count, node, open, open_with, records, states};
use crate::state::shop::{SETTINGS, Shop, code, eventually, text};
use crate::support::{self, Server};

#[tokio::test]
async fn only_its_owner_applies_a_plan_and_only_once() {
    let shop = open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let bob = shop.customer("--name bob --kind human");
    let plan = ada
        .prepare(json!([node("a", "pay", "", &[])]))
        .await
        .unwrap();
    assert_eq!(code(bob.plan(&plan).await), "not_found");
    assert_eq!(code(bob.apply(&plan, "k").await), "not_found");
    assert_eq!(rita.plan(&plan).await.as_ref(), Ok(&plan));
    assert_eq!(code(rita.apply(&plan, "k").await), "forbidden");

    let mut racing = tokio::task::JoinSet::new();
    for key in ["k", "k", "l", "l", "m", "m"] {
        let (ada, plan) = (ada.clone(), plan.clone());
        racing.spawn(async move { ada.apply(&plan, key).await });
    }
    let answers = racing.join_all().await;
    let tasks = Vec::from_iter(answers.iter().flatten().map(|it| text(&it["id"])));
    assert!(tasks.len() == 2 && tasks[0] == tasks[1], "{answers:?}");
    for refused in answers.iter().filter_map(|it| it.as_ref().err()) {
        assert_eq!(refused["detail"], "The plan was applied already.");
        assert_eq!(refused["data"]["taskId"], tasks[0]);
    }
    let result = ada.result(&tasks[0]).await;
    assert_eq!(ada.plan(&plan).await.unwrap(), result["output"]);
    assert_eq!((shop.runs(), ada.remaining().await), (1, json!(90)));
}

#[tokio::test]
async fn altered_bytes_are_refused_and_leave_the_key_unused() {
    let shop = open().await;
    let ada = shop.agent();
    let plan = ada
        .prepare(json!([node("a", "pay", "plain", &[])]))
        .await
        .unwrap();
    let other = ada
        .prepare(json!([node("a", "pay", "other", &[])]))
        .await
        .unwrap();
    let mixed = json!({"id": plan["id"], "digest": other["digest"]});
    let refused = ada.apply(&mixed, "k").await.unwrap_err();
    assert_eq!(refused["code"], "conflict");
    assert_eq!(refused["detail"], "The digest is not that of this plan.");

    let mut store = shop.program.backend.connect().await;
    let altered = "The stored plan was altered after it was signed.";
    for (change, undo, node) in [
        (
            "plans SET nodes = replace(nodes, 'plain', 'fancy')",
            "plans SET nodes = replace(nodes, 'fancy', 'plain')",
            "",
        ),
        (
            "plans SET expires_at = expires_at + 1",
            "plans SET expires_at = expires_at - 1",
            "",
        ),
        (
            "inputs SET input = replace(input, 'plain', 'fancy')",
            "inputs SET input = replace(input, 'fancy', 'plain')",
            "Node `a`: ",
        ),
    ] {
        let update = |set| AssertSqlSafe(format!("UPDATE opgen_{set}"));
        store.execute(update(change)).await.unwrap();
        let refused = ada.apply(&plan, "k").await.unwrap_err();
        assert_eq!(refused["detail"], format!("{node}{altered}"), "{change}");
        store.execute(update(undo)).await.unwrap();
    }
    assert_eq!(shop.runs(), 0);
    assert_eq!(code(ada.apply(&plan, "k").await), "ok");
}

async fn is_stored(shop: &Shop, value: &str) -> bool {
    shop.program.backend.contents().await.contains(value)
}

#[tokio::test]
async fn an_expired_plan_is_refused_and_loses_its_secrets() {
    let shop = open_with(|limits| limits.plan_expiry = Duration::from_millis(50)).await;
    let ada = shop.agent();
    let nodes = json!([{"id": "a", "operation": "pay", "input": {"card": {"pin": "pin-of-a"}}}]);
    let plan = ada.prepare(nodes).await.unwrap();
    eventually(async || (!is_stored(&shop, "pin-of-a").await).then_some(())).await;
    assert_eq!(ada.plan(&plan).await.unwrap()["status"], "expired");
    let refused = ada.apply(&plan, "k").await.unwrap_err();
    assert_eq!(refused["code"], "conflict");
    assert_eq!(refused["detail"], "The plan has expired. Prepare it again.");
    assert_eq!(shop.runs(), 0);
}

#[tokio::test]
async fn a_secret_is_never_shown_and_is_kept_only_while_its_node_may_run() {
    let shop = open().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let with_pin = |id: &str, operation: &str, after: &[&str]| {
        let input = json!({"card": {"pin": format!("pin-of-{id}")}});
        json!({"id": id, "operation": operation, "input": input, "after": after})
    };
    let nodes = json!([
        with_pin("a", "pay", &[]),
        with_pin("b", "buy", &["a"]),
        with_pin("c", "pay", &["b"]),
        node("d", "build", "wait", &[]),
    ]);
    let plan = ada.prepare(nodes).await.unwrap();
    assert_eq!(
        plan["nodes"][0]["input"],
        json!({"card": {"pin": "(hidden)"}})
    );
    let task = ada.begin(&plan).await;
    let waiting = "a: succeeded, b: awaiting_approval, c: pending, d: running";
    let mut seen = vec![ada.until(&plan, waiting).await, json!(rita.inbox().await)];
    eventually(async || (!is_stored(&shop, "pin-of-a").await).then_some(())).await;
    assert!(is_stored(&shop, "pin-of-b").await && is_stored(&shop, "pin-of-c").await);

    rita.judge("deny").await;
    eventually(async || (!is_stored(&shop, "pin-of-").await).then_some(())).await;
    shop.till.go.add_permits(1);
    seen.push(ada.result(&task).await);
    assert!(!json!([plan, seen]).to_string().contains("pin-of-"));
}

#[tokio::test]
async fn an_old_plan_is_deleted_but_no_part_of_one_that_runs() {
    let shop = open_with(|limits| limits.retention = Duration::from_millis(1)).await;
    let ada = shop.agent();
    let nodes = json!([
        node("a", "pay", "", &[]),
        node("b", "build", "wait", &["a"])
    ]);
    let plan = ada.prepare(nodes).await.unwrap();
    ada.begin(&plan).await;
    ada.until(&plan, "a: succeeded, b: running").await;
    // When this later call is gone, a clean-up has passed over node `a`.
    ada.call("pay", "k", json!({})).await.unwrap();
    eventually(async || (count(&shop, "runs").await <= 3).then_some(())).await;
    assert_eq!(
        states(&ada.plan(&plan).await.unwrap()),
        "a: succeeded, b: running"
    );

    shop.till.go.add_permits(1);
    eventually(async || (count(&shop, "runs").await == 0).then_some(())).await;
    assert_eq!(code(ada.plan(&plan).await), "not_found");
    assert_eq!((count(&shop, "inputs").await, shop.runs()), (0, 3));
}

struct ReviewsAllButPay;

impl Policy for ReviewsAllButPay {
    async fn may_review(&self, review: &Review<'_>) -> Result<bool, Problem> {
        Ok(review.allowed_by_default() && review.operation != "pay")
    }
}

#[tokio::test]
async fn a_policy_can_be_tested_with_no_server() {
    use hosting_api::runtime::{Caller, CallerKind};
    let person = Caller::new("grace", CallerKind::Human).with_scopes(["ops:approve"]);
    let may = async |operation, caller| {
        let review = Review::new(operation, &person, caller);
        ReviewsAllButPay.may_review(&review).await.unwrap()
    };
    assert!(may("build", "ada").await);
    assert!(!may("pay", "ada").await);
    assert!(!may("build", "grace").await);
}

#[tokio::test]
async fn a_reviewer_sees_the_values_only_of_calls_that_are_theirs_to_review() {
    let shop = open().await;
    let ada = shop.agent();
    let service = shop.service(*DOCUMENTS).policy(ReviewsAllButPay);
    let rita = shop
        .reviewer()
        .at(&Server::start(*DOCUMENTS, service).await);
    let unrelated = ada
        .prepare(json!([node("a", "pay", "", &[])]))
        .await
        .unwrap();
    assert_eq!(code(rita.plan(&unrelated).await), "not_found");

    let nodes = json!([node("a", "pay", "", &[]), node("b", "launch", "", &["a"])]);
    let plan = ada.prepare(nodes).await.unwrap();
    let task = ada.begin(&plan).await;
    let seen = rita
        .until(&plan, "a: succeeded, b: awaiting_approval")
        .await;
    let (a, b) = (&seen["nodes"][0], &seen["nodes"][1]);
    assert_eq!((a.get("input"), a.get("output")), (None, None));
    assert_eq!(b["input"], json!({"mode": ""}));

    rita.judge("approve").await;
    let whole = ada.result(&task).await;
    assert_eq!(rita.status(&task).await, "succeeded");
    let result = rita.ops(&format!("GET tasks/{task}/result")).await;
    assert_eq!(code(result), "not_found");
    assert_eq!(shop.reviewer().result(&task).await, whole);
}

#[tokio::test]
async fn a_program_may_draft_a_plan_and_only_its_host_may_apply_it() {
    let mut shop = Shop::open().await;
    let settings = format!("{SETTINGS}emit: [typescript]\n");
    shop.deploy(support::compile(&settings, &records())).await;
    let host = shop.customer("--name bob --kind human");
    let minted = host
        .server
        .rest("POST /_ops/code-mode/token", json!({"maxCalls": 1}));
    let mut program = host.clone();
    program.server = host
        .server
        .with_token(&text(&minted.await.unwrap()["token"]));

    let plan = program
        .prepare(json!([node("a", "buy", "", &[])]))
        .await
        .unwrap();
    assert_eq!(code(program.plan(&plan).await), "forbidden");
    assert_eq!(code(program.apply(&plan, "k").await), "forbidden");
    host.begin(&plan).await;
    host.until(&plan, "a: awaiting_approval").await;
}
