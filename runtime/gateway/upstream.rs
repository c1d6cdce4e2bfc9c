//! The API behind the gateway: where the operator says that it is, and the credentials for it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::conceal::Credentials;
use super::path::Paths;
use crate::client::{origin, variable_for};
use crate::contract::names::UPSTREAM_TOKEN;
use crate::contract::problem::Kind;
use crate::contract::{Auth, Binding, Contract, Descriptor};
use crate::wire::Routes;
use crate::{Client, ClientConfig, Problem, StartError};

pub(super) struct Options {
    pub url: String,
    pub timeout: Duration,
    pub takes_slashes: bool,
    pub max_answer: usize,
}

pub(super) struct Upstream {
    /// Its contract has the upstream's `auth` and `server` on each route.
    pub client: Client,
    pub credentials: Credentials,
    pub paths: Paths,
    pub max_answer: usize,
    /// The origins that records name and the operator has not.
    unnamed: BTreeSet<String>,
}

impl Upstream {
    pub fn new(served: &Contract, options: Options) -> Result<Self, StartError> {
        let (contract, info) = (as_upstream_has_it(served), &served.service);
        let variable = |suffix: &str| {
            let value = std::env::var(info.variable(suffix)).unwrap_or_default();
            Some(value.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let mut credentials = Credentials::default();
        let mut secret = |suffix: &str| match variable(suffix) {
            Some(it) if it.contains(char::is_control) => Err(StartError(format!(
                "{} holds a line break or another control character",
                info.variable(suffix)
            ))),
            found => Ok(found.inspect(|it| credentials.add(it))),
        };
        let mut config = ClientConfig::new(&options.url)
            .for_a_gateway()
            .timeout(options.timeout);
        config = config.token(secret(UPSTREAM_TOKEN)?.unwrap_or_default());
        for name in BTreeSet::from_iter(contract.auths().flat_map(Auth::schemes).map(Auth::name)) {
            config = secret(&variable_for(UPSTREAM_TOKEN, name))?
                .into_iter()
                .fold(config, |it, own| it.credential(name, own));
        }
        let origins = BTreeSet::from_iter(contract.operations.iter().filter_map(own_origin));
        for origin in &origins {
            if let Some(url) = variable(&variable_for(URL, origin)) {
                let token = secret(&variable_for(UPSTREAM_TOKEN, origin))?;
                config = config.server(
                    origin,
                    ClientConfig::new(url).token(token.unwrap_or_default()),
                );
            }
        }
        let routes = Routes::new(&contract);
        let refused = |problem: Problem| {
            StartError(format!(
                "the upstream: {}",
                problem.detail().unwrap_or_default()
            ))
        };
        let client = Client::new(contract, routes, config).map_err(refused)?;

        tracing::info!(
            upstream = client.base_url(None).map_err(refused)?,
            "forwarding"
        );
        if credentials.is_empty() {
            tracing::warn!(
                "{} is not set, so the upstream gets no credential",
                info.variable(UPSTREAM_TOKEN)
            );
        }
        let open = served
            .user_operations()
            .filter(|op| op.policy.anonymous)
            .count();
        if open > 0 && !credentials.is_empty() {
            tracing::warn!(
                "{open} operations are `anonymous`, so anyone can call them with the gateway's credential"
            );
        }
        let unnamed = BTreeSet::from_iter(
            origins
                .into_iter()
                .filter(|it| client.base_url(Some(it)).is_err()),
        );
        for origin in &unnamed {
            let variable = info.variable(&variable_for(URL, origin));
            tracing::warn!(
                "the operations at {origin} are not served until {variable} says where that is"
            );
        }
        Ok(Self {
            client,
            credentials,
            paths: Paths::new(served, options.takes_slashes),
            max_answer: options.max_answer,
            unnamed,
        })
    }

    /// Refuses an operation whose host only its record names.
    pub fn require_host(&self, op: &Descriptor) -> Result<(), Problem> {
        if self.unnamed.is_empty() || own_origin(op).is_none_or(|it| !self.unnamed.contains(&it)) {
            return Ok(());
        }
        let detail = "This operation is on a host that the gateway's operator has not named. Nothing was done.";
        Err(Kind::NotImplemented.because(detail))
    }
}

const URL: &str = "UPSTREAM_URL";

fn own_origin(op: &Descriptor) -> Option<String> {
    origin(op.rest()?.server.as_ref()?)
}

fn as_upstream_has_it(served: &Contract) -> Contract {
    let mut contract = served.clone();
    for (op, written) in contract.operations.iter_mut().zip(&served.operations) {
        if let Binding::Bound(rest) = &mut op.bindings.rest {
            rest.auth = Some(served.upstream_auth_of(written).clone());
            rest.server = rest.upstream.server.take().or(rest.server.take());
        }
    }
    contract
}
