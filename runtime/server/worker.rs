//! What runs beside the router, and how a service stops.

use std::sync::Arc;

use super::engine::Engine;

/// The part of a service that runs beside its router: tasks, recovery and clean-up.
#[must_use = "tasks run only while the worker does"]
pub struct Worker(pub(crate) Arc<Engine>);

impl Worker {
    /// Works until `stop` ends, then gives running calls and tasks the grace period to finish.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let engine = self.0;
        #[cfg(feature = "artifacts")]
        let stop = engine.sweep_artifacts_until(stop);
        #[cfg(feature = "store")]
        tokio::select! {
            () = stop => {}
            () = engine.work() => {}
        }
        // A store that is down must not hold up the stop. The worker's entry lapses by itself.
        #[cfg(feature = "store")]
        let _lapses = tokio::time::timeout(engine.limits.lease / 4, engine.withdraw()).await;
        #[cfg(not(feature = "store"))]
        stop.await;
        engine.running.close();
        let finished = tokio::time::timeout(engine.limits.grace, engine.running.wait()).await;
        if finished.is_err() {
            let calls = engine.running.len();
            tracing::warn!(calls, "stopping with calls still running");
        }
    }
}
