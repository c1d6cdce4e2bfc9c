//! The mock's files: each that an example names exists, for every caller, with a stand-in content.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::Artifact;
use crate::contract::Contract;
use crate::store::{Kept, Owner};
use crate::wire::artifacts::{likely_places, of_output};

pub(super) const CONTENT: &[u8] = b"This stands in for the file of an example.\n";

pub(super) fn of(contract: &Contract) -> HashMap<String, Artifact> {
    let mut found = Vec::new();
    for op in &contract.operations {
        for example in &op.examples {
            let input = Value::Object(example.input.clone());
            let places = likely_places(contract, &op.input_schema, &input).into_iter();
            found.extend(places.filter_map(|at| Artifact::deserialize(input.pointer(&at)?).ok()));
            found.extend((example.output.iter()).flat_map(|it| of_output(contract, op, it)));
        }
    }
    // Of several mentions of one id, one with a label stands.
    found.sort_by_key(|artifact| !artifact.label.is_empty());
    (found.into_iter().map(|it| (it.id.clone(), it))).collect()
}

pub(super) fn kept(example: &Artifact) -> Kept {
    Kept {
        artifact: example.clone(),
        owner: Owner::default(),
        lasting: true,
        blob: String::new(),
    }
}

pub(super) fn is_example(kept: &Kept) -> bool {
    kept.blob.is_empty()
}
