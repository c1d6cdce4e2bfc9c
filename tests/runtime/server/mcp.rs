//! One endpoint, and stdio, speak both revisions of MCP.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::ChildStdout;

use serde_json::{Value, json};

use super::process::{Process, Program};
use crate::state::shop::{DOCUMENTS, Shop, text};
use crate::support::{self, Server, answer, compile, parse, with_json};

const OLDER: &str = "2025-11-25";
const NEWER: &str = "2026-07-28";

fn message(revision: &str, method: &str, mut params: Value) -> Value {
    if revision == NEWER {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": NEWER,
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
    }
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

/// The request that a client of this revision opens with.
fn opening(revision: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": OLDER, "capabilities": {}, "clientInfo": client});
    match revision {
        OLDER => message(OLDER, "initialize", params),
        _ => message(NEWER, "server/discover", json!({})),
    }
}

fn call(revision: &str, tool: &str, arguments: Value) -> Value {
    message(
        revision,
        "tools/call",
        json!({"name": tool, "arguments": arguments}),
    )
}

enum Transport {
    Http(Server),
    Stdio(Process, Lines<BufReader<ChildStdout>>),
}

impl Transport {
    fn stdio(program: &Program, line: &str, token: &str) -> Self {
        let mut process = program.start(program.command(line).env("FIXTURE_TOKEN", token));
        let mut lines = BufReader::new(process.child.stdout.take().unwrap()).lines();
        lines.find(|line| line.as_ref().unwrap() == "running 1 test");
        Self::Stdio(process, lines)
    }

    fn write(&mut self, line: &str) {
        if let Self::Stdio(process, _) = self {
            writeln!(process.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        }
    }

    async fn open(&mut self, revision: &str) -> Value {
        let opened = self.send(revision, opening(revision)).await["result"].take();
        if revision == OLDER {
            self.write(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        }
        opened
    }

    async fn send(&mut self, revision: &str, message: Value) -> Value {
        self.write(&message.to_string());
        let server = match self {
            Self::Stdio(_, lines) => return parse(&lines.next().unwrap().unwrap()),
            Self::Http(server) => server,
        };
        let mut request = with_json(server.request("POST /mcp"), &message)
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", revision);
        if revision == NEWER {
            request = request.header("mcp-method", text(&message["method"]));
            if let Some(name) = message["params"]["name"].as_str() {
                request = request.header("mcp-name", name);
            }
        }
        answer(request).await.unwrap_or_else(|error| error)
    }
}

fn problem(reply: &Value) -> Value {
    let result = &reply["result"];
    assert_eq!(
        (&result["isError"], result.get("structuredContent")),
        (&json!(true), None),
        "{reply}"
    );
    parse(&text(&result["content"][0]["text"]))
}

#[tokio::test]
async fn both_revisions_on_both_transports_list_and_call_the_same_tools() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let paid = ada.call("pay", "k", json!({})).await.unwrap();
    for revision in [OLDER, NEWER] {
        let stdio = Transport::stdio(&shop.program, "mcp", &ada.token);
        for mut host in [Transport::Http(ada.server.clone()), stdio] {
            let opened = host.open(revision).await;
            assert!(opened["capabilities"]["tools"].is_object(), "{opened}");
            assert!(opened.to_string().contains(revision), "{opened}");
            let listed = host
                .send(revision, message(revision, "tools/list", json!({})))
                .await;
            assert_eq!(listed["result"]["tools"], parse(DOCUMENTS.tools)["tools"]);
            assert_eq!(listed["result"]["ttlMs"].is_number(), revision == NEWER);

            let replay = call(revision, "pay", json!({"idempotencyKey": "k"}));
            let result = host.send(revision, replay).await["result"].take();
            assert_eq!(result["structuredContent"], paid);
            assert_eq!(parse(&text(&result["content"][0]["text"])), paid);
            assert_eq!(result["_meta"]["dev.opgen/replayed"], true);

            let keyless = host.send(revision, call(revision, "pay", json!({}))).await;
            assert_eq!(problem(&keyless)["code"], "idempotency_key_required");
            let unknown = host.send(revision, call(revision, "none", json!({}))).await;
            assert_eq!(unknown["error"]["code"], -32602);
        }
    }
    assert_eq!((shop.runs(), shop.program.runs().len()), (1, 0));
}

#[tokio::test]
async fn stdio_outlives_bad_lines_runs_tasks_and_ends_with_its_input() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let token = program.json("tokens create --name ada --kind human");
    let mut host = Transport::stdio(&program, "mcp --max-body 1000", &text(&token["token"]));
    host.open(OLDER).await;
    host.write("no JSON");
    let large = call(
        OLDER,
        "pay",
        json!({"idempotencyKey": "k", "mode": "x".repeat(1000)}),
    );
    assert_eq!(problem(&host.send(OLDER, large).await)["code"], "too_large");
    let held = host
        .send(OLDER, call(OLDER, "buy", json!({"idempotencyKey": "k"})))
        .await;
    assert_eq!(problem(&held)["code"], "approval_required");
    host.send(OLDER, call(OLDER, "build", json!({"idempotencyKey": "k"})))
        .await;
    program.until_runs(1).await;

    program.json(&format!("tokens revoke {}", text(&token["id"])));
    let revoked = host.send(OLDER, call(OLDER, "ops_budget", json!({}))).await;
    assert_eq!(problem(&revoked)["code"], "unauthenticated");
    let Transport::Stdio(mut process, rest) = host else {
        unreachable!()
    };
    process.child.stdin.take();
    assert_eq!((process.status().await, rest.count()), (Some(0), 0));
}

#[tokio::test]
async fn an_output_that_is_no_object_is_wrapped_and_an_earlier_stage_is_no_tool() {
    let record = |id: &str, more: &str| {
        format!(
            "---\nid: {id}\ndescription: A read.\neffect: read\n{more}\nbindings: {{rest: GET /{id}, mcp: {id}, cli: {id}}}\n"
        )
    };
    let records = [
        record("list", "outputSchema: {type: array, items: integer}"),
        record("nothing", ""),
        record("early", "stage: strict"),
    ];
    let documents = compile(support::OPEN, &records.concat());
    let server = Server::start(
        documents,
        support::service(documents, async |_, _| Ok(json!([1]))),
    )
    .await;
    assert_eq!(server.rest("GET /list", Value::Null).await, Ok(json!([1])));
    assert_eq!(
        server.mcp("list", json!({})).await,
        Ok(json!({"result": [1]}))
    );
    assert_eq!(server.mcp("nothing", json!({})).await, Ok(Value::Null));
    for tool in ["early", "ops_list"] {
        assert_eq!(
            server.rpc("tools/call", json!({"name": tool})).await["error"]["code"],
            -32602
        );
    }
}
