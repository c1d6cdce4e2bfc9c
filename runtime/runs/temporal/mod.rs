//! Delivers tasks through Temporal. It learns a task's id and nothing else, and decides nothing.
//!
//! [`sweep`] starts a workflow for each task that is due, and a [`worker`] that receives it asks
//! the store whether it still is. So a delivery may be late, repeated or lost without harm.

mod patience;
mod sweep;
mod target;
mod worker;

use std::sync::Arc;

use patience::{Failure, PATIENCE, RETRY};
use serde_json::json;
use temporalio_client::errors::ClientConnectError;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request};
use temporalio_client::{Client, ClientOptions, ConnectionOptions};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use tokio::time::{sleep, timeout};

use crate::runs::Runs;
use crate::store::hash;
use crate::{Problem, StartError};

pub(crate) struct Temporal {
    connection: ConnectionOptions,
    namespace: String,
}

impl Temporal {
    /// A Temporal that is down is no reason to refuse calls: their tasks wait in the store.
    pub async fn open(url: &str, _service: &str) -> Result<Self, StartError> {
        let (connection, namespace) = target::parse(url)?;
        let temporal = Self {
            connection,
            namespace,
        };
        let why = match temporal.refusal().await {
            Ok(Some(Code::NotFound)) => format!(
                "Temporal has no namespace `{}`; create it, or name another in the engine's URL",
                temporal.namespace
            ),
            Ok(Some(Code::Unauthenticated | Code::PermissionDenied)) => format!(
                "Temporal does not let this server use the namespace `{}`; check TEMPORAL_API_KEY",
                temporal.namespace
            ),
            _ => return Ok(temporal),
        };
        Err(StartError(why))
    }

    /// What Temporal has against a use of the namespace.
    async fn refusal(&self) -> Result<Option<Code>, Failure> {
        let request = Request::new(DescribeNamespaceRequest {
            namespace: self.namespace.clone(),
            ..Default::default()
        });
        let mut connection = match self.connect().await {
            Ok(client) => client.connection().clone(),
            Err(error) => {
                return match error.downcast_ref() {
                    Some(ClientConnectError::SystemInfoCallError(status)) => {
                        Ok(Some(status.code()))
                    }
                    _ => Err(error),
                };
            }
        };
        let described = timeout(PATIENCE, connection.describe_namespace(request)).await?;
        Ok(described.err().map(|status| status.code()))
    }

    async fn connect(&self) -> Result<Client, Failure> {
        let connection = self.connection.clone();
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
                Err(error) => tracing::warn!(?error, "can't reach Temporal; tasks wait for it"),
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
