//! What files, finished or not, take of their owners' quotas.

use super::Kept;
use crate::store::{Owner, Stored, Tx, signed, unsigned};

impl Tx<'_> {
    /// The size of the owner's largest artifact of the same label and media type.
    pub async fn largest_namesake(&mut self, new: &Kept) -> Stored<Option<u64>> {
        let select = sqlx::query_scalar(
            "SELECT bytes FROM opgen_artifacts
             WHERE tenant = $1 AND owner = $2 AND label = $3 AND media_type = $4
             ORDER BY bytes DESC LIMIT 1",
        )
        .bind(new.owner.column())
        .bind(&new.owner.name)
        .bind(&new.artifact.label)
        .bind(&new.artifact.media_type);
        Ok(select.fetch_optional(&mut *self.sql).await?.map(unsigned))
    }

    /// The weight of the owner's files and of all its tenant's. Neither grows until this ends.
    pub async fn storage(&mut self, owner: &Owner) -> Stored<(u64, Option<u64>)> {
        let own =
            sqlx::query_scalar("SELECT bytes FROM opgen_storage WHERE tenant = $1 AND caller = $2");
        let own = own.bind(owner.column()).bind(&owner.name);
        let own = own
            .fetch_optional(&mut *self.sql)
            .await?
            .map_or(0, unsigned);
        let Some(tenant) = &owner.tenant else {
            return Ok((own, None));
        };
        self.lock_tenant(tenant).await?;
        let all =
            "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM opgen_storage WHERE tenant = $1";
        let all = sqlx::query_scalar(all)
            .bind(tenant)
            .fetch_one(&mut *self.sql);
        Ok((own, Some(unsigned(all.await?))))
    }

    pub(super) async fn weigh(&mut self, owner: &Owner, change: i64) -> Stored<()> {
        let upsert = sqlx::query(
            "INSERT INTO opgen_storage (tenant, caller, bytes) VALUES ($1, $2, $3)
             ON CONFLICT (tenant, caller) DO UPDATE SET bytes = opgen_storage.bytes + $3",
        );
        let upsert = upsert.bind(owner.column()).bind(&owner.name).bind(change);
        upsert.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// What the other files that are being written hold: the owner's, and all its tenant's.
    pub async fn reserved_beside(&mut self, new: &Kept) -> Stored<(u64, u64)> {
        let select = sqlx::query_as(
            "SELECT CAST(COALESCE(SUM(CASE WHEN caller = $2 THEN bytes END), 0) AS BIGINT),
                    CAST(COALESCE(SUM(bytes), 0) AS BIGINT)
             FROM opgen_loose_blobs WHERE tenant = $1 AND blob_key <> $3 AND due_at > $4",
        )
        .bind(new.owner.column())
        .bind(&new.owner.name)
        .bind(&new.blob)
        .bind(self.now.0);
        let (own, all) = select.fetch_one(&mut *self.sql).await?;
        Ok((unsigned(own), unsigned(all)))
    }

    /// Holds `bytes` for a file until its blob is no longer loose, or is due.
    pub async fn reserve(&mut self, new: &Kept, bytes: u64) -> Stored<()> {
        let update =
            "UPDATE opgen_loose_blobs SET tenant = $2, caller = $3, bytes = $4 WHERE blob_key = $1";
        let update = sqlx::query(update).bind(&new.blob).bind(new.owner.column());
        let update = update.bind(&new.owner.name).bind(signed(bytes));
        update.execute(&mut *self.sql).await?;
        Ok(())
    }
}
