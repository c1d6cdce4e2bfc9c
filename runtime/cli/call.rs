//! A command that calls an operation: once, page by page, or to the end of its task.

use std::collections::HashSet;

use clap::ArgMatches;
use serde_json::{Map, Value, json};

use super::catalog::Catalog;
use super::console::usage;
use super::options::Options;
use super::{Console, dry_run, fields, files, profile};
use crate::client::Answer;
use crate::contract::problem::Kind;
use crate::contract::{Descriptor, Effect, Idempotency, Pagination, Timing};
use crate::{Client, Problem, Task};

/// `matches` holds the fields' arguments; `ops invoke` has none.
pub(super) async fn run(
    catalog: &Catalog,
    id: &str,
    matches: Option<&ArgMatches>,
    options: &Options,
    console: &mut Console<'_>,
) -> Result<(), Problem> {
    let config = profile::config(&catalog.service, options, console)?;
    let client = Client::new(catalog.contract_of(id)?, catalog.routes_of(id), config)?;
    let op = client.operation(id)?;
    let fields = fields::of(client.contract(), op);
    let mut input = fields::input(&fields, matches, options, console)?;
    let typed = fields::typed(&fields, matches);
    if options.all_pages && op.pagination.is_none() {
        return Err(usage(format!(
            "`{id}` has no pages; leave out `--all-pages`"
        )));
    }
    if options.save_to.is_some() && op.policy.task == Timing::Durable && !options.wait {
        return Err(usage(
            "A task has no files until it ends; add `--wait` to `--save-to`",
        ));
    }
    match catalog.notice(op) {
        Some(notice) if console.attended => console.tell(notice),
        Some(notice) => console.tell(json!({"warning": notice})),
        None => {}
    }
    if options.dry_run {
        files::upload(&client, op, &mut input, &typed, true).await?;
        let key = options.key.as_deref();
        return console.print(&dry_run::request(catalog, &client, op, input, key)?);
    }
    let mut call = Call {
        client: &client,
        op,
        key: key(op, options, console)?,
        // A task's page is in its result.
        waits: (options.wait || options.all_pages)
            && (op.policy.task == Timing::Durable || id == "ops.tasks.get"),
        receipt_told: None,
        console,
    };
    options.save_to.as_deref().map_or(Ok(()), files::prepare)?;
    files::upload(&client, op, &mut input, &typed, false).await?;
    let output = match op.pagination.as_ref().filter(|_| options.all_pages) {
        Some(pagination) => call.all_pages(pagination, input).await?,
        None => call.once(input).await?,
    };
    let has_output =
        op.output_schema.is_some() && (op.policy.task == Timing::Durable || !call.waits);
    if has_output || !output.is_null() {
        console.print(&output)?;
    }
    let Some(folder) = &options.save_to else {
        return Ok(());
    };
    let saved = files::save(&client, op, &output, folder, console).await;
    saved.map_err(|problem| match (op.policy.effect, problem.kind()) {
        // These two promise that nothing was done.
        (Effect::Mutation, Some(Kind::Unavailable | Kind::RateLimited)) => Kind::OutcomeUnknown
            .because(format!(
                "The call succeeded, but its files were not all saved ({problem})"
            )),
        _ => problem,
    })
}

/// A program must bring its own key, since it could not repeat the call with one made up here.
fn key(
    op: &Descriptor,
    options: &Options,
    console: &mut Console,
) -> Result<Option<String>, Problem> {
    if options.key.is_some() || op.policy.idempotency != Idempotency::Required {
        return Ok(options.key.clone());
    }
    if !console.attended {
        return Err(Problem::key_required());
    }
    let key = uuid::Uuid::new_v4().to_string();
    console.tell(format_args!(
        "To repeat this call safely, add --idempotency-key {key}"
    ));
    Ok(Some(key))
}

struct Call<'a, 'c> {
    client: &'a Client,
    op: &'a Descriptor,
    key: Option<String>,
    waits: bool,
    /// A replay of an ended task names the same receipt as its result.
    receipt_told: Option<String>,
    console: &'a mut Console<'c>,
}

impl Call<'_, '_> {
    async fn once(&mut self, input: Map<String, Value>) -> Result<Value, Problem> {
        let answer = self.client.send(self.op, input, self.key.as_deref()).await;
        let output = self.settle(answer)?;
        match self.waits {
            true => self.wait(output).await,
            false => Ok(output),
        }
    }

    fn settle(&mut self, answer: Answer) -> Result<Value, Problem> {
        if let Some(receipt) = answer.receipt
            && self.receipt_told.as_ref() != Some(&receipt.receipt_id)
        {
            self.console.tell(json!(receipt));
            self.receipt_told = Some(receipt.receipt_id);
        }
        answer.result
    }

    /// The last page, with the items of all.
    async fn all_pages(
        &mut self,
        pagination: &Pagination,
        mut input: Map<String, Value>,
    ) -> Result<Value, Problem> {
        let first_key = self.key.clone();
        let mut items = Vec::new();
        let mut cursors = HashSet::new();
        loop {
            let mut page = self.once(input.clone()).await?;
            if let Some(Value::Array(more)) = page.get_mut(&pagination.items) {
                items.append(more);
            }
            let next = page.get(&pagination.next).cloned().unwrap_or_default();
            if next.is_null() || next == "" {
                if let Value::Object(members) = &mut page {
                    members.insert(pagination.items.clone(), items.into());
                }
                return Ok(page);
            }
            if !cursors.insert(next.to_string()) {
                let detail =
                    format!("The pages never end: the server gave the cursor {next} twice");
                return Err(Problem::internal(detail));
            }
            input.insert(pagination.cursor.clone(), next);
            // A key belongs to one input.
            self.key = first_key
                .as_ref()
                .map(|key| format!("{key}.{}", cursors.len()));
        }
    }

    /// If the task's end is not seen, its last view is printed, so that it can be taken up again.
    async fn wait(&mut self, view: Value) -> Result<Value, Problem> {
        let Ok(mut last) = serde_json::from_value::<Task>(view.clone()) else {
            self.console.print(&view)?;
            return Err(Problem::internal(
                "The call succeeded, but its answer is no task to wait for",
            ));
        };
        let id = last.id.clone();
        let mut shown = None;
        let progress = |task: &Task| {
            if self.console.attended && shown.replace(task.status) != Some(task.status) {
                let status = json!(task.status);
                self.console.tell(format_args!(
                    "Task {id}: {}",
                    status.as_str().unwrap_or_default()
                ));
            }
            last = task.clone();
        };
        // `ops tasks get` is a read, but the task that it waits for may be any operation's.
        let effect = match self.op.policy.task {
            Timing::Durable => self.op.policy.effect,
            Timing::Immediate => Effect::Mutation,
        };
        let answer = self.client.follow(&id, effect, progress).await;
        if answer.result.is_err() && !last.done {
            self.console.print(&json!(last))?;
        }
        self.settle(answer)
    }
}
