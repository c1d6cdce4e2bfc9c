//! The handle, and the accounts that it takes.

use std::sync::Arc;

use crate::app::{Settings, Tenancy, is_tenant};
use crate::contract::problem::Kind;
use crate::contract::{Auth, Contract};
use crate::server::files::Bucket;
use crate::store::Store;
use crate::{Account, Limits, Problem, StartError};

/// The operator's powers, for the application's own code: credits, tokens, unknown outcomes and
/// erasure. It asks no policy and checks no scope. It is cheap to clone.
#[derive(Clone)]
pub struct Admin {
    pub(in crate::server) store: Store,
    pub(super) contract: Arc<Contract>,
    pub(super) limits: Limits,
    tenancy: Tenancy,
    /// Why a stored token would open nothing.
    pub(super) without_tokens: Option<String>,
    pub(in crate::server) bucket: Option<Bucket>,
    /// The run whose handler has it, which an erasure can't wait for.
    pub(in crate::server) asker: String,
}

impl Admin {
    pub(in crate::server) fn new(
        store: Store,
        contract: &Arc<Contract>,
        settings: &Settings,
        without_tokens: Option<StartError>,
    ) -> Self {
        Self {
            store,
            contract: Arc::clone(contract),
            limits: settings.limits.clone(),
            tenancy: contract
                .service
                .auth
                .oauth()
                .map_or(settings.tenancy, Tenancy::of),
            without_tokens: without_tokens.map(|it| it.0),
            bucket: None,
            asker: String::new(),
        }
    }

    /// Refuses a tenant that no caller can have, so that nothing reports success and binds nobody.
    pub(in crate::server) fn check_tenant(&self, tenant: Option<&str>) -> Result<(), Problem> {
        let why = match tenant {
            None => return Ok(()),
            Some(id) if !is_tenant(id) => "a tenant is not empty and has no control character",
            Some(_) if self.contract.service.auth == Auth::None => {
                "this service has no tenants: opgen.yaml says `auth: none`"
            }
            Some(_) if self.tenancy == Tenancy::Never => {
                "this service has no tenants: it says `.tenants(false)` or `tenant: none`"
            }
            Some(_) => return Ok(()),
        };
        Err(Kind::InvalidInput.because(why))
    }

    /// For an account that is to be given a budget.
    pub(super) fn check(&self, account: &Account) -> Result<(), Problem> {
        if account.tenant.is_none() && self.tenancy == Tenancy::Always {
            return Err(Kind::InvalidInput.because(
                "every caller of this service has a tenant; give --tenant, or `Account::caller_in`",
            ));
        }
        self.check_tenant(account.tenant.as_deref())?;
        check_names(account)
    }
}

/// In the store, an empty tenant stands for none, and an empty name for all of a tenant's callers.
pub(super) fn check_names(account: &Account) -> Result<(), Problem> {
    match [&account.tenant, &account.name]
        .into_iter()
        .flatten()
        .any(|it| it.is_empty() || it.contains('\0'))
    {
        true => Err(Kind::InvalidInput
            .because("a caller's name and a tenant are not empty, and hold no NUL")),
        false => Ok(()),
    }
}
