//! Writes a new artifact, piece by piece: it is kept whole or not at all.

use std::sync::Arc;
use std::time::Duration;

use object_store::buffered::BufWriter;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tokio_util::task::AbortOnDropHandle;

use super::bucket::{PART_BYTES, failed};
use super::quota::Room;
use super::remove::remove_blob;
use super::{Files, unpromised};
use crate::contract::media;
use crate::contract::names::UPLOAD;
use crate::store::{Kept, Owner, Relation, Turn, Tx, Use, hash, new_id};
use crate::wire::artifacts::ID_PREFIX;
use crate::{Artifact, Caller, Limits, Problem};

pub(crate) const LABEL_CHARACTERS: usize = 255;
/// For how many leases a blob is spared after its writer was last heard of.
const SPARED_LEASES: u32 = 12;

/// An artifact in the making, from [`Context::artifact_writer`]. Dropped, it leaves nothing.
#[must_use = "nothing is kept until `finish`"]
pub struct ArtifactWriter {
    files: Arc<Files>,
    kept: Kept,
    maker: Caller,
    /// The call that makes it.
    call: Use,
    pub(crate) in_mutation: bool,
    /// How far it may grow before it asks for more of the quota.
    allowed: u64,
    digest: Sha256,
    /// `None` once it has failed or is closed.
    sink: Option<BufWriter>,
    /// Spares the blob. `None` once the blob is no longer this writer's to remove.
    lease: Option<AbortOnDropHandle<()>>,
}

/// A label is cut to fit, since a handler may have built it from another.
pub(crate) async fn writer(
    files: &Arc<Files>,
    maker: &Caller,
    (operation, price): (&str, u64),
    label: &str,
    media_type: &str,
) -> Result<ArtifactWriter, Problem> {
    let objects = Arc::clone(&files.bucket.objects);
    let label = label.chars().filter(|it| !it.is_control());
    let label: String = label.take(LABEL_CHARACTERS).collect();
    let media_type = Some(media_type).filter(|it| media::is_valid(it));
    let artifact = Artifact {
        label: if label.is_empty() {
            "file".into()
        } else {
            label
        },
        media_type: media_type.unwrap_or(media::BYTES).to_owned(),
        ..Artifact::from_id("")
    };
    let kept = Kept {
        artifact,
        owner: Owner::of(maker),
        blob: new_id("blob"),
        lasting: operation != UPLOAD && files.are_lasting(),
    };

    let spared = files.limits.lease.saturating_mul(SPARED_LEASES);
    let (keeper, new) = (Arc::clone(files), kept.clone());
    let opening = files.store.write(Turn::of(&kept.owner), async move |tx| {
        let room = Room::while_writing(tx, &new, &keeper.limits).await?;
        tx.add_loose_blob(&new.blob, spared).await?;
        Ok::<_, Problem>(room)
    });
    let room = opening.await?;
    let lease = tokio::spawn(spare(Arc::clone(files), kept.blob.clone(), spared));
    let largest = match operation {
        UPLOAD => files.limits.max_artifact,
        _ => files.limits.max_artifact.max(room.bytes),
    };
    let part = files.bucket.part_bytes(largest);
    let sink = BufWriter::with_capacity(objects, kept.blob.as_str().into(), part);
    Ok(ArtifactWriter {
        files: Arc::clone(files),
        kept,
        maker: maker.clone(),
        call: Use {
            caller: maker.name().to_owned(),
            operation: operation.to_owned(),
            price,
            relation: Relation::Made,
        },
        in_mutation: false,
        // Less than a part is still in memory, and needs nothing reserved.
        allowed: room.bytes.min(PART_BYTES as u64 - 1),
        digest: Sha256::new(),
        // One part is filled while two are on their way.
        sink: Some(sink.with_max_concurrency(2)),
        lease: Some(AbortOnDropHandle::new(lease)),
    })
}

async fn spare(files: Arc<Files>, blob: String, spared: Duration) {
    loop {
        tokio::time::sleep(files.limits.lease).await;
        let (turn, blob) = (Turn::about(&blob).finishing(), blob.clone());
        let renewal = files.store.write(turn, async move |tx| {
            tx.spare_loose_blob(&blob, spared).await
        });
        let _tried_again = renewal.await.map_err(Problem::from);
    }
}

/// An id that follows from the file, so that it is the same again after a deletion.
async fn free_id(
    tx: &mut Tx,
    Kept {
        artifact, owner, ..
    }: &Kept,
) -> Result<String, Problem> {
    let identity = [
        &owner.name,
        &artifact.label,
        &artifact.media_type,
        &artifact.sha256,
    ];
    let identity = hash(&Value::from_iter(
        identity.into_iter().chain(&owner.tenant).cloned(),
    ));
    let id = format!("{ID_PREFIX}{}", &identity[identity.len() - 32..]);
    // A file that was assigned to a tenant has taken its id along.
    Ok(match tx.artifact(&id).await? {
        Some(_) => new_id(ID_PREFIX.trim_end_matches('_')),
        None => id,
    })
}

/// Gives the artifact, and whether it is new.
async fn add(
    tx: &mut Tx,
    mut kept: Kept,
    call: &Use,
    limits: &Limits,
) -> Result<(Artifact, bool), Problem> {
    let twin = tx.renew_twin(&kept).await?;
    let is_new = twin.is_none();
    if let Some(id) = twin {
        kept.artifact.id = id;
    } else {
        (Room::of(tx, &kept, limits).await?).require(kept.weight())?;
        kept.artifact.id = free_id(tx, &kept).await?;
        tx.add_artifact(&kept).await?;
    }
    if kept.lasting {
        tx.make_lasting(&kept.artifact.id).await?;
    }
    tx.add_use(&kept.artifact.id, call).await?;
    Ok((kept.artifact, is_new))
}

fn broken() -> Problem {
    failed("an earlier write of this artifact failed")
}

impl ArtifactWriter {
    /// Has the file go as an unused upload does.
    pub(crate) fn make_transient(&mut self) {
        self.kept.lasting = false;
    }

    /// Reserves `bytes` more of the quota, so that files written side by side can't pass it.
    pub(crate) async fn reserve(&mut self, bytes: u64) -> Result<(), Problem> {
        let written = self.kept.artifact.bytes;
        let needed = written.saturating_add(bytes);
        if needed <= self.allowed {
            return Ok(());
        }
        let (files, kept) = (Arc::clone(&self.files), self.kept.clone());
        let reserving = self
            .files
            .store
            .write(Turn::of(&kept.owner), async move |tx| {
                let room = Room::while_writing(tx, &kept, &files.limits).await?;
                room.require(needed)?;
                // A little ahead, so that a large file asks seldom.
                let allowed = needed.saturating_add(written / 8).min(room.bytes);
                tx.reserve(&kept, allowed).await?;
                Ok::<_, Problem>(allowed)
            });
        self.allowed = reserving.await?;
        Ok(())
    }

    /// Appends `piece`.
    pub async fn write(&mut self, piece: &[u8]) -> Result<(), Problem> {
        let written = self.append(piece).await;
        written.map_err(|it| unpromised(self.in_mutation, it))
    }

    async fn append(&mut self, piece: &[u8]) -> Result<(), Problem> {
        // Taken meanwhile, so that a write that fails or is cancelled can't be carried on from.
        let mut sink = self.sink.take().ok_or_else(broken)?;
        let writing = async {
            self.reserve(piece.len() as u64).await?;
            for part in piece.chunks(PART_BYTES) {
                sink.write_all(part).await.map_err(failed)?;
                self.digest.update(part);
            }
            Ok(())
        };
        if let Err(problem) = writing.await {
            let _removed_later = sink.abort().await;
            return Err(problem);
        }
        self.kept.artifact.bytes += piece.len() as u64;
        self.sink = Some(sink);
        Ok(())
    }

    /// Keeps the artifact. The same owner, label, media type and content give the same id.
    pub async fn finish(mut self) -> Result<Artifact, Problem> {
        let kept = self.keep().await;
        kept.map_err(|it| unpromised(self.in_mutation, it))
    }

    pub(crate) async fn keep(&mut self) -> Result<Artifact, Problem> {
        let mut sink = self.sink.take().ok_or_else(broken)?;
        sink.shutdown().await.map_err(failed)?;
        self.kept.artifact.sha256 = hex::encode(std::mem::take(&mut self.digest).finalize());
        let (files, kept, call) = (
            Arc::clone(&self.files),
            self.kept.clone(),
            self.call.clone(),
        );
        let maker = self.maker.clone();
        // A commit that fails may have happened. If it has not, the sweep removes the blob.
        let lease = self.lease.take();
        let keeping = self
            .files
            .store
            .write(Turn::of(&kept.owner).finishing(), async move |tx| {
                tx.refuse_if_erased(&maker).await?;
                add(tx, kept.clone(), &call, &files.limits).await
            });
        let (artifact, is_new) = keeping.await.inspect_err(|refusal| {
            self.lease = lease.filter(|_| !refusal.is_passing());
        })?;
        if !is_new {
            let _swept_otherwise = remove_blob(&self.files, &self.kept.blob).await;
        }
        Ok(artifact)
    }

    /// What removes all that was written, unless that is kept.
    pub(crate) fn undoing(&mut self) -> Option<impl Future<Output = ()> + use<>> {
        drop(self.lease.take()?);
        let (files, blob) = (Arc::clone(&self.files), self.kept.blob.clone());
        let sink = self.sink.take();
        Some(async move {
            if let Some(mut sink) = sink {
                let _logged = sink.abort().await.map_err(failed);
            }
            let _swept_otherwise = remove_blob(&files, &blob).await;
        })
    }
}

impl Drop for ArtifactWriter {
    fn drop(&mut self) {
        if let (Some(undoing), Ok(runtime)) =
            (self.undoing(), tokio::runtime::Handle::try_current())
        {
            self.files.running.spawn_on(undoing, &runtime);
        }
    }
}
