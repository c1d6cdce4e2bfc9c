//! Keeps web pages from reaching the service through a visitor's browser.

use std::net::IpAddr;

use http::Uri;
use http::header::{HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;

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

    pub fn check(&self, request: &Parts) -> Result<(), Problem> {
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
        Ok(())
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
        let own = origin.split_once("://").zip(host);
        own.is_some_and(|((_, authority), host)| authority.eq_ignore_ascii_case(host))
            || lists(&self.origins, origin)
    }
}

fn lists(allowed: &[String], wanted: &str) -> bool {
    let mut allowed = allowed.iter().map(|entry| entry.trim_end_matches('/'));
    allowed.any(|entry| entry == "*" || entry.eq_ignore_ascii_case(wanted))
}
