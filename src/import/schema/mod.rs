//! Reads a document's schemas into the model's form, and gathers the definitions that they name.

mod dialect;
mod discriminator;
mod inheritance;
mod views;

use std::collections::{BTreeMap, HashMap, HashSet};

use heck::ToUpperCamelCase;
use serde_json::{Value, json};
pub use views::{View, file, is_binary};

use super::Notes;
use super::draft::{AT, Members};
use super::names::{self, Taken};
use super::part::{self, Part};
use crate::load::references::FILES;
use crate::model::schema::{HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, JSON_TYPES, reference};
use crate::model::{Definitions, Schema};

const COMPONENTS: &str = "/components/schemas/";
/// A schema below this many others becomes a definition, since a record may nest only so deep.
const DEEPEST: usize = 30;
/// How many values are read in all to find definitions that repeat. Past it, they are not shared.
const MOST_COMPARED: usize = 500_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    OpenApi30,
    /// JSON Schema of any draft, in OpenAPI 3.1 or a tool.
    Plain,
    /// As opgen wrote it.
    Own,
}

#[derive(Default)]
pub struct Types {
    pub definitions: Definitions,
    /// The keys that stand for references that lead nowhere, and why they do.
    pub missing: BTreeMap<String, String>,
    /// The keys of the definitions whose content lives on elsewhere, even if they go unused.
    pub copied: HashSet<String>,
    taken: Taken,
}

pub struct Schemas<'a> {
    pub types: Types,
    dialect: Dialect,
    /// Each definition's key, by its identity.
    keys: HashMap<String, String>,
    /// The definitions that have a key and are not read yet, each with the place of its `#`.
    unread: Vec<(String, Part<'a>, String)>,
    /// What the document calls each definition, by its key.
    names: HashMap<String, String>,
    views: views::Known,
    /// What is left of [`MOST_COMPARED`].
    budget: usize,
}

impl<'a> Schemas<'a> {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            types: Types::default(),
            dialect,
            keys: HashMap::new(),
            unread: Vec::new(),
            names: HashMap::new(),
            views: views::Known::default(),
            budget: MOST_COMPARED,
        }
    }

    /// Reads the shared schemas. Those with valid names choose first, and so keep them.
    pub fn define_all(&mut self, shared: &Part<'a>, notes: &mut Notes) {
        let mut named: Vec<_> = shared.members().collect();
        named.sort_by_key(|(name, _)| type_name(name) != *name);
        for (name, part) in named {
            if self.dialect == Dialect::Own && name.starts_with("ops.") {
                self.keys.insert(part.at, name.to_owned());
            } else {
                // One that only names a file's schema is that schema.
                let to = part.value["$ref"]
                    .as_str()
                    .filter(|_| part.members().count() == 1)
                    .and_then(|it| part.lookup("", it).ok());
                let to = to.filter(|it| {
                    it.at.starts_with(&format!("/{FILES}/")) && !self.keys.contains_key(&it.at)
                });
                let own = to.as_ref().unwrap_or(&part);
                let key = self.define(own.at.clone(), name, own, &own.at);
                self.names.insert(key.clone(), name.to_owned());
                self.keys.insert(part.at, key);
            }
        }
        self.read_definitions(notes);
    }

    /// Reads a schema, and the definitions that it reaches. An absent one admits any value.
    pub fn read(&mut self, part: &Part<'a>, notes: &mut Notes) -> Schema {
        let mut schema = self.convert(part, &part.at, 0, notes);
        self.read_definitions(notes);
        discriminator::apply(&mut schema, &mut self.types.definitions, &self.names, notes);
        schema
    }

    pub fn finish(mut self, notes: &mut Notes) -> Types {
        inheritance::untangle(&mut self.types, notes);
        self.types
    }

    fn define(&mut self, identity: String, name: &str, part: &Part<'a>, base: &str) -> String {
        let key = self.keys.entry(identity).or_insert_with(|| {
            let key = self.types.taken.claim(&type_name(name), "");
            self.unread.push((key.clone(), part.clone(), base.into()));
            key
        });
        key.clone()
    }

    fn read_definitions(&mut self, notes: &mut Notes) {
        let mut discriminating = Vec::new();
        while let Some((key, part, base)) = self.unread.pop() {
            let schema = self.convert(&part, &base, 0, notes);
            discriminating.extend(discriminator::is_within(&schema).then(|| key.clone()));
            self.names
                .entry(key.clone())
                .or_insert_with(|| part::name_of(&part.at));
            self.types.definitions.insert(key, schema);
        }
        for key in discriminating {
            let all = &mut self.types.definitions;
            let Some(mut schema) = all.get(&key).cloned() else {
                continue;
            };
            discriminator::list_subtypes(&key, &mut schema, all, &self.names, notes);
            discriminator::apply(&mut schema, all, &self.names, notes);
            all.insert(key, schema);
        }
    }

    /// The key for a reference, which starts at the document or else at the outermost schema.
    fn key(&mut self, from: &Part<'a>, written: &str, base: &str) -> String {
        let shared = from.lookup("", written).ok().filter(|to| !to.at.is_empty());
        if let Some(to) = shared {
            let outer = to
                .at
                .strip_prefix(COMPONENTS)
                .and_then(|at| at.split('/').next());
            let base = outer.map_or(to.at.clone(), |name| format!("{COMPONENTS}{name}"));
            return self.define(to.at.clone(), &name_at(&to), &to, &base);
        }
        match from.lookup(base, written) {
            Ok(to) if self.keys.contains_key(&to.at) => self.define(to.at.clone(), "", &to, base),
            Ok(to) => {
                let identity = content(&to, written, base, &mut self.budget);
                let key = self.define(identity.unwrap_or(to.at.clone()), &name_at(&to), &to, base);
                self.keys.insert(to.at, key.clone());
                key
            }
            Err(reason) => {
                let key = self.types.taken.claim("missing reference", " ");
                self.types.missing.insert(key.clone(), reason);
                key
            }
        }
    }

    /// As the document has it, with a definition's key for each tag of its mapping under `keys`.
    fn discriminator(&mut self, stated: Value, part: &Part<'a>, base: &str) -> Value {
        let mapped = stated["mapping"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(value, to)| {
                let to = to.as_str()?;
                let spellings = [
                    to.to_owned(),
                    format!("#{COMPONENTS}{to}"),
                    format!("#/definitions/{to}"),
                ];
                let found = spellings.iter().find(|it| {
                    part.lookup("", it)
                        .or_else(|_| part.lookup(base, it))
                        .is_ok()
                })?;
                Some((value.clone(), Value::from(self.key(part, found, base))))
            });
        let keys = Members::from_iter(mapped);
        json!({"tag": stated.as_str().or(stated["propertyName"].as_str()), "keys": keys, "stated": stated})
    }

    fn convert(&mut self, part: &Part<'a>, base: &str, depth: usize, notes: &mut Notes) -> Schema {
        match part.value {
            Value::Bool(_) => return part.value.clone(),
            Value::Object(_) | Value::Null => {}
            _ => notes.change(&part.at, "this is no schema, so any value is admitted here"),
        }
        if depth > DEEPEST && self.dialect != Dialect::Own {
            let key = self.define(part.at.clone(), &name_at(part), part, base);
            return json!({"$ref": reference(&key)});
        }
        let mut members = Members::new();
        for (written, _) in part.members() {
            let inner = part.get(written);
            let mut convert = |inner: &Part<'a>| self.convert(inner, base, depth + 1, notes);
            let keyword = dialect::keyword(written, part.value);
            let value = match inner.value {
                // They are read when a reference names them.
                _ if matches!(keyword, "$defs" | "definitions" | "$schema") => continue,
                Value::String(to) if keyword == "$ref" => {
                    reference(&self.key(part, to, base)).into()
                }
                Value::Array(_) if HOLDS_LIST.contains(&keyword) => {
                    inner.items().map(|item| convert(&item)).collect()
                }
                Value::Object(_) if HOLDS_MAP.contains(&keyword) || keyword == "dependencies" => {
                    let named = inner.members().map(|(name, item)| match item.value {
                        Value::Array(_) if keyword == "dependencies" => (name, item.value.clone()),
                        _ => (name, convert(&item)),
                    });
                    named.collect()
                }
                _ if HOLDS_ONE.contains(&keyword) => convert(&inner),
                value => value.clone(),
            };
            members.insert(keyword.to_owned(), value);
        }
        members.insert(AT.to_owned(), part.at.as_str().into());
        if let Some(stated) = members.shift_remove("discriminator") {
            members.insert(
                discriminator::MARK.to_owned(),
                self.discriminator(stated, part, base),
            );
        }
        dialect::modernise(members, part, self.dialect, notes)
    }
}

fn type_name(name: &str) -> String {
    match names::plain(name, "._-") {
        name if name.is_empty() => "Type".to_owned(),
        name if JSON_TYPES.contains(&name.as_str()) || name.starts_with("ops.") => {
            name.to_upper_camel_case()
        }
        name => name,
    }
}

/// A name for a schema: the last step to it that is no keyword or index.
fn name_at(part: &Part) -> String {
    let structural = |step: &&str| {
        let holders = HOLDS_ONE.iter().chain(&HOLDS_LIST).chain(&HOLDS_MAP);
        let mut holders = holders.chain(&["schema", "content"]);
        holders.any(|holder| holder == step) || step.contains('~') || step.parse::<u32>().is_ok()
    };
    let mut holders = std::iter::successors(Some(&*part.at), |at| Some(at.rsplit_once('/')?.0));
    let is_file = |at: &str| {
        at.rsplit_once('/')
            .is_some_and(|(holder, _)| holder.ends_with(FILES))
    };
    let named = holders
        .find(|at| is_file(at) || at.rsplit('/').next().is_some_and(|step| !structural(&step)));
    part::name_of(named.unwrap_or_default()).to_upper_camel_case()
}

/// A local definition with all that it reaches, so that tools that repeat one share it.
fn content(to: &Part, written: &str, base: &str, budget: &mut usize) -> Option<String> {
    let mut reached = BTreeMap::from([(written, to.value)]);
    let mut pending = vec![to.value];
    while let Some(value) = pending.pop() {
        *budget = budget.checked_sub(1)?;
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(Members::values));
        if let Some(next) = value["$ref"].as_str()
            && let Ok(found) = to.lookup(base, next)
            && reached.insert(next, found.value).is_none()
        {
            pending.push(found.value);
        }
    }
    Some(json!([written, reached]).to_string())
}

/// Whether a keyword only informs, and judges no value.
pub fn is_annotation(keyword: &str) -> bool {
    keyword.starts_with("x-")
        || matches!(
            keyword,
            AT | discriminator::MARK | "$comment" | "default" | "deprecated" | "examples"
        )
        || matches!(keyword, "description" | "readOnly" | "title" | "writeOnly")
}

/// The keywords of a schema that judge values.
pub fn constraints(schema: &Schema) -> impl Iterator<Item = &str> {
    let keywords = schema.as_object().into_iter().flat_map(Members::keys);
    keywords
        .map(String::as_str)
        .filter(|key| !is_annotation(key))
}

/// Whether a keyword sets a numeric limit.
pub fn is_limit(keyword: &str) -> bool {
    let starts = ["min", "max", "exclusive", "multiple"];
    starts.iter().any(|start| keyword.starts_with(start))
}
