//! The work between calls: delivering tasks and events, ending or recovering what has lapsed, and cleaning up.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::attempt::STORE_RETRY;
use super::ending::{end_if_lapsed, has_lapsed};
use super::process::POLL;
use super::recovery::{Asker, recover};
use super::shares::Shares;
use super::task::deliver;
use super::{Runs, Temporal};
use crate::Problem;
use crate::store::Run;

const MOST_AT_ONCE: usize = 256;
const CLEAN_UP: Duration = Duration::from_secs(60);

/// Never ends. A failure of the store is logged where it happens, and the next round retries.
pub(crate) async fn work(runs: &Arc<Runs>, temporal: Option<&Temporal>) {
    let notify = async {
        if let Some(webhook) = &runs.webhook {
            webhook.deliver(&runs.store, &runs.limits).await;
        }
    };
    tokio::join!(
        notify,
        deliver_tasks(runs, temporal),
        end_lapsed(runs),
        clean_up(runs)
    );
}

async fn deliver_tasks(runs: &Arc<Runs>, temporal: Option<&Temporal>) {
    let durable =
        (runs.calls.endpoints.iter()).filter(|it| it.duties.is_task || it.duties.may_be_planned);
    let operations: Vec<_> = durable
        .flat_map(|it| it.descriptor().ids())
        .map(String::as_str)
        .collect();
    if operations.is_empty() {
        return;
    }
    if let Some(temporal) = temporal {
        return temporal.deliver_tasks(runs, &operations).await;
    }
    let slots = Arc::new(Semaphore::new(
        runs.limits.max_tasks.min(Semaphore::MAX_PERMITS),
    ));
    let mut shares = Shares::default();
    loop {
        match fill(runs, &slots, &mut shares, &operations).await {
            Ok(true) => {}
            Ok(false) => drop(timeout(POLL, runs.wake.notified()).await),
            Err(_) => sleep(STORE_RETRY).await,
        }
    }
}

/// Starts due tasks in the free slots: first those whose lease has ended, then queued ones. Says
/// whether it started a queued one, and so may have left more.
async fn fill(
    runs: &Arc<Runs>,
    slots: &Arc<Semaphore>,
    shares: &mut Shares,
    operations: &[&str],
) -> Result<bool, Problem> {
    let due = runs.store.due(operations);
    if slots.available_permits() > 0 && runs.leases.can_judge() {
        start(runs, slots, due.lapsed(runs.limits.max_tasks).await?);
    }
    let room = slots.available_permits().min(MOST_AT_ONCE);
    Ok(room > 0
        && start(
            runs,
            slots,
            shares.next(&due, room, &runs.leases.tasks()).await?,
        ))
}

fn start(runs: &Arc<Runs>, slots: &Arc<Semaphore>, tasks: Vec<Run>) -> bool {
    let mut has_started = false;
    for task in tasks {
        let Ok(slot) = Arc::clone(slots).try_acquire_owned() else {
            break;
        };
        let Some(live) = runs.leases.enter(&task) else {
            continue;
        };
        has_started = true;
        let (running, runs) = (&runs.calls.running, Arc::clone(runs));
        running.spawn(async move {
            if deliver(&runs, task, live).await.is_err() {
                sleep(STORE_RETRY).await;
            }
            drop(slot);
            runs.wake.notify_one();
        });
    }
    has_started
}

/// Also starts the recoveries that are due, in slots of their own, since tasks may take hours.
async fn end_lapsed(runs: &Arc<Runs>) {
    let slots = Arc::new(Semaphore::new(
        runs.limits.max_tasks.min(Semaphore::MAX_PERMITS),
    ));
    loop {
        let round = async {
            let (overdue, now) = (runs.store.overdue().await?, runs.store.now());
            let (recovering, others): (Vec<_>, Vec<_>) =
                overdue.into_iter().partition(Run::is_recovering);
            for run in recovering
                .into_iter()
                .filter(|it| !runs.leases.holds(&it.id))
            {
                let Ok(slot) = Arc::clone(&slots).try_acquire_owned() else {
                    break;
                };
                let (running, runs) = (&runs.calls.running, Arc::clone(runs));
                running.spawn(async move {
                    let _tried_again = recover(&runs, &run, Asker::Other).await;
                    drop(slot);
                });
            }
            let lapsed = others.iter().filter(|it| has_lapsed(runs, it, now));
            try_join_all(Vec::from_iter(lapsed.map(|it| end_if_lapsed(runs, it)))).await
        };
        sleep(round.await.map_or(STORE_RETRY, |_| POLL)).await;
    }
}

async fn clean_up(runs: &Runs) {
    let retention = runs.limits.retention;
    loop {
        // In batches, so that calls get their turn to write.
        let more = runs.store.purge(runs.store.now().minus(retention)).await;
        if more.map_err(Problem::from) != Ok(true) {
            let _logged = runs.store.scrub().await.map_err(Problem::from);
            sleep(retention.clamp(POLL, CLEAN_UP)).await;
        }
    }
}
