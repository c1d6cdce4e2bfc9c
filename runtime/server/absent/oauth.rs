//! Stands in for `oauth` in a server that was built without it. A service that needs it doesn't start.

use std::sync::Arc;

use serde_json::Value;

use crate::app::Settings;
use crate::contract::{Contract, OAuth};
use crate::{Problem, StartError};

pub(crate) struct SignIn {
    pub terms: OAuth,
}

impl SignIn {
    pub fn open(_: &mut Settings, contract: &Contract) -> Result<Option<Arc<Self>>, StartError> {
        match contract.service.auth.oauth() {
            Some(_) => Err(StartError(
                "`auth` has `oauth`; turn on the runtime's `oauth` feature".into(),
            )),
            None => Ok(None),
        }
    }

    pub fn resource(&self, _: &Contract, _: &str) -> Value {
        Value::Null
    }

    pub async fn endpoints(&self) -> Result<Value, Problem> {
        Err(Problem::not_implemented())
    }
}
