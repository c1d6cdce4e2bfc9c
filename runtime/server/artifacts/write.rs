//! Writes a new artifact, piece by piece: it is kept whole or not at all.

use std::sync::Arc;
use std::time::Duration;

use object_store::buffered::BufWriter;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tokio_util::task::AbortOnDropHandle;

use super::bucket::failed;
use crate::server::engine::Engine;
use crate::store::{Kept, hash, hex, new_id};
use crate::wire::artifacts::{ID_PREFIX, UNKNOWN_TYPE};
use crate::{Artifact, Context, Problem};

pub(crate) const LABEL_CHARACTERS: usize = 255;
/// The least that S3 takes as a part. One is filled while two are on their way.
const PART_BYTES: usize = 5 << 20;
/// For how many leases a blob is spared after its writer was last heard of.
const SPARED_LEASES: u32 = 12;

/// An artifact in the making, from [`Context::artifact_writer`]. Dropped, it leaves nothing.
#[must_use = "nothing is kept until `finish`"]
pub struct ArtifactWriter {
    engine: Arc<Engine>,
    kept: Kept,
    /// The operation and the price of the call that makes it.
    call: (String, u64),
    digest: Sha256,
    /// `None` once it has failed or is closed.
    sink: Option<BufWriter>,
    /// Spares the blob. `None` once the blob is no longer this writer's to remove.
    lease: Option<AbortOnDropHandle<()>>,
}

impl Context {
    /// Keeps `content` as an artifact of the caller's.
    pub async fn create_artifact(
        &self,
        label: &str,
        media_type: &str,
        content: impl AsRef<[u8]>,
    ) -> Result<Artifact, Problem> {
        let mut writer = self.artifact_writer(label, media_type).await?;
        writer.write(content.as_ref()).await?;
        writer.finish().await
    }

    /// Like [`create_artifact`](Self::create_artifact), for a content that is not held in memory.
    pub async fn artifact_writer(
        &self,
        label: &str,
        media_type: &str,
    ) -> Result<ArtifactWriter, Problem> {
        let (owner, call) = (self.caller().name(), (self.operation(), self.price()));
        self.engine().writer(owner, call, label, media_type).await
    }
}

/// Whether a `Content-Type` header can say this: `type/subtype`, with or without parameters.
pub(crate) fn is_media_type(text: &str) -> bool {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$&-^_.+".contains(&byte);
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(in_word);
    let essence = text.split(';').next().unwrap_or_default().trim_end();
    text.len() <= 255
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && (essence.split_once('/')).is_some_and(|(kind, sub)| is_word(kind) && is_word(sub))
}

impl Engine {
    /// A label is cut to fit, since a handler may have built it from another.
    pub(crate) async fn writer(
        self: &Arc<Self>,
        owner: &str,
        (operation, price): (&str, u64),
        label: &str,
        media_type: &str,
    ) -> Result<ArtifactWriter, Problem> {
        let objects = Arc::clone(&self.artifacts()?.bucket.objects);
        let blob = new_id("blob");
        let spared = self.limits.lease.saturating_mul(SPARED_LEASES);
        let mut tx = self.store()?.write_for(owner).await?;
        tx.add_loose_blob(&blob, spared).await?;
        tx.commit().await?;
        let lease = tokio::spawn(spare(Arc::clone(self), blob.clone(), spared));

        let label = label.chars().filter(|it| !it.is_control());
        let label: String = label.take(LABEL_CHARACTERS).collect();
        let media_type = Some(media_type).filter(|it| is_media_type(it));
        let artifact = Artifact {
            label: if label.is_empty() {
                "file".into()
            } else {
                label
            },
            media_type: media_type.unwrap_or(UNKNOWN_TYPE).to_owned(),
            ..Artifact::from_id("")
        };
        let sink = BufWriter::with_capacity(objects, blob.as_str().into(), PART_BYTES);
        Ok(ArtifactWriter {
            engine: Arc::clone(self),
            kept: Kept {
                artifact,
                owner: owner.to_owned(),
                blob,
            },
            call: (operation.to_owned(), price),
            digest: Sha256::new(),
            sink: Some(sink.with_max_concurrency(2)),
            lease: Some(AbortOnDropHandle::new(lease)),
        })
    }
}

async fn spare(engine: Arc<Engine>, blob: String, spared: Duration) {
    loop {
        tokio::time::sleep(engine.limits.lease).await;
        let renewal = async {
            let mut tx = engine.store()?.write_for(&blob).await?;
            tx.spare_loose_blob(&blob, spared).await?;
            Ok::<_, Problem>(tx.commit().await?)
        };
        let _tried_again = renewal.await;
    }
}

fn broken() -> Problem {
    failed("an earlier write of this artifact failed")
}

impl ArtifactWriter {
    /// Appends `piece`.
    pub async fn write(&mut self, piece: &[u8]) -> Result<(), Problem> {
        // Taken meanwhile, so that a write that fails or is cancelled can't be carried on from.
        let mut sink = self.sink.take().ok_or_else(broken)?;
        for part in piece.chunks(PART_BYTES) {
            if let Err(error) = sink.write_all(part).await {
                let _removed_later = sink.abort().await;
                return Err(failed(error));
            }
            self.digest.update(part);
        }
        self.kept.artifact.bytes += piece.len() as u64;
        self.sink = Some(sink);
        Ok(())
    }

    /// Keeps the artifact. The same owner, label, media type and content give the same id.
    pub async fn finish(mut self) -> Result<Artifact, Problem> {
        let mut sink = self.sink.take().ok_or_else(broken)?;
        sink.shutdown().await.map_err(failed)?;
        let (owner, artifact) = (&self.kept.owner, &mut self.kept.artifact);
        artifact.sha256 = hex(&std::mem::take(&mut self.digest).finalize());
        let identity = json!([owner, artifact.label, artifact.media_type, artifact.sha256]);
        let identity = hash(&identity);
        artifact.id = format!("{ID_PREFIX}{}", &identity[identity.len() - 32..]);

        let (kept, (operation, price)) = (&self.kept, &self.call);
        let mut tx = self.engine.store()?.write_for(&kept.owner).await?;
        let is_new = tx.keep_artifact(kept).await?;
        (tx.use_artifact(&kept.artifact.id, &kept.owner, operation, *price)).await?;
        // A commit that fails may have happened. If it has not, the sweep removes the blob.
        self.lease = None;
        tx.commit().await?;
        if !is_new {
            let _swept_otherwise = self.engine.remove_blob(&kept.blob).await;
        }
        Ok(kept.artifact.clone())
    }

    /// What removes all that was written, unless that is kept.
    pub(crate) fn undoing(&mut self) -> Option<impl Future<Output = ()> + use<>> {
        drop(self.lease.take()?);
        let (engine, blob) = (Arc::clone(&self.engine), self.kept.blob.clone());
        let sink = self.sink.take();
        Some(async move {
            if let Some(mut sink) = sink {
                let _logged = sink.abort().await.map_err(failed);
            }
            let _swept_otherwise = engine.remove_blob(&blob).await;
        })
    }
}

impl Drop for ArtifactWriter {
    fn drop(&mut self) {
        if let (Some(undoing), Ok(runtime)) =
            (self.undoing(), tokio::runtime::Handle::try_current())
        {
            self.engine.running.spawn_on(undoing, &runtime);
        }
    }
}
