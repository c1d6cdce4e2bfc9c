//! A schema in the forms that MCP hosts and model vendors take.
//!
//! It may admit more than the original, never less: the server enforces the original.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::model::pattern;
use crate::model::schema::{self, Definitions, Schema};

/// How many schemas the references of one tool schema may grow into.
const MOST_INLINED: usize = 2_000;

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

pub struct Portable {
    pub schema: Schema,
    /// False where references other than recursive ones had to stay.
    pub inlined: bool,
}

impl Portable {
    pub fn new(original: &Schema, definitions: &Definitions) -> Self {
        let root = flat_root(original, definitions);
        let whole = Inliner::new(definitions, MOST_INLINED).document(&root);
        let inlined = whole.is_some();
        let mut schema = whole.unwrap_or_else(|| with_references(root, definitions));
        schema::rewrite(&mut schema, &mut adapt);
        let own = schema.get_mut("$defs").and_then(Value::as_object_mut);
        for definition in own.into_iter().flat_map(Map::values_mut) {
            schema::rewrite(definition, &mut adapt);
        }
        Self { schema, inlined }
    }
}

/// The root as one object with `properties`, and with no combination or condition.
fn flat_root(original: &Schema, definitions: &Definitions) -> Schema {
    let parts = schema::conjuncts(original, definitions);
    let mut members = Map::new();
    for (name, member) in parts.iter().copied().flat_map(schema::properties) {
        let merged = match members.get(name) {
            Some(earlier) if earlier != member => json!({"allOf": [earlier, member]}),
            _ => member.clone(),
        };
        members.insert(name.clone(), merged);
    }
    let mut root = json!({"type": "object", "properties": members});
    let required: indexmap::IndexSet<&str> =
        parts.iter().copied().flat_map(schema::required).collect();
    if !required.is_empty() {
        root["required"] = json!(required);
    }
    for part in &parts {
        // What one part says of other members holds for the whole only if it declares them all.
        let whole = schema::properties(part).count() == members.len();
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

fn with_references(mut root: Schema, definitions: &Definitions) -> Schema {
    let keys = schema::reachable([&root], definitions).into_iter();
    let own: Map<_, _> = keys
        .map(|key| (key.to_owned(), definitions[key].clone()))
        .collect();
    root["$defs"] = own.into();
    root
}

struct Inliner<'a> {
    definitions: &'a Definitions,
    budget: usize,
    /// The definitions being inlined. A reference to one of them is recursive, and stays.
    open: Vec<&'a str>,
    recursive: BTreeSet<&'a str>,
}

impl<'a> Inliner<'a> {
    fn new(definitions: &'a Definitions, budget: usize) -> Self {
        Self {
            definitions,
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
        let mut definition = self.definitions.get(key)?.clone();
        self.open.push(key);
        self.inline(&mut definition)?;
        self.open.pop();
        Some(definition)
    }

    fn inline(&mut self, schema: &mut Schema) -> Option<()> {
        // JSON parsers, the runtime's among them, refuse a document that is nested too deeply.
        const DEEPEST: usize = 12;
        self.budget = self.budget.checked_sub(1)?;
        for child in schema::children_mut(schema) {
            self.inline(child)?;
        }
        let Some(key) = schema::target(schema) else {
            return Some(());
        };
        let key = self.definitions.get_key_value(key)?.0.as_str();
        if self.open.contains(&key) || self.recursive.contains(key) || self.open.len() > DEEPEST {
            self.recursive.insert(key);
            return Some(());
        }
        let definition = self.definition(key)?;
        let beside = schema.as_object_mut()?;
        beside.shift_remove("$ref");
        *schema = merged(definition, std::mem::take(beside));
        Some(())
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
