//! Where an operation appears on each interface.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::operation::words;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bindings {
    pub rest: Rest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp: Option<Binding<Mcp>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cli: Option<Binding<Cli>>,
}

/// A binding, or the reason why there is none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Binding<T> {
    Omitted { omit: String },
    Bound(T),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rest {
    pub method: Method,
    /// A template: `{name}` or `{name+}` holds the wire name of a field that is in the path.
    pub path: String,
    pub status: u16,
    pub encoding: Encoding,
    /// The request body's media type, where it is a variant of JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// The field that is the whole body. No other field is in the body then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// Every input field, in the input's order.
    pub fields: IndexMap<String, WireField>,
    /// Output fields that are sent as headers too, and the headers' names.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub response_headers: IndexMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WireField {
    #[serde(rename = "in")]
    pub place: Place,
    pub name: String,
    /// Whether a list in the query or a form repeats its key, or is joined by commas.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub explode: bool,
}

fn yes() -> bool {
    true
}

words!(Method { Get = "GET", Head = "HEAD", Post = "POST", Put = "PUT", Patch = "PATCH", Delete = "DELETE", Options = "OPTIONS" });
words!(Encoding { Json = "json", Form = "form" });
words!(Place { Path = "path", Query = "query", Header = "header", Body = "body" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mcp {
    pub tool: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cli {
    pub path: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub positional: Vec<String>,
    /// Every field, positional or not, and its flag without the dashes.
    pub flags: IndexMap<String, String>,
}

impl Method {
    /// Where a field goes when neither the path nor the binding places it.
    pub fn default_place(self) -> Place {
        match self {
            Self::Get | Self::Head | Self::Delete => Place::Query,
            _ => Place::Body,
        }
    }
}

impl Rest {
    /// The media type of the request body.
    pub fn media_type(&self) -> &str {
        match self.encoding {
            Encoding::Form => "application/x-www-form-urlencoded",
            Encoding::Json => self.content_type.as_deref().unwrap_or("application/json"),
        }
    }
}
