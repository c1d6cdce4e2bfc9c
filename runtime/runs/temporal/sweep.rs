//! Starts a workflow for each task that is due, since no start can join the store's transaction.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use futures_util::stream::{self, StreamExt};
use temporalio_client::{Client, WorkflowIdConflictPolicy, WorkflowStartOptions};
use tokio::time::{sleep, timeout};

use super::patience::{Failure, PATIENCE, RETRY};
use super::worker::{Delivery, Offer};
use crate::runs::Runs;
use crate::runs::process::POLL;
use crate::runs::shares::Shares;
use crate::store::{Run, new_id};
use crate::{Problem, TaskStatus};

/// How many due tasks Temporal is told of at a time. The rest wait in the store, where callers get
/// their fair shares.
const WINDOW: usize = 32;
const STARTS_AT_ONCE: usize = 16;
/// One process sweeps for a queue, and another takes over when it has been silent this long.
/// Two at once do no harm.
const TERM: Duration = Duration::from_secs(2);
/// A task that is still due after this is offered again, in case Temporal has lost it.
const MEMORY: Duration = Duration::from_secs(15);

/// Never ends.
pub(super) async fn sweep(runs: &Runs, operations: &[&str], client: &Client, queue: &str) {
    let process = new_id("process");
    // The task of each workflow and when that was started, by the workflow's id.
    let (mut started, mut shares) = (HashMap::<String, (Run, Instant)>::new(), Shares::default());
    loop {
        let term = async {
            if !(runs.store.elect(queue, &process, TERM).await).map_err(Problem::from)? {
                sleep(TERM / 4).await;
                return Ok(());
            }
            let elected = Instant::now();
            while elected.elapsed() < TERM / 4 {
                started.retain(|_, it| it.1.elapsed() < MEMORY);
                let mut tasks = due(runs, operations, &mut shares, &mut started).await?;
                tasks.retain(|it| !started.contains_key(&workflow_of(it)));
                let starts = tasks.into_iter().map(|it| start(runs, client, queue, it));
                let mut starts = stream::iter(Vec::from_iter(starts)).buffered(STARTS_AT_ONCE);
                while let Some(task) = starts.next().await.transpose()? {
                    started.insert(workflow_of(&task), (task, Instant::now()));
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

/// It is new whenever the task falls due again.
fn workflow_of(task: &Run) -> String {
    format!(
        "{} {}",
        task.id,
        task.due_at().map(|it| it.rfc3339()).unwrap_or_default()
    )
}

/// Forgets the `started` workflows whose tasks have moved on, and finds tasks for their places.
async fn due(
    runs: &Runs,
    operations: &[&str],
    shares: &mut Shares,
    started: &mut HashMap<String, (Run, Instant)>,
) -> Result<Vec<Run>, Problem> {
    let now = Vec::from_iter(started.values().map(|it| runs.store.run(&it.0.id)));
    let now = try_join_all(now).await?;
    let waiting = Vec::from_iter(now.iter().flatten().map(workflow_of));
    started.retain(|id, _| waiting.contains(id));
    let queued = started
        .values()
        .map(|it| &it.0)
        .filter(|it| it.status() == TaskStatus::Queued);
    let queued = Vec::from_iter(queued.map(|it| (it.id.clone(), it.owner.clone())));
    let due = runs.store.due(operations);
    let mut tasks = due.lapsed(WINDOW).await?;
    if queued.len() < WINDOW {
        tasks.extend(shares.next(&due, WINDOW - queued.len(), &queued).await?);
    }
    Ok(tasks)
}

async fn start(runs: &Runs, client: &Client, queue: &str, task: Run) -> Result<Run, Failure> {
    let offer = Offer::of(&task, &runs.limits);
    let options = WorkflowStartOptions::new(queue, format!("{} {queue}", workflow_of(&task)))
        .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
        .task_timeout(offer.silence)
        // So that none is left for ever on a queue whose workers have all been replaced.
        .execution_timeout(offer.longest * 2)
        .build();
    let starting = client.start_workflow(Delivery::run, offer, options);
    timeout(PATIENCE, starting).await??;
    Ok(task)
}
