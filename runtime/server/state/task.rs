//! Takes a task that is due through the checks before an attempt, and cancels one.

use std::sync::Arc;

use serde_json::Value;
use tracing::Instrument;

use super::attempt::{LONGEST_BACKOFF, Live};
use super::ending::Ending;
use super::gate::Gate;
use crate::problem::Kind;
use crate::server::engine::{Endpoint, Engine};
use crate::server::request_id;
use crate::server::table::Bound;
use crate::server::tenancy::Tenancy;
use crate::store::Run;
use crate::validator::Budget;
use crate::{Caller, CallerKind, Decision, Problem, TaskStatus};

/// What the checks that need no transaction have found.
struct Checked {
    caller: Caller,
    bound: Bound,
    /// With the input as it is shown. Only before the first attempt: later ones keep its approval
    /// and its reservation.
    decision: Option<(Decision, Value)>,
}

impl Engine {
    /// Makes the next attempt of a task that was `seen` to be due, unless another process has.
    ///
    /// An error means that the store failed, and that the task is as it was.
    pub(super) async fn deliver(self: &Arc<Self>, seen: Run, live: Live) -> Result<(), Problem> {
        let span = request_id::span(&seen.request_id);
        self.attempt_if_due(seen, live).instrument(span).await
    }

    async fn attempt_if_due(self: &Arc<Self>, seen: Run, live: Live) -> Result<(), Problem> {
        let store = self.store()?;
        let Some(endpoint) = self.endpoint(&seen.operation) else {
            return Ok(());
        };
        let mut input = store.input(&seen.id).await?.unwrap_or_default();
        let mut checked = match input.is_object() {
            true => self.check(endpoint, &seen, &mut input).await,
            false => Err(Kind::Internal.because("The task's stored input can't be read.")),
        };

        let mut tx = store.write_for(&seen.owner).await?;
        let now = tx.now;
        let unchanged = |run: &Run| {
            (run.status, run.attempt, run.due_at) == (seen.status, seen.attempt, seen.due_at)
                && run.owner == seen.owner
                && run.due_at.is_some_and(|due| due <= now)
        };
        let Some(mut run) = tx.run(&seen.id).await?.filter(unchanged) else {
            return Ok(());
        };
        if run.status == TaskStatus::Running {
            run.uncertain = true;
            if !self.has_attempts_left(&run) {
                return self.end_now(tx, &mut run, Ending::Unknown).await;
            }
        }
        if let Some((decision, shown)) = checked.as_mut().ok().and_then(|it| it.decision.take()) {
            (endpoint.describe_node(&mut tx, &mut run, &input, &shown)).await?;
            match self
                .gate(&mut tx, &mut run, decision, (&input, &shown))
                .await?
            {
                Gate::Open => tx.keep_whole_input(&run, &input).await?,
                Gate::Refused(problem) => checked = Err(problem),
                Gate::Waiting => {
                    tx.save(&run).await?;
                    return Ok(tx.commit().await?);
                }
            }
        }
        match checked {
            Ok(Checked { caller, bound, .. }) => {
                self.begin_attempt(tx, &mut run).await?;
                let (id, attempt) = (run.id.clone(), run.attempt);
                let answer = live.run(endpoint, caller, run, bound).await;
                let code = answer.result.as_ref().err().map(Problem::code);
                let (operation, receipt) = (&endpoint.descriptor.id, &answer.receipt);
                tracing::info!(operation, id, attempt, code, receipt, "attempt");
                Ok(())
            }
            Err(problem)
                if matches!(problem.kind(), Some(Kind::Unavailable | Kind::RateLimited)) =>
            {
                // No attempt is spent. The wait grows with the task's age instead.
                let wait = (tx.now.since(run.created_at) / 4).min(LONGEST_BACKOFF);
                run.status = TaskStatus::Queued;
                run.due_at = Some(tx.now.plus(wait.max(self.limits.backoff)));
                tx.save(&run).await?;
                Ok(tx.commit().await?)
            }
            Err(problem) => self.end_now(tx, &mut run, Ending::NotRun(problem)).await,
        }
    }

    async fn check(
        &self,
        endpoint: &Endpoint,
        task: &Run,
        input: &mut Value,
    ) -> Result<Checked, Problem> {
        let holder = self.holder(task).await?;
        let half_done = task.uncertain || task.status == TaskStatus::Running;
        let mut caller = holder
            // Work that may be half done is finished, even for a caller who has gone.
            .or_else(|| half_done.then(|| task.owner.caller(task.kind)))
            .ok_or_else(|| Kind::Unauthenticated.because("The task's credential was revoked."))?;
        if task.kind == CallerKind::Agent {
            caller = caller.into_agent();
        }
        let first = task.attempt == 0;
        if first {
            caller = endpoint.authorise(Some(caller))?;
        }
        let (bound, decision) = if first && task.node_id.is_some() {
            let (bound, decision) = self.examine_node(endpoint, task, &caller, input).await?;
            (bound, Some(decision))
        } else if first {
            endpoint.input.still_admits(input)?;
            let bound = endpoint.bind(input)?;
            (bound, Some(self.decide(endpoint, &caller, input).await?))
        } else {
            (endpoint.bind(input)?, None)
        };
        let shown = || endpoint.input.masked(input, true, &Budget::default());
        Ok(Checked {
            caller,
            bound,
            decision: decision
                .map(|it| shown().map(|shown| (it, shown)))
                .transpose()?,
        })
    }

    /// The task's caller as it is now, or `None` if its credential no longer stands for it.
    async fn holder(&self, task: &Run) -> Result<Option<Caller>, Problem> {
        let asking = async { self.authenticator.holder_of(&task.credential).await };
        let holder = self.consult("authenticator", asking).await?;
        let has_tenant = holder.as_ref().is_some_and(|it| it.tenant().is_some());
        if task.owner.tenant.is_none() && (has_tenant || self.tenancy == Tenancy::Always) {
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

    /// Ends a task that has had no effect. Any other is asked to stop, and its handler decides.
    pub(super) async fn cancel(&self, seen: &Run) -> Result<Option<Run>, Problem> {
        let id = &seen.id;
        let mut tx = self.store()?.write_for(&seen.owner).await?;
        let mut task = match tx.run(id).await? {
            Some(task) if task.ended_at.is_none() => task,
            ended => return Ok(ended),
        };
        task.cancel_requested = true;
        if let (Some(plan_id), None) = (&task.plan_id, &task.node_id) {
            return self.cancel_plan(tx, &task, plan_id).await;
        }
        if task.status != TaskStatus::Running && !task.uncertain {
            self.end_now(tx, &mut task, Ending::cancelled()).await?;
        } else {
            tx.save(&task).await?;
            tx.commit().await?;
            if let Some(cancellation) = self.live().get(id) {
                cancellation.cancel();
            }
        }
        Ok(Some(task))
    }
}
