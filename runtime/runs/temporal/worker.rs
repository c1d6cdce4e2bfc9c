//! The workflow and the activity that bring a task to a process, and Temporal's worker for them.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_client::{Client, RetryPolicy};
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::RuntimeOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{
    ActivityOptions, Runtime, Worker, WorkerOptions, WorkflowContext, WorkflowResult,
};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::patience::{Failure, PATIENCE, RETRY};
use crate::runs::Runs;
use crate::runs::task::deliver;
use crate::store::Run;
use crate::{Limits, Problem, TaskStatus};

const HEARTBEAT: Duration = Duration::from_secs(1);
const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// A workflow's input. It is in Temporal's history, so a later runtime must still read it.
#[derive(Serialize, Deserialize)]
pub struct Offer {
    task: String,
    /// How long an attempt may take.
    pub longest: Duration,
    /// How long a worker may be silent before another gets the task.
    pub silence: Duration,
}

impl Offer {
    pub fn of(task: &Run, limits: &Limits) -> Self {
        Self {
            task: task.id.clone(),
            longest: limits.task_timeout.min(YEAR) + Duration::from_secs(10 * 60),
            silence: limits.lease.clamp(HEARTBEAT * 3, HEARTBEAT * 60),
        }
    }
}

#[workflow]
#[derive(Default)]
pub struct Delivery;

#[workflow_methods]
impl Delivery {
    /// Temporal retries the delivery without limit. The store counts the attempts.
    #[run(name = "opgen.delivery")]
    pub async fn run(context: &mut WorkflowContext<Self>, offer: Offer) -> WorkflowResult<()> {
        let options = ActivityOptions::with_start_to_close_timeout(offer.longest)
            .heartbeat_timeout(offer.silence)
            .retry_policy(RetryPolicy::builder().maximum_interval(PATIENCE).build())
            .build();
        let delivery = context.execute_activity(Courier::deliver, offer.task, options);
        Ok(delivery.await?)
    }
}

#[derive(Clone)]
struct Courier {
    runs: Arc<Runs>,
    /// The service's own, on which handlers run.
    runtime: Handle,
    stop: CancellationToken,
}

#[activities]
impl Courier {
    /// Ignores Temporal's cancellation, which also fires in an outage. The store's is the real one.
    #[activity(name = "opgen.deliver")]
    async fn deliver(
        self: Arc<Self>,
        context: ActivityContext,
        task: String,
    ) -> Result<(), ActivityError> {
        if self.stop.is_cancelled() {
            return Err(Problem::unavailable("The worker is stopping.").into());
        }
        let delivery = deliver_if_due(Arc::clone(&self.runs), task);
        let mut delivery = self.runs.calls.running.spawn_on(delivery, &self.runtime);
        loop {
            match timeout(HEARTBEAT, &mut delivery).await {
                Ok(delivered) => return Ok(delivered??),
                Err(_) => context.record_heartbeat(()).await?,
            }
        }
    }
}

async fn deliver_if_due(runs: Arc<Runs>, id: String) -> Result<(), Problem> {
    let Some(task) = runs.store.run(&id).await?.filter(|task| {
        task.is_task() && matches!(task.status(), TaskStatus::Queued | TaskStatus::Running)
    }) else {
        return Ok(());
    };
    if task.status() == TaskStatus::Running && !runs.leases.can_judge() {
        return Err(Problem::unavailable(
            "The store has just been out of reach.",
        ));
    }
    match runs.leases.enter(&task) {
        Some(live) => deliver(&runs, task, live).await,
        None if task.status() == TaskStatus::Running && runs.leases.holds(&id) => Ok(()),
        None => Err(Problem::unavailable("Another attempt must end first.")),
    }
}

/// Never ends. Dropped, it takes no more tasks, and those that it has go on.
pub(super) async fn work(runs: &Arc<Runs>, client: &Client, queue: &str) {
    let courier = Courier {
        runs: Arc::clone(runs),
        runtime: Handle::current(),
        stop: CancellationToken::new(),
    };
    let _stop = courier.stop.drop_guard_ref();
    loop {
        let (courier, client, queue) = (courier.clone(), client.clone(), queue.to_owned());
        let (report, ended) = oneshot::channel();
        // Temporal's worker can't move between threads, and must not keep a runtime from ending.
        std::thread::spawn(move || {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_all().build().map_err(Failure::from);
            report.send(runtime.and_then(|it| it.block_on(poll(courier, client, queue))))
        });
        if let Ok(Err(error)) = ended.await {
            tracing::warn!(%error, "can't take tasks from Temporal");
        }
        sleep(RETRY).await;
    }
}

async fn poll(courier: Courier, client: Client, queue: String) -> Result<(), Failure> {
    let Courier { runs, stop, .. } = courier.clone();
    let slots = FixedSizeSlotSupplier::new(runs.limits.max_tasks.min(1 << 20));
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(slots)
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(16))
        .local_activity_task_slot_supplier(slots)
        .nexus_task_slot_supplier(slots);
    let version = runs.calls.contract.service.version.clone();
    let options = WorkerOptions::new(queue)
        .register_activities(courier)
        .register_workflow::<Delivery>()?
        .tuner(tuner.build())
        // A workflow has two steps, and a cached one would wait for a worker that has died.
        .max_cached_workflows(0)
        .max_heartbeat_throttle_interval(HEARTBEAT)
        // The default reads and hashes the whole program.
        .deployment_options(WorkerDeploymentOptions::from_build_id(version))
        .build();
    let quiet = RuntimeOptions::builder()
        .disable_environment_info(true)
        .heartbeat_interval(None);
    let runtime = Runtime::from_current_tokio(quiet.build()?)?;
    let mut worker = Worker::new(&runtime, client, options)?;
    let shut_down = worker.shutdown_handle();
    let mut running = pin!(worker.run());
    let stopping = runs.calls.running.token();
    if let Some(ended) = stop.run_until_cancelled(&mut running).await {
        return Ok(ended?);
    }
    shut_down();
    // A graceful stop waits a moment for the worker to sign off, but not for an outage to end.
    if let Ok(ended) = timeout(RETRY, &mut running).await {
        return Ok(ended?);
    }
    drop(stopping);
    Ok(timeout(runs.limits.grace, running).await??)
}
