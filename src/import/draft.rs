//! Records before they are text, and the account of how they differ from their source.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::{Map, Value};

use super::schema::Types;
use crate::model::Schema;

pub type Members = Map<String, Value>;

/// A member of a draft's schemas and examples: the JSON pointer of their source. Never written.
pub const AT: &str = "$at";

pub struct Draft {
    pub settings: Members,
    pub types: Types,
    pub errors: IndexMap<String, Value>,
    pub operations: Vec<Record>,
    /// The method and the path of each operation of the document, imported or not.
    pub routes: Vec<(String, String)>,
    /// Whether opgen wrote the document, so that all it defines is wanted as it is.
    pub own: bool,
    /// Whether the user has chosen some of its operations.
    pub is_partial: bool,
}

pub struct Record {
    /// What the report calls it: a route, or a tool's name.
    pub label: String,
    pub at: String,
    pub members: Members,
    /// Whether its policy is a guess.
    pub needs_review: bool,
}

pub const SCHEMA_KEYS: [&str; 2] = ["inputSchema", "outputSchema"];

/// The four decisions: what a read has by default, and what an imported mutation is given.
const DECISIONS: [(&str, &str, &str); 4] = [
    ("idempotency", "none", "none"),
    ("task", "immediate", "immediate"),
    ("approval", "never", "never"),
    ("programmatic", "read", "direct_only"),
];

/// Whether a policy that opgen itself has stated takes an idempotency key.
pub fn takes_key(stated: &Value) -> bool {
    matches!(
        stated["idempotency"].as_str(),
        Some("optional" | "required")
    )
}

impl Record {
    pub fn new(label: &str, at: &str) -> Self {
        Self {
            label: label.to_owned(),
            at: at.to_owned(),
            members: Members::new(),
            needs_review: false,
        }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.members.insert(key.to_owned(), value.into());
    }

    pub fn set_some(&mut self, key: &str, value: Option<impl Into<Value>>) {
        self.members
            .extend(value.map(|value| (key.to_owned(), value.into())));
    }

    pub fn id(&self) -> &str {
        let id = self.members.get("id").and_then(Value::as_str);
        id.unwrap_or_default()
    }

    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        SCHEMA_KEYS.iter().filter_map(|key| self.members.get(*key))
    }

    /// Says that the API behind a gateway takes the usual header for a key.
    pub fn honours_key(&mut self) {
        self.members
            .entry("upstreamKey")
            .or_insert("Idempotency-Key".into());
    }

    /// Sets the effect and the four decisions. What `stated` says of them comes first.
    pub fn decide(&mut self, reads: bool, stated: &Value) {
        let guess = Value::from(if reads { "read" } else { "mutation" });
        let effect = stated.get("effect").unwrap_or(&guess);
        let reads = effect == "read";
        self.set("effect", effect.clone());
        let guarded = stated["secret"] == true || stated["approval"] == "human_only";
        for (key, of_read, of_mutation) in DECISIONS {
            let guess = Value::from(if reads && !guarded {
                of_read
            } else {
                of_mutation
            });
            let value = stated.get(key).unwrap_or(&guess);
            self.needs_review |= !reads && stated.get(key).is_none();
            if !reads || value != of_read {
                self.set(key, value.clone());
            }
        }
    }

    /// Takes the rest of what opgen itself said about an operation, but for the keys in `apart`.
    pub fn keep(&mut self, stated: &Value, has_tool: bool, apart: &[&str]) {
        let usual_stage = if has_tool { "mcp" } else { "strict" };
        for (key, value) in stated.as_object().into_iter().flatten() {
            let decided = key == "effect" || DECISIONS.iter().any(|(name, ..)| name == key);
            let implied = key == "stage" && value == usual_stage;
            if !decided && !implied && !apart.contains(&key.as_str()) {
                self.set(key, value.clone());
            }
        }
    }
}

#[derive(Serialize)]
pub struct Skip {
    pub operation: String,
    pub reason: String,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct Change {
    /// A JSON pointer, after `FILE#` if it is into another file than the document.
    pub at: String,
    pub what: String,
}

#[derive(Default)]
pub struct Notes {
    pub skipped: Vec<Skip>,
    pub changed: IndexSet<Change>,
    /// The places of the skipped operations.
    gone: HashSet<String>,
}

impl Notes {
    pub fn skip(&mut self, operation: &str, reason: impl Into<String>) {
        self.skipped.push(Skip {
            operation: operation.to_owned(),
            reason: reason.into(),
        });
    }

    /// What is changed within this place is of no interest.
    pub fn disregard(&mut self, at: &str) {
        self.gone.extend((!at.is_empty()).then(|| at.to_owned()));
    }

    pub fn skip_at(&mut self, at: &str, operation: &str, reason: impl Into<String>) {
        self.gone.insert(at.to_owned());
        self.skip(operation, reason);
    }

    /// Takes back the changes within skipped operations, unless an imported one has that place too
    /// or a definition came from there.
    pub(super) fn forget_skipped(&mut self, draft: &Draft) {
        let records = draft.operations.iter().map(|record| record.at.as_str());
        let kept = records.chain(draft.types.definitions.values().map(origin));
        for at in kept.flat_map(ancestors) {
            self.gone.remove(at);
        }
        let gone = &self.gone;
        self.changed
            .retain(|change| !ancestors(&change.at).any(|at| gone.contains(at)));
        let shown = self.changed.drain(..).map(|Change { at, what }| Change {
            at: super::part::shown(&at),
            what,
        });
        self.changed = shown.collect();
    }

    pub fn change(&mut self, at: &str, what: impl Into<String>) {
        self.changed.insert(Change {
            at: at.to_owned(),
            what: what.into(),
        });
    }
}

/// Where in the document a schema or an example came from.
pub fn origin(value: &Value) -> &str {
    value[AT].as_str().unwrap_or_default()
}

/// A JSON pointer, and those of all that holds its place.
fn ancestors(at: &str) -> impl Iterator<Item = &str> {
    at.match_indices('/').map(|(end, _)| &at[..end]).chain([at])
}
