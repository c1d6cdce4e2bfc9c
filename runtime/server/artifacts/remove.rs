//! Removes files: those that are deleted, uploads that no call has used, and what a dead writer left.

use std::time::Duration;

use serde_json::Value;

use super::{examples, no_artifact, unpromised};
use crate::server::Table;
use crate::server::builtins::Id;
use crate::server::engine::Engine;
use crate::server::table::Returned;
use crate::store::{Kept, Time};
use crate::{Artifact, Context, Problem};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(crate) fn register(table: &mut Table) {
    table.built_in("ops.artifacts.delete", delete);
}

async fn delete(context: Context, Id { id }: Id) -> Returned {
    let (engine, caller) = (context.engine(), context.caller());
    let kept = engine.visible(caller, &id).await?.ok_or_else(no_artifact)?;
    if !kept.owner.is(caller) && !examples::is_example(&kept) {
        return Err(Problem::forbidden("Only its owner may delete a file."));
    }
    engine.remove(&kept, None).await?;
    Ok(Value::Null)
}

impl Context {
    /// Deletes any artifact of the caller's tenant. One that is gone already is no error.
    pub async fn delete_artifact(&self, artifact: &Artifact) -> Result<(), Problem> {
        let deleting = async {
            match self.kept(&artifact.id).await? {
                Some(kept) => self.engine().remove(&kept, None).await,
                None => Ok(()),
            }
        };
        (deleting.await).map_err(|it| unpromised(self.endpoint().descriptor.mutates(), it))
    }
}

impl Engine {
    /// With a `cutoff`, only if it is still an unused upload from before that.
    async fn remove(&self, kept: &Kept, cutoff: Option<Time>) -> Result<(), Problem> {
        let mut tx = self.store()?.write_for(&kept.owner).await?;
        let removed = tx.remove_artifact(&kept.artifact.id, cutoff).await?;
        tx.commit().await?;
        if let Some(removed) = removed {
            let _swept_otherwise = self.remove_blob(&removed.blob).await;
        }
        Ok(())
    }

    pub(crate) async fn sweep_artifacts_until(&self, stop: impl Future<Output = ()>) {
        tokio::select! {
            () = stop => {}
            () = self.keep_sweeping(), if self.artifacts.is_some() => {}
        }
    }

    /// A failure is logged where it happens, and the next round retries.
    async fn keep_sweeping(&self) {
        let limits = &self.limits;
        let pause = (limits.artifact_retention).min(limits.lease.saturating_mul(12));
        loop {
            if self.sweep().await != Ok(true) {
                tokio::time::sleep(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
            }
        }
    }

    /// Says whether there may be more.
    async fn sweep(&self) -> Result<bool, Problem> {
        let store = self.store()?;
        let cutoff = store.now().minus(self.limits.artifact_retention);
        let unused = store.unused_artifacts(cutoff).await?;
        for kept in &unused {
            self.remove(kept, Some(cutoff)).await?;
        }
        let mut tx = store.write_about("opgen_loose_blobs").await?;
        // A lease later, so that a writer who claimed its blob just in time has committed.
        let due = tx.due_blobs(tx.now.minus(self.limits.lease)).await?;
        tx.commit().await?;
        for blob in &due {
            self.remove_blob(blob).await?;
        }
        Ok(!unused.is_empty() || !due.is_empty())
    }

    pub(super) async fn remove_blob(&self, blob: &str) -> Result<(), Problem> {
        self.artifacts()?.bucket.remove(blob).await?;
        let mut tx = self.store()?.write_about(blob).await?;
        tx.forget_loose_blob(blob).await?;
        Ok(tx.commit().await?)
    }
}
