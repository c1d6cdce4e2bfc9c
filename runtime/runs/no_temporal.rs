//! Stands in for Temporal in a server that was built without it.

use std::sync::Arc;

use super::process::Runs;
use crate::StartError;

pub(crate) enum Temporal {}

impl Temporal {
    pub async fn open(_: &str, service: &str) -> Result<Self, StartError> {
        Err(StartError::without("temporal", service))
    }

    pub async fn deliver_tasks(&self, _: &Arc<Runs>, _: &[&str]) {
        match *self {}
    }
}
