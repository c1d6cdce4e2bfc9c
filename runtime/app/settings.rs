//! What an application has said of its service before it starts.

use super::auth::AnyAuthenticator;
use super::limits::Limits;
use super::policy::AnyPolicy;
use super::start_error::StartError;
use super::tenancy::Tenancy;
use crate::contract::{Auth, ServiceInfo};

pub(crate) struct Settings {
    pub authenticator: Option<Box<dyn AnyAuthenticator>>,
    pub policy: Option<Box<dyn AnyPolicy>>,
    pub limits: Limits,
    pub tenancy: Tenancy,
    pub store: Option<String>,
    pub task_engine: Option<String>,
    pub artifacts: Option<String>,
    /// Whether the records' examples answer.
    pub is_mock: bool,
    /// Whether an upstream answers.
    pub is_gateway: bool,
    /// Only the contract test does without the records' rules and rate limits.
    pub applies_rules: bool,
    /// The command that has `tokens` and the like, where that is not the server itself.
    pub admin: Option<&'static str>,
}

impl Settings {
    pub fn new(is_mock: bool) -> Self {
        Self {
            authenticator: None,
            policy: None,
            limits: Limits::default(),
            tenancy: Tenancy::Unstated,
            store: None,
            task_engine: None,
            artifacts: None,
            is_mock,
            is_gateway: false,
            applies_rules: true,
            admin: None,
        }
    }

    /// Tokens that were minted for such a service would open nothing.
    pub(crate) fn refuse_unused_tokens(&self, info: &ServiceInfo) -> Result<(), StartError> {
        let why = if self.authenticator.is_some() {
            "it has its own authenticator"
        } else if info.auth == Auth::None {
            "opgen.yaml says `auth: none`"
        } else {
            return Ok(());
        };
        Err(StartError(format!(
            "this service uses no stored tokens: {why}"
        )))
    }
}

/// What was `given`, or else the service's variable. An empty one is none.
pub(crate) fn setting(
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
