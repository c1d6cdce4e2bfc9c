//! The documents that name operations. They need no token, and are complete for an insider.

use std::borrow::Cow;

use axum::body::Body;
use axum::response::Response;
use http::header::{CACHE_CONTROL, VARY};
use http::request::Parts;
use http::{HeaderName, HeaderValue};

use crate::contract::Auth;
use crate::operation::Listing;
use crate::server::audience::{is_insider, outage};
use crate::server::engine::Engine;
use crate::server::respond::set;
use crate::wire::AUDIENCE;
use crate::{Credentials, Problem};

type Text<'e> = &'e Cow<'static, str>;

pub(super) async fn answer<'e>(
    engine: &'e Engine,
    head: &Parts,
    pick: impl FnOnce(Listing<Text<'e>>) -> Option<Text<'e>>,
    respond: impl FnOnce(Body) -> Response,
) -> Result<Response, Problem> {
    let (auth, documents) = (&engine.calls.contract.service.auth, &engine.documents);
    let (credentials, differ) = (
        Credentials::of_request(auth, head),
        documents.public.is_some(),
    );
    let sender = match differ || credentials.token().is_some() {
        true => engine.calls.app.bearer(&credentials).await,
        false => Ok(None),
    };
    if let Some(problem) = outage(&sender).filter(|_| differ && credentials.token().is_some()) {
        return Err(problem.clone());
    }
    let listing = match is_insider(&sender) {
        true => documents.complete(),
        false => documents.for_outsiders(),
    };
    let mut response = respond(pick(listing).cloned().unwrap_or_default().into());
    if is_insider(&sender) {
        set(&mut response, HeaderName::from_static(AUDIENCE), "internal");
        set(&mut response, CACHE_CONTROL, "private, no-store");
    }
    let credential = match auth {
        Auth::Header { header, .. } => header,
        _ => "authorization",
    };
    if let Some(name) = HeaderValue::from_str(credential).ok().filter(|_| differ) {
        response.headers_mut().append(VARY, name);
    }
    Ok(response)
}
