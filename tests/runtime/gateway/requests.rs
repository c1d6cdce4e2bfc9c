//! What goes upstream, where it goes, and what never comes back.

use serde_json::{Value, json};

use super::recorder::{Recorder, Reply, json, reply};
use super::{CREDENTIAL, Front, Home, RECORDS, SETTINGS};
use crate::example::run;
use crate::state::shop::code;
use crate::support::{answer, outcome};

#[tokio::test]
async fn only_the_input_and_the_gateways_own_headers_go_upstream() {
    let front = Front::open("").await;
    let zoe = front
        .home
        .customer(&front.gateway, "--name Zoë,root --kind human --tenant acme");
    let forged = [
        "x-caller",
        "x_caller",
        "x-tenant",
        "x-key",
        "request-key",
        "x-forwarded-for",
        "x-request-id",
        "x-other",
        "range",
    ];
    for (caller, name, tenant) in [
        (&zoe, "Zo%C3%AB%2Croot", Some("acme")),
        (&front.bot, "bot", None),
    ] {
        let request = caller
            .server
            .request("GET /things/a?q=1")
            .header("x-trace", "t")
            .header("cookie", "session=mine; theme=dark");
        front
            .upstream
            .will([reply(200, "set-cookie: up=1\r\nx-up: 1\r\n", "{}")]);
        let response = forged
            .iter()
            .fold(request, |it, name| it.header(*name, "forged"))
            .send()
            .await
            .unwrap();
        assert_eq!(
            (
                response.status().as_u16(),
                response.headers().get("set-cookie"),
                response.headers().get("x-up")
            ),
            (200, None, None)
        );
        let mut heard = front.upstream.one();
        heard
            .headers
            .retain(|it| !["accept", "host", "user-agent"].contains(&&*it.0));
        heard.headers.sort();
        let wanted = [
            ("cookie", Some("theme=dark")),
            ("x-caller", Some(name)),
            ("x-key", Some(CREDENTIAL)),
            ("x-tenant", tenant),
            ("x-trace", Some("t")),
        ];
        assert_eq!(
            heard.headers,
            Vec::from_iter(
                wanted
                    .into_iter()
                    .filter_map(|(name, it)| Some((name.to_owned(), it?.to_owned())))
            )
        );
        assert_eq!(heard.line, "GET /things/a?q=1");
    }
    front.bot.call("orders", "mine", json!({})).await.unwrap();
    let heard = front.upstream.one();
    assert_eq!(
        (
            heard.header("idempotency-key"),
            heard.header("authorization")
        ),
        (None, None)
    );
    assert_eq!(
        code(
            front
                .gateway
                .server
                .rest("GET /things/a", Value::Null)
                .await
        ),
        "unauthenticated"
    );
    assert_eq!(front.upstream.take().len(), 0);
}

/// The request's line, or where the input was refused.
async fn sent(front: &Front, tool: &str, input: Value) -> String {
    match front.bot.server.mcp(tool, input).await {
        Ok(_) => front.upstream.one().line,
        Err(problem) => {
            assert_eq!(
                (&problem["code"], front.upstream.take().len()),
                (&json!("invalid_input"), 0),
                "{problem}"
            );
            problem["errors"][0]["pointer"].as_str().unwrap().to_owned()
        }
    }
}

#[tokio::test]
async fn a_parameter_keeps_to_its_segment() {
    let front = Front::open("").await;
    for name in [
        "", ".", "..", "a/b", "../admin", "a\\b", "..;x", "a\0", "all", "ALL",
    ] {
        assert_eq!(
            sent(&front, "get", json!({"name": name})).await,
            "/name",
            "{name:?}"
        );
    }
    for (name, escaped) in [
        ("a?b=c", "a%3Fb%3Dc"),
        ("a#b", "a%23b"),
        ("%2e%2e", "%252e%252e"),
        ("a b\r\n;@", "a%20b%0D%0A%3B%40"),
        ("a..b", "a..b"),
    ] {
        let line = sent(&front, "get", json!({"name": name, "q": "1&sudo=root#"})).await;
        assert_eq!(line, format!("GET /things/{escaped}?q=1%26sudo%3Droot%23"));
    }
    assert_eq!(
        code(
            front
                .bot
                .server
                .rest("GET /things/a%2Fb", Value::Null)
                .await
        ),
        "invalid_input"
    );
    assert_eq!(
        code(
            front
                .bot
                .server
                .rest("GET /things/%61ll", Value::Null)
                .await
        ),
        "invalid_input"
    );
    assert_eq!(
        sent(
            &front,
            "get",
            json!({"name": "a", "trace": "a\r\nx-key: b"})
        )
        .await,
        "/trace"
    );
    assert_eq!(
        sent(&front, "tree", json!({"path": "a/b?c"})).await,
        "GET /tree/a/b%3Fc"
    );
    for path in ["a/../../admin", "/a", "a\\..\\b"] {
        assert_eq!(sent(&front, "tree", json!({"path": path})).await, "/path");
    }
    assert_eq!(
        sent(&front, "search", json!({"colour": "red"})).await,
        "GET /search?colour=red"
    );
    assert_eq!(
        sent(&front, "search", json!({"sudo": "root"})).await,
        "/sudo"
    );

    let export = async |mut input: Value| {
        input
            .as_object_mut()
            .unwrap()
            .entry("kind")
            .or_insert("csv".into());
        input["name"] = "a.b".into();
        sent(&front, "export", input).await
    };
    assert_eq!(
        export(json!({"ids": ["1", "2"], "filter": {"red": "y"}})).await,
        "GET /exports/a.b.csv?ids=1,2&red=y"
    );
    assert_eq!(export(json!({"kind": "tar.gz"})).await, "/name");
    assert_eq!(export(json!({"ids": ["1,2"]})).await, "/ids");
    assert_eq!(export(json!({"filter": {"All": "true"}})).await, "/All");

    let lenient = Front::open("--allow-escaped-slashes").await;
    assert_eq!(
        sent(&lenient, "get", json!({"name": "a/b"})).await,
        "GET /things/a%2Fb"
    );
    assert_eq!(
        sent(&lenient, "get", json!({"name": "a/../b"})).await,
        "/name"
    );
}

#[tokio::test]
async fn whatever_a_parameter_holds_the_upstream_decodes_it_to_one_segment() {
    let (front, mut random) = (Front::open("").await, fastrand::Rng::with_seed(17));
    let signs = [
        "/", "\\", ".", "..", "%", "%2F", "%2e", "?", "#", "&", "=", ";", "a", "é", " ", "+", "@",
        ":",
    ];
    let mut passed = 0;
    for _ in 0..300 {
        let name =
            String::from_iter((0..random.usize(1..5)).map(|_| signs[random.usize(..signs.len())]));
        let Some(segment) = sent(&front, "get", json!({"name": name}))
            .await
            .strip_prefix("GET /things/")
            .map(str::to_owned)
        else {
            continue;
        };
        let url = reqwest::Url::parse(&format!("http://127.0.0.1/?{segment}")).unwrap();
        assert_eq!(
            Vec::from_iter(url.query_pairs()),
            [(name.as_str().into(), "".into())]
        );
        assert!(
            !name.contains(['/', '\\']) && !segment.contains(['?', '#', ';']),
            "{segment}"
        );
        passed += 1;
    }
    assert!(passed > 100, "{passed}");
}

#[tokio::test]
async fn a_member_in_another_spelling_gets_past_no_rule() {
    let front = Front::open("").await;
    assert_eq!(
        code(
            front
                .bot
                .call("publish", "k", json!({"isPublic": true}))
                .await
        ),
        "forbidden"
    );
    for (input, pointer) in [
        (json!({"ISPUBLIC": true}), "/ISPUBLIC"),
        (json!({"is_public": true}), "/is_public"),
        (json!({"i\u{17f}Public": true}), "/i\u{17f}Public"),
        (json!({"options": {"Force": true}}), "/options/Force"),
    ] {
        assert_eq!(
            front.bot.call("publish", "k", input).await.unwrap_err()["errors"][0]["pointer"],
            pointer
        );
    }
    front
        .bot
        .call("publish", "k", json!({"other": true}))
        .await
        .unwrap();
    assert_eq!(front.upstream.one().body, r#"{"other":true}"#);
}

#[tokio::test]
async fn no_answer_and_no_record_sends_a_call_to_a_host_that_the_operator_did_not_name() {
    let (upstream, stranger) = (Recorder::listening(), Recorder::listening());
    let settings = format!("{SETTINGS}servers: ['{}']\n", Recorder::absent().url());
    let home = Home::with(
        &settings,
        &RECORDS.replace("http://127.0.0.1:1", &stranger.url()),
    )
    .await;
    let front = Front::of(home, upstream, "").await;
    let (bot, upstream) = (&front.bot, &front.upstream);
    for status in [301, 302, 303, 307, 308] {
        upstream.will([0, 1].map(|_| {
            reply(
                status,
                &format!("location: {}/taken\r\n", stranger.url()),
                "",
            )
        }));
        assert_eq!(
            code(bot.server.rest("GET /things/a", Value::Null).await),
            "internal"
        );
        assert_eq!(
            code(bot.server.rest("POST /ping", Value::Null).await),
            "outcome_unknown"
        );
        assert_eq!(upstream.take().len(), 2);
    }
    upstream.will([
        reply(
            200,
            &format!(
                "link: <{}/search?page=2&sudo=root>; rel=\"next\"\r\n",
                stranger.url()
            ),
            "[1]",
        ),
        json(200, "[2]"),
    ]);
    assert_eq!(
        outcome(&bot.server.cli(&["search", "--all-pages"]).await),
        Ok(json!([1, 2]))
    );
    assert_eq!(upstream.take()[1].line, "GET /search?page=2");

    assert_eq!(
        code(bot.server.rest("GET /v2/elsewhere", Value::Null).await),
        "not_implemented"
    );
    assert_eq!((stranger.take().len(), upstream.take().len()), (0, 0));

    // Once it is named, it gets the call, and still not the other's credential. No proxy gets either.
    let variable = format!(
        "FIXTURE_UPSTREAM_URL_{}",
        stranger.address.to_string().replace(['.', ':'], "_")
    );
    assert!(
        front.gateway.log().contains(&variable),
        "{}",
        front.gateway.log()
    );
    let named = front
        .home
        .start(
            front
                .home
                .serve(&upstream.url(), "")
                .env(variable, stranger.url())
                .env("HTTP_PROXY", upstream.url()),
        )
        .await;
    bot.at(&named.server)
        .server
        .rest("GET /v2/elsewhere", Value::Null)
        .await
        .unwrap();
    let heard = stranger.one();
    assert_eq!(
        (&*heard.line, heard.header("x-key")),
        ("GET /v2/elsewhere", None)
    );
}

#[tokio::test]
async fn the_credential_is_in_no_log_receipt_or_answer() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let basic = BASE64_STANDARD.encode(format!("{CREDENTIAL}:"));
    for (auth, sent) in [
        ("{query: key}", "upstream%2Fsecret%2B4711"),
        ("basic", &basic),
        ("{header: Authorization, prefix: token}", CREDENTIAL),
    ] {
        let home = Home::with(
            &format!("name: fixture\nupstream: {{auth: {auth}}}\n"),
            RECORDS,
        )
        .await;
        let upstream = Recorder::absent();
        let gateway = home
            .start(home.serve(&upstream.url(), "").env("RUST_LOG", "trace"))
            .await;
        let bot = home.customer(&gateway, "--name bot --kind agent");
        let mut seen = json!(bot.call("orders", "down", json!({})).await).to_string();
        upstream.listen();
        let echo = json!({"url": format!("/orders?key={sent}"), CREDENTIAL: [CREDENTIAL]});
        let answers = [200, 400, 401, 422, 429, 500].map(|it| json(it, &echo));
        let others = [
            reply(400, "", echo.to_string().split_off(1)),
            reply(302, &format!("location: /{sent}?key={sent}\r\n"), ""),
            Reply::HangUp(""),
        ];
        for (number, reply) in answers.into_iter().chain(others).enumerate() {
            upstream.will([reply]);
            let response = bot
                .request("orders", &number.to_string(), json!({}))
                .send()
                .await
                .unwrap();
            if let Some(id) = response.headers().get("receipt-id") {
                seen += &answer(
                    bot.server
                        .request(&format!("GET /_ops/receipts/{}", id.to_str().unwrap())),
                )
                .await
                .unwrap()
                .to_string();
            }
            seen += &format!("{:?}", response.headers());
            seen += &response.text().await.unwrap();
            assert!(format!("{:?}", upstream.one()).contains(sent));
        }
        assert!(seen.contains("/orders?key=(hidden)"), "{seen}");
        let help = run(&mut home.serve(&upstream.url(), "--help")).stdout;
        assert!(help.contains("FIXTURE_UPSTREAM_TOKEN"), "{help}");
        for place in [seen, gateway.log(), home.backend.contents().await, help] {
            assert!(
                !place.contains(CREDENTIAL) && !place.contains(sent.trim_end_matches('=')),
                "{auth}: {place}"
            );
        }
    }
}

#[tokio::test]
async fn it_does_not_start_on_an_upstream_that_it_cannot_use() {
    let home = Home::with(SETTINGS, RECORDS).await;
    let refused = |command: &mut std::process::Command, status, words: &str| {
        let ran = run(command);
        assert!(
            ran.status == status && ran.stderr.contains(words) && !ran.stderr.contains("hunter2"),
            "{ran:?}"
        );
    };
    refused(&mut home.command("serve"), 2, "--upstream <URL>");
    refused(
        &mut home.serve("127.0.0.1:1", ""),
        1,
        "no http:// or https:// URL",
    );
    refused(
        &mut home.serve("http://ada:hunter2@127.0.0.1:1", ""),
        1,
        "can't hold a credential",
    );
    refused(
        &mut home.serve("ada:hunter2@127.0.0.1:1", ""),
        1,
        "no http:// or https:// URL",
    );
    refused(
        home.serve("http://127.0.0.1:1", "")
            .env("FIXTURE_UPSTREAM_TOKEN", "hunter2\nx"),
        1,
        "FIXTURE_UPSTREAM_TOKEN holds a line break",
    );
}

#[tokio::test]
async fn a_key_that_is_the_user_of_basic_is_hidden_and_its_filler_is_not() {
    let (home, upstream) = (
        Home::with("name: fixture\nupstream: {auth: basic}", RECORDS).await,
        Recorder::listening(),
    );
    let gateway = home
        .start(
            home.serve(&upstream.url(), "")
                .env("FIXTURE_UPSTREAM_TOKEN", "sk_live/0123456789AB:x"),
        )
        .await;
    let bot = home.customer(&gateway, "--name bot --kind agent");
    let said = r#"{"text": "sk_live\u002f0123456789AB or sk_live%2f0123456789AB expired"}"#;
    upstream.will([
        json(403, said),
        json(200, said),
        json(200, r#"{"text": "sk_live\u002f0123456789AB"}"#),
    ]);
    let get = async || bot.server.rest("GET /things/a", Value::Null).await;
    assert_eq!(
        get().await.unwrap_err()["data"],
        json!({"text": "(hidden) or (hidden) expired"})
    );
    assert_eq!(
        get().await,
        Ok(json!({"text": "(hidden) or (hidden) expired"}))
    );
    assert_eq!(get().await, Ok(json!({"text": "(hidden)"})));
}
