//! How an output, or a declared error, travels back over REST.

use serde::{Deserialize, Serialize};

use super::media::{self, MediaTypes};
use super::schema::Schema;
use super::words::words;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Response {
    /// Its status.
    pub status: u16,
    /// What its body is.
    pub encoding: Payload,
    /// Its body's media types.
    #[serde(default, skip_serializing_if = "MediaTypes::is_empty")]
    pub content_type: MediaTypes,
    /// The output field that is its whole body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

words!(Payload { Json = "json", Text = "text", Raw = "raw", Event = "event", None = "none" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ResponseField {
    /// Where the field travels.
    #[serde(rename = "in")]
    pub place: Outlet,
    /// Its name there.
    pub name: String,
    /// What follows a cookie's value, in place of `Path=/; HttpOnly; Secure; SameSite=Lax`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attributes: Option<String>,
}

words!(Outlet { Header = "header", Cookie = "cookie", Status = "status" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct DeclaredError {
    /// The HTTP status.
    pub status: u16,
    /// The further statuses that it may have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covers: Option<Covers>,
    /// What went wrong, for people.
    pub title: String,
    /// With this, REST sends the data as the whole body, and no problem around it.
    #[serde(default, skip_serializing_if = "MediaTypes::is_empty")]
    pub content_type: MediaTypes,
    /// The data that comes with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_schema: Option<Schema>,
}

words!(Covers { Client = "4XX", Server = "5XX", Rest = "default" });

impl Response {
    pub fn media_types(&self) -> Vec<&str> {
        match self.encoding {
            Payload::None => Vec::new(),
            Payload::Json => self.content_type.or(media::JSON),
            Payload::Text => self.content_type.or(media::TEXT),
            Payload::Event => self.content_type.or(media::EVENTS),
            Payload::Raw if self.content_type.is_empty() => vec![media::BYTES, "*/*"],
            Payload::Raw => self.content_type.or(media::BYTES),
        }
    }

    /// Those that opgen writes and reads. It only describes another form of a JSON value, such as XML.
    pub fn spoken(&self, is_stream: bool) -> Vec<&str> {
        let mut types = self.media_types();
        types.retain(|it| match self.encoding {
            Payload::Raw => true,
            _ if it.contains('*') => false,
            _ if is_stream => media::framing(it).is_some(),
            Payload::Json => media::is_json(it) && media::parameter(it, "stream").is_none(),
            Payload::Text | Payload::Event | Payload::None => true,
        });
        types
    }
}

impl DeclaredError {
    /// Whether it is another API's, which a client knows by its status.
    pub fn is_foreign(&self) -> bool {
        !self.content_type.is_empty() || self.covers.is_some()
    }

    pub fn may_have(&self, status: u16) -> bool {
        status == self.status
            || match self.covers {
                None => false,
                Some(Covers::Client) => (400..500).contains(&status),
                Some(Covers::Server) => (500..600).contains(&status),
                Some(Covers::Rest) => (400..600).contains(&status),
            }
    }
}
