//! One attempt of a run: its handler under a lease, until the outcome is in the store.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::ending::Ending;
use super::shown::answer_of;
use super::{Runs, end};
use crate::calls::outcome::Outcome;
use crate::calls::{Answer, Attempt, Bound, Endpoint, Invocation, outcome};
use crate::contract::problem::Kind;
use crate::store::{ApprovalStatus, Run, Stored, Tx};
use crate::{Caller, Problem, TaskStatus};

/// The wait before asking a store that has failed again.
pub(super) const STORE_RETRY: Duration = Duration::from_millis(500);
pub(super) const LONGEST_BACKOFF: Duration = Duration::from_secs(10 * 60);

/// Marks a run as this process's own, so that it never takes the run for abandoned.
pub(super) struct Live {
    pub runs: Arc<Runs>,
    id: String,
    cancellation: CancellationToken,
}

impl Drop for Live {
    fn drop(&mut self) {
        self.runs.live().remove(&self.id);
    }
}

impl Live {
    /// `None` if this process is working on the run already.
    pub fn enter(runs: &Arc<Runs>, id: &str) -> Option<Self> {
        let mut live = runs.live();
        if live.contains_key(id) {
            return None;
        }
        let cancellation = CancellationToken::new();
        live.insert(id.to_owned(), cancellation.clone());
        Some(Self {
            runs: Arc::clone(runs),
            id: id.to_owned(),
            cancellation,
        })
    }

    /// Runs the attempt that `run` has begun, and records its outcome.
    pub async fn run(
        self,
        endpoint: &Arc<Endpoint>,
        caller: Caller,
        run: Run,
        bound: Bound,
    ) -> Answer {
        let runs = Arc::clone(&self.runs);
        if run.is_cancel_requested() {
            self.cancellation.cancel();
        }
        // On a task of its own, so that a handler which blocks its thread keeps the lease.
        let renewing = renew(Arc::clone(&runs), run.clone(), self.cancellation.clone());
        let lease = AbortOnDropHandle::new(tokio::spawn(renewing));
        let attempt = Attempt {
            key: run.id.clone(),
            number: run.attempt(),
            price: run.held(),
            cancellation: self.cancellation.clone(),
        };
        let invocation = Invocation::new(
            endpoint.position,
            caller,
            run.request_id.clone(),
            Some(attempt),
        );
        let limits = &runs.limits;
        let time = if endpoint.duties.is_task {
            limits.task_timeout
        } else {
            limits.timeout
        };
        let report = Report {
            outcome: outcome::run(&runs.calls, bound, &invocation, time).await,
            notes: invocation.notes().clone(),
            secret: endpoint.duties.is_secret,
            run,
        };
        if let Ok(answer) = record(&self.runs, &report).await {
            return answer;
        }
        // An answer that is not stored could be lost, so it is not given yet.
        let meanwhile = match &report.outcome {
            Outcome::NothingHappened(problem) => problem.clone(),
            _ if report.run.mutation => Kind::OutcomeUnknown
                .because("The answer could not be stored. Repeat the call with the same key."),
            _ => Problem::unavailable("The answer could not be stored."),
        };
        runs.calls.running.spawn(async move {
            let _lease = lease;
            while record(&self.runs, &report).await.is_err() {
                tokio::time::sleep(STORE_RETRY).await;
            }
            drop(self);
        });
        Err(meanwhile).into()
    }
}

/// Extends the lease for as long as the attempt is the run's latest, and passes a cancellation on.
async fn renew(runs: Arc<Runs>, attempt: Run, cancellation: CancellationToken) {
    loop {
        tokio::time::sleep(runs.limits.lease / 4).await;
        let renewal = async {
            let mut tx = runs.store.write_for(&attempt.owner).await?;
            let Some(mut run) = tx.run(&attempt.id).await?.filter(|it| is_in(it, &attempt)) else {
                return Ok(false);
            };
            if run.is_cancel_requested() {
                cancellation.cancel();
            }
            run.renew(tx.now.plus(runs.limits.lease));
            tx.save(&run).await?;
            tx.commit().await?;
            Ok::<_, Problem>(true)
        };
        if renewal.await == Ok(false) {
            return;
        }
    }
}

/// Whether `run` is still in the attempt that it was in.
fn is_in(run: &Run, attempt: &Run) -> bool {
    run.status() == TaskStatus::Running && run.attempt() == attempt.attempt()
}

/// What an attempt has to record.
struct Report {
    run: Run,
    outcome: Outcome,
    notes: Map<String, Value>,
    secret: bool,
}

/// Commits `tx` with the run's next attempt begun. Only then may the handler start.
pub(super) async fn begin_attempt(runs: &Runs, mut tx: Tx, run: &mut Run) -> Stored<()> {
    run.begin_attempt(tx.now.plus(runs.limits.lease));
    tx.save(run).await?;
    tx.commit_step(if run.is_task() { "attempt" } else { "claim" })
        .await
}

/// An error means that the store failed, and that this can be tried again.
async fn record(runs: &Runs, report: &Report) -> Result<Answer, Problem> {
    let mut tx = runs.store.write_for(&report.run.owner).await?;
    let mut run = match tx.run(&report.run.id).await? {
        Some(run) if is_in(&run, &report.run) => run,
        // The lease ran out, and what another process made of that stands.
        Some(run) => return Ok(answer_of(run, false)),
        None => return Ok(Err(Problem::from(Kind::unknown(report.run.mutation))).into()),
    };
    let ending = match &report.outcome {
        Outcome::Succeeded(output) if report.secret => Some(Ending::Secret(output.clone())),
        Outcome::Succeeded(output) => Some(Ending::Succeeded(output.clone())),
        Outcome::Failed(problem) => Some(Ending::Failed(problem.clone())),
        Outcome::NothingHappened(problem) => {
            after_refusal(runs, &mut tx, &mut run, problem).await?
        }
        Outcome::Unknown => {
            run.doubt();
            (!has_attempts_left(runs, &run)).then_some(Ending::Unknown)
        }
    };
    let answer = match ending {
        Some(ending) => end(runs, &mut tx, &mut run, ending, &report.notes).await?,
        None => {
            let doubled = 2u32.saturating_pow(run.attempt().saturating_sub(1));
            let backoff = runs.limits.backoff.saturating_mul(doubled);
            run.queue(tx.now.plus(backoff.min(LONGEST_BACKOFF)));
            tx.save(&run).await?;
            answer_of(run, false)
        }
    };
    tx.commit_step(if report.run.is_task() {
        "result"
    } else {
        "answer"
    })
    .await?;
    Ok(answer)
}

pub(super) fn has_attempts_left(runs: &Runs, run: &Run) -> bool {
    let may_repeat = run.is_task() && !(run.is_uncertain() && runs_once(runs, run));
    may_repeat && run.attempt() < runs.limits.max_attempts
}

/// How a run ends whose handler says that nothing happened, or `None` to try it again.
async fn after_refusal(
    runs: &Runs,
    tx: &mut Tx,
    run: &mut Run,
    problem: &Problem,
) -> Stored<Option<Ending>> {
    if run.is_cancel_requested() && !run.is_uncertain() {
        return Ok(Some(Ending::cancelled()));
    }
    if has_attempts_left(runs, run) && problem.kind() != Some(Kind::NotImplemented) {
        return Ok(None);
    }
    if !run.is_uncertain() {
        // The caller may repeat the call, with the same key and the same approval.
        run.key = None;
        if let Some(id) = run.approval_id.as_ref().filter(|_| !run.is_task()) {
            tx.mark(id, ApprovalStatus::Used, ApprovalStatus::Approved)
                .await?;
        }
    }
    Ok(Some(Ending::NotRun(problem.clone())))
}

/// Whether the task is a node that, like a direct call of its operation, must not run twice.
fn runs_once(runs: &Runs, task: &Run) -> bool {
    let endpoint = runs.calls.endpoint(&task.operation);
    task.node_id().is_some() && task.mutation && endpoint.is_none_or(|it| !it.duties.is_task)
}
