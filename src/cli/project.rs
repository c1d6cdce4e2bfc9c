//! Finds and compiles the project that a command is about.

use std::path::PathBuf;

use super::Shared;
use super::report::Report;
use crate::failure::Failure;
use crate::{Compiled, compile, load};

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
