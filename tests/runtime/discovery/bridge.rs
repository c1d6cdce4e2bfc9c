//! The bridge in front of the example's own server.

use std::process::Command;

use hosting_api::DOCUMENTS;
use serde_json::{Value, json};

use super::host::{Host, REVISIONS};
use super::{THREE, invoke, names};
use crate::example::Example;
use crate::state::shop::{code, text};
use crate::support::{answer, parse};

#[tokio::test]
async fn the_bridge_answers_as_the_server_itself_does() {
    let example = Example::start();
    let server = example.as_holder_of(&example.agent);
    let create = json!({"name": "shop", "idempotencyKey": "1"});
    server.mcp("create_project", create.clone()).await.unwrap();
    let calls = [
        ("create_project", create),
        (
            "create_project",
            json!({"name": "other", "idempotencyKey": "1"}),
        ),
        ("create_project", json!({"name": "other"})),
        (
            "create_project",
            json!({"name": "other", "idempotencyKey": 5}),
        ),
        (
            "create_project",
            json!({"name": "other", "idempotencyKey": "é"}),
        ),
        (
            "create_project",
            json!({"name": 5, "more": 1, "idempotencyKey": "2"}),
        ),
        (
            "update_project",
            json!({"project_id": "p1", "description": null}),
        ),
        (
            "update_project",
            json!({"project_id": "p1", "idempotencyKey": "3"}),
        ),
        ("list_projects", json!({"limit": 1.0, "cursor": null})),
        ("list_projects", json!({"limit": 0})),
        ("get_project", json!({"project_id": "a/b c"})),
        ("get_project", json!({"project_id": ".."})),
        ("get_project", json!({})),
        ("ops_budget", json!({})),
    ];
    for revision in REVISIONS {
        let mut host = Host::bridge(&example.url, &example.agent, &[], revision);
        assert_eq!(
            host.list()["tools"],
            parse(DOCUMENTS.public.unwrap().tools)["tools"]
        );
        for (tool, arguments) in &calls {
            let call = invoke(tool, arguments.clone());
            let bridged = host.rpc("tools/call", call.clone());
            let direct = server.rpc("tools/call", call.clone()).await;
            assert!(direct["result"]["content"].is_array(), "{direct}");
            for part in ["content", "structuredContent", "isError"] {
                assert_eq!(bridged["result"][part], direct["result"][part], "{call}");
            }
            for part in ["dev.opgen/receiptId", "dev.opgen/replayed"] {
                assert_eq!(
                    bridged["result"]["_meta"][part],
                    direct["result"]["_meta"][part]
                );
            }
        }
        let mistyped = host.call("list_projects", json!({"limit": "5"}));
        assert_eq!(mistyped.unwrap_err()["errors"][0]["pointer"], "/limit");
        for name in ["projects.set_budget", "ops_approvals_list", "ops_invoke"] {
            let unknown = host.rpc("tools/call", json!({"name": name}));
            assert_eq!(unknown["error"]["code"], -32602);
        }
        assert_eq!(host.leave(), Some(0));
    }
}

#[tokio::test]
async fn a_persons_token_gets_no_more_than_an_agent_does() {
    let example = Example::start();
    let person = example.as_holder_of(&example.person);
    let mut host = Host::bridge(&example.url, &example.person, &[], REVISIONS[0]);
    let create = json!({"name": "shop", "idempotencyKey": "1"});
    host.call("create_project", create).unwrap();

    let launch = json!({"project_id": "p1", "name": "web", "idempotencyKey": "2"});
    let task = host.call("launch_service", launch).unwrap();
    assert_eq!(task["status"], "awaiting_approval");
    let by_hand = "--idempotency-key 3 --wait services launch --input-json";
    let by_hand = format!(r#"{by_hand} {{"project_id":"p1","name":"api"}}"#);
    let launched = example.cli(&example.person, &by_hand);
    assert_eq!(launched.status, 0, "{launched:?}");

    let service = text(&parse(&launched.stdout)["id"]);
    let buy = json!({"name": "shop.com", "service_id": service, "idempotencyKey": "4"});
    assert_eq!(code(host.call("register_domain", buy)), "approval_required");

    // No value of the mark keeps a person a person, or makes one of an agent.
    let approvals = |token: &str| example.as_holder_of(token).request("GET /_ops/approvals");
    assert!(
        person
            .rest("GET /_ops/approvals", Value::Null)
            .await
            .is_ok()
    );
    for token in [&example.person, &example.agent] {
        for value in ["true", "false", "human", ""] {
            let marked = approvals(token).header("opgen-agent", value);
            let marked = marked.header("opgen-caller-kind", "human");
            assert_eq!(code(answer(marked).await), "forbidden");
        }
    }
}

#[test]
fn the_bridge_and_the_server_offer_discovery_on_stdio() {
    let example = Example::start();
    let folder = tempfile::tempdir().unwrap();
    let flag = "--mcp-discovery";
    for revision in REVISIONS {
        let mut own = Command::new(env!("CARGO_BIN_EXE_tested-server"));
        let hosts = [
            Host::bridge(&example.url, &example.agent, &[flag], revision),
            Host::start(own.args(["mcp", flag]).current_dir(&folder), revision),
        ];
        for mut host in hosts {
            assert_eq!(host.names(), THREE);
            let found = host.call("ops_search", json!({"query": "buy a domain"}));
            assert_eq!(names(&found.unwrap())[0], "register_domain");
            let hidden = host.call("ops_invoke", json!({"name": "projects.set_budget"}));
            assert_eq!(code(hidden), "not_found");
        }
    }
    let mut host = Host::bridge(&example.url, &example.agent, &[flag], REVISIONS[1]);
    let budget = host.call("ops_invoke", json!({"name": "ops_budget"}));
    assert_eq!(budget, Ok(json!({"remaining": 100})));
}
