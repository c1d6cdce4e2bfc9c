//! Media types, and the lists in which a binding names them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub const JSON: &str = "application/json";
pub const FORM: &str = "application/x-www-form-urlencoded";
pub const MULTIPART: &str = "multipart/form-data";
pub const TEXT: &str = "text/plain";
pub const BYTES: &str = "application/octet-stream";
pub const EVENTS: &str = "text/event-stream";

/// Media types or ranges such as `image/*`, the usual one first. One alone is written as a text.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct MediaTypes(pub Vec<String>);

/// How the items of a stream are told apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    Events,
    Lines,
    /// RFC 7464: a line that starts with a record separator.
    Sequence,
}

impl MediaTypes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its own, or else `usual`.
    pub fn or<'a>(&'a self, usual: &'a str) -> Vec<&'a str> {
        let own = self.0.iter().map(String::as_str);
        own.chain(self.is_empty().then_some(usual)).collect()
    }

    /// What to call a file of the type `own`: that, if the list has room for it.
    pub fn for_file<'a>(&'a self, own: &'a str) -> &'a str {
        match self.0.iter().find(|it| !it.contains('*')) {
            Some(first) if !self.0.iter().any(|range| covers(range, own)) => first,
            _ => own,
        }
    }
}

impl Serialize for MediaTypes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0.as_slice() {
            [one] => one.serialize(to),
            many => many.serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for MediaTypes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Written {
            One(String),
            Many(Vec<String>),
        }
        Ok(Self(match Written::deserialize(from)? {
            Written::One(one) => vec![one],
            Written::Many(many) => many,
        }))
    }
}

/// In lower case, and without its parameters.
pub fn essence(media_type: &str) -> String {
    let bare = media_type.split(';').next().unwrap_or_default();
    bare.trim().to_ascii_lowercase()
}

pub fn parameter<'a>(media_type: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = media_type
        .split(';')
        .skip(1)
        .filter_map(|it| it.split_once('='));
    let (_, value) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches('"'))
}

/// Whether a `Content-Type` header can say this: `type/subtype`, with or without parameters.
pub fn is_valid(text: &str) -> bool {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$&-^_.+".contains(&byte);
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(in_word);
    let essence = text.split(';').next().unwrap_or_default().trim_end();
    text.len() <= 255
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && (essence.split_once('/')).is_some_and(|(kind, sub)| is_word(kind) && is_word(sub))
}

/// Whether a media type is `range`, or lies within it.
pub fn covers(range: &str, media_type: &str) -> bool {
    let (range, own) = (essence(range), essence(media_type));
    match range.split_once('*') {
        Some(("", _)) => true,
        Some((start, end)) => own.starts_with(start) && own.ends_with(end),
        None => range == own,
    }
}

pub fn is_json(media_type: &str) -> bool {
    let own = essence(media_type);
    let subtype = own.strip_prefix("application/");
    own == "text/json" || subtype.is_some_and(|it| it == "json" || it.ends_with("+json"))
}

pub fn is_text(media_type: &str) -> bool {
    let own = essence(media_type);
    own.starts_with("text/")
        || own == FORM
        || ["json", "xml", "yaml", "javascript"]
            .iter()
            .any(|it| own.ends_with(it))
}

/// `None` for a media type that is no stream of items.
pub fn framing(media_type: &str) -> Option<Framing> {
    let own = essence(media_type);
    let is = |ends: &[&str]| ends.iter().any(|it| own.ends_with(it));
    match () {
        () if own == EVENTS => Some(Framing::Events),
        () if is(&["json-seq"]) => Some(Framing::Sequence),
        () if is(&["jsonl", "ndjson", "jsonlines", "json-lines", "/stream+json"]) => {
            Some(Framing::Lines)
        }
        () => None,
    }
}

/// The one of `offered` that an `Accept` header likes best. Of equals, and of none, the first.
pub fn preferred<'a>(offered: &[&'a str], accept: &str) -> Option<&'a str> {
    let liking = |offer: &str| {
        let ranges = accept
            .split(',')
            .take(64)
            .filter(|range| covers(range, offer));
        let closest = ranges.min_by_key(|range| range.matches('*').count());
        closest.map_or(0, |range| {
            let weight = parameter(range, "q").and_then(|it| it.parse::<f32>().ok());
            (weight.unwrap_or(1.0) * 1000.0) as u16
        })
    };
    offered
        .iter()
        .copied()
        .rev()
        .max_by_key(|offer| liking(offer))
}

/// Whether it states no charset but UTF-8.
pub fn is_utf8(name: &str) -> bool {
    parameter(name, "charset").is_none_or(|it| it.eq_ignore_ascii_case("utf-8"))
}
