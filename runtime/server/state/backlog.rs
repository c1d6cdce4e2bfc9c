//! What the store tells whoever watches the service: that it answers, and what waits in it.

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::Problem;
use crate::server::engine::Engine;

impl Engine {
    pub(crate) async fn store_answers(&self) -> bool {
        let Some(store) = &self.state.opened else {
            return true;
        };
        let asking = tokio::time::timeout(self.limits.store_timeout, store.run(""));
        matches!(asking.await, Ok(Ok(_)))
    }

    /// While the store is down these gauges are absent, and the process's own counts still show.
    pub(crate) async fn register_backlog(&self, registry: &mut Registry) {
        let Some(store) = &self.state.opened else {
            return;
        };
        let asking = tokio::time::timeout(self.limits.store_timeout, store.backlog());
        let Ok(Ok(backlog)) = asking.await.map(|found| found.map_err(Problem::from)) else {
            return;
        };
        let tasks = Family::<[(&str, String); 1], Gauge>::default();
        for status in ["queued", "running", "awaiting_approval"] {
            let count = backlog.tasks.get(status).copied().unwrap_or(0);
            (tasks.get_or_create(&[("status", status.to_owned())])).set(count);
        }
        registry.register("tasks", "Tasks in the store that have not ended", tasks);
        let approvals = <Gauge>::default();
        approvals.set(backlog.approvals);
        let help = "Approvals in the store that wait for a person";
        registry.register("pending_approvals", help, approvals);
    }
}
