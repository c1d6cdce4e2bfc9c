//! A part of the document that knows its place, and the references between parts.

use std::collections::HashSet;

use indexmap::IndexSet;
use opgen::json::pointer_step;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Notes;
use crate::diagnostic::{excerpt, quote};

/// How the reason ends for a reference to a part that the document lacks.
pub const DANGLES: &str = "names nothing";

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

    pub fn get(&self, key: &str) -> Self {
        self.child(key, &self.value[key])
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
            if !read.contains(&key) && member.is_stated() {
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
                "the reference {shown} is to another file; bundle the document into one first"
            ));
        };
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let at = format!("{base}{fragment}");
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return Err(format!(
                "the reference {shown} is no JSON pointer; write it as `#/…`"
            ));
        }
        let value = self.document.pointer(&at);
        let value = value.ok_or_else(|| format!("the reference {shown} {DANGLES}"))?;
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
