//! A plan as its owner and its reviewers see it.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::graph::{self, Progress};
use super::ids::no_plan;
use crate::json::without_nulls;
use crate::runs::{Runs, Subject};
use crate::store::{Node, Plan, Recorded, Role, Run, Time};
use crate::{Caller, Problem};

/// `started` are the runs that name the plan.
pub(super) fn plan(plan: &Plan, started: &[Run], now: Time) -> Value {
    let task = started.iter().find(|it| it.node_id().is_none());
    let statuses = started
        .iter()
        .filter_map(|it| Some((it.node_id()?.to_owned(), it.status())));
    let cancelled = task.is_some_and(Run::is_cancel_requested);
    let progress = graph::progress(&plan.nodes, &statuses.collect(), cancelled);
    let nodes = plan.nodes.iter().map(|it| {
        let run = started.iter().find(|run| run.node_id() == Some(&it.id));
        node(it, run, &progress, task.is_some_and(Run::has_ended))
    });

    let mut shown = Value::from(plan.sealed());
    shown["status"] = status(plan, task, now);
    shown["price"] = sum(plan.nodes.iter().map(|it| it.price)).into();
    shown["charged"] = sum(started.iter().map(Run::charged)).into();
    if let Some(task) = task {
        shown["taskId"] = json!(task.id);
    }
    shown["nodes"] = nodes.collect();
    shown
}

fn status(plan: &Plan, task: Option<&Run>, now: Time) -> Value {
    match task {
        Some(task) => json!(task.status()),
        None if plan.expires_at <= now => json!("expired"),
        None => json!("prepared"),
    }
}

fn sum(credits: impl Iterator<Item = u64>) -> u64 {
    credits.fold(0, u64::saturating_add)
}

/// Its row in the list.
pub(crate) async fn summary(
    runs: &Runs,
    viewer: &Caller,
    plan: &Plan,
    prepared: Time,
) -> Result<Value, Problem> {
    visible_nodes(runs, viewer, plan).await?;
    let started = runs.store.runs_of_plan(&plan.id).await?;
    let task = started.iter().find(|it| it.node_id().is_none());
    let operations = plan
        .nodes
        .iter()
        .map(|it| runs.calls.contract.current_id(&it.operation));
    Ok(without_nulls(json!({
        "id": plan.id,
        "caller": plan.owner.name,
        "operations": BTreeSet::from_iter(operations),
        "nodes": plan.nodes.len(),
        "status": status(plan, task, runs.store.now()),
        "unknown": started.iter().any(Run::is_unknown),
        "price": sum(plan.nodes.iter().map(|it| it.price)),
        "charged": sum(started.iter().map(Run::charged)),
        "createdAt": prepared.rfc3339(),
        "taskId": task.map(|it| &it.id),
    })))
}

fn node(
    node: &Node,
    run: Option<&Run>,
    progress: &HashMap<&str, Progress>,
    has_ended: bool,
) -> Value {
    let mut shown = json!(node);
    shown["status"] = json!("pending");
    let why = match progress.get(node.id.as_str()) {
        Some(Progress::Skipped(Some(id))) => Some(format!("node `{id}` did not succeed")),
        Some(Progress::Skipped(None)) => Some("the plan was cancelled".to_owned()),
        Some(Progress::Ready | Progress::Pending) if has_ended => {
            Some("the outcome of a node before it was unknown".to_owned())
        }
        _ => None,
    };
    if let Some(why) = why {
        shown["status"] = json!("skipped");
        shown["problem"] = json!(Problem::conflict(format!("It never started: {why}.")));
    }
    let Some(run) = run else {
        return shown;
    };
    shown["status"] = json!(run.status());
    shown["taskId"] = json!(run.id);
    if let Some(approval) = &run.approval_id {
        shown["approvalId"] = json!(approval);
    }
    let Some((answer, receipt)) = run.ending() else {
        return shown;
    };
    shown["charged"] = run.charged().into();
    match answer {
        Recorded::Output(output) => shown["output"] = output.clone(),
        Recorded::Problem(problem) => shown["problem"] = json!(problem),
    }
    if let Some(receipt) = receipt {
        shown["receiptId"] = json!(receipt);
    }
    shown
}

/// For each node, whether `viewer` may know of its call. One who may of none has no such plan,
/// nor has an outsider one with an internal operation.
pub(super) async fn known_nodes(
    runs: &Runs,
    viewer: &Caller,
    plan: &Plan,
) -> Result<Vec<bool>, Problem> {
    let mut known = Vec::new();
    for node in &plan.nodes {
        if runs.access.is_hidden(viewer, &node.operation).await? {
            return Err(no_plan());
        }
        let call = Subject::new(&plan.owner, &node.operation, node.price);
        known.push(runs.access.is_party(viewer, call).await?);
    }
    known.contains(&true).then_some(known).ok_or_else(no_plan)
}

/// For each node, whether `viewer` may see its input and its answer.
async fn visible_nodes(runs: &Runs, viewer: &Caller, plan: &Plan) -> Result<Vec<bool>, Problem> {
    let (mut visible, mut refusal) = (known_nodes(runs, viewer, plan).await?, None);
    for (node, visible) in plan.nodes.iter().zip(&mut visible).filter(|it| *it.1) {
        if let Some(lack) = runs.access.lacks_scopes(viewer, &node.operation).await? {
            (*visible, refusal) = (false, Some(lack));
        }
    }
    match refusal {
        Some(refusal) if !visible.contains(&true) => Err(refusal),
        _ => Ok(visible),
    }
}

/// The plan that `task` applies, if `viewer` holds the scopes of all its nodes.
pub(crate) async fn require_plan_scopes(
    runs: &Runs,
    viewer: &Caller,
    task: &Run,
) -> Result<Option<Plan>, Problem> {
    let Role::Plan(id) = &task.role else {
        return Ok(None);
    };
    let plan = runs.store.plan(id).await?.ok_or_else(no_plan)?;
    for node in &plan.nodes {
        runs.access.require_scopes(viewer, &node.operation).await?;
    }
    Ok(Some(plan))
}

/// The result of a plan's task holds every node, so a reviewer of only some may not have it.
pub(crate) async fn require_whole_plan(
    runs: &Runs,
    viewer: &Caller,
    task: &Run,
) -> Result<(), Problem> {
    if let Some(plan) = require_plan_scopes(runs, viewer, task).await?
        && !plan.owner.is(viewer)
        && known_nodes(runs, viewer, &plan).await?.contains(&false)
    {
        return Err(Problem::not_found(
            "The result holds calls that the caller may not review. The plan shows the others.",
        ));
    }
    Ok(())
}

pub(crate) async fn show_plan(runs: &Runs, viewer: &Caller, id: &str) -> Result<Value, Problem> {
    let store = &runs.store;
    // First, since a plan is deleted before its runs are.
    let started = store.runs_of_plan(id).await?;
    let found = store.plan(id).await?.ok_or_else(no_plan)?;
    let visible = visible_nodes(runs, viewer, &found).await?;
    let mut shown = plan(&found, &started, store.now());
    let nodes = shown["nodes"].as_array_mut().into_iter().flatten();
    for (node, visible) in nodes.filter_map(Value::as_object_mut).zip(visible) {
        node.retain(|member, _| visible || !matches!(&**member, "input" | "output" | "problem"));
    }
    Ok(shown)
}
