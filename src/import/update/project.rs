//! Where the records that an import wrote are now.

use std::collections::BTreeMap;

use serde_json::Value;

use super::snapshot::{SECTIONS, held, section_of};
use crate::load::{Node, SETTINGS, Sources};

/// The project's documents, as they are and as they are to be.
pub(super) struct Project<'a> {
    pub documents: Vec<(&'a Node, Value)>,
    /// Where each record is: its document and its pointer there.
    pub places: BTreeMap<String, (usize, String)>,
    ids: BTreeMap<String, usize>,
}

impl<'a> Project<'a> {
    pub fn of(sources: &'a Sources) -> Self {
        let nodes = [&sources.settings].into_iter().chain(&sources.documents);
        let documents = Vec::from_iter(nodes.map(|it| (it, it.to_json())));
        let (mut places, mut ids) = (
            BTreeMap::from([(SETTINGS.to_owned(), (0, String::new()))]),
            BTreeMap::new(),
        );
        for (index, (_, document)) in documents.iter().enumerate().skip(1) {
            places.extend(
                held(document)
                    .into_iter()
                    .map(|(key, pointer)| (key, (index, pointer))),
            );
            let all = document["formerly"]
                .as_array()
                .into_iter()
                .flatten()
                .chain([&document["id"]]);
            ids.extend(all.filter_map(|id| Some((id.as_str()?.to_owned(), index))));
        }
        Self {
            documents,
            places,
            ids,
        }
    }

    /// The record that began as `imported`. The user may have changed its route or its id.
    pub fn find(&mut self, key: &str, imported: Option<&Value>) -> Option<&mut Value> {
        let id = imported
            .filter(|_| section_of(key).is_none())
            .and_then(|it| it["id"].as_str());
        let (index, pointer) = self
            .places
            .get(key)
            .cloned()
            .or_else(|| Some((*self.ids.get(id?)?, String::new())))?;
        self.documents[index].1.pointer_mut(&pointer)
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let ((section, name), (index, _)) = (section_of(key)?, self.places.get(key)?);
        self.documents[*index].1[section]
            .as_object_mut()?
            .shift_remove(name)
    }

    /// The key that each definition of `before` has now, if the user has renamed it.
    ///
    /// The records tell: where one had the old name, it has the new.
    pub fn renames(&mut self, before: &BTreeMap<String, Value>) -> BTreeMap<String, String> {
        let mut pending = Vec::from_iter(before.keys().map(|key| (key.clone(), key.clone())));
        let mut found = BTreeMap::new();
        while let Some((key, own_key)) = pending.pop() {
            let mut pairs = Vec::new();
            if let Some(own) = self.find(&own_key, before.get(&key)) {
                other_texts(&before[&key], own, &mut pairs);
            }
            for ((was, is), section) in pairs
                .iter()
                .flat_map(|it| SECTIONS.map(|section| (it, section)))
            {
                let (old, new) = (format!("{section} {was}"), format!("{section} {is}"));
                let is_rename = before.contains_key(&old)
                    && !before.contains_key(&new)
                    && self.places.contains_key(&new)
                    && self.find(&old, None).is_none_or(|it| it == is);
                if is_rename && found.insert(old.clone(), new.clone()).is_none() {
                    pending.push((old, new));
                }
            }
        }
        found
    }
}

/// The texts that stand at the same place of two values, and differ.
fn other_texts(base: &Value, own: &Value, pairs: &mut Vec<(String, String)>) {
    match (base, own) {
        (Value::String(was), Value::String(is)) if was != is => {
            pairs.push((was.clone(), is.clone()))
        }
        (Value::Array(base), Value::Array(own)) => {
            base.iter()
                .zip(own)
                .for_each(|(base, own)| other_texts(base, own, pairs));
        }
        (Value::Object(base), _) => {
            base.iter()
                .for_each(|(key, base)| other_texts(base, &own[key], pairs));
        }
        _ => {}
    }
}
