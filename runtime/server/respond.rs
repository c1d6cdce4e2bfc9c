//! Reads the body of a request, and makes responses.

use std::pin::pin;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::OriginalUri;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use http::header::{self, ALLOW, CONTENT_TYPE, RETRY_AFTER};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode};
use tokio::time::Instant;

use crate::calls::{Room, Space};
use crate::contract::problem::Kind;
use crate::{Caller, Limits, Problem};

/// How long the rest of a body that is refused is read and dropped.
pub(super) const LINGER: Duration = Duration::from_secs(5);

/// A body up to this size takes none of the room, so that large ones hold up no small one.
pub(super) const SMALL: usize = 16 << 10;

/// The whole body, within the limits on size, time and memory. Only a large one needs its `sender`.
pub(super) async fn read(
    body: Body,
    limits: &Limits,
    room: &Room,
    sender: impl Future<Output = Option<Caller>>,
) -> Result<(Bytes, Space), Problem> {
    let stated = body.size_hint().exact().and_then(|it| it.try_into().ok());
    let largest = stated.unwrap_or(limits.max_body);
    let (mut chunks, mut whole, mut space) = (body.into_data_stream(), Vec::new(), None);
    let reading = async {
        let (mut since, mut sender) = (Instant::now(), pin!(sender));
        loop {
            let chunk = tokio::select! {
                biased;
                chunk = chunks.next() => chunk,
                refusal = room.evicts(since, whole.len()), if space.is_some() => return Err(refusal),
            };
            let Some(chunk) = chunk else { return Ok(()) };
            let chunk = chunk.map_err(|_| Problem::invalid_input("", "the body broke off"))?;
            if largest.max(whole.len() + chunk.len()) > limits.max_body {
                return Err(limits.too_large());
            }
            if whole.len() + chunk.len() > SMALL && space.is_none() {
                space = Some(room.take(sender.as_mut().await.as_ref(), largest).await?);
                since = Instant::now();
                whole.reserve_exact(stated.unwrap_or(0).saturating_sub(whole.len()));
            }
            whole.extend_from_slice(&chunk);
        }
    };
    let read = tokio::time::timeout(limits.timeout, reading).await;
    let read =
        read.map_err(|_| Problem::unavailable("The request's body did not arrive in time."))?;
    if read.is_err() {
        tokio::spawn(tokio::time::timeout(LINGER, discard(chunks)));
    }
    read.map(|()| (whole.into(), space.unwrap_or_default()))
}

/// A client that sends all before it reads would otherwise see a broken pipe, not the problem.
pub(super) async fn discard(mut chunks: BodyDataStream) {
    while let Some(Ok(_)) = chunks.next().await {}
}

pub(super) fn typed(status: StatusCode, media_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let media_type = HeaderValue::from_static(media_type);
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
}

pub(super) fn json(status: StatusCode, body: impl Into<Body>) -> Response {
    typed(status, "application/json", body.into())
}

pub(super) fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// On a response: the scopes for its challenge.
#[derive(Clone)]
pub(super) struct Needed(pub Vec<String>);

pub(super) fn respond_with(problem: &Problem) -> Response {
    let body = serde_json::json!(problem).to_string();
    let media_type = "application/problem+json";
    let mut response = typed(status(problem.status()), media_type, body.into());
    if !problem.0.scopes.is_empty() {
        response
            .extensions_mut()
            .insert(Needed(problem.0.scopes.clone()));
    }
    if let Some(seconds) = problem.retry_after() {
        response.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
    response
}

pub(super) fn wrong_method(allowed: &str) -> Response {
    let problem = Kind::MethodNotAllowed.because(format!("This path takes {allowed}."));
    ([(ALLOW, allowed)], respond_with(&problem)).into_response()
}

/// The path that the application has nested the router under.
pub(super) fn prefix(head: &Parts) -> &str {
    let Some(OriginalUri(whole)) = head.extensions.get() else {
        return "";
    };
    let whole = whole.path();
    whole.strip_suffix(head.uri.path()).unwrap_or(whole)
}

pub(super) fn set(response: &mut Response, name: HeaderName, value: &str) {
    if let Ok(value) = HeaderValue::from_str(value) {
        response.headers_mut().insert(name, value);
    }
}

/// The content is a stranger's, so a browser saves it, and runs none of it if made to show it.
pub(crate) const INERT: [(HeaderName, &str); 5] = [
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (
        header::CONTENT_SECURITY_POLICY,
        "sandbox; default-src 'none'",
    ),
    (
        HeaderName::from_static("cross-origin-resource-policy"),
        "same-origin",
    ),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "private, no-store"),
];
