//! Where a client connects, as whom, and for how long.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, AUTHORIZATION};
use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::Url;

use crate::Problem;
use crate::contract::problem::Kind;
use crate::contract::{Auth, ServiceInfo};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The settings of a [`Client`](crate::Client).
#[derive(Clone)]
pub struct ClientConfig {
    base_url: String,
    token: Option<String>,
    timeout: Duration,
    /// Sent with every request, beside the credential.
    headers: HeaderMap,
}

pub(super) struct Connection {
    pub http: reqwest::Client,
    /// With no slash at its end.
    pub base_url: String,
    pub credential: HeaderMap,
    pub timeout: Duration,
}

impl ClientConfig {
    /// `base_url` may end in a path, for a service that is nested under a prefix.
    pub fn new(base_url: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            token: None,
            timeout: DEFAULT_TIMEOUT,
            headers: HeaderMap::new(),
        }
    }

    /// Sent as the contract's `auth` says. For `basic` it is `user:password`, or a token alone.
    #[must_use]
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    /// How long one call may take in all. The default is 60 seconds.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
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

    pub(super) fn connect(self, service: &ServiceInfo) -> Result<Connection, Problem> {
        let url = base_url(&self.base_url)?;
        // This fails only when the application has chosen a provider, which then stands.
        #[allow(
            deprecated,
            reason = "the other provider, aws-lc, is far slower to build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let accept = HeaderValue::from_static("application/json, application/problem+json, */*");
        let mut builder = reqwest::Client::builder()
            .user_agent(format!(
                "{}/{}",
                service.name,
                service.version.escape_default()
            ))
            .default_headers(HeaderMap::from_iter([(ACCEPT, accept)]))
            .default_headers(self.headers)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            // Shorter than the whole, so that a server never reached is known as such.
            .connect_timeout(CONNECT_TIMEOUT.min(self.timeout / 2))
            .timeout(self.timeout);
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            // Reading the system's certificates costs milliseconds, and it may have none.
            builder = builder.tls_certs_only([]);
        }
        let http = builder.build().map_err(|error| {
            let cause = super::answer::root_cause(&error);
            Problem::internal(format!("The HTTP client can't start: {cause}"))
        })?;
        Ok(Connection {
            http,
            base_url: url.as_str().trim_end_matches('/').to_owned(),
            credential: credential(&service.auth, self.token.as_deref())?,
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

fn base_url(text: &str) -> Result<Url, Problem> {
    let refuse = |why: &str| Kind::InvalidInput.because(format!("The base URL {why}"));
    let url = Url::parse(text).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| refuse(&format!("`{text}` is no http:// or https:// URL")))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(refuse("can't hold a credential; give it as the token"));
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err(refuse("can't have a query or a fragment"));
    }
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn credential(auth: &Auth, token: Option<&str>) -> Result<HeaderMap, Problem> {
    // A token that was read from a file ends in a line break.
    let Some(token) = token.map(str::trim).filter(|token| !token.is_empty()) else {
        return Ok(HeaderMap::new());
    };
    let (name, text) = match auth {
        Auth::None => return Ok(HeaderMap::new()),
        Auth::Bearer => (AUTHORIZATION, format!("Bearer {token}")),
        Auth::Basic => {
            let colon = if token.contains(':') { "" } else { ":" };
            let encoded = BASE64_STANDARD.encode(format!("{token}{colon}"));
            (AUTHORIZATION, format!("Basic {encoded}"))
        }
        Auth::Header { header, prefix } => {
            let name = HeaderName::try_from(header).map_err(super::answer::damaged)?;
            (name, format!("{} {token}", prefix.trim()).trim().to_owned())
        }
    };
    let mut value = HeaderValue::from_bytes(text.as_bytes())
        .map_err(|_| Kind::Unauthenticated.because("The token holds a control character"))?;
    value.set_sensitive(true);
    Ok(HeaderMap::from_iter([(name, value)]))
}
