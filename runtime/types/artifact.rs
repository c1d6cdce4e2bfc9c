//! `ops.Artifact`: a reference to a file.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::local::Held;

/// A reference to a file. One that a handler is given, or has created, is complete.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "Reference")]
#[non_exhaustive]
pub struct Artifact {
    pub id: String,
    /// What its maker called it. It is any text: never use it as a path.
    pub label: String,
    /// What its maker says that it is.
    pub media_type: String,
    pub bytes: u64,
    /// Of its content, in lower-case hexadecimal.
    pub sha256: String,
    pub(crate) held: Held,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Reference {
    id: String,
    #[serde(default)]
    label: String,
    #[serde(default)]
    media_type: String,
    #[serde(default)]
    bytes: u64,
    #[serde(default)]
    sha256: String,
}

impl From<Reference> for Artifact {
    fn from(
        Reference {
            id,
            label,
            media_type,
            bytes,
            sha256,
        }: Reference,
    ) -> Self {
        let held = Held::find(&id);
        Self {
            id,
            label,
            media_type,
            bytes,
            sha256,
            held,
        }
    }
}

impl Artifact {
    /// A reference that holds only the id, which is all that an input needs.
    pub fn from_id(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            label: String::new(),
            media_type: String::new(),
            bytes: 0,
            sha256: String::new(),
            held: Held::default(),
        }
    }
}

/// What is not known is left out.
impl Serialize for Artifact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.held.leave(&self.id);
        let mut members = serializer.serialize_map(None)?;
        members.serialize_entry("id", &self.id)?;
        if !self.label.is_empty() {
            members.serialize_entry("label", &self.label)?;
        }
        if !self.media_type.is_empty() {
            members.serialize_entry("mediaType", &self.media_type)?;
        }
        if self.bytes > 0 || !self.sha256.is_empty() {
            members.serialize_entry("bytes", &self.bytes)?;
        }
        if !self.sha256.is_empty() {
            members.serialize_entry("sha256", &self.sha256)?;
        }
        members.end()
    }
}
