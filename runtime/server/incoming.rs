//! A request's body that is read piece by piece, since it may hold a file.

use axum::body::{Body, BodyDataStream, Bytes};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use http::header::{CONTENT_LENGTH, EXPECT};
use http::request::Parts;
use tokio::time::timeout;

use super::respond::{LINGER, discard};
use crate::wire::headers;
use crate::{Limits, Problem};

pub(crate) type Pieces<'a> = BoxStream<'a, Result<Bytes, Problem>>;

/// What is known of a file before its content.
pub(crate) struct Arrival {
    pub label: String,
    pub media_type: String,
    pub bytes: Option<u64>,
}

pub(super) struct Incoming {
    chunks: BodyDataStream,
    /// Its `Content-Length`.
    pub stated: Option<u64>,
    /// Whether its sender waits for leave to send it, which reading would give.
    awaits_leave: bool,
}

impl Incoming {
    pub fn new(head: &Parts, body: Body) -> Self {
        Self {
            chunks: body.into_data_stream(),
            stated: headers::text(&head.headers, CONTENT_LENGTH).parse().ok(),
            awaits_leave: head.headers.contains_key(EXPECT),
        }
    }

    /// The time limit is on each silence, since a large file takes as long as it takes.
    pub fn pieces(&mut self, limits: &Limits) -> Pieces<'_> {
        let silence = limits.timeout;
        let pieces = stream::try_unfold(self, move |incoming| async move {
            incoming.awaits_leave = false;
            let next = timeout(silence, incoming.chunks.next()).await;
            let next =
                next.map_err(|_| Problem::unavailable("The file did not arrive in time."))?;
            let next = next
                .transpose()
                .map_err(|_| Problem::invalid_input("", "the body broke off"))?;
            Ok(next.map(|piece| (piece, incoming)))
        });
        pieces.boxed()
    }

    /// Drops what a refusal has left unread.
    pub fn discard(self) {
        if !self.awaits_leave {
            tokio::spawn(timeout(LINGER, discard(self.chunks)));
        }
    }
}
