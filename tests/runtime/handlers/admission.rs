//! `Policy::admit` is asked once for each call that runs, and about no other.

use hosting_api::runtime::{Call, Context, Policy, Problem};
use serde_json::{Value, json};

use super::stall::{Diary, Stall, fails_once, service, unknown};
use crate::state::shop::{code, mode};

/// It refuses the first call whose note says so.
struct Quota(Diary);

impl Policy for Quota {
    async fn admit(&self, call: &Call<'_>) -> Result<(), Problem> {
        if call.input["note"] == "refuse" && self.0.note(format!("refuse {}", call.operation)) == 1
        {
            return Err(Problem::forbidden("The quota is used up."));
        }
        let kind = call.key.and_then(|it| it.split('_').next());
        self.0
            .note(format!("{} {:?} {kind:?}", call.operation, call.cost));
        Ok(())
    }
}

#[tokio::test]
async fn it_counts_neither_repeats_nor_held_calls_nor_further_attempts() {
    let (asked, diary) = (Diary::default(), Diary::default());
    let make = || service(&diary, fails_once, unknown).policy(Quota(asked.clone()));
    let stall = Stall::open(make()).await;
    let (ada, rita) = (stall.agent("acme").await, stall.reviewer("acme").await);
    let task = ada.start("build", "task", mode("hang")).await;
    diary.until("run", 1).await;
    let stall = stall.crash(make(), true).await;
    let (ada, rita) = (ada.at(&stall.server), rita.at(&stall.server));
    assert_eq!(ada.result(&task).await["output"]["run"], 2);

    let approval = ada.held("held", mode("ok")).await;
    assert_eq!(
        code(ada.call("pay", "invalid", json!({"mode": 1})).await),
        "invalid_input"
    );
    rita.approve(&approval).await.unwrap();
    for _ in 0..2 {
        ada.call("buy", "held", mode("ok")).await.unwrap();
    }
    ada.server.rest("POST /look", Value::Null).await.unwrap();
    assert_eq!(
        asked.lines(),
        [
            r#"build Some(10) Some("task")"#,
            r#"buy Some(10) Some("call")"#,
            "look None None"
        ]
    );
}

#[tokio::test]
async fn its_refusal_frees_the_key_the_price_and_the_approval() {
    let diary = Diary::default();
    let never_asked = async |_, _: Context| panic!("nothing was in doubt");
    let stall =
        Stall::open(service(&diary, fails_once, never_asked).policy(Quota(Diary::default()))).await;
    let (ada, rita) = (stall.agent("acme").await, stall.reviewer("acme").await);
    let order = json!({"note": "refuse"});
    rita.approve(&ada.held("k", order.clone()).await)
        .await
        .unwrap();
    assert_eq!(
        ada.call("buy", "k", order.clone()).await.unwrap_err()["detail"],
        "The quota is used up."
    );
    let task = ada.start("build", "task", order.clone()).await;
    assert_eq!(ada.result(&task).await["problem"]["code"], "forbidden");
    assert_eq!(
        (
            diary.count("run"),
            ada.remaining().await,
            stall.receipts().await
        ),
        (0, 100.into(), vec![])
    );

    assert_eq!(
        ada.call("buy", "k", order.clone()).await,
        Ok(json!({"run": 1}))
    );
    let task = ada.start("build", "task", order).await;
    assert_eq!(ada.result(&task).await["output"]["run"], 2);
}
