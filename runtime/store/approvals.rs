//! Approvals, each bound to one caller, operation, input, key and price.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::digest::new_id;
use super::error::Stored;
use super::owner::Owner;
use super::reader::Reader;
use super::run::Run;
use super::sql::{Row, sought, sql, word};
use super::time::Time;
use super::tx::Tx;
use crate::CallerKind;
use crate::app::Trace;

pub(crate) struct Approval {
    pub id: String,
    pub operation: String,
    pub owner: Owner,
    /// With its `writeOnly` values hidden.
    pub input: Value,
    /// Of the whole input as the policy saw it, however the caller spelt its files.
    pub judged_hash: String,
    pub price: u64,
    /// The rule that held the call, unless the application's policy did.
    pub rule: Option<String>,
    /// The task that waits for it.
    pub task_id: Option<String>,
    pub status: ApprovalStatus,
    pub reviewer: Option<String>,
    /// The reviewer's.
    pub reason: Option<String>,
    pub receipt_id: Option<String>,
    pub created_at: Time,
    pub decided_at: Option<Time>,
    pub expires_at: Time,
    pub is_by_agent: bool,
    /// Whether the caller's host has answered the request to show its link.
    pub is_announced: bool,
    pub trace: Option<Trace>,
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

fn read(row: &Row) -> Stored<Approval> {
    let input: Option<Value> = row.legible("input");
    Ok(Approval {
        id: row.get("id")?,
        operation: row.get("operation")?,
        owner: Owner::read(row, "caller")?,
        judged_hash: row.get("judged_hash")?,
        price: row.get("price")?,
        rule: row.get("held_by")?,
        task_id: row.get("task_id")?,
        // Nobody approves what can't be shown.
        status: match row.word("status")? {
            ApprovalStatus::Pending if input.is_none() => ApprovalStatus::Closed,
            status => status,
        },
        input: input.unwrap_or_else(|| Map::new().into()),
        reviewer: row.get("reviewer")?,
        reason: row.get("reason")?,
        receipt_id: row.get("receipt_id")?,
        created_at: row.get("created_at")?,
        decided_at: row.get("decided_at")?,
        expires_at: row.get("expires_at")?,
        is_by_agent: row.get("by_agent")?,
        is_announced: row.get("announced")?,
        trace: row
            .get::<Option<String>>("trace")?
            .and_then(|it| Trace::from_text(&it)),
    })
}

impl Reader {
    pub async fn approval(&self, id: &str) -> Stored<Option<Approval>> {
        self.first(
            sql!("SELECT * FROM opgen_approvals WHERE id = $1"; sought(id)),
            read,
        )
        .await
    }
}

impl Tx {
    /// The pending or approved ones with the key and the input of `run`, newest first. They may be of
    /// any operation, since one can have several ids.
    pub async fn approvals_like(&mut self, run: &Run) -> Stored<Vec<Approval>> {
        let select = "SELECT * FROM opgen_approvals
             WHERE caller = $1 AND input_hash = $2 AND call_key = $3
            AND tenant = $4 AND status IN ('pending', 'approved')
             ORDER BY created_at DESC";
        let (owner, key) = (&run.owner, run.key.as_deref().unwrap_or_default());
        let select = sql!(select; owner.name, run.hashes.filled, key, owner.column());
        self.all(select, read).await
    }

    /// The approvals in force that have `status` and are about this input, whatever their keys and operations.
    pub async fn approvals_about(
        &mut self,
        (owner, judged_hash): (&Owner, &str),
        status: ApprovalStatus,
    ) -> Stored<Vec<Approval>> {
        let select =
            "SELECT * FROM opgen_approvals WHERE tenant = $1 AND caller = $2 AND judged_hash = $3
               AND status = $4 AND expires_at > $5 ORDER BY created_at, id";
        let (tenant, status) = (owner.column(), word(status));
        let select = sql!(select; tenant, owner.name, judged_hash, status, self.now);
        self.all(select, read).await
    }

    pub async fn count_pending_approvals(&mut self, owner: &Owner) -> Stored<u64> {
        let select = "SELECT COUNT(*) AS count FROM opgen_approvals
            WHERE status = 'pending' AND tenant = $1 AND caller = $2 AND expires_at > $3";
        self.count(sql!(select; owner.column(), owner.name, self.now))
            .await
    }

    /// Asks for the approval of `run` at its price, and returns the approval's id.
    pub async fn ask(
        &mut self,
        run: &Run,
        shown: &Value,
        judged_hash: &str,
        rule: Option<&str>,
        expires_at: Time,
    ) -> Stored<String> {
        let insert =
            "INSERT INTO opgen_approvals (id, operation, caller, call_key, input_hash, input,
                 price, task_id, status, created_at, expires_at, tenant, judged_hash, held_by, by_agent, trace)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'pending', $9, $10, $11, $12, $13, $14, $15)";
        let (id, key) = (new_id("approval"), run.key.as_deref().unwrap_or_default());
        let insert = sql!(insert; id, run.operation, run.owner.name, key, run.hashes.filled,
            shown.to_string(), run.price, run.is_task().then_some(&run.id), self.now, expires_at,
            run.owner.column(), judged_hash, rule.map(sought),
            run.kind == CallerKind::Agent, run.trace.as_ref().map(Trace::text));
        self.execute(insert).await?;
        Ok(id)
    }

    /// Moves an approval on, if it still has the status `from`.
    pub async fn mark(&mut self, id: &str, from: ApprovalStatus, to: ApprovalStatus) -> Stored<()> {
        let update = "UPDATE opgen_approvals SET status = $3 WHERE id = $1 AND status = $2";
        self.execute(sql!(update; id, word(from), word(to))).await
    }

    pub async fn mark_announced(&mut self, id: &str) -> Stored<()> {
        self.execute(sql!("UPDATE opgen_approvals SET announced = 1 WHERE id = $1"; id))
            .await
    }

    pub async fn save_verdict(&mut self, approval: &Approval) -> Stored<()> {
        let update =
            "UPDATE opgen_approvals SET status = $2, reviewer = $3, expires_at = $4, reason = $5,
                decided_at = $6 WHERE id = $1";
        let status = word(approval.status);
        self.execute(
            sql!(update; approval.id, status, approval.reviewer, approval.expires_at,
            approval.reason.as_deref().map(sought), approval.decided_at),
        )
        .await
    }
}
