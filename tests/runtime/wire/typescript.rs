//! The TypeScript SDK sends the bytes that the Rust client does, and reads an answer as it does.
//!
//! These need Node, so `tests/interop/run typescript` runs them.

use std::io::Write;
use std::process::{Command, Stdio};

use axum::extract::{Query, Request};
use axum::http::{HeaderMap, StatusCode};
use fastrand::Rng;
use hosting_api::runtime::{ClientConfig, generated};
use serde_json::{Map, Value, json};

use super::{record, round_trip, yaml};
use crate::support::{OPEN, compile, listen, untyped};

const REPLAY: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../interop/typescript/replay.mjs"
);

/// An operation's id, an input and a key.
type Call = (String, Value, Option<String>);

/// Makes the calls with both clients, and gives the results that they must agree on.
async fn agree(
    settings: &str,
    records: &str,
    url: &str,
    token: &str,
    calls: &[Call],
) -> Vec<Value> {
    let settings = format!("{settings}\nemit: [typescript]");
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    std::fs::create_dir(root.join("operations")).unwrap();
    std::fs::write(root.join("opgen.yaml"), &settings).unwrap();
    std::fs::write(root.join("operations/records.yaml"), records).unwrap();
    crate::support::opgen(root, &["build"]);

    let mut node = Command::new("node");
    node.arg(REPLAY)
        .arg(root.join("generated/typescript/index.js"));
    let mut node = node
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let script = json!({"options": {"baseUrl": url, "token": token}, "calls": calls});
    let printed = tokio::task::spawn_blocking(move || {
        write!(node.stdin.take().unwrap(), "{script}").unwrap();
        node.wait_with_output().unwrap().stdout
    });
    let results: Vec<Value> = serde_json::from_slice(&printed.await.unwrap()).unwrap();
    assert_eq!(results.len(), calls.len());

    let config = ClientConfig::new(url).token(token);
    let client = generated::client(compile(&settings, records), config).unwrap();
    for ((id, input, key), by_node) in calls.iter().zip(&results) {
        let mut by_rust = json!(client.call(untyped(id), input, key.as_deref()).await);
        without_reason_phrase(&mut by_rust);
        let record = records
            .lines()
            .find(|line| line.contains(&format!("\"{id}\"")));
        assert!(
            *by_node == by_rust,
            "{record:?}\n{input}\nNode: {by_node}\nRust: {by_rust}"
        );
    }
    results
}

/// The Rust client says `404 Not Found` where the SDK, which has no table of those, says `404`.
fn without_reason_phrase(result: &mut Value) {
    let status = result["Err"]["status"].to_string().parse::<StatusCode>();
    if let (Ok(status), Some(Value::String(detail))) = (status, result.pointer_mut("/Err/detail")) {
        *detail = detail.replace(&status.to_string(), status.as_str());
    }
}

/// A server that answers with the request.
async fn mirror() -> String {
    let describe = async |request: Request| {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let headers = head.headers.iter();
        let headers =
            headers.filter(|(name, _)| !["connection", "content-length"].contains(&name.as_str()));
        let headers =
            headers.map(|(name, it)| (name.as_str(), String::from_utf8_lossy(it.as_bytes())));
        let (line, headers) = (
            format!("{} {}", head.method, head.uri),
            headers.collect::<Value>(),
        );
        json!({"line": line, "headers": headers, "body": String::from_utf8_lossy(&body)})
            .to_string()
    };
    listen(axum::Router::new().fallback(describe)).await
}

fn records(cases: &[Value]) -> String {
    let one = |case: &Value| {
        record(
            case["name"].as_str().unwrap(),
            &case["input"],
            &case["rest"],
        )
    };
    cases.iter().map(one).collect()
}

fn call(case: &Value, input: Value) -> Call {
    (case["name"].as_str().unwrap().to_owned(), input, None)
}

/// JavaScript keeps an object's numeric names first.
fn in_javascript_order(value: &mut Value) {
    if let Some(members) = value.as_object_mut() {
        let mut sorted: Vec<_> = std::mem::take(members).into_iter().collect();
        sorted.sort_by_key(|(name, _)| {
            name.parse::<u32>()
                .ok()
                .filter(|it| it.to_string() == *name)
                .unwrap_or(u32::MAX)
        });
        *members = sorted.into_iter().collect();
        members.values_mut().for_each(in_javascript_order);
    }
    value
        .as_array_mut()
        .into_iter()
        .flatten()
        .for_each(in_javascript_order);
}

#[tokio::test]
#[ignore = "needs Node"]
async fn the_written_cases_are_the_same_requests() {
    let mut cases = yaml(include_str!("cases.yaml"));
    cases.extend(yaml(
        r#"
- {name: by-owner, input: {o: string}, rest: {method: PUT, path: "/{o}/settings"}, calls: [{means: {o: users}}, {means: {o: _ops}}]}
- {name: by-user, input: {u: string}, rest: {method: PUT, path: "/users/{u}"}, calls: [{means: {u: me}}, {means: {}}]}
- {name: me, input: {}, rest: {method: PUT, path: /users/me}, calls: [{means: {}}, {means: {extra: [1]}}]}
- name: body-with-delete
  input: {why: string}
  rest: {method: DELETE, path: /all, contentType: application/merge-patch+json, fields: {why: {in: body, name: reason}}}
  calls: [{means: {why: é}}, {means: {}}, {means: {reason: x}}]
"#,
    ));
    let calls = cases.iter().flat_map(|case| {
        let calls = case["calls"].as_array().unwrap().iter();
        calls.map(|it| call(case, it["means"].clone()))
    });
    let (calls, url): (Vec<Call>, _) = (calls.collect(), format!("{}/under/", mirror().await));
    let results = agree(OPEN, &records(&cases), &url, "", &calls).await;
    assert_eq!(results[0]["Ok"]["line"], "GET /under/labels/99%25");
}

#[tokio::test]
#[ignore = "needs Node"]
async fn random_inputs_are_the_same_requests_or_the_same_refusals() {
    let mut rng = Rng::with_seed(std::env::var("SEED").map_or(1, |it| it.parse().unwrap()));
    let cases: Vec<Value> = (0..100)
        .flat_map(|n| round_trip::cases(&mut rng, n))
        .collect();
    let mut calls = Vec::new();
    for case in cases.iter().step_by(2).flat_map(|case| [case; 20]) {
        let fields = case["input"].as_object().unwrap().iter().map(|(name, of)| {
            // Now and then a value that its schema may not admit.
            let of = if rng.u8(..20) == 0 { &json!({}) } else { of };
            (name, round_trip::value(&mut rng, of))
        });
        let mut input = fields.collect();
        in_javascript_order(&mut input);
        calls.push(call(case, input));
    }
    let results = agree(OPEN, &records(&cases), &mirror().await, "", &calls).await;
    let sent = results.iter().filter(|it| it.get("Ok").is_some()).count();
    assert!(
        sent > calls.len() / 3 && sent < calls.len(),
        "{sent} were sent"
    );
}

#[tokio::test]
#[ignore = "needs Node"]
async fn tokens_and_keys_travel_alike() {
    let records = record("a", &json!({}), &json!({"method": "POST", "path": "/a"}));
    let keys = ["k", "\"k", " k ", "é", "a\nb"];
    let calls = keys.map(|key| ("a".to_owned(), json!({}), Some(key.to_owned())));
    let url = mirror().await;
    for (auth, token, header, expected) in [
        ("bearer", "t\n", "authorization", json!("Bearer t")),
        ("bearer", "", "authorization", json!(null)),
        ("basic", "é", "authorization", json!("Basic w6k6")),
        ("basic", "u:p", "authorization", json!("Basic dTpw")),
        ("{header: X-Key}", "t", "x-key", json!("t")),
        (
            "{header: Authorization, prefix: token}",
            "t",
            "authorization",
            json!("token t"),
        ),
        ("none", "t", "authorization", json!(null)),
    ] {
        let results = agree(&format!("auth: {auth}"), &records, &url, token, &calls).await;
        assert_eq!(results[0]["Ok"]["headers"][header], expected, "{auth}");
    }
}

#[tokio::test]
#[ignore = "needs Node"]
async fn a_foreign_servers_answers_are_read_alike() {
    let as_asked = async |Query(asked): Query<Map<String, Value>>| {
        let text = |name: &str| asked[name].as_str().unwrap().to_owned();
        let mut headers = HeaderMap::new();
        for (name, value) in [
            ("x-tag", "é, 5"),
            ("x-ids", "1, 2"),
            ("x-ids", "3"),
            ("location", "/a"),
        ] {
            headers.append(name, value.as_bytes().try_into().unwrap());
        }
        (
            text("status").parse::<StatusCode>().unwrap(),
            headers,
            text("body"),
        )
    };
    let url = listen(axum::Router::new().fallback(as_asked)).await;
    let records = r#"
types:
  Asked: {type: object, properties: {status: integer, body: string}}
  Told: {type: object, properties: {tag: string, ids: {type: array, items: integer}}}
--- {id: read, effect: read, inputSchema: Asked, outputSchema: Told, bindings: {rest: {method: GET, path: /a, responseHeaders: {tag: X-Tag, ids: X-Ids}}}}
--- {id: head, effect: read, inputSchema: Asked, bindings: {rest: HEAD /b}}
--- {id: write, effect: mutation, idempotency: none, task: immediate, approval: never, programmatic: direct_only, inputSchema: Asked, bindings: {rest: DELETE /a}}
"#;
    let bodies = [
        "",
        "<p>",
        "\u{feff}{\"tag\": \"own\", \"n\": 18446744073709551615}",
        r#"{"type": "about:blank", "code": "x", "status": 1, "title": "t"}"#,
        r#"{"type": "urn:opgen:problem:x", "code": "x", "status": 1, "title": "t", "data": [1]}"#,
    ];
    let mut calls = Vec::new();
    for status in (400..=431)
        .chain(500..=505)
        .chain([200, 201, 204, 302, 304])
    {
        for (id, body) in ["read", "head", "write"]
            .into_iter()
            .flat_map(|id| bodies.map(|it| (id, it)))
        {
            calls.push((id.to_owned(), json!({"status": status, "body": body}), None));
        }
    }
    let results = agree(OPEN, records, &url, "", &calls).await;
    assert!(results.contains(&json!({"Ok": {"tag": "é, 5", "ids": [1, 2, 3]}})));
}
