//! The tools. Each reads a file, and makes another with the same label.

use std::collections::HashSet;

use tidy_api::lines::{DeduplicateInput, Handlers, LowercaseInput, SortInput, TruncateInput};
use tidy_api::runtime::{Artifact, Context, Problem};
use tidy_api::types::Edited;

use crate::App;

impl Handlers for App {
    async fn sort(&self, context: Context, input: SortInput) -> Result<Edited, Problem> {
        edit(&context, &input.file, |lines| {
            lines.sort_by_key(|it| it.to_lowercase())
        })
        .await
    }

    async fn deduplicate(
        &self,
        context: Context,
        input: DeduplicateInput,
    ) -> Result<Edited, Problem> {
        let mut seen = HashSet::new();
        edit(&context, &input.file, |lines| {
            lines.retain(|it| seen.insert(it.to_lowercase()))
        })
        .await
    }

    async fn lowercase(&self, context: Context, input: LowercaseInput) -> Result<Edited, Problem> {
        edit(&context, &input.file, |lines| {
            lines.iter_mut().for_each(|it| *it = it.to_lowercase())
        })
        .await
    }

    async fn truncate(&self, context: Context, input: TruncateInput) -> Result<Edited, Problem> {
        edit(&context, &input.file, |lines| lines.truncate(3)).await
    }
}

pub async fn read(context: &Context, file: &Artifact) -> Result<Vec<String>, Problem> {
    let text = String::from_utf8(context.read_artifact(file).await?)
        .map_err(|_| Problem::conflict(format!("{} is no UTF-8 text.", file.label)))?;
    Ok(text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::to_owned)
        .collect())
}

async fn edit(
    context: &Context,
    file: &Artifact,
    change: impl FnOnce(&mut Vec<String>),
) -> Result<Edited, Problem> {
    let mut lines = read(context, file).await?;
    change(&mut lines);
    context.log(format!("wrote {} lines", lines.len()));
    let text = String::from_iter(lines.iter().flat_map(|line| [line, "\n"]));
    let file = context
        .create_artifact(&file.label, "text/plain", text)
        .await?;
    Ok(Edited { file })
}
