//! A schema as it holds in one direction. A definition that differs there gets a copy.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::Schemas;
use crate::import::Notes;
use crate::import::draft::{AT, Members, origin};
use crate::model::resolve::conjuncts;
use crate::model::schema::{children_mut, list, properties, reference, rewrite, target};
use crate::model::{ARTIFACT, Definitions, Schema, leading_to, media};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    /// It has no `readOnly` member.
    Input,
    /// It has no `writeOnly` member.
    Output,
    /// Nothing has a default, which would reset what a patch leaves out.
    Patch,
    /// Bytes are a file, as in a multipart body.
    Parts,
}

/// The key that stands for a definition in a view, which may be its own.
pub type Known = HashMap<(View, String), String>;

impl Schemas<'_> {
    pub fn view(&mut self, schema: &mut Schema, view: View, notes: &mut Notes) {
        let definitions = &self.types.definitions;
        let mut pending = view.adapt(schema, definitions, notes).1;
        let mut fresh = BTreeMap::new();
        while let Some(key) = pending.pop() {
            let seen = fresh.contains_key(&key) || self.views.contains_key(&(view, key.clone()));
            if let Some(mut copy) = definitions.get(&key).filter(|_| !seen).cloned() {
                let (mut differs, uses) = view.adapt(&mut copy, definitions, notes);
                let known = |used: &String| self.views.get(&(view, used.clone()));
                differs |= uses
                    .iter()
                    .any(|used| known(used).is_some_and(|to| to != used));
                pending.extend(uses.clone());
                fresh.insert(key, (copy, differs, uses));
            }
        }
        let edges = fresh.iter().flat_map(|(key, (.., uses))| {
            uses.iter().map(move |used| (key.as_str(), used.as_str()))
        });
        let ends = fresh.iter().filter(|(_, (_, differs, _))| *differs);
        let differing = leading_to(edges, ends.map(|(key, _)| key.as_str()));

        let mut copies = Vec::new();
        for (key, (copy, ..)) in &fresh {
            let mut new_key = key.clone();
            if differing.contains_key(key.as_str()) {
                new_key = self.types.taken.claim(&format!("{key}{view:?}"), "");
                self.types.copied.insert(key.clone());
                copies.push((new_key.clone(), copy.clone()));
            }
            self.views.insert((view, key.clone()), new_key);
        }
        view.redirect(schema, &self.views);
        for (key, mut copy) in copies {
            view.redirect(&mut copy, &self.views);
            self.types.definitions.insert(key, copy);
        }
    }
}

impl View {
    /// Calls `change` on each schema that the view reaches, without following references.
    fn each(self, schema: &mut Schema, change: &mut impl FnMut(&mut Schema)) {
        if self != Self::Patch {
            return rewrite(schema, change);
        }
        // A patch replaces a list whole, so the defaults of its items stay.
        if schema.get("items").is_none() {
            for child in children_mut(schema) {
                self.each(child, change);
            }
        }
        change(schema);
    }

    /// Adapts a schema's own text. Gives whether that changed it, and the keys that it uses.
    fn adapt(
        self,
        schema: &mut Schema,
        all: &Definitions,
        notes: &mut Notes,
    ) -> (bool, Vec<String>) {
        let (mut differs, mut uses) = (false, Vec::new());
        self.each(schema, &mut |inner| {
            differs |= match self {
                Self::Input => excuse(inner, "readOnly", all),
                Self::Output => excuse(inner, "writeOnly", all),
                Self::Patch => drop_default(inner, notes),
                Self::Parts => as_file(inner),
            };
        });
        // Afterwards, since a part that requires a member may come after the one that marks it.
        self.each(schema, &mut |inner| {
            differs |= match self {
                Self::Input => leave_out(inner, "readOnly", all),
                Self::Output => leave_out(inner, "writeOnly", all),
                Self::Patch | Self::Parts => false,
            };
            uses.extend(target(inner).map(str::to_owned));
        });
        (differs, uses)
    }

    fn redirect(self, schema: &mut Schema, known: &Known) {
        self.each(schema, &mut |inner| {
            if let Some(key) = target(inner).and_then(|key| known.get(&(self, key.to_owned()))) {
                inner["$ref"] = reference(key).into();
            }
        });
    }
}

/// Stops requiring the members that have this mark.
fn excuse(schema: &mut Schema, mark: &str, all: &Definitions) -> bool {
    let requires = |part: &Schema| part.get("required").is_some();
    if !requires(schema) && !list(schema, "allOf").iter().any(requires) {
        return false;
    }
    let members = conjuncts(schema, all).into_iter().flat_map(properties);
    let marked: HashSet<Value> = members
        .filter(|(_, member)| conjuncts(member, all).iter().any(|part| part[mark] == true))
        .map(|(name, _)| name.as_str().into())
        .collect();
    let release = |holder: &mut Members| {
        let Some(Value::Array(names)) = holder.get_mut("required") else {
            return false;
        };
        let released = names.extract_if(.., |name| marked.contains(name)).count() > 0;
        if released && names.is_empty() {
            holder.shift_remove("required");
        }
        released
    };
    let mut differs = schema.as_object_mut().is_some_and(release);
    let parts = schema.get_mut("allOf").and_then(Value::as_array_mut);
    for part in parts.into_iter().flatten().filter_map(Value::as_object_mut) {
        differs |= release(part);
    }
    differs
}

fn leave_out(schema: &mut Schema, mark: &str, all: &Definitions) -> bool {
    let Some(Value::Object(members)) = schema.get_mut("properties") else {
        return false;
    };
    let count = members.len();
    members.retain(|_, member| !conjuncts(member, all).iter().any(|part| part[mark] == true));
    members.len() < count
}

/// Whether a schema is of bytes, as each version of OpenAPI says it.
pub fn is_binary(schema: &Schema) -> bool {
    let holds = schema["contentMediaType"]
        .as_str()
        .filter(|_| schema.get("contentEncoding").is_none());
    schema["format"] == "binary"
        || schema["type"] == "file"
        || schema["contentEncoding"] == "binary"
        || holds.is_some_and(|it| !media::is_text(it))
}

pub fn file() -> Schema {
    serde_json::json!({"$ref": reference(ARTIFACT)})
}

fn as_file(schema: &mut Schema) -> bool {
    let is_file = is_binary(schema) && schema["type"] != "array";
    if let Some(members) = schema.as_object_mut().filter(|_| is_file) {
        let limits = [("minLength", "minimum"), ("maxLength", "maximum")];
        let limits = limits
            .into_iter()
            .filter_map(|(of_text, of_size)| Some((of_size, members.get(of_text)?.clone())));
        let limits = Schema::from_iter(limits);
        members.retain(|keyword, _| {
            [AT, "description", "title", "deprecated"].contains(&keyword.as_str())
        });
        if limits != serde_json::json!({}) {
            members.insert(
                "properties".to_owned(),
                serde_json::json!({"bytes": limits}),
            );
        }
        members.shift_insert(0, "$ref".to_owned(), reference(ARTIFACT).into());
    }
    is_file
}

fn drop_default(schema: &mut Schema, notes: &mut Notes) -> bool {
    let default = schema
        .as_object_mut()
        .and_then(|s| s.shift_remove("default"));
    if default.is_some() {
        let what =
            "an update's body does not have this default, which would reset what it leaves out";
        notes.change(&format!("{}/default", origin(schema)), what);
    }
    default.is_some()
}
