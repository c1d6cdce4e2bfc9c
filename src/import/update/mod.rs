//! Importing again: carries what changed in the source into records that the user has since edited.
//!
//! An import leaves a [`Snapshot`] of what it wrote. The next one merges three ways, key by key.

mod edit;
mod merge;
mod project;
mod snapshot;

use std::collections::{BTreeMap, HashSet};

use project::Project;
use serde::Serialize;
use serde_json::{Value, json};
use snapshot::section_of;
pub use snapshot::{SNAPSHOTS, Snapshot};

use super::draft::Members;
use super::{Imported, Selection, yaml};
use crate::emit::Files;
use crate::load::{SETTINGS, Sources};

/// Of a record that has no snapshot, the keys that are taken to be the source's.
const OF_THE_SOURCE: [&str; 7] = [
    "/inputSchema",
    "/outputSchema",
    "/errors",
    "/examples",
    "/pagination",
    "/stream",
    "/bindings/rest",
];

#[derive(Serialize)]
pub struct Update {
    /// `added`, `changed`, `conflict`, `withheld` or `vanished`.
    pub kind: &'static str,
    /// An operation's id, a definition or the settings.
    pub record: String,
    /// JSON pointers into it.
    pub at: Vec<String>,
}

pub struct Updated {
    /// The whole text of each file that differs, by its path from the project's root.
    pub files: Files,
    pub updates: Vec<Update>,
    pub snapshot: Snapshot,
}

/// Every text in a value, among which are the names that it refers to.
fn mentions(value: &Value, found: &mut HashSet<String>) {
    found.extend(
        value
            .as_str()
            .map(|it| it.rsplit('/').next().unwrap_or(it).to_owned()),
    );
    opgen::json::parts(value).for_each(|(_, part)| mentions(part, found));
}

fn label(key: &str, record: &Value) -> String {
    record["id"]
        .as_str()
        .filter(|_| section_of(key).is_none())
        .unwrap_or(key)
        .to_owned()
}

/// Without a snapshot, the user is taken to have changed policy, names and words, and nothing else.
fn presumed_base(key: &str, own: &Value, new: &Value) -> Value {
    if key == SETTINGS || section_of(key).is_some() {
        return if key == SETTINGS { new } else { own }.clone();
    }
    let mut base = new.clone();
    for (holder, name) in OF_THE_SOURCE.iter().filter_map(|it| it.rsplit_once('/')) {
        let value = own.pointer(holder).and_then(|it| it.get(name));
        match (
            base.pointer_mut(holder).and_then(Value::as_object_mut),
            value,
        ) {
            (Some(members), Some(value)) => drop(members.insert(name.to_owned(), value.clone())),
            (Some(members), None) => drop(members.shift_remove(name)),
            (None, _) => {}
        }
    }
    base
}

/// `folder` is where new records go.
pub fn merged(
    sources: &Sources,
    folder: &str,
    earlier: Snapshot,
    imported: &Imported,
    selection: Selection,
) -> Updated {
    let ((mut snapshot, homes), mut before) =
        (Snapshot::with_files(imported, selection), earlier.records);
    let (mut project, mut updates, mut absent) = (Project::of(sources), Vec::new(), Vec::new());
    let mut tell = |kind, record: String, at| updates.push(Update { kind, record, at });
    let renames = project.renames(&before);
    // An operation whose route has changed is known by its id.
    let moved = before
        .iter()
        .filter(|(key, _)| section_of(key).is_none() && !snapshot.records.contains_key(*key));
    let moved: BTreeMap<String, String> = moved
        .map(|(key, it)| (it["id"].to_string(), key.clone()))
        .collect();
    for (key, new) in &snapshot.records {
        let old_key = moved
            .get(&new["id"].to_string())
            .filter(|_| !before.contains_key(key) && section_of(key).is_none())
            .unwrap_or(key);
        let base = before.remove(old_key);
        let renamed = renames.get(key);
        absent
            .extend((renamed.is_some() && !project.places.contains_key(key)).then(|| key.clone()));
        let Some(own) = project.find(renamed.unwrap_or(old_key), base.as_ref()) else {
            // What the user has deleted stays deleted, unless it is needed again.
            absent.extend((base.is_none() || section_of(key).is_some()).then(|| key.clone()));
            continue;
        };
        let outcome = merge::records(
            &base.unwrap_or_else(|| presumed_base(key, own, new)),
            own,
            new,
        );
        for (kind, at) in [
            ("changed", outcome.changed),
            ("conflict", outcome.conflicts),
            ("withheld", outcome.withheld),
        ] {
            if !at.is_empty() {
                tell(kind, label(renamed.unwrap_or(key), own), at);
            }
        }
    }
    let (mut added, mut definitions): (Vec<_>, Vec<_>) = absent
        .into_iter()
        .partition(|key| section_of(key).is_none());
    let mut gone = Vec::new();
    for (key, base) in before {
        match project.find(&key, Some(&base)) {
            Some(own) if section_of(&key).is_some() && *own == base => gone.push(key),
            Some(own) => {
                tell("vanished", label(&key, own), Vec::new());
                snapshot.records.insert(key, base);
            }
            None => {}
        }
    }
    // A definition is added, or stays although the source has lost it, if anything names it.
    let mut gone = Vec::from_iter(gone.into_iter().filter_map(|key| {
        let (index, pointer) = project.places.get(&key)?.clone();
        Some((
            project.documents[index].1.pointer_mut(&pointer)?.take(),
            key,
        ))
    }));
    let mut named = HashSet::new();
    project
        .documents
        .iter()
        .map(|it| &it.1)
        .chain(added.iter().map(|key| &snapshot.records[key]))
        .for_each(|it| mentions(it, &mut named));
    let mut kept = Vec::new();
    loop {
        let is_named = |key: &str| section_of(key).is_some_and(|(_, name)| named.contains(name));
        let (new, old) = (
            Vec::from_iter(definitions.extract_if(.., |key| is_named(key))),
            Vec::from_iter(gone.extract_if(.., |(_, key)| is_named(key))),
        );
        if new.is_empty() && old.is_empty() {
            break;
        }
        new.iter()
            .map(|key| &snapshot.records[key])
            .chain(old.iter().map(|it| &it.0))
            .for_each(|it| mentions(it, &mut named));
        added.extend(new);
        kept.extend(old);
    }
    for (_, key) in gone {
        project.remove(&key);
        tell("vanished", key, Vec::new());
    }
    let mut appended = BTreeMap::<String, (String, Members)>::new();
    for key in &added {
        let (record, home) = (&snapshot.records[key], homes[key]);
        tell("added", label(key, record), Vec::new());
        let (text, sections) = appended.entry(format!("{folder}/{home}")).or_default();
        match section_of(key) {
            Some((section, name)) => {
                // The source still speaks of a type by the name that the user has changed.
                let alias = renames.get(key).and_then(|it| it.strip_prefix("types "));
                sections.entry(section).or_insert(json!({}))[name] =
                    alias.map_or(record.clone(), Value::from)
            }
            None => text.clone_from(&imported.records[home]),
        }
    }
    for (record, key) in kept {
        project
            .find(&key, None)
            .into_iter()
            .for_each(|place| *place = record.clone());
        snapshot.records.insert(key, record);
    }
    let mut files = edit::files(&project.documents);
    for (path, (text, sections)) in appended {
        let own = project
            .documents
            .iter()
            .find(|it| it.0.at.file.path == path)
            .map(|it| it.0.at.file.text.to_string());
        let whole = files
            .remove(&path)
            .or(own)
            .map_or(String::new(), |it| edit::ended(it) + "---\n");
        files.insert(path, whole + &text + &yaml::document(&sections, None));
    }
    Updated {
        files,
        updates,
        snapshot,
    }
}
