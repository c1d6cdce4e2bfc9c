//! From an upstream's success to the call's output. One that misses its schema is a success too.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::failure::{cut_short, storable};
use super::passing;
use super::upstream::Upstream;
use crate::calls::Returned;
use crate::client::{Received, success_body};
use crate::contract::problem::Kind;
use crate::contract::{Response, Rest, media};
use crate::validator::Budget;
use crate::wire::{self, reply};
use crate::{Context, Problem, json};

/// What keeps a body from being the output's.
enum Obstacle {
    /// It did not all come.
    CutShort(String),
    /// The gateway has no place for it. A read ends in this problem.
    Unkept(Kind, String),
}

pub(super) async fn read(
    upstream: &Arc<Upstream>,
    context: &Context,
    received: Received,
    time: Duration,
) -> Returned {
    let (contract, endpoint) = (upstream.client.contract(), context.endpoint());
    let (op, duties) = (&contract.operations[endpoint.position], &endpoint.duties);
    let (rest, status) = (wire::route_of(op)?, received.status.as_u16());
    if duties.is_stream {
        return context.give_items(items(upstream, context, rest, received).boxed());
    }
    let form = reply::response_of(rest, status, received.media_type());
    let sent = received.headers.clone();
    let output = |body| {
        let mut output = reply::output(contract, (op, rest), form, (status, &sent), body);
        json::normalise_foreign(&mut output);
        upstream.credentials.hide_in_success(&mut output);
        output
    };
    if op.pagination.as_ref().is_some_and(|it| it.link) {
        passing::next_page(upstream, context, &sent);
    }
    if passing::is_open(context) && media::essence(received.media_type()) == media::EVENTS {
        passing::events(context, received);
        return Ok(output(None));
    }
    // A run's first answer is the one that is stored for its repeats.
    let may_pass = passing::is_open(context) && !duties.is_run && received.status.is_success();
    if may_pass && received.is_file(form) {
        passing::file(upstream, context, form, received);
        return Ok(output(None));
    }
    match body(upstream, context, (form, may_pass), received, time).await {
        Ok(body) => {
            let output = output(body);
            judge(upstream, context, &output);
            Ok(if duties.is_run || duties.may_be_planned {
                storable(output)
            } else {
                output
            })
        }
        Err(Obstacle::CutShort(cause)) => Err(cut_short(upstream, context, &cause)),
        Err(Obstacle::Unkept(kind, why)) if !duties.mutates => Err(kind.because(why)),
        Err(Obstacle::Unkept(_, why)) => {
            context.log(&why);
            let output = json!({"answerNotKept": format!("The call succeeded. {why}")});
            misfit(upstream, context, why);
            Ok(output)
        }
    }
}

async fn body(
    upstream: &Upstream,
    context: &Context,
    (form, may_pass): (Option<&Response>, bool),
    mut received: Received,
    time: Duration,
) -> Result<Option<Value>, Obstacle> {
    let naming = |received: &Received| {
        let (label, media_type) = received.naming();
        (upstream.credentials.without(label), media_type.to_owned())
    };
    if received.is_file(form) {
        return keep(upstream, context, naming(&received), received.pieces())
            .await
            .map(Some);
    }
    let bytes = tokio::time::timeout(time, received.up_to(upstream.max_answer)).await;
    let bytes = bytes.map_err(|_| Obstacle::CutShort("its body took too long".to_owned()))?;
    let bytes = Bytes::from(bytes.map_err(|it| Obstacle::CutShort(it.to_string()))?);
    if bytes.len() > upstream.max_answer {
        return Err(too_large(upstream.max_answer as u64));
    }
    let value = |bytes: &[u8]| {
        success_body(
            upstream.client.contract(),
            context.endpoint().descriptor(),
            form,
            &received,
            bytes,
        )
    };
    // A stray byte costs a text one character. What is no text never goes through a string.
    let text = String::from_utf8_lossy(&bytes);
    let is_text = media::is_text(received.media_type()) || media::is_json(received.media_type());
    let body = value(&bytes).or_else(|| is_text.then(|| value(text.as_bytes()))?);
    if may_pass
        && !upstream.credentials.are_in(&text)
        && !body
            .iter()
            .flatten()
            .any(|it| upstream.credentials.are_within(it))
    {
        passing::whole(context, &received, bytes);
        return Ok(body.flatten());
    }
    match body {
        Some(body) => Ok(body),
        None => keep(
            upstream,
            context,
            naming(&received),
            stream::iter([Ok(bytes)]),
        )
        .await
        .map(Some),
    }
}

fn too_large(most: u64) -> Obstacle {
    Obstacle::Unkept(
        Kind::TooLarge,
        format!("The upstream's answer has more than the {most} bytes that the gateway takes."),
    )
}

/// The caller may know of its quota. The storage has logged its other failures.
fn unstored(problem: Problem) -> Obstacle {
    match problem.kind() {
        Some(Kind::TooLarge) => Obstacle::Unkept(
            Kind::TooLarge,
            problem.detail().unwrap_or_default().to_owned(),
        ),
        _ => Obstacle::Unkept(
            Kind::Unavailable,
            "The gateway could not store the file.".to_owned(),
        ),
    }
}

/// Makes the body a file of the caller's, and gives its reference.
async fn keep(
    upstream: &Upstream,
    context: &Context,
    (label, media_type): (String, String),
    pieces: impl Stream<Item = Result<Bytes, Problem>>,
) -> Result<Value, Obstacle> {
    if !upstream.client.contract().has_artifacts() {
        let detail =
            "The upstream's answer is a file, and no record has one, so the gateway keeps none.";
        return Err(Obstacle::Unkept(Kind::Internal, detail.to_owned()));
    }
    let mut writer = context
        .artifact_writer(&label, &media_type)
        .await
        .map_err(unstored)?;
    let (mut pieces, most, mut bytes) = (std::pin::pin!(pieces), context.limits().max_artifact, 0);
    while let Some(piece) = pieces
        .try_next()
        .await
        .map_err(|it| Obstacle::CutShort(it.to_string()))?
    {
        bytes += piece.len() as u64;
        if bytes > most {
            return Err(too_large(most));
        }
        writer.write(&piece).await.map_err(unstored)?;
    }
    Ok(json!(writer.finish().await.map_err(unstored)?))
}

fn items(
    upstream: &Arc<Upstream>,
    context: &Context,
    rest: &Rest,
    received: Received,
) -> impl Stream<Item = Returned> + Send + use<> {
    let (upstream, context, mut has_misfit) = (Arc::clone(upstream), context.clone(), false);
    received.items(rest).map(move |item| {
        let mut item = item.map_err(|it| cut_short(&upstream, &context, &it.to_string()))?;
        upstream.credentials.hide_in_success(&mut item);
        // Once for a call, or an endless stream would fill the log.
        has_misfit = has_misfit || !judge(&upstream, &context, &item);
        Ok(item)
    })
}

/// Says whether an output fits. One that does not is logged and counted.
fn judge(upstream: &Upstream, context: &Context, output: &Value) -> bool {
    let cause = match &context.endpoint().output {
        None => {
            (!output.is_null()).then(|| "it has a body, and the record has no output".to_owned())
        }
        Some(schema) => match schema.faults(output, &Budget::default()) {
            Ok(faults) => faults
                .first()
                .map(|it| format!("output{} {}", it.pointer, it.detail)),
            Err(problem) => Some(problem.to_string()),
        },
    };
    cause.map(|it| misfit(upstream, context, it)).is_none()
}

fn misfit(upstream: &Upstream, context: &Context, cause: String) {
    let cause = upstream.credentials.without(cause);
    let cause = json::clip(&cause, json::LONGEST_TEXT);
    tracing::warn!(
        operation = context.operation(),
        cause = &*cause,
        "the upstream's success does not fit the record"
    );
    context.count_misfit();
}
