//! Finds where the output folder differs from what the records give.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::place::{destination, place};
use super::{OWNED_LIST, TEMPORARY};
use crate::emit::{self, Files};
use crate::failure::Failure;

/// What other tools and operating systems leave in a folder.
const LITTER: [&str; 7] = [
    "target",
    "Cargo.lock",
    "node_modules",
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
    TEMPORARY,
];

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DriftKind {
    Modified,
    Missing,
    Extra,
}

#[derive(Debug)]
pub struct Drift {
    /// Relative to the output folder.
    pub path: String,
    pub kind: DriftKind,
    /// `None` for what opgen did not write, which may be anything and is never shown.
    pub on_disk: Option<String>,
    pub expected: String,
    /// Whether `build` may replace or delete what is there.
    pub owned: bool,
}

pub struct Comparison {
    pub(super) folder: PathBuf,
    /// Sorted by path.
    pub drift: Vec<Drift>,
    pub(super) owned: BTreeSet<String>,
}

pub fn compare(root: &Path, output: &str, mut files: Files) -> Result<Comparison, Failure> {
    let folder = &destination(root, output)?;
    let list = files.keys().map(|path| format!("{path}\n")).collect();
    files.insert(OWNED_LIST.to_owned(), list);
    // Lines are only ever matched against the folder's own files, so a conflict marker or a path
    // that leads outside it matches nothing. A pull request may have written the list, too.
    let listed = read(folder, OWNED_LIST)?.unwrap_or_default();
    let owned = listed.lines().filter(|path| emit::could_write(path));
    let owned: BTreeSet<String> = owned.map(str::to_owned).collect();

    let mut drift = Vec::new();
    let mut note = |path: String, kind, on_disk: Option<String>, expected| {
        let owned = kind == DriftKind::Missing || path == OWNED_LIST || owned.contains(&path);
        drift.push(Drift {
            path,
            kind,
            on_disk: on_disk.filter(|_| owned),
            expected,
            owned,
        });
    };
    for path in present(folder)?
        .into_iter()
        .filter(|path| !files.contains_key(path))
    {
        // Its text only makes the report fuller, and it may be a link.
        let on_disk = owned.contains(&path).then(|| read(folder, &path));
        let on_disk = on_disk.and_then(|text| text.ok().flatten());
        note(path, DriftKind::Extra, on_disk, String::new());
    }
    for (path, expected) in files {
        match read(folder, &path)? {
            None => note(path, DriftKind::Missing, Some(String::new()), expected),
            Some(on_disk) if on_disk != expected => {
                note(path, DriftKind::Modified, Some(on_disk), expected)
            }
            Some(_) => {}
        }
    }
    drift.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Comparison {
        folder: folder.to_owned(),
        drift,
        owned,
    })
}

/// The same for one file outside the output, which people may have opened in an editor.
pub fn compare_file(folder: &Path, path: &str, expected: String) -> Result<Option<Drift>, Failure> {
    let (kind, on_disk) = match read(folder, path)? {
        Some(text) => (DriftKind::Modified, text.replacen('\u{feff}', "", 1)),
        None => (DriftKind::Missing, String::new()),
    };
    Ok((on_disk != expected).then(|| Drift {
        path: path.to_owned(),
        kind,
        on_disk: Some(on_disk),
        expected,
        owned: true,
    }))
}

/// A file's text with LF line ends, or `None` if there is no such file.
fn read(folder: &Path, path: &str) -> Result<Option<String>, Failure> {
    let path = &place(folder, path)?;
    match fs::read(path) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Failure::io("read", path, &error)),
    }
}

fn present(folder: &Path) -> Result<Vec<String>, Failure> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            !LITTER.contains(&&*name) && !name.starts_with("._")
        });
    let mut paths = Vec::new();
    for entry in entries {
        let entry = entry.map_err(|error| Failure::io("read", folder, &error))?;
        if let (false, Ok(path)) = (
            entry.file_type().is_dir(),
            entry.path().strip_prefix(folder),
        ) {
            let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
            paths.push(parts.join("/"));
        }
    }
    Ok(paths)
}
