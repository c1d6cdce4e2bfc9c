//! Ends a run: its answer, its charge and its receipt, in one transaction.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::gate::unapproved;
use super::{Runs, events};
use crate::calls::Answer;
use crate::contract::problem::Kind;
use crate::json::is_storable;
use crate::store::{ApprovalStatus, Recorded, Role, Run, Time, Turn, Tx, hash};
use crate::{Problem, TaskStatus, calls};

pub(crate) enum Ending {
    Succeeded(Value),
    /// Succeeded, with an output that is never stored or hashed.
    Secret(Value),
    /// The handler's error.
    Failed(Problem),
    /// Refused with no effect. After an attempt that may have had one, it is `Unknown`.
    NotRun(Problem),
    Unknown,
    /// Unknown, with a problem that says more than that.
    Unsettled(Problem),
}

impl Ending {
    pub fn cancelled() -> Self {
        Self::NotRun(calls::cancelled())
    }

    /// An answer that could not be read back is not stored, and so not given either.
    fn storable(self, run: &Run) -> Self {
        let fits = match &self {
            Self::Succeeded(output) => is_storable(output, 1),
            Self::Failed(problem) | Self::NotRun(problem) | Self::Unsettled(problem) => {
                problem.data().is_none_or(|data| is_storable(data, 2))
            }
            Self::Secret(_) | Self::Unknown => true,
        };
        if fits {
            return self;
        }
        tracing::error!(
            operation = run.operation,
            id = run.id,
            "the answer nests too deep to store"
        );
        let mut problem = Problem::from(Kind::unknown(run.mutation));
        problem.0.detail = Some("The handler's answer nests too deep to be stored.".into());
        Self::Unsettled(problem)
    }
}

/// Returns what the call is answered with. `notes` are the handler's part of the receipt.
pub(crate) async fn end(
    runs: &Runs,
    tx: &mut Tx,
    run: &mut Run,
    ending: Ending,
    notes: &Map<String, Value>,
) -> Result<Answer, Problem> {
    let secret = matches!(ending, Ending::Secret(_));
    // The receipt's word for it, where the handler had its say or may have had an effect.
    let (result, outcome) = match ending.storable(run) {
        Ending::Succeeded(output) | Ending::Secret(output) => (Ok(output), Some("succeeded")),
        Ending::Failed(problem) => (Err(problem), Some("failed")),
        Ending::NotRun(problem) if !run.is_uncertain() => (Err(problem), None),
        Ending::NotRun(_) | Ending::Unknown => (
            Err(Problem::from(Kind::unknown(run.mutation))),
            Some(UNKNOWN),
        ),
        Ending::Unsettled(problem) => (Err(problem), Some(UNKNOWN)),
    };
    let unknown = outcome == Some(UNKNOWN);
    let charged = if result.is_ok() || (unknown && run.mutation) {
        run.held()
    } else {
        0
    };
    let mut receipt_id = None;
    if let Some(outcome) = outcome.filter(|_| run.receipted) {
        let answer_hash = (!secret).then(|| match &result {
            Ok(output) => hash(output),
            Err(problem) => hash(&json!(problem)),
        });
        let mut members = receipt(runs, run, outcome, answer_hash, charged);
        members.extend(notes.clone());
        receipt_id = Some(tx.issue(&run.owner, members).await?);
    }
    // After the last read, so that the writes can go with those of the group.
    if charged > 0 {
        tx.charge(&run.owner, charged).await?;
    }
    let answer = match &result {
        Ok(_) if secret => Recorded::Problem(already_delivered(receipt_id.as_deref())),
        Ok(output) => Recorded::Output(output.clone()),
        Err(problem) => Recorded::Problem(problem.clone()),
    };
    run.end(
        (result.is_ok(), unknown),
        answer,
        receipt_id.clone(),
        tx.now,
    );

    if run.is_task() {
        tx.save(run).await?;
        tx.erase_input(&run.id).await?;
        for unused in [ApprovalStatus::Pending, ApprovalStatus::Approved] {
            if let Some(id) = &run.approval_id {
                tx.mark(id, unused, ApprovalStatus::Closed).await?;
            }
        }
        if let Role::Node { plan, .. } = &run.role {
            runs.planner.advance(runs, tx, plan).await?;
        } else {
            events::task_ended(runs, tx, run).await?;
        }
    } else if run.key.is_none() || (unknown && !run.mutation) {
        // Nothing will ask for it again, or it is a read that may simply be repeated.
        tx.forget(run).await?;
    } else {
        tx.save(run).await?;
    }
    Ok(Answer {
        result,
        receipt: receipt_id,
        replayed: false,
        items: None,
    })
}

/// Ends a run on which no handler is reporting.
pub(super) async fn end_now(
    runs: &Runs,
    tx: &mut Tx,
    mut run: Run,
    ending: Ending,
) -> Result<Run, Problem> {
    end(runs, tx, &mut run, ending, &Map::new()).await?;
    tx.step = Some("ending");
    Ok(run)
}

/// Once the transaction of [`end_now`] is committed.
pub(super) fn log_ending(run: &Run) {
    if let Some((Recorded::Problem(problem), _)) = run.ending() {
        let (operation, request, code) = (&run.operation, &run.request_id, problem.code());
        tracing::info!(operation, id = run.id, request, code, "ended");
    }
}

/// Whether the process of an immediate run is gone, or a task's approval has expired.
pub(super) fn has_lapsed(runs: &Runs, run: &Run, now: Time) -> bool {
    run.due_at().is_some_and(|due| due <= now)
        && !runs.leases.holds(&run.id)
        && match run.is_task() {
            true => run.status() == TaskStatus::AwaitingApproval,
            false => runs.leases.can_judge(),
        }
}

pub(super) async fn end_if_lapsed(runs: &Arc<Runs>, seen: &Run) -> Result<(), Problem> {
    let id = seen.id.clone();
    let ending = runs.write(Turn::of(&seen.owner), async move |runs, tx| {
        let run = tx.run(&id).await?;
        let Some(run) = run.filter(|run| has_lapsed(runs, run, tx.now)) else {
            return Ok(None);
        };
        let ending = match run.is_task() {
            true => Ending::NotRun(unapproved(
                Kind::ApprovalExpired,
                run.approval_id.as_deref(),
            )),
            false => Ending::Unknown,
        };
        end_now(runs, tx, run, ending).await.map(Some)
    });
    ending.await?.iter().for_each(log_ending);
    Ok(())
}

fn receipt(
    runs: &Runs,
    run: &Run,
    outcome: &str,
    answer_hash: Option<String>,
    price: u64,
) -> Map<String, Value> {
    let members = [
        ("service", json!(runs.calls.contract.service.name)),
        (
            "operation",
            json!(runs.calls.contract.current_id(&run.operation)),
        ),
        ("tenant", json!(run.owner.tenant)),
        ("caller", json!(run.owner.name)),
        ("callerKind", json!(run.kind)),
        ("requestId", json!(run.request_id)),
        ("taskId", json!(run.is_task().then_some(&run.id))),
        ("planId", json!(run.plan_id())),
        ("nodeId", json!(run.node_id())),
        ("outcome", json!(outcome)),
        ("inputHash", json!(run.hashes.shown)),
        ("answerHash", json!(answer_hash)),
        ("price", json!(price)),
        ("approver", json!(run.approver)),
        ("log", json!([])),
    ];
    let present = members.into_iter().filter(|(_, value)| !value.is_null());
    present.map(|(name, value)| (name.into(), value)).collect()
}

const UNKNOWN: &str = "unknown";

fn already_delivered(receipt_id: Option<&str>) -> Problem {
    let mut problem = Problem::from(Kind::AlreadyDelivered);
    problem.0.data = receipt_id.map(|id| json!({"receiptId": id}));
    problem
}
