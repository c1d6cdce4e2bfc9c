//! Asks the application what came of a run whose attempts did not say.
//!
//! A try holds no lease. It sets the time of the next one before it begins, so a crash in it loses
//! nothing, and the first verdict that is committed stands.

use std::sync::Arc;

use serde_json::{Map, Value};
use tracing::Instrument;

use super::Runs;
use super::ending::{Ending, end, never, release};
use super::holder::caller_of;
use super::shown::answer_of;
use crate::calls::outcome::Outcome;
use crate::calls::{Answer, Attempt, Deed, Invocation, Occasion, outcome, request_id, trace};
use crate::contract::problem::Kind;
use crate::store::{Run, Turn, Tx};
use crate::{Problem, Recovery};

/// The receipt's member.
const RECOVERED: &str = "recovered";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asker {
    /// The one whose attempt has just failed. It does not wait for a try to be due.
    Caller,
    Other,
}

/// Makes a try of a run that was `seen` to await one. Gives its answer if it has ended. Only there
/// is a secret output ever shown.
pub(super) async fn recover(
    runs: &Arc<Runs>,
    seen: &Run,
    asker: Asker,
) -> Result<Option<Answer>, Problem> {
    let id = seen.id.clone();
    let begun = runs.write(Turn::of(&seen.owner).finishing(), async move |runs, tx| {
        begin(runs, tx, &id, asker).await
    });
    let run = match begun.await? {
        Some(run) if run.has_ended() => return Ok(Some(answer_of(run, false))),
        Some(run) => run,
        None => return Ok(None),
    };
    let span = request_id::span(&run.request_id);
    trace::follow(&span, run.trace.clone(), "internal", || {
        format!("recovery {}", run.operation)
    });
    let (id, operation) = (&run.id, &run.operation);
    let (verdict, notes) = match ask(runs, &run).instrument(span.clone()).await {
        Ok(found) => found,
        Err(cause) => {
            tracing::error!(parent: &span, operation, id, cause, "the recovery failed");
            return Ok(None);
        }
    };
    let verdict = match verdict {
        Recovery::Never if run.has_jobs() => {
            tracing::error!(parent: &span, operation, id, "the recovery says `Never` of a call that has enqueued a job");
            Recovery::Unknown
        }
        verdict => verdict,
    };
    let word = match verdict {
        Recovery::Happened(_) | Recovery::SecretLost => "happened",
        Recovery::Never => "never",
        Recovery::Unknown => "unknown",
    };
    let (turn, own) = (Turn::of(&run.owner).finishing(), run.clone());
    let answer = runs
        .write(turn, async move |runs, tx| {
            conclude(runs, tx, &own, verdict.clone(), &notes).await
        })
        .await?;
    tracing::info!(parent: &span, operation, id, verdict = word, "recovered");
    runs.wake.notify_one();
    Ok(Some(answer))
}

/// Whether a handler's error may not be the whole truth: an earlier attempt may still be alive, or
/// this one has committed the call.
pub(super) fn may_belie_error(run: &Run, attempt: &Invocation) -> bool {
    run.has_recovery_left()
        && (run.is_uncertain() || attempt.deeds().contains(&Deed::Commit(run.id.clone())))
}

/// Has the recovery shut out every attempt. The `error` stands unless it finds the effect.
pub(super) async fn confirm_error(
    runs: &Runs,
    run: &Run,
    attempt: &Invocation,
    error: Problem,
) -> Outcome {
    match ask(runs, run).await {
        Ok((Recovery::Never | Recovery::Unknown, _)) => Outcome::Failed(error),
        Ok((Recovery::Happened(output), notes)) => {
            attempt.notes().extend(notes);
            attempt.notes().insert(RECOVERED.into(), true.into());
            Outcome::Succeeded(output)
        }
        Ok((Recovery::SecretLost, _)) => Outcome::Unknown,
        Err(cause) => {
            tracing::error!(
                operation = run.operation,
                id = run.id,
                cause,
                "the recovery failed"
            );
            Outcome::Unknown
        }
    }
}

/// Gives the run if a try has begun, or if it has ended.
async fn begin(runs: &Runs, tx: &mut Tx, id: &str, asker: Asker) -> Result<Option<Run>, Problem> {
    let Some(mut run) = tx.run(id).await? else {
        return Ok(None);
    };
    let Some(tries) = run.recoveries() else {
        return Ok(Some(run).filter(Run::has_ended));
    };
    if asker == Asker::Other && run.due_at() > Some(tx.now) {
        return Ok(None);
    }
    tx.step = Some("recovery");
    if tries >= runs.limits.max_recoveries {
        end(runs, tx, &mut run, Ending::Unknown, &Map::new()).await?;
    } else {
        run.begin_recovery(tx.now.plus(runs.backoff(tries + 1).max(runs.limits.lease)));
        tx.save(&run).await?;
    }
    Ok(Some(run))
}

/// A verdict that the contract allows, and what the recovery adds to the receipt.
async fn ask(runs: &Runs, run: &Run) -> Result<(Recovery<Value>, Map<String, Value>), String> {
    let endpoint = runs.calls.endpoint(&run.operation);
    let (endpoint, recoverer) = (endpoint.and_then(|it| Some((it, it.recoverer.as_ref()?))))
        .ok_or("this server has none for the operation")?;
    let caller = caller_of(runs, run).await.map_err(|it| it.to_string())?;
    let attempt = Attempt {
        key: run.id.clone(),
        number: run.attempt(),
        price: run.held(),
        follows_doubt: true,
        may_be_recovered: false,
        occasion: Occasion::Recovery,
    };
    let invocation = Invocation::new(
        endpoint.position,
        caller,
        run.request_id.clone(),
        Some(attempt),
    );
    let verdict = outcome::finish(recoverer(), &invocation, runs.limits.timeout).await?;
    let verdict = match verdict.map_err(|it| it.to_string())? {
        Recovery::SecretLost if !endpoint.duties.is_secret => {
            return Err("it says `SecretLost` of an output that is no secret".to_owned());
        }
        verdict => verdict
            .try_map(|it| outcome::fitting(endpoint.descriptor(), endpoint.output.as_ref(), it))?,
    };
    let notes = invocation.notes().clone();
    Ok((verdict, notes))
}

async fn conclude(
    runs: &Runs,
    tx: &mut Tx,
    seen: &Run,
    verdict: Recovery<Value>,
    notes: &Map<String, Value>,
) -> Result<Answer, Problem> {
    let mut run = match tx.run(&seen.id).await? {
        Some(run) if run.is_recovering() => run,
        Some(run) => return Ok(answer_of(run, false)),
        // Another try has ended it, and left no key. This one can't have found anything else.
        None => {
            return Ok(match verdict {
                Recovery::Happened(output) => Ok(output),
                Recovery::Never => Err(never()),
                Recovery::SecretLost | Recovery::Unknown => Err(Kind::OutcomeUnknown.into()),
            }
            .into());
        }
    };
    let is_secret = runs
        .calls
        .endpoint(&run.operation)
        .is_some_and(|it| it.duties.is_secret);
    let (mut notes, is_lost) = (notes.clone(), verdict == Recovery::SecretLost);
    if verdict != Recovery::Unknown {
        notes.insert(RECOVERED.into(), true.into());
    }
    let ending = match verdict {
        Recovery::Happened(output) if is_secret => Ending::Secret(output),
        Recovery::Happened(output) => Ending::Succeeded(output),
        Recovery::SecretLost => Ending::Secret(Value::Null),
        Recovery::Never => {
            release(tx, &mut run).await?;
            Ending::never(&run)
        }
        Recovery::Unknown => Ending::Unknown,
    };
    let answer = end(runs, tx, &mut run, ending, &notes).await?;
    tx.step = Some("verdict of a recovery");
    Ok(if is_lost {
        answer_of(run, false)
    } else {
        answer
    })
}
