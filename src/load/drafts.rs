//! What an editor adds to loading: texts that are not saved, and files that need no second parse.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::ParsedFile;
use crate::diagnostic::SourceFile;

#[derive(Default)]
pub struct Drafts {
    /// By [`real`] paths.
    pub open: BTreeMap<PathBuf, String>,
    /// By a file's path and its name in messages. `None` where a project is loaded only once.
    parsed: Option<HashMap<(PathBuf, String), ParsedFile>>,
}

impl Drafts {
    pub fn for_an_editor() -> Self {
        Self {
            parsed: Some(HashMap::new()),
            ..Self::default()
        }
    }

    pub(super) fn parse(&mut self, path: &Path, file: SourceFile) -> ParsedFile {
        let Some(parsed) = &mut self.parsed else {
            return ParsedFile::of(file);
        };
        let key = (path.to_owned(), file.path.clone());
        if let Some(known) = parsed.get(&key).filter(|it| it.file.text == file.text) {
            return known.clone();
        }
        parsed
            .entry(key)
            .insert_entry(ParsedFile::of(file))
            .get()
            .clone()
    }
}

/// A path with no link in it, also for a file that is yet to be saved.
pub fn real(path: &Path) -> PathBuf {
    let existing = path
        .ancestors()
        .find_map(|it| Some((it.canonicalize().ok()?, it)));
    let below = |(real, it): (PathBuf, &Path)| {
        Some(
            path.strip_prefix(it)
                .ok()?
                .iter()
                .fold(real, |real, part| real.join(part)),
        )
    };
    existing.and_then(below).unwrap_or_else(|| path.to_owned())
}
