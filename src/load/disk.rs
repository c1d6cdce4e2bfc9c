//! Finds a project's files and reads them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::checkout::{Checkout, is_document};
use super::drafts::{Drafts, real};
use super::{DOCUMENT_LIMITS, Limits, OPERATIONS, RECORD_LIMITS, SETTINGS, Sources, folder};
use crate::diagnostic::{Code, Diagnostic, Location, SourceFile, quote};

/// A file or folder that the system would not give.
#[derive(Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub source: io::Error,
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Unreadable {
    let path = path.to_owned();
    |source| Unreadable { path, source }
}

/// The nearest folder, from `start` upwards, that has `opgen.yaml` or `operations/`.
pub fn find_root(start: &Path) -> Option<PathBuf> {
    let start = start.canonicalize().ok()?;
    let has_settings = |dir: &Path| dir.join(SETTINGS).is_file();
    let mut upwards = start.ancestors();
    let nearest = upwards.find(|dir| has_settings(dir) || dir.join(OPERATIONS).is_dir())?;
    // A group may be called `operations`, which does not make the records' folder a project.
    let is_records = nearest.ends_with(OPERATIONS) && !has_settings(nearest);
    let outer = nearest.parent().filter(|_| is_records);
    Some(outer.unwrap_or(nearest).to_owned())
}

pub fn project(root: &Path) -> Result<Sources, Unreadable> {
    project_with(root, &mut Drafts::default())
}

pub fn project_with(root: &Path, drafts: &mut Drafts) -> Result<Sources, Unreadable> {
    let mut sources = settings(root, drafts)?;
    let checkout = Checkout::of(root);
    for (name, path) in records(root, &mut sources, drafts)? {
        let real = real(&path);
        if checkout.below(&real).is_none() && !drafts.open.contains_key(&real) {
            screen(&path, &name)?;
        }
        read(&path, real, name, &mut sources, drafts)?;
    }
    Ok(sources)
}

/// `operations` may name any folder of the machine, and a finding would quote what it is about.
fn screen(path: &Path, name: &str) -> Result<(), Unreadable> {
    let file = text(path, name.to_owned(), RECORD_LIMITS)?;
    if file.is_ok_and(|file| Sources::holds_records(&file.into())) {
        return Ok(());
    }
    Err(unreadable(Path::new(name))(io::Error::other(
        "it is not well-formed records, and nothing else is quoted from outside the repository; \
         mend or move it, or take its folder out of `operations`",
    )))
}

/// Every input file, and `opgen.yaml` even while there is none.
pub fn watched(root: &Path) -> Vec<PathBuf> {
    let drafts = &mut Drafts::default();
    let records =
        settings(root, drafts).and_then(|mut sources| records(root, &mut sources, drafts));
    let records = records.unwrap_or_default().into_values();
    records.chain([root.join(SETTINGS)]).collect()
}

fn settings(root: &Path, drafts: &mut Drafts) -> Result<Sources, Unreadable> {
    let absolute = root.canonicalize().map_err(unreadable(root))?;
    let parts = absolute.iter().map(|part| part.to_string_lossy().into());
    let mut sources = Sources::new(parts.collect());
    let path = root.join(SETTINGS);
    if path.symlink_metadata().is_ok() || drafts.open.contains_key(&real(&path)) {
        Checkout::of(root).follow(&absolute.join(SETTINGS))?;
        read(
            &path,
            real(&path),
            SETTINGS.to_owned(),
            &mut sources,
            drafts,
        )?;
    } else if root.join("opgen.yml").exists() {
        let at = Some(super::start_of("opgen.yml"));
        let (message, help) = ("`opgen.yml` is not read", "rename it to `opgen.yaml`");
        let found = Diagnostic::new(Code::InvalidName, at, message, help);
        sources.diagnostics.push(found);
    }
    Ok(sources)
}

/// The record files by their names in messages.
fn records(
    root: &Path,
    sources: &mut Sources,
    drafts: &Drafts,
) -> Result<BTreeMap<String, PathBuf>, Unreadable> {
    let mut files = BTreeMap::new();
    let root = root.canonicalize().map_err(unreadable(root))?;
    let checkout = Checkout::of(&root);
    for (name, at) in sources.record_folders() {
        let parts = folder::resolve(&[], &name);
        let path = root.join(parts.join("/"));
        checkout.follow(&path)?;
        if path.is_dir() {
            list(&path, &parts, &checkout, &mut files)?;
            let folder = real(&path);
            for unsaved in drafts
                .open
                .keys()
                .filter(|it| is_document(it) && !it.exists())
            {
                if let Ok(inner) = unsaved.strip_prefix(&folder)
                    && !inner.ancestors().any(is_hidden)
                {
                    files.insert(name_of(&parts, inner), unsaved.clone());
                }
            }
        } else if !sources.settings_unread {
            let message = format!("there is no folder {}", quote(&name));
            let help = "create it, or set `operations` to the folder that holds the records";
            let found = Diagnostic::new(Code::InvalidFolder, Some(at), message, help);
            sources.diagnostics.push(found);
            sources.settings_unread = true;
        }
    }
    files.remove(SETTINGS);
    Ok(files)
}

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}

fn name_of(folder: &[&str], inner: &Path) -> String {
    let inner = inner.iter().map(|part| part.to_string_lossy());
    Vec::from_iter(folder.iter().map(|&part| part.into()).chain(inner)).join("/")
}

fn list(
    path: &Path,
    parts: &[&str],
    checkout: &Checkout,
    files: &mut BTreeMap<String, PathBuf>,
) -> Result<(), Unreadable> {
    let walk = WalkDir::new(path).min_depth(1).follow_links(true);
    for entry in walk
        .into_iter()
        .filter_entry(|entry| !is_hidden(entry.path()))
    {
        let entry = match entry {
            Ok(entry) => entry,
            // An editor's lock is a hidden link to nowhere.
            Err(error) if error.path().is_some_and(is_hidden) => continue,
            Err(error) => {
                let path = error.path().unwrap_or(path).to_owned();
                checkout.follow(&path)?;
                return Err(unreadable(&path)(error.into()));
            }
        };
        let is_record = entry.file_type().is_file() && is_document(entry.path());
        if entry.path_is_symlink() && (is_record || entry.file_type().is_dir()) {
            checkout.follow_link(entry.path())?;
        }
        if is_record {
            let inner = entry.path().strip_prefix(path).unwrap_or(entry.path());
            files.insert(name_of(parts, inner), entry.into_path());
        }
    }
    Ok(())
}

/// The one document of an API description's file, or what is wrong with its text.
pub fn description(
    root: &Path,
    file: &Path,
    name: String,
) -> Result<Result<super::Document, Vec<Diagnostic>>, Unreadable> {
    let path = &root.join(file);
    Checkout::of(root).follow(path)?;
    Ok(match text(path, name, DOCUMENT_LIMITS)? {
        Ok(file) => super::document(file.into()),
        Err((_, found)) => Err(vec![found]),
    })
}

fn read(
    path: &Path,
    real: PathBuf,
    name: String,
    sources: &mut Sources,
    drafts: &mut Drafts,
) -> Result<(), Unreadable> {
    let text = match drafts.open.get(&real) {
        Some(unsaved) => Ok(SourceFile::new(&name, unsaved)),
        None => text(path, name.clone(), RECORD_LIMITS)?,
    };
    match text {
        Ok(file) => sources.add(drafts.parse(&real, file)),
        Err((file, found)) => {
            sources.diagnostics.push(found);
            sources.mark_unread(file);
        }
    }
    sources.paths.insert(name, real);
    Ok(())
}

/// A file's text, or as much as can be made of it and why that is not all.
pub(super) type Text = Result<SourceFile, (Arc<SourceFile>, Diagnostic)>;

pub(super) fn text(path: &Path, name: String, limits: Limits) -> Result<Text, Unreadable> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits.bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(unreadable(path))?;
    if bytes.len() > limits.bytes {
        let found = limits.too_large(&name);
        let file = SourceFile::new(name, String::from_utf8_lossy(&bytes));
        return Ok(Err((file.into(), found)));
    }
    Ok(match String::from_utf8(bytes) {
        Ok(text) => Ok(SourceFile::new(name, text)),
        Err(error) => {
            let text = String::from_utf8_lossy(error.as_bytes()).replace('\0', "");
            let file = Arc::new(SourceFile::new(name, text));
            let offset = file.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let at = Some(Location::new(&file, offset..offset));
            let (message, help) = ("the file is not UTF-8", "save it as UTF-8 text");
            Err((
                file,
                Diagnostic::new(Code::InvalidEncoding, at, message, help),
            ))
        }
    })
}
