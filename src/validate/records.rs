//! Reads the documents of one author: names first, then schemas, then what relies on them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::catalog::Catalog;
use super::errors::{self, Errors};
use super::operation::Record;
use super::read::EXTENSION;
use super::report::Report;
use super::schema::{Types, Values};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::load::{Entry, Node, Sources};
use crate::model::schema::{JSON_TYPES, reachable};
use crate::model::{Auth, Descriptor, Origins, Subject};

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
    /// The keys of the definitions that operations and errors reach, as they were written.
    pub used: BTreeSet<String>,
    pub origins: Origins,
}

pub(super) fn read(sources: &Sources, author: Author, report: &mut Report) -> Records {
    let earlier = report.found.len();
    for found in &sources.diagnostics {
        report.push(found.clone());
    }
    let mut types = Types::new(sources);
    let documents = sources.documents.iter();
    let (definitions, operations): (Vec<&Node>, Vec<&Node>) = documents.partition(|d| defines(d));
    let errors = define(&definitions, author, &mut types, report);
    let records = operations.into_iter();
    let records = records.filter_map(|node| Record::read(node, author, &mut types, report));
    let records: Vec<Record> = records.collect();

    let mut values = Values::default();
    types.check_definitions(&mut values, report);
    errors::check(&errors, &types, &mut values, report);
    let data = errors.values().filter_map(|error| error.data.as_ref());
    let roots = records.iter().flat_map(Record::schemas).chain(data);
    let used = reachable(roots, &types.definitions).into_iter();
    let used = used.map(str::to_owned).collect();

    let mut origins = Origins::default();
    let mut context = Context {
        author,
        types: &types,
        errors: &errors,
        catalog: Catalog::default(),
        values,
        report,
    };
    let operations = records.into_iter().filter_map(|record| {
        let node = record.keys.node;
        let operation = record.finish(&mut context)?;
        origins.insert(Subject::Operation(operation.id.clone()), node);
        Some(operation)
    });
    let operations = operations.collect();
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
        used,
        origins,
    }
}

/// Whether a document is meant as definitions. An operation that lacks its id is still one.
fn defines(document: &Node) -> bool {
    let has = |key: &str| document.get(key).is_some();
    let of_operations: &[&str] = super::record_schema::keys!(crate::model::Descriptor);
    let mut own = of_operations.iter().copied().filter(|key| *key != "errors");
    !has("id") && (has("types") || !own.any(has))
}

fn define(documents: &[&Node], author: Author, types: &mut Types, report: &mut Report) -> Errors {
    let (mut declared, mut error_entries) = (Vec::new(), Vec::new());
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
            &["types", "errors", EXTENSION],
        );
        let mut section = |key| document.get(key).and_then(|node| report.map(node));
        let named = section("types");
        error_entries.extend(section("errors").unwrap_or_default());
        if report.errors > before {
            types.unread.push(Arc::clone(&document.at.file));
        }
        for entry in named.unwrap_or_default() {
            check_type_name(entry, author, report);
            declared.extend(types.declare(entry, report).map(|key| (key, &entry.value)));
        }
    }
    // The keys of hoisted definitions must not depend on the order of the files.
    declared.sort_by(|a, b| a.0.cmp(&b.0));
    for (key, node) in declared {
        types.define(key, node, report);
    }
    errors::read(&error_entries, types, report)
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
