//! One attempt of a run: its handler under a lease, until the outcome is in the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use tokio::time::sleep;

use super::ending::{Ending, never, release, undecided};
use super::leases::Live;
use super::process::{LONGEST_BACKOFF, POLL};
use super::recovery::{self, Asker};
use super::shown::answer_of;
use super::{Runs, end};
use crate::calls::outcome::Outcome;
use crate::calls::{Answer, Attempt, Bound, Endpoint, Invocation, Occasion, outcome, stopping};
use crate::contract::problem::Kind;
use crate::store::{Owner, Run, Stored, Turn, Tx};
use crate::{Caller, Problem, TaskStatus};

/// The wait before asking a store that has failed again.
pub(super) const STORE_RETRY: Duration = Duration::from_millis(500);

/// Runs the attempt that `run` has begun, and records its outcome. With an input that is
/// `unadmitted`, the policy is asked first.
pub(super) async fn make(
    runs: &Arc<Runs>,
    live: Live,
    (endpoint, mut caller): (&Endpoint, Caller),
    run: Run,
    (bound, unadmitted): (Bound, Option<Value>),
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
        may_be_recovered: run.has_recovery_left(),
        occasion: if run.is_task() {
            Occasion::Task
        } else {
            Occasion::Call
        },
    };
    let request_id = run.request_id.clone();
    let invocation = Invocation::new(endpoint.position, caller, request_id, Some(attempt));
    let time = runs.calls.time_for(endpoint);
    let handling = async {
        if let Some(input) = unadmitted
            && let Err(refusal) = admission(runs, &run, &invocation, &input).await
        {
            return Outcome::NothingHappened(refusal);
        }
        live.allow(Some(time));
        match outcome::run(&runs.calls, bound, &invocation, time).await {
            Outcome::Failed(error) if recovery::may_belie_error(&run, &invocation) => {
                live.allow(Some(runs.limits.timeout));
                Box::pin(recovery::confirm_error(runs, &run, &invocation, error)).await
            }
            outcome => outcome,
        }
    };
    let outcome = tokio::select! {
        biased;
        outcome = Box::pin(handling) => outcome,
        () = runs.out_of_grace.cancelled(), if run.is_task() => Outcome::Unknown,
    };
    live.allow(None);
    let report = Arc::new(Report {
        outcome,
        notes: invocation.notes().clone(),
        secret: endpoint.duties.is_secret,
        is_half_done: run.mutation && !invocation.deeds().is_empty(),
        in_shutdown: runs.calls.stopping.is_cancelled(),
        run,
    });
    let (began, mut unstored) = (Instant::now(), None);
    // Only this caller can be given a secret, so it is not sent away.
    let is_owed = report.secret && matches!(report.outcome, Outcome::Succeeded(_));
    for tries in 1.. {
        match record(runs, &report).await {
            Ok(Reported::Answer(answer)) => return answer,
            Ok(Reported::Doubt(run)) => {
                let found = Box::pin(recovery::recover(runs, &run, Asker::Caller)).await;
                return found
                    .ok()
                    .flatten()
                    .unwrap_or_else(|| Err(undecided()).into());
            }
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

/// That the policy has admitted a task is stored before its handler starts, so that no later
/// attempt asks again.
async fn admission(
    runs: &Arc<Runs>,
    run: &Run,
    invocation: &Invocation,
    input: &Value,
) -> Result<(), Problem> {
    runs.calls.admit(invocation, input).await?;
    if !run.is_task() {
        return Ok(());
    }
    amend(runs, invocation, Run::admit).await
}

/// Before a handler enqueues a job, so that no recovery can say that it has had no effect. An
/// attempt that a recovery has passed by is refused.
pub(crate) async fn note_job(runs: &Arc<Runs>, invocation: &Invocation) -> Result<(), Problem> {
    match &invocation.attempt {
        Some(attempt) if attempt.may_be_recovered => amend(runs, invocation, Run::note_job).await,
        _ => Ok(()),
    }
}

/// Changes the run, if this is still its attempt.
async fn amend(
    runs: &Arc<Runs>,
    invocation: &Invocation,
    change: fn(&mut Run),
) -> Result<(), Problem> {
    let Attempt { key, number, .. } = invocation.attempt.clone().ok_or(Kind::Internal)?;
    let turn = Turn::of(&Owner::of(&invocation.caller)).finishing();
    runs.write(turn, async move |_, tx| {
        let run = tx.run(&key).await?.filter(|it| it.is_at(number));
        let mut run = run.ok_or_else(superseded)?;
        change(&mut run);
        Ok(tx.save(&run).await?)
    })
    .await
}

/// For an attempt that has lost its lease to another.
pub(super) fn superseded() -> Problem {
    Problem::unavailable("The call has ended, or another attempt has taken it over.")
}

/// Frees the key of a call that was refused although its claim may have been committed.
pub(super) fn withdraw(runs: &Arc<Runs>, live: Live, run: Run, refusal: Problem) {
    let report = Report {
        run,
        outcome: Outcome::NothingHappened(refusal),
        notes: Map::new(),
        secret: false,
        is_half_done: false,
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
    /// Whether the handler was seen to have an effect, whatever it says.
    is_half_done: bool,
    in_shutdown: bool,
}

enum Reported {
    Answer(Answer),
    /// An immediate call, which awaits its recovery.
    Doubt(Box<Run>),
}

/// An error means that the store failed, and that this can be tried again.
async fn record(runs: &Arc<Runs>, report: &Arc<Report>) -> Result<Reported, Problem> {
    let (run, report) = (&report.run, Arc::clone(report));
    let mut turn = Turn::of(&run.owner).finishing();
    if run.held() == 0 && run.approval_id.is_none() && !run.is_task() {
        turn = turn.only(&run.id);
    }
    runs.write(turn, async move |runs, tx| report.write(runs, tx).await)
        .await
}

impl Report {
    async fn write(&self, runs: &Runs, tx: &mut Tx) -> Result<Reported, Problem> {
        let Some(mut run) = tx.run(&self.run.id).await? else {
            return Ok(Reported::Answer(self.without_run().into()));
        };
        if !run.is_at(self.run.attempt()) {
            return Ok(Reported::Answer(self.too_late(run)));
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
                if self.is_half_done || *problem == stopping() && is_durable(runs, &run) {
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
            let answer = end(runs, tx, &mut run, ending, &self.notes).await?;
            return Ok(match run.is_recovering() && !run.is_task() {
                true => Reported::Doubt(Box::new(run)),
                false => Reported::Answer(answer),
            });
        }
        let backoff = runs.backoff(run.spent());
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
        Ok(Reported::Answer(answer_of(run, false)))
    }

    /// The run has ended and left no key, or was erased. The handler's own word stands. Without one,
    /// a key is gone only because its recovery found no effect.
    fn without_run(&self) -> Result<Value, Problem> {
        match &self.outcome {
            Outcome::Succeeded(output) => Ok(output.clone()),
            Outcome::Failed(problem) | Outcome::NothingHappened(problem) => Err(problem.clone()),
            Outcome::Unknown if self.run.key.is_some() && self.run.has_recovery_left() => {
                Err(never())
            }
            _ => Err(Kind::unknown(self.run.mutation).into()),
        }
    }

    /// Another process has taken the lease, and what it made of that stands. Or else an earlier
    /// commit of this report was not confirmed, and its secret is still owed.
    fn too_late(&self, run: Run) -> Answer {
        if run.is_recovering() {
            return Err(undecided()).into();
        }
        // A recovery counts as an attempt, and may have shown the secret to a repeat.
        let is_own = self.secret
            && (run.status(), run.attempt()) == (TaskStatus::Succeeded, self.run.attempt());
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
    if has_attempts_left(runs, run) && problem.is_passing() {
        return Ok(None);
    }
    if !run.is_uncertain() {
        release(tx, run).await?;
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
