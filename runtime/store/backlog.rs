//! Counts what waits in the store.

use std::collections::HashMap;

use super::{Store, Stored};

pub(crate) struct Backlog {
    /// The tasks that have not ended, by their status.
    pub tasks: HashMap<String, i64>,
    pub approvals: i64,
}

impl Store {
    pub async fn backlog(&self) -> Stored<Backlog> {
        // `due_at` keeps it to an index. Only a task that applies a plan waits without one.
        let tasks = sqlx::query_as(
            "SELECT status, COUNT(*) FROM opgen_runs
             WHERE durable = 1 AND due_at IS NOT NULL GROUP BY status",
        );
        let tasks: Vec<(String, i64)> = tasks.fetch_all(&self.readers).await?;
        let approvals = sqlx::query_scalar(
            "SELECT COUNT(*) FROM opgen_approvals WHERE status = 'pending' AND expires_at > $1",
        );
        Ok(Backlog {
            tasks: tasks.into_iter().collect(),
            approvals: (approvals.bind(self.now().0).fetch_one(&self.readers)).await?,
        })
    }
}
