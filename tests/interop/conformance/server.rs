//! The tools that the MCP conformance suite calls. It is run in this project's output folder.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use hosting_runtime::generated::{Documents, Operation, Table};
use hosting_runtime::{Authenticator, Caller, CallerKind, Context, Credentials, Problem};
use serde_json::{Value, json};
use tokio::time::sleep;

async fn answer(_: Arc<()>, context: Context, input: Value) -> Result<Value, Problem> {
    match context.operation() {
        "greet" => {
            return Ok(
                json!({"text": format!("Hello, {}!", input["name"].as_str().unwrap_or_default())}),
            );
        }
        "refuse" | "jobs.failing" => return Err(Problem::conflict("It fails on purpose.")),
        "jobs.breaking" => return Err(Problem::internal("it breaks on purpose")),
        "count" => {
            for done in [0, 50, 100] {
                context.progress(done, 100, "");
                sleep(Duration::from_millis(50)).await;
            }
        }
        "jobs.slow" => tokio::select! {
            () = sleep(Duration::from_secs(input["seconds"].as_u64().unwrap_or(0))) => {}
            problem = context.cancelled() => return Err(problem),
        },
        _ => {}
    }
    Ok(json!({"text": "Done."}))
}

/// The suite sends no token.
struct Suite;

impl Authenticator for Suite {
    async fn authenticate(&self, _: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        self.lookup("suite").await
    }

    async fn lookup(&self, name: &str) -> Result<Option<Caller>, Problem> {
        Ok(Some(Caller::new(name, CallerKind::Agent)))
    }
}

fn main() -> ExitCode {
    let read = |name| &*std::fs::read_to_string(name).unwrap().leak();
    let documents = Documents {
        console: &[("index.html", "")],
        ..Documents::of_client(
            read("contract.json"),
            read("mcp.json"),
            read("openapi.json"),
        )
    };
    let contract: Value = serde_json::from_str(documents.contract).unwrap();
    let mut table = Table::new(documents);
    for operation in contract["operations"].as_array().unwrap() {
        let id = operation["id"].as_str().unwrap().to_owned().leak();
        table.add(
            Operation::<Value, Value, Problem>::new(id),
            &Arc::new(()),
            answer,
        );
    }
    table.finish().authenticator(Suite).tenants(false).main()
}
