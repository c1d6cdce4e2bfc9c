//! Loose blobs.
//!
//! Every blob belongs to an artifact or is loose. A loose one is being written, or is rubbish once
//! it is due, so no crash leaves a blob that nothing names.

use std::time::Duration;

use crate::store::sql::sql;
use crate::store::{Stored, Time, Tx};

impl Tx {
    pub async fn add_loose_blob(&mut self, blob: &str, spared: Duration) -> Stored<()> {
        let insert = "INSERT INTO opgen_loose_blobs (blob_key, due_at) VALUES ($1, $2)";
        self.execute(sql!(insert; blob, self.now.plus(spared)))
            .await
    }

    /// One that is due stays so, since it may be half deleted.
    pub async fn spare_loose_blob(&mut self, blob: &str, spared: Duration) -> Stored<()> {
        let update = "UPDATE opgen_loose_blobs SET due_at = $2 WHERE blob_key = $1 AND due_at > $3";
        self.execute(sql!(update; blob, self.now.plus(spared), self.now))
            .await
    }

    pub async fn forget_loose_blob(&mut self, blob: &str) -> Stored<()> {
        self.execute(sql!("DELETE FROM opgen_loose_blobs WHERE blob_key = $1"; blob))
            .await
    }

    /// Some of the loose blobs that were due at `cutoff`.
    pub async fn due_blobs(&mut self, cutoff: Time) -> Stored<Vec<String>> {
        let select = "SELECT blob_key FROM opgen_loose_blobs WHERE due_at <= $1 LIMIT 500";
        self.all(sql!(select; cutoff), |row| row.get("blob_key"))
            .await
    }
}
