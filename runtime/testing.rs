//! The contract test, for a service's own test suite.

use std::fmt;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::net::TcpListener;

use crate::cli::{self, Console, rpc::rpc, verify};
use crate::contract::{Binding, Descriptor, Effect, Example, Idempotency, Timing};
use crate::operation::Documents;
use crate::problem::Kind;
use crate::tools::{KEY_ARGUMENT, POLICY_KEY};
use crate::wire::{self, Slot};
use crate::{Client, ClientConfig, Problem, Service, client};

const TASK_TIMEOUT: Duration = Duration::from_secs(60);

/// Everything that a [`contract_test`] found, a line each.
pub struct ContractError(Vec<String>);

/// Serves `service` on a loopback port and holds it against its contract.
///
/// - No route or tool is missing, extra or different, as with `ops verify`.
/// - Each example is called over REST, over MCP and through the CLI, where it has those bindings.
///   The handlers share their state and choose their own ids, so the answer need not be the
///   example's. It must be an output that fits the schema, a declared error, `not_found`,
///   `conflict` or `forbidden`, or the error that the example names. A task is followed to its end.
/// - Each file of an input is a short text that is uploaded in its place, so `invalid_input` is an
///   answer too.
/// - A read succeeds or fails alike on every interface. A keyed call is sent with one key
///   throughout, so its answers must be equal.
///
/// The real handlers run, effects included. The test brings its own store, a caller who holds
/// every scope, and a policy that allows everything.
pub fn contract_test(service: Service) -> Result<(), ContractError> {
    // On a thread of its own, since the calling test may be inside an async runtime.
    let testing = std::thread::spawn(move || {
        let runtime = tokio::runtime::Runtime::new().map_err(ContractError::of)?;
        let tested = runtime.block_on(test(service));
        runtime.shutdown_background();
        tested
    });
    testing
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

async fn test(service: Service) -> Result<(), ContractError> {
    let (documents, discovery) = (service.table.documents, service.mcp_discovery);
    let (router, worker, _store) = service.rehearse().await.map_err(ContractError::of)?;
    let listener = TcpListener::bind("127.0.0.1:0")
        .await
        .map_err(ContractError::of)?;
    let url = format!(
        "http://{}",
        listener.local_addr().map_err(ContractError::of)?
    );
    tokio::spawn(axum::serve(listener, router).into_future());
    tokio::spawn(worker.run(std::future::pending()));

    let client = client::client(documents, ClientConfig::new(&url)).map_err(ContractError::of)?;
    let differences = verify::compare(&client, documents)
        .await
        .map_err(ContractError::of)?;
    let mut findings: Vec<String> = differences.iter().map(ToString::to_string).collect();
    let operations = client.contract().operations.iter();
    for op in operations.filter(|op| !op.is_built_in()) {
        for (index, example) in op.examples.iter().enumerate() {
            let keyed = op.idempotency == Idempotency::Required;
            let (input, has_files) = with_files(&client, op, example)
                .await
                .map_err(ContractError::of)?;
            let trial = Trial {
                input,
                has_files,
                documents,
                discovery,
                url: &url,
                client: &client,
                op,
                example,
                key: keyed.then(|| uuid::Uuid::new_v4().to_string()),
            };
            let found = trial.findings().await.into_iter();
            findings
                .extend(found.map(|what| format!("`{}`, example {}: {what}", op.id, index + 1)));
        }
    }
    match findings.is_empty() {
        true => Ok(()),
        false => Err(ContractError(findings)),
    }
}

/// An example's input with a stand-in uploaded for each of its files, and whether it has any.
async fn with_files(
    client: &Client,
    op: &Descriptor,
    example: &Example,
) -> Result<(Map<String, Value>, bool), Problem> {
    let mut input = Value::Object(example.input.clone());
    let places = wire::artifacts::likely_places(client.contract(), &op.input_schema, &input);
    for place in &places {
        if let Some(file) = input.pointer_mut(place).filter(|it| it.is_object()) {
            let text = |member: &str| file[member].as_str().unwrap_or_default();
            let uploaded = client.upload(text("label"), text("mediaType"), "A stand-in.\n");
            file["id"] = uploaded.await?.id.into();
        }
    }
    let input = serde_json::from_value(input).map_err(Problem::internal)?;
    Ok((input, !places.is_empty()))
}

/// One example on its way through the interfaces.
struct Trial<'a> {
    documents: Documents,
    /// Whether a tool is called through `ops_invoke`.
    discovery: bool,
    url: &'a str,
    client: &'a Client,
    op: &'a Descriptor,
    example: &'a Example,
    input: Map<String, Value>,
    has_files: bool,
    key: Option<String>,
}

type Answer = Result<Value, Problem>;

impl Trial<'_> {
    async fn findings(&self) -> Vec<String> {
        let input = self.input.clone();
        let first = self.client.send(self.op, input, self.key.as_deref()).await;
        let first = self.finish(first.result).await;
        let mut answers = vec![("REST", first.clone())];
        if let Some(tool) = self.op.mcp_tool() {
            answers.push(("MCP", self.finish(self.over_mcp(tool).await).await));
        }
        if let Some(arguments) = self.arguments() {
            answers.push(("the CLI", self.finish(self.over_cli(arguments).await).await));
        }
        let findings = answers
            .iter()
            .filter_map(|(interface, answer)| match answer {
                Err(problem) if !self.allows(problem) => {
                    Some(format!("{interface} gave {problem}"))
                }
                _ if self.agree(&first, answer) => None,
                _ => Some(format!(
                    "REST gave {}, but {interface} {}",
                    shown(&first),
                    shown(answer)
                )),
            });
        findings.collect()
    }

    fn allows(&self, problem: &Problem) -> bool {
        self.example.error.as_deref() == Some(problem.code())
            || match problem.kind() {
                None => self.op.errors.iter().any(|code| code == problem.code()),
                Some(Kind::InvalidInput) => self.has_files,
                Some(Kind::AlreadyDelivered) => self.op.secret,
                Some(kind) => matches!(kind, Kind::NotFound | Kind::Conflict | Kind::Forbidden),
            }
    }

    fn agree(&self, first: &Answer, other: &Answer) -> bool {
        // An answer to `HEAD` has no body, and a secret is given once.
        let comparable = self.op.bindings.rest.method != "HEAD" && !self.op.secret;
        match (first, other) {
            _ if self.key.is_some() && comparable => first == other,
            _ if self.op.effect == Effect::Mutation || self.op.secret => true,
            (Err(first), Err(other)) => !comparable || first.code() == other.code(),
            _ => first.is_ok() == other.is_ok(),
        }
    }

    /// A task's result in place of its view.
    async fn finish(&self, answer: Answer) -> Answer {
        let view = answer?;
        let Some(id) = view["id"]
            .as_str()
            .filter(|_| self.op.task == Timing::Durable)
        else {
            return Ok(view);
        };
        let ended = tokio::time::timeout(TASK_TIMEOUT, self.client.follow(id, |_| {})).await;
        ended
            .map_err(|_| Problem::unavailable("The task did not end within a minute"))?
            .result
    }

    async fn over_mcp(&self, tool: &str) -> Answer {
        let mut arguments = self.input.clone();
        if let Some(key) = &self.key {
            arguments.insert(KEY_ARGUMENT.to_owned(), key.as_str().into());
        }
        let mut call = json!({"name": tool, "arguments": arguments});
        if self.discovery {
            call = json!({"name": crate::tools::INVOKE, "arguments": call});
        }
        let result = rpc(self.client, "tools/call", call).await?;
        if result["isError"] == true {
            return Err(read_problem(
                result["content"][0]["text"].as_str().unwrap_or_default(),
            ));
        }
        let tools: Value = serde_json::from_str(self.documents.tools).map_err(client::damaged)?;
        let mut tools = tools["tools"].as_array().into_iter().flatten();
        let wrapped = tools.any(|t| t["name"] == tool && t["_meta"][POLICY_KEY]["wrapped"] == true);
        let content = &result["structuredContent"];
        Ok(if wrapped { &content["result"] } else { content }.clone())
    }

    /// The command for the example: each value by its own argument where that can say it.
    fn arguments(&self) -> Option<Vec<String>> {
        let Some(Binding::Bound(command)) = &self.op.bindings.cli else {
            return None;
        };
        let schema = Slot::new(self.client.contract(), &self.op.input_schema);
        let mut rest: Map<String, Value> = self.input.clone();
        let mut take = |field: &str| {
            let value = rest.get(field)?;
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            let faithful = wire::read_arguments(&schema.member(field), &[&text]) == *value;
            faithful.then(|| rest.remove(field)).map(|_| text)
        };
        let positional = Vec::from_iter(command.positional.iter().map_while(|field| take(field)));
        let flags = command.flags.iter().filter(|(_, flag)| cli::is_flag(flag));
        let flags = flags.filter_map(|(field, flag)| Some(format!("--{flag}={}", take(field)?)));
        let own: Vec<String> = flags.chain(["--".to_owned()]).chain(positional).collect();
        let mut arguments = vec![
            format!("--base-url={}", self.url),
            format!("--input-json={}", Value::Object(rest)),
        ];
        arguments.extend(
            self.key
                .iter()
                .map(|key| format!("--idempotency-key={key}")),
        );
        Some([arguments, command.path.clone(), own].concat())
    }

    async fn over_cli(&self, arguments: Vec<String>) -> Answer {
        let ran = run_cli(self.documents, arguments, &[], false).await;
        match ran.status {
            0 => Ok(serde_json::from_str(&ran.stdout).unwrap_or_default()),
            _ => Err(read_problem(ran.stderr.lines().last().unwrap_or_default())),
        }
    }
}

fn read_problem(text: &str) -> Problem {
    serde_json::from_str(text).unwrap_or_else(|_| Problem::internal(format!("no problem: {text}")))
}

fn shown(answer: &Answer) -> String {
    answer
        .as_ref()
        .map_or_else(Problem::to_string, Value::to_string)
}

/// What a command printed, and its exit status.
#[doc(hidden)]
#[derive(Debug)]
pub struct CliRun {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command in this process, with only these variables, no profiles and no input.
#[doc(hidden)]
pub async fn run_cli(
    documents: Documents,
    arguments: Vec<String>,
    variables: &[(&str, &str)],
    on_terminal: bool,
) -> CliRun {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let variable = |name: &str| Some(variables.iter().find(|(key, _)| *key == name)?.1.to_owned());
    let mut console = Console {
        stdin: Box::new(std::io::empty()),
        stdout: Box::new(&mut stdout),
        stderr: Box::new(&mut stderr),
        attended: on_terminal,
        variables: Box::new(variable),
        configuration: None,
    };
    let arguments = arguments.into_iter().map(Into::into).collect();
    let status = cli::run(documents, arguments, &mut console).await;
    drop(console);
    CliRun {
        status,
        stdout: String::from_utf8_lossy(&stdout).into(),
        stderr: String::from_utf8_lossy(&stderr).into(),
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
