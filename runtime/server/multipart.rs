//! Reads a multipart body: each file is kept as it arrives, and the rest becomes a form.

use std::io;
use std::pin::pin;
use std::task::Poll;

use axum::body::Bytes;
use futures_util::{StreamExt, TryStreamExt, poll, stream};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use http::request::Parts;
use multer::{Field, Multipart};
use serde_json::json;
use tokio::sync::mpsc;

use super::engine::Engine;
use super::incoming::{Arrival, Pieces};
use super::respond::SMALL;
use crate::calls::Space;
use crate::contract::problem::Kind;
use crate::contract::{Contract, Descriptor, media};
use crate::wire::{self, headers};
use crate::{Caller, Problem, StartError};

/// How much may come before a part's content begins. The parser holds all of that.
const LONGEST_HEAD: usize = 64 << 10;

pub(super) fn require_support(_: &Contract) -> Result<(), StartError> {
    Ok(())
}

/// Gives the parser a piece only when it can't go on without, since it would take all that there is.
struct Feeder<'a> {
    pieces: Pieces<'a>,
    parser: Option<mpsc::UnboundedSender<io::Result<Bytes>>>,
}

impl Feeder<'_> {
    async fn drive<T>(
        &mut self,
        step: impl Future<Output = multer::Result<T>>,
    ) -> Result<T, Problem> {
        let (mut step, mut fed) = (pin!(tokio::task::coop::unconstrained(step)), 0);
        loop {
            if let Poll::Ready(done) = poll!(&mut step) {
                return done.map_err(|_| malformed());
            }
            if fed > LONGEST_HEAD {
                return Err(Kind::TooLarge.because(format!(
                    "The limit for the headers of a part is {LONGEST_HEAD} bytes."
                )));
            }
            let parser = self.parser.as_ref().ok_or_else(malformed)?;
            match self.pieces.try_next().await? {
                Some(piece) => {
                    fed += piece.len();
                    parser.send(Ok(piece)).map_err(|_| malformed())?;
                }
                None => self.parser = None,
            }
        }
    }

    fn content<'f>(&'f mut self, field: Field<'static>) -> Pieces<'f> {
        let pieces = stream::try_unfold((self, field), |(feeder, mut field)| async move {
            Ok(feeder
                .drive(field.chunk())
                .await?
                .map(|piece| (piece, (feeder, field))))
        });
        pieces.boxed()
    }
}

/// The parser's own words may quote the body.
fn malformed() -> Problem {
    Problem::invalid_input(
        "",
        "the body is not whole multipart/form-data with the boundary of its Content-Type",
    )
}

/// A file stands in the form as the JSON of its reference.
pub(super) async fn as_form(
    engine: &Engine,
    (op, caller): (&Descriptor, &Caller),
    head: &Parts,
    pieces: Pieces<'_>,
) -> Result<(String, Space), Problem> {
    let (limits, rest) = (engine.limits(), wire::route_of(op)?);
    let boundary = multer::parse_boundary(headers::text(&head.headers, CONTENT_TYPE))
        .map_err(|_| malformed())?;
    let (parser, mut fed) = mpsc::unbounded_channel();
    let mut parts = Multipart::new(stream::poll_fn(move |cx| fed.poll_recv(cx)), boundary);
    let mut feeder = Feeder {
        pieces,
        parser: Some(parser),
    };
    let too_many =
        |most, what| Kind::TooLarge.because(format!("The limit is {most} {what} in a body."));
    let (mut pairs, mut files, mut bytes, mut space) = (Vec::new(), 0, 0, None);
    let mut count = 0;
    while let Some(field) = feeder.drive(parts.next_field()).await? {
        count += 1;
        if count > limits.max_parts {
            return Err(too_many(limits.max_parts, "parts"));
        }
        wire::refuse_compressed(field.headers())?;
        let name = field
            .name()
            .ok_or_else(|| Problem::invalid_input("", "a part of the body has no name"))?
            .to_owned();
        let label = headers::file_name(headers::text(field.headers(), CONTENT_DISPOSITION));
        // As browsers and the clients escape them.
        let escapes = [("%22", "\""), ("%0D", "\r"), ("%0A", "\n"), ("%5C", "\\")];
        let label = label.map(|it| {
            escapes
                .iter()
                .fold(it, |it, (from, to)| it.replace(from, to))
        });
        let media_type =
            Some(headers::text(field.headers(), CONTENT_TYPE)).filter(|it| media::is_valid(it));
        let media_type = media_type.unwrap_or(media::BYTES).to_owned();
        let mut content = feeder
            .content(field)
            .try_filter(|it| std::future::ready(!it.is_empty()))
            .fuse()
            .peekable();
        bytes += name.len();
        let text = if wire::is_file_part(&engine.calls.contract, op, rest, &name, label.is_some()) {
            // A browser sends this for a file that was not chosen.
            if label.as_deref() == Some("")
                && std::pin::Pin::new(&mut content).peek().await.is_none()
            {
                continue;
            }
            files += 1;
            if files > limits.max_files {
                return Err(too_many(limits.max_files, "files"));
            }
            let arrival = Arrival {
                label: label.unwrap_or_default(),
                media_type,
                bytes: None,
            };
            json!({"id": engine.state.files.receive(caller, arrival, content.boxed()).await?})
                .to_string()
        } else {
            let mut text = Vec::new();
            while let Some(piece) = content.try_next().await? {
                bytes += piece.len();
                if bytes > limits.max_body {
                    return Err(limits.too_large());
                }
                if bytes > SMALL && space.is_none() {
                    space = Some(engine.room.take(Some(caller), limits.max_body).await?);
                }
                text.extend(piece);
            }
            let refusal = |_| {
                Problem::invalid_input(
                    crate::json::child_pointer("", &name),
                    "is no file of this operation's, and is not UTF-8",
                )
            };
            String::from_utf8(text).map_err(refusal)?
        };
        if bytes > limits.max_body {
            return Err(limits.too_large());
        }
        pairs.push(wire::pair(&name, &text));
    }
    Ok((pairs.join("&"), space.unwrap_or_default()))
}
