//! How an MCP host waits: tasks, progress, cancellation, and the link to an approval.

mod held;
mod tasks;
mod watching;

use std::sync::{Arc, Mutex};

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{Context, Problem};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{self, declared, eventually};
use crate::support::{self, Server, answer, with_json};

const MORE: &str = "---
{id: look, effect: read, inputSchema: Order, outputSchema: Sale, bindings: {rest: POST /look, mcp: look}}
---
id: seek
effect: read
task: durable
inputSchema: Order
outputSchema: {anyOf: [Sale, {type: 'null'}]}
bindings: {rest: POST /seek, mcp: seek}
";
static DOCUMENTS: std::sync::LazyLock<Documents> = std::sync::LazyLock::new(|| Documents {
    console: &[("index.html", "")],
    ..support::compile(shop::SETTINGS, &format!("{}{MORE}", shop::RECORDS))
});

struct Shared {
    /// `began`, `ended` or `dropped`, for each run of the handler.
    log: Mutex<Vec<&'static str>>,
    go: Semaphore,
}

struct Running(Arc<Shared>, &'static str);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.log.lock().unwrap().push(self.1);
    }
}

async fn handle(shared: Arc<Shared>, context: Context, input: Value) -> Result<Value, Problem> {
    shared.log.lock().unwrap().push("began");
    let mut running = Running(Arc::clone(&shared), "dropped");
    let wait = async || shared.go.acquire().await.unwrap().forget();
    let mut result = Ok(json!({"run": 1}));
    context.progress(1, 3, "mixing");
    match input["mode"].as_str().unwrap_or_default() {
        "wait" => tokio::select! {
            () = wait() => {}
            problem = context.cancelled() => result = Err(problem),
        },
        "stubborn" => wait().await,
        "declined" => result = Err(declared("declined")),
        "internal" => result = Err(Problem::internal("on fire")),
        _ => {}
    }
    (2..=1000).for_each(|done| context.progress(done, None, ""));
    running.1 = "ended";
    result
}

struct Site {
    shared: Arc<Shared>,
    ada: Customer,
    program: Program,
}

impl Site {
    async fn open() -> Self {
        let program = Program::on_chosen_backend(*DOCUMENTS).await;
        let shared = Arc::new(Shared {
            log: Mutex::default(),
            go: Semaphore::new(0),
        });
        let own = Arc::clone(&shared);
        let service = support::service(*DOCUMENTS, move |context, input| {
            handle(Arc::clone(&own), context, input)
        });
        let service = service
            .store(&program.backend.store)
            .engine(&program.backend.engine)
            .limits(|it| it.max_attempts = 1);
        let ada = Customer::new(
            &program,
            &Server::start(*DOCUMENTS, service).await,
            "--name ada --kind agent",
        );
        Self {
            shared,
            ada,
            program,
        }
    }

    fn customer(&self, flags: &str) -> Customer {
        Customer::new(&self.program, &self.ada.server, flags)
    }

    fn reviewer(&self) -> Customer {
        self.customer("--name rita --kind human --scope ops:approve")
    }

    fn log(&self) -> Vec<&'static str> {
        self.shared.log.lock().unwrap().clone()
    }

    async fn until_log(&self, expected: &[&str]) {
        eventually(async || (self.log().len() >= expected.len()).then_some(())).await;
        assert_eq!(self.log(), expected);
    }
}

/// A host of revision 2026-07-28.
struct Host {
    server: Server,
    capabilities: Value,
}

impl Host {
    fn new(customer: &Customer, has_tasks: bool, opens_links: bool) -> Self {
        let tasks =
            has_tasks.then_some(("extensions", json!({"io.modelcontextprotocol/tasks": {}})));
        let links = (
            "elicitation",
            if opens_links {
                json!({"url": {}})
            } else {
                json!({"form": {}})
            },
        );
        Self {
            server: customer.server.clone(),
            capabilities: tasks.into_iter().chain([links]).collect(),
        }
    }

    fn request(&self, method: &str, mut params: Value) -> RequestBuilder {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
        let request = self
            .server
            .request("POST /mcp")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", method);
        let name = params["name"].as_str().or(params["taskId"].as_str());
        let request = name
            .into_iter()
            .fold(request, |it, name| it.header("mcp-name", name));
        with_json(
            request,
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
        )
    }

    /// The result, or the JSON-RPC error.
    async fn ask(&self, method: &str, params: Value) -> Result<Value, Value> {
        let mut reply = answer(self.request(method, params))
            .await
            .unwrap_or_else(|it| it);
        reply
            .get("result")
            .cloned()
            .ok_or_else(|| reply["error"].take())
    }

    async fn task_until(&self, id: &Value, is_wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(async || {
            Some(self.ask("tasks/get", json!({"taskId": id})).await.unwrap()).filter(&is_wanted)
        })
        .await
    }
}

fn call(tool: &str, key: &str, mode: &str) -> Value {
    let mut call = json!({"name": tool, "arguments": {"mode": mode}});
    if !key.is_empty() {
        call["arguments"]["idempotencyKey"] = key.into();
    }
    call
}

/// Opens as a host of revision 2025-11-25 does, and gives the id that it is to send from then on.
async fn initialize(server: &Server, capabilities: Value) -> String {
    let params = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": capabilities,
        "clientInfo": {"name": "tests", "version": "1"},
    });
    let response = server
        .rpc_request("initialize", params)
        .send()
        .await
        .unwrap();
    response.headers()["mcp-session-id"]
        .to_str()
        .unwrap()
        .to_owned()
}
