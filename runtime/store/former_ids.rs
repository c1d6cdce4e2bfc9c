//! The ids that operations had before, as the servers on a store have declared them.

use std::collections::HashSet;

use super::error::Stored;
use super::handle::Store;
use super::reader::Reader;
use super::sql::{Row, sql};
use super::turn::Turn;
use crate::contract::Contract;

impl Store {
    /// Writes only what is new.
    pub async fn remember_former_ids(&self, contract: &Contract) -> Stored<()> {
        let read = |row: &Row| Ok((row.get("operation")?, row.get("former")?));
        let known: HashSet<(String, String)> = self
            .all(sql!("SELECT * FROM opgen_former_ids"), read)
            .await?;
        let declared = (contract.operations.iter()).flat_map(|op| {
            op.formerly
                .iter()
                .map(|former| (op.id.clone(), former.clone()))
        });
        let new = Vec::from_iter(declared.filter(|it| !known.contains(it)));
        if new.is_empty() {
            return Ok(());
        }
        self.write(Turn::about("opgen_former_ids"), async move |tx| {
            for (id, former) in &new {
                let insert = "INSERT INTO opgen_former_ids (operation, former) VALUES ($1, $2)
                    ON CONFLICT (operation, former) DO NOTHING";
                tx.execute(sql!(insert; id, former)).await?;
            }
            Ok(())
        })
        .await
    }
}

impl Reader {
    pub async fn former_ids(&self, operation: &str) -> Stored<Vec<String>> {
        let select = "SELECT former FROM opgen_former_ids WHERE operation = $1 ORDER BY former";
        self.all(sql!(select; operation), |row| row.get("former"))
            .await
    }
}
