//! Reads an artifact's content, piece by piece.

use axum::body::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use object_store::{GetResultPayload, ObjectStoreExt};
use tokio_util::io::ReaderStream;

use super::bucket::failed;
use super::{examples, no_artifact, unpromised};
use crate::server::engine::Engine;
use crate::store::Kept;
use crate::wire::artifacts::DOWNLOAD;
use crate::{Artifact, Call, Caller, Context, Problem};

const PIECE_BYTES: usize = 256 << 10;

/// The content of an artifact, from [`Context::artifact_reader`].
pub struct ArtifactReader {
    artifact: Artifact,
    pub(crate) bytes: u64,
    pub(crate) pieces: BoxStream<'static, Result<Bytes, Problem>>,
}

impl ArtifactReader {
    /// The complete reference.
    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    /// The next piece, or `None` at the end.
    pub async fn read(&mut self) -> Result<Option<Vec<u8>>, Problem> {
        Ok(self.pieces.try_next().await?.map(Vec::from))
    }

    pub(crate) async fn whole(&mut self) -> Result<Vec<u8>, Problem> {
        let mut whole = Vec::new();
        while let Some(piece) = self.pieces.try_next().await? {
            whole.extend_from_slice(&piece);
        }
        Ok(whole)
    }
}

impl Context {
    /// The whole content, in memory. Look at [`Artifact::bytes`] first, or bound it in the record.
    pub async fn read_artifact(&self, artifact: &Artifact) -> Result<Vec<u8>, Problem> {
        self.artifact_reader(artifact).await?.whole().await
    }

    /// Reads any artifact of the caller's tenant. Only those of the call's input have been checked
    /// for the caller itself.
    pub async fn artifact_reader(&self, artifact: &Artifact) -> Result<ArtifactReader, Problem> {
        let in_mutation = self.endpoint().descriptor.mutates();
        let failure = move |problem| unpromised(in_mutation, problem);
        let opening = async {
            let kept = self.kept(&artifact.id).await?.ok_or_else(no_artifact)?;
            if !kept.lasting {
                let mut tx = self.engine().store()?.write_for(&kept.owner).await?;
                tx.make_lasting(&artifact.id).await?;
                tx.commit().await?;
            }
            self.engine().reader(kept).await
        };
        let mut reader = opening.await.map_err(failure)?;
        reader.pieces = reader.pieces.map_err(failure).boxed();
        Ok(reader)
    }

    /// An id in a plain string has passed no check, so a handler is kept to its caller's tenant.
    pub(super) async fn kept(&self, id: &str) -> Result<Option<Kept>, Problem> {
        let kept = self.engine().kept(id).await?;
        Ok(
            kept.filter(|it| {
                it.owner.shares_tenant_with(self.caller()) || examples::is_example(it)
            }),
        )
    }
}

impl Engine {
    /// The one way by which a caller gets a file's content, on every interface.
    pub(crate) async fn download(
        &self,
        viewer: &Caller,
        id: &str,
    ) -> Result<ArtifactReader, Problem> {
        let kept = self.visible(viewer, id).await?.ok_or_else(no_artifact)?;
        let input = serde_json::json!(kept.artifact);
        let _free = self.ask_policy(Call::new(DOWNLOAD, viewer, &input)).await?;
        self.reader(kept).await
    }

    async fn reader(&self, kept: Kept) -> Result<ArtifactReader, Problem> {
        if examples::is_example(&kept) {
            return Ok(ArtifactReader {
                artifact: kept.artifact,
                bytes: examples::CONTENT.len() as u64,
                pieces: stream::iter([Ok(Bytes::from_static(examples::CONTENT))]).boxed(),
            });
        }
        let objects = &self.artifacts()?.bucket.objects;
        let found = objects.get(&kept.blob.into()).await.map_err(failed)?;
        let pieces = match found.payload {
            // object_store would read it 8 KiB at a time, each on another thread's turn.
            GetResultPayload::File(file, _) => {
                let file = tokio::fs::File::from_std(file);
                let pieces = ReaderStream::with_capacity(file, PIECE_BYTES);
                pieces.map_err(failed).boxed()
            }
            GetResultPayload::Stream(pieces) => pieces.map_err(failed).boxed(),
        };
        Ok(ArtifactReader {
            bytes: kept.artifact.bytes,
            artifact: kept.artifact,
            pieces,
        })
    }
}
