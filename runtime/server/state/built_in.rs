//! Handlers of the built-in operations on tasks, approvals, receipts and budgets.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::app::Tenancy;
use crate::calls::{Returned, decode};
use crate::contract::CODE_MODE_TOKEN;
use crate::contract::problem::Kind;
use crate::plans::Presence;
use crate::runs::{Runs, Subject, cancel, code_mode, known_id, review, view};
use crate::store::{Approval, ApprovalStatus, Cursor, Owner, Role, Run};
use crate::{Caller, Problem, Shared, TaskStatus, plans};

/// The contract has only those that its records need.
pub(super) async fn answer(
    runs: &Arc<Runs>,
    presence: &Presence,
    operation: &str,
    caller: &Caller,
    input: &Value,
) -> Returned {
    let id = input["id"].as_str().unwrap_or_default();
    let judge = async |verdict| shown(runs, &review::judge(runs, caller, id, verdict).await?).await;
    match operation {
        "ops.tasks.get" => Ok(view(&visible_task(runs, caller, id, Intent::Read).await?)),
        "ops.tasks.result" => task_result(runs, caller, id).await,
        "ops.tasks.cancel" => cancel_task(runs, caller, id).await,
        "ops.approvals.list" => list_approvals(runs, caller, input).await,
        "ops.approvals.approve" => judge(ApprovalStatus::Approved).await,
        "ops.approvals.deny" => judge(ApprovalStatus::Denied).await,
        "ops.receipts.get" => get_receipt(runs, caller, id).await,
        "ops.receipts.verify" => verify_receipt(runs, decode(&input["receipt"])?).await,
        "ops.budget" => budget(runs, Owner::of(caller)).await,
        "ops.plans.prepare" => plans::prepare(runs, presence, caller, decode(input)?).await,
        "ops.plans.get" => plans::show_plan(runs, caller, id).await,
        CODE_MODE_TOKEN => code_mode::mint(runs, caller, decode(&input["maxCalls"])?).await,
        _ => Err(Problem::internal("the operation has no handler")),
    }
}

pub(super) fn no_task() -> Problem {
    Problem::not_found("No task has this id.")
}

/// What a caller wants with a task.
#[derive(PartialEq)]
enum Intent {
    Read,
    Cancel,
}

async fn visible_task(
    runs: &Runs,
    viewer: &Caller,
    id: &str,
    intent: Intent,
) -> Result<Run, Problem> {
    let task = runs.store.run(id).await?.filter(|run| run.is_task());
    let task = task.ok_or_else(no_task)?;
    if !runs.access.is_party(viewer, (&task).into()).await? {
        let operation = &known_id(&runs.calls.contract, &runs.store, &task.operation).await?;
        if !(runs
            .access
            .is_shared(viewer, &task.owner, Shared::Task { id, operation }))
        .await?
        {
            return Err(no_task());
        }
        if intent == Intent::Cancel {
            return Err(Problem::forbidden("The task is shared only for reading."));
        }
    }
    runs.access.admit(viewer, &task.operation, no_task).await?;
    Ok(task)
}

async fn task_result(runs: &Runs, viewer: &Caller, id: &str) -> Returned {
    let task = visible_task(runs, viewer, id, Intent::Read).await?;
    let Some((answer, receipt)) = task.ending() else {
        if let Some(progress) = &task.reported {
            let problem = Kind::InProgress.because("The task has not ended.");
            return Err(problem.with_data(json!({"progress": progress})));
        }
        return Err(match awaited_approval(runs, task).await? {
            Some(id) => Kind::InProgress
                .because("The task waits for a person's approval.")
                .with_data(json!({"approvalId": id})),
            None => Kind::InProgress.because("The task has not ended."),
        });
    };
    plans::require_whole_plan(runs, viewer, &task).await?;
    let mut result = json!(answer);
    if let Some((members, receipt)) = result.as_object_mut().zip(receipt) {
        members.insert("receiptId".into(), receipt.into());
    }
    Ok(result)
}

/// For a plan's task, that of a node which waits.
pub(super) async fn awaited_approval(runs: &Runs, task: Run) -> Result<Option<String>, Problem> {
    let all = match &task.role {
        Role::Plan(plan) => runs.store.runs_of_plan(plan).await?,
        _ => vec![task],
    };
    let mut waiting = (all.into_iter()).filter(|run| run.status() == TaskStatus::AwaitingApproval);
    Ok(waiting.find_map(|run| run.approval_id))
}

async fn cancel_task(runs: &Arc<Runs>, viewer: &Caller, id: &str) -> Returned {
    let task = visible_task(runs, viewer, id, Intent::Cancel).await?;
    plans::require_plan_scopes(runs, viewer, &task).await?;
    let task = cancel(runs, &task).await?;
    Ok(view(&task.ok_or_else(no_task)?))
}

async fn shown(runs: &Runs, approval: &Approval) -> Returned {
    let mut shown = json!({
        "id": approval.id,
        "operation": known_id(&runs.calls.contract, &runs.store, &approval.operation).await?,
        "caller": approval.owner.name,
        "input": approval.input,
        "price": approval.price,
        "status": approval.status,
        "expiresAt": approval.expires_at.rfc3339(),
    });
    if let Some(rule) = &approval.rule {
        shown["rule"] = rule.as_str().into();
    }
    if let Some((members, task)) = shown.as_object_mut().zip(approval.task_id.as_deref()) {
        members.insert("taskId".into(), task.into());
        let task = runs.store.run(task).await?;
        if let Some(Role::Node { plan, node }) = task.map(|it| it.role) {
            members.insert("planId".into(), plan.into());
            members.insert("nodeId".into(), node.into());
        }
    }
    Ok(shown)
}

async fn list_approvals(runs: &Runs, viewer: &Caller, input: &Value) -> Returned {
    let after = input["cursor"]
        .as_str()
        .map_or(Some(Cursor::default()), Cursor::parse);
    let after =
        after.ok_or_else(|| Problem::invalid_input("/cursor", "is not the `next` of a page"))?;
    let (page, next) = review::inbox(runs, viewer, after, decode(&input["limit"])?).await?;
    let mut approvals = Vec::new();
    for approval in &page {
        approvals.push(shown(runs, approval).await?);
    }
    let mut page = json!({"approvals": approvals});
    if let Some(next) = next {
        page["next"] = next.text().into();
    }
    Ok(page)
}

async fn get_receipt(runs: &Runs, viewer: &Caller, id: &str) -> Returned {
    #[derive(Deserialize)]
    struct Signed {
        operation: String,
        price: u64,
    }
    let missing = || Problem::not_found("No receipt has this id.");
    let (owner, receipt) = runs.store.receipt(id).await?.ok_or_else(missing)?;
    let Signed { operation, price } = Signed::deserialize(&receipt).map_err(Problem::internal)?;
    if !(runs
        .access
        .is_party(viewer, Subject::new(&owner, &operation, price)))
    .await?
    {
        return Err(missing());
    }
    runs.access.admit(viewer, &operation, missing).await?;
    Ok(receipt)
}

async fn verify_receipt(runs: &Runs, receipt: Map<String, Value>) -> Returned {
    let signers = runs.store.signers().await?;
    Ok(json!({"valid": signers.iter().any(|signer| signer.has_signed(&receipt))}))
}

async fn budget(runs: &Runs, owner: Owner) -> Returned {
    let store = &runs.store;
    if runs.calls.app.tenancy == Tenancy::Always && store.awaits_budget(&owner).await? {
        return Ok(json!({"remaining": 0}));
    }
    Ok(json!({"remaining": store.remaining(&owner).await?}))
}
