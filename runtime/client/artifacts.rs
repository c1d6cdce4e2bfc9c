//! Uploading and downloading files, both streamed.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Method};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Body;
use tokio::time::timeout;
use tokio_util::io::ReaderStream;

use super::{Answer, Client, answer, into_typed};
use crate::contract::Effect;
use crate::contract::problem::Kind;
use crate::wire::artifacts::{ROUTE, UNKNOWN_TYPE};
use crate::{Artifact, Problem};

const PIECE_BYTES: usize = 256 << 10;
/// An upload gets a second more than the client's timeout for so many of its bytes.
const SLOWEST_BYTES_A_SECOND: u64 = 32 << 10;
/// For a transfer whose size is not known beforehand.
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

impl Client {
    /// Uploads `content`. It is safe to repeat: the same arguments give the same artifact.
    pub async fn upload(
        &self,
        label: &str,
        media_type: &str,
        content: impl Into<Vec<u8>>,
    ) -> Result<Artifact, Problem> {
        let content = content.into();
        let bytes = Some(content.len() as u64);
        self.post(label, media_type, content.into(), bytes).await
    }

    /// Uploads a file under its own name, with the media type of its extension.
    pub async fn upload_file(&self, path: impl AsRef<Path>) -> Result<Artifact, Problem> {
        let path = path.as_ref();
        let (file, bytes) = open(path).await?;
        let label = path.file_name().unwrap_or_default().to_string_lossy();
        let media_type = mime_guess::from_path(path).first_raw();
        let media_type = media_type.unwrap_or(UNKNOWN_TYPE);
        let body = Body::wrap_stream(ReaderStream::with_capacity(file, PIECE_BYTES));
        self.post(&label, media_type, body, bytes).await
    }

    async fn post(
        &self,
        label: &str,
        media_type: &str,
        body: Body,
        bytes: Option<u64>,
    ) -> Result<Artifact, Problem> {
        let label = utf8_percent_encode(label, NON_ALPHANUMERIC);
        let mut request = self.request(Method::POST, &format!("{ROUTE}?label={label}"))?;
        let media_type = HeaderValue::from_str(media_type)
            .map_err(|_| Kind::UnsupportedMediaType.because("No header can hold the media type"))?;
        let headers = request.headers_mut();
        headers.insert(CONTENT_TYPE, media_type);
        headers.extend(bytes.map(|bytes| (CONTENT_LENGTH, bytes.into())));
        let more = bytes.map_or(LONGEST, |it| {
            Duration::from_secs(it / SLOWEST_BYTES_A_SECOND)
        });
        *request.timeout_mut() = Some(self.0.connection.timeout.saturating_add(more));
        *request.body_mut() = Some(body);
        // Like a read, it may simply be repeated.
        let response = self.exchange(request, Effect::Read).await?;
        into_typed(Answer::read(&response, Effect::Read).result?, Effect::Read)
    }

    /// Writes an artifact's content to `into`, such as a `File` or a `Vec<u8>`.
    ///
    /// The client's timeout bounds each silence. After an error `into` may hold a part.
    pub async fn download(
        &self,
        artifact: &Artifact,
        into: &mut (impl Write + Send),
    ) -> Result<(), Problem> {
        let connection = &self.0.connection;
        let broke = |error| answer::broken(error, &connection.base_url, Effect::Read);
        let stalled = |_| Problem::unavailable("The download stalled");
        let id = utf8_percent_encode(&artifact.id, NON_ALPHANUMERIC);
        let mut request = self.request(Method::GET, &format!("{ROUTE}/{id}"))?;
        *request.timeout_mut() = Some(LONGEST);
        let begun = timeout(connection.timeout, connection.http.execute(request));
        let mut response = begun.await.map_err(stalled)?.map_err(broke)?;
        if !response.status().is_success() {
            let mut refusal = http::Response::new(Vec::new());
            *refusal.status_mut() = response.status();
            let body = timeout(connection.timeout, response.bytes()).await;
            *refusal.body_mut() = body.map_err(stalled)?.map_err(broke)?.into();
            return Answer::read(&refusal, Effect::Read).result.map(drop);
        }
        let unwritten = |error| Problem::internal(format!("The file can't be written: {error}"));
        loop {
            let next = timeout(connection.timeout, response.chunk()).await;
            match next.map_err(stalled)?.map_err(broke)? {
                Some(piece) => into.write_all(&piece).map_err(unwritten)?,
                None => return into.flush().map_err(unwritten),
            }
        }
    }
}

/// A file to upload, and its size unless it is a pipe or a device.
async fn open(path: &Path) -> Result<(tokio::fs::File, Option<u64>), Problem> {
    let unread = |why| Kind::InvalidInput.because(format!("{}: {why}", path.display()));
    let file = tokio::fs::File::open(path).await.map_err(unread)?;
    let about = file.metadata().await.map_err(unread)?;
    if about.is_dir() {
        return Err(unread(std::io::ErrorKind::IsADirectory.into()));
    }
    Ok((file, about.is_file().then_some(about.len())))
}
