//! The work between calls: delivering tasks, ending what has lapsed, and cleaning up.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::attempt::{Live, STORE_RETRY};
use crate::contract::Timing;
use crate::server::engine::Engine;
use crate::store::Store;
use crate::{Problem, TaskStatus};

/// How soon the worker sees what another process, or the passing of time, has made due.
pub(super) const POLL: Duration = Duration::from_millis(100);
const CLEAN_UP: Duration = Duration::from_secs(60);

impl Engine {
    /// Never ends. A failure of the store is logged where it happens, and the next round retries.
    pub(crate) async fn work(self: &Arc<Self>) {
        let operations = &self.contract.operations;
        if let Some(store) = &self.state.opened
            && operations.iter().any(|it| it.keeps_state())
        {
            tokio::join!(
                self.deliver_tasks(store),
                self.end_lapsed(store),
                self.tend_plans(store),
                self.clean_up(store)
            );
        }
        std::future::pending().await
    }

    async fn deliver_tasks(self: &Arc<Self>, store: &Store) {
        let durable = (self.contract.operations.iter())
            .filter(|it| it.task == Timing::Durable || it.workflow);
        let operations: Vec<_> = durable.map(|it| it.id.as_str()).collect();
        if operations.is_empty() {
            return;
        }
        #[cfg(feature = "temporal")]
        if let Some(temporal) = &self.state.temporal {
            return temporal.deliver_tasks(self, store, &operations).await;
        }
        let slots = Arc::new(Semaphore::new(
            self.limits.max_tasks.min(Semaphore::MAX_PERMITS),
        ));
        loop {
            if self.fill(store, &slots, &operations).await.is_err() {
                sleep(STORE_RETRY).await;
            }
            let _woken = timeout(POLL, self.state.wake.notified()).await;
        }
    }

    /// Starts due tasks in the free slots: first those whose lease has ended, then queued ones.
    async fn fill(
        self: &Arc<Self>,
        store: &Store,
        slots: &Arc<Semaphore>,
        operations: &[&str],
    ) -> Result<(), Problem> {
        for status in [TaskStatus::Running, TaskStatus::Queued] {
            if slots.available_permits() == 0 {
                break;
            }
            for task in store
                .due_tasks(status, operations, self.limits.max_tasks)
                .await?
            {
                let Ok(slot) = Arc::clone(slots).try_acquire_owned() else {
                    break;
                };
                let Some(live) = Live::enter(self, &task.id) else {
                    continue;
                };
                let engine = Arc::clone(self);
                self.running.spawn(async move {
                    let failed = engine.deliver(task, live).await.is_err();
                    if failed {
                        sleep(STORE_RETRY).await;
                    }
                    drop(slot);
                    engine.state.wake.notify_one();
                });
            }
        }
        Ok(())
    }

    async fn end_lapsed(&self, store: &Store) {
        loop {
            let round = async {
                for id in store.overdue().await? {
                    self.end_if_lapsed(&id).await?;
                }
                Ok::<_, Problem>(())
            };
            sleep(round.await.map_or(STORE_RETRY, |()| POLL)).await;
        }
    }

    async fn clean_up(&self, store: &Store) {
        let retention = self.limits.retention;
        loop {
            // In batches, so that calls get their turn to write.
            let more = store.purge(store.now().minus(retention)).await;
            if more.map_err(Problem::from) != Ok(true) {
                store.scrub().await;
                sleep(retention.clamp(POLL, CLEAN_UP)).await;
            }
        }
    }
}
