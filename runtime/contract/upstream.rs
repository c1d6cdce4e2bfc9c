//! How a gateway reaches the API that it stands in front of.

use serde::{Deserialize, Serialize};

use super::auth::Auth;

/// Said of the service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Upstream {
    /// How the gateway's own credential travels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
    /// The header in which the gateway names each call's caller.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caller_header: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant_header: Option<String>,
    /// Routes of the API, as in `GET /users/search`, that no parameter may spell even if they have no record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reserved: Vec<String>,
}

/// Said of one route.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct UpstreamRoute {
    /// Its base URL in the API, if that is on another host. The gateway's operator must say where that host is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// How the gateway's credential travels to it, if not as to the rest of the API.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "serde_json::Value"))]
    pub auth: Option<Auth>,
}

impl UpstreamRoute {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Upstream {
    /// The headers that say who calls.
    pub fn naming_headers(&self) -> impl Iterator<Item = &str> {
        self.caller_header
            .iter()
            .chain(&self.tenant_header)
            .map(String::as_str)
    }
}
