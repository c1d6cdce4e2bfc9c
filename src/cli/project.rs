//! Finds and compiles the project that a command is about.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Shared;
use super::report::{Format, Report};
use crate::failure::Failure;
use crate::{Compiled, compile, load};

const POLL_EVERY: Duration = Duration::from_millis(150);

pub fn root(shared: &Shared) -> Result<PathBuf, Failure> {
    let start = shared.folder.canonicalize();
    let start = start.map_err(|error| Failure::io("read", &shared.folder, &error))?;
    load::find_root(&start).ok_or_else(|| {
        Failure::Usage(format!(
            "there is no opgen.yaml or operations/ in {} or above it; `opgen init` starts a project",
            start.display()
        ))
    })
}

pub fn compiled(shared: &Shared, report: &mut Report) -> Result<(PathBuf, Compiled), Failure> {
    let root = root(shared)?;
    report.set_root(&root);
    let compiled = compile(
        &load::project(&root)?,
        shared.deny_warnings,
        report.diagnostics(),
    )?;
    Ok((root, compiled))
}

/// Runs `command` now and after each change of a record, with a report for each time.
///
/// Polling works on every file system, and sees a file that an editor replaces.
pub fn watch(
    root: &Path,
    format: Format,
    mut command: impl FnMut(&mut Report) -> Result<(), Failure>,
) -> ! {
    let stamps = || {
        let stamp = |it: Metadata| (it.len(), it.modified().ok(), it.created().ok());
        let paths = load::watched(root).into_iter();
        Vec::from_iter(paths.map(|path| (path.metadata().map(stamp).ok(), path)))
    };
    let mut seen = None;
    loop {
        let now = stamps();
        std::thread::sleep(POLL_EVERY);
        // Some editors empty a file and then write it, so a change must have settled.
        if seen.as_ref() != Some(&now) && stamps() == now {
            seen = Some(now);
            let mut report = Report::new(format);
            let outcome = command(&mut report);
            report.finish(outcome);
        }
    }
}
