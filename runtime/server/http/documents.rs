//! The documents that name operations. They need no token, and are complete for an insider.

use axum::response::Response;
use http::header::{CACHE_CONTROL, VARY};
use http::request::Parts;
use http::{HeaderName, HeaderValue, Method, StatusCode};

use super::console;
use crate::contract::Auth;
use crate::server::audience::{is_insider, outage};
use crate::server::engine::Engine;
use crate::server::respond::{json, set, typed, wrong_method};
use crate::wire::AUDIENCE;
use crate::{Credentials, Problem};

#[derive(Clone, Copy)]
pub(super) enum Document {
    OpenApi,
    /// The console's.
    Contract,
    /// `llms.txt`.
    Index,
}

pub(super) async fn answer(
    engine: &Engine,
    head: &Parts,
    which: Document,
) -> Result<Response, Problem> {
    if ![Method::GET, Method::HEAD].contains(&head.method) {
        return Ok(wrong_method("GET, HEAD"));
    }
    let (auth, documents) = (&engine.calls.contract.service.auth, &engine.documents);
    let (credentials, differ) = (
        Credentials::of_request(auth, head),
        documents.public.is_some(),
    );
    let sender = match differ || credentials.any_token().is_some() {
        true => engine.calls.app.bearer(&credentials).await,
        false => Ok(None),
    };
    if let Some(problem) = outage(&sender).filter(|_| differ && credentials.any_token().is_some()) {
        return Err(problem.clone());
    }
    let listing = match is_insider(&sender) {
        true => documents.complete(),
        false => documents.for_outsiders(),
    };
    let mut response = match which {
        Document::OpenApi => json(StatusCode::OK, listing.openapi.clone()),
        Document::Contract => console::file("application/json", listing.contract.clone().into()),
        Document::Index => {
            let text = listing.llms_txt.cloned().unwrap_or_default();
            typed(StatusCode::OK, "text/plain; charset=utf-8", text.into())
        }
    };
    if is_insider(&sender) {
        set(&mut response, HeaderName::from_static(AUDIENCE), "internal");
        set(&mut response, CACHE_CONTROL, "private, no-store");
    }
    let names = auth.schemes().filter_map(Auth::header).filter(|_| differ);
    for name in names.flat_map(HeaderValue::from_str) {
        response.headers_mut().append(VARY, name);
    }
    Ok(response)
}
