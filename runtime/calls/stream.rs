//! Holds each item of a stream to the contract, as an output is held.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::{StreamExt, stream};

use super::invocation::{Invocation, Returned, Streamed, stopping};
use super::outcome::{Outcome, conforming, judge_error, relayed};
use super::slots::Slot;
use super::{Calls, request_id};
use crate::Problem;
use crate::contract::Payload;
use crate::contract::problem::Kind;
use crate::wire::events::LONGEST_ITEM;

/// The items that a handler has left. They end with the first problem, and when the server stops.
pub(crate) fn judged(calls: &Arc<Calls>, invocation: &Invocation, slot: Slot) -> Streamed {
    let items = invocation
        .items()
        .take()
        .unwrap_or_else(|| stream::empty().boxed());
    let (calls, position) = (Arc::clone(calls), invocation.position);
    let span = request_id::span(&invocation.request_id);
    let open = Some((AssertUnwindSafe(items).catch_unwind(), calls, span, slot));
    let judged = stream::unfold(open, move |open| async move {
        let (mut items, calls, span, slot) = open?;
        // A reader that keeps up with a handler which never waits would otherwise keep the thread.
        tokio::task::coop::consume_budget().await;
        let next = tokio::select! {
            biased;
            () = calls.stopping.cancelled() => Ok(Err(stopping())),
            next = tracing::Instrument::instrument(items.next(), span.clone()) => next?,
        };
        let item = span.in_scope(|| judge(&calls, position, next.ok()));
        let open = item.is_ok().then_some((items, calls, span, slot));
        Some((item, open))
    });
    judged.boxed()
}

/// `None` is a panic.
fn judge(calls: &Calls, position: usize, item: Option<Returned>) -> Returned {
    let endpoint = &calls.endpoints[position];
    let judged = match item {
        Some(returned) if endpoint.is_relayed => Ok(relayed(returned)),
        Some(Ok(item)) => conforming(endpoint.output.as_ref(), item, "item").and_then(|item| {
            let responses = endpoint.descriptor().rest().map(|it| &it.responses);
            let is_event = responses
                .into_iter()
                .flatten()
                .any(|it| it.encoding == Payload::Event);
            let has_break = |name| {
                item[name]
                    .as_str()
                    .is_some_and(|it| it.contains(['\r', '\n']))
            };
            match item.to_string().len() > LONGEST_ITEM {
                _ if is_event && (has_break("event") || has_break("id")) => {
                    Err("an event's name or id has a line break".to_owned())
                }
                true => Err(format!("an item is longer than {LONGEST_ITEM} bytes")),
                false => Ok(Outcome::Succeeded(item)),
            }
        }),
        Some(Err(problem)) => judge_error(calls, endpoint.descriptor(), problem),
        None => Err("it panicked".to_owned()),
    };
    let unknown = || Problem::from(Kind::unknown(endpoint.duties.mutates));
    match judged {
        Ok(Outcome::Succeeded(item)) => Ok(item),
        Ok(Outcome::Failed(problem) | Outcome::Unsettled(problem)) => Err(problem),
        // A mutation that has begun can't promise that nothing happened.
        Ok(Outcome::NothingHappened(problem)) if !endpoint.duties.mutates => Err(problem),
        Ok(Outcome::NothingHappened(_) | Outcome::Unknown) => Err(unknown()),
        Err(cause) => {
            tracing::error!(operation = endpoint.id(), cause, "the handler failed");
            Err(unknown())
        }
    }
}
