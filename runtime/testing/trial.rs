//! One example on its way through the interfaces.

use serde_json::{Map, Value, json};

use super::run_cli;
use super::stage::{Answer, Stage, new_key};
use crate::cli::rpc::rpc;
use crate::client::damaged;
use crate::contract::names::{KEY_ARGUMENT, POLICY_KEY};
use crate::contract::problem::Kind;
use crate::contract::{Binding, Descriptor, Effect, Example, Method};
use crate::wire::{self, Slot};
use crate::{Problem, cli};

pub(super) struct Trial<'a> {
    stage: &'a Stage,
    op: &'a Descriptor,
    example: &'a Example,
    input: Map<String, Value>,
    /// Whether a file of the input is a stand-in, which a handler may well refuse.
    has_stand_in: bool,
    key: Option<String>,
}

pub(super) enum Verdict {
    Kept,
    Broken(Vec<String>),
    /// An example of a success was refused everywhere, in a way that other data might mend.
    Refused(Problem),
}

impl<'a> Trial<'a> {
    pub fn new(
        stage: &'a Stage,
        op: &'a Descriptor,
        example: &'a Example,
        input: Map<String, Value>,
        has_stand_in: bool,
    ) -> Self {
        Self {
            stage,
            op,
            example,
            input,
            has_stand_in,
            key: new_key(op),
        }
    }

    pub async fn verdict(&self) -> Verdict {
        let (stage, op) = (self.stage, self.op);
        let first = stage
            .over_rest(op, self.input.clone(), self.key.as_deref())
            .await;
        let mut answers = vec![("REST", first.clone())];
        if let Some(tool) = self.op.mcp_tool() {
            answers.push(("MCP", stage.finish(op, self.over_mcp(tool).await).await));
        }
        // A command would follow an endless stream for ever, and go to an operation's own server.
        let ends = !op.policy.stream || !first.as_ref().is_ok_and(|it| it["complete"] == false);
        let is_here = op.rest().is_none_or(|it| it.server.is_none());
        if let Some(arguments) = self.arguments().filter(|_| ends && is_here) {
            answers.push((
                "the CLI",
                stage.finish(op, self.over_cli(arguments).await).await,
            ));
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
        let findings: Vec<String> = findings.collect();
        let succeeded = answers.iter().any(|(_, answer)| answer.is_ok());
        match first {
            _ if !findings.is_empty() => Verdict::Broken(findings),
            // The test can't sign a request.
            Err(_) if op.rest().is_some_and(|it| it.raw_body) => Verdict::Kept,
            Err(problem) if !succeeded && self.example.error.is_none() => Verdict::Refused(problem),
            _ => Verdict::Kept,
        }
    }

    /// A repeat may find what the first call made or removed, so these refusals break no contract.
    fn allows(&self, problem: &Problem) -> bool {
        self.example.error.as_deref() == Some(problem.code())
            || match problem.kind() {
                None => self.op.errors.iter().any(|code| code == problem.code()),
                Some(Kind::InvalidInput) => self.has_stand_in,
                Some(Kind::AlreadyDelivered) => self.op.policy.secret,
                Some(kind) => matches!(
                    kind,
                    Kind::NotFound | Kind::Conflict | Kind::Forbidden | Kind::PreconditionFailed
                ),
            }
    }

    fn agree(&self, first: &Answer, other: &Answer) -> bool {
        // An answer to `HEAD` has no body, and a secret is given once.
        let comparable =
            self.op.rest().is_none_or(|it| it.method != Method::Head) && !self.op.policy.secret;
        match (first, other) {
            _ if self.key.is_some() && comparable => first == other,
            _ if self.op.policy.effect == Effect::Mutation || self.op.policy.secret => true,
            (Err(first), Err(other)) => !comparable || first.code() == other.code(),
            _ => first.is_ok() == other.is_ok(),
        }
    }

    async fn over_mcp(&self, tool: &str) -> Answer {
        let mut arguments = self.input.clone();
        if let Some(key) = &self.key {
            arguments.insert(KEY_ARGUMENT.to_owned(), key.as_str().into());
        }
        let mut call = json!({"name": tool, "arguments": arguments});
        if self.stage.discovery {
            call = json!({"name": crate::tools::INVOKE, "arguments": call});
        }
        let result = rpc(&self.stage.client, "tools/call", call).await?;
        if result["isError"] == true {
            return Err(read_problem(
                result["content"][0]["text"].as_str().unwrap_or_default(),
            ));
        }
        let tools: Value = serde_json::from_str(self.stage.documents.tools).map_err(damaged)?;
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
        let schema = Slot::new(self.stage.client.contract(), &self.op.input_schema);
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
            format!("--base-url={}", self.stage.url),
            format!("--input-json={}", Value::Object(rest)),
        ];
        arguments.extend(
            self.key
                .iter()
                .map(|key| format!("--idempotency-key={key}")),
        );
        Some([arguments, command.path.clone(), own].concat())
    }

    async fn over_cli(&self, mut arguments: Vec<String>) -> Answer {
        let folder = tempfile::tempdir().map_err(Problem::internal)?;
        if self.op.rest().is_some_and(|it| it.gives_file()) {
            arguments.insert(0, format!("--save-to={}", folder.path().display()));
        }
        let ran = run_cli(self.stage.documents, arguments, &[], false).await;
        match ran.status {
            0 if self.op.policy.stream => Ok(ran.stdout.lines().collect()),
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
