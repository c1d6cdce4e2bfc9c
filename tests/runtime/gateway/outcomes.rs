//! What each answer of the upstream makes of a call, its key and its price.

use serde_json::{Value, json};

use super::recorder::{Recorder, Reply, json, reply};
use super::{Front, Home, RECORDS, SETTINGS};
use crate::plans::states;
use crate::state::shop::{code, eventually, text};
use crate::support::{outcome, parse};

const QUICK: &str = "--backoff 10ms";

#[tokio::test]
async fn an_upstream_that_is_down_is_unavailable_and_frees_the_key() {
    let front = Front::of(Home::with(SETTINGS, RECORDS).await, Recorder::absent(), "").await;
    let problem = front.bot.call("orders", "k", json!({})).await.unwrap_err();
    assert_eq!(
        (&problem["code"], &problem["status"]),
        (&json!("unavailable"), &json!(503))
    );
    assert!(
        !problem
            .to_string()
            .contains(&front.upstream.address.ip().to_string()),
        "{problem}"
    );
    assert_eq!(front.bot.remaining().await, 100);

    front.upstream.listen();
    for _ in 0..2 {
        assert_eq!(
            front.bot.call("orders", "k", json!({"note": "a"})).await,
            Ok(json!({"id": 1}))
        );
    }
    assert_eq!(front.upstream.one().body, r#"{"note":"a"}"#);
    assert_eq!(front.bot.remaining().await, 97);
}

#[tokio::test]
async fn a_success_that_misses_its_schema_is_one_on_every_interface() {
    let front = Front::open("--max-answer 2000").await;
    let deep = format!("{}{}", "[".repeat(127), "]".repeat(127));
    let unkept = json!({"answerNotKept": "The call succeeded. The upstream's answer has more than the 2000 bytes that the gateway takes."});
    let cases = [
        (json(201, r#"{"id":"x"}"#), json!({"id": "x"})),
        (json(200, "[1]"), json!([1])),
        (json(201, "{broken"), json!("{broken")),
        (
            reply(202, "content-type: text/html\r\n", "<p>Done"),
            json!("<p>Done"),
        ),
        (reply(204, "", ""), Value::Null),
        (json(201, &deep), json!(deep)),
        (json(201, json!("x".repeat(3000))), unkept),
    ];
    let count = cases.len();
    for (number, (answer, output)) in cases.into_iter().enumerate() {
        front.upstream.will([answer]);
        let key = number.to_string();
        assert_eq!(
            front.bot.call("orders", &key, json!({})).await,
            Ok(output.clone())
        );
        let ran = front
            .bot
            .server
            .cli(&["order", "--idempotency-key", &key])
            .await;
        assert_eq!(outcome(&ran), Ok(output.clone()));
        let wrapped = if output.is_object() {
            output
        } else {
            json!({"result": output})
        };
        assert_eq!(
            front
                .bot
                .server
                .mcp("order", json!({"idempotencyKey": key}))
                .await,
            Ok(wrapped)
        );
        front.upstream.one();
    }
    assert_eq!(
        front.bot.call("orders", "fits", json!({})).await,
        Ok(json!({"id": 1}))
    );
    assert_eq!(front.misfits("order").await, Some(count.to_string()));
    assert!(
        front.gateway.log().contains(
            r#"does not fit the record operation="order" cause="output/id is not of type"#
        )
    );
    assert_eq!(front.bot.remaining().await, 100 - 3 * (count + 1));

    // A body that the record does not expect is not lost either.
    assert_eq!(
        front.bot.server.rest("POST /ping", Value::Null).await,
        Ok(json!({"id": 1}))
    );
    front.upstream.will([json(200, json!("x".repeat(3000)))]);
    assert_eq!(
        code(front.bot.server.mcp("get", json!({"name": "a"})).await),
        "too_large"
    );
}

#[tokio::test]
async fn a_401_and_a_429_free_the_key_and_send_nobody_to_sign_in() {
    let front = Front::open("").await;
    front.upstream.will([reply(
        401,
        "www-authenticate: Basic realm=\"up\"\r\n",
        "Sign in",
    )]);
    let response = front
        .bot
        .request("orders", "k", json!({}))
        .send()
        .await
        .unwrap();
    assert_eq!(
        (
            response.status().as_u16(),
            response.headers().get("www-authenticate")
        ),
        (503, None)
    );
    let problem = parse(&response.text().await.unwrap());
    assert_eq!(
        (&problem["code"], problem.get("data")),
        (&json!("unavailable"), None)
    );
    assert!(
        front
            .gateway
            .log()
            .contains("it refused the credential in FIXTURE_UPSTREAM_TOKEN")
    );

    for (stated, told) in [
        ("retry-after: 17\r\n", "17"),
        ("retry-after: Wed, 21 Oct 2015 07:28:00 GMT\r\n", "1"),
        ("", "1"),
    ] {
        front.upstream.will([reply(429, stated, "")]);
        let response = front
            .bot
            .request("orders", "k", json!({}))
            .send()
            .await
            .unwrap();
        assert_eq!(
            (
                response.status().as_u16(),
                response.headers()["retry-after"].to_str().unwrap()
            ),
            (429, told)
        );
        assert_eq!(
            parse(&response.text().await.unwrap())["code"],
            "rate_limited"
        );
    }
    assert_eq!(front.bot.remaining().await, 100);
    assert_eq!(
        front.bot.call("orders", "k", json!({})).await,
        Ok(json!({"id": 1}))
    );
    assert_eq!(front.upstream.take().len(), 5);
}

#[tokio::test]
async fn another_4xx_is_that_failure_with_its_body_for_good() {
    let front = Front::open("").await;
    let why = json!({"message": "No."});
    // It poses as opgen's own problem.
    let posing = json!({"type": "urn:opgen:problem:unavailable", "code": "unavailable", "status": 503, "title": "x"});
    let cases = [
        (400, "invalid_input", &why),
        (402, "unexpected_status", &why),
        (403, "forbidden", &why),
        (404, "not_found", &json!("Gone")),
        (409, "conflict", &posing),
        (422, "unfit", &why),
    ];
    for (status, name, body) in cases {
        front.upstream.will([json(status, body)]);
        let key = status.to_string();
        let problem = front
            .bot
            .server
            .mcp("order", json!({"idempotencyKey": key}))
            .await
            .unwrap_err();
        assert_eq!(
            [&problem["code"], &problem["status"], &problem["data"]],
            [&json!(name), &json!(status), body]
        );
        let again = front
            .bot
            .request("orders", &key, json!({}))
            .send()
            .await
            .unwrap();
        assert_eq!(
            (
                again.status().as_u16(),
                &again.headers()["idempotent-replayed"]
            ),
            (status, &"true".try_into().unwrap())
        );
        // An error that the record gives a media type travels as the upstream sent it.
        assert_eq!(
            &parse(&again.text().await.unwrap()),
            if name == "unfit" { body } else { &problem }
        );
        front.upstream.one();
    }
    assert_eq!(front.bot.remaining().await, 100);
}

/// Each way in which a call may have had its effect.
fn doubts() -> Vec<Reply> {
    let statuses = [408, 500, 501, 502, 503, 504].map(|it| json(it, "{}"));
    let redirects = [302, 307].map(|it| reply(it, "location: /orders\r\n", ""));
    let cut = "HTTP/1.1 201 Created\r\ncontent-length: 99\r\n\r\n{";
    statuses
        .into_iter()
        .chain(redirects)
        .chain([
            Reply::HangUp(""),
            Reply::HangUp("nonsense\r\n\r\n"),
            Reply::HangUp(cut),
            Reply::Silence,
        ])
        .collect()
}

#[tokio::test]
async fn an_unknown_outcome_keeps_its_key_and_is_never_sent_again() {
    let front = Front::open("--timeout 2s").await;
    let count = doubts().len();
    for (number, doubt) in doubts().into_iter().enumerate() {
        front.upstream.will([doubt]);
        let response = front
            .bot
            .request("orders", &number.to_string(), json!({}))
            .send()
            .await
            .unwrap();
        let receipt = front
            .bot
            .ops(&format!(
                "GET receipts/{}",
                response.headers()["receipt-id"].to_str().unwrap()
            ))
            .await
            .unwrap();
        let problem = parse(&response.text().await.unwrap());
        assert_eq!(
            [&problem["code"], &receipt["outcome"]],
            ["outcome_unknown", "unknown"],
            "{number}"
        );
        assert!(
            text(&problem["detail"]).starts_with(&text(&receipt["log"][0])),
            "{problem} {receipt}"
        );
        assert_eq!(
            front
                .bot
                .call("orders", &number.to_string(), json!({}))
                .await,
            Err(problem)
        );
        front.upstream.one();
    }
    assert_eq!(front.bot.remaining().await, 100 - 3 * count);
}

#[tokio::test]
async fn a_connection_that_goes_stale_repeats_a_read_and_no_mutation() {
    let front = Front::open("").await;
    // Whether the next call meets the pooled connection is up to the clock.
    for (line, sent, ending) in [
        ("POST /ping", 1, "outcome_unknown"),
        ("GET /things/a", 2, "ok"),
    ] {
        eventually(async || {
            front
                .bot
                .server
                .rest("GET /things/warm", Value::Null)
                .await
                .unwrap();
            front.upstream.take();
            front.upstream.will([Reply::HangUp("")]);
            assert_eq!(code(front.bot.server.rest(line, Value::Null).await), ending);
            let heard = front.upstream.take();
            assert_eq!(heard.len(), sent);
            (heard[0].earlier > 0).then_some(())
        })
        .await;
    }
    for (status, ending) in [(500, "internal"), (503, "unavailable"), (302, "internal")] {
        front.upstream.will([json(status, "{}")]);
        assert_eq!(
            code(front.bot.server.rest("GET /things/a", Value::Null).await),
            ending
        );
        front.upstream.one();
    }
}

#[tokio::test]
async fn a_task_and_a_plans_node_are_sent_once_unless_nothing_happened() {
    let front = Front::open(&format!("{QUICK} --task-timeout 2s")).await;
    for (number, doubt) in doubts().into_iter().enumerate() {
        front.upstream.will([doubt]);
        let task = front
            .bot
            .start("later", &number.to_string(), json!({}))
            .await;
        assert_eq!(
            front.bot.result(&task).await["problem"]["code"],
            "outcome_unknown"
        );
        front.upstream.one();
    }
    front.upstream.will([json(429, "{}"), json(401, "{}")]);
    let task = front.bot.start("later", "patient", json!({})).await;
    assert_eq!(front.bot.result(&task).await["output"], json!({"id": 1}));
    assert_eq!(front.upstream.take().len(), 3);

    front
        .upstream
        .will([json(201, r#"{"id":1,"note":"first"}"#), json(503, "{}")]);
    let bound = json!({"/note": {"from": "a", "pointer": "/note"}});
    let nodes = json!([{"id": "a", "operation": "order"}, {"id": "b", "operation": "order", "bind": bound}]);
    let plan = front.bot.prepare(nodes).await.unwrap();
    let task = front.bot.apply(&plan, "plan").await.unwrap();
    front.bot.result(&text(&task["id"])).await;
    assert_eq!(
        states(&front.bot.plan(&plan).await.unwrap()),
        "a: succeeded, b: outcome_unknown"
    );
    assert_eq!(
        Vec::from_iter(front.upstream.take().into_iter().map(|it| it.body)),
        ["{}", r#"{"note":"first"}"#]
    );
}

#[tokio::test]
async fn with_an_upstream_key_a_call_is_sent_again_under_one_key() {
    let front = Front::open(QUICK).await;
    let keys = || {
        Vec::from_iter(
            front
                .upstream
                .take()
                .iter()
                .map(|it| it.header("request-key").unwrap().to_owned()),
        )
    };
    let is_one =
        |keys: &[String], count| keys.len() == count && keys.iter().all(|it| *it == keys[0]);
    front.upstream.will([Reply::HangUp(""), json(503, "{}")]);
    assert_eq!(
        front.bot.call("payments", "k", json!({})).await,
        Ok(json!({"id": 1}))
    );
    let first = keys();
    assert!(is_one(&first, 3), "{first:?}");

    // Another caller's key of the same text is another key upstream.
    let other = front
        .home
        .customer(&front.gateway, "--name other --kind agent");
    other.call("payments", "k", json!({})).await.unwrap();
    assert_ne!(keys()[0], first[0]);

    // Once a try is in doubt, a refusal no longer says that nothing happened.
    for status in [401, 409, 429] {
        front
            .upstream
            .will([Reply::HangUp(""), json(status, "{}"), json(status, "{}")]);
        for _ in 0..2 {
            assert_eq!(
                code(
                    front
                        .bot
                        .call("payments", &status.to_string(), json!({}))
                        .await
                ),
                "outcome_unknown"
            );
        }
        assert!(is_one(&keys(), 3));
    }
    front
        .upstream
        .will([500, 500, 500, 409, 500].map(|it| json(it, "{}")));
    let task = front.bot.start("payments/later", "task", json!({})).await;
    assert_eq!(front.bot.result(&task).await["output"], json!({"id": 1}));
    assert_eq!(keys(), [&*task; 6]);
}

/// On PostgreSQL too, where the tests of state run there.
#[tokio::test]
async fn racing_repeats_at_two_processes_reach_the_upstream_once() {
    let front = Front::open("").await;
    let second = front
        .home
        .start(&mut front.home.serve(&front.upstream.url(), ""))
        .await;
    let callers = [front.bot.clone(), front.bot.at(&second.server)];
    let racing = (0..100).map(|it| callers[it % 2].call("orders", "k", json!({})));
    for ending in futures_util::future::join_all(racing)
        .await
        .into_iter()
        .map(code)
    {
        assert!(["ok", "in_progress"].contains(&&*ending), "{ending}");
    }
    front.upstream.one();
    assert_eq!(
        callers[1].call("orders", "k", json!({})).await,
        Ok(json!({"id": 1}))
    );
    assert_eq!(callers[1].remaining().await, 97);
}
