//! Schemas: from what was written to the model's form, and the checks on their meaning.

#[cfg(test)]
mod agreement;
mod closed;
mod cycles;
mod defaults;
mod derive;
mod empty;
mod flatten;
mod keywords;
mod lower;
mod members;
mod overlay;
mod pattern;
mod values;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(super) use closed::close_inputs;
pub(super) use derive::derive_keywords;
pub(super) use empty::may_be;
pub(super) use keywords::keyword_schemas;
use opgen::json::pointer_step;
use opgen::validator::Patterns;
use serde_json::{Value, json};
pub(super) use values::{Slot, Values};

use super::names::definition_key;
use super::report::Report;
use crate::diagnostic::{Code, SourceFile, quote};
use crate::load::{Entry, Node, Sources};
pub(super) use crate::model::ARTIFACT;
use crate::model::resolve::{Order, Resolver, conjuncts};
use crate::model::schema::{HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, target};
use crate::model::{Definitions, Schema};

/// Marks a schema with an error in its own keywords. Nothing is concluded from such a schema,
/// which keeps one slip from causing many findings. No model holds the mark.
const BROKEN: &str = "$broken";

fn broken() -> Schema {
    json!({ BROKEN: true })
}

fn is_broken(schema: &Schema) -> bool {
    schema.get(BROKEN).is_some()
}

/// The definitions of a project.
pub(super) struct Types {
    pub definitions: Definitions,
    /// Where each definition was written, by key.
    pub written: BTreeMap<String, Entry>,
    /// The keys of those under `types`, which any schema may name.
    global: BTreeSet<String>,
    /// Those of them that are yet to be read.
    pending: BTreeMap<String, Node>,
    deriving: derive::Deriving,
    /// References that no schema at hand has: to the source of a derived type, or of an outline.
    pub also_used: Vec<Schema>,
    /// Each `format` that a schema states.
    pub formats: BTreeSet<String>,
    /// Whether any schema names [`ARTIFACT`].
    pub names_artifact: bool,
    /// Files whose definitions are not all known.
    pub unread: Vec<Arc<SourceFile>>,
    folders_unread: bool,
    patterns: Patterns,
    /// Whether each definition that has been checked can hold a value.
    sound: BTreeMap<String, bool>,
    /// The keys of the definitions that bring a default, once that is asked.
    defaulted: OnceCell<BTreeSet<String>>,
}

impl Types {
    pub fn new(sources: &Sources) -> Self {
        let artifact = json!({
            "description": "A reference to a file. As input, `id` is enough.",
            "type": "object",
            "required": ["id"],
            "properties": {
                "id": {"type": "string"},
                "label": {"type": "string"},
                "mediaType": {"type": "string"},
                "bytes": {"type": "integer", "minimum": 0},
                "sha256": {"type": "string"},
            },
            "additionalProperties": false,
        });
        Self {
            definitions: [(ARTIFACT.to_owned(), artifact)].into(),
            written: BTreeMap::new(),
            global: [ARTIFACT.to_owned()].into(),
            pending: BTreeMap::new(),
            deriving: Default::default(),
            also_used: Vec::new(),
            formats: BTreeSet::new(),
            names_artifact: false,
            unread: sources.unread.clone(),
            folders_unread: sources.settings_unread,
            patterns: Patterns::default(),
            sound: BTreeMap::new(),
            defaulted: OnceCell::new(),
        }
    }

    /// Makes a name under `types` known, unless it is taken.
    pub fn declare(&mut self, entry: &Entry, report: &mut Report) -> Option<()> {
        let key = definition_key(&entry.key);
        self.claim(&key, entry, report)?;
        self.global.insert(key.clone());
        self.pending.insert(key, entry.value.clone());
        Some(())
    }

    fn claim(&mut self, key: &str, entry: &Entry, report: &mut Report) -> Option<()> {
        if let Some(first) = self.written.get(key) {
            let message = format!("the type {} is defined twice", quote(key));
            let help = "rename or remove one: all the files share their definitions";
            let found = report.add(Code::DuplicateDefinition, &entry.at, message, help);
            found.also(&first.at, "first defined here");
            return None;
        }
        self.written.insert(key.to_owned(), entry.clone());
        Some(())
    }

    /// Whether a name that was not found may be defined in something that could not be read.
    pub fn may_hide(&self, name: &str) -> bool {
        self.folders_unread || self.unread.iter().any(|file| file.text.contains(name))
    }

    /// The conjuncts of a schema, unless one of them has an error.
    pub fn parts<'a>(&'a self, schema: &'a Schema) -> Option<Vec<&'a Schema>> {
        let parts = conjuncts(schema, &self.definitions);
        (!parts.iter().any(|part| is_broken(part))).then_some(parts)
    }

    /// Checks the definitions, once every schema has been read.
    pub fn check_definitions(&mut self, values: &mut Values, report: &mut Report) {
        cycles::cut(self, report);
        for key in cycles::referred_first(&self.definitions) {
            if let Some((schema, entry)) = self.definitions.get(&key).zip(self.written.get(&key)) {
                let sound = self.check(schema, &entry.value, values, report);
                self.sound.insert(key, sound);
            }
        }
    }

    /// Like [`Self::check`], for a schema that some value must satisfy.
    pub fn check_root(&self, root: &Schema, node: &Node, values: &mut Values, report: &mut Report) {
        if self.check(root, node, values, report) && self.forbids_all(root) {
            let message = "no value satisfies this schema";
            let help = "describe the value, or remove the schema if there is none";
            report.add(Code::EmptySchema, &node.at, message, help);
        }
    }

    /// Checks that each part of a schema can hold a value, and queues its defaults and examples.
    ///
    /// True if the root itself is sound.
    pub fn check(
        &self,
        root: &Schema,
        node: &Node,
        values: &mut Values,
        report: &mut Report,
    ) -> bool {
        let mut root_is_sound = false;
        walk_located(root, &mut String::new(), &mut |inner, pointer| {
            // A derived type's members are not written in it, and their examples are checked where they are.
            let examples = || node.pointed(&format!("{pointer}/examples"));
            let node = || node.nearest(pointer);
            // What a bare reference names is checked once, however often it is used.
            let named = target(inner).filter(|_| keywords::judging(inner).count() == 1);
            let known = named.and_then(|key| self.sound.get(key).copied());
            let sound = known.unwrap_or_else(|| empty::check(inner, self, &node, values, report));
            root_is_sound |= sound && pointer.is_empty();
            if sound {
                self.check_default(inner, &node, values);
                check_examples(inner, &examples, values);
            }
        });
        root_is_sound
    }

    /// Whether a schema says "nothing" on purpose, which suits only a member.
    fn forbids_all(&self, schema: &Schema) -> bool {
        conjuncts(schema, &self.definitions)
            .into_iter()
            .any(empty::forbids)
    }
}

fn check_examples<'n>(
    schema: &Schema,
    examples: &impl Fn() -> Option<&'n Node>,
    values: &mut Values,
) {
    if let Some(examples) = schema.get("examples").and_then(|_| examples()) {
        let slot = values.schema(schema);
        for example in examples.items() {
            values.expect(slot, example, Code::InvalidExample, "the example");
        }
    }
}

/// Visits a schema and each one inside it, with its JSON pointer.
fn walk_located(schema: &Schema, pointer: &mut String, visit: &mut impl FnMut(&Schema, &str)) {
    visit(schema, pointer);
    let length = pointer.len();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let mut enter = |inner: &Schema, step: Option<&str>| {
            for step in [keyword.as_str()].into_iter().chain(step) {
                pointer.push('/');
                pointer.push_str(&pointer_step(step));
            }
            walk_located(inner, pointer, visit);
            pointer.truncate(length);
        };
        match value {
            Value::Array(items) if HOLDS_LIST.contains(&keyword.as_str()) => {
                for (index, item) in items.iter().enumerate() {
                    enter(item, Some(&index.to_string()));
                }
            }
            Value::Object(named) if HOLDS_MAP.contains(&keyword.as_str()) => {
                named
                    .iter()
                    .for_each(|(name, item)| enter(item, Some(name)));
            }
            _ if HOLDS_ONE.contains(&keyword.as_str()) => enter(value, None),
            _ => {}
        }
    }
}

/// These schemas, and all that they apply to the same value in a branch, a test or always.
fn applied<'a>(schemas: Vec<&'a Schema>, definitions: &'a Definitions) -> Vec<&'a Schema> {
    let inner = |schema| in_place(schema).into_iter().map(|(_, inner)| inner);
    Resolver::new(definitions, Order::Written).with(schemas, inner)
}

/// The schemas inside one that judge the same value as it does, each with its keyword.
fn in_place(schema: &Schema) -> Vec<(&str, &Schema)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let with_keyword = |inner| (keyword.as_str(), inner);
        match (keyword.as_str(), value) {
            ("allOf" | "anyOf" | "oneOf", Value::Array(items)) => {
                found.extend(items.iter().map(with_keyword));
            }
            ("dependentSchemas", Value::Object(named)) => {
                found.extend(named.values().map(with_keyword));
            }
            ("not" | "if" | "then" | "else", _) => found.push(with_keyword(value)),
            _ => {}
        }
    }
    found
}
