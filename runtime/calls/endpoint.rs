//! An operation with its duties, its validators and its handler.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::duties::Duties;
use super::invocation::{Bound, Handler};
use super::schema::{Root, Schema};
use crate::contract::problem::Kind;
use crate::contract::{Contract, Descriptor};
use crate::validator::Budget;
use crate::{Fault, Problem, json, wire};

pub(crate) struct Endpoint {
    contract: Arc<Contract>,
    /// Its place among the contract's operations.
    pub position: usize,
    pub duties: Duties,
    pub input: Schema,
    pub output: Option<Schema>,
    handler: Handler,
}

impl Endpoint {
    pub fn new(contract: &Arc<Contract>, position: usize, handler: Handler) -> Self {
        let (descriptor, schema) = (&contract.operations[position], |root| {
            Schema::new(contract, root)
        });
        Self {
            contract: Arc::clone(contract),
            position,
            duties: Duties::of(descriptor),
            input: schema(Root::Input(position)),
            output: (descriptor.output_schema.as_ref()).map(|_| schema(Root::Output(position))),
            handler,
        }
    }

    pub fn descriptor(&self) -> &Descriptor {
        &self.contract.operations[self.position]
    }

    pub fn id(&self) -> &str {
        &self.descriptor().id
    }

    /// An input in the one spelling that every interface shares, and what REST could not carry.
    pub fn as_sent(&self, mut input: Map<String, Value>) -> (Value, Vec<Fault>) {
        input.values_mut().for_each(json::normalise);
        let faults = wire::uncarried(self.descriptor(), &mut input);
        (Value::Object(input), faults)
    }

    /// Validates the input, fills in its defaults and decodes it for the handler.
    pub fn accept(
        &self,
        input: &mut Value,
        mut faults: Vec<Fault>,
        budget: &Budget,
    ) -> Result<Bound, Problem> {
        faults.extend(self.input.faults(input, budget)?);
        if !faults.is_empty() {
            faults.sort();
            faults.dedup();
            return Err(Problem::faults(faults));
        }
        self.bind(input)
    }

    pub fn bind(&self, input: &mut Value) -> Result<Bound, Problem> {
        self.input.fill_defaults(input);
        // The user's own Rust types run here.
        std::panic::catch_unwind(AssertUnwindSafe(|| (self.handler)(input)))
            .unwrap_or_else(|_| Err(Kind::Internal.into()))
    }
}
