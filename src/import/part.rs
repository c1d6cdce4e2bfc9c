//! A part of the document that knows its place, and the references between parts.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;
use opgen::json::{pointer_step, step_name};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Notes;
use crate::diagnostic::{excerpt, quote};
use crate::load::references::{FILES, UNREAD};

const SECTIONS: [&str; 16] = [
    "components",
    "content",
    "definitions",
    "encoding",
    "headers",
    "info",
    "parameters",
    "paths",
    "properties",
    "responses",
    "schemas",
    "security",
    "securityDefinitions",
    "securitySchemes",
    "servers",
    "tags",
];

#[derive(Clone)]
pub struct Part<'a> {
    /// Null where the document has nothing.
    pub value: &'a Value,
    /// A JSON pointer.
    pub at: String,
    document: &'a Value,
}

impl<'a> Part<'a> {
    pub fn root(document: &'a Value) -> Self {
        Self {
            value: document,
            at: String::new(),
            document,
        }
    }

    fn child(&self, step: &str, value: &'a Value) -> Self {
        Self {
            value,
            at: format!("{}/{}", self.at, pointer_step(step)),
            document: self.document,
        }
    }

    /// A reference that stands for a whole section is followed, if it leads anywhere.
    pub fn get(&self, key: &str) -> Self {
        let child = self.child(key, &self.value[key]);
        match SECTIONS.contains(&key) && child.value["$ref"].is_string() {
            true => child.follow().unwrap_or(child),
            false => child,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        !self.value[key].is_null()
    }

    /// Whether it holds more than nothing, or an empty collection or text.
    pub fn is_stated(&self) -> bool {
        match self.value {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(members) => !members.is_empty(),
            _ => true,
        }
    }

    /// A member as text, also where YAML took it for a number. Blank text is none.
    pub fn text(&self, key: &str) -> Option<String> {
        match &self.value[key] {
            Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// A member as a boolean, also where it is in quotes.
    pub fn flag(&self, key: &str) -> Option<bool> {
        let quoted = || self.text(key)?.trim().to_lowercase().parse().ok();
        self.value[key].as_bool().or_else(quoted)
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = self.value.as_object().into_iter().flatten();
        members.map(|(key, value)| (key.as_str(), self.child(key, value)))
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| self.child(&index.to_string(), value))
    }

    /// Notes each member that is not among those `read`.
    pub fn leave_rest(&self, read: &[&str], notes: &mut Notes) {
        for (key, member) in self.members() {
            if !read.contains(&key) && ![FILES, UNREAD].contains(&key) && member.is_stated() {
                let what = format!("{} is left out: records have no place for it", quote(key));
                notes.change(&member.at, what);
            }
        }
    }

    /// What a reference names, with `#` standing for the part at `base`.
    pub fn lookup(&self, base: &str, reference: &str) -> Result<Self, String> {
        let shown = quote(reference);
        let Some(fragment) = reference.strip_prefix('#') else {
            return Err(format!(
                "the reference {shown} is to a URL or an anchor, and nothing is fetched"
            ));
        };
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        if fragment
            .strip_prefix('/')
            .is_some_and(|it| it.starts_with(UNREAD))
            && let Some(Value::String(why)) = self.document.pointer(&fragment)
        {
            return Err(why.clone());
        }
        let at = format!("{base}{fragment}");
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return Err(format!(
                "the reference {shown} is no JSON pointer; write it as `#/…`"
            ));
        }
        let value = self.document.pointer(&at);
        let value = value.ok_or_else(|| format!("the reference {shown} names nothing"))?;
        let document = self.document;
        Ok(Self {
            value,
            at,
            document,
        })
    }

    /// The part itself, or what its references lead to. Ends unless there is a cycle of them.
    pub fn follow(&self) -> Result<Self, String> {
        let mut part = self.clone();
        while let Some(reference) = part.value["$ref"].as_str() {
            part = self.lookup("", reference)?;
        }
        Ok(part)
    }

    /// Itself and each that its references lead to, since a path's item may say more beside one.
    pub fn layers(&self) -> Result<Vec<Self>, String> {
        let mut layers = vec![self.clone()];
        while let Some(to) = layers.last().and_then(|it| it.value["$ref"].as_str()) {
            layers.push(self.lookup("", to)?);
        }
        Ok(layers)
    }

    /// A way from a reference back to itself through nothing but references.
    pub fn reference_cycle(&self) -> Option<String> {
        let mut ending = HashSet::new();
        let mut pending = vec![self.value];
        while let Some(value) = pending.pop() {
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(|map| map.values()));
            let (mut way, mut link) = (IndexSet::new(), value);
            while let Some(next) = link["$ref"].as_str().filter(|to| !ending.contains(to)) {
                if let (start, false) = way.insert_full(next) {
                    let round: Vec<&str> = way.into_iter().skip(start).chain([next]).collect();
                    return Some(excerpt(&round.join(" → "), 240));
                }
                link = self.lookup("", next).map_or(&Value::Null, |to| to.value);
            }
            ending.extend(way);
        }
        None
    }
}

/// Whether the reason to skip an operation is a part that should be at hand, and is not.
pub fn is_missing_part(reason: &str) -> bool {
    reason.starts_with("the reference ")
        && !reason.ends_with("is fetched")
        && !reason.ends_with("`#/…`")
}

/// The name of what a pointer leads to: its last step, or a whole file's stem.
pub fn name_of(at: &str) -> String {
    let (holder, last) = at.rsplit_once('/').unwrap_or_default();
    let last = step_name(last);
    match holder.strip_prefix('/') == Some(FILES) {
        true => Path::new(&last)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        false => last,
    }
}

/// A place as the report gives it: a pointer, after the file and `#` if that is another.
pub fn shown(at: &str) -> String {
    let inner = at
        .strip_prefix('/')
        .and_then(|it| it.strip_prefix(FILES)?.strip_prefix('/'));
    inner.map_or(at.to_owned(), |inner| {
        let (file, pointer) = inner.split_at(inner.find('/').unwrap_or(inner.len()));
        format!("{}#{pointer}", step_name(file))
    })
}
