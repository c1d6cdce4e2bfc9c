//! The contract's schemas at run time. Each is compiled when a call first needs it.

#[cfg(feature = "store")]
mod shape;

use std::sync::OnceLock;

use serde_json::{Map, Value};

use crate::contract::Contract;
use crate::json::MOST_FAULTS;
use crate::problem::Kind;
use crate::validator::{Flaw, Patterns, Validator};
use crate::wire::fault;
#[cfg(feature = "store")]
pub(crate) use crate::write_only::HIDDEN;
#[cfg(feature = "store")]
use crate::write_only::{Secrets, hide_fields};
use crate::{Fault, Problem, walk};

pub(crate) struct Schema {
    contract: &'static Contract,
    root: &'static Value,
    validator: OnceLock<Option<Validator<'static>>>,
    #[cfg(feature = "store")]
    secrets: OnceLock<Option<Secrets<'static>>>,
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
            #[cfg(feature = "store")]
            secrets: OnceLock::new(),
            has_defaults: OnceLock::new(),
            #[cfg(feature = "artifacts")]
            has_artifacts: OnceLock::new(),
        }
    }

    /// What is wrong with `value`, in words that never quote it.
    pub fn faults(&self, value: &Value) -> Result<Vec<Fault>, Problem> {
        let flaws = self
            .validator()
            .and_then(|it| it.flaws(self.root, value, MOST_FAULTS));
        let flaws = flaws.ok_or_else(|| {
            tracing::error!("a schema does not compile");
            Kind::Internal
        })?;
        let fault = |Flaw { pointer, detail }| Fault { pointer, detail };
        Ok(flaws.into_iter().map(fault).collect())
    }

    pub fn fill_defaults(&self, value: &mut Value) {
        if self.has_defaults() {
            walk::fill_defaults(self.contract, vec![self.root], value, &mut Vec::new());
        }
    }

    /// `value` with its defaults, copied only if the schema has any.
    #[cfg(feature = "artifacts")]
    pub fn filled<'v>(&self, value: &'v Value) -> std::borrow::Cow<'v, Value> {
        let mut filled = std::borrow::Cow::Borrowed(value);
        if self.has_defaults() {
            self.fill_defaults(filled.to_mut());
        }
        filled
    }

    /// The hash that `value` has once its defaults are filled in.
    #[cfg(feature = "store")]
    pub fn filled_hash(&self, value: &Value) -> String {
        crate::store::hash_sorted(&walk::Filled {
            contract: self.contract,
            schemas: Vec::from_iter(self.has_defaults().then_some(self.root)),
            value,
        })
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

    /// `value` with a placeholder for each part that is `writeOnly`.
    #[cfg(feature = "store")]
    pub fn masked(&self, value: &Value) -> Value {
        self.masked_if(value, true)
    }

    /// The same, for a value that `is_whole` unless more is yet to be bound into it.
    #[cfg(feature = "store")]
    pub fn masked_if(&self, value: &Value, is_whole: bool) -> Value {
        let mut shown = value.clone();
        let Some(validator) = self.validator() else {
            hide_fields(&mut shown);
            return shown;
        };
        let secrets = || Secrets::of(self.contract, validator, self.root);
        if let Some(secrets) = self.secrets.get_or_init(secrets) {
            secrets.hide(validator, &mut shown, is_whole);
        }
        shown
    }

    #[cfg(feature = "artifacts")]
    pub fn has_artifacts(&self) -> bool {
        let reaches = || reachable(self.contract, self.root).contains_key("ops.Artifact");
        *self.has_artifacts.get_or_init(reaches)
    }

    /// Says whether parts of one value fit schemas inside this one, all on one budget.
    #[cfg(feature = "artifacts")]
    pub fn branch_test(&self) -> impl Fn(&Value, &Value) -> bool {
        let judge = |it| {
            (
                it,
                std::cell::RefCell::new(crate::validator::Judge::new(it)),
            )
        };
        let judge = self.validator().map(judge);
        move |branch, part| {
            judge.as_ref().is_some_and(|(validator, judge)| {
                (validator.id(branch)).is_some_and(|id| judge.borrow_mut().fits(id, part))
            })
        }
    }

    fn has_defaults(&self) -> bool {
        let mentions = || walk::mentions(self.contract, self.root, "default");
        *self.has_defaults.get_or_init(mentions)
    }

    fn validator(&self) -> Option<&Validator<'static>> {
        let definitions = &self.contract.definitions;
        let compile = || Validator::new([self.root], definitions, &mut Patterns::default()).ok();
        self.validator.get_or_init(compile).as_ref()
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
