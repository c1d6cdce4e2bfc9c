//! Where a request carries its credentials.

use serde::{Deserialize, Serialize};

use super::oauth::OAuth;

/// How a token travels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "scheme", rename_all = "snake_case")]
pub enum Auth {
    None,
    Bearer,
    Basic,
    /// A bearer token of an issuer's.
    Oauth(Box<OAuth>),
    /// The header's value is `prefix`, a space if there is a prefix, and the token.
    Header {
        header: String,
        prefix: String,
    },
    Query {
        query: String,
    },
    Cookie {
        cookie: String,
    },
    /// Several credentials at once, of which the first is the token. Each is a single scheme.
    All {
        all: Vec<Auth>,
    },
    /// Alternatives, none of which is a list of them.
    Any {
        any: Vec<Auth>,
    },
}

impl Auth {
    /// Each set of single schemes that will do.
    pub fn alternatives(&self) -> Vec<&[Self]> {
        match self {
            Self::None => Vec::new(),
            Self::Any { any } => any.iter().flat_map(Self::alternatives).collect(),
            Self::All { all } => vec![all],
            single => vec![std::slice::from_ref(single)],
        }
    }

    /// Every single scheme, the token's first.
    pub fn schemes(&self) -> impl Iterator<Item = &Self> {
        self.alternatives().into_iter().flatten()
    }

    /// What clients and authenticators call a single scheme's credential.
    pub fn name(&self) -> &str {
        match self {
            Self::Bearer | Self::Oauth(_) => "bearer",
            Self::Basic => "basic",
            Self::Header { header: name, .. }
            | Self::Query { query: name }
            | Self::Cookie { cookie: name } => name,
            Self::None | Self::All { .. } | Self::Any { .. } => "",
        }
    }

    /// The request header that a single scheme takes up.
    pub fn header(&self) -> Option<&str> {
        match self {
            Self::Bearer | Self::Basic | Self::Oauth(_) => Some("authorization"),
            Self::Header { header, .. } => Some(header),
            Self::Cookie { .. } => Some("cookie"),
            Self::None | Self::Query { .. } | Self::All { .. } | Self::Any { .. } => None,
        }
    }

    pub fn oauth(&self) -> Option<&OAuth> {
        self.schemes().find_map(|it| match it {
            Self::Oauth(oauth) => Some(&**oauth),
            _ => None,
        })
    }

    pub fn takes_query(&self, key: &str) -> bool {
        self.schemes()
            .any(|it| matches!(it, Self::Query { query } if query == key))
    }

    pub fn takes_cookie(&self, name: &str) -> bool {
        self.schemes()
            .any(|it| matches!(it, Self::Cookie { cookie } if cookie == name))
    }

    /// On one line, as a lock and a report have it.
    pub fn summary(&self) -> String {
        let joined = |parts: &[Self], by| Vec::from_iter(parts.iter().map(Self::summary)).join(by);
        match self {
            Self::None => "none".to_owned(),
            Self::Bearer | Self::Basic => self.name().to_owned(),
            Self::Oauth(oauth) => oauth.summary(),
            Self::Header { header, prefix } => format!("{header}: {prefix}").trim_end().to_owned(),
            Self::Query { query } => format!("query {query}"),
            Self::Cookie { cookie } => format!("cookie {cookie}"),
            Self::All { all } => joined(all, " and "),
            Self::Any { any } => joined(any, " or "),
        }
    }
}
