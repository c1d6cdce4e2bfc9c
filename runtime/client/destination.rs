//! Where a request goes, and the credentials that go with it.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::BoxFuture;
use http::header::COOKIE;
use http::{HeaderName, HeaderValue};
use reqwest::{Request, Url};

use super::failures::damaged;
use crate::Problem;
use crate::contract::Auth;
use crate::contract::problem::Kind;
use crate::wire::{self, headers};

type TokenSource = dyn Fn() -> BoxFuture<'static, Result<String, Problem>> + Send + Sync;

/// What a caller has for one server.
#[derive(Clone, Default)]
pub(super) struct Secrets {
    pub token: Option<String>,
    pub source: Option<Arc<TokenSource>>,
    /// By their names in lower case.
    pub named: BTreeMap<String, String>,
}

#[derive(Clone)]
pub(super) struct Destination {
    /// With no slash at its end.
    pub base_url: String,
    pub secrets: Secrets,
}

pub(super) fn base_url(text: &str) -> Result<Url, Problem> {
    let refuse = |why: &str| Kind::InvalidInput.because(format!("The base URL {why}"));
    let url = Url::parse(text).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    // What comes before an `@` may be a password.
    let shown = text.rsplit('@').next().unwrap_or_default();
    let url = url.ok_or_else(|| refuse(&format!("`{shown}` is no http:// or https:// URL")))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(refuse("can't hold a credential; give it as the token"));
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err(refuse("can't have a query or a fragment"));
    }
    Ok(url)
}

/// What tells one server from another: its scheme, host and port.
pub(crate) fn origin(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.origin().ascii_serialization())
}

impl Destination {
    /// `prefix` is added unless the URL ends in it.
    pub fn new(url: &Url, prefix: &str, secrets: Secrets) -> Self {
        let whole = url.as_str().trim_end_matches('/');
        let has_it = url.path().trim_end_matches('/').ends_with(prefix);
        Self {
            base_url: format!("{whole}{}", if has_it { "" } else { prefix }),
            secrets,
        }
    }

    pub fn url(&self, target: &str) -> Result<Url, Problem> {
        let url = format!("{}{target}", self.base_url).parse();
        url.map_err(|error| Problem::invalid_input("", format!("{error}")))
    }
}

impl Secrets {
    /// Adds the token that the source gives now, if there is a source.
    pub async fn add_fresh(
        &self,
        request: &mut Request,
        auth: &Auth,
        service: &Auth,
    ) -> Result<(), Problem> {
        match &self.source {
            Some(source) => Self::sourced(source().await?, service).add_to(request, auth, None),
            None => Ok(()),
        }
    }

    /// An issuer's token is a bearer token, whichever scheme comes first.
    pub fn sourced(token: String, service: &Auth) -> Self {
        match service.oauth() {
            Some(_) => Self {
                named: [(Auth::Bearer.name().to_owned(), token)].into(),
                ..Self::default()
            },
            None => Self {
                token: Some(token),
                ..Self::default()
            },
        }
    }

    /// Each credential that has a name goes where that name says, and the token in the first scheme.
    ///
    /// With `shown`, that text stands in for one in the query. A header is marked as sensitive.
    pub fn add_to(
        &self,
        request: &mut Request,
        auth: &Auth,
        shown: Option<&str>,
    ) -> Result<(), Problem> {
        let mut done = Vec::new();
        for (position, scheme) in auth.schemes().enumerate() {
            let own = self.named.get(&scheme.name().to_ascii_lowercase());
            // One that was read from a file ends in a line break.
            let secret = own
                .or(self
                    .token
                    .as_ref()
                    .filter(|_| position == 0 && self.source.is_none()))
                .map(|it| it.trim());
            let Some(secret) = secret.filter(|it| !it.is_empty() && !done.contains(&scheme)) else {
                continue;
            };
            done.push(scheme);
            let text = match scheme {
                Auth::None | Auth::All { .. } | Auth::Any { .. } => continue,
                Auth::Query { query } => {
                    let pair = wire::pair(query, shown.unwrap_or(secret));
                    let others = request.url().query().unwrap_or_default().split('&');
                    let others = others
                        .filter(|it| !it.is_empty() && !it.starts_with(&wire::pair(query, "")));
                    let whole = Vec::from_iter(others.chain([&*pair])).join("&");
                    request.url_mut().set_query(Some(&whole));
                    continue;
                }
                Auth::Bearer | Auth::Oauth(_) => format!("Bearer {secret}"),
                Auth::Basic => {
                    let colon = if secret.contains(':') { "" } else { ":" };
                    format!(
                        "Basic {}",
                        BASE64_STANDARD.encode(format!("{secret}{colon}"))
                    )
                }
                Auth::Header { prefix, .. } => {
                    format!("{} {secret}", prefix.trim()).trim().to_owned()
                }
                Auth::Cookie { cookie } => {
                    let own = format!("{cookie}={}", headers::cookie_value(secret));
                    Vec::from_iter(
                        headers::lines(request.headers(), COOKIE.as_str()).chain([&*own]),
                    )
                    .join("; ")
                }
            };
            let name =
                HeaderName::try_from(scheme.header().unwrap_or_default()).map_err(damaged)?;
            let mut value = HeaderValue::from_bytes(text.as_bytes()).map_err(|_| {
                Kind::Unauthenticated.because("The token holds a control character")
            })?;
            value.set_sensitive(true);
            request.headers_mut().insert(name, value);
        }
        Ok(())
    }
}
