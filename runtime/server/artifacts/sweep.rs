//! Removes artifacts that are past their retention, and blobs whose writer has died.

use std::time::Duration;

use crate::Problem;
use crate::server::engine::Engine;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

impl Engine {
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
        let mut tx = self.store()?.write_for("opgen_artifacts").await?;
        let cutoff = tx.now.minus(self.limits.artifact_retention);
        let expired = tx.expire_artifacts(cutoff).await?;
        // A lease later, so that a writer who claimed its blob just in time has committed.
        let due = tx.due_blobs(tx.now.minus(self.limits.lease)).await?;
        tx.commit().await?;
        for blob in &due {
            self.remove_blob(blob).await?;
        }
        Ok(expired || !due.is_empty())
    }

    pub(super) async fn remove_blob(&self, blob: &str) -> Result<(), Problem> {
        self.artifacts()?.bucket.remove(blob).await?;
        let mut tx = self.store()?.write_for(blob).await?;
        tx.forget_loose_blob(blob).await?;
        Ok(tx.commit().await?)
    }
}
