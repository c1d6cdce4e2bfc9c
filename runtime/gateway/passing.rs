//! What a caller over REST gets of the upstream's response as it is, beside the call's output.

use std::sync::PoisonError;

use axum::body::{Body, Bytes};
use http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE, ETAG, LINK};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};

use super::upstream::Upstream;
use crate::Context;
use crate::client::Received;
use crate::contract::{Response, media};
use crate::server::INERT;
use crate::wire::headers;

/// Whether the call came over REST, and its caller waits.
pub(super) fn is_open(context: &Context) -> bool {
    context.caller().passing.is_some()
}

fn give(
    context: &Context,
    headers: impl IntoIterator<Item = (HeaderName, Option<String>)>,
    body: Option<(StatusCode, Body)>,
) {
    let Some(passing) = &context.caller().passing else {
        return;
    };
    let mut passing = passing.lock().unwrap_or_else(PoisonError::into_inner);
    let inert = INERT.map(|(name, text)| (name, body.is_some().then(|| text.to_owned())));
    let all = headers.into_iter().chain(inert);
    passing
        .headers
        .extend(all.filter_map(|(name, text)| Some((name, HeaderValue::try_from(text?).ok()?))));
    passing.body = body;
}

pub(super) fn file(
    upstream: &Upstream,
    context: &Context,
    form: Option<&Response>,
    received: Received,
) {
    let (label, media_type) = received.naming();
    let label = upstream
        .credentials
        .without(label)
        .replace(['/', '\\'], "_");
    let own = [
        (
            CONTENT_TYPE,
            Some(
                form.map_or(media_type, |it| it.content_type.for_file(media_type))
                    .to_owned(),
            ),
        ),
        (CONTENT_LENGTH, received.length().map(|it| it.to_string())),
        (CONTENT_DISPOSITION, Some(headers::attachment(&label))),
        (
            ETAG,
            Some(headers::text(&received.headers, ETAG).to_owned()).filter(|it| !it.is_empty()),
        ),
    ];
    give(
        context,
        own,
        Some((received.status, Body::from_stream(received.pieces()))),
    );
}

pub(super) fn events(context: &Context, mut received: Received) {
    received.silence = None;
    let own = [
        (CONTENT_TYPE, media::EVENTS),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    give(
        context,
        own.map(|(name, it)| (name, Some(it.to_owned()))),
        Some((received.status, Body::from_stream(received.pieces()))),
    );
}

/// The very bytes, so that no number is rounded and no text is respelt.
pub(super) fn whole(context: &Context, received: &Received, bytes: Bytes) {
    let stated = Some(received.media_type()).filter(|it| !it.is_empty());
    let media_type = stated.or((!bytes.is_empty()).then_some(media::JSON));
    give(
        context,
        [(CONTENT_TYPE, media_type.map(str::to_owned))],
        Some((received.status, bytes.into())),
    );
}

/// A link that leads to the next page through the gateway, and has no credential.
pub(super) fn next_page(upstream: &Upstream, context: &Context, sent: &HeaderMap) {
    let contract = upstream.client.contract();
    let auth = contract.auth_of(&contract.operations[context.endpoint().position]);
    let link = headers::next_link(sent)
        .and_then(|it| it.split_once('?'))
        .map(|(_, query)| {
            let is_own = |pair: &&str| {
                !auth.takes_query(pair.split('=').next().unwrap_or_default())
                    && !upstream.credentials.are_in(pair)
            };
            format!(
                "<?{}>; rel=\"next\"",
                Vec::from_iter(query.split('&').filter(is_own)).join("&")
            )
        });
    give(context, [(LINK, link)], None);
}
