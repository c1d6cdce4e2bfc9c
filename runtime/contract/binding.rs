//! Where an operation appears on each interface.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::auth::Auth;
use super::media::{self, MediaTypes};
use super::response::{Outlet, Payload, Response, ResponseField};
use super::upstream::UpstreamRoute;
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
    /// The base URL that clients call it at, if that is not the service's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// How its credentials travel, if not as the service's do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "serde_json::Value"))]
    pub auth: Option<Auth>,
    /// How a gateway reaches it, if not as the rest of the API.
    #[serde(default, skip_serializing_if = "UpstreamRoute::is_empty")]
    pub upstream: UpstreamRoute,
    /// The status of a success.
    pub status: u16,
    /// How the request's body is written.
    pub encoding: Encoding,
    /// The request body's media types. Clients send the first.
    #[serde(default, skip_serializing_if = "MediaTypes::is_empty")]
    pub content_type: MediaTypes,
    /// The field that is the whole body. No other field is in the body then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// Whether the handler gets the request's exact bytes and headers too, to check a signature.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub raw_body: bool,
    /// Fields that travel elsewhere, or under another name.
    // A contract has every input field here, in the input's order.
    pub fields: IndexMap<String, WireField>,
    /// Output fields that are sent as headers too, and the headers' names.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub response_headers: IndexMap<String, String>,
    /// Output fields that travel only in a header, in a cookie or as the status.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub response_fields: IndexMap<String, ResponseField>,
    /// The forms that a success may take.
    // Empty if there is one, which has the whole output as plain JSON.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub responses: Vec<Response>,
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
    /// How its value is written as text, if as another API does it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub style: Option<Spelling>,
}

fn yes() -> bool {
    true
}

words!(Method { Get = "GET", Head = "HEAD", Post = "POST", Put = "PUT", Patch = "PATCH", Delete = "DELETE", Options = "OPTIONS" });
words!(Encoding { Json = "json", Form = "form", Multipart = "multipart", Text = "text", Raw = "raw" });
words!(Spelling { Plain = "plain", Json = "json", DeepObject = "deepObject", Spaces = "spaceDelimited", Pipes = "pipeDelimited", Tabs = "tabDelimited" });
words!(Place { Path = "path", Query = "query", Header = "header", Cookie = "cookie", Body = "body" });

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

impl Spelling {
    /// What stands between the items of a list that is one text.
    pub fn divider(self) -> &'static str {
        match self {
            Self::Spaces => " ",
            Self::Pipes => "|",
            Self::Tabs => "\t",
            Self::Plain | Self::Json | Self::DeepObject => ",",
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
            Self::Form | Self::Multipart | Self::Text | Self::Raw => false,
        }
    }

    /// Whether the body is names with texts, as a query is. So it is always an object.
    pub fn is_pairs(self) -> bool {
        match self {
            Self::Json | Self::Text | Self::Raw => false,
            Self::Form | Self::Multipart => true,
        }
    }

    /// Whether a file's content travels in the body, and not its id.
    pub fn carries_files(self) -> bool {
        match self {
            Self::Json | Self::Form | Self::Text => false,
            Self::Multipart | Self::Raw => true,
        }
    }

    pub fn usual_type(self) -> &'static str {
        match self {
            Self::Json => media::JSON,
            Self::Form => media::FORM,
            Self::Multipart => media::MULTIPART,
            Self::Text => media::TEXT,
            Self::Raw => media::BYTES,
        }
    }

    /// The one in which a body of this media type holds JSON values, if opgen has one.
    pub fn of_values(media_type: &str) -> Option<Self> {
        match media::essence(media_type).as_str() {
            media::FORM => Some(Self::Form),
            media::MULTIPART => Some(Self::Multipart),
            other => media::is_json(other).then_some(Self::Json),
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

    /// The path of its own `server`, with no slash at its end.
    pub fn prefix(&self) -> Option<&str> {
        let server = self.server.as_deref()?;
        let path = server.split_once("://").map_or(server, |(_, rest)| {
            &rest[rest.find('/').unwrap_or(rest.len())..]
        });
        Some(path.trim_end_matches('/'))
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

    /// The media types of the request body.
    pub fn media_types(&self) -> Vec<&str> {
        self.content_type.or(self.encoding.usual_type())
    }

    /// How a body of this media type is written, if the route takes it.
    pub fn encoding_for(&self, given: &str) -> Option<Encoding> {
        if self.encoding == Encoding::Json && given == media::JSON {
            return Some(Encoding::Json);
        }
        let types = self.media_types();
        let is_listed = types.iter().any(|it| media::covers(it, given));
        match self.encoding {
            Encoding::Raw => (is_listed || types.contains(&media::BYTES)).then_some(Encoding::Raw),
            Encoding::Text => is_listed.then_some(Encoding::Text),
            Encoding::Json | Encoding::Form | Encoding::Multipart => {
                Encoding::of_values(given).filter(|it| self.takes(*it))
            }
        }
    }

    pub fn takes(&self, encoding: Encoding) -> bool {
        let is_whole = !self.encoding.is_json() && !self.encoding.is_pairs();
        let mut others = self.content_type.0.iter().filter(|_| !is_whole);
        self.encoding == encoding || others.any(|it| Encoding::of_values(it) == Some(encoding))
    }

    /// Whether a request may hold a file's content.
    pub fn takes_files(&self) -> bool {
        self.takes(Encoding::Raw) || self.takes(Encoding::Multipart)
    }

    /// Whether a response may be a file's content.
    pub fn gives_file(&self) -> bool {
        self.responses.iter().any(|it| it.encoding == Payload::Raw)
    }

    /// Whether an input field travels in this header.
    pub fn reads_header(&self, name: &str) -> bool {
        self.fields
            .values()
            .any(|it| it.place == Place::Header && it.name.eq_ignore_ascii_case(name))
    }

    /// The output field that travels as the status.
    pub fn status_field(&self) -> Option<&String> {
        let mut fields = self.response_fields.iter();
        Some(fields.find(|(_, it)| it.place == Outlet::Status)?.0)
    }

    /// The output fields that are no members of a JSON body.
    pub fn fields_apart(&self) -> impl Iterator<Item = &String> {
        let bodies = self.responses.iter().flat_map(|it| &it.body);
        self.response_fields.keys().chain(bodies)
    }
}
