//! What files, finished or not, take of their owners' quotas.

use super::Kept;
use crate::store::sql::{Row, sql};
use crate::store::{Owner, Stored, Tx};

impl Tx {
    /// The size of the owner's largest artifact of the same label and media type.
    pub async fn largest_namesake(&mut self, new: &Kept) -> Stored<Option<u64>> {
        let select = "SELECT bytes FROM opgen_artifacts
             WHERE tenant = $1 AND owner = $2 AND label = $3 AND media_type = $4
             ORDER BY bytes DESC LIMIT 1";
        let Kept {
            owner, artifact, ..
        } = new;
        let select = sql!(select; owner.column(), owner.name, artifact.label, artifact.media_type);
        self.first(select, |row| row.get("bytes")).await
    }

    /// The weight of the owner's files and of all its tenant's. Neither grows until this ends.
    pub async fn storage(&mut self, owner: &Owner) -> Stored<(u64, Option<u64>)> {
        let own = "SELECT bytes AS count FROM opgen_storage WHERE tenant = $1 AND caller = $2";
        let own = self.count(sql!(own; owner.column(), owner.name)).await?;
        let Some(tenant) = &owner.tenant else {
            return Ok((own, None));
        };
        self.exclude_others().await?;
        let all = "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) AS count FROM opgen_storage
            WHERE tenant = $1";
        Ok((own, Some(self.count(sql!(all; tenant)).await?)))
    }

    pub(super) async fn weigh(&mut self, owner: &Owner, change: i64) -> Stored<()> {
        let upsert = "INSERT INTO opgen_storage (tenant, caller, bytes) VALUES ($1, $2, $3)
             ON CONFLICT (tenant, caller) DO UPDATE SET bytes = opgen_storage.bytes + $3";
        self.execute(sql!(upsert; owner.column(), owner.name, change))
            .await
    }

    /// What the other files that are being written hold: the owner's, and all its tenant's.
    pub async fn reserved_beside(&mut self, new: &Kept) -> Stored<(u64, u64)> {
        let select = "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) AS whole,
                CAST(COALESCE(SUM(CASE WHEN caller = $2 THEN bytes END), 0) AS BIGINT) AS own
            FROM opgen_loose_blobs WHERE tenant = $1 AND blob_key <> $3 AND due_at > $4";
        let select = sql!(select; new.owner.column(), new.owner.name, new.blob, self.now);
        let read = |row: &Row| Ok((row.get("own")?, row.get("whole")?));
        Ok(self.first(select, read).await?.unwrap_or_default())
    }

    /// Holds `bytes` for a file until its blob is no longer loose, or is due.
    pub async fn reserve(&mut self, new: &Kept, bytes: u64) -> Stored<()> {
        let update =
            "UPDATE opgen_loose_blobs SET tenant = $2, caller = $3, bytes = $4 WHERE blob_key = $1";
        self.execute(sql!(update; new.blob, new.owner.column(), new.owner.name, bytes))
            .await
    }
}
