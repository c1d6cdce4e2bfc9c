//! Judges a run's price against the budget, and its approval against the policy's decision.

use serde_json::{Value, json};

use super::renames::approvals_of;
use super::{Runs, events};
use crate::app::Tenancy;
use crate::contract::problem::Kind;
use crate::store::{Approval, ApprovalStatus, Run, Stored, Time, Tx, hash};
use crate::{Decision, Problem};

/// What a record with no `hold` means.
const USUAL_HOLD: &str = "caller.kind == 'agent'";

pub(super) enum Gate {
    /// The run holds its price, and has used its approval if it needs one.
    Open,
    /// The run names a pending approval, and holds nothing.
    Waiting,
    Refused(Problem),
}

/// Changes `run` without saving it. `shown` is its `input` as a reviewer may see it.
pub(super) async fn gate(
    runs: &Runs,
    tx: &mut Tx,
    run: &mut Run,
    decision: Decision,
    (input, shown): (&Value, &Value),
) -> Stored<Gate> {
    run.price = decision.price.unwrap_or(0);
    // Or switching tenants on would lift every budget.
    if run.price > 0
        && runs.calls.app.tenancy == Tenancy::Always
        && tx.awaits_budget(&run.owner).await?
    {
        let problem = Kind::OverBudget
            .because("The operator has not yet assigned the caller's budget to its tenant.");
        let data = json!({"price": run.price, "remaining": 0});
        return Ok(Gate::Refused(problem.with_data(data)));
    }
    // First, so that nobody is asked to approve what can't be paid for.
    if run.price > 0
        && let Some(remaining) = tx.available(run).await?
        && remaining < run.price
    {
        let data = json!({"price": run.price, "remaining": remaining});
        return Ok(Gate::Refused(
            Problem::from(Kind::OverBudget).with_data(data),
        ));
    }
    let standing = match &run.approval_id {
        Some(id) => tx.approval(id).await?,
        None if decision.needs_approval && !run.is_task() => {
            let approvals = tx.approvals_like(run).await?;
            let approvals =
                approvals_of(&runs.calls.contract, tx, &run.operation, approvals).await?;
            approvals.into_iter().find(|it| it.task_id.is_none())
        }
        None => None,
    };
    if let Some(approval) = standing
        && let Some(gate) = apply(tx, run, approval, decision).await?
    {
        return Ok(gate);
    }
    if !decision.needs_approval {
        run.hold_price();
        return Ok(Gate::Open);
    }
    // A denial stands until it expires, whatever the key, so that a caller can't pester.
    let judged = hash(input);
    let denials = tx
        .approvals_about((&run.owner, &judged), ApprovalStatus::Denied)
        .await?;
    let denials = approvals_of(&runs.calls.contract, tx, &run.operation, denials).await?;
    if let Some(denial) = denials.first() {
        return Ok(Gate::Refused(denied(denial)));
    }
    let most = runs.limits.max_pending_approvals;
    if tx.count_pending_approvals(&run.owner).await? >= most.into() {
        let detail = format!("The caller has {most} calls waiting for approval already.");
        return Ok(Gate::Refused(Problem::rate_limited(detail)));
    }
    let expires_at = tx.now.plus(runs.limits.approval_expiry);
    let endpoint = runs
        .calls
        .endpoint(&run.operation)
        .filter(|_| decision.is_by_rule);
    let rule = endpoint.map(|it| it.duties.rules.hold.as_deref().unwrap_or(USUAL_HOLD));
    let id = tx.ask(run, shown, &judged, rule, expires_at).await?;
    events::approval_waits(runs, tx, run, &id, expires_at).await?;
    Ok(wait(run, id, expires_at))
}

/// What an earlier approval of the call makes of it. One that has no more to say is closed.
async fn apply(
    tx: &mut Tx,
    run: &mut Run,
    approval: Approval,
    decision: Decision,
) -> Stored<Option<Gate>> {
    use ApprovalStatus::{Approved, Closed, Pending, Used};
    let in_time = approval.expires_at > tx.now;
    let covers = in_time && approval.price >= run.price;
    let refused = |kind| Some(Gate::Refused(unapproved(kind, Some(&approval.id))));
    let gate = match approval.status {
        Approved if covers => {
            tx.mark(&approval.id, Approved, Used).await?;
            (run.approval_id, run.approver) = (Some(approval.id), approval.reviewer);
            run.hold_price();
            return Ok(Some(Gate::Open));
        }
        _ if !decision.needs_approval => None,
        Pending if covers => return Ok(Some(wait(run, approval.id, approval.expires_at))),
        Pending | Approved if !in_time => refused(Kind::ApprovalExpired),
        _ => None,
    };
    tx.mark(&approval.id, approval.status, Closed).await?;
    run.approval_id = None;
    Ok(gate)
}

fn wait(run: &mut Run, approval_id: String, expires_at: Time) -> Gate {
    run.wait_for(approval_id, expires_at);
    Gate::Waiting
}

/// A problem that names the approval which a call lacks.
pub(super) fn unapproved(kind: Kind, approval_id: Option<&str>) -> Problem {
    Problem::from(kind).with_data(json!({"approvalId": approval_id}))
}

/// It passes the reviewer's reason on to the caller.
pub(super) fn denied(approval: &Approval) -> Problem {
    match &approval.reason {
        Some(reason) => Kind::ApprovalDenied
            .because(format!("The reviewer says: {reason}"))
            .with_data(json!({"approvalId": approval.id, "reason": reason})),
        None => unapproved(Kind::ApprovalDenied, Some(&approval.id)),
    }
}
