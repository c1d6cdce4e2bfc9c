//! What became of a call that the upstream did not answer with a success.
//!
//! `unavailable` and `rate_limited` promise that nothing happened. No problem names the upstream's address.

use std::time::Duration;

use http::header::{LOCATION, RETRY_AFTER};
use serde_json::Value;

use super::upstream::Upstream;
use crate::client::{ErrorBody, Received};
use crate::contract::Effect;
use crate::contract::names::UPSTREAM_TOKEN;
use crate::contract::problem::Kind;
use crate::wire::headers;
use crate::{Context, Problem};

/// A longer body of an error is given as a text, cut short.
const MOST_BYTES: usize = 1 << 20;

/// `cause` is the client's problem.
pub(super) fn unanswered(upstream: &Upstream, context: &Context, cause: Problem) -> Problem {
    let problem = match cause.kind() {
        Some(Kind::OutcomeUnknown) => lost(context, "timed out or hung up"),
        Some(Kind::Unavailable) if !context.endpoint().duties.mutates => {
            lost(context, "gave no answer")
        }
        Some(Kind::Unavailable | Kind::Internal) => {
            Problem::unavailable("The upstream could not be reached. Nothing was sent.")
        }
        // The input does not fit in a request.
        _ => return cause,
    };
    log(upstream, context, &cause.to_string());
    problem
}

/// For a success whose body did not all come.
pub(super) fn cut_short(upstream: &Upstream, context: &Context, cause: &str) -> Problem {
    log(upstream, context, cause);
    lost(
        context,
        "began to answer with a success, and did not finish",
    )
}

fn lost(context: &Context, what: &str) -> Problem {
    let detail = format!("The upstream {what}.");
    context.log(&detail);
    match context.endpoint().duties.mutates {
        true => Kind::OutcomeUnknown.because(detail),
        false => Problem::unavailable(detail),
    }
}

fn log(upstream: &Upstream, context: &Context, cause: &str) {
    let cause = upstream.credentials.without(cause.to_owned());
    tracing::warn!(
        operation = context.operation(),
        cause,
        "the upstream failed"
    );
}

pub(super) async fn answered(
    upstream: &Upstream,
    context: &Context,
    received: Received,
    time: Duration,
) -> Problem {
    let (status, effect) = (
        received.status,
        context.endpoint().descriptor().policy.effect,
    );
    let said = format!("The upstream answered {}.", status.as_u16());
    context.log(&said);
    let (problem, cause) = match status.as_u16() {
        401 => (
            Problem::unavailable(
                "The upstream refused the gateway's own credential. Nothing was done, and the caller's token is not at fault.",
            ),
            format!(
                "it refused the credential in {}",
                upstream.client.contract().service.variable(UPSTREAM_TOKEN)
            ),
        ),
        429 => {
            return Problem::rate_limited(format!("{said} Nothing was done."))
                .for_a_while(wait(&received));
        }
        400..=407 | 409..=499 => return refusal(upstream, context, received, time, said).await,
        300..=399 => {
            let detail = format!("{said} A redirect is not followed.");
            let to = headers::text(&received.headers, LOCATION)
                .split('?')
                .next()
                .unwrap_or_default();
            // Many servers redirect once they have done the work.
            (
                Kind::unknown(context.endpoint().duties.mutates).because(detail),
                format!("it redirects to {to}"),
            )
        }
        408 | 500.. if effect == Effect::Read => (
            Kind::of_status(status.as_u16(), effect).because(&said),
            said,
        ),
        _ => (
            Kind::unknown(context.endpoint().duties.mutates).because(&said),
            said,
        ),
    };
    log(upstream, context, &cause);
    problem
}

fn wait(received: &Received) -> Duration {
    let stated = headers::text(&received.headers, RETRY_AFTER).trim();
    let until = || {
        (chrono::DateTime::parse_from_rfc2822(stated).ok()?.to_utc() - chrono::Utc::now())
            .to_std()
            .ok()
    };
    stated
        .parse::<u32>()
        .ok()
        .map(|it| Duration::from_secs(it.into()))
        .or_else(until)
        .unwrap_or(Duration::from_secs(1))
}

/// The upstream's own verdict, as the error that the record declares for it if there is one.
async fn refusal(
    upstream: &Upstream,
    context: &Context,
    mut received: Received,
    time: Duration,
    said: String,
) -> Problem {
    let (op, status) = (context.endpoint().descriptor(), received.status.as_u16());
    let bytes = tokio::time::timeout(time, received.up_to(MOST_BYTES)).await;
    let bytes = bytes.ok().and_then(Result::ok).unwrap_or_default();
    let contract = upstream.client.contract();
    let ErrorBody {
        body,
        named,
        by_status,
    } = ErrorBody::read(contract, op, &received, &bytes);
    let own = body
        .as_ref()
        .and_then(Problem::own)
        .filter(|it| op.errors.iter().any(|name| name == it.code()));
    let (declared, body) = match own
        .and_then(|it| Some((contract.errors.get_key_value(it.code())?, it.0.data)))
    {
        Some((declared, data)) => (Some(declared), data),
        None => (
            named.or(by_status),
            body.or_else(|| (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into())),
        ),
    };
    let mut problem = match declared {
        Some((name, it)) => Problem::new(name, status, &it.title),
        None => Kind::of_status(status, op.policy.effect).into(),
    };
    (problem.0.status, problem.0.detail, problem.0.data) = (status, Some(said), body.map(storable));
    problem
        .0
        .data
        .iter_mut()
        .for_each(|it| upstream.credentials.hide_in_error(it));
    problem
}

/// As a text, if it nests too deep for the store.
pub(super) fn storable(value: Value) -> Value {
    match crate::json::is_storable(&value, 3) {
        true => value,
        false => value.to_string().into(),
    }
}

/// Once a try may have had its effect, a later one that was turned away does not say that it had none.
pub(super) fn after_doubt(problem: Problem) -> Problem {
    // With a key, 409 is also how an API says that the first request still runs.
    match problem.is_passing() || problem.status() == 409 {
        true => Kind::OutcomeUnknown
            .because("The call was sent more than once under one key, and no answer settled it."),
        false => problem,
    }
}
