//! What a handler and a toolbox can do with files.

use futures_util::{StreamExt, TryStreamExt};

use super::context::Context;
use super::toolbox::Toolbox;
use crate::contract::names::UPLOAD;
use crate::files::{self, unpromised};
use crate::{Artifact, ArtifactReader, ArtifactWriter, Problem};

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
        let (kept, in_mutation) = (
            self.engine.state.files.kept()?,
            self.endpoint().duties.mutates,
        );
        let call = (self.operation(), self.price());
        let writer = files::writer(kept, self.caller(), call, label, media_type).await;
        let mut writer = writer.map_err(|it| unpromised(in_mutation, it))?;
        writer.in_mutation = in_mutation;
        // Or every download of a report would be kept for ever.
        if !in_mutation
            && self
                .endpoint()
                .descriptor()
                .rest()
                .is_some_and(|it| it.gives_file())
        {
            writer.make_transient();
        }
        Ok(writer)
    }

    /// The whole content, in memory. Look at [`Artifact::bytes`] first, or bound it in the record.
    pub async fn read_artifact(&self, artifact: &Artifact) -> Result<Vec<u8>, Problem> {
        self.artifact_reader(artifact).await?.whole().await
    }

    /// Reads any artifact of the caller's tenant. Only those of the call's input have been checked
    /// for the caller itself.
    pub async fn artifact_reader(&self, artifact: &Artifact) -> Result<ArtifactReader, Problem> {
        let (kept, in_mutation) = (
            self.engine.state.files.kept()?,
            self.endpoint().duties.mutates,
        );
        let failure = move |problem| unpromised(in_mutation, problem);
        let mut reader =
            (files::read_any(kept, self.caller(), &artifact.id).await).map_err(failure)?;
        reader.pieces = reader.pieces.map_err(failure).boxed();
        Ok(reader)
    }

    /// Deletes any artifact of the caller's tenant. One that is gone already is no error.
    pub async fn delete_artifact(&self, artifact: &Artifact) -> Result<(), Problem> {
        let deleted =
            files::delete_any(self.engine.state.files.kept()?, self.caller(), &artifact.id);
        (deleted.await).map_err(|it| unpromised(self.endpoint().duties.mutates, it))
    }
}

impl Toolbox {
    /// Keeps a file, such as one that the user attached, for the model to name by `label`.
    pub async fn add_file(
        &mut self,
        label: &str,
        media_type: &str,
        content: impl AsRef<[u8]>,
    ) -> Result<Artifact, Problem> {
        let kept = self.engine.state.files.kept()?;
        let writer = files::writer(kept, &self.caller, (UPLOAD, 0), label, media_type);
        let mut writer = writer.await?;
        writer.write(content.as_ref()).await?;
        let artifact = writer.finish().await?;
        self.add_artifact(label, artifact.clone());
        Ok(artifact)
    }

    /// The content of the artifact of this label, in memory.
    pub async fn read_file(&self, label: &str) -> Result<Vec<u8>, Problem> {
        let missing = || Problem::not_found("No artifact has this label.");
        let id = &self.artifact(label).ok_or_else(missing)?.id;
        files::download(self.engine.state.files.kept()?, &self.caller, id)
            .await?
            .whole()
            .await
    }
}
