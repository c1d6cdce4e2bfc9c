//! Plans as they were prepared. What has become of one is in the runs that name it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::any::AnyRow;
use sqlx::{Any, Executor, Row};

use super::{
    Owner, Run, Store, Stored, Time, Tx, flag, json, legible, runs, sought, to_word, unsigned, word,
};
use crate::{CallerKind, TaskStatus};

pub(crate) struct Plan {
    pub id: String,
    pub owner: Owner,
    pub kind: CallerKind,
    /// Empty only if they can't be read.
    pub nodes: Vec<Node>,
    pub digest: String,
    pub key_id: String,
    pub signature: String,
    pub expires_at: Time,
    pub applied: bool,
}

/// As it is shown and hashed. Its true input is kept like a task's, under the id of its run.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Node {
    pub id: String,
    pub operation: String,
    /// The hash of the operation's descriptor.
    pub descriptor: String,
    /// With its `writeOnly` values hidden.
    pub input: Value,
    pub bind: BTreeMap<String, Source>,
    pub depends_on: Vec<String>,
    pub price: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_price: Option<u64>,
    pub needs_approval: bool,
}

/// Where a bound value comes from.
#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    pub from: String,
    pub pointer: String,
}

fn read(row: &AnyRow) -> Stored<Plan> {
    Ok(Plan {
        id: row.try_get("id")?,
        owner: Owner::read(row, "caller")?,
        kind: word(row, "kind")?,
        nodes: legible(row, "nodes")?.unwrap_or_default(),
        digest: row.try_get("digest")?,
        key_id: row.try_get("key_id")?,
        signature: row.try_get("signature")?,
        expires_at: Time(row.try_get("expires_at")?),
        applied: flag(row, "applied")?,
    })
}

async fn by_id(database: impl Executor<'_, Database = Any>, id: &str) -> Stored<Option<Plan>> {
    let select = sqlx::query("SELECT * FROM opgen_plans WHERE id = $1").bind(sought(id));
    let found = select.fetch_optional(database).await?;
    found.as_ref().map(read).transpose()
}

async fn runs_of(database: impl Executor<'_, Database = Any>, plan_id: &str) -> Stored<Vec<Run>> {
    let select = sqlx::query("SELECT * FROM opgen_runs WHERE plan_id = $1").bind(plan_id);
    let rows = select.fetch_all(database).await?;
    rows.iter().map(runs::read).collect()
}

impl Store {
    pub async fn plan(&self, id: &str) -> Stored<Option<Plan>> {
        by_id(&self.readers, id).await
    }

    /// The task that applies the plan, and the run of each node whose turn has come.
    pub async fn runs_of_plan(&self, id: &str) -> Stored<Vec<Run>> {
        runs_of(&self.readers, id).await
    }

    /// Some of the plans whose time is over, and that were neither applied nor closed.
    pub async fn expired_plans(&self) -> Stored<Vec<String>> {
        let select = sqlx::query_scalar(
            "SELECT id FROM opgen_plans
             WHERE applied = 0 AND ended_at IS NULL AND expires_at <= $1 LIMIT 100",
        );
        Ok(select.bind(self.now().0).fetch_all(&self.readers).await?)
    }

    /// For each live worker, the hashes of its descriptors by operation.
    pub async fn live_workers(&self) -> Stored<Vec<BTreeMap<String, String>>> {
        let select = sqlx::query("SELECT descriptors FROM opgen_workers WHERE live_until > $1");
        let rows = select.bind(self.now().0).fetch_all(&self.readers).await?;
        rows.iter().map(|row| json(row, "descriptors")).collect()
    }
}

impl Tx<'_> {
    pub async fn plan(&mut self, id: &str) -> Stored<Option<Plan>> {
        by_id(&mut *self.sql, id).await
    }

    pub async fn runs_of_plan(&mut self, id: &str) -> Stored<Vec<Run>> {
        runs_of(&mut *self.sql, id).await
    }

    /// The task that applies the plan.
    pub async fn task_of_plan(&mut self, id: &str) -> Stored<Option<Run>> {
        let select = sqlx::query("SELECT * FROM opgen_runs WHERE plan_id = $1 AND node_id IS NULL");
        let found = select.bind(id).fetch_optional(&mut *self.sql).await?;
        found.as_ref().map(runs::read).transpose()
    }

    /// By node, and without the outputs, which may be large.
    pub async fn node_statuses(&mut self, plan_id: &str) -> Stored<HashMap<String, TaskStatus>> {
        let select = sqlx::query(
            "SELECT node_id, status FROM opgen_runs WHERE plan_id = $1 AND node_id IS NOT NULL",
        );
        let rows = select.bind(plan_id).fetch_all(&mut *self.sql).await?;
        let status = |row: &AnyRow| Ok((row.try_get("node_id")?, word(row, "status")?));
        rows.iter().map(status).collect()
    }

    /// The caller's plans that can still be applied.
    pub async fn count_open_plans(&mut self, owner: &Owner) -> Stored<u64> {
        let count = sqlx::query_scalar(
            "SELECT COUNT(*) FROM opgen_plans
             WHERE applied = 0 AND ended_at IS NULL AND tenant = $1 AND caller = $2
               AND expires_at > $3",
        );
        let count = count
            .bind(owner.column())
            .bind(&owner.name)
            .bind(self.now.0);
        Ok(unsigned(count.fetch_one(&mut *self.sql).await?))
    }

    pub async fn add_plan(&mut self, plan: &Plan) -> Stored<()> {
        sqlx::query(
            "INSERT INTO opgen_plans
                 (id, caller, kind, nodes, digest, key_id, signature, expires_at, tenant, applied)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0)",
        )
        .bind(&plan.id)
        .bind(&plan.owner.name)
        .bind(to_word(plan.kind))
        .bind(serde_json::to_string(&plan.nodes)?)
        .bind(&plan.digest)
        .bind(&plan.key_id)
        .bind(&plan.signature)
        .bind(plan.expires_at.0)
        .bind(plan.owner.column())
        .execute(&mut *self.sql)
        .await?;
        Ok(())
    }

    /// Says whether the plan could still be applied.
    pub async fn mark_applied(&mut self, id: &str) -> Stored<bool> {
        let update = sqlx::query(
            "UPDATE opgen_plans SET applied = 1
             WHERE id = $1 AND applied = 0 AND ended_at IS NULL AND expires_at > $2",
        );
        let done = update.bind(id).bind(self.now.0).execute(&mut *self.sql);
        Ok(done.await?.rows_affected() > 0)
    }

    /// Starts its retention, unless it was `applied` since it was read. Says whether it did.
    pub async fn close_plan(&mut self, plan: &Plan) -> Stored<bool> {
        let update =
            sqlx::query("UPDATE opgen_plans SET ended_at = $3 WHERE id = $1 AND applied = $2");
        let update = update.bind(&plan.id).bind(i64::from(plan.applied));
        let done = update.bind(self.now.0).execute(&mut *self.sql);
        Ok(done.await?.rows_affected() > 0)
    }

    /// Saves what is known of a node's run only once its input is whole.
    pub async fn describe_node(&mut self, run: &Run) -> Stored<()> {
        sqlx::query(
            "UPDATE opgen_runs SET sent_hash = $2, filled_hash = $3, shown_hash = $4,
                 mutation = $5, receipted = $6
             WHERE id = $1",
        )
        .bind(&run.id)
        .bind(&run.sent_hash)
        .bind(&run.filled_hash)
        .bind(&run.shown_hash)
        .bind(i64::from(run.mutation))
        .bind(i64::from(run.receipted))
        .execute(&mut *self.sql)
        .await?;
        Ok(())
    }

    /// Keeps a node's input with its bound values, for the attempts that may follow the first.
    pub async fn keep_whole_input(&mut self, run: &Run, input: &Value) -> Stored<()> {
        if run.node_id.is_some() {
            let update = sqlx::query("UPDATE opgen_inputs SET input = $2 WHERE run_id = $1");
            let update = update.bind(&run.id).bind(input.to_string());
            update.execute(&mut *self.sql).await?;
        }
        Ok(())
    }

    /// A plan's task awaits approval exactly while one of its nodes does.
    pub(super) async fn follow_node(&mut self, run: &Run) -> Stored<()> {
        let (Some(plan_id), Some(_)) = (&run.plan_id, &run.node_id) else {
            return Ok(());
        };
        let update = sqlx::query(
            "UPDATE opgen_runs SET status = CASE WHEN EXISTS (
                 SELECT 1 FROM opgen_runs node WHERE node.plan_id = $1
                     AND node.node_id IS NOT NULL AND node.status = 'awaiting_approval'
             ) THEN 'awaiting_approval' ELSE 'running' END
             WHERE plan_id = $1 AND node_id IS NULL AND ended_at IS NULL",
        );
        update.bind(plan_id).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Also forgets the workers that have fallen silent.
    pub async fn advertise(
        &mut self,
        worker: &str,
        descriptors: &BTreeMap<String, String>,
        until: Time,
    ) -> Stored<()> {
        sqlx::query(
            "INSERT INTO opgen_workers (id, descriptors, live_until) VALUES ($1, $2, $3)
             ON CONFLICT (id) DO UPDATE SET live_until = excluded.live_until",
        )
        .bind(worker)
        .bind(serde_json::to_string(descriptors)?)
        .bind(until.0)
        .execute(&mut *self.sql)
        .await?;
        let delete = sqlx::query("DELETE FROM opgen_workers WHERE live_until <= $1");
        delete.bind(self.now.0).execute(&mut *self.sql).await?;
        Ok(())
    }
}
