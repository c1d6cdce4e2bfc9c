//! The work between calls: delivering tasks, ending what has lapsed, and cleaning up.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::attempt::{Live, STORE_RETRY};
use super::ending::end_if_lapsed;
use super::process::POLL;
use super::task::deliver;
use super::{Runs, Temporal};
use crate::{Problem, TaskStatus};

const CLEAN_UP: Duration = Duration::from_secs(60);

/// Never ends. A failure of the store is logged where it happens, and the next round retries.
pub(crate) async fn work(runs: &Arc<Runs>, temporal: Option<&Temporal>) {
    tokio::join!(
        deliver_tasks(runs, temporal),
        end_lapsed(runs),
        clean_up(runs)
    );
}

async fn deliver_tasks(runs: &Arc<Runs>, temporal: Option<&Temporal>) {
    let durable =
        (runs.calls.endpoints.iter()).filter(|it| it.duties.is_task || it.duties.may_be_planned);
    let operations: Vec<_> = durable.map(|it| it.id()).collect();
    if operations.is_empty() {
        return;
    }
    if let Some(temporal) = temporal {
        return temporal.deliver_tasks(runs, &operations).await;
    }
    let slots = Arc::new(Semaphore::new(
        runs.limits.max_tasks.min(Semaphore::MAX_PERMITS),
    ));
    loop {
        if fill(runs, &slots, &operations).await.is_err() {
            sleep(STORE_RETRY).await;
        }
        let _woken = timeout(POLL, runs.wake.notified()).await;
    }
}

/// Starts due tasks in the free slots: first those whose lease has ended, then queued ones.
async fn fill(
    runs: &Arc<Runs>,
    slots: &Arc<Semaphore>,
    operations: &[&str],
) -> Result<(), Problem> {
    for status in [TaskStatus::Running, TaskStatus::Queued] {
        if slots.available_permits() == 0 {
            break;
        }
        for task in runs
            .store
            .due_tasks(status, operations, runs.limits.max_tasks)
            .await?
        {
            let Ok(slot) = Arc::clone(slots).try_acquire_owned() else {
                break;
            };
            let Some(live) = Live::enter(runs, &task.id) else {
                continue;
            };
            let (running, runs) = (&runs.calls.running, Arc::clone(runs));
            running.spawn(async move {
                let failed = deliver(&runs, task, live).await.is_err();
                if failed {
                    sleep(STORE_RETRY).await;
                }
                drop(slot);
                runs.wake.notify_one();
            });
        }
    }
    Ok(())
}

async fn end_lapsed(runs: &Runs) {
    loop {
        let round = async {
            for id in runs.store.overdue().await? {
                end_if_lapsed(runs, &id).await?;
            }
            Ok::<_, Problem>(())
        };
        sleep(round.await.map_or(STORE_RETRY, |()| POLL)).await;
    }
}

async fn clean_up(runs: &Runs) {
    let retention = runs.limits.retention;
    loop {
        // In batches, so that calls get their turn to write.
        let more = runs.store.purge(runs.store.now().minus(retention)).await;
        if more.map_err(Problem::from) != Ok(true) {
            runs.store.scrub().await;
            sleep(retention.clamp(POLL, CLEAN_UP)).await;
        }
    }
}
