//! Sign-in at an issuer of tokens.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

/// Whose tokens a service takes, and what it reads from them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OAuth {
    pub issuer: String,
    pub audience: String,
    /// The clients whose tokens stand for a person.
    pub people: Vec<String>,
    /// The claim that names the tenant, if there are tenants.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// What the console and the CLI ask for beside the records' scopes, if not `ops:approve`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scopes: Option<Vec<String>>,
    /// The claims that handlers and the policy are shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<String>,
}

impl OAuth {
    /// All that decides who a token's holder is.
    pub fn summary(&self) -> String {
        let mut people = self.people.clone();
        people.sort();
        format!(
            "oauth {} for {}, people [{}], tenant {}",
            self.issuer,
            self.audience,
            people.join(" "),
            self.tenant.as_deref().unwrap_or("none")
        )
    }

    /// What is wrong with the audience, and what to do about it.
    pub fn audience_fault(&self) -> Option<(&'static str, &'static str)> {
        let fault = match () {
            () if !is_scope(&self.audience) => {
                "an audience is printable ASCII, with no space, quote or backslash"
            }
            () if self.people.contains(&self.audience) => {
                "the audience is the id of one of `people`, whose ID tokens have it too"
            }
            () => return None,
        };
        Some((fault, "give the API an audience of its own, best its URL"))
    }

    /// The audience, if it is the service's URL and not just a name.
    pub fn resource(&self) -> Option<&str> {
        Some(&*self.audience).filter(|it| it.starts_with("https://") || it.starts_with("http://"))
    }
}

/// Where OpenID Connect has an issuer's description.
pub fn discovery_url(issuer: &str) -> String {
    format!(
        "{}/.well-known/openid-configuration",
        issuer.trim_end_matches('/')
    )
}

/// Whether nobody on the way can change what comes from this URL: it has TLS, or stays on the machine.
pub fn is_protected(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else {
        return false;
    };
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|it| it.is_ascii_digit()) => host,
        _ => authority,
    };
    !host.is_empty()
        && !host.contains('@')
        && (scheme == "https" || (scheme == "http" && is_loopback(host)))
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Whether OAuth can carry it.
pub fn is_scope(scope: &str) -> bool {
    !scope.is_empty()
        && scope
            .bytes()
            .all(|it| it.is_ascii_graphic() && !b"\"\\".contains(&it))
}
