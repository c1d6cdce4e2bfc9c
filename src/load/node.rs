//! A JSON value in which every part knows its place.

use std::sync::Arc;

use opgen::json::{self, MOST_FAULTS, Reading, Step};
use serde_json::{Number, Value};

use crate::diagnostic::Location;

/// Cheap to clone: collections are shared.
#[derive(Clone, Debug)]
pub struct Node {
    /// Where a finding about it points. For a collection or an omitted value, that is its key.
    pub at: Location,
    pub data: Data,
}

#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Number(Number),
    Text(Arc<str>),
    List(Arc<[Node]>),
    /// No key occurs twice.
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Arc<str>,
    /// The key's place.
    pub at: Location,
    pub value: Node,
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Empty for anything but a list.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    /// Empty for anything but a mapping.
    pub fn entries(&self) -> &[Entry] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.data, Data::List(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| &*entry.key == key)
    }

    /// The target of a JSON pointer.
    pub fn pointed(&self, pointer: &str) -> Option<&Node> {
        pointer.split('/').skip(1).try_fold(self, Self::step)
    }

    fn step(&self, step: &str) -> Option<&Node> {
        let item = step.parse().ok().and_then(|n: usize| self.items().get(n));
        item.or_else(|| self.get(&json::step_name(step)))
    }

    /// The deepest node on the way to a JSON pointer's target.
    pub fn nearest(&self, pointer: &str) -> &Node {
        let mut node = self;
        for step in pointer.split('/').skip(1) {
            match node.step(step) {
                Some(inner) => node = inner,
                None => break,
            }
        }
        node
    }

    /// The first numbers in it that are held as another whole number than is written, by pointer.
    pub fn rounded(&self) -> Vec<(String, &Node)> {
        let mut found = Vec::new();
        self.find_rounded(&mut Vec::new(), &mut found);
        found
    }

    fn find_rounded<'n>(&'n self, path: &mut Vec<Step<'n>>, found: &mut Vec<(String, &'n Node)>) {
        if let Data::Number(number) = &self.data
            && let Some(float) = number.as_f64().filter(|_| number.is_f64())
            && found.len() < MOST_FAULTS
            // The place of an alias holds its name.
            && self.at.text().parse() == Ok(float)
            && matches!(json::reading(self.at.text(), float), Reading::Rounded)
        {
            found.push((json::pointer(path), self));
        }
        let items = self.items().iter().enumerate();
        let items = items.map(|(index, item)| (Step::Item(index), item));
        let members = (self.entries().iter()).map(|it| (Step::Member(&it.key), &it.value));
        for (step, part) in items.chain(members) {
            path.push(step);
            part.find_rounded(path, found);
            path.pop();
        }
    }

    /// What kind of value this is, as a message says it.
    pub fn kind(&self) -> &'static str {
        match self.data {
            Data::Null => "nothing",
            Data::Bool(_) => "a boolean",
            Data::Number(_) => "a number",
            Data::Text(_) => "text",
            Data::List(_) => "a list",
            Data::Map(_) => "a mapping",
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.data {
            Data::Null => Value::Null,
            Data::Bool(value) => Value::Bool(*value),
            Data::Number(number) => Value::Number(number.clone()),
            Data::Text(text) => Value::from(&**text),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(entries) => entries
                .iter()
                .map(|entry| (&*entry.key, entry.value.to_json()))
                .collect(),
        }
    }
}
