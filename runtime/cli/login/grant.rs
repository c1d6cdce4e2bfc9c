//! A person's tokens, and the requests that get, refresh and revoke them.

use std::time::Duration;

use chrono::Utc;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cli::console::usage;
use crate::contract::problem::Kind;
use crate::issuer::{self, Endpoints};
use crate::json::{LONGEST_TEXT, clip};
use crate::{Problem, outbound};

/// A refresh that is given up may have used up the refresh token, so it gets long.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long before its expiry a token is replaced, unless that is over half its life.
const MARGIN_SECONDS: i64 = 30;
const MOST_REPLACED: usize = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Login {
    pub issuer: String,
    token_endpoint: String,
    revocation_endpoint: Option<String>,
    client: String,
    /// As in RFC 8707.
    resource: Option<String>,
    pub access_token: String,
    refresh_token: Option<String>,
    /// The refresh tokens of earlier logins. An issuer may end this one with them, so they stay until it ends.
    #[serde(default)]
    replaced: Vec<String>,
    /// Both in seconds since 1970.
    refresh_at: Option<i64>,
    expires_at: Option<i64>,
}

/// A sign-in that has yet to happen.
pub(super) struct Asking {
    pub login: Login,
    pub endpoints: Endpoints,
    pub audience: String,
    pub scope: String,
    /// Whether it asks for a refresh token by a scope.
    pub stays: bool,
}

/// What an issuer has refused with.
pub(super) struct Refusal {
    pub code: String,
    description: String,
}

impl Refusal {
    pub fn new(code: &str, description: Option<&str>) -> Self {
        Self {
            code: code.to_owned(),
            description: description.map(|it| format!(": {it}")).unwrap_or_default(),
        }
    }

    pub fn problem(&self) -> Problem {
        let said = format!("{}{}", self.code, self.description);
        Kind::Unauthenticated.because(format!(
            "The issuer has refused ({}). Run `ops login` again, or `ops logout`",
            clip(&said, LONGEST_TEXT)
        ))
    }
}

pub(super) fn unreached(issuer: &str, cause: &str) -> Problem {
    Problem::unavailable(format!("The issuer {issuer} can't be used: {cause}"))
}

impl Asking {
    /// Some issuers know `resource`, and some `audience`.
    pub fn parameters(&self) -> Vec<(&str, &str)> {
        let own = [("audience", &*self.audience), ("scope", &self.scope)];
        own.into_iter()
            .chain(self.login.resource())
            .filter(|it| !it.1.is_empty())
            .collect()
    }
}

impl Login {
    pub fn new(
        endpoints: &Endpoints,
        client: &str,
        resource: Option<String>,
    ) -> Result<Self, Problem> {
        Ok(Self {
            issuer: endpoints.issuer.clone(),
            token_endpoint: endpoints
                .token_endpoint
                .clone()
                .ok_or_else(|| usage("The issuer has no `token_endpoint`"))?,
            revocation_endpoint: endpoints.revocation_endpoint.clone(),
            client: client.to_owned(),
            resource,
            ..Self::default()
        })
    }

    pub fn client(&self) -> (&str, &str) {
        ("client_id", &self.client)
    }

    fn resource(&self) -> Option<(&str, &str)> {
        Some(("resource", self.resource.as_deref()?))
    }

    /// Sends a form as this client. The outer error is that the issuer gave no verdict.
    pub async fn post(
        &self,
        url: &str,
        form: &[(&str, &str)],
    ) -> Result<Result<Value, Refusal>, Problem> {
        let body = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(form.iter().chain([&self.client()]))
            .finish();
        let asking = async {
            let url = url.parse::<reqwest::Url>().map_err(|it| it.to_string())?;
            let request = outbound::client_for(&url, PATIENCE)?.post(url);
            issuer::ask(
                request
                    .header("content-type", "application/x-www-form-urlencoded")
                    .body(body),
            )
            .await
        };
        let (status, answer) = asking.await.map_err(|it| unreached(&self.issuer, &it))?;
        match answer["error"].as_str() {
            Some(code) if !status.is_server_error() => Ok(Err(Refusal::new(
                code,
                answer["error_description"].as_str(),
            ))),
            _ if status.is_success() => Ok(Ok(answer)),
            _ => Err(unreached(&self.issuer, &format!("it answered {status}"))),
        }
    }

    /// The login with the tokens that `grant` gives.
    pub async fn redeem(&self, grant: &[(&str, &str)]) -> Result<Result<Self, Refusal>, Problem> {
        let (form, now) = (
            Vec::from_iter(grant.iter().copied().chain(self.resource())),
            Utc::now().timestamp(),
        );
        let answer = match self.post(&self.token_endpoint, &form).await? {
            Ok(answer) => answer,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let text = |name| answer[name].as_str().map(str::to_owned);
        let life = answer["expires_in"]
            .as_i64()
            .or_else(|| text("expires_in")?.parse().ok())
            .map(|it| it.max(0));
        Ok(Ok(Self {
            access_token: text("access_token")
                .ok_or_else(|| unreached(&self.issuer, "it gave no token"))?,
            refresh_token: text("refresh_token").or(self.refresh_token.clone()),
            refresh_at: life.map(|it| now.saturating_add(it - MARGIN_SECONDS.min(it / 2))),
            expires_at: life.map(|it| now.saturating_add(it)),
            ..self.clone()
        }))
    }

    pub fn succeed(&mut self, earlier: Option<Self>) {
        if let Some(earlier) =
            earlier.filter(|it| (&it.issuer, &it.client) == (&self.issuer, &self.client))
        {
            self.replaced = earlier
                .refresh_token
                .into_iter()
                .chain(earlier.replaced)
                .take(MOST_REPLACED)
                .collect();
        }
    }

    pub fn is_due(&self) -> bool {
        self.refresh_at
            .is_some_and(|it| it <= Utc::now().timestamp())
    }

    pub fn has_expired(&self) -> bool {
        self.expires_at
            .is_some_and(|it| it <= Utc::now().timestamp())
    }

    pub async fn refreshed(&self) -> Result<Self, Problem> {
        let token = self.refresh_token.as_ref().ok_or_else(|| {
            Kind::Unauthenticated
                .because("The login has expired. Run `ops login` again, or `ops logout`")
        })?;
        self.redeem(&[("grant_type", "refresh_token"), ("refresh_token", token)])
            .await?
            .map_err(|it| it.problem())
    }

    /// Says whether the issuer has taken the refresh tokens back.
    pub async fn revoke(&self) -> bool {
        let Some(url) = &self.revocation_endpoint else {
            return false;
        };
        let revoke = async |token: &String| {
            matches!(
                self.post(
                    url,
                    &[("token", token), ("token_type_hint", "refresh_token")]
                )
                .await,
                Ok(Ok(_))
            )
        };
        let answers = join_all(self.refresh_token.iter().chain(&self.replaced).map(revoke)).await;
        !answers.is_empty() && answers.into_iter().all(|it| it)
    }
}
