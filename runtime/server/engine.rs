//! A started service: its operations, and all that the call path consults.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value};
use tokio_util::task::TaskTracker;

use super::Limits;
use super::auth::AnyAuthenticator;
use super::metrics::Metrics;
use super::policy::AnyPolicy;
use super::schema::Schema;
use super::table::Handler;
use super::tenancy::Tenancy;
use crate::contract::{Approval, Contract, Descriptor, Effect, Idempotency, Timing};
use crate::operation::Documents;
use crate::{Fault, json, wire};

pub(crate) struct Engine {
    pub contract: &'static Contract,
    pub documents: Documents,
    /// In the order of the contract's operations.
    pub endpoints: Vec<Arc<Endpoint>>,
    /// The schemas of the declared errors that have data.
    pub error_data: HashMap<&'static str, Schema>,
    pub authenticator: Box<dyn AnyAuthenticator>,
    pub policy: Box<dyn AnyPolicy>,
    pub limits: Limits,
    pub tenancy: Tenancy,
    pub mcp_discovery: bool,
    pub metrics: Metrics,
    /// Work that outlives its connection, and that a graceful stop waits for.
    pub running: TaskTracker,
    #[cfg(feature = "store")]
    pub state: super::state::State,
    #[cfg(feature = "artifacts")]
    pub artifacts: Option<super::artifacts::Artifacts>,
}

impl Engine {
    #[cfg(feature = "store")]
    pub fn endpoint(&self, id: &str) -> Option<&Arc<Endpoint>> {
        let found = (self.endpoints).binary_search_by(|it| it.descriptor.id.as_str().cmp(id));
        self.endpoints.get(found.ok()?)
    }
}

/// An operation with its handler and its validators.
pub(crate) struct Endpoint {
    pub descriptor: &'static Descriptor,
    pub handler: Handler,
    pub input: Schema,
    pub output: Option<Schema>,
}

impl Endpoint {
    pub fn new(
        contract: &'static Contract,
        descriptor: &'static Descriptor,
        handler: Handler,
    ) -> Self {
        Self {
            descriptor,
            handler,
            input: Schema::new(contract, &descriptor.input_schema),
            output: (descriptor.output_schema.as_ref()).map(|it| Schema::new(contract, it)),
        }
    }

    /// An input in the one spelling that every interface shares, and what REST could not carry.
    pub fn as_sent(&self, mut input: Map<String, Value>) -> (Value, Vec<Fault>) {
        input.values_mut().for_each(json::normalise);
        let faults = wire::uncarried(self.descriptor, &mut input);
        (Value::Object(input), faults)
    }
}

#[cfg(feature = "store")]
impl Contract {
    pub(crate) fn has_code_mode(&self) -> bool {
        self.operation("ops.codeMode.token").is_some()
    }
}

impl Descriptor {
    pub(crate) fn mutates(&self) -> bool {
        self.effect == Effect::Mutation
    }

    /// Whether enforcing the record needs the store.
    pub(crate) fn keeps_state(&self) -> bool {
        self.idempotency == Idempotency::Required
            || self.task == Timing::Durable
            || self.approval == Approval::PolicyMayRequire
            || self.cost.is_some()
    }
}
