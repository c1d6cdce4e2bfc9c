//! Runs a handler, and judges what came of it against the contract.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::Value;

use super::{Bound, Calls, Invocation, Returned, Schema};
use crate::contract::Descriptor;
use crate::contract::problem::Kind;
use crate::validator::Budget;
use crate::{Problem, json};

pub(crate) enum Outcome {
    Succeeded(Value),
    /// An error that the handler may return. It is the call's answer for good.
    Failed(Problem),
    /// The handler promises that it had no effect and may be asked again.
    NothingHappened(Problem),
    /// It panicked, timed out or broke the contract. The cause is in the log.
    Unknown,
    /// Unknown, with a problem that says why.
    Unsettled(Problem),
}

pub(crate) async fn run(
    calls: &Calls,
    bound: Bound,
    invocation: &Arc<Invocation>,
    time: Duration,
) -> Outcome {
    let endpoint = &calls.endpoints[invocation.position];
    let judged = finish(bound, invocation, time)
        .await
        .and_then(|returned| match returned {
            returned if endpoint.is_relayed => Ok(relayed(returned)),
            Ok(_) if endpoint.duties.is_stream => Ok(Outcome::Succeeded(Value::Null)),
            Ok(output) => fitting(endpoint.descriptor(), endpoint.output.as_ref(), output)
                .map(Outcome::Succeeded),
            Err(problem) => judge_error(calls, endpoint.descriptor(), problem),
        });
    judged.unwrap_or_else(|cause| {
        tracing::error!(operation = endpoint.id(), cause, "the handler failed");
        Outcome::Unknown
    })
}

/// What the application's code returned, or why it did not.
pub(crate) async fn finish<T>(
    bound: Bound<T>,
    invocation: &Arc<Invocation>,
    time: Duration,
) -> Result<Result<T, Problem>, String> {
    let running = AssertUnwindSafe(async { bound(Arc::clone(invocation)).await }).catch_unwind();
    match tokio::time::timeout(time, running).await {
        Ok(Ok(returned)) => Ok(returned),
        Ok(Err(_)) => Err("it panicked".to_owned()),
        Err(_) => Err(format!("it took longer than {time:?}")),
    }
}

/// The output if the operation may give it. `schema` is that of its output.
pub(crate) fn fitting(
    operation: &Descriptor,
    schema: Option<&Schema>,
    output: Value,
) -> Result<Value, String> {
    let output = conforming(schema, output, "output")?;
    // Judged on every interface, so that none gives what REST could not.
    if let Some(rest) = operation.rest().filter(|it| !it.responses.is_empty()) {
        crate::wire::reply::reply(rest, &output)?;
    }
    Ok(output)
}

/// What a gateway's handler says stands, since what an upstream did is done whether it fits or not.
pub(super) fn relayed(returned: Returned) -> Outcome {
    match returned {
        Ok(output) => Outcome::Succeeded(output),
        Err(problem) => match problem.kind() {
            Some(Kind::RateLimited | Kind::Unavailable | Kind::NotImplemented) => {
                Outcome::NothingHappened(problem)
            }
            Some(Kind::OutcomeUnknown | Kind::Internal) => Outcome::Unsettled(problem),
            _ => Outcome::Failed(problem),
        },
    }
}

/// The value if it passes its schema, and `null` if it has none.
pub(super) fn conforming(
    schema: Option<&Schema>,
    mut value: Value,
    what: &str,
) -> Result<Value, String> {
    let Some(schema) = schema else {
        return Ok(Value::Null);
    };
    json::normalise(&mut value);
    let faults = schema
        .faults(&value, &Budget::default())
        .map_err(|it| it.to_string())?;
    if faults.is_empty() {
        return Ok(value);
    }
    let faults = faults
        .iter()
        .map(|it| format!("{what}{} {}", it.pointer, it.detail));
    Err(faults.collect::<Vec<_>>().join("; "))
}

pub(super) fn judge_error(
    calls: &Calls,
    operation: &Descriptor,
    mut problem: Problem,
) -> Result<Outcome, String> {
    // A host repeats a call after a challenge, and this handler may have had an effect.
    if !operation.is_built_in() {
        problem.0.scopes.clear();
    }
    let code = problem.code().to_owned();
    if let Some(declared) = calls.contract.errors.get(&code)
        && operation.errors.contains(&code)
    {
        let status = Some(problem.status()).filter(|it| declared.may_have(*it));
        let mut whole = Problem::new(&code, status.unwrap_or(declared.status), &declared.title);
        whole.0.detail = problem.0.detail.take();
        if let Some(schema) = calls.error_data.get(code.as_str()) {
            let data = problem.0.data.take().unwrap_or_default();
            whole = whole.with_data(conforming(Some(schema), data, "data")?);
        }
        return Ok(Outcome::Failed(whole));
    }
    let kind = problem.kind();
    // A problem passed on from another server may have any status.
    if let Some(kind) = kind {
        problem.0.status = Problem::from(kind).status();
    }
    match kind {
        Some(
            Kind::InvalidInput
            | Kind::TooLarge
            | Kind::Forbidden
            | Kind::NotFound
            | Kind::Conflict
            | Kind::OverBudget
            | Kind::PreconditionFailed,
        ) => Ok(Outcome::Failed(problem)),
        Some(Kind::RateLimited | Kind::Unavailable | Kind::NotImplemented) => {
            Ok(Outcome::NothingHappened(problem))
        }
        Some(Kind::Internal) => Err(problem.to_string()),
        Some(_) if operation.is_built_in() => Ok(Outcome::Failed(problem)),
        _ => Err(format!("it returned {code}, which it does not declare")),
    }
}
