//! `rateLimit`.

use std::time::Duration;

use serde_json::{Value, json};

use super::Desk;
use crate::plans::states;
use crate::state::shop::{code, eventually, text};
use crate::support::parse;

#[tokio::test]
async fn a_limit_counts_the_calls_that_go_ahead_for_each_caller_on_all_interfaces() {
    let desk = Desk::open(|it| it).await;
    let (bot, one) = (desk.agent(), json!({"cents": 1}));
    for (input, ending) in [
        (json!({}), "invalid_input"),
        (json!({"cents": 1, "currency": "USD"}), "forbidden"),
        (json!({"cents": 9000}), "approval_required"),
    ] {
        for _ in 0..4 {
            assert_eq!(
                code(bot.call("limited", "refused", input.clone()).await),
                ending
            );
        }
    }
    assert_eq!(code(bot.call("limited", "1", one.clone()).await), "ok");
    assert_eq!(code(bot.call("limited", "1", one.clone()).await), "ok");
    assert_eq!(
        code(
            bot.server
                .mcp("limited", json!({"cents": 1, "idempotencyKey": "2"}))
                .await
        ),
        "ok"
    );
    assert_eq!(
        bot.server
            .cli(&["limited", "--cents", "1", "--idempotency-key", "3"])
            .await
            .status,
        0
    );

    let response = bot
        .request("limited", "4", one.clone())
        .send()
        .await
        .unwrap();
    let wait: u64 = response.headers()["retry-after"]
        .to_str()
        .unwrap()
        .parse()
        .unwrap();
    assert!(
        response.status() == 429 && (3000..=3600).contains(&wait),
        "{response:?}"
    );
    assert_eq!(
        parse(&response.text().await.unwrap())["data"]["retryAfter"],
        wait
    );
    assert_eq!(
        code(
            bot.server
                .mcp("limited", json!({"cents": 1, "idempotencyKey": "4"}))
                .await
        ),
        "rate_limited"
    );
    assert_eq!((desk.runs(), bot.remaining().await), (3, json!(85)));

    // A repeat still gets its answer, and the refused key is free for anything.
    assert_eq!(code(bot.call("limited", "1", one.clone()).await), "ok");
    assert_eq!(code(bot.call("refund", "4", one.clone()).await), "ok");
    // A second token is no second allowance.
    assert_eq!(
        code(
            desk.customer("--name bot --kind agent")
                .call("limited", "5", one.clone())
                .await
        ),
        "rate_limited"
    );
    for flags in [
        "--name other --kind agent",
        "--name bot --kind agent --tenant acme",
    ] {
        assert_eq!(
            code(desk.customer(flags).call("limited", "5", one.clone()).await),
            "ok"
        );
    }
}

#[tokio::test]
async fn racing_calls_get_exactly_the_limit() {
    let desk = Desk::open(|it| it).await;
    let bot = desk.agent();
    let racing = (0..40).map(|_| bot.server.rest("GET /look", Value::Null));
    let endings = Vec::from_iter(
        futures_util::future::join_all(racing)
            .await
            .into_iter()
            .map(code),
    );
    assert_eq!(
        (
            endings.iter().filter(|it| *it == "rate_limited").count(),
            desk.runs()
        ),
        (38, 2)
    );
}

/// `rate_limited` would tell them that nothing was done.
#[tokio::test]
async fn racing_repeats_of_the_last_call_are_not_refused() {
    let desk = Desk::open(|it| it).await;
    let bot = desk.agent();
    for key in ["1", "2", "3"] {
        let racing = (0..30).map(|_| bot.call("limited", key, json!({"cents": 1})));
        for ending in futures_util::future::join_all(racing)
            .await
            .into_iter()
            .map(code)
        {
            assert!(["ok", "in_progress"].contains(&&*ending), "{ending}");
        }
    }
    assert_eq!(
        (
            code(bot.call("limited", "4", json!({"cents": 1})).await),
            desk.runs()
        ),
        ("rate_limited".to_owned(), 3)
    );
}

#[tokio::test]
async fn a_limit_opens_again_and_a_plan_is_no_way_round_it() {
    let desk = Desk::open(|it| it).await;
    let (bot, began) = (desk.agent(), std::time::Instant::now());
    for key in ["1", "2"] {
        eventually(async || bot.call("paced", key, json!({"cents": 1})).await.ok()).await;
    }
    let node = |id| json!({"id": id, "operation": "paced", "input": {"cents": 1}});
    let plan = bot.prepare(json!([node("a"), node("b")])).await.unwrap();
    let task = bot.apply(&plan, "plan").await.unwrap();
    bot.result(&text(&task["id"])).await;
    assert_eq!(
        states(&bot.plan(&plan).await.unwrap()),
        "a: succeeded, b: succeeded"
    );
    // A slow machine can only make it later.
    assert!(desk.runs.lock().unwrap()[3] - began >= Duration::from_secs(3));
}
