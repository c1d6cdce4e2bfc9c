//! Files on a client's side, and the request bodies that hold them. None is read into memory.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use http::HeaderValue;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::Request;
use tokio_util::io::ReaderStream;

use super::meter::Meter;
use crate::contract::media;
use crate::contract::problem::Kind;
use crate::types::local::{Content, Held};
use crate::{Artifact, Problem};

const PIECE_BYTES: usize = 256 << 10;

impl Artifact {
    /// A file for a client to send, under its own name and with the media type of its extension.
    pub fn from_path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let label = path.file_name().unwrap_or_default().to_string_lossy();
        let media_type = mime_guess::from_path(path)
            .first_raw()
            .unwrap_or(media::BYTES);
        Self::local(&label, media_type, Content::File(Arc::new(path.to_owned())))
    }

    /// A content for a client to send.
    pub fn from_bytes(label: &str, media_type: &str, content: impl Into<Vec<u8>>) -> Self {
        Self::local(label, media_type, Content::Bytes(Arc::new(content.into())))
    }

    pub(super) fn local(label: &str, media_type: &str, content: Content) -> Self {
        Self {
            label: label.to_owned(),
            media_type: media_type.to_owned(),
            held: Held(Some(content)),
            ..Self::from_id(format!("{LOCAL}{}", uuid::Uuid::new_v4().simple()))
        }
    }

    /// Whether no server knows its id.
    pub(crate) fn is_local(&self) -> bool {
        self.id.starts_with(LOCAL)
    }
}

const LOCAL: &str = "local_";

/// Where files are that are on no disk of the client's.
pub(crate) trait FileSource: Sync {
    fn open<'a>(&'a self, file: &'a Artifact) -> BoxFuture<'a, Result<Outgoing, Problem>>;
}

/// A body in the making.
pub(crate) struct Outgoing {
    parts: Vec<BoxStream<'static, io::Result<Bytes>>>,
    /// Unknown once it holds a pipe or a device.
    bytes: Option<u64>,
}

impl Outgoing {
    pub fn new() -> Self {
        Self {
            parts: Vec::new(),
            bytes: Some(0),
        }
    }

    pub fn of(bytes: u64, pieces: BoxStream<'static, io::Result<Bytes>>) -> Self {
        Self {
            parts: vec![pieces],
            bytes: Some(bytes),
        }
    }

    pub fn append(&mut self, more: Self) {
        self.bytes = self
            .bytes
            .zip(more.bytes)
            .map(|(before, more)| before + more);
        self.parts.extend(more.parts);
    }

    pub fn text(&mut self, text: String) {
        self.bytes = self.bytes.map(|it| it + text.len() as u64);
        self.parts.push(stream::iter([Ok(text.into())]).boxed());
    }

    pub async fn file(&mut self, content: &Content) -> Result<(), Problem> {
        let (pieces, bytes) = match content.clone() {
            Content::Bytes(bytes) => {
                let length = bytes.len();
                let piece = move |at: usize| {
                    Ok(Bytes::copy_from_slice(
                        &bytes[at..length.min(at + PIECE_BYTES)],
                    ))
                };
                (
                    stream::iter((0..length).step_by(PIECE_BYTES).map(piece)).boxed(),
                    Some(length as u64),
                )
            }
            Content::File(path) => {
                let (file, bytes) = open((*path).as_ref()).await?;
                let pieces = ReaderStream::with_capacity(file, PIECE_BYTES);
                // A temporary file must outlast the reading.
                (
                    pieces.inspect_ok(move |_| drop(Arc::clone(&path))).boxed(),
                    bytes,
                )
            }
        };
        self.append(Self {
            parts: vec![pieces],
            bytes,
        });
        Ok(())
    }

    /// The head of a part of a multipart body. A name is escaped as browsers do it.
    pub fn begin_part(
        &mut self,
        boundary: &str,
        name: &str,
        label: Option<&str>,
        media_type: Option<&str>,
    ) {
        let escaped = |text: &str| {
            text.replace('"', "%22")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
                .replace('\\', "%5C")
        };
        let label = label
            .map(|it| format!("; filename=\"{}\"", escaped(it)))
            .unwrap_or_default();
        let media_type = media_type.filter(|it| media::is_valid(it));
        let media_type = media_type
            .map(|it| format!("Content-Type: {it}\r\n"))
            .unwrap_or_default();
        self.text(format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"{label}\r\n{media_type}\r\n", escaped(name)));
    }

    pub fn pieces(self) -> impl futures_util::Stream<Item = io::Result<Bytes>> + Send + Unpin {
        stream::iter(self.parts).flatten()
    }

    /// Gives its size, if that is known.
    pub fn fill(
        self,
        request: &mut Request,
        media_type: &str,
        meter: &Meter,
    ) -> Result<Option<u64>, Problem> {
        let media_type = HeaderValue::from_str(media_type)
            .map_err(|_| Kind::UnsupportedMediaType.because("No header can hold the media type"))?;
        let bytes = self.bytes;
        request.headers_mut().insert(CONTENT_TYPE, media_type);
        request
            .headers_mut()
            .extend(bytes.map(|it| (CONTENT_LENGTH, it.into())));
        meter.begin(true, bytes);
        let meter = meter.clone();
        let pieces = self.pieces().inspect_ok(move |it| meter.add(it.len()));
        *request.body_mut() = Some(reqwest::Body::wrap_stream(pieces));
        Ok(bytes)
    }
}

/// A file to send, and its size unless it is a pipe or a device.
async fn open(path: &Path) -> Result<(tokio::fs::File, Option<u64>), Problem> {
    let unread = |why| Kind::InvalidInput.because(format!("{}: {why}", path.display()));
    let file = tokio::fs::File::open(path).await.map_err(unread)?;
    let about = file.metadata().await.map_err(unread)?;
    if about.is_dir() {
        return Err(unread(io::ErrorKind::IsADirectory.into()));
    }
    Ok((file, about.is_file().then_some(about.len())))
}
