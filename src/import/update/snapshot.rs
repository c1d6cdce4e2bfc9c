//! What an import wrote, by keys that outlast the user's names and files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::import::{Imported, Selection};
use crate::load::{self, Node, SETTINGS};
use crate::model::template;

/// Where a project keeps its snapshots, one for each document.
pub const SNAPSHOTS: &str = ".opgen-import";
pub(super) const SECTIONS: [&str; 2] = ["types", "errors"];

#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub selection: Selection,
    /// The settings, each operation by its route, and each definition by its section and name.
    pub(super) records: BTreeMap<String, Value>,
}

/// An operation's route without the names of its parameters, or its id if it has none.
fn route(record: &Value) -> String {
    let rest = &record["bindings"]["rest"];
    let long = || Some((rest["method"].as_str()?, rest["path"].as_str()?));
    match rest
        .as_str()
        .and_then(|it| it.split_once(' '))
        .or_else(long)
    {
        Some((method, path)) => format!("{method} {}", template::outline(path.trim())),
        None => record["id"].to_string(),
    }
}

/// What a document holds, by the keys of a snapshot, each with its JSON pointer there.
pub(super) fn held(document: &Value) -> Vec<(String, String)> {
    if document.get("id").is_some() {
        return vec![(route(document), String::new())];
    }
    let named = SECTIONS.iter().flat_map(|section| {
        document[section]
            .as_object()
            .into_iter()
            .flatten()
            .map(move |(name, _)| (section, name))
    });
    named
        .map(|(section, name)| {
            (
                format!("{section} {name}"),
                format!("/{section}/{}", opgen::json::pointer_step(name)),
            )
        })
        .collect()
}

pub(super) fn section_of(key: &str) -> Option<(&str, &str)> {
    key.split_once(' ')
        .filter(|(section, _)| SECTIONS.contains(section))
}

impl Snapshot {
    /// With the file that each record is in.
    pub(super) fn with_files(
        imported: &Imported,
        selection: Selection,
    ) -> (Self, BTreeMap<String, &str>) {
        let (mut records, mut files) = (BTreeMap::new(), BTreeMap::new());
        records.extend(
            load::documents(&imported.settings)
                .first()
                .map(|it| (SETTINGS.to_owned(), it.to_json())),
        );
        for (path, text) in &imported.records {
            for document in load::documents(text).iter().map(Node::to_json) {
                for (key, pointer) in held(&document) {
                    records.extend(
                        document
                            .pointer(&pointer)
                            .map(|it| (key.clone(), it.clone())),
                    );
                    files.insert(key, path.as_str());
                }
            }
        }
        (Self { selection, records }, files)
    }

    pub fn of(imported: &Imported, selection: Selection) -> Self {
        Self::with_files(imported, selection).0
    }

    /// How much it has in common with another, if it can be of the same document.
    pub fn likeness(&self, other: &Self) -> usize {
        let title = |it: &Self| {
            it.records
                .get(SETTINGS)
                .map(|it| it.get("title").unwrap_or(&it["name"]).clone())
        };
        let shared = self.records.keys().filter(|key| {
            *key != SETTINGS && section_of(key).is_none() && other.records.contains_key(*key)
        });
        2 * shared.count() + usize::from(title(self) == title(other))
    }

    pub fn name(&self) -> &str {
        self.records
            .get(SETTINGS)
            .and_then(|it| it["name"].as_str())
            .unwrap_or("api")
    }

    /// A line to a record, so that git can merge it.
    pub fn text(&self) -> String {
        let lines = self
            .records
            .iter()
            .map(|(key, record)| format!("{}: {record}", json!(key)));
        format!(
            "{{\"selection\": {}, \"records\": {{\n{}\n}}}}\n",
            json!(self.selection),
            Vec::from_iter(lines).join(",\n")
        )
    }
}
