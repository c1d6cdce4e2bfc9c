//! Approvals, each bound to one caller, operation, input, key and price.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::any::AnyRow;
use sqlx::{Any, Executor, Row};

use super::{
    Owner, Run, Store, Stored, Time, Tx, legible, signed, sought, to_word, unsigned, word,
};

pub(crate) struct Approval {
    pub id: String,
    pub operation: String,
    pub owner: Owner,
    /// With its `writeOnly` values hidden.
    pub input: Value,
    /// Of the whole input as the policy saw it, however the caller spelt its files.
    pub judged_hash: String,
    pub price: u64,
    /// The task that waits for it.
    pub task_id: Option<String>,
    pub status: ApprovalStatus,
    pub reviewer: Option<String>,
    pub expires_at: Time,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ApprovalStatus {
    Pending,
    Approved,
    Denied,
    Used,
    /// It lapsed, was replaced, or its call no longer needs it.
    Closed,
}

fn read(row: &AnyRow) -> Stored<Approval> {
    let input: Option<Value> = legible(row, "input")?;
    Ok(Approval {
        id: row.try_get("id")?,
        operation: row.try_get("operation")?,
        owner: Owner::read(row, "caller")?,
        judged_hash: row.try_get("judged_hash")?,
        price: unsigned(row.try_get("price")?),
        task_id: row.try_get("task_id")?,
        // Nobody approves what can't be shown.
        status: match word(row, "status")? {
            ApprovalStatus::Pending if input.is_none() => ApprovalStatus::Closed,
            status => status,
        },
        input: input.unwrap_or_else(|| Map::new().into()),
        reviewer: row.try_get("reviewer")?,
        expires_at: Time(row.try_get("expires_at")?),
    })
}

async fn by_id(database: impl Executor<'_, Database = Any>, id: &str) -> Stored<Option<Approval>> {
    let select = sqlx::query("SELECT * FROM opgen_approvals WHERE id = $1").bind(sought(id));
    select
        .fetch_optional(database)
        .await?
        .as_ref()
        .map(read)
        .transpose()
}

impl Store {
    pub async fn approval(&self, id: &str) -> Stored<Option<Approval>> {
        by_id(&self.readers, id).await
    }

    /// Those of the tenant of `reviewer`, oldest first.
    pub async fn pending_approvals(&self, reviewer: &Owner) -> Stored<Vec<Approval>> {
        let select = sqlx::query(
            "SELECT * FROM opgen_approvals WHERE status = 'pending' AND tenant = $1 AND expires_at > $2
             ORDER BY created_at, id",
        );
        let select = select.bind(reviewer.column()).bind(self.now().0);
        let rows = select.fetch_all(&self.readers).await?;
        let mut approvals = rows.iter().map(read).collect::<Stored<Vec<_>>>()?;
        approvals.retain(|it| it.status == ApprovalStatus::Pending);
        Ok(approvals)
    }
}

impl Tx<'_> {
    pub async fn approval(&mut self, id: &str) -> Stored<Option<Approval>> {
        by_id(&mut *self.sql, id).await
    }

    /// The approvals of the same call as `run` that are pending or approved, newest first.
    pub async fn approvals_of(&mut self, run: &Run) -> Stored<Vec<Approval>> {
        let select = sqlx::query(
            "SELECT * FROM opgen_approvals
             WHERE caller = $1 AND input_hash = $2 AND call_key = $3 AND operation = $4
               AND tenant = $5 AND status IN ('pending', 'approved')
             ORDER BY created_at DESC",
        )
        .bind(&run.owner.name)
        .bind(&run.filled_hash)
        .bind(run.key.as_deref().unwrap_or_default())
        .bind(&run.operation)
        .bind(run.owner.column());
        select
            .fetch_all(&mut *self.sql)
            .await?
            .iter()
            .map(read)
            .collect()
    }

    /// The approvals in force that have `status` and are about this input, whatever their keys.
    pub async fn approvals_about(
        &mut self,
        (owner, operation, judged_hash): (&Owner, &str, &str),
        status: ApprovalStatus,
    ) -> Stored<Vec<Approval>> {
        let select = sqlx::query(
            "SELECT * FROM opgen_approvals WHERE tenant = $1 AND caller = $2 AND judged_hash = $3
               AND operation = $4 AND status = $5 AND expires_at > $6 ORDER BY created_at, id",
        )
        .bind(owner.column())
        .bind(&owner.name)
        .bind(judged_hash)
        .bind(operation)
        .bind(to_word(status))
        .bind(self.now.0);
        let rows = select.fetch_all(&mut *self.sql).await?;
        rows.iter().map(read).collect()
    }

    pub async fn count_pending_approvals(&mut self, owner: &Owner) -> Stored<u64> {
        let count = sqlx::query_scalar(
            "SELECT COUNT(*) FROM opgen_approvals
             WHERE status = 'pending' AND tenant = $1 AND caller = $2 AND expires_at > $3",
        );
        let count = count
            .bind(owner.column())
            .bind(&owner.name)
            .bind(self.now.0);
        Ok(unsigned(count.fetch_one(&mut *self.sql).await?))
    }

    /// Asks for the approval of `run` at its price, and returns the approval's id.
    pub async fn ask(
        &mut self,
        run: &Run,
        shown: &Value,
        judged_hash: &str,
        expires_at: Time,
    ) -> Stored<String> {
        let id = super::new_id("approval");
        sqlx::query(
            "INSERT INTO opgen_approvals (id, operation, caller, call_key, input_hash, input,
                 price, task_id, status, created_at, expires_at, tenant, judged_hash)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'pending', $9, $10, $11, $12)",
        )
        .bind(&id)
        .bind(&run.operation)
        .bind(&run.owner.name)
        .bind(run.key.as_deref().unwrap_or_default())
        .bind(&run.filled_hash)
        .bind(shown.to_string())
        .bind(signed(run.price))
        .bind(run.durable.then_some(run.id.as_str()))
        .bind(self.now.0)
        .bind(expires_at.0)
        .bind(run.owner.column())
        .bind(judged_hash)
        .execute(&mut *self.sql)
        .await?;
        Ok(id)
    }

    /// Moves an approval on, if it still has the status `from`.
    pub async fn mark(&mut self, id: &str, from: ApprovalStatus, to: ApprovalStatus) -> Stored<()> {
        let update = "UPDATE opgen_approvals SET status = $3 WHERE id = $1 AND status = $2";
        let update = sqlx::query(update).bind(id).bind(to_word(from));
        update.bind(to_word(to)).execute(&mut *self.sql).await?;
        Ok(())
    }

    pub async fn save_verdict(&mut self, approval: &Approval) -> Stored<()> {
        sqlx::query(
            "UPDATE opgen_approvals SET status = $2, reviewer = $3, expires_at = $4 WHERE id = $1",
        )
        .bind(&approval.id)
        .bind(to_word(approval.status))
        .bind(&approval.reviewer)
        .bind(approval.expires_at.0)
        .execute(&mut *self.sql)
        .await?;
        Ok(())
    }
}
