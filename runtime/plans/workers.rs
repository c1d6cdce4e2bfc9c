//! Which workers can run a plan's nodes, and the worker's own chores for plans.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tokio::time::sleep;

use super::descriptors;
use super::ids::of_node;
use crate::Problem;
use crate::contract::names::APPLY_PLAN;
use crate::runs::Runs;
use crate::store::{Descriptors, Node, Store, Turn, new_id};

/// This process as a worker.
pub(crate) struct Presence {
    id: String,
    /// So that it need not wait for its own word to reach the store.
    working: AtomicBool,
    descriptors: OnceLock<Descriptors>,
}

impl Default for Presence {
    fn default() -> Self {
        Self {
            id: new_id("worker"),
            working: AtomicBool::new(false),
            descriptors: OnceLock::new(),
        }
    }
}

struct Working<'a>(&'a AtomicBool);

impl Drop for Working<'_> {
    fn drop(&mut self) {
        self.0.store(false, SeqCst);
    }
}

impl Presence {
    pub(super) fn descriptors(&self, runs: &Runs) -> &Descriptors {
        self.descriptors
            .get_or_init(|| descriptors::of(&runs.calls.contract))
    }

    pub(super) async fn require_workers(&self, runs: &Runs, nodes: &[Node]) -> Result<(), Problem> {
        let mut workers = runs.store.live_workers().await?;
        if self.working.load(SeqCst) {
            workers.push(self.descriptors(runs).clone());
        }
        let is_served = |node: &Node| (workers.iter()).any(|it| node.suits(it));
        let Some(node) = nodes.iter().find(|it| !is_served(it)) else {
            return Ok(());
        };
        let detail = format!(
            "No live worker has the plan's descriptor of `{}`. Start one, or prepare the plan \
         again if the operation has changed.",
            node.operation
        );
        Err(of_node(&node.id, Problem::unavailable(detail)))
    }

    /// Keeps this worker known and closes expired plans. Ends only if the contract has no plans.
    pub(crate) async fn tend_plans(&self, runs: &Runs) {
        if runs.calls.contract.operation(APPLY_PLAN).is_none() {
            return;
        }
        let working = Working(&self.working);
        working.0.store(true, SeqCst);
        // A failure is logged where it happens, and the next round makes up for it.
        let advertising = async {
            loop {
                let _failed = self.advertise(runs, runs.limits.lease).await;
                sleep(runs.limits.lease / 4).await;
            }
        };
        let closing = async {
            loop {
                let _failed = close_expired(&runs.store).await;
                sleep(runs.limits.plan_expiry.min(Duration::from_secs(1))).await;
            }
        };
        tokio::join!(advertising, closing);
    }

    /// Tells the other processes at once that this worker has stopped.
    pub(crate) async fn withdraw(&self, runs: &Runs) {
        if runs.calls.contract.operation(APPLY_PLAN).is_some() {
            let _lapses_anyway = self.advertise(runs, Duration::ZERO).await;
        }
    }

    async fn advertise(&self, runs: &Runs, time: Duration) -> Result<(), Problem> {
        let (id, descriptors) = (self.id.clone(), self.descriptors(runs).clone());
        // Like a lease, it must not lapse behind a queue of calls.
        runs.store
            .write(Turn::about("opgen_workers").finishing(), async move |tx| {
                Ok(tx.advertise(&id, &descriptors, tx.now.plus(time)).await?)
            })
            .await
    }
}

/// Erases the inputs of plans that can no longer be applied.
async fn close_expired(store: &Store) -> Result<(), Problem> {
    for id in store.expired_plans().await? {
        let Some(plan) = store.plan(&id).await?.filter(|it| !it.applied) else {
            continue;
        };
        let closing = store.write(Turn::of(&plan.owner), async move |tx| {
            if tx.close_plan(&plan).await? {
                for node in &plan.nodes {
                    tx.erase_input(&plan.task_of(&node.id)).await?;
                }
            }
            Ok::<_, Problem>(())
        });
        closing.await?;
    }
    Ok(())
}
