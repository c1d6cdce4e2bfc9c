//! Which process hands due tasks to each of Temporal's task queues.

use std::time::Duration;

use super::error::Stored;
use super::handle::Store;
use super::sql::sql;
use super::turn::Turn;

impl Store {
    /// Tells this store from every other that shares a Temporal namespace.
    pub async fn id(&self) -> Stored<String> {
        Ok(self
            .first(sql!("SELECT id FROM opgen_store"), |row| row.get("id"))
            .await?
            .unwrap_or_default())
    }

    /// Makes `process` the sweeper of `queue` for a `term`, unless another's term is running.
    pub async fn elect(&self, queue: &str, process: &str, term: Duration) -> Stored<bool> {
        let elect = "INSERT INTO opgen_sweepers (queue, process, ends_at) VALUES ($1, $2, $3)
             ON CONFLICT (queue) DO UPDATE SET process = $2, ends_at = $3
             WHERE opgen_sweepers.process = $2 OR opgen_sweepers.ends_at <= $4";
        let (turn, queue, process) = (Turn::about(queue), queue.to_owned(), process.to_owned());
        self.write(turn, async move |tx| {
            Ok(tx
                .change(sql!(elect; queue, process, tx.now.plus(term), tx.now))
                .await?
                > 0)
        })
        .await
    }
}
