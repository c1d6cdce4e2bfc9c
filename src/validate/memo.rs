//! The operations that were sound in the last run without an error, for an editor.
//!
//! Nearly all of a run goes into schemas and examples. An operation that is unchanged, as is all
//! that it uses, has only its outline judged again, against the other operations.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde_json::{Value, json};

use super::errors::Errors;
use super::merge::Merged;
use crate::load::{Data, Node};
use crate::model::schema::{reference, references, walk};
use crate::model::{DeclaredError, Definitions, Descriptor, Method, Schema, leading_to};

#[derive(Default)]
pub struct Memo {
    sound: Run,
    current: Run,
}

#[derive(Default)]
struct Run {
    settings: Value,
    definitions: Definitions,
    errors: BTreeMap<String, Option<DeclaredError>>,
    /// By the hashes of their records.
    operations: HashMap<u64, Arc<Outline>>,
}

/// What the checks of a whole project need of one operation.
pub(super) struct Outline {
    /// Without the schemas and the examples that no warning is about.
    pub operation: Descriptor,
    /// A reference to each type that it names.
    pub uses: Vec<Schema>,
    pub formats: BTreeSet<String>,
}

impl Memo {
    /// Begins a run, and gives for each record its outline if that still holds.
    pub(super) fn recall(
        &mut self,
        records: &[Merged],
        (settings, definitions, errors): (&Node, &Definitions, &Errors),
    ) -> Vec<(u64, Option<Arc<Outline>>)> {
        let errors = errors
            .iter()
            .map(|(name, it)| (name.clone(), it.meaning.clone()));
        self.current = Run {
            settings: settings.to_json(),
            definitions: definitions.clone(),
            errors: errors.collect(),
            operations: HashMap::new(),
        };
        let (was, is) = (&self.sound, &self.current);
        let types = || was.definitions.iter().map(|(key, it)| (key.as_str(), it));
        let edges =
            types().flat_map(|(key, it)| references(it).into_iter().map(move |used| (key, used)));
        let edited = types().filter(|(key, it)| is.definitions.get(*key) != Some(it));
        let changed = leading_to(edges, edited.map(|(key, _)| key));
        let is_stale = |schema: &Schema| {
            references(schema)
                .iter()
                .any(|key| changed.contains_key(key))
        };
        let holds = |it: &&Arc<Outline>| {
            let mut errors = it
                .operation
                .errors
                .iter()
                .map(|name| (was.errors.get(name), is.errors.get(name)));
            was.settings == is.settings
                && !it.uses.iter().any(is_stale)
                && errors.all(|(was, is)| {
                    was == is
                        && !was
                            .into_iter()
                            .flatten()
                            .flat_map(|it| &it.data_schema)
                            .any(is_stale)
                })
        };
        let recalled = records.iter().map(|record| {
            let mut hasher = DefaultHasher::new();
            feed(&record.node, &mut hasher);
            record.input_layers.hash(&mut hasher);
            let key = hasher.finish();
            (key, was.operations.get(&key).filter(holds).cloned())
        });
        recalled.collect()
    }

    pub(super) fn note(&mut self, key: u64, outline: Arc<Outline>) {
        self.current.operations.insert(key, outline);
    }

    /// Ends a run that had no error.
    pub(super) fn keep(&mut self) {
        self.sound = std::mem::take(&mut self.current);
    }
}

impl Outline {
    /// `written` are its schemas before they were flattened, and the sources of those it derives.
    pub fn of(op: &Descriptor, written: &[Schema]) -> Self {
        let mut operation = op.clone();
        operation.output_schema = None;
        operation.examples.truncate(1);
        if op.rest().is_none_or(|it| it.method != Method::Patch) {
            operation.input_schema = true.into();
        }
        let keys: BTreeSet<&str> = written.iter().flat_map(references).collect();
        let mut formats = BTreeSet::new();
        for schema in written {
            walk(schema, &mut |it| {
                formats.extend(it["format"].as_str().map(str::to_owned))
            });
        }
        let uses = keys
            .into_iter()
            .map(|key| json!({"$ref": reference(key)}))
            .collect();
        Self {
            operation,
            uses,
            formats,
        }
    }
}

fn feed(node: &Node, hasher: &mut DefaultHasher) {
    std::mem::discriminant(&node.data).hash(hasher);
    (node.items().len(), node.entries().len()).hash(hasher);
    match &node.data {
        Data::Null => {}
        Data::Bool(value) => value.hash(hasher),
        // Its spelling says whether it was rounded.
        Data::Number(number) => (number, node.at.text()).hash(hasher),
        Data::Text(text) => text.hash(hasher),
        Data::List(items) => items.iter().for_each(|it| feed(it, hasher)),
        Data::Map(entries) => entries.iter().for_each(|it| {
            it.key.hash(hasher);
            feed(&it.value, hasher);
        }),
    }
}
