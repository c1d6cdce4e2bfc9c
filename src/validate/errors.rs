//! The errors that records define, and the lists in which operations name them.

use std::collections::BTreeMap;

use super::names::is_id;
use super::read::{DEFINITIONS_APART, every};
use super::records::Context;
use super::report::Report;
use super::schema::{Types, Values};
use crate::diagnostic::{Code, quote};
use crate::load::{Entry, Node};
use crate::model::problem::{Kind, Source};
use crate::model::{Covers, DeclaredError, MediaTypes, Schema};
use crate::validate::record_schema::keys;

/// Whether only the runtime gives a problem of this code.
fn is_reserved(code: &str) -> bool {
    Kind::from_code(code).is_some_and(|it| it.row().source != Source::Record)
}

pub(super) type Errors = BTreeMap<String, Defined>;

pub(super) struct Defined {
    pub entry: Entry,
    /// Its `dataSchema`, known even where the rest of it is wrong.
    pub data: Option<Schema>,
    pub meaning: Option<DeclaredError>,
}

fn handler_errors() -> impl Iterator<Item = &'static str> {
    Kind::of_records().map(|it| it.code)
}

pub(super) fn read(entries: &[&Entry], types: &mut Types, report: &mut Report) -> Errors {
    let mut errors = Errors::new();
    for &entry in entries {
        let (name, at) = (&*entry.key, &entry.at);
        if let Some(first) = errors.get(name) {
            let message = format!("the error {} is defined twice", quote(name));
            let help = "rename or remove one: all the files share their definitions";
            let found = report.add(Code::DuplicateDefinition, at, message, help);
            found.also(&first.entry.at, "first defined here");
            continue;
        }
        check_name(entry, report);
        let data = entry.value.get("dataSchema");
        let data = data.map(|node| types.read(&format!("{name}.data"), node, report));
        let defined = Defined {
            meaning: meaning(&entry.value, &data, report),
            entry: entry.clone(),
            data,
        };
        errors.insert(name.to_owned(), defined);
    }
    errors
}

fn check_name(entry: &Entry, report: &mut Report) -> Option<()> {
    let (name, at) = (&*entry.key, &entry.at);
    // Records may have their own error of this name, which then stands.
    if handler_errors().any(|code| code == name) && name != Kind::PreconditionFailed.row().code {
        let message = format!("{} is a built-in error", quote(name));
        let help = "remove the definition: an operation can list it in `errors` without one";
        report.refuse(Code::ReservedName, at, message, help)
    } else if is_reserved(name) {
        report.reserved(name, at, "the service itself answers with this code")
    } else if !is_id(name) {
        let help = "use letters, digits, `_` and `-`, with a letter first, as in `name_taken`";
        report.invalid_name(name, at, "an error's name", help)
    } else {
        Some(())
    }
}

fn meaning(node: &Node, data: &Option<Schema>, report: &mut Report) -> Option<DeclaredError> {
    let keys = report.keys(node, "an error", keys!(DeclaredError))?;
    let status = keys.need("status", "409", report);
    let status = status.and_then(|node| report.whole(node, 400..=599));
    let title = keys.need("title", "That name is in use", report);
    let title = title.and_then(|node| report.string(node));
    let covers = keys.optional("covers", |node| report.word(node, Covers::WORDS));
    let content_type = keys.or("contentType", MediaTypes::default(), |node| {
        let types = report.media_types(node)?;
        if types.0.first().is_some_and(|it| it.contains('*')) {
            let message = "the first media type is the one that is sent, so it can't be a range";
            return report.refuse(
                Code::InvalidBinding,
                &node.at,
                message,
                "put `application/json` before it",
            );
        }
        Some(types)
    });
    keys.optional("dataSchema", Some)?;
    Some(DeclaredError {
        status: status?,
        covers: covers?,
        content_type: content_type?,
        title: title?,
        data_schema: data.clone(),
    })
}

pub(super) fn check(errors: &Errors, types: &Types, values: &mut Values, report: &mut Report) {
    for error in errors.values() {
        if let Some((schema, node)) = error.data.as_ref().zip(error.entry.value.get("dataSchema")) {
            types.check_root(schema, node, values, report);
        }
    }
}

/// An operation's `errors`.
pub(super) fn listed(node: &Node, cx: &mut Context) -> Option<Vec<String>> {
    if node.is_map() {
        return cx
            .report
            .wrong_type(node, "a list of names", DEFINITIONS_APART);
    }
    every(cx.report.names(node)?.into_iter().map(|(name, at)| {
        if cx.errors.contains_key(name) || handler_errors().any(|code| code == name) {
            return Some(name.to_owned());
        }
        if is_reserved(name) {
            let message = format!("a handler can't return {}", quote(name));
            let help = "remove it: the service gives this answer by itself where it applies";
            return cx.report.refuse(Code::UnknownError, at, message, help);
        }
        if cx.types.may_hide(name) {
            return None;
        }
        let valid = cx.errors.keys().map(String::as_str);
        let valid = valid.chain(handler_errors().map(|name| name as &str));
        let otherwise = "define it under `errors` in a document with no `id`";
        let help = cx.report.suggest(name, valid, otherwise);
        let message = format!("there is no error {}", quote(name));
        cx.report.refuse(Code::UnknownError, at, message, help)
    }))
}
