//! Whom a stored thing belongs to.

use super::error::Stored;
use super::sql::Row;
use super::turn::{Scope, Turn};
use crate::{Caller, CallerKind};

/// A tenant, or none, and a name within it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Owner {
    pub tenant: Option<String>,
    pub name: String,
}

impl Owner {
    pub fn of(caller: &Caller) -> Self {
        Self {
            tenant: caller.tenant().map(str::to_owned),
            name: caller.name().to_owned(),
        }
    }

    pub fn is(&self, caller: &Caller) -> bool {
        self.shares_tenant_with(caller) && self.name == caller.name()
    }

    pub fn shares_tenant_with(&self, caller: &Caller) -> bool {
        self.tenant.as_deref() == caller.tenant()
    }

    /// This owner with no scopes and no claims.
    pub fn caller(&self, kind: CallerKind) -> Caller {
        let caller = Caller::new(&self.name, kind);
        match &self.tenant {
            Some(tenant) => caller.with_tenant(tenant),
            None => caller,
        }
    }

    /// The tenant as its column holds it.
    pub fn column(&self) -> &str {
        self.tenant.as_deref().unwrap_or_default()
    }

    /// `name` is the column that holds the name.
    pub(super) fn read(row: &Row, name: &str) -> Stored<Self> {
        let tenant: String = row.get("tenant")?;
        Ok(Self {
            tenant: Some(tenant).filter(|it| !it.is_empty()),
            name: row.get(name)?,
        })
    }
}

impl Turn {
    /// It changes only the rows of `owner`, so what it reads of them stays true until it ends.
    pub fn of(owner: &Owner) -> Self {
        let topic = format!("{}\n{}", owner.column(), owner.name);
        // A tenant's callers share a budget and a quota.
        let lock = (owner.tenant.as_ref()).map_or_else(|| topic.clone(), |it| format!("{it}\n"));
        Self::new(Scope::Part { lock, topic })
    }
}
