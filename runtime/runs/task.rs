//! Takes a task that is due through the checks before an attempt.

use std::sync::Arc;

use serde_json::Value;
use tracing::{Instrument, Span};

use super::Runs;
use super::attempt::{self, LONGEST_BACKOFF, advised, has_attempts_left};
use super::ending::{Ending, end_now, log_ending};
use super::gate::{Gate, gate};
use super::leases::Live;
use crate::app::{Tenancy, Trace};
use crate::calls::{Bound, Endpoint, Pass, otlp, request_id, trace};
use crate::contract::problem::Kind;
use crate::store::{Hashes, Run, Turn, Tx, hash};
use crate::validator::Budget;
use crate::{Caller, CallerKind, Decision, Problem, TaskStatus};

/// What the checks that need no transaction have found.
struct Checked {
    caller: Caller,
    bound: Bound,
    /// A plan's node is counted against its rate limit here. Any other task was when it was stored.
    pass: Pass,
    /// With the input as it is shown. Only before the first attempt: later ones keep its approval
    /// and its reservation.
    decision: Option<(Decision, Value)>,
}

/// Makes the next attempt of a task that was `seen` to be due, unless another process has.
///
/// An error means that the store failed, and that the task is as it was.
pub(super) async fn deliver(runs: &Arc<Runs>, seen: Run, live: Live) -> Result<(), Problem> {
    let span = request_id::span(&seen.request_id);
    let trace = trace::follow(&span, seen.trace.clone(), "consumer", || {
        format!("task {}", seen.operation)
    });
    otlp::describe(
        &span,
        &[
            ("opgen.operation", &seen.operation),
            ("opgen.task", &seen.id),
        ],
        None,
    );
    attempt_if_due(runs, seen, live, trace)
        .instrument(span)
        .await
}

async fn attempt_if_due(
    runs: &Arc<Runs>,
    seen: Run,
    live: Live,
    trace: Option<Trace>,
) -> Result<(), Problem> {
    let store = &runs.store;
    let Some(endpoint) = runs.calls.endpoint(&seen.operation) else {
        return Ok(());
    };
    let mut input = store.input(&seen.id).await?.unwrap_or_default();
    let checked = match input.is_object() {
        true => check(runs, endpoint, &seen, &mut input).await,
        false => Err(Kind::Internal.because("The task's stored input can't be read.")),
    };
    let (call, verdict) = match checked {
        Ok(Checked {
            caller,
            bound,
            pass,
            decision,
        }) => (Some((caller, bound, pass)), Ok(decision)),
        Err(problem) => (None, Err(problem)),
    };
    let (turn, mutates) = (Turn::of(&seen.owner), endpoint.duties.mutates);
    let start = Start {
        seen,
        input,
        mutates,
        verdict,
    };
    let started = runs.write(turn, async move |runs, tx| start.write(runs, tx).await);
    match (started.await?, call) {
        (Some(run), _) if run.has_ended() => log_ending(&run),
        (Some(run), Some((mut caller, bound, pass))) => {
            pass.use_up();
            caller.trace = trace;
            let (id, attempt) = (run.id.clone(), run.attempt());
            let answer = attempt::make(runs, live, (endpoint, caller), run, bound).await;
            otlp::describe(&Span::current(), &[], answer.result.as_ref().err());
            let code = answer.result.as_ref().err().map(Problem::code);
            let (operation, receipt) = (endpoint.id(), &answer.receipt);
            tracing::info!(operation, id, attempt, code, receipt, "attempt");
        }
        _ => {}
    }
    Ok(())
}

struct Start {
    seen: Run,
    input: Value,
    mutates: bool,
    verdict: Result<Option<(Decision, Value)>, Problem>,
}

impl Start {
    /// Gives the task if it has ended or begun an attempt.
    async fn write(&self, runs: &Runs, tx: &mut Tx) -> Result<Option<Run>, Problem> {
        let (Self { seen, input, .. }, now) = (self, tx.now);
        let is_due = |run: &Run| {
            (run.status(), run.attempt(), run.due_at())
                == (seen.status(), seen.attempt(), seen.due_at())
                && run.owner == seen.owner
                && run.due_at().is_some_and(|due| due <= now)
                && (run.status() != TaskStatus::Running || runs.leases.can_judge())
                && !runs.calls.stopping.is_cancelled()
        };
        let Some(mut run) = tx.run(&seen.id).await?.filter(is_due) else {
            return Ok(None);
        };
        if run.status() == TaskStatus::Running {
            run.lapse();
            if !has_attempts_left(runs, &run) {
                return end_now(runs, tx, run, Ending::Unknown).await.map(Some);
            }
        }
        let mut refusal = self.verdict.as_ref().err().cloned();
        if let Ok(Some((decision, shown))) = &self.verdict {
            if run.node_id().is_some() {
                // Only now is its input whole.
                run.hashes = Hashes {
                    sent: hash(input),
                    filled: hash(input),
                    shown: hash(shown),
                    exact: true,
                };
                (run.mutation, run.receipted) = (self.mutates, self.mutates);
            }
            match gate(runs, tx, &mut run, *decision, (input, shown)).await? {
                // With its bound values, for the attempts that may follow.
                Gate::Open if run.node_id().is_some() => tx.replace_input(&run.id, input).await?,
                Gate::Open => {}
                Gate::Refused(problem) => refusal = Some(problem),
                Gate::Waiting => {
                    tx.save(&run).await?;
                    return Ok(None);
                }
            }
        }
        match refusal {
            None => runs
                .leases
                .begin_attempt(tx, &mut run)
                .await
                .map(|()| Some(run)),
            Some(problem) if problem.is_passing() => {
                // No attempt is spent. The wait grows with the task's age instead.
                let wait = (now.since(run.created_at) / 4).min(LONGEST_BACKOFF);
                run.queue(now.plus(wait.max(runs.limits.backoff).max(advised(&problem))));
                tx.save(&run).await?;
                Ok(None)
            }
            Some(problem) => end_now(runs, tx, run, Ending::NotRun(problem))
                .await
                .map(Some),
        }
    }
}

async fn check(
    runs: &Runs,
    endpoint: &Endpoint,
    task: &Run,
    input: &mut Value,
) -> Result<Checked, Problem> {
    let holder = holder(runs, task).await?;

    let mut caller = holder
        // Work that may be half done is finished, even for a caller who has gone.
        .or_else(|| {
            task.may_be_half_done()
                .then(|| task.owner.caller(task.kind))
        })
        .ok_or_else(|| Kind::Unauthenticated.because("The task's credential was revoked."))?;
    if task.kind == CallerKind::Agent {
        caller = caller.into_agent();
    }
    let first = task.attempt() == 0;
    if first {
        caller = endpoint.duties.authorise(Some(caller))?;
    }
    let (bound, decision) = if first && task.node_id().is_some() {
        let (bound, decision) = runs
            .planner
            .examine(runs, (endpoint, &caller), task, input)
            .await?;
        (bound, Some(decision))
    } else if first {
        endpoint.input.still_admits(input)?;
        let bound = endpoint.bind(input)?;
        (
            bound,
            Some(runs.calls.decide(endpoint, &caller, input).await?),
        )
    } else {
        (endpoint.bind(input)?, None)
    };
    let shown = || endpoint.input.masked(input, true, &Budget::default());
    Ok(Checked {
        pass: match first && task.node_id().is_some() {
            true => endpoint.pass(&caller, None)?,
            false => Pass::default(),
        },
        caller,
        bound,
        decision: decision
            .map(|it| shown().map(|shown| (it, shown)))
            .transpose()?,
    })
}

/// The task's caller as it is now, or `None` if its credential no longer stands for it.
async fn holder(runs: &Runs, task: &Run) -> Result<Option<Caller>, Problem> {
    let holder = runs.calls.app.holder_of(&task.credential).await?;
    let has_tenant = holder.as_ref().is_some_and(|it| it.tenant().is_some());
    if task.owner.tenant.is_none() && (has_tenant || runs.calls.app.tenancy == Tenancy::Always) {
        tracing::warn!(
            id = task.id,
            "the task has no tenant, and waits for `tenants assign`"
        );
        return Err(Problem::unavailable("The task has no tenant yet."));
    }
    if holder.as_ref().is_some_and(|it| !task.owner.is(it)) {
        tracing::error!(
            id = task.id,
            "the task's credential id stands for another caller or tenant"
        );
        return Ok(None);
    }
    Ok(holder)
}
