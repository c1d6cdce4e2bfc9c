//! The scopes of operations, which still guard their results once their records are gone.

use std::collections::HashMap;

use serde_json::json;

use super::{Store, Stored, json};
use crate::contract::Contract;

impl Store {
    /// Writes only where a record's scopes have changed.
    pub async fn remember_scopes(&self, contract: &Contract) -> Stored<()> {
        let known = sqlx::query_as("SELECT operation, scopes FROM opgen_scopes");
        let known: Vec<(String, String)> = known.fetch_all(&self.readers).await?;
        let known: HashMap<_, _> = known.into_iter().collect();
        let now = (contract.operations.iter()).map(|op| (&op.id, json!(op.scopes).to_string()));
        let changed = now.filter(|(id, scopes)| known.get(*id).map_or("[]", |it| it) != scopes);
        let changed = Vec::from_iter(changed);
        if changed.is_empty() {
            return Ok(());
        }
        let mut tx = self.write_about("opgen_scopes").await?;
        for (id, scopes) in changed {
            let upsert = sqlx::query(
                "INSERT INTO opgen_scopes (operation, scopes) VALUES ($1, $2)
                 ON CONFLICT (operation) DO UPDATE SET scopes = $2",
            );
            upsert.bind(id).bind(scopes).execute(&mut *tx.sql).await?;
        }
        tx.commit().await
    }

    pub async fn last_scopes(&self, operation: &str) -> Stored<Vec<String>> {
        let select = sqlx::query("SELECT scopes FROM opgen_scopes WHERE operation = $1");
        let found = select.bind(operation).fetch_optional(&self.readers).await?;
        found.map_or(Ok(Vec::new()), |row| json(&row, "scopes"))
    }
}
