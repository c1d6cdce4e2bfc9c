//! Where callers find the service, for the links that it gives out.

use http::Uri;
use http::request::Parts;

use super::start_error::StartError;
use crate::contract::names::CONSOLE;
use crate::contract::{OAuth, ServiceInfo};
use crate::wire::headers;

#[derive(Clone, Default)]
pub(crate) struct Address {
    /// What the operator has said.
    stated: Option<String>,
    /// If that is a URL. Only its origin counts, since its path may be that of MCP.
    audience: Option<Uri>,
    servers: Vec<Uri>,
    prefix: String,
    has_console: bool,
}

impl Address {
    pub fn new(
        stated: Option<String>,
        info: &ServiceInfo,
        oauth: Option<&OAuth>,
        has_console: bool,
    ) -> Result<Self, StartError> {
        let parsed = |url: &str| {
            let uri = url
                .parse::<Uri>()
                .ok()
                .filter(|_| !url.contains(['?', '#', '@', '"', '\\']))?;
            matches!(uri.scheme_str(), Some("http" | "https")).then_some(uri)
        };

        if stated.as_deref().is_some_and(|it| parsed(it).is_none()) {
            return Err(StartError(
                "the public URL is `http://` or `https://`, a host, and a path if there is one"
                    .into(),
            ));
        }
        Ok(Self {
            stated: stated.map(|it| it.trim_end_matches('/').to_owned()),
            audience: oauth.and_then(|it| parsed(it.resource()?)),
            servers: info.servers.iter().filter_map(|it| parsed(it)).collect(),
            prefix: info.prefix().to_owned(),
            has_console,
        })
    }

    /// The names that the operator has given the service.
    pub fn hosts(&self) -> Vec<String> {
        let stated = self.stated.as_ref().and_then(|it| it.parse::<Uri>().ok());
        stated
            .iter()
            .chain(&self.audience)
            .filter_map(|it| Some(it.host()?.to_owned()))
            .collect()
    }

    /// With no slash at its end. `request` has passed the guard, and comes with its path's prefix.
    ///
    /// What a request says of the host goes only into its own answer. `servers` alone are no guide,
    /// since they name other deployments too.
    pub fn base(&self, request: Option<(&Parts, &str)>) -> Option<String> {
        if self.stated.is_some() {
            return self.stated.clone();
        }
        let (host, is_secure, nest) = match request {
            Some((head, nest)) => {
                let text = |name| headers::text(&head.headers, name);
                (
                    text("host").parse().ok()?,
                    text("x-forwarded-proto").starts_with("https"),
                    nest,
                )
            }
            None => (self.audience.as_ref()?.authority()?.clone(), false, ""),
        };
        let is_here = |uri: &&Uri| uri.authority() == Some(&host);
        let server = self.servers.iter().find(is_here);
        let known = server
            .or(self.audience.as_ref().filter(is_here))
            .and_then(Uri::scheme_str);
        let scheme = known.unwrap_or(if is_secure { "https" } else { "http" });
        // The service answers without its prefix too, but all links must lead to one console.
        let own = format!(
            "{}{}",
            nest.strip_suffix(&self.prefix).unwrap_or(nest),
            self.prefix
        );
        let path = server
            .map(|it| it.path().trim_end_matches('/'))
            .filter(|it| !it.is_empty());
        Some(format!("{scheme}://{host}{}", path.unwrap_or(&own)))
    }

    /// The approval's page in the console. Whoever opens it has to sign in.
    pub fn approval(&self, request: Option<(&Parts, &str)>, id: &str) -> Option<String> {
        let base = self.base(request).filter(|_| self.has_console)?;
        Some(format!("{base}{CONSOLE}#/approvals/{id}"))
    }
}
