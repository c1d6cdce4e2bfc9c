//! An input's artifacts are looked up and checked at any depth, and MCP reads them as resources.

use hosting_api::runtime::{Policy, Problem, Review};
use serde_json::{Value, json};

use super::{Site, download, reference, upload};
use crate::support::{answer, with_json};

/// Inputs that hold `file`, each with its pointer.
fn holding(file: &Value) -> [(Value, &'static str); 5] {
    [
        (json!({"one": file}), "/one"),
        (json!({"many": [file, file]}), "/many/0"),
        (json!({"named": {"a/b": file}}), "/named/a~1b"),
        (
            json!({"tree": {"below": [{"below": [{"file": file}]}]}}),
            "/tree/below/0/below/0/file",
        ),
        (
            json!({"source": {"kind": "file", "at": file}}),
            "/source/at",
        ),
    ]
}

#[tokio::test]
async fn an_id_becomes_the_whole_reference_for_its_owner_and_is_not_found_for_another() {
    let site = Site::fixture(|it| it).await;
    let (owner, other) = (&site.server, site.server.with_token("other"));
    let file = upload(owner, "a.txt", "abc").await;
    let unknown = holding(&json!({"id": "artifact_0"}));
    let cases = holding(&reference(&file)).into_iter().zip(holding(&file));
    for (((sent, pointer), (whole, _)), (unknown, _)) in cases.zip(unknown) {
        assert_eq!(
            owner.rest("POST /echo", sent.clone()).await,
            Ok(whole.clone())
        );
        assert_eq!(owner.mcp("echo", sent.clone()).await, Ok(whole));
        let refused = other.rest("POST /echo", sent.clone()).await.unwrap_err();
        assert_eq!(refused["code"], "not_found");
        assert_eq!(refused["errors"][0]["pointer"], pointer);
        assert_eq!(other.mcp("echo", sent).await, Err(refused.clone()));
        assert_eq!(owner.rest("POST /echo", unknown).await, Err(refused));
    }
    let no_file = json!({"source": {"kind": "repo", "at": {"id": "7"}}});
    assert_eq!(owner.rest("POST /echo", no_file.clone()).await, Ok(no_file));
}

#[tokio::test]
async fn the_stored_facts_count_and_not_the_caller_s() {
    let site = Site::fixture(|it| it).await;
    let file = upload(&site.server, "a.txt", "four").await;
    let echo = async |input| site.server.rest("POST /echo", input).await;
    let claimed = json!({"id": file["id"], "bytes": 1, "label": "b"});
    assert_eq!(echo(json!({"one": claimed})).await.unwrap()["one"], file);
    for (input, pointer) in [
        (json!({"small": claimed}), "/small/bytes"),
        (json!({"one": {"id": file["id"], "path": "x"}}), "/one/path"),
        (json!({"one": {"id": "none"}, "note": 5}), "/note"),
    ] {
        let refused = echo(input).await.unwrap_err();
        assert_eq!(refused["code"], "invalid_input");
        assert_eq!(refused["errors"][0]["pointer"], pointer);
    }
}

struct ReviewsEcho;

impl Policy for ReviewsEcho {
    async fn may_review(&self, review: &Review<'_>) -> Result<bool, Problem> {
        Ok(review.allowed_by_default() && review.operation == "echo")
    }
}

#[tokio::test]
async fn whoever_may_review_a_call_sees_its_files() {
    let site = Site::fixture(|it| it.policy(ReviewsEcho)).await;
    let [reviewer, other] = ["reviewer", "other"].map(|it| site.server.with_token(it));
    let file = upload(&site.server, "a.txt", "abc").await;
    assert_eq!(download(&reviewer, &file).await.unwrap_err(), "not_found");
    let input = json!({"one": reference(&file)});
    site.server.rest("POST /echo", input.clone()).await.unwrap();
    assert_eq!(download(&reviewer, &file).await.unwrap(), b"abc");
    assert_eq!(download(&other, &file).await.unwrap_err(), "not_found");
    // Through MCP a person's token is an agent's, and an agent reviews nothing.
    assert_eq!(
        reviewer.mcp("echo", input).await.unwrap_err()["code"],
        "not_found"
    );
}

#[tokio::test]
async fn a_resource_link_is_read_by_its_owner_within_the_limit() {
    let site = Site::fixture(|it| it.limits(|limits| limits.max_resource = 4)).await;
    let call = json!({"name": "make", "arguments": {"labels": ["four", "five!"]}});
    let made = site.server.rpc("tools/call", call).await;
    let content = &made["result"]["content"];
    let (small, large) = (&content[1]["uri"], &content[2]["uri"]);
    assert_eq!(
        content[1],
        json!({"type": "resource_link", "uri": small, "name": "four", "mimeType": "text/plain", "size": 4})
    );
    let read = async |token: &str, uri: &Value| {
        let server = site.server.with_token(token);
        server.resource(uri.as_str().unwrap()).await
    };
    assert_eq!(read("owner", small).await.unwrap()["text"], "four");
    for (token, uri, code) in [
        ("owner", large, "too_large"),
        ("owner", &json!("notes://a"), "not_found"),
        ("other", small, "not_found"),
        ("reviewer", small, "not_found"),
        ("", small, "unauthenticated"),
    ] {
        assert_eq!(read(token, uri).await.unwrap_err()["code"], code);
    }
}

#[tokio::test]
async fn a_plan_s_node_is_checked_like_a_call() {
    let site = Site::fixture(|it| it).await;
    let server = &site.server;
    let own = upload(server, "a.txt", "abc").await;
    let others = upload(&server.with_token("other"), "b.txt", "abc").await;
    let prepare = async |nodes: Value| loop {
        match server
            .rest("POST /_ops/plans", json!({"nodes": nodes}))
            .await
        {
            // The worker has not said yet that it lives.
            Err(problem) if problem["code"] == "unavailable" => {}
            answer => break answer,
        }
    };
    let direct = json!([{"id": "a", "operation": "echo", "input": {"one": reference(&others)}}]);
    assert_eq!(prepare(direct).await.unwrap_err()["code"], "not_found");

    let large = upload(server, "c.txt", "abcd").await;
    for (input, code, pointer) in [
        (json!({"one": reference(&others)}), "not_found", "/one"),
        (
            json!({"small": reference(&large)}),
            "invalid_input",
            "/small/bytes",
        ),
    ] {
        let bind = json!({"/note": {"from": "a", "pointer": "/note"}});
        let second = json!({"id": "b", "operation": "echo", "input": input, "bind": bind});
        let refused = prepare(json!([{"id": "a", "operation": "echo"}, second])).await;
        let refused = refused.unwrap_err();
        assert_eq!(refused["code"], code);
        assert_eq!(refused["data"]["nodeId"], "b");
        assert_eq!(refused["errors"][0]["pointer"], pointer);
    }

    let input = json!({"one": reference(&own), "note": others["id"]});
    let bind = json!({"/text/id": {"from": "a", "pointer": "/note"}});
    let nodes = json!([
        {"id": "a", "operation": "echo", "input": input},
        {"id": "b", "operation": "shout", "input": {"text": {}}, "bind": bind},
    ]);
    let plan = prepare(nodes).await.unwrap();
    let path = format!("/_ops/plans/{}", plan["id"].as_str().unwrap());
    let apply = server
        .request(&format!("POST {path}/apply"))
        .header("idempotency-key", "1");
    let task = answer(with_json(apply, &json!({"digest": plan["digest"]})))
        .await
        .unwrap();
    server
        .cli(&[
            "ops",
            "tasks",
            "get",
            task["id"].as_str().unwrap(),
            "--wait",
        ])
        .await;
    let plan = server
        .rest(&format!("GET {path}"), Value::Null)
        .await
        .unwrap();
    assert_eq!(plan["nodes"][0]["output"]["one"], own);
    assert_eq!(plan["nodes"][1]["problem"]["errors"][0]["pointer"], "/text");
    assert_eq!(plan["nodes"][1]["problem"]["code"], "not_found");
}
