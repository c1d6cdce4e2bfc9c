//! Stands in for `jq` where the CLI is built only for the contract test.

use serde_json::Value;

pub(super) enum Filter {}

impl Filter {
    pub fn new(_: &str) -> Result<Self, String> {
        Err("this build has no filters; it needs the feature `cli`".to_owned())
    }

    pub fn apply(&self, _: &Value) -> Result<String, String> {
        match *self {}
    }
}
