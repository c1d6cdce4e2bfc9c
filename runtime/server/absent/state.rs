//! Stands in for `state` in a server that was built without the store. Records that need it don't start.

use std::sync::Arc;

use prometheus_client::registry::Registry;
use serde_json::Value;
use tokio_util::task::TaskTracker;

use super::files::Files;
use super::task_facts::TaskFacts;
use crate::app::{Application, Settings};
use crate::calls::{Answer, Calls, Endpoint, Implementation, Invocation, Origin, Returned};
use crate::contract::Contract;
use crate::{Caller, Problem, StartError};

#[derive(Default)]
pub(crate) struct State {
    pub files: Files,
}

impl State {
    pub async fn open(
        mut settings: Settings,
        contract: &Arc<Contract>,
        handlers: Vec<Implementation>,
        running: TaskTracker,
    ) -> Result<(Arc<Calls>, Self), StartError> {
        Files::place(&settings, contract, &())?;
        if contract.needs_store() {
            let why = "the records need the store; turn on the runtime's `store` feature";
            return Err(StartError(why.into()));
        }
        let own = (settings.authenticator.take())
            .ok_or_else(|| admin::no_authenticator(&contract.service))?;
        let own = settings.behind_issuer(own);
        let app = Arc::new(Application::new(settings, own));
        Ok((
            Arc::new(Calls::new(contract, handlers, app, running)),
            Self::default(),
        ))
    }

    pub async fn note_job(&self, _: &Invocation) -> Result<(), Problem> {
        Ok(())
    }

    pub async fn run<T>(
        &self,
        _: &Endpoint,
        _: Caller,
        _: Option<String>,
        _: (String, Origin),
        _: T,
    ) -> Result<Answer, Problem> {
        Err(Problem::not_implemented())
    }

    pub async fn count_call(&self, _: &Endpoint, _: &Caller) -> Result<(), Problem> {
        Ok(())
    }

    pub async fn answer(&self, _: &str, _: &Caller, _: &Value) -> Returned {
        Err(Problem::not_implemented())
    }

    pub async fn remaining(&self, _: &Caller) -> Result<Option<u64>, Problem> {
        Ok(None)
    }

    pub async fn task(&self, _: &str) -> Result<TaskFacts, Problem> {
        Err(Problem::not_implemented())
    }

    pub async fn is_pending(&self, _: &str) -> Result<bool, Problem> {
        Ok(false)
    }

    pub async fn mark_announced(&self, _: &Caller, _: &str) -> Result<(), Problem> {
        Ok(())
    }

    pub async fn work_until(&self, stop: impl Future<Output = ()>) {
        stop.await
    }

    pub async fn hand_back_tasks(&self) {}

    pub async fn public_keys(&self) -> Result<Vec<Value>, Problem> {
        Ok(Vec::new())
    }

    pub async fn receipt(&self, _: &str) -> Option<Value> {
        None
    }

    pub async fn is_usable(&self) -> bool {
        true
    }

    pub async fn add_gauges(&self, _: &mut Registry) {}
}

/// `tokens` is known only so that its refusal can say what the server lacks.
pub(super) mod admin {
    use clap::{Arg, ArgMatches, Command};

    use crate::StartError;
    use crate::app::Settings;
    use crate::contract::{Contract, ServiceInfo};

    pub(crate) fn extend(command: Command, _: &Contract) -> Command {
        let rest = Arg::new("rest").num_args(0..).allow_hyphen_values(true);
        command.subcommand(Command::new("tokens").hide(true).arg(rest))
    }

    pub(crate) async fn run(
        settings: &Settings,
        contract: &Contract,
        matches: &ArgMatches,
    ) -> Result<bool, StartError> {
        if matches.subcommand_name() != Some("tokens") {
            return Ok(false);
        }
        settings.refuse_unused_tokens(contract)?;
        Err(no_authenticator(&contract.service))
    }

    pub(super) fn no_authenticator(service: &ServiceInfo) -> StartError {
        StartError(format!(
            "callers must send a token, and nothing in this server can check one. Do one of these:
  - use stored tokens: in the server's Cargo.toml, add `features = [\"tokens\"]` to `{}-api` under
    [dependencies], then run the server with `tokens create --name NAME --kind human`
  - use your own login: call `.authenticator(…)` on the service
  - need no token: set `auth: none` in opgen.yaml and run `opgen build`",
            service.name
        ))
    }
}
