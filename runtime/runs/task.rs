//! Takes a task that is due through the checks before an attempt.

use std::sync::Arc;

use serde_json::Value;
use tracing::{Instrument, Span};

use super::Runs;
use super::attempt::{self, advised, has_attempts_left};
use super::ending::{Ending, end_now, log_ending};
use super::gate::{Gate, gate};
use super::holder::caller_of;
use super::leases::Live;
use super::process::LONGEST_BACKOFF;
use crate::app::Trace;
use crate::calls::{Bound, Endpoint, Pass, otlp, request_id, trace};
use crate::contract::problem::Kind;
use crate::store::{Hashes, Run, Turn, Tx, hash};
use crate::validator::Budget;
use crate::{Caller, Decision, Problem, TaskStatus};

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
    let unadmitted =
        (!seen.is_admitted() && runs.calls.asks_admission(endpoint)).then(|| input.clone());
    let turn = Turn::of(&seen.owner);
    let start = Start {
        seen,
        input,
        endpoint: Arc::clone(endpoint),
        verdict,
    };
    let started = runs.write(turn, async move |runs, tx| start.write(runs, tx).await);
    match (started.await?, call) {
        (Some(run), _) if run.has_ended() || run.is_recovering() => log_ending(&run),
        (Some(run), Some((mut caller, bound, pass))) => {
            pass.use_up();
            caller.trace = trace;
            let (id, attempt) = (run.id.clone(), run.attempt());
            let answer =
                attempt::make(runs, live, (endpoint, caller), run, (bound, unadmitted)).await;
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
    endpoint: Arc<Endpoint>,
    verdict: Result<Option<(Decision, Value)>, Problem>,
}

impl Start {
    /// Gives the task if it has ended, awaits its recovery or has begun an attempt.
    async fn write(&self, runs: &Runs, tx: &mut Tx) -> Result<Option<Run>, Problem> {
        let (Self { seen, input, .. }, now) = (self, tx.now);
        let is_due = |run: &Run| {
            (run.status(), run.attempt(), run.due_at())
                == (seen.status(), seen.attempt(), seen.due_at())
                && run.owner == seen.owner
                && !run.is_recovering()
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
                let ending = if run.is_uncertain() {
                    Ending::Unknown
                } else {
                    run.dismiss();
                    Ending::never(&run)
                };
                return end_now(runs, tx, run, ending).await.map(Some);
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
                (run.mutation, run.receipted) =
                    (self.endpoint.duties.mutates, self.endpoint.duties.mutates);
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
            None => {
                run.note_recovery(self.endpoint.recoverer.is_some());
                if !runs.calls.asks_admission(&self.endpoint) {
                    run.admit();
                }
                runs.leases.begin_attempt(tx, &mut run).await?;
                Ok(Some(run))
            }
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
    let mut caller = caller_of(runs, task).await?;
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
