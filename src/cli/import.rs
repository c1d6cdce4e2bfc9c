//! `import`: records from an OpenAPI document or an MCP tool list.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::json;

use super::Shared;
use super::report::{Report, counted};
use crate::diagnostic::{Diagnostic, excerpt, log};
use crate::failure::Failure;
use crate::import::{self, Change, Imported, Notes};
use crate::load::{self, SETTINGS, Sources};
use crate::{compile, sync};

/// How many kinds of change a person is shown. The JSON report has them all.
const KINDS_SHOWN: usize = 20;

pub fn import(
    shared: &Shared,
    file: &Path,
    name: Option<&str>,
    report: &mut Report,
) -> Result<(), Failure> {
    let root = &shared.folder;
    let shown = file.to_string_lossy();
    let document = load::description(root, file, shown.to_string())?;
    let document = document.map_err(|found| {
        report.diagnostics().extend(found);
        Failure::Invalid
    })?;
    let mut notes = Notes::default();
    for at in &document.rounded {
        notes.change(
            at,
            "64 bits can't hold the number, so it is the nearest float",
        );
    }
    let imported = import::records(&document.value, name, &mut notes).map_err(|refusal| {
        let at = Some(load::start_of(&shown));
        let found = Diagnostic::new(refusal.code, at, refusal.message, refusal.help);
        report.diagnostics().push(found);
        report.result("imported", json!(0), String::new());
        report.result("skipped", json!(notes.skipped), String::new());
        Failure::Invalid
    })?;
    let count = imported.operations;
    let warnings = write(shared, imported, report)?;
    describe(&notes, count, report);
    report.say(format!(
        "Imported {}, skipped {}, with {}. Review each mutation's policy, then run `opgen build`{}.",
        counted(count, "operation"),
        notes.skipped.len(),
        counted(notes.changed.len(), "change"),
        match warnings {
            0 => String::new(),
            _ => format!(", which will show {}", counted(warnings, "warning")),
        }
    ));
    Ok(())
}

/// Writes all of the files if they build with what is there, or none. Gives the build's warnings.
fn write(shared: &Shared, imported: Imported, report: &mut Report) -> Result<usize, Failure> {
    let root = &shared.folder;
    let has_settings = root.join(SETTINGS).symlink_metadata().is_ok();
    let mut sources = match root.exists() {
        true => load::project(root)?,
        false => Sources::in_memory(Vec::new()),
    };
    let folder = sources.expect_records();
    sync::destination(root, &folder)?;
    let records = imported.records.into_iter();
    let mut files: Vec<_> = records
        .map(|(path, text)| (format!("{folder}/{path}"), text))
        .collect();
    files.extend((!has_settings).then(|| (SETTINGS.to_owned(), imported.settings)));
    for (path, text) in &files {
        let place = sync::place(root, path)?;
        let mut parents = place.ancestors().skip(1);
        let blocked = parents
            .find(|parent| parent.exists())
            .filter(|parent| !parent.is_dir());
        if let Some(taken) = blocked.or(place.symlink_metadata().is_ok().then_some(&place)) {
            return Err(Failure::Disk(format!(
                "{} exists already, so nothing was written; run `opgen import` in another folder",
                taken.display()
            )));
        }
        sources.include(path, text);
    }
    let mut found = Vec::new();
    if let Err(failure) = compile(&sources, shared.deny_warnings, &mut found) {
        report.diagnostics().extend(found);
        return Err(failure);
    }
    for (path, text) in &files {
        sync::create(root, path, text)?;
    }
    if has_settings {
        let kept = "was there already, so the document's name, servers and `auth` are not in it";
        report.say(format!("{SETTINGS} {kept}."));
    }
    Ok(found.len())
}

fn describe(notes: &Notes, imported: usize, report: &mut Report) {
    report.result("imported", json!(imported), String::new());
    let skipped = notes.skipped.iter().map(|skip| {
        format!(
            "skipped {}: {}\n",
            excerpt(&skip.operation, 200),
            log::one_line(&skip.reason)
        )
    });
    report.result("skipped", json!(notes.skipped), skipped.collect());

    let mut kinds = IndexMap::<&str, Vec<&str>>::new();
    for Change { at, what } in &notes.changed {
        kinds.entry(what).or_default().push(at);
    }
    let mut text = String::new();
    for (what, places) in kinds.iter().take(KINDS_SHOWN) {
        let what = log::one_line(what);
        let first = excerpt(places.first().unwrap_or(&""), 200);
        text += &match places.len() - 1 {
            0 => format!("changed #{first}: {what}\n"),
            more => format!("changed #{first} and {more} more: {what}\n"),
        };
    }
    let unshown: usize = kinds.values().skip(KINDS_SHOWN).map(Vec::len).sum();
    if unshown > 0 {
        let more = counted(unshown, "more change");
        text += &format!("and {more}; with `--format json`, the report lists every one\n");
    }
    report.result("changed", json!(notes.changed), text);
}
