//! Starts a service for a test, apart from its real store, and makes contexts for lone handlers.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Router;
use tokio_util::task::TaskTracker;

use crate::app::{Everyone, KnownCallers, Nobody, Tenancy};
use crate::calls::{Attempt, Endpoint, Invocation, Occasion, Steps, request_id};
use crate::contract::Auth;
use crate::{
    Call, Caller, CallerKind, Context, Decision, Policy, Problem, Service, StartError, Worker,
};

/// Removes the throwaway store when dropped.
pub(crate) struct Scratch(std::path::PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = std::fs::remove_dir_all(&self.0) {
            tracing::warn!(%error, "could not remove {}", self.0.display());
        }
    }
}

struct AllowAll;

impl Policy for AllowAll {
    async fn decide(&self, _: &Call<'_>) -> Result<Decision, Problem> {
        Ok(Decision::allow())
    }
}

impl Service {
    /// Like [`Service::start`], but every request is from `tester`, by default a person, who holds
    /// every scope, with or without a token, and no rule or rate limit stops a call.
    pub(crate) async fn rehearse(
        self,
        tester: Option<Caller>,
    ) -> Result<(Router, Worker, Scratch), StartError> {
        let contract = self.contract()?;
        let mut service = self.policy(AllowAll);
        if contract.service.auth != Auth::None {
            if let Some(oauth) = contract.service.auth.oauth() {
                service = service.tenants(oauth.tenant.is_some());
            }
            let scopes = contract
                .operations
                .iter()
                .flat_map(|it| it.policy.scope_sets().concat());
            let mut tester =
                tester.unwrap_or_else(|| Caller::new("contract-test", CallerKind::Human));
            if service.settings.tenancy == Tenancy::Always && tester.tenant().is_none() {
                tester = tester.with_tenant("contract-test");
            }
            // It stands in for stored tokens, whose service need not say.
            if service.settings.tenancy == Tenancy::Unstated
                && service.settings.authenticator.is_none()
            {
                service = service.tenants(tester.tenant().is_some());
            }
            let scopes: BTreeSet<String> = scopes
                .map(str::to_owned)
                .chain(tester.scopes().to_vec())
                .collect();
            service = service.authenticator(Everyone(tester.with_scopes(scopes)));
        } else if tester.is_some() {
            let why =
                "the test was given a caller, but with `auth: none` every caller is anonymous";
            return Err(StartError(why.to_owned()));
        }
        service.settings.applies_rules = false;
        let scratch = service.throw_away()?;
        let (router, worker) = service.start().await?;
        Ok((router, worker, scratch))
    }

    /// Like [`Service::start`], with its own policy and rules, and with no router. Its tasks find
    /// their callers among the `known` ones.
    pub(crate) async fn start_in_test(
        mut self,
        known: KnownCallers,
    ) -> Result<(Worker, Scratch), StartError> {
        if let Some(oauth) = self.contract()?.service.auth.oauth() {
            self = self.tenants(oauth.tenant.is_some());
            if self.contract()?.has_only_oauth() {
                self = self.authenticator(Nobody);
            }
        }
        self.settings.known = Some(known);
        let scratch = self.throw_away()?;
        Ok((Worker(self.assemble(TaskTracker::new()).await?), scratch))
    }

    fn throw_away(&mut self) -> Result<Scratch, StartError> {
        let folder = std::env::temp_dir().join(format!("opgen-{}", uuid::Uuid::new_v4()));
        std::fs::create_dir(&folder)
            .map_err(|it| StartError(format!("can't create {}: {it}", folder.display())))?;
        let settings = &mut self.settings;
        settings.is_rehearsal = true;
        settings.store = Some(format!("sqlite:{}", folder.join("store.db").display()));
        settings.artifacts = Some(folder.join("artifacts").to_string_lossy().into());
        // An empty URL, so that the variable of a real deployment has no say.
        settings.task_engine = Some(String::new());
        settings.notify_url = Some(String::new());
        Ok(Scratch(folder))
    }
}

impl Worker {
    /// What a handler gets in the first attempt of a call. `kept` lasts as long as it does.
    pub(crate) fn context(
        &self,
        endpoint: &Endpoint,
        caller: Caller,
        kept: Arc<dyn Send + Sync>,
    ) -> Context {
        let kind = if endpoint.duties.is_task {
            "task"
        } else {
            "call"
        };
        let attempt = endpoint.duties.is_run.then(|| Attempt {
            key: format!("{kind}_{}", uuid::Uuid::new_v4().simple()),
            number: 1,
            price: endpoint.duties.cost.unwrap_or(0),
            follows_doubt: false,
            may_be_recovered: false,
            occasion: Occasion::Call,
        });
        let invocation = Invocation::new(endpoint.position, caller, request_id::new(), attempt);
        Context {
            engine: Arc::clone(&self.0),
            invocation,
            step_key: None,
            kept: Some(kept),
        }
    }
}

impl Context {
    /// For a test's context: that of the call's next attempt, or of its recovery. It has the same
    /// key, and the steps that are finished by now.
    #[must_use]
    pub fn next_attempt(&self) -> Self {
        let last = &self.invocation;
        let attempt = last.attempt.clone().map(|it| Attempt {
            number: it.number + 1,
            ..it
        });
        let invocation = Invocation::new(
            last.position,
            last.caller.clone(),
            last.request_id.clone(),
            attempt,
        );
        let results = last
            .steps
            .get()
            .and_then(|it| Some(it.lock().ok()?.results.clone()));
        let _it_is_new = invocation
            .steps
            .set(Steps::new(results.unwrap_or_default()).into());
        Self {
            invocation,
            step_key: None,
            ..self.clone()
        }
    }
}
