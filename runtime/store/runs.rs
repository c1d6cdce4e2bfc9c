//! Runs: each call that keeps state, immediate or durable, from its admission to its answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, Executor, Row, ValueRef};

use super::{
    Owner, Store, Stored, Time, Tx, flag, legible, signed, sought, to_word, unsigned, word,
};
use crate::problem::Kind;
use crate::{CallerKind, Problem, TaskStatus};

#[derive(Clone)]
pub(crate) struct Run {
    pub id: String,
    pub operation: String,
    pub owner: Owner,
    pub kind: CallerKind,
    pub credential: String,
    pub key: Option<String>,
    /// Of the request that began it.
    pub request_id: String,
    /// Of the input as it came, with its defaults, and with its `writeOnly` values hidden too.
    pub sent_hash: String,
    pub filled_hash: String,
    pub shown_hash: String,
    /// Whether those are of its numbers as they were written, and not of the nearest floats.
    pub exact: bool,
    /// What its record said, since a later contract may lack the operation.
    pub durable: bool,
    pub mutation: bool,
    pub receipted: bool,
    /// The plan that it applies, or, with a `node_id`, that it is a node of.
    pub plan_id: Option<String>,
    pub node_id: Option<String>,
    pub created_at: Time,
    pub status: TaskStatus,
    /// How often a handler was started. Only the latest attempt can record a result.
    pub attempt: u32,
    /// Whether an attempt may have had an effect that no result accounts for.
    pub uncertain: bool,
    pub cancel_requested: bool,
    /// When it next needs a worker: its turn, or the end of its lease or of its approval.
    pub due_at: Option<Time>,
    pub price: u64,
    /// The credits that are reserved for it.
    pub held: u64,
    pub approval_id: Option<String>,
    pub approver: Option<String>,
    pub answer: Option<Recorded>,
    pub receipt_id: Option<String>,
    pub ended_at: Option<Time>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Recorded {
    Output(Value),
    Problem(Problem),
}

pub(super) fn read(row: &AnyRow) -> Stored<Run> {
    let time = |column| Ok::<_, sqlx::Error>(row.try_get::<Option<i64>, _>(column)?.map(Time));
    let mutation = flag(row, "mutation")?;
    let answer = match row.try_get_raw("answer")?.is_null() {
        true => None,
        false => Some(legible(row, "answer")?.unwrap_or_else(|| illegible(mutation))),
    };
    Ok(Run {
        id: row.try_get("id")?,
        operation: row.try_get("operation")?,
        owner: Owner::read(row, "caller")?,
        kind: word(row, "kind")?,
        credential: row.try_get("credential")?,
        key: row.try_get("call_key")?,
        request_id: row.try_get("request_id")?,
        sent_hash: row.try_get("sent_hash")?,
        filled_hash: row.try_get("filled_hash")?,
        shown_hash: row.try_get("shown_hash")?,
        exact: flag(row, "exact")?,
        durable: flag(row, "durable")?,
        mutation,
        receipted: flag(row, "receipted")?,
        plan_id: row.try_get("plan_id")?,
        node_id: row.try_get("node_id")?,
        created_at: Time(row.try_get("created_at")?),
        status: word(row, "status")?,
        attempt: row.try_get::<i64, _>("attempt")?.try_into()?,
        uncertain: flag(row, "uncertain")?,
        cancel_requested: flag(row, "cancel_requested")?,
        due_at: time("due_at")?,
        price: unsigned(row.try_get("price")?),
        held: unsigned(row.try_get("held")?),
        approval_id: row.try_get("approval_id")?,
        approver: row.try_get("approver")?,
        answer,
        receipt_id: row.try_get("receipt_id")?,
        ended_at: time("ended_at")?,
    })
}

/// Stands for an answer that is lost. The call has ended, so it is not one to repeat.
fn illegible(mutation: bool) -> Recorded {
    let kind = if mutation {
        Kind::OutcomeUnknown
    } else {
        Kind::Internal
    };
    Recorded::Problem(kind.because("The call has ended, but its stored answer can't be read."))
}

type Select<'q> = Query<'q, Any, AnyArguments>;

async fn one(
    database: impl Executor<'_, Database = Any>,
    select: Select<'_>,
) -> Stored<Option<Run>> {
    let found = select.fetch_optional(database).await?;
    found.as_ref().map(read).transpose()
}

fn by_id(id: &str) -> Select<'_> {
    sqlx::query("SELECT * FROM opgen_runs WHERE id = $1").bind(sought(id))
}

/// The owner's own run, or else that of its name from before it had a tenant.
///
/// Two statements, since PostgreSQL answers one about both by reading the whole table.
async fn by_key(sql: &mut AnyConnection, owner: &Owner, key: &str) -> Stored<Option<Run>> {
    let select = |tenant: &str| {
        sqlx::query("SELECT * FROM opgen_runs WHERE tenant = $1 AND caller = $2 AND call_key = $3")
            .bind(tenant)
            .bind(&owner.name)
            .bind(key)
    };
    match one(&mut *sql, select(owner.column())).await? {
        None if owner.tenant.is_some() => one(sql, select("")).await,
        found => Ok(found),
    }
}

impl Store {
    pub async fn run(&self, id: &str) -> Stored<Option<Run>> {
        one(&self.readers, by_id(id)).await
    }

    pub async fn run_with_key(&self, owner: &Owner, key: &str) -> Stored<Option<Run>> {
        by_key(&mut *self.readers.acquire().await?, owner, key).await
    }

    /// The first `limit` tasks of these operations that have `status` and are due.
    pub async fn due_tasks(
        &self,
        status: TaskStatus,
        operations: &[&str],
        limit: usize,
    ) -> Stored<Vec<Run>> {
        // A list as text, since the databases share no way to bind one. Ids have no spaces.
        let due = sqlx::query(
            "SELECT * FROM opgen_runs
             WHERE durable = 1 AND status = $1 AND due_at <= $2
               AND replace($3, ' ' || operation || ' ', '') <> $3
             ORDER BY due_at LIMIT $4",
        )
        .bind(to_word(status))
        .bind(self.now().0)
        .bind(format!(" {} ", operations.join(" ")))
        .bind(signed(limit));
        due.fetch_all(&self.readers)
            .await?
            .iter()
            .map(read)
            .collect()
    }

    /// The ids of immediate runs whose lease has ended, and of tasks whose approval has expired.
    pub async fn overdue(&self) -> Stored<Vec<String>> {
        let overdue = sqlx::query_scalar(
            "SELECT id FROM opgen_runs WHERE durable = 0 AND status = 'running' AND due_at <= $1
             UNION ALL
             SELECT id FROM opgen_runs
             WHERE durable = 1 AND status = 'awaiting_approval' AND due_at <= $1",
        );
        Ok(overdue.bind(self.now().0).fetch_all(&self.readers).await?)
    }

    /// A task's input, unless the task has ended or the input can't be read.
    pub async fn input(&self, run_id: &str) -> Stored<Option<Value>> {
        let select = sqlx::query("SELECT input FROM opgen_inputs WHERE run_id = $1").bind(run_id);
        let found = select.fetch_optional(&self.readers).await?;
        found.map_or(Ok(None), |row| legible(&row, "input"))
    }
}

impl Tx<'_> {
    pub async fn run(&mut self, id: &str) -> Stored<Option<Run>> {
        one(&mut *self.sql, by_id(id)).await
    }

    pub async fn run_with_key(&mut self, owner: &Owner, key: &str) -> Stored<Option<Run>> {
        by_key(&mut self.sql, owner, key).await
    }

    /// Inserts the run, or updates what can change of it.
    pub async fn save(&mut self, run: &Run) -> Stored<()> {
        sqlx::query(
            "INSERT INTO opgen_runs (id, operation, caller, kind, credential, sent_hash,
                 filled_hash, shown_hash, durable, mutation, receipted, created_at, call_key,
                 status, attempt, uncertain, cancel_requested, due_at, price, held, approval_id,
                 approver, answer, receipt_id, ended_at, plan_id, node_id, request_id, tenant,
                 exact)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
                 $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30)
             ON CONFLICT (id) DO UPDATE SET call_key = $13, status = $14, attempt = $15,
                 uncertain = $16, cancel_requested = $17, due_at = $18, price = $19, held = $20,
                 approval_id = $21, approver = $22, answer = $23, receipt_id = $24,
                 ended_at = $25",
        )
        .bind(&run.id)
        .bind(&run.operation)
        .bind(&run.owner.name)
        .bind(to_word(run.kind))
        .bind(&run.credential)
        .bind(&run.sent_hash)
        .bind(&run.filled_hash)
        .bind(&run.shown_hash)
        .bind(i64::from(run.durable))
        .bind(i64::from(run.mutation))
        .bind(i64::from(run.receipted))
        .bind(run.created_at.0)
        .bind(&run.key)
        .bind(to_word(run.status))
        .bind(i64::from(run.attempt))
        .bind(i64::from(run.uncertain))
        .bind(i64::from(run.cancel_requested))
        .bind(run.due_at.map(|time| time.0))
        .bind(signed(run.price))
        .bind(signed(run.held))
        .bind(&run.approval_id)
        .bind(&run.approver)
        .bind(run.answer.as_ref().map(serde_json::to_string).transpose()?)
        .bind(&run.receipt_id)
        .bind(run.ended_at.map(|time| time.0))
        .bind(&run.plan_id)
        .bind(&run.node_id)
        .bind(&run.request_id)
        .bind(run.owner.column())
        .bind(i64::from(run.exact))
        .execute(&mut *self.sql)
        .await?;
        self.follow_node(run).await
    }

    pub async fn forget(&mut self, run: &Run) -> Stored<()> {
        let delete = sqlx::query("DELETE FROM opgen_runs WHERE id = $1").bind(&run.id);
        delete.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// `sensitive` says that the input holds a `writeOnly` value.
    pub async fn keep_input(&mut self, run_id: &str, input: &Value, sensitive: bool) -> Stored<()> {
        sqlx::query("INSERT INTO opgen_inputs (run_id, input, sensitive) VALUES ($1, $2, $3)")
            .bind(run_id)
            .bind(input.to_string())
            .bind(i64::from(sensitive))
            .execute(&mut *self.sql)
            .await?;
        Ok(())
    }

    pub async fn erase_input(&mut self, run_id: &str) -> Stored<()> {
        let delete = sqlx::query("DELETE FROM opgen_inputs WHERE run_id = $1 RETURNING sensitive");
        for row in delete.bind(run_id).fetch_all(&mut *self.sql).await? {
            self.erased_secret |= flag(&row, "sensitive")?;
        }
        Ok(())
    }
}
