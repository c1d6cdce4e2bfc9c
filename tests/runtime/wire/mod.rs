//! The REST wire format: what requests mean, and that the client's mean what it was given.

mod headers;
mod refusals;
mod round_trip;
mod typescript;

use serde_json::{Value, json};

use crate::support::{Server, answer, echo, listen, outcome, untyped, with_json, yaml};

/// A record with these fields, those in the path required, and a tool and a command named `id`.
pub fn record(id: &str, input: &Value, rest: &Value) -> String {
    let path = rest["path"].as_str().unwrap().replace("+}", "}");
    let fields = input.as_object().unwrap().keys();
    let required: Vec<_> = fields
        .filter(|name| path.contains(&format!("{{{name}}}")))
        .collect();
    let record = json!({
        "id": id,
        "description": "Answers with its input.",
        "effect": "read",
        "inputSchema": {"type": "object", "required": required, "properties": input},
        "outputSchema": {"type": "object"},
        "bindings": {"rest": rest, "mcp": id, "cli": id},
    });
    format!("---\n{record}\n")
}

/// Serves cases that have `name`, `input` and `rest`.
async fn serve(cases: &[Value]) -> Server {
    let records = cases
        .iter()
        .map(|c| record(c["name"].as_str().unwrap(), &c["input"], &c["rest"]));
    echo(&records.collect::<String>()).await
}

#[tokio::test]
async fn each_case_holds_both_ways() {
    let cases = yaml(include_str!("cases.yaml"));
    let server = serve(&cases).await;
    for case in &cases {
        let (id, method) = (
            case["name"].as_str().unwrap(),
            case["rest"]["method"].as_str().unwrap(),
        );
        for call in case["calls"].as_array().unwrap() {
            let url = call["url"].as_str().unwrap();
            let meant = json!({"operation": id, "input": call["means"]});
            let mut request = server.request(&format!("{method} {url}"));
            if let Some(body) = call.get("json") {
                request = with_json(request, body);
            }
            if let Some(form) = call["form"].as_str() {
                request = request.header("content-type", "application/x-www-form-urlencoded");
                request = request.body(form.to_owned());
            }
            let headers = call["headers"].as_object().into_iter().flatten();
            for (name, value) in headers.clone() {
                request = request.header(name, value.as_str().unwrap());
            }
            assert_eq!(answer(request).await, Ok(meant.clone()), "{url}");
            let called = server
                .client()
                .call(untyped(id), &call["means"], None)
                .await;
            assert_eq!(called, Ok(meant), "{url}");
            if call["readOnly"] == true {
                continue;
            }

            let input = call["means"].to_string();
            let sent =
                outcome(&server.cli(&["--dry-run", "--input-json", &input, id]).await).unwrap();
            // A plus needs no escape in a path, and may have one.
            assert_eq!(
                sent["url"],
                format!("{}{}", server.url, url.replace('+', "%2B"))
            );
            assert_eq!(
                sent.get("body"),
                call.get("json").or(call.get("form")),
                "{url}"
            );
            headers.for_each(|(name, value)| assert_eq!(&sent["headers"][name], value));
        }
    }
}

#[tokio::test]
async fn the_leftmost_literal_wins_and_the_client_steers_round_it() {
    let server = serve(&yaml(
        r#"
- {name: by-owner, input: {owner: string}, rest: {method: GET, path: "/{owner}/settings"}}
- {name: by-user, input: {user: string}, rest: {method: GET, path: "/users/{user}"}}
- {name: me, input: {}, rest: {method: GET, path: /users/me}}
- {name: feed, input: {user: string}, rest: {method: GET, path: "/users/{user}.atom"}}
- {name: invite, input: {}, rest: {method: POST, path: /users/invite}}
- {name: page, input: {page: string}, rest: {method: POST, path: "/{page}"}}
"#,
    ))
    .await;
    for (path, operation, input) in [
        ("/users/settings", "by-user", json!({"user": "settings"})),
        ("/acme/settings", "by-owner", json!({"owner": "acme"})),
        ("/users/me", "me", json!({})),
        ("/users/me.atom", "feed", json!({"user": "me"})),
        ("/users/invite", "by-user", json!({"user": "invite"})),
    ] {
        let answered = server.rest(&format!("GET {path}"), Value::Null).await;
        assert_eq!(
            answered,
            Ok(json!({"operation": operation, "input": input}))
        );
    }
    for (operation, input) in [
        ("by-owner", json!({"owner": "users"})),
        ("by-user", json!({"user": "me"})),
        ("by-user", json!({"user": "a.atom"})),
        ("page", json!({"page": "mcp"})),
    ] {
        let answered = server.client().call(untyped(operation), &input, None).await;
        assert_eq!(
            answered,
            Ok(json!({"operation": operation, "input": input}))
        );
    }
    let refused = server.request("DELETE /users/invite").send().await.unwrap();
    assert_eq!(refused.status(), 405);
    assert_eq!(refused.headers()["allow"], "POST");
    let probed = server.request("HEAD /users/me").send().await.unwrap();
    assert_eq!(probed.status(), 200);
    assert_eq!(probed.text().await.unwrap(), "");
}

#[tokio::test]
async fn an_output_field_travels_as_a_header_too() {
    let record = "
id: fetch
effect: read
outputSchema: {type: object, properties: {operation: string, absent: string}}
bindings:
  rest: {method: GET, path: /thing, responseHeaders: {operation: X-Operation, absent: X-Absent}}
";
    let server = echo(record).await;
    let response = server.request("GET /thing").send().await.unwrap();
    assert_eq!(response.headers()["x-operation"], "fetch");
    assert!(!response.headers().contains_key("x-absent"));

    // A server that opgen did not make may send the header alone.
    let header_only = axum::routing::get(([("x-operation", "theirs")], "{}"));
    let url = listen(axum::Router::new().route("/thing", header_only)).await;
    let client = Server::at(server.documents, url).client();
    let fetched = client.call(untyped("fetch"), &json!({}), None).await;
    assert_eq!(fetched, Ok(json!({"operation": "theirs"})));
}
