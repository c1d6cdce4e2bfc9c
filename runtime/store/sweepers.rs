//! Which process hands due tasks to each of Temporal's task queues.

use std::time::Duration;

use super::{Store, Stored};

impl Store {
    /// Tells this store from every other that shares a Temporal namespace.
    pub async fn id(&self) -> Stored<String> {
        let select = sqlx::query_scalar("SELECT id FROM opgen_store");
        Ok(select.fetch_one(&self.readers).await?)
    }

    /// Makes `process` the sweeper of `queue` for a `term`, unless another's term is running.
    pub async fn elect(&self, queue: &str, process: &str, term: Duration) -> Stored<bool> {
        let mut tx = self.write_about(queue).await?;
        let elect = sqlx::query(
            "INSERT INTO opgen_sweepers (queue, process, ends_at) VALUES ($1, $2, $3)
             ON CONFLICT (queue) DO UPDATE SET process = $2, ends_at = $3
             WHERE opgen_sweepers.process = $2 OR opgen_sweepers.ends_at <= $4",
        )
        .bind(queue)
        .bind(process)
        .bind(tx.now.plus(term).0)
        .bind(tx.now.0);
        let elected = elect.execute(&mut *tx.sql).await?.rows_affected() > 0;
        tx.commit().await?;
        Ok(elected)
    }
}
