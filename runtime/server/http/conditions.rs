//! `If-Match` and `If-None-Match`.

use axum::body::Body;
use axum::response::Response;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, ETAG, IF_MATCH, IF_NONE_MATCH};
use http::request::Parts;
use http::{HeaderName, Method, StatusCode};

use crate::Problem;
use crate::contract::Rest;
use crate::contract::problem::Kind;
use crate::wire::headers::{self, names_tag};

/// Fails with `precondition_failed` if `if_match` is given, and does not name the `current` entity tag.
///
/// Call it in the transaction that makes the change.
pub fn check_if_match(if_match: Option<&str>, current: &str) -> Result<(), Problem> {
    match if_match.is_none_or(|list| names_tag(list, current, true)) {
        true => Ok(()),
        false => Err(Kind::PreconditionFailed.into()),
    }
}

/// A condition that no field of the input takes, and so is not the handler's to judge.
fn left_over(rest: &Rest, head: &Parts, name: &HeaderName) -> Option<String> {
    let is_left = head.headers.contains_key(name) && !rest.reads_header(name.as_str());
    is_left.then(|| Vec::from_iter(headers::lines(&head.headers, name.as_str())).join(","))
}

/// Only a handler can compare a version and change it in one step. Ignored, the header would lose an update.
pub(super) fn refuse_unchecked(rest: &Rest, head: &Parts) -> Result<(), Problem> {
    match left_over(rest, head, &IF_MATCH).is_some_and(|it| it != "*") && !rest.raw_body {
        true => Err(Problem::precondition_failed(
            "This operation can't check `If-Match`. Nothing was done.",
        )),
        false => Ok(()),
    }
}

/// Answers the conditions of a GET from the response's `ETag`.
pub(super) fn apply(
    rest: &Rest,
    head: &Parts,
    mut response: Response,
) -> Result<Response, Problem> {
    let tag = headers::text(response.headers(), ETAG);
    if tag.is_empty()
        || !response.status().is_success()
        || ![Method::GET, Method::HEAD].contains(&head.method)
    {
        return Ok(response);
    }
    check_if_match(left_over(rest, head, &IF_MATCH).as_deref(), tag)?;
    if left_over(rest, head, &IF_NONE_MATCH).is_some_and(|list| names_tag(&list, tag, false)) {
        (*response.status_mut(), *response.body_mut()) = (StatusCode::NOT_MODIFIED, Body::empty());
        for name in [CONTENT_LENGTH, CONTENT_TYPE] {
            response.headers_mut().remove(name);
        }
    }
    Ok(response)
}
