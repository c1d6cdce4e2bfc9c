//! Gives a YAML file other values by the least change to its text. No comment is lost.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use crate::emit::Files;
use crate::import::draft::Members;
use crate::import::yaml;
use crate::load::{self, Entry, Node};

type Edit = (Range<usize>, String);

/// The new text of each file that has a document whose value is to be another.
pub fn files(documents: &[(&Node, Value)]) -> Files {
    let mut by_file = BTreeMap::<&str, Vec<&(&Node, Value)>>::new();
    for document in documents {
        by_file
            .entry(&document.0.at.file.path)
            .or_default()
            .push(document);
    }
    by_file.retain(|_, own| own.iter().any(|(node, value)| node.to_json() != *value));
    by_file
        .into_iter()
        .map(|(path, own)| (path.to_owned(), file(&own)))
        .collect()
}

fn file(documents: &[&(&Node, Value)]) -> String {
    let Some(text) = documents.first().map(|it| &*it.0.at.file.text) else {
        return String::new();
    };
    let values = Vec::from_iter(documents.iter().map(|it| &it.1));
    let mut edits = Vec::new();
    let is_planned = documents.iter().all(|(node, value)| {
        node.to_json() == *value || plan(text, node, value, &mut edits).is_some()
    });
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut edited = ended(text.to_owned());
    let is_apart = edits.array_windows().all(|[a, b]| a.0.end <= b.0.start);
    for (range, lines) in edits.into_iter().rev().filter(|_| is_planned && is_apart) {
        let end = if range.end == text.len() {
            edited
                .len()
                .min(range.end + usize::from(!text.ends_with('\n')))
        } else {
            range.end
        };
        edited.replace_range(
            if range.is_empty() { end } else { range.start }..end,
            &lines,
        );
    }
    // An anchor or a layout that the edits did not foresee shows here. The file is then written anew.
    let read = Vec::from_iter(load::documents(&edited).iter().map(Node::to_json));
    if read.iter().eq(values.iter().copied()) {
        return edited;
    }
    let notes = comments(text, 0..text.len(), documents.iter().map(|it| it.0), "");
    let each = values
        .iter()
        .filter_map(|it| it.as_object())
        .map(|it| yaml::document(it, None));
    notes + &Vec::from_iter(each).join("---\n")
}

pub fn ended(text: String) -> String {
    if text.is_empty() || text.ends_with('\n') {
        text
    } else {
        text + "\n"
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The lines of an entry that starts its line, without the comments and empty lines after it.
fn extent(text: &str, entry: &Entry) -> Option<(Range<usize>, usize)> {
    let before = text.get(..entry.at.bytes.start)?;
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    let indent = Some(before.len() - start).filter(|it| *it == indent_of(&before[start..]))?;
    let (mut end, mut at) = (start, start);
    for line in text[start..].split_inclusive('\n') {
        let (own, content) = (indent_of(line), line.trim());
        let goes_on = own == indent
            && (content.starts_with("- ") || content == "-" || content.starts_with([']', '}']));
        if at == start || (!content.is_empty() && (own > indent || goes_on)) {
            end = at + line.len();
        } else if !content.is_empty() && !content.starts_with('#') {
            break;
        }
        at += line.len();
    }
    Some((start..end, indent))
}

/// `None`, with nothing planned, unless the mapping has an entry to a line.
fn plan(text: &str, node: &Node, value: &Value, edits: &mut Vec<Edit>) -> Option<()> {
    let members = value.as_object().filter(|it| !it.is_empty())?;
    let extents: Vec<_> = node
        .entries()
        .iter()
        .map(|entry| extent(text, entry))
        .collect::<Option<_>>()?;
    let (last, indent) = extents.last()?.clone();
    let margin = " ".repeat(indent);
    let written = |key: &str, value: &Value| {
        let lines = yaml::document(&Members::from_iter([(key.to_owned(), value.clone())]), None);
        String::from_iter(lines.split_inclusive('\n').map(|line| {
            if line == "\n" {
                line.to_owned()
            } else {
                format!("{margin}{line}")
            }
        }))
    };
    for (entry, (range, _)) in node.entries().iter().zip(extents) {
        let new = members.get(&*entry.key);
        if new.is_some_and(|new| {
            *new == entry.value.to_json() || plan(text, &entry.value, new, edits).is_some()
        }) {
            continue;
        }
        let notes = comments(text, range.clone(), [node], &margin);
        edits.push((
            range,
            notes + &new.map(|it| written(&entry.key, it)).unwrap_or_default(),
        ));
    }
    let more = members.iter().filter(|(key, _)| node.get(key).is_none());
    let more = String::from_iter(more.map(|(key, value)| written(key, value)));
    edits.extend((!more.is_empty()).then_some((last.end..last.end, more)));
    Some(())
}

/// The comments within a range, each as a line of its own.
fn comments<'n>(
    text: &str,
    range: Range<usize>,
    within: impl IntoIterator<Item = &'n Node>,
    margin: &str,
) -> String {
    if !text[range.clone()].contains('#') {
        return String::new();
    }
    let (mut pending, mut texts) = (Vec::from_iter(within), Vec::new());
    while let Some(node) = pending.pop() {
        texts.extend(node.text().map(|_| node.at.bytes.clone()));
        texts.extend(node.entries().iter().map(|it| it.at.bytes.clone()));
        pending.extend(
            node.items()
                .iter()
                .chain(node.entries().iter().map(|it| &it.value)),
        );
    }
    let (mut at, mut found) = (range.start, String::new());
    for line in text[range].split_inclusive('\n') {
        let opens = |offset: &usize| {
            (*offset == 0 || line[..*offset].ends_with([' ', '\t']))
                && !texts.iter().any(|it| it.contains(&(at + offset)))
        };
        let start = line
            .match_indices('#')
            .map(|(offset, _)| offset)
            .find(opens);
        found.extend(start.map(|offset| format!("{margin}{}\n", line[offset..].trim_end())));
        at += line.len();
    }
    found
}
