//! Discovery, the bridge and `llms.txt`.

mod bridge;
mod foreign;
mod host;
mod index;
mod measure;
mod search;

use hosting_api::runtime::testing::contract_test;
use serde_json::{Value, json};

use crate::server::process::Program;
use crate::state::shop::{DOCUMENTS, Shop, code, text};
use crate::support::{self, OPEN, Server, compile, outcome, parse};

const THREE: [&str; 3] = ["ops_search", "ops_describe", "ops_invoke"];

fn names(list: &Value) -> Vec<String> {
    let tools = list["tools"].as_array().unwrap().iter();
    tools.map(|tool| text(&tool["name"])).collect()
}

fn invoke(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

/// A read at `GET /{id}`, bound to the tool and the command of that name.
fn read(id: &str, description: &str) -> String {
    let bindings = json!({"rest": format!("GET /{id}"), "mcp": id, "cli": id});
    let record =
        json!({"id": id, "description": description, "effect": "read", "bindings": bindings});
    format!("---\n{record}\n")
}

/// Serves records in discovery mode. Every operation answers with nothing.
async fn discovering(records: &str) -> Server {
    let documents = compile(OPEN, records);
    let service = support::service(documents, async |_, _| Ok(Value::Null));
    Server::start(documents, service.mcp_discovery(true)).await
}

#[tokio::test]
async fn a_call_through_invoke_is_the_direct_call() {
    let shop = Shop::open().await;
    let person = shop.customer("--name ada --kind human --budget 100");
    let discovery = Server::start(*DOCUMENTS, shop.service(*DOCUMENTS).mcp_discovery(true)).await;
    let discovery = discovery.with_token(&person.token);
    let listed = discovery.rpc("tools/list", json!({})).await;
    assert_eq!(names(&listed["result"]), THREE);

    let through = async |server: &Server, call: &Value| {
        let call = invoke("ops_invoke", call.clone());
        server.rpc("tools/call", call).await["result"].take()
    };
    let first = invoke("pay", json!({"idempotencyKey": "1"}));
    let paid = through(&discovery, &first).await;
    assert_eq!(paid["structuredContent"], json!({"run": 1}));
    assert!(paid["_meta"]["dev.opgen/receiptId"].is_string());
    let declined = invoke("pay", json!({"idempotencyKey": "2", "mode": "declined"}));
    through(&discovery, &declined).await;

    let calls = [
        (first.clone(), "dev.opgen/replayed"),
        (declined, "declined"),
        (invoke("pay", json!({})), "idempotency_key_required"),
        (
            invoke("pay", json!({"idempotencyKey": "3", "amount": "x"})),
            "invalid_input",
        ),
        // The token is a person's, and the call an agent's.
        (
            invoke("buy", json!({"idempotencyKey": "4"})),
            "approval_required",
        ),
    ];
    for (call, says) in calls {
        let invoked = through(&discovery, &call).await;
        assert!(invoked.to_string().contains(says), "{invoked}");
        assert_eq!(
            invoked,
            person.server.rpc("tools/call", call).await["result"]
        );
    }
    let stranger = discovery.with_token("none").mcp("ops_invoke", first).await;
    assert_eq!(code(stranger), "unauthenticated");
    assert_eq!(shop.runs(), 2);
}

#[tokio::test]
async fn only_tools_are_found_described_or_invoked() {
    let records = "
id: open.one
description: A tool.
effect: read
bindings: {rest: GET /open, mcp: open_tool, cli: open}
---
id: omitted
description: Left off.
effect: read
bindings: {rest: GET /omitted, mcp: {omit: No.}, cli: omitted}
---
id: early
description: Held back.
effect: read
stage: agentic
bindings: {rest: GET /early, mcp: early_tool, cli: early}
---
id: personal
description: For people.
effect: mutation
idempotency: required
task: immediate
approval: human_only
programmatic: direct_only
bindings: {rest: POST /personal, cli: personal}
";
    let documents = compile("name: fixture\n", records);
    let program = Program::new(documents);
    let token = program.json("tokens create --name ada --kind human --scope ops:approve");
    let service = support::service(documents, async |_, _| Ok(Value::Null));
    let service = service.store(&program.backend.store).mcp_discovery(true);
    let server = Server::start(documents, service).await;
    let server = server.with_token(&text(&token["token"]));

    let manifest = parse(documents.tools);
    let all = server.mcp("ops_search", json!({})).await.unwrap();
    assert_eq!(names(&all), names(&manifest));
    for name in ["open_tool", "open.one"] {
        let name = json!({"name": name});
        assert_eq!(
            server.mcp("ops_invoke", name.clone()).await,
            Ok(Value::Null)
        );
        let described = server.mcp("ops_describe", name).await;
        assert_eq!(described.as_ref(), Ok(&manifest["tools"][0]));
    }

    let contract = parse(documents.contract);
    let operations = contract["operations"].as_array().unwrap().iter();
    let is_tool = |op: &Value| op["stage"] == "mcp" && op["bindings"]["mcp"]["tool"].is_string();
    let ids = operations
        .filter(|op| !is_tool(op))
        .map(|op| text(&op["id"]));
    let mut hidden: Vec<String> = ids.flat_map(|id| [id.replace('.', "_"), id]).collect();
    assert!(
        ["omitted", "early", "personal", "ops.list"]
            .iter()
            .all(|id| hidden.contains(&id.to_string()))
    );
    hidden.extend(["early_tool", "ops_invoke", "OPEN_TOOL", ""].map(String::from));
    let unknown = server.mcp("ops_invoke", json!({"name": "none"})).await;
    assert_eq!(code(unknown.clone()), "not_found");
    for name in hidden {
        for tool in ["ops_invoke", "ops_describe"] {
            assert_eq!(
                server.mcp(tool, json!({"name": name})).await,
                unknown,
                "{name}"
            );
        }
    }
    let direct = server.rpc("tools/call", json!({"name": "open_tool"})).await;
    assert_eq!(direct["error"]["code"], -32602);
}

#[tokio::test]
async fn wrong_arguments_are_all_named_at_once() {
    let server = discovering(&read("add", "Adds.")).await;
    let cases = [
        (
            "ops_search",
            json!({"query": 5, "limit": 51, "offset": -1}),
            "/limit /offset /query",
        ),
        (
            "ops_search",
            json!({"query": "x".repeat(1001), "a/b": 1}),
            "/a~1b /query",
        ),
        ("ops_describe", json!({}), "/name"),
        (
            "ops_invoke",
            json!({"name": [], "arguments": "{}", "input": {}}),
            "/arguments /input /name",
        ),
    ];
    for (tool, arguments, pointers) in cases {
        let problem = server.mcp(tool, arguments).await.unwrap_err();
        assert_eq!(problem["code"], "invalid_input");
        let faults = problem["errors"].as_array().unwrap().iter();
        let found: Vec<_> = faults.map(|fault| text(&fault["pointer"])).collect();
        assert_eq!(found.join(" "), pointers);
    }
    let lenient = json!({"query": null, "limit": 1.0});
    assert_eq!(
        names(&server.mcp("ops_search", lenient).await.unwrap()),
        ["add"]
    );
}

#[tokio::test]
async fn verify_sees_every_tool_behind_discovery() {
    let many: String = (10..70).map(|n| read(&format!("r{n}"), "Reads.")).collect();
    let server = discovering(&many).await;
    let verified = outcome(&server.cli(&["ops", "verify"]).await);
    assert_eq!(verified, Ok(json!({"same": true, "differences": []})));

    let fewer = compile(OPEN, &many.replace(r#""mcp":"r69""#, r#""mcp":"other""#));
    let ran = Server::at(fewer, server.url).cli(&["ops", "verify"]).await;
    let differences = parse(&ran.stdout)["differences"].take();
    for (name, kind) in [("other", "missing"), ("r69", "extra")] {
        let difference = json!({"what": "tool", "name": name, "kind": kind});
        assert!(
            differences.as_array().unwrap().contains(&difference),
            "{differences}"
        );
    }
}

#[test]
fn the_contract_test_passes_with_discovery() {
    contract_test(hosting_api::mock().mcp_discovery(true)).unwrap();
}
