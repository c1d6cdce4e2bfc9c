//! Stands in for `rules` in a server that was built without it. Records that have rules don't start.

use serde_json::Value;

use crate::app::Ruling;
use crate::contract::{Contract, Rules, Schema};
use crate::{Caller, Problem, StartError};

pub(crate) fn require_support(contract: &Contract) -> Result<(), StartError> {
    match contract.has_rules() {
        true => Err(StartError(
            "the records have `rules`; turn on the runtime's `rules` feature".into(),
        )),
        false => Ok(()),
    }
}

pub(crate) struct Rulebook;

impl Rulebook {
    pub fn new(_: &Rules) -> Self {
        Self
    }

    pub fn judge(&self, _: &Contract, _: (&Schema, &Value), _: &Caller) -> Result<Ruling, Problem> {
        Err(Problem::not_implemented())
    }
}
