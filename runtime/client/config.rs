//! Where a client connects, as whom, and for how long.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use http::header::ACCEPT;
use http::{HeaderMap, HeaderValue};
use reqwest::Url;

use super::destination::{Destination, Secrets, base_url, origin};
use super::failures::damaged;
use super::meter::Meter;
use crate::Problem;
use crate::contract::problem::Kind;
use crate::contract::{Contract, ServiceInfo};
use crate::outbound::{self, is_loopback};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the time for which any usual server keeps a connection. A mutation that met the closing of
/// one would have an unknown outcome.
const GATEWAY_IDLE: Duration = Duration::from_secs(1);

/// The settings of a [`Client`](crate::Client).
#[derive(Clone)]
pub struct ClientConfig {
    base_url: String,
    secrets: Secrets,
    /// For the servers that single operations have, by their origins.
    servers: BTreeMap<String, ClientConfig>,
    is_all_here: bool,
    is_gateway: bool,
    timeout: Duration,
    /// Sent with every request, beside the credential.
    headers: HeaderMap,
    pub(crate) meter: Meter,
}

pub(super) struct Connection {
    pub http: reqwest::Client,
    pub main: Destination,
    others: BTreeMap<String, (Url, Secrets)>,
    /// The origins of the contract's `servers`.
    declared: Vec<String>,
    is_all_here: bool,
    is_gateway: bool,
    service: ServiceInfo,
    pub timeout: Duration,
    pub meter: Meter,
}

impl ClientConfig {
    /// `base_url` may end in a path, for a service that is nested under a prefix.
    pub fn new(base_url: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            secrets: Secrets::default(),
            servers: BTreeMap::new(),
            is_all_here: false,
            is_gateway: false,
            timeout: DEFAULT_TIMEOUT,
            headers: HeaderMap::new(),
            meter: Meter::default(),
        }
    }

    /// Sent as the contract's `auth` says. For `basic` it is `user:password`, or a token alone.
    #[must_use]
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.secrets.token = Some(token.into());
        self
    }

    /// Asks `source` for the token before each request, in place of [`token`](Self::token).
    ///
    /// The source keeps its token and refreshes it in time. Its problem is the call's, which is then not sent.
    #[must_use]
    pub fn token_source<F>(mut self, source: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, Problem>> + Send + 'static,
    {
        self.secrets.source = Some(std::sync::Arc::new(move || Box::pin(source())));
        self
    }

    /// A further credential of `auth`, or another alternative: `bearer`, `basic`, or the name of a
    /// header, a query's key or a cookie.
    #[must_use]
    pub fn credential(mut self, name: &str, secret: impl Into<String>) -> Self {
        self.secrets
            .named
            .insert(name.to_ascii_lowercase(), secret.into());
        self
    }

    /// The base URL and the credentials for the operations whose `server` is on the host of `declared`.
    #[must_use]
    pub fn server(mut self, declared: &str, config: Self) -> Self {
        self.servers.insert(
            origin(declared).unwrap_or_else(|| declared.to_owned()),
            config,
        );
        self
    }

    /// Sends every call to the base URL, whatever `server` its binding has.
    pub(crate) fn all_here(mut self) -> Self {
        self.is_all_here = true;
        self
    }

    /// Calls only the hosts that were given here, whatever a record names.
    pub(crate) fn for_a_gateway(mut self) -> Self {
        self.is_gateway = true;
        self
    }

    pub(crate) fn has_secret(&self) -> bool {
        self.secrets.token.is_some() || !self.secrets.named.is_empty()
    }

    /// How long one call may take in all. The default is 60 seconds.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The base URL, with the service's prefix and no slash at its end.
    pub(crate) fn home(&self, service: &ServiceInfo) -> Result<String, Problem> {
        Ok(Destination::new(
            &base_url(&self.base_url)?,
            service.prefix(),
            Secrets::default(),
        )
        .base_url)
    }

    pub(crate) fn is_local(&self) -> bool {
        Url::parse(&self.base_url).is_ok_and(|url| is_loopback(&url))
    }

    /// Marks every call as an agent's.
    pub(crate) fn for_an_agent(mut self) -> Self {
        let mark = HeaderValue::from_static("true");
        self.headers.insert(crate::wire::MARK, mark);
        self
    }

    pub(super) fn connect(self, contract: &Contract) -> Result<Connection, Problem> {
        let url = base_url(&self.base_url)?;
        let others = self.servers.into_iter().map(|(declared, it)| {
            base_url(&declared)?;
            Ok((declared, (base_url(&it.base_url)?, it.secrets)))
        });
        let others: BTreeMap<_, _> = others.collect::<Result<_, Problem>>()?;
        let service = &contract.service;
        let stays = self.is_all_here
            || contract
                .operations
                .iter()
                .filter_map(|op| op.rest())
                .all(|it| it.server.is_none());
        let accept = HeaderValue::from_static("application/json, application/problem+json, */*");
        let mut builder = outbound::builder()
            .user_agent(format!(
                "{}/{}",
                service.name,
                service.version.escape_default()
            ))
            .default_headers(HeaderMap::from_iter([(ACCEPT, accept)]))
            .default_headers(self.headers)
            // Shorter than the whole, so that a server never reached is known as such.
            .connect_timeout(CONNECT_TIMEOUT.min(self.timeout / 2))
            .timeout(self.timeout);
        if self.is_gateway {
            builder = builder.pool_idle_timeout(GATEWAY_IDLE);
        }
        // A proxy would read a gateway's credential, and answer for an upstream that is down.
        let has_plain = others
            .values()
            .map(|it| &it.0)
            .chain([&url])
            .any(|it| it.scheme() == "http");
        if is_loopback(&url) || (self.is_gateway && has_plain) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" && stays {
            // Reading the system's certificates costs milliseconds, and it may have none.
            builder = builder.tls_certs_only([]);
        }
        let http = builder.build().map_err(|error| {
            let cause = outbound::root_cause(&error);
            Problem::internal(format!("The HTTP client can't start: {cause}"))
        })?;
        Ok(Connection {
            http,
            meter: self.meter,
            main: Destination::new(&url, service.prefix(), self.secrets),
            others,
            declared: service.servers.iter().filter_map(|it| origin(it)).collect(),
            is_all_here: self.is_all_here,
            is_gateway: self.is_gateway,
            service: service.clone(),
            timeout: self.timeout,
        })
    }
}

impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientConfig")
            .field("base_url", &self.base_url)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

impl Connection {
    /// Where an operation is called whose binding has this `server`, or none.
    pub fn destination(&self, server: Option<&str>) -> Result<Cow<'_, Destination>, Problem> {
        let Some(server) = server.filter(|_| !self.is_all_here) else {
            return Ok(Cow::Borrowed(&self.main));
        };
        let home = self.main.url("")?;
        let own = home.join(server).map_err(damaged)?;
        let (theirs, ours) = (
            own.origin().ascii_serialization(),
            home.origin().ascii_serialization(),
        );
        let may_be_real = self.declared.is_empty() && (is_loopback(&own) || !is_loopback(&home));
        Ok(Cow::Owned(match self.others.get(&theirs) {
            Some((url, secrets)) => {
                Destination::new(url, own.path().trim_end_matches('/'), secrets.clone())
            }
            None if theirs == ours || self.declared.contains(&theirs) => {
                let mut moved = home;
                moved.set_path(own.path());
                Destination::new(&moved, "", self.main.secrets.clone())
            }
            None if !self.is_gateway && (may_be_real || self.declared.contains(&ours)) => {
                Destination::new(&own, "", Secrets::default())
            }
            // A call that is meant for a test server must not reach the real one.
            None => {
                return Err(Kind::InvalidInput.because(format!(
                    "This operation has a server of its own, {server}, and the base URL is none of the contract's. Say where that server is: `{}`, or `ClientConfig::server`",
                    self.service.variable(&variable_for("BASE_URL", &theirs)),
                )));
            }
        }))
    }
}

/// The end of a variable's name, for a credential's name or a server's origin.
pub(crate) fn variable_for(kind: &str, name: &str) -> String {
    let name = name
        .split_once("://")
        .map_or(name, |(_, host)| host)
        .to_ascii_uppercase();
    format!(
        "{kind}_{}",
        name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
    )
}
