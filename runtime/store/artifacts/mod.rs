//! What is known of each file. Its content is a blob elsewhere.

mod blobs;
mod weights;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{Any, Executor, Row};

use super::{LEAST_BYTES, Owner, Store, StoreError, Stored, Time, Tx};
use super::{flag, signed, sought, to_word, unsigned, word};
use crate::Artifact;

pub(crate) struct Kept {
    pub artifact: Artifact,
    pub owner: Owner,
    pub blob: String,
    /// Whether it stays until it is deleted. Only an upload that no call has used expires.
    pub lasting: bool,
}

impl Kept {
    /// What it takes of a quota.
    pub fn weight(&self) -> u64 {
        self.artifact.bytes.max(LEAST_BYTES)
    }
}

/// A call that has to do with an artifact, by a caller of the artifact's tenant.
pub(crate) struct Use {
    pub caller: String,
    pub operation: String,
    pub price: u64,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Made,
    Took,
    /// A row from the first migration's table does not say which.
    Either,
}

fn read(row: &AnyRow) -> Stored<Kept> {
    Ok(Kept {
        artifact: Artifact {
            id: row.try_get("id")?,
            label: row.try_get("label")?,
            media_type: row.try_get("media_type")?,
            bytes: unsigned(row.try_get("bytes")?),
            sha256: row.try_get("sha256")?,
        },
        owner: Owner::read(row, "owner")?,
        blob: row.try_get("blob_key")?,
        lasting: flag(row, "kept")?,
    })
}

async fn by_id(database: impl Executor<'_, Database = Any>, id: &str) -> Stored<Option<Kept>> {
    let select = sqlx::query("SELECT * FROM opgen_artifacts WHERE id = $1").bind(sought(id));
    let found = select.fetch_optional(database).await?;
    found.as_ref().map(read).transpose()
}

impl Store {
    pub async fn artifact(&self, id: &str) -> Stored<Option<Kept>> {
        by_id(&self.readers, id).await
    }

    pub async fn artifact_uses(&self, id: &str) -> Stored<Vec<Use>> {
        let select = sqlx::query("SELECT * FROM opgen_artifact_uses WHERE artifact_id = $1");
        let read = |row: &AnyRow| {
            Ok(Use {
                caller: row.try_get("caller")?,
                operation: row.try_get("operation")?,
                price: unsigned(row.try_get("price")?),
                role: word(row, "role")?,
            })
        };
        let rows = select.bind(id).fetch_all(&self.readers).await?;
        rows.iter().map(read).collect()
    }

    /// The files of a tenant, or of none, the largest first.
    pub async fn artifacts_of(
        &self,
        tenant: Option<&str>,
        name: Option<&str>,
    ) -> Stored<Vec<Kept>> {
        let select = sqlx::query(
            "SELECT * FROM opgen_artifacts WHERE tenant = $1 AND owner = COALESCE($2, owner)
             ORDER BY bytes DESC, id",
        );
        let select = select.bind(tenant.unwrap_or_default()).bind(name);
        select
            .fetch_all(&self.readers)
            .await?
            .iter()
            .map(read)
            .collect()
    }

    /// Some of the uploads that were last made before `cutoff`, and that no call has used.
    pub async fn unused_artifacts(&self, cutoff: Time) -> Stored<Vec<Kept>> {
        let select = "SELECT * FROM opgen_artifacts WHERE kept = 0 AND used_at < $1 LIMIT 500";
        let rows = sqlx::query(select).bind(cutoff.0).fetch_all(&self.readers);
        rows.await?.iter().map(read).collect()
    }
}

impl Tx<'_> {
    pub async fn artifact(&mut self, id: &str) -> Stored<Option<Kept>> {
        by_id(&mut *self.sql, id).await
    }

    /// Renews the owner's artifact of the same label, media type and content, and gives its id.
    pub async fn renew_twin(&mut self, new: &Kept) -> Stored<Option<String>> {
        let update = sqlx::query_scalar(
            "UPDATE opgen_artifacts SET used_at = $6
             WHERE tenant = $1 AND owner = $2 AND label = $3 AND sha256 = $4 AND media_type = $5
               AND bytes = $7 RETURNING id",
        )
        .bind(new.owner.column())
        .bind(&new.owner.name)
        .bind(&new.artifact.label)
        .bind(&new.artifact.sha256)
        .bind(&new.artifact.media_type)
        .bind(self.now.0)
        .bind(signed(new.artifact.bytes));
        let ids: Vec<String> = update.fetch_all(&mut *self.sql).await?;
        Ok(ids.into_iter().min())
    }

    /// Gives a loose blob to a new artifact.
    pub async fn add_artifact(&mut self, kept: &Kept) -> Stored<()> {
        sqlx::query(
            "INSERT INTO opgen_artifacts (id, blob_key, owner, label, media_type, bytes, sha256,
                 used_at, tenant, kept)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0)",
        )
        .bind(&kept.artifact.id)
        .bind(&kept.blob)
        .bind(&kept.owner.name)
        .bind(&kept.artifact.label)
        .bind(&kept.artifact.media_type)
        .bind(signed(kept.artifact.bytes))
        .bind(&kept.artifact.sha256)
        .bind(self.now.0)
        .bind(kept.owner.column())
        .execute(&mut *self.sql)
        .await?;
        self.weigh(&kept.owner, signed(kept.weight())).await?;
        let claim = "DELETE FROM opgen_loose_blobs WHERE blob_key = $1 AND due_at > $2";
        let claim = sqlx::query(claim).bind(&kept.blob).bind(self.now.0);
        match claim.execute(&mut *self.sql).await?.rows_affected() {
            0 => Err(StoreError("a file was given up while being written".into())),
            _ => Ok(()),
        }
    }

    /// Keeps an artifact until it is deleted. Says whether it is still there.
    pub async fn make_lasting(&mut self, id: &str) -> Stored<bool> {
        let update = sqlx::query("UPDATE opgen_artifacts SET kept = 1 WHERE id = $1").bind(id);
        Ok(update.execute(&mut *self.sql).await?.rows_affected() > 0)
    }

    pub async fn add_use(&mut self, id: &str, call: &Use) -> Stored<()> {
        sqlx::query(
            "INSERT INTO opgen_artifact_uses (artifact_id, caller, operation, price, role)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
        )
        .bind(id)
        .bind(&call.caller)
        .bind(&call.operation)
        .bind(signed(call.price))
        .bind(to_word(call.role))
        .execute(&mut *self.sql)
        .await?;
        Ok(())
    }

    /// Ends an artifact and leaves its blob loose. With a `cutoff`, only one that is still unused.
    pub async fn remove_artifact(
        &mut self,
        id: &str,
        cutoff: Option<Time>,
    ) -> Stored<Option<Kept>> {
        let delete = sqlx::query(
            "DELETE FROM opgen_artifacts WHERE id = $1 AND ($2 = 0 OR kept = 0 AND used_at < $3)
             RETURNING *",
        )
        .bind(id)
        .bind(i64::from(cutoff.is_some()))
        .bind(cutoff.unwrap_or(self.now).0);
        let Some(row) = delete.fetch_all(&mut *self.sql).await?.pop() else {
            return Ok(None);
        };
        let kept = read(&row)?;
        let uses = sqlx::query("DELETE FROM opgen_artifact_uses WHERE artifact_id = $1");
        uses.bind(id).execute(&mut *self.sql).await?;
        self.weigh(&kept.owner, -signed(kept.weight())).await?;
        self.add_loose_blob(&kept.blob, Duration::ZERO).await?;
        Ok(Some(kept))
    }
}
