//! Changes the disk, so that stopping at any point leaves something that the next build mends.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::{Comparison, Drift, DriftKind, OWNED_LIST, TEMPORARY, place};
use crate::failure::Failure;

/// Waits until no other build of the project is writing, and keeps them out until it is dropped.
///
/// Builds that overlap would rename each other's temporary file. Not every file system can lock a
/// folder, and a build goes ahead there.
pub fn take_turn(root: &Path) -> Option<fs::File> {
    let folder = fs::File::open(root).ok()?;
    folder.lock().ok().map(|()| folder)
}

/// Makes the output folder match, but for the user's own files in it.
pub fn apply(comparison: &Comparison) -> Result<(), Failure> {
    let folder = &comparison.folder;
    let (extra, changed): (Vec<&Drift>, Vec<&Drift>) = comparison
        .drift
        .iter()
        .partition(|drift| drift.kind == DriftKind::Extra);
    if let Some(foreign) = changed.iter().find(|drift| !drift.owned) {
        return Err(Failure::Disk(format!(
            "{} is in the way: {OWNED_LIST} does not list it, so opgen did not write it; \
             move or delete it, or choose another `output`",
            folder.join(&foreign.path).display()
        )));
    }
    let (list, changed): (Vec<&Drift>, Vec<&Drift>) = changed
        .into_iter()
        .partition(|drift| drift.path == OWNED_LIST);

    // New files are claimed before they are written, and old ones disowned after they are gone.
    if let Some(list) = list.first() {
        let earlier = comparison.owned.iter().map(|path| format!("{path}\n"));
        replace(
            &folder.join(OWNED_LIST),
            &(earlier.collect::<String>() + &list.expected),
        )?;
    }
    for drift in extra.iter().filter(|drift| drift.owned) {
        let path = folder.join(&drift.path);
        fs::remove_file(&path).map_err(|error| Failure::io("delete", &path, &error))?;
        let mut emptied = path
            .ancestors()
            .skip(1)
            .take_while(|parent| parent != folder);
        emptied.all(|parent| fs::remove_dir(parent).is_ok());
    }
    changed
        .iter()
        .chain(&list)
        .try_for_each(|drift| replace(&folder.join(&drift.path), &drift.expected))
}

/// Writes a file in one step.
pub fn replace(path: &Path, text: &str) -> Result<(), Failure> {
    let temporary = path.with_file_name(TEMPORARY);
    let written = path.parent().map_or(Ok(()), fs::create_dir_all);
    // One that was left behind may be a link, which writing would follow.
    let _usually_absent = fs::remove_file(&temporary);
    let written = written.and_then(|()| fs::write(&temporary, text));
    let written = written.and_then(|()| fs::rename(&temporary, path));
    written.map_err(|error| Failure::io("write", path, &error))
}

/// Writes a file unless one is there, and says whether it did.
pub fn create(root: &Path, path: &str, text: &str) -> Result<bool, Failure> {
    if root.join(path).symlink_metadata().is_ok() {
        return Ok(false);
    }
    let path = &place(root, path)?;
    let created = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = created.and_then(|()| fs::File::create_new(path)?.write_all(text.as_bytes()));
    written
        .map(|()| true)
        .map_err(|error| Failure::io("write", path, &error))
}
