//! The console's files. They hold nothing of a caller's, so they need no token.

use axum::body::Body;
use axum::response::{IntoResponse, Redirect, Response};
use http::Method;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use http::request::Parts;

use crate::operation::OwnedDocuments;
use crate::server::respond::wrong_method;

const PAGE: &str = "/_ops/console";
/// The one file that depends on who asks.
pub(super) const CONTRACT: &str = "/_ops/console/contract.json";
/// Only the service's own files, no inline code, no text parsed as markup, and no framing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// The path templates that the console claims, if it was emitted.
pub(super) fn paths(documents: &OwnedDocuments) -> &'static [&'static str] {
    match documents.console[..] {
        [] => &[],
        _ => &[PAGE, "/_ops/console/", "/_ops/console/{file+}"],
    }
}

/// The answer, if the request is for one of the console's files.
pub(super) fn answer(documents: &OwnedDocuments, head: &Parts) -> Option<Response> {
    let rest = head.uri.path().strip_prefix(PAGE);
    let response = match rest.filter(|_| !documents.console.is_empty())? {
        "" => named(documents, "index.html")?,
        // The page names its files relative to itself, since only the browser knows every prefix.
        "/" | "/index.html" => Redirect::temporary("../console").into_response(),
        rest => named(documents, rest.strip_prefix('/')?)?,
    };
    Some(match head.method {
        Method::GET | Method::HEAD => response,
        _ => wrong_method("GET, HEAD"),
    })
}

fn named(documents: &OwnedDocuments, name: &str) -> Option<Response> {
    let (_, text) = documents.console.iter().find(|(path, _)| path == name)?;
    let media_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "application/json",
    };
    Some(file(media_type, text.clone().into()))
}

pub(super) fn file(media_type: &str, text: Body) -> Response {
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, text).into_response()
}
