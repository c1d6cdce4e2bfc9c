//! A person's verdict on a call that waits.

use serde_json::Map;

use super::ending::Ending;
use super::gate::unapproved;
use super::{Runs, end};
use crate::contract::problem::Kind;
use crate::store::{Approval, ApprovalStatus, Owner, Tx};
use crate::{Caller, Problem, TaskStatus};

/// The pending approvals that `reviewer` may judge.
pub(crate) async fn inbox(runs: &Runs, reviewer: &Caller) -> Result<Vec<Approval>, Problem> {
    let mut inbox = Vec::new();
    for approval in runs.store.pending_approvals(&Owner::of(reviewer)).await? {
        if runs
            .access
            .lacks_scopes(reviewer, &approval.operation)
            .await?
            .is_none()
            && runs.access.may_review(reviewer, (&approval).into()).await?
        {
            inbox.push(approval);
        }
    }
    Ok(inbox)
}

/// Approves or denies. Giving the verdict that an approval already has changes nothing.
pub(crate) async fn judge(
    runs: &Runs,
    reviewer: &Caller,
    id: &str,
    verdict: ApprovalStatus,
) -> Result<Approval, Problem> {
    let store = &runs.store;
    let missing = || Problem::not_found("No approval has this id.");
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
        .require_scopes(reviewer, &approval.operation)
        .await?;

    let mut tx = store.write_for(&approval.owner).await?;
    let mut approval = tx.approval(id).await?.filter(within).ok_or_else(missing)?;
    match approval.status {
        ApprovalStatus::Used if verdict == ApprovalStatus::Approved => return Ok(approval),
        ApprovalStatus::Used => return Err(Problem::conflict("The approval was used.")),
        _ if approval.expires_at <= tx.now => {
            return Err(unapproved(Kind::ApprovalExpired, Some(id)));
        }
        ApprovalStatus::Pending => {}
        given if given == verdict => return Ok(approval),
        _ => return Err(Problem::conflict("The approval is no longer pending.")),
    }
    settle(runs, &mut tx, &mut approval, reviewer, verdict).await?;
    if verdict == ApprovalStatus::Denied {
        // Or a caller could ask under several keys at once, and wait for another reviewer.
        let call = (
            &approval.owner,
            &*approval.operation,
            &*approval.judged_hash,
        );
        for mut twin in tx.approvals_about(call, ApprovalStatus::Pending).await? {
            settle(runs, &mut tx, &mut twin, reviewer, verdict).await?;
        }
    }
    tx.commit_step("verdict").await?;
    runs.wake.notify_one();
    Ok(approval)
}

/// Records the verdict, and queues or ends the task that waits for it.
async fn settle(
    runs: &Runs,
    tx: &mut Tx,
    approval: &mut Approval,
    reviewer: &Caller,
    verdict: ApprovalStatus,
) -> Result<(), Problem> {
    approval.status = verdict;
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
    if verdict == ApprovalStatus::Denied {
        let denied = Ending::NotRun(unapproved(Kind::ApprovalDenied, Some(&approval.id)));
        end(runs, tx, &mut task, denied, &Map::new()).await?;
    } else {
        task.queue(tx.now);
        tx.save(&task).await?;
    }
    Ok(())
}
