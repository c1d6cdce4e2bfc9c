//! What runs beside the router, and how a service stops.

use std::sync::Arc;

use super::engine::Engine;

/// The part of a service that runs beside its router: tasks, recovery and clean-up.
#[must_use = "tasks run only while the worker does"]
pub struct Worker(pub(crate) Arc<Engine>);

impl Worker {
    /// Works until `stop` ends, then gives running calls and tasks the grace period to finish.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        self.0.state.work_until(stop).await;
        self.drain().await;
    }

    pub(super) async fn drain(self) {
        let (running, grace) = (&self.0.calls.running, self.0.limits().grace);
        self.0.calls.stopping.cancel();
        running.close();
        if tokio::time::timeout(grace, running.wait()).await.is_err() {
            tracing::warn!(calls = running.len(), "stopping with calls still running");
            self.0.state.hand_back_tasks().await;
        }
    }
}
