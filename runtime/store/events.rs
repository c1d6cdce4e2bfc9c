//! What the operator's webhook has yet to take.

use std::time::Duration;

use serde_json::Value;

use super::digest::new_id;
use super::error::Stored;
use super::handle::Store;
use super::owner::Owner;
use super::sql::{Row, sql};
use super::time::Time;
use super::turn::Turn;
use super::tx::Tx;

const TABLE: &str = "opgen_events";

pub(crate) struct Event {
    pub id: String,
    pub body: String,
    /// How often it was sent before.
    pub attempt: u64,
    pub created_at: Time,
}

impl Tx {
    pub async fn add_event(&mut self, owner: &Owner, body: &Value) -> Stored<()> {
        let insert =
            "INSERT INTO opgen_events (id, tenant, caller, body, attempt, created_at, due_at)
            VALUES ($1, $2, $3, $4, 0, $5, $6)";
        self.execute(sql!(insert; new_id("event"), owner.column(), owner.name, body.to_string(), self.now, self.now)).await
    }
}

impl Store {
    /// Some that are due. No other process gets them for the time of the `lease`.
    pub async fn claim_events(&self, most: usize, lease: Duration) -> Stored<Vec<Event>> {
        let select = "SELECT * FROM opgen_events WHERE due_at <= $1 ORDER BY due_at LIMIT $2";
        if !self.any(sql!(select; self.now(), 1_u64)).await? {
            return Ok(Vec::new());
        }
        let read = |row: &Row| {
            Ok(Event {
                id: row.get("id")?,
                body: row.get("body")?,
                attempt: row.get("attempt")?,
                created_at: row.get("created_at")?,
            })
        };
        self.write(Turn::about(TABLE), async move |tx| {
            let due: Vec<Event> = tx.all(sql!(select; tx.now, most as u64), read).await?;
            for event in &due {
                let claim =
                    "UPDATE opgen_events SET due_at = $2, attempt = attempt + 1 WHERE id = $1";
                tx.execute(sql!(claim; event.id, tx.now.plus(lease)))
                    .await?;
            }
            Ok(due)
        })
        .await
    }

    /// Has it sent `again` after that time, or else deletes it.
    pub async fn settle_event(&self, id: String, again: Option<Duration>) -> Stored<()> {
        self.write(Turn::about(TABLE).finishing(), async move |tx| {
            let statement = match again {
                Some(wait) => {
                    sql!("UPDATE opgen_events SET due_at = $2 WHERE id = $1"; id, tx.now.plus(wait))
                }
                None => sql!("DELETE FROM opgen_events WHERE id = $1"; id),
            };
            tx.execute(statement).await
        })
        .await
    }
}
