//! The contract's schemas at run time. Each is compiled when a call first needs it.

use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use crate::contract::problem::{Kind, fault};
use crate::contract::{Contract, schema};
use crate::json::MOST_FAULTS;
use crate::validator::{Budget, Flaw, Patterns, Validator};
use crate::write_only::Secrets;
use crate::{Fault, Problem, defaults};

pub(crate) struct Schema {
    pub(crate) contract: Arc<Contract>,
    root: Root,
    compiled: OnceLock<Option<Compiled>>,
    secrets: OnceLock<Option<Secrets>>,
    has_defaults: OnceLock<bool>,
    has_artifacts: OnceLock<bool>,
}

/// Where in the contract a schema is: at an operation's position, or under an error's code.
pub(crate) enum Root {
    Input(usize),
    Output(usize),
    Data(String),
}

self_cell::self_cell!(
    struct Compiled {
        owner: Arc<Contract>,
        #[covariant]
        dependent: Validator,
    }
);

impl Root {
    fn within<'a>(&self, contract: &'a Contract) -> &'a Value {
        let schema = match self {
            Self::Input(at) => Some(&contract.operations[*at].input_schema),
            Self::Output(at) => contract.operations[*at].output_schema.as_ref(),
            Self::Data(code) => contract.errors[code].data_schema.as_ref(),
        };
        schema.unwrap_or(&Value::Bool(false))
    }
}

impl Schema {
    pub(crate) fn new(contract: &Arc<Contract>, root: Root) -> Self {
        Self {
            contract: Arc::clone(contract),
            root,
            compiled: OnceLock::new(),
            secrets: OnceLock::new(),
            has_defaults: OnceLock::new(),
            has_artifacts: OnceLock::new(),
        }
    }

    pub(crate) fn root(&self) -> &Value {
        self.root.within(&self.contract)
    }

    /// What is wrong with `value`, in words that never quote it.
    pub fn faults(&self, value: &Value, budget: &Budget) -> Result<Vec<Fault>, Problem> {
        let flaws = self
            .validator()
            .and_then(|it| it.flaws(self.root(), value, MOST_FAULTS, budget));
        let flaws = flaws.ok_or_else(|| {
            tracing::error!("a schema does not compile");
            Kind::Internal
        })?;
        let fault = |Flaw { pointer, detail }| Fault { pointer, detail };
        Ok(flaws.into_iter().map(fault).collect())
    }

    /// Takes what `value`'s defaults would add to it from `room`, in bytes of JSON.
    pub fn make_room_for_defaults(&self, value: &Value, room: &mut usize) -> Result<(), Problem> {
        let schemas = Vec::from_iter(self.has_defaults().then_some(self.root()));
        defaults::charge_defaults(&self.contract, schemas, value, room).ok_or_else(|| {
            Kind::TooLarge
                .because("The defaults of what this input leaves out would make it too large.")
        })
    }

    pub fn fill_defaults(&self, value: &mut Value) {
        if self.has_defaults() {
            defaults::fill_defaults(&self.contract, vec![self.root()], value, &mut Vec::new());
        }
    }

    /// `value` with its defaults, copied only if the schema has any.
    pub fn filled<'v>(&self, value: &'v Value) -> std::borrow::Cow<'v, Value> {
        let mut filled = std::borrow::Cow::Borrowed(value);
        if self.has_defaults() {
            self.fill_defaults(filled.to_mut());
        }
        filled
    }

    /// Writes `value` as if its defaults were filled in and its members sorted.
    pub fn filled_view<'a>(&'a self, value: &'a Value) -> defaults::Filled<'a> {
        defaults::Filled {
            contract: &self.contract,
            schemas: Vec::from_iter(self.has_defaults().then_some(self.root())),
            value,
        }
    }

    /// Refuses a stored input, whose defaults are filled in, if the schema has since outgrown it.
    pub fn still_admits(&self, input: &Value) -> Result<(), Problem> {
        let budget = &Budget::default();
        let faults = self.faults(input, budget)?;
        if faults.is_empty() {
            return Ok(());
        }
        // A default can itself break a rule that relates members, such as `oneOf`.
        let mut as_sent = input.clone();
        defaults::remove_defaults(&self.contract, vec![self.root()], &mut as_sent);
        match self.faults(&as_sent, budget)?.is_empty() {
            true => Ok(()),
            false => Err(Problem::faults(faults)),
        }
    }

    /// `value` with a placeholder for each part that is `writeOnly`. It `is_whole` unless more is
    /// yet to be bound into it.
    ///
    /// One whose patterns take too long to tell is refused, or its approver would judge it blind.
    pub fn masked(&self, value: &Value, is_whole: bool, budget: &Budget) -> Result<Value, Problem> {
        let (validator, mut shown) = (self.validator().ok_or(Kind::Internal)?, value.clone());
        let secrets = || Secrets::of(validator, self.root());
        let secrets = self.secrets.get_or_init(secrets).as_ref();
        match secrets
            .is_none_or(|it| it.hide(&self.contract, validator, &mut shown, is_whole, budget))
        {
            true => Ok(shown),
            false => Err(Problem::invalid_input(
                "",
                "takes too long to match its patterns",
            )),
        }
    }

    pub fn has_artifacts(&self) -> bool {
        let reaches = || {
            schema::reachable([self.root()], &self.contract.definitions)
                .contains(crate::contract::ARTIFACT)
        };
        *self.has_artifacts.get_or_init(reaches)
    }

    /// Says whether parts of one value fit schemas inside this one.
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
        let mentions = || schema::mentions(self.root(), &self.contract.definitions, "default");
        *self.has_defaults.get_or_init(mentions)
    }

    fn validator(&self) -> Option<&Validator<'_>> {
        let compile = || {
            Compiled::try_new(Arc::clone(&self.contract), |it| {
                Validator::new(
                    [self.root.within(it)],
                    &it.definitions,
                    &mut Patterns::default(),
                )
                .map_err(drop)
            })
        };
        Some(
            self.compiled
                .get_or_init(|| compile().ok())
                .as_ref()?
                .borrow_dependent(),
        )
    }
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
