//! What the steps of a run share within one process.

use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::access::Access;
use super::leases::Leases;
use super::webhook::Webhook;
use crate::calls::{Bound, Calls, Endpoint};
use crate::store::{Plan, Probe, Run, Store, Turn, Tx};
use crate::{Caller, Decision, Limits, Problem};

/// How soon a worker sees what another process, or the passing of time, has made due.
pub(super) const POLL: Duration = Duration::from_millis(100);

pub(super) const LONGEST_BACKOFF: Duration = Duration::from_secs(10 * 60);

pub(crate) struct Runs {
    pub calls: Arc<Calls>,
    pub access: Access,
    pub store: Store,
    pub probe: Probe,
    /// The outcomes that the store has failed to take so far.
    pub unstored: TaskTracker,
    pub limits: Limits,
    pub(super) planner: Arc<dyn Planner>,
    /// Without one, no event is stored.
    pub(super) webhook: Option<Webhook>,
    /// Tells the worker that a task may be due.
    pub(super) wake: Notify,
    pub leases: Arc<Leases>,
    /// Drops the handlers of tasks, once a stopping process can wait for them no longer.
    pub(super) out_of_grace: CancellationToken,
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
    pub fn start(
        calls: &Arc<Calls>,
        access: Access,
        planner: Arc<dyn Planner>,
        webhook: Option<Webhook>,
    ) -> Arc<Self> {
        let limits = calls.app.limits.clone();
        let runs = Arc::new(Self {
            calls: Arc::clone(calls),
            store: access.store.clone(),
            probe: Probe::default(),
            unstored: TaskTracker::new(),
            access,
            leases: Leases::new(limits.lease, calls.stopping.clone()),
            limits,
            planner,
            webhook,
            wake: Notify::new(),
            out_of_grace: CancellationToken::new(),
        });
        if calls.endpoints.iter().any(|it| it.duties.is_run) {
            runs.store
                .spawn(keep_leases(Arc::downgrade(&runs), calls.stopping.clone()));
        }
        runs
    }

    /// [`Store::write`], for a transaction that needs these.
    pub fn write<T, F>(
        self: &Arc<Self>,
        turn: Turn,
        body: F,
    ) -> impl Future<Output = Result<T, Problem>> + Send + use<T, F>
    where
        T: Send + 'static,
        F: AsyncFn(&Self, &mut Tx) -> Result<T, Problem> + Send + 'static,
    {
        let runs = Arc::clone(self);
        self.store
            .write(turn, async move |tx| body(&runs, tx).await)
    }

    /// The wait after this many failures.
    pub(super) fn backoff(&self, failures: u32) -> Duration {
        let doubled = 2u32.saturating_pow(failures.saturating_sub(1));
        self.limits
            .backoff
            .saturating_mul(doubled)
            .min(LONGEST_BACKOFF)
    }

    /// Ends the attempts that still run, and gives them a moment to queue their tasks again.
    pub async fn hand_back_tasks(&self) {
        self.out_of_grace.cancel();
        let handing = async {
            while !self.leases.tasks().is_empty() {
                sleep(POLL / 10).await;
            }
        };
        let _or_their_leases_lapse = timeout(Duration::from_secs(1), handing).await;
    }
}

/// A stop is written down at once, since a kill may follow it.
async fn keep_leases(runs: Weak<Runs>, stopping: CancellationToken) {
    let renew = |runs: Arc<Runs>| (runs.leases.period(), runs.leases.renew(&runs.store));
    loop {
        let was_stopping = stopping.is_cancelled();
        let Some((period, renewal)) = runs.upgrade().map(renew) else {
            return;
        };
        let next = sleep(period);
        let _logged = renewal.await;
        tokio::select! {
            () = next => {}
            () = stopping.cancelled(), if !was_stopping => {}
        }
    }
}
