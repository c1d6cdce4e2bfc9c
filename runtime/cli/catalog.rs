//! `contract.json` read as little as a command needs, so that a large one starts quickly.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::Problem;
use crate::client::damaged;
use crate::contract::schema::{REF_PREFIX, list};
use crate::contract::{CONTRACT_FORMAT, Contract, Descriptor, ServiceInfo};
use crate::wire::{Routes, opening};

/// What a durable call is followed with.
const TASK_OPERATIONS: [&str; 2] = ["ops.tasks.get", "ops.tasks.result"];

pub(super) struct Catalog {
    pub service: ServiceInfo,
    outline: Outline<'static>,
    text: &'static str,
}

#[derive(Deserialize)]
struct Outline<'a> {
    service: Value,
    #[serde(borrow)]
    operations: Vec<Entry<'a>>,
    #[serde(borrow)]
    errors: HashMap<&'a str, &'a RawValue>,
    #[serde(borrow, rename = "$defs")]
    definitions: HashMap<&'a str, &'a RawValue>,
}

/// An operation, without its schemas.
#[derive(Deserialize)]
pub(super) struct Entry<'a> {
    pub id: &'a str,
    #[serde(borrow)]
    title: Option<&'a RawValue>,
    #[serde(borrow)]
    description: Option<&'a RawValue>,
    deprecated: Option<IgnoredAny>,
    #[serde(borrow)]
    bindings: Bindings<'a>,
}

#[derive(Deserialize)]
struct Bindings<'a> {
    #[serde(borrow)]
    rest: Route<'a>,
    #[serde(borrow, default)]
    cli: Command<'a>,
}

/// Both are empty for a job.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Route<'a> {
    method: &'a str,
    #[serde(borrow)]
    path: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
struct Command<'a> {
    #[serde(borrow, default)]
    path: Vec<&'a str>,
}

impl Entry<'_> {
    /// Empty when it has no command.
    pub fn words(&self) -> &[&str] {
        &self.bindings.cli.path
    }

    /// One line for a list of commands.
    pub fn summary(&self) -> String {
        let raw = self.title.or(self.description);
        let text: Option<String> = raw.and_then(|raw| serde_json::from_str(raw.get()).ok());
        let sentence = crate::tools::summary(&text.unwrap_or_default());
        let mark = self.deprecated.map_or("", |_| "(deprecated) ");
        format!("{mark}{}", sentence.trim_end_matches('.'))
    }
}

impl Catalog {
    pub fn read(text: &'static str) -> Result<Self, Problem> {
        let outline: Outline = serde_json::from_str(text).map_err(damaged)?;
        let service = ServiceInfo::deserialize(&outline.service).map_err(damaged)?;
        Ok(Self {
            service,
            outline,
            text,
        })
    }

    pub fn entries(&self) -> &[Entry<'static>] {
        &self.outline.operations
    }

    /// What to tell of a deprecated operation, with its successor by its command.
    pub fn notice(&self, op: &Descriptor) -> Option<String> {
        op.deprecated.notice(|id| {
            let words = self.entries().iter().find(|entry| entry.id == id)?.words();
            (!words.is_empty()).then(|| words.join(" "))
        })
    }

    pub fn whole(&self) -> Result<Contract, Problem> {
        serde_json::from_str(self.text).map_err(damaged)
    }

    /// The contract of one operation: it, the task operations, and the definitions they reach.
    pub fn contract_of(&self, id: &str) -> Result<Contract, Problem> {
        let entries = self.entries().iter();
        let wanted = entries.filter(|entry| entry.id == id || TASK_OPERATIONS.contains(&entry.id));
        let operations: Result<Vec<_>, _> = wanted.map(|entry| self.descriptor(entry)).collect();
        let operations = operations?;
        let listed = operations
            .iter()
            .flat_map(|op| list(op, "errors"))
            .filter_map(Value::as_str);
        let errors = listed.filter_map(|name| {
            Some((
                name,
                serde_json::from_str::<Value>(self.outline.errors.get(name)?.get()).ok()?,
            ))
        });
        let errors = Value::from_iter(errors);
        let operations = Value::from(operations);
        let mut definitions = Map::new();
        let mut pending = Vec::new();
        references(&operations, &mut pending);
        while let Some(key) = pending.pop() {
            if let Some(raw) = self.outline.definitions.get(key.as_str())
                && !definitions.contains_key(&key)
            {
                let definition = serde_json::from_str(raw.get()).map_err(damaged)?;
                references(&definition, &mut pending);
                definitions.insert(key, definition);
            }
        }
        let mut contract =
            json!({"format": CONTRACT_FORMAT, "service": self.outline.service, "errors": errors});
        contract["operations"] = operations;
        contract["$defs"] = definitions.into();
        serde_json::from_value(contract).map_err(damaged)
    }

    /// The routes that a path of this operation might be taken for.
    pub fn routes_of(&self, id: &str) -> Routes {
        let own = self.entries().iter().find(|entry| entry.id == id);
        let own = own.map(|it| (it.bindings.rest.method, opening(&it.bindings.rest.path)));
        let crosses = |route: &Route| {
            let theirs = opening(&route.path);
            own.as_ref().is_some_and(|(method, ours)| {
                *method == route.method
                    && (theirs.starts_with(&**ours) || ours.starts_with(&*theirs))
            })
        };
        let routes = self.entries().iter().map(|it| (it.id, &it.bindings.rest));
        let rivals = routes.filter(|(id, route)| TASK_OPERATIONS.contains(id) || crosses(route));
        Routes::of(rivals.map(|(_, route)| Some((route.method, &*route.path))))
    }

    /// The id is a slice of the text and a descriptor's first member, which finds the descriptor
    /// with no second pass over the others.
    fn descriptor(&self, entry: &Entry) -> Result<Value, Problem> {
        let at = entry.id.as_ptr().addr() - self.text.as_ptr().addr();
        let start = self.text.get(..at).and_then(|before| before.rfind('{'));
        let text = start.and_then(|start| self.text.get(start..));
        Value::deserialize(&mut serde_json::Deserializer::from_str(
            text.unwrap_or_default(),
        ))
        .map_err(damaged)
    }
}

fn references(value: &Value, keys: &mut Vec<String>) {
    match value {
        Value::String(text) => keys.extend(text.strip_prefix(REF_PREFIX).map(str::to_owned)),
        Value::Array(items) => items.iter().for_each(|item| references(item, keys)),
        Value::Object(members) => members.values().for_each(|item| references(item, keys)),
        _ => {}
    }
}
