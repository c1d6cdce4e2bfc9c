//! The response of an operation that has `stream: true`.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use http::HeaderName;
use http::header::{ACCEPT, CACHE_CONTROL, CONTENT_TYPE};
use http::request::Parts;
use tokio::time::{Instant, Interval, interval_at};

use crate::calls::{Endpoint, Streamed};
use crate::contract::media::{self, Framing};
use crate::contract::{self, Payload};
use crate::server::audience::outage;
use crate::server::engine::Engine;
use crate::server::respond::{set, status};
use crate::wire::{events, headers};
use crate::{Credentials, Problem};

/// How often a stream shows a proxy that it lives, and has its credential checked again.
const PULSE: Duration = Duration::from_secs(15);

struct Open {
    items: Streamed,
    framing: Framing,
    encoding: Payload,
    pulse: Interval,
    engine: Arc<Engine>,
    endpoint: Arc<Endpoint>,
    head: Parts,
}

enum State {
    Open(Box<Open>),
    /// JSON lines have no other way to show a reader that they are not whole.
    BreakingOff,
    Ended,
}

pub(super) fn respond(
    engine: &Arc<Engine>,
    endpoint: &Arc<Endpoint>,
    form: &contract::Response,
    head: &Parts,
    items: Streamed,
) -> Response {
    let offered = form.spoken(true);
    let media_type =
        media::preferred(&offered, headers::text(&head.headers, ACCEPT)).unwrap_or(media::EVENTS);
    let period = PULSE.min(engine.limits().timeout / 2);
    let mut pulse = interval_at(Instant::now() + period, period);
    pulse.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let open = Open {
        items,
        framing: media::framing(media_type).unwrap_or(Framing::Events),
        encoding: form.encoding,
        pulse,
        engine: Arc::clone(engine),
        endpoint: Arc::clone(endpoint),
        head: head.clone(),
    };
    let mut response = Response::new(Body::from_stream(stream::unfold(
        State::Open(Box::new(open)),
        next,
    )));
    *response.status_mut() = status(form.status);
    set(&mut response, CONTENT_TYPE, media_type);
    set(&mut response, CACHE_CONTROL, "no-store");
    // Or nginx holds the items back.
    set(
        &mut response,
        HeaderName::from_static("x-accel-buffering"),
        "no",
    );
    response
}

async fn next(state: State) -> Option<(io::Result<String>, State)> {
    let mut open = match state {
        State::Open(open) => open,
        State::BreakingOff => {
            // So that the line with the problem is sent first.
            tokio::task::yield_now().await;
            return Some((Err(io::ErrorKind::Other.into()), State::Ended));
        }
        State::Ended => return None,
    };
    let framing = open.framing;
    let text = tokio::select! {
        biased;
        _ = open.pulse.tick() => {
            let sign = if framing == Framing::Events { ":\n\n" } else { "" };
            still_allowed(&open.engine, &open.endpoint, &open.head).await.map(|()| sign.to_owned())
        }
        item = open.items.next() => item?.map(|item| events::write_item(framing, open.encoding, &item)),
    };
    Some(match (text, framing) {
        (Ok(text), _) => (Ok(text), State::Open(open)),
        (Err(problem), Framing::Events) => {
            (Ok(events::write_failure(framing, &problem)), State::Ended)
        }
        (Err(problem), _) => (
            Ok(events::write_failure(framing, &problem)),
            State::BreakingOff,
        ),
    })
}

/// An authenticator that is down ends no stream.
async fn still_allowed(engine: &Engine, endpoint: &Endpoint, head: &Parts) -> Result<(), Problem> {
    let auth = engine.calls.contract.auth_of(endpoint.descriptor());
    let sender = engine
        .calls
        .app
        .identify(&Credentials::of_request(auth, head))
        .await;
    match outage(&sender) {
        Some(_) => Ok(()),
        None => endpoint.duties.authorise(sender?).map(drop),
    }
}
