//! From a call's output or problem to the response that its binding describes.

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::header::{
    ACCEPT, CONTENT_SECURITY_POLICY, CONTENT_TYPE, LOCATION, VARY, X_CONTENT_TYPE_OPTIONS,
};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::contract::problem::Kind;
use crate::contract::{Contract, Descriptor, Effect, Payload, Rest, Timing, media};
use crate::server::engine::Engine;
use crate::server::respond::{json, prefix, respond_with, set, status};
use crate::wire::reply::{Reply, repeated_headers, reply};
use crate::wire::{self, headers, names};
use crate::{Caller, Problem};

/// For a binding that has no `responses`.
pub(super) fn plain(op: &Descriptor, rest: &Rest, head: &Parts, output: &Value) -> Response {
    let status = status(rest.status);
    if op.policy.task == Timing::Durable {
        let mut response = json(status, output.to_string());
        let id = output.get("id").and_then(Value::as_str).unwrap_or_default();
        set(
            &mut response,
            LOCATION,
            &format!("{}/_ops/tasks/{id}", prefix(head)),
        );
        return response;
    }
    let mut response = if op.output_schema.is_none() || status == StatusCode::NO_CONTENT {
        status.into_response()
    } else {
        json(status, serde_json::to_vec(output).unwrap_or_default())
    };
    response
        .headers_mut()
        .extend(repeated_headers(rest, output));
    response
}

pub(super) async fn described(
    engine: &Engine,
    (op, rest): (&Descriptor, &Rest),
    caller: &Caller,
    head: &Parts,
    output: &Value,
) -> Result<Response, Problem> {
    let described = async {
        let Reply {
            response: form,
            headers: own,
            body,
        } = reply(rest, output).map_err(|_| Kind::Internal)?;
        let offered = form.spoken(false);
        let media_type = media::preferred(&offered, headers::text(&head.headers, ACCEPT));
        let mut response = match (form.encoding, body) {
            (_, None) | (Payload::None | Payload::Event, _) => Response::new(Body::empty()),
            (Payload::Json, Some(body)) => {
                written(media_type.unwrap_or(media::JSON), body.to_string())
            }
            (Payload::Text, Some(body)) => text(media_type.unwrap_or(media::TEXT), &body),
            (Payload::Raw, Some(file)) => {
                let id = file["id"].as_str().unwrap_or_default();
                let mut response = engine
                    .state
                    .files
                    .send(caller, id, head, &form.content_type)
                    .await?;
                let reference =
                    utf8_percent_encode(&file.to_string(), NON_ALPHANUMERIC).to_string();
                set(
                    &mut response,
                    HeaderName::from_static(names::FILE),
                    &reference,
                );
                response
            }
        };
        *response.status_mut() = status(form.status);
        response.headers_mut().extend(own);
        if offered.len() > 1 && form.encoding != Payload::Raw {
            response
                .headers_mut()
                .append(VARY, HeaderValue::from_name(ACCEPT));
        }
        if response.status().is_redirection() && head.headers.contains_key(names::STATUS) {
            response
                .headers_mut()
                .insert(names::STATUS, form.status.into());
            *response.status_mut() = StatusCode::OK;
        }
        Ok::<_, Problem>(response)
    };
    described.await.map_err(|problem| match op.policy.effect {
        Effect::Read => problem,
        Effect::Mutation => Kind::OutcomeUnknown.because(format!(
            "The call succeeded, but its answer can't be sent ({problem})"
        )),
    })
}

/// Whether the binding has a place for all of an output. An upstream's may be anything.
pub(super) fn carries(op: &Descriptor, rest: &Rest, output: &Value) -> bool {
    if op.policy.task == Timing::Durable {
        return true;
    }
    if rest.responses.is_empty() {
        return output.is_null() || (op.output_schema.is_some() && rest.status != 204);
    }
    let is_apart = |name: &String| rest.fields_apart().any(|it| it == name);
    let has_no_rest = output
        .as_object()
        .map_or(output.is_null(), |it| it.keys().all(is_apart));
    reply(rest, output).is_ok_and(|it| match (it.response.encoding, it.body) {
        (Payload::Raw, Some(file)) => file["id"].is_string(),
        (_, Some(_)) => true,
        (_, None) => has_no_rest,
    })
}

/// For an output that the binding does not carry.
pub(super) fn as_it_is(rest: &Rest, output: &Value) -> Response {
    let has_body = (200..=203).contains(&rest.status);
    json(
        status(if has_body { rest.status } else { 200 }),
        output.to_string(),
    )
}

/// For a body that comes from an upstream as it is.
pub(super) fn passed(rest: &Rest, output: &Value, (status, body): (StatusCode, Body)) -> Response {
    (
        status,
        reply(rest, output).map_or_else(|_| repeated_headers(rest, output), |it| it.headers),
        body,
    )
        .into_response()
}

pub(super) fn failure(contract: &Contract, op: &Descriptor, problem: &Problem) -> Response {
    let declared = contract
        .errors
        .get(problem.code())
        .filter(|_| op.errors.iter().any(|it| it == problem.code()));
    let Some(types) = declared
        .map(|it| &it.content_type.0)
        .filter(|it| !it.is_empty())
    else {
        return respond_with(problem);
    };
    let mut response = match (problem.data(), &types[0]) {
        (None, _) => Response::new(Body::empty()),
        (Some(data), first) if media::is_json(first) => written(first, data.to_string()),
        (Some(data), first) => text(first, data),
    };
    *response.status_mut() = status(problem.status());
    set(
        &mut response,
        HeaderName::from_static(names::ERROR),
        problem.code(),
    );
    response
}

fn written(media_type: &str, body: String) -> Response {
    let mut response = Response::new(body.into());
    set(&mut response, CONTENT_TYPE, media_type);
    response
}

/// A text may hold a stranger's words, so a browser runs none of it.
fn text(media_type: &str, value: &Value) -> Response {
    let parameters = media_type
        .split(';')
        .filter(|it| !it.trim().to_ascii_lowercase().starts_with("charset="));
    let media_type = Vec::from_iter(parameters.chain([" charset=utf-8"])).join(";");
    let mut response = written(&media_type, wire::plain(value).into_owned());
    set(&mut response, X_CONTENT_TYPE_OPTIONS, "nosniff");
    set(&mut response, CONTENT_SECURITY_POLICY, "sandbox");
    response
}
