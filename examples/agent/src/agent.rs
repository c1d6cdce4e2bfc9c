//! The job. Each answer of the model, each tool call and each check is a step, so after a crash the
//! loop replays them and goes on where it was.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tidy_api::OPENAI_TOOLS;
use tidy_api::lists::{Handlers, TidyError, TidyInput, TidyOutput};
use tidy_api::runtime::{Artifact, Call, Context, Decision, Policy, Problem};
use tidy_api::types::Report;

use crate::{App, check};

/// `lines.truncate` is left out, so the model can't use it even if it guesses its name.
const ALLOWED: [&str; 3] = ["lines.deduplicate", "lines.lowercase", "lines.sort"];
/// All that the model knows of the file.
const LABEL: &str = "list";
/// A turn's further calls are dropped.
const CALLS_IN_A_TURN: usize = 4;
/// Fewer than the server allows, so that a job whose model stays down still reports what it has spent.
const ATTEMPTS: u32 = 3;

impl Handlers for App {
    async fn tidy(&self, context: Context, input: TidyInput) -> Result<TidyOutput, TidyError> {
        let (budget, turns) = (
            input.budget.unwrap_or(0),
            input.max_turns.unwrap_or(1) as u64,
        );
        let (tools, mut list) = (tools(&context)?, input.list.clone());
        let task = format!("{} The file's id is \"{LABEL}\".", input.request);
        let mut messages = vec![json!({"role": "user", "content": task})];
        let (mut log, mut spent) = (Vec::new(), 0);

        for turn in 1..=turns {
            if context.is_cancelled() {
                return Err(context.cancelled().await.into());
            }
            context.progress(turn - 1, turns, "Asking the model");
            let name = format!("model {turn}");
            let mut reply = match context
                .step(&name, |_| self.model.reply(&messages, &tools))
                .await
            {
                Ok(reply) => reply,
                // The task is tried again, from this turn on.
                Err(problem) if problem.code() == "unavailable" && context.attempt() < ATTEMPTS => {
                    return Err(problem.into());
                }
                Err(problem) => {
                    log.push(format!("model: {}", problem.detail().unwrap_or_default()));
                    break;
                }
            };
            let mut calls = Vec::new();
            if let Some(Value::Array(asked)) = reply.get_mut("tool_calls") {
                asked.retain(|it| it["id"].is_string() && it["function"]["name"].is_string());
                asked.truncate(CALLS_IN_A_TURN);
                calls.clone_from(asked);
            }
            messages.push(reply);

            for (number, call) in calls.into_iter().enumerate() {
                let name = format!("tool {turn}.{number}");
                let used = context
                    .step(&name, |step| use_tool(step, call, &list, budget - spent))
                    .await?;
                (list, spent) = (used.list, spent + used.price);
                messages.push(used.message);
                log.push(used.line);
            }

            let (name, files) = (format!("check {turn}"), (&input.list, &list));
            let Some(fault) = context
                .step(&name, |step| check::fault(step, files, &input.expect))
                .await?
            else {
                log.push("check: passed".into());
                return Ok(TidyOutput { list, log, spent });
            };
            log.push(format!("check: {fault}"));
            if spent >= budget {
                break;
            }
            messages.push(
                json!({"role": "user", "content": format!("{fault} Use a tool to mend that.")}),
            );
        }
        Err(TidyError::GaveUp(Report { log, spent }))
    }
}

/// A small model does better with a bare label for the file. It is not asked for a key, which the job gives.
fn tools(context: &Context) -> Result<Vec<Value>, Problem> {
    let toolbox = context
        .toolboxes()
        .open(context.caller().clone(), ALLOWED)?;
    let mut tools = toolbox.tools(OPENAI_TOOLS)?;
    for tool in &mut tools {
        let file = json!({"type": "string", "description": "The file's id."});
        tool["function"]["parameters"] =
            json!({"type": "object", "properties": {"file": file}, "required": ["file"]});
    }
    Ok(tools)
}

#[derive(Serialize, Deserialize)]
struct Used {
    /// For the model.
    message: Value,
    /// For the log.
    line: String,
    list: Artifact,
    price: i64,
}

async fn use_tool(step: Context, call: Value, list: &Artifact, left: i64) -> Result<Used, Problem> {
    let caller = step.caller().clone().with_claims(CreditsLeft(left as u64));
    let mut toolbox = step.toolboxes().open(caller, ALLOWED)?;
    toolbox.add_artifact(LABEL, list.clone());
    let mut message = toolbox.call_with_key(&call, step.stable_key()).await?;

    let logged = toolbox
        .log()
        .last()
        .ok_or_else(|| Problem::internal("the call is not in the log"))?;
    let outcome = logged
        .problem
        .as_ref()
        .map_or(logged.lines.join(", "), Problem::to_string);
    // Shown the new file's id and label, a small model mixes them up with the one that it was given.
    message["content"] = outcome.as_str().into();
    Ok(Used {
        message,
        line: format!("{}: {outcome}", logged.tool),
        list: toolbox.artifact(&list.label).unwrap_or(list).clone(),
        price: logged.price as i64,
    })
}

/// What a job may still spend. The caller's own budget bounds it too.
struct CreditsLeft(u64);

pub struct WithinBudget;

impl Policy for WithinBudget {
    async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        match call.caller.claims() {
            Some(CreditsLeft(left)) if call.cost > Some(*left) => {
                Err(Problem::forbidden("The job's budget is spent."))
            }
            _ => Ok(call.default_decision()),
        }
    }
}
