//! One attempt of a run: its handler under a lease, until the outcome is in the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use tokio::time::sleep;

use super::ending::Ending;
use super::leases::Live;
use super::process::POLL;
use super::shown::answer_of;
use super::{Runs, end};
use crate::calls::outcome::Outcome;
use crate::calls::{Answer, Attempt, Bound, Endpoint, Invocation, outcome, stopping};
use crate::contract::problem::Kind;
use crate::store::{ApprovalStatus, Run, Stored, Turn, Tx};
use crate::{Caller, Problem, TaskStatus};

/// The wait before asking a store that has failed again.
pub(super) const STORE_RETRY: Duration = Duration::from_millis(500);
pub(super) const LONGEST_BACKOFF: Duration = Duration::from_secs(10 * 60);

/// Runs the attempt that `run` has begun, and records its outcome.
pub(super) async fn make(
    runs: &Arc<Runs>,
    live: Live,
    (endpoint, mut caller): (&Endpoint, Caller),
    run: Run,
    bound: Bound,
) -> Answer {
    if run.is_cancel_requested() {
        live.watcher.cancellation.cancel();
    }
    if run.is_task() {
        caller.watcher = Some(live.watcher.clone());
    }
    // This handler may end the process at once, and the tasks beside it must be excused by then.
    if run.is_task() && runs.leases.has_news() {
        let _logged = runs.leases.renew(&runs.store).await;
    }
    let attempt = Attempt {
        key: run.id.clone(),
        number: run.attempt(),
        price: run.held(),
        follows_doubt: run.is_uncertain(),
    };
    let request_id = run.request_id.clone();
    let invocation = Invocation::new(endpoint.position, caller, request_id, Some(attempt));
    let time = runs.calls.time_for(endpoint);
    live.allow(Some(time));
    let outcome = tokio::select! {
        biased;
        outcome = outcome::run(&runs.calls, bound, &invocation, time) => outcome,
        () = runs.out_of_grace.cancelled(), if run.is_task() => Outcome::Unknown,
    };
    live.allow(None);
    let report = Arc::new(Report {
        outcome,
        notes: invocation.notes().clone(),
        secret: endpoint.duties.is_secret,
        in_shutdown: runs.calls.stopping.is_cancelled(),
        run,
    });
    let (began, mut unstored) = (Instant::now(), None);
    // Only this caller can be given a secret, so it is not sent away.
    let is_owed = report.secret && matches!(report.outcome, Outcome::Succeeded(_));
    for tries in 1.. {
        match record(runs, &report).await {
            Ok(answer) => return answer,
            Err(_) if !is_owed && tries > 1 && began.elapsed() > runs.limits.store_timeout => break,
            Err(_) => {
                unstored.get_or_insert_with(|| runs.unstored.token());
                sleep(POLL).await;
            }
        }
    }
    // An answer that is not stored could be lost, so it is not given yet.
    let meanwhile = match &report.outcome {
        Outcome::NothingHappened(problem) => problem.clone(),
        _ if report.run.mutation => Kind::OutcomeUnknown
            .because("The answer could not be stored. Repeat the call with the same key."),
        _ => Problem::unavailable("The answer could not be stored."),
    };
    record_later(runs, live, report);
    Err(meanwhile).into()
}

/// Frees the key of a call that was refused although its claim may have been committed.
pub(super) fn withdraw(runs: &Arc<Runs>, live: Live, run: Run, refusal: Problem) {
    let report = Report {
        run,
        outcome: Outcome::NothingHappened(refusal),
        notes: Map::new(),
        secret: false,
        in_shutdown: false,
    };
    record_later(runs, live, Arc::new(report));
}

fn record_later(runs: &Arc<Runs>, live: Live, report: Arc<Report>) {
    let (running, runs) = (&runs.calls.running, Arc::clone(runs));
    running.spawn(async move {
        let _unstored = runs.unstored.token();
        while record(&runs, &report).await.is_err() {
            sleep(STORE_RETRY).await;
        }
        drop(live);
    });
}

/// What an attempt has to record.
struct Report {
    run: Run,
    outcome: Outcome,
    notes: Map<String, Value>,
    secret: bool,
    in_shutdown: bool,
}

/// An error means that the store failed, and that this can be tried again.
async fn record(runs: &Arc<Runs>, report: &Arc<Report>) -> Result<Answer, Problem> {
    let (run, report) = (&report.run, Arc::clone(report));
    let mut turn = Turn::of(&run.owner).finishing();
    if run.held() == 0 && run.approval_id.is_none() && !run.is_task() {
        turn = turn.only(&run.id);
    }
    runs.write(turn, async move |runs, tx| report.write(runs, tx).await)
        .await
}

impl Report {
    async fn write(&self, runs: &Runs, tx: &mut Tx) -> Result<Answer, Problem> {
        let Some(mut run) = tx.run(&self.run.id).await? else {
            return Ok(Err(Problem::from(Kind::unknown(self.run.mutation))).into());
        };
        if (run.status(), run.attempt()) != (TaskStatus::Running, self.run.attempt()) {
            return Ok(self.too_late(run));
        }
        tx.step = Some(if run.is_task() { "result" } else { "answer" });
        let is_cut_short = self.in_shutdown && run.is_task();
        if is_cut_short {
            run.spare();
        }
        let ending = match &self.outcome {
            Outcome::Succeeded(output) if self.secret => Some(Ending::Secret(output.clone())),
            Outcome::Succeeded(output) => Some(Ending::Succeeded(output.clone())),
            Outcome::Failed(problem) => Some(Ending::Failed(problem.clone())),
            Outcome::NothingHappened(problem) => {
                // A durable handler may stop half way.
                if *problem == stopping() && is_durable(runs, &run) {
                    run.doubt();
                }
                after_refusal(runs, tx, &mut run, problem).await?
            }
            Outcome::Unknown => {
                run.doubt();
                (!has_attempts_left(runs, &run)).then_some(Ending::Unknown)
            }
            Outcome::Unsettled(problem) => {
                run.doubt();
                (!has_attempts_left(runs, &run)).then(|| Ending::Unsettled(problem.clone()))
            }
        };
        if let Some(ending) = ending {
            return end(runs, tx, &mut run, ending, &self.notes).await;
        }
        let doubled = 2u32.saturating_pow(run.spent().saturating_sub(1));
        let backoff = runs
            .limits
            .backoff
            .saturating_mul(doubled)
            .min(LONGEST_BACKOFF);
        let backoff = match &self.outcome {
            Outcome::NothingHappened(problem) => backoff.max(advised(problem)),
            _ => backoff,
        };
        run.queue(if is_cut_short {
            tx.now
        } else {
            tx.now.plus(backoff)
        });
        tx.save(&run).await?;
        Ok(answer_of(run, false))
    }

    /// Another process has taken the lease, and what it made of that stands. Or else an earlier
    /// commit of this report was not confirmed, and its secret is still owed.
    fn too_late(&self, run: Run) -> Answer {
        let is_own = self.secret && run.status() == TaskStatus::Succeeded;
        let mut answer = answer_of(run, false);
        if let (Outcome::Succeeded(output), true) = (&self.outcome, is_own) {
            answer.result = Ok(output.clone());
        }
        answer
    }
}

/// The wait that a refusal asks for. A second is only the least that it can say.
pub(super) fn advised(refusal: &Problem) -> Duration {
    Duration::from_secs(refusal.retry_after().filter(|it| *it > 1).unwrap_or(0))
        .min(LONGEST_BACKOFF)
}

pub(super) fn has_attempts_left(runs: &Runs, run: &Run) -> bool {
    let may_repeat = run.is_task() && !(run.is_uncertain() && runs_once(runs, run));
    may_repeat && run.spent() < runs.limits.max_attempts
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

fn is_durable(runs: &Runs, run: &Run) -> bool {
    (runs.calls.endpoint(&run.operation)).is_some_and(|it| it.duties.is_task)
}

/// Whether the task must not run twice: a call that an upstream would not know for a repeat, or a
/// node of an operation whose direct calls never do.
fn runs_once(runs: &Runs, task: &Run) -> bool {
    task.mutation
        && match runs.calls.endpoint(&task.operation) {
            Some(endpoint) if endpoint.is_relayed => endpoint.duties.upstream_key.is_none(),
            _ => task.node_id().is_some() && !is_durable(runs, task),
        }
}
