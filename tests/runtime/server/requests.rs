//! A bad request or a failing handler gets a problem, and the server goes on.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hosting_api::runtime::{Call, Decision, Limits, Policy, Problem};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::PLAIN;
use super::process::Program;
use crate::state::shop::{code, mode};
use crate::support::{Server, parse, service};

/// A server whose handler counts its runs, and fails as its `mode` says.
async fn counting(limits: fn(&mut Limits)) -> Server {
    let runs = Arc::new(AtomicU32::new(0));
    let handler = move |_, input: Value| {
        let run = runs.fetch_add(1, SeqCst) + 1;
        async move {
            match input["mode"].as_str() {
                Some("panic") => panic!("a private detail"),
                Some("internal") => Err(Problem::internal("a private detail")),
                Some("invalid") => Ok(json!({"run": "a private detail"})),
                Some("hang") => std::future::pending().await,
                _ => Ok(json!({"run": run})),
            }
        }
    };
    Server::start(*PLAIN, service(*PLAIN, handler).limits(limits)).await
}

fn post(server: &Server, path: &str, body: impl Into<reqwest::Body>) -> RequestBuilder {
    let request = server.request(&format!("POST {path}")).body(body);
    let request = request.header("content-type", "application/json");
    request.header("accept", "application/json, text/event-stream")
}

/// The problem that a request must get, with this status and code.
async fn refusal(request: RequestBuilder, status: u16, code: &str) -> Value {
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), status);
    assert_eq!(
        response.headers()["content-type"],
        "application/problem+json"
    );
    let problem = parse(&response.text().await.unwrap());
    assert_eq!(
        (&problem["status"], &problem["code"]),
        (&json!(status), &json!(code))
    );
    problem
}

async fn assert_no_handler_ran(server: &Server) {
    assert_eq!(
        server.rest("POST /write", json!({})).await,
        Ok(json!({"run": 1}))
    );
}

#[tokio::test]
async fn a_malformed_request_gets_a_problem() {
    let server = counting(|_| {}).await;
    let bodies: [&[u8]; 8] = [
        b"{",
        b"[]",
        b"null",
        b"{} {}",
        b"{'mode': 1}",
        b"{\"mode\": \"\xff\"}",
        br#"{"mode": "\ud800"}"#,
        br#"{"count": 1e999}"#,
    ];
    for body in bodies {
        let problem = refusal(post(&server, "/write", body), 400, "invalid_input").await;
        assert_eq!(problem["errors"][0]["pointer"], "", "{problem}");
    }
    let text = server
        .request("POST /write")
        .header("content-type", "text/plain");
    refusal(text.body("{}"), 415, "unsupported_media_type").await;
    refusal(server.request("DELETE /write"), 405, "method_not_allowed").await;
    refusal(
        server.request("POST /_ops/health"),
        405,
        "method_not_allowed",
    )
    .await;
    refusal(server.request("GET /read?mode=%ff"), 400, "invalid_input").await;

    let reply = post(&server, "/mcp", "{").send().await.unwrap();
    assert_eq!(reply.status(), 400);
    assert_eq!(parse(&reply.text().await.unwrap())["error"]["code"], -32700);
    assert_no_handler_ran(&server).await;
}

#[tokio::test]
async fn every_fault_of_an_input_is_reported_at_once() {
    let server = counting(|_| {}).await;
    let input = json!({"mode": 1, "count": 0, "a/b": true});
    let problem = server.rest("POST /write", input.clone()).await.unwrap_err();
    let pointers = problem["errors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["pointer"]);
    assert_eq!(Vec::from_iter(pointers), ["/a~1b", "/count", "/mode"]);
    assert_eq!(server.mcp("write", input).await, Err(problem));
    assert_no_handler_ran(&server).await;
}

#[tokio::test]
async fn a_request_that_is_too_deep_gets_a_problem() {
    let server = counting(|_| {}).await;
    let nested = |levels: usize| {
        format!(
            r#"{{"data": {}{}}}"#,
            "[".repeat(levels - 1),
            "]".repeat(levels - 1)
        )
    };
    let problem = refusal(post(&server, "/write", nested(65)), 400, "invalid_input").await;
    assert_eq!(problem["errors"][0]["pointer"], "/data");
    assert_eq!(server.mcp("write", parse(&nested(65))).await, Err(problem));

    let problem = refusal(
        post(&server, "/write", nested(500_000)),
        400,
        "invalid_input",
    )
    .await;
    assert_eq!(
        problem["errors"][0]["detail"],
        "the body is nested too deeply"
    );
    let call = format!(
        r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
            "params": {{"name": "write", "arguments": {}}}}}"#,
        nested(500_000)
    );
    let reply = post(&server, "/mcp", call).send().await.unwrap();
    assert_eq!(parse(&reply.text().await.unwrap())["error"]["code"], -32700);
    assert_eq!(
        server.rest("POST /write", parse(&nested(64))).await,
        Ok(json!({"run": 1}))
    );
}

#[tokio::test]
async fn a_request_that_is_too_large_gets_a_problem() {
    let server = counting(|limits| limits.max_body = 1000).await;
    let of_size = |bytes: usize| format!("{{}}{}", " ".repeat(bytes - 2));
    for path in ["/write", "/mcp"] {
        let problem = refusal(post(&server, path, of_size(1001)), 413, "too_large").await;
        assert_eq!(problem["detail"], "The limit is 1000 bytes.");
    }
    let at_the_limit = post(&server, "/write", of_size(1000)).send().await.unwrap();
    assert_eq!(at_the_limit.text().await.unwrap(), r#"{"run":1}"#);
}

/// Sends all of `request` before it reads, as simple clients do, and reads until the server closes.
fn exchange(server: &Server, request: &str) -> String {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[tokio::test]
async fn a_client_that_sends_too_much_too_slowly_or_no_http_is_answered_or_dropped() {
    let program = Program::new(*PLAIN);
    let process = program.start(&mut program.serve("--timeout 1s --idle-timeout 1s"));
    let server = process.server().await;
    let head = |length: usize| {
        format!("POST /write HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n")
    };
    let huge = exchange(&server, &(head(20 << 20) + &" ".repeat(20 << 20)));
    assert!(
        huge.starts_with("HTTP/1.1 413") && huge.contains("too_large"),
        "{huge}"
    );
    let stalled = exchange(&server, &(head(2) + "{"));
    assert!(stalled.contains("did not arrive in time"), "{stalled}");
    assert_eq!(exchange(&server, "POST /write HTTP/1.1\r\n"), "");
    assert!(exchange(&server, "\u{16}\u{3}\u{1}\r\n\r\n").starts_with("HTTP/1.1 400"));

    refusal(server.request("GET /nothing"), 404, "not_found").await;
    assert_eq!(code(server.rest("POST /write", json!({})).await), "ok");
    assert_eq!(program.runs().len(), 1);
}

#[tokio::test]
async fn a_handler_that_fails_gets_a_500_that_tells_nothing() {
    let server = counting(|limits| limits.timeout = Duration::from_millis(500)).await;
    for failure in ["panic", "internal", "invalid", "hang"] {
        let write = post(&server, "/write", mode(failure).to_string());
        let read = server.request(&format!("GET /read?mode={failure}"));
        let (write, read, write_tool, read_tool) = tokio::join!(
            refusal(write, 500, "outcome_unknown"),
            refusal(read, 500, "internal"),
            server.mcp("write", mode(failure)),
            server.mcp("read", mode(failure)),
        );
        assert_eq!((write.get("detail"), read.get("detail")), (None, None));
        assert_eq!((write_tool, read_tool), (Err(write), Err(read)));
    }
    assert_eq!(
        server.rest("POST /write", json!({})).await,
        Ok(json!({"run": 17}))
    );
}

#[tokio::test]
async fn a_policy_that_denies_or_fails_lets_nothing_run() {
    struct Moody;
    impl Policy for Moody {
        async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
            match call.input["mode"].as_str() {
                Some("deny") => Err(Problem::forbidden("Not today.")),
                Some("hold") => Ok(Decision::require_approval()),
                Some("internal") => Err(Problem::internal("a private detail")),
                _ => panic!("a private detail"),
            }
        }
    }
    let unreached = service(*PLAIN, async |_, _| Ok(json!({"run": 1})));
    let server = Server::start(*PLAIN, unreached.policy(Moody)).await;
    for (asked, expected) in [
        ("deny", "forbidden"),
        ("hold", "forbidden"),
        ("internal", "internal"),
        ("panic", "internal"),
    ] {
        let problem = server.rest("POST /write", mode(asked)).await.unwrap_err();
        assert_eq!(problem["code"], expected);
        assert!(!problem.to_string().contains("private"), "{problem}");
    }
}
