//! Ends a run: its answer, its charge and its receipt, in one transaction.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::gate::unapproved;
use super::{Runs, events, receipt};
use crate::calls::Answer;
use crate::contract::problem::Kind;
use crate::json::is_storable;
use crate::store::{ApprovalStatus, Recorded, Role, Run, Stored, Time, Turn, Tx};
use crate::{Problem, TaskStatus, calls};

const UNKNOWN: &str = "unknown";

#[derive(Clone)]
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

    /// For a run that has had no effect, although an attempt was made.
    pub fn never(run: &Run) -> Self {
        match run.is_cancel_requested() {
            true => Self::cancelled(),
            false => Self::NotRun(never()),
        }
    }

    /// Its answer, and the receipt's word for it where the handler had its say or may have had an effect.
    pub(super) fn parts(self, run: &Run) -> (Result<Value, Problem>, Option<&'static str>) {
        match self {
            Self::Succeeded(output) | Self::Secret(output) => (Ok(output), Some("succeeded")),
            Self::Failed(problem) => (Err(problem), Some("failed")),
            Self::NotRun(problem) if !run.is_uncertain() => (Err(problem), None),
            Self::NotRun(_) | Self::Unknown => {
                (Err(Kind::unknown(run.mutation).into()), Some(UNKNOWN))
            }
            Self::Unsettled(problem) => (Err(problem), Some(UNKNOWN)),
        }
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

/// Returns what the call is answered with. A run whose outcome would be unknown awaits its recovery
/// instead, if it has one. `notes` are the handler's part of the receipt.
pub(crate) async fn end(
    runs: &Runs,
    tx: &mut Tx,
    run: &mut Run,
    ending: Ending,
    notes: &Map<String, Value>,
) -> Result<Answer, Problem> {
    let is_open = matches!(ending, Ending::Unknown)
        || matches!(ending, Ending::NotRun(_)) && run.is_uncertain();
    if is_open && run.has_recovery_left() {
        run.await_recovery(tx.now);
        tx.save(run).await?;
        return Ok(Err(undecided()).into());
    }
    let secret = matches!(ending, Ending::Secret(_));
    let (result, outcome) = ending.storable(run).parts(run);
    let unknown = outcome == Some(UNKNOWN);
    let charged = if result.is_ok() || (unknown && run.mutation) {
        run.held()
    } else {
        0
    };
    // Before the first write, so that the writes can go with those of the group.
    let budgets = if charged > 0 {
        tx.budgets(&run.owner).await?
    } else {
        Vec::new()
    };
    let mut receipt_id = None;
    if let Some(outcome) = outcome.filter(|_| run.receipted) {
        let mut members = receipt::members(
            &runs.calls.contract,
            run,
            outcome,
            (&result, secret),
            charged,
        );
        members.extend(notes.clone());
        receipt_id = Some(tx.issue(run, members).await?);
    }
    tx.charge(&budgets, &run.id, charged, receipt_id.as_deref())
        .await?;
    tx.spend(run, (tx.now, charged), 1).await?;
    let answer = receipt::recorded((&result, secret), receipt_id.as_deref());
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
    } else if !run.is_uncertain() && (run.key.is_none() || unknown) {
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

pub(super) fn never() -> Problem {
    Problem::unavailable(
        "The call failed, and has had no effect. It may be repeated with the same key.",
    )
}

/// For the caller of a run whose recovery has not come to an end.
pub(super) fn undecided() -> Problem {
    Kind::OutcomeUnknown
        .because("The server has yet to find out what happened. Repeat the call with the same key.")
}

/// Lets the caller repeat a call that has had no effect, with the same key and the same approval.
pub(super) async fn release(tx: &mut Tx, run: &mut Run) -> Stored<()> {
    run.dismiss();
    match run.approval_id.as_ref().filter(|_| !run.is_task()) {
        Some(id) => {
            tx.mark(id, ApprovalStatus::Used, ApprovalStatus::Approved)
                .await
        }
        None => Ok(()),
    }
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
        && !run.is_recovering()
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
