//! What the operator's webhook is told. An event is stored in the transaction of what it tells of.
//!
//! It names things, and holds nothing that a caller or a handler wrote.

use serde_json::{Value, json};

use super::Runs;
use crate::store::{Recorded, Run, Stored, Time, Tx};

pub(super) async fn approval_waits(
    runs: &Runs,
    tx: &mut Tx,
    run: &Run,
    id: &str,
    expires_at: Time,
) -> Stored<()> {
    let own = [
        ("approvalId", json!(id)),
        (
            "approvalUrl",
            json!(runs.calls.app.address.approval(None, id)),
        ),
        ("price", json!(run.price)),
        ("expiresAt", json!(expires_at.rfc3339())),
    ];
    add(runs, tx, run, "approval.pending", own).await
}

pub(super) async fn task_ended(runs: &Runs, tx: &mut Tx, task: &Run) -> Stored<()> {
    let code = match task.ending() {
        Some((Recorded::Problem(problem), _)) => Some(problem.code()),
        _ => None,
    };
    let receipt = task.ending().and_then(|(_, receipt)| receipt);
    let own = [
        ("status", json!(task.status())),
        ("code", json!(code)),
        ("receiptId", json!(receipt)),
    ];
    add(runs, tx, task, "task.ended", own).await
}

async fn add(
    runs: &Runs,
    tx: &mut Tx,
    run: &Run,
    kind: &str,
    own: impl IntoIterator<Item = (&'static str, Value)>,
) -> Stored<()> {
    if runs.webhook.is_none() {
        return Ok(());
    }
    let contract = &runs.calls.contract;
    let shared = [
        ("service", json!(contract.service.name)),
        ("operation", json!(contract.current_id(&run.operation))),
        ("tenant", json!(run.owner.tenant)),
        ("caller", json!(run.owner.name)),
        ("taskId", json!(run.is_task().then_some(&run.id))),
        ("planId", json!(run.plan_id())),
    ];
    let data = Value::from_iter(
        shared
            .into_iter()
            .chain(own)
            .filter(|(_, it)| !it.is_null()),
    );
    let body = json!({"type": kind, "timestamp": tx.now.rfc3339(), "data": data});
    tx.add_event(&run.owner, &body).await
}
