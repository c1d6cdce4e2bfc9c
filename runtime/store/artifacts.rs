//! What is known of each file. Its content is a blob elsewhere.
//!
//! Every blob belongs to an artifact or is loose. A loose one is being written, or is rubbish once
//! it is due, so no crash leaves a blob that nothing names.

use std::time::Duration;

use sqlx::Row;

use super::{Store, StoreError, Stored, Time, Tx, signed, unsigned};
use crate::Artifact;

pub(crate) struct Kept {
    pub artifact: Artifact,
    pub owner: String,
    pub blob: String,
}

impl Store {
    pub async fn artifact(&self, id: &str) -> Stored<Option<Kept>> {
        // PostgreSQL refuses such a text, and no id is one.
        if id.contains('\0') {
            return Ok(None);
        }
        let select = sqlx::query("SELECT * FROM opgen_artifacts WHERE id = $1").bind(id);
        let Some(row) = select.fetch_optional(&self.readers).await? else {
            return Ok(None);
        };
        Ok(Some(Kept {
            artifact: Artifact {
                id: row.try_get("id")?,
                label: row.try_get("label")?,
                media_type: row.try_get("media_type")?,
                bytes: unsigned(row.try_get("bytes")?),
                sha256: row.try_get("sha256")?,
            },
            owner: row.try_get("owner")?,
            blob: row.try_get("blob_key")?,
        }))
    }

    /// The operation and price of each of its owner's calls that made or took an artifact.
    pub async fn artifact_uses(&self, id: &str) -> Stored<Vec<(String, u64)>> {
        let select = "SELECT operation, price FROM opgen_artifact_uses WHERE artifact_id = $1";
        let uses = sqlx::query_as(select).bind(id).fetch_all(&self.readers);
        let uses: Vec<(String, i64)> = uses.await?;
        Ok((uses.into_iter().map(|(op, price)| (op, unsigned(price)))).collect())
    }
}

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

    /// Gives a loose blob to its artifact. If that has one already, it says so with `false`.
    pub async fn keep_artifact(&mut self, kept: &Kept) -> Stored<bool> {
        let upsert = sqlx::query_scalar(
            "INSERT INTO opgen_artifacts (id, blob_key, owner, label, media_type, bytes, sha256,
                 used_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
             ON CONFLICT (id) DO UPDATE SET used_at = $8 RETURNING blob_key",
        )
        .bind(&kept.artifact.id)
        .bind(&kept.blob)
        .bind(&kept.owner)
        .bind(&kept.artifact.label)
        .bind(&kept.artifact.media_type)
        .bind(signed(kept.artifact.bytes))
        .bind(&kept.artifact.sha256)
        .bind(self.now.0);
        let blob: String = upsert.fetch_one(&mut *self.sql).await?;
        if blob != kept.blob {
            return Ok(false);
        }
        let claim = "DELETE FROM opgen_loose_blobs WHERE blob_key = $1 AND due_at > $2";
        let claim = sqlx::query(claim).bind(&blob).bind(self.now.0);
        match claim.execute(&mut *self.sql).await?.rows_affected() {
            0 => Err(StoreError("a file was given up while being written".into())),
            _ => Ok(true),
        }
    }

    /// Restarts an artifact's retention, and remembers the call if it is its owner's.
    pub async fn use_artifact(
        &mut self,
        id: &str,
        caller: &str,
        operation: &str,
        price: u64,
    ) -> Stored<()> {
        let update = sqlx::query("UPDATE opgen_artifacts SET used_at = $2 WHERE id = $1");
        let update = update.bind(id).bind(self.now.0);
        update.execute(&mut *self.sql).await?;
        sqlx::query(
            "INSERT INTO opgen_artifact_uses (artifact_id, operation, price)
             SELECT id, $3, $4 FROM opgen_artifacts WHERE id = $1 AND owner = $2
             ON CONFLICT DO NOTHING",
        )
        .bind(id)
        .bind(caller)
        .bind(operation)
        .bind(signed(price))
        .execute(&mut *self.sql)
        .await?;
        Ok(())
    }

    /// Ends some of the artifacts that were last used before `cutoff`. Says whether it found any.
    pub async fn expire_artifacts(&mut self, cutoff: Time) -> Stored<bool> {
        let delete = sqlx::query_as(
            "DELETE FROM opgen_artifacts WHERE used_at < $1 AND id IN
             (SELECT id FROM opgen_artifacts WHERE used_at < $1 LIMIT 500) RETURNING id, blob_key",
        );
        let ended: Vec<(String, String)> = delete.bind(cutoff.0).fetch_all(&mut *self.sql).await?;
        for (id, blob) in &ended {
            let uses = sqlx::query("DELETE FROM opgen_artifact_uses WHERE artifact_id = $1");
            uses.bind(id).execute(&mut *self.sql).await?;
            self.add_loose_blob(blob, Duration::ZERO).await?;
        }
        Ok(!ended.is_empty())
    }
}
