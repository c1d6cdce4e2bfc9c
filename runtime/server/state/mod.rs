//! What the store adds to a server.

pub(super) mod admin;
mod admin_budgets;
mod admin_files;
mod admin_outcomes;
mod backlog;
mod built_in;
mod lists;
pub(super) mod open;
mod rows;
mod waiting;

use std::sync::Arc;

use prometheus_client::registry::Registry;
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::admin::Admin;
use super::files::Files;
use crate::app::{Application, Settings, setting};
use crate::calls::{Answer, Calls, Endpoint, Implementation, Invocation, Origin, Returned};
use crate::contract::Contract;
use crate::plans::Presence;
use crate::runs::{self, Access, Claim, Runs, Temporal, Webhook, code_mode};
use crate::store::Signer;
use crate::wire::literal::Literals;
use crate::{Caller, Fault, Problem, StartError};

#[derive(Default)]
pub(crate) struct State {
    /// A service that keeps no state and has no use for stored tokens opens no store.
    runs: Option<Arc<Runs>>,
    presence: Arc<Presence>,
    /// Without it, tasks are delivered by leases on the store.
    temporal: Option<Temporal>,
    pub files: Files,
    /// Present with `runs`.
    pub admin: Option<Admin>,
}

impl State {
    pub async fn open(
        mut settings: Settings,
        contract: &Arc<Contract>,
        handlers: Vec<Implementation>,
        running: TaskTracker,
    ) -> Result<(Arc<Calls>, Self), StartError> {
        let calls = |app| Calls::new(contract, handlers, app, running.clone());
        if let Some(own) = settings.authenticator.take_if(|_| !contract.needs_store()) {
            let own = settings.behind_issuer(own);
            let app = Arc::new(Application::new(settings, own));
            return Ok((Arc::new(calls(app)), Self::default()));
        }
        let info = &contract.service;
        open::require_tenancy(&settings, info)?;
        let webhook = Webhook::open(&settings, info)?;
        let temporal = match setting(&settings.task_engine, info, "ENGINE") {
            Some(url) => Some(Temporal::open(&url, &info.name).await?),
            None => None,
        };
        let without_tokens = settings.refuse_unused_tokens(contract).err();
        let (store, authenticator) = open::for_serving(&mut settings, contract).await?;
        let (place, is_mock) = (Files::place(&settings, contract, &store)?, settings.is_mock);
        let mut admin = Admin::new(store.clone(), contract, &settings, without_tokens);
        let app = Arc::new(Application::new(settings, authenticator));
        let mut calls = calls(Arc::clone(&app));
        let access = Access {
            app,
            contract: Arc::clone(contract),
            store,
        };
        let files = Files::open(place, is_mock, &access, &mut calls)?;
        admin.bucket = files.bucket();
        let (calls, presence) = (Arc::new(calls), Arc::new(Presence::default()));
        let runs = Some(Runs::start(&calls, access, presence.clone(), webhook));
        Ok((
            calls,
            Self {
                runs,
                presence,
                temporal,
                files,
                admin: Some(admin),
            },
        ))
    }

    pub fn runs(&self) -> Result<&Arc<Runs>, Problem> {
        (self.runs.as_ref()).ok_or_else(|| Problem::not_found("This service keeps no state."))
    }

    pub async fn note_job(&self, parent: &Invocation) -> Result<(), Problem> {
        runs::note_job(self.runs()?, parent).await
    }

    /// The rest of the path of a call that is a run. A key that is known is answered first, since
    /// its input may no longer be valid.
    pub async fn run(
        &self,
        endpoint: &Arc<Endpoint>,
        caller: Caller,
        key: Option<String>,
        request: (String, Origin),
        (mut input, faults, literals): (Value, Vec<Fault>, Literals),
    ) -> Result<Answer, Problem> {
        let runs = self.runs()?;
        let claim = Claim::new(endpoint, &caller, key, request, (&mut input, &literals));
        if let Some(known) = runs::replay(runs, &claim).await.transpose() {
            return known.or_else(|refusal| literals.refuse_rounded().and(Err(refusal)));
        }
        literals.refuse_rounded()?;
        let (bound, decision) = (runs.calls.examine(endpoint, &caller, &mut input, faults)).await?;
        runs::admit(runs, claim, decision, input, bound).await
    }

    pub async fn count_call(&self, endpoint: &Endpoint, caller: &Caller) -> Result<(), Problem> {
        match &self.runs {
            Some(runs) => code_mode::count_call(runs, endpoint, caller).await,
            None => Ok(()),
        }
    }

    /// Answers a built-in operation.
    pub async fn answer(&self, operation: &str, caller: &Caller, input: &Value) -> Returned {
        built_in::answer(self.runs()?, &self.presence, operation, caller, input).await
    }

    /// The credits that the caller has left, if a budget bounds it.
    pub async fn remaining(&self, caller: &Caller) -> Result<Option<u64>, Problem> {
        match &self.runs {
            Some(runs) => built_in::remaining(runs, caller).await,
            None => Ok(None),
        }
    }

    /// Delivers tasks and cleans up.
    pub async fn work_until(&self, stop: impl Future<Output = ()>) {
        let Some(runs) = &self.runs else {
            return stop.await;
        };
        let tasks = async {
            if runs.calls.endpoints.iter().any(|it| it.duties.is_run) {
                tokio::join!(
                    runs::work(runs, self.temporal.as_ref()),
                    self.presence.tend_plans(runs)
                );
            }
        };
        let work = async {
            tokio::join!(tasks, self.files.keep_sweeping());
            std::future::pending().await
        };
        tokio::select! {
            () = stop => {}
            () = work => {}
        }
        // A store that is down must not hold up the stop. The worker's entry lapses by itself.
        let _lapses = timeout(runs.limits.lease / 4, self.presence.withdraw(runs)).await;
    }

    pub async fn hand_back_tasks(&self) {
        if let Some(runs) = &self.runs {
            runs.hand_back_tasks().await;
        }
    }

    /// The keys that receipts were signed with.
    pub async fn public_keys(&self) -> Result<Vec<Value>, Problem> {
        let Some(runs) = &self.runs else {
            return Ok(Vec::new());
        };
        Ok((runs.store.signers().await?.iter().map(Signer::public)).collect())
    }

    pub async fn receipt(&self, id: &str) -> Option<Value> {
        Some(self.runs.as_ref()?.store.receipt(id).await.ok()??.signed)
    }

    /// A service that only keeps its tokens there need only read it.
    pub async fn is_usable(&self) -> bool {
        let Some(runs) = &self.runs else {
            return true;
        };
        let asking = async {
            match runs.calls.contract.needs_store() {
                true => runs.probe.ask(&runs.store).await,
                false => runs.store.run("").await.map(drop),
            }
        };
        let answer = timeout(runs.limits.store_timeout, asking).await;
        answer.is_ok_and(|it| it.map_err(Problem::from).is_ok()) && runs.unstored.is_empty()
    }

    pub async fn add_gauges(&self, registry: &mut Registry) {
        if let Some(runs) = &self.runs {
            backlog::register(runs, registry).await;
        }
    }
}
