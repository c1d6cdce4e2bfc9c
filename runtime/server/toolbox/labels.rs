//! A toolbox's artifacts, which a call may name by their labels.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::Artifact;
use crate::contract::{Contract, Descriptor};
use crate::wire::artifacts::{likely_places, of_output};

#[derive(Default)]
pub(super) struct Labels(pub HashMap<String, Artifact>);

impl Labels {
    /// A model writes a label as `{"id": …}`, as `{"label": …}` or bare.
    pub(super) fn replace(
        &self,
        contract: &Contract,
        op: &Descriptor,
        input: &mut Map<String, Value>,
    ) {
        let mut whole = Value::Object(std::mem::take(input));
        for place in likely_places(contract, &op.input_schema, &whole) {
            let Some(slot) = whole.pointer_mut(&place) else {
                continue;
            };
            let name = slot.get("id").or(slot.get("label")).unwrap_or(slot);
            if let Some(artifact) = name.as_str().and_then(|it| self.0.get(it)) {
                *slot = json!({"id": artifact.id});
            }
        }
        if let Value::Object(members) = whole {
            *input = members;
        }
    }

    pub(super) fn keep(&mut self, contract: &Contract, op: &Descriptor, output: &Value) {
        let made = of_output(contract, op, output).into_iter();
        (self.0).extend(made.map(|it| (it.label.clone(), it)));
    }
}
