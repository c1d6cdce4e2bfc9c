//! Which of a document's operations the user wants, and what for.

use std::cell::RefCell;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::diagnostic::quote;

/// An operation is wanted if any of these names it. With none, all are.
#[derive(Clone, Default, clap::Args, Serialize, Deserialize)]
pub struct Selection {
    /// Only the operations with this tag; may be repeated, and adds to --path and --id
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only the operations at this path or below it
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// Only the operation with this operationId, or the tool of this name
    #[arg(long = "id", value_name = "ID")]
    ids: Vec<String>,
    /// Write the records of a gateway in front of the API, for `opgen serve`
    #[arg(long)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guard: bool,
    /// The flags and values that have named some operation.
    #[arg(skip)]
    #[serde(skip)]
    met: RefCell<HashSet<(&'static str, String)>>,
}

impl Selection {
    fn all(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let lists = [
            ("tag", &self.tags),
            ("path", &self.paths),
            ("id", &self.ids),
        ];
        lists
            .into_iter()
            .flat_map(|(flag, values)| values.iter().map(move |it| (flag, it)))
    }

    pub fn is_partial(&self) -> bool {
        self.all().next().is_some()
    }

    /// What this or an earlier import has chosen. That one's names need not exist any more.
    pub fn after(mut self, earlier: Self) -> Self {
        self.guard |= earlier.guard;
        if !earlier.is_partial() {
            return Self {
                guard: self.guard,
                ..earlier
            };
        }
        self.met
            .get_mut()
            .extend(earlier.all().map(|(flag, it)| (flag, it.clone())));
        for (own, more) in [
            (&mut self.tags, earlier.tags),
            (&mut self.paths, earlier.paths),
            (&mut self.ids, earlier.ids),
        ] {
            own.extend(more);
            own.sort();
            own.dedup();
        }
        self
    }

    pub(super) fn wants(&self, tags: &[&str], path: &str, id: &str) -> bool {
        let names = |(flag, value): &(&str, &String)| match *flag {
            "tag" => tags.contains(&value.as_str()),
            "id" => *value == id,
            _ => path
                .strip_prefix(value.trim_end_matches('/'))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
        };
        let naming = Vec::from_iter(
            self.all()
                .filter(names)
                .map(|(flag, it)| (flag, it.clone())),
        );
        let is_wanted = !naming.is_empty() || !self.is_partial();
        self.met.borrow_mut().extend(naming);
        is_wanted
    }

    /// A name that matches nothing is a slip.
    pub(super) fn require_all_met(&self) -> Result<(), Refusal> {
        match self
            .all()
            .find(|(flag, it)| !self.met.borrow().contains(&(*flag, (*it).clone())))
        {
            Some((flag, value)) => Err(Refusal::invalid(
                format!("no operation has the {flag} {}", quote(value)),
                "write it exactly as the document does",
            )),
            None => Ok(()),
        }
    }
}
