//! Keeps web pages from reaching the service through a visitor's browser.

use std::net::IpAddr;

use axum::response::{IntoResponse, Response};
use http::header::{self, HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderValue, Method, StatusCode, Uri};

use crate::Problem;

/// The host names and foreign origins that the service answers.
#[derive(Clone, Default)]
pub(crate) struct Guard {
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
}

impl Guard {
    pub fn with_servers(mut self, servers: &[String]) -> Self {
        let urls = servers.iter().filter_map(|url| url.parse::<Uri>().ok());
        (self.hosts).extend(urls.filter_map(|url| url.host().map(str::to_owned)));
        self
    }

    /// Refuses the request, or gives its origin if that is a foreign one which is allowed.
    pub fn check(&self, request: &Parts) -> Result<Option<HeaderValue>, Problem> {
        let host = match request.headers.get(HOST) {
            Some(host) => Some(host.to_str().unwrap_or_default()),
            None => request.uri.authority().map(Authority::as_str),
        };
        if host.is_some_and(|host| !self.allows_host(host)) {
            return Err(Problem::forbidden(
                "The server does not answer to this host name. Its operator can add it with \
                 --allow-host.",
            ));
        }
        let mut origins = request.headers.get_all(ORIGIN).iter();
        if !origins.all(|origin| self.allows_origin(origin.to_str().unwrap_or_default(), host)) {
            return Err(Problem::forbidden(
                "The server does not answer pages of this origin. Its operator can add it with \
                 --allow-origin.",
            ));
        }
        let is_listed = |it: &&HeaderValue| lists(&self.origins, it.to_str().unwrap_or_default());
        Ok(request.headers.get(ORIGIN).filter(is_listed).cloned())
    }

    /// DNS rebinding needs a name that a stranger controls, so an address is always safe.
    fn allows_host(&self, authority: &str) -> bool {
        let name = match authority.rsplit_once(':') {
            Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name,
            _ => authority,
        };
        name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || lists(&self.hosts, name)
            || lists(&self.hosts, authority)
    }

    fn allows_origin(&self, origin: &str, host: Option<&str>) -> bool {
        is_of(origin, host) || lists(&self.origins, origin)
    }
}

fn is_of(origin: &str, host: Option<&str>) -> bool {
    let own = origin.split_once("://").zip(host);
    own.is_some_and(|((_, authority), host)| authority.eq_ignore_ascii_case(host))
}

/// Whether the request is from a page of the service's own.
pub(super) fn is_own_origin(request: &Parts) -> bool {
    let text = |name| crate::wire::headers::text(&request.headers, name);
    is_of(text(ORIGIN), Some(text(HOST)))
}

/// Whether another origin's page has the browser load it, as an image or a script, which has no `Origin`.
pub(super) fn is_embedded_elsewhere(request: &Parts) -> bool {
    let text = |name| crate::wire::headers::text(&request.headers, name);
    matches!(text("sec-fetch-site"), "cross-site" | "same-site")
        && text("sec-fetch-dest") != "document"
}

/// The answer to a browser that asks whether a page of an allowed origin may send a request.
pub(super) fn preflight(request: &Parts) -> Option<Response> {
    let method = request.headers.get(header::ACCESS_CONTROL_REQUEST_METHOD);
    let method = method.filter(|_| request.method == Method::OPTIONS)?;
    let mut response = StatusCode::NO_CONTENT.into_response();
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, method.clone());
    if let Some(wanted) = request.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    Some(response)
}

/// Lets a page of `origin` read the response. It may send a token, but never the visitor's cookies.
pub(super) fn share(response: &mut Response, origin: HeaderValue) {
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    let all = HeaderValue::from_static("*");
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, all);
    headers.append(header::VARY, HeaderValue::from_name(ORIGIN));
}

fn lists(allowed: &[String], wanted: &str) -> bool {
    let mut allowed = allowed.iter().map(|entry| entry.trim_end_matches('/'));
    allowed.any(|entry| entry == "*" || entry.eq_ignore_ascii_case(wanted))
}
