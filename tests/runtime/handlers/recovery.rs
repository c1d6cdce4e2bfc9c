//! `recover`: what each verdict makes of each way in which a call can be cut off.

use std::time::Duration;

use hosting_api::runtime::{Context, Problem, Recovery, Service};
use serde_json::{Value, json};

use super::stall::{Diary, RECORDS, Stall, abandon, fails_once, quick, repeat, service};
use crate::state::shop::{PASSWORD, SETTINGS, code, eventually, mode, text};
use crate::support;

fn saying(diary: &Diary, verdict: Recovery<Value>) -> Service {
    service(diary, fails_once, move |diary, context| {
        diary.note("recovery");
        context.log(format!(
            "{} for {}",
            context.price(),
            context.caller().name()
        ));
        std::future::ready(Ok(verdict.clone()))
    })
}

fn found() -> Recovery<Value> {
    Recovery::Happened(json!({"run": 77}))
}

#[tokio::test]
async fn a_handler_that_fails_is_followed_by_its_recovery_before_its_caller_is_answered() {
    for failure in ["panic", "internal", "invalid", "hang"] {
        for (verdict, first, second, remaining, receipts) in [
            (
                found(),
                "ok",
                "ok",
                90,
                json!([["succeeded", 10, true, ["10 for ada"]]]),
            ),
            (
                Recovery::Never,
                "unavailable",
                "ok",
                90,
                json!([["succeeded", 10, null, []]]),
            ),
            (
                Recovery::Unknown,
                "outcome_unknown",
                "outcome_unknown",
                90,
                json!([["unknown", 10, null, ["10 for ada"]]]),
            ),
        ] {
            let (diary, story) = (Diary::default(), format!("{failure} {verdict:?}"));
            let service = saying(&diary, verdict.clone());
            let stall = Stall::open(service.limits(|it| {
                it.timeout = Duration::from_secs(if failure == "hang" { 1 } else { 30 })
            }))
            .await;
            let ada = stall.agent("acme").await;
            assert_eq!(
                code(ada.call("pay", "k", mode(failure)).await),
                first,
                "{story}"
            );
            let is_free = verdict == Recovery::Never;
            assert_eq!(
                ada.remaining().await,
                if is_free { 100 } else { 90 },
                "{story}"
            );
            let again = ada.call("pay", "k", mode(failure)).await;
            if let Ok(output) = &again {
                assert_eq!(output["run"], if is_free { 2 } else { 77 }, "{story}");
            }
            assert_eq!(
                (code(again), ada.remaining().await),
                (second.into(), remaining.into()),
                "{story}"
            );
            assert_eq!(
                stall
                    .receipted(&["outcome", "price", "recovered", "log"])
                    .await,
                receipts,
                "{story}"
            );
            assert_eq!(diary.count("recovery"), 1, "{story}");
        }
    }
}

#[tokio::test]
async fn the_worker_recovers_a_crashed_call_although_the_recovery_crashes_too() {
    let diary = Diary::default();
    let stall = Stall::open(saying(&diary, found())).await;
    let ada = stall.agent("acme").await;
    abandon(&ada, "pay", "k", mode("hang"));
    diary.until("run", 1).await;
    let hanging = service(&diary, fails_once, async |diary: Diary, _| {
        diary.note("cut off");
        std::future::pending().await
    });
    let stall = stall.crash(hanging, true).await;
    diary.until("cut off", 1).await;
    let stall = stall.crash(saying(&diary, found()), true).await;
    eventually(async || stall.receipts().await.pop()).await;
    let ada = ada.at(&stall.server);
    assert_eq!(
        ada.call("pay", "k", mode("hang")).await,
        Ok(json!({"run": 77}))
    );
    assert_eq!((diary.count("run"), ada.remaining().await), (1, 90.into()));
}

#[tokio::test]
async fn a_repeat_that_comes_first_recovers_and_only_it_is_shown_the_secret() {
    let (diary, secret) = (Diary::default(), json!({"run": 1, "password": PASSWORD}));
    let stall = Stall::open(saying(&diary, Recovery::Unknown)).await;
    let ada = stall.agent("acme").await;
    abandon(&ada, "rotate", "k", mode("hang"));
    diary.until("run", 1).await;
    let stall = stall
        .crash(saying(&diary, Recovery::Happened(secret.clone())), false)
        .await;
    let ada = ada.at(&stall.server);

    // Another input under the key finds the lease ended, and asks nobody.
    let is_recovering = "SELECT id FROM opgen_runs WHERE recoveries > 0";
    eventually(async || {
        assert_eq!(
            code(ada.call("rotate", "k", mode("other")).await),
            "idempotency_key_reused"
        );
        stall.program.backend.texts(is_recovering).await.pop()
    })
    .await;
    assert_eq!(diary.count("recovery"), 0);

    let racing = (0..8).map(|_| repeat(&ada, "rotate", "k", mode("hang")));
    let (shown, others): (Vec<_>, Vec<_>) = futures_util::future::join_all(racing)
        .await
        .into_iter()
        .partition(Result::is_ok);
    assert_eq!(shown, [Ok(secret)]);
    assert_eq!(
        Vec::from_iter(others.into_iter().map(code)),
        ["already_delivered"; 7]
    );
    assert!(!stall.program.backend.contents().await.contains(PASSWORD));
    assert_eq!(
        stall.receipted(&["outcome", "answerHash"]).await,
        json!([["succeeded", null]])
    );
}

#[tokio::test]
async fn a_secret_that_is_lost_is_delivered_to_nobody() {
    let stall = Stall::open(saying(&Diary::default(), Recovery::SecretLost)).await;
    let ada = stall.agent("acme").await;
    for _ in 0..2 {
        assert_eq!(
            code(ada.call("rotate", "k", mode("panic")).await),
            "already_delivered"
        );
    }
}

#[tokio::test]
async fn a_recovery_that_fails_or_breaks_the_contract_is_tried_again_up_to_its_limit() {
    let flaky = async |diary: Diary, _: Context| match diary.note("recovery") {
        1 => Err(Problem::unavailable("The database is down.")),
        2 => panic!("in the recovery"),
        3 => Ok(Recovery::Happened(json!({"run": "none"}))),
        4 => Ok(Recovery::SecretLost),
        _ => Ok(found()),
    };
    for (most, ending, outcome) in [(5, "ok", "succeeded"), (4, "outcome_unknown", "unknown")] {
        let diary = Diary::default();
        let stall =
            Stall::open(service(&diary, fails_once, flaky).limits(|it| it.max_recoveries = most))
                .await;
        let ada = stall.agent("acme").await;
        let meanwhile = ada.call("pay", "k", mode("panic")).await.unwrap_err();
        assert_eq!(meanwhile["code"], "outcome_unknown");
        assert!(text(&meanwhile["detail"]).contains("Repeat the call with the same key"));
        assert_eq!(code(repeat(&ada, "pay", "k", mode("panic")).await), ending);
        assert_eq!(diary.count("recovery"), most as usize);
        assert_eq!(stall.receipted(&["outcome"]).await, json!([[outcome]]));
    }
}

#[tokio::test]
async fn a_task_out_of_attempts_and_a_node_of_a_plan_are_recovered() {
    let stall = Stall::open(saying(&Diary::default(), found())).await;
    let ada = stall.agent("acme").await;
    let task = ada.start("build", "k", mode("always")).await;
    assert_eq!(ada.result(&task).await["output"], json!({"run": 77}));
    let nodes = json!([{"id": "a", "operation": "pay", "input": mode("always")}, {"id": "b", "operation": "pay", "input": {}, "after": ["a"]}]);
    let plan = ada
        .server
        .rest("POST /_ops/plans", json!({"nodes": nodes}))
        .await
        .unwrap();
    let route = format!("_ops/plans/{}/apply", text(&plan["id"]));
    let applying = ada
        .start(&route, "p", json!({"digest": plan["digest"]}))
        .await;
    assert_eq!(ada.result(&applying).await["output"]["status"], "succeeded");
    assert_eq!(ada.remaining().await, 70);

    let diary = Diary::default();
    let stall = stall.crash(saying(&diary, Recovery::Never), true).await;
    let ada = ada.at(&stall.server);
    let task = ada.start("build", "other", mode("always")).await;
    let result = ada.result(&task).await;
    assert_eq!(
        (&result["problem"]["code"], result.get("receiptId")),
        (&json!("unavailable"), None)
    );
    assert_eq!(diary.lines(), ["run", "run", "recovery"]);
    assert_eq!(ada.remaining().await, 70);
    assert_ne!(ada.start("build", "other", mode("ok")).await, task);
}

#[tokio::test]
async fn a_call_that_never_happened_keeps_its_approval() {
    let stall = Stall::open(saying(&Diary::default(), Recovery::Never)).await;
    let (ada, rita) = (stall.agent("acme").await, stall.reviewer("acme").await);
    rita.approve(&ada.held("k", mode("panic")).await)
        .await
        .unwrap();
    assert_eq!(
        code(ada.call("buy", "k", mode("panic")).await),
        "unavailable"
    );
    assert_eq!(
        ada.call("buy", "k", mode("panic")).await,
        Ok(json!({"run": 2}))
    );
}

/// The handler from before has left nothing for a recovery to find, so its `Never` would be wrong.
#[tokio::test]
async fn a_call_from_before_its_record_had_a_recovery_stays_unknown() {
    let (diary, before) = (
        Diary::default(),
        support::compile(SETTINGS, &RECORDS.replace("recover: true, ", "")),
    );
    let own = diary.clone();
    let old = support::service(before, move |context, input| {
        fails_once(own.clone(), context, input)
    });
    let stall = Stall::open(quick(old)).await;
    let ada = stall.agent("acme").await;
    abandon(&ada, "pay", "k", mode("hang"));
    diary.until("run", 1).await;
    let stall = stall.crash(saying(&diary, Recovery::Never), true).await;
    assert_eq!(
        code(repeat(&ada.at(&stall.server), "pay", "k", mode("hang")).await),
        "outcome_unknown"
    );
    assert_eq!(diary.lines(), ["run"]);
}
