//! Handlers for a contract that has no Rust types.

use std::sync::{Arc, LazyLock};

use serde_json::Value;

use super::context::Host;
use crate::calls::{Handler, Root, Schema, beyond_its_type};
use crate::contract::Contract;
use crate::contract::integers::bounded;
use crate::validator::Budget;
use crate::{Service, json};

impl Service {
    /// Gives each of the user's operations a handler, by its position. Integers are held to the
    /// ranges that generated types would have.
    pub(crate) fn answered_by(mut self, handler: impl Fn(&Host, usize) -> Handler) -> Self {
        let Ok(contract) = self.contract() else {
            return self;
        };
        let (whole, operations) = (
            Arc::clone(&contract),
            contract.operations.iter().enumerate(),
        );
        let ranged = Arc::new(LazyLock::new(move || Arc::new(with_ranges(&whole))));
        for (position, op) in operations.filter(|(_, op)| !op.is_built_in()) {
            let (answer, ranged) = (handler(&self.host, position), Arc::clone(&ranged));
            let schema = LazyLock::new(move || Schema::new(&ranged, Root::Input(position)));
            let checked = move |input: &Value| {
                if !has_rare_integer(input) {
                    return answer(input);
                }
                let mut faults = schema.faults(input, &Budget::default())?.into_iter();
                let beyond =
                    faults.find(|it| input.pointer(&it.pointer).is_some_and(has_rare_integer));
                beyond.map_or_else(
                    || answer(input),
                    |it| Err(beyond_its_type(input, it.pointer)),
                )
            };
            self.handlers.insert(op.id.clone(), Box::new(checked));
        }
        self
    }
}

fn with_ranges(contract: &Contract) -> Contract {
    let (mut ranged, definitions) = (contract.clone(), &contract.definitions);
    for op in &mut ranged.operations {
        op.input_schema = bounded(&op.input_schema, true, definitions);
    }
    for schema in ranged.definitions.values_mut() {
        *schema = bounded(schema, false, definitions);
    }
    ranged
}

/// Whether it holds one that only one of `i64` and `u64` can. Any other fault is a default's.
fn has_rare_integer(value: &Value) -> bool {
    !json::find(value, &|it| it.is_i64() != it.is_u64()).is_empty()
}
