//! The gateway's handler: sends a call upstream, and again only where that can do no harm.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, TryStreamExt};

use super::upstream::Upstream;
use super::{failure, outbound, success};
use crate::app::Trace;
use crate::calls::{Handler, Returned, otlp, trace};
use crate::client::{FileSource, Outgoing, Received, Sending};
use crate::contract::Descriptor;
use crate::contract::problem::Kind;
use crate::server::Host;
use crate::wire::{self, reply};
use crate::{Artifact, Context, Problem};

/// The waits before a call is sent again.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

pub(super) fn handler(host: &Host, upstream: &Arc<Upstream>, position: usize) -> Handler {
    let (host, upstream) = (host.clone(), Arc::clone(upstream));
    Box::new(move |input| {
        let request = outbound::request(&upstream, position, input)?;
        let upstream = Arc::clone(&upstream);
        Ok(host.bind(move |context| relay(upstream, context, request)))
    })
}

async fn relay(upstream: Arc<Upstream>, context: Context, mut request: wire::Request) -> Returned {
    let (endpoint, limits) = (context.endpoint(), context.limits());
    let (op, duties) = (
        &upstream.client.contract().operations[endpoint.position],
        &endpoint.duties,
    );
    let time = if duties.is_task {
        limits.task_timeout
    } else {
        limits.timeout
    };
    let sending = Sending {
        source: Some(&context),
        patience: Some(time),
        ..Sending::default()
    };
    outbound::sign(&upstream, &context, &mut request);

    let (began, mut pauses, mut is_in_doubt) =
        (Instant::now(), PAUSES.iter(), context.follows_doubt());
    loop {
        let (problem, is_answered) =
            match send(&upstream, &context, (op, request.clone()), &sending).await {
                Ok(received)
                    if reply::is_success(wire::route_of(op)?, received.status.as_u16()) =>
                {
                    match success::read(&upstream, &context, received, time).await {
                        Ok(output) => return Ok(output),
                        Err(problem) => (problem, true),
                    }
                }
                Ok(received) => (
                    failure::answered(&upstream, &context, received, time).await,
                    true,
                ),
                Err(problem) => (failure::unanswered(&upstream, &context, problem), false),
            };
        let problem = if duties.mutates && is_in_doubt {
            failure::after_doubt(problem)
        } else {
            problem
        };
        is_in_doubt = problem.kind() == Some(Kind::OutcomeUnknown);
        let may_repeat = match duties.mutates {
            true => is_in_doubt && duties.upstream_key.is_some(),
            // A connection may have been closed just as it was used.
            false => !is_answered && problem.is_passing() && pauses.len() == PAUSES.len(),
        };
        match pauses
            .next()
            .filter(|_| may_repeat && began.elapsed() < time / 2)
        {
            Some(pause) => tokio::time::sleep(*pause).await,
            None => return Err(problem),
        }
    }
}

/// One try, as a span of its own that the upstream's follow.
async fn send(
    upstream: &Upstream,
    context: &Context,
    (op, mut request): (&Descriptor, wire::Request),
    sending: &Sending<'_>,
) -> Result<Received, Problem> {
    let span = trace::step();
    let trace = trace::follow(&span, context.trace(), "client", || {
        format!("upstream {}", op.id)
    });
    for (name, text) in trace.iter().flat_map(Trace::headers) {
        if let Ok(value) = text.parse() {
            request.headers.entry(name).or_insert(value);
        }
    }
    let received = upstream.client.deliver(op, request, sending).await;
    let status = received.as_ref().map_or("", |it| it.status.as_str());
    otlp::describe(
        &span,
        &[("opgen.upstream.status", status)],
        received.as_ref().err(),
    );
    received
}

impl FileSource for Context {
    fn open<'a>(&'a self, file: &'a Artifact) -> BoxFuture<'a, Result<Outgoing, Problem>> {
        Box::pin(async {
            let reader = self.artifact_reader(file).await?;
            Ok(Outgoing::of(
                reader.bytes,
                reader.pieces.map_err(io::Error::other).boxed(),
            ))
        })
    }
}
