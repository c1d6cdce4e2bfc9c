//! The REST adapter: a request becomes a call, and its answer a response.

use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::header::{CACHE_CONTROL, LOCATION};
use http::request::Parts;
use http::{HeaderMap, HeaderName, StatusCode};
use serde_json::{Map, Value};

use crate::calls::{Answer, Endpoint, Interface, Request, Space, request_id};
use crate::contract::{Descriptor, Idempotency, Place, Timing};
use crate::server::audience::Identified;
use crate::server::engine::Engine;
use crate::server::respond::{LINGER, discard, json, prefix, read, respond_with, set, status};
use crate::wire::{self, MostValues};
use crate::{Credentials, Problem};

pub(super) async fn identify(engine: &Engine, head: &Parts) -> Identified {
    let credentials = Credentials::of_request(&engine.calls.contract.service.auth, head);
    engine.calls.app.identify(&credentials).await
}

/// `sender` is there if the choice of the route depended on it.
pub(super) async fn call(
    engine: &Arc<Engine>,
    endpoint: &Arc<Endpoint>,
    params: &[(String, String)],
    (head, sender): (&Parts, Option<Identified>),
    body: Body,
) -> Response {
    let operation = endpoint.descriptor();
    let sender = match sender {
        Some(known) => known,
        None => identify(engine, head).await,
    };
    let answer = match sender {
        Ok(caller) => {
            // The call path refuses the same callers, and logs that. Their body is never kept.
            let mut space = Space::default();
            let input = match endpoint.duties.authorise(caller.clone()) {
                Ok(_) => read(body, engine.limits(), &engine.room, async {
                    caller.clone()
                })
                .await
                .and_then(|(body, taken)| {
                    space = taken;
                    input(engine, operation, params, head, &body)
                }),
                Err(refusal) => {
                    let rest = discard(body.into_data_stream());
                    tokio::spawn(tokio::time::timeout(LINGER, rest));
                    Err(refusal)
                }
            };
            let request = Request {
                id: request_id::of(&head.headers),
                interface: Interface::Rest,
                caller,
                input,
                key: key(operation, &head.headers),
                space,
            };
            engine.call(endpoint, request).await
        }
        Err(problem) => Err(problem).into(),
    };
    respond(endpoint, head, &answer)
}

fn input(
    engine: &Engine,
    operation: &Descriptor,
    params: &[(String, String)],
    head: &Parts,
    body: &[u8],
) -> Result<Map<String, Value>, Problem> {
    let (query, most) = (
        head.uri.query(),
        MostValues::for_body(engine.limits().max_body),
    );
    wire::decode(
        &engine.calls.contract,
        operation,
        params,
        query,
        &head.headers,
        body,
        most,
    )
}

/// The key, which may be bare or a quoted string of RFC 8941.
fn key(operation: &Descriptor, headers: &HeaderMap) -> Option<String> {
    const HEADER: &str = "idempotency-key";
    let text = String::from_utf8_lossy(headers.get(HEADER)?.as_bytes());
    let mut fields = operation.rest()?.fields.values();
    if operation.policy.idempotency == Idempotency::None
        && fields.any(|it| it.place == Place::Header && it.name.eq_ignore_ascii_case(HEADER))
    {
        // The handler gets it as a field, and honours it itself.
        return None;
    }
    Some(match text.starts_with('"') {
        // Those strings are a subset of JSON's. A broken one counts as empty, which is refused.
        true => serde_json::from_str(&text).unwrap_or_default(),
        false => text.into_owned(),
    })
}

fn respond(endpoint: &Endpoint, head: &Parts, answer: &Answer) -> Response {
    let mut response = match &answer.result {
        Ok(output) => success(endpoint.descriptor(), head, output),
        Err(problem) => respond_with(problem),
    };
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

fn success(operation: &Descriptor, head: &Parts, output: &Value) -> Response {
    let status = status(operation.rest().map_or(200, |it| it.status));
    if operation.policy.task == Timing::Durable {
        let mut response = json(status, output.to_string());
        let id = output.get("id").and_then(Value::as_str).unwrap_or_default();
        let location = format!("{}/_ops/tasks/{id}", prefix(head));
        set(&mut response, LOCATION, &location);
        return response;
    }
    let mut response = if operation.output_schema.is_none() || status == StatusCode::NO_CONTENT {
        status.into_response()
    } else {
        json(status, serde_json::to_vec(output).unwrap_or_default())
    };
    let declared = wire::response_headers(operation, output);
    response.headers_mut().extend(declared);
    response
}
