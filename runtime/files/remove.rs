//! Removes files: those that are deleted, uploads that no call has used, and what a dead writer left.

use std::time::Duration;

use super::access::visible;
use super::{Files, examples, no_artifact};
use crate::store::{Kept, Time, Turn};
use crate::{Caller, Problem};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(crate) async fn delete(files: &Files, caller: &Caller, id: &str) -> Result<(), Problem> {
    let kept = visible(files, caller, id).await?.ok_or_else(no_artifact)?;
    if !kept.owner.is(caller) && !examples::is_example(&kept) {
        return Err(Problem::forbidden("Only its owner may delete a file."));
    }
    remove(files, &kept, None).await
}

/// Any file of the caller's tenant, for a handler. One that is gone already is no error.
pub(crate) async fn delete_any(files: &Files, caller: &Caller, id: &str) -> Result<(), Problem> {
    match files.kept_for(caller, id).await? {
        Some(kept) => remove(files, &kept, None).await,
        None => Ok(()),
    }
}

/// With a `cutoff`, only if it is still an unused upload from before that.
async fn remove(files: &Files, kept: &Kept, cutoff: Option<Time>) -> Result<(), Problem> {
    let id = kept.artifact.id.clone();
    let removing = files.store.write(Turn::of(&kept.owner), async move |tx| {
        tx.remove_artifact(&id, cutoff).await
    });
    let removed = removing.await?;
    if let Some(removed) = removed {
        let _swept_otherwise = remove_blob(files, &removed.blob).await;
    }
    Ok(())
}

/// A failure is logged where it happens, and the next round retries.
pub(crate) async fn keep_sweeping(files: &Files) {
    let limits = &files.limits;
    let pause = (limits.artifact_retention).min(limits.lease.saturating_mul(12));
    loop {
        if sweep(files).await != Ok(true) {
            tokio::time::sleep(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        }
    }
}

/// Says whether there may be more.
async fn sweep(files: &Files) -> Result<bool, Problem> {
    let store = &files.store;
    let cutoff = store.now().minus(files.limits.artifact_retention);
    let unused = store.unused_artifacts(cutoff).await?;
    for kept in &unused {
        remove(files, kept, Some(cutoff)).await?;
    }
    // A lease later, so that a writer who claimed its blob just in time has committed.
    let lease = files.limits.lease;
    let due = store.write(Turn::about("opgen_loose_blobs"), async move |tx| {
        tx.due_blobs(tx.now.minus(lease)).await
    });
    let due = due.await?;
    for blob in &due {
        remove_blob(files, blob).await?;
    }
    Ok(!unused.is_empty() || !due.is_empty())
}

pub(super) async fn remove_blob(files: &Files, blob: &str) -> Result<(), Problem> {
    files.bucket.remove(blob).await?;
    let (turn, blob) = (Turn::about(blob), blob.to_owned());
    Ok(files
        .store
        .write(turn, async move |tx| tx.forget_loose_blob(&blob).await)
        .await?)
}
