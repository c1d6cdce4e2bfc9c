//! Checks a plan that is to be applied, and moves it on as its nodes end.

use serde_json::{Map, Value, json};

use super::graph::{self, Progress};
use super::ids::{no_plan, of_node};
use super::show::known_nodes;
use super::{Presence, show};
use crate::contract::problem::Kind;
use crate::json::is_storable;
use crate::runs::{Ending, Runs, end};
use crate::store::{Node, Plan, Role, Run, Time, Tx, hash};
use crate::write_only::HIDDEN;
use crate::{Caller, Problem, TaskStatus};

/// The levels of a stored answer down to a node's members: a problem, its data, a list, the node.
const ABOVE_A_NODE: usize = 5;

pub(super) async fn plan_to_apply(
    runs: &Runs,
    presence: &Presence,
    caller: &Caller,
    input: &Value,
) -> Result<Plan, Problem> {
    let store = &runs.store;
    let plan = store.plan(input["id"].as_str().unwrap_or_default()).await?;
    let plan = plan.ok_or_else(no_plan)?;
    // Its owner too may have become an outsider to one of its nodes.
    if !plan.nodes.is_empty() || !plan.owner.is(caller) {
        known_nodes(runs, caller, &plan).await?;
    }
    if !plan.owner.is(caller) {
        return Err(Problem::forbidden(
            "Only the caller who prepared a plan may apply it.",
        ));
    }
    if input["digest"] != plan.digest {
        return Err(Problem::conflict("The digest is not that of this plan."));
    }
    let (signers, sealed) = (store.signers().await?, plan.sealed());
    if hash(&json!(plan.nodes)) != plan.digest || !signers.iter().any(|it| it.has_signed(&sealed)) {
        return Err(altered());
    }
    if !plan.applied && plan.expires_at > store.now() {
        for node in &plan.nodes {
            if let Some(endpoint) = runs.calls.endpoint(&node.operation) {
                let offered = caller.may_plan(endpoint.descriptor());
                offered.map_err(|problem| of_node(&node.id, problem))?;
            }
            let kept = store.input(&plan.task_of(&node.id)).await?;
            if kept.is_some_and(|kept| !agrees(&node.input, &kept)) {
                // A racing apply may have started the node, which completes its input.
                let now = store.plan(&plan.id).await?;
                return (now.filter(|it| it.applied)).ok_or_else(|| of_node(&node.id, altered()));
            }
        }
        presence.require_workers(runs, &plan.nodes).await?;
    }
    Ok(plan)
}

pub(super) async fn advance(runs: &Runs, tx: &mut Tx, plan_id: &str) -> Result<(), Problem> {
    let task = tx.task_of_plan(plan_id).await?;
    let task = task.filter(|it| !it.has_ended());
    let Some((plan, mut task)) = tx.plan(plan_id).await?.zip(task) else {
        return Ok(());
    };
    let started = tx.node_statuses(plan_id).await?;
    let progress = graph::progress(&plan.nodes, &started, task.is_cancel_requested());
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
        let started = tx.runs_of_plan(plan_id).await?;
        let ending = ending(&plan, &started, task.is_cancel_requested(), tx.now);
        tx.close_plan(&plan).await?;
        end(runs, tx, &mut task, ending, &Map::new()).await?;
    }
    Ok(())
}

/// The task of a plan that has ended and how it ends now, if none of its nodes is unknown any more.
pub(crate) async fn corrected_ending(
    tx: &mut Tx,
    plan_id: &str,
) -> Result<Option<(Run, Ending)>, Problem> {
    let mut started = tx.runs_of_plan(plan_id).await?;
    let task = started.iter().position(|it| it.node_id().is_none());
    let Some((plan, at)) = tx.plan(plan_id).await?.zip(task) else {
        return Ok(None);
    };
    started.swap(0, at);
    if started[1..].iter().any(Run::is_uncertain) {
        return Ok(None);
    }
    let ending = ending(&plan, &started, started[0].is_cancel_requested(), tx.now);
    Ok(Some((started.swap_remove(0), ending)))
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
    let role = Role::Node {
        plan: plan.id.clone(),
        node: node.id.clone(),
    };
    let mut run = task.beget(plan.task_of(&node.id), role, now);
    (run.operation, run.key) = (node.operation.clone(), Some(plan.key_of(&node.id)));
    run
}

/// The plan if every node succeeded, and otherwise a problem that accounts for each.
fn ending(plan: &Plan, started: &[Run], cancelled: bool, now: Time) -> Ending {
    if plan.nodes.is_empty() {
        return Ending::Unknown;
    }
    let mut shown = show::plan(plan, started, now);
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
    let unknown = started
        .iter()
        .any(|it| it.node_id().is_some() && it.is_uncertain());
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
