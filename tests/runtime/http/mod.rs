//! Bodies, responses, streams and credentials beyond one JSON value each way.

mod credentials;
mod imported;
mod memory;
mod responses;
mod streams;
mod styles;
pub mod uploads;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock};

use hosting_api::runtime::generated::{self, Documents, Table};
use hosting_api::runtime::{
    Artifact, Call, Context, Decision, Items, Limits, Policy, Problem, Service, WithStatus,
    check_if_match,
};
use serde_json::{Value, json};

use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::support::{Server, compile, parse, untyped};

static DOCUMENTS: LazyLock<Documents> =
    LazyLock::new(|| compile("name: fixture\n", include_str!("records.yaml")));

/// Set for a server process that is to serve this fixture.
pub const IS_DEPOT: &str = "OPGEN_TEST_DEPOT";

/// What the handlers share with the test.
#[derive(Default)]
pub struct Counts {
    runs: AtomicU64,
    items: AtomicU64,
    ended_streams: AtomicU64,
}

/// Counts a stream's end, however it comes.
struct Flowing(Arc<Counts>);

impl Drop for Flowing {
    fn drop(&mut self) {
        self.0.ended_streams.fetch_add(1, SeqCst);
    }
}

async fn seen(context: &Context, reference: &Value) -> Result<Value, Problem> {
    let file: Artifact = serde_json::from_value(reference.clone()).unwrap();
    let content = context.read_artifact(&file).await?.to_vec();
    Ok(json!([file.label, file.media_type, content]))
}

async fn handle(counts: Arc<Counts>, context: Context, mut input: Value) -> Result<Value, Problem> {
    counts.runs.fetch_add(1, SeqCst);
    match context.operation() {
        "words" => Ok(input["words"].take()),
        "report" => Ok(input["output"].take()),
        "fetch" => Ok(json!(Artifact::from_id(input["id"].as_str().unwrap()))),
        "page.get" => {
            input["etag"] = "\"v1\"".into();
            Ok(input)
        }
        "page.put" => check_if_match(input["if_match"].as_str(), "\"v1\"").map(|()| Value::Null),
        "audit" => Ok(Value::Null),
        "hook" => {
            let raw = context.raw_request().unwrap();
            let signature = raw.headers["x-signature"].to_str().unwrap();
            Ok(json!({"body": std::str::from_utf8(&raw.body).unwrap(), "signature": signature}))
        }
        "refuse" => Err(match input["status"].as_u64() {
            Some(status) => {
                let (status, data) = (status as u16, json!({"why": "No."}));
                generated::declared("refusal", Some(WithStatus { status, data }))
            }
            None => generated::declared("plain_words", Some(json!("All gone."))),
        }),
        _ => {
            if let Some(file) = input.get_mut("file") {
                *file = seen(&context, file).await?;
            }
            let more = input.get_mut("more").and_then(Value::as_array_mut);
            for file in more.into_iter().flatten() {
                *file = seen(&context, file).await?;
            }
            Ok(input)
        }
    }
}

async fn flow(counts: Arc<Counts>, _: Context, input: Value) -> Result<Items<Value>, Problem> {
    if input["then"] == "refuse" {
        return Err(Problem::not_found("There is no such flow."));
    }
    let flowing = Flowing(counts);
    Ok(Items::generate(async move |sink| {
        for n in 0..input["count"].as_u64().unwrap_or(u64::MAX) {
            flowing.0.items.fetch_add(1, SeqCst);
            sink.send(match input["count"].is_null() {
                true => json!({"n": n, "padding": "x".repeat(4 << 10)}),
                false => json!({"n": n}),
            })
            .await;
        }
        match input["then"].as_str().unwrap_or_default() {
            "fail" => return Err(Problem::not_found("It dried up.")),
            "misfit" => sink.send(json!({"n": "secret"})).await,
            "swell" => {
                sink.send(json!({"n": 0, "padding": "x".repeat(9 << 20)}))
                    .await
            }
            "panic" => panic!("in the middle"),
            "wait" => std::future::pending().await,
            _ => {}
        }
        drop(flowing);
        Ok(())
    }))
}

/// Holds a call whose note asks for that.
struct Holding;

impl Policy for Holding {
    async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        Ok(match call.input["note"] == "hold" {
            true => Decision::require_approval(),
            false => Decision::allow(),
        }
        .with_price(call.cost.unwrap_or_default()))
    }
}

pub fn service(documents: Documents, counts: &Arc<Counts>) -> Service {
    let mut table = Table::new(documents);
    for operation in parse(documents.contract)["operations"].as_array().unwrap() {
        match operation["id"].as_str().unwrap() {
            "flow" => table.add_stream(untyped("flow"), counts, flow),
            id if id.starts_with("ops.") => {}
            id => table.add(untyped(id), counts, handle),
        }
    }
    table.finish().policy(Holding)
}

struct Depot {
    counts: Arc<Counts>,
    program: Program,
    server: Server,
    /// An agent of the tenant `north`, with the scope `depot` and 100 credits.
    ada: Customer,
}

impl Depot {
    async fn open() -> Self {
        Self::with(|_| {}).await
    }

    async fn with(limits: fn(&mut Limits)) -> Self {
        let (counts, program) = (Arc::default(), Program::on_chosen_backend(*DOCUMENTS).await);
        let service = service(*DOCUMENTS, &counts)
            .store(&program.backend.store)
            .engine(&program.backend.engine)
            .artifacts(program.folder().join("files").to_str().unwrap())
            .limits(limits);
        let server = Server::start(*DOCUMENTS, service).await;
        let flags = "--name ada --kind agent --tenant north --scope depot --budget 100";
        Self {
            ada: Customer::new(&program, &server, flags),
            counts,
            program,
            server,
        }
    }

    fn customer(&self, flags: &str) -> Customer {
        Customer::new(&self.program, &self.server, flags)
    }

    fn runs(&self) -> u64 {
        self.counts.runs.load(SeqCst)
    }

    /// A file with this content, as the CLI names it.
    fn file(&self, name: &str, content: &[u8]) -> String {
        let path = self.program.folder().join(name);
        std::fs::write(&path, content).unwrap();
        format!("@{}", path.display())
    }

    fn blobs(&self) -> usize {
        std::fs::read_dir(self.program.folder().join("files")).map_or(0, Iterator::count)
    }
}

/// Every byte, so that no text can stand for it.
fn binary() -> Vec<u8> {
    (0..=255).collect()
}

/// A problem's code, and its detail or its first fault.
fn refusal(answer: Result<Value, Value>) -> String {
    let problem = answer.unwrap_err();
    let text = |at| problem.pointer(at).and_then(Value::as_str);
    let parts = ["/code", "/detail", "/errors/0/pointer", "/errors/0/detail"];
    Vec::from_iter(parts.into_iter().filter_map(text)).join(": ")
}
