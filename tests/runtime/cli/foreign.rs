//! The CLI and the client against a hand-written server, which has its own error shape.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{any, get, post};
use hosting_api::runtime::{Problem, Task};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;

use crate::support::{OPEN, Server, compile, listen, outcome};

const RECORDS: &str = r#"
id: read
effect: read
inputSchema: {type: object, required: [status], properties: {status: integer}}
outputSchema: {type: object, required: [never], properties: {never: integer}}
bindings: {rest: "GET /status/{status}", cli: read <status>}
---
id: write
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
inputSchema: {type: object, required: [status], properties: {status: integer}}
bindings: {rest: "POST /status/{status}", cli: write <status>}
---
id: headers
effect: read
outputSchema: {type: object}
bindings: {rest: GET /headers, cli: headers}
---
id: text
effect: read
outputSchema: string
bindings: {rest: GET /text, cli: text}
"#;

/// The server, under the prefix `/api`, and how many requests `/status` has had.
async fn foreign(settings: &str) -> (Server, Arc<AtomicUsize>) {
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = requests.clone();
    let status = move |Path(status): Path<u16>| async move {
        counted.fetch_add(1, Ordering::SeqCst);
        let body = axum::Json(json!({"oops": {"number": status}}));
        (
            StatusCode::from_u16(status).unwrap(),
            [("location", "/api/status/200")],
            body,
        )
    };
    let headers = |headers: HeaderMap| async move {
        let pairs = headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
        axum::Json(pairs.collect::<Value>())
    };
    let router = Router::new()
        .route("/api/status/{status}", any(status))
        .route("/api/headers", get(headers))
        .route("/api/text", get("plain words"));
    let url = format!("{}/api/", listen(router).await);
    (Server::at(compile(settings, RECORDS), url), requests)
}

#[tokio::test]
async fn any_2xx_is_success_and_is_not_validated() {
    let (server, _) = foreign(OPEN).await;
    let read = server.cli(&["read", "203"]).await;
    assert_eq!(outcome(&read), Ok(json!({"oops": {"number": 203}})));
    assert_eq!(
        outcome(&server.cli(&["text"]).await),
        Ok(json!("plain words"))
    );
    let empty = server.cli(&["write", "204"]).await;
    assert_eq!((empty.status, empty.stdout.as_str()), (0, ""));
}

#[tokio::test]
async fn a_foreign_error_becomes_a_problem_by_its_status_and_is_sent_once() {
    let (server, requests) = foreign(OPEN).await;
    for (command, status, code, exit) in [
        ("read", 400, "invalid_input", 2),
        ("read", 422, "invalid_input", 2),
        ("read", 401, "unauthenticated", 3),
        ("read", 403, "forbidden", 3),
        ("read", 404, "not_found", 4),
        ("write", 409, "conflict", 5),
        ("read", 418, "unexpected_status", 6),
        ("write", 307, "unexpected_status", 6),
        ("write", 429, "rate_limited", 9),
        ("read", 408, "unavailable", 9),
        ("write", 408, "outcome_unknown", 8),
        ("read", 503, "unavailable", 9),
        ("write", 503, "outcome_unknown", 8),
        ("read", 500, "internal", 1),
        ("write", 500, "outcome_unknown", 8),
        ("read", 504, "unavailable", 9),
        ("write", 504, "outcome_unknown", 8),
    ] {
        let run = server.cli(&[command, &status.to_string()]).await;
        let problem = outcome(&run).unwrap_err();
        assert_eq!((problem["code"].as_str(), run.status), (Some(code), exit));
        assert_eq!(problem["status"], status);
        assert_eq!(problem["data"], json!({"oops": {"number": status}}));
        assert_eq!(requests.swap(0, Ordering::SeqCst), 1);
    }
}

#[tokio::test]
async fn only_the_servers_own_503_says_that_a_mutation_did_nothing() {
    let own = json!(Problem::unavailable("Later"));
    let router = Router::new().fallback((StatusCode::SERVICE_UNAVAILABLE, axum::Json(own)));
    let server = Server::at(compile(OPEN, RECORDS), listen(router).await);
    let run = server.cli(&["write", "0"]).await;
    assert_eq!(
        (outcome(&run).unwrap_err()["detail"].as_str(), run.status),
        (Some("Later"), 9)
    );
}

#[tokio::test]
async fn a_task_that_can_not_be_read_is_not_said_to_have_done_nothing() {
    let records = "
id: write
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
bindings: {rest: POST /start, cli: write}
---
id: read
effect: read
task: durable
bindings: {rest: GET /start, cli: read}
";
    let documents = compile(OPEN, records);
    let view = |done| json!({"id": "t", "status": "running", "done": done, "needsPerson": false, "pollAfterMs": 0});
    let started = Router::new().route(
        "/start",
        post(axum::Json(view(false))).get(axum::Json(view(false))),
    );
    let ended = started
        .clone()
        .route("/_ops/tasks/t", get(axum::Json(view(true))));
    for (router, status, cause) in [
        (&started, 503, "unavailable"),
        (&started, 401, "unauthenticated"),
        (&ended, 429, "rate_limited"),
    ] {
        let router = router
            .clone()
            .fallback(StatusCode::from_u16(status).unwrap());
        let server = Server::at(documents, listen(router).await);
        let run = server
            .cli(&["write", "--idempotency-key", "k", "--wait"])
            .await;
        let problem = outcome(&run).unwrap_err();
        assert_eq!(
            (problem["code"].as_str(), run.status),
            (Some("outcome_unknown"), 8)
        );
        assert_eq!(problem["data"]["taskId"], "t");
        assert_eq!(problem["data"]["cause"]["code"], cause);

        let task: Task = serde_json::from_value(view(false)).unwrap();
        let waited = server.client().wait(&task).await;
        assert_eq!(json!(waited.unwrap_err()), problem);
        let read = server.cli(&["read", "--wait"]).await;
        assert_eq!(outcome(&read).unwrap_err()["code"], cause);
    }
}

#[tokio::test]
async fn a_download_that_fails_does_not_disown_the_mutation_before_it() {
    let records = "
id: draw
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
outputSchema: ops.Artifact
bindings: {rest: POST /draw, cli: draw}
";
    let router = Router::new().route("/draw", post(axum::Json(json!({"id": "artifact_a"}))));
    let url = listen(router.fallback(StatusCode::SERVICE_UNAVAILABLE)).await;
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["draw", "--save-to", folder.path().to_str().unwrap()];
    let run = Server::at(compile(OPEN, records), url)
        .cli(&arguments)
        .await;
    assert_eq!(run.status, 8, "{run:?}");
    assert!(run.stderr.contains("The call succeeded, but"), "{run:?}");
}

#[tokio::test]
async fn the_token_travels_as_the_contract_says_and_a_dry_run_hides_it() {
    for (auth, token, header, expected) in [
        ("bearer", "t0ken\n", "authorization", json!("Bearer t0ken")),
        (
            "basic",
            "ann:t0ken",
            "authorization",
            json!("Basic YW5uOnQwa2Vu"),
        ),
        ("basic", "t0ken", "authorization", json!("Basic dDBrZW46")),
        ("{header: X-Key}", "t0ken", "x-key", json!("t0ken")),
        (
            "{header: Authorization, prefix: Token}",
            "t0ken",
            "authorization",
            json!("Token t0ken"),
        ),
        ("none", "t0ken", "authorization", Value::Null),
    ] {
        let (server, _) = foreign(&format!("name: fixture\nauth: {auth}\n")).await;
        let server = server.with_token(token);
        assert_eq!(
            outcome(&server.cli(&["headers"]).await).unwrap()[header],
            expected
        );
        let dry = outcome(&server.cli(&["headers", "--dry-run"]).await).unwrap();
        assert_eq!(
            dry["headers"][header],
            json!(expected.as_str().map(|_| "(hidden)"))
        );
    }
}

#[tokio::test]
async fn a_lost_answer_is_unknown_only_for_a_mutation_that_was_sent() {
    let documents = compile(OPEN, RECORDS);
    let at = |address| Server::at(documents, format!("http://{address}"));
    // Bound and never listening, so that no other test can be given the port.
    let deaf = tokio::net::TcpSocket::new_v4().unwrap();
    deaf.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let rude = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let [deaf_server, silent_server, rude_server] =
        [deaf.local_addr(), silent.local_addr(), rude.local_addr()].map(|found| at(found.unwrap()));
    tokio::spawn(async move {
        while let Ok((mut connection, _)) = rude.accept().await {
            connection.read_u8().await.unwrap();
        }
    });
    for (server, command, code, exit) in [
        (&deaf_server, "write", "unavailable", 9),
        (&rude_server, "read", "unavailable", 9),
        (&rude_server, "write", "outcome_unknown", 8),
        (&silent_server, "write", "outcome_unknown", 8),
    ] {
        let run = server.cli(&[command, "200", "--timeout", "1"]).await;
        let problem = outcome(&run).unwrap_err();
        assert_eq!(
            (problem["code"].as_str(), run.status),
            (Some(code), exit),
            "{problem}"
        );
    }
}
