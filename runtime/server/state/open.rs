//! Opens the store that the settings name.

use std::sync::Arc;

use crate::StartError;
use crate::app::{AnyAuthenticator, Settings, Tenancy, setting};
use crate::contract::{Auth, Contract, ServiceInfo};
use crate::runs::code_mode::WithPrograms;
use crate::server::admin::Admin;
use crate::server::files::{Bucket, Files};
use crate::store::{self, IfAbsent, Store};

const TENANTS_OR_NOT: &str = "this service has its own authenticator and keeps state for its \
callers, so it must say whether they belong to tenants. Beside `.authenticator(…)`, add one of these:
  .tenants(true)     if they do, and give each caller its own with `.with_tenant(id)`
  .tenants(false)    if all callers belong together, and one name is one caller";

const SEVERAL_AT_ONCE: &str = "`auth` asks for several credentials at once, and a stored token \
is only one; check them all with `.authenticator(…)`";

pub(super) fn require_tenancy(settings: &Settings, info: &ServiceInfo) -> Result<(), StartError> {
    let has_own = settings.authenticator.is_some() && info.auth != Auth::None;
    match has_own && settings.tenancy == Tenancy::Unstated {
        true => Err(StartError(TENANTS_OR_NOT.into())),
        false => Ok(()),
    }
}

async fn open_store(
    settings: &Settings,
    info: &ServiceInfo,
    absent: IfAbsent,
) -> Result<Store, StartError> {
    let url = setting(&settings.store, info, "STORE");
    let url = url.unwrap_or_else(|| format!("sqlite:{}.db", info.name));
    store::open(&url, &info.name, &settings.limits, absent).await
}

/// For a process that serves nothing. Only an erasure needs the `files`.
pub(crate) async fn open_admin(
    settings: &Settings,
    contract: &Arc<Contract>,
    absent: IfAbsent,
    files: bool,
) -> Result<Admin, StartError> {
    let store = open_store(settings, &contract.service, absent).await?;
    let mut admin = Admin::new(
        store,
        contract,
        settings,
        settings.refuse_unused_tokens(contract).err(),
    );
    if files && let Some(place) = Files::place(settings, contract, &admin.store)? {
        admin.bucket = Some(Bucket::open(&place, &settings.limits)?);
    }
    Ok(admin)
}

/// Also gives what identifies callers. The stored tokens stand in for a missing authenticator.
pub(super) async fn for_serving(
    settings: &mut Settings,
    contract: &Contract,
) -> Result<(Store, Box<dyn AnyAuthenticator>), StartError> {
    let mut alternatives = contract.auths().flat_map(Auth::alternatives);
    if settings.authenticator.is_none() && !settings.is_mock && alternatives.any(|it| it.len() > 1)
    {
        return Err(StartError(SEVERAL_AT_ONCE.into()));
    }
    let store = open_store(settings, &contract.service, IfAbsent::Create).await?;
    store.remember_scopes(contract).await?;
    store.remember_former_ids(contract).await?;
    let run = |command| match settings.admin {
        Some(admin) => format!("`{admin} {command}`"),
        None => format!("this server with `{command}`"),
    };
    if settings.authenticator.is_none() && settings.issued.is_none() && !store.has_tokens().await? {
        let run = run("tokens create --name NAME --kind human");
        tracing::warn!("no caller has a token yet; run {run} and send the token that it prints");
    }
    if store.signers().await?.is_empty() {
        let why = "the store has lost its signing key; make another with `keys rotate`";
        return Err(StartError(why.into()));
    }
    let own = (settings.authenticator.take()).unwrap_or_else(|| Box::new(store.clone()));
    let mut own = settings.behind_issuer(own);
    if contract.has_code_mode() {
        own = Box::new(WithPrograms {
            own,
            store: store.clone(),
        });
    }
    Ok((store, own))
}
