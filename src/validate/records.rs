//! Reads the documents of one author: names first, then schemas, then what relies on them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::catalog::Catalog;
use super::errors::{self, Errors};
use super::lifecycle;
use super::memo::{Memo, Outline};
use super::merge::Merged;
use super::operation::{self, Record};
use super::read::EXTENSION;
use super::record_schema::keys;
use super::report::Report;
use super::schema::{Types, Values};
use super::traits::Traits;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::load::{Entry, Node, Sources};
use crate::model::schema::{JSON_TYPES, reachable, target};
use crate::model::{ARTIFACT, Auth, Descriptor, Origins, Schema, Subject};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Author<'a> {
    /// The user, whose service authenticates in this way.
    User(&'a Auth),
    /// The built-in records, which may use the reserved names.
    Opgen,
}

/// What reading an operation draws on, and adds to.
pub(super) struct Context<'a> {
    pub author: Author<'a>,
    pub types: &'a Types,
    pub errors: &'a Errors,
    pub catalog: Catalog,
    pub values: Values,
    pub report: &'a mut Report,
}

pub(super) struct Records {
    /// Those that could be read.
    pub operations: Vec<Descriptor>,
    pub errors: Errors,
    pub types: Types,
    pub traits: Traits,
    /// Each operation's input before it was flattened.
    pub inputs: BTreeMap<String, Schema>,
    /// The keys of the definitions that operations and errors reach, as they were written.
    pub used: BTreeSet<String>,
    pub origins: Origins,
}

/// A record between the two passes over it.
enum Begun<'a> {
    /// With what a memo needs of it: its key and its schemas, unless it defines or warns of anything.
    Read(Box<Record<'a>>, Option<(u64, Vec<Schema>)>),
    Recalled(&'a Node, u64, Arc<Outline>),
}

/// With a `memo`, the operations that it knows are only outlines.
pub(super) fn read(
    sources: &Sources,
    author: Author,
    mut memo: Option<&mut Memo>,
    report: &mut Report,
) -> Records {
    let earlier = report.found.len();
    for found in &sources.diagnostics {
        report.push(found.clone());
    }
    let mut types = Types::new(sources);
    let documents = sources.documents.iter();
    let (definitions, operations): (Vec<&Node>, Vec<&Node>) = documents.partition(|d| defines(d));
    let (errors, mut traits) = define(&definitions, author, &mut types, report);
    let merged = operations.iter().filter_map(|node| match node.get("use") {
        Some(list) => Merged::of(node, &traits.of(list, &types, report)?, report),
        None => Some(Merged::plain(node)),
    });
    let merged: Vec<Merged> = merged.collect();
    // The keys of the others are checked with each operation.
    for (_, idle) in traits
        .written
        .iter()
        .filter(|(name, it)| !traits.used.contains(*name) && it.value.is_map())
    {
        report.keys(&idle.value, "a trait", keys!(Descriptor, "use", EXTENSION));
    }
    let ids = operations.iter().filter_map(|node| node.get("id")?.text());
    let ids: BTreeSet<&str> = ids.collect();
    let known = (&sources.settings, &types.definitions, &errors);
    let mut recalled = memo
        .as_mut()
        .map(|it| it.recall(&merged, known).into_iter());
    let begun = merged.iter().filter_map(|record| {
        begin(
            record,
            recalled.as_mut().and_then(Iterator::next),
            author,
            &mut types,
            report,
        )
    });
    let begun: Vec<Begun> = begun.collect();
    let records = || {
        begun.iter().filter_map(|it| match it {
            Begun::Read(record, _) => Some(&**record),
            Begun::Recalled(..) => None,
        })
    };

    let mut values = Values::default();
    types.check_definitions(&mut values, report);
    errors::check(&errors, &types, &mut values, report);
    let data = errors.values().filter_map(|error| error.data.as_ref());
    let roots = records()
        .flat_map(Record::schemas)
        .chain(data)
        .chain(&types.also_used);
    let used = reachable(roots, &types.definitions).into_iter();
    let used = used.map(str::to_owned).collect();

    let inputs = records().filter_map(|it| Some((it.id?.to_owned(), it.input.clone()?)));
    let (inputs, mut origins) = (inputs.collect(), Origins::default());
    let mut context = Context {
        author,
        types: &types,
        errors: &errors,
        catalog: Catalog::default(),
        values,
        report,
    };
    let operations = begun.into_iter().filter_map(|begun| {
        let (node, operation, outline) = match begun {
            Begun::Read(record, kept) => {
                let (node, operation) = (record.keys.node, record.finish(&mut context)?);
                let outline =
                    kept.map(|(key, written)| (key, Arc::new(Outline::of(&operation, &written))));
                (node, operation, outline)
            }
            Begun::Recalled(node, key, outline) => {
                operation::recall(&outline.operation, node, &mut context);
                (node, outline.operation.clone(), Some((key, outline)))
            }
        };
        if let Some((memo, (key, outline))) = memo.as_mut().zip(outline) {
            memo.note(key, outline);
        }
        origins.insert(Subject::Operation(operation.id.clone()), node);
        Some(operation)
    });
    let operations: Vec<Descriptor> = operations.collect();
    lifecycle::check_successors(&operations, &ids, &origins, &mut context);
    context.catalog.check_parents(context.report);
    context.values.run(&types, report);
    for (key, entry) in &types.written {
        origins.insert(Subject::Definition(key.clone()), &entry.value);
    }
    for (name, error) in &errors {
        origins.insert(Subject::Error(name.clone()), &error.entry.value);
    }
    if author == Author::Opgen {
        let warnings = |found: &mut Diagnostic| found.severity == Severity::Warning;
        report.found.extract_if(earlier.., warnings).for_each(drop);
    }
    Records {
        operations,
        errors,
        types,
        traits,
        inputs,
        used,
        origins,
    }
}

fn begin<'a>(
    record: &'a Merged,
    recalled: Option<(u64, Option<Arc<Outline>>)>,
    author: Author,
    types: &mut Types,
    report: &mut Report,
) -> Option<Begun<'a>> {
    if let Some((key, Some(outline))) = recalled {
        types.names_artifact |= outline.uses.iter().any(|it| target(it) == Some(ARTIFACT));
        types.also_used.extend(outline.uses.iter().cloned());
        types.formats.extend(outline.formats.iter().cloned());
        return Some(Begun::Recalled(&record.node, key, outline));
    }
    let (before, sources) = (
        (types.written.len(), report.found.len()),
        types.also_used.len(),
    );
    // What its rules are warned of follows from its schemas, which an outline lacks.
    let recalled = recalled.filter(|_| record.node.get("rules").is_none());
    let record = Record::read(record, author, types, report)?;
    let key = recalled.filter(|_| before == (types.written.len(), report.found.len()));
    let written = || {
        record
            .schemas()
            .chain(&types.also_used[sources..])
            .cloned()
            .collect()
    };
    let kept = key.map(|(key, _)| (key, written()));
    Some(Begun::Read(Box::new(record), kept))
}

/// An operation's record with its traits applied, unless they have an error.
pub fn with_traits(record: &Node, sources: &Sources) -> Option<Node> {
    let Some(list) = record.get("use") else {
        return Some(record.clone());
    };
    let (types, report) = (Types::new(sources), &mut Report::default());
    let sections = sources.documents.iter().filter_map(|it| it.get("traits"));
    let mut traits = Traits::read(
        &Vec::from_iter(sections.flat_map(Node::entries)),
        &types,
        report,
    );
    Some(Merged::of(record, &traits.of(list, &types, report)?, report)?.node)
}

/// Whether a document is meant as definitions. An operation that lacks its id is still one.
pub fn defines(document: &Node) -> bool {
    let has = |key: &str| document.get(key).is_some();
    let of_operations: &[&str] = keys!(Descriptor, "use");
    let mut own = of_operations.iter().copied().filter(|key| *key != "errors");
    !has("id") && (has("types") || has("traits") || !own.any(has))
}

fn define(
    documents: &[&Node],
    author: Author,
    types: &mut Types,
    report: &mut Report,
) -> (Errors, Traits) {
    let (mut error_entries, mut trait_entries) = (Vec::new(), Vec::new());
    for document in documents {
        if !document.is_map() {
            let help = "write one operation to a document, with a line `---` between documents";
            report.wrong_type::<()>(document, "an operation or definitions", help);
            continue;
        }
        if document
            .get("openapi")
            .or(document.get("swagger"))
            .is_some()
        {
            let message = "this is an API description, not a record";
            let help = "move it out of this folder, and run `opgen import` on it";
            report.add(Code::UnknownKey, &document.at, message, help);
            continue;
        }
        let before = report.errors;
        report.keys(
            document,
            "a document with no `id`",
            &["types", "errors", "traits", EXTENSION],
        );
        let mut section = |key| document.get(key).and_then(|node| report.map(node));
        let named = section("types");
        error_entries.extend(section("errors").unwrap_or_default());
        trait_entries.extend(section("traits").unwrap_or_default());
        if report.errors > before {
            types.unread.push(Arc::clone(&document.at.file));
        }
        for entry in named.unwrap_or_default() {
            check_type_name(entry, author, report);
            types.declare(entry, report);
        }
    }
    types.define_all(report);
    let errors = errors::read(&error_entries, types, report);
    (errors, Traits::read(&trait_entries, types, report))
}

fn check_type_name(entry: &Entry, author: Author, report: &mut Report) -> Option<()> {
    let (name, at) = (&*entry.key, &entry.at);
    if name.is_empty() || name == "#" {
        report.invalid_name(name, at, "a type's name", "give it a name such as `Jar`")
    } else if JSON_TYPES.contains(&name) {
        report.reserved(name, at, "it is a JSON type")
    } else if name.starts_with("ops.") && author != Author::Opgen {
        report.reserved(name, at, "`ops.` is for the built-in types")
    } else {
        Some(())
    }
}
