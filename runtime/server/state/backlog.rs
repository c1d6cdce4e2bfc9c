//! What waits in the store, for whoever watches the service.

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::Problem;
use crate::runs::Runs;

/// While the store is down these gauges are absent, and the process's own counts still show.
pub(super) async fn register(runs: &Runs, registry: &mut Registry) {
    let asking = tokio::time::timeout(runs.limits.store_timeout, runs.store.backlog());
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
    let unknown = <Gauge>::default();
    unknown.set(backlog.unknown);
    registry.register(
        "unknown_outcomes",
        "Calls in the store whose outcome nobody has settled",
        unknown,
    );
    let events = <Gauge>::default();
    events.set(backlog.events);
    registry.register(
        "pending_events",
        "Events that the webhook has yet to take",
        events,
    );
}
