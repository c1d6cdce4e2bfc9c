//! Stands in for `files` in a server that was built without them. Records that need them don't start.

use axum::body::Body;
use axum::response::Response;
use clap::Command;
use http::request::Parts;
use rmcp::model::{ContentBlock, ReadResourceResult};
use serde_json::Value;

use crate::app::Settings;
use crate::calls::{Calls, Returned};
use crate::contract::{Contract, Descriptor, MediaTypes};
use crate::server::incoming::{Arrival, Pieces};
use crate::{Caller, Limits, Problem, StartError};

#[derive(Default)]
pub(crate) struct Files(());

#[derive(Clone)]
pub(crate) struct Bucket(());

impl Bucket {
    pub fn open(_: &str, _: &Limits) -> Result<Self, StartError> {
        Ok(Self(()))
    }

    pub async fn erase(&self, _: &str) -> Result<bool, Problem> {
        Ok(false)
    }
}

impl Files {
    pub fn bucket(&self) -> Option<Bucket> {
        None
    }

    pub fn extend(command: Command, _: &Contract) -> Command {
        command
    }

    pub fn place<S>(
        _: &Settings,
        contract: &Contract,
        _: &S,
    ) -> Result<Option<String>, StartError> {
        let why = "the records use `ops.Artifact`; turn on the runtime's `artifacts` feature";
        match contract.has_artifacts() {
            true => Err(StartError(why.into())),
            false => Ok(None),
        }
    }

    pub fn open<A>(_: Option<String>, _: bool, _: &A, _: &mut Calls) -> Result<Self, StartError> {
        Ok(Self(()))
    }

    pub async fn delete(&self, _: &Caller, _: &str) -> Returned {
        Err(Problem::not_implemented())
    }

    pub async fn keep_sweeping(&self) {}

    pub fn is_transfer(&self, _: &Parts) -> bool {
        false
    }

    pub async fn transfer(&self, _: &Parts, _: Body) -> Result<Response, Problem> {
        Err(Problem::not_implemented())
    }

    pub async fn receive(&self, _: &Caller, _: Arrival, _: Pieces<'_>) -> Result<String, Problem> {
        Err(Problem::not_implemented())
    }

    pub async fn send(
        &self,
        _: &Caller,
        _: &str,
        _: &Parts,
        _: &MediaTypes,
    ) -> Result<Response, Problem> {
        Err(Problem::not_implemented())
    }

    pub fn links(&self, _: &Descriptor, _: &Value) -> Vec<ContentBlock> {
        Vec::new()
    }

    pub async fn read_resource(
        &self,
        _: Option<Caller>,
        _: &str,
    ) -> Result<ReadResourceResult, Problem> {
        Err(Problem::not_found("This service has no files."))
    }
}
