//! Starts a service for the contract test, apart from its real callers, policy and store.

use std::collections::BTreeSet;

use axum::Router;

use crate::app::{Everyone, Tenancy};
use crate::contract::Auth;
use crate::{Call, Caller, CallerKind, Decision, Policy, Problem, Service, StartError, Worker};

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
        let folder = std::env::temp_dir().join(format!("opgen-{}", uuid::Uuid::new_v4()));
        std::fs::create_dir(&folder)
            .map_err(|it| StartError(format!("can't create {}: {it}", folder.display())))?;
        let settings = &mut service.settings;
        settings.is_rehearsal = true;
        settings.store = Some(format!("sqlite:{}", folder.join("store.db").display()));
        settings.artifacts = Some(folder.join("artifacts").to_string_lossy().into());
        // An empty URL, so that the variable of a real deployment has no say.
        settings.task_engine = Some(String::new());
        settings.notify_url = Some(String::new());
        let scratch = Scratch(folder);
        let (router, worker) = service.start().await?;
        Ok((router, worker, scratch))
    }
}
