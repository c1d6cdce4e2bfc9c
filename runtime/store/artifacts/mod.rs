//! What is known of each file. Its content is a blob elsewhere.

mod blobs;
mod weights;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::error::{StoreError, Stored};
use super::handle::Store;
use super::owner::Owner;
use super::reader::Reader;
use super::sql::{Row, signed, sought, sql, word};
use super::time::Time;
use super::tx::Tx;
use crate::Artifact;

/// The least that a file takes of a quota, so that empty ones are bounded too.
pub(super) const LEAST_BYTES: u64 = 4096;

#[derive(Clone)]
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
#[derive(Clone)]
pub(crate) struct Use {
    pub caller: String,
    pub operation: String,
    pub price: u64,
    pub relation: Relation,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relation {
    Made,
    Took,
    /// A row from the first migration's table does not say which.
    Either,
}

fn read(row: &Row) -> Stored<Kept> {
    Ok(Kept {
        artifact: Artifact {
            held: Default::default(),
            id: row.get("id")?,
            label: row.get("label")?,
            media_type: row.get("media_type")?,
            bytes: row.get("bytes")?,
            sha256: row.get("sha256")?,
        },
        owner: Owner::read(row, "owner")?,
        blob: row.get("blob_key")?,
        lasting: row.get("kept")?,
    })
}

impl Reader {
    pub async fn artifact(&self, id: &str) -> Stored<Option<Kept>> {
        self.first(
            sql!("SELECT * FROM opgen_artifacts WHERE id = $1"; sought(id)),
            read,
        )
        .await
    }
}

impl Store {
    pub async fn artifact_uses(&self, id: &str) -> Stored<Vec<Use>> {
        let select = "SELECT * FROM opgen_artifact_uses WHERE artifact_id = $1";
        let read = |row: &Row| {
            Ok(Use {
                caller: row.get("caller")?,
                operation: row.get("operation")?,
                price: row.get("price")?,
                relation: row.word("role")?,
            })
        };
        self.all(sql!(select; id), read).await
    }

    /// The files of a tenant, or of none, the largest first.
    pub async fn artifacts_of(
        &self,
        tenant: Option<&str>,
        name: Option<&str>,
    ) -> Stored<Vec<Kept>> {
        let select =
            "SELECT * FROM opgen_artifacts WHERE tenant = $1 AND owner = COALESCE($2, owner)
             ORDER BY bytes DESC, id";
        self.all(sql!(select; tenant.unwrap_or_default(), name), read)
            .await
    }

    /// Some of the uploads that were last made before `cutoff`, and that no call has used.
    pub async fn unused_artifacts(&self, cutoff: Time) -> Stored<Vec<Kept>> {
        let select = "SELECT * FROM opgen_artifacts WHERE kept = 0 AND used_at < $1 LIMIT 500";
        self.all(sql!(select; cutoff), read).await
    }
}

impl Tx {
    /// Renews the owner's artifact of the same label, media type and content, and gives its id.
    pub async fn renew_twin(&mut self, new: &Kept) -> Stored<Option<String>> {
        let update = "UPDATE opgen_artifacts SET used_at = $6
             WHERE tenant = $1 AND owner = $2 AND label = $3 AND sha256 = $4 AND media_type = $5
               AND bytes = $7 RETURNING id";
        let (owner, file) = (&new.owner, &new.artifact);
        let update = sql!(update; owner.column(), owner.name, file.label, file.sha256,
            file.media_type, self.now, file.bytes);
        let ids: Vec<String> = self.all(update, |row| row.get("id")).await?;
        Ok(ids.into_iter().min())
    }

    /// Gives a loose blob to a new artifact.
    pub async fn add_artifact(&mut self, kept: &Kept) -> Stored<()> {
        let insert =
            "INSERT INTO opgen_artifacts (id, blob_key, owner, label, media_type, bytes, sha256,
                 used_at, tenant, kept)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0)";
        let (owner, file) = (&kept.owner, &kept.artifact);
        let insert = sql!(insert; file.id, kept.blob, owner.name, file.label, file.media_type,
            file.bytes, file.sha256, self.now, owner.column());
        self.execute(insert).await?;
        self.weigh(owner, signed(kept.weight())).await?;
        let claim = "DELETE FROM opgen_loose_blobs WHERE blob_key = $1 AND due_at > $2";
        match self.change(sql!(claim; kept.blob, self.now)).await? {
            0 => Err(StoreError::BlobGivenUp),
            _ => Ok(()),
        }
    }

    /// Keeps an artifact until it is deleted. Says whether it is still there.
    pub async fn make_lasting(&mut self, id: &str) -> Stored<bool> {
        let update = "UPDATE opgen_artifacts SET kept = 1 WHERE id = $1";
        Ok(self.change(sql!(update; id)).await? > 0)
    }

    /// Starts its time anew. Says whether it is still there.
    pub async fn renew_artifact(&mut self, id: &str) -> Stored<bool> {
        let update = "UPDATE opgen_artifacts SET used_at = $2 WHERE id = $1";
        Ok(self.change(sql!(update; id, self.now)).await? > 0)
    }

    pub async fn add_use(&mut self, id: &str, call: &Use) -> Stored<()> {
        let insert = "INSERT INTO opgen_artifact_uses (artifact_id, caller, operation, price, role)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        let insert = sql!(insert; id, call.caller, call.operation, call.price, word(call.relation));
        self.execute(insert).await
    }

    /// Ends an artifact and leaves its blob loose. With a `cutoff`, only one that is still unused.
    pub async fn remove_artifact(
        &mut self,
        id: &str,
        cutoff: Option<Time>,
    ) -> Stored<Option<Kept>> {
        let delete =
            "DELETE FROM opgen_artifacts WHERE id = $1 AND ($2 = 0 OR kept = 0 AND used_at < $3)
             RETURNING *";
        let delete = sql!(delete; id, cutoff.is_some(), cutoff.unwrap_or(self.now));
        let Some(kept) = self.first(delete, read).await? else {
            return Ok(None);
        };
        let uses = "DELETE FROM opgen_artifact_uses WHERE artifact_id = $1";
        self.execute(sql!(uses; id)).await?;
        self.weigh(&kept.owner, -signed(kept.weight())).await?;
        self.add_loose_blob(&kept.blob, Duration::ZERO).await?;
        Ok(Some(kept))
    }
}
