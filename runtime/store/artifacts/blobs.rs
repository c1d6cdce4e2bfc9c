//! Loose blobs.
//!
//! Every blob belongs to an artifact or is loose. A loose one is being written, or is rubbish once
//! it is due, so no crash leaves a blob that nothing names.

use std::time::Duration;

use crate::store::{Stored, Time, Tx};

impl Tx<'_> {
    pub async fn add_loose_blob(&mut self, blob: &str, spared: Duration) -> Stored<()> {
        let insert = "INSERT INTO opgen_loose_blobs (blob_key, due_at) VALUES ($1, $2)";
        let insert = sqlx::query(insert).bind(blob).bind(self.now.plus(spared).0);
        insert.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// One that is due stays so, since it may be half deleted.
    pub async fn spare_loose_blob(&mut self, blob: &str, spared: Duration) -> Stored<()> {
        sqlx::query("UPDATE opgen_loose_blobs SET due_at = $2 WHERE blob_key = $1 AND due_at > $3")
            .bind(blob)
            .bind(self.now.plus(spared).0)
            .bind(self.now.0)
            .execute(&mut *self.sql)
            .await?;
        Ok(())
    }

    pub async fn forget_loose_blob(&mut self, blob: &str) -> Stored<()> {
        let delete = sqlx::query("DELETE FROM opgen_loose_blobs WHERE blob_key = $1").bind(blob);
        delete.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Some of the loose blobs that were due at `cutoff`.
    pub async fn due_blobs(&mut self, cutoff: Time) -> Stored<Vec<String>> {
        let select = "SELECT blob_key FROM opgen_loose_blobs WHERE due_at <= $1 LIMIT 500";
        let select = sqlx::query_scalar(select).bind(cutoff.0);
        Ok(select.fetch_all(&mut *self.sql).await?)
    }
}
