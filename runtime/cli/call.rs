//! A command that calls an operation: once, page by page, or to the end of its task.

use clap::ArgMatches;
use serde_json::{Value, json};

use super::catalog::Catalog;
use super::console::usage;
use super::options::Options;
use super::output::Output;
use super::pages::Pages;
use super::status::Status;
use super::{Console, dry_run, fields, files, profile};
use crate::client::{Answer, Meter, Sending};
use crate::contract::problem::Kind;
use crate::contract::{Descriptor, Effect, Idempotency, Pagination, Timing};
use crate::operation::Progress;
use crate::{Client, Problem, Task};

/// `matches` holds the fields' arguments; `ops invoke` has none.
pub(super) async fn run(
    catalog: &Catalog,
    id: &str,
    matches: Option<&ArgMatches>,
    options: &Options,
    console: &mut Console<'_>,
) -> Result<(), Problem> {
    let contract = catalog.contract_of(id)?;
    let (mut config, printer) = (
        profile::config(&contract, options, console)?,
        Output::new(options)?,
    );
    let meter = Meter::running();
    config.meter = meter.clone();
    let client = Client::new(contract, catalog.routes_of(id), config)?;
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
    if options.save_to.is_some() && op.policy.stream {
        return Err(usage(
            "A stream is printed as it comes; leave out `--save-to`",
        ));
    }
    if options.jq.is_some()
        && options.save_to.is_none()
        && !options.dry_run
        && op.rest().is_some_and(|it| it.gives_file())
    {
        return Err(usage(
            "The output is a file; add `--save-to` to `--jq`, which then filters its reference",
        ));
    }
    match catalog.notice(op) {
        Some(notice) if console.attended => console.tell(notice),
        Some(notice) => console.tell(json!({"warning": notice})),
        None => {}
    }
    let contents = files::attach(client.contract(), op, &mut input, &typed, options.dry_run)?;
    let sending = Sending {
        input,
        key: options.key.as_deref(),
        contents,
        ..Sending::default()
    };
    if options.dry_run {
        return printer.print(
            &dry_run::request(catalog, &client, op, sending)?,
            None,
            console,
        );
    }
    console.status = console.redraws.then(|| Status::start(meter));
    if op.policy.stream {
        let mut items = client.items(op, sending).await?;
        // Whatever reads the items may print to the same terminal.
        console.status = None;
        while let Some(item) = items.next().await
            && printer.offer(&item?, op, console)?
        {}
        return printer.verdict();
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
    let (output, answer) = match op.pagination.as_ref().filter(|_| options.all_pages) {
        Some(pagination) => call.all_pages(pagination, sending).await?,
        None => call.once(sending).await?,
    };
    let has_output =
        op.output_schema.is_some() && (op.policy.task == Timing::Durable || !call.waits);
    // A terminal is no place for a file, and a foreign server may not give it again.
    let here = (answer.file.is_some() && console.width.is_some()).then_some(".");
    let saved = match (options.save_to.as_deref().or(here), &answer.file) {
        (None, Some(file)) => {
            console.status = None;
            console.tell(&output);
            files::print(&client, file, console).await
        }
        (folder, _) => {
            let printed = match has_output || !output.is_null() {
                true => printer.print(&output, Some(op), console),
                false => Ok(()),
            };
            let Some(folder) = folder else { return printed };
            let body = answer.file.or(answer.text);
            (files::save(&client, (op, &output), body, folder, console).await).and(printed)
        }
    };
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
    /// The output, and the rest of its answer.
    async fn once(&mut self, sending: Sending<'_>) -> Result<(Value, Answer), Problem> {
        let mut answer = self
            .client
            .answer(
                self.op,
                Sending {
                    key: self.key.as_deref(),
                    ..sending
                },
            )
            .await;
        let output = self.settle(&mut answer)?;
        match self.waits {
            true => Ok((self.wait(output).await?, answer)),
            false => Ok((output, answer)),
        }
    }

    fn settle(&mut self, answer: &mut Answer) -> Result<Value, Problem> {
        if let Some(receipt) = answer.receipt.take()
            && self.receipt_told.as_ref() != Some(&receipt.receipt_id)
        {
            self.console.tell(json!(receipt));
            self.receipt_told = Some(receipt.receipt_id);
        }
        std::mem::replace(&mut answer.result, Ok(Value::Null))
    }

    async fn all_pages(
        &mut self,
        pagination: &Pagination,
        mut sending: Sending<'_>,
    ) -> Result<(Value, Answer), Problem> {
        let (first_key, mut pages) = (self.key.clone(), Pages::new(pagination));
        loop {
            let (mut page, mut answer) = self.once(sending.clone()).await?;
            if pagination.link && !answer.has_links && pages.count() == 0 {
                self.console.tell(
                    json!({"warning": "The server sent no `Link` header, so this is one page."}),
                );
            }
            if !pages.turn(&mut page, &mut answer, &mut sending)? {
                return Ok((pages.joined(page), answer));
            }
            // A key belongs to one input.
            self.key = first_key
                .as_ref()
                .map(|key| format!("{key}.{}", pages.count()));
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
        let (mut shown, mut reported) = (None, None);
        let progress = |task: &Task, progress: Option<Progress>| {
            if self.console.attended && shown.replace(task.status) != Some(task.status) {
                let status = json!(task.status);
                self.console.tell(format_args!(
                    "Task {id}: {}",
                    status.as_str().unwrap_or_default()
                ));
            }
            if let Some(progress) =
                progress.filter(|it| reported.replace(it.clone()).as_ref() != Some(it))
            {
                match self.console.attended {
                    true => self
                        .console
                        .tell(format!("Task {id}: {progress}").replace(char::is_control, " ")),
                    false => self.console.tell(json!({"progress": progress})),
                }
            }
            last = task.clone();
        };
        // `ops tasks get` is a read, but the task that it waits for may be any operation's.
        let effect = match self.op.policy.task {
            Timing::Durable => self.op.policy.effect,
            Timing::Immediate => Effect::Mutation,
        };
        let mut answer = self.client.follow(&id, effect, true, progress).await;
        if answer.result.is_err() && !last.done {
            self.console.print(&json!(last))?;
        }
        self.settle(&mut answer)
    }
}
