//! `import`: records from an OpenAPI document or an MCP tool list.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::json;

use super::Shared;
use super::report::{Report, counted};
use crate::diagnostic::{Diagnostic, excerpt, log};
use crate::failure::Failure;
use crate::import::update::{SNAPSHOTS, Snapshot, Update, Updated};
use crate::import::{self, Change, Imported, Notes, Selection};
use crate::load::{self, SETTINGS, Sources, references};
use crate::model::Contract;
use crate::{compile, sync};

/// How many kinds of change a person is shown. The JSON report has them all.
const KINDS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Import {
    /// The document, as JSON or YAML
    file: PathBuf,
    /// The service's name; made from the document's title by default
    #[arg(long)]
    name: Option<String>,
    /// Merge the document's changes into the records of an earlier import
    #[arg(long)]
    update: bool,
    /// The folder that references to other files may reach into; the document's own by default
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

pub fn import(shared: &Shared, options: &Import, report: &mut Report) -> Result<(), Failure> {
    let (root, shown) = (&shared.folder, options.file.to_string_lossy());
    let tree = options.root.as_ref().map(|it| root.join(it));
    let document = match load::description(root, &options.file, shown.to_string())? {
        Ok(document) => references::bundle(document, &root.join(&options.file), tree.as_deref())?,
        malformed => malformed,
    };
    let document = document.map_err(|found| {
        report.diagnostics().extend(found);
        Failure::Invalid
    })?;
    let mut read = |selection: &Selection| {
        let mut notes = Notes::default();
        for at in &document.rounded {
            notes.change(
                at,
                "64 bits can't hold the number, so it is the nearest float",
            );
        }
        let imported = import::records(
            &document.value,
            options.name.as_deref(),
            selection,
            &mut notes,
        )
        .map_err(|refusal| {
            let at = Some(load::start_of(&shown));
            report.diagnostics().push(Diagnostic::new(
                refusal.code,
                at,
                refusal.message,
                refusal.help,
            ));
            report.result("imported", json!(0), String::new());
            report.result("skipped", json!(notes.skipped), String::new());
            Failure::Invalid
        })?;
        Ok::<_, Failure>((imported, notes))
    };
    let (mut imported, mut notes) = read(&options.selection)?;
    let snapshot = Snapshot::of(&imported, options.selection.clone());
    if options.update {
        let (path, earlier) = earlier_snapshot(root, &snapshot)?;
        let selection = earlier.as_ref().map_or(options.selection.clone(), |it| {
            options.selection.clone().after(it.selection.clone())
        });
        if selection.is_partial() || options.selection.is_partial() || selection.guard {
            (imported, notes) = read(&selection)?;
        }
        describe(&notes, imported.operations, report);
        return update(
            shared,
            (&path, earlier.unwrap_or_default()),
            &imported,
            selection,
            report,
        );
    }
    let count = imported.operations;
    let (contract, warnings) = write(shared, imported, &snapshot, report)?;
    describe(&notes, count, report);
    if options.selection.guard {
        let steps = super::gateway::next_steps(&contract);
        report.say(format!(
            "Imported {}, skipped {}, with {}.",
            counted(count, "operation"),
            notes.skipped.len(),
            counted(notes.changed.len(), "change")
        ));
        report.result("next", json!(steps), format!("\n{}\n\n", steps.join("\n")));
        return Ok(());
    }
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

/// Writes all of the files if they build with what is there, or none. Gives the build's contract, and
/// how many warnings it has.
fn write(
    shared: &Shared,
    imported: Imported,
    snapshot: &Snapshot,
    report: &mut Report,
) -> Result<(Contract, usize), Failure> {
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
                "{} exists already, so nothing was written; add `--update`, or import in another folder",
                taken.display()
            )));
        }
        sources.include(path, text);
    }
    let mut found = Vec::new();
    let compiled = compile(&sources, shared.deny_warnings, &mut found)
        .inspect_err(|_| report.diagnostics().append(&mut found))?;
    files.push((free_snapshot(root, snapshot), snapshot.text()));
    for (path, text) in &files {
        sync::create(root, path, text)?;
    }
    if has_settings {
        let kept = "was there already, so the document's name, servers and `auth` are not in it";
        report.say(format!("{SETTINGS} {kept}."));
    }
    Ok((compiled.model.contract, found.len()))
}

/// A path for a new snapshot, named after its service.
fn free_snapshot(root: &Path, snapshot: &Snapshot) -> String {
    let name = snapshot
        .name()
        .replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    let mut paths = (1..).map(|number| {
        format!(
            "{SNAPSHOTS}/{name}{}.json",
            if number > 1 {
                format!("-{number}")
            } else {
                String::new()
            }
        )
    });
    paths
        .find(|path| root.join(path).symlink_metadata().is_err())
        .unwrap_or_default()
}

/// The snapshot that is of the same document, if there is one, and its path or a free one.
fn earlier_snapshot(root: &Path, new: &Snapshot) -> Result<(String, Option<Snapshot>), Failure> {
    let mut found = Vec::new();
    for entry in sync::place(root, SNAPSHOTS)?
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        let path = format!("{SNAPSHOTS}/{}", entry.file_name().display());
        if path.ends_with(".json") {
            let text = std::fs::read_to_string(sync::place(root, &path)?).ok();
            let snapshot = text.and_then(|it| {
                serde_json::from_str::<Snapshot>(it.trim_start_matches('\u{feff}')).ok()
            });
            found.push((
                snapshot.ok_or_else(|| {
                    Failure::Disk(format!(
                        "{path} is damaged; restore it from git, or remove it"
                    ))
                })?,
                path,
            ));
        }
    }
    found.sort_by(|a, b| b.1.cmp(&a.1));
    let best = found
        .into_iter()
        .max_by_key(|(it, _)| it.likeness(new))
        .filter(|(it, _)| it.likeness(new) > 0);
    Ok(best.map_or_else(
        || (free_snapshot(root, new), None),
        |(snapshot, path)| (path, Some(snapshot)),
    ))
}

/// Writes all of the changes if the project builds with them, or none.
fn update(
    shared: &Shared,
    (path, earlier): (&str, Snapshot),
    imported: &Imported,
    selection: Selection,
    report: &mut Report,
) -> Result<(), Failure> {
    let root = &shared.folder;
    let mut sources = load::project(root)?;
    if !sources.diagnostics.is_empty() {
        report.diagnostics().extend(sources.diagnostics);
        return Err(Failure::Invalid);
    }
    let folder = sources.expect_records();
    let Updated {
        mut files,
        updates,
        snapshot,
    } = import::update::merged(&sources, &folder, earlier, imported, selection);
    let lines = updates.iter().map(|Update { kind, record, at }| {
        let places = if at.is_empty() {
            String::new()
        } else {
            format!(": {}", excerpt(&at.join(", "), 400))
        };
        let remark = match *kind {
            "conflict" => " (you and the source have both changed it; yours stays)",
            "withheld" => " (the source now lets more callers in; yours stays)",
            _ => "",
        };
        format!(
            "{kind} {}{}{remark}\n",
            excerpt(record, 200),
            log::one_line(&places)
        )
    });
    report.result("updates", json!(updates), lines.collect());
    let mut drafts = load::Drafts::default();
    for (path, text) in &files {
        let place = sync::place(root, path)?;
        if !sources.paths.contains_key(path) && place.symlink_metadata().is_ok() {
            return Err(Failure::Disk(format!(
                "{} is in the way, so nothing was written",
                place.display()
            )));
        }
        drafts.open.insert(load::real(&place), text.clone());
    }
    let mut found = Vec::new();
    if let Err(failure) = compile(
        &load::project_with(root, &mut drafts)?,
        shared.deny_warnings,
        &mut found,
    ) {
        report.diagnostics().extend(found);
        report.say(
            "The records would not build with the source's changes, so nothing was written."
                .to_owned(),
        );
        return Err(failure);
    }
    let count = files.len();
    files.insert(path.to_owned(), snapshot.text());
    for (path, text) in &files {
        if !sync::create(root, path, text)? {
            let place = sync::place(root, path)?;
            let has_returns = std::fs::read(&place).is_ok_and(|it| it.contains(&b'\r'));
            sync::replace(
                &place,
                &if has_returns {
                    text.replace('\n', "\r\n")
                } else {
                    text.clone()
                },
            )?;
        }
    }
    report.say(format!(
        "Updated {}. Review them, then run `opgen build`.",
        counted(count, "file")
    ));
    Ok(())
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
        let first = if first.is_empty() || first.starts_with('/') {
            format!("#{first}")
        } else {
            first
        };
        text += &match places.len() - 1 {
            0 => format!("changed {first}: {what}\n"),
            more => format!("changed {first} and {more} more: {what}\n"),
        };
    }
    let unshown: usize = kinds.values().skip(KINDS_SHOWN).map(Vec::len).sum();
    if unshown > 0 {
        let more = counted(unshown, "more change");
        text += &format!("and {more}; with `--format json`, the report lists every one\n");
    }
    report.result("changed", json!(notes.changed), text);
}
