//! The QA step. It reads the files itself, and takes nothing on the model's word.

use std::collections::HashSet;

use tidy_api::runtime::{Artifact, Context, Problem};
use tidy_api::types::Quality;

use crate::lines;

/// What is wrong with the `result`, if anything.
pub async fn fault(
    step: Context,
    (original, result): (&Artifact, &Artifact),
    expect: &[Quality],
) -> Result<Option<String>, Problem> {
    let (before, after) = (
        lines::read(&step, original).await?,
        lines::read(&step, result).await?,
    );
    let lower = Vec::from_iter(after.iter().map(|it| it.to_lowercase()));
    let distinct: HashSet<_> = lower.iter().cloned().collect();
    if distinct != before.iter().map(|it| it.to_lowercase()).collect() {
        return Ok(Some("Lines of the file were lost.".into()));
    }
    let fault = expect.iter().find_map(|quality| match quality {
        Quality::Sorted => (!lower.is_sorted()).then_some("The lines are not sorted."),
        Quality::Unique => (distinct.len() < lower.len()).then_some("There are repeated lines."),
        Quality::LowerCase => (lower != after).then_some("Not all letters are lower case."),
    });
    Ok(fault.map(str::to_owned))
}
