//! Puts a draft through the validator, and mends or skips what that refuses.

mod loosen;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::draft::{AT, Draft, Record, SCHEMA_KEYS, origin};
use super::layout::{self, Holds};
use super::{Notes, Refusal, yaml};
use crate::diagnostic::{Code, Diagnostic, Severity, quote};
use crate::load::{Node, SETTINGS, Sources};
use crate::model::leading_to;
use crate::model::schema::{reachable, references};
use crate::validate;

/// The parts of an operation that only inform, so that it is the same operation without them.
const DISPENSABLE: [&str; 4] = ["pagination", "title", "description", "deprecated"];

/// Each round takes something out of the draft, so the rounds end.
pub fn until_valid(draft: &mut Draft, notes: &mut Notes) -> Result<(), Refusal> {
    skip_unresolved(draft, notes);
    loop {
        prune(draft, notes);
        let files = layout::files(draft);
        let texts = files
            .iter()
            .map(|(path, (_, text))| (path.clone(), text.clone()));
        let settings = (SETTINGS.to_owned(), yaml::document(&draft.settings, None));
        let sources = Sources::in_memory(texts.chain([settings]).collect());
        let (_, mut found) = validate::project(&sources);
        found.retain(|found| found.severity == Severity::Error);
        let Some(first) = found.first() else {
            return Ok(());
        };
        if let Some(cycle) = found.iter().find(|f| f.code == Code::ReferenceCycle) {
            return Err(Refusal::cycle(cycle.message.clone()));
        }
        if !round(draft, &files, &sources, &found, notes) {
            let message = format!(
                "the document can't be written as records: {}",
                first.message
            );
            return Err(Refusal::invalid(message, "mend that part of the document"));
        }
    }
}

fn skip_unresolved(draft: &mut Draft, notes: &mut Notes) {
    let types = &draft.types;
    let edges = types.definitions.iter().flat_map(|(key, schema)| {
        references(schema)
            .into_iter()
            .map(move |to| (key.as_str(), to))
    });
    let unsound = leading_to(edges, types.missing.keys().map(String::as_str));
    for data in draft
        .errors
        .values_mut()
        .filter_map(|it| it.get_mut("dataSchema"))
    {
        if let Some(why) = references(data)
            .into_iter()
            .find_map(|key| types.missing.get(*unsound.get(key)?))
        {
            notes.change(
                origin(data),
                format!("the error's body may be any value: {why}"),
            );
            *data = serde_json::json!({});
        }
    }
    draft.operations.retain(|record| {
        let mut keys = record.schemas().flat_map(references);
        let reason = keys.find_map(|key| types.missing.get(*unsound.get(key)?));
        reason
            .inspect(|why| notes.skip_at(&record.at, &record.label, *why))
            .is_none()
    });
}

/// Leaves out the definitions that nothing uses.
fn prune(draft: &mut Draft, notes: &mut Notes) {
    if draft.own && !draft.is_partial {
        return;
    }
    let lists = draft
        .operations
        .iter()
        .filter_map(|op| op.members.get("errors")?.as_array());
    let listed: HashSet<&str> = lists.flatten().filter_map(Value::as_str).collect();
    draft
        .errors
        .retain(|name, _| listed.contains(name.as_str()));
    let types = &mut draft.types;
    let roots = draft.operations.iter().flat_map(Record::schemas);
    let data = draft
        .errors
        .values()
        .filter_map(|error| error.get("dataSchema"));
    let used = reachable(roots.chain(data), &types.definitions).into_iter();
    let used: HashSet<String> = used.map(str::to_owned).collect();
    types.definitions.retain(|key, schema| {
        if !used.contains(key) && draft.is_partial {
            notes.disregard(origin(schema));
        } else if !used.contains(key) && !types.copied.contains(key) {
            notes.change(
                origin(schema),
                "no imported operation uses it, so it is left out",
            );
        }
        used.contains(key)
    });
}

/// Answers each finding once. False if that changed nothing.
fn round(
    draft: &mut Draft,
    files: &BTreeMap<String, (Holds, String)>,
    sources: &Sources,
    found: &[Diagnostic],
    notes: &mut Notes,
) -> bool {
    let trees = sources.documents.iter().chain([&sources.settings]);
    let trees: HashMap<&str, &Node> = trees.map(|node| (&*node.at.file.path, node)).collect();
    let mut mender = Mender {
        draft,
        notes,
        done: HashSet::new(),
        refused: BTreeMap::new(),
    };
    let mut changed = false;
    // From the end, so that taking an item out of a list moves none that is still to be mended.
    for finding in found.iter().rev() {
        let Some(at) = &finding.location else {
            continue;
        };
        let tree = trees.get(at.file.path.as_str());
        let steps = tree.map_or(Vec::new(), |tree| steps_to(tree, at.bytes.start));
        changed |= match files.get(&at.file.path) {
            Some((Holds::Operation(index), _)) => {
                // Of two operations that clash, the document's first stays.
                let others = finding
                    .related
                    .iter()
                    .filter(|_| finding.code == Code::DuplicateRoute);
                let other = others.filter_map(|(at, _)| match files.get(&at.file.path)? {
                    (Holds::Operation(other), _) => Some(*other),
                    (Holds::Definitions, _) => None,
                });
                mender.operation(other.fold(*index, usize::max), &steps, finding)
            }
            Some((Holds::Definitions, _)) => mender.definition(&steps, finding),
            None => mender.setting(&steps, finding),
        };
    }
    let Mender { refused, .. } = mender;
    for (index, record) in std::mem::take(&mut draft.operations)
        .into_iter()
        .enumerate()
    {
        match refused.get(&index) {
            Some(reason) => notes.skip_at(&record.at, &record.label, reason),
            None => draft.operations.push(record),
        }
    }
    changed
}

/// The keys and indexes that lead to the innermost part that starts at this byte.
fn steps_to(mut node: &Node, byte: usize) -> Vec<String> {
    let mut steps = Vec::new();
    loop {
        let (entries, items) = (node.entries(), node.items());
        let begun = entries.partition_point(|entry| entry.at.bytes.start <= byte);
        let entry = entries[..begun].last();
        let begun = items.partition_point(|item| item.at.bytes.start <= byte);
        match (entry, items[..begun].iter().enumerate().next_back()) {
            (Some(entry), _) => {
                steps.push(entry.key.to_string());
                node = &entry.value;
            }
            (_, Some((index, item))) => {
                steps.push(index.to_string());
                node = item;
            }
            _ => return steps,
        }
    }
}

struct Mender<'a> {
    draft: &'a mut Draft,
    notes: &'a mut Notes,
    /// The places that this round has mended: several findings may be about one.
    done: HashSet<(Option<usize>, Vec<String>)>,
    /// The operations to skip, and why.
    refused: BTreeMap<usize, String>,
}

impl Mender<'_> {
    fn operation(&mut self, index: usize, steps: &[String], finding: &Diagnostic) -> bool {
        let Some(record) = self.draft.operations.get_mut(index) else {
            return false;
        };
        let why = &finding.message;
        let mended = match steps {
            _ if finding.code == Code::InputNotObject => false,
            [key, inner @ ..] if SCHEMA_KEYS.contains(&key.as_str()) => {
                let place = loosen::Culprit::of(inner);
                let root = record.members.get_mut(key);
                !self.done.insert((Some(index), place.below(&[key])))
                    || root.is_some_and(|root| {
                        place.mend(root, finding, &mut self.draft.types.definitions, self.notes)
                    })
            }
            [key, number, ..] if key == "examples" => {
                let is_new = self
                    .done
                    .insert((Some(index), vec![key.clone(), number.clone()]));
                !is_new || remove_example(record, number, why, self.notes)
            }
            [key, ..] if DISPENSABLE.contains(&key.as_str()) || key.starts_with("x-") => {
                record.members.shift_remove(key);
                self.notes
                    .change(&record.at, format!("{} is left out: {why}", quote(key)));
                true
            }
            _ => false,
        };
        if !mended {
            self.refused.insert(index, why.clone());
        }
        true
    }

    fn definition(&mut self, steps: &[String], finding: &Diagnostic) -> bool {
        let [section, key, inner @ ..] = steps else {
            return false;
        };
        let definitions = &mut self.draft.types.definitions;
        if let ("errors", [data, inner @ ..]) = (section.as_str(), inner) {
            let place = loosen::Culprit::of(inner);
            let schema = self
                .draft
                .errors
                .get_mut(key)
                .and_then(|it| it.get_mut(data))
                .filter(|_| data == "dataSchema");
            return self.done.insert((None, place.below(&[section, key])))
                && schema.is_some_and(|schema| {
                    place.mend(schema, finding, definitions, self.notes)
                        || loosen::admit_all(schema, &finding.message, self.notes)
                });
        }
        let place = loosen::Culprit::of(inner);
        if section != "types" || !self.done.insert((None, place.below(&[key]))) {
            return false;
        }
        let Some(mut schema) = definitions.remove(key) else {
            return false;
        };
        let mended = place.mend(&mut schema, finding, definitions, self.notes)
            || loosen::admit_all(&mut schema, &finding.message, self.notes);
        definitions.insert(key.clone(), schema);
        mended
    }

    fn setting(&mut self, steps: &[String], finding: &Diagnostic) -> bool {
        let Some(key) = steps.first() else {
            return false;
        };
        let what = format!(
            "the setting {} is left out: {}",
            quote(key),
            finding.message
        );
        self.notes.change("", what);
        self.draft.settings.shift_remove(key).is_some()
    }
}

/// Removes one of an operation's examples, by its index.
fn remove_example(record: &mut Record, index: &str, why: &str, notes: &mut Notes) -> bool {
    let examples = record
        .members
        .get_mut("examples")
        .and_then(Value::as_array_mut);
    let found = examples.zip(index.parse::<usize>().ok());
    let Some((examples, index)) = found.filter(|(all, index)| *index < all.len()) else {
        return false;
    };
    let example = examples.remove(index);
    let at = example[AT].as_str().unwrap_or(&record.at);
    notes.change(at, format!("the example is left out: {why}"));
    if examples.is_empty() {
        record.members.shift_remove("examples");
    }
    true
}
