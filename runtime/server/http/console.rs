//! The console's files. They hold nothing of a caller's, so they need no token.

use std::collections::BTreeSet;

use axum::body::Body;
use axum::response::{IntoResponse, Redirect, Response};
use http::Method;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use http::request::Parts;

use crate::contract::names::CONSOLE as PAGE;
use crate::operation::OwnedDocuments;
use crate::server::engine::Engine;
use crate::server::respond::{set, wrong_method};

/// The one file that depends on who asks.
pub(super) const CONTRACT: &str = "/_ops/console/contract.json";
/// The endpoints of the issuer, where there is one.
pub(super) const ISSUER: &str = "/_ops/console/issuer.json";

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
pub(super) async fn answer(engine: &Engine, head: &Parts) -> Option<Response> {
    let documents = &engine.documents;
    let rest = head.uri.path().strip_prefix(PAGE);
    let response = match rest.filter(|_| !documents.console.is_empty())? {
        "" => Box::pin(page(engine)).await?,
        // The page names its files relative to itself, since only the browser knows every prefix.
        "/" | "/index.html" => Redirect::temporary("../console").into_response(),
        rest => named(documents, rest.strip_prefix('/')?)?,
    };
    Some(match head.method {
        Method::GET | Method::HEAD => response,
        _ => wrong_method("GET, HEAD"),
    })
}

/// It may also ask the issuer for tokens, and have them revoked.
async fn page(engine: &Engine) -> Option<Response> {
    let mut page = named(&engine.documents, "index.html")?;
    if let Some(sign_in) = &engine.sign_in {
        let endpoints = sign_in.endpoints().await.unwrap_or_default();
        let urls = ["token_endpoint", "revocation_endpoint"]
            .map(|it| endpoints[it].as_str().unwrap_or(&sign_in.terms.issuer));
        let origins = urls
            .iter()
            .map(|url| Vec::from_iter(url.split('/').take(3)).join("/"));
        let plain = origins.filter(|it| {
            it.bytes()
                .all(|it| it.is_ascii_alphanumeric() || b":/.-[]".contains(&it))
        });
        let sources = format!(
            "connect-src 'self' {}",
            Vec::from_iter(plain.collect::<BTreeSet<_>>()).join(" ")
        );
        set(
            &mut page,
            CONTENT_SECURITY_POLICY,
            &POLICY.replace("connect-src 'self'", &sources),
        );
    }
    Some(page)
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
