//! A person's verdict on a call that waits.

use std::sync::Arc;

use serde_json::Map;

use super::ending::Ending;
use super::gate::{denied, unapproved};
use super::renames::approvals_of;
use super::{Runs, end};
use crate::calls::{otlp, trace};
use crate::contract::problem::Kind;
use crate::store::{Approval, ApprovalStatus, Turn, Tx};
use crate::{Caller, Problem, TaskStatus};

/// What a reviewer says of a call.
#[derive(Clone)]
pub(crate) struct Verdict {
    pub status: ApprovalStatus,
    pub reason: Option<String>,
}

/// Approves or denies. Giving the verdict that an approval already has changes nothing.
pub(crate) async fn judge(
    runs: &Arc<Runs>,
    reviewer: &Caller,
    id: &str,
    verdict: &Verdict,
) -> Result<Approval, Problem> {
    let store = &runs.store;
    let within = |approval: &Approval| approval.owner.shares_tenant_with(reviewer);
    let approval = store
        .approval(id)
        .await?
        .filter(within)
        .ok_or_else(missing)?;
    if !runs.access.may_review(reviewer, (&approval).into()).await? {
        return Err(Problem::forbidden("The caller may not review this call."));
    }
    runs.access
        .admit(reviewer, &approval.operation, missing)
        .await?;

    let (name, reviewer, id) = (reviewer.name(), reviewer.clone(), id.to_owned());
    let own = verdict.clone();
    let giving = runs.write(Turn::of(&approval.owner), async move |runs, tx| {
        give(runs, tx, &reviewer, &id, &own).await
    });
    let span = trace::step();
    trace::follow(&span, approval.trace.clone(), "internal", || {
        format!("approval {}", approval.operation)
    });
    let given = giving.await;
    let word = if verdict.status == ApprovalStatus::Approved {
        "approved"
    } else {
        "denied"
    };
    otlp::describe(
        &span,
        &[
            ("opgen.approval", &approval.id),
            ("opgen.verdict", word),
            ("opgen.reviewer", name),
        ],
        given.as_ref().err(),
    );
    let approval = given?;
    runs.wake.notify_one();
    Ok(approval)
}

fn missing() -> Problem {
    Problem::not_found("No approval has this id.")
}

async fn give(
    runs: &Runs,
    tx: &mut Tx,
    reviewer: &Caller,
    id: &str,
    verdict: &Verdict,
) -> Result<Approval, Problem> {
    let within = |approval: &Approval| approval.owner.shares_tenant_with(reviewer);
    let mut approval = tx.approval(id).await?.filter(within).ok_or_else(missing)?;
    match approval.status {
        ApprovalStatus::Used if verdict.status == ApprovalStatus::Approved => return Ok(approval),
        ApprovalStatus::Used => return Err(Problem::conflict("The approval was used.")),
        _ if approval.expires_at <= tx.now => {
            return Err(unapproved(Kind::ApprovalExpired, Some(id)));
        }
        ApprovalStatus::Pending => {}
        given if given == verdict.status => return Ok(approval),
        _ => return Err(Problem::conflict("The approval is no longer pending.")),
    }
    settle(runs, tx, &mut approval, reviewer, verdict).await?;
    if verdict.status == ApprovalStatus::Denied {
        // Or a caller could ask under several keys at once, and wait for another reviewer.
        let call = (&approval.owner, &*approval.judged_hash);
        let twins = tx.approvals_about(call, ApprovalStatus::Pending).await?;
        for mut twin in approvals_of(&runs.calls.contract, tx, &approval.operation, twins).await? {
            settle(runs, tx, &mut twin, reviewer, verdict).await?;
        }
    }
    tx.step = Some("verdict");
    Ok(approval)
}

/// Records the verdict, and queues or ends the task that waits for it.
async fn settle(
    runs: &Runs,
    tx: &mut Tx,
    approval: &mut Approval,
    reviewer: &Caller,
    verdict: &Verdict,
) -> Result<(), Problem> {
    approval.status = verdict.status;
    (approval.reason, approval.decided_at) = (verdict.reason.clone(), Some(tx.now));
    approval.reviewer = Some(reviewer.name().to_owned());
    approval.expires_at = tx.now.plus(runs.limits.approval_expiry);
    tx.save_verdict(approval).await?;

    let task = match &approval.task_id {
        Some(task_id) => tx.run(task_id).await?,
        None => None,
    };
    let Some(mut task) = task.filter(|task| task.status() == TaskStatus::AwaitingApproval) else {
        return Ok(());
    };
    if verdict.status == ApprovalStatus::Denied {
        end(
            runs,
            tx,
            &mut task,
            Ending::NotRun(denied(approval)),
            &Map::new(),
        )
        .await?;
    } else {
        task.queue(tx.now);
        tx.save(&task).await?;
    }
    Ok(())
}
