//! Which workers can run a plan's nodes, and the worker's own chores for plans.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use super::{APPLY, of_node};
use crate::Problem;
use crate::server::engine::Engine;
use crate::server::schema::reachable;
use crate::store::{Node, Store, hash, new_id};

/// This process as a worker.
pub(crate) struct Presence {
    id: String,
    /// So that it need not wait for its own word to reach the store.
    working: AtomicBool,
    descriptors: OnceLock<Result<BTreeMap<String, String>, Problem>>,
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

impl Engine {
    /// For each `workflow` operation, the hash of its descriptor with all that this refers to.
    pub(super) fn descriptors(&self) -> Result<&BTreeMap<String, String>, Problem> {
        let hashes = self.state.presence.descriptors.get_or_init(|| {
            let contract: Value =
                serde_json::from_str(self.documents.contract).map_err(Problem::internal)?;
            let written = contract["operations"].as_array().into_iter().flatten();
            let allowed = (self.contract.operations.iter().zip(written)).filter(|it| it.0.workflow);
            let hashes = allowed.map(|(operation, written)| {
                let errors = operation
                    .errors
                    .iter()
                    .map(|code| &contract["errors"][code]);
                let own = json!([written, Vec::from_iter(errors)]);
                let whole = json!([reachable(self.contract, &own), own]);
                (operation.id.clone(), hash(&whole))
            });
            Ok(hashes.collect())
        });
        hashes.as_ref().map_err(Problem::clone)
    }

    pub(super) async fn require_workers(&self, nodes: &[Node]) -> Result<(), Problem> {
        let mut workers = self.store()?.live_workers().await?;
        if self.state.presence.working.load(SeqCst) {
            workers.push(self.descriptors()?.clone());
        }
        let is_served = |node: &Node| {
            (workers.iter()).any(|it| it.get(&node.operation) == Some(&node.descriptor))
        };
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
    pub(crate) async fn tend_plans(&self, store: &Store) {
        if self.contract.operation(APPLY).is_none() {
            return;
        }
        let working = Working(&self.state.presence.working);
        working.0.store(true, SeqCst);
        // A failure is logged where it happens, and the next round makes up for it.
        let advertising = async {
            loop {
                let _failed = self.advertise(self.limits.lease).await;
                sleep(self.limits.lease / 4).await;
            }
        };
        let closing = async {
            loop {
                let _failed = close_expired(store).await;
                sleep(self.limits.plan_expiry.min(Duration::from_secs(1))).await;
            }
        };
        tokio::join!(advertising, closing);
    }

    /// Tells the other processes at once that this worker has stopped.
    pub(crate) async fn withdraw(&self) {
        if self.contract.operation(APPLY).is_some() {
            let _lapses_anyway = self.advertise(Duration::ZERO).await;
        }
    }

    async fn advertise(&self, time: Duration) -> Result<(), Problem> {
        let descriptors = self.descriptors()?;
        // Workers take turns among themselves, and hold up no caller.
        let mut tx = self.store()?.write_about("opgen_workers").await?;
        let (id, until) = (&self.state.presence.id, tx.now.plus(time));
        tx.advertise(id, descriptors, until).await?;
        Ok(tx.commit().await?)
    }
}

/// Erases the inputs of plans that can no longer be applied.
async fn close_expired(store: &Store) -> Result<(), Problem> {
    for id in store.expired_plans().await? {
        let mut tx = store.write().await?;
        if let Some(plan) = tx.plan(&id).await?.filter(|it| !it.applied)
            && tx.close_plan(&plan).await?
        {
            for node in &plan.nodes {
                tx.erase_input(&plan.task_of(&node.id)).await?;
            }
            tx.commit().await?;
        }
    }
    Ok(())
}
