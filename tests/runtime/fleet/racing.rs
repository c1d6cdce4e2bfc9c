//! Calls that race across servers keep to one key, one budget, one approval and one cap.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Fleet, insist};
use crate::state::shop::{code, mode, text};

fn tally(answers: &[Result<Value, Value>]) -> Value {
    let mut tally = BTreeMap::<_, u32>::new();
    for answer in answers {
        *tally.entry(code(answer.clone())).or_default() += 1;
    }
    json!(tally)
}

#[tokio::test]
async fn repeats_run_once_and_use_one_approval() {
    let fleet = Fleet::start("", "").await;
    let ada = fleet.customer("--name ada --kind agent --budget 1000");
    let rita = fleet.customer("--name rita --kind human --scope ops:approve");
    let race = async |operation, key: &str| {
        let answers = join_all((0..12).map(|n| insist(&ada[n % 2], operation, key, mode("slow"))));
        answers.await
    };
    for round in 0..3 {
        let paid = race("pay", &format!("pay-{round}")).await;
        assert!(
            paid[0].is_ok() && paid.iter().all(|it| *it == paid[0]),
            "{paid:?}"
        );

        let tasks = race("build", &format!("build-{round}")).await;
        let tasks = BTreeSet::from_iter(tasks.into_iter().map(|it| text(&it.unwrap()["id"])));
        assert_eq!(tasks.len(), 1);
        ada[0].result(tasks.first().unwrap()).await;

        let key = format!("buy-{round}");
        let held = race("buy", &key).await;
        assert!(held.iter().all(|it| *it == held[0]), "{held:?}");
        assert_eq!(code(held[0].clone()), "approval_required");
        rita[round % 2].judge("approve").await;
        let bought = race("buy", &key).await;
        assert!(
            bought[0].is_ok() && bought.iter().all(|it| *it == bought[0]),
            "{bought:?}"
        );
    }
    assert_eq!(
        (fleet.program.runs().len(), fleet.receipts().await.len()),
        (9, 9)
    );
    assert_eq!(ada[1].remaining().await, 910);
}

#[tokio::test]
async fn each_caller_gets_its_budget_and_its_approvals_and_no_more() {
    let fleet = Fleet::start("--max-pending-approvals 3", "").await;
    let callers = ["ada", "bob"]
        .map(|name| fleet.customer(&format!("--name {name} --kind agent --budget 75")));
    let spend = callers.iter().map(|caller| async move {
        let race = |operations: [&'static str; 2]| {
            join_all((0..24).map(move |n| async move {
                let operation = operations[n / 2 % 2];
                insist(
                    &caller[n % 2],
                    operation,
                    &format!("{operation}-{n}"),
                    mode("slow"),
                )
                .await
            }))
        };
        let held = tally(&race(["buy", "buy"]).await);
        assert_eq!(held, json!({"approval_required": 3, "rate_limited": 21}));
        let answers = race(["pay", "build"]).await;
        assert_eq!(tally(&answers), json!({"ok": 7, "over_budget": 17}));
        for task in answers.iter().flatten().filter_map(|it| it["id"].as_str()) {
            assert!(caller[0].result(task).await["output"].is_object());
        }
        assert_eq!(caller[1].remaining().await, 5);
    });
    join_all(spend).await;
    assert_eq!(fleet.program.runs().len(), 14);
}
