//! Chooses one of the media types that a body comes in.

use crate::diagnostic::quote;
use crate::import::Notes;
use crate::import::part::Part;

pub const JSON: &str = "application/json";
pub const FORM: &str = "application/x-www-form-urlencoded";

pub struct Media<'a> {
    /// [`JSON`], a variant of it, or [`FORM`].
    pub name: String,
    pub part: Part<'a>,
}

/// The best of `content` that a record can state. The error names what there is instead.
pub fn choose<'a>(content: &Part<'a>, forms: bool) -> Result<Media<'a>, String> {
    let usable = content.members().filter_map(|(written, part)| {
        let name = written.split(';').next()?.trim().to_lowercase();
        let (rank, name) = match name.as_str() {
            JSON => (0, name),
            "application/merge-patch+json" => (1, name),
            _ if name.starts_with("application/")
                && name.ends_with("+json")
                && !name.contains('*') =>
            {
                (2, name)
            }
            FORM if forms => (3, name),
            "text/json" | "application/*+json" | "application/*" | "*/*" => (4, JSON.to_owned()),
            _ => return None,
        };
        let schema = part.get("schema").follow();
        let is_bytes = schema.is_ok_and(|schema| schema.value["format"] == "binary");
        (!is_bytes).then_some(((rank, written.contains(';')), Media { name, part }))
    });
    let best = usable.min_by_key(|(rank, _)| *rank);
    best.map(|(_, media)| media).ok_or_else(|| {
        let names: Vec<&str> = content.members().map(|(name, _)| name).collect();
        let any = |words: &[&str]| names.iter().any(|n| words.iter().any(|w| n.contains(w)));
        let kind = match () {
            () if any(&["multipart/"]) => "multipart",
            () if any(&["event-stream", "ndjson", "jsonl", "json-seq"]) => "a stream",
            () if any(&["text/", "xml", "yaml"]) => "text that is not JSON",
            () => "raw bytes",
        };
        format!("{kind} ({})", quote(&names.join(", ")))
    })
}

impl Media<'_> {
    pub fn note_others(&self, content: &Part, notes: &mut Notes) {
        if content.members().any(|(_, other)| other.at != self.part.at) {
            let what = format!("of its media types, only {} is kept", quote(&self.name));
            notes.change(&content.at, what);
        }
    }
}
