//! The adapter for the application's own agent: a model's tool call becomes a call, in process.

mod labels;
mod shapes;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use labels::Labels;
use serde::Serialize;
use serde_json::Value;
use shapes::ToolCall;

use super::engine::Engine;
use crate::app::Reach;
use crate::calls::{Answer, Endpoint, Interface, Request};
use crate::{Artifact, Caller, Context, Problem, Worker};

/// Opens [`Toolbox`]es on a running service. It is cheap to clone.
#[derive(Clone)]
pub struct Toolboxes(Arc<Engine>);

/// Runs a model's tool calls for one caller, who counts as an agent, and keeps their log.
pub struct Toolbox {
    pub(super) engine: Arc<Engine>,
    pub(super) caller: Caller,
    /// By the tool's name.
    allowed: HashMap<String, Arc<Endpoint>>,
    log: Vec<ToolboxStep>,
    labels: Labels,
}

/// One tool call in a [`Toolbox`]'s log. It holds no input and no output, which may be secret.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolboxStep {
    /// The id that the model's API gave the call.
    pub call_id: String,
    pub tool: String,
    /// What the handler logged.
    pub lines: Vec<String>,
    pub receipt_id: Option<String>,
    /// The credits that its receipt says it cost, also when it was a repeat.
    pub price: u64,
    /// Why it failed, if it did.
    pub problem: Option<Problem>,
}

impl Worker {
    /// Take this before [`run`](Self::run).
    pub fn toolboxes(&self) -> Toolboxes {
        Toolboxes(Arc::clone(&self.0))
    }
}

impl Context {
    /// For a handler that runs an agent itself.
    pub fn toolboxes(&self) -> Toolboxes {
        Toolboxes(Arc::clone(&self.engine))
    }
}

impl Toolboxes {
    /// A toolbox for `caller` that runs only the operations with these ids, and an internal one
    /// only if the caller holds `ops:internal`.
    ///
    /// It fails with `internal` on an id that is no operation at stage `agentic` or later, and
    /// refuses a caller whose tenant belies [`Service::tenants`](crate::Service::tenants).
    pub fn open(
        &self,
        caller: Caller,
        allowlist: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Toolbox, Problem> {
        let caller = self.0.calls.app.tenancy.vet(caller)?;
        let allowed = allowlist.into_iter().map(|id| {
            let id = id.as_ref();
            let endpoint = self.0.calls.endpoint(id);
            let tool =
                endpoint.and_then(|it| Some((it.descriptor().agent_tool()?, Arc::clone(it))));
            let why = || format!("`{id}` is no operation at stage `agentic` or later");
            tool.ok_or_else(|| Problem::internal(why()))
        });
        let mut allowed: HashMap<_, _> = allowed.collect::<Result<_, _>>()?;
        allowed.retain(|_, it| caller.may_know(it.descriptor()));
        let reach = Reach::Allowlist(allowed.values().map(|it| it.id().to_owned()).collect());
        Ok(Toolbox {
            engine: Arc::clone(&self.0),
            caller: caller.confined_to(reach),
            allowed,
            log: Vec::new(),
            labels: Labels::default(),
        })
    }
}

impl Toolbox {
    /// The allowed tools among `all`, which is the API crate's `OPENAI_TOOLS` or `ANTHROPIC_TOOLS`.
    pub fn tools(&self, all: &str) -> Result<Vec<Value>, Problem> {
        let mut tools: Vec<Value> = serde_json::from_str(all).map_err(Problem::internal)?;
        tools.retain(|it| shapes::name_of(it).is_some_and(|name| self.allowed.contains_key(name)));
        Ok(tools)
    }

    /// Runs one tool call, and gives its result in the same vendor's shape.
    ///
    /// A call that is refused or fails has a result too, for the model to read. An error means
    /// that `call` is no tool call.
    pub async fn call(&mut self, call: &Value) -> Result<Value, Problem> {
        self.call_with_key(call, None).await
    }

    /// Like [`call`](Self::call). An operation that takes a key gets this one, whatever the model
    /// sent. With a step's `stable_key()`, a call that a crash has cut off is not made twice.
    pub async fn call_with_key(
        &mut self,
        call: &Value,
        key: Option<&str>,
    ) -> Result<Value, Problem> {
        let call = ToolCall::read(call)?;
        let heard = Arc::new(Mutex::default());
        let answer = self.run(&call, key, &heard).await;
        let answer = answer.unwrap_or_else(|refusal| Err(refusal).into());
        let lines = std::mem::take(&mut *heard.lock().unwrap_or_else(PoisonError::into_inner));
        let step = ToolboxStep {
            call_id: call.id.to_owned(),
            tool: call.name.to_owned(),
            lines,
            receipt_id: answer.receipt,
            price: 0,
            problem: answer.result.as_ref().err().cloned(),
        };
        let step = self.with_receipt(step, &answer.result).await;
        self.log.push(step);
        Ok(call.result(&answer.result))
    }

    /// Lets the model name an artifact by `label`. Each call still checks that its caller may.
    pub fn add_artifact(&mut self, label: &str, artifact: Artifact) {
        self.labels.0.insert(label.to_owned(), artifact);
    }

    /// The newest artifact of this label: one that was added, or one from a call's output.
    pub fn artifact(&self, label: &str) -> Option<&Artifact> {
        self.labels.0.get(label)
    }

    /// Every call so far, the refused ones too.
    pub fn log(&self) -> &[ToolboxStep] {
        &self.log
    }

    async fn run(
        &mut self,
        call: &ToolCall<'_>,
        given: Option<&str>,
        heard: &Arc<Mutex<Vec<String>>>,
    ) -> Result<Answer, Problem> {
        let endpoint = self.allowed.get(call.name).cloned();
        let endpoint = endpoint.ok_or_else(|| Problem::forbidden("This tool is not allowed."))?;
        let (op, limits) = (endpoint.descriptor(), self.engine.limits());
        let mut key = None;
        let most = crate::wire::MostValues::for_body(limits.max_body);
        let input = call.arguments(most).and_then(|mut input| {
            limits.check_size(&input)?;
            key = crate::tools::take_key(op, &mut input);
            self.labels
                .replace(&self.engine.calls.contract, op, &mut input);
            Ok(input)
        });
        let request = Request {
            id: crate::calls::request_id::new(),
            interface: Interface::Toolbox,
            caller: Some(self.caller.clone().heard_by(heard)),
            input,
            key: given
                .filter(|_| op.policy.idempotency.takes_key())
                .map(str::to_owned)
                .or(key),
            trace: crate::calls::otlp::current().or(self.caller.trace.clone()),
            watcher: None,
            origin: Default::default(),
            space: Default::default(),
        };
        let answer = self.engine.call(&endpoint, request).await;
        if let (Ok(output), false) = (&answer.result, endpoint.duties.is_task) {
            self.labels.keep(&self.engine.calls.contract, op, output);
        }
        Ok(answer)
    }

    /// The lines of a replay, or of a task whose result this is, are only in its receipt.
    async fn with_receipt(
        &self,
        mut step: ToolboxStep,
        result: &Result<Value, Problem>,
    ) -> ToolboxStep {
        let endpoint = self.allowed.get(&step.tool);
        if endpoint.is_some_and(|it| it.id() == "ops.tasks.result") {
            let id = result.as_ref().ok().and_then(|it| it["receiptId"].as_str());
            step.receipt_id = id.map(str::to_owned);
        }
        if let Some(id) = &step.receipt_id
            && let Some(mut receipt) = self.engine.state.receipt(id).await
        {
            step.price = receipt["price"].as_u64().unwrap_or(0);
            if step.lines.is_empty() {
                step.lines = serde_json::from_value(receipt["log"].take()).unwrap_or_default();
            }
        }
        step
    }
}
