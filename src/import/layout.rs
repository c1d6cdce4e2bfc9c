//! Lays a draft out as files: a folder to a group, a file to an operation, short forms throughout.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::draft::{AT, Draft, Members, Record, SCHEMA_KEYS};
use super::names::{self, Taken};
use super::yaml;
use crate::model::Schema;
use crate::model::integers::drop_implied_bounds;
use crate::model::schema::{references, rewrite, target};

const REVIEW: &str = "Review: the import chose this policy, since its source does not state one.";
/// Keeps a file of definitions far below the size that a record file may have.
const TYPES_TO_A_FILE: usize = 200;

/// What a file holds.
#[derive(Clone, Copy)]
pub enum Holds {
    /// The draft's operation of this index.
    Operation(usize),
    Definitions,
}

/// The files by their paths below the records' folder.
pub fn files(draft: &Draft) -> BTreeMap<String, (Holds, String)> {
    let mut files = BTreeMap::new();
    let mut paths = Taken::default();
    let mut folders = Vec::new();
    for (index, record) in draft.operations.iter().enumerate() {
        let (folder, name) = match record.id().split_once('.') {
            Some((group, name)) => (names::file(group) + "/", name),
            None => (String::new(), record.id()),
        };
        let path = paths.claim(&format!("{folder}{}", names::file(name)), "-");
        files.insert(path + ".yaml", (Holds::Operation(index), operation(record)));
        folders.push(folder);
    }

    let homes = homes(draft, &folders);
    let mut by_folder = BTreeMap::<&str, Vec<_>>::new();
    for (key, schema) in &draft.types.definitions {
        let home = homes.get(key.as_str()).copied().unwrap_or_default();
        by_folder.entry(home).or_default().push((key, schema));
    }
    let mut define = |path: &str, section: &str, named: Members| {
        let text = yaml::document(&Members::from_iter([(section.into(), named.into())]), None);
        files.insert(paths.claim(path, "-") + ".yaml", (Holds::Definitions, text));
    };
    for (folder, types) in by_folder {
        for some in types.chunks(TYPES_TO_A_FILE) {
            let named = some.iter().map(|(key, s)| ((*key).clone(), short(s)));
            define(&format!("{folder}_types"), "types", named.collect());
        }
    }
    let mut errors: Members = draft.errors.clone().into_iter().collect();
    let data = errors.values_mut().filter_map(|e| e.get_mut("dataSchema"));
    data.for_each(|schema| *schema = short(schema));
    if !errors.is_empty() {
        define("_errors", "errors", errors);
    }
    files
}

/// The folder of each definition: that of its only group, or else the top one.
fn homes<'a>(draft: &'a Draft, folders: &'a [String]) -> HashMap<&'a str, &'a str> {
    let mut homes = HashMap::new();
    for (record, folder) in draft.operations.iter().zip(folders) {
        let mut pending: Vec<&str> = record.schemas().flat_map(references).collect();
        while let Some(key) = pending.pop() {
            let home = match homes.get(key) {
                None => folder.as_str(),
                Some(&home) if home == folder || str::is_empty(home) => continue,
                Some(_) => "",
            };
            homes.insert(key, home);
            let schema = draft.types.definitions.get(key);
            pending.extend(schema.into_iter().flat_map(references));
        }
    }
    homes
}

fn operation(record: &Record) -> String {
    let mut members = record.members.clone();
    for (key, value) in &mut members {
        if SCHEMA_KEYS.contains(&key.as_str()) {
            *value = short(value);
        } else if key == "examples" {
            let examples = value.as_array_mut().into_iter().flatten();
            for example in examples.filter_map(Value::as_object_mut) {
                example.shift_remove(AT);
            }
        }
    }
    yaml::document(&members, record.needs_review.then_some(("effect", REVIEW)))
}

/// A schema as a person would write it.
pub fn short(schema: &Schema) -> Value {
    let mut schema = schema.clone();
    rewrite(&mut schema, &mut |inner| {
        drop_implied_bounds(inner);
        let name = target(inner).map(Value::from);
        let Some(members) = inner.as_object_mut() else {
            return;
        };
        members.shift_remove(AT);
        members.extend(name.map(|name| ("$ref".to_owned(), name)));
        let only = members.get("$ref").or(members.get("type"));
        if let Some(name) = only.filter(|name| name.is_string() && members.len() == 1) {
            *inner = name.clone();
        }
    });
    schema
}
