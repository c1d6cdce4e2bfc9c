//! A caller or a whole tenant, as the application and the operator name one.

use super::owner::Owner;
use crate::Caller;

/// A caller or a whole tenant: whose budget it is, or whose data is erased.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub(crate) tenant: Option<String>,
    pub(crate) name: Option<String>,
}

impl Account {
    /// The caller of this name that has no tenant.
    pub fn caller(name: impl Into<String>) -> Self {
        Self {
            tenant: None,
            name: Some(name.into()),
        }
    }

    /// The caller of this name in a tenant.
    pub fn caller_in(tenant: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            tenant: Some(tenant.into()),
            name: Some(name.into()),
        }
    }

    /// All of a tenant's callers together.
    pub fn tenant(id: impl Into<String>) -> Self {
        Self {
            tenant: Some(id.into()),
            name: None,
        }
    }

    /// With the name '' for a tenant, as the ledger has it.
    pub(crate) fn owner(&self) -> Owner {
        Owner {
            tenant: self.tenant.clone(),
            name: self.name.clone().unwrap_or_default(),
        }
    }
}

impl From<&Caller> for Account {
    fn from(caller: &Caller) -> Self {
        Self {
            tenant: caller.tenant().map(str::to_owned),
            name: Some(caller.name().to_owned()),
        }
    }
}
