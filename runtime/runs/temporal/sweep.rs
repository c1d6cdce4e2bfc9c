//! Starts a workflow for each task that is due, since no start can join the store's transaction.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures_util::stream::{self, StreamExt};
use temporalio_client::{Client, WorkflowIdConflictPolicy, WorkflowStartOptions};
use tokio::time::{sleep, timeout};

use super::patience::{Failure, PATIENCE, RETRY};
use super::worker::{Delivery, Offer};
use crate::runs::Runs;
use crate::runs::process::POLL;
use crate::store::new_id;
use crate::{Problem, TaskStatus};

/// How many due tasks Temporal is told of at a time. A longer backlog waits in the store.
const WINDOW: usize = 256;
const STARTS_AT_ONCE: usize = 16;
/// One process sweeps for a queue, and another takes over when it has been silent this long.
/// Two at once do no harm.
const TERM: Duration = Duration::from_secs(2);
/// A task that is still due after this is offered again, in case Temporal has lost it.
const MEMORY: Duration = Duration::from_secs(15);

/// Never ends.
pub(super) async fn sweep(runs: &Runs, operations: &[&str], client: &Client, queue: &str) {
    let process = new_id("process");
    // When each workflow was started, by its id.
    let mut started = HashMap::<String, Instant>::new();
    loop {
        let term = async {
            if !(runs.store.elect(queue, &process, TERM).await).map_err(Problem::from)? {
                sleep(TERM / 4).await;
                return Ok(());
            }
            let elected = Instant::now();
            while elected.elapsed() < TERM / 4 {
                started.retain(|_, when| when.elapsed() < MEMORY);
                let mut offers = due(runs, operations, queue).await?;
                offers.retain(|(id, _)| !started.contains_key(id));
                let starts = offers.into_iter().map(|it| start(client, queue, it));
                let mut starts = stream::iter(Vec::from_iter(starts)).buffered(STARTS_AT_ONCE);
                while let Some(id) = starts.next().await {
                    started.insert(id?, Instant::now());
                }
                let _woken = timeout(POLL, runs.wake.notified()).await;
            }
            Ok::<_, Failure>(())
        };
        if let Err(error) = term.await {
            tracing::warn!(%error, "can't hand tasks to Temporal; they wait in the store");
            // Long enough for a process that can reach Temporal to take over.
            sleep(TERM + RETRY).await;
        }
    }
}

/// Each due task with the id of its workflow, which is new whenever the task falls due again.
async fn due(
    runs: &Runs,
    operations: &[&str],
    queue: &str,
) -> Result<Vec<(String, Offer)>, Problem> {
    let mut offers = Vec::new();
    for status in [TaskStatus::Running, TaskStatus::Queued] {
        for task in runs.store.due_tasks(status, operations, WINDOW).await? {
            let due = task.due_at().map(|it| it.rfc3339()).unwrap_or_default();
            let id = format!("{} {due} {queue}", task.id);
            offers.push((id, Offer::of(task, &runs.limits)));
        }
    }
    Ok(offers)
}

async fn start(
    client: &Client,
    queue: &str,
    (id, offer): (String, Offer),
) -> Result<String, Failure> {
    let options = WorkflowStartOptions::new(queue, id.clone())
        .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
        .task_timeout(offer.silence)
        // So that none is left for ever on a queue whose workers have all been replaced.
        .execution_timeout(offer.longest * 2)
        .build();
    let starting = client.start_workflow(Delivery::run, offer, options);
    timeout(PATIENCE, starting).await??;
    Ok(id)
}
