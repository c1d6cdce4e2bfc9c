//! Calls that commit together are still judged, and fail, one by one.

use futures_util::future::join_all;
use serde_json::json;
use sqlx::Executor;

use crate::state::shop::{Shop, code};

/// The answers to eight calls of each caller, which all wait for the store and so go in together.
async fn together(shop: &Shop, names: &[&str]) -> Vec<Vec<String>> {
    let callers = Vec::from_iter(
        names
            .iter()
            .map(|it| shop.customer(&format!("--kind agent --name {it}"))),
    );
    let mut other = shop.program.backend.lock().await;
    let calls = callers.iter().map(|caller| {
        join_all(
            (0..8).map(async move |n| code(caller.call("pay", &format!("k{n}"), json!({})).await)),
        )
    });
    let release = async {
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        other.execute("ROLLBACK").await.unwrap();
    };
    tokio::join!(join_all(calls), release).0
}

#[tokio::test]
async fn a_call_that_the_database_refuses_fails_no_other() {
    let shop = Shop::open().await;
    let refuse = match shop.program.backend.store.starts_with("sqlite:") {
        true => {
            "CREATE TRIGGER refuse BEFORE INSERT ON opgen_runs WHEN NEW.caller = 'eve'
                 BEGIN SELECT RAISE(ROLLBACK, 'refused'); END"
        }
        false => "ALTER TABLE opgen_runs ADD CHECK (caller <> 'eve')",
    };
    shop.program
        .backend
        .connect()
        .await
        .execute(refuse)
        .await
        .unwrap();
    let answers = together(&shop, &["ada", "eve", "bob"]).await;
    assert_eq!(answers, [["ok"; 8], ["unavailable"; 8], ["ok"; 8]]);
    assert_eq!(shop.runs(), 16);
}

#[tokio::test]
async fn the_callers_in_a_group_overspend_no_budget() {
    let shop = Shop::open().await;
    shop.admin("budgets set --tenant north 70");
    let names = [
        "ada --budget 30",
        "bob --tenant north",
        "cy --tenant north",
        "dan --tenant north",
    ];
    let answers = together(&shop, &names).await;
    let paid = |answers: &[Vec<String>]| answers.concat().iter().filter(|it| *it == "ok").count();
    assert_eq!(
        (paid(&answers[..1]), paid(&answers[1..]), shop.runs()),
        (3, 7, 10)
    );
    assert!(
        answers
            .concat()
            .iter()
            .all(|it| it == "ok" || it == "over_budget"),
        "{answers:?}"
    );
}

#[tokio::test]
async fn one_key_runs_once_in_a_group_of_free_and_priced_calls() {
    let shop = Shop::open().await;
    let ada = shop.customer("--kind agent --name ada");
    let mut other = shop.program.backend.lock().await;
    let (free, priced) = ("rotate", "pay");
    let calls = [
        (free, "a"),
        (free, "a"),
        (free, "b"),
        (priced, "b"),
        (free, "c"),
    ];
    let calls = calls.map(async |(operation, key)| code(ada.call(operation, key, json!({})).await));
    let release = async {
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        other.execute("ROLLBACK").await.unwrap();
    };
    let mut answers = tokio::join!(join_all(calls), release).0;
    answers.sort();
    let repeats = ["already_delivered", "idempotency_key_reused", "in_progress"];
    assert!(
        answers[..2] == repeats[..2] || answers[..2] == repeats[1..],
        "{answers:?}"
    );
    assert_eq!(
        (&answers[2..], shop.runs()),
        (&["ok"; 3].map(String::from)[..], 3)
    );
}
