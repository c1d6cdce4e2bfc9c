//! The body of a response: piece by piece, inflated, and then whole, as a file or as items.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use futures_util::{Stream, stream};
use http::header::{CONTENT_DISPOSITION, CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::failures::{broken, unreadable};
use super::meter::Meter;
use crate::contract::{Effect, Payload, Response, Rest, media};
use crate::types::local::{Content, Held};
use crate::wire::events::ItemReader;
use crate::wire::{headers, names};
use crate::{Artifact, Problem};

/// A file beyond this is kept on disk.
const IN_MEMORY: usize = 1 << 20;
/// Beyond this many bytes, a compressed body may grow to [`MOST_RATIO`] times its size.
const ALWAYS_INFLATED: u64 = 32 << 20;
const MOST_RATIO: u64 = 100;
/// Inflated at a time. It can grow a thousandfold.
const SLICE: usize = 1 << 10;

pub(crate) struct Received {
    pub status: StatusCode,
    pub headers: HeaderMap,
    response: reqwest::Response,
    /// Where it is from, for messages. Its query may hold a secret, and is left out.
    origin: String,
    effect: Effect,
    /// The limit on each silence.
    pub silence: Option<Duration>,
    inflater: Option<Inflater>,
    compressed: Bytes,
    /// How many bytes went into the inflater, and came out.
    counts: (u64, u64),
    meter: Meter,
}

enum Inflater {
    Gzip(MultiGzDecoder<Vec<u8>>),
    Deflate(ZlibDecoder<Vec<u8>>),
    Unknown(String),
}

impl Inflater {
    /// With no bytes, it ends.
    fn inflate(&mut self, bytes: Option<&[u8]>) -> std::io::Result<Vec<u8>> {
        macro_rules! by {
            ($it:ident) => {{
                match bytes {
                    Some(bytes) => $it.write_all(bytes).and_then(|()| $it.flush())?,
                    None => $it.try_finish()?,
                }
                Ok(std::mem::take($it.get_mut()))
            }};
        }
        match self {
            Self::Gzip(it) => by!(it),
            Self::Deflate(it) => by!(it),
            Self::Unknown(name) => Err(std::io::Error::other(format!(
                "`{name}` is neither gzip nor deflate"
            ))),
        }
    }
}

impl Received {
    pub fn new(
        mut response: reqwest::Response,
        effect: Effect,
        silence: Option<Duration>,
        meter: Meter,
    ) -> Self {
        meter.begin(false, response.content_length());
        let headers = std::mem::take(response.headers_mut());
        let inflater = match headers::text(&headers, CONTENT_ENCODING)
            .trim()
            .to_ascii_lowercase()
            .as_str()
        {
            "" | "identity" => None,
            "gzip" | "x-gzip" => Some(Inflater::Gzip(MultiGzDecoder::new(Vec::new()))),
            "deflate" => Some(Inflater::Deflate(ZlibDecoder::new(Vec::new()))),
            other => Some(Inflater::Unknown(other.to_owned())),
        };
        let (status, origin) = (
            response.status(),
            response.url().origin().ascii_serialization(),
        );
        Self {
            status,
            headers,
            response,
            origin,
            effect,
            silence,
            inflater,
            compressed: Bytes::new(),
            counts: (0, 0),
            meter,
        }
    }

    pub fn media_type(&self) -> &str {
        headers::text(&self.headers, CONTENT_TYPE)
    }

    pub fn url(&self) -> &reqwest::Url {
        self.response.url()
    }

    async fn as_sent(&mut self) -> Result<Option<Bytes>, Problem> {
        let next =
            tokio::time::timeout(self.silence.unwrap_or(Duration::MAX), self.response.chunk())
                .await;
        let next = next.map_err(|_| {
            super::failures::lost(&self.origin, self.effect, "the download stalled")
        })?;
        let next = next.map_err(|error| broken(error, &self.origin, self.effect))?;
        match &next {
            Some(piece) => self.meter.add(piece.len()),
            None => self.meter.end(),
        }
        Ok(next)
    }

    pub async fn piece(&mut self) -> Result<Option<Bytes>, Problem> {
        if self.inflater.is_none() {
            return self.as_sent().await;
        }
        while self.compressed.is_empty()
            && let Some(more) = self.as_sent().await?
        {
            self.compressed = more;
        }
        let slice = self.compressed.split_to(SLICE.min(self.compressed.len()));
        self.counts.0 += slice.len() as u64;
        let Some(inflater) = self.inflater.as_mut().filter(|_| self.counts.0 > 0) else {
            return Ok(None);
        };
        let piece = inflater.inflate(Some(&*slice).filter(|it| !it.is_empty()));
        let piece = piece.map_err(|error| {
            unreadable(
                self.effect,
                format!("The answer can't be inflated: {error}"),
            )
        })?;
        self.counts.1 += piece.len() as u64;
        if self.counts.1 > ALWAYS_INFLATED.max(self.counts.0 * MOST_RATIO) {
            let detail = format!(
                "The answer inflates to over {ALWAYS_INFLATED} bytes and {MOST_RATIO} times its size, so it is not read"
            );
            return Err(unreadable(self.effect, detail));
        }
        Ok((!slice.is_empty() || !piece.is_empty()).then(|| piece.into()))
    }

    pub async fn whole(&mut self) -> Result<Vec<u8>, Problem> {
        self.up_to(usize::MAX).await
    }

    /// The whole body, or a start of it that has more than `most` bytes.
    pub async fn up_to(&mut self, most: usize) -> Result<Vec<u8>, Problem> {
        let mut whole = Vec::new();
        while whole.len() <= most
            && let Some(piece) = self.piece().await?
        {
            whole.extend_from_slice(&piece);
        }
        Ok(whole)
    }

    pub fn pieces(self) -> impl Stream<Item = Result<Bytes, Problem>> + Send {
        stream::try_unfold(self, async |mut it| {
            Ok(it.piece().await?.map(|piece| (piece, it)))
        })
    }

    /// Of the body as it is read, if that is known.
    pub fn length(&self) -> Option<u64> {
        self.response
            .content_length()
            .filter(|_| self.inflater.is_none())
    }

    /// Whether the body of a success in this form is a file.
    pub fn is_file(&self, form: Option<&Response>) -> bool {
        let is_attachment =
            self.headers.contains_key(CONTENT_DISPOSITION) && !media::is_text(self.media_type());
        match form.map_or(Payload::Json, |it| it.encoding) {
            Payload::Raw => true,
            Payload::Json => is_attachment,
            Payload::Text | Payload::Event | Payload::None => false,
        }
    }

    /// The label and the media type of the body as a file.
    pub fn naming(&self) -> (String, &str) {
        let named = headers::file_name(headers::text(&self.headers, CONTENT_DISPOSITION));
        let last = self.url().path().rsplit('/').next().unwrap_or_default();
        let label = named.unwrap_or_else(|| percent_decode_str(last).decode_utf8_lossy().into());
        (
            label,
            Some(self.media_type())
                .filter(|it| media::is_valid(it))
                .unwrap_or(media::BYTES),
        )
    }

    /// A large one is written to a temporary file.
    pub async fn file(&mut self) -> Result<Artifact, Problem> {
        let (mut start, mut spooled, mut bytes) = (Vec::new(), None, 0);
        let effect = self.effect;
        let unwritten = |error| {
            unreadable(
                effect,
                format!("The answer can't be written to a temporary file: {error}"),
            )
        };
        while let Some(piece) = self.piece().await? {
            bytes += piece.len() as u64;
            start.extend_from_slice(&piece);
            if spooled.is_none() && start.len() > IN_MEMORY {
                spooled = Some(NamedTempFile::new().map_err(unwritten)?);
            }
            if let Some(file) = &mut spooled {
                file.write_all(&std::mem::take(&mut start))
                    .map_err(unwritten)?;
            }
        }
        Ok(self.reference(
            bytes,
            match spooled {
                Some(file) => Content::File(Arc::new(file.into_temp_path())),
                None => Content::Bytes(Arc::new(start)),
            },
        ))
    }

    /// A server of opgen's gives the reference. For another it is made from the headers.
    pub fn reference(&self, bytes: u64, content: Content) -> Artifact {
        let given =
            percent_decode_str(headers::text(&self.headers, names::FILE)).decode_utf8_lossy();
        let described = || {
            let (label, media_type) = self.naming();
            Artifact {
                bytes,
                ..Artifact::local(&label, media_type, content.clone())
            }
        };
        let reference = match serde_json::from_str::<Artifact>(&given) {
            Ok(whole) if !whole.sha256.is_empty() => whole,
            Ok(Artifact { id, .. }) => Artifact { id, ..described() },
            Err(_) => described(),
        };
        Artifact {
            held: Held(Some(content)),
            ..reference
        }
    }

    pub fn items(self, rest: &Rest) -> impl Stream<Item = Result<Value, Problem>> + Send + use<> {
        let encoding = rest
            .responses
            .first()
            .map_or(Payload::Json, |it| it.encoding);
        let reader = ItemReader::new(
            media::framing(self.media_type()).unwrap_or(media::Framing::Lines),
            encoding,
        );
        stream::unfold((self, reader), |(mut received, mut reader)| async move {
            loop {
                match reader.take() {
                    Some(item) => return Some((item, (received, reader))),
                    None if reader.has_ended() => return None,
                    None => match received.piece().await {
                        Ok(Some(piece)) => reader.feed(&piece),
                        Ok(None) => reader.finish(),
                        Err(problem) => reader.fail(problem),
                    },
                }
            }
        })
    }
}
