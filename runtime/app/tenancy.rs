//! Whether a service has tenants, and the callers that it takes because of that.

use crate::contract::OAuth;
use crate::contract::problem::Kind;
use crate::{Caller, Problem};

/// What the application has said with [`Service::tenants`](crate::Service::tenants).
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tenancy {
    /// Each caller has the tenant, or none, that its stored token has.
    Unstated,
    Always,
    Never,
}

impl Tenancy {
    pub fn of(oauth: &OAuth) -> Self {
        match oauth.tenant {
            Some(_) => Self::Always,
            None => Self::Never,
        }
    }

    /// Refuses a caller that belies the statement, which would pool it with other tenants' callers.
    pub fn vet(self, caller: Caller) -> Result<Caller, Problem> {
        let cause = match (self, caller.tenant()) {
            (Self::Always, None) => {
                let detail = "The caller has no tenant, and this service needs one.";
                return Err(Problem::forbidden(detail));
            }
            (Self::Never, Some(_)) => "has a tenant, and the service says `.tenants(false)`",
            (_, Some(id)) if !is_tenant(id) => {
                "has a tenant whose id is empty or has a control character"
            }
            _ => return Ok(caller),
        };
        tracing::error!(caller = caller.name(), "the caller {cause}");
        Err(Kind::Internal.into())
    }
}

pub(crate) fn is_tenant(id: &str) -> bool {
    !id.is_empty() && !id.contains(char::is_control)
}
