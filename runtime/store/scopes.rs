//! The scopes of operations, which still guard their results once their records are gone.

use std::collections::HashMap;

use serde_json::json;

use super::error::Stored;
use super::handle::Store;
use super::sql::{Row, sql};
use super::turn::Turn;
use crate::contract::Contract;

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Sets {
    One(Vec<String>),
    Several(Vec<Vec<String>>),
}

impl Store {
    /// Writes only where a record's scopes have changed.
    pub async fn remember_scopes(&self, contract: &Contract) -> Stored<()> {
        let read = |row: &Row| Ok((row.get("operation")?, row.get("scopes")?));
        let known: HashMap<String, String> =
            self.all(sql!("SELECT * FROM opgen_scopes"), read).await?;
        let now = (contract.operations.iter()).map(|op| {
            let written = match op.policy.scope_sets().as_slice() {
                [only] => json!(only),
                several => json!(several),
            };
            (op.id.clone(), written.to_string())
        });
        let changed = now.filter(|(id, scopes)| known.get(id).map_or("[]", |it| it) != scopes);
        let changed = Vec::from_iter(changed);
        if changed.is_empty() {
            return Ok(());
        }
        self.write(Turn::about("opgen_scopes"), async move |tx| {
            for (id, scopes) in &changed {
                let upsert = "INSERT INTO opgen_scopes (operation, scopes) VALUES ($1, $2)
                 ON CONFLICT (operation) DO UPDATE SET scopes = $2";
                tx.execute(sql!(upsert; id, scopes)).await?;
            }
            Ok(())
        })
        .await
    }

    pub async fn last_scopes(&self, operation: &str) -> Stored<Vec<Vec<String>>> {
        let select = sql!("SELECT scopes FROM opgen_scopes WHERE operation = $1"; operation);
        Ok(match self.first(select, |row| row.json("scopes")).await? {
            Some(Sets::One(set)) => vec![set],
            Some(Sets::Several(sets)) => sets,
            None => vec![Vec::new()],
        })
    }
}
