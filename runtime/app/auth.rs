//! How a request's credentials become a caller.

use async_trait::async_trait;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{Extensions, HeaderMap};

use crate::contract::Auth;
use crate::{Caller, Problem};

/// Identifies callers. Write its methods as plain `async fn`.
pub trait Authenticator: Send + Sync + 'static {
    /// The caller of a request, or `None` if it has no valid credential.
    fn authenticate(
        &self,
        credentials: &Credentials<'_>,
    ) -> impl Future<Output = Result<Option<Caller>, Problem>> + Send;

    /// The caller that [`Caller::credential_id`] stands for now, or `None` if it was revoked.
    ///
    /// It is asked before each attempt of a task, and about the parent of a code-mode token: when
    /// one is made, and at each request that presents it.
    fn lookup(
        &self,
        credential_id: &str,
    ) -> impl Future<Output = Result<Option<Caller>, Problem>> + Send;
}

/// What a request offers to say who sent it.
pub struct Credentials<'a> {
    /// Those of the first alternative that the request meets, by name. The first is the token.
    found: Vec<(&'a str, String)>,
    /// The bearer token, where an issuer's will do. An application's authenticator is not shown it for that.
    pub(crate) for_issuer: Option<String>,
    /// Whether anything else will do.
    pub(crate) takes_others: bool,
    headers: &'a HeaderMap,
    extensions: &'a Extensions,
}

impl<'a> Credentials<'a> {
    pub(crate) fn of_request(auth: &'a Auth, request: &'a http::request::Parts) -> Self {
        let mut alternatives = auth.alternatives();
        alternatives.retain(|it| !matches!(it, [Auth::Oauth(_)]));
        let takes_others = !alternatives.is_empty() || *auth == Auth::None;
        // A header with no prefix would take `Bearer` for a part of its token.
        alternatives.sort_by_key(|it| matches!(it, [Auth::Header { header, prefix }] if prefix.is_empty() && AUTHORIZATION == **header));
        let found = alternatives.into_iter().find_map(|schemes| {
            schemes
                .iter()
                .map(|it| Some((it.name(), token(it, request)?)))
                .collect()
        });
        Self {
            found: found.unwrap_or_default(),
            for_issuer: auth.oauth().and_then(|_| token(&Auth::Bearer, request)),
            takes_others,
            headers: &request.headers,
            extensions: &request.extensions,
        }
    }

    /// A token that came in no request.
    pub(crate) fn with_token(
        auth: &Auth,
        token: Option<String>,
        request: &'a http::request::Parts,
    ) -> Self {
        let takes_others = !matches!(auth, Auth::Oauth(_));
        Self {
            for_issuer: auth.oauth().and(token.clone()),
            found: Vec::from_iter(token.filter(|_| takes_others).map(|it| ("", it))),
            takes_others,
            headers: &request.headers,
            extensions: &request.extensions,
        }
    }

    /// The token, from where the `auth` setting puts it, or from `<NAME>_TOKEN` on stdio.
    ///
    /// With `basic` it is `user:password`.
    pub fn token(&self) -> Option<&str> {
        Some(&self.found.first()?.1)
    }

    /// The token, whoever is to judge it.
    pub(crate) fn any_token(&self) -> Option<&str> {
        self.token().or(self.for_issuer.as_deref())
    }

    /// One credential of the alternative that the request met: `bearer`, `basic`, or the name of
    /// a header, a query's key or a cookie.
    pub fn get(&self, name: &str) -> Option<&str> {
        Some(
            &self
                .found
                .iter()
                .find(|it| it.0.eq_ignore_ascii_case(name))?
                .1,
        )
    }

    /// The request's headers. There are none on stdio.
    pub fn headers(&self) -> &HeaderMap {
        self.headers
    }

    /// What the application's middleware attached to the request.
    pub fn extensions(&self) -> &Extensions {
        self.extensions
    }
}

fn token(auth: &Auth, request: &http::request::Parts) -> Option<String> {
    let headers = &request.headers;
    let after = |header: &str, prefix: &str| {
        let value = headers.get(header)?.to_str().ok()?;
        let (start, rest) = value.split_at_checked(prefix.len())?;
        let parted = prefix.is_empty() || rest.starts_with(' ');
        (parted && start.eq_ignore_ascii_case(prefix)).then(|| rest.trim().to_owned())
    };
    match auth {
        Auth::None | Auth::All { .. } | Auth::Any { .. } => None,
        Auth::Query { query } => {
            let mut pairs = form_urlencoded::parse(request.uri.query()?.as_bytes());
            Some(pairs.find(|(key, _)| key == query)?.1.into_owned())
        }
        Auth::Cookie { cookie } => {
            let escaped = crate::wire::headers::cookie(headers, cookie)?;
            Some(
                percent_encoding::percent_decode_str(escaped)
                    .decode_utf8()
                    .ok()?
                    .into(),
            )
        }
        Auth::Bearer | Auth::Oauth(_) => after(AUTHORIZATION.as_str(), "Bearer"),
        Auth::Basic => {
            let encoded = after(AUTHORIZATION.as_str(), "Basic")?;
            String::from_utf8(STANDARD.decode(encoded).ok()?).ok()
        }
        Auth::Header { header, prefix } => after(header, prefix),
    }
    .filter(|token| !token.is_empty())
}

/// [`Authenticator`] as a trait object.
#[async_trait]
pub(crate) trait AnyAuthenticator: Send + Sync {
    async fn caller_of(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem>;
    async fn holder_of(&self, credential_id: &str) -> Result<Option<Caller>, Problem>;
}

#[async_trait]
impl<A: Authenticator> AnyAuthenticator for A {
    async fn caller_of(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        self.authenticate(credentials).await
    }

    async fn holder_of(&self, credential_id: &str) -> Result<Option<Caller>, Problem> {
        self.lookup(credential_id).await
    }
}

/// Takes every request to be from one caller.
pub(crate) struct Everyone(pub Caller);

impl Authenticator for Everyone {
    async fn authenticate(&self, _: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        Ok(Some(self.0.clone()))
    }

    async fn lookup(&self, credential_id: &str) -> Result<Option<Caller>, Problem> {
        Ok((credential_id == self.0.credential_id()).then(|| self.0.clone()))
    }
}
