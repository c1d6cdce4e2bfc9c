//! Requests that mean no valid input, and inputs that no request can carry.

use serde_json::{Value, json};

use super::serve;
use crate::support::{Server, answer, outcome, yaml};

async fn server() -> Server {
    serve(&yaml(
        r#"
- name: find
  input:
    shelf: string
    zip: string
    limit: integer
    tags: {type: array, items: string}
    filter: {type: object, additionalProperties: string}
    trace: string
    via: {type: array, items: string}
  rest:
    method: GET
    path: "/shelves/{shelf}"
    fields: {trace: {in: header, name: X-Trace}, via: {in: header, name: X-Via}}
- name: edit
  input: {shelf: string, label: string, extra: {}}
  rest: {method: PATCH, path: "/shelves/{shelf}", contentType: application/merge-patch+json}
- {name: read, input: {path: string}, rest: {method: GET, path: "/files/{path+}"}}
"#,
    ))
    .await
}

/// The problem's only fault, as `pointer: detail`.
fn fault(answer: Result<Value, Value>) -> String {
    let problem = answer.unwrap_err();
    assert_eq!(problem["code"], "invalid_input", "{problem}");
    let [fault] = problem["errors"].as_array().unwrap().as_slice() else {
        panic!("{problem}");
    };
    format!(
        "{}: {}",
        fault["pointer"].as_str().unwrap(),
        fault["detail"].as_str().unwrap()
    )
}

#[tokio::test]
async fn a_bad_url_names_its_field() {
    let server = server().await;
    for (target, expected) in [
        ("a?limit=five", r#"/limit: is not of type "integer""#),
        ("a?limit=1&limit=2", r#"/limit: is not of type "integer""#),
        ("a?limt=1", "/limt: is not a known field"),
        ("a?zip=%FF", "/zip: is not UTF-8"),
        ("%FF", "/shelf: is not UTF-8"),
        ("a?shelf=b", "/shelf: must be sent in the path, as `shelf`"),
        (
            "a?trace=b",
            "/trace: must be sent in the headers, as `X-Trace`",
        ),
        (
            "a?filter={}&filter[k]=v",
            "/filter: is given both whole and by member; give one of the two",
        ),
    ] {
        let answered = server
            .rest(&format!("GET /shelves/{target}"), Value::Null)
            .await;
        assert_eq!(fault(answered), expected);
    }
}

#[tokio::test]
async fn a_bad_body_says_what_is_wrong_with_it() {
    let server = server().await;
    let send = |media_type: &str, body: &[u8]| {
        let request = server
            .request("PATCH /shelves/a")
            .header("content-type", media_type);
        answer(request.body(body.to_owned()))
    };
    let deep = format!(r#"{{"extra": {}"#, "[".repeat(100_000));
    for (body, expected) in [
        (
            &b"{\"label\": "[..],
            ": the body is not JSON: EOF while parsing a value at line 1 column 10",
        ),
        (b"[]", ": the body must be a JSON object"),
        (b"{\"label\": \"\xff\"}", ": the body is not UTF-8"),
        (deep.as_bytes(), ": the body is nested too deeply"),
        (
            b"{\"shelf\": \"b\"}",
            "/shelf: must be sent in the path, as `shelf`",
        ),
    ] {
        assert_eq!(fault(send("application/json", body).await), expected);
    }
    for media_type in ["text/plain", "application/x-www-form-urlencoded", ""] {
        let problem = send(media_type, b"{}").await.unwrap_err();
        assert_eq!(problem["code"], "unsupported_media_type");
    }
    for media_type in [
        "application/merge-patch+json",
        "Application/JSON; charset=utf-8",
    ] {
        let answered = send(media_type, "\u{feff}{\"label\": \"x\"}\r\n".as_bytes()).await;
        assert_eq!(
            answered.unwrap()["input"],
            json!({"shelf": "a", "label": "x"})
        );
    }
}

#[tokio::test]
async fn what_rest_cannot_carry_is_the_same_problem_on_mcp_and_the_cli() {
    let server = server().await;
    for (id, input, pointer) in [
        ("find", json!({}), "/shelf"),
        ("find", json!({"shelf": null}), "/shelf"),
        ("find", json!({"shelf": ""}), "/shelf"),
        ("find", json!({"shelf": ".."}), "/shelf"),
        ("find", json!({"shelf": 5}), "/shelf"),
        ("find", json!({"shelf": "a", "zip": 120}), "/zip"),
        ("find", json!({"shelf": "a", "limit": "5"}), "/limit"),
        ("find", json!({"shelf": "a", "limit": true}), "/limit"),
        ("find", json!({"shelf": "a", "tags": "x"}), "/tags"),
        ("find", json!({"shelf": "a", "tags": ["x", 5]}), "/tags/1"),
        (
            "find",
            json!({"shelf": "a", "filter": {"k": 5}}),
            "/filter/k",
        ),
        ("find", json!({"shelf": "a", "trace": "a\r\nb"}), "/trace"),
        ("find", json!({"shelf": "a", "trace": "a "}), "/trace"),
        ("find", json!({"shelf": "a", "via": ["a,b"]}), "/via"),
        ("find", json!({"shelf": "a", "other": 1}), "/other"),
        ("read", json!({"path": "a/../b"}), "/path"),
    ] {
        let over_mcp = server.mcp(id, input.clone()).await;
        let run = server.cli(&[id, "--input-json", &input.to_string()]).await;
        assert_eq!(outcome(&run), over_mcp, "{input}");
        assert!(
            fault(over_mcp).starts_with(&format!("{pointer}: ")),
            "{input}"
        );
    }
}

#[tokio::test]
async fn outside_a_json_body_null_and_empty_mean_absent_everywhere() {
    let server = server().await;
    let input = json!({"shelf": "a", "zip": null, "tags": [], "filter": {}, "via": []});
    let expected = Ok(json!({"operation": "find", "input": {"shelf": "a"}}));
    assert_eq!(
        outcome(
            &server
                .cli(&["find", "--input-json", &input.to_string()])
                .await
        ),
        expected
    );
    assert_eq!(server.mcp("find", input).await, expected);
}
