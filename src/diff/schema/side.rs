//! One contract's schemas: its definitions, and where each schema stands.

use std::collections::{BTreeSet, HashMap};

use opgen::json::pointer_step;
use serde_json::Value;

use super::Address;
use crate::diff::spot::Spot;
use crate::model::schema::{HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, references};
use crate::model::{Contract, Definitions, Schema, Subject, leading_to};

pub struct Side<'a> {
    pub definitions: &'a Definitions,
    places: HashMap<Address, Spot>,
}

impl<'a> Side<'a> {
    pub fn new(contract: &'a Contract) -> Self {
        let mut side = Self {
            definitions: &contract.definitions,
            places: HashMap::new(),
        };
        for op in &contract.operations {
            let place = Spot::of(Subject::Operation(op.id.clone()));
            side.index(&op.input_schema, place.below("/inputSchema"));
            if let Some(output) = &op.output_schema {
                side.index(output, place.below("/outputSchema"));
            }
        }
        for (name, error) in &contract.errors {
            if let Some(data) = &error.data_schema {
                let place = Spot::of(Subject::Error(name.clone()));
                side.index(data, place.below("/dataSchema"));
            }
        }
        for (key, schema) in &contract.definitions {
            side.index(schema, Spot::of(Subject::Definition(key.clone())));
        }
        side
    }

    fn index(&mut self, schema: &Schema, place: Spot) {
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let below = |step: &str| place.below(&format!("/{keyword}{step}"));
            match value {
                Value::Array(items) if HOLDS_LIST.contains(&keyword.as_str()) => {
                    for (at, item) in items.iter().enumerate() {
                        self.index(item, below(&format!("/{at}")));
                    }
                }
                Value::Object(named) if HOLDS_MAP.contains(&keyword.as_str()) => {
                    for (name, item) in named {
                        self.index(item, below(&format!("/{}", pointer_step(name))));
                    }
                }
                _ if HOLDS_ONE.contains(&keyword.as_str()) => self.index(value, below("")),
                _ => {}
            }
        }
        self.places.insert(schema, place);
    }

    /// How many schemas there are.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn place(&self, schema: &Schema) -> Option<&Spot> {
        self.places.get(&(schema as Address))
    }

    pub fn definition(&self, key: &str) -> Option<&'a Schema> {
        self.definitions.get(key)
    }

    /// Whether a place is in a definition whose name this side has.
    pub fn defines(&self, place: &Spot) -> bool {
        matches!(&place.subject, Subject::Definition(key) if self.definitions.contains_key(key))
    }
}

/// The definitions that a schema names itself.
pub fn targets(schema: &Schema) -> BTreeSet<&str> {
    references(schema).into_iter().collect()
}

/// The definitions that are equal on both sides, and reach only such.
pub fn settled<'a>(old: &Definitions, new: &'a Definitions) -> BTreeSet<&'a str> {
    let edges = new
        .iter()
        .flat_map(|(key, schema)| targets(schema).into_iter().map(|used| (key.as_str(), used)));
    let changed = new
        .iter()
        .filter(|(key, schema)| old.get(*key) != Some(schema));
    let unsettled = leading_to(edges, changed.map(|(key, _)| key.as_str()));
    new.keys()
        .map(String::as_str)
        .filter(|key| !unsettled.contains_key(key))
        .collect()
}
