//! An operation with its duties, its validators and its handler.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::allowance::{Allowance, Pass};
use super::duties::Duties;
use super::invocation::{Bound, Handler, Implementation, Recoverer};
use super::rules::Rulebook;
use super::schema::{Root, Schema};
use crate::app::{Application, Ruling};
use crate::contract::problem::Kind;
use crate::contract::{Contract, Descriptor};
use crate::validator::Budget;
use crate::{Caller, Fault, Problem, json, wire};

pub(crate) struct Endpoint {
    contract: Arc<Contract>,
    /// Its place among the contract's operations.
    pub position: usize,
    pub duties: Duties,
    pub input: Schema,
    pub output: Option<Schema>,
    /// Whether its handler calls an upstream, and itself judges what came of that.
    pub is_relayed: bool,
    rules: Option<Rulebook>,
    allowance: Option<Allowance>,
    handler: Handler,
    pub recoverer: Option<Recoverer>,
}

impl Endpoint {
    pub fn new(
        contract: &Arc<Contract>,
        position: usize,
        Implementation { handler, recoverer }: Implementation,
        app: &Application,
    ) -> Self {
        let (descriptor, schema) = (&contract.operations[position], |root| {
            Schema::new(contract, root)
        });
        let duties = Duties::of(descriptor);
        Self {
            is_relayed: app.is_gateway && !descriptor.is_built_in(),
            rules: (app.applies_rules && !duties.rules.is_empty())
                .then(|| Rulebook::new(&duties.rules)),
            allowance: duties
                .rate_limit
                .filter(|_| app.applies_rules)
                .map(Allowance::new),
            recoverer: recoverer.filter(|_| duties.recovers),
            contract: Arc::clone(contract),
            position,
            duties,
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

    /// What its rules make of a valid call. An error denies it.
    pub fn ruling(&self, caller: &Caller, input: &Value) -> Result<Ruling, Problem> {
        let judge =
            |rules: &Rulebook| rules.judge(&self.contract, (self.input.root(), input), caller);
        self.rules.as_ref().map_or(Ok(Ruling::default()), judge)
    }

    /// Counts a call against its rate limit.
    pub fn pass(&self, caller: &Caller, key: Option<&String>) -> Result<Pass, Problem> {
        self.allowance
            .as_ref()
            .map_or(Ok(Pass::default()), |it| it.take(caller, key))
    }

    pub fn bind(&self, input: &mut Value) -> Result<Bound, Problem> {
        self.input.fill_defaults(input);
        // The user's own Rust types run here.
        std::panic::catch_unwind(AssertUnwindSafe(|| (self.handler)(input)))
            .unwrap_or_else(|_| Err(Kind::Internal.into()))
    }
}
