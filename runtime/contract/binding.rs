//! Where an operation appears on each interface.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::words::words;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Bindings {
    /// A route, such as `GET /jars/{id}`.
    pub rest: Binding<Rest>,
    /// A tool, such as `get_jar`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp: Option<Binding<Mcp>>,
    /// A command, such as `jars get <id>`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cli: Option<Binding<Cli>>,
}

/// A binding, or the reason why there is none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Binding<T> {
    Omitted {
        /// Why there is no such binding.
        omit: String,
    },
    Bound(T),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Rest {
    /// The HTTP method.
    pub method: Method,
    /// A path, with `{field}` for a parameter.
    // A template: `{name}` or `{name+}` holds the wire name of a field that is in the path.
    pub path: String,
    /// The status of a success.
    pub status: u16,
    /// How the request's body is written.
    pub encoding: Encoding,
    /// The request body's media type, where it is a variant of JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// The field that is the whole body. No other field is in the body then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// Fields that travel elsewhere, or under another name.
    // A contract has every input field here, in the input's order.
    pub fields: IndexMap<String, WireField>,
    /// Output fields that are sent as headers too, and the headers' names.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub response_headers: IndexMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct WireField {
    /// Where the field travels.
    #[serde(rename = "in")]
    pub place: Place,
    /// Its name there.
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
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Mcp {
    /// The tool's name.
    pub tool: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Cli {
    /// The command's words.
    pub path: Vec<String>,
    /// The fields that are arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub positional: Vec<String>,
    /// Fields whose flag has another name.
    // A contract has every field here, positional or not, and its flag without the dashes.
    pub flags: IndexMap<String, String>,
}

impl<T> Binding<T> {
    pub fn bound(&self) -> Option<&T> {
        match self {
            Self::Bound(binding) => Some(binding),
            Self::Omitted { .. } => None,
        }
    }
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

/// Code asks these, or matches, and never compares: a new encoding must not pass for an old one.
impl Encoding {
    /// Whether the body is JSON, in which `null` and an empty list can be said.
    pub fn is_json(self) -> bool {
        match self {
            Self::Json => true,
            Self::Form => false,
        }
    }

    /// Whether the body is names with texts, as a query is. So it is always an object.
    pub fn is_pairs(self) -> bool {
        match self {
            Self::Json => false,
            Self::Form => true,
        }
    }
}

impl Rest {
    /// As in `GET /jars/{id}`.
    pub fn route(&self) -> String {
        format!("{} {}", self.method.word(), self.path)
    }

    /// Whether a field at `place` travels inside JSON.
    pub fn is_in_json(&self, place: Place) -> bool {
        place == Place::Body && self.encoding.is_json()
    }

    /// Whether any field is in the body.
    pub fn has_body(&self) -> bool {
        self.fields.values().any(|wire| wire.place == Place::Body)
    }

    /// The field that a parameter of the path holds.
    pub fn field_in_path(&self, parameter: &str) -> Option<&String> {
        let mut fields = self.fields.iter();
        Some(
            fields
                .find(|(_, wire)| wire.place == Place::Path && wire.name == parameter)?
                .0,
        )
    }

    /// The media type of the request body.
    pub fn media_type(&self) -> &str {
        match self.encoding {
            Encoding::Form => "application/x-www-form-urlencoded",
            Encoding::Json => self.content_type.as_deref().unwrap_or("application/json"),
        }
    }
}
