//! What files add to a server: two routes, MCP's resources, and a sweep.

mod resources;
mod transfer;

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use clap::Command;
use http::request::Parts;
use rmcp::model::{ContentBlock, ReadResourceResult};
use serde_json::Value;

use crate::app::Settings;
use crate::calls::{Calls, Returned};
use crate::contract::{Contract, Descriptor, MediaTypes};
pub(crate) use crate::files::Bucket;
use crate::runs::Access;
use crate::server::incoming::{Arrival, Pieces};
use crate::store::Store;
use crate::{Caller, Problem, StartError, files};

/// Empty in a service whose records use no artifact.
#[derive(Default)]
pub(crate) struct Files(Option<Arc<files::Files>>);

impl Files {
    pub fn extend(command: Command, contract: &Contract) -> Command {
        command.arg(files::flag(&contract.service))
    }

    pub fn place(
        settings: &Settings,
        contract: &Contract,
        store: &Store,
    ) -> Result<Option<String>, StartError> {
        (contract
            .has_artifacts()
            .then(|| files::place(settings, &contract.service, store)))
        .transpose()
    }

    /// Has `calls` look up the files of an input.
    pub fn open(
        place: Option<String>,
        is_mock: bool,
        access: &Access,
        calls: &mut Calls,
    ) -> Result<Self, StartError> {
        let open = |place: String| {
            files::Files::open(&place, is_mock, access.clone(), calls.running.clone())
        };
        let files = place.map(open).transpose()?.map(Arc::new);
        calls.files = files.clone().map(|it| it as _);
        Ok(Self(files))
    }

    pub fn bucket(&self) -> Option<Bucket> {
        self.0.as_ref().map(|it| it.bucket.clone())
    }

    pub fn kept(&self) -> Result<&Arc<files::Files>, Problem> {
        (self.0.as_ref())
            .ok_or_else(|| Problem::internal("no record uses `ops.Artifact`, so no files are kept"))
    }

    pub async fn delete(&self, caller: &Caller, id: &str) -> Returned {
        files::delete(self.kept()?, caller, id)
            .await
            .map(|()| Value::Null)
    }

    pub async fn keep_sweeping(&self) {
        if let Some(files) = &self.0 {
            files::keep_sweeping(files).await;
        }
    }

    /// Whether the request is an upload or a download.
    pub fn is_transfer(&self, head: &Parts) -> bool {
        self.0.is_some() && transfer::serves(head)
    }

    pub async fn transfer(&self, head: &Parts, body: Body) -> Result<Response, Problem> {
        transfer::answer(self.kept()?, head, body).await
    }

    /// Keeps a file that came on an operation's route, and gives its id.
    pub async fn receive(
        &self,
        caller: &Caller,
        arrival: Arrival,
        pieces: Pieces<'_>,
    ) -> Result<String, Problem> {
        Ok(transfer::receive(self.kept()?, caller, arrival, pieces)
            .await?
            .id)
    }

    /// The response that is the file of an operation's output.
    pub async fn send(
        &self,
        caller: &Caller,
        id: &str,
        head: &Parts,
        types: &MediaTypes,
    ) -> Result<Response, Problem> {
        Ok(transfer::content(
            files::answered(self.kept()?, caller, id).await?,
            head,
            types,
        ))
    }

    /// For the files in an output, as a tool's result ends with them.
    pub fn links(&self, op: &Descriptor, output: &Value) -> Vec<ContentBlock> {
        self.0.as_ref().map_or(Vec::new(), |it| {
            resources::links(&it.access.contract, op, output)
        })
    }

    pub async fn read_resource(
        &self,
        caller: Option<Caller>,
        uri: &str,
    ) -> Result<ReadResourceResult, Problem> {
        resources::read(self.0.as_deref(), caller, uri).await
    }
}
