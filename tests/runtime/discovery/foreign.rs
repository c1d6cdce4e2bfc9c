//! The example's bridge in front of servers that would not enforce its approvals and costs.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use hosting_api::DOCUMENTS;
use serde_json::{Value, json};

use super::host::{Host, REVISIONS};
use super::{invoke, names};
use crate::state::shop::code;
use crate::support::{echo, listen, parse};

type Requests = Arc<Mutex<Vec<String>>>;

/// Answers the request for its contract with `probed`, and notes every other one.
async fn foreign(probed: (StatusCode, &'static str)) -> (String, Requests) {
    let requests = Requests::default();
    let noted = requests.clone();
    let serve = move |method: Method, uri: Uri, headers: HeaderMap| async move {
        if uri.path() == "/_ops/openapi.json" {
            return probed;
        }
        assert_eq!(headers["authorization"], "Bearer token");
        assert_eq!(headers["opgen-agent"], "true");
        noted.lock().unwrap().push(format!("{method} {uri}"));
        match uri.path().rsplit('/').next().unwrap() {
            "odd" => (StatusCode::OK, r#"{"id": 7}"#),
            "list" => (StatusCode::OK, "[1]"),
            "text" => (StatusCode::OK, "plain words"),
            "empty" => (StatusCode::NO_CONTENT, ""),
            "busy" => (StatusCode::SERVICE_UNAVAILABLE, ""),
            "slow" => (StatusCode::REQUEST_TIMEOUT, ""),
            _ => (StatusCode::BAD_GATEWAY, r#"{"oops": true}"#),
        }
    };
    (listen(Router::new().fallback(serve)).await, requests)
}

/// Neither way of listing shows the two guarded tools, and both ways of calling give `problem`.
fn withholds(url: &str, problem: &str) {
    let buy = json!({"name": "shop.dev", "service_id": "s1", "idempotencyKey": "1"});
    let has = |names: Vec<String>| {
        ["get_project", "register_domain", "launch_service"].map(|it| names.contains(&it.into()))
    };
    let mut host = Host::bridge(url, "token", &[], REVISIONS[0]);
    assert_eq!(code(host.call("register_domain", buy.clone())), problem);
    assert_eq!(has(host.names()), [true, false, false]);

    let mut host = Host::bridge(url, "token", &["--mcp-discovery"], REVISIONS[1]);
    let all = host.call("ops_search", json!({"limit": 50})).unwrap();
    assert_eq!(has(names(&all)), [true, false, false]);
    let described = host.call("ops_describe", json!({"name": "register_domain"}));
    assert_eq!(code(described), "not_found");
    let invoked = host.call("ops_invoke", invoke("domains.register", buy));
    assert_eq!(code(invoked), problem);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tool_with_an_approval_or_a_cost_needs_proof_of_a_server_that_enforces_it() {
    let cases = [
        (StatusCode::NOT_FOUND, "", "forbidden"),
        (StatusCode::OK, "<html>", "forbidden"),
        (StatusCode::OK, DOCUMENTS.openapi, "forbidden"),
        (StatusCode::SERVICE_UNAVAILABLE, "", "unavailable"),
    ];
    for (status, body, problem) in cases {
        let (url, requests) = foreign((status, body)).await;
        withholds(&url, problem);
        assert_eq!(*requests.lock().unwrap(), [""; 0]);
    }

    // Bound, so that no other program has the port, and not listening.
    let unreached = tokio::net::TcpSocket::new_v4().unwrap();
    unreached.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    withholds(
        &format!("http://{}", unreached.local_addr().unwrap()),
        "unavailable",
    );

    let looser = "
id: domains.register
description: As the example's, before it had a price.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
bindings: {rest: POST /v1/domains, mcp: register_domain, cli: register}
";
    withholds(&echo(looser).await.url, "forbidden");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_foreign_answer_is_kept_whatever_its_shape_and_never_asked_for_twice() {
    let (url, requests) = foreign((StatusCode::NOT_FOUND, "")).await;
    let mut host = Host::bridge(&url, "token", &[], REVISIONS[0]);
    let own = parse(DOCUMENTS.tools);
    for tool in host.list()["tools"].as_array().unwrap() {
        let mut own = own["tools"].as_array().unwrap().iter();
        let mut own = own.find(|it| it["name"] == tool["name"]).unwrap().clone();
        own.as_object_mut().unwrap().remove("outputSchema");
        assert_eq!(*tool, own);
    }

    let mut call = |tool, id| host.call(tool, json!({"project_id": id}));
    assert_eq!(call("get_project", "odd"), Ok(json!({"id": 7})));
    assert_eq!(call("get_project", "list"), Ok(json!({"result": [1]})));
    assert_eq!(
        call("get_project", "text"),
        Ok(json!({"result": "plain words"}))
    );
    assert_eq!(call("get_project", "empty"), Ok(json!({"result": null})));
    assert_eq!(call("delete_project", "empty"), Ok(Value::Null));
    assert_eq!(call("delete_project", "odd"), Ok(json!({"id": 7})));
    for id in ["busy", "slow"] {
        assert_eq!(code(call("get_project", id)), "unavailable");
        assert_eq!(code(call("delete_project", id)), "outcome_unknown");
    }

    requests.lock().unwrap().clear();
    assert_eq!(code(call("get_project", "down")), "unavailable");
    let unknown = call("delete_project", "down").unwrap_err();
    assert_eq!(unknown["code"], "outcome_unknown");
    assert_eq!(unknown["data"], json!({"oops": true}));
    let keyless = host.call("create_project", json!({"name": "shop"}));
    assert_eq!(code(keyless), "idempotency_key_required");
    let sent = ["GET /v1/projects/down", "DELETE /v1/projects/down"];
    assert_eq!(*requests.lock().unwrap(), sent);
}
