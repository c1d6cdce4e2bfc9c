//! What tells a host to sign in, or to ask for more.

use serde_json::{Value, json};

use super::issuer::{AUDIENCE, now};
use super::{DOCUMENTS, OAUTH, RECORDS, Site, challenged, tool_call, with_auth};
use crate::state::shop::code;
use crate::support::{Server, answer, listen};

const METADATA: &str = "/.well-known/oauth-protected-resource";
const OPEN_TOOL: &str = "---
id: hello
effect: read
anonymous: true
outputSchema: Who
bindings: {rest: GET /hello, mcp: hello}
";

fn pay(server: &Server) -> reqwest::RequestBuilder {
    server.request("POST /pay").header("idempotency-key", "1")
}

#[tokio::test]
async fn every_request_to_mcp_needs_a_token_and_leads_to_the_metadata() {
    let site = Site::open().await;
    let server = &site.server;
    let challenge = (
        401,
        format!(r#"Bearer resource_metadata="{}{METADATA}""#, server.url),
    );
    let methods = [
        "initialize",
        "server/discover",
        "tools/list",
        "ping",
        "tasks/get",
    ];
    let others = ["GET /mcp", "DELETE /mcp", "POST /mcp", "GET /who"].map(|it| server.request(it));
    for request in methods
        .map(|it| server.rpc_request(it, json!({})))
        .into_iter()
        .chain(others)
    {
        assert_eq!(challenged(request).await, challenge);
    }
    for path in ["", "/mcp"] {
        let metadata = server
            .rest(&format!("GET {METADATA}{path}"), Value::Null)
            .await
            .unwrap();
        let scopes = ["admin", "billing", "books", "ledger", "notes"];
        assert_eq!(
            metadata,
            json!({
                "resource": AUDIENCE,
                "resource_name": "fixture",
                "authorization_servers": [site.issuer.url],
                "bearer_methods_supported": ["header"],
                "scopes_supported": scopes,
                "opgen_people": {"console": "console", "console_url": format!("{}/_ops/console", server.url), "cli": "cli", "scopes": ([&scopes[..], &["ops:approve"]].concat())},
            })
        );
    }
}

#[tokio::test]
async fn a_missing_scope_is_named_and_its_tool_stays_listed() {
    let site = Site::open().await;
    let server = site.holder(json!({"scope": "openid notes"}));
    let lacks = |scope| {
        (
            403,
            format!(
                r#"Bearer error="insufficient_scope", scope="{scope}", resource_metadata="{}{METADATA}""#,
                server.url
            ),
        )
    };
    assert_eq!(challenged(pay(&server)).await, lacks("billing"));
    assert_eq!(
        challenged(tool_call(&server, "pay")).await,
        lacks("billing notes")
    );
    assert_eq!(
        challenged(server.request("GET /audit")).await,
        lacks("notes admin")
    );
    assert_eq!(code(answer(tool_call(&server, "pay")).await), "forbidden");
    let tools = server.rpc("tools/list", json!({})).await["result"]["tools"].to_string();
    assert!(tools.contains(r#""name":"pay""#) && !tools.contains("purge"));
    // Neither is for want of a scope that the caller may know of.
    assert_eq!(
        challenged(server.request("GET /purge")).await,
        (404, String::new())
    );
    assert_eq!(
        challenged(server.request("GET /_ops/approvals")).await,
        (403, String::new())
    );
}

/// A host would repeat the call.
#[tokio::test]
async fn a_handler_that_has_run_gives_no_challenge() {
    let site = Site::open().await;
    let server = site.holder(json!({}));
    assert_eq!(
        challenged(tool_call(&server, "relay")).await,
        (200, String::new())
    );
    assert_eq!(
        code(server.mcp("relay", json!({"idempotencyKey": "1"})).await),
        "forbidden"
    );
}

#[tokio::test]
async fn an_anonymous_tool_needs_no_token_but_takes_no_bad_one() {
    let site = Site::of(with_auth(OAUTH, &format!("{RECORDS}{OPEN_TOOL}")), |it| it).await;
    let (nobody, expired) = (&site.server, site.holder(json!({"exp": now() - 1})));
    assert!(nobody.rpc("tools/list", json!({})).await["result"]["tools"].is_array());
    assert_eq!(
        nobody.mcp("hello", json!({})).await.unwrap()["name"],
        "anonymous"
    );
    assert_eq!(challenged(tool_call(nobody, "who")).await.0, 401);
    assert_eq!(challenged(tool_call(&expired, "hello")).await.0, 401);
    assert_eq!(challenged(expired.request("GET /hello")).await.0, 401);
}

#[tokio::test]
async fn stored_tokens_get_challenges_too() {
    let documents = with_auth("bearer", &format!("{RECORDS}{OPEN_TOOL}"));
    let site = Site::of(documents, |it| it).await;
    let token = site.program.json("tokens create --name bot --kind agent");
    for (token, status, challenge) in [
        ("", 401, "Bearer"),
        ("opgen_0", 401, r#"Bearer error="invalid_token""#),
        (
            token["token"].as_str().unwrap(),
            403,
            r#"Bearer error="insufficient_scope", scope="billing""#,
        ),
    ] {
        let server = site.server.with_token(token);
        assert_eq!(challenged(pay(&server)).await, (status, challenge.into()));
        assert_eq!(
            challenged(tool_call(&server, "pay")).await,
            (status, challenge.into())
        );
        assert_eq!(code(server.mcp("hello", json!({})).await), "ok");
    }
    assert_eq!(
        challenged(site.server.request(&format!("GET {METADATA}")))
            .await
            .0,
        404
    );
}

#[tokio::test]
async fn the_metadata_is_found_below_a_prefix_and_behind_a_proxy() {
    let site = Site::open().await;
    let service =
        || crate::support::service(*DOCUMENTS, super::handle).store(&site.program.backend.store);
    let nested = async |service: hosting_api::runtime::Service| {
        let (router, _worker) = service.start().await.unwrap();
        Server::at(
            *DOCUMENTS,
            format!(
                "{}/api",
                listen(axum::Router::new().nest("/api", router)).await
            ),
        )
    };
    let leads_to = |base: &str| format!(r#"Bearer resource_metadata="{base}{METADATA}""#);
    let server = nested(service()).await;
    assert_eq!(
        challenged(server.request("POST /mcp")).await.1,
        leads_to(&server.url)
    );
    // The audience is no URL.
    assert_eq!(
        server
            .rest(&format!("GET {METADATA}/mcp"), Value::Null)
            .await
            .unwrap()["resource"],
        server.url
    );
    let proxied = server
        .request("POST /mcp")
        .header("x-forwarded-proto", "https");
    assert_eq!(
        challenged(proxied).await.1,
        leads_to(&server.url.replace("http:", "https:"))
    );

    let server = nested(service().issuer(&site.issuer.url, "https://api.test/api/mcp")).await;
    assert_eq!(
        challenged(server.request("POST /mcp").header("host", "api.test"))
            .await
            .1,
        leads_to("https://api.test/api")
    );
    let server = nested(service().public_url("https://edge.test/v2/")).await;
    assert_eq!(
        challenged(server.request("POST /mcp")).await.1,
        leads_to("https://edge.test/v2")
    );
}

#[tokio::test]
async fn a_prefix_that_may_be_left_out_is_in_every_link() {
    let site = Site::of(
        with_auth(&format!("{OAUTH}\nservers: [/v1]"), RECORDS),
        |it| it,
    )
    .await;
    let challenge = format!(
        r#"Bearer resource_metadata="{}/v1{METADATA}""#,
        site.server.url
    );
    for line in ["POST /mcp", "POST /v1/mcp"] {
        assert_eq!(challenged(site.server.request(line)).await.1, challenge);
    }
}
