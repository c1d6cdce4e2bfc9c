//! The queues of tasks, and what is due in them.

use super::rows::read;
use super::{Run, SUSPICIOUS};
use crate::store::sql::{Row, sql};
use crate::store::{Owner, Store, Stored, Time, Tx};

/// The tasks that are due now, of the operations that a process has.
pub(crate) struct Due<'a> {
    store: &'a Store,
    /// A list as text, since the databases share no way to bind one. Ids have no spaces.
    operations: String,
    now: Time,
}

/// By the time `$1`, and of the operations in `$2`.
const IS_DUE: &str = "due_at <= $1 AND replace($2, ' ' || operation || ' ', '') <> $2";

impl Store {
    pub fn due(&self, operations: &[&str]) -> Due<'_> {
        Due {
            store: self,
            operations: format!(" {} ", operations.join(" ")),
            now: self.now(),
        }
    }

    /// Some of the immediate runs whose lease has ended, of the tasks whose approval has expired, and of
    /// the runs whose recovery is due.
    pub async fn overdue(&self) -> Stored<Vec<Run>> {
        let overdue =
            "SELECT * FROM opgen_runs WHERE durable = 0 AND status = 'running' AND due_at <= $1
             UNION ALL
             SELECT * FROM opgen_runs
             WHERE durable = 1 AND status = 'awaiting_approval' AND due_at <= $1 UNION ALL SELECT * FROM opgen_runs WHERE durable = 1 AND status = 'running' AND due_at <= $1 AND recoveries > 0
            LIMIT 256";
        self.all(sql!(overdue; self.now()), read).await
    }
}

impl Due<'_> {
    /// Those whose lease has ended. The suspects come last, since they go one at a time, and of them
    /// first those that deaths were held against.
    pub async fn lapsed(&self, limit: usize) -> Stored<Vec<Run>> {
        let select = format!(
            "SELECT * FROM opgen_runs WHERE {IS_DUE}
             AND durable = 1 AND status = 'running' AND recoveries = 0
             ORDER BY deaths + 1 >= $4, excuse <> 'none', due_at LIMIT $3"
        );
        let select = sql!(select; self.now, self.operations, limit as u64, u64::from(SUSPICIOUS));
        self.store.all(select, read).await
    }

    /// The queued ones that have waited longest.
    pub async fn oldest(&self, limit: usize) -> Stored<Vec<Run>> {
        let select = format!(
            "SELECT * FROM opgen_runs WHERE {IS_DUE}
             AND durable = 1 AND status = 'queued' ORDER BY due_at LIMIT $3"
        );
        self.store
            .all(sql!(select; self.now, self.operations, limit as u64), read)
            .await
    }

    pub async fn oldest_of(&self, tenant: &str, name: &str, limit: usize) -> Stored<Vec<Run>> {
        let select = format!(
            "SELECT * FROM opgen_runs WHERE {IS_DUE}
             AND status = 'queued' AND tenant = $4 AND caller = $5 ORDER BY due_at LIMIT $3"
        );
        let select = sql!(select; self.now, self.operations, limit as u64, tenant, name);
        self.store.all(select, read).await
    }

    /// The next tenant that has a queued one, or with a `tenant` its next caller, by their names.
    pub async fn next_party(
        &self,
        tenant: Option<&str>,
        after: Option<&str>,
    ) -> Stored<Option<String>> {
        let (column, within) = match tenant {
            Some(_) => ("caller", "AND tenant = $4"),
            None => ("tenant", "AND $4 = $4"),
        };
        let sign = if after.is_some() { ">" } else { ">=" };
        let select = format!(
            "SELECT {column} FROM opgen_runs WHERE {IS_DUE} AND status = 'queued' {within}
             AND {column} {sign} $3 ORDER BY {column} LIMIT 1"
        );
        let (after, tenant) = (after.unwrap_or_default(), tenant.unwrap_or_default());
        let select = sql!(select; self.now, self.operations, after, tenant);
        self.store.first(select, |row: &Row| row.get(column)).await
    }
}

impl Tx {
    /// How many tasks the owner has queued, and its tenant. Neither grows until this ends.
    pub async fn queued(&mut self, owner: &Owner) -> Stored<(u64, u64)> {
        let all =
            "SELECT COUNT(*) AS count FROM opgen_runs WHERE status = 'queued' AND tenant = $1";
        let own = sql!(format!("{all} AND caller = $2"); owner.column(), owner.name);
        let own = self.count(own).await?;
        let Some(tenant) = &owner.tenant else {
            return Ok((own, 0));
        };
        self.exclude_others().await?;
        Ok((own, self.count(sql!(all; tenant)).await?))
    }
}
