//! `build`, `build --watch` and `check`.

use std::path::Path;

use super::report::{Report, counted};
use super::{Shared, project, review};
use crate::Compiled;
use crate::failure::Failure;
use crate::sync::{self, DriftKind};

pub fn build(shared: &Shared, report: &mut Report) -> Result<(), Failure> {
    let (root, compiled) = project::compiled(shared, report)?;
    write(&root, compiled, report)
}

pub fn write(
    root: &Path,
    Compiled { model, files }: Compiled,
    report: &mut Report,
) -> Result<(), Failure> {
    let output = &model.options.output;
    let _turn = sync::take_turn(root);
    let comparison = sync::compare(root, output, files)?;
    sync::apply(&comparison)?;

    let (changed, foreign): (Vec<_>, Vec<_>) =
        comparison.drift.iter().partition(|drift| drift.owned);
    for drift in foreign {
        report.say(format!(
            "{output}/{} is not opgen's, so it was left; `opgen check` fails until it is moved",
            drift.path
        ));
    }
    report.say(format!(
        "Built {}: {} changed in {output}/.",
        counted(model.contract.user_operations().count(), "operation"),
        counted(changed.len(), "file")
    ));
    Ok(())
}

pub fn check(shared: &Shared, report: &mut Report) -> Result<(), Failure> {
    let (root, Compiled { model, files }) = project::compiled(shared, report)?;
    let output = &model.options.output;
    let _turn = sync::take_turn(&root);
    let drift = sync::compare(&root, output, files)?.drift;
    let lock = review::lock_drift(&root, &model.contract)?;
    report.drift(output, &drift, lock.as_ref());
    if let Some(lock) = &lock {
        report.say(format!(
            "{} differs from the records. If the change is meant, run `opgen lock` and commit the result.",
            lock.path
        ));
    }
    if drift.is_empty() {
        report.say(format!("{output}/ matches the records."));
        return lock.map_or(Ok(()), |_| Err(Failure::Refused));
    }
    let foreign = drift
        .iter()
        .any(|drift| drift.kind == DriftKind::Extra && !drift.owned);
    let first = if foreign {
        "Move the files that are not opgen's out of it, run"
    } else {
        "Run"
    };
    report.say(format!(
        "{output}/ differs from the records in {}. {first} `opgen build` and commit the result.",
        counted(drift.len(), "file")
    ));
    Err(Failure::Refused)
}

pub fn watch(shared: &Shared) -> Result<(), Failure> {
    project::watch(&project::root(shared)?, shared.format, |report| {
        build(shared, report)
    })
}
