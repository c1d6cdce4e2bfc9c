//! A schema in the forms that MCP hosts and model vendors take.
//!
//! It may admit more than the original, never less: the server enforces the original.

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde_json::{Map, Value, json};

use super::loosen::Loosener;
use crate::model::schema::{self, Definitions, Schema};
use crate::model::{Domains, Kinds, pattern};

/// How many bytes of JSON the references of one schema may bring. Each tool has its own copy of
/// them, so without a bound the list grows with the tools times the types.
const MOST_IN_INPUT: usize = 32 << 10;
const MOST_IN_OUTPUT: usize = 16 << 10;
/// A schema that can't be whole anyway gets only one part in so many of that.
const ABRIDGED_SHARE: usize = 4;
/// How many references are inlined within each other. JSON parsers, the runtime's among them,
/// refuse a document that is nested too deeply.
const DEEPEST: usize = 12;

/// Keywords that depend on their neighbours, so two schemas that have any can't be merged.
const NEIGHBOURLY: [&str; 7] = [
    "additionalProperties",
    "contains",
    "if",
    "items",
    "prefixItems",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const NOTES: [&str; 5] = ["title", "description", "default", "examples", "deprecated"];

/// How much of what a schema refers to fitted in it.
#[derive(Clone, Copy)]
pub enum Form {
    /// Only recursive references are left.
    Inlined,
    /// The definitions are beside it, each once.
    Referring,
    /// The nearest definitions are inlined, and of the others only their type is said.
    Abridged,
}

/// Makes the schemas of one contract portable.
pub struct Portable<'a> {
    definitions: &'a Definitions,
    /// Each definition's bytes as JSON, and the types of its values.
    measures: HashMap<&'a str, (usize, Kinds)>,
}

impl<'a> Portable<'a> {
    pub fn new(definitions: &'a Definitions) -> Self {
        let domains = Domains::new(definitions);
        let measure = |it: &'a Schema| (it.to_string().len(), domains.of(it).kinds());
        let measures = (definitions.iter()).map(|(key, it)| (key.as_str(), measure(it)));
        Self {
            definitions,
            measures: measures.collect(),
        }
    }

    /// An input is flat already, and keeps all of its fields.
    pub fn input(&self, original: &Schema) -> (Schema, Form) {
        self.within(flat_root(original, self.definitions), MOST_IN_INPUT)
    }

    pub fn output(&self, original: &Schema) -> Schema {
        let parts = crate::model::resolve::conjuncts(original, self.definitions).into_iter();
        let brought = parts.filter_map(schema::target).map(|key| self.size(key));
        if brought.sum::<usize>() > MOST_IN_OUTPUT {
            return json!({"type": "object", "properties": {}});
        }
        let root = flat_root(original, self.definitions);
        self.within(root, MOST_IN_OUTPUT).0
    }

    fn size(&self, key: &str) -> usize {
        self.measures.get(key).map_or(0, |it| it.0)
    }

    fn within(&self, root: Schema, most: usize) -> (Schema, Form) {
        let (mut schema, form) = match self.reached(&root, most) {
            None => (self.abridged(root, most / ABRIDGED_SHARE), Form::Abridged),
            Some(keys) => match Inliner::new(self, most).document(&root) {
                Some(whole) => (whole, Form::Inlined),
                None => (self.referring(root, &keys), Form::Referring),
            },
        };
        let kinds = |key: &str| self.measures.get(key).map_or(Kinds::ANY, |it| it.1);
        Loosener::document(&mut schema, &kinds);
        schema::rewrite(&mut schema, &mut adapt);
        let own = schema.get_mut("$defs").and_then(Value::as_object_mut);
        for definition in own.into_iter().flat_map(Map::values_mut) {
            schema::rewrite(definition, &mut adapt);
        }
        (schema, form)
    }

    /// The definitions that `root` leads to. The search ends once they have over `most` bytes.
    fn reached(&self, root: &Schema, mut most: usize) -> Option<BTreeSet<&'a str>> {
        let mut found = BTreeSet::new();
        let mut pending = schema::references(root);
        while let Some(key) = pending.pop() {
            let (key, definition) = self.definitions.get_key_value(key)?;
            if found.insert(key.as_str()) {
                most = most.checked_sub(self.size(key))?;
                pending.extend(schema::references(definition));
            }
        }
        Some(found)
    }

    fn referring(&self, mut root: Schema, keys: &BTreeSet<&str>) -> Schema {
        let own = (keys.iter()).filter_map(|&key| Some((key, self.definitions.get(key)?.clone())));
        root["$defs"] = own.collect();
        root
    }

    /// Inlines level by level while the budget lasts. The references that are left lead nowhere.
    fn abridged(&self, mut root: Schema, mut budget: usize) -> Schema {
        let mut pending = VecDeque::from([(&mut root, 0)]);
        while let Some((schema, depth)) = pending.pop_front() {
            let key = schema::target(schema);
            let key = key.filter(|key| depth <= DEEPEST && self.size(key) <= budget);
            match key.and_then(|key| self.definitions.get_key_value(key)) {
                Some((key, definition)) => {
                    budget -= self.size(key);
                    replace_reference(schema, definition.clone());
                    pending.push_front((schema, depth + 1));
                }
                None => {
                    let children = schema::children_mut(schema).into_iter();
                    pending.extend(children.map(|child| (child, depth)));
                }
            }
        }
        root
    }
}

/// The root as one object with `properties`, and with no combination or condition.
fn flat_root(original: &Schema, definitions: &Definitions) -> Schema {
    let parts = crate::model::resolve::conjuncts(original, definitions);
    let mut members = Map::new();
    for (name, member) in parts.iter().copied().flat_map(schema::properties) {
        let merged = match members.get(name) {
            Some(earlier) if earlier != member => json!({"allOf": [earlier, member]}),
            _ => member.clone(),
        };
        members.insert(name.clone(), merged);
    }
    let count = members.len();
    let mut root = Value::from_iter([
        ("type", Value::from("object")),
        ("properties", members.into()),
    ]);
    let required: indexmap::IndexSet<&str> =
        parts.iter().copied().flat_map(schema::required).collect();
    if !required.is_empty() {
        root["required"] = json!(required);
    }
    for part in &parts {
        // What one part says of other members holds for the whole only if it declares them all.
        let whole = schema::properties(part).count() == count;
        let others = ["additionalProperties", "patternProperties"];
        if whole && others.iter().any(|keyword| part.get(keyword).is_some()) {
            for keyword in others {
                match part.get(keyword) {
                    Some(value) => root[keyword] = value.clone(),
                    None => drop(
                        root.as_object_mut()
                            .and_then(|root| root.shift_remove(keyword)),
                    ),
                }
            }
        }
        if let Some(description) = part.get("description") {
            root["description"] = description.clone();
        }
    }
    root
}

struct Inliner<'p, 'a> {
    portable: &'p Portable<'a>,
    budget: usize,
    /// The definitions being inlined. A reference to one of them is recursive, and stays.
    open: Vec<&'a str>,
    recursive: BTreeSet<&'a str>,
}

impl<'p, 'a> Inliner<'p, 'a> {
    fn new(portable: &'p Portable<'a>, budget: usize) -> Self {
        Self {
            portable,
            budget,
            open: Vec::new(),
            recursive: BTreeSet::new(),
        }
    }

    fn document(mut self, root: &Schema) -> Option<Schema> {
        let mut root = root.clone();
        self.inline(&mut root)?;
        let mut own = Map::new();
        while let Some(&key) = self.recursive.iter().find(|key| !own.contains_key(**key)) {
            own.insert(key.to_owned(), self.definition(key)?);
        }
        if !own.is_empty() {
            own.sort_keys();
            root["$defs"] = own.into();
        }
        Some(root)
    }

    fn definition(&mut self, key: &'a str) -> Option<Schema> {
        self.budget = self.budget.checked_sub(self.portable.size(key))?;
        let mut definition = self.portable.definitions.get(key)?.clone();
        self.open.push(key);
        self.inline(&mut definition)?;
        self.open.pop();
        Some(definition)
    }

    fn inline(&mut self, schema: &mut Schema) -> Option<()> {
        for child in schema::children_mut(schema) {
            self.inline(child)?;
        }
        let Some(key) = schema::target(schema) else {
            return Some(());
        };
        let key = self.portable.definitions.get_key_value(key)?.0.as_str();
        if self.open.contains(&key) || self.recursive.contains(key) || self.open.len() > DEEPEST {
            self.recursive.insert(key);
            return Some(());
        }
        replace_reference(schema, self.definition(key)?);
        Some(())
    }
}

pub(super) fn replace_reference(schema: &mut Schema, definition: Schema) {
    if let Some(beside) = schema.as_object_mut() {
        beside.shift_remove("$ref");
        *schema = merged(definition, std::mem::take(beside));
    }
}

/// A definition together with the keywords that stood beside the reference to it.
fn merged(definition: Schema, mut beside: Map<String, Value>) -> Schema {
    let is_note = |keyword: &String| NOTES.contains(&keyword.as_str()) || keyword.starts_with("x-");
    let has_neighbours =
        |keywords: &Map<_, _>| NEIGHBOURLY.iter().any(|k| keywords.contains_key(*k));
    match definition {
        Value::Object(mut own)
            if beside.keys().all(is_note)
                || !(has_neighbours(&own)
                    || has_neighbours(&beside)
                    || beside
                        .keys()
                        .any(|keyword| !is_note(keyword) && own.contains_key(keyword))) =>
        {
            own.extend(beside);
            own.into()
        }
        _ => {
            let mut all = vec![definition];
            all.extend(
                beside
                    .get("allOf")
                    .and_then(Value::as_array)
                    .into_iter()
                    .flatten()
                    .cloned(),
            );
            beside.insert("allOf".to_owned(), all.into());
            beside.into()
        }
    }
}

/// Rewrites one schema's own keywords.
fn adapt(schema: &mut Schema) {
    let is_array = schema::type_names(schema).any(|name| name == "array");
    let prefix = schema::list(schema, "prefixItems").to_vec();
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    keywords.retain(|keyword, _| !keyword.starts_with("x-"));
    // The server's matcher takes `\_`, and a JavaScript client fails on the whole list for it.
    if let Some(Value::String(written)) = keywords.get_mut("pattern") {
        *written = pattern::strict(written);
    }
    if let Some(Value::Object(named)) = keywords.get_mut("patternProperties") {
        let written = std::mem::take(named).into_iter();
        named.extend(written.map(|(key, schema)| (pattern::strict(&key), schema)));
    }

    let members = keywords
        .get_mut("properties")
        .and_then(Value::as_object_mut);
    for member in members.into_iter().flat_map(Map::values_mut) {
        match member.as_bool() {
            Some(true) => *member = json!({}),
            Some(false) => *member = json!({"not": {}}),
            None => {}
        }
    }
    // Clients that read draft 7 ignore `prefixItems`, and would apply `items` to the prefix too.
    if !prefix.is_empty() && keywords.insert("items".to_owned(), json!({})) == Some(json!(false)) {
        keywords.entry("maxItems").or_insert(json!(prefix.len()));
    }
    if is_array && keywords.get("items").is_none_or(|items| items == true) {
        keywords.insert("items".to_owned(), json!({}));
    }
}
