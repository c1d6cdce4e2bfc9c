//! Runs as rows, and the inputs of tasks.

use serde_json::Value;

use super::{Excuse, Hashes, Progress, Recorded, Role, Run, State};
use crate::TaskStatus;
use crate::app::{self, Trace};
use crate::contract::problem::Kind;
use crate::store::reader::Reader;
use crate::store::sql::{Row, sought, sql, word};
use crate::store::{Owner, Store, Stored, Time, Turn, Tx};

/// A call whose outcome nobody has settled. A plan's task has no effect of its own.
pub(in crate::store) const IS_UNKNOWN: &str =
    "uncertain = 1 AND ended_at IS NOT NULL AND (plan_id IS NULL OR node_id IS NOT NULL)";

pub(super) fn read(row: &Row) -> Stored<Run> {
    let role = match (row.get("plan_id")?, row.get("node_id")?) {
        (Some(plan), Some(node)) => Role::Node { plan, node },
        (Some(plan), None) => Role::Plan(plan),
        (None, _) if row.get("durable")? => Role::Task,
        (None, _) => Role::Call,
    };
    let (mutation, created_at) = (row.get("mutation")?, row.get("created_at")?);
    let time = |column| {
        row.get::<Option<Time>>(column)
            .map(|it| it.unwrap_or(created_at))
    };
    // The call has ended, so it is not one to repeat.
    let lost = || {
        Recorded::Problem(
            Kind::unknown(mutation)
                .because("The call has ended, but its stored answer can't be read."),
        )
    };
    let state = match row.word("status")? {
        status @ (TaskStatus::Succeeded | TaskStatus::Failed | TaskStatus::Cancelled) => {
            State::Ended {
                status,
                answer: row.legible("answer").unwrap_or_else(lost),
                receipt_id: row.get("receipt_id")?,
                at: time("ended_at")?,
            }
        }
        status if matches!(role, Role::Plan(_)) => State::Following {
            awaits_approval: status == TaskStatus::AwaitingApproval,
        },
        TaskStatus::Queued => State::Queued {
            due: time("due_at")?,
        },
        TaskStatus::AwaitingApproval => State::AwaitingApproval {
            until: time("due_at")?,
        },
        TaskStatus::Running if let Some(tries) = row.get::<u64>("recoveries")?.checked_sub(1) => {
            State::Recovering {
                due: time("due_at")?,
                tries: tries.try_into()?,
            }
        }
        TaskStatus::Running => State::Running {
            lease: time("due_at")?,
            excuse: row.word("excuse")?,
        },
    };
    Ok(Run {
        id: row.get("id")?,
        role,
        operation: row.get("operation")?,
        owner: Owner::read(row, "caller")?,
        kind: row.word("kind")?,
        credential: row.get("credential")?,
        key: row.get("call_key")?,
        request_id: row.get("request_id")?,
        trace: row
            .get::<Option<String>>("trace")?
            .and_then(|it| Trace::from_text(&it)),
        changed_at: time("changed_at")?,
        reported: row
            .get::<Option<String>>("progress")?
            .and_then(|it| serde_json::from_str(&it).ok()),
        hashes: Hashes {
            sent: row.get("sent_hash")?,
            filled: row.get("filled_hash")?,
            shown: row.get("shown_hash")?,
            exact: row.get("exact")?,
        },
        mutation,
        receipted: row.get("receipted")?,
        created_at,
        price: row.get("price")?,
        approval_id: row.get("approval_id")?,
        approver: row.get("approver")?,
        parent: row
            .get::<Option<String>>("parent")?
            .and_then(|it| serde_json::from_str(&it).ok()),
        not_before: row.get("not_before")?,
        progress: Progress {
            state,
            attempt: row.get::<u64>("attempt")?.try_into()?,
            spared: row.get::<u64>("spared")?.try_into()?,
            deaths: row.get::<u64>("deaths")?.try_into()?,
            uncertain: row.get("uncertain")?,
            cancel_requested: row.get("cancel_requested")?,
            recoverable: row.get("recoverable")?,
            admitted: row.get("admitted")?,
            has_jobs: row.get("has_jobs")?,
            held: row.get("held")?,
        },
    })
}

impl Reader {
    pub async fn run(&self, id: &str) -> Stored<Option<Run>> {
        self.first(
            sql!("SELECT * FROM opgen_runs WHERE id = $1"; sought(id)),
            read,
        )
        .await
    }

    /// The owner's own run, or else that of its name from before it had a tenant.
    ///
    /// Two statements, since PostgreSQL answers one about both by reading the whole table.
    pub async fn run_with_key(&self, owner: &Owner, key: &str) -> Stored<Option<Run>> {
        let select = "SELECT * FROM opgen_runs WHERE tenant = $1 AND caller = $2 AND call_key = $3";
        let within = |tenant| self.seek(sql!(select; tenant, owner.name, key), read);
        match within(owner.column()).await? {
            None if owner.tenant.is_some() => within("").await,
            found => Ok(found),
        }
    }

    /// The task that applies the plan, and the run of each node whose turn has come.
    pub async fn runs_of_plan(&self, id: &str) -> Stored<Vec<Run>> {
        self.all(
            sql!("SELECT * FROM opgen_runs WHERE plan_id = $1"; sought(id)),
            read,
        )
        .await
    }

    pub async fn task_of_plan(&self, id: &str) -> Stored<Option<Run>> {
        let select = "SELECT * FROM opgen_runs WHERE plan_id = $1 AND node_id IS NULL";
        self.first(sql!(select; id), read).await
    }

    /// Those whose outcome is unknown, by their ids.
    pub async fn unknown_runs(&self, after: &str, limit: u64) -> Stored<Vec<Run>> {
        let select =
            format!("SELECT * FROM opgen_runs WHERE {IS_UNKNOWN} AND id > $1 ORDER BY id LIMIT $2");
        self.all(sql!(select; sought(after), limit), read).await
    }

    /// A task's input, unless the task has ended or the input can't be read.
    pub async fn input(&self, run_id: &str) -> Stored<Option<Value>> {
        let select = sql!("SELECT input FROM opgen_inputs WHERE run_id = $1"; run_id);
        Ok(self
            .first(select, |row| Ok(row.legible("input")))
            .await?
            .flatten())
    }
}

impl Store {
    /// Deletes some of the runs and approvals that ended before `cutoff`. Says whether it found any.
    ///
    /// A run whose outcome is unknown stays, so that its key never runs again. A plan's runs stay
    /// as long as the plan, and the plan as long as such a run.
    pub async fn purge(&self, cutoff: Time) -> Stored<bool> {
        self.write(Turn::about("the purge"), async move |tx| {
            let mut deleted = 0;
            for statement in [
                "DELETE FROM opgen_plans WHERE id IN
             (SELECT id FROM opgen_plans WHERE ended_at < $1
                AND NOT EXISTS (SELECT 1 FROM opgen_runs
                                WHERE plan_id = opgen_plans.id AND uncertain = 1)
              LIMIT 500)",
                "DELETE FROM opgen_runs WHERE id IN
             (SELECT id FROM opgen_runs run WHERE ended_at < $1 AND uncertain = 0
                AND NOT EXISTS (SELECT 1 FROM opgen_plans WHERE opgen_plans.id = run.plan_id)
              LIMIT 500)",
                "DELETE FROM opgen_approvals WHERE id IN
             (SELECT id FROM opgen_approvals WHERE expires_at < $1 LIMIT 500)",
                "DELETE FROM opgen_erasures WHERE erased_at < $1",
                // No process has a webhook to send these to any longer.
                "DELETE FROM opgen_events WHERE id IN
                    (SELECT id FROM opgen_events WHERE due_at < $1 LIMIT 500)",
            ] {
                deleted += tx.change(sql!(statement; cutoff)).await?;
            }
            Ok(deleted > 0)
        })
        .await
    }
}

impl Tx {
    /// Inserts the run, or updates what can change of it. A node's plan follows it.
    pub async fn save(&mut self, run: &Run) -> Stored<()> {
        self.upsert(run).await?;
        let Role::Node { plan, .. } = &run.role else {
            return Ok(());
        };
        let waiting = "SELECT id FROM opgen_runs
            WHERE plan_id = $1 AND node_id IS NOT NULL AND status = 'awaiting_approval'";
        let awaits = self.any(sql!(waiting; plan)).await?;
        match self.task_of_plan(plan).await?.filter(|it| !it.has_ended()) {
            Some(mut task) if awaits != (task.status() == TaskStatus::AwaitingApproval) => {
                task.follow(awaits);
                self.upsert(&task).await
            }
            _ => Ok(()),
        }
    }

    /// A node's hashes, and what its record says, are known only at its turn.
    async fn upsert(&mut self, run: &Run) -> Stored<()> {
        let upsert = "INSERT INTO opgen_runs (id, operation, caller, kind, credential, sent_hash,
                 filled_hash, shown_hash, durable, mutation, receipted, created_at, call_key,
                 status, attempt, uncertain, cancel_requested, due_at, price, held, approval_id,
                 approver, answer, receipt_id, ended_at, plan_id, node_id, request_id, tenant,
                                  exact, spared, deaths, excuse, trace, changed_at, progress, recoverable, recoveries,
                 admitted, parent, not_before, has_jobs)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
                 $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32, $33, $34,
                 $35, $36, $37, $38, $39, $40, $41, $42)
             ON CONFLICT (id) DO UPDATE SET (call_key, status, attempt, uncertain, cancel_requested,
                 due_at, price, held, approval_id, approver, answer, receipt_id, ended_at, sent_hash,
                 filled_hash, shown_hash, mutation, receipted, spared, deaths, excuse, changed_at,
                 progress, recoverable, recoveries, admitted, has_jobs) =
             (excluded.call_key, excluded.status, excluded.attempt, excluded.uncertain,
                 excluded.cancel_requested, excluded.due_at, excluded.price, excluded.held,
                 excluded.approval_id, excluded.approver, excluded.answer, excluded.receipt_id,
                 excluded.ended_at, excluded.sent_hash, excluded.filled_hash, excluded.shown_hash,
                 excluded.mutation, excluded.receipted, excluded.spared, excluded.deaths,
                 excluded.excuse, excluded.changed_at, excluded.progress, excluded.recoverable,
                 excluded.recoveries, excluded.admitted, excluded.has_jobs)";
        let excuse = match run.progress.state {
            State::Running { excuse, .. } => excuse,
            _ => Excuse::None,
        };
        let (answer, receipt_id, ended_at) = match &run.progress.state {
            State::Ended {
                answer,
                receipt_id,
                at,
                ..
            } => (
                Some(serde_json::to_string(answer)?),
                receipt_id.as_ref(),
                Some(at),
            ),
            _ => (None, None, None),
        };
        let reported = run.reported.as_ref().filter(|_| run.is_at(run.attempt()));
        let reported = reported.map(serde_json::to_string).transpose()?;
        let parent = run.parent.as_ref().map(serde_json::to_string).transpose()?;
        let (hashes, progress) = (&run.hashes, &run.progress);
        let upsert = sql!(upsert; run.id, run.operation, run.owner.name, word(run.kind),
            run.credential, hashes.sent, hashes.filled, hashes.shown, run.is_task(), run.mutation,
            run.receipted, run.created_at, run.key, word(run.status()), u64::from(progress.attempt),
            progress.uncertain, progress.cancel_requested, run.due_at(), run.price, progress.held,
            run.approval_id, run.approver, answer, receipt_id, ended_at, run.plan_id(),
            run.node_id(), run.request_id, run.owner.column(), hashes.exact,
            u64::from(progress.spared), u64::from(progress.deaths), word(excuse),
            run.trace.as_ref().map(Trace::text), self.now, reported,
            progress.recoverable, run.recoveries().map_or(0, |it| u64::from(it) + 1), progress.admitted,
            parent, run.not_before, progress.has_jobs);
        self.execute(upsert).await
    }

    /// Extends the lease of an attempt that is still running. It needs no turn, and passes over a
    /// run that another transaction is changing.
    pub async fn renew(
        &mut self,
        (id, attempt): (&str, u32),
        lease: Time,
        excuse: Excuse,
        progress: Option<&app::Progress>,
    ) -> Stored<()> {
        let update = format!(
            "UPDATE opgen_runs SET due_at = $3, excuse = $4, progress = $5 WHERE id = (SELECT id FROM opgen_runs
                 WHERE id = $1 AND attempt = $2 AND status = 'running' {})",
            self.group().dialect.skip_locked
        );
        let progress = progress.map(serde_json::to_string).transpose()?;
        self.execute(sql!(update; id, u64::from(attempt), lease, word(excuse), progress))
            .await
    }

    /// The ids of the running tasks that are asked to cancel.
    pub async fn cancelling(&mut self) -> Stored<Vec<String>> {
        let select = "SELECT id FROM opgen_runs
            WHERE durable = 1 AND status = 'running' AND due_at IS NOT NULL AND cancel_requested = 1";
        self.all(sql!(select), |row| row.get("id")).await
    }

    pub async fn forget(&mut self, run: &Run) -> Stored<()> {
        self.execute(sql!("DELETE FROM opgen_runs WHERE id = $1"; run.id))
            .await
    }

    /// `sensitive` says that the input holds a `writeOnly` value.
    pub async fn keep_input(&mut self, run_id: &str, input: &Value, sensitive: bool) -> Stored<()> {
        let insert = "INSERT INTO opgen_inputs (run_id, input, sensitive) VALUES ($1, $2, $3)";
        self.execute(sql!(insert; run_id, input.to_string(), sensitive))
            .await
    }

    pub async fn replace_input(&mut self, run_id: &str, input: &Value) -> Stored<()> {
        let update = "UPDATE opgen_inputs SET input = $2 WHERE run_id = $1";
        self.execute(sql!(update; run_id, input.to_string())).await
    }

    /// And with it the results of its steps.
    pub async fn erase_input(&mut self, run_id: &str) -> Stored<()> {
        let delete = sql!("DELETE FROM opgen_inputs WHERE run_id = $1 RETURNING sensitive"; run_id);
        self.erased_secret |= self.first(delete, |row| row.get("sensitive")).await? == Some(true);
        self.execute(sql!("DELETE FROM opgen_steps WHERE run_id = $1"; run_id))
            .await
    }
}
