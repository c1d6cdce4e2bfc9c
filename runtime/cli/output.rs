//! The form in which a command's output is printed: JSON, a table, or what a filter makes of it.

use std::sync::OnceLock;

use serde_json::Value;

use super::console::{Console, printable, usage};
use super::jq::Filter;
use super::options::Options;
use super::table;
use crate::Problem;
use crate::contract::{Descriptor, Effect};

pub(super) struct Output {
    filter: Option<Filter>,
    is_json: bool,
    /// The filter's first.
    failure: OnceLock<Problem>,
}

impl Output {
    /// Comes before any call, so that a misspelt filter costs none.
    pub fn new(options: &Options) -> Result<Self, Problem> {
        let filter = options.jq.as_deref().map(Filter::new).transpose();
        Ok(Self {
            filter: filter.map_err(|why| usage(format!("`--jq`: {why}")))?,
            is_json: options.json,
            failure: OnceLock::new(),
        })
    }

    /// `op` is the operation whose output it is, if it is one's.
    pub fn print(
        &self,
        value: &Value,
        op: Option<&Descriptor>,
        console: &mut Console,
    ) -> Result<(), Problem> {
        let table = || {
            let op = op.filter(|it| may_be_cut(it) && !self.is_json)?;
            let items = op.pagination.as_ref().and_then(|it| it.items.as_deref());
            let remedy = match op
                .command()
                .is_some_and(|it| it.flags.values().any(|it| it == "json"))
            {
                true => "--json, before the command, shows all.",
                false => "--json shows all.",
            };
            table::of(value, items, console.width?, remedy)
        };
        match self.filter.is_none().then(table).flatten() {
            Some(table) => console.write(table.as_bytes()),
            None => {
                self.filtered(value, format!("{value:#}\n"), op, console)?;
                self.verdict()
            }
        }
    }

    /// Prints an item of a stream, and says whether anyone still reads.
    pub fn offer(
        &self,
        item: &Value,
        op: &Descriptor,
        console: &mut Console,
    ) -> Result<bool, Problem> {
        self.filtered(item, format!("{item}\n"), Some(op), console)
    }

    /// Whether the filter has taken all that it was offered.
    pub fn verdict(&self) -> Result<(), Problem> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// If the filter fails, the value is printed `whole`, since it may not be given again.
    fn filtered(
        &self,
        value: &Value,
        whole: String,
        op: Option<&Descriptor>,
        console: &mut Console,
    ) -> Result<bool, Problem> {
        match self.filter.as_ref().map(|it| it.apply(value)) {
            None => console.offer(whole.as_bytes()),
            Some(Ok(lines)) if console.width.is_some() => {
                console.offer(printable(&lines, &['\n', '\t']).as_bytes())
            }
            Some(Ok(lines)) => console.offer(lines.as_bytes()),
            Some(Err(why)) => {
                let cause = match op.is_some_and(|it| it.policy.secret) {
                    true => String::new(),
                    false => format!(": {}", crate::json::clip(&why, crate::json::LONGEST_TEXT)),
                };
                let what = match op.is_some_and(|it| it.policy.stream) {
                    true => "an item",
                    false => "its output",
                };
                self.failure.get_or_init(|| Problem::internal(format!(
                    "The command ran, and {what} is printed whole, since `--jq` failed on it{cause}"
                )));
                console.offer(whole.as_bytes())
            }
        }
    }
}

/// Only a plain read can simply be asked again, and nobody should approve a call by a part of its input.
fn may_be_cut(op: &Descriptor) -> bool {
    let policy = &op.policy;
    policy.effect == Effect::Read
        && !(policy.secret || policy.is_run() || op.id == "ops.approvals.list")
}
