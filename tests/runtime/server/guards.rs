//! A web page reaches the service only from an allowed origin and by an allowed host name.

use serde_json::json;

use super::process::Program;
use super::{PLAIN, RECORDS};
use crate::support::{OPEN, Server, compile, parse, service, with_json};

/// Whether a request with these headers gets through, which must be the same on every path.
async fn passes(server: &Server, headers: &[(&str, &str)]) -> bool {
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    let mut passed = Vec::new();
    for mut request in [
        server.request("GET /read"),
        server.request("GET /_ops/openapi.json"),
        with_json(server.request("POST /mcp"), &list),
    ] {
        request = request.header("accept", "application/json, text/event-stream");
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = request.send().await.unwrap();
        let status = response.status();
        let body = parse(&response.text().await.unwrap());
        assert!(
            status == 200 || (status == 403 && body["code"] == "forbidden"),
            "{body}"
        );
        passed.push(status == 200);
    }
    assert_eq!(passed, [passed[0]; 3], "{headers:?}");
    passed[0]
}

async fn guarded() -> Server {
    let documents = compile(
        &format!("{OPEN}servers: ['https://api.example.test']\n"),
        RECORDS,
    );
    let service = service(documents, async |_, _| Ok(json!({"run": 1})));
    let service = service
        .allow_host("inner.test")
        .allow_origin("https://app.example.test/");
    Server::start(documents, service).await
}

#[tokio::test]
async fn only_a_known_host_name_is_answered() {
    let server = guarded().await;
    for host in [
        "localhost:1",
        "LOCALHOST",
        "[::1]:80",
        "api.example.test",
        "inner.test:8080",
    ] {
        assert!(passes(&server, &[("host", host)]).await, "{host}");
    }
    for host in [
        "other.test",
        "localhost.other.test",
        "127.0.0.1.other.test",
        "a.inner.test",
    ] {
        assert!(!passes(&server, &[("host", host)]).await, "{host}");
        let own_origin = format!("http://{host}");
        assert!(
            !passes(&server, &[("host", host), ("origin", &own_origin)]).await,
            "{host}"
        );
    }
}

#[tokio::test]
async fn only_the_servers_own_origin_or_an_allowed_one_is_answered() {
    let server = guarded().await;
    for origin in [&server.url, "https://app.example.test"] {
        assert!(passes(&server, &[("origin", origin)]).await, "{origin}");
    }
    for origin in [
        "https://other.test",
        "null",
        "http://127.0.0.1:1",
        "http://app.example.test",
        "https://app.example.test.other.test",
    ] {
        assert!(!passes(&server, &[("origin", origin)]).await, "{origin}");
    }
}

#[tokio::test]
async fn a_browser_may_read_the_answer_only_for_an_allowed_origin() {
    let server = guarded().await;
    let preflight = |origin| {
        let request = server.request("OPTIONS /write").header("origin", origin);
        let request = request.header("access-control-request-method", "POST");
        request
            .header("access-control-request-headers", "authorization")
            .send()
    };
    let origin = "https://app.example.test";
    let allowed = preflight(origin).await.unwrap();
    assert_eq!(allowed.status(), 204);
    assert_eq!(allowed.headers()["access-control-allow-methods"], "POST");
    assert_eq!(
        allowed.headers()["access-control-allow-headers"],
        "authorization"
    );
    let answered = server
        .request("GET /read")
        .header("origin", origin)
        .send()
        .await
        .unwrap();
    for response in [allowed, answered] {
        assert_eq!(response.headers()["access-control-allow-origin"], origin);
        assert_eq!(
            response.headers().get("access-control-allow-credentials"),
            None
        );
    }
    let refused = preflight("https://other.test").await.unwrap();
    assert_eq!(refused.status(), 403);
    assert_eq!(refused.headers().get("access-control-allow-origin"), None);
}

#[tokio::test]
async fn flags_and_variables_allow_hosts_and_origins() {
    let program = Program::new(*PLAIN);
    let mut serve = program.serve("--allow-host a.test,b.test");
    let process = program.start(serve.env("FIXTURE_ALLOW_ORIGIN", "*"));
    let server = process.server().await;
    assert!(
        passes(
            &server,
            &[("host", "b.test"), ("origin", "https://any.test")]
        )
        .await
    );
    assert!(!passes(&server, &[("host", "c.test")]).await);
}

#[tokio::test]
async fn a_service_with_no_tokens_leaves_loopback_only_when_told_to() {
    let program = Program::new(*PLAIN);
    for address in ["0.0.0.0:0", "[::]:0"] {
        let refused = program.run(&format!("serve --listen {address}"));
        assert_eq!(refused.status, Some(1));
        assert!(
            refused
                .stderr
                .contains("say --allow-unauthenticated-network"),
            "{refused:?}"
        );
    }
    let told = "serve --listen 0.0.0.0:0 --allow-unauthenticated-network";
    let process = program.start(&mut program.command(told));
    assert!(passes(&process.server().await, &[]).await);
}
