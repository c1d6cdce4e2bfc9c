//! Counts what waits in the store.

use std::collections::HashMap;

use super::error::Stored;
use super::handle::Store;
use super::run::IS_UNKNOWN;
use super::sql::{Row, signed, sql};

pub(crate) struct Backlog {
    /// The tasks that have not ended, by their status.
    pub tasks: HashMap<String, i64>,
    pub approvals: i64,
    pub events: i64,
    pub unknown: i64,
}

impl Store {
    pub async fn backlog(&self) -> Stored<Backlog> {
        // `due_at` keeps it to an index. Only a task that applies a plan waits without one.
        let tasks = "SELECT status, COUNT(*) AS count FROM opgen_runs
            WHERE durable = 1 AND due_at IS NOT NULL GROUP BY status";
        let approvals = "SELECT COUNT(*) AS count FROM opgen_approvals
            WHERE status = 'pending' AND expires_at > $1";
        let read = |row: &Row| Ok((row.get("status")?, row.get("count")?));
        let unknown = format!("SELECT COUNT(*) AS count FROM opgen_runs WHERE {IS_UNKNOWN}");
        Ok(Backlog {
            unknown: signed(self.count(sql!(unknown)).await?),
            tasks: self.all(sql!(tasks), read).await?,
            events: signed(
                self.count(sql!("SELECT COUNT(*) AS count FROM opgen_events"))
                    .await?,
            ),
            approvals: signed(self.count(sql!(approvals; self.now())).await?),
        })
    }
}
