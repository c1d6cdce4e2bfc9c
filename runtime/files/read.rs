//! Reads an artifact's content, piece by piece.

use axum::body::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use object_store::{GetResultPayload, ObjectStoreExt};
use tokio_util::io::ReaderStream;

use super::access::visible;
use super::bucket::failed;
use super::{Files, examples, no_artifact};
use crate::contract::names::DOWNLOAD;
use crate::store::{Kept, Turn};
use crate::{Artifact, Call, Caller, Problem};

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

/// Any file of the caller's tenant, for a handler.
pub(crate) async fn read_any(
    files: &Files,
    caller: &Caller,
    id: &str,
) -> Result<ArtifactReader, Problem> {
    let kept = files.kept_for(caller, id).await?.ok_or_else(no_artifact)?;
    if !kept.lasting && files.are_lasting() {
        let id = id.to_owned();
        files
            .store
            .write(Turn::of(&kept.owner), async move |tx| {
                tx.make_lasting(&id).await
            })
            .await?;
    }
    reader(files, kept).await
}

/// A file that the caller asks for by its id, on every interface.
pub(crate) async fn download(
    files: &Files,
    viewer: &Caller,
    id: &str,
) -> Result<ArtifactReader, Problem> {
    let kept = visible(files, viewer, id).await?.ok_or_else(no_artifact)?;
    released(files, viewer, kept).await
}

/// The file that a handler answers with, which may be any of the tenant's.
pub(crate) async fn answered(
    files: &Files,
    caller: &Caller,
    id: &str,
) -> Result<ArtifactReader, Problem> {
    released(
        files,
        caller,
        files.kept_for(caller, id).await?.ok_or_else(no_artifact)?,
    )
    .await
}

/// The one way by which a caller gets a file's content.
async fn released(files: &Files, viewer: &Caller, kept: Kept) -> Result<ArtifactReader, Problem> {
    let input = serde_json::json!(kept.artifact);
    let _free = files
        .access
        .app
        .decide(Call::new(DOWNLOAD, viewer, &input))
        .await?;
    reader(files, kept).await
}

async fn reader(files: &Files, kept: Kept) -> Result<ArtifactReader, Problem> {
    if examples::is_example(&kept) {
        return Ok(ArtifactReader {
            artifact: kept.artifact,
            bytes: examples::CONTENT.len() as u64,
            pieces: stream::iter([Ok(Bytes::from_static(examples::CONTENT))]).boxed(),
        });
    }
    let objects = &files.bucket.objects;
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
