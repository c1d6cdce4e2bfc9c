//! Begins a plan, moves it on as its nodes end, and cancels it.

use futures_util::future::BoxFuture;
use serde_json::{Map, Value, json};

use super::graph::{self, Progress};
use super::{no_plan, of_node, show};
use crate::problem::Kind;
use crate::server::engine::Engine;
use crate::server::schema::HIDDEN;
use crate::server::state::ending::Ending;
use crate::store::{Node, Plan, Run, Time, Tx, hash, is_storable};
use crate::{Caller, CallerKind, Problem, TaskStatus};

/// The levels of a stored answer down to a node's members: a problem, its data, a list, the node.
const ABOVE_A_NODE: usize = 5;

impl Engine {
    /// The plan that a valid `input` asks to apply, after the checks that need no transaction.
    pub(crate) async fn plan_to_apply(
        &self,
        caller: &Caller,
        input: &Value,
    ) -> Result<Plan, Problem> {
        let store = self.store()?;
        let plan = store.plan(input["id"].as_str().unwrap_or_default()).await?;
        let plan = plan.ok_or_else(no_plan)?;
        if !plan.owner.is(caller) {
            self.known_nodes(caller, &plan).await?;
            return Err(Problem::forbidden(
                "Only the caller who prepared a plan may apply it.",
            ));
        }
        if input["digest"] != plan.digest {
            return Err(Problem::conflict("The digest is not that of this plan."));
        }
        let (signers, sealed) = (store.signers().await?, plan.sealed());
        if hash(&json!(plan.nodes)) != plan.digest
            || !signers.iter().any(|it| it.has_signed(&sealed))
        {
            return Err(altered());
        }
        if !plan.applied && plan.expires_at > store.now() {
            for node in &plan.nodes {
                if let Some(endpoint) = self.endpoint(&node.operation) {
                    let offered = caller.may_plan(endpoint.descriptor);
                    offered.map_err(|problem| of_node(&node.id, problem))?;
                }
                let kept = store.input(&plan.task_of(&node.id)).await?;
                if kept.is_some_and(|kept| !agrees(&node.input, &kept)) {
                    // A racing apply may have started the node, which completes its input.
                    let now = store.plan(&plan.id).await?;
                    return (now.filter(|it| it.applied))
                        .ok_or_else(|| of_node(&node.id, altered()));
                }
            }
            self.require_workers(&plan.nodes).await?;
        }
        Ok(plan)
    }

    /// Makes `task` the one that applies the plan, saves it, and starts the first nodes.
    pub(crate) async fn begin_plan(
        &self,
        tx: &mut Tx<'_>,
        plan: &Plan,
        task: &mut Run,
    ) -> Result<(), Problem> {
        if !tx.mark_applied(&plan.id).await? {
            return Err(match tx.task_of_plan(&plan.id).await? {
                Some(first) => Problem::conflict("The plan was applied already.")
                    .with_data(json!({"taskId": first.id})),
                None => Problem::conflict("The plan has expired. Prepare it again."),
            });
        }
        if plan.kind == CallerKind::Agent {
            task.kind = CallerKind::Agent;
        }
        task.plan_id = Some(plan.id.clone());
        (task.status, task.due_at) = (TaskStatus::Running, None);
        tx.save(task).await?;
        self.advance(tx, &plan.id).await
    }

    /// Starts the nodes whose turn has come, and ends the plan's task if none is left.
    ///
    /// Boxed, since ending a run leads here and this ends a run.
    pub(crate) fn advance<'a>(
        &'a self,
        tx: &'a mut Tx<'_>,
        plan_id: &'a str,
    ) -> BoxFuture<'a, Result<(), Problem>> {
        Box::pin(async move {
            let task = tx.task_of_plan(plan_id).await?;
            let task = task.filter(|it| it.ended_at.is_none());
            let Some((plan, mut task)) = tx.plan(plan_id).await?.zip(task) else {
                return Ok(());
            };
            let started = tx.node_statuses(plan_id).await?;
            let progress = graph::progress(&plan.nodes, &started, task.cancel_requested);
            for node in &plan.nodes {
                match progress.get(node.id.as_str()) {
                    Some(Progress::Ready) => {
                        let run = run_of(&plan, node, &task, tx.now);
                        tx.save(&run).await?;
                    }
                    Some(Progress::Skipped(_)) => tx.erase_input(&plan.task_of(&node.id)).await?,
                    _ => {}
                }
            }
            if progress.values().all(|it| it.has_ended()) {
                let runs = tx.runs_of_plan(plan_id).await?;
                let ending = ending(&plan, &runs, task.cancel_requested, tx.now);
                tx.close_plan(&plan).await?;
                self.end(tx, &mut task, ending, &Map::new()).await?;
            }
            Ok(())
        })
    }

    /// Starts no further node, ends those that have had no effect, and asks the others to stop.
    pub(crate) async fn cancel_plan(
        &self,
        mut tx: Tx<'_>,
        task: &Run,
        plan_id: &str,
    ) -> Result<Option<Run>, Problem> {
        tx.save(task).await?;
        let mut asked = Vec::new();
        for mut run in tx.runs_of_plan(plan_id).await? {
            if run.node_id.is_none() || run.ended_at.is_some() {
                continue;
            }
            run.cancel_requested = true;
            if run.status != TaskStatus::Running && !run.uncertain {
                let cancelled = Ending::cancelled();
                self.end(&mut tx, &mut run, cancelled, &Map::new()).await?;
            } else {
                tx.save(&run).await?;
                asked.push(run.id);
            }
        }
        self.advance(&mut tx, plan_id).await?;
        let task = tx.run(&task.id).await?;
        tx.commit_step("cancellation").await?;
        let live = self.live();
        let signals = asked.iter().filter_map(|id| live.get(id));
        signals.for_each(|it| it.cancel());
        Ok(task)
    }
}

fn altered() -> Problem {
    Problem::conflict("The stored plan was altered after it was signed.")
}

/// Whether `kept` is what was `shown`, as far as that was not hidden.
fn agrees(shown: &Value, kept: &Value) -> bool {
    match (shown, kept) {
        (Value::Object(shown), Value::Object(kept)) => {
            let same = |(name, it)| {
                kept.get::<String>(name)
                    .is_some_and(|kept| agrees(it, kept))
            };
            shown.len() == kept.len() && shown.iter().all(same)
        }
        (Value::Array(shown), Value::Array(kept)) => {
            shown.len() == kept.len() && shown.iter().zip(kept).all(|(it, kept)| agrees(it, kept))
        }
        _ => shown == HIDDEN || shown == kept,
    }
}

/// A task of the caller who applies the plan. Its delivery finds its input, and so its hashes.
fn run_of(plan: &Plan, node: &Node, task: &Run, now: Time) -> Run {
    Run {
        id: plan.task_of(&node.id),
        operation: node.operation.clone(),
        key: Some(plan.key_of(&node.id)),
        node_id: Some(node.id.clone()),
        created_at: now,
        status: TaskStatus::Queued,
        due_at: Some(now),
        ..task.clone()
    }
}

/// The plan if every node succeeded, and otherwise a problem that accounts for each.
fn ending(plan: &Plan, runs: &[Run], cancelled: bool, now: Time) -> Ending {
    if plan.nodes.is_empty() {
        return Ending::Unknown;
    }
    let mut shown = show::plan(plan, runs, now);
    // What would be too deep to store here is still in the node's own task.
    for node in shown["nodes"].as_array_mut().into_iter().flatten() {
        if let Some(members) = node.as_object_mut() {
            members.retain(|_, member| is_storable(member, ABOVE_A_NODE));
        }
    }
    let nodes = shown["nodes"].as_array().map_or(&[][..], Vec::as_slice);
    if nodes.iter().all(|it| it["status"] == "succeeded") {
        shown["status"] = json!(TaskStatus::Succeeded);
        return Ending::Succeeded(shown);
    }
    let unknown = runs.iter().any(|it| it.uncertain);
    let mut detail = format!(
        "The plan {}, and nothing was rolled back.",
        if cancelled { "was cancelled" } else { "failed" }
    );
    for (status, heading) in [
        ("succeeded", "Done"),
        ("failed", "Failed"),
        ("cancelled", "Cancelled"),
        ("skipped", "Never started"),
    ] {
        let named = nodes.iter().filter(|it| it["status"] == status).map(|it| {
            let id = it["id"].as_str().unwrap_or_default();
            let code = it["problem"]["code"]
                .as_str()
                .filter(|_| status == "failed");
            code.map_or(id.to_owned(), |code| format!("{id} ({code})"))
        });
        let named = Vec::from_iter(named).join(", ");
        if !named.is_empty() {
            detail += &format!(" {heading}: {named}.");
        }
    }
    let brief = nodes.iter().filter_map(Value::as_object).map(|node| {
        let kept = ["id", "operation", "status", "problem", "receiptId"].into_iter();
        Value::from_iter(kept.filter_map(|name| Some((name, node.get(name)?.clone()))))
    });
    let data = json!({"planId": plan.id, "nodes": Value::from_iter(brief)});
    match unknown {
        true => Ending::Unsettled(Kind::OutcomeUnknown.because(detail).with_data(data)),
        false => Ending::Failed(Problem::conflict(detail).with_data(data)),
    }
}
