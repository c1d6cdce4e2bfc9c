//! One request, from an input to the head of its response.

use std::time::Duration;

use http::header::{ACCEPT, CONTENT_DISPOSITION, CONTENT_LENGTH};
use http::{HeaderName, HeaderValue, Method};
use reqwest::{Request, Url};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Client;
use super::content::{FileSource, Outgoing};
use super::destination::Secrets;
use super::failures::{broken, damaged, lost};
use super::receive::Received;
use crate::contract::problem::Kind;
use crate::contract::{Descriptor, Effect, Encoding, Rest, media};
use crate::types::local::{Contents, passing};
use crate::wire::artifacts::likely_places;
use crate::wire::{self, Body, Part, headers};
use crate::{Artifact, Problem};

/// An upload gets a second more than the client's timeout for so many of its bytes.
const SLOWEST_BYTES_A_SECOND: u64 = 32 << 10;
/// For an upload whose size is not known beforehand.
const LONGEST_UPLOAD: Duration = Duration::from_secs(24 * 60 * 60);
const NO_LIMIT: Duration = Duration::from_secs(20 * 365 * 24 * 60 * 60);

/// What the client's timeout bounds.
#[derive(Clone, Copy)]
pub(super) enum Pace {
    Whole,
    /// Each silence of the response, once so many bytes have had their time.
    Upload(Option<u64>),
    Download,
    /// Only the wait for the head.
    Stream,
}

/// A call, as the client is asked to make it.
#[derive(Clone, Default)]
pub(crate) struct Sending<'a> {
    pub input: Map<String, Value>,
    pub key: Option<&'a str>,
    /// Of the input's files that are at hand.
    pub contents: Contents,
    /// A next page's, in place of the one that the input gives.
    pub url: Option<Url>,
    /// Has the input's files, in place of `contents` and of the server.
    pub source: Option<&'a dyn FileSource>,
    /// Bounds the wait for the response's head and each silence, in place of the client's timeout.
    pub patience: Option<Duration>,
}

impl Client {
    /// The request without a body, and what is to be its body.
    ///
    /// With `shown`, that text stands in for a credential in the query.
    pub(crate) fn prepare(
        &self,
        op: &Descriptor,
        encoded: wire::Request,
        sending: &Sending,
        shown: Option<&str>,
    ) -> Result<(Request, Option<Body>), Problem> {
        let rest = wire::route_of(op)?;
        let destination = self.0.connection.destination(rest.server.as_deref())?;
        let url = sending
            .url
            .clone()
            .map_or_else(|| destination.url(&encoded.target), Ok)?;
        let mut request = Request::new(rest.method.word().parse().map_err(damaged)?, url);
        let has_length = match &encoded.body {
            None => [Method::POST, Method::PUT, Method::PATCH].contains(request.method()),
            Some(body) => matches!(body, Body::Text(text) if text.is_empty()),
        };
        let headers = request.headers_mut();
        headers.extend(accepted(rest, op.policy.stream).map(|it| (ACCEPT, it)));
        headers.extend(has_length.then(|| (CONTENT_LENGTH, 0.into())));
        headers.extend(encoded.headers);
        if let Some(key) = sending.key {
            headers.insert(HeaderName::from_static("idempotency-key"), key_header(key)?);
        }
        destination
            .secrets
            .add_to(&mut request, self.0.contract.auth_of(op), shown)?;
        if let Some(shown) = shown.filter(|_| destination.secrets.source.is_some()) {
            Secrets::sourced(shown.to_owned(), &self.0.contract.service.auth).add_to(
                &mut request,
                self.0.contract.auth_of(op),
                Some(shown),
            )?;
        }
        Ok((request, encoded.body))
    }

    pub(crate) fn encode(
        &self,
        op: &Descriptor,
        input: Map<String, Value>,
    ) -> Result<wire::Request, Problem> {
        wire::encode(&self.0.contract, &self.0.routes, op, input)
    }

    /// A request with the caller's credential, for a path under the base URL.
    pub(crate) async fn request(&self, method: Method, target: &str) -> Result<Request, Problem> {
        let main = &self.0.connection.main;
        let mut request = Request::new(method, main.url(target)?);
        let auth = &self.0.contract.service.auth;
        main.secrets.add_to(&mut request, auth, None)?;
        main.secrets.add_fresh(&mut request, auth, auth).await?;
        Ok(request)
    }

    pub(super) async fn open(
        &self,
        op: &Descriptor,
        mut sending: Sending<'_>,
    ) -> Result<Received, Problem> {
        if !sending.contents.is_empty() {
            self.upload_others(op, &mut sending).await?;
        }
        let encoded = self.encode(op, std::mem::take(&mut sending.input))?;
        self.deliver(op, encoded, &sending).await
    }

    /// For a mutation, `outcome_unknown` is the one problem after which it may have been sent.
    pub(crate) async fn deliver(
        &self,
        op: &Descriptor,
        encoded: wire::Request,
        sending: &Sending<'_>,
    ) -> Result<Received, Problem> {
        let rest = wire::route_of(op)?;
        let (mut request, body) = self.prepare(op, encoded, sending, None)?;
        let destination = self.0.connection.destination(rest.server.as_deref())?;
        (destination.secrets.add_fresh(
            &mut request,
            self.0.contract.auth_of(op),
            &self.0.contract.service.auth,
        ))
        .await?;
        let upload = match body {
            None => None,
            Some(Body::Text(text)) => {
                *request.body_mut() = Some(text.into());
                None
            }
            Some(Body::File(reference)) => Some(
                self.with_file(&mut request, rest, &reference, sending)
                    .await?,
            ),
            Some(Body::Parts(parts)) => Some(self.with_parts(&mut request, parts, sending).await?),
        };
        let pace = match upload {
            _ if op.policy.stream => Pace::Stream,
            Some(bytes) => Pace::Upload(bytes),
            None if rest.gives_file() || sending.patience.is_some() => Pace::Download,
            None => Pace::Whole,
        };
        self.begin_within(
            request,
            op.policy.effect,
            pace,
            sending.patience.unwrap_or(self.0.connection.timeout),
        )
        .await
    }

    /// Where the route carries only ids, a file that no server has yet is uploaded first.
    async fn upload_others(
        &self,
        op: &Descriptor,
        sending: &mut Sending<'_>,
    ) -> Result<(), Problem> {
        let carried = match self.encode(op, sending.input.clone())?.body {
            Some(Body::File(reference)) => vec![reference],
            Some(Body::Parts(parts)) => {
                Vec::from_iter(parts.into_iter().filter_map(|(_, part)| match part {
                    Part::File(reference) => Some(reference),
                    Part::Text(_) | Part::Json(_) => None,
                }))
            }
            Some(Body::Text(_)) | None => Vec::new(),
        };
        for (name, value) in &mut sending.input {
            for place in likely_places(
                &self.0.contract,
                &op.input_schema["properties"][name],
                value,
            ) {
                if let Some(slot) = value.pointer_mut(&place)
                    && !carried.iter().any(|it| it["id"] == slot["id"])
                    && let Some(file) = read(slot, &sending.contents)
                        .ok()
                        .filter(|it| it.is_local() && it.held.0.is_some())
                {
                    *slot = json!({"id": self.upload_local(&file).await?.id});
                }
            }
        }
        Ok(())
    }

    async fn with_file(
        &self,
        request: &mut Request,
        rest: &Rest,
        reference: &Value,
        sending: &Sending<'_>,
    ) -> Result<Option<u64>, Problem> {
        let (file, body) = self.content_of(reference, sending).await?;
        let name =
            HeaderValue::try_from(headers::attachment(&file.label)).map_err(Problem::internal)?;
        request
            .headers_mut()
            .entry(CONTENT_DISPOSITION)
            .or_insert(name);
        body.fill(
            request,
            rest.content_type.for_file(&file.media_type),
            &self.0.connection.meter,
        )
    }

    async fn with_parts(
        &self,
        request: &mut Request,
        parts: Vec<(String, Part)>,
        sending: &Sending<'_>,
    ) -> Result<Option<u64>, Problem> {
        let (boundary, mut body) = (uuid::Uuid::new_v4().simple().to_string(), Outgoing::new());
        for (name, part) in parts {
            match part {
                Part::Text(text) => {
                    body.begin_part(&boundary, &name, None, None);
                    body.text(text);
                }
                Part::Json(text) => {
                    body.begin_part(&boundary, &name, None, Some(media::JSON));
                    body.text(text);
                }
                Part::File(reference) => {
                    let (file, content) = self.content_of(&reference, sending).await?;
                    let label = Some(&*file.label)
                        .filter(|it| !it.is_empty())
                        .or(Some("file"));
                    body.begin_part(&boundary, &name, label, Some(&file.media_type));
                    body.append(content);
                }
            }
            body.text("\r\n".to_owned());
        }
        body.text(format!("--{boundary}--\r\n"));
        body.fill(
            request,
            &format!("{}; boundary={boundary}", Encoding::Multipart.usual_type()),
            &self.0.connection.meter,
        )
    }

    async fn content_of(
        &self,
        reference: &Value,
        sending: &Sending<'_>,
    ) -> Result<(Artifact, Outgoing), Problem> {
        let file = read(reference, &sending.contents)?;
        if let Some(source) = sending.source {
            return source.open(&file).await.map(|content| (file, content));
        }
        let (file, mut content) = (self.at_hand(file).await?, Outgoing::new());
        if let Some(held) = &file.held.0 {
            content.file(held).await?;
        }
        Ok((file, content))
    }

    pub(super) async fn begin(
        &self,
        request: Request,
        effect: Effect,
        pace: Pace,
    ) -> Result<Received, Problem> {
        self.begin_within(request, effect, pace, self.0.connection.timeout)
            .await
    }

    async fn begin_within(
        &self,
        mut request: Request,
        effect: Effect,
        pace: Pace,
        usual: Duration,
    ) -> Result<Received, Problem> {
        let (connection, origin) = (
            &self.0.connection,
            request.url().origin().ascii_serialization(),
        );
        let (for_head, silence) = match pace {
            Pace::Whole => (NO_LIMIT, None),
            Pace::Upload(None) => (LONGEST_UPLOAD, Some(usual)),
            Pace::Upload(Some(bytes)) => (
                usual.saturating_add(Duration::from_secs(bytes / SLOWEST_BYTES_A_SECOND)),
                Some(usual),
            ),
            Pace::Download => (usual, Some(usual)),
            Pace::Stream => (usual, None),
        };
        if !matches!(pace, Pace::Whole) {
            *request.timeout_mut() = Some(NO_LIMIT);
        }
        let begun = tokio::time::timeout(for_head, connection.http.execute(request)).await;
        let begun = begun.map_err(|_| lost(&origin, effect, "it timed out"))?;
        Ok(Received::new(
            begun.map_err(|error| broken(error, &origin, effect))?,
            effect,
            silence,
            connection.meter.clone(),
        ))
    }

    /// Sends a request that is no operation's, and gives its response whatever the status.
    pub(crate) async fn exchange(&self, request: Request) -> Result<Received, Problem> {
        self.begin(request, Effect::Read, Pace::Whole).await
    }
}

fn read(reference: &Value, contents: &Contents) -> Result<Artifact, Problem> {
    let own = contents.get_key_value(reference["id"].as_str().unwrap_or_default());
    let own = own.map(|(id, content)| (id.clone(), content.clone()));
    let (file, _) = passing(own.into_iter().collect(), || {
        Artifact::deserialize(reference)
    });
    file.map_err(|_| Kind::InvalidInput.because("A file of the input is no reference to one"))
}

/// The media types that the client can read, if they are not just JSON.
fn accepted(rest: &Rest, is_stream: bool) -> Option<HeaderValue> {
    let types: indexmap::IndexSet<&str> = rest
        .responses
        .iter()
        .flat_map(|it| it.spoken(is_stream))
        .collect();
    let types = Vec::from_iter(types);
    let (first, others) = types.split_first()?;
    let others = String::from_iter(others.iter().map(|it| format!(", {it};q=0.9")));
    format!("{first}{others}, application/problem+json;q=0.5, */*;q=0.1")
        .try_into()
        .ok()
}

/// A key goes bare, unless a server would trim or unquote it, or no header can hold it.
fn key_header(key: &str) -> Result<HeaderValue, Problem> {
    let plain = key.trim() == key && !key.starts_with('"') && !key.contains(char::is_control);
    let text = match plain {
        true => key.to_owned(),
        false => Value::from(key).to_string().replace('\x7f', "\\u007f"),
    };
    HeaderValue::from_bytes(text.as_bytes()).map_err(Problem::internal)
}
