//! From an OpenAPI document or an MCP tool list to the text of records that build.
//!
//! A reader makes a [`Draft`], `mend` puts it through the validator until that finds no error,
//! and `layout` writes it as files.

mod draft;
mod guard;
mod layout;
mod mcp;
mod mend;
mod names;
mod openapi;
mod part;
mod reserved;
mod schema;
mod selection;
pub mod update;
pub mod yaml;

use draft::Draft;
pub use draft::{Change, Notes, Skip};
pub use layout::short as short_form;
use part::Part;
pub use selection::Selection;
use serde_json::Value;

use crate::diagnostic::{Code, quote};
use crate::emit::Files;

pub struct Imported {
    /// The text of `opgen.yaml`.
    pub settings: String,
    /// By their paths below the records' folder.
    pub records: Files,
    pub operations: usize,
}

/// Why a document gives no records at all.
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub help: &'static str,
}

impl Refusal {
    fn invalid(message: impl Into<String>, help: &'static str) -> Self {
        Self {
            code: Code::InvalidValue,
            message: message.into(),
            help,
        }
    }

    fn cycle(message: String) -> Self {
        Self {
            code: Code::ReferenceCycle,
            message: format!("the document has a cycle of references: {message}"),
            help: "make one of them a definition: a schema can hold itself only as a member or an item",
        }
    }
}

/// `name` replaces the service's name that the document gives.
pub fn records(
    document: &Value,
    name: Option<&str>,
    selection: &Selection,
    notes: &mut Notes,
) -> Result<Imported, Refusal> {
    let root = Part::root(document);
    if let Some(way) = root.reference_cycle() {
        return Err(Refusal::cycle(way));
    }
    let converted = root
        .has("swagger")
        .then(|| openapi::from_swagger(&root))
        .transpose()?;
    let mut draft = read(
        &converted.as_ref().map_or(root, Part::root),
        selection,
        notes,
    )?;
    selection.require_all_met()?;
    if selection.guard {
        guard::apply(&mut draft, notes);
    }
    mend::until_valid(&mut draft, notes)?;
    notes.forget_skipped(&draft);
    refuse_broken(notes, draft.operations.len())?;
    if draft.operations.is_empty() {
        let message = match notes.skipped.first() {
            Some(Skip { operation, reason }) => {
                format!(
                    "no operation could be imported; {}: {reason}",
                    quote(operation)
                )
            }
            None => "the document has no operations".to_owned(),
        };
        let help = "give a whole document, with at least one plain HTTP call";
        return Err(Refusal::invalid(message, help));
    }
    if let Some(name) = name {
        draft.settings.insert("name".to_owned(), name.into());
    }
    let records = layout::files(&draft).into_iter();
    Ok(Imported {
        settings: yaml::document(&draft.settings, None),
        records: records.map(|(path, (_, text))| (path, text)).collect(),
        operations: draft.operations.len(),
    })
}

/// YAML that is cut short still parses, and shows only in its references. One slip does not.
fn refuse_broken(notes: &Notes, imported: usize) -> Result<(), Refusal> {
    let dangling = notes
        .skipped
        .iter()
        .filter(|skip| part::is_missing_part(&skip.reason));
    let (count, all) = (dangling.clone().count(), imported + notes.skipped.len());
    match dangling.map(|skip| &skip.reason).next() {
        Some(reason) if count * 10 > all && (count > 1 || reason.contains("`#")) => {
            Err(Refusal::invalid(
                format!(
                    "the document is broken or cut short: {reason}, and {count} of {all} operations lack a part"
                ),
                "get the whole document and its files, or define what is missing",
            ))
        }
        _ => Ok(()),
    }
}

fn read(root: &Part, selection: &Selection, notes: &mut Notes) -> Result<Draft, Refusal> {
    if root.has("swaggerVersion") {
        let message = "this is Swagger 1, and `import` reads Swagger 2.0 and OpenAPI 3.0 to 3.2";
        let help = "convert the document to one of them";
        return Err(Refusal::invalid(message, help));
    }
    if root.has("openapi") {
        return openapi::read(root, selection, notes);
    }
    if selection.guard {
        let message = "this is no OpenAPI document, and `--guard` is for an HTTP API";
        return Err(Refusal::invalid(
            message,
            "give the API's OpenAPI or Swagger document",
        ));
    }
    let result = root.get("result");
    let lists = [root.get("tools"), result.get("tools"), root.clone()];
    let Some(tools) = lists.iter().find(|list| list.value.is_array()) else {
        let message = "this is neither an OpenAPI document nor an MCP tool list";
        let help = "give a document that has the key `openapi`, or a list under `tools`";
        return Err(Refusal::invalid(message, help));
    };
    for cursor in [root.get("nextCursor"), result.get("nextCursor")] {
        if cursor.is_stated() {
            notes.change(
                &cursor.at,
                "the server has more tools than this page of its list",
            );
        }
    }
    Ok(mcp::read(tools, selection, notes))
}
