//! Tells a client how to sign in: the challenge of a refusal, and the metadata that it leads to.

use axum::response::Response;
use http::header::WWW_AUTHENTICATE;
use http::request::Parts;
use http::{Method, StatusCode};

use crate::contract::Auth;
use crate::contract::names::{INTERNAL_SCOPE, RESOURCE_METADATA};
use crate::contract::oauth::is_scope;
use crate::contract::problem::Kind;
use crate::server::audience::Identified;
use crate::server::engine::Engine;
use crate::server::respond::{Needed, json, prefix, set, wrong_method};
use crate::{Caller, Credentials, Problem};

/// The path templates that it claims. A client may add the path that it was refused on.
pub(super) fn paths(engine: &Engine) -> Vec<String> {
    let both = ["", "/{path+}"].map(|rest| format!("{RESOURCE_METADATA}{rest}"));
    both.into_iter()
        .filter(|_| engine.sign_in.is_some())
        .collect()
}

fn base(engine: &Engine, head: &Parts) -> String {
    engine
        .calls
        .app
        .address
        .base(Some((head, prefix(head))))
        .unwrap_or_default()
}

/// The answer, if the request is for the metadata.
pub(super) fn metadata(engine: &Engine, head: &Parts) -> Option<Response> {
    let sign_in = engine.sign_in.as_ref()?;
    (head.uri.path().strip_prefix(RESOURCE_METADATA))
        .filter(|it| it.is_empty() || it.starts_with('/'))?;
    Some(match head.method {
        Method::GET | Method::HEAD => json(
            StatusCode::OK,
            sign_in
                .resource(&engine.calls.contract, &base(engine, head))
                .to_string(),
        ),
        _ => wrong_method("GET, HEAD"),
    })
}

/// Adds one to a 401, and to a refusal for a scope.
pub(super) fn challenge(engine: &Engine, head: &Parts, response: &mut Response) {
    let needed = response.extensions_mut().remove::<Needed>();
    if response.status() != StatusCode::UNAUTHORIZED && needed.is_none() {
        return;
    }
    let auth = &engine.calls.contract.service.auth;
    // Hosts sign in only on a `Bearer` challenge, so an issuer goes before any other scheme.
    let known = auth
        .schemes()
        .find(|it| matches!(it, Auth::Bearer | Auth::Basic));
    let (scheme, mut parameters) = match auth.oauth().map_or(known, |_| Some(&Auth::Bearer)) {
        Some(Auth::Bearer) => ("Bearer", Vec::new()),
        Some(Auth::Basic) => (
            "Basic",
            vec![("realm", "api".to_owned()), ("charset", "UTF-8".to_owned())],
        ),
        _ => ("ApiKey", Vec::new()),
    };
    if let Some(Needed(mut scopes)) = needed {
        scopes.retain(|it| is_scope(it));
        parameters.extend([
            ("error", "insufficient_scope".to_owned()),
            ("scope", scopes.join(" ")),
        ]);
    } else if scheme == "Bearer" && Credentials::of_request(auth, head).any_token().is_some() {
        parameters.push(("error", "invalid_token".to_owned()));
    }
    if engine.sign_in.is_some() {
        parameters.push((
            "resource_metadata",
            format!("{}{RESOURCE_METADATA}", base(engine, head)),
        ));
    }
    let quoted = Vec::from_iter(
        parameters
            .iter()
            .map(|(name, text)| format!("{name}=\"{text}\"")),
    );
    set(
        response,
        WWW_AUTHENTICATE,
        format!("{scheme} {}", quoted.join(", ")).trim_end(),
    );
}

/// With OAuth, a host is to sign in or refresh its token as soon as it connects.
pub(super) fn refusal_of_host(sender: &Identified, has_open_tool: bool) -> Option<Problem> {
    match sender {
        Ok(None) if !has_open_tool => Some(Kind::Unauthenticated.into()),
        Ok(_) => None,
        Err(problem) => Some(problem.clone()),
    }
}

/// Some hosts ask the issuer for just what a challenge names, and would lose the scopes that they have.
pub(super) fn with_held_scopes(
    mut problem: Problem,
    engine: &Engine,
    sender: Option<&Caller>,
) -> Problem {
    let scopes = &mut problem.0.scopes;
    if let Some(caller) = sender.filter(|_| engine.sign_in.is_some() && !scopes.is_empty()) {
        let used = engine.calls.contract.public_scopes();
        let held = caller.scopes().iter().filter(|it| {
            (used.contains(it.as_str()) || *it == INTERNAL_SCOPE) && !scopes.contains(it)
        });
        scopes.extend(Vec::from_iter(held.cloned()));
    }
    problem
}
