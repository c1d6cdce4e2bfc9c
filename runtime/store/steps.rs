//! The results of a task's finished steps. They are deleted with its input.

use std::collections::HashMap;

use super::error::Stored;
use super::reader::Reader;
use super::sql::{Row, sql};
use super::tx::Tx;

impl Reader {
    /// Each result as JSON text, or `None` where it could not be kept.
    pub async fn steps(&self, run_id: &str) -> Stored<HashMap<String, Option<String>>> {
        let select = "SELECT name, result FROM opgen_steps WHERE run_id = $1";
        let read = |row: &Row| Ok((row.get("name")?, row.get("result")?));
        self.all(sql!(select; run_id), read).await
    }
}

impl Tx {
    pub async fn keep_step(
        &mut self,
        run_id: &str,
        name: &str,
        result: Option<&str>,
    ) -> Stored<()> {
        let insert = "INSERT INTO opgen_steps (run_id, name, result) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.execute(sql!(insert; run_id, name, result)).await
    }
}
