//! Plans as they were prepared. What has become of one is in the runs that name it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::Stored;
use super::handle::Store;
use super::owner::Owner;
use super::reader::Reader;
use super::sql::{Row, sought, sql, word};
use super::time::Time;
use super::tx::Tx;
use crate::{CallerKind, TaskStatus};

#[derive(Clone)]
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
#[derive(Clone, Serialize, Deserialize)]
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
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Source {
    pub from: String,
    pub pointer: String,
}

/// For each id that a worker runs nodes under, the hashes that such a node may have.
pub(crate) type Descriptors = BTreeMap<String, Vec<String>>;

impl Node {
    pub fn suits(&self, worker: &Descriptors) -> bool {
        worker
            .get(&self.operation)
            .is_some_and(|it| it.contains(&self.descriptor))
    }
}

fn read(row: &Row) -> Stored<Plan> {
    Ok(Plan {
        id: row.get("id")?,
        owner: Owner::read(row, "caller")?,
        kind: row.word("kind")?,
        nodes: row.legible("nodes").unwrap_or_default(),
        digest: row.get("digest")?,
        key_id: row.get("key_id")?,
        signature: row.get("signature")?,
        expires_at: row.get("expires_at")?,
        applied: row.get("applied")?,
    })
}

impl Reader {
    pub async fn plan(&self, id: &str) -> Stored<Option<Plan>> {
        self.first(
            sql!("SELECT * FROM opgen_plans WHERE id = $1"; sought(id)),
            read,
        )
        .await
    }
}

impl Store {
    /// Some of the plans whose time is over, and that were neither applied nor closed.
    pub async fn expired_plans(&self) -> Stored<Vec<String>> {
        let select = "SELECT id FROM opgen_plans
             WHERE applied = 0 AND ended_at IS NULL AND expires_at <= $1 LIMIT 100";
        self.all(sql!(select; self.now()), |row| row.get("id"))
            .await
    }

    pub async fn live_workers(&self) -> Stored<Vec<Descriptors>> {
        let select = "SELECT descriptors FROM opgen_workers WHERE live_until > $1";
        self.all(sql!(select; self.now()), |row| row.json("descriptors"))
            .await
    }
}

impl Tx {
    /// By node, and without the outputs, which may be large.
    pub async fn node_statuses(&mut self, plan_id: &str) -> Stored<HashMap<String, TaskStatus>> {
        let select =
            "SELECT node_id, status FROM opgen_runs WHERE plan_id = $1 AND node_id IS NOT NULL";
        let status = |row: &Row| Ok((row.get("node_id")?, row.word("status")?));
        self.all(sql!(select; plan_id), status).await
    }

    /// The caller's plans that can still be applied.
    pub async fn count_open_plans(&mut self, owner: &Owner) -> Stored<u64> {
        let select = "SELECT COUNT(*) AS count FROM opgen_plans
             WHERE applied = 0 AND ended_at IS NULL AND tenant = $1 AND caller = $2
               AND expires_at > $3";
        self.count(sql!(select; owner.column(), owner.name, self.now))
            .await
    }

    pub async fn add_plan(&mut self, plan: &Plan) -> Stored<()> {
        let insert = "INSERT INTO opgen_plans
                 (id, caller, kind, nodes, digest, key_id, signature, expires_at, tenant, created_at, applied)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0)";
        let nodes = serde_json::to_string(&plan.nodes)?;
        let insert = sql!(insert; plan.id, plan.owner.name, word(plan.kind), nodes, plan.digest,
            plan.key_id, plan.signature, plan.expires_at, plan.owner.column(), self.now);
        self.execute(insert).await
    }

    /// Says whether the plan could still be applied.
    pub async fn mark_applied(&mut self, id: &str) -> Stored<bool> {
        let update = "UPDATE opgen_plans SET applied = 1
             WHERE id = $1 AND applied = 0 AND ended_at IS NULL AND expires_at > $2";
        Ok(self.change(sql!(update; id, self.now)).await? > 0)
    }

    /// Starts its retention, unless it was `applied` since it was read. Says whether it did.
    pub async fn close_plan(&mut self, plan: &Plan) -> Stored<bool> {
        let update = "UPDATE opgen_plans SET ended_at = $3 WHERE id = $1 AND applied = $2";
        Ok(self
            .change(sql!(update; plan.id, plan.applied, self.now))
            .await?
            > 0)
    }

    /// Also forgets the workers that have fallen silent.
    pub async fn advertise(
        &mut self,
        worker: &str,
        descriptors: &Descriptors,
        until: Time,
    ) -> Stored<()> {
        let upsert = "INSERT INTO opgen_workers (id, descriptors, live_until) VALUES ($1, $2, $3)
             ON CONFLICT (id) DO UPDATE SET live_until = excluded.live_until";
        self.execute(sql!(upsert; worker, serde_json::to_string(descriptors)?, until))
            .await?;
        self.execute(sql!("DELETE FROM opgen_workers WHERE live_until <= $1"; self.now))
            .await
    }
}
