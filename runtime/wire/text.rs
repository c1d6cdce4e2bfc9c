//! Values as the texts of a path, a query, a form or a header.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::slot::Slot;
use crate::contract::Kinds;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Where a text stands, which decides how it is escaped and how a list is spelt.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Path,
    Header,
    /// A field of a query or a form, whose list repeats the key.
    Repeated,
    /// The same with `explode: false`.
    Joined,
    /// A `key[member]` of a query or a form.
    Member,
    /// An argument of the CLI, whose list repeats the flag.
    Argument,
}

impl Style {
    /// Whether commas separate a list's items.
    pub fn joins(self) -> bool {
        matches!(self, Self::Path | Self::Header | Self::Joined)
    }

    /// `None` if the escapes are not UTF-8.
    pub fn unescape(self, raw: &str) -> Option<Cow<'_, str>> {
        match self {
            Self::Header => Some(raw.trim_matches([' ', '\t']).into()),
            Self::Argument => Some(raw.into()),
            Self::Path => percent_decode_str(raw).decode_utf8().ok(),
            _ if !raw.contains('+') => Self::Path.unescape(raw),
            _ => {
                let spaced = raw.replace('+', " ");
                Some(Self::Path.unescape(&spaced)?.into_owned().into())
            }
        }
    }
}

pub(super) fn escape(style: Style, text: &str) -> String {
    match style {
        Style::Header => text.to_owned(),
        _ => utf8_percent_encode(text, RESERVED).to_string(),
    }
}

/// A key and a text, as a query or a form holds them.
pub(crate) fn pair(key: &str, text: &str) -> String {
    [key, text].map(|it| escape(Style::Repeated, it)).join("=")
}

/// What a text means that is a whole body. A string is the very text.
pub(super) fn read_body(slot: &Slot, text: &str) -> Value {
    match slot.kinds() {
        kinds if kinds.has(Kinds::STRING) => text.into(),
        kinds => kinds.read(text.trim()),
    }
}

/// A string as itself, anything else as JSON.
pub(crate) fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// The items of a list that has a plain text form: none of them is a list or an object.
pub(super) fn plain_items(value: &Value) -> Option<&[Value]> {
    let items = value.as_array()?;
    let nested = items.iter().any(|item| item.is_array() || item.is_object());
    (!nested).then_some(items)
}

/// A value as one unescaped text, a plain list joined by commas.
pub(crate) fn joined(value: &Value) -> Cow<'_, str> {
    match plain_items(value) {
        Some(items) => items.iter().map(plain).collect::<Vec<_>>().join(",").into(),
        None => plain(value),
    }
}

/// The value of the texts that came under one name, still escaped. `None` if they are not UTF-8.
pub(super) fn read(slot: &Slot, style: Style, raws: &[impl AsRef<str>]) -> Option<Value> {
    let kinds = slot.kinds();
    if let [raw] = raws {
        let text = style.unescape(raw.as_ref())?;
        if let Some(value) = read_whole(slot, kinds, style, &text) {
            return Some(value);
        }
    }
    let splits = style.joins() && kinds.has(Kinds::ARRAY);
    let pieces = raws.iter().flat_map(|raw| {
        let raw = raw.as_ref();
        raw.split(move |character| splits && character == ',')
    });
    let mut items = Vec::new();
    for piece in pieces {
        let text = style.unescape(piece)?;
        // Many clients escape the separator too. Only in a string can a comma be data.
        let holds_text = Kinds::STRING | Kinds::ARRAY | Kinds::OBJECT;
        let splits = splits && !slot.item(items.len()).kinds().has(holds_text);
        for text in text.split(|character| splits && character == ',') {
            items.push(slot.item(items.len()).kinds().read(text));
        }
    }
    Some(items.into())
}

/// The value of the arguments that a command was given for one field.
pub(crate) fn read_arguments(slot: &Slot, texts: &[&String]) -> Value {
    read(slot, Style::Argument, texts).unwrap_or_default()
}

/// What a lone text means as the whole value; `None` if it holds a list's items instead.
fn read_whole(slot: &Slot, mut kinds: Kinds, style: Style, text: &str) -> Option<Value> {
    let is_field = style != Style::Member;
    let items = match kinds.has(Kinds::ARRAY) {
        true => slot.item(0).kinds(),
        false => Kinds::NONE,
    };
    // A field says null by being absent, so the word stays free for its strings.
    if is_field && (kinds | items).has(Kinds::STRING) {
        kinds = kinds.without(Kinds::NULL);
    }
    let holds_strings = items.has(Kinds::STRING) && !items.has(Kinds::ARRAY | Kinds::OBJECT);
    if is_field && kinds == Kinds::ARRAY && holds_strings {
        return None;
    }
    let value = kinds.read(text);
    let is_item = value.is_string() && kinds.has(Kinds::ARRAY) && !kinds.has(Kinds::STRING);
    (!is_item).then_some(value)
}
