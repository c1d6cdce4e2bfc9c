//! Handlers of the built-in operations on tasks, approvals, receipts and budgets.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{lists, rows};
use crate::app::Tenancy;
use crate::calls::{Returned, decode};
use crate::contract::CODE_MODE_TOKEN;
use crate::contract::problem::Kind;
use crate::plans::Presence;
use crate::runs::review::{self, Verdict};
use crate::runs::{Intent, Runs, Subject, cancel, code_mode, no_task, view};
use crate::store::{ApprovalStatus, List, Owner, Role, Run};
use crate::{Caller, Problem, TaskStatus, plans};

/// The contract has only those that its records need.
pub(super) async fn answer(
    runs: &Arc<Runs>,
    presence: &Presence,
    operation: &str,
    caller: &Caller,
    input: &Value,
) -> Returned {
    let id = input["id"].as_str().unwrap_or_default();
    let judge = |status| judge(runs, caller, input, status);
    let page = |list| Box::pin(lists::page(runs, caller, list, input));
    match operation {
        "ops.tasks.list" => page(List::Tasks).await,
        "ops.tasks.get" => Ok(view(&visible_task(runs, caller, id, Intent::Read).await?)),
        "ops.tasks.result" => task_result(runs, caller, id).await,
        "ops.tasks.cancel" => cancel_task(runs, caller, id).await,
        "ops.approvals.list" => page(List::Approvals).await,
        "ops.approvals.approve" => judge(ApprovalStatus::Approved).await,
        "ops.approvals.deny" => judge(ApprovalStatus::Denied).await,
        "ops.receipts.list" => page(List::Receipts).await,
        "ops.receipts.get" => get_receipt(runs, caller, id).await,
        "ops.receipts.verify" => verify_receipt(runs, decode(&input["receipt"])?).await,
        "ops.budget" => Ok(json!({"remaining": remaining(runs, caller).await?})),
        "ops.spending" => page(List::Spending).await,
        "ops.plans.prepare" => plans::prepare(runs, presence, caller, decode(input)?).await,
        "ops.plans.list" => page(List::Plans).await,
        "ops.plans.get" => plans::show_plan(runs, caller, id).await,
        CODE_MODE_TOKEN => code_mode::mint(runs, caller, decode(&input["maxCalls"])?).await,
        _ => Err(Problem::internal("the operation has no handler")),
    }
}

async fn visible_task(
    runs: &Runs,
    viewer: &Caller,
    id: &str,
    intent: Intent,
) -> Result<Run, Problem> {
    let task = runs.store.run(id).await?.filter(|run| run.is_task());
    let task = task.ok_or_else(no_task)?;
    runs.access
        .admit_to_task(viewer, id, (&task).into(), intent)
        .await?;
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

async fn judge(
    runs: &Arc<Runs>,
    reviewer: &Caller,
    input: &Value,
    status: ApprovalStatus,
) -> Returned {
    let reason = input["reason"]
        .as_str()
        .map(str::trim)
        .filter(|it| !it.is_empty());
    let verdict = Verdict {
        status,
        reason: reason.map(str::to_owned),
    };
    let id = input["id"].as_str().unwrap_or_default();
    rows::approval(runs, &review::judge(runs, reviewer, id, &verdict).await?).await
}

async fn get_receipt(runs: &Runs, viewer: &Caller, id: &str) -> Returned {
    let receipt = runs.store.receipt(id).await?.ok_or_else(no_receipt)?;
    let call = Subject::new(&receipt.owner, &receipt.operation, receipt.price);
    runs.access.admit_party(viewer, call, no_receipt).await?;
    Ok(receipt.signed)
}

fn no_receipt() -> Problem {
    Problem::not_found("No receipt has this id.")
}

async fn verify_receipt(runs: &Runs, receipt: Map<String, Value>) -> Returned {
    let signers = runs.store.signers().await?;
    Ok(json!({"valid": signers.iter().any(|signer| signer.has_signed(&receipt))}))
}

pub(super) async fn remaining(runs: &Runs, caller: &Caller) -> Result<Option<u64>, Problem> {
    let (store, owner) = (&runs.store, Owner::of(caller));
    if runs.calls.app.tenancy == Tenancy::Always && store.awaits_budget(&owner).await? {
        return Ok(Some(0));
    }
    Ok(store.remaining(&owner).await?)
}
