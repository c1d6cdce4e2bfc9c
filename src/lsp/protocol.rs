//! Places and findings as the protocol writes them. It counts from 0, and in UTF-16.

use std::path::PathBuf;

use serde_json::{Value, json};
use url::Url;

use crate::diagnostic::{Diagnostic, Location, Severity, SourceFile};
use crate::load;

pub(super) fn path_of(uri: &Value) -> Option<PathBuf> {
    let url = Url::parse(uri.as_str()?)
        .ok()
        .filter(|it| it.scheme() == "file")?;
    Some(load::real(&url.to_file_path().ok()?))
}

/// A position past the end of its line is that end.
pub(super) fn offset(file: &SourceFile, position: &Value) -> Option<usize> {
    let (line, mut units) = (position["line"].as_u64()?, position["character"].as_u64()?);
    let start = file
        .text
        .split_inclusive('\n')
        .take(line.try_into().ok()?)
        .map(str::len)
        .sum();
    let (_, line) = file.line_at(start);
    let before = file.text.get(start..line.end)?.chars().take_while(|c| {
        units
            .checked_sub(c.len_utf16() as u64)
            .map(|left| units = left)
            .is_some()
    });
    Some(start + before.map(char::len_utf8).sum::<usize>())
}

pub(super) fn range(at: &Location) -> Value {
    let position = |offset: usize| {
        let offset = at.file.text.floor_char_boundary(offset);
        let (number, line) = at.file.line_at(offset);
        let before = at.file.text.get(line.start..offset).unwrap_or_default();
        json!({"line": number - 1, "character": before.encode_utf16().count()})
    };
    json!({"start": position(at.bytes.start), "end": position(at.bytes.end)})
}

pub(super) fn diagnostic(
    found: &Diagnostic,
    location: impl Fn(&Location) -> Option<Value>,
) -> Value {
    let related = found.related.iter();
    let related = related
        .filter_map(|(at, label)| Some(json!({"location": location(at)?, "message": label})));
    json!({
        "range": range(found.location.as_ref().unwrap_or(&load::start_of(load::SETTINGS))),
        "severity": if found.severity == Severity::Error { 1 } else { 2 },
        "source": "opgen",
        "code": found.code.name(),
        "message": format!("{}\nhelp: {}", found.message, found.help),
        "relatedInformation": related.collect::<Value>(),
    })
}
