//! How the lists show a task, an approval, a receipt and a day's spending.

use serde_json::json;

use crate::Problem;
use crate::calls::Returned;
use crate::json::without_nulls;
use crate::runs::{Runs, known_id};
use crate::store::{Approval, ApprovalStatus, Heading, Receipt, Recorded, Run, Time};

async fn operation(runs: &Runs, stored: &str) -> Result<String, Problem> {
    Ok(known_id(&runs.calls.contract, &runs.store, stored).await?)
}

pub(super) async fn task(runs: &Runs, task: &Run) -> Returned {
    let (answer, receipt_id) = task.ending().unzip();
    let code = answer.and_then(|it| match it {
        Recorded::Problem(problem) => Some(problem.code()),
        Recorded::Output(_) => None,
    });
    Ok(without_nulls(json!({
        "id": task.id,
        "caller": task.owner.name,
        "operation": operation(runs, &task.operation).await?,
        "status": task.status(),
        "code": code,
        "unknown": task.is_unknown(),
        "price": task.price,
        "charged": task.charged(),
        "createdAt": task.created_at.rfc3339(),
        "endedAt": task.ended_at().map(Time::rfc3339),
        "planId": task.plan_id(),
        "nodeId": task.node_id(),
        "approvalId": task.approval_id,
        "receiptId": receipt_id,
    })))
}

pub(super) async fn approval(runs: &Runs, approval: &Approval) -> Returned {
    let task = match &approval.task_id {
        Some(id) => runs.store.run(id).await?,
        None => None,
    };
    let status = match approval.status {
        ApprovalStatus::Pending | ApprovalStatus::Approved
            if approval.expires_at <= runs.store.now() =>
        {
            ApprovalStatus::Closed
        }
        status => status,
    };
    Ok(without_nulls(json!({
        "id": approval.id,
        "operation": operation(runs, &approval.operation).await?,
        "caller": approval.owner.name,
        "input": approval.input,
        "price": approval.price,
        "status": status,
        "createdAt": approval.created_at.rfc3339(),
        "expiresAt": approval.expires_at.rfc3339(),
        "rule": approval.rule,
        "reviewer": approval.reviewer,
        "reason": approval.reason,
        "decidedAt": approval.decided_at.map(Time::rfc3339),
        "taskId": approval.task_id,
        "planId": task.as_ref().and_then(Run::plan_id),
        "nodeId": task.as_ref().and_then(Run::node_id),
        "receiptId": approval.receipt_id,
    })))
}

pub(super) async fn receipt(runs: &Runs, receipt: &Receipt) -> Returned {
    let signed = &receipt.signed;
    Ok(without_nulls(json!({
        "id": signed["id"],
        "caller": receipt.owner.name,
        "operation": operation(runs, &receipt.operation).await?,
        "outcome": signed["outcome"],
        "status": receipt.status,
        "price": receipt.price,
        "time": signed["time"],
        "approver": signed["approver"],
        "approvalId": receipt.approval_id,
        "taskId": signed["taskId"],
        "planId": signed["planId"],
        "corrects": signed["corrects"],
        "correctedBy": receipt.corrected_by,
    })))
}

pub(super) async fn spending(runs: &Runs, row: &Heading) -> Returned {
    Ok(json!({
        "day": row.time.utc().date_naive().to_string(),
        "caller": row.owner.name,
        "operation": operation(runs, &row.operation).await?,
        "price": row.price,
        "calls": row.calls,
        "credits": row.price.saturating_mul(row.calls),
    }))
}
