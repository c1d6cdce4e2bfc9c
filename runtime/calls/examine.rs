//! A service's operations, and the examination of a call's input.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::endpoint::Endpoint;
use super::invocation::{Bound, Implementation, Invocation};
use super::schema::{Root, Schema};
use crate::app::Application;
use crate::contract::Contract;
use crate::json::{DEEPEST, is_storable};
use crate::validator::Budget;
use crate::{Call, Caller, Decision, Fault, Problem};

pub(crate) struct Calls {
    pub contract: Arc<Contract>,
    /// In the order of the contract's operations.
    pub endpoints: Vec<Arc<Endpoint>>,
    /// The schemas of the declared errors that have data.
    pub(super) error_data: HashMap<String, Schema>,
    pub app: Arc<Application>,
    pub files: Option<Arc<dyn InputFiles>>,
    /// Work that outlives its connection, and that a graceful stop waits for.
    pub running: TaskTracker,
    /// Fires when that stop begins.
    pub stopping: CancellationToken,
}

/// What an examination needs of the files that an input names.
#[async_trait]
pub(crate) trait InputFiles: Send + Sync {
    /// Puts what is known of each in place of what the caller said of it.
    ///
    /// Validation follows, so a record's limits on `bytes` or `mediaType` judge the real file.
    async fn resolve(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &mut Value,
        budget: &Budget,
    ) -> Result<Resolved, Problem>;

    /// Keeps them until they are deleted, and shows them to whoever may review the call.
    async fn keep(
        &self,
        ids: Vec<String>,
        endpoint: &Endpoint,
        caller: &Caller,
        price: u64,
    ) -> Result<(), Problem>;
}

/// The files of an input.
#[derive(Default)]
pub(crate) struct Resolved {
    pub ids: Vec<String>,
    /// The refusal for the first that the caller can't see.
    pub missing: Option<Problem>,
}

impl Calls {
    /// `handlers` are in the order of the contract's operations.
    pub fn new(
        contract: &Arc<Contract>,
        handlers: Vec<Implementation>,
        app: Arc<Application>,
        running: TaskTracker,
    ) -> Self {
        let endpoint =
            |(position, handler)| Arc::new(Endpoint::new(contract, position, handler, &app));
        let with_data = contract
            .errors
            .iter()
            .filter(|(_, it)| it.data_schema.is_some());
        let data = |code: &String| {
            (
                code.clone(),
                Schema::new(contract, Root::Data(code.clone())),
            )
        };
        Self {
            contract: Arc::clone(contract),
            endpoints: handlers.into_iter().enumerate().map(endpoint).collect(),
            error_data: with_data.map(|(code, _)| data(code)).collect(),
            app,
            files: None,
            running,
            stopping: CancellationToken::new(),
        }
    }

    pub fn endpoint(&self, id: &str) -> Option<&Arc<Endpoint>> {
        self.endpoints.get(self.contract.position(id)?)
    }

    /// The time that one run of its handler has. A gateway's keeps to the usual limit by itself,
    /// and goes beyond it only while a file moves.
    pub fn time_for(&self, endpoint: &Endpoint) -> Duration {
        match endpoint.duties.is_task || endpoint.is_relayed {
            true => self.app.limits.task_timeout,
            false => self.app.limits.timeout,
        }
    }

    /// Validates an input and puts it to the rules and the policy, for a direct call and a plan's node alike.
    pub async fn examine(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &mut Value,
        faults: Vec<Fault>,
    ) -> Result<(Bound, Decision), Problem> {
        let (budget, duties) = (&Budget::default(), &endpoint.duties);
        let Resolved { ids, missing } = self.resolve(endpoint, caller, input, budget).await?;
        let bound = endpoint.accept(input, faults, budget)?;
        // After validation, so that an input's other faults are all told at once.
        missing.map_or(Ok(()), Err)?;
        // Its defaults or its bound values may have made it deeper than it came.
        if (duties.is_run || duties.may_be_planned) && !is_storable(input, 0) {
            return Err(too_deep_to_store());
        }
        let decision = self.decide(endpoint, caller, input).await?;
        if let Some(files) = self.files.as_ref().filter(|_| !ids.is_empty()) {
            (files.keep(ids, endpoint, caller, decision.price.unwrap_or(0))).await?;
        }
        Ok((bound, decision))
    }

    pub async fn resolve(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &mut Value,
        budget: &Budget,
    ) -> Result<Resolved, Problem> {
        match &self.files {
            Some(files) if endpoint.input.has_artifacts() => {
                files.resolve(endpoint, caller, input, budget).await
            }
            _ => Ok(Resolved::default()),
        }
    }

    pub async fn decide(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &Value,
    ) -> Result<Decision, Problem> {
        let ruling = endpoint.ruling(caller, input)?;
        let call = Call {
            may_require_approval: endpoint.duties.may_need_approval,
            cost: ruling.price.or(endpoint.duties.cost),
            is_held: ruling.holds,
            ..Call::new(endpoint.id(), caller, input)
        };
        self.app.decide(call).await
    }

    /// Whether the policy has a last word on the operation's calls.
    pub fn asks_admission(&self, endpoint: &Endpoint) -> bool {
        self.app.has_own_policy && !endpoint.descriptor().is_built_in()
    }

    pub async fn admit(&self, invocation: &Invocation, input: &Value) -> Result<(), Problem> {
        let (endpoint, attempt) = (
            &self.endpoints[invocation.position],
            invocation.attempt.as_ref(),
        );
        let call = Call {
            may_require_approval: endpoint.duties.may_need_approval,
            cost: endpoint.duties.cost.and(attempt).map(|it| it.price),
            key: attempt.map(|it| it.key.as_str()),
            ..Call::new(endpoint.id(), &invocation.caller, input)
        };
        self.app.admit(call).await
    }
}

pub(crate) fn too_deep_to_store() -> Problem {
    Problem::invalid_input(
        "",
        format!("would nest deeper than {DEEPEST} levels in the store"),
    )
}
