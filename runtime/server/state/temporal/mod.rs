//! Delivers tasks through Temporal. It learns a task's id and nothing else, and decides nothing.
//!
//! [`sweep`] starts a workflow for each task that is due, and a [`worker`] that receives it asks
//! the store whether it still is. So a delivery may be late, repeated or lost without harm.

mod sweep;
mod worker;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request};
use temporalio_client::{Client, ClientOptions, ConnectionOptions, RetryOptions, Url};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use tokio::time::{sleep, timeout};

use crate::StartError;
use crate::server::engine::Engine;
use crate::store::{Store, hash};

/// The wait for an answer from Temporal, and the wait before asking again.
const PATIENCE: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);

type Failure = Box<dyn Error + Send + Sync>;

pub(super) struct Temporal {
    address: Url,
    namespace: String,
    store_id: String,
}

impl Temporal {
    /// A Temporal that is down is no reason to refuse calls: their tasks wait in the store.
    pub async fn open(url: &str, store: &Store) -> Result<Self, StartError> {
        let (address, namespace) = parse(url).ok_or_else(|| {
            StartError("name the engine as temporal://HOST:PORT/NAMESPACE".into())
        })?;
        let temporal = Self {
            address,
            namespace,
            store_id: store.id().await?,
        };
        if temporal.lacks_namespace().await.is_ok_and(|lacks| lacks) {
            return Err(StartError(format!(
                "Temporal has no namespace `{}`; create it, or name another in the engine's URL",
                temporal.namespace
            )));
        }
        Ok(temporal)
    }

    async fn lacks_namespace(&self) -> Result<bool, Failure> {
        let request = Request::new(DescribeNamespaceRequest {
            namespace: self.namespace.clone(),
            ..Default::default()
        });
        let mut connection = self.connect().await?.connection().clone();
        let described = timeout(PATIENCE, connection.describe_namespace(request)).await?;
        Ok(described.is_err_and(|status| status.code() == Code::NotFound))
    }

    async fn connect(&self) -> Result<Client, Failure> {
        let connection = ConnectionOptions::new(self.address.clone())
            .retry_options(RetryOptions::no_retries())
            .build();
        let options = ClientOptions::new(self.namespace.clone()).build();
        Ok(timeout(PATIENCE, Client::connect(connection, options)).await??)
    }

    /// Never ends. Once connected, the client finds a restarted Temporal by itself.
    pub async fn deliver_tasks(&self, engine: &Arc<Engine>, store: &Store, operations: &[&str]) {
        let client = loop {
            match self.connect().await {
                Ok(client) => break client,
                Err(error) => tracing::warn!(%error, "can't reach Temporal; tasks wait for it"),
            }
            sleep(RETRY).await;
        };
        // Processes share a queue only if they have the same store and the same operations.
        let hash = hash(&json!([self.store_id, operations]));
        let name = &engine.contract.service.name;
        let queue = format!("{name}-{}", &hash[hash.len() - 16..]);
        tracing::info!(queue, "taking tasks from Temporal");
        tokio::join!(
            sweep::sweep(engine, store, operations, &client, &queue),
            worker::work(engine, &client, &queue),
        );
    }
}

/// The server's address and the namespace, if the URL has these and no more.
fn parse(url: &str) -> Option<(Url, String)> {
    let (server, namespace) = url.strip_prefix("temporal://")?.split_once('/')?;
    let plain = !url.contains(['@', '?', '#']) && !namespace.is_empty() && !namespace.contains('/');
    let (_, port) = server.rsplit_once(':').filter(|_| plain)?;
    port.parse::<u16>().ok()?;
    let address = Url::parse(&format!("http://{server}")).ok()?;
    Some((address, namespace.to_owned()))
}
