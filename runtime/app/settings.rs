//! What an application has said of its service before it starts.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::address::Address;
use super::auth::AnyAuthenticator;
use super::caller::Caller;
use super::issued::{Behind, Issued};
use super::limits::Limits;
use super::policy::AnyPolicy;
use super::start_error::StartError;
use super::tenancy::Tenancy;
use crate::contract::{Auth, Contract, ServiceInfo};

/// The callers that a test has called as, by their credentials' ids.
pub(crate) type KnownCallers = Arc<Mutex<HashMap<String, Caller>>>;

pub(crate) struct Settings {
    pub authenticator: Option<Box<dyn AnyAuthenticator>>,
    pub policy: Option<Box<dyn AnyPolicy>>,
    pub limits: Limits,
    pub tenancy: Tenancy,
    pub store: Option<String>,
    pub task_engine: Option<String>,
    pub artifacts: Option<String>,
    /// In place of those of `auth.oauth`. `people` is a list with commas.
    pub issuer: Option<String>,
    pub audience: Option<String>,
    pub people: Option<String>,
    pub public_url: Option<String>,
    /// Both are settled as the service starts.
    pub address: Address,
    pub issued: Option<Arc<dyn Issued>>,
    pub notify_url: Option<String>,
    pub notify_secret: Option<String>,
    /// Whether the records' examples answer.
    pub is_mock: bool,
    /// Whether an upstream answers.
    pub is_gateway: bool,
    /// A test does without an issuer.
    pub is_rehearsal: bool,
    /// The contract test does without the records' rules and rate limits.
    pub applies_rules: bool,
    pub known: Option<KnownCallers>,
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
            issuer: None,
            audience: None,
            people: None,
            public_url: None,
            address: Address::default(),
            issued: None,
            notify_url: None,
            notify_secret: None,
            is_mock,
            is_gateway: false,
            is_rehearsal: false,
            applies_rules: true,
            known: None,
            admin: None,
        }
    }

    /// `others`, behind the check of an issuer's tokens if the service has one.
    pub(crate) fn behind_issuer(
        &self,
        others: Box<dyn AnyAuthenticator>,
    ) -> Box<dyn AnyAuthenticator> {
        match self.issued.clone() {
            Some(issuer) => Box::new(Behind { issuer, others }),
            None => others,
        }
    }

    /// Tokens that were minted for such a service would open nothing.
    pub(crate) fn refuse_unused_tokens(&self, contract: &Contract) -> Result<(), StartError> {
        let why = if self.authenticator.is_some() {
            "it has its own authenticator"
        } else if contract.has_only_oauth() {
            "it takes only an issuer's; add `bearer` to `auth` in opgen.yaml"
        } else if contract.service.auth == Auth::None {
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
