//! Reads the body of a request, and makes responses.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::OriginalUri;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use http::header::{ALLOW, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode};

use crate::contract::problem::Kind;
use crate::{Limits, Problem};

/// How long the rest of a body that is refused is read and dropped.
pub(super) const LINGER: Duration = Duration::from_secs(5);

/// The whole body, within the limits on size and time.
pub(super) async fn read(body: Body, limits: &Limits) -> Result<Bytes, Problem> {
    let reading = async {
        let mut chunks = body.into_data_stream();
        let mut whole = Vec::new();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Problem::invalid_input("", "the body broke off"))?;
            if whole.len() + chunk.len() > limits.max_body {
                tokio::spawn(tokio::time::timeout(LINGER, discard(chunks)));
                return Err(limits.too_large());
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.into())
    };
    let read = tokio::time::timeout(limits.timeout, reading).await;
    read.map_err(|_| Problem::unavailable("The request's body did not arrive in time."))?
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

pub(super) fn respond_with(problem: &Problem) -> Response {
    let body = serde_json::json!(problem).to_string();
    let media_type = "application/problem+json";
    typed(status(problem.status()), media_type, body.into())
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
