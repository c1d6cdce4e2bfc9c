//! One attempt of a run: its handler under a lease, until the outcome is in the store.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::admit::answer_of;
use super::ending::Ending;
use crate::contract::Timing;
use crate::problem::Kind;
use crate::server::call::Answer;
use crate::server::context::Attempt;
use crate::server::engine::{Endpoint, Engine};
use crate::server::outcome::{self, Outcome};
use crate::server::table::Bound;
use crate::store::{ApprovalStatus, Run, Stored, Tx};
use crate::{Caller, Context, Problem, TaskStatus};

/// The wait before asking a store that has failed again.
pub(super) const STORE_RETRY: Duration = Duration::from_millis(500);
pub(super) const LONGEST_BACKOFF: Duration = Duration::from_secs(10 * 60);

/// Marks a run as this process's own, so that it never takes the run for abandoned.
pub(super) struct Live {
    pub engine: Arc<Engine>,
    id: String,
    cancellation: CancellationToken,
}

impl Drop for Live {
    fn drop(&mut self) {
        self.engine.live().remove(&self.id);
    }
}

impl Live {
    /// `None` if this process is working on the run already.
    pub fn enter(engine: &Arc<Engine>, id: &str) -> Option<Self> {
        let mut live = engine.live();
        if live.contains_key(id) {
            return None;
        }
        let cancellation = CancellationToken::new();
        live.insert(id.to_owned(), cancellation.clone());
        Some(Self {
            engine: Arc::clone(engine),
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
        let engine = Arc::clone(&self.engine);
        if run.cancel_requested {
            self.cancellation.cancel();
        }
        // On a task of its own, so that a handler which blocks its thread keeps the lease.
        let renewing = renew(Arc::clone(&engine), run.clone(), self.cancellation.clone());
        let lease = AbortOnDropHandle::new(tokio::spawn(renewing));
        let attempt = Attempt {
            key: run.id.clone(),
            number: run.attempt,
            price: run.held,
            cancellation: self.cancellation.clone(),
        };
        let context = Context::new(
            &engine,
            endpoint,
            caller,
            run.request_id.clone(),
            Some(attempt),
        );
        let limits = &engine.limits;
        let time = if endpoint.descriptor.task == Timing::Durable {
            limits.task_timeout
        } else {
            limits.timeout
        };
        let report = Report {
            outcome: outcome::run(bound, &context, time).await,
            notes: context.notes().clone(),
            secret: endpoint.descriptor.secret,
            run,
        };
        if let Ok(answer) = self.engine.record(&report).await {
            return answer;
        }
        // An answer that is not stored could be lost, so it is not given yet.
        let meanwhile = match &report.outcome {
            Outcome::NothingHappened(problem) => problem.clone(),
            _ if report.run.mutation => Kind::OutcomeUnknown
                .because("The answer could not be stored. Repeat the call with the same key."),
            _ => Problem::unavailable("The answer could not be stored."),
        };
        engine.running.spawn(async move {
            let _lease = lease;
            while self.engine.record(&report).await.is_err() {
                tokio::time::sleep(STORE_RETRY).await;
            }
            drop(self);
        });
        Err(meanwhile).into()
    }
}

/// Extends the lease for as long as the attempt is the run's latest, and passes a cancellation on.
async fn renew(engine: Arc<Engine>, attempt: Run, cancellation: CancellationToken) {
    loop {
        tokio::time::sleep(engine.limits.lease / 4).await;
        let renewal = async {
            let mut tx = engine.store()?.write_for(&attempt.owner).await?;
            let Some(mut run) = tx.run(&attempt.id).await?.filter(|it| is_in(it, &attempt)) else {
                return Ok(false);
            };
            if run.cancel_requested {
                cancellation.cancel();
            }
            run.due_at = Some(tx.now.plus(engine.limits.lease));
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
    run.status == TaskStatus::Running && run.attempt == attempt.attempt
}

/// What an attempt has to record.
struct Report {
    run: Run,
    outcome: Outcome,
    notes: Map<String, Value>,
    secret: bool,
}

impl Engine {
    /// Commits `tx` with the run's next attempt begun. Only then may the handler start.
    pub(super) async fn begin_attempt(&self, mut tx: Tx<'_>, run: &mut Run) -> Stored<()> {
        run.status = TaskStatus::Running;
        run.attempt += 1;
        run.due_at = Some(tx.now.plus(self.limits.lease));
        tx.save(run).await?;
        tx.commit_step(if run.durable { "attempt" } else { "claim" })
            .await
    }

    /// An error means that the store failed, and that this can be tried again.
    async fn record(&self, report: &Report) -> Result<Answer, Problem> {
        let mut tx = self.store()?.write_for(&report.run.owner).await?;
        let mut run = match tx.run(&report.run.id).await? {
            Some(run) if is_in(&run, &report.run) => run,
            // The lease ran out, and what another process made of that stands.
            Some(run) => return Ok(answer_of(run, false)),
            None => return Ok(Err(outcome::unknown(report.run.mutation)).into()),
        };
        let ending = match &report.outcome {
            Outcome::Succeeded(output) if report.secret => Some(Ending::Secret(output.clone())),
            Outcome::Succeeded(output) => Some(Ending::Succeeded(output.clone())),
            Outcome::Failed(problem) => Some(Ending::Failed(problem.clone())),
            Outcome::NothingHappened(problem) => {
                self.after_refusal(&mut tx, &mut run, problem).await?
            }
            Outcome::Unknown => {
                run.uncertain = true;
                (!self.has_attempts_left(&run)).then_some(Ending::Unknown)
            }
        };
        let answer = match ending {
            Some(ending) => self.end(&mut tx, &mut run, ending, &report.notes).await?,
            None => {
                let doubled = 2u32.saturating_pow(run.attempt.saturating_sub(1));
                let backoff = self.limits.backoff.saturating_mul(doubled);
                run.status = TaskStatus::Queued;
                run.due_at = Some(tx.now.plus(backoff.min(LONGEST_BACKOFF)));
                tx.save(&run).await?;
                answer_of(run, false)
            }
        };
        tx.commit_step(if report.run.durable {
            "result"
        } else {
            "answer"
        })
        .await?;
        Ok(answer)
    }

    pub(super) fn has_attempts_left(&self, run: &Run) -> bool {
        let may_repeat = run.durable && !(run.uncertain && self.runs_once(run));
        may_repeat && run.attempt < self.limits.max_attempts
    }

    /// How a run ends whose handler says that nothing happened, or `None` to try it again.
    async fn after_refusal(
        &self,
        tx: &mut Tx<'_>,
        run: &mut Run,
        problem: &Problem,
    ) -> Stored<Option<Ending>> {
        if run.cancel_requested && !run.uncertain {
            return Ok(Some(Ending::cancelled()));
        }
        if self.has_attempts_left(run) && problem.kind() != Some(Kind::NotImplemented) {
            return Ok(None);
        }
        if !run.uncertain {
            // The caller may repeat the call, with the same key and the same approval.
            run.key = None;
            if let Some(id) = run.approval_id.as_ref().filter(|_| !run.durable) {
                tx.mark(id, ApprovalStatus::Used, ApprovalStatus::Approved)
                    .await?;
            }
        }
        Ok(Some(Ending::NotRun(problem.clone())))
    }
}
