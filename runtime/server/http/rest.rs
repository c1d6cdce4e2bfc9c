//! The REST adapter: a request becomes a call, and its answer a response.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use http::header::CACHE_CONTROL;
use http::request::Parts;
use http::{HeaderMap, HeaderName};

use super::{conditions, intake, outlet, stream};
use crate::app::{Passing, Trace};
use crate::calls::{Answer, Endpoint, Interface, Request, Space, request_id};
use crate::contract::{Auth, Descriptor, Idempotency, Rest};
use crate::server::audience::Identified;
use crate::server::engine::Engine;
use crate::server::incoming::Incoming;
use crate::server::links;
use crate::server::respond::set;
use crate::{Caller, Credentials, Problem, wire};

pub(super) async fn identify(engine: &Engine, auth: &Auth, head: &Parts) -> Identified {
    engine
        .calls
        .app
        .identify(&Credentials::of_request(auth, head))
        .await
}

/// `sender` is there if the choice of the route depended on it.
pub(super) async fn call(
    engine: &Arc<Engine>,
    endpoint: &Arc<Endpoint>,
    params: &[(String, String)],
    (head, sender): (&Parts, Option<Identified>),
    body: Body,
) -> Result<Response, Problem> {
    let (operation, contract) = (endpoint.descriptor(), &engine.calls.contract);
    let rest = wire::route_of(operation)?;
    let sender = match sender {
        Some(known) => known,
        None => identify(engine, contract.auth_of(operation), head).await,
    };
    let passing = endpoint.is_relayed.then(Arc::default);
    let (mut answer, caller) = match sender {
        Ok(mut caller) => {
            let (key, mut space) = (key(operation, &head.headers), Space::default());
            // The call path refuses the same callers, and logs that. Their body is never kept.
            let admitted = admit(endpoint, rest, caller.clone(), &key, head);
            let taken = match &admitted {
                Ok(admitted) => {
                    intake::take(engine, (operation, admitted), params, head, body).await
                }
                Err(refusal) => {
                    Incoming::new(head, body).discard();
                    Err(refusal.clone())
                }
            };
            let input = taken.map(|taken| {
                if taken.raw.is_some() {
                    caller.get_or_insert_with(Caller::anonymous).raw = taken.raw;
                }
                if passing.is_some() {
                    caller
                        .get_or_insert_with(Caller::anonymous)
                        .passing
                        .clone_from(&passing);
                }
                space = taken.space;
                taken.input
            });
            let request = Request {
                id: request_id::of(&head.headers),
                interface: Interface::Rest,
                caller,
                input,
                key,
                trace: Trace::of_request(&head.headers),
                watcher: None,
                origin: Default::default(),
                space,
            };
            (engine.call(endpoint, request).await, admitted.ok())
        }
        Err(problem) => {
            Incoming::new(head, body).discard();
            (Err(problem).into(), None)
        }
    };
    links::add(engine, Some(head), &mut answer);
    let Passing { headers, body } = passing
        .and_then(|it| Some(std::mem::take(&mut *it.lock().ok()?)))
        .unwrap_or_default();
    let response = match (
        &answer.result,
        answer.items.take(),
        rest.responses.first(),
        caller,
    ) {
        (Err(problem), ..) => Err(problem.clone()),
        (Ok(output), ..) if let Some(body) = body => Ok(outlet::passed(rest, output, body)),
        (Ok(_), Some(items), Some(form), _) => {
            Ok(stream::respond(engine, endpoint, form, head, items))
        }
        (Ok(output), ..) if endpoint.is_relayed && !outlet::carries(operation, rest, output) => {
            Ok(outlet::as_it_is(rest, output))
        }
        (Ok(output), _, Some(_), Some(caller)) => {
            Box::pin(outlet::described(
                engine,
                (operation, rest),
                &caller,
                head,
                output,
            ))
            .await
        }
        (Ok(output), ..) => Ok(outlet::plain(operation, rest, head, output)),
    };
    let response = response.and_then(|mut it| {
        it.headers_mut().extend(headers);
        conditions::apply(rest, head, it)
    });
    let response =
        response.unwrap_or_else(|problem| outlet::failure(contract, operation, &problem));
    Ok(annotated(response, endpoint, &answer))
}

/// What can be refused before the body is read.
fn admit(
    endpoint: &Endpoint,
    rest: &Rest,
    caller: Option<Caller>,
    key: &Option<String>,
    head: &Parts,
) -> Result<Caller, Problem> {
    let caller = endpoint.duties.authorise(caller)?;
    if rest.takes_files() {
        endpoint.duties.honour(key.clone())?;
    }
    if endpoint.duties.mutates {
        conditions::refuse_unchecked(rest, head)?;
    }
    Ok(caller)
}

/// The key, which may be bare or a quoted string of RFC 8941.
fn key(operation: &Descriptor, headers: &HeaderMap) -> Option<String> {
    const HEADER: &str = "idempotency-key";
    let text = String::from_utf8_lossy(headers.get(HEADER)?.as_bytes());
    if operation.policy.idempotency == Idempotency::None && operation.rest()?.reads_header(HEADER) {
        // The handler gets it as a field, and honours it itself.
        return None;
    }
    Some(match text.starts_with('"') {
        // Those strings are a subset of JSON's. A broken one counts as empty, which is refused.
        true => serde_json::from_str(&text).unwrap_or_default(),
        false => text.into_owned(),
    })
}

fn annotated(mut response: Response, endpoint: &Endpoint, answer: &Answer) -> Response {
    if let Some(receipt) = &answer.receipt {
        set(
            &mut response,
            HeaderName::from_static("receipt-id"),
            receipt,
        );
    }
    if answer.replayed {
        let replayed = HeaderName::from_static("idempotent-replayed");
        set(&mut response, replayed, "true");
    }
    if endpoint.duties.is_secret {
        set(&mut response, CACHE_CONTROL, "no-store");
    }
    for (name, value) in endpoint.descriptor().deprecated.headers() {
        // An output field that is bound to the header has the last word.
        if let Some(name) = HeaderName::try_from(name)
            .ok()
            .filter(|it| !response.headers().contains_key(it))
        {
            set(&mut response, name, &value);
        }
    }
    response
}
