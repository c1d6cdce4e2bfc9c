//! The contract's schemas at run time. Each is compiled when a call first needs it.

#[cfg(feature = "store")]
mod shape;

use std::sync::OnceLock;

use serde_json::{Map, Value};

use crate::contract::Contract;
use crate::json::MOST_FAULTS;
use crate::problem::Kind;
use crate::validator::{Budget, Flaw, Patterns, Validator};
use crate::wire::fault;
#[cfg(feature = "store")]
pub(crate) use crate::write_only::HIDDEN;
#[cfg(feature = "store")]
use crate::write_only::Secrets;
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
    pub fn faults(&self, value: &Value, budget: &Budget) -> Result<Vec<Fault>, Problem> {
        let flaws = self
            .validator()
            .and_then(|it| it.flaws(self.root, value, MOST_FAULTS, budget));
        let flaws = flaws.ok_or_else(|| {
            tracing::error!("a schema does not compile");
            Kind::Internal
        })?;
        let fault = |Flaw { pointer, detail }| Fault { pointer, detail };
        Ok(flaws.into_iter().map(fault).collect())
    }

    /// Takes what `value`'s defaults would add to it from `room`, in bytes of JSON.
    pub fn make_room_for_defaults(&self, value: &Value, room: &mut usize) -> Result<(), Problem> {
        let schemas = Vec::from_iter(self.has_defaults().then_some(self.root));
        walk::charge_defaults(self.contract, schemas, value, room).ok_or_else(|| {
            Kind::TooLarge
                .because("The defaults of what this input leaves out would make it too large.")
        })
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
        let budget = &Budget::default();
        let faults = self.faults(input, budget)?;
        if faults.is_empty() {
            return Ok(());
        }
        // A default can itself break a rule that relates members, such as `oneOf`.
        let mut as_sent = input.clone();
        walk::remove_defaults(self.contract, vec![self.root], &mut as_sent);
        match self.faults(&as_sent, budget)?.is_empty() {
            true => Ok(()),
            false => Err(Problem::faults(faults)),
        }
    }

    /// `value` with a placeholder for each part that is `writeOnly`. It `is_whole` unless more is
    /// yet to be bound into it.
    ///
    /// One whose patterns take too long to tell is refused, or its approver would judge it blind.
    #[cfg(feature = "store")]
    pub fn masked(&self, value: &Value, is_whole: bool, budget: &Budget) -> Result<Value, Problem> {
        let (validator, mut shown) = (self.validator().ok_or(Kind::Internal)?, value.clone());
        let secrets = || Secrets::of(self.contract, validator, self.root);
        let secrets = self.secrets.get_or_init(secrets).as_ref();
        match secrets.is_none_or(|it| it.hide(validator, &mut shown, is_whole, budget)) {
            true => Ok(shown),
            false => Err(Problem::invalid_input(
                "",
                "takes too long to match its patterns",
            )),
        }
    }

    #[cfg(feature = "artifacts")]
    pub fn has_artifacts(&self) -> bool {
        let reaches = || reachable(self.contract, self.root).contains_key("ops.Artifact");
        *self.has_artifacts.get_or_init(reaches)
    }

    /// Says whether parts of one value fit schemas inside this one.
    #[cfg(feature = "artifacts")]
    pub fn branch_test<'s>(&'s self, budget: &'s Budget) -> impl Fn(&Value, &Value) -> bool {
        let judge = |it| std::cell::RefCell::new(crate::validator::Judge::new(it, budget));
        let judge = self.validator().map(|it| (it, judge(it)));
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
