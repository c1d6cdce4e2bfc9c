//! Uploading and downloading files by the service's own two routes, both streamed.

use std::io::Write;
use std::path::Path;

use futures_util::TryStreamExt;
use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::content::Outgoing;
use super::exchange::Pace;
use super::receive::Received;
use super::{Answer, Client, into_typed};
use crate::contract::Effect;
use crate::wire::artifacts::ROUTE;
use crate::{Artifact, Problem};

impl Client {
    /// Uploads `content`. It is safe to repeat: the same arguments give the same artifact.
    pub async fn upload(
        &self,
        label: &str,
        media_type: &str,
        content: impl Into<Vec<u8>>,
    ) -> Result<Artifact, Problem> {
        self.upload_local(&Artifact::from_bytes(label, media_type, content))
            .await
    }

    /// Uploads a file under its own name, with the media type of its extension.
    pub async fn upload_file(&self, path: impl AsRef<Path>) -> Result<Artifact, Problem> {
        self.upload_local(&Artifact::from_path(path)).await
    }

    pub(super) async fn upload_local(&self, file: &Artifact) -> Result<Artifact, Problem> {
        let label = utf8_percent_encode(&file.label, NON_ALPHANUMERIC);
        let (mut request, mut body) = (
            self.request(Method::POST, &format!("{ROUTE}?label={label}"))
                .await?,
            Outgoing::new(),
        );
        if let Some(content) = &file.held.0 {
            body.file(content).await?;
        }
        let pace =
            Pace::Upload(body.fill(&mut request, &file.media_type, &self.0.connection.meter)?);
        // Like a read, it may simply be repeated.
        let received = self.begin(request, Effect::Read, pace).await?;
        into_typed(
            Answer::plain(received, Effect::Read).await.result?,
            Effect::Read,
        )
    }

    async fn fetch(&self, id: &str) -> Result<Received, Problem> {
        let id = utf8_percent_encode(id, NON_ALPHANUMERIC);
        let request = self.request(Method::GET, &format!("{ROUTE}/{id}")).await?;
        let received = self.begin(request, Effect::Read, Pace::Download).await?;
        match received.status.is_success() {
            true => Ok(received),
            false => Err(Answer::plain(received, Effect::Read)
                .await
                .result
                .err()
                .unwrap_or_else(Problem::not_implemented)),
        }
    }

    /// The file with its content, which is downloaded unless it is at hand.
    pub(super) async fn at_hand(&self, file: Artifact) -> Result<Artifact, Problem> {
        match file.held.0 {
            Some(_) => Ok(file),
            None => self.fetch(&file.id).await?.file().await,
        }
    }

    /// Writes an artifact's content to `into`, such as a `File` or a `Vec<u8>`.
    ///
    /// One that came as a response's body is not fetched again. The client's timeout bounds each
    /// silence. After an error `into` may hold a part.
    pub async fn download(
        &self,
        artifact: &Artifact,
        into: &mut (impl Write + Send),
    ) -> Result<(), Problem> {
        let unwritten = |error| Problem::internal(format!("The file can't be written: {error}"));
        if let Some(content) = &artifact.held.0 {
            let mut held = Outgoing::new();
            held.file(content).await?;
            let mut pieces = held.pieces();
            while let Some(piece) = pieces.try_next().await.map_err(unwritten)? {
                into.write_all(&piece).map_err(unwritten)?;
            }
        } else {
            let mut received = self.fetch(&artifact.id).await?;
            while let Some(piece) = received.piece().await? {
                into.write_all(&piece).map_err(unwritten)?;
            }
        }
        into.flush().map_err(unwritten)
    }
}
