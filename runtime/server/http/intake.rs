//! From a request on an operation's route to its input, whatever its body is.

use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use http::request::Parts;
use serde_json::{Map, Value, json};

use crate::calls::Space;
use crate::contract::{Descriptor, Encoding, media};
use crate::server::engine::Engine;
use crate::server::incoming::{Arrival, Incoming};
use crate::server::{multipart, respond};
use crate::wire::{self, MostValues, headers};
use crate::{Caller, Problem, RawRequest};

pub(super) struct Taken {
    pub input: Map<String, Value>,
    pub space: Space,
    pub raw: Option<Arc<RawRequest>>,
}

pub(super) async fn take(
    engine: &Engine,
    (op, caller): (&Descriptor, &Caller),
    params: &[(String, String)],
    head: &Parts,
    body: Body,
) -> Result<Taken, Problem> {
    let rest = wire::route_of(op)?;
    // A file or a text may be empty, and is then told from none by its type.
    let is_typed = head.headers.contains_key(CONTENT_TYPE);
    let is_announced = is_typed || !body.is_end_stream();
    let encoding = || wire::encoding_of(rest, &head.headers);
    let streamed = (rest.takes_files() && is_announced).then(encoding);
    let (bytes, space) =
        match streamed.filter(|it| it.as_ref().map_or(true, |it| it.carries_files())) {
            Some(encoding) => {
                let mut incoming = Incoming::new(head, body);
                let kept = Box::pin(async {
                    keep(engine, (op, caller), head, encoding?, &mut incoming).await
                })
                .await;
                incoming.discard();
                kept?
            }
            None => {
                respond::read(body, engine.limits(), &engine.room, async {
                    Some(caller.clone())
                })
                .await?
            }
        };
    let has_body = !bytes.is_empty() || (is_typed && rest.encoding == Encoding::Text);
    let body = has_body.then(encoding).transpose()?.map(|it| (it, &*bytes));
    let most = MostValues::for_body(engine.limits().max_body);
    let input = wire::decode(
        &engine.calls.contract,
        op,
        params,
        head.uri.query(),
        &head.headers,
        body,
        most,
    )?;
    let raw = rest.raw_body.then(|| {
        Arc::new(RawRequest {
            headers: head.headers.clone(),
            body: bytes,
        })
    });
    Ok(Taken { input, space, raw })
}

/// Keeps the body's files, and gives it with their references in their places.
async fn keep(
    engine: &Engine,
    call: (&Descriptor, &Caller),
    head: &Parts,
    encoding: Encoding,
    incoming: &mut Incoming,
) -> Result<(Bytes, Space), Problem> {
    let bytes = incoming.stated;
    let pieces = incoming.pieces(engine.limits());
    if encoding.is_pairs() {
        let (form, space) = multipart::as_form(engine, call, head, pieces).await?;
        return Ok((form.into(), space));
    }
    let media_type =
        Some(headers::text(&head.headers, CONTENT_TYPE)).filter(|it| media::is_valid(it));
    let arrival = Arrival {
        label: headers::file_name(headers::text(&head.headers, CONTENT_DISPOSITION))
            .unwrap_or_default(),
        media_type: media_type.unwrap_or(media::BYTES).to_owned(),
        bytes,
    };
    let id = engine.state.files.receive(call.1, arrival, pieces).await?;
    Ok((json!({"id": id}).to_string().into(), Space::default()))
}
