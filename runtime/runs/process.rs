//! What the steps of a run share within one process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::access::Access;
use crate::calls::{Bound, Calls, Endpoint};
use crate::store::{Plan, Run, Store, Tx};
use crate::{Caller, Decision, Limits, Problem};

/// How soon a worker sees what another process, or the passing of time, has made due.
pub(super) const POLL: Duration = Duration::from_millis(100);

pub(crate) struct Runs {
    pub calls: Arc<Calls>,
    pub access: Access,
    pub store: Store,
    pub limits: Limits,
    pub(super) planner: Arc<dyn Planner>,
    /// Tells the worker that a task may be due.
    pub(super) wake: Notify,
    live: Mutex<HashMap<String, CancellationToken>>,
}

/// What a run needs of plans, which are made of runs.
#[async_trait]
pub(crate) trait Planner: Send + Sync {
    /// The plan that a valid `input` asks to apply, after the checks that need no transaction.
    async fn to_apply(&self, runs: &Runs, caller: &Caller, input: &Value) -> Result<Plan, Problem>;

    /// Starts the nodes whose turn has come, and ends the plan's task if none is left.
    async fn advance(&self, runs: &Runs, tx: &mut Tx, plan_id: &str) -> Result<(), Problem>;

    /// Before a node's first attempt: binds its input, and examines it like that of any call.
    async fn examine(
        &self,
        runs: &Runs,
        call: (&Endpoint, &Caller),
        node: &Run,
        input: &mut Value,
    ) -> Result<(Bound, Decision), Problem>;
}

impl Runs {
    pub fn new(calls: &Arc<Calls>, access: Access, planner: Arc<dyn Planner>) -> Self {
        Self {
            calls: Arc::clone(calls),
            store: access.store.clone(),
            access,
            limits: calls.app.limits.clone(),
            planner,
            wake: Notify::new(),
            live: Mutex::default(),
        }
    }

    /// The runs that this process is working on, each with its cancellation signal.
    pub(super) fn live(&self) -> MutexGuard<'_, HashMap<String, CancellationToken>> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
