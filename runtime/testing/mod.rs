//! For a service's own test suite: the contract test, and a service in the test's process.

mod command;
mod service;
mod stage;
mod trial;

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::sync::Arc;

#[doc(hidden)]
pub use command::CliRun;
#[doc(hidden)]
pub use command::run_cli;
use futures_util::future::LocalBoxFuture;
use serde_json::Value;
pub use service::{TestService, context};
pub use stage::SetUp;
use stage::{File, Stage};
use tokio::net::TcpListener;
use trial::{Trial, Verdict};

use crate::cli::verify;
use crate::contract::problem::Kind;
use crate::contract::{Descriptor, Example, Method};
use crate::{Caller, ClientConfig, Problem, Service, client};

/// Everything that a [`contract_test`] found, a line each.
pub struct ContractError(Vec<String>);

/// Serves `service` on a loopback port and holds it against its contract.
///
/// - No route or tool is missing, extra or different, as with `ops verify`.
/// - Each example is called over REST, over MCP and through the CLI, where it has those bindings.
///   The handlers share their state and choose their own ids, so the answer need not be the
///   example's. It must be an output that fits the schema, a declared error, `not_found`,
///   `conflict` or `forbidden`, or the error that the example names. A task is followed to its end.
/// - An example that names no error must succeed at least once. One that is refused is tried again
///   after the others, which may make what it needs. Operations bound to `DELETE` come last.
/// - Each file of an input is a short text that is uploaded in its place.
/// - A read succeeds or fails alike on every interface. A keyed call is sent with one key
///   throughout, so its answers must be equal.
///
/// The real handlers run, effects included. The test brings its own store, a caller who holds
/// every scope, and a policy that allows everything. [`ContractTest`] takes what else they need.
pub fn contract_test(service: Service) -> Result<(), ContractError> {
    ContractTest::new(service).run()
}

/// A [`contract_test`] with the caller, the data and the files that the examples need.
#[must_use = "nothing is tested until `run` is called"]
pub struct ContractTest {
    service: Service,
    caller: Option<Caller>,
    files: BTreeMap<String, File>,
    set_ups: Vec<(String, Prepare)>,
}

type Prepared = Result<(), Box<dyn Error>>;
type Prepare = Box<dyn for<'a> Fn(&'a mut SetUp<'_>) -> LocalBoxFuture<'a, Prepared> + Send>;

impl ContractTest {
    pub fn new(service: Service) -> Self {
        Self {
            service,
            caller: None,
            files: BTreeMap::new(),
            set_ups: Vec::new(),
        }
    }

    /// Makes every call as this caller, who gets the records' scopes besides its own.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.caller = Some(caller);
        self
    }

    /// Gives the content of the file that examples refer to as `{id: …}`.
    pub fn file(mut self, id: &str, media_type: &str, content: impl Into<Vec<u8>>) -> Self {
        let (media_type, content) = (media_type.to_owned(), content.into());
        self.files.insert(
            id.to_owned(),
            File {
                media_type,
                content,
            },
        );
        self
    }

    /// Runs `set_up` once before each example of an operation, to make data and to put its ids in
    /// the input.
    pub fn before(
        mut self,
        operation: &str,
        set_up: impl AsyncFn(&mut SetUp<'_>) -> Result<(), Box<dyn Error>> + Send + Sync + 'static,
    ) -> Self {
        let set_up = Arc::new(set_up);
        let prepare: Prepare = Box::new(move |it| {
            let set_up = Arc::clone(&set_up);
            Box::pin(async move { set_up(it).await })
        });
        self.set_ups.push((operation.to_owned(), prepare));
        self
    }

    pub fn run(self) -> Result<(), ContractError> {
        // On a thread of its own, since the calling test may be inside an async runtime.
        let testing = std::thread::spawn(move || {
            let runtime = tokio::runtime::Runtime::new().map_err(ContractError::of)?;
            let tested = runtime.block_on(self.test());
            runtime.shutdown_background();
            tested
        });
        testing
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    async fn test(self) -> Result<(), ContractError> {
        let documents = (self.service.documents.embedded())
            .ok_or_else(|| ContractError::of("it has no generated crate"))?;
        let discovery = self.service.mcp_discovery;
        let rehearsed = self.service.rehearse(self.caller).await;
        let (router, worker, _store) = rehearsed.map_err(ContractError::of)?;
        let listener = TcpListener::bind("127.0.0.1:0")
            .await
            .map_err(ContractError::of)?;
        let url = format!(
            "http://{}",
            listener.local_addr().map_err(ContractError::of)?
        );
        tokio::spawn(axum::serve(listener, router).into_future());
        tokio::spawn(worker.run(std::future::pending()));

        let client = client::client(documents, ClientConfig::new(&url).all_here())
            .map_err(ContractError::of)?;
        let differences = verify::compare(&client, documents)
            .await
            .map_err(ContractError::of)?;
        let mut findings: Vec<String> = differences.iter().map(ToString::to_string).collect();
        let stage = Stage {
            documents,
            discovery,
            url,
            client,
            files: self.files,
        };
        let operations = stage.client.contract().operations.iter();
        let tested: Vec<_> = operations
            .filter(|op| !op.is_built_in() && op.rest().is_some() && !op.examples.is_empty())
            .collect();
        let idle = (self.set_ups.iter()).filter(|(id, _)| !tested.iter().any(|op| op.id == *id));
        findings.extend(idle.map(|(id, _)| {
            format!("`before` names `{id}`, which is no operation with an example")
        }));

        let cases = tested.into_iter().flat_map(|op| {
            let own = self.set_ups.iter().filter(|(id, _)| *id == op.id);
            let set_ups: Vec<_> = own.map(|(_, prepare)| prepare).collect();
            (1..).zip(&op.examples).map(move |(number, example)| Case {
                op,
                example,
                number,
                set_ups: set_ups.clone(),
            })
        });
        let (removals, others) =
            cases.partition(|it| it.op.rest().is_some_and(|it| it.method == Method::Delete));
        findings.extend(try_all(&stage, others).await);
        findings.extend(try_all(&stage, removals).await);
        match findings.is_empty() {
            true => Ok(()),
            false => Err(ContractError(findings)),
        }
    }
}

/// Tries the cases in rounds, for as long as a round gets one further.
async fn try_all(stage: &Stage, mut pending: Vec<Case<'_>>) -> Vec<String> {
    let mut findings = Vec::new();
    loop {
        let count = pending.len();
        let mut refusals = Vec::new();
        for case in std::mem::take(&mut pending) {
            let about = format!("`{}`, example {}", case.op.id, case.number);
            match case.attempt(stage).await {
                Ok((Verdict::Kept, _)) => {}
                Ok((Verdict::Broken(found), _)) => {
                    findings.extend(found.iter().map(|what| format!("{about}: {what}")));
                }
                Ok((Verdict::Refused(problem), stand_ins)) => {
                    let remedy = case.remedy(&problem, &stand_ins);
                    let finding = format!("{about}: it never succeeds ({problem}); {remedy}");
                    // A set-up is run once, and has made all that its example needs.
                    if case.set_ups.is_empty() {
                        refusals.push(finding);
                        pending.push(case);
                    } else {
                        findings.push(finding);
                    }
                }
                Err(error) => findings.push(format!("{about}: its set-up failed: {error}")),
            }
        }
        if pending.len() == count {
            return [findings, refusals].concat();
        }
    }
}

struct Case<'a> {
    op: &'a Descriptor,
    example: &'a Example,
    number: usize,
    set_ups: Vec<&'a Prepare>,
}

impl Case<'_> {
    /// Also gives the ids of the files that were stand-ins.
    async fn attempt(&self, stage: &Stage) -> Result<(Verdict, Vec<String>), Box<dyn Error>> {
        let mut input = Value::Object(self.example.input.clone());
        let stand_ins = stage.upload_all(self.op, &mut input).await?;
        let mut set_up = SetUp {
            input,
            example: self.number,
            stage,
        };
        for prepare in &self.set_ups {
            prepare(&mut set_up).await?;
        }
        let input = stage::fields(set_up.input)?;
        let trial = Trial::new(stage, self.op, self.example, input, !stand_ins.is_empty());
        Ok((trial.verdict().await, stand_ins))
    }

    fn remedy(&self, problem: &Problem, stand_ins: &[String]) -> String {
        let (what, call) = match (problem.kind(), stand_ins.first()) {
            (Some(Kind::Forbidden), _) => ("a caller who may make it", "caller(…)".to_owned()),
            (Some(Kind::InvalidInput) | None, Some(id)) => {
                ("its file's content", format!("file({id:?}, …)"))
            }
            _ => (
                "the data that it needs",
                format!("before({:?}, …)", self.op.id),
            ),
        };
        format!(
            "mend the handler, or give the test {what} with `ContractTest::new(service).{call}`"
        )
    }
}

impl ContractError {
    fn of(cause: impl fmt::Display) -> Self {
        Self(vec![cause.to_string()])
    }
}

impl fmt::Display for ContractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the service does not keep its contract:")?;
        self.0
            .iter()
            .try_for_each(|finding| write!(f, "\n- {finding}"))
    }
}

/// The same as `Display`, since `unwrap` prints this.
impl fmt::Debug for ContractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ContractError {}
