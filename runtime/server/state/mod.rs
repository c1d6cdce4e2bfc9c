//! The steps of the call path that need the store, and the work that goes on between calls.
//!
//! A call that keeps state is a [`Run`]. [`admit`] replays or begins one, [`gate`] judges its
//! approval and its price, [`attempt`] runs its handler, and [`ending`] records what came of it.
//! Each of them changes a run only in a transaction that has read it afresh.

mod access;
pub(super) mod admin;
mod admit;
mod attempt;
mod backlog;
mod builtins;
mod code_mode;
mod ending;
mod gate;
mod plans;
mod review;
mod task;
#[cfg(feature = "temporal")]
mod temporal;
mod worker;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::auth::AnyAuthenticator;
use super::engine::{Endpoint, Engine};
use super::tenancy::Tenancy;
use super::{Service, StartError};
use crate::contract::{Auth, Descriptor, ServiceInfo};
use crate::json::DEEPEST;
use crate::store::{IfAbsent, Run, Signer, Store, is_storable};
use crate::{Problem, TaskStatus};
#[cfg(feature = "artifacts")]
pub(super) use access::Subject;
pub(super) use admit::Claim;
pub(super) use builtins::register;

#[derive(Default)]
pub(crate) struct State {
    /// A service that keeps no state and has no use for stored tokens opens none.
    pub(super) opened: Option<Store>,
    /// Without it, tasks are delivered by leases on the store.
    #[cfg(feature = "temporal")]
    temporal: Option<temporal::Temporal>,
    /// The runs that this process is working on, each with its cancellation signal.
    live: Mutex<HashMap<String, CancellationToken>>,
    /// Tells the worker that a task may be due.
    wake: Notify,
    presence: plans::Presence,
}

/// Opens the store if the service needs one. Its tokens stand in for a missing authenticator.
pub(super) async fn open(
    service: &Service,
    authenticator: Option<Box<dyn AnyAuthenticator>>,
) -> Result<(State, Box<dyn AnyAuthenticator>), StartError> {
    let keeps_state = service
        .contract()?
        .operations
        .iter()
        .any(Descriptor::keeps_state)
        || service.contract()?.has_artifacts();
    let authenticator = match authenticator {
        Some(own) if !keeps_state && !service.contract()?.has_code_mode() => {
            return Ok((State::default(), own));
        }
        other => other,
    };
    let info = &service.contract()?.service;
    if authenticator.is_some() && info.auth != Auth::None && service.tenancy == Tenancy::Unstated {
        return Err(StartError(TENANTS_OR_NOT.into()));
    }
    let engine = setting(&service.task_engine, info, "ENGINE");
    if engine.is_some() && cfg!(not(feature = "temporal")) {
        return Err(StartError::without("temporal", &info.name));
    }
    let store = open_store(service, IfAbsent::Create).await?;
    store.remember_scopes(service.contract()?).await?;
    if authenticator.is_none() && !store.has_tokens().await? {
        tracing::warn!(
            "no caller has a token yet; run this server with `tokens create --name NAME --kind \
             human` and send the token that it prints"
        );
    }
    if store.signers().await?.is_empty() {
        let why = "the store has lost its signing key; make another with `keys rotate`";
        return Err(StartError(why.into()));
    }
    let authenticator = authenticator.unwrap_or_else(|| Box::new(store.clone()));
    let state = State {
        #[cfg(feature = "temporal")]
        temporal: match engine {
            Some(url) => Some(temporal::Temporal::open(&url, &store).await?),
            None => None,
        },
        opened: Some(store),
        ..State::default()
    };
    Ok((state, authenticator))
}

const TENANTS_OR_NOT: &str = "this service has its own authenticator and keeps state for its \
callers, so it must say whether they belong to tenants. Beside `.authenticator(…)`, add one of these:
  .tenants(true)     if they do, and give each caller its own with `.with_tenant(id)`
  .tenants(false)    if all callers belong together, and one name is one caller";

async fn open_store(service: &Service, absent: IfAbsent) -> Result<Store, StartError> {
    let info = &service.contract()?.service;
    let url = setting(&service.store, info, "STORE");
    let url = url.unwrap_or_else(|| format!("sqlite:{}.db", info.name));
    Store::open(&url, &info.name, &service.limits, absent).await
}

/// What was `given`, or else the service's variable. An empty one is none.
pub(super) fn setting(
    given: &Option<String>,
    info: &ServiceInfo,
    variable: &str,
) -> Option<String> {
    let from_variable = || std::env::var(info.variable(variable)).ok();
    given
        .clone()
        .or_else(from_variable)
        .filter(|it| !it.is_empty())
}

impl Engine {
    pub(super) fn store(&self) -> Result<&Store, Problem> {
        let opened = self.state.opened.as_ref();
        opened.ok_or_else(|| Problem::not_found("This service keeps no state."))
    }

    fn live(&self) -> MutexGuard<'_, HashMap<String, CancellationToken>> {
        self.state
            .live
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The keys that receipts were signed with.
    pub(super) async fn public_keys(&self) -> Result<Vec<Value>, Problem> {
        let Some(store) = &self.state.opened else {
            return Ok(Vec::new());
        };
        Ok(store.signers().await?.iter().map(Signer::public).collect())
    }
}

/// Refuses an input that its defaults or its bound values have made too deep for the store.
pub(super) fn require_storable(endpoint: &Endpoint, input: &Value) -> Result<(), Problem> {
    let may_be_stored = endpoint.descriptor.keeps_state() || endpoint.descriptor.workflow;
    match may_be_stored && !is_storable(input, 0) {
        true => Err(too_deep_to_store()),
        false => Ok(()),
    }
}

fn too_deep_to_store() -> Problem {
    Problem::invalid_input(
        "",
        format!("would nest deeper than {DEEPEST} levels in the store"),
    )
}

/// All that a task's caller sees of it until it asks for the result.
fn view(task: &Run) -> Value {
    let done = task.ended_at.is_some();
    let needs_person = task.status == TaskStatus::AwaitingApproval;
    json!({
        "id": task.id,
        "status": task.status,
        "done": done,
        "needsPerson": needs_person,
        "pollAfterMs": if done { 0 } else if needs_person { 2000 } else { 500 },
    })
}
