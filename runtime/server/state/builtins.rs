//! Handlers of the built-in operations on tasks, approvals, receipts and budgets.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::access::Subject;
use super::view;
use crate::operation::NoInput;
use crate::problem::Kind;
use crate::server::Table;
use crate::server::builtins::Id;
use crate::server::table::Returned;
use crate::server::tenancy::Tenancy;
use crate::store::{Approval, ApprovalStatus, Owner, Run};
use crate::{Context, Problem, Shared, TaskStatus};

/// The contract has only those that its records need.
pub(crate) fn register(table: &mut Table) {
    table.built_in("ops.tasks.get", get_task);
    table.built_in("ops.tasks.result", task_result);
    table.built_in("ops.tasks.cancel", cancel_task);
    table.built_in("ops.approvals.list", list_approvals);
    table.built_in("ops.approvals.approve", |context, id| {
        judge(context, id, ApprovalStatus::Approved)
    });
    table.built_in("ops.approvals.deny", |context, id| {
        judge(context, id, ApprovalStatus::Denied)
    });
    table.built_in("ops.receipts.get", get_receipt);
    table.built_in("ops.receipts.verify", verify_receipt);
    table.built_in("ops.budget", budget);
    table.built_in("ops.codeMode.token", super::code_mode::mint);
    super::plans::register(table);
}

fn no_task() -> Problem {
    Problem::not_found("No task has this id.")
}

/// What a caller wants with a task.
#[derive(PartialEq)]
enum Intent {
    Read,
    Cancel,
}

async fn visible_task(context: &Context, id: &str, intent: Intent) -> Result<Run, Problem> {
    let (engine, viewer) = (context.engine(), context.caller());
    let task = engine.store()?.run(id).await?.filter(|run| run.durable);
    let task = task.ok_or_else(no_task)?;
    if !engine.is_party(viewer, (&task).into()).await? {
        let operation = &task.operation;
        if !(engine.is_shared(viewer, &task.owner, Shared::Task { id, operation })).await? {
            return Err(no_task());
        }
        if intent == Intent::Cancel {
            return Err(Problem::forbidden("The task is shared only for reading."));
        }
    }
    engine.require_scopes(viewer, &task.operation).await?;
    Ok(task)
}

async fn get_task(context: Context, Id { id }: Id) -> Returned {
    Ok(view(&visible_task(&context, &id, Intent::Read).await?))
}

async fn task_result(context: Context, Id { id }: Id) -> Returned {
    let task = visible_task(&context, &id, Intent::Read).await?;
    let Some(answer) = &task.answer else {
        return Err(match awaited_approval(&context, task).await? {
            Some(id) => Kind::InProgress
                .because("The task waits for a person's approval.")
                .with_data(json!({"approvalId": id})),
            None => Kind::InProgress.because("The task has not ended."),
        });
    };
    (context.engine().require_whole_plan(context.caller(), &task)).await?;
    let mut result = json!(answer);
    if let Some((members, receipt)) = result.as_object_mut().zip(task.receipt_id) {
        members.insert("receiptId".into(), receipt.into());
    }
    Ok(result)
}

/// For a plan's task, that of a node which waits.
async fn awaited_approval(context: &Context, task: Run) -> Result<Option<String>, Problem> {
    let runs = match (&task.plan_id, &task.node_id) {
        (Some(plan), None) => context.engine().store()?.runs_of_plan(plan).await?,
        _ => vec![task],
    };
    let mut waiting = (runs.into_iter()).filter(|run| run.status == TaskStatus::AwaitingApproval);
    Ok(waiting.find_map(|run| run.approval_id))
}

async fn cancel_task(context: Context, Id { id }: Id) -> Returned {
    let task = visible_task(&context, &id, Intent::Cancel).await?;
    (context
        .engine()
        .require_plan_scopes(context.caller(), &task))
    .await?;
    let task = context.engine().cancel(&task).await?;
    Ok(view(&task.ok_or_else(no_task)?))
}

async fn shown(context: &Context, approval: &Approval) -> Returned {
    let mut shown = json!({
        "id": approval.id,
        "operation": approval.operation,
        "caller": approval.owner.name,
        "input": approval.input,
        "price": approval.price,
        "status": approval.status,
        "expiresAt": approval.expires_at.rfc3339(),
    });
    if let Some((members, task)) = shown.as_object_mut().zip(approval.task_id.as_deref()) {
        members.insert("taskId".into(), task.into());
        let task = context.engine().store()?.run(task).await?;
        if let Some((plan, node)) = task.and_then(|it| it.plan_id.zip(it.node_id)) {
            members.insert("planId".into(), plan.into());
            members.insert("nodeId".into(), node.into());
        }
    }
    Ok(shown)
}

async fn list_approvals(context: Context, NoInput {}: NoInput) -> Returned {
    let mut approvals = Vec::new();
    for approval in context.engine().inbox(context.caller()).await? {
        approvals.push(shown(&context, &approval).await?);
    }
    Ok(json!({"approvals": approvals}))
}

async fn judge(context: Context, Id { id }: Id, verdict: ApprovalStatus) -> Returned {
    let judged = context.engine().judge(context.caller(), &id, verdict);
    shown(&context, &judged.await?).await
}

async fn get_receipt(context: Context, Id { id }: Id) -> Returned {
    #[derive(Deserialize)]
    struct Signed {
        operation: String,
        price: u64,
    }
    let (engine, viewer) = (context.engine(), context.caller());
    let missing = || Problem::not_found("No receipt has this id.");
    let (owner, receipt) = engine.store()?.receipt(&id).await?.ok_or_else(missing)?;
    let Signed { operation, price } = Signed::deserialize(&receipt).map_err(Problem::internal)?;
    if !(engine.is_party(viewer, Subject::new(&owner, &operation, price))).await? {
        return Err(missing());
    }
    engine.require_scopes(viewer, &operation).await?;
    Ok(receipt)
}

#[derive(Deserialize)]
struct Presented {
    receipt: Map<String, Value>,
}

async fn verify_receipt(context: Context, Presented { receipt }: Presented) -> Returned {
    let signers = context.engine().store()?.signers().await?;
    Ok(json!({"valid": signers.iter().any(|signer| signer.has_signed(&receipt))}))
}

async fn budget(context: Context, NoInput {}: NoInput) -> Returned {
    let (engine, owner) = (context.engine(), Owner::of(context.caller()));
    let store = engine.store()?;
    if engine.tenancy == Tenancy::Always && store.awaits_budget(&owner).await? {
        return Ok(json!({"remaining": 0}));
    }
    Ok(json!({"remaining": store.remaining(&owner).await?}))
}
