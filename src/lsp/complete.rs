//! What may be written at the cursor.
//!
//! A line that is being typed is seldom YAML. So a stand-in takes the place of the unfinished word,
//! the open brackets are closed, and that one document is parsed.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::cursor::Cursor;
use super::protocol;
use super::symbols::{self, Kind};
use super::workspace::Spot;
use crate::diagnostic::Location;
use crate::load::{self, SETTINGS};
use crate::model::schema::{JSON_TYPES, list};
use crate::model::{ARTIFACT, problem};

const STAND_IN: &str = "opgenCursor";

/// The protocol's kinds of item.
const CLASS: u8 = 7;
const PROPERTY: u8 = 10;
const VALUE: u8 = 12;

pub(super) fn items(spot: &Spot) -> Option<Value> {
    let text = &spot.file.text;
    let before = text.get(..spot.offset)?;
    let start = before
        .trim_end_matches(|c: char| !c.is_whitespace() && !"[{,\"'".contains(c))
        .len();
    let after = text.get(spot.offset..)?;
    let after = after.trim_start_matches(|c: char| c.is_alphanumeric() || "_-.$".contains(c));
    let has_colon = after.starts_with(':');
    let own = text[..start].rfind("\n---").map_or(0, |at| at + 1);
    let documents = repairs(&text[own..start], after)
        .map(|it| load::documents(&it))
        .find(|it| !it.is_empty())?;
    let cursor = Cursor::at(&documents, start - own)?;
    let is_settings = spot.file.path == SETTINGS;

    let mut offered = BTreeMap::<String, (u8, Option<&str>)>::new();
    if cursor.key.is_some() || cursor.is_item() {
        let is_new = |key: &str| cursor.key.is_none_or(|(_, map)| map.get(key).is_none());
        let keys = cursor.keys(is_settings).filter(|(key, _)| is_new(key));
        offered.extend(keys.map(|(key, about)| (key.to_owned(), (PROPERTY, about))));
    }
    let (here, everywhere) = (
        symbols::of(&documents),
        symbols::of(&spot.project.sources.documents),
    );
    let wanted = here
        .iter()
        .find(|it| it.name == STAND_IN && !it.is_definition && !is_settings);
    if let Some(kind) = wanted.map(|it| it.kind) {
        let global = everywhere.iter().filter(|it| it.scope.is_none());
        for it in global
            .chain(&here)
            .filter(|it| it.kind == kind && it.name != STAND_IN)
        {
            // A scope has no definition, and the word being typed is no other use of one.
            if it.is_definition || kind == Kind::Scope && !spot.is_in(it.at) {
                let about = ["description", "title"]
                    .iter()
                    .find_map(|key| it.node.get(key)?.text());
                offered.insert(it.name.to_owned(), (CLASS, about));
            }
        }
        let built_in: Vec<&str> = match kind {
            Kind::Type => JSON_TYPES.into_iter().chain([ARTIFACT]).collect(),
            Kind::Error => problem::Kind::of_records().map(|it| it.code).collect(),
            Kind::Trait | Kind::Operation | Kind::Scope => Vec::new(),
        };
        offered.extend(
            built_in
                .into_iter()
                .map(|name| (name.to_owned(), (CLASS, None))),
        );
    } else if cursor.key.is_none() {
        for schema in cursor.schemas(is_settings) {
            let words = list(schema, "enum").iter().filter_map(Value::as_str);
            let truths = ["false", "true"]
                .into_iter()
                .filter(|_| schema["type"] == "boolean");
            offered.extend(
                words
                    .chain(truths)
                    .map(|word| (word.to_owned(), (VALUE, None))),
            );
        }
    }

    let range = protocol::range(&Location::new(&spot.file, start..text.len() - after.len()));
    let is_quoted = text[..start].ends_with(['"', '\'']);
    let items = offered.into_iter().map(|(label, (kind, about))| {
        let written = match kind {
            PROPERTY if !has_colon && !is_quoted => format!("{label}: "),
            _ if label == "null" && !is_quoted => json!(label).to_string(),
            _ => label.clone(),
        };
        let mut item =
            json!({"label": label, "kind": kind, "textEdit": {"range": range, "newText": written}});
        if let Some(about) = about {
            item["documentation"] = about.into();
        }
        item
    });
    Some(items.collect())
}

/// Texts that may be what the document is about to become, the likeliest first.
fn repairs<'t>(before: &'t str, after: &'t str) -> impl Iterator<Item = String> + 't {
    let after = after.find("\n---").map_or(after, |end| &after[..end]);
    let (line, below) = after.split_at(after.find('\n').unwrap_or(after.len()));
    let begun = before.rsplit('\n').next().unwrap_or_default();
    let mut open = Vec::new();
    for c in begun.chars().chain(line.chars()) {
        match c {
            _ if open.last() == Some(&c) => drop(open.pop()),
            '[' => open.push(']'),
            '{' => open.push('}'),
            '"' => open.push('"'),
            _ => {}
        }
    }
    let closing: String = open.into_iter().rev().collect();
    let colon = if begun.trim().is_empty() && line.trim().is_empty() {
        ":"
    } else {
        ""
    };
    // The lines below may have faults of their own.
    let ends = [(colon, below), ("", below), (colon, ""), ("", "")];
    ends.into_iter()
        .map(move |(colon, below)| format!("{before}{STAND_IN}{colon}{line}{closing}{below}"))
}
