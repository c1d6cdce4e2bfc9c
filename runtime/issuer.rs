//! An issuer of tokens, as the server and the CLI both find and ask it.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, StatusCode, Url};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::oauth::{discovery_url, is_protected};
use crate::json::{LONGEST_NAME, clip};
use crate::outbound::{self, root_cause};

pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
const LARGEST_ANSWER: usize = 1 << 20;

pub(crate) struct Issuer {
    /// As its tokens spell it.
    pub name: String,
    url: Url,
    pub http: Client,
}

/// What an issuer says of itself.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Endpoints {
    pub issuer: String,
    pub jwks_uri: String,
    pub authorization_endpoint: Option<String>,
    pub token_endpoint: Option<String>,
    pub device_authorization_endpoint: Option<String>,
    pub revocation_endpoint: Option<String>,
    pub scopes_supported: Option<Vec<String>>,
}

/// What a service says of itself, as in RFC 9728.
#[derive(Serialize, Deserialize)]
pub(crate) struct Resource {
    pub resource: String,
    #[serde(default)]
    pub resource_name: String,
    pub authorization_servers: Vec<String>,
    #[serde(default)]
    pub bearer_methods_supported: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes_supported: Vec<String>,
    /// If tokens have a name as their audience, and not `resource`.
    #[serde(rename = "opgen_audience", skip_serializing_if = "Option::is_none")]
    pub audience: Option<String>,
    #[serde(rename = "opgen_people", skip_serializing_if = "Option::is_none")]
    pub people: Option<People>,
}

/// How a person signs in: the ids of two clients, and what they ask for.
#[derive(Serialize, Deserialize)]
pub(crate) struct People {
    pub console: String,
    /// The one of its addresses that the issuer leads back to.
    pub console_url: String,
    pub cli: String,
    pub scopes: Vec<String>,
}

impl Issuer {
    pub fn new(name: &str) -> Result<Self, String> {
        let url = Url::parse(name)
            .ok()
            .filter(|it| is_protected(name) && it.query().or(it.fragment()).is_none());
        let url = url
            .ok_or("an issuer is an https:// URL, or an http:// one on loopback, with no query")?;
        Ok(Self {
            name: name.to_owned(),
            http: outbound::client_for(&url, PATIENCE)?,
            url,
        })
    }

    /// By OpenID Connect's discovery, or else that of RFC 8414.
    pub async fn discover(&self) -> Result<Endpoints, String> {
        let (origin, path) = (
            self.url.origin().ascii_serialization(),
            self.url.path().trim_end_matches('/'),
        );
        let mut found = ask(self.http.get(discovery_url(&self.name))).await?;
        if found.1.get("issuer").is_none() && !found.0.is_server_error() {
            found = ask(self.http.get(format!(
                "{origin}/.well-known/oauth-authorization-server{path}"
            )))
            .await?;
        }
        let (status, described) = found;
        let endpoints = Endpoints::deserialize(described)
            .ok()
            .filter(|_| status.is_success());
        let endpoints = endpoints.ok_or_else(|| {
            format!("it has no description with `issuer` and `jwks_uri` (status {status})")
        })?;
        if endpoints.issuer != self.name {
            let own = clip(&endpoints.issuer, LONGEST_NAME);
            return Err(format!(
                "it calls itself {own:?}, and `issuer` must be spelt the same"
            ));
        }
        let others = [
            &endpoints.authorization_endpoint,
            &endpoints.token_endpoint,
            &endpoints.device_authorization_endpoint,
            &endpoints.revocation_endpoint,
        ];
        let is_safe = |url: &String| {
            is_protected(url) && (url.starts_with("https:") || self.url.scheme() == "http")
        };
        let are_safe = others
            .into_iter()
            .flatten()
            .chain([&endpoints.jwks_uri])
            .all(is_safe);
        are_safe
            .then_some(endpoints)
            .ok_or_else(|| "one of its endpoints is no https:// URL".into())
    }
}

/// The status and the JSON of an answer. A body that is no JSON is `null`.
pub(crate) async fn ask(request: RequestBuilder) -> Result<(StatusCode, Value), String> {
    let asking = request.header("accept", "application/json").send();
    let (mut response, mut body) = (asking.await.map_err(|it| root_cause(&it))?, Vec::new());
    while let Some(piece) = response.chunk().await.map_err(|it| root_cause(&it))? {
        body.extend_from_slice(&piece);
        if body.len() > LARGEST_ANSWER {
            return Err(format!("its answer has more than {LARGEST_ANSWER} bytes"));
        }
    }
    Ok((
        response.status(),
        serde_json::from_slice(&body).unwrap_or_default(),
    ))
}
