//! The contract's schemas at run time. Each is compiled when a call first needs it.

pub(crate) mod faults;
#[cfg(feature = "store")]
mod shape;
mod walk;

use std::sync::OnceLock;

use jsonschema::{Draft, PatternOptions, Validator};
use serde_json::{Map, Value, json};

use crate::contract::Contract;
use crate::problem::Kind;
use crate::wire::fault;
use crate::{Fault, Problem};

/// Bounds the time of a pattern with look-around or back-references. Others match in linear time.
const BACKTRACK_LIMIT: usize = 1_000_000;

/// What is shown in place of a `writeOnly` value.
#[cfg(feature = "store")]
pub(crate) const HIDDEN: &str = "(hidden)";

pub(crate) struct Schema {
    contract: &'static Contract,
    root: &'static Value,
    validator: OnceLock<Option<Validator>>,
    has_defaults: OnceLock<bool>,
    #[cfg(feature = "artifacts")]
    has_artifacts: OnceLock<bool>,
}

impl Schema {
    pub fn new(contract: &'static Contract, root: &'static Value) -> Self {
        Self {
            contract,
            root,
            validator: OnceLock::new(),
            has_defaults: OnceLock::new(),
            #[cfg(feature = "artifacts")]
            has_artifacts: OnceLock::new(),
        }
    }

    /// What is wrong with `value`, in words that never quote it.
    pub fn faults(&self, value: &Value) -> Result<Vec<Fault>, Problem> {
        let validator = self.validator.get_or_init(|| self.compile());
        let validator = validator.as_ref().ok_or(Kind::Internal)?;
        if validator.is_valid(value) {
            return Ok(Vec::new());
        }
        Ok(faults::describe(validator.iter_errors(value)))
    }

    pub fn fill_defaults(&self, value: &mut Value) {
        if *self.has_defaults.get_or_init(|| self.mentions("default")) {
            walk::fill_defaults(self.contract, vec![self.root], value, &mut Vec::new());
        }
    }

    /// Refuses a stored input, whose defaults are filled in, if the schema has since outgrown it.
    #[cfg(feature = "store")]
    pub fn still_admits(&self, input: &Value) -> Result<(), Problem> {
        let faults = self.faults(input)?;
        if faults.is_empty() {
            return Ok(());
        }
        // A default can itself break a rule that relates members, such as `oneOf`.
        let mut as_sent = input.clone();
        walk::remove_defaults(self.contract, vec![self.root], &mut as_sent);
        match self.faults(&as_sent)?.is_empty() {
            true => Ok(()),
            false => Err(Problem::faults(faults)),
        }
    }

    /// `value` with a placeholder for each part that may be `writeOnly`.
    #[cfg(feature = "store")]
    pub fn masked(&self, value: &Value) -> Value {
        let mut masked = value.clone();
        walk::mask(self.contract, vec![self.root], &mut masked);
        masked
    }

    #[cfg(feature = "artifacts")]
    pub fn has_artifacts(&self) -> bool {
        let reaches = || reachable(self.contract, self.root).contains_key("ops.Artifact");
        *self.has_artifacts.get_or_init(reaches)
    }

    fn mentions(&self, keyword: &str) -> bool {
        let mut found = false;
        walk::objects(self.contract, self.root, &mut |object| {
            found |= object.contains_key(keyword);
        });
        found
    }

    fn compile(&self) -> Option<Validator> {
        let definitions = reachable(self.contract, self.root);
        let whole = json!({"allOf": [self.root], "$defs": definitions});
        let patterns = PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT);
        let options = jsonschema::options()
            .offline()
            .with_draft(Draft::Draft202012)
            .should_validate_formats(true)
            .with_pattern_options(patterns);
        let built = options.build(&whole);
        let built = built.inspect_err(|error| tracing::error!(%error, "a schema does not compile"));
        built.ok()
    }
}

/// The definitions that `from` refers to, directly or through others.
pub(crate) fn reachable(contract: &Contract, from: &Value) -> Map<String, Value> {
    let reached = walk::objects(contract, from, &mut |_| {}).into_iter();
    (reached.map(|(name, schema)| (name.clone(), schema.clone()))).collect()
}

/// The first field of an input that nests deeper than `limit`.
pub(crate) fn too_deep(input: &Map<String, Value>, limit: usize) -> Option<Fault> {
    fn exceeds(value: &Value, left: usize) -> bool {
        match value {
            Value::Array(items) => left == 0 || items.iter().any(|it| exceeds(it, left - 1)),
            Value::Object(members) => left == 0 || members.values().any(|it| exceeds(it, left - 1)),
            _ => false,
        }
    }
    let below = limit.saturating_sub(1);
    let (field, _) = input.iter().find(|(_, value)| exceeds(value, below))?;
    let detail = format!("nests deeper than the limit of {limit} levels");
    Some(fault(field, detail))
}
