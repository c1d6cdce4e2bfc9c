//! Delivers tasks through Temporal. It learns a task's id and nothing else, and decides nothing.
//!
//! [`sweep`] starts a workflow for each task that is due, and a [`worker`] that receives it asks
//! the store whether it still is. So a delivery may be late, repeated or lost without harm.

mod patience;
mod sweep;
mod worker;

use std::sync::Arc;

use patience::{Failure, PATIENCE, RETRY};
use serde_json::json;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request};
use temporalio_client::{Client, ClientOptions, ConnectionOptions, RetryOptions, Url};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use tokio::time::{sleep, timeout};

use crate::runs::Runs;
use crate::store::hash;
use crate::{Problem, StartError};

pub(crate) struct Temporal {
    address: Url,
    namespace: String,
}

impl Temporal {
    /// A Temporal that is down is no reason to refuse calls: their tasks wait in the store.
    pub async fn open(url: &str, _service: &str) -> Result<Self, StartError> {
        let (address, namespace) = parse(url).ok_or_else(|| {
            StartError("name the engine as temporal://HOST:PORT/NAMESPACE".into())
        })?;
        let temporal = Self { address, namespace };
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
    pub async fn deliver_tasks(&self, runs: &Arc<Runs>, operations: &[&str]) {
        let (client, store_id) = loop {
            let ready = async {
                Ok::<_, Failure>((
                    self.connect().await?,
                    runs.store.id().await.map_err(Problem::from)?,
                ))
            };
            match ready.await {
                Ok(ready) => break ready,
                Err(error) => tracing::warn!(%error, "can't reach Temporal; tasks wait for it"),
            }
            sleep(RETRY).await;
        };
        // Processes share a queue only if they have the same store and the same operations.
        let hash = hash(&json!([store_id, operations]));
        let name = &runs.calls.contract.service.name;
        let queue = format!("{name}-{}", &hash[hash.len() - 16..]);
        tracing::info!(queue, "taking tasks from Temporal");
        tokio::join!(
            sweep::sweep(runs, operations, &client, &queue),
            worker::work(runs, &client, &queue),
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
